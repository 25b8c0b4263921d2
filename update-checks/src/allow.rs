//! The comments with which a test accepts what a rule would report.

use bstr::ByteSlice;

/// Silences the rules that follow it on the next line.
const ALLOW: &str = "rlit-allow:";
/// Silences the rules that follow it in the whole file.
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
        let mut comments = above.chain(self.in_file.iter().copied());
        comments.any(|comment| comment.contains_str(rule))
    }
}
