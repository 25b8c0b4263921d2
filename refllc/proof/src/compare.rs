//! How close one compiler's code is to another's.

use std::collections::BTreeSet;

use rlit_emulator::amdgpu::{Kind, Line};

/// The parts of mnemonics that mark what the selection patterns choose between.
const CHOICES: &[&str] = &["_mul", "_mad", "_dot", "_bfi", "_alignbit", "_bitop"];

#[derive(Clone, Copy, Debug)]
pub struct Agreement {
    pub identical: bool,
    /// Both use the same set of multiply, dot, bit-select and rotate instructions.
    pub same_choice: bool,
    pub no_longer: bool,
}

impl Agreement {
    pub fn of(ours: &[String], reference: &[String]) -> Agreement {
        Agreement {
            identical: ours == reference,
            same_choice: choices(ours) == choices(reference),
            no_longer: operations(ours).count() <= operations(reference).count(),
        }
    }

    /// With `-global-isel` the aim is the same text, and otherwise as good a choice.
    pub fn meets_aim(self, global_isel: bool) -> bool {
        if global_isel {
            self.identical
        } else {
            self.same_choice && self.no_longer
        }
    }
}

/// The names of the operations, but for waits and hints, whose number follows from the schedule.
fn operations(body: &[String]) -> impl Iterator<Item = &str> {
    let instructions = body.iter().filter_map(|line| match Line::parse(line) {
        Line::Instruction(instruction) => Some(instruction),
        _ => None,
    });
    instructions
        .filter(|it| !matches!(it.kind(), Kind::Wait | Kind::Delay | Kind::Clause))
        .flat_map(|it| it.operations)
        .map(|operation| operation.name())
}

fn choices(body: &[String]) -> BTreeSet<String> {
    let chosen = operations(body).filter(|name| CHOICES.iter().any(|part| name.contains(part)));
    chosen
        .map(|name| name.replace("v_dual_", "v_").replace("s_mulk", "s_mul"))
        .collect()
}
