//! Builds the dependence graph, in one sweep from the last instruction to the first.
//!
//! A node is one instruction or, after allocation, a group of memory accesses that stay together.

use super::graph::{DATA, Edge, Graph, ORDER, OVERWRITE, PHYSICAL};
use super::{issue_cycles, result_latency};
use crate::backend::flow::{Lanes, PHYSICAL_CELLS, cell_count, cells};
use crate::backend::memory;
use crate::mir::{Bank, Function, Inst, Reg};
use crate::target::{Opcode, Rate, Subtarget};

/// Stands for the function's last instruction.
const EXIT: u32 = u32::MAX;
/// Past this many accesses, one becomes a barrier, so that pairs of them stay few.
const MOST_OPEN_ACCESSES: usize = 128;

/// A later read or write of a cell.
#[derive(Clone, Copy)]
struct Use {
    lanes: Lanes,
    node: u32,
    kind: Kind,
    /// The index in [`Builder::uses`] of the next use in its list.
    next: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A read. `slack` is the cycles of the writer's latency that it doesn't have to wait for.
    Read {
        slack: u16,
    },
    /// Only keeps a tuple alive.
    Mention,
    Write,
}

const NO_USE: u32 = u32::MAX;

struct Builder<'a> {
    function: &'a Function,
    target: &'a Subtarget,
    graph: Graph,
    /// For each cell, its next read and its next write. Each starts a list of those that an
    /// earlier instruction must be ordered with directly.
    reads: Vec<u32>,
    writes: Vec<u32>,
    /// For each physical cell, the later writes that nothing reads. They need no order among
    /// themselves.
    unread_writes: Vec<u32>,
    uses: Vec<Use>,
    open_accesses: Vec<usize>,
    barrier: Option<usize>,
    successors: Successors,
}

/// The edges from the current node, merged as they are found.
struct Successors {
    edges: Vec<Edge>,
    /// Where in `edges` the one to each node is, if it is there.
    places: Vec<u32>,
    exit_latency: Option<u32>,
}

impl Successors {
    fn add(&mut self, node: u32, latency: u32, kinds: u8) {
        if node == EXIT {
            self.exit_latency = self.exit_latency.max(Some(latency));
            return;
        }
        let new = Edge::new(node as usize, latency, kinds);
        let place = &mut self.places[new.node()];
        match self
            .edges
            .get_mut(*place as usize)
            .filter(|edge| edge.node() == new.node())
        {
            Some(edge) => {
                edge.latency = edge.latency.max(new.latency);
                edge.kinds |= kinds;
            }
            None => {
                *place = self.edges.len() as u32;
                self.edges.push(new);
            }
        }
    }
}

pub fn build(function: &Function, groups: &[&[Inst]], target: &Subtarget) -> Graph {
    let mut builder = Builder {
        function,
        target,
        graph: Graph::new(groups.len()),
        reads: vec![NO_USE; cell_count(function)],
        writes: vec![NO_USE; cell_count(function)],
        unread_writes: vec![NO_USE; PHYSICAL_CELLS],
        uses: Vec::with_capacity(5 * groups.len()),
        open_accesses: Vec::new(),
        barrier: None,
        successors: Successors {
            edges: Vec::new(),
            places: vec![0; groups.len()],
            exit_latency: None,
        },
    };

    for result in function.insts.last().into_iter().flat_map(Inst::reads) {
        builder.read(EXIT, result, Kind::Read { slack: 0 });
    }
    for node in (0..groups.len()).rev() {
        builder.add_registers(node as u32, groups[node]);
        builder.add_memory(node, groups);
        builder.finish_node(node, groups[node]);
    }
    builder.graph
}

/// The cycles until the write at `index` among `inst`'s can be read, counting a copy as the move
/// that it will be.
pub fn write_latency(function: &Function, inst: &Inst, index: usize, target: &Subtarget) -> u32 {
    match inst.as_copy() {
        Some((to, _)) if function.bank(to) == Bank::Vgpr => target.latency(if to.dwords() > 8 {
            Rate::Wide
        } else {
            Rate::Vector
        }),
        _ => result_latency(inst, index, target),
    }
}

fn list(uses: &[Use], first: u32) -> impl Iterator<Item = &Use> {
    std::iter::successors(uses.get(first as usize), |entry| {
        uses.get(entry.next as usize)
    })
}

/// Removes `lanes` from each use in a list, and calls `visit` on those that had any of them.
fn strike(uses: &mut [Use], first: &mut u32, lanes: Lanes, mut visit: impl FnMut(&Use)) {
    let (mut previous, mut current) = (NO_USE, *first);
    while let Some(entry) = uses.get_mut(current as usize) {
        if entry.lanes & lanes != 0 {
            visit(entry);
        }
        entry.lanes &= !lanes;
        let next = entry.next;
        if entry.lanes != 0 {
            previous = current;
        } else {
            *uses
                .get_mut(previous as usize)
                .map_or(&mut *first, |entry| &mut entry.next) = next;
        }
        current = next;
    }
}

