//! Builds a [`Program`] from text, regexes and captures.
//!
//! This runs before every search, since variables change, so it only appends to reused buffers.

use super::BACKREF_LIMIT;
use super::parse::{Look, Node, Regex, UNBOUNDED};
use super::program::{Group, Program, Reference, Step};
use super::set::ByteSet;

impl Program {
    /// Starts a new program in the same buffers.
    pub fn reset(&mut self, ignore_case: bool, numbered_groups: bool) {
        self.steps.clear();
        self.bytes.clear();
        self.required.clear();
        self.detours.clear();
        self.references.clear();
        self.closed.clear();
        self.first_bytes = ByteSet::default();
        (self.slots, self.captures_end, self.group_count, self.label) = (0, 0, 0, 0);
        (self.can_be_empty, self.on_spine) = (true, true);
        (self.multiline, self.refers_to_open_group) = (false, false);
        (self.ignore_case, self.numbered_groups) = (ignore_case, numbered_groups);
    }

    pub fn literal(&mut self, text: &[u8]) {
        if text.is_empty() {
            return;
        }
        let start = self.bytes.len();
        self.bytes.extend_from_slice(text);
        if self.ignore_case {
            self.bytes[start..].make_ascii_lowercase();
        }
        if std::mem::take(&mut self.can_be_empty) {
            self.first_bytes.insert(self.bytes[start]);
        }
        self.multiline |= memchr::memchr(b'\n', text).is_some();

        let (next, end) = (self.steps.len(), self.bytes.len());
        match self.steps.last_mut() {
            Some(Step::Literal(previous)) if self.label != next => previous.end = end,
            _ => {
                self.required.extend(self.on_spine.then_some(next));
                self.steps.push(Step::Literal(start..end));
            }
        }
    }

    pub fn look(&mut self, look: Look) {
        self.steps.push(Step::Look(look));
    }

    pub fn any_spaces(&mut self) {
        self.run(ByteSet::from_iter(*b" "), 0, UNBOUNDED);
    }

    /// Adds a regex. If `grouped`, it counts as being in parentheses.
    pub fn regex(&mut self, regex: &Regex, grouped: bool) {
        self.group_count += usize::from(grouped);
        let base = self.group_count;
        if grouped {
            self.group(base, &regex.root, base);
        } else {
            self.node(&regex.root, base);
        }
        self.group_count += regex.groups;
    }

    /// Starts a group whose bounds the caller wants.
    pub fn open_capture(&mut self) -> Group {
        self.group_count += 1;
        self.open(self.group_count)
    }

    pub fn close(&mut self, group: Group) {
        self.steps.push(Step::Save(group.slot + 1));
        self.captures_end = self.steps.len();
        if group.number <= BACKREF_LIMIT && self.closed_group(group.number).is_none() {
            self.closed.push((group, self.steps.len()));
        }
    }

    pub fn backref(&mut self, number: usize) {
        let Some((group, end)) = self.closed_group(number).cloned() else {
            self.refers_to_open_group = true;
            return;
        };
        self.references.retain(|earlier| earlier.slot != group.slot);
        self.references.push(Reference {
            slot: group.slot,
            group: group.first_step..end,
            step: self.steps.len(),
        });
        self.steps.push(Step::Backref(group.slot));
    }

    fn closed_group(&self, number: usize) -> Option<&(Group, usize)> {
        self.closed.iter().find(|(group, _)| group.number == number)
    }

    fn open(&mut self, number: usize) -> Group {
        // The copies of a repeated group share their slots.
        let slot = match self.closed_group(number) {
            Some((earlier, _)) => earlier.slot,
            None => self.new_slots(),
        };
        self.steps.push(Step::Save(slot));
        Group {
            number,
            slot,
            first_step: self.steps.len(),
        }
    }

    fn new_slots(&mut self) -> usize {
        self.slots += 2;
        self.slots - 2
    }

