//! Rematerialises moves of constants into virtual registers, which are as cheap as copies.
//!
//! In LLVM: `GCNPreRAOptimizations`.

use super::flow::Flow;
use super::{Context, retain};
use crate::mir::{Function, Inst, Operand, Reg};
use crate::target::Opcode;

pub fn is_move(inst: &Inst) -> bool {
    inst.opcode.is_move() && inst.opcode != Opcode::VMovB16 && inst.srcs[0].imm().is_some()
}

/// Replaces the copy at `index` by a duplicate of the move at `constant`.
pub fn remake(insts: &mut [Inst], index: usize, constant: usize) {
    let (defs, gap) = (insts[index].defs.clone(), insts[index].gap);
    insts[index] = Inst {
        defs,
        gap,
        ..insts[constant].clone()
    };
}

/// Moves constants straight to the registers that return them.
pub fn move_to_results(function: &mut Function) {
    let returns = |inst: &Inst| inst.as_copy().filter(|(to, _)| to.as_virtual().is_none());
    if !function.insts.iter().any(is_move) {
        return;
    }
    // For each register, its latest write, if that is of a constant and also its first.
    let mut writes: Vec<Option<Option<usize>>> = vec![None; function.classes.len()];
    let mut changed = false;
    for index in 0..function.insts.len() {
        if let Some((to, from)) = returns(&function.insts[index])
            && let Some(constant) = from.as_virtual().and_then(|vreg| writes[vreg.index()]?)
            && function.insts[constant].defs[0] == from
            && (function.bank(to), to.halves) == (function.bank(from), from.halves)
            && to != Reg::SCC
        {
            remake(&mut function.insts, index, constant);
            changed = true;
        }
        let inst = &function.insts[index];
        for vreg in inst.defs.iter().filter_map(|def| def.as_virtual()) {
            let first = writes[vreg.index()].is_none();
            writes[vreg.index()] = Some((first && is_move(inst)).then_some(index));
        }
    }
    if changed {
        drop_unread(function);
    }
}

pub fn drop_unread(function: &mut Function) {
    let flow = Flow::of(function);
    let mut read = vec![false; function.insts.len()];
    for inst in flow
        .reads
        .iter()
        .filter_map(|entry| flow.values[entry.value].inst)
    {
        read[inst] = true;
    }
    retain(&mut function.insts, |index, inst| {
        read[index] || !is_move(inst)
    });
}

/// Joins two 32-bit moves of constants into a scalar pair into one 64-bit move.
pub fn pair(function: &mut Function, _: &Context) {
    let half = |inst: &Inst| {
        let def = *inst
            .defs
            .first()
            .filter(|_| inst.opcode == Opcode::SMovB32)?;
        let vreg = def
            .as_virtual()
            .filter(|&vreg| function.whole(vreg).dwords() == 2)?;
        Some((
            vreg,
            def,
            i64::from(inst.srcs[0].imm()? as u32) << (16 * def.start),
        ))
    };
    let mut halves: Vec<_> = function
        .insts
        .iter()
        .enumerate()
        .filter_map(|(index, inst)| Some((half(inst)?, index)))
        .collect();
    if halves.is_empty() {
        return;
    }
    let mut writes = vec![0; function.classes.len()];
    for vreg in function
        .insts
        .iter()
        .flat_map(|inst| &inst.defs)
        .filter_map(|def| def.as_virtual())
    {
        writes[vreg.index()] += 1;
    }
    halves.sort_by_key(|&((vreg, ..), _)| vreg);
    let mut absorbed = vec![false; function.insts.len()];
    for &[((vreg, a, a_bits), first), ((other, b, b_bits), second)] in halves.array_windows() {
        if vreg == other && a != b && writes[vreg.index()] == 2 {
            let value = Operand::Imm(a_bits | b_bits);
            function.insts[first + 1].gap += function.insts[first].gap + 1;
            function.insts[first] =
                Inst::new(Opcode::SMovB64Imm, &[function.whole(vreg)], &[value]);
            absorbed[second] = true;
        }
    }
    retain(&mut function.insts, |index, _| !absorbed[index]);
}
