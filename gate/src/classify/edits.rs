//! Says what distinguishes two paired versions of a function, besides names and order.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Class;
use super::diff::words;
use super::flow::{Input, Node, Role, Source};
use super::matching::{Matching, Side};
use super::waits;
use crate::text::{clip, some_of};

/// One thing that was done to a function, regardless of where and how often. Changes that share an
/// edit are shown together, so an edit holds whatever an example has to stand for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Edit {
    /// Opcodes whose number went down, and up.
    Opcodes {
        fewer: Vec<String>,
        more: Vec<String>,
    },
    /// One opcode has taken the place of another.
    Replaced { from: String, to: String },
    /// Moves into registers came or went. Those that came and went in equal numbers are in both.
    Moves { fewer: bool, more: bool },
    /// The same operations have other encodings, or issue in pairs where they didn't.
    Encodings,
    /// An instruction with this opcode reads other values, or stands in another block.
    Operands(String),
    /// Like `Operands`, where the only such difference in the function is one respelled operand.
    Operand { from: String, to: String },
    /// Two accesses that may touch the same memory have changed places.
    Order,
    /// A constant, an offset or a modifier. One side is empty if it came or went.
    Literal { from: String, to: String },
    /// One wait, delay or clause. One side is empty if it came or went.
    Wait { from: String, to: String },
    /// Several waits with this opcode changed. The ordering says if their number went down or up.
    Waits(String, std::cmp::Ordering),
    /// A wait with this opcode covers other instructions.
    WaitMoved(String),
}

impl Edit {
    pub fn class(&self) -> Class {
        match self {
            Self::Opcodes { .. } | Self::Replaced { .. } | Self::Moves { .. } | Self::Encodings => {
                Class::Instructions
            }
            Self::Operands(_) | Self::Operand { .. } | Self::Order => Class::Operands,
            Self::Literal { .. } => Class::Constants,
            Self::Wait { .. } | Self::Waits(..) | Self::WaitMoved(_) => Class::Waits,
        }
    }

    /// The edit in words. `quote` marks up a piece of code.
    pub fn title(&self, quote: &dyn Fn(&str) -> String) -> String {
        let quote = |text: &str| quote(&clip(text, 80));
        let list =
            |opcodes: &[String]| some_of(&Vec::from_iter(opcodes.iter().map(|o| quote(o))), 4);
        match self {
            Self::Opcodes { fewer, more } => match (&fewer[..], &more[..]) {
                ([], _) => format!("more {}", list(more)),
                (_, []) => format!("fewer {}", list(fewer)),
                _ => format!("fewer {}; more {}", list(fewer), list(more)),
            },
            Self::Moves { fewer: false, .. } => "more moves".into(),
            Self::Moves { more: false, .. } => "fewer moves".into(),
            Self::Moves { .. } => "other moves".into(),
            Self::Encodings => "other encodings, or other dual-issue pairs".into(),
            Self::Operands(opcode) => format!("{} has other operands", quote(opcode)),
            Self::Operand { from, to } => {
                format!("{} became {}, another operand", quote(from), quote(to))
            }
            Self::Order => "accesses that may depend on each other are in another order".into(),
            Self::Replaced { from, to } | Self::Literal { from, to } | Self::Wait { from, to } => {
                match (&**from, &**to) {
                    ("", "") => "other spacing or punctuation".into(),
                    ("", to) => format!("added {}", quote(to)),
                    (from, "") => format!("removed {}", quote(from)),
                    (from, to) => format!("{} became {}", quote(from), quote(to)),
                }
            }
            Self::Waits(opcode, trend) => {
                let trend = ["fewer", "other", "more"][(*trend as isize + 1) as usize];
                format!("{trend} {}", quote(opcode))
            }
            Self::WaitMoved(opcode) => format!("{} covers other instructions", quote(opcode)),
        }
    }
}

/// The lines that show an edit, before and after.
#[derive(Debug, Default)]
pub struct Lines {
    pub old: Vec<usize>,
    pub new: Vec<usize>,
}

pub type Edits = BTreeMap<Edit, Lines>;

/// Lists the edits between the two versions, after pairing the waits that are unchanged.
pub fn find(matching: &mut Matching) -> Edits {
    waits::pair(matching);
    let mut finder = Finder {
        matching,
        edits: Edits::new(),
    };
    finder.unpaired();
    finder.paired();
    finder.order();
    finder.waits();
    finder.edits
}