    /// Adds the steps for `node`. `base` is the number of groups before the regex that it is part
    /// of.
    fn node(&mut self, node: &Node, base: usize) {
        match node {
            Node::Byte(byte) => self.literal(&[*byte]),
            Node::Set(set) => self.run(*set, 1, 1),
            Node::Look(look) => self.look(*look),
            Node::Group(number, inner) => self.group(base + number, inner, base),
            Node::Backref(number) => self.backref(*number),
            Node::Sequence(nodes) => nodes.iter().for_each(|node| self.node(node, base)),
            Node::Alternatives(branches) => match self.as_set(node) {
                Some(set) => self.run(set, 1, 1),
                None => self.detour(|program| program.alternatives(branches, base)),
            },
            Node::Repeat { node, min, max } => match self.as_set(node) {
                Some(set) => self.run(set, *min, *max),
                None => self.repeat(node, *min, *max, base),
            },
        }
    }

    fn group(&mut self, number: usize, inner: &Node, base: usize) {
        let group = (self.numbered_groups && number <= BACKREF_LIMIT).then(|| self.open(number));
        self.node(inner, base);
        if let Some(group) = group {
            self.close(group);
        }
    }

    /// The bytes that `node` matches, if it always matches exactly one.
    fn as_set(&self, node: &Node) -> Option<ByteSet> {
        match node {
            Node::Byte(byte) if self.ignore_case => {
                Some(ByteSet::from_iter([byte.to_ascii_lowercase()]))
            }
            Node::Byte(byte) => Some(ByteSet::from_iter([*byte])),
            Node::Set(set) => Some(*set),
            Node::Group(_, inner) if !self.numbered_groups => self.as_set(inner),
            Node::Alternatives(branches) => {
                let mut sets = branches.iter().map(|branch| self.as_set(branch));
                sets.try_fold(ByteSet::default(), |all, set| Some(all.union(set?)))
            }
            _ => None,
        }
    }

    fn run(&mut self, set: ByteSet, min: usize, max: usize) {
        if self.can_be_empty {
            self.first_bytes = self.first_bytes.union(set);
            self.can_be_empty = min == 0;
        }
        self.multiline |= set.contains(b'\n');
        self.steps.push(Step::Run { set, min, max });
    }

    fn alternatives(&mut self, branches: &[Node], base: usize) {
        let (empty_before, mut empty_after) = (self.can_be_empty, false);
        let mut exits = Vec::with_capacity(branches.len());
        for (index, branch) in branches.iter().enumerate() {
            let fork = (index + 1 < branches.len()).then(|| self.placeholder());
            self.can_be_empty = empty_before;
            self.node(branch, base);
            empty_after |= self.can_be_empty;
            if let Some(fork) = fork {
                exits.push(self.placeholder());
                self.point_here(fork, Step::Fork);
            }
        }
        for exit in exits {
            self.point_here(exit, Step::Jump);
        }
        self.can_be_empty = empty_after;
    }

    /// Writes a repetition out. The order of the copies decides what neighbouring captures get,
    /// so it is LLVM's: `x{2,4}` is `x x? x? x`, and `x{0,2}` is `(x? x)?`.
    fn repeat(&mut self, node: &Node, min: usize, max: usize, base: usize) {
        if min == 0 {
            return self.optional(|program| program.repeat(node, 1, max, base));
        }
        (1..min).for_each(|_| self.node(node, base));
        if max == UNBOUNDED {
            return self.detour(|program| {
                let (slot, target) = (program.new_slots(), program.steps.len());
                program.steps.push(Step::Save(slot));
                program.node(node, base);
                program.steps.push(Step::Loop { slot, target });
            });
        }
        (min..max).for_each(|_| self.optional(|program| program.node(node, base)));
        self.node(node, base);
    }

    fn optional(&mut self, body: impl FnOnce(&mut Self)) {
        self.detour(|program| {
            let (fork, empty_before) = (program.placeholder(), program.can_be_empty);
            body(program);
            program.point_here(fork, Step::Fork);
            program.can_be_empty = empty_before;
        });
    }

    fn detour(&mut self, body: impl FnOnce(&mut Self)) {
        let (start, from_spine) = (self.steps.len(), std::mem::take(&mut self.on_spine));
        body(self);
        self.on_spine = from_spine;
        if from_spine {
            self.detours.push(start..self.steps.len());
        }
    }

    fn placeholder(&mut self) -> usize {
        self.steps.push(Step::Jump(0));
        self.steps.len() - 1
    }

    fn point_here(&mut self, placeholder: usize, step: fn(usize) -> Step) {
        self.label = self.steps.len();
        self.steps[placeholder] = step(self.label);
    }
}
