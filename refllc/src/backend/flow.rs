//! Data flow and liveness: which write each read gets its bits from, for each 16-bit half.
//!
//! The analysis works on cells. A virtual register is one cell, and so is each 32-bit physical
//! register; a set of halves within a cell is a [`Lanes`] mask.

use std::ops::Range;

use crate::mir::{Bank, Base, Function, Inst, Reg, VReg};

pub type Lanes = u64;

const SGPR_CELLS: usize = 128;
/// The vector registers past these need a mode switch to reach, and are never allocated.
pub const VGPR_CELLS: usize = 256;
pub const PHYSICAL_CELLS: usize = SGPR_CELLS + VGPR_CELLS;

pub fn cell_count(function: &Function) -> usize {
    PHYSICAL_CELLS + function.classes.len()
}

pub fn virtual_in(cell: usize) -> Option<VReg> {
    cell.checked_sub(PHYSICAL_CELLS)
        .map(|index| VReg(index as u32))
}

/// The whole register that `cell` stands for.
pub fn reg_of(function: &Function, cell: usize) -> Reg {
    match (virtual_in(cell), cell.checked_sub(SGPR_CELLS)) {
        (Some(vreg), _) => function.whole(vreg),
        (None, Some(number)) => Reg::physical(Bank::Vgpr, number as u16, 1),
        (None, None) => Reg::physical(Bank::Sgpr, cell as u16, 1),
    }
}

pub fn all_lanes(halves: u16) -> Lanes {
    Lanes::MAX >> (64 - halves)
}

/// The halves that `reg` covers of a virtual register.
pub fn lanes_of(reg: Reg) -> Lanes {
    all_lanes(reg.halves) << reg.start
}

/// The cells that `reg` covers. `null` holds nothing, so it has none.
pub fn cells(reg: Reg) -> impl Iterator<Item = (usize, Lanes)> {
    let number = usize::from(reg.number());
    let (first, count) = match reg.base {
        Base::Virtual(vreg) => (PHYSICAL_CELLS + vreg.index(), 1),
        _ if reg.is_null() => (0, 0),
        Base::Physical(Bank::Sgpr) => (number, reg.dwords()),
        Base::Physical(Bank::Vgpr) => (SGPR_CELLS + number, reg.dwords()),
    };
    let lanes = match reg.base {
        Base::Virtual(_) => lanes_of(reg),
        Base::Physical(_) if reg.halves == 1 => 1 << (reg.start % 2),
        Base::Physical(_) => 0b11,
    };
    (first..first + usize::from(count)).map(move |cell| (cell, lanes))
}

/// How many 32-bit registers `lanes` touch.
pub fn dwords_in(lanes: Lanes) -> i32 {
    ((lanes | lanes >> 1) & 0x5555_5555_5555_5555).count_ones() as i32
}

/// The runs of adjacent halves in `lanes`.
pub fn runs(mut lanes: Lanes) -> impl Iterator<Item = Range<u16>> {
    std::iter::from_fn(move || {
        let start = (lanes != 0).then(|| lanes.trailing_zeros())?;
        let end = start + (lanes >> start).trailing_ones();
        lanes &= Lanes::MAX.checked_shl(end).unwrap_or(0);
        Some(start as u16..end as u16)
    })
}

/// What one write puts in one cell.
pub struct Value {
    pub cell: usize,
    pub lanes: Lanes,
    /// `None` for an argument.
    pub inst: Option<usize>,
    /// Its index among the instruction's writes.
    pub operand: usize,
}

/// What one operand takes from one value.
pub struct Read {
    pub value: usize,
    pub lanes: Lanes,
    pub inst: usize,
    /// Its index among the instruction's sources, or past them if it is implicit.
    pub operand: usize,
}

/// A point in time. Each instruction has four, and four more come before the first instruction.
pub type Time = u32;
pub const TIMES_PER_INST: Time = 4;

/// When the instruction at `index` reads its sources and writes its results. It writes an
/// early-clobber result just before, and drops a result that nothing reads just after.
pub fn time_of(index: usize) -> Time {
    (index as Time + 1) * TIMES_PER_INST + 2
}

/// The time for which some halves of a value must be kept.
#[derive(Clone, Copy)]
pub struct Segment {
    pub value: usize,
    pub lanes: Lanes,
    pub start: Time,
    pub end: Time,
}

impl Segment {
    /// Whether it keeps another part of `reg`'s register alive across `time`.
    pub fn is_beside(&self, reg: Reg, time: Time) -> bool {
        self.lanes & !lanes_of(reg) != 0 && self.start < time && time < self.end
    }

    pub fn overlaps(&self, other: &Segment) -> bool {
        self.lanes & other.lanes != 0 && self.start < other.end && other.start < self.end
    }
}

/// The values and reads of a function. Both lists are in the order of the instructions, apart from
/// the arguments among the values.
pub struct Flow {
    pub values: Vec<Value>,
    pub reads: Vec<Read>,
}

