//! Operand folding: an instruction reads the source of a copy or a move directly, where it can.
//!
//! An instruction can read only so many scalars, so the order of attempts matters. As in LLVM, the
//! operand that was defined first has the first claim.
//!
//! In LLVM: `SIFoldOperands`.

use smallvec::SmallVec;

use super::operands::{accepts, commute, is_literal, is_vgpr, move_constant};
use super::{Registers, is_scc_read_after, moved_constant};
use crate::mir::{Bank, Encoding, Function, Inst, Operand, Packed, Reg};
use crate::target::{Generation, Opcode, Source, Subtarget, is_inline_constant};

struct Folder<'a> {
    f: &'a mut Function,
    registers: &'a mut Registers,
    target: &'a Subtarget,
    /// The copies out of `vcc` that are to follow the instruction at each of these positions.
    carries: Vec<(usize, Inst)>,
}

/// How many instructions LLVM looks at, in each direction, to prove `vcc` free.
const VCC_HORIZON: usize = 16;

pub(super) fn run(f: &mut Function, registers: &mut Registers, target: &Subtarget) {
    let mut folder = Folder {
        f,
        registers,
        target,
        carries: Vec::new(),
    };
    for position in 0..folder.f.insts.len() {
        folder.registers.visit(&mut folder.f.insts[position]);
        match folder.f.insts[position].opcode {
            Opcode::RegSequence => {}
            Opcode::Copy | Opcode::VReadfirstlaneB32 => folder.fold_into_copy(position),
            _ => folder.fold_into_operation(position),
        }
    }
    let carries = folder.carries;
    if !carries.is_empty() {
        for (position, copy) in carries.into_iter().rev() {
            f.insts.insert(position + 1, copy);
        }
        registers.rebuild(f);
    }
}

