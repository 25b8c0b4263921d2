//! Copy propagation on physical registers.
//!
//! A source of vector arithmetic is never changed, since the new one could exceed the
//! instruction's limit on scalar operands.
//!
//! In LLVM: `MachineCopyPropagation`.

use super::flow::{PHYSICAL_CELLS, cells};
use super::{Context, retain};
use crate::mir::{Bank, Class, Encoding, Function, Inst, Reg};
use crate::target::Opcode;

fn touches(mut regs: impl Iterator<Item = Reg>, reg: Reg) -> bool {
    regs.any(|other| other.overlaps(reg))
}

/// Whether `new` can stand wherever an instruction takes `old`.
fn interchangeable(old: Reg, new: Reg, context: &Context) -> bool {
    let bank = if new.is_in(Bank::Sgpr) {
        Bank::Sgpr
    } else {
        Bank::Vgpr
    };
    let aligned = new.start.is_multiple_of(context.target.alignment(Class {
        bank,
        halves: new.halves,
    }));
    (old.base, old.halves) == (new.base, new.halves)
        && aligned
        && (new.is_vcc() || context.budget.is_allocatable(new))
}

/// Removes the copies that do nothing, and propagates copies backward.
///
/// A copy that `last_uses` marks as the last to read its source is removed if the instruction that
/// wrote the source can write the destination instead.
pub fn backward(insts: &mut Vec<Inst>, last_uses: &[bool], context: &Context) {
    let mut removed: Vec<bool> = insts.iter().map(Inst::is_idle_copy).collect();
    for index in (0..insts.len()).rev().filter(|&index| last_uses[index]) {
        let Some((to, from)) = insts[index].as_copy() else {
            continue;
        };
        if to.overlaps(from) || !interchangeable(from, to, context) {
            continue;
        }
        if let Some(writer) = redirectable_writer(&insts[..index], to, from) {
            let redirect = |reg: Reg| if reg == from { to } else { reg };
            insts[writer]
                .defs
                .iter_mut()
                .for_each(|def| *def = redirect(*def));
            insts[writer + 1..index]
                .iter_mut()
                .for_each(|inst| inst.rename(redirect));
            removed[index] = true;
        }
    }
    retain(insts, |index, _| !removed[index]);
}

fn redirectable_writer(before: &[Inst], to: Reg, from: Reg) -> Option<usize> {
    let standing = before
        .iter()
        .enumerate()
        .filter(|(_, inst)| !inst.is_idle_copy());
    for (index, inst) in standing.rev() {
        let fixed = matches!(inst.opcode, Opcode::Copy | Opcode::Kill) || inst.opcode.accumulates();
        if touches(inst.writes(), to) {
            return None;
        }
        if touches(inst.writes(), from) {
            let early = inst.early_clobber && inst.defs[0] == from;
            let implied = inst.encoding == Encoding::Short && from.is_vcc();
            return (inst.defs.contains(&from) && !fixed && !early && !implied).then_some(index);
        }
        let follows = |src: Reg| src == from && !fixed && !inst.opcode.is_valu();
        if touches(inst.reads(), to) || touches(inst.reads().filter(|&src| !follows(src)), from) {
            return None;
        }
    }
    None
}

/// Propagates copies forward: reads a copy's source in place of its destination while neither is
/// overwritten. Then removes the copies that are left unread or change nothing.
pub fn forward(function: &mut Function, context: &Context) {
    let mut available: Vec<(Reg, Reg)> = Vec::new();
    let mut changed = false;
    retain(&mut function.insts, |_, inst| {
        if inst
            .as_copy()
            .is_some_and(|(to, from)| is_redundant(&available, to, from))
        {
            return false;
        }
        if inst.early_clobber {
            forget(&mut available, inst.defs[0]);
        }
        changed |= read_originals(inst, &available, context);
        if !available.is_empty() {
            inst.writes().for_each(|reg| forget(&mut available, reg));
        }
        let copy = inst.as_copy();
        available.extend(copy.filter(|(to, from)| !to.overlaps(*from) && to.halves == from.halves));
        !inst.is_idle_copy()
    });
    if changed {
        drop_unread_copies(function);
    }
}

fn forget(available: &mut Vec<(Reg, Reg)>, written: Reg) {
    available.retain(|(to, from)| !written.overlaps(*to) && !written.overlaps(*from));
}

/// Where the contents of `reg` were copied from.
fn original(available: &[(Reg, Reg)], reg: Reg) -> Option<Reg> {
    let (to, from) = available.iter().find(|(to, _)| to.contains(reg))?;
    Some(from.slice(reg.start - to.start, reg.halves))
}

fn is_redundant(available: &[(Reg, Reg)], to: Reg, from: Reg) -> bool {
    original(available, to) == Some(from) || original(available, from) == Some(to)
}

fn read_originals(inst: &mut Inst, available: &[(Reg, Reg)], context: &Context) -> bool {
    let opcode = inst.opcode;
    if opcode.is_valu() || opcode.ends_function() || opcode.accumulates() || opcode == Opcode::Kill
    {
        return false;
    }
    let copied_to = inst.as_copy().map(|(to, _)| to);
    let mut changed = false;
    for src in inst.src_regs_mut() {
        let Some(new) = original(available, *src) else {
            continue;
        };
        let allowed = match copied_to {
            Some(to) if [to, new, *src].contains(&Reg::SCC) => false,
            Some(to) if to.overlaps(new) => to == new,
            Some(to) => {
                interchangeable(*src, new, context)
                    || to.is_in(Bank::Vgpr) && matches!(to.halves, 2 | 4)
            }
            None => interchangeable(*src, new, context),
        };
        if allowed {
            *src = new;
            changed = true;
        }
    }
    changed
}

fn drop_unread_copies(function: &mut Function) {
    let mut live = [0; PHYSICAL_CELLS];
    let mut unread = vec![false; function.insts.len()];
    for (inst, unread) in function.insts.iter().zip(&mut unread).rev() {
        *unread = inst
            .as_copy()
            .is_some_and(|(to, _)| cells(to).all(|(cell, lanes)| live[cell] & lanes == 0));
        if !*unread {
            inst.writes()
                .flat_map(cells)
                .for_each(|(cell, lanes)| live[cell] &= !lanes);
            inst.reads()
                .flat_map(cells)
                .for_each(|(cell, lanes)| live[cell] |= lanes);
        }
    }
    retain(&mut function.insts, |index, _| !unread[index]);
}
