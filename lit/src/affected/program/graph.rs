//! Fingerprints that don't depend on where the linker put things.
//!
//! A reference to a function stands for its name, because a run that calls it is noted to have
//! entered it. Any other reference stands for the fingerprint of what it leads to, because no run
//! is noted to have read data. So a change to data spreads to every function that can reach it.

use std::hash::{Hash, Hasher};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::code::{self, Function, Reference};
use super::data::{self, Layout};
use super::elf::Kind;
use super::memory::{Memory, Piece, Target};
use super::probes::JUMP_SIZE;
use crate::affected::hash;

/// A compiler may take an address this far before an array, and add the difference to each index.
const MOST_BIAS: u64 = 64;

/// Whether runs are noted to enter this piece. Otherwise it counts as part of whatever refers to it.
pub fn stands_alone(piece: &Piece) -> bool {
    piece.kind == Kind::Code && !piece.has_namesake && !piece.is_fragment()
}

/// A function, or an object with or without a name.
#[derive(Default)]
struct Node {
    /// A hash of all but what the edges lead to.
    own: u64,
    line_numbers: u64,
    edges: Vec<u32>,
    /// It points to a function that starts a program or loads a library.
    escapes: bool,
    /// It can be written, and no name tells it from others with the same contents.
    is_nameless_variable: bool,
}

/// What the fingerprints say of a whole program.
pub struct Fingerprints {
    /// For each piece.
    pub pieces: Vec<u64>,
    /// For each piece, with the line numbers of assertions.
    pub exact: Vec<u64>,
    /// For each piece, whether it reaches a way to start a program or load a library.
    pub escapes: Vec<bool>,
    /// For everything that a run may use without a reference that can be seen.
    pub startup: u64,
    /// The pieces with a reference to one of the bytes that a probe would replace.
    pub reentered: FxHashSet<usize>,
}

/// The first nodes are the pieces of `memory`.
struct Graph<'a> {
    memory: &'a Memory,
    layout: &'a Layout,
    nodes: Vec<Node>,
    /// The node for each range of unnamed data.
    unnamed: FxHashMap<(u64, u64), u32>,
    /// Ranges whose nodes are still empty.
    pending: Vec<(u32, u64, u64)>,
    reentered: FxHashSet<usize>,
}

/// A node in the making.
#[derive(Default)]
struct Draft {
    hasher: Xxh3Default,
    edges: Vec<u32>,
    escapes: bool,
}

/// `exported` has the addresses that other libraries can find by name.
pub fn fingerprints(
    memory: &Memory,
    layout: &Layout,
    functions: &[Function],
    exported: &[u64],
) -> Fingerprints {
    let mut graph = Graph {
        memory,
        layout,
        nodes: memory.pieces.iter().map(|_| Node::default()).collect(),
        unnamed: FxHashMap::default(),
        pending: Vec::new(),
        reentered: FxHashSet::default(),
    };
    for (index, (piece, function)) in memory.pieces.iter().zip(functions).enumerate() {
        graph.nodes[index] = graph.piece(piece, function);
    }
    let startup = graph.startup(exported);
    while let Some((index, start, end)) = graph.pending.pop() {
        let mut node = graph.data(Draft::default(), start, end);
        node.is_nameless_variable =
            memory.section_at(start).map(|s| s.kind) == Some(Kind::Variable);
        graph.nodes[index as usize] = node;
    }
    graph.nodes.push(startup);
    graph.name_variables_by_users();

    let order = components(&graph.nodes);
    let mut pieces = spread(&graph.nodes, &order, |node| node.own);
    let mut exact = spread(&graph.nodes, &order, |n| n.own ^ n.line_numbers);
    let strays = (graph.unused_data()).fold(layout.stray_strings(memory), |sum, index| {
        sum.wrapping_add(pieces[index])
    });
    let startup = hash((pieces.last(), strays));
    pieces.truncate(memory.pieces.len());
    exact.truncate(memory.pieces.len());
    Fingerprints {
        pieces,
        exact,
        escapes: escaping(&graph.nodes, &order),
        startup,
        reentered: graph.reentered,
    }
}

