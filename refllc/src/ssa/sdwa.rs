//! Sub-dword addressing, on gfx8 to gfx10: an instruction reads a byte or a half of a register, or
//! writes one, in place of a separate shift or mask.
//!
//! In LLVM: `SIPeepholeSDWA`.

use std::mem;

use super::operands::is_vgpr;
use super::{Registers, dead};
use crate::mir::{Bank, Class, Encoding, Function, Inst, Operand, Reg, Sdwa, Select};
use crate::target::{Format, Generation, Opcode, Source, Subtarget};

/// An instruction that only moves a part of a register.
#[derive(Clone, Copy)]
enum Helper {
    /// Extends a part of `from` to a whole register.
    Reads {
        from: Reg,
        part: Select,
        signed: bool,
    },
    /// Moves the low bits of `from` to a part of its result, and clears the rest.
    Writes { from: Reg, part: Select },
}

const WHOLE: Sdwa = Sdwa {
    dst: Select::Dword,
    srcs: [Select::Dword; 2],
    sign_extend: [false; 2],
};

pub(super) fn run(f: &mut Function, registers: &mut Registers, target: &Subtarget) {
    while target.has_sdwa() && absorb_helpers(f, registers, target) {
        registers.rebuild(f);
        dead::remove(f, registers);
    }
    if registers.changed {
        move_scalars_to_vgprs(f, target);
        registers.rebuild(f);
    }
}

fn helper(f: &Function, registers: &Registers, inst: &Inst) -> Option<Helper> {
    use Opcode::*;
    if !inst.opcode.is_valu() || matches!(inst.encoding, Encoding::Sdwa(_)) {
        return None;
    }
    let constant = |index: usize| registers.constant(f, inst.srcs[index]);
    let reads = |index: usize, offset, width, signed| {
        Some(Helper::Reads {
            from: inst.srcs[index].reg()?,
            part: part(offset, width)?,
            signed,
        })
    };
    let size = if inst.opcode.sources()[0] == Source::B16 {
        16
    } else {
        32
    };
    match inst.opcode {
        VLshrrevB32 | VLshrrevB16 => reads(1, constant(0)?, size - constant(0)?, false),
        VAshrrevI32 | VAshrrevI16 => reads(1, constant(0)?, size - constant(0)?, true),
        VBfeU32 | VBfeI32 => reads(0, constant(1)?, constant(2)?, inst.opcode == VBfeI32),
        VAndB32 => {
            let index = usize::from(constant(0).is_none());
            let width = [8, 16]
                .into_iter()
                .find(|width| constant(index) == Some((1 << width) - 1))?;
            reads(1 - index, 0, width, false)
        }
        VLshlrevB32 | VLshlrevB16 => Some(Helper::Writes {
            from: inst.srcs[1].reg()?,
            part: part(constant(0)?, size - constant(0)?)?,
        }),
        _ => None,
    }
}

fn part(offset: i64, width: i64) -> Option<Select> {
    match (offset, width) {
        (0 | 8 | 16 | 24, 8) => Some(Select::Byte((offset / 8) as u8)),
        (0 | 16, 16) => Some(Select::Word((offset / 16) as u8)),
        _ => None,
    }
}

/// The selections that `inst` has so far, if it can have any.
fn selections(inst: &Inst, target: &Subtarget) -> Option<Sdwa> {
    if let Encoding::Sdwa(sdwa) = inst.encoding {
        return Some(sdwa);
    }
    let has_form = matches!(inst.opcode.format(target), Format::Vop1 | Format::Vop2)
        && !matches!(
            inst.opcode,
            Opcode::VReadfirstlaneB32 | Opcode::VMovB64Pseudo
        );
    (has_form && inst.defs.len() == 1 && inst.srcs.len() <= 2).then_some(WHOLE)
}

