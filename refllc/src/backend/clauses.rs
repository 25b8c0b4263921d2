//! Clauses: runs of memory instructions that the hardware issues together.
//!
//! In LLVM: `SIFormMemoryClauses` and `SIInsertHardClauses`.

use super::flow::{Flow, virtual_in};
use super::{Context, insert, memory};
use crate::mir::{Function, Inst, Operand, Reg};
use crate::target::{Feature, Generation, Opcode};

const LONGEST_SOFT_CLAUSE: usize = 15;

/// Keeps the addresses of a run of loads alive to its end.
///
/// With `xnack`, a fault replays the whole run, so no load may overwrite another's address.
/// Preventing that here saves breaking the run later.
pub fn protect_addresses(function: &mut Function, context: &Context) {
    let insts = &function.insts;
    let adjacent_loads = insts
        .windows(2)
        .any(|pair| pair.iter().all(|inst| inst.opcode.loads()));
    if !context.target.has(Feature::Xnack) || !adjacent_loads {
        return;
    }
    let flow = Flow::of(function);
    let mut kills = Vec::new();
    let mut start = 0;
    while start < insts.len() {
        let end = start + soft_clause_length(&insts[start..]).max(1);
        if end - start > 1 {
            let dying = dying_addresses(function, &flow, start, end);
            let by_register =
                dying.chunk_by(|a, b| a.reg().map(|reg| reg.base) == b.reg().map(|reg| reg.base));
            kills.extend(by_register.map(|parts| (end, Inst::new(Opcode::Kill, &[], parts))));
        }
        start = end;
    }
    insert(&mut function.insts, kills);
}

fn soft_clause_length(insts: &[Inst]) -> usize {
    let feeds = |a: &Inst, b: &Inst| b.src_regs().any(|src| src.overlaps(a.defs[0]));
    let joins = |&(index, inst): &(usize, &Inst)| {
        inst.opcode.loads()
            && inst.opcode.is_vmem() == insts[0].opcode.is_vmem()
            && inst.src_regs().all(|src| src.base != inst.defs[0].base)
            && !insts[..index]
                .iter()
                .any(|earlier| feeds(earlier, inst) || feeds(inst, earlier))
    };
    insts
        .iter()
        .take(LONGEST_SOFT_CLAUSE)
        .enumerate()
        .take_while(joins)
        .count()
}

/// The sources of the instructions from `start` to `end` that nothing reads afterwards.
fn dying_addresses(function: &Function, flow: &Flow, start: usize, end: usize) -> Vec<Operand> {
    let first = flow.reads.partition_point(|read| read.inst < start);
    let after = flow.reads.partition_point(|read| read.inst < end);
    let mut dying: Vec<Reg> = Vec::new();
    for read in &flow.reads[first..after] {
        let mut later = flow.reads[after..].iter();
        if virtual_in(flow.values[read.value].cell).is_some()
            && !later.any(|other| other.value == read.value && other.lanes & read.lanes != 0)
        {
            dying.extend(function.insts[read.inst].srcs[read.operand].reg());
        }
    }
    dying.sort_by_key(|reg| (reg.as_virtual(), reg.start));
    dying.dedup();
    dying.into_iter().map(Operand::Reg).collect()
}

/// From gfx10 on, announces each run of accesses to one place with `s_clause`.
pub fn mark(function: &mut Function, context: &Context) {
    let (longest, mixes_stores) = match context.target.generation {
        Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 => return,
        Generation::Gfx10 => (63, false),
        Generation::Gfx11 | Generation::Gfx12 => (32, false),
        Generation::Gfx1250 => (63, true),
    };
    let with_stores = context.target.since(Generation::Gfx11);
    let kind = |inst: &Inst| {
        let (opcode, stores) = (inst.opcode, inst.opcode.stores());
        let clausable = opcode.loads() || stores && with_stores;
        clausable.then(|| (opcode.format(context.target), stores && !mixes_stores))
    };
    let continues =
        |a: &Inst, b: &Inst| kind(a).is_some() && kind(a) == kind(b) && memory::share_base(a, b);
    let mut marks = Vec::new();
    let mut start = 0;
    for clause in function
        .insts
        .chunk_by(continues)
        .flat_map(|run| run.chunks(longest))
    {
        if clause.len() > 1 {
            let rest = Operand::Imm(clause.len() as i64 - 1);
            marks.push((start, Inst::new(Opcode::SClause, &[], &[rest])));
        }
        start += clause.len();
    }
    insert(&mut function.insts, marks);
}