impl Graph<'_> {
    fn piece(&mut self, piece: &Piece, function: &Function) -> Node {
        let mut draft = Draft::default();
        piece.id.hash(&mut draft.hasher);
        if piece.kind != Kind::Code {
            (piece.end - piece.start).hash(&mut draft.hasher);
            return Node {
                is_nameless_variable: piece.has_namesake && piece.kind == Kind::Variable,
                ..self.data(draft, piece.start, piece.end)
            };
        }
        function.shape.hash(&mut draft.hasher);
        for &reference in &function.references {
            self.refer(&mut draft, reference);
            self.refer_to_neighbours(&mut draft, reference);
        }
        Node {
            line_numbers: function.line_numbers,
            ..draft.finish()
        }
    }

    fn data(&mut self, mut draft: Draft, start: u64, end: u64) -> Node {
        let (memory, mut next) = (self.memory, start);
        for pointer in memory.pointers_in(start, end) {
            (xxh3_64(memory.bytes(next, pointer.at)), pointer.at - start).hash(&mut draft.hasher);
            next = pointer.at + u64::from(pointer.width);
            match &pointer.target {
                &Target::Address(address) => self.refer(&mut draft, Reference { address, size: 0 }),
                Target::Import(name, manner) => {
                    (name, manner).hash(&mut draft.hasher);
                    draft.escapes |= super::escapes(name);
                }
            }
        }
        // The padding after an unnamed object changes from link to link.
        let rest = memory.bytes(next, end);
        let length = rest
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |i| i + 1);
        xxh3_64(&rest[..length]).hash(&mut draft.hasher);
        draft.finish()
    }

    fn startup(&mut self, exported: &[u64]) -> Node {
        let mut draft = Draft::default();
        let sections = self.memory.sections.iter();
        for section in sections.filter(|section| section.kind == Kind::Startup) {
            (&section.name, section.end - section.start).hash(&mut draft.hasher);
            draft.edges.push(self.range(section.start, section.end));
        }
        for &address in exported {
            self.refer(&mut draft, Reference { address, size: 0 });
        }
        draft.finish()
    }

    fn refer(&mut self, draft: &mut Draft, Reference { address, size }: Reference) {
        if let Some(index) = self.memory.piece_at(address) {
            let piece = &self.memory.pieces[index];
            let offset = address - piece.start;
            (piece.id, offset).hash(&mut draft.hasher);
            if offset != 0 || size != 0 || !stands_alone(piece) {
                draft.edges.push(index as u32);
            }
            if piece.kind == Kind::Code && (1..JUMP_SIZE).contains(&offset) {
                self.reentered.insert(index);
            }
        } else if data::is_unnamed(self.memory, address) {
            let (memory, layout) = (self.memory, self.layout);
            let (start, end) = match size {
                0 => (
                    layout.start_of(memory, address),
                    layout.end_of(memory, address),
                ),
                _ => (address, address + u64::from(size)),
            };
            draft.hasher.write_u64(address - start);
            draft.edges.push(self.range(start, end));
        } else if let slot @ Reference { size: 1.., .. } = code::past_stub(self.memory, address)
            && data::is_unnamed(self.memory, slot.address)
        {
            self.refer(draft, slot);
        } else {
            draft.hasher.write_u8(1);
        }
    }

    /// Code may reach a named array from its very end, or from just before its start.
    fn refer_to_neighbours(&self, draft: &mut Draft, Reference { address, size }: Reference) {
        let (memory, pieces) = (self.memory, &self.memory.pieces);
        if size != 0 || memory.section_at(address).map(|s| s.kind) == Some(Kind::Code) {
            return;
        }
        // A variable that starts as zeros has no contents that could change.
        let is_array =
            |piece: &Piece| piece.kind != Kind::Code && !memory.bytes_from(piece.start).is_empty();
        let before = memory.piece_at(address.wrapping_sub(1));
        let before =
            before.filter(|&index| pieces[index].end == address && is_array(&pieces[index]));
        let after = memory.piece_after(address);
        let is_near = |next: &Piece| next.start - address <= MOST_BIAS && is_array(next);
        // A class's table of virtual functions is always used from its middle.
        let is_exact = |last: &Piece| {
            last.start == address || (address < last.end && last.name.starts_with(b"_ZTV"))
        };
        let may_be_biased = pieces.get(after).is_some_and(is_near)
            && !pieces[..after].last().is_some_and(is_exact)
            && !self.layout.is_start(address);
        let neighbours = before.into_iter().chain(may_be_biased.then_some(after));
        draft.edges.extend(neighbours.map(|index| index as u32));
    }

    /// The node for the unnamed data from `start` to `end`.
    fn range(&mut self, start: u64, end: u64) -> u32 {
        *self.unnamed.entry((start, end)).or_insert_with(|| {
            let index = self.nodes.len() as u32;
            self.nodes.push(Node::default());
            self.pending.push((index, start, end));
            index
        })
    }

    /// Tells variables without a name of their own apart by the pieces that use them.
    fn name_variables_by_users(&mut self) {
        let mut uses = FxHashSet::default();
        for (piece, node) in self.memory.pieces.iter().zip(&self.nodes) {
            let edges = node.edges.iter().map(|&edge| edge as usize);
            let variables = edges.filter(|&edge| self.nodes[edge].is_nameless_variable);
            uses.extend(variables.map(|variable| (variable, piece.id)));
        }
        for (variable, user) in uses {
            self.nodes[variable].own = self.nodes[variable].own.wrapping_add(user);
        }
    }

    /// The named data that nothing is seen to use.
    fn unused_data(&self) -> impl Iterator<Item = usize> {
        let mut is_used = vec![false; self.nodes.len()];
        for &edge in self.nodes.iter().flat_map(|node| &node.edges) {
            is_used[edge as usize] = true;
        }
        let pieces = &self.memory.pieces;
        (0..pieces.len()).filter(move |&i| !is_used[i] && pieces[i].kind != Kind::Code)
    }
}

