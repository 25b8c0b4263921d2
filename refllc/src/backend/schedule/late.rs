//! Scheduling after allocation, from the top: it avoids stalls and hazards, keeps runs of accesses
//! whole, and brings together the operations that can be issued as one.

use std::ops::Range;

use super::graph::End;
use super::layout::reorder;
use super::zone::{Zone, narrow};
use super::{cluster, dependences};
use crate::backend::Context;
use crate::backend::hazards::Recent;
use crate::mir::{Function, Inst};
use crate::target::{Opcode, Subtarget};

pub fn run(function: &mut Function, context: &Context) {
    let target = context.target;
    let ranges = group(&mut function.insts);
    if ranges.len() < 2 {
        return;
    }
    let groups: Vec<&[Inst]> = ranges
        .iter()
        .map(|range| &function.insts[range.clone()])
        .collect();
    let mut graph = dependences::build(function, &groups, target);
    cluster::accesses(&mut graph, &groups, target);
    if context.dual_issue {
        cluster::dual_issues(&mut graph, &groups, target);
    }
    graph.measure();
    let nodes = schedule(Zone::new(&graph, End::Top), &groups, target);
    reorder(
        &mut function.insts,
        nodes
            .into_iter()
            .flat_map(|node| ranges[node].clone())
            .collect(),
    );
}

/// Divides all but the last instruction into nodes. A run of accesses with one opcode becomes one
/// node, and the `Kill` markers that kept its addresses alive are removed.
fn group(insts: &mut Vec<Inst>) -> Vec<Range<usize>> {
    let mut ranges = Vec::with_capacity(insts.len());
    let mut start = 0;
    while start + 1 < insts.len() {
        let first = &insts[start];
        let joins = |&index: &usize| {
            let named = || insts[index].reads().chain(insts[index].writes());
            let mut results = insts[start..index].iter().flat_map(Inst::writes);
            first.access().is_some()
                && insts[index].opcode == first.opcode
                && !results.any(|result| named().any(|reg| reg.overlaps(result)))
        };
        let end = start + 1 + (start + 1..insts.len()).take_while(joins).count();
        let is_covered = |marker: &Inst, run: &[Inst]| {
            marker.opcode == Opcode::Kill
                && marker.reads().all(|reg| {
                    run.iter()
                        .flat_map(Inst::reads)
                        .any(|src| src.contains(reg))
                })
        };
        while end - start > 1 && is_covered(&insts[end], &insts[start..end]) {
            insts.remove(end);
        }
        ranges.push(start..end);
        start = end;
    }
    ranges
}

fn schedule(mut zone: Zone, groups: &[&[Inst]], target: &Subtarget) -> Vec<usize> {
    // Every hazard involves an access.
    let mut recent = groups
        .iter()
        .any(|group| group[0].access().is_some())
        .then(Recent::default);
    let mut order = Vec::with_capacity(groups.len());
    let mut nodes = Vec::new();
    while order.len() < groups.len() {
        zone.admit_overflow();
        nodes.clone_from(&zone.choices);
        if let Some(recent) = &recent {
            nodes.retain(|&node| {
                groups[node].len() > 1 || recent.cycles_needed(&groups[node][0], target) == 0
            });
        }
        narrow(&mut nodes, |node| {
            (zone.stall(node), !zone.continues_cluster(node))
        });
        let choice = nodes
            .iter()
            .copied()
            .min_by_key(|&node| (zone.latency_rank(node), node));
        let start = zone.cycle;
        match choice {
            Some(node) => drop(zone.schedule(node)),
            None => zone.advance(1),
        }
        order.extend(choice);
        if let Some(recent) = &mut recent {
            let issued = choice.map_or(&[][..], |node| groups[node]);
            for inst in issued.iter().filter(|inst| inst.opcode != Opcode::Kill) {
                recent.issue(inst, target);
            }
            recent.idle((zone.cycle - start).saturating_sub(choice.is_some().into()) as usize);
        }
    }
    order
}