/// Does one round of absorbing helpers into their neighbours, and returns whether any was. A helper
/// that is to absorb another is not itself absorbed in the same round.
fn absorb_helpers(f: &mut Function, registers: &Registers, target: &Subtarget) -> bool {
    let mut helpers: Vec<_> = f
        .insts
        .iter()
        .map(|inst| helper(f, registers, inst))
        .collect();
    if helpers.iter().all(Option::is_none) {
        return false;
    }
    // A reading helper is worth absorbing only if all its users can.
    for inst in &f.insts {
        for (index, src) in inst.srcs.iter().enumerate() {
            let Some(def) = src.reg().and_then(|reg| registers.def(reg)) else {
                continue;
            };
            if let Some(Helper::Reads { .. }) = helpers[def] {
                let is_free =
                    selections(inst, target).is_some_and(|sdwa| sdwa.srcs[index] == Select::Dword);
                // A 16-bit shift leaves zeros above the sign, which only a 16-bit user ignores.
                let sees_zeros = || {
                    f.insts[def].opcode == Opcode::VAshrrevI16
                        && inst.opcode.sources()[index] != Source::B16
                };
                helpers[def] = helpers[def].filter(|_| is_free && !sees_zeros());
            }
        }
    }
    // The absorbing instruction, the helper, and the source that the helper feeds.
    let mut plans: Vec<(usize, usize, Option<usize>)> = Vec::new();
    for (position, inst) in f.insts.iter().enumerate() {
        for (index, src) in inst.srcs.iter().enumerate() {
            let def = src.reg().and_then(|reg| registers.def(reg));
            let def = def.filter(|&def| matches!(helpers[def], Some(Helper::Reads { .. })));
            plans.extend(def.map(|def| (position, def, Some(index))));
        }
        if let Some(Helper::Writes { from, .. }) = helpers[position] {
            let is_free = |&def: &usize| {
                selections(&f.insts[def], target).is_some_and(|sdwa| sdwa.dst == Select::Dword)
            };
            let def = registers
                .def(from)
                .filter(|_| registers.uses(from) == 1)
                .filter(is_free);
            plans.extend(def.map(|def| (def, position, None)));
        }
    }
    let mut absorbs = vec![false; f.insts.len()];
    plans.iter().for_each(|plan| absorbs[plan.0] = true);
    plans.retain(|plan| !absorbs[plan.1]);
    for &(position, absorbed, index) in &plans {
        let mut sdwa = selections(&f.insts[position], target).expect("was checked");
        match (helpers[absorbed], index) {
            (Some(Helper::Reads { from, part, signed }), Some(index)) => {
                (sdwa.srcs[index], sdwa.sign_extend[index]) = (part, signed);
                f.insts[position].srcs[index] = from.into();
            }
            (Some(Helper::Writes { part, .. }), _) => {
                sdwa.dst = part;
                let nothing = Inst::new(Opcode::ImplicitDef, &[], &[]);
                f.insts[position].defs = mem::replace(&mut f.insts[absorbed], nothing).defs;
            }
            _ => unreachable!("a plan names a helper of its own kind"),
        }
        f.insts[position].encoding = Encoding::Sdwa(sdwa);
    }
    !plans.is_empty()
}

/// Moves the scalar operands that SDWA instructions can't read into vector registers. They read one
/// scalar register from gfx9 on, and none before. Folding puts back any constant that they can
/// hold.
fn move_scalars_to_vgprs(f: &mut Function, target: &Subtarget) {
    for mut inst in mem::take(&mut f.insts) {
        let mut takes_scalar = target.since(Generation::Gfx9);
        let is_sdwa = matches!(inst.encoding, Encoding::Sdwa(_));
        for src in inst.srcs.iter_mut().filter(|_| is_sdwa) {
            if is_vgpr(f, *src) || (src.reg().is_some() && mem::take(&mut takes_scalar)) {
                continue;
            }
            let vgpr = f.new_reg(Class::new(Bank::Vgpr, 1));
            let old = mem::replace(src, Operand::Reg(vgpr));
            f.insts
                .push(Inst::new(Opcode::VMovB32, &[vgpr], &[old]).encoded(Encoding::Short));
        }
        f.insts.push(inst);
    }
}
