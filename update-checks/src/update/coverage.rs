//! Finds the hand-written checks that an update would lose.
//!
//! Nothing here knows what a function looks like. FileCheck says which lines of the output each old
//! check looks at, and which the new checks look at. An old check may go only if the new ones look
//! at all of its lines.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;

use rlit_filecheck::syntax::Kind;
use rlit_filecheck::{Options, Search, trace};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::test::existing::{Role, STUB};
use crate::text::regex;
use crate::{Run, Test};

/// How many failing checks between two labels are stepped over, to reach those after them.
const MAX_FAILURES: usize = 200;

/// An old check that looks at output which no new check does.
#[derive(Clone, Debug)]
pub(crate) struct Uncovered {
    /// Its line's index.
    pub index: usize,
    /// The patterns of the new labels before and after that output.
    pub follows: Option<String>,
    pub precedes: Option<String>,
    /// It is a CHECK-NOT that searches to the end of the output.
    pub guards_end: bool,
}

/// The old checks of `run` that `text`, checked with `options`, does not make up for. The
/// outputs for the old text and for the new differ at most in the line numbers that they name.
pub(super) fn uncovered(
    test: &Test,
    run: &Run,
    [old_output, output]: [&[u8]; 2],
    text: &[u8],
    options: &Options,
) -> Vec<Uncovered> {
    let at_risk = at_risk(test, run, text);
    if at_risk.is_empty() {
        return Vec::new();
    }
    let new = Coverage::new(
        output,
        trace(text, output, options),
        test.settings().is_filtered(),
    );
    let mut old = old_searches(test, run, old_output, &at_risk);
    new.move_to_labels(old.values_mut().flatten());
    let mut uncovered: Vec<Uncovered> = Vec::new();
    // Backwards, since a CHECK-NEXT that stays needs the check before it, if only of a blank line.
    let mut is_needed = false;
    for (index, searches) in old.into_iter().rev() {
        let gap = |search: &Search| Some((new.gap(search, is_needed)?, search.input_lines.end));
        let gap = searches
            .iter()
            .find_map(gap)
            .filter(|_| at_risk.contains(&index));
        let kind = searches[0].kind;
        // In a generated test, one that stands in a block is about the code, as the scripts take it.
        let is_about_code = || searches.iter().any(|search| new.overlaps_block(search));
        let gap = gap.filter(|_| test.is_new || kind != Kind::Not || !is_about_code());
        is_needed = gap.is_some() && matches!(kind, Kind::Next | Kind::Same | Kind::Empty);
        uncovered.extend(gap.map(|(line, end)| {
            Uncovered {
                index,
                follows: new
                    .labels
                    .range(..=line)
                    .next_back()
                    .map(|label| label.1.clone()),
                precedes: new
                    .labels
                    .range(line + 1..)
                    .next()
                    .map(|label| label.1.clone()),
                guards_end: kind == Kind::Not && end >= new.has_text.len() && line >= new.end,
            }
        }));
    }
    uncovered
}

/// The indices of the checks of `run` that no generator wrote, less those that are safe since `text`
/// has them just as often.
fn at_risk(test: &Test, run: &Run, text: &[u8]) -> FxHashSet<usize> {
    let is_own = |prefix: usize| run.uses(&test.existing.prefixes[prefix]);
    let lines = test.existing.lines.iter();
    let by_hand = lines.filter(|line| {
        is_own(line.prefix) && line.role != Role::Stub && (test.is_new || line.is_by_hand())
    });
    let surplus = LazyCell::new(|| {
        let mut counts = FxHashMap::<&[u8], isize>::default();
        for (text, step) in [(test.source.text().as_bytes(), 1), (text, -1)] {
            for line in text.split(|&byte| byte == b'\n') {
                *counts.entry(line.trim_ascii()).or_default() += step;
            }
        }
        counts
    });
    let may_go = |&index: &usize| {
        test.is_new || surplus[test.source.line(index).trim_ascii().as_bytes()] > 0
    };
    by_hand.map(|line| line.index).filter(may_go).collect()
}

/// By line index, the searches of the old checks. A failure would hide the checks after it, so it
/// is blanked out and FileCheck is run again.
fn old_searches(
    test: &Test,
    run: &Run,
    output: &[u8],
    at_risk: &FxHashSet<usize>,
) -> BTreeMap<usize, Vec<Search>> {
    let mut options = run.filecheck.clone();
    options.allow_unused_prefixes = true;
    let mut lines: Vec<&str> = test.source.lines().collect();
    let mut all = BTreeMap::<usize, Vec<Search>>::new();
    for _ in 0..MAX_FAILURES {
        let searches = trace(lines.join("\n").as_bytes(), output, &options);
        let mut round = BTreeMap::<usize, Vec<Search>>::new();
        let mut is_done = true;
        for search in searches {
            let index = search.line - 1;
            if !search.has_passed {
                // The generated checks that follow a stale one are likely stale too.
                let later = &test.existing.lines[test.existing.within(&(index + 1..lines.len()))];
                let rest = later.iter().take_while(|line| line.kind != Kind::Label);
                let generated = rest.map(|line| line.index).filter(|i| !at_risk.contains(i));
                generated.chain([index]).for_each(|index| lines[index] = "");
                is_done = false;
            }
            if search.has_passed || resembles(&search, output) {
                round.entry(index).or_default().push(search);
            }
        }
        all.extend(round);
        if is_done {
            break;
        }
    }
    all
}

