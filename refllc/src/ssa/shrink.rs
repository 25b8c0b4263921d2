//! Shrinking: gives each instruction its shortest encoding.
//!
//! Some short forms need particular registers: a carry in `vcc`, or a result where a source is. So
//! the pass runs twice. Before allocation it adds hints for those registers, and afterwards it
//! takes the short form where they were followed.
//!
//! In LLVM: `SIShrinkInstructions`.

use smallvec::smallvec;

use super::operands::{accepts, commute, is_literal, is_vgpr};
use super::{Registers, is_scc_read_after};
use crate::mir::{Encoding, Function, Operand, Reg};
use crate::target::{Feature, Generation, Opcode, Source, Subtarget, is_inline_constant};

/// The short 16-bit encodings reach only this many registers.
const SHORT_HALF_VGPRS: u16 = 128;

struct Shrinker<'a> {
    f: &'a mut Function,
    target: &'a Subtarget,
    /// Present before allocation.
    registers: Option<&'a mut Registers>,
}

pub(super) fn before_allocation(f: &mut Function, registers: &mut Registers, target: &Subtarget) {
    let registers = Some(registers);
    Shrinker {
        f,
        target,
        registers,
    }
    .shrink_all();
}

/// Shrinks the instructions after allocation.
pub fn run(f: &mut Function, target: &Subtarget) {
    let registers = None;
    Shrinker {
        f,
        target,
        registers,
    }
    .shrink_all();
}

