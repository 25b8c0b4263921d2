//! Takes the code out of SSA form. A tuple is built by copies into its parts, and an accumulating
//! instruction first copies its last source to its result. Instructions that only move undefined or
//! unused halves are removed.
//!
//! In LLVM: `TwoAddressInstructionPass`, after `DetectDeadLanes`.

use super::Context;
use super::flow::{Lanes, cell_count, cells, lanes_of};
use crate::mir::{Function, Inst, Reg};
use crate::target::Opcode;

pub fn run(function: &mut Function, _: &Context) {
    let has = |wanted: fn(Opcode) -> bool| function.insts.iter().any(|inst| wanted(inst.opcode));
    let has_undefined = has(|opcode| opcode == Opcode::ImplicitDef);
    if has_undefined || has(|opcode| opcode == Opcode::RegSequence || opcode.accumulates()) {
        lower(function);
        if has_undefined {
            drop_undefined(function);
        }
        drop_unused(function);
    }
}

fn lower(function: &mut Function) {
    let ssa = std::mem::take(&mut function.insts);
    let insts = &mut function.insts;
    insts.reserve(ssa.len() * 3 / 2);
    for mut inst in ssa {
        match inst.opcode {
            Opcode::ImplicitDef => {}
            Opcode::RegSequence => {
                let mut start = 0;
                for part in inst.src_regs() {
                    insts.push(Inst::copy(inst.defs[0].slice(start, part.halves), part));
                    start += part.halves;
                }
            }
            opcode => {
                let result = inst.defs.first().copied().filter(|_| opcode.accumulates());
                if let (Some(result), Some(tied)) = (result, inst.src_regs_mut().last()) {
                    insts.push(Inst::copy(result, std::mem::replace(tied, result)));
                }
                insts.push(inst);
            }
        }
    }
}

/// Maps `lanes` of `from` to lanes of `to`, if a copy between them maps halves one to one.
fn carried(classes: &Function, from: Reg, to: Reg, lanes: Lanes) -> Option<Lanes> {
    from.as_virtual().and(to.as_virtual())?;
    let alike = classes.bank(from) == classes.bank(to) && from.halves == to.halves;
    alike.then(|| (lanes & lanes_of(from)) >> from.start << to.start)
}

fn drop_undefined(function: &mut Function) {
    let mut defined: Vec<Lanes> = vec![0; function.classes.len()];
    let mut undefined_results = Vec::new();
    let mut insts = std::mem::take(&mut function.insts);
    insts.retain_mut(|inst| {
        let known = |reg: Reg| {
            reg.as_virtual()
                .map(|vreg| defined[vreg.index()] & lanes_of(reg))
        };
        for (src, undefined) in inst.srcs.iter().zip(&mut inst.undefined) {
            if let Some((reg, lanes)) = src.reg().and_then(|reg| Some((reg, known(reg)?))) {
                *undefined = ((lanes_of(reg) & !lanes) >> reg.start) as u32;
            }
        }
        let mut copied = None;
        if let Some((to, from)) = inst.as_copy() {
            if known(from) == Some(0) {
                undefined_results.push(to);
                return false;
            }
            copied = known(from).and_then(|lanes| carried(function, from, to, lanes));
        } else if inst.opcode.ends_function() {
            inst.srcs.retain(|src| {
                src.reg()
                    .is_none_or(|reg| !undefined_results.contains(&reg))
            });
        }
        for &def in &inst.defs {
            if let Some(vreg) = def.as_virtual() {
                defined[vreg.index()] |= copied.unwrap_or(lanes_of(def));
            }
        }
        true
    });
    function.insts = insts;
}

fn drop_unused(function: &mut Function) {
    let mut live: Vec<Lanes> = vec![0; cell_count(function)];
    let mut needed = vec![true; function.insts.len()];
    for (inst, needed) in function.insts.iter().zip(&mut needed).rev() {
        let mut used = 0;
        for (cell, lanes) in inst.writes().flat_map(cells) {
            used |= live[cell] & lanes;
            live[cell] &= !lanes;
        }
        *needed = used != 0 || inst.opcode.stores() || inst.opcode.ends_function();
        if *needed {
            let copied = inst
                .as_copy()
                .and_then(|(to, from)| carried(function, to, from, used));
            for (cell, lanes) in inst.reads().flat_map(cells) {
                live[cell] |= copied.unwrap_or(lanes);
            }
        }
    }
    let mut needed = needed.into_iter();
    function.insts.retain(|_| needed.next() == Some(true));
}
