//! Dual issue (VOPD): two independent vector operations in one instruction, from gfx11 on.
//!
//! In LLVM: `GCNCreateVOPD`.

use smallvec::SmallVec;

use super::Context;
use crate::mir::{Bank, Encoding, Function, Inst, Operand, Reg};
use crate::target::Generation::{self, *};
use crate::target::{Opcode, Source, Subtarget, is_inline_constant};

/// The positions that an operation can take in a pair.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Neither,
    Second,
    Either,
}

/// The operations that can be paired. A row has the opcode, its place in the 64-bit encoding, the
/// first and last generation for that, and its place in the 96-bit encoding of gfx1250.
#[rustfmt::skip]
const OPERATIONS: [(Opcode, Place, Generation, Generation, Place); 10] = [
    (Opcode::VMovB32,     Place::Either,  Gfx11,   Gfx1250, Place::Either),
    (Opcode::VCndmaskB32, Place::Either,  Gfx11,   Gfx1250, Place::Either),
    (Opcode::VAddU32,     Place::Second,  Gfx11,   Gfx1250, Place::Either),
    (Opcode::VLshlrevB32, Place::Second,  Gfx11,   Gfx1250, Place::Either),
    (Opcode::VSubU32,     Place::Second,  Gfx1250, Gfx1250, Place::Either),
    (Opcode::VLshrrevB32, Place::Second,  Gfx1250, Gfx1250, Place::Either),
    (Opcode::VAshrrevI32, Place::Second,  Gfx1250, Gfx1250, Place::Either),
    (Opcode::VAndB32,     Place::Second,  Gfx11,   Gfx12,   Place::Second),
    (Opcode::VOrB32,      Place::Neither, Gfx1250, Gfx1250, Place::Second),
    (Opcode::VXorB32,     Place::Neither, Gfx1250, Gfx1250, Place::Second),
];

fn place(inst: &Inst, long: bool, target: &Subtarget) -> Place {
    let row = OPERATIONS.iter().find(|row| row.0 == inst.opcode);
    match (row, inst.encoding) {
        (Some(row), Encoding::Short | Encoding::Plain) if long && target.since(Gfx1250) => row.4,
        (Some(row), Encoding::Short) if !long && (row.2..=row.3).contains(&target.generation) => {
            row.1
        }
        _ => Place::Neither,
    }
}

/// Whether `inst` could be in some pair.
pub fn is_candidate(inst: &Inst, target: &Subtarget) -> bool {
    [false, true]
        .iter()
        .any(|&long| place(inst, long, target) != Place::Neither)
}

/// Checks whether `first` and the later `second` can be issued together. If so, returns whether
/// they must swap places.
pub fn pairing(first: &Inst, second: &Inst, target: &Subtarget) -> Option<bool> {
    [false, true].into_iter().find_map(|long| {
        let swapped = match (place(first, long, target), place(second, long, target)) {
            (Place::Either, Place::Either | Place::Second) => false,
            (Place::Second, Place::Either) => true,
            _ => return None,
        };
        let fits = independent(first, second)
            && scalars_fit([first, second], long, target)
            && banks_differ(first, second, long, target);
        fits.then_some(swapped)
    })
}

fn independent(first: &Inst, second: &Inst) -> bool {
    let mut named = second.reads().chain(second.writes().skip(1));
    first.defs[0] != second.defs[0]
        && !named.any(|reg| first.writes().any(|written| written.overlaps(reg)))
}

fn vgpr(operand: Operand) -> Option<Reg> {
    operand.reg().filter(|reg| reg.is_in(Bank::Vgpr))
}

/// Whether the pair's scalar operands fit: at most two, of which one may be a literal in the 64-bit
/// encoding.
fn scalars_fit(pair: [&Inst; 2], long: bool, target: &Subtarget) -> bool {
    let is_literal = |src: &Operand| {
        src.imm()
            .is_some_and(|value| !is_inline_constant(value, Source::B32, target))
    };
    let mut scalars: SmallVec<[Operand; 2]> = pair.iter().map(|inst| inst.srcs[0]).collect();
    scalars.retain(|src| is_literal(src) || src.reg().is_some_and(|reg| reg.is_in(Bank::Sgpr)));
    scalars.dedup();
    let conditions = pair
        .iter()
        .filter(|inst| inst.opcode == Opcode::VCndmaskB32)
        .count();
    pair.iter()
        .all(|inst| inst.srcs.get(1).is_none_or(|&src| vgpr(src).is_some()))
        && scalars.iter().filter(|src| is_literal(src)).count() <= usize::from(!long)
        && scalars.len() + conditions <= 2
}

/// Whether the two operations use different VGPR banks. They must, since they use the register
/// file's ports at once.
fn banks_differ(first: &Inst, second: &Inst, long: bool, target: &Subtarget) -> bool {
    let same_bank = |a: Reg, b: Reg, banks: u16| a.number() % banks == b.number() % banks;
    let moves = [first, second]
        .iter()
        .all(|inst| inst.opcode == Opcode::VMovB32 && inst.encoding == Encoding::Short);
    let sources = first.srcs.iter().zip(&second.srcs);
    let mut sources = sources.filter_map(|(&a, &b)| vgpr(a).zip(vgpr(b)));
    (long || !same_bank(first.defs[0], second.defs[0], 2))
        && (moves && target.since(Gfx12)
            || sources.all(|(a, b)| !same_bank(a, b, 4) || a == b && target.since(Gfx1250)))
}

pub fn run(function: &mut Function, context: &Context) {
    if !context.dual_issue {
        return;
    }
    function.insts.dedup_by(|second, first| {
        let Some(swapped) = pairing(first, second, context.target) else {
            return false;
        };
        if swapped {
            std::mem::swap(first, second);
        }
        first.encoding = Encoding::Dual(second.opcode);
        first.defs.append(&mut second.defs);
        first.srcs.append(&mut second.srcs);
        first.implicit.append(&mut second.implicit);
        true
    });
}
