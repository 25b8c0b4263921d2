//! Common subexpression elimination: replaces an instruction by an earlier one that computes the
//! same.
//!
//! In LLVM: `MachineCSE`.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::operands::{commute, is_literal};
use super::{Registers, is_scc_read_after};
use crate::mir::{Function, Inst, Operand, Reg};
use crate::target::{Opcode, Subtarget};

pub(super) fn run(f: &mut Function, registers: &mut Registers, target: &Subtarget) {
    let mut copies = vec![0; f.classes.len()];
    for vreg in f
        .insts
        .iter()
        .filter_map(|inst| inst.as_copy()?.1.as_virtual())
    {
        copies[vreg.index()] += 1;
    }
    // The earlier instructions by their hash. A collision only costs a chance to share.
    let mut earlier = FxHashMap::with_capacity_and_hasher(f.insts.len(), FxBuildHasher);
    for position in 0..f.insts.len() {
        registers.visit(&mut f.insts[position]);
        if !is_candidate(&f.insts[position]) {
            continue;
        }
        read_through_copies(f, registers, position);
        let inst = &f.insts[position];
        // LLVM tries each instruction both ways round, and cannot move a literal back from the front.
        if inst.opcode.is_valu()
            && inst
                .srcs
                .get(1)
                .is_some_and(|&src| is_literal(inst, 1, src, target))
        {
            commute(f, position, target);
        }
        let first = earlier.entry(hash(&f.insts[position])).or_insert(position);
        if *first == position || !make_same(f, *first, position, target) {
            continue;
        }
        let inst = &f.insts[position];
        // Moving a constant again is as cheap as the copy that would follow.
        let is_only_copied = |def: Reg| {
            def.as_virtual()
                .is_some_and(|vreg| copies[vreg.index()] == registers.uses(def))
        };
        let is_cheap = inst.src_regs().next().is_none() && is_only_copied(inst.defs[0]);
        if is_cheap || (inst.opcode.writes_scc() && is_scc_read_after(f, position)) {
            *first = position;
            continue;
        }
        for (&old, &new) in inst.defs.iter().zip(&f.insts[*first].defs) {
            registers.rename(old, new);
        }
        registers.erase(&mut f.insts[position]);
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

/// A hash of what `inst` computes, which does not depend on the order of the first two sources.
fn hash(inst: &Inst) -> u64 {
    let mut srcs = [0, 1, 2].map(|index| {
        inst.srcs
            .get(index)
            .map_or(0, |src| FxBuildHasher.hash_one(src))
    });
    if srcs[0] > srcs[1] {
        srcs.swap(0, 1);
    }
    let offset = inst.access().map_or(0, |access| access.offset);
    FxBuildHasher.hash_one((inst.opcode, srcs[0], srcs[1], srcs[2], offset))
}

/// Whether two instructions compute the same, if need be once the second is commuted.
fn make_same(f: &mut Function, first: usize, second: usize, target: &Subtarget) -> bool {
    let is_same = |f: &Function| {
        let [a, b] = [first, second].map(|position| {
            let inst = &f.insts[position];
            (
                inst.opcode,
                inst.encoding,
                &inst.srcs,
                f.bank(inst.defs[0]),
                inst.defs[0].halves,
            )
        });
        a == b
    };
    if is_same(f) || !commute(f, second, target) {
        return is_same(f);
    }
    let matches = is_same(f);
    if !matches {
        commute(f, second, target);
    }
    matches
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
