//! The dependence graph. Its nodes are numbered in the order of the code.

use smallvec::{SmallVec, smallvec};

use crate::backend::defaults;

/// The later instruction reads what the earlier writes.
pub const DATA: u8 = 1;
/// Set together with `DATA` if the value passes through a physical register.
pub const PHYSICAL: u8 = 2;
/// The later instruction overwrites a register that the earlier reads or writes.
pub const OVERWRITE: u8 = 4;
/// Any other reason to keep the order.
pub const ORDER: u8 = 8;
/// The two should be adjacent. On its own, this doesn't force an order.
pub const CLUSTER: u8 = 16;

/// An edge of the graph: all the dependences between two nodes, merged.
#[derive(Clone, Copy)]
pub struct Edge {
    node: u32,
    pub latency: u16,
    pub kinds: u8,
}

impl Edge {
    pub fn new(node: usize, latency: u32, kinds: u8) -> Edge {
        Edge {
            node: node as u32,
            latency: latency as u16,
            kinds,
        }
    }

    /// The node at the other end.
    pub fn node(self) -> usize {
        self.node as usize
    }

    pub fn is(self, kinds: u8) -> bool {
        self.kinds & kinds != 0
    }
}

/// An end of the code. Scheduling works inwards from one or both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Top,
    Bottom,
}

impl End {
    pub fn other(self) -> End {
        match self {
            End::Top => End::Bottom,
            End::Bottom => End::Top,
        }
    }
}

#[derive(Default)]
pub struct Node {
    /// To the predecessors, then to the successors.
    edges: [SmallVec<[Edge; 4]>; 2],
    /// The longest path to each end.
    distances: [u32; 2],
    /// The cycles by which it should precede the end of the function, if the end depends on it.
    pub exit_latency: Option<u32>,
    pub cluster: Option<u32>,
    pub issue_cycles: u32,
    /// Whether it waits for its operands, rather than being a mere marker or a group.
    pub stalls: bool,
}

impl Node {
    pub fn edges(&self, towards: End) -> &[Edge] {
        &self.edges[towards as usize]
    }

    pub fn distance(&self, to: End) -> u32 {
        self.distances[to as usize]
    }

    pub fn is_clustered(&self, towards: End) -> bool {
        self.edges(towards).iter().any(|edge| edge.is(CLUSTER))
    }
}

pub struct Graph {
    pub nodes: Vec<Node>,
    /// A topological order, kept up as edges are added, and each node's place in it.
    order: Vec<usize>,
    rank: Vec<usize>,
    clusters: u32,
}

impl Graph {
    pub fn new(count: usize) -> Graph {
        let order: Vec<usize> = (0..count).collect();
        Graph {
            nodes: defaults(count),
            rank: order.clone(),
            order,
            clusters: 0,
        }
    }

    /// Adds an edge that agrees with the order so far, between two nodes that have none.
    pub fn push_edge(&mut self, from: usize, edge: Edge) {
        self.nodes[from].edges[End::Bottom as usize].push(edge);
        self.nodes[edge.node()].edges[End::Top as usize].push(Edge {
            node: from as u32,
            ..edge
        });
    }

    /// Changes the edge between two nodes. Returns false if there is none.
    pub fn update_edge(&mut self, from: usize, to: usize, change: impl Fn(&mut Edge)) -> bool {
        [(from, End::Bottom, to), (to, End::Top, from)]
            .into_iter()
            .all(|(node, towards, other)| {
                let edges = &mut self.nodes[node].edges[towards as usize];
                edges
                    .iter_mut()
                    .find(|edge| edge.node() == other)
                    .map(&change)
                    .is_some()
            })
    }

    /// Which nodes can be reached from `from`, among those ranked from it up to `last`. The
    /// search ends if it reaches that one.
    fn reachable(&self, from: usize, last: usize) -> SmallVec<[bool; 256]> {
        let first = self.rank[from];
        let mut seen: SmallVec<[bool; 256]> = smallvec![false; last + 1 - first];
        seen[0] = true;
        let mut stack: SmallVec<[usize; 32]> = smallvec![from];
        while let Some(node) = stack.pop().filter(|_| !seen[last - first]) {
            for edge in self.nodes[node].edges(End::Bottom) {
                if let Some(seen @ false) = seen.get_mut(self.rank[edge.node()] - first) {
                    *seen = true;
                    stack.push(edge.node());
                }
            }
        }
        seen
    }

    pub fn reaches(&self, from: usize, to: usize) -> bool {
        self.rank[from] < self.rank[to] && self.reachable(from, self.rank[to]).last() == Some(&true)
    }

    /// Puts `from` before `to`, unless that would make a cycle.
    pub fn try_edge(&mut self, from: usize, to: usize, kind: u8) -> bool {
        let (first, last) = (self.rank[to], self.rank[from]);
        if first <= last {
            let follows = self.reachable(to, last);
            if follows[last - first] {
                return false;
            }
            let (mut after, mut place) = (SmallVec::<[usize; 32]>::new(), first);
            for rank in first..=last {
                if follows[rank - first] {
                    after.push(self.order[rank]);
                } else {
                    self.order[place] = self.order[rank];
                    place += 1;
                }
            }
            self.order[place..=last].copy_from_slice(&after);
            (first..=last).for_each(|rank| self.rank[self.order[rank]] = rank);
        }
        if !self.update_edge(from, to, |edge| edge.kinds |= kind & CLUSTER) {
            self.push_edge(from, Edge::new(to, 0, kind));
        }
        true
    }

    pub fn new_cluster(&mut self) -> u32 {
        self.clusters += 1;
        self.clusters
    }

    /// Finds each node's distances, once the edges are final.
    pub fn measure(&mut self) {
        let longest = |nodes: &[Node], node: usize, to: End| {
            let paths = nodes[node].edges(to).iter();
            paths
                .map(|edge| nodes[edge.node()].distance(to) + u32::from(edge.latency))
                .max()
        };
        for &node in &self.order {
            self.nodes[node].distances[End::Top as usize] =
                longest(&self.nodes, node, End::Top).unwrap_or(0);
        }
        for &node in self.order.iter().rev() {
            let height = longest(&self.nodes, node, End::Bottom).max(self.nodes[node].exit_latency);
            self.nodes[node].distances[End::Bottom as usize] = height.unwrap_or(0);
        }
    }
}
