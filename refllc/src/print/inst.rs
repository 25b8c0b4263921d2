//! One instruction in the assembler's syntax.

use std::fmt::{self, Write};

use smallvec::SmallVec;

use crate::backend::{DEPENDENCY_FIELDS, WAITCNT_FIELDS, memory};
use crate::mir::{Access, Bank, Encoding, Inst, Operand, Packed, Reg, Sdwa, Select};
use crate::target::{
    Format, Generation, Opcode, Source, Subtarget, inline_float, is_inline_constant,
};

pub struct Printer<'a> {
    pub out: &'a mut String,
    pub target: &'a Subtarget,
}

/// What `s_delay_alu` calls the number of instructions between its two delays.
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

impl Printer<'_> {
    pub fn inst(&mut self, inst: &Inst) -> fmt::Result {
        let target = self.target;
        self.out.push('\t');
        match (inst.opcode, inst.encoding) {
            (Opcode::ReturnToEpilog, _) => self.out.push_str("; return to shader part epilog"),
            (Opcode::Return, _) => write!(self.out, "{} s[30:31]", inst.opcode.mnemonic(target))?,
            (Opcode::Kill, _) => self.kill(inst)?,
            (_, Encoding::Memory(access)) => self.access(inst, access)?,
            (_, Encoding::Dual(second)) => self.dual(inst, second)?,
            (opcode, _) if opcode.format(target) == Format::Sopp => self.control(inst)?,
            _ => self.arithmetic(inst)?,
        }
        self.out.push('\n');
        Ok(())
    }

    fn kill(&mut self, inst: &Inst) -> fmt::Result {
        self.out.pop();
        super::pad(self.out);
        self.out.push_str("; kill:");
        for reg in inst.src_regs() {
            let bank = if reg.is_in(Bank::Sgpr) {
                "sgpr"
            } else {
                "vgpr"
            };
            for index in 0..reg.dwords() {
                write!(
                    self.out,
                    "{}{bank}{}",
                    if index == 0 { " killed $" } else { "_" },
                    reg.number() + index
                )?;
            }
        }
        Ok(())
    }

    fn control(&mut self, inst: &Inst) -> fmt::Result {
        self.out.push_str(inst.opcode.mnemonic(self.target));
        let mut values = inst.srcs.iter().filter_map(|src| src.imm());
        match inst.opcode {
            Opcode::SSetregImm32 => self.out.write_str(" hwreg(HW_REG_WAVE_MODE, 25, 1), 1"),
            Opcode::SSendmsg => self.out.write_str(" sendmsg(MSG_DEALLOC_VGPRS)"),
            Opcode::SNop => values.try_for_each(|value| write!(self.out, " {value}")),
            Opcode::SWaitcnt => {
                let mut counts = WAITCNT_FIELDS
                    .iter()
                    .zip(values)
                    .filter(|&(_, count)| count >= 0);
                counts.try_for_each(|(name, count)| write!(self.out, " {name}({count})"))
            }
            Opcode::SWaitAlu => {
                let mask = values.next().unwrap_or(0);
                let mut fields = DEPENDENCY_FIELDS
                    .iter()
                    .enumerate()
                    .filter(|(bit, _)| mask >> bit & 1 != 0);
                fields.try_for_each(|(_, name)| write!(self.out, " depctr_{name}(0)"))
            }
            Opcode::SDelayAlu => values.enumerate().try_for_each(|(index, value)| {
                let (kind, distance) = if value < 0 {
                    ("SALU_CYCLE", -value)
                } else {
                    ("VALU_DEP", value)
                };
                match (index, value) {
                    (0, _) => write!(self.out, " instid0({kind}_{distance})"),
                    (1, 0) => Ok(()),
                    (1, _) => write!(self.out, " | instskip({})", SKIPS[value as usize]),
                    _ => write!(self.out, " | instid1({kind}_{distance})"),
                }
            }),
            _ => values.try_for_each(|value| write!(self.out, " {value:#x}")),
        }
    }

    fn operand(&mut self, operand: Operand, source: Source) -> fmt::Result {
        let value = match operand {
            Operand::Reg(reg) => return self.reg(reg),
            Operand::Imm(value) => value,
        };
        let (signed, bits) = match source {
            Source::B16 => (i64::from(value as i16), u64::from(value as u16)),
            Source::B32 | Source::Packed => (i64::from(value as i32), u64::from(value as u32)),
            Source::B64 | Source::Mask => (value, value as u64),
        };
        match inline_float(value, source, self.target) {
            Some(spelling) => self.out.write_str(spelling),
            None if is_inline_constant(value, source, self.target) => write!(self.out, "{signed}"),
            None => write!(self.out, "{bits:#x}"),
        }
    }

    fn reg(&mut self, reg: Reg) -> fmt::Result {
        reg.write_to(self.out)
    }

    fn operands(
        &mut self,
        opcode: Opcode,
        defs: &[Reg],
        srcs: &[Operand],
        extended: [bool; 2],
    ) -> fmt::Result {
        let mut separator = " ";
        for &def in defs {
            self.out.push_str(std::mem::replace(&mut separator, ", "));
            self.reg(def)?;
        }
        for (index, (&src, &source)) in srcs.iter().zip(opcode.sources()).enumerate() {
            let extended = extended.get(index) == Some(&true);
            self.out.push_str(std::mem::replace(&mut separator, ", "));
            self.out.push_str(if extended { "sext(" } else { "" });
            self.operand(src, source)?;
            self.out.push_str(if extended { ")" } else { "" });
        }
        Ok(())
    }

    fn arithmetic(&mut self, inst: &Inst) -> fmt::Result {
        let (opcode, target) = (inst.opcode, self.target);
        self.out.push_str(opcode.mnemonic(target));
        self.out.push_str(match inst.encoding {
            _ if opcode == Opcode::VReadfirstlaneB32 || !opcode.has_short_encoding(target) => "",
            Encoding::Sdwa(_) => "_sdwa",
            _ if opcode.accumulates() => "",
            Encoding::Short => "_e32",
            _ => "_e64",
        });
        let srcs = &inst.srcs[..inst.srcs.len() - usize::from(opcode.accumulates())];
        if let (Format::Sopk, [Operand::Imm(value)]) = (opcode.format(target), srcs) {
            return write!(self.out, " {}, {:#x}", inst.defs[0], *value as u16);
        }
        let extended = match inst.encoding {
            Encoding::Sdwa(sdwa) => sdwa.sign_extend,
            _ => [false; 2],
        };
        self.operands(opcode, &inst.defs, srcs, extended)?;
        match inst.encoding {
            Encoding::Sdwa(sdwa) => self.sdwa(sdwa, srcs.len()),
            Encoding::Packed(packed) => self.packed(packed, srcs.len()),
            Encoding::TruthTable(table) => self.truth_table(table),
            _ => Ok(()),
        }
    }

    fn truth_table(&mut self, table: u8) -> fmt::Result {
        match table {
            0 => Ok(()),
            1..=10 => write!(self.out, " bitop3:{table}"),
            _ => write!(self.out, " bitop3:{table:#x}"),
        }
    }

    fn sdwa(&mut self, sdwa: Sdwa, sources: usize) -> fmt::Result {
        let mut select = |name: &str, select: Select| match select {
            Select::Byte(index) => write!(self.out, " {name}:BYTE_{index}"),
            Select::Word(index) => write!(self.out, " {name}:WORD_{index}"),
            Select::Dword => write!(self.out, " {name}:DWORD"),
        };
        select("dst_sel", sdwa.dst)?;
        let names = ["dst_unused:UNUSED_PAD src0_sel", "src1_sel"];
        names
            .iter()
            .zip(sdwa.srcs)
            .take(sources)
            .try_for_each(|(name, part)| select(name, part))
    }

    /// Prints a modifier such as `op_sel:[0,1]`, unless every bit is as in `default`.
    fn bit_list(&mut self, name: &str, bits: u8, default: u8, count: usize) -> fmt::Result {
        if (bits ^ default) & ((1 << count) - 1) == 0 {
            return Ok(());
        }
        write!(self.out, " {name}:")?;
        (0..count).try_for_each(|bit| {
            write!(
                self.out,
                "{}{}",
                if bit == 0 { '[' } else { ',' },
                bits >> bit & 1
            )
        })?;
        self.out.write_char(']')
    }

    fn packed(&mut self, packed: Packed, sources: usize) -> fmt::Result {
        self.bit_list("op_sel", packed.op_sel, 0, sources)?;
        self.bit_list("op_sel_hi", packed.op_sel_hi, u8::MAX, sources)?;
        self.bit_list("neg_lo", packed.neg_lo, 0, sources)
    }

    fn dual(&mut self, inst: &Inst, second: Opcode) -> fmt::Result {
        let (first_srcs, second_srcs) = inst.srcs.split_at(inst.opcode.sources().len());
        self.dual_half(inst.opcode, inst.defs[0], first_srcs)?;
        self.out.push_str(" :: ");
        self.dual_half(second, inst.defs[1], second_srcs)
    }

    fn dual_half(&mut self, opcode: Opcode, def: Reg, srcs: &[Operand]) -> fmt::Result {
        let table = match opcode {
            Opcode::VAndB32 if self.target.since(Generation::Gfx1250) => 0x40,
            Opcode::VOrB32 => 0x54,
            Opcode::VXorB32 => 0x14,
            _ => 0,
        };
        self.out.push_str("v_dual");
        self.out.push_str(if table == 0 {
            &opcode.mnemonic(self.target)[1..]
        } else {
            "_bitop2_b32"
        });
        self.operands(opcode, &[def], srcs, [false; 2])?;
        self.truth_table(table)
    }

    fn access_size(&mut self, inst: &Inst, access: Access) -> fmt::Result {
        let bits = 8 * u32::from(access.bytes);
        let sign = if access.signed { 'i' } else { 'u' };
        let half = match memory::data(inst) {
            Some(half) if half.halves == 1 && half.start % 2 == 1 => "_d16_hi",
            Some(half) if half.halves == 1 && inst.opcode.loads() => "_d16",
            _ => "",
        };
        let extends = inst
            .defs
            .first()
            .is_some_and(|def| bits < 16 * u32::from(def.halves));
        let old_name = if bits == 8 { "byte" } else { "short" };
        match (self.target.since(Generation::Gfx11), bits) {
            (true, _) => write!(
                self.out,
                "{half}_{}{bits}",
                if extends { sign } else { 'b' }
            ),
            (false, ..32) if extends => write!(
                self.out,
                "_{}{old_name}",
                if access.signed { 's' } else { 'u' }
            ),
            (false, ..32) => write!(self.out, "_{old_name}{half}"),
            (false, 32) => self.out.write_str("_dword"),
            (false, _) => write!(self.out, "_dwordx{}", bits / 32),
        }
    }

    fn access(&mut self, inst: &Inst, access: Access) -> fmt::Result {
        let format = inst.opcode.format(self.target);
        self.out.push_str(inst.opcode.mnemonic(self.target));
        self.access_size(inst, access)?;
        let operands = inst
            .defs
            .iter()
            .map(|&def| Operand::Reg(def))
            .chain(inst.srcs.iter().copied());
        let mut operands: SmallVec<[Option<Operand>; 4]> = operands.map(Some).collect();
        // Where an address register could have been.
        let absent = match (format, operands.len()) {
            (Format::Buffer, 3) => Some(1),
            (Format::Global, 2) => Some(2),
            (Format::Scratch, _) => Some(inst.defs.len()),
            _ => None,
        };
        if let Some(index) = absent {
            operands.insert(index, None);
        }
        for (index, operand) in operands.into_iter().enumerate() {
            self.out.push_str(if index == 0 { " " } else { ", " });
            match operand {
                None => self.out.push_str("off"),
                // The mnemonic says which half.
                Some(Operand::Reg(half)) if half.halves == 1 => {
                    self.reg(Reg::physical(Bank::Vgpr, half.number(), 1))?
                }
                Some(operand) => self.operand(operand, Source::B32)?,
            }
        }
        if format == Format::Buffer && absent.is_none() {
            self.out.push_str(" addr64");
        }
        self.offset(access, format)?;
        if inst.opcode.uses_stack() {
            super::pad(self.out);
            write!(
                self.out,
                "; 4-byte Folded {}",
                if inst.opcode.loads() {
                    "Reload"
                } else {
                    "Spill"
                }
            )?;
        }
        Ok(())
    }

    fn offset(&mut self, access: Access, format: Format) -> fmt::Result {
        if format == Format::Smem {
            // Before gfx8, it counts 32-bit words.
            let unit = if self.target.since(Generation::Gfx8) {
                1
            } else {
                4
            };
            let sign = if access.offset < 0 { "-" } else { "" };
            write!(
                self.out,
                ", {sign}{:#x}",
                access.offset.unsigned_abs() / unit
            )?;
        } else if access.offset != 0 {
            write!(self.out, " offset:{}", access.offset)?;
        }
        self.out
            .write_str(if access.scaled { " scale_offset" } else { "" })
    }
}
