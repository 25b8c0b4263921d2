//! Register pressure: how many registers are live at a point.

use smallvec::SmallVec;

use super::graph::End;
use crate::backend::flow::{Flow, Lanes, cell_count, dwords_in, lanes_of, reg_of, undefined_lanes};
use crate::mir::{Bank, Function, Inst, Reg};
use crate::target::{RegisterBudget, RegisterCount};

/// The live halves of every virtual register, and the 32-bit registers that they take.
struct LiveLanes<'a> {
    function: &'a Function,
    lanes: Vec<Lanes>,
    count: RegisterCount,
}

impl LiveLanes<'_> {
    fn change(&mut self, reg: Reg, change: impl Fn(Lanes, Lanes) -> Lanes) {
        if let Some(vreg) = reg.as_virtual() {
            let live = &mut self.lanes[vreg.index()];
            let old = std::mem::replace(live, change(*live, lanes_of(reg)));
            self.count[self.function.bank(reg)] += dwords_in(*live) - dwords_in(old);
        }
    }

    fn add_sources(&mut self, inst: &Inst) {
        for (index, reg) in inst
            .srcs
            .iter()
            .enumerate()
            .filter_map(|(index, src)| Some((index, src.reg()?)))
        {
            self.change(reg, |live, lanes| {
                live | lanes & !undefined_lanes(inst, index, reg)
            });
        }
    }
}

/// The most that virtual registers take at once, with the code in `order`.
pub fn peak(function: &Function, order: impl DoubleEndedIterator<Item = usize>) -> RegisterCount {
    let mut peak = RegisterCount::default();
    let mut live = LiveLanes {
        function,
        lanes: vec![0; function.classes.len()],
        count: peak,
    };
    for inst in order.rev().map(|index| &function.insts[index]) {
        live.add_sources(inst);
        inst.defs
            .iter()
            .for_each(|&def| live.change(def, |live, lanes| live | lanes));
        peak = RegisterCount::from_fn(|bank| peak[bank].max(live.count[bank]));
        inst.defs
            .iter()
            .for_each(|&def| live.change(def, |live, lanes| live & !lanes));
        live.add_sources(inst);
    }
    peak
}

/// Which instructions write or read each value.
pub struct Incidence {
    /// For each instruction, its values.
    values: Vec<SmallVec<[u32; 6]>>,
    /// For each value, its cell and the number of its instructions, its writer included.
    cells: Vec<u32>,
    totals: Vec<u32>,
    arguments: Vec<u32>,
    /// For each cell, its bank and size. A tuple counts whole while any part of it is live.
    weights: Vec<(Bank, i32)>,
    /// No instruction adds more than this.
    pub largest_step: RegisterCount,
}

impl Incidence {
    pub fn new(function: &Function, budget: &RegisterBudget) -> Incidence {
        let flow = Flow::of(function);
        let mut values = vec![SmallVec::<[u32; 6]>::new(); function.insts.len()];
        let mut totals = vec![1; flow.values.len()];
        let mut arguments = Vec::new();
        let mut weights = vec![(Bank::Sgpr, 0); cell_count(function)];
        for (index, value) in flow.values.iter().enumerate() {
            match value.inst {
                Some(inst) => values[inst].push(index as u32),
                None => arguments.push(index as u32),
            }
            let reg = reg_of(function, value.cell);
            let bank = function.bank(reg);
            let counts = reg.as_virtual().is_some() || budget.is_allocatable(bank, reg.number());
            weights[value.cell] = (bank, i32::from(counts) * i32::from(reg.dwords()));
        }
        for read in &flow.reads {
            if !values[read.inst].contains(&(read.value as u32)) {
                values[read.inst].push(read.value as u32);
                totals[read.value] += 1;
            }
        }
        let cells: Vec<u32> = flow.values.iter().map(|value| value.cell as u32).collect();
        let mut largest_step = RegisterCount::default();
        for values in &values[..values.len() - 1] {
            let mut step = RegisterCount::default();
            for (bank, weight) in values
                .iter()
                .map(|&value| weights[cells[value as usize] as usize])
            {
                step[bank] += weight;
                largest_step[bank] = largest_step[bank].max(step[bank]);
            }
        }
        Incidence {
            values,
            cells,
            totals,
            arguments,
            weights,
            largest_step,
        }
    }
}

/// The pressure at the inner edge of a zone. A value is live there while some but not all of its
/// instructions are in the zone.
pub struct Tracker<'a> {
    incidence: &'a Incidence,
    /// For each value, its instructions in the zone.
    seen: Vec<u32>,
    /// For each cell, its live values.
    live: Vec<i32>,
    pub pressure: RegisterCount,
}

impl<'a> Tracker<'a> {
    pub fn new(incidence: &'a Incidence, end: End) -> Tracker<'a> {
        let mut tracker = Tracker {
            incidence,
            seen: vec![0; incidence.totals.len()],
            live: vec![0; incidence.weights.len()],
            pressure: RegisterCount::default(),
        };
        match end {
            End::Top => tracker.pass(&incidence.arguments),
            End::Bottom => tracker.schedule(incidence.values.len() - 1),
        }
        tracker
    }

    /// 1 if `value` becomes live with one more instruction seen, and -1 if it dies.
    fn change(&self, value: usize) -> i32 {
        let seen = self.seen[value];
        i32::from(seen == 0) - i32::from(seen + 1 == self.incidence.totals[value])
    }

    fn pass(&mut self, values: &[u32]) {
        for value in values.iter().map(|&value| value as usize) {
            let cell = self.incidence.cells[value] as usize;
            let (before, (bank, weight)) = (self.live[cell], self.incidence.weights[cell]);
            self.live[cell] += self.change(value);
            self.pressure[bank] += weight * (self.live[cell].signum() - before.signum());
            self.seen[value] += 1;
        }
    }

    pub fn schedule(&mut self, inst: usize) {
        self.pass(&self.incidence.values[inst]);
    }

    /// The pressure if `inst` came next.
    pub fn pressure_after(&mut self, inst: usize) -> RegisterCount {
        let (before, values) = (self.pressure, &self.incidence.values[inst]);
        self.pass(values);
        for value in values.iter().map(|&value| value as usize) {
            self.seen[value] -= 1;
            self.live[self.incidence.cells[value] as usize] -= self.change(value);
        }
        std::mem::replace(&mut self.pressure, before)
    }
}
