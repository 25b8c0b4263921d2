//! The register files: which tuples exist, which registers a function may use, and how their use
//! limits occupancy, the number of waves that share a SIMD.

use std::ops::{Index, IndexMut};

use super::Generation::*;
use super::{Feature, Subtarget};
use crate::ir::Convention;
use crate::mir::{Bank, Class, Reg};

/// A number of 32-bit registers for each bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterCount {
    pub sgprs: i32,
    pub vgprs: i32,
}

impl RegisterCount {
    pub fn from_fn(count: impl Fn(Bank) -> i32) -> RegisterCount {
        RegisterCount {
            sgprs: count(Bank::Sgpr),
            vgprs: count(Bank::Vgpr),
        }
    }

    #[must_use]
    pub fn max(self, other: RegisterCount) -> RegisterCount {
        RegisterCount::from_fn(|bank| self[bank].max(other[bank]))
    }

    pub fn fits_in(self, limit: RegisterCount) -> bool {
        self.sgprs <= limit.sgprs && self.vgprs <= limit.vgprs
    }
}

impl Index<Bank> for RegisterCount {
    type Output = i32;

    fn index(&self, bank: Bank) -> &i32 {
        match bank {
            Bank::Sgpr => &self.sgprs,
            Bank::Vgpr => &self.vgprs,
        }
    }
}

impl IndexMut<Bank> for RegisterCount {
    fn index_mut(&mut self, bank: Bank) -> &mut i32 {
        match bank {
            Bank::Sgpr => &mut self.sgprs,
            Bank::Vgpr => &mut self.vgprs,
        }
    }
}

impl Subtarget {
    /// The multiple of halves at which a register of `class` starts.
    pub fn alignment(&self, class: Class) -> u16 {
        match (class.bank, class.halves) {
            (_, halves @ ..=2) => halves,
            (Bank::Sgpr, 4) => 4,
            (Bank::Sgpr, _) => 8,
            (Bank::Vgpr, _) if self.since(Gfx1250) => 4,
            (Bank::Vgpr, _) => 2,
        }
    }

    pub fn max_occupancy(&self) -> i32 {
        match self.generation {
            Gfx7 | Gfx8 | Gfx9 => 10,
            Gfx10 if !self.has(Feature::Gfx1030Insts) => 20,
            _ => 16,
        }
    }

    /// The vector registers of a SIMD, and the size of the blocks that a wave gets them in.
    pub fn vgpr_pool(&self) -> (i32, i32) {
        match self.max_occupancy() {
            10 => (256, 4),
            20 => (1024, 8),
            _ if self.has(Feature::ExtraVgprs) => (1536, 24),
            _ => (1024, 16),
        }
    }

    pub fn addressable_registers(&self) -> RegisterCount {
        let (sgprs, vgprs) = match self.generation {
            Gfx7 => (104, 256),
            Gfx8 | Gfx9 => (102, 256),
            Gfx10 | Gfx11 | Gfx12 => (106, 256),
            Gfx1250 => (106, 1024),
        };
        RegisterCount { sgprs, vgprs }
    }

    /// The most that each of `occupancy` waves can have.
    pub fn registers_at(&self, occupancy: i32) -> RegisterCount {
        let share = |(pool, block): (i32, i32)| pool / occupancy / block * block;
        let addressable = self.addressable_registers();
        let sgprs = match self.generation {
            Gfx7 => share((512, 8)),
            Gfx8 | Gfx9 => share((800, 16)),
            _ => addressable.sgprs,
        };
        RegisterCount {
            sgprs: sgprs.min(addressable.sgprs),
            vgprs: share(self.vgpr_pool()).min(addressable.vgprs),
        }
    }

    pub fn occupancy(&self, used: RegisterCount) -> i32 {
        // Each step that the scalar registers pass costs a wave.
        let steps: &[i32] = match self.generation {
            Gfx7 => &[48, 56, 64, 72, 80],
            Gfx8 | Gfx9 => &[80, 88, 100],
            _ => &[],
        };
        let lost = steps.iter().filter(|&&step| used.sgprs > step).count() as i32;
        let (pool, block) = self.vgpr_pool();
        let blocks = ((used.vgprs + block - 1) / block).max(1);
        (pool / (blocks * block)).clamp(1, self.max_occupancy() - lost)
    }
}

