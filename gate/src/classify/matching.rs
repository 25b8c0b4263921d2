//! Pairs the instructions of two versions of a function, by value numbering.
//!
//! A node's *key* is a hash of its shape and of the values that it reads, so two nodes with one key
//! compute the same, whatever their registers and their order. A node that has no such twin is paired
//! with the most similar one that is left, and takes over its value. That way one changed constant is
//! one difference, and not a difference in everything that depends on it.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::diff::common_items;
use super::flow::{Flow, Input, Node, Role, Source, hash, mix};

/// How many nodes of the right shape are tried for one that has no twin.
const CANDIDATES: usize = 64;

/// One version of the function.
pub struct Side<'a> {
    pub nodes: &'a [Node<'a>],
    /// Each node's partner on the other side.
    pub partners: Vec<Option<usize>>,
    values: Vec<u64>,
}

impl<'a> Side<'a> {
    fn new(flow: &'a Flow<'a>) -> Self {
        Self {
            nodes: &flow.nodes,
            partners: vec![None; flow.nodes.len()],
            values: vec![0; flow.nodes.len()],
        }
    }

    /// The value of `input`, where only the nodes before `known` have values. A later one, which is
    /// reached around a loop, counts by its opcode.
    fn value(&self, input: &Input, known: usize) -> u64 {
        let values = input.iter().map(|source| match *source {
            Source::Outside(id) => mix(0, id),
            Source::Result { node, index } if (node as usize) < known => {
                mix(self.values[node as usize], index.into())
            }
            Source::Result { node, index } => {
                mix(hash(self.nodes[node as usize].opcode), index.into())
            }
        });
        values.fold(0, u64::wrapping_add)
    }

    /// The value of `input`, once the matching is done.
    pub fn final_value(&self, input: &Input) -> u64 {
        self.value(input, usize::MAX)
    }

    fn input_values(&self, node: usize) -> impl Iterator<Item = u64> {
        let inputs = self.nodes[node].inputs.iter();
        inputs.map(move |input| self.value(input, node))
    }

    fn key(&self, node: usize) -> u64 {
        self.input_values(node).fold(self.nodes[node].shape, mix)
    }

    /// As the key, without the constants and modifiers.
    fn loose_key(&self, node: usize) -> u64 {
        self.input_values(node)
            .fold(hash(self.nodes[node].opcode), mix)
    }

    /// The value of a node that has no partner to take one from. Nodes that read around a loop can
    /// have one key and still differ, so `seen` counts them.
    fn own_value(&self, node: usize, key: u64, seen: &mut FxHashMap<u64, u64>) -> u64 {
        let mut sources = self.nodes[node].inputs.iter().flatten();
        if !sources.any(|source| source.is_at_or_after(node)) {
            return key;
        }
        let count = seen.entry(key).or_default();
        *count += 1;
        mix(key, *count)
    }

    /// Gives every node its own value, and returns the keys.
    fn number(&mut self) -> Vec<u64> {
        let mut seen = FxHashMap::default();
        let keys = (0..self.nodes.len()).map(|node| {
            let key = self.key(node);
            self.values[node] = self.own_value(node, key, &mut seen);
            key
        });
        keys.collect()
    }

    /// The nodes that have no partner, waits aside.
    pub fn unpaired(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&n| self.partners[n].is_none() && !self.nodes[n].is_wait())
    }

    fn unpaired_by(&self, key: impl Fn(usize) -> u64) -> Queues {
        let mut queues = Queues::default();
        for node in self.unpaired() {
            queues.entry(key(node)).or_default().push_back(node);
        }
        queues
    }

    /// The nodes under `key` that still have no partner.
    fn free<'q>(&'q self, queues: &'q mut Queues, key: u64) -> impl Iterator<Item = usize> {
        let queue = queues.get_mut(&key).into_iter().flat_map(|queue| {
            while queue
                .pop_front_if(|n| self.partners[*n].is_some())
                .is_some()
            {}
            queue.iter().copied()
        });
        queue.filter(|&node| self.partners[node].is_none())
    }
}

type Queues = FxHashMap<u64, VecDeque<usize>>;

pub struct Matching<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
}

impl<'a> Matching<'a> {
    /// Pairs everything but the waits, whose meaning depends on how the rest is paired.
    pub fn new(old: &'a Flow<'a>, new: &'a Flow<'a>) -> Self {
        let (mut old, mut new) = (Side::new(old), Side::new(new));
        let (old_keys, new_keys) = (old.number(), new.number());
        let mut matching = Self { old, new };
        let hints = matching.hints();
        for (node, hint) in hints.iter().enumerate() {
            if let Some(hint) = hint.filter(|&hint| old_keys[hint] == new_keys[node]) {
                matching.pair(hint, node);
            }
        }
        let mut by_key = matching.old.unpaired_by(|node| old_keys[node]);
        for node in Vec::from_iter(matching.new.unpaired()) {
            let twin = matching.old.free(&mut by_key, new_keys[node]).next();
            twin.inspect(|&twin| matching.pair(twin, node));
        }
        if matching.new.unpaired().next().is_some() {
            matching.pair_similar(&old_keys, by_key, &hints);
            matching.pair_by_opcode();
        }
        matching
    }

