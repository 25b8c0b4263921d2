//! Tidies the copies that selection leaves: shortens chains of them, shares equal ones, and turns
//! the copy of a constant into a move.
//!
//! In LLVM: `PeepholeOptimizer`.

use rustc_hash::FxHashMap;

use super::operands::move_constant;
use super::{Registers, writes_scc};
use crate::mir::{Bank, Function, Operand, Reg};
use crate::target::{Generation, Opcode, Source, Subtarget, is_inline_constant};

pub(super) fn run(f: &mut Function, registers: &mut Registers, target: &Subtarget) {
    // The result of the first copy of each register.
    let mut copies: FxHashMap<Reg, Reg> = FxHashMap::default();
    // The register that `scc` was saved to, while `scc` still holds the same.
    let mut saved_scc = None;
    // Whether each instruction is a move that this pass made. Those are not copied further.
    let mut is_new_move = vec![false; f.insts.len()];
    for position in 0..f.insts.len() {
        registers.visit(&mut f.insts[position]);
        let copy = f.insts[position].as_copy();
        if writes_scc(&f.insts[position]) {
            if copy.is_some_and(|(_, from)| Some(from) == saved_scc) {
                registers.erase(&mut f.insts[position]);
            } else {
                saved_scc = None;
            }
            continue;
        }
        if shorten_chains(f, registers, position, target) {
            continue;
        }
        let Some((to, from)) = copy else {
            continue;
        };
        let Some(def) = registers.def(from) else {
            saved_scc = if from == Reg::SCC {
                Some(to)
            } else {
                saved_scc
            };
            continue;
        };
        let is_alike = |first: &&Reg| f.bank(**first) == f.bank(to) && first.halves == to.halves;
        if let Some(&first) = copies
            .get(&from)
            .filter(is_alike)
            .filter(|_| to.as_virtual().is_some())
        {
            registers.rename(to, first);
            registers.erase(&mut f.insts[position]);
        } else if !is_new_move[def] && copy_to_move(f, registers, position, target) {
            is_new_move[position] = true;
        } else if to.as_virtual().is_some() {
            copies.entry(from).or_insert(to);
        }
    }
}

/// Makes a copy or a sequence read each source from an earlier register of its own bank.
fn shorten_chains(
    f: &mut Function,
    registers: &mut Registers,
    position: usize,
    target: &Subtarget,
) -> bool {
    let inst = &f.insts[position];
    let to = inst
        .defs
        .first()
        .copied()
        .filter(|to| to.as_virtual().is_some());
    let (Opcode::Copy | Opcode::RegSequence, Some(to)) = (inst.opcode, to) else {
        return false;
    };
    let (mut changed, mut start) = (false, 0);
    for index in 0..inst.srcs.len() {
        let source = f.insts[position].srcs[index]
            .reg()
            .expect("only registers are copied");
        let slot = to.slice(start, source.halves.min(to.halves));
        start += slot.halves;
        let chain = std::iter::successors(Some(source), |&reg| earlier_holder(f, registers, reg));
        if let Some(earlier) = chain
            .skip(1)
            .find(|&reg| could_coincide(f, reg, slot, target))
        {
            registers.set_source(&mut f.insts[position].srcs[index], Operand::Reg(earlier));
            changed = true;
        }
    }
    changed
}

/// Whether two parts of virtual registers could be the same physical register, given how the
/// tuples that they belong to must be aligned.
fn could_coincide(f: &Function, a: Reg, b: Reg, target: &Subtarget) -> bool {
    let alignment = |reg: Reg| {
        let halves = reg
            .as_virtual()
            .map_or(reg.halves, |vreg| f.whole(vreg).halves);
        let most = match f.bank(reg) {
            Bank::Sgpr => 8,
            Bank::Vgpr if target.since(Generation::Gfx1250) => 4,
            Bank::Vgpr => 2,
        };
        halves.next_power_of_two().min(most)
    };
    let step = alignment(a).min(alignment(b));
    f.bank(a) == f.bank(b) && a.halves == b.halves && a.start % step == b.start % step
}

/// The part of a virtual register from which `reg` was copied.
fn earlier_holder(f: &Function, registers: &Registers, reg: Reg) -> Option<Reg> {
    let def = &f.insts[registers.def(reg)?];
    if !matches!(def.opcode, Opcode::Copy | Opcode::RegSequence) {
        return None;
    }
    let mut start = reg.start;
    for piece in def.src_regs() {
        if start < piece.halves {
            let is_inside = start + reg.halves <= piece.halves && piece.as_virtual().is_some();
            let is_scalar_half = reg.halves == 1 && f.bank(piece) == Bank::Sgpr;
            return (is_inside && !is_scalar_half).then(|| piece.slice(start, reg.halves));
        }
        start -= piece.halves;
    }
    None
}

/// Turns the copy of a constant into a move. A literal that has other users is not worth repeating.
fn copy_to_move(
    f: &mut Function,
    registers: &mut Registers,
    position: usize,
    target: &Subtarget,
) -> bool {
    let (to, from) = f.insts[position].as_copy().expect("is a copy");
    let Some(number) = registers.constant(f, from.into()) else {
        return false;
    };
    let is_literal = from.halves == 2 && !is_inline_constant(number, Source::B32, target);
    let is_costly = registers.uses(from) > 1 && (is_literal || f.is_part(from));
    if is_costly || to.halves == 1 || to.is_in(Bank::Vgpr) {
        return false;
    }
    let inst = move_constant(f, to, number, target);
    registers.replace(&mut f.insts[position], inst);
    true
}
