//! Pairs waits, delays and clauses, which mean the same only if they cover the same instructions.
//!
//! A delay or a clause covers the next instruction. A wait for memory covers the accesses before it,
//! whose order matters unless it waits for all of them, and keeps the users of their results behind it.

use rustc_hash::FxHashMap;

use super::flow::{Role, Source, mix};
use super::matching::{Matching, Side};

pub fn pair(matching: &mut Matching) {
    let mut old: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (node, meaning) in meanings(&matching.old, |node| node).into_iter().rev() {
        old.entry(meaning).or_default().push(node);
    }
    let new = &matching.new;
    for (node, meaning) in meanings(new, |node| new.partners[node].unwrap_or_default()) {
        if let Some(twin) = old.get_mut(&meaning).and_then(Vec::pop) {
            matching.pair(twin, node);
        }
    }
}

/// The nodes that show a moved wait, before and after: the wait, and the nearest instruction that
/// has crossed it, or else the last one that it counts.
pub fn with_crossing(matching: &Matching, was: usize, is: usize) -> (Vec<usize>, Vec<usize>) {
    let (new, wait) = (&matching.new, &matching.new.nodes[is]);
    let is_covered = |node| wait.role == Role::Delay || counters_of(new, node) & wait.counters != 0;
    let pairs = || matching.pairs().filter(|&(_, b)| is_covered(b));
    let crossing = pairs().filter(|&(a, b)| (a < was) != (b < is));
    let nearest = crossing.min_by_key(|&(_, b)| b.abs_diff(is));
    let other = nearest.or_else(|| pairs().take_while(|&(_, b)| b < is).last());
    [(was, is)].into_iter().chain(other).unzip()
}

/// The counters whose waits the node may not cross unnoticed.
fn counters_of(side: &Side, node: usize) -> u8 {
    let node = &side.nodes[node];
    let writers = node.inputs.iter().flatten().filter_map(Source::node);
    match node.role {
        Role::Boundary => u8::MAX,
        _ => writers.fold(node.counters, |all, writer| {
            all | side.nodes[writer].counters
        }),
    }
}

/// Each wait, with a hash of its text and of what it covers. `id` numbers the paired nodes alike on
/// both sides.
fn meanings(side: &Side, id: impl Fn(usize) -> usize) -> Vec<(usize, u64)> {
    let mut meanings: Vec<(usize, u64)> = Vec::new();
    // For each counter, hashes of the set of nodes that have passed and of the sequence of accesses.
    let mut counters = [1, 2].map(|bit: u8| (bit, 0_u64, 0_u64));
    let mut pending = 0;
    for (index, node) in side.nodes.iter().enumerate() {
        if node.is_wait() {
            let waits_for_all = !node.text.contains(|c: char| ('1'..='9').contains(&c));
            let own = counters.iter().filter(|(bit, ..)| node.counters & bit != 0);
            let covered = own.map(|&(_, passed, sequence)| {
                mix(passed, if waits_for_all { 0 } else { sequence })
            });
            meanings.push((index, covered.fold(node.shape, mix)));
        } else if side.partners[index].is_some() {
            let id = id(index) as u64;
            for (wait, meaning) in &mut meanings[pending..] {
                if side.nodes[*wait].role == Role::Delay {
                    *meaning = mix(*meaning, id);
                }
            }
            pending = meanings.len();
            let concerns = counters_of(side, index);
            for (bit, passed, sequence) in
                counters.iter_mut().filter(|(bit, ..)| concerns & bit != 0)
            {
                *passed = passed.wrapping_add(mix(0, id));
                if node.counters & *bit != 0 {
                    *sequence = mix(*sequence, id);
                }
            }
        }
    }
    meanings
}
