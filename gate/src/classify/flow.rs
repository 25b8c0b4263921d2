//! A function as a data-flow graph, in which the names of registers and values no longer appear.
//!
//! `amdgpu` and `named` build one from text. `matching` and `edits` compare two, and know no language.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

/// Where a value may have come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// From outside the function, such as an argument. The number identifies it.
    Outside(u64),
    Result {
        node: u32,
        index: u32,
    },
}

impl Source {
    pub fn node(&self) -> Option<usize> {
        match *self {
            Source::Outside(_) => None,
            Source::Result { node, .. } => Some(node as usize),
        }
    }

    /// Whether it comes from `reader` or from a later node, as it can around a loop.
    pub fn is_at_or_after(&self, reader: usize) -> bool {
        self.node() >= Some(reader)
    }
}

/// What an instruction reads in one place. It has several sources where paths join.
pub type Input = SmallVec<[Source; 1]>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Compute,
    /// Puts a register or a constant into a register.
    Move,
    /// A label, a branch, a call, or anything else that no instruction may cross.
    Boundary,
    /// Waits for memory.
    Wait,
    /// A delay, a no-op or a clause: it concerns the instruction that follows.
    Delay,
}

/// An access to memory, or to other state whose order matters.
#[derive(Clone, Debug)]
pub struct Access {
    /// A bit for each kind of memory that it may touch.
    pub spaces: u8,
    pub writes: bool,
    /// How many of the node's first inputs make up its base address, and the bytes from there.
    pub place: Option<(usize, Range<i64>)>,
}

impl Access {
    pub fn anywhere(writes: bool) -> Self {
        Self {
            spaces: u8::MAX,
            writes,
            place: None,
        }
    }
}

/// One operation, label or directive. A line has two if they issue together.
#[derive(Debug, Default)]
pub struct Node<'a> {
    /// An index into the function's lines.
    pub line: usize,
    pub text: &'a str,
    /// The opcode as written.
    pub mnemonic: &'a str,
    /// The opcode without the suffix or prefix that names its encoding.
    pub opcode: &'a str,
    /// Where `text` has the opcode and the names of registers or values, in order.
    pub names: SmallVec<[Range<usize>; 5]>,
    /// A hash of the opcode, the constants and the modifiers. [`Flow::push`] sets it.
    pub shape: u64,
    pub role: Role,
    pub access: Option<Access>,
    /// Two bits: the kinds of counter that an access counts on, or that a wait waits for.
    pub counters: u8,
    /// The node's inputs. [`Flow::push`] adds one more: the boundary that the node comes after.
    pub inputs: Vec<Input>,
}

impl Node<'_> {
    pub fn is_wait(&self) -> bool {
        matches!(self.role, Role::Wait | Role::Delay)
    }

    /// The text of each of `names`.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|span| &self.text[span.clone()])
    }

    /// The constants and modifiers: what stands before, between and after the names.
    pub fn literals(&self) -> impl Iterator<Item = &str> {
        let starts = [0]
            .into_iter()
            .chain(self.names.iter().map(|name| name.end));
        let ends = self.names.iter().map(|name| name.start);
        let gaps = starts.zip(ends.chain([self.text.len()]));
        gaps.map(|(start, end)| &self.text[start..end])
    }

    /// Whether the two must stay in order for all that is known of what they access.
    pub fn conflicts_with(&self, other: &Node) -> bool {
        let (Some(a), Some(b)) = (&self.access, &other.access) else {
            return false;
        };
        let are_apart = matches!((&a.place, &b.place), (Some((n, x)), Some((m, y)))
            if a.spaces == b.spaces
                && self.inputs[..*n] == other.inputs[..*m]
                && (x.end <= y.start || y.end <= x.start));
        (a.writes || b.writes) && a.spaces & b.spaces != 0 && !are_apart
    }
}

#[derive(Debug, Default)]
pub struct Flow<'a> {
    pub nodes: Vec<Node<'a>>,
    boundary: Option<u32>,
}

impl<'a> Flow<'a> {
    pub fn push(&mut self, mut node: Node<'a>) {
        let mut hasher = DefaultHasher::new();
        node.opcode.hash(&mut hasher);
        for (position, literal) in node.literals().enumerate() {
            // An encoding may leave out a last operand, and its comma with it.
            let literal = literal.trim_matches([' ', ',']);
            if !literal.is_empty() {
                (position, literal).hash(&mut hasher);
            }
        }
        node.shape = hasher.finish();
        let index = u32::MAX;
        node.inputs.push(match self.boundary {
            Some(node) => smallvec![Source::Result { node, index }],
            None => Input::new(),
        });
        if node.role == Role::Boundary {
            self.boundary = Some(self.nodes.len() as u32);
        }
        self.nodes.push(node);
    }
}

/// An input from outside the function, identified by its name.
pub fn outside(name: &str) -> Input {
    smallvec![Source::Outside(hash(name))]
}

pub fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

/// Combines two hashes. Every bit of each affects every bit of the result, and their order matters.
pub fn mix(a: u64, b: u64) -> u64 {
    let scramble = |x: u64| (x ^ x >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    scramble(scramble(
        scramble(a).wrapping_add(b) ^ 0x9e37_79b9_7f4a_7c15,
    ))
}

/// Where `part`, which is a slice of `text`, lies in it.
pub fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
