//! The physical registers that a class can be in.

use crate::backend::Context;
use crate::backend::flow::VGPR_CELLS;
use crate::mir::{Bank, Base, Class, Reg};

pub struct Registers<'a> {
    context: &'a Context<'a>,
    /// For each bank and each 32-bit register, how many usable ones follow without a break.
    runs: [Vec<u16>; 2],
}

impl<'a> Registers<'a> {
    pub fn new(context: &'a Context<'a>) -> Registers<'a> {
        let budget = &context.budget;
        let runs = [Bank::Sgpr, Bank::Vgpr].map(|bank| {
            let mut runs = vec![0; VGPR_CELLS.min(budget.limit[bank] as usize)];
            let mut run = 0;
            for (number, entry) in runs.iter_mut().enumerate().rev() {
                run = if budget.is_free(bank, number as u16) {
                    run + 1
                } else {
                    0
                };
                *entry = run;
            }
            runs
        });
        Registers { context, runs }
    }

    fn vcc_for(&self, class: Class) -> Option<Reg> {
        (class == Class::lane_mask(self.context.target)).then(|| Reg::vcc(self.context.target))
    }

    pub fn contains(&self, class: Class, reg: Reg) -> bool {
        let run = self.runs[class.bank as usize].get(usize::from(reg.number()));
        let ordinary = reg.is_in(class.bank)
            && reg.halves == class.halves
            && reg
                .start
                .is_multiple_of(self.context.target.alignment(class))
            && run.is_some_and(|&run| run >= reg.dwords());
        ordinary || self.vcc_for(class) == Some(reg)
    }

    /// The lowest first.
    pub fn all(&self, class: Class) -> impl Iterator<Item = Reg> {
        let runs = &self.runs[class.bank as usize];
        let starts =
            (0..2 * runs.len() as u16).step_by(self.context.target.alignment(class).into());
        let regs = starts.map(move |start| Reg {
            base: Base::Physical(class.bank),
            start,
            halves: class.halves,
        });
        regs.filter(|reg| runs[usize::from(reg.number())] >= reg.dwords())
            .chain(self.vcc_for(class))
    }

    /// All that the ABI allows, those that would have to be saved included.
    pub fn allowed(&self, class: Class) -> impl Iterator<Item = Reg> {
        let budget = &self.context.budget;
        let starts = (0..2 * budget.limit[class.bank] as u16)
            .step_by(self.context.target.alignment(class).into());
        let regs = starts.map(move |start| Reg {
            base: Base::Physical(class.bank),
            start,
            halves: class.halves,
        });
        let fits = move |reg: &Reg| {
            (0..reg.dwords()).all(|index| budget.is_allocatable(class.bank, reg.number() + index))
        };
        regs.filter(fits)
    }

    /// How many are allowed, with those that `vcc` has room for.
    pub fn count(&self, class: Class) -> usize {
        let in_vcc = if class.bank == Bank::Sgpr {
            4 / class.halves
        } else {
            0
        };
        self.allowed(class).count() + usize::from(in_vcc)
    }
}