impl Folder<'_> {
    /// What `reg` was copied or moved from.
    fn origin(&self, reg: Reg) -> Option<Operand> {
        let def = &self.f.insts[self.registers.def(reg)?];
        if moved_constant(def).is_some() {
            return self
                .registers
                .constant(self.f, reg.into())
                .map(Operand::Imm);
        }
        let is_move = def.opcode == Opcode::VMovB32 && def.encoding == Encoding::Short;
        let from = (is_move || def.opcode == Opcode::Copy).then(|| def.srcs[0].reg())??;
        (from.as_virtual().is_some() && !self.f.is_part(reg)).then_some(from.into())
    }

    /// Folds the origin of a copy's source into the copy. `v_readfirstlane` of a copied scalar
    /// counts as a copy too.
    fn fold_into_copy(&mut self, position: usize) {
        let inst = &self.f.insts[position];
        let (to, is_copy) = (inst.defs[0], inst.opcode == Opcode::Copy);
        let Some(from) = inst.srcs[0].reg() else {
            return;
        };
        let simpler = match self.origin(from) {
            Some(Operand::Imm(number)) => {
                let is_final = to.as_virtual().is_none() && self.f.bank(from) == self.f.bank(to);
                if is_final {
                    return;
                }
                move_constant(self.f, to, number, self.target)
            }
            Some(Operand::Reg(source)) if to.as_virtual().is_some() => {
                if !is_copy && self.f.bank(source) == Bank::Vgpr {
                    Inst::new(inst.opcode, &[to], &[source.into()])
                } else {
                    Inst::copy(to, source)
                }
            }
            _ => return,
        };
        self.registers.replace(&mut self.f.insts[position], simpler);
    }

    fn fold_into_operation(&mut self, position: usize) {
        let regs = self.f.insts[position].src_regs();
        let mut folds: SmallVec<[_; 3]> = regs
            .filter_map(|reg| Some((self.origin(reg)?, self.registers.def(reg)?, reg)))
            .collect();
        if folds.is_empty() {
            return self.drop_needless_mask(position);
        }
        // Permutes tend to share a selector, which then needs one register for all of them.
        let constants_last = self.f.insts[position].opcode == Opcode::VPermB32;
        folds.sort_by_key(|&(origin, def, _)| (constants_last && origin.imm().is_some(), def));
        for (origin, _, reg) in folds {
            let srcs = &self.f.insts[position].srcs;
            if let Some(index) = srcs.iter().position(|&src| src == reg.into()) {
                self.fold_source(position, index, origin);
            }
        }
        self.evaluate(position);
        self.drop_needless_mask(position);
    }

    fn fold_source(&mut self, position: usize, index: usize, origin: Operand) {
        if origin
            .imm()
            .is_some_and(|number| self.fold_packed(position, index, number))
            || self.try_source(position, index, origin)
        {
            return;
        }
        let srcs = &self.f.insts[position].srcs;
        let are_two_registers =
            matches!(srcs[..], [Operand::Reg(a), Operand::Reg(b), ..] if a != b);
        if index < 2
            && are_two_registers
            && commute(self.f, position, self.target)
            && !self.try_source(position, 1 - index, origin)
            && !self.shorten_for_literal(position, 1 - index, origin)
        {
            commute(self.f, position, self.target);
        }
    }

    fn try_source(&mut self, position: usize, index: usize, operand: Operand) -> bool {
        let is_accepted = accepts(self.f, &self.f.insts[position], index, operand, self.target);
        if is_accepted {
            self.registers
                .set_source(&mut self.f.insts[position].srcs[index], operand);
        }
        is_accepted
    }

    /// Switches an add or subtract to its short form, to fold `literal` in. Before gfx10 only that
    /// form takes a literal, and it leaves its carry in `vcc`.
    fn shorten_for_literal(&mut self, position: usize, index: usize, literal: Operand) -> bool {
        let inst = &self.f.insts[position];
        let is_possible = matches!(
            inst.opcode,
            Opcode::VAddCoU32 | Opcode::VSubCoU32 | Opcode::VSubrevCoU32
        ) && inst.encoding == Encoding::Plain
            && !self.target.has_vop3_literal()
            && literal.imm().is_some()
            && is_vgpr(self.f, inst.srcs[1 - index]);
        if !is_possible || !self.is_vcc_evidently_free(position) {
            return false;
        }
        if index == 1 {
            commute(self.f, position, self.target);
        }
        let (inst, vcc) = (&mut self.f.insts[position], Reg::vcc(self.target));
        inst.encoding = Encoding::Short;
        self.registers.set_source(&mut inst.srcs[0], literal);
        let carry = std::mem::replace(&mut inst.defs[1], vcc);
        if self.registers.uses(carry) > 0 {
            self.carries.push((position, Inst::copy(carry, vcc)));
        }
        true
    }

    /// Whether LLVM would see that `vcc` is free at `position`. It always is, but LLVM sees that
    /// only near an end of the function, or just after a copy out of it.
    fn is_vcc_evidently_free(&self, position: usize) -> bool {
        let is_kept = |inst: &&Inst| {
            inst.defs
                .iter()
                .any(|&def| def.is_vcc() || self.registers.uses(def) > 0)
        };
        let mut earlier = self.f.insts[..position].iter().rev().filter(is_kept);
        let last_write = earlier
            .by_ref()
            .take(VCC_HORIZON)
            .find(|inst| inst.defs.iter().any(|def| def.is_vcc()));
        self.f.insts.len() - position <= VCC_HORIZON
            || match last_write {
                Some(write) => self
                    .carries
                    .last()
                    .is_some_and(|carry| self.f.insts[carry.0] == *write),
                None => earlier.next().is_none(),
            }
    }

    /// Folds a pair of 16-bit constants as an inline constant, by changing which halves are
    /// selected.
    fn fold_packed(&mut self, position: usize, index: usize, number: i64) -> bool {
        let inst = &mut self.f.insts[position];
        if inst.opcode.sources().get(index) != Some(&Source::Packed)
            || !is_literal(inst, index, Operand::Imm(number), self.target)
        {
            return false;
        }
        let all = (1 << inst.srcs.len()) - 1;
        let mut packed = match inst.encoding {
            Encoding::Packed(packed) => packed,
            _ => Packed {
                op_sel: 0,
                op_sel_hi: all,
                neg_lo: 0,
            },
        };
        let (low, high, bit) = (number as i16, (number >> 16) as i16, 1 << index);
        let swapped = i64::from((number as i32).rotate_left(16));
        let (inline, op_sel) = if low == high {
            (low.into(), 0)
        } else {
            (swapped, bit)
        };
        let is_plain = packed.op_sel & bit == 0 && packed.op_sel_hi & bit != 0;
        if !is_plain || !is_inline_constant(inline, Source::Packed, self.target) {
            return false;
        }
        packed.op_sel |= op_sel;
        packed.op_sel_hi &= !bit;
        inst.encoding = Encoding::Packed(packed);
        self.registers
            .set_source(&mut inst.srcs[index], Operand::Imm(inline));
        true
    }

    /// Replaces a bitwise operation that its constant operands decide by a move or a copy.
    fn evaluate(&mut self, position: usize) {
        use Opcode::*;
        let inst = &self.f.insts[position];
        let (&[to], &[left, right], Encoding::Plain) =
            (&inst.defs[..], &inst.srcs[..], inst.encoding)
        else {
            return;
        };
        let constant = |src| {
            self.registers
                .constant(self.f, src)
                .map(|number| number as i32)
        };
        let result = match (inst.opcode, constant(left), constant(right)) {
            (_, None, None) => return,
            (SAndB32 | VAndB32, Some(a), Some(b)) => Operand::Imm((a & b).into()),
            (SOrB32 | VOrB32, Some(a), Some(b)) => Operand::Imm((a | b).into()),
            (SXorB32 | VXorB32, Some(a), Some(b)) => Operand::Imm((a ^ b).into()),
            (SLshlB32, Some(a), Some(n)) | (VLshlrevB32, Some(n), Some(a)) => {
                Operand::Imm(a.wrapping_shl(n as u32).into())
            }
            (SLshrB32, Some(a), Some(n)) | (VLshrrevB32, Some(n), Some(a)) => {
                Operand::Imm(((a as u32).wrapping_shr(n as u32) as i32).into())
            }
            (SAshrI32, Some(a), Some(n)) | (VAshrrevI32, Some(n), Some(a)) => {
                Operand::Imm(a.wrapping_shr(n as u32).into())
            }
            (opcode, a, b) => match (opcode, a.or(b)) {
                (SAndB32 | VAndB32, Some(0)) => Operand::Imm(0),
                (SOrB32 | VOrB32, Some(-1)) => Operand::Imm(-1),
                (SAndB32 | VAndB32, Some(-1)) | (SOrB32 | VOrB32 | SXorB32 | VXorB32, Some(0)) => {
                    if a.is_some() {
                        right
                    } else {
                        left
                    }
                }
                _ => return,
            },
        };
        if inst.opcode.writes_scc() && is_scc_read_after(self.f, position) {
            return;
        }
        let simpler = match result {
            Operand::Imm(number) => move_constant(self.f, to, number, self.target),
            Operand::Reg(reg) => Inst::copy(to, reg),
        };
        self.registers.replace(&mut self.f.insts[position], simpler);
    }

    /// Drops a `0xffff` mask of a 16-bit instruction's result. Before gfx10, that instruction has
    /// already cleared the upper half.
    fn drop_needless_mask(&mut self, position: usize) {
        let inst = &self.f.insts[position];
        let (Opcode::VAndB32, Encoding::Plain, &[mask, Operand::Reg(value)]) =
            (inst.opcode, inst.encoding, &inst.srcs[..])
        else {
            return;
        };
        let clears = |def: usize| {
            let def = &self.f.insts[def];
            def.opcode.sources().first() == Some(&Source::B16)
                && def.opcode.sources().last() == Some(&Source::B16)
                && def.encoding == Encoding::Plain
        };
        if !self.target.since(Generation::Gfx10)
            && self.registers.constant(self.f, mask) == Some(0xffff)
            && self.registers.def(value).is_some_and(clears)
        {
            self.registers.rename(inst.defs[0], value);
        }
    }
}