/// Whether the line that FileCheck suggests for a failed search has the pattern's first word.
fn resembles(search: &Search, output: &[u8]) -> bool {
    let word = regex!(r"[[:alpha:]][[:word:]]+").find(&search.pattern);
    let line = output
        .split(|&byte| byte == b'\n')
        .nth(search.input_lines.start);
    word.zip(line)
        .is_some_and(|(word, line)| memchr::memmem::find(line, word.as_str().as_bytes()).is_some())
}

/// What the new checks look at. Its lists have an entry for each line of the output.
struct Coverage {
    /// Whether the line says anything, unlike a blank or a closing brace.
    has_text: Vec<bool>,
    is_matched: Vec<bool>,
    /// Whether it lies between a label and the last line that is matched before the next.
    is_in_block: Vec<bool>,
    /// Whether a CHECK-NOT searches it.
    is_guarded: Vec<bool>,
    /// The pattern of each label, by the line that it matches.
    labels: BTreeMap<usize, String>,
    /// The index after the last line that is matched.
    end: usize,
}

impl Coverage {
    /// With `is_filtered`, the user has chosen to leave lines of the blocks out.
    fn new(output: &[u8], mut searches: Vec<Search>, is_filtered: bool) -> Self {
        let lines = output.split_inclusive(|&byte| byte == b'\n');
        let has_text: Vec<bool> = lines
            .map(|line| line.iter().any(u8::is_ascii_alphanumeric))
            .collect();
        let none = vec![false; has_text.len()];
        let mut new = Self {
            has_text,
            is_matched: none.clone(),
            is_in_block: none.clone(),
            is_guarded: none,
            labels: BTreeMap::new(),
            end: 0,
        };
        searches.retain(|search| search.has_passed && search.pattern != STUB);
        searches.sort_by_key(|search| search.line);
        let mut previous: Option<&Search> = None;
        for search in &searches {
            let lines = new.clamped(&search.input_lines);
            if search.kind == Kind::Not {
                new.is_guarded[lines].fill(true);
                continue;
            }
            // A block's checks stand on consecutive lines.
            let block =
                previous.filter(|p| p.line + 1 == search.line && search.kind != Kind::Label);
            let start = block.map_or(lines.start, |p| p.input_lines.start.min(lines.start));
            new.is_in_block[start..lines.end].fill(true);
            new.is_matched[if is_filtered {
                start..lines.end
            } else {
                lines.clone()
            }]
            .fill(true);
            if search.kind == Kind::Label {
                new.labels.insert(lines.start, search.pattern.clone());
            }
            (previous, new.end) = (Some(search), new.end.max(lines.end));
        }
        new
    }

    /// A check of just a function's name often finds it early, as in `.globl f`. It is taken to mean
    /// the next label, and so are the CHECK-NOT lines that start from it.
    fn move_to_labels<'s>(&self, searches: impl Iterator<Item = &'s mut Search>) {
        let mut start = 0;
        for Search {
            kind,
            pattern,
            input_lines: lines,
            ..
        } in searches
        {
            let next = self.labels.range(lines.start..).next();
            if *kind == Kind::Not {
                lines.start = lines.start.max(start).min(lines.end);
            } else if let Some((&line, label)) = next
                && matches!(kind, Kind::Plain | Kind::Label)
                && label.contains(pattern.as_str())
            {
                (*lines, start) = (line..line + 1, line);
            }
        }
    }

    /// Whether `search` covers part of a block, besides the line on which it starts.
    fn overlaps_block(&self, search: &Search) -> bool {
        (self.clamped(&search.input_lines).skip(1))
            .any(|line| self.is_in_block[line] && !self.labels.contains_key(&line))
    }

    fn clamped(&self, lines: &Range<usize>) -> Range<usize> {
        lines.start.min(self.has_text.len())..lines.end.min(self.has_text.len())
    }

    /// The first line that the old `search` looks at and the new checks don't. With `counts_all`,
    /// one with no text counts too.
    fn gap(&self, search: &Search, counts_all: bool) -> Option<usize> {
        let lines = self.clamped(&search.input_lines);
        let mut lines = lines.filter(|&line| counts_all || self.has_text[line]);
        if search.pattern == STUB {
            None
        } else if search.kind == Kind::Not && search.has_passed {
            // Where every line is checked, the forbidden text can't appear unnoticed.
            let open: Vec<usize> = lines.filter(|&line| !self.is_in_block[line]).collect();
            let is_guarded = open.iter().any(|&line| self.is_guarded[line]);
            open.last().copied().filter(|_| !is_guarded)
        } else {
            lines.find(|&line| !self.is_matched[line])
        }
    }
}
