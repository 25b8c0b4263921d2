//! Adds the graph edges that keep instructions adjacent: accesses to one place, a carry and its
//! reader, and the two halves of a dual issue.

use smallvec::SmallVec;

use super::graph::{CLUSTER, DATA, End, Graph, ORDER};
use crate::backend::{dual, memory};
use crate::mir::{Encoding, Inst};
use crate::target::{Generation, Opcode, Source, Subtarget};

/// The most that one cluster of accesses moves, in 32-bit registers.
const CLUSTER_DWORDS: u16 = 8;
/// Accesses are not clustered if their number times the number of nodes exceeds this, since each
/// takes a search of the graph.
const MOST_SEARCH_WORK: usize = 1_000_000;

/// The nodes that are single instructions.
fn singles<'a>(groups: &[&'a [Inst]]) -> impl Iterator<Item = (usize, &'a Inst)> {
    let numbered = groups.iter().enumerate();
    numbered
        .filter(|(_, group)| group.len() == 1)
        .map(|(node, group)| (node, &group[0]))
}

/// The nodes next to `node` by an edge of one of `kinds`.
fn neighbours(graph: &Graph, node: usize, towards: End, kinds: u8) -> SmallVec<[usize; 8]> {
    let edges = graph.nodes[node].edges(towards).iter();
    edges
        .filter(|edge| edge.is(kinds))
        .map(|edge| edge.node())
        .collect()
}

/// Keeps what follows `first` from coming between it and `second`.
fn share_successors(graph: &mut Graph, first: usize, second: usize, kinds: u8) {
    for successor in neighbours(graph, first, End::Bottom, kinds) {
        graph.try_edge(second, successor, ORDER);
    }
}

/// Keeps what precedes `second` from coming between `first` and it.
fn share_predecessors(graph: &mut Graph, first: usize, second: usize, kinds: u8) {
    for predecessor in neighbours(graph, second, End::Top, kinds) {
        graph.try_edge(predecessor, first, ORDER);
    }
}

pub fn accesses(graph: &mut Graph, groups: &[&[Inst]], target: &Subtarget) {
    chain_accesses(graph, groups, Opcode::loads);
    if target.since(Generation::Gfx11) {
        chain_accesses(graph, groups, Opcode::stores);
    }
}

/// Sorts the accesses by address, and chains each to the next one that is independent of it.
fn chain_accesses(graph: &mut Graph, groups: &[&[Inst]], wanted: fn(Opcode) -> bool) {
    let mut sorted: Vec<(usize, &Inst)> = singles(groups)
        .filter(|(_, inst)| wanted(inst.opcode))
        .collect();
    if sorted.len() < 2 || sorted.len() * groups.len() > MOST_SEARCH_WORK {
        return;
    }
    sorted.sort_by_cached_key(|(_, inst)| {
        let names = memory::address(inst)
            .into_iter()
            .map(|reg| reg.as_virtual().ok_or((reg.halves, reg.start)));
        (
            names.collect::<Vec<_>>(),
            inst.access().map(|access| access.offset),
        )
    });
    let dwords = |inst: &Inst| memory::data(inst).map_or(0, |reg| reg.dwords());
    // For an access that has been chained to an earlier one: its cluster, length and size so far.
    let mut chains: Vec<Option<(u32, u16, u16)>> = vec![None; sorted.len()];
    for (index, &(node, inst)) in sorted.iter().enumerate() {
        let independent = |other: usize| !graph.reaches(node, other) && !graph.reaches(other, node);
        let mut later = (index + 1..sorted.len()).filter(|&next| chains[next].is_none());
        let Some(next) = later.find(|&next| independent(sorted[next].0)) else {
            continue;
        };
        let (other, other_inst) = sorted[next];
        let (cluster, length, size) =
            chains[index].unwrap_or_else(|| (graph.new_cluster(), 1, dwords(inst)));
        let (length, size) = (length + 1, size + dwords(other_inst));
        let (first, second) = (node.min(other), node.max(other));
        if !memory::share_base(inst, other_inst) || size.next_multiple_of(length) > CLUSTER_DWORDS {
            continue;
        }
        graph.try_edge(first, second, CLUSTER);
        match inst.opcode.loads() {
            true => share_successors(graph, first, second, u8::MAX),
            false => share_predecessors(graph, first, second, u8::MAX),
        }
        graph.nodes[first].cluster = Some(cluster);
        graph.nodes[second].cluster = Some(cluster);
        chains[next] = Some((cluster, length, size));
    }
}

/// Clusters two nodes as a pair, unless one is already clustered or that would make a cycle.
fn fuse(graph: &mut Graph, first: usize, second: usize) -> bool {
    let (a, b) = (&graph.nodes[first], &graph.nodes[second]);
    let taken = a.is_clustered(End::Top) || a.is_clustered(End::Bottom) || b.is_clustered(End::Top);
    if taken || !graph.try_edge(first, second, CLUSTER) {
        return false;
    }
    let cluster = Some(graph.new_cluster());
    graph.nodes[first].cluster = cluster;
    graph.nodes[second].cluster = cluster;
    graph.update_edge(first, second, |edge| edge.latency = 0);
    share_successors(graph, first, second, DATA | ORDER);
    share_predecessors(graph, first, second, DATA | ORDER);
    true
}

/// Pairs the writer of a lane mask with its reader. The mask can then be in `vcc`, which lets the
/// reader take a shorter encoding.
pub fn carries(graph: &mut Graph, groups: &[&[Inst]]) {
    for (node, inst) in singles(groups) {
        let reads_mask =
            inst.opcode.sources().get(2) == Some(&Source::Mask) && inst.encoding == Encoding::Plain;
        let Some(mask) = inst
            .srcs
            .get(2)
            .and_then(|src| src.reg())
            .filter(|_| reads_mask)
        else {
            continue;
        };
        let writes_mask = |&other: &usize| {
            groups[other][0]
                .defs
                .iter()
                .any(|def| def.base == mask.base)
        };
        let writers = neighbours(graph, node, End::Top, DATA);
        if let Some(writer) = writers.into_iter().find(writes_mask) {
            fuse(graph, writer, node);
        }
    }
}

/// Pairs each operation with the first later one that it can be issued with.
pub fn dual_issues(graph: &mut Graph, groups: &[&[Inst]], target: &Subtarget) {
    let candidates: Vec<_> = singles(groups)
        .filter(|(_, inst)| dual::is_candidate(inst, target))
        .collect();
    for (index, &(node, inst)) in candidates.iter().enumerate() {
        if graph.nodes[node].cluster.is_some() {
            continue;
        }
        for &(other, other_inst) in &candidates[index + 1..] {
            if dual::pairing(inst, other_inst, target).is_some() && fuse(graph, node, other) {
                break;
            }
        }
    }
}
