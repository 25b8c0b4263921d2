//! A zone: the part of a schedule that has grown from one end, with its cycle count and the nodes
//! that are ready to come next.

use std::cmp::Ordering;

use super::graph::{CLUSTER, End, Graph};

/// The most ready nodes to choose among, which bounds the cost of a choice. Further ones wait.
const MOST_CHOICES: usize = 256;

#[derive(Clone, Copy, Default)]
struct Progress {
    /// How many neighbours must be scheduled in this zone first, and how many cluster partners
    /// should be.
    blockers: u32,
    partners: u32,
    ready_cycle: u32,
    queued: bool,
}

pub struct Zone<'a> {
    pub end: End,
    graph: &'a Graph,
    progress: Vec<Progress>,
    pub choices: Vec<usize>,
    overflow: Vec<usize>,
    pub cycle: u32,
    /// The cycles in which something was issued.
    pub busy_cycles: u32,
    /// The longest path from a scheduled node to this end.
    longest_behind: u32,
    /// The longest path from a scheduled node to the other end, less the cycles since.
    longest_ahead: u32,
    /// The cluster of the latest node.
    cluster: Option<u32>,
}

impl<'a> Zone<'a> {
    pub fn new(graph: &'a Graph, end: End) -> Zone<'a> {
        let progress = graph.nodes.iter().map(|node| {
            let count =
                |kinds: u8| node.edges(end).iter().filter(|edge| edge.is(kinds)).count() as u32;
            let ready_cycle = node
                .exit_latency
                .filter(|_| end == End::Bottom)
                .unwrap_or(0);
            Progress {
                blockers: count(!CLUSTER),
                partners: count(CLUSTER),
                ready_cycle,
                queued: false,
            }
        });
        let mut zone = Zone {
            end,
            graph,
            progress: progress.collect(),
            choices: Vec::with_capacity(graph.nodes.len().min(MOST_CHOICES)),
            overflow: Vec::new(),
            cycle: 0,
            busy_cycles: 0,
            longest_behind: 0,
            longest_ahead: 0,
            cluster: None,
        };
        let count = graph.nodes.len();
        for index in 0..count {
            zone.enqueue_if_ready(if end == End::Top {
                index
            } else {
                count - 1 - index
            });
        }
        zone
    }

    fn enqueue_if_ready(&mut self, node: usize) -> bool {
        let ready = self.is_unblocked(node);
        if ready {
            self.progress[node].queued = true;
            let full = self.choices.len() >= MOST_CHOICES;
            (if full {
                &mut self.overflow
            } else {
                &mut self.choices
            })
            .push(node);
        }
        ready
    }

    pub fn is_unblocked(&self, node: usize) -> bool {
        self.progress[node].blockers == 0
    }

    /// Forgets a node that either zone has scheduled.
    pub fn withdraw(&mut self, node: usize) {
        if !std::mem::take(&mut self.progress[node].queued) {
            // It must never become ready.
            self.progress[node].blockers += 1;
        } else if let Some(index) = self.choices.iter().position(|&choice| choice == node) {
            self.choices.swap_remove(index);
        } else if let Some(index) = self.overflow.iter().position(|&waiting| waiting == node) {
            self.overflow.swap_remove(index);
        }
    }

    pub fn admit_overflow(&mut self) {
        while self.choices.len() < MOST_CHOICES && !self.overflow.is_empty() {
            self.choices.push(self.overflow.swap_remove(0));
        }
    }

    pub fn advance(&mut self, cycles: u32) {
        self.cycle += cycles;
        self.longest_ahead = self.longest_ahead.saturating_sub(cycles);
    }

    /// Schedules the node at `index`. Returns whether that made another node ready.
    pub fn schedule(&mut self, index: usize) -> bool {
        let node = &self.graph.nodes[index];
        let issued = self.cycle.max(self.progress[index].ready_cycle);
        self.withdraw(index);
        self.cluster = node.cluster;
        self.busy_cycles += node.issue_cycles;
        self.longest_behind = self.longest_behind.max(node.distance(self.end));
        self.longest_ahead = self.longest_ahead.max(node.distance(self.end.other()));
        self.advance(issued - self.cycle + node.issue_cycles);
        let mut released = false;
        for edge in node.edges(self.end.other()) {
            let next = &mut self.progress[edge.node()];
            next.partners -= u32::from(edge.is(CLUSTER));
            if edge.is(!CLUSTER) {
                next.ready_cycle = next.ready_cycle.max(issued + u32::from(edge.latency));
                next.blockers -= 1;
                released |= self.enqueue_if_ready(edge.node());
            }
        }
        released
    }

    /// The longest path that is still to be scheduled.
    pub fn remaining_latency(&self) -> u32 {
        let ready = self.choices.iter().chain(&self.overflow);
        ready
            .map(|&node| self.graph.nodes[node].distance(self.end.other()))
            .fold(self.longest_ahead, u32::max)
    }

    /// The cycles that would be lost waiting for `node`'s operands.
    pub fn stall(&self, node: usize) -> u32 {
        match self.graph.nodes[node].stalls {
            true => self.progress[node].ready_cycle.saturating_sub(self.cycle),
            false => 0,
        }
    }

    pub fn continues_cluster(&self, node: usize) -> bool {
        self.cluster.is_some() && self.cluster == self.graph.nodes[node].cluster
    }

    pub fn missing_partners(&self, node: usize) -> u32 {
        self.progress[node].partners
    }

    /// Ranks `node` by latency. The lowest rank least lengthens the scheduled path, and then most
    /// shortens the remaining one.
    pub fn latency_rank(&self, node: usize) -> (u32, u32) {
        let node = &self.graph.nodes[node];
        let behind = node
            .distance(self.end)
            .max(self.longest_behind)
            .max(self.cycle);
        (behind, !node.distance(self.end.other()))
    }
}

/// Keeps the nodes with the lowest key.
pub fn narrow<Key: Ord>(nodes: &mut Vec<usize>, key: impl Fn(usize) -> Key) {
    let [first, _, ..] = nodes[..] else { return };
    let (mut lowest, mut kept) = (key(first), 1);
    for index in 1..nodes.len() {
        let (node, key) = (nodes[index], key(nodes[index]));
        match key.cmp(&lowest) {
            Ordering::Greater => continue,
            Ordering::Less => (lowest, kept) = (key, 0),
            Ordering::Equal => {}
        }
        nodes[kept] = node;
        kept += 1;
    }
    nodes.truncate(kept);
}