impl Builder<'_> {
    /// Adds the edges for the registers that `group` writes and reads. An operand that only keeps a
    /// tuple alive orders instructions, but has no latency unless it waits for a group.
    fn add_registers(&mut self, node: u32, group: &[Inst]) {
        for (following, inst) in group.iter().rev().enumerate() {
            let real = inst.defs.len() + usize::from(inst.opcode.writes_scc());
            inst.writes().enumerate().for_each(|(index, reg)| {
                let latency = write_latency(self.function, inst, index, self.target);
                self.write(
                    node,
                    reg,
                    (index < real).then(|| latency.saturating_sub(following as u32)),
                    group.len() > 1,
                );
            });
        }
        for (preceding, inst) in group.iter().enumerate() {
            let kind = match inst.opcode {
                Opcode::Kill => Kind::Mention,
                _ => Kind::Read {
                    slack: preceding as u16,
                },
            };
            inst.src_regs().for_each(|reg| self.read(node, reg, kind));
            inst.implicit_reads().for_each(|reg| {
                self.read(
                    node,
                    reg,
                    if reg == Reg::SCC { kind } else { Kind::Mention },
                )
            });
        }
    }

    fn write(&mut self, node: u32, reg: Reg, latency: Option<u32>, grouped: bool) {
        let physical = reg.as_virtual().is_none();
        let kinds = if physical { DATA | PHYSICAL } else { DATA };
        let mut is_read = !physical || latency.is_none();
        for (cell, lanes) in cells(reg) {
            strike(&mut self.uses, &mut self.reads[cell], lanes, |reader| {
                let wait = match reader.kind {
                    Kind::Read { slack } => {
                        latency.map(|latency| latency.saturating_sub(slack.into()))
                    }
                    _ => latency.filter(|_| grouped),
                };
                self.successors.add(reader.node, wait.unwrap_or(0), kinds);
                is_read = true;
            });
        }
        for (cell, lanes) in cells(reg) {
            let mut precede = |writer: &Use| {
                if writer.node != node && writer.lanes & lanes != 0 {
                    self.successors.add(writer.node, 1, OVERWRITE);
                }
            };
            let first = if is_read {
                if let Some(unread) = self.unread_writes.get_mut(cell) {
                    strike(&mut self.uses, unread, lanes, &mut precede);
                }
                strike(&mut self.uses, &mut self.writes[cell], lanes, precede);
                &mut self.writes[cell]
            } else {
                list(&self.uses, self.writes[cell]).for_each(precede);
                &mut self.unread_writes[cell]
            };
            let next = std::mem::replace(first, self.uses.len() as u32);
            self.uses.push(Use {
                lanes,
                node,
                kind: Kind::Write,
                next,
            });
        }
    }

    fn read(&mut self, node: u32, reg: Reg, kind: Kind) {
        for (cell, lanes) in cells(reg) {
            for first in [
                self.writes[cell],
                *self.unread_writes.get(cell).unwrap_or(&NO_USE),
            ] {
                for writer in list(&self.uses, first) {
                    if writer.lanes & lanes != 0 && writer.node != node {
                        self.successors.add(writer.node, 0, OVERWRITE);
                    }
                }
            }
            let next = std::mem::replace(&mut self.reads[cell], self.uses.len() as u32);
            self.uses.push(Use {
                lanes,
                node,
                kind,
                next,
            });
        }
    }

    fn add_memory(&mut self, node: usize, groups: &[&[Inst]]) {
        let group = groups[node];
        if group
            .iter()
            .all(|inst| inst.access().is_none_or(|access| access.invariant))
        {
            return;
        }
        let becomes_barrier = self.open_accesses.len() == MOST_OPEN_ACCESSES;
        for &other in self.open_accesses.iter().chain(&self.barrier) {
            let conflicts = |a: &Inst| groups[other].iter().any(|b| memory::conflict(a, b));
            if becomes_barrier || Some(other) == self.barrier || group.iter().any(conflicts) {
                self.successors
                    .add(other as u32, groups[other][0].opcode.loads().into(), ORDER);
            }
        }
        if becomes_barrier {
            self.open_accesses.clear();
            self.barrier = Some(node);
        } else {
            self.open_accesses.push(node);
        }
    }

    fn finish_node(&mut self, index: usize, group: &[Inst]) {
        let (first, node) = (&group[0], &mut self.graph.nodes[index]);
        node.issue_cycles = issue_cycles(first);
        node.stalls = group.len() == 1 && first.opcode != Opcode::Kill;
        node.exit_latency = self.successors.exit_latency.take();
        // A result that nothing here reads should still be ready by the end.
        let has_result =
            first.opcode.loads() || first.defs.iter().any(|def| def.as_virtual().is_some());
        if has_result && !self.successors.edges.iter().any(|edge| edge.is(DATA)) {
            let latency =
                write_latency(self.function, first, 0, self.target) + group.len() as u32 - 1;
            node.exit_latency = node.exit_latency.max((latency > 1).then(|| latency - 1));
        }
        for edge in self.successors.edges.drain(..) {
            self.graph.push_edge(index, edge);
        }
    }
}
