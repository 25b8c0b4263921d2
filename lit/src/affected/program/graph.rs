//! Fingerprints that don't depend on where the linker put things.
//!
//! Each [`Node`] has a hash of its own contents. Its fingerprint also covers every node that its
//! edges lead to, directly or not.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Function;
use super::memory::Piece;
use super::mix;
use super::nodes::{Builder, Edge, Node};

/// What the graph says of a whole program. The lists start with an item for each piece.
pub struct Fingerprints {
    pub plain: Vec<u64>,
    /// With the line numbers of assertions.
    pub exact: Vec<u64>,
    /// Whether it reaches a way to start a program or load a library.
    pub escapes: Vec<bool>,
    /// For everything that a run may use without a reference that can be seen.
    pub startup: u64,
    /// The pieces with a reference to one of the bytes that a probe would replace.
    pub reentered: FxHashSet<usize>,
}

/// The nodes are the pieces, then the start-up, then the unnamed data.
struct Graph {
    nodes: Vec<Node>,
    /// For each node, the indices that its edges lead to.
    targets: Vec<Vec<usize>>,
}

/// `exported` has the addresses that other libraries can find by name.
pub fn fingerprints(builder: Builder, functions: &[Function], exported: &[u64]) -> Fingerprints {
    let pieces = &builder.memory.pieces;
    let mut graph = Graph::new(builder, functions, exported);
    graph.name_variables_by_users(pieces);
    let (components, strays) = rayon::join(
        || graph.components(),
        || builder.layout.stray_strings(builder.memory),
    );
    let (plain, exact) = rayon::join(
        || graph.spread(&components, |node| node.own),
        || graph.spread(&components, |node| node.own ^ node.line_numbers),
    );
    let unused = graph.unused(pieces).map(|index| plain[index]);
    let reentered = graph.nodes.iter().flat_map(|node| &node.reenters);
    Fingerprints {
        startup: mix(plain[pieces.len()], unused.fold(strays, u64::wrapping_add)),
        escapes: graph.escaping(&components),
        reentered: reentered.copied().collect(),
        plain,
        exact,
    }
}

impl Graph {
    fn new(builder: Builder, functions: &[Function], exported: &[u64]) -> Self {
        let pieces = builder.memory.pieces.par_iter().zip(functions);
        let mut nodes: Vec<Node> = pieces.map(|(p, code)| builder.piece(p, code)).collect();
        nodes.push(builder.startup(exported));
        let (mut targets, mut unnamed) = (Vec::new(), FxHashMap::default());
        // Each round adds the unnamed data that the nodes of the last one lead to.
        while targets.len() < nodes.len() {
            let mut found = Vec::new();
            let mut index_of = |edge: &Edge| match *edge {
                Edge::Piece(index) => index,
                Edge::Unnamed(start, end) => *unnamed.entry((start, end)).or_insert_with(|| {
                    found.push((start, end));
                    nodes.len() + found.len() - 1
                }),
            };
            for node in &nodes[targets.len()..] {
                targets.push(node.edges.iter().map(&mut index_of).collect());
            }
            nodes.par_extend(
                found
                    .into_par_iter()
                    .map(|(start, end)| builder.unnamed(start, end)),
            );
        }
        Self { nodes, targets }
    }

    /// Tells variables without a name of their own apart by the pieces that use them.
    fn name_variables_by_users(&mut self, pieces: &[Piece]) {
        let mut uses = FxHashSet::default();
        for (piece, targets) in pieces.iter().zip(&self.targets) {
            let variables = targets
                .iter()
                .filter(|&&to| self.nodes[to].is_nameless_variable);
            uses.extend(variables.map(|&variable| (variable, piece.id)));
        }
        for (variable, user) in uses {
            self.nodes[variable].own = self.nodes[variable].own.wrapping_add(user);
        }
    }

    /// The pieces that have no probe, and that nothing is seen to use.
    fn unused(&self, pieces: &[Piece]) -> impl Iterator<Item = usize> {
        let mut is_used = vec![false; self.nodes.len()];
        (self.targets.iter().flatten()).for_each(|&to| is_used[to] = true);
        (0..pieces.len()).filter(move |&i| !is_used[i] && !pieces[i].stands_alone())
    }

    /// The groups of nodes that all reach each other. Each comes after those that it reaches.
    /// Nodes without an edge are left out: nothing spreads to them.
    fn components(&self) -> Vec<Vec<usize>> {
        let has_edges = |&index: &usize| !self.targets[index].is_empty();
        let inner = Vec::from_iter((0..self.nodes.len()).filter(has_edges));
        let (mut graph, mut vertices) = (DiGraph::<usize, ()>::new(), vec![None; self.nodes.len()]);
        for &index in &inner {
            vertices[index] = Some(graph.add_node(index));
        }
        for (vertex, &index) in inner.iter().enumerate() {
            let targets = self.targets[index].iter().filter_map(|&to| vertices[to]);
            graph.extend_with_edges(targets.map(|to| (NodeIndex::new(vertex), to)));
        }
        let indices = |group: Vec<NodeIndex>| group.into_iter().map(|v| graph[v]).collect();
        kosaraju_scc(&graph).into_iter().map(indices).collect()
    }

    /// For each node, whether it reaches one that escapes.
    fn escaping(&self, components: &[Vec<usize>]) -> Vec<bool> {
        let mut escapes: Vec<bool> = self.nodes.iter().map(|node| node.escapes).collect();
        for component in components {
            let mut targets = component.iter().flat_map(|&index| &self.targets[index]);
            if targets.any(|&to| escapes[to]) {
                component.iter().for_each(|&index| escapes[index] = true);
            }
        }
        escapes
    }

    /// For each node, a hash of its `value` and those of all the nodes that it reaches.
    fn spread(&self, components: &[Vec<usize>], value: impl Fn(&Node) -> u64) -> Vec<u64> {
        let mut hashes: Vec<u64> = self.nodes.iter().map(value).collect();
        let mut members = Vec::new();
        for component in components {
            // An edge within the component still finds its node's plain value.
            members.extend(component.iter().map(|&index| {
                let targets = self.targets[index].iter();
                targets.fold(hashes[index], |sum, &to| mix(sum, hashes[to]))
            }));
            let whole = members.iter().copied().fold(0, u64::wrapping_add);
            for (&index, member) in component.iter().zip(members.drain(..)) {
                hashes[index] = mix(member, whole);
            }
        }
        hashes
    }
}
