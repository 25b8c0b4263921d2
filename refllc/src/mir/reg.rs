//! Registers. A [`Reg`] is a run of 16-bit halves of one virtual register or of one register file,
//! so a tuple, a sub-register and a half are all the same kind of thing.

use std::fmt;
use std::ops::Range;

use crate::target::Subtarget;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    /// Scalar registers: one value for the wave. Lane masks live here too.
    Sgpr,
    /// Vector registers: one value for each lane.
    Vgpr,
}

/// The bank and size of a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class {
    pub bank: Bank,
    pub halves: u16,
}

impl Class {
    pub const VGPR_16: Class = Class {
        bank: Bank::Vgpr,
        halves: 1,
    };

    pub const fn new(bank: Bank, dwords: u16) -> Class {
        Class {
            bank,
            halves: 2 * dwords,
        }
    }

    pub fn lane_mask(target: &Subtarget) -> Class {
        Class::new(Bank::Sgpr, target.lane_mask_dwords())
    }
}

/// The number of a virtual register within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VReg(pub u32);

impl VReg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a [`Reg`] is a part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Virtual(VReg),
    Physical(Bank),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    pub base: Base,
    /// The first half, counted from the start of `base`.
    pub start: u16,
    pub halves: u16,
}

/// The special registers are numbered among the scalar ones, as in the instruction encoding.
const VCC: u16 = 106;
const NULL: u16 = 124;
const SCC: u16 = 127;

impl Reg {
    /// The scalar condition code. It is never an explicit operand.
    pub const SCC: Reg = Reg::physical(Bank::Sgpr, SCC, 1);

    pub const fn physical(bank: Bank, number: u16, dwords: u16) -> Reg {
        Reg {
            base: Base::Physical(bank),
            start: 2 * number,
            halves: 2 * dwords,
        }
    }

    /// The lane mask that the short encodings imply.
    pub fn vcc(target: &Subtarget) -> Reg {
        Reg::physical(Bank::Sgpr, VCC, target.lane_mask_dwords())
    }

    /// Discards a lane mask, from gfx10 on.
    pub fn null(target: &Subtarget) -> Reg {
        Reg::physical(Bank::Sgpr, NULL, target.lane_mask_dwords())
    }

    pub fn is_null(self) -> bool {
        self.is_in(Bank::Sgpr) && self.number() == NULL
    }

    /// Whether it is `vcc` or a part of it.
    pub fn is_vcc(self) -> bool {
        self.overlaps(Reg::physical(Bank::Sgpr, VCC, 2))
    }

    /// Whether it is a physical register of `bank`.
    pub fn is_in(self, bank: Bank) -> bool {
        self.base == Base::Physical(bank)
    }

    pub fn as_virtual(self) -> Option<VReg> {
        match self.base {
            Base::Virtual(vreg) => Some(vreg),
            Base::Physical(_) => None,
        }
    }

    /// The first 32-bit register, counted from the start of the base.
    pub fn number(self) -> u16 {
        self.start / 2
    }

    /// How many 32-bit registers it touches.
    pub fn dwords(self) -> u16 {
        self.halves.div_ceil(2)
    }

    /// The part that starts `start` halves into this one.
    #[must_use]
    pub fn slice(self, start: u16, halves: u16) -> Reg {
        Reg {
            base: self.base,
            start: self.start + start,
            halves,
        }
    }

    /// The 32-bit part at `index`.
    #[must_use]
    pub fn dword(self, index: u16) -> Reg {
        self.slice(2 * index, 2)
    }

    pub fn range(self) -> Range<u16> {
        self.start..self.start + self.halves
    }

    pub fn overlaps(self, other: Reg) -> bool {
        let (a, b) = (self.range(), other.range());
        self.base == other.base && a.start < b.end && b.start < a.end
    }

    pub fn contains(self, other: Reg) -> bool {
        let (a, b) = (self.range(), other.range());
        self.base == other.base && a.start <= b.start && b.end <= a.end
    }
}

/// Writes a register number. These are most of the output, and the general formatter is slow.
fn write_number(out: &mut impl fmt::Write, number: u16) -> fmt::Result {
    if number >= 10 {
        write_number(out, number / 10)?;
    }
    out.write_char(char::from(b'0' + (number % 10) as u8))
}

impl Reg {
    /// The assembler's spelling. A virtual register is written like a register file of its own.
    pub fn write_to(self, out: &mut impl fmt::Write) -> fmt::Result {
        match (self.base, self.number(), self.halves) {
            (Base::Physical(Bank::Sgpr), VCC, 4) => return out.write_str("vcc"),
            (Base::Physical(Bank::Sgpr), VCC, _) => return out.write_str("vcc_lo"),
            (Base::Physical(Bank::Sgpr), NULL, _) => return out.write_str("null"),
            (Base::Physical(Bank::Sgpr), SCC, _) => return out.write_str("scc"),
            (Base::Physical(Bank::Sgpr), ..) => out.write_char('s')?,
            (Base::Physical(Bank::Vgpr), ..) => out.write_char('v')?,
            (Base::Virtual(vreg), ..) => write!(out, "%{}.", vreg.0)?,
        }
        if self.halves <= 2 {
            write_number(out, self.number())?;
            return out.write_str(match (self.halves, self.start % 2) {
                (2, _) => "",
                (_, 0) => ".l",
                _ => ".h",
            });
        }
        out.write_char('[')?;
        write_number(out, self.number())?;
        out.write_char(':')?;
        write_number(out, self.number() + self.dwords() - 1)?;
        out.write_char(']')
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_to(f)
    }
}