struct Finder<'a> {
    matching: &'a Matching<'a>,
    edits: Edits,
}

impl Finder<'_> {
    fn add(&mut self, edit: Edit, old: &[usize], new: &[usize]) {
        let lines = self.edits.entry(edit).or_default();
        let Matching { old: was, new: is } = self.matching;
        lines.old.extend(old.iter().map(|&n| was.nodes[n].line));
        lines.new.extend(new.iter().map(|&n| is.nodes[n].line));
    }

    /// Instructions that were gained or lost.
    fn unpaired(&mut self) {
        let Matching { old, new } = self.matching;
        let split = |side: &Side| -> (Vec<usize>, Vec<usize>) {
            side.unpaired()
                .partition(|&node| side.nodes[node].role == Role::Move)
        };
        let ((old_moves, lost), (new_moves, gained)) = (split(old), split(new));
        if lost.len() + gained.len() > 0 {
            let mut balance: BTreeMap<&str, isize> = BTreeMap::new();
            for (side, nodes, sign) in [(old, &lost, -1), (new, &gained, 1)] {
                for &node in nodes {
                    *balance.entry(side.nodes[node].mnemonic).or_default() += sign;
                }
            }
            let with_sign = |sign| {
                let opcodes = balance.iter().filter(|(_, n)| n.signum() == sign);
                opcodes.map(|(opcode, _)| opcode.to_string()).collect()
            };
            let (fewer, more): (Vec<String>, _) = (with_sign(-1), with_sign(1));
            let edit = match (&fewer[..], &more[..]) {
                ([from], [to]) if lost.len() == gained.len() => Edit::Replaced {
                    from: from.clone(),
                    to: to.clone(),
                },
                _ => Edit::Opcodes { fewer, more },
            };
            self.add(edit, &lost, &gained);
        }
        if old_moves.len() + new_moves.len() > 0 {
            let (fewer, more) = (
                old_moves.len() >= new_moves.len(),
                old_moves.len() <= new_moves.len(),
            );
            self.add(Edit::Moves { fewer, more }, &old_moves, &new_moves);
        }
    }

    /// Instructions that stayed, with other constants, inputs or encodings.
    fn paired(&mut self) {
        let Matching { old, new } = self.matching;
        // Each instruction that reads other values, with the lines to show before and after.
        let mut rewired = Vec::new();
        for (was, is) in self
            .matching
            .pairs()
            .filter(|pair| !old.nodes[pair.0].is_wait())
        {
            let (a, b) = (&old.nodes[was], &new.nodes[is]);
            if a.mnemonic != b.mnemonic {
                self.add(Edit::Encodings, &[was], &[is]);
            }
            if a.inputs.len() != b.inputs.len() {
                rewired.push((a, b, vec![was], vec![is]));
                continue;
            }
            if a.shape != b.shape {
                let (from, to) = (literals_only_in(a, b), literals_only_in(b, a));
                self.add(Edit::Literal { from, to }, &[was], &[is]);
            }
            let differs = |&(x, y): &(&Input, &Input)| {
                old.final_value(x) != new.final_value(y)
                    && !is_explained(old, x)
                    && !is_explained(new, y)
            };
            if let Some((x, y)) = a.inputs.iter().zip(&b.inputs).find(differs) {
                // The cause may be in the instruction that wrote the value.
                let with_writers = |node, input: &Input| {
                    Vec::from_iter(input.iter().filter_map(Source::node).chain([node]))
                };
                rewired.push((a, b, with_writers(was, x), with_writers(is, y)));
            }
        }
        let sole = BTreeSet::from_iter(rewired.iter().map(|(a, b, ..)| sole_other_operand(a, b)));
        let sole = sole.first().filter(|_| sole.len() == 1).cloned().flatten();
        for (_, node, was, is) in rewired {
            self.add(
                sole.clone()
                    .unwrap_or_else(|| Edit::Operands(node.mnemonic.into())),
                &was,
                &is,
            );
        }
    }

    /// The first two accesses that changed places although one may depend on the other.
    fn order(&mut self) {
        let nodes = self.matching.old.nodes;
        // The accesses so far in the new order, sorted by their old one.
        let mut earlier: Vec<(usize, usize)> = Vec::new();
        for (was, is) in self.matching.pairs() {
            if nodes[was].access.is_none() {
                continue;
            }
            let place = earlier.partition_point(|&(other, _)| other < was);
            let mut overtakers = earlier[place..].iter();
            if let Some(other) = overtakers.find(|other| nodes[was].conflicts_with(&nodes[other.0]))
            {
                return self.add(Edit::Order, &[was, other.0], &[is, other.1]);
            }
            earlier.insert(place, (was, is));
        }
    }

    /// The waits, delays and clauses that are left unpaired, opcode by opcode.
    fn waits(&mut self) {
        let Matching { old, new } = self.matching;
        let left = |side: &Side| {
            let nodes = 0..side.nodes.len();
            Vec::from_iter(nodes.filter(|&n| side.nodes[n].is_wait() && side.partners[n].is_none()))
        };
        let (lost, gained) = (left(old), left(new));
        let opcodes = lost.iter().map(|&node| old.nodes[node].mnemonic);
        let opcodes = opcodes.chain(gained.iter().map(|&node| new.nodes[node].mnemonic));
        for opcode in BTreeSet::from_iter(opcodes) {
            let with_opcode = |side: &Side, nodes: &[usize]| {
                let nodes = nodes.iter().copied();
                Vec::from_iter(nodes.filter(|&node| side.nodes[node].mnemonic == opcode))
            };
            let (was, is) = (with_opcode(old, &lost), with_opcode(new, &gained));
            let (from, to) = (only_in(old, &was, new, &is), only_in(new, &is, old, &was));
            let text = |side: &Side, nodes: &[usize]| {
                let node = nodes.first();
                node.map_or("", |&node| side.nodes[node].text).to_owned()
            };
            match from.len().max(to.len()) {
                0 => {
                    let (was, is) = waits::with_crossing(self.matching, was[0], is[0]);
                    self.add(Edit::WaitMoved(opcode.into()), &was, &is);
                }
                1 => {
                    let edit = Edit::Wait {
                        from: text(old, &from),
                        to: text(new, &to),
                    };
                    self.add(edit, &from, &to);
                }
                _ => self.add(
                    Edit::Waits(opcode.into(), to.len().cmp(&from.len())),
                    &from,
                    &to,
                ),
            }
        }
    }
}

