//! Selects the operations with a carry, whose two results do not fit the table's patterns.

use super::Selector;
use crate::generic::{Extension, Op, Value};
use crate::mir::{self, Class, Operand, Reg};
use crate::target::{Feature, Generation, Opcode};

impl Selector<'_> {
    /// Makes a lane mask of a scalar carry.
    pub(super) fn spread_carry(&mut self, def: Reg, carry: Value) {
        let srcs = [Operand::Imm(1), self.reg(carry).into()];
        let bit = self.emit_new(Class::new(mir::Bank::Sgpr, 1), Opcode::SAndB32, &srcs);
        self.emit(Opcode::VCmpNeU32, &[def], &[Operand::Imm(0), bit.into()]);
    }

    /// Selects an add or subtract with carry. A scalar carry passes through `scc`, and a vector one
    /// is a lane mask.
    pub(super) fn with_carry(&mut self, value: Value, def: Reg) {
        let srcs = self.operands(value);
        let carry_out = self.regs[value.carry().index()];
        let opcode = carry_opcode(
            self.f[value].op == Op::SubBorrow,
            self.is_scalar(value),
            srcs.len() == 3,
        );
        if !self.is_scalar(value) {
            let carry_out = carry_out.unwrap_or_else(|| self.new_mask());
            self.emit(opcode, &[def, carry_out], &srcs);
            return;
        }
        if let Some(&Operand::Reg(carry_in)) = srcs.get(2) {
            self.copy(Reg::SCC, carry_in);
        }
        self.emit(opcode, &[def], &srcs[..2]);
        if let Some(carry_out) = carry_out {
            self.copy(carry_out, Reg::SCC);
        }
    }

    pub(super) fn multiply_add(&mut self, value: Value, def: Reg, extension: Extension) {
        let is_early = self.options.global_isel || self.target.has(Feature::MadIntraForwardBug);
        let srcs = self.operands(value);
        let [with_carry, without] = match extension {
            Extension::Zero => [Opcode::VMadU64U32, Opcode::VMadNcU64U32],
            Extension::Sign => [Opcode::VMadI64I32, Opcode::VMadNcI64I32],
        };
        let inst = match self.regs[value.carry().index()] {
            None if self.target.since(Generation::Gfx1250) => self.emit(without, &[def], &srcs),
            carry => {
                let carry = carry.unwrap_or_else(|| self.new_mask());
                self.emit(with_carry, &[def, carry], &srcs)
            }
        };
        inst.early_clobber = is_early;
    }

    /// A 64-bit addition or subtraction, where there is no instruction for it.
    pub(super) fn add_by_halves(&mut self, value: Value, def: Reg) {
        let (subtracts, is_scalar) = (self.f[value].op == Op::Sub, self.is_scalar(value));
        let word = Class::new(self.out.bank(def), 1);
        let wholes = [0, 1].map(|index| match self.f.operand(value, index) {
            whole if self.options.global_isel => self.reg(whole),
            // A half that is copied by itself can be folded into its addition.
            whole => self.reg(self.f.behind_copies(whole)),
        });
        let [lows, highs] = [0, 1].map(|half| {
            wholes.map(|whole| {
                self.emit_new(word, Opcode::Copy, &[whole.dword(half).into()])
                    .into()
            })
        });
        let [low, high] = [(); 2].map(|()| self.out.new_reg(word));
        let [first, second] =
            [false, true].map(|carry_in| carry_opcode(subtracts, is_scalar, carry_in));
        if is_scalar {
            self.emit(first, &[low], &lows);
            self.emit(second, &[high], &highs);
        } else {
            let [carry, unused] = [(); 2].map(|()| self.new_mask());
            self.emit(first, &[low, carry], &lows);
            self.emit(second, &[high, unused], &[highs[0], highs[1], carry.into()]);
        }
        self.emit(Opcode::RegSequence, &[def], &[low.into(), high.into()]);
    }
}

fn carry_opcode(subtracts: bool, is_scalar: bool, has_carry_in: bool) -> Opcode {
    let pair = match (subtracts, is_scalar) {
        (false, true) => [Opcode::SAddU32, Opcode::SAddcU32],
        (true, true) => [Opcode::SSubU32, Opcode::SSubbU32],
        (false, false) => [Opcode::VAddCoU32, Opcode::VAddcU32],
        (true, false) => [Opcode::VSubCoU32, Opcode::VSubbU32],
    };
    pair[usize::from(has_carry_in)]
}
