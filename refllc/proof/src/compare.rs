//! How close one compiler's code is to another's.

use std::collections::BTreeSet;
use std::fmt;

use crate::emulator::{mnemonic, without_encoding};

/// The parts of mnemonics that mark what the selection patterns choose between.
const CHOICES: &[&str] = &["_mul", "_mad", "_dot", "_bfi", "_alignbit", "_bitop"];

/// Instructions that only wait or give hints, whose number follows from the schedule.
const PADDING: &[&str] = &["s_wait", "s_delay_alu", "s_nop", "s_clause"];

#[derive(Clone, Copy, Debug, Default)]
pub struct Agreement {
    pub functions: usize,
    pub identical: usize,
    /// Functions that use the same set of multiply, dot, bit-select and rotate instructions.
    pub same_choice: usize,
    /// Functions that have no more instructions than the reference.
    pub no_longer: usize,
}

impl Agreement {
    pub fn of(ours: &[String], reference: &[String]) -> Agreement {
        Agreement {
            functions: 1,
            identical: usize::from(ours == reference),
            same_choice: usize::from(choices(ours) == choices(reference)),
            no_longer: usize::from(operations(ours).count() <= operations(reference).count()),
        }
    }

    pub fn add(&mut self, other: Agreement) {
        self.functions += other.functions;
        self.identical += other.identical;
        self.same_choice += other.same_choice;
        self.no_longer += other.no_longer;
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Agreement {
            functions,
            identical,
            same_choice,
            no_longer,
        } = self;
        write!(
            f,
            "of {functions}: {identical} identical, {same_choice} same choice, {no_longer} no longer"
        )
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
