//! Parses a regex into a tree, and refuses what LLVM refuses with the same reason.

use super::BACKREF_LIMIT;
use super::set::ByteSet;
use super::{NESTING_LIMIT, SIZE_LIMIT};

/// The greatest count in `{m,n}`.
const COUNT_LIMIT: usize = 255;

/// The `max` of a repetition that has none.
pub(super) const UNBOUNDED: usize = usize::MAX;

#[derive(Debug)]
pub(crate) struct Regex {
    pub source: Box<[u8]>,
    pub groups: usize,
    pub has_backrefs: bool,
    /// An upper bound on its steps in a program.
    pub size: usize,
    pub(super) root: Node,
}

#[derive(Debug)]
pub(super) enum Node {
    Byte(u8),
    Set(ByteSet),
    Look(Look),
    /// Groups are numbered from 1.
    Group(usize, Box<Node>),
    Backref(usize),
    Sequence(Vec<Node>),
    Alternatives(Vec<Node>),
    Repeat {
        node: Box<Node>,
        min: usize,
        max: usize,
    },
}

/// A test of the bytes around a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Look {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum RegexError {
    #[error("invalid collating element")]
    Collating,
    #[error("invalid character class")]
    Class,
    #[error("trailing backslash (\\)")]
    Escape,
    #[error("invalid backreference number")]
    Backref,
    #[error("brackets ([ ]) not balanced")]
    Brackets,
    #[error("parentheses not balanced")]
    Parentheses,
    #[error("braces not balanced")]
    Braces,
    #[error("invalid repetition count(s)")]
    Count,
    #[error("invalid character range")]
    Range,
    #[error("repetition-operator operand invalid")]
    Operand,
    #[error("empty (sub)expression")]
    Empty,
    #[error("parentheses nest deeper than the limit of {NESTING_LIMIT}")]
    TooDeep,
}

pub(super) type Parsed<T> = Result<T, RegexError>;

impl Regex {
    pub fn parse(source: &[u8], ignore_case: bool) -> Parsed<Self> {
        let mut parser = Parser {
            rest: source,
            ignore_case,
            groups: 0,
            open_groups: Vec::new(),
            has_backrefs: false,
        };
        let root = parser.alternatives()?;
        Ok(Self {
            source: source.into(),
            groups: parser.groups,
            has_backrefs: parser.has_backrefs,
            size: root.size(),
            root,
        })
    }
}

impl Node {
    /// An upper bound on the node's steps. It saturates just past the limit, so it can't overflow.
    fn size(&self) -> usize {
        let size = match self {
            Node::Group(_, node) => node.size() + 2,
            Node::Sequence(nodes) => nodes.iter().map(Node::size).sum(),
            Node::Alternatives(nodes) => nodes.iter().map(|node| node.size() + 2).sum(),
            Node::Repeat { node, .. } if matches!(**node, Node::Byte(_) | Node::Set(_)) => 1,
            Node::Repeat { node, min, max } => {
                let copies = if *max == UNBOUNDED { min + 1 } else { *max };
                copies * (node.size() + 3)
            }
            _ => 1,
        };
        size.min(SIZE_LIMIT + 1)
    }
}

pub(super) struct Parser<'a> {
    pub rest: &'a [u8],
    pub ignore_case: bool,
    groups: usize,
    open_groups: Vec<usize>,
    has_backrefs: bool,
}

