//! The physical registers that a class can be in.

use crate::backend::Context;
use crate::backend::flow::VGPR_CELLS;
use crate::mir::{Bank, Base, Class, Reg};

pub struct Registers<'a>(pub &'a Context<'a>);

impl Registers<'_> {
    fn vcc_for(&self, class: Class) -> Option<Reg> {
        (class == Class::lane_mask(self.0.target)).then(|| Reg::vcc(self.0.target))
    }

    fn aligned(&self, class: Class) -> impl Iterator<Item = Reg> + use<> {
        let step = self.0.target.alignment(class);
        let count = (2 * self.0.budget.limit[class.bank] as u16 - class.halves) / step + 1;
        (0..count).map(move |index| Reg {
            base: Base::Physical(class.bank),
            start: index * step,
            halves: class.halves,
        })
    }

    /// Whether `reg` may be allocated. A callee-saved one may only if it is a vector register,
    /// since scalar ones are never saved.
    fn is_usable(&self, reg: Reg) -> bool {
        match reg.is_in(Bank::Sgpr) {
            true => self.0.budget.is_free(reg),
            false => {
                self.0.budget.is_allocatable(reg)
                    && usize::from(reg.number() + reg.dwords()) <= VGPR_CELLS
            }
        }
    }

    pub fn contains(&self, class: Class, reg: Reg) -> bool {
        let ordinary = reg.is_in(class.bank)
            && reg.halves == class.halves
            && reg.start.is_multiple_of(self.0.target.alignment(class))
            && self.is_usable(reg);
        ordinary || self.vcc_for(class) == Some(reg)
    }

    /// The usable registers in allocation order: the lowest first, but callee-saved ones last.
    pub fn all(&self, class: Class) -> impl Iterator<Item = Reg> {
        let those = move |free: bool| {
            self.aligned(class)
                .filter(move |&reg| self.is_usable(reg) && self.0.budget.is_free(reg) == free)
        };
        those(true).chain(self.vcc_for(class)).chain(those(false))
    }

    /// The registers that the ABI allows, usable or not.
    pub fn allowed(&self, class: Class) -> impl Iterator<Item = Reg> {
        self.aligned(class)
            .filter(|&reg| self.0.budget.is_allocatable(reg))
    }

    /// The number of allowed registers, including those that fit in `vcc`.
    pub fn count(&self, class: Class) -> u32 {
        let in_vcc = if class.bank == Bank::Sgpr {
            4 / class.halves
        } else {
            0
        };
        self.allowed(class).count() as u32 + u32::from(in_vcc)
    }
}
