//! Finds which new file a vanished test became.
//!
//! git's rename detection compares a file's whole text, most of which is checks. A change may have
//! dropped just those, so what counts here is the input to the compiler.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use bstr::ByteSlice;

/// The length of the shortest line that is compared. Shorter ones, such as `}`, are in every file.
const SHORTEST_LINE: usize = 4;

pub struct File<'a> {
    pub path: &'a Path,
    pub text: &'a [u8],
}

/// A file's distinct lines, each with whether it is input and no comment.
fn lines(text: &[u8]) -> HashSet<(&[u8], bool)> {
    let lines = text
        .lines()
        .map(<[u8]>::trim_ascii)
        .filter(|line| line.len() >= SHORTEST_LINE);
    lines
        .map(|line| (line, !matches!(line, [b';' | b'#', ..] | [b'/', b'/', ..])))
        .collect()
}

/// How many lines of input, and how many lines in all.
type Size = [usize; 2];

fn size(lines: &HashSet<(&[u8], bool)>) -> Size {
    [
        lines.iter().filter(|(_, is_input)| *is_input).count(),
        lines.len(),
    ]
}

/// For each of the `gone` files, the index of the `added` one that it became, if any.
pub fn successors(gone: &[File], added: &[File]) -> Vec<Option<usize>> {
    let mut holders: HashMap<_, Vec<usize>> = HashMap::new();
    let mut sizes = Vec::new();
    for (place, file) in added.iter().enumerate() {
        let lines = lines(file.text);
        sizes.push(size(&lines));
        lines
            .into_iter()
            .for_each(|line| holders.entry(line).or_default().push(place));
    }
    let mut pairs = Vec::new();
    for (from, file) in gone.iter().enumerate() {
        let lines = lines(file.text);
        let mut shared: HashMap<usize, Size> = HashMap::new();
        for line in &lines {
            for &to in holders.get(line).into_iter().flatten() {
                let [input, all] = shared.entry(to).or_default();
                (*input, *all) = (*input + usize::from(line.1), *all + 1);
            }
        }
        let own = size(&lines);
        for (to, shared) in shared {
            let share = |kind: usize| 100 * shared[kind] / own[kind].max(sizes[to][kind]).max(1);
            // Most of the smaller file is in the other, and is more than a trace there.
            let is_alike = |kind: usize| {
                2 * shared[kind] > own[kind].min(sizes[to][kind]) && share(kind) >= 10
            };
            let has_name = file.path.file_name() == added[to].path.file_name();
            if is_alike(0) || share(1) > 50 || has_name && shared[0] > 0 {
                pairs.push((std::cmp::Reverse((share(0) + share(1), has_name)), from, to));
            }
        }
    }
    pairs.sort();
    let (mut successors, mut taken) = (vec![None; gone.len()], HashSet::new());
    for (_, from, to) in pairs {
        if successors[from].is_none() && taken.insert(to) {
            successors[from] = Some(to);
        }
    }
    successors
}
