//! Splits the tuples that coalescing made needlessly. Values that share a tuple but are never read
//! together get registers of their own, and each register is cut down to the parts in use.
//!
//! In LLVM: `RenameIndependentSubregs` and `GCNRewritePartialRegUses`.

use std::ops::Range;

use super::Context;
use super::flow::{Flow, virtual_in};
use crate::mir::{Base, Class, Function, Operand, Reg};
use crate::target::tuple_size;

pub fn run(function: &mut Function, context: &Context) {
    let mut results = function.insts.iter().flat_map(|inst| &inst.defs);
    if results.any(|&def| function.is_part(def)) {
        split(function);
        trim(function, context);
    }
}

/// Disjoint sets of values, each known by its earliest member.
struct Groups(Vec<usize>);

impl Groups {
    fn find(&mut self, mut value: usize) -> usize {
        while self.0[value] != value {
            self.0[value] = self.0[self.0[value]];
            value = self.0[value];
        }
        value
    }

    fn unite(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }
}

/// Groups the values that must share a register: those that one operand reads together, and those
/// of which one replaces the other in an instruction that reads it.
fn group_values(flow: &Flow) -> Groups {
    let mut groups = Groups((0..flow.values.len()).collect());
    for pair in flow.reads.windows(2) {
        if (pair[0].inst, pair[0].operand) == (pair[1].inst, pair[1].operand) {
            groups.unite(pair[0].value, pair[1].value);
        }
    }
    let mut reads = &flow.reads[..];
    for (index, value) in flow.values.iter().enumerate() {
        let Some(inst) = value.inst else { continue };
        reads = &reads[reads.iter().take_while(|read| read.inst < inst).count()..];
        for read in reads.iter().take_while(|read| read.inst == inst) {
            if flow.values[read.value].cell == value.cell && read.lanes & value.lanes != 0 {
                groups.unite(read.value, index);
            }
        }
    }
    groups
}

fn split(function: &mut Function) {
    let flow = Flow::of(function);
    let mut groups = group_values(&flow);
    let mut taken = vec![false; function.classes.len()];
    let mut homes: Vec<Option<Base>> = vec![None; flow.values.len()];
    for (index, value) in flow.values.iter().enumerate() {
        let (Some(vreg), Some(inst)) = (virtual_in(value.cell), value.inst) else {
            continue;
        };
        let home = homes[groups.find(index)].unwrap_or_else(|| {
            match std::mem::replace(&mut taken[vreg.index()], true) {
                true => function.new_reg(function.classes[vreg.index()]).base,
                false => Base::Virtual(vreg),
            }
        });
        homes[index] = Some(home);
        function.insts[inst].defs[value.operand].base = home;
    }
    for read in &flow.reads {
        let src = function.insts[read.inst].srcs.get_mut(read.operand);
        if let (Some(home), Some(Operand::Reg(reg))) = (homes[read.value], src) {
            reg.base = home;
        }
    }
}

/// The halves of a register that operands name, and the strictest alignment among them.
#[derive(Clone)]
struct Extent {
    halves: Range<u16>,
    alignment: u16,
}

fn trim(function: &mut Function, context: &Context) {
    let mut extents: Vec<Option<Extent>> = vec![None; function.classes.len()];
    let operands = function
        .insts
        .iter()
        .flat_map(|inst| inst.src_regs().chain(inst.defs.iter().copied()));
    for (vreg, reg) in operands.filter_map(|reg| Some((reg.as_virtual()?, reg))) {
        let part = Class {
            halves: reg.halves,
            ..function.classes[vreg.index()]
        };
        let (halves, alignment) = (reg.range(), context.target.alignment(part));
        let extent = extents[vreg.index()].get_or_insert(Extent {
            halves: reg.range(),
            alignment,
        });
        extent.halves = extent.halves.start.min(halves.start)..extent.halves.end.max(halves.end);
        extent.alignment = extent.alignment.max(alignment);
    }
    let mut shifts = vec![0; extents.len()];
    for ((extent, class), shift) in extents.iter().zip(&mut function.classes).zip(&mut shifts) {
        if let Some(Extent { halves, alignment }) = extent {
            let alignment = if halves.len() == 1 {
                1
            } else {
                (*alignment).max(2)
            };
            *shift = halves.start / alignment * alignment;
            class.halves = tuple_size(halves.end - *shift).unwrap_or(class.halves);
        }
    }
    let shifted = |reg: Reg| match reg.as_virtual() {
        Some(vreg) => Reg {
            start: reg.start - shifts[vreg.index()],
            ..reg
        },
        None => reg,
    };
    function
        .insts
        .iter_mut()
        .for_each(|inst| inst.rename(shifted));
}