fn sole_other_operand(old: &Node, new: &Node) -> Option<Edit> {
    let others = old.spellings().zip(new.spellings()).filter(|(a, b)| a != b);
    match Vec::from_iter(others)[..] {
        [(from, to)] if old.mnemonic == new.mnemonic => Some(Edit::Operand {
            from: from.into(),
            to: to.into(),
        }),
        _ => None,
    }
}

/// Whether `input` comes from an instruction that came or went, and so is bound to differ. A move
/// makes no new value, and counts only where it chooses the value of one path among several.
fn is_explained(side: &Side, input: &Input) -> bool {
    let mut writers = input.iter().filter_map(Source::node);
    writers.any(|node| {
        side.partners[node].is_none() && (side.nodes[node].role != Role::Move || input.len() > 1)
    })
}

/// The `nodes` that are left when each of `others` has cancelled one of its shape.
fn only_in(side: &Side, nodes: &[usize], other_side: &Side, others: &[usize]) -> Vec<usize> {
    let others = others.iter().map(|&node| other_side.nodes[node].shape);
    without(nodes.iter().copied(), others, |&node| {
        side.nodes[node].shape
    })
}

/// The words of `node`, names aside, that `other` lacks. All of them, if they only changed places.
fn literals_only_in(node: &Node, other: &Node) -> String {
    fn literals<'n>(node: &'n Node) -> impl Iterator<Item = &'n str> {
        node.literals().flat_map(words)
    }
    let lacking = |a, b| without(literals(a), literals(b), |word| *word);
    match (lacking(node, other), lacking(other, node)) {
        (own, others) if own.is_empty() && others.is_empty() => literals(node).collect(),
        (own, _) => own,
    }
    .join(" ")
}

/// The difference of two multisets, in the order of the first.
fn without<Item, Key: Eq + std::hash::Hash>(
    items: impl Iterator<Item = Item>,
    others: impl Iterator<Item = Key>,
    key: impl Fn(&Item) -> Key,
) -> Vec<Item> {
    let mut counts: FxHashMap<Key, isize> = FxHashMap::default();
    others.for_each(|other| *counts.entry(other).or_default() += 1);
    let left = items.filter(|item| {
        let count = counts.entry(key(item)).or_default();
        *count -= 1;
        *count < 0
    });
    left.collect()
}
