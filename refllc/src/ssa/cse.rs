//! Common subexpressions: an instruction that repeats an earlier one gives way to it.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::operands::commute;
use super::{Registers, is_scc_read_after};
use crate::mir::{Function, Inst, Operand, Reg};
use crate::target::{Opcode, Subtarget};

pub fn run(f: &mut Function, target: &Subtarget) {
    let mut registers = Registers::of(f);
    let mut only_copied = vec![true; f.classes.len()];
    for inst in f.insts.iter().filter(|inst| inst.opcode != Opcode::Copy) {
        for vreg in inst.src_regs().filter_map(Reg::as_virtual) {
            only_copied[vreg.index()] = false;
        }
    }
    // By the hash of what each computes. A collision only costs a chance to share.
    let mut earlier = FxHashMap::with_capacity_and_hasher(f.insts.len(), FxBuildHasher);
    for position in 0..f.insts.len() {
        registers.visit(&mut f.insts[position]);
        if !is_candidate(&f.insts[position]) {
            continue;
        }
        read_through_copies(f, &mut registers, position);
        let find = |f: &Function| {
            let found: usize = *earlier.get(&hash(&f.insts[position]))?;
            computes_same(f, &f.insts[found], &f.insts[position]).then_some(found)
        };
        let mut found = find(f);
        if found.is_none() && commute(f, position, target) {
            found = find(f);
            // This fails once a literal is first, and so the literal stays there.
            if found.is_none() {
                commute(f, position, target);
            }
        }
        let inst = &f.insts[position];
        // Moving a constant again is as cheap as the copy that would follow.
        let is_cheap = || {
            let is_copied = |def: Reg| {
                def.as_virtual()
                    .is_some_and(|vreg| only_copied[vreg.index()])
            };
            inst.src_regs().next().is_none() && is_copied(inst.defs[0])
        };
        let sets_carry = || inst.opcode.writes_scc() && is_scc_read_after(f, position);
        match found.filter(|_| !is_cheap() && !sets_carry()) {
            None => _ = earlier.insert(hash(inst), position),
            Some(found) => {
                for (&old, &new) in inst.defs.iter().zip(&f.insts[found].defs) {
                    registers.rename(old, new);
                }
                registers.erase(&mut f.insts[position]);
            }
        }
    }
}

fn is_candidate(inst: &Inst) -> bool {
    let is_pure = inst
        .access()
        .is_none_or(|access| access.invariant && inst.opcode.loads());
    let is_work = !matches!(inst.opcode, Opcode::Copy | Opcode::ImplicitDef);
    let is_virtual = inst
        .defs
        .last()
        .is_some_and(|def| def.as_virtual().is_some());
    is_pure && is_work && is_virtual && !inst.opcode.reads_scc()
}

fn hash(inst: &Inst) -> u64 {
    FxBuildHasher.hash_one((inst.opcode, &inst.srcs[..]))
}

fn computes_same(f: &Function, a: &Inst, b: &Inst) -> bool {
    let shape = |inst: &Inst| {
        (
            inst.opcode,
            inst.encoding,
            f.bank(inst.defs[0]),
            inst.defs[0].halves,
        )
    };
    a.srcs == b.srcs && shape(a) == shape(b)
}

/// Reads the source of a copy between registers of one class, instead of its result.
fn read_through_copies(f: &mut Function, registers: &mut Registers, position: usize) {
    for index in 0..f.insts[position].srcs.len() {
        let source = |reg: Reg| {
            let (to, from) = f.insts[registers.def(reg)?].as_copy()?;
            let is_same_class = f.bank(to) == f.bank(from) && to.halves == from.halves;
            let is_whole = from.as_virtual().is_some() && !f.is_part(from);
            (is_same_class && is_whole).then(|| from.slice(reg.start, reg.halves))
        };
        if let Some(source) = f.insts[position].srcs[index].reg().and_then(source) {
            registers.set_source(&mut f.insts[position].srcs[index], Operand::Reg(source));
        }
    }
}
