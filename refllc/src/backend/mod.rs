//! From SSA machine code to the instructions that are printed.
//!
//! The passes and their order are those of llc, because the output must be the same. The code is
//! one block, so each pass is a sweep or two over a list.

mod allocate;
mod clauses;
mod coalesce;
mod constants;
mod delay;
mod dual;
mod expand;
mod flow;
mod hazards;
pub mod memory;
mod propagate;
mod saves;
mod schedule;
mod separate;
#[cfg(test)]
mod tests;
mod two_address;
mod waits;

pub use allocate::OutOfRegisters;
pub use hazards::DEPENDENCY_FIELDS;
pub use waits::WAITCNT_FIELDS;

use crate::compile::Config;
use crate::ir::{self, Convention};
use crate::mir::{Function, Inst, Reg};
use crate::select::Trace;
use crate::ssa::shrink;
use crate::target::{Generation, RegisterBudget, Subtarget};

/// What the passes know of a function besides its code.
pub struct Context<'a> {
    target: &'a Subtarget,
    convention: Convention,
    budget: RegisterBudget,
    delay_alu: bool,
    dual_issue: bool,
    memory_bound: bool,
    /// Whether this is a second try, at a function for which llc would save scalar registers or
    /// spill. The passes then use as few registers as they can, and not the ones that llc would.
    frugal: bool,
}

impl<'a> Context<'a> {
    pub fn new(
        config: &'a Config,
        source: &ir::Function,
        code: &Function,
        frugal: bool,
    ) -> Context<'a> {
        let convention = source.convention;
        let has_both = config.target.since(Generation::Gfx11);
        Context {
            target: &config.target,
            convention,
            budget: RegisterBudget::new(&config.target, convention, code.registers_used().sgprs),
            delay_alu: config.delay_alu && has_both,
            dual_issue: config.dual_issue && has_both,
            memory_bound: memory::dominates(source),
            frugal,
        }
    }

    fn is_callable(&self) -> bool {
        self.convention == Convention::Default
    }
}

type Pass = (&'static str, fn(&mut Function, &Context));

const BEFORE_ALLOCATION: [Pass; 6] = [
    ("two-address", two_address::run),
    ("coalesce", coalesce::run),
    ("separate", separate::run),
    ("schedule", schedule::before_allocation),
    ("pair-constants", constants::pair),
    ("soft-clauses", clauses::protect_addresses),
];

const AFTER_ALLOCATION: [Pass; 11] = [
    ("propagate", propagate::forward),
    ("saves", saves::run),
    ("expand", expand::run),
    ("shrink", |function, context| {
        shrink::run(function, context.target)
    }),
    ("schedule-again", schedule::after_allocation),
    ("dual-issue", dual::run),
    ("waits", waits::run),
    ("hard-clauses", clauses::mark),
    ("hazards", hazards::run),
    ("scalar-waits", hazards::wait_for_scalar_writes),
    ("delay-alu", delay::run),
];

/// Runs every pass, and shows `trace` the function after each.
pub fn finish(
    function: &mut Function,
    context: &Context,
    trace: Trace<'_>,
) -> Result<(), OutOfRegisters> {
    for (name, pass) in BEFORE_ALLOCATION {
        pass(function, context);
        trace(name, function);
    }
    allocate::run(function, context)?;
    trace("allocate", function);
    for (name, pass) in AFTER_ALLOCATION {
        pass(function, context);
        trace(name, function);
    }
    Ok(())
}

/// Removes the instructions that `keep` rejects, given their old index, and leaves gaps for them.
fn retain(insts: &mut Vec<Inst>, mut keep: impl FnMut(usize, &mut Inst) -> bool) {
    let (mut index, mut gap) = (0, 0);
    insts.retain_mut(|inst| {
        let kept = keep(index, inst);
        index += 1;
        inst.gap += gap;
        gap = if kept { 0 } else { inst.gap + 1 };
        kept
    });
}

/// Replaces every register, and removes the copies that then do nothing.
fn rename(insts: &mut Vec<Inst>, new_name: impl Fn(Reg) -> Reg) {
    retain(insts, |_, inst| {
        inst.rename(&new_name);
        !inst.is_idle_copy()
    });
}

/// Puts each new instruction before the one that has its index now. The indices ascend.
fn insert(insts: &mut Vec<Inst>, new: Vec<(usize, Inst)>) {
    if new.is_empty() {
        return;
    }
    let old = std::mem::replace(insts, Vec::with_capacity(insts.len() + new.len()));
    let mut new = new.into_iter().peekable();
    for (index, inst) in old.into_iter().enumerate() {
        while let Some((_, before)) = new.next_if(|(at, _)| *at == index) {
            insts.push(before);
        }
        insts.push(inst);
    }
}

/// A vector of `count` default values. For types that hold small vectors, this is faster than
/// cloning one.
fn defaults<T: Default>(count: usize) -> Vec<T> {
    std::iter::repeat_with(T::default).take(count).collect()
}