/// The registers open to one function.
#[derive(Clone, Copy, Debug)]
pub struct RegisterBudget {
    /// The occupancy that the largest work group needs in order to run at all.
    pub min_occupancy: i32,
    /// No register at or past these is used.
    pub limit: RegisterCount,
    /// One bit for each scalar register that the ABI keeps for itself.
    reserved_sgprs: u128,
    callable: bool,
}

/// The stack pointer. The frame pointer is the next register.
pub const STACK_POINTER: Reg = Reg::physical(Bank::Sgpr, 32, 1);

impl RegisterBudget {
    /// The budget of a function that has arguments in `scalar_arguments` scalar registers.
    pub fn new(
        target: &Subtarget,
        convention: Convention,
        scalar_arguments: i32,
    ) -> RegisterBudget {
        // A pixel shader's group is one wave. Any other may have 1,024 lanes, over four SIMDs.
        let min_occupancy = match convention {
            Convention::PixelShader => 1,
            _ => 8 / i32::from(target.lane_mask_dwords()),
        };
        let mut limit = target.registers_at(min_occupancy);
        if !target.since(Gfx8) {
            // There, `vcc` is among the addressable ones.
            limit.sgprs -= 2;
        }
        let callable = convention == Convention::Default;
        let run = |first: i32, count: i32| ((1u128 << count) - 1) << first;
        let mask_dwords = i32::from(target.lane_mask_dwords());
        let exec_copy = run(limit.sgprs - mask_dwords, mask_dwords);
        let scratch_resource = match callable {
            _ if target.since(Gfx11) => 0,
            true => run(0, 4),
            false => run(limit.sgprs / 4 * 4 - 4, 4),
        };
        // Before gfx11 a shader gets its scratch offset after its arguments. If that is where the
        // stack pointer would be, llc makes `s0` the stack pointer.
        let pointer = i32::from(STACK_POINTER.number());
        let displaced = !callable && !target.since(Gfx11) && scalar_arguments == pointer;
        let stack = run(if displaced { 0 } else { pointer }, 1 + i32::from(callable));
        RegisterBudget {
            min_occupancy,
            limit,
            reserved_sgprs: exec_copy | scratch_resource | stack,
            callable,
        }
    }

    /// Whether the ABI lets `reg` be allocated.
    pub fn is_allocatable(&self, reg: Reg) -> bool {
        let bank = if reg.is_in(Bank::Sgpr) {
            Bank::Sgpr
        } else {
            Bank::Vgpr
        };
        i32::from(reg.number() + reg.dwords()) <= self.limit[bank]
            && (bank == Bank::Vgpr
                || self.reserved_sgprs >> reg.number() & ((1 << reg.dwords()) - 1) == 0)
    }

    pub fn allocatable(&self) -> RegisterCount {
        RegisterCount {
            sgprs: self.limit.sgprs - self.reserved_sgprs.count_ones() as i32,
            vgprs: self.limit.vgprs,
        }
    }

    /// Whether `reg` can be used without saving and restoring it.
    pub fn is_free(&self, reg: Reg) -> bool {
        let is_callee_saved = |number: u16| {
            let odd_stripe = number / 8 % 2 == 1;
            match reg.is_in(Bank::Sgpr) {
                true => number >= 30 && (!odd_stripe || !(40..104).contains(&number)),
                false => number >= 40 && odd_stripe,
            }
        };
        self.is_allocatable(reg)
            && !(self.callable && (reg.number()..reg.number() + reg.dwords()).any(is_callee_saved))
    }

    pub fn free_sgprs(&self) -> i32 {
        let all = (0..self.limit.sgprs as u16).map(|number| Reg::physical(Bank::Sgpr, number, 1));
        all.filter(|&reg| self.is_free(reg)).count() as i32
    }
}

/// The size, in halves, of the shortest register that has `halves`.
pub fn tuple_size(halves: u16) -> Option<u16> {
    match halves {
        1 => Some(1),
        2..=24 => Some(halves.next_multiple_of(2)),
        25..=64 => Some(halves.next_power_of_two()),
        _ => None,
    }
}