/// For each cell, a linked list of the values that are not yet wholly overwritten.
struct Showing {
    newest: Vec<u32>,
    /// For each value, the halves not overwritten yet and the next older value.
    entries: Vec<(Lanes, u32)>,
}

const NONE: u32 = u32::MAX;

impl Flow {
    pub fn of(function: &Function) -> Flow {
        let count = function.insts.len();
        let mut flow = Flow {
            values: Vec::with_capacity(2 * count),
            reads: Vec::with_capacity(3 * count),
        };
        let mut showing = Showing {
            newest: vec![NONE; cell_count(function)],
            entries: Vec::with_capacity(2 * count),
        };

        for (index, inst) in function.insts.iter().enumerate() {
            flow.add_reads(&mut showing, index, inst);
            inst.writes().enumerate().for_each(|(operand, reg)| {
                for (cell, lanes) in cells(reg) {
                    let inst = Some(index);
                    flow.add_value(
                        &mut showing,
                        Value {
                            cell,
                            lanes,
                            inst,
                            operand,
                        },
                    );
                }
            });
        }
        flow
    }

    fn add_reads(&mut self, showing: &mut Showing, index: usize, inst: &Inst) {
        for (operand, src) in inst.srcs.iter().enumerate() {
            if let Some(reg) = src.reg() {
                let undefined = undefined_lanes(inst, operand, reg);
                for (cell, lanes) in cells(reg) {
                    self.add_read(showing, cell, lanes & !undefined, (index, operand));
                }
            }
        }
        inst.implicit_reads()
            .flat_map(cells)
            .for_each(|(cell, lanes)| {
                self.add_read(showing, cell, lanes, (index, inst.srcs.len()));
            });
    }

    fn add_read(
        &mut self,
        showing: &mut Showing,
        cell: usize,
        mut wanted: Lanes,
        at: (usize, usize),
    ) {
        let (inst, operand) = at;
        let mut next = showing.newest[cell];
        while next != NONE && wanted != 0 {
            let (value, (visible, older)) = (next as usize, showing.entries[next as usize]);
            let lanes = wanted & visible;
            if lanes != 0 {
                self.reads.push(Read {
                    value,
                    lanes,
                    inst,
                    operand,
                });
            }
            wanted &= !lanes;
            next = older;
        }
        if wanted != 0 && cell < PHYSICAL_CELLS {
            let (value, lanes) = (self.values.len(), wanted);
            self.add_value(
                showing,
                Value {
                    cell,
                    lanes,
                    inst: None,
                    operand: 0,
                },
            );
            self.reads.push(Read {
                value,
                lanes,
                inst,
                operand,
            });
        }
    }

    fn add_value(&mut self, showing: &mut Showing, value: Value) {
        let mut previous = showing.entries.len();
        let mut next = std::mem::replace(&mut showing.newest[value.cell], previous as u32);
        showing.entries.push((value.lanes, next));
        while next != NONE {
            let current = next as usize;
            showing.entries[current].0 &= !value.lanes;
            next = showing.entries[current].1;
            match showing.entries[current].0 {
                0 => showing.entries[previous].1 = next,
                _ => previous = current,
            }
        }
        self.values.push(value);
    }

    /// Computes the live segments. Every half of every value is in exactly one.
    pub fn segments(&self, function: &Function) -> Vec<Segment> {
        let start_of = |value: &Value| match value.inst {
            Some(inst) if value.operand == 0 && function.insts[inst].early_clobber => {
                time_of(inst) - 1
            }
            Some(inst) => time_of(inst),
            None => 0,
        };
        let mut unread: Vec<Lanes> = self.values.iter().map(|value| value.lanes).collect();
        let mut segments = Vec::with_capacity(self.values.len() * 3 / 2);
        for read in self.reads.iter().rev() {
            let (value, lanes) = (read.value, read.lanes & unread[read.value]);
            if lanes != 0 {
                unread[value] &= !lanes;
                let (start, end) = (start_of(&self.values[value]), time_of(read.inst));
                segments.push(Segment {
                    value,
                    lanes,
                    start,
                    end,
                });
            }
        }
        for (value, lanes) in unread.into_iter().enumerate().filter(|entry| entry.1 != 0) {
            let start = start_of(&self.values[value]);
            let end = start | (TIMES_PER_INST - 1);
            segments.push(Segment {
                value,
                lanes,
                start,
                end,
            });
        }
        segments
    }
}

/// The halves of a virtual source whose contents don't matter.
pub fn undefined_lanes(inst: &Inst, operand: usize, reg: Reg) -> Lanes {
    match (reg.base, inst.undefined.get(operand)) {
        (Base::Virtual(_), Some(&halves)) => Lanes::from(halves) << reg.start,
        _ => 0,
    }
}
