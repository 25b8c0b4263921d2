//! How close one compiler's code is to another's.

use std::collections::BTreeSet;

use rlit_emulator::amdgpu::{mnemonic, without_encoding};

/// The parts of mnemonics that mark what the selection patterns choose between.
const CHOICES: &[&str] = &["_mul", "_mad", "_dot", "_bfi", "_alignbit", "_bitop"];

/// Instructions that only wait or give hints, whose number follows from the schedule.
const PADDING: &[&str] = &["s_wait", "s_delay_alu", "s_nop", "s_clause"];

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

/// Mnemonics, counting both halves of a dual-issue line.
fn operations(body: &[String]) -> impl Iterator<Item = &str> {
    let all = body.iter().flat_map(|line| line.split("::")).map(mnemonic);
    all.filter(|name| !PADDING.iter().any(|prefix| name.starts_with(prefix)))
}

fn choices(body: &[String]) -> BTreeSet<String> {
    let chosen = operations(body).filter(|name| CHOICES.iter().any(|part| name.contains(part)));
    chosen
        .map(|name| without_encoding(name).replace("s_mulk", "s_mul"))
        .collect()
}
