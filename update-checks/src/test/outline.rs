//! A test's functions, and the place in each where its checks go. Its format finds them.

use std::ops::Range;

use crate::update::Edit;

/// A function in the test's source. Positions are line indices, from 0.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub name: String,
    /// From its `define` or `name:` line through its last line.
    pub lines: Range<usize>,
    /// The comments and blank lines at its start, among which the checks go.
    pub head: Range<usize>,
    /// It is MIR with one basic block, so the checks go inside the block and leave out its label.
    pub is_single_block: bool,
    /// It follows a function that lacks the usual last line, so LLVM's scripts overlook it.
    pub is_overlooked: bool,
}

#[derive(Default)]
pub(crate) struct Outline {
    pub sites: Vec<Site>,
    /// The YAML documents of a MIR file.
    pub documents: Vec<Range<usize>>,
    /// Whether the last site is still open.
    pub is_open: bool,
}

impl Site {
    /// The index of the first line of its head that gives way to new checks.
    pub fn first_replaced(&self, edits: &[Edit]) -> Option<usize> {
        (self.head.clone()).find(|&index| edits[index] == Edit::Replace)
    }
}

impl Outline {
    /// The outline of functions that are known by the index of one line each, with their names. Their
    /// checks go above that line.
    pub fn of_lines(functions: impl Iterator<Item = (usize, String)>) -> Self {
        let site = |(index, name)| Site {
            name,
            lines: index..index,
            head: index..index,
            is_single_block: false,
            is_overlooked: false,
        };
        let mut sites: Vec<Site> = functions.map(site).collect();
        sites.sort_by_key(|site| site.lines.start);
        Self {
            sites,
            ..Self::default()
        }
    }

    /// Starts a function at the line `index`.
    pub fn open(&mut self, name: &str, index: usize) {
        self.sites.push(Site {
            name: name.to_owned(),
            lines: index..index + 1,
            head: index + 1..index + 1,
            is_single_block: false,
            is_overlooked: self.is_open,
        });
        self.is_open = true;
    }

    /// Adds a line to the open function, if there is one.
    pub fn extend(&mut self, index: usize, may_be_in_head: bool) {
        if let Some(site) = self.sites.last_mut().filter(|_| self.is_open) {
            if may_be_in_head && site.head.end == site.lines.end {
                site.head.end = index + 1;
            }
            site.lines.end = index + 1;
        }
    }
}
