//! Register pressure: how many registers are live at a point.

use super::graph::End;
use crate::backend::flow::{Flow, Lanes, cell_count, dwords_in, lanes_of, reg_of, undefined_lanes};
use crate::mir::{Function, Inst, Reg};
use crate::target::{RegisterBudget, RegisterCount};

/// The total size of the registers that the code writes, as an upper bound on pressure. Arguments
/// are counted where they are copied.
pub fn total(function: &Function) -> RegisterCount {
    let mut total = RegisterCount::default();
    for &def in function.insts.iter().flat_map(|inst| &inst.defs) {
        let whole = def.as_virtual().map_or(def, |vreg| function.whole(vreg));
        total[function.bank(def)] += i32::from(whole.dwords());
    }
    total
}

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

/// The peak pressure of the virtual registers, with the code in `order`.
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
        peak = peak.max(live.count);
        inst.defs
            .iter()
            .for_each(|&def| live.change(def, |live, lanes| live & !lanes));
        live.add_sources(inst);
    }
    peak
}

/// A write or a read of a value by one instruction.
#[derive(Clone, Copy)]
struct Touch {
    value: u32,
    cell: u32,
    /// The size of the cell. A tuple counts whole while any part of it is live.
    weight: RegisterCount,
}

/// Which instructions write or read each value.
pub struct Incidence {
    /// By instruction, with the arguments first. Those of one cell are adjacent.
    touches: Vec<Touch>,
    starts: Vec<u32>,
    /// For each value, the number of its touches.
    totals: Vec<u32>,
    cells: usize,
    /// No instruction adds more than this.
    largest_step: RegisterCount,
}

impl Incidence {
    pub fn new(function: &Function, budget: &RegisterBudget) -> Incidence {
        let flow = Flow::of(function);
        let touches = flow.values.iter().enumerate().map(|(index, value)| {
            let (reg, mut weight) = (reg_of(function, value.cell), RegisterCount::default());
            if reg.as_virtual().is_some() || budget.is_allocatable(reg) {
                weight[function.bank(reg)] = reg.dwords().into();
            }
            Touch {
                value: index as u32,
                cell: value.cell as u32,
                weight,
            }
        });
        let of_value: Vec<Touch> = touches.collect();
        let mut incidence = Incidence {
            touches: Vec::with_capacity(of_value.len() + flow.reads.len()),
            starts: Vec::with_capacity(function.insts.len() + 2),
            totals: vec![0; of_value.len()],
            cells: cell_count(function),
            largest_step: RegisterCount::default(),
        };
        let values = || flow.values.iter().zip(&of_value);
        incidence.starts.push(0);
        values()
            .filter(|(value, _)| value.inst.is_none())
            .for_each(|(_, &touch)| incidence.add(touch));
        let mut written = values()
            .filter(|(value, _)| value.inst.is_some())
            .peekable();
        let mut reads = flow.reads.iter().peekable();
        for inst in 0..function.insts.len() {
            incidence.starts.push(incidence.touches.len() as u32);
            while let Some((_, &touch)) = written.next_if(|(value, _)| value.inst == Some(inst)) {
                incidence.add(touch);
            }
            while let Some(read) = reads.next_if(|read| read.inst == inst) {
                incidence.add(of_value[read.value]);
            }
        }
        incidence.starts.push(incidence.touches.len() as u32);
        for row in 1..function.insts.len() {
            let step = RegisterCount::from_fn(|bank| {
                incidence
                    .row(row)
                    .iter()
                    .map(|touch| touch.weight[bank])
                    .sum()
            });
            incidence.largest_step = incidence.largest_step.max(step);
        }
        incidence
    }

    /// Adds to the last row.
    fn add(&mut self, touch: Touch) {
        let start = self.starts.last().map_or(0, |&start| start as usize);
        let row = &self.touches[start..];
        let alike = row.iter().position(|other| other.cell == touch.cell);
        if alike.is_none() || row.iter().all(|other| other.value != touch.value) {
            self.touches
                .insert(start + alike.unwrap_or(row.len()), touch);
            self.totals[touch.value as usize] += 1;
        }
    }

    fn row(&self, row: usize) -> &[Touch] {
        &self.touches[self.starts[row] as usize..self.starts[row + 1] as usize]
    }
}

/// The pressure at the inner edge of a zone. A value is live there while some but not all of its
/// touches are in the zone.
pub struct Tracker<'a> {
    incidence: &'a Incidence,
    /// For each value, its touches outside the zone.
    unseen: Vec<u32>,
    /// For each value, 1 if it becomes live with the next touch, and -1 if it dies.
    changes: Vec<i8>,
    /// For each cell, its live values.
    live: Vec<i8>,
    pub pressure: RegisterCount,
}

impl<'a> Tracker<'a> {
    pub fn new(incidence: &'a Incidence, end: End) -> Tracker<'a> {
        let mut tracker = Tracker {
            incidence,
            unseen: incidence.totals.clone(),
            changes: incidence
                .totals
                .iter()
                .map(|&total| i8::from(total > 1))
                .collect(),
            live: vec![0; incidence.cells],
            pressure: RegisterCount::default(),
        };
        tracker.pass(incidence.row(if end == End::Top {
            0
        } else {
            incidence.starts.len() - 2
        }));
        tracker
    }

    fn pass(&mut self, touches: &[Touch]) {
        self.pressure = self.pressure_past(touches);
        for touch in touches {
            let value = touch.value as usize;
            self.live[touch.cell as usize] += self.changes[value];
            self.unseen[value] -= 1;
            self.changes[value] = -i8::from(self.unseen[value] == 1);
        }
    }

    fn pressure_past(&self, touches: &[Touch]) -> RegisterCount {
        let (mut pressure, mut cell, mut live) = (self.pressure, u32::MAX, 0);
        for touch in touches {
            let change = self.changes[touch.value as usize];
            if change != 0 {
                let before = if cell == touch.cell {
                    live
                } else {
                    self.live[touch.cell as usize]
                };
                (cell, live) = (touch.cell, before + change);
                let sign = i32::from(live > 0) - i32::from(before > 0);
                pressure =
                    RegisterCount::from_fn(|bank| pressure[bank] + sign * touch.weight[bank]);
            }
        }
        pressure
    }

    pub fn schedule(&mut self, inst: usize) {
        self.pass(self.incidence.row(inst + 1));
    }

    /// An upper bound on the pressure after the next instruction.
    pub fn worst_next(&self) -> RegisterCount {
        RegisterCount::from_fn(|bank| self.pressure[bank] + self.incidence.largest_step[bank])
    }

    /// The pressure if `inst` came next.
    pub fn pressure_after(&self, inst: usize) -> RegisterCount {
        self.pressure_past(self.incidence.row(inst + 1))
    }
}
