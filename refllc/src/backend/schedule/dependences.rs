//! Builds the dependence graph, in one sweep from the last instruction to the first.
//!
//! A node is one instruction or, after allocation, a group of memory accesses that stay together.

use smallvec::SmallVec;

use super::graph::{DATA, Edge, Graph, ORDER, OVERWRITE, PHYSICAL};
use super::{issue_cycles, result_latency};
use crate::backend::flow::{Lanes, cell_count, cells};
use crate::backend::memory;
use crate::mir::{Bank, Function, Inst, Reg};
use crate::target::{Opcode, Rate, Subtarget};

/// Stands for the function's last instruction.
const EXIT: u32 = u32::MAX;
/// Past this many accesses, one becomes a barrier, so that pairs of them stay few.
const MOST_OPEN_ACCESSES: usize = 500;

/// A later read of a cell.
#[derive(Clone, Copy)]
struct Reader {
    lanes: Lanes,
    node: u32,
    /// The cycles of the writer's latency that it doesn't have to wait for.
    slack: u32,
}

/// A later write of a cell.
#[derive(Clone, Copy)]
struct Writer {
    lanes: Lanes,
    node: u32,
    /// Writes to a physical register that nothing reads can be in any order among themselves.
    unread: bool,
}

#[derive(Default)]
struct Later {
    readers: SmallVec<[Reader; 2]>,
    writers: SmallVec<[Writer; 2]>,
}

struct Builder<'a> {
    function: &'a Function,
    target: &'a Subtarget,
    graph: Graph,
    /// For each cell, its index in `later`, or zero until it has one.
    indices: Vec<u32>,
    later: Vec<Later>,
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
        indices: vec![0; cell_count(function)],
        later: Vec::with_capacity(groups.len() + 1),
        open_accesses: Vec::new(),
        barrier: None,
        successors: Successors {
            edges: Vec::new(),
            places: vec![0; groups.len()],
            exit_latency: None,
        },
    };
    builder.later.push(Later::default());
    for result in function.insts.last().into_iter().flat_map(Inst::reads) {
        builder.read(EXIT, result, 0);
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

impl Builder<'_> {
    fn index_of(&mut self, cell: usize) -> usize {
        if self.indices[cell] == 0 {
            self.indices[cell] = self.later.len() as u32;
            self.later.push(Later::default());
        }
        self.indices[cell] as usize
    }

    /// An operand that is only there to keep a tuple alive orders instructions, but takes no time.
    fn add_registers(&mut self, node: u32, group: &[Inst]) {
        for (following, inst) in group.iter().rev().enumerate() {
            let real = inst.defs.len() + usize::from(inst.opcode.writes_scc());
            for (index, reg) in inst.writes().enumerate() {
                let latency = write_latency(self.function, inst, index, self.target);
                self.write(
                    node,
                    reg,
                    (index < real).then(|| latency.saturating_sub(following as u32)),
                );
            }
        }
        for (preceding, inst) in group.iter().enumerate() {
            let real = inst.src_regs().count() + usize::from(inst.opcode.reads_scc());
            for (index, reg) in inst.reads().enumerate() {
                let waits = index < real && inst.opcode != Opcode::Kill;
                self.read(node, reg, if waits { preceding as u32 } else { u32::MAX });
            }
        }
    }

    fn write(&mut self, node: u32, reg: Reg, latency: Option<u32>) {
        let physical = reg.as_virtual().is_none();
        let is_read = |(cell, lanes): (usize, Lanes)| {
            let readers = &self.later[self.indices[cell] as usize].readers;
            readers.iter().any(|reader| reader.lanes & lanes != 0)
        };
        let unread = physical && latency.is_some() && !cells(reg).any(is_read);
        let kinds = if physical { DATA | PHYSICAL } else { DATA };
        for (cell, lanes) in cells(reg) {
            let index = self.index_of(cell);
            let later = &mut self.later[index];
            later.readers.retain(|reader| {
                if reader.lanes & lanes != 0 {
                    self.successors.add(
                        reader.node,
                        latency.unwrap_or(0).saturating_sub(reader.slack),
                        kinds,
                    );
                }
                reader.lanes &= !lanes;
                reader.lanes != 0
            });
            // The writers that are read come first, and are all that an unread write must precede.
            let ordered = later
                .writers
                .iter()
                .take_while(|writer| !(unread && writer.unread));
            for writer in ordered.filter(|writer| writer.lanes & lanes != 0 && writer.node != node)
            {
                self.successors.add(writer.node, 1, OVERWRITE);
            }
            let place = if unread {
                later.writers.len()
            } else {
                later.writers.retain(|writer| {
                    writer.lanes &= !lanes;
                    writer.lanes != 0
                });
                0
            };
            later.writers.insert(
                place,
                Writer {
                    lanes,
                    node,
                    unread,
                },
            );
        }
    }

    fn read(&mut self, node: u32, reg: Reg, slack: u32) {
        for (cell, lanes) in cells(reg) {
            let index = self.index_of(cell);
            let later = &mut self.later[index];
            for writer in later
                .writers
                .iter()
                .filter(|writer| writer.lanes & lanes != 0 && writer.node != node)
            {
                self.successors.add(writer.node, 0, OVERWRITE);
            }
            later.readers.push(Reader { lanes, node, slack });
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
