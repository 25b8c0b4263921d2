//! The comments with which a test accepts what a rule would report.

use bstr::ByteSlice;

/// Starts a comment that silences the rules it names on the next line.
const ALLOW: &str = "rlit-allow:";
/// Starts a comment that silences the rules it names in the whole file.
const ALLOW_IN_FILE: &str = "rlit-allow-file:";

/// The `rlit-allow` comments of one file.
pub struct Allowances<'a> {
    text: &'a [u8],
    in_file: Vec<&'a [u8]>,
}

impl<'a> Allowances<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let comments = text
            .find_iter(ALLOW_IN_FILE)
            .filter_map(|at| text[at..].lines().next());
        Self {
            text,
            in_file: comments.collect(),
        }
    }

    /// Whether `rule` is silenced on the line that holds the byte at `offset`.
    pub fn allow(&self, rule: &str, offset: usize) -> bool {
        let above = self.text[..offset].rsplit_str("\n").skip(1);
        let above = above.map_while(|line| Some(&line[line.find(ALLOW)?..]));
        self.allow_in_file(rule) || { above }.any(|comment| comment.contains_str(rule))
    }

    pub fn allow_in_file(&self, rule: &str) -> bool {
        self.in_file
            .iter()
            .any(|comment| comment.contains_str(rule))
    }

    /// The lines, from 1, on which `rule` is silenced by a comment that `old` doesn't have.
    pub fn newly_allowed(&self, rule: &str, old: &Allowances) -> Vec<usize> {
        let (new, mut old) = (self.comments(rule), old.comments(rule));
        // Of like comments, the old ones are those that still stand above the same line.
        let mut is_old = |is_same: &dyn Fn(&Comment) -> bool| {
            let place = old.iter().position(is_same);
            place.map(|place| old.swap_remove(place)).is_some()
        };
        let moved = new
            .iter()
            .filter(|new| !is_old(&|old| (old.text, old.below) == (new.text, new.below)));
        let added = Vec::from_iter(moved)
            .into_iter()
            .filter(|new| !is_old(&|old| old.text == new.text));
        added.map(|comment| comment.line).collect()
    }

    fn comments(&self, rule: &str) -> Vec<Comment<'a>> {
        let (mut comments, mut pending) = (Vec::new(), Vec::new());
        for (line, below) in (1..).zip(self.text.lines().chain([&b""[..]])) {
            match below.find(ALLOW) {
                Some(at) => pending
                    .extend(Some(below[at..].trim_ascii()).filter(|text| text.contains_str(rule))),
                None => {
                    comments.extend(pending.drain(..).map(|text| Comment { text, line, below }))
                }
            }
        }
        comments
    }
}

/// An `rlit-allow` comment, with the number and the text of the line that it applies to.
struct Comment<'a> {
    text: &'a [u8],
    line: usize,
    below: &'a [u8],
}
