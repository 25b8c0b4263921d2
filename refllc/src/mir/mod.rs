//! Machine code: one block of target instructions on virtual or physical registers.
//!
//! Selection produces it in SSA form, where each virtual register is written once and whole, and
//! physical registers appear only in the copies of arguments and results and in the last
//! instruction. There are no flags for dead, killed or undefined operands: in straight-line code a
//! pass that needs them finds them in one sweep.

mod inst;
mod reg;

use std::fmt;

use crate::target::RegisterCount;
pub use inst::{Access, Encoding, Implicit, Inst, Operand, Origin, Packed, Sdwa, Select};
pub use reg::{Bank, Base, Class, Reg, VReg};

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub insts: Vec<Inst>,
    /// The class of each virtual register.
    pub classes: Vec<Class>,
    /// Preferred places for virtual registers, so that an instruction can be shrunk: a physical
    /// register, or the same as another virtual one. A later hint replaces an earlier one.
    pub hints: Vec<(VReg, Reg)>,
}

impl Function {
    /// The whole of a new virtual register.
    pub fn new_reg(&mut self, class: Class) -> Reg {
        self.classes.push(class);
        self.whole(VReg(self.classes.len() as u32 - 1))
    }

    pub fn whole(&self, vreg: VReg) -> Reg {
        Reg {
            base: Base::Virtual(vreg),
            start: 0,
            halves: self.classes[vreg.index()].halves,
        }
    }

    /// Whether `reg` is less than the whole of a virtual register.
    pub fn is_part(&self, reg: Reg) -> bool {
        reg.as_virtual().is_some_and(|vreg| self.whole(vreg) != reg)
    }

    pub fn bank(&self, reg: Reg) -> Bank {
        match reg.base {
            Base::Virtual(vreg) => self.classes[vreg.index()].bank,
            Base::Physical(bank) => bank,
        }
    }

    /// One more than the highest numbered physical register of each bank that is named.
    pub fn registers_used(&self) -> RegisterCount {
        let mut used = RegisterCount::default();
        for reg in self
            .insts
            .iter()
            .flat_map(|inst| inst.src_regs().chain(inst.defs.iter().copied()))
        {
            if reg.as_virtual().is_none() && !reg.is_vcc() && !reg.is_null() && reg != Reg::SCC {
                let count = &mut used[self.bank(reg)];
                *count = i32::from(reg.number() + reg.dwords()).max(*count);
            }
        }
        used
    }

    fn write_reg(&self, f: &mut fmt::Formatter<'_>, reg: Reg) -> fmt::Result {
        match reg.as_virtual() {
            Some(vreg) if !self.is_part(reg) => write!(f, "%{}", vreg.0),
            _ => write!(f, "{reg}"),
        }
    }

    fn write_inst(&self, f: &mut fmt::Formatter<'_>, inst: &Inst) -> fmt::Result {
        for (index, &def) in inst.defs.iter().enumerate() {
            self.write_reg(f, def)?;
            if let Some(vreg) = def.as_virtual() {
                let class = self.classes[vreg.index()];
                write!(f, ":{:?}{}", class.bank, 16 * class.halves)?;
            }
            f.write_str(if index + 1 < inst.defs.len() {
                ", "
            } else {
                " = "
            })?;
        }
        write!(f, "{:?}", inst.opcode)?;
        for (index, &src) in inst.srcs.iter().enumerate() {
            f.write_str(if index == 0 { " " } else { ", " })?;
            match src {
                Operand::Reg(reg) => self.write_reg(f, reg)?,
                Operand::Imm(value) => write!(f, "{value}")?,
            }
        }
        for implicit in &inst.implicit {
            match implicit {
                Implicit::Read(reg) => write!(f, ", implicit {reg}")?,
                Implicit::Write(reg) => write!(f, ", implicit-def {reg}")?,
            }
        }
        if inst.encoding != Encoding::Plain {
            write!(f, " {:?}", inst.encoding)?;
        }
        f.write_str(if inst.early_clobber {
            " early-clobber"
        } else {
            ""
        })
    }
}

/// The listing of `--print-after-all`.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.insts.iter().try_for_each(|inst| {
            f.write_str("  ")?;
            self.write_inst(f, inst)?;
            f.write_str("\n")
        })
    }
}
