//! What each source of an instruction may be.

use smallvec::SmallVec;

use crate::mir::{Bank, Encoding, Function, Inst, Operand, Reg};
use crate::target::{Generation, Opcode, Source, Subtarget, is_inline_constant};

/// The instruction that sets `to` to `number`.
pub fn move_constant(f: &Function, to: Reg, number: i64, target: &Subtarget) -> Inst {
    let (opcode, encoding) = match (f.bank(to), to.halves) {
        (Bank::Sgpr, 2) => (Opcode::SMovB32, Encoding::Plain),
        (Bank::Sgpr, _) if is_inline_constant(number, Source::B64, target) => {
            (Opcode::SMovB64, Encoding::Plain)
        }
        (Bank::Sgpr, _) => (Opcode::SMovB64Imm, Encoding::Plain),
        (Bank::Vgpr, 1) => (Opcode::VMovB16, Encoding::Plain),
        (Bank::Vgpr, 2) => (Opcode::VMovB32, Encoding::Short),
        (Bank::Vgpr, _) => (Opcode::VMovB64Pseudo, Encoding::Plain),
    };
    Inst::new(opcode, &[to], &[Operand::Imm(number)]).encoded(encoding)
}

pub fn is_vgpr(f: &Function, operand: Operand) -> bool {
    operand.reg().is_some_and(|reg| f.bank(reg) == Bank::Vgpr)
}

/// Whether `operand`, as source `index` of `inst`, is a constant that takes a word of its own.
pub fn is_literal(inst: &Inst, index: usize, operand: Operand, target: &Subtarget) -> bool {
    let source = inst.opcode.sources()[index];
    operand
        .imm()
        .is_some_and(|number| !is_inline_constant(number, source, target))
}

/// Whether source `index` of `inst` may be `operand`, given its other sources.
pub fn accepts(
    f: &Function,
    inst: &Inst,
    index: usize,
    operand: Operand,
    target: &Subtarget,
) -> bool {
    let bank = |operand: Operand| operand.reg().map(|reg| f.bank(reg));
    let source = match inst.opcode.sources().get(index) {
        Some(&source) if source != Source::Mask && inst.opcode != Opcode::VReadfirstlaneB32 => {
            source
        }
        _ => return bank(operand).is_some() && bank(operand) == bank(inst.srcs[index]),
    };
    if is_vgpr(f, operand) {
        return inst.opcode.is_valu();
    }
    let is_short = inst.opcode.is_salu() || inst.encoding == Encoding::Short;
    let is_new_literal = is_literal(inst, index, operand, target);
    let is_encodable = match inst.encoding {
        Encoding::Short if index > 0 => false,
        Encoding::Sdwa(_) => target.since(Generation::Gfx9) && !is_new_literal,
        _ if inst.opcode.accumulates() && index + 1 == inst.srcs.len() => false,
        _ => !is_new_literal || is_short || target.has_vop3_literal(),
    };
    let is_too_wide =
        |number| source == Source::B64 && !fits_wide_literal(number, is_short, target);
    if !is_encodable || (is_new_literal && operand.imm().is_some_and(is_too_wide)) {
        return false;
    }
    if operand.imm().is_some() && !is_new_literal {
        return true;
    }
    // The distinct literals and scalar registers that the instruction would read.
    let mut scalars: SmallVec<[Operand; 3]> = SmallVec::new();
    for (other, &src) in inst.srcs.iter().enumerate() {
        let src = if other == index { operand } else { src };
        let is_scalar = bank(src) == Some(Bank::Sgpr) || is_literal(inst, other, src, target);
        if is_scalar && !scalars.contains(&src) {
            scalars.push(src);
        }
    }
    let literals = scalars.iter().filter(|src| src.imm().is_some()).count();
    literals <= 1
        && (inst.opcode.is_salu() || scalars.len() <= constant_bus_limit(inst.opcode, target))
}

/// Whether a 64-bit source can take `number` as a literal. A 32-bit literal is safe only where its
/// sign does not matter. The short encodings of gfx1250 also take a whole 64-bit literal.
fn fits_wide_literal(number: i64, is_short: bool, target: &Subtarget) -> bool {
    let is_narrow = i32::try_from(number).is_ok() || u32::try_from(number).is_ok();
    if is_narrow {
        number as i32 >= 0
    } else {
        is_short && target.since(Generation::Gfx1250)
    }
}

fn constant_bus_limit(opcode: Opcode, target: &Subtarget) -> usize {
    match opcode {
        Opcode::VLshlrevB64 | Opcode::VLshrrevB64 | Opcode::VAshrrevI64 => 1,
        _ => target.constant_bus_limit(),
    }
}

/// Exchanges the first two sources of the instruction at `position`, if it allows that. A vector
/// instruction's literal may move to the front, but not away from it.
pub fn commute(f: &mut Function, position: usize, target: &Subtarget) -> bool {
    let inst = &f.insts[position];
    let Some(opcode) = inst.opcode.commuted(target) else {
        return false;
    };
    let is_stuck = match inst.encoding {
        Encoding::Short => !is_vgpr(f, inst.srcs[0]),
        _ => inst.opcode.is_valu() && is_literal(inst, 0, inst.srcs[0], target),
    };
    if is_stuck {
        return false;
    }
    let inst = &mut f.insts[position];
    inst.opcode = opcode;
    inst.srcs.swap(0, 1);
    match &mut inst.encoding {
        Encoding::Sdwa(sdwa) => {
            sdwa.srcs.swap(0, 1);
            sdwa.sign_extend.swap(0, 1);
        }
        Encoding::Packed(packed) => {
            for bits in [
                &mut packed.op_sel,
                &mut packed.op_sel_hi,
                &mut packed.neg_lo,
            ] {
                *bits = *bits & !3 | (*bits & 1) << 1 | (*bits & 2) >> 1;
            }
        }
        _ => {}
    }
    true
}