impl Parser<'_> {
    pub fn eat(&mut self, text: &[u8]) -> bool {
        let rest = self.rest.strip_prefix(text);
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    pub fn next_byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn alternatives(&mut self) -> Parsed<Node> {
        let mut branches = vec![self.sequence()?];
        while self.eat(b"|") {
            branches.push(self.sequence()?);
        }
        Ok(only_or(branches, Node::Alternatives))
    }

    fn sequence(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        loop {
            match self.rest {
                [] | [b'|', ..] => break,
                [b')', ..] if !self.open_groups.is_empty() => break,
                _ => nodes.extend(self.repeated_atom()?),
            }
        }
        if nodes.is_empty() {
            return Err(RegexError::Empty);
        }
        Ok(only_or(nodes, Node::Sequence))
    }

    /// Reads an atom and its repetition operator, if any. Returns `None` if it is repeated zero
    /// times.
    fn repeated_atom(&mut self) -> Parsed<Option<Node>> {
        let atom = self.atom()?;
        if !self.at_repetition() {
            return Ok(Some(atom));
        }
        if matches!(atom, Node::Look(Look::LineStart)) {
            return Err(RegexError::Operand);
        }
        let (min, max) = match self.next_byte() {
            Some(b'*') => (0, UNBOUNDED),
            Some(b'+') => (1, UNBOUNDED),
            Some(b'?') => (0, 1),
            _ => self.bounds()?,
        };
        let node = Box::new(atom);
        Ok((max > 0).then_some(Node::Repeat { node, min, max }))
    }

    /// Whether a repetition operator is next. A brace is an ordinary byte unless a digit follows.
    fn at_repetition(&self) -> bool {
        matches!(
            self.rest,
            [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..]
        )
    }

    fn atom(&mut self) -> Parsed<Node> {
        if self.at_repetition() {
            return Err(RegexError::Operand);
        }
        Ok(match self.next_byte().ok_or(RegexError::Empty)? {
            b'(' => self.group()?,
            b')' => return Err(RegexError::Parentheses),
            b'^' => Node::Look(Look::LineStart),
            b'$' => Node::Look(Look::LineEnd),
            b'.' => Node::Set(ByteSet::DOT),
            b'[' => self.bracket()?,
            b'\\' => match self.next_byte().ok_or(RegexError::Escape)? {
                digit @ b'1'..=b'9' => self.backref(usize::from(digit - b'0'))?,
                b'g' if matches!(self.rest, [b'{', b'0'..=b'9', ..]) => self.long_backref()?,
                byte => Node::Byte(byte),
            },
            byte => Node::Byte(byte),
        })
    }

    fn group(&mut self) -> Parsed<Node> {
        if self.open_groups.len() == NESTING_LIMIT {
            return Err(RegexError::TooDeep);
        }
        self.groups += 1;
        let number = self.groups;
        self.open_groups.push(number);
        let inner = match self.rest {
            [] | [b')', ..] => Node::Sequence(Vec::new()),
            _ => self.alternatives()?,
        };
        self.open_groups.pop();
        if !self.eat(b")") {
            return Err(RegexError::Parentheses);
        }
        Ok(Node::Group(number, Box::new(inner)))
    }

    /// Reads the `{n}` of `\g{n}`.
    fn long_backref(&mut self) -> Parsed<Node> {
        self.eat(b"{");
        let number = self.count().map_err(|_| RegexError::Backref)?;
        match self.eat(b"}") {
            true => self.backref(number),
            false => Err(RegexError::Operand),
        }
    }

    fn backref(&mut self, number: usize) -> Parsed<Node> {
        if !(1..=self.groups.min(BACKREF_LIMIT)).contains(&number)
            || self.open_groups.contains(&number)
        {
            return Err(RegexError::Backref);
        }
        self.has_backrefs = true;
        Ok(Node::Backref(number))
    }

    /// Reads `m}`, `m,}` or `m,n}`.
    fn bounds(&mut self) -> Parsed<(usize, usize)> {
        let min = self.count()?;
        let max = match (self.eat(b","), self.rest) {
            (false, _) => min,
            (true, [b'0'..=b'9', ..]) => self.count()?,
            (true, _) => UNBOUNDED,
        };
        if min <= max && self.eat(b"}") {
            Ok((min, max))
        } else if min > max || self.rest.contains(&b'}') {
            Err(RegexError::Count)
        } else {
            Err(RegexError::Braces)
        }
    }

    fn count(&mut self) -> Parsed<usize> {
        let mut count = 0;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            count = count * 10 + usize::from(digit - b'0');
            if count > COUNT_LIMIT {
                return Err(RegexError::Count);
            }
            self.rest = rest;
        }
        Ok(count)
    }
}

fn only_or(nodes: Vec<Node>, join: fn(Vec<Node>) -> Node) -> Node {
    <[Node; 1]>::try_from(nodes).map_or_else(join, |[only]| only)
}
