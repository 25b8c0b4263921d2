//! Turns functions and data into nodes: a hash of their own contents, and what else they include.
//!
//! A reference to a function stands for its name, because a run that calls it is noted to have
//! entered it. Any other reference includes what it leads to, because no run is noted to have read
//! data. So a change to data spreads to every function that can reach it.

use xxhash_rust::xxh3::xxh3_64;

use super::code::{self, Function, Reference};
use super::data::{self, Layout};
use super::elf::Kind;
use super::memory::{Memory, Piece, Pointer, Target};
use super::mix;
use super::probes::JUMP_SIZE;

/// A compiler may take an address this far before an array, and add the difference to each index.
const MOST_BIAS: u64 = 64;

/// Something that a node includes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Edge {
    Piece(usize),
    /// The unnamed data from one address to another.
    Unnamed(u64, u64),
}

/// A function, or an object with or without a name.
#[derive(Default)]
pub struct Node {
    /// A hash of all but what the edges lead to.
    pub own: u64,
    pub line_numbers: u64,
    pub edges: Vec<Edge>,
    /// It points to a function that starts a program or loads a library.
    pub escapes: bool,
    /// It can be written, and no name tells it from others with the same contents.
    pub is_nameless_variable: bool,
    /// The functions of which it refers to a byte that a probe would replace.
    pub reenters: Vec<usize>,
}

impl Node {
    fn add(&mut self, value: u64) {
        self.own = mix(self.own, value);
    }
}

#[derive(Clone, Copy)]
pub struct Builder<'a> {
    pub memory: &'a Memory,
    pub layout: &'a Layout,
}

impl Builder<'_> {
    pub fn piece(self, piece: &Piece, function: &Function) -> Node {
        let mut node = Node::default();
        node.add(piece.id);
        if piece.kind == Kind::Code {
            node.add(function.shape);
            node.line_numbers = function.line_numbers;
            for &reference in &function.references {
                self.refer(&mut node, piece, reference);
            }
        } else {
            node.add(piece.end - piece.start);
            node.is_nameless_variable = piece.has_namesake && piece.kind == Kind::Variable;
            self.add_data(&mut node, piece.start, piece.end);
        }
        node
    }

    pub fn unnamed(self, start: u64, end: u64) -> Node {
        let mut node = Node {
            is_nameless_variable: self.memory.kind_at(start) == Some(Kind::Variable),
            ..Node::default()
        };
        self.add_data(&mut node, start, end);
        node
    }

    /// What every run depends on. `exported` has the addresses that other libraries find by name.
    pub fn startup(self, exported: &[u64]) -> Node {
        let mut node = Node::default();
        let sections = self.memory.sections.iter();
        for section in sections.filter(|section| section.kind == Kind::Startup) {
            node.add(xxh3_64(section.name.as_bytes()));
            node.add(section.end - section.start);
            node.edges.push(Edge::Unnamed(section.start, section.end));
        }
        for &address in exported {
            self.refer_exactly(&mut node, Reference { address, size: 0 });
        }
        node
    }

    fn add_data(self, node: &mut Node, start: u64, end: u64) {
        let mut next = start;
        for pointer in self.memory.pointers_in(start, end) {
            if next < pointer.at {
                node.add(xxh3_64(self.memory.bytes(next, pointer.at)));
            }
            node.add(pointer.at - start);
            next = pointer.at + u64::from(pointer.width);
            match &pointer.target {
                &Target::Address(address) => {
                    self.refer_exactly(node, Reference { address, size: 0 })
                }
                Target::Import(name, manner) => {
                    node.add(mix(xxh3_64(name), *manner));
                    node.escapes |= super::escapes(name);
                }
            }
        }
        // The padding after an unnamed object changes from link to link.
        let rest = self.memory.bytes(next, end);
        let last = rest.iter().rposition(|&byte| byte != 0);
        node.add(xxh3_64(&rest[..last.map_or(0, |last| last + 1)]));
    }

    /// Adds a reference in an instruction of `user`.
    fn refer(self, node: &mut Node, user: &Piece, reference: Reference) {
        let Reference { address, size } = reference;
        let is_to_data = size == 0 && self.memory.kind_at(address) != Some(Kind::Code);
        // The end of an array may be the start of another function's jump table.
        if !(is_to_data && self.is_foreign_jump_table(user, address)) {
            self.refer_exactly(node, reference);
        }
        if is_to_data {
            node.edges.extend(self.neighbours(address).map(Edge::Piece));
        }
    }

    fn is_foreign_jump_table(self, user: &Piece, address: u64) -> bool {
        let memory = self.memory;
        let entry = memory
            .pointers_in(address, address.saturating_add(1))
            .first();
        let case = entry
            .filter(|entry| entry.width == 4)
            .and_then(Pointer::address);
        let owner = case.and_then(|case| memory.piece_at(case));
        let is_other = |owner: &Piece| owner.stands_alone() && owner.start != user.start;
        !user.is_fragment && owner.is_some_and(|owner| is_other(&memory.pieces[owner]))
    }

    fn refer_exactly(self, node: &mut Node, Reference { address, size }: Reference) {
        let Self { memory, layout } = self;
        if let Some(index) = memory.piece_at(address) {
            let piece = &memory.pieces[index];
            let offset = address - piece.start;
            node.add(mix(piece.id, offset));
            if offset != 0 || size != 0 || !piece.stands_alone() {
                node.edges.push(Edge::Piece(index));
            }
            if piece.kind == Kind::Code && (1..JUMP_SIZE).contains(&offset) {
                node.reenters.push(index);
            }
        } else if data::is_unnamed(memory, address) {
            let (start, end) = match size {
                0 => (
                    layout.start_of(memory, address),
                    layout.end_of(memory, address),
                ),
                _ => (address, address + u64::from(size)),
            };
            node.add(address - start);
            node.edges.push(Edge::Unnamed(start, end));
        } else if let slot @ Reference { size: 1.., .. } = code::past_stub(memory, address)
            && data::is_unnamed(memory, slot.address)
        {
            self.refer_exactly(node, slot);
        } else {
            // It is the end of a section, or one of the loader's tables.
            node.add(u64::MAX);
        }
    }

    /// The named arrays that code may reach from `address`, as their end or as just before them.
    fn neighbours(self, address: u64) -> impl Iterator<Item = usize> {
        let (memory, pieces) = (self.memory, &self.memory.pieces);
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
        before.into_iter().chain(may_be_biased.then_some(after))
    }
}