    pub fn pair(&mut self, old: usize, new: usize) {
        (self.old.partners[old], self.new.partners[new]) = (Some(new), Some(old));
        self.new.values[new] = self.old.values[old];
    }

    /// The pairs, in the new order.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let partners = self.new.partners.iter().enumerate();
        partners.filter_map(|(new, old)| Some(((*old)?, new)))
    }

    /// For each new node, the old one that a diff of the shapes lines it up with. It breaks ties.
    fn hints(&self) -> Vec<Option<usize>> {
        let shapes = |side: &Side| Vec::from_iter(side.nodes.iter().map(|node| node.shape));
        let mut hints = vec![None; self.new.nodes.len()];
        for (old, new) in common_items(&shapes(&self.old), &shapes(&self.new)) {
            hints[new] = Some(old).filter(|_| !self.new.nodes[new].is_wait());
        }
        hints
    }

    /// Pairs each unpaired new node with the most similar old one. It goes in order, so that each
    /// sees the values that earlier ones took over.
    fn pair_similar(&mut self, old_keys: &[u64], mut by_key: Queues, hints: &[Option<usize>]) {
        let known: rustc_hash::FxHashSet<u64> = old_keys.iter().copied().collect();
        let mut by_loose_key = self.old.unpaired_by(|node| self.old.loose_key(node));
        let mut by_shape = self.old.unpaired_by(|node| self.old.nodes[node].shape);
        // How many more nodes of each shape are left on the new side than on the old.
        let mut surplus: FxHashMap<u64, isize> = FxHashMap::default();
        for (side, sign) in [(&self.old, -1), (&self.new, 1)] {
            for node in side.unpaired() {
                *surplus.entry(side.nodes[node].shape).or_default() += sign;
            }
        }
        let mut seen = FxHashMap::default();
        for node in Vec::from_iter(self.new.unpaired()) {
            let (old, new) = (&self.old, &self.new);
            let (key, shape) = (new.key(node), new.nodes[node].shape);
            let is_spare = surplus[&shape] > 0;
            let hint = hints[node].filter(|&hint| old.partners[hint].is_none());
            let mut partner = hint.filter(|&hint| old_keys[hint] == key);
            partner = partner.or_else(|| old.free(&mut by_key, key).next());
            // A further copy of what the old code computes is no altered form of something else.
            if partner.is_none() && !known.contains(&key) {
                if is_spare {
                    let candidates = old.free(&mut by_loose_key, new.loose_key(node));
                    let mut candidates = candidates.take(CANDIDATES);
                    partner = candidates.find(|&other| surplus[&old.nodes[other].shape] < 0);
                }
                if partner.is_none() && new.nodes[node].role != Role::Move {
                    let candidates = old.free(&mut by_shape, shape).take(CANDIDATES);
                    partner = self.most_alike(node, hint.into_iter().chain(candidates), is_spare);
                }
            }
            *surplus.entry(shape).or_default() -= 1;
            match partner {
                Some(partner) => {
                    *surplus.entry(self.old.nodes[partner].shape).or_default() += 1;
                    self.pair(partner, node);
                }
                None => self.new.values[node] = self.new.own_value(node, key, &mut seen),
            }
        }
    }

    /// The first candidate that shares the most inputs with the new `node`. A spare node may simply
    /// be new, so it needs a closer likeness.
    fn most_alike(
        &self,
        node: usize,
        candidates: impl Iterator<Item = usize>,
        is_spare: bool,
    ) -> Option<usize> {
        let values = Vec::from_iter(self.new.input_values(node));
        let scored = candidates.map(|other| {
            let pairs = self.old.input_values(other).zip(&values);
            (pairs.filter(|(a, b)| a != *b).count(), other)
        });
        let (differences, other) = scored.min_by_key(|(differences, _)| *differences)?;
        (!is_spare || differences <= 1).then_some(other)
    }

    /// Pairs the remaining nodes of each opcode in order, if both sides have equally many left.
    fn pair_by_opcode(&mut self) {
        let by_opcode = |side: &Side| side.unpaired_by(|node| hash(side.nodes[node].opcode));
        let mut old = by_opcode(&self.old);
        for (opcode, new) in by_opcode(&self.new) {
            let old = old.remove(&opcode).unwrap_or_default();
            if old.len() == new.len() && self.new.nodes[new[0]].role != Role::Move {
                for (old, new) in old.into_iter().zip(new) {
                    self.pair(old, new);
                }
            }
        }
    }
}
