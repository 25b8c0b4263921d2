//! Turns copies and the other pseudo-instructions into real moves.
//!
//! In LLVM: `ExpandPostRAPseudos`.

use super::Context;
use crate::mir::{Bank, Encoding, Function, Implicit, Inst, Operand, Reg};
use crate::target::{Generation, Opcode, Source, Subtarget, is_inline_constant};

pub fn run(function: &mut Function, context: &Context) {
    let target = context.target;
    let is_pseudo = |inst: &Inst| {
        matches!(
            inst.opcode,
            Opcode::Copy | Opcode::SMovB64Imm | Opcode::VMovB64Pseudo
        )
    };
    if !function.insts.iter().any(is_pseudo) {
        return;
    }
    let old = std::mem::take(&mut function.insts);
    let insts = &mut function.insts;
    insts.reserve(old.len());
    for inst in old {
        match (inst.opcode, inst.srcs.first()) {
            (Opcode::Copy | Opcode::VMovB64Pseudo, Some(&Operand::Reg(from))) => {
                copy(insts, inst.defs[0], from, target);
            }
            (Opcode::SMovB64Imm | Opcode::VMovB64Pseudo, Some(&Operand::Imm(value))) => {
                move_wide_constant(insts, inst.defs[0], value, target);
            }
            _ => insts.push(inst),
        }
    }
}

fn mov(to: Reg, from: Operand) -> Inst {
    let (opcode, encoding) = match (to.is_in(Bank::Vgpr), to.halves) {
        (false, ..=2) => (Opcode::SMovB32, Encoding::Plain),
        (false, _) => (Opcode::SMovB64, Encoding::Plain),
        // The short encoding reaches the halves of only the first 128 registers.
        (true, 1)
            if from
                .reg()
                .into_iter()
                .chain([to])
                .any(|reg| reg.number() >= 128) =>
        {
            (Opcode::VMovB16, Encoding::Plain)
        }
        (true, 1) => (Opcode::VMovB16, Encoding::Short),
        (true, 2) => (Opcode::VMovB32, Encoding::Short),
        (true, _) => (Opcode::VMovB64, Encoding::Short),
    };
    Inst::new(opcode, &[to], &[from]).encoded(encoding)
}

fn move_wide_constant(insts: &mut Vec<Inst>, to: Reg, value: i64, target: &Subtarget) {
    let encodable = u32::try_from(value).is_ok() || is_inline_constant(value, Source::B64, target);
    if target.since(Generation::Gfx1250) || to.is_in(Bank::Sgpr) && encodable {
        return insts.push(mov(to, Operand::Imm(value)));
    }
    for index in 0..2 {
        let mut half = mov(
            to.dword(index),
            Operand::Imm(i64::from((value >> (32 * index)) as i32)),
        );
        half.implicit.push(Implicit::Write(to));
        insts.push(half);
    }
}

fn copy(insts: &mut Vec<Inst>, to: Reg, from: Reg, target: &Subtarget) {
    let by_width = |reg: Reg, narrow, wide| if reg.dwords() == 1 { narrow } else { wide };
    if from == Reg::SCC {
        let opcode = by_width(to, Opcode::SCselectB32, Opcode::SCselectB64);
        insts.push(Inst::new(
            opcode,
            &[to],
            &[Operand::Imm(1), Operand::Imm(0)],
        ));
    } else if to == Reg::SCC {
        let opcode = by_width(from, Opcode::SCmpLgU32, Opcode::SCmpLgU64);
        insts.push(Inst::new(opcode, &[], &[from.into(), Operand::Imm(0)]));
    } else if to.halves == 1 || from.halves == 1 {
        // A copy between a half and a whole register is of the low half.
        let to = to.slice(0, 1);
        let from = from.slice(0, if from.is_in(Bank::Sgpr) { 2 } else { 1 });
        insts.extend((to != from).then(|| mov(to, from.into())));
    } else {
        copy_tuple(insts, to, from, target);
    }
}

fn copy_tuple(insts: &mut Vec<Inst>, to: Reg, from: Reg, target: &Subtarget) {
    let has_wide_move =
        to.is_in(Bank::Sgpr) || target.since(Generation::Gfx1250) && to.dwords().is_multiple_of(2);
    let step = if has_wide_move && (to.number() | from.number()) & 1 == 0 {
        4
    } else {
        2
    };
    let first = insts.len();
    for start in (0..to.halves).step_by(step.into()) {
        let halves = step.min(to.halves - start);
        insts.push(mov(
            to.slice(start, halves),
            from.slice(start, halves).into(),
        ));
    }
    let moves = &mut insts[first..];
    if moves.len() > 1 {
        // The two may overlap.
        if to.number() > from.number() {
            moves.reverse();
        }
        moves[0].implicit.push(Implicit::Write(to));
        moves
            .iter_mut()
            .for_each(|inst| inst.implicit.push(Implicit::Read(from)));
    }
}