impl Draft {
    fn finish(self) -> Node {
        Node {
            own: self.hasher.finish(),
            edges: self.edges,
            escapes: self.escapes,
            ..Node::default()
        }
    }
}

/// The groups of nodes that all reach each other. Each comes after those that it reaches.
fn components(nodes: &[Node]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::new();
    let indices: Vec<_> = nodes.iter().map(|_| graph.add_node(())).collect();
    for (&from, node) in indices.iter().zip(nodes) {
        graph.extend_with_edges(node.edges.iter().map(|&to| (from, indices[to as usize])));
    }
    let plain = |group: Vec<petgraph::graph::NodeIndex>| group.iter().map(|i| i.index()).collect();
    kosaraju_scc(&graph).into_iter().map(plain).collect()
}

/// For each node, whether it reaches one that escapes.
fn escaping(nodes: &[Node], components: &[Vec<usize>]) -> Vec<bool> {
    let mut escapes: Vec<bool> = nodes.iter().map(|node| node.escapes).collect();
    for component in components {
        let edges = component.iter().flat_map(|&index| &nodes[index].edges);
        if edges.into_iter().any(|&to| escapes[to as usize]) {
            component.iter().for_each(|&index| escapes[index] = true);
        }
    }
    escapes
}

/// For each node, a hash of its `value` and those of all the nodes that it reaches.
fn spread(nodes: &[Node], components: &[Vec<usize>], value: impl Fn(&Node) -> u64) -> Vec<u64> {
    let mut hashes: Vec<u64> = nodes.iter().map(value).collect();
    let mut members = Vec::new();
    for component in components {
        // An edge within the component still finds its node's plain value.
        members.extend(component.iter().map(|&index| {
            let edges = nodes[index].edges.iter();
            edges.fold(hashes[index], |sum, &to| hash((sum, hashes[to as usize])))
        }));
        let whole = members.iter().fold(0, |sum: u64, &m| sum.wrapping_add(m));
        for (&index, member) in component.iter().zip(members.drain(..)) {
            hashes[index] = hash((member, whole));
        }
    }
    hashes
}