impl Shrinker<'_> {
    fn shrink_all(&mut self) {
        use Opcode::*;
        for position in 0..self.f.insts.len() {
            let inst = &self.f.insts[position];
            match inst.opcode {
                SMovB32 | VMovB32 if inst.srcs[0].imm().is_some() => self.constant_move(position),
                SAddI32 | SMulI32 => self.scalar_arithmetic(position),
                SAndB32 | SOrB32 | SXorB32 => self.scalar_logic(position),
                VReadfirstlaneB32 | VMovB64Pseudo => {}
                opcode if opcode.is_valu() && inst.encoding == Encoding::Plain => {
                    self.vector(position)
                }
                _ => {}
            }
        }
    }

    fn is_allocated(&self) -> bool {
        self.registers.is_none()
    }

    fn is_inline(&self, number: i32) -> bool {
        is_inline_constant(number.into(), Source::B32, self.target)
    }

    /// Source `index` of the instruction at `position`, if it is a literal.
    fn literal(&self, position: usize, index: usize) -> Option<i32> {
        let inst = &self.f.insts[position];
        let number = inst.srcs[index].imm()? as i32;
        is_literal(inst, index, inst.srcs[index], self.target).then_some(number)
    }

    fn hint(&mut self, reg: Reg, wish: Reg) {
        self.f
            .hints
            .extend(reg.as_virtual().map(|vreg| (vreg, wish)));
    }

    /// The register that is both the result and the first source, if there is one. Before
    /// allocation, it adds hints to make them the same.
    fn in_place(&mut self, position: usize) -> Option<Reg> {
        let inst = &self.f.insts[position];
        let (to, from) = (inst.defs[0], inst.srcs[0].reg()?);
        if let Some(source) = from.as_virtual() {
            self.hint(to, self.f.whole(source));
            self.hint(from, to);
        }
        (to == from).then_some(to)
    }

    /// Shrinks the move of a literal that fits 16 bits, or is an inline constant inverted or
    /// reversed.
    fn constant_move(&mut self, position: usize) {
        let inst = &self.f.insts[position];
        let Some(number) = self
            .literal(position, 0)
            .filter(|_| inst.defs[0].as_virtual().is_none())
        else {
            return;
        };
        let (opcode, number) = match inst.opcode {
            Opcode::SMovB32 if i16::try_from(number).is_ok() => (Opcode::SMovkI32, number),
            Opcode::VMovB32 if !self.is_allocated() => return,
            Opcode::VMovB32 if self.is_inline(!number) => (Opcode::VNotB32, !number),
            _ if !self.is_inline(number.reverse_bits()) => return,
            Opcode::VMovB32 => (Opcode::VBfrevB32, number.reverse_bits()),
            _ => (Opcode::SBrevB32, number.reverse_bits()),
        };
        let inst = &mut self.f.insts[position];
        (inst.opcode, inst.srcs[0]) = (opcode, Operand::Imm(number.into()));
    }

    fn scalar_arithmetic(&mut self, position: usize) {
        if let [Operand::Imm(_), Operand::Reg(_)] = self.f.insts[position].srcs[..] {
            commute(self.f, position, self.target);
            return;
        }
        let small = self
            .literal(position, 1)
            .and_then(|number| i16::try_from(number).ok());
        if let Some((reg, number)) = self.in_place(position).zip(small) {
            let inst = &mut self.f.insts[position];
            inst.opcode = if inst.opcode == Opcode::SAddI32 {
                Opcode::SAddkI32
            } else {
                Opcode::SMulkI32
            };
            inst.srcs = smallvec![Operand::Imm(number.into()), reg.into()];
        }
    }

    /// Shrinks a bitwise operation whose literal mask is a single bit, or an inline constant
    /// inverted.
    fn scalar_logic(&mut self, position: usize) {
        use Opcode::*;
        let Some(mask) = self.literal(position, 1) else {
            return;
        };
        let is_one_bit = |bits: i32| bits.count_ones() == 1 && !is_scc_read_after(self.f, position);
        let (opcode, number) = match self.f.insts[position].opcode {
            SAndB32 if is_one_bit(!mask) => (SBitset0B32, mask.trailing_ones() as i32),
            SOrB32 if is_one_bit(mask) => (SBitset1B32, mask.trailing_zeros() as i32),
            _ if !self.is_inline(!mask) => return,
            SAndB32 => (SAndn2B32, !mask),
            SOrB32 => (SOrn2B32, !mask),
            _ => (SXnorB32, !mask),
        };
        if self.in_place(position).is_some() {
            let inst = &mut self.f.insts[position];
            (inst.opcode, inst.srcs[1]) = (opcode, Operand::Imm(number.into()));
            if opcode.accumulates() {
                inst.srcs.swap(0, 1);
            }
        }
    }

    fn vector(&mut self, position: usize) {
        self.discard_unused_carry(position);
        let has_vgpr_second = |f: &Function| {
            f.insts[position]
                .srcs
                .get(1)
                .is_none_or(|&src| is_vgpr(f, src))
        };
        let fits = self.f.insts[position]
            .opcode
            .has_short_encoding(self.target)
            && (has_vgpr_second(self.f)
                || (commute(self.f, position, self.target) && has_vgpr_second(self.f)));
        if !fits || !self.has_masks_in_vcc(position) {
            return;
        }
        let inst = &self.f.insts[position];
        let is_reachable = |reg: Reg| reg.halves != 1 || reg.number() < SHORT_HALF_VGPRS;
        let reaches_all = inst
            .defs
            .iter()
            .copied()
            .chain(inst.src_regs())
            .all(is_reachable);
        // Shrinking early only serves to take in a literal that the long encoding cannot.
        let gains_literal = !self.target.has_vop3_literal()
            || (self.target.since(Generation::Gfx1250) && inst.defs[0].halves != 1);
        if (self.is_allocated() || gains_literal) && reaches_all {
            self.f.insts[position].encoding = Encoding::Short;
            self.take_constant(position);
        }
    }

    fn discard_unused_carry(&mut self, position: usize) {
        let has_null =
            self.target.has(Feature::Gfx1030Insts) || self.target.since(Generation::Gfx11);
        if let (Some(registers), [_, carry]) =
            (&self.registers, &mut self.f.insts[position].defs[..])
            && has_null
            && registers.uses(*carry) == 0
        {
            *carry = Reg::null(self.target);
        }
    }

    /// Whether every lane mask that the instruction names is `vcc`. Virtual ones get a hint for it.
    fn has_masks_in_vcc(&mut self, position: usize) -> bool {
        let (inst, vcc) = (&self.f.insts[position], Reg::vcc(self.target));
        let is_comparison = matches!(inst.opcode, Opcode::VCmpEqU32 | Opcode::VCmpNeU32);
        let written = inst.defs.get(usize::from(!is_comparison)).copied();
        let read = inst
            .srcs
            .get(2)
            .filter(|_| inst.opcode.sources()[2] == Source::Mask);
        let masks = [written, read.and_then(|src| src.reg())];
        masks
            .into_iter()
            .flatten()
            .for_each(|mask| self.hint(mask, vcc));
        masks.into_iter().flatten().all(|mask| mask == vcc)
    }

    /// Makes the first source of a newly short instruction a literal, from either of the first two.
    fn take_constant(&mut self, position: usize) {
        let Some(registers) = &mut self.registers else {
            return;
        };
        let mut take = |f: &mut Function| {
            let inst = &f.insts[position];
            let number = inst.srcs[0]
                .reg()
                .and_then(|reg| registers.constant(f, reg.into()));
            let constant = number
                .map(Operand::Imm)
                .filter(|&src| accepts(f, inst, 0, src, self.target));
            constant
                .map(|src| registers.set_source(&mut f.insts[position].srcs[0], src))
                .is_some()
        };
        if !take(self.f) && commute(self.f, position, self.target) && !take(self.f) {
            commute(self.f, position, self.target);
        }
    }
}
