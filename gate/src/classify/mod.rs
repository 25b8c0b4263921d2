//! Classifies the change to a function, to tell noise such as renaming from real changes.
//!
//! Both versions are read as data flow (`amdgpu`, `named`), their instructions are paired (`matching`),
//! and what the pairs don't explain is listed (`edits`). The gravest edit gives the change its
//! [`Class`]. The same pairs line up the [`Diff`].

mod amdgpu;
pub mod code;
mod diff;
mod edits;
mod flow;
mod matching;
mod named;
mod waits;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

pub use self::amdgpu::resources::Resources;
use self::amdgpu::resources::Usage;
pub use self::diff::{Diff, Row};
pub use self::edits::Edit;
use self::flow::Flow;
use self::matching::Matching;

/// The weakest kind of change that explains all of a difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Renamed,
    Reordered,
    Waits,
    Constants,
    /// The same instructions, whose data flow differs or can't be worked out.
    #[serde(rename = "other_operands")]
    Operands,
    Instructions,
}

impl Class {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Renamed => "only renamed",
            Self::Reordered => "reordered, with dependences kept",
            Self::Waits => "waits, delays or clauses changed",
            Self::Constants => "constants, offsets or modifiers changed",
            Self::Operands => "other operands",
            Self::Instructions => "instructions gained, lost or replaced",
        }
    }
}

/// What a function's checks hold. Counts of different languages are never added up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    Assembly,
    Mir,
    Ir,
    /// Such as the printout of an analysis. It has no instructions.
    Text,
}

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Self::Assembly => "assembly",
            Self::Mir => "MIR",
            Self::Ir => "IR",
            Self::Text => "other output",
        }
    }
}

/// Two versions of a function. A version that doesn't exist has no lines.
pub struct Versions<'a> {
    pub before: Vec<String>,
    pub after: Vec<String>,
    pub language: Language,
    /// The first line of the function's source, which says what it returns.
    pub definition: &'a str,
    /// The processor, or whatever else names the configuration.
    pub target: &'a str,
    /// Whether the lines are all of the function, and not a filtered part.
    pub is_whole: bool,
}

/// How two versions of a function differ.
#[derive(Debug)]
pub struct Difference {
    pub language: Language,
    /// Whether data flow was compared. If not, only the text was.
    pub has_data_flow: bool,
    pub class: Class,
    /// What was done besides renaming and reordering, each with the rows of `diff` that show it.
    pub edits: Vec<(Edit, Vec<usize>)>,
    pub diff: Diff,
    /// Before and after.
    pub instructions: [usize; 2],
    usage: Option<[Usage; 2]>,
}

impl Difference {
    pub fn new(versions: Versions) -> Self {
        let Versions {
            mut before,
            after,
            language,
            ..
        } = versions;
        let all = || before.iter().chain(&after);
        let is_amdgpu = language == Language::Assembly
            && versions.is_whole
            && all().any(|line| amdgpu::is_instruction(line));
        let flows = is_amdgpu.then(|| {
            let has_halves = all().any(|line| amdgpu::has_halves(line));
            let results = amdgpu::Results::new(versions.definition, versions.target);
            let read = |lines| amdgpu::read(lines, results, has_halves);
            read(&before).zip(read(&after))
        });
        let flows = flows.flatten();
        let has_data_flow = flows.is_some() || matches!(language, Language::Ir | Language::Mir);
        let read = |lines| named::read(lines, language);
        let (old, new) = flows.unwrap_or_else(|| (read(&before), read(&after)));

        let mut matching = Matching::new(&old, &new);
        let edits = edits::find(&mut matching);
        let pairs = matching.pairs();
        let pairs =
            Vec::from_iter(pairs.map(|(was, is)| (old.nodes[was].line, new.nodes[is].line)));
        let is_in_order = matching.pairs().map(|(was, _)| was).is_sorted();
        let class = edits.keys().map(Edit::class).max();
        let class = class.unwrap_or(if is_in_order {
            Class::Renamed
        } else {
            Class::Reordered
        });
        // A change that is nothing but new names has nothing else to show.
        if matches!(language, Language::Ir | Language::Mir) && class > Class::Renamed {
            before = with_new_names(&before, &old, &new, &matching);
        }

        let count = |lines: &[String]| match language {
            Language::Text => 0,
            _ => lines.iter().filter_map(|line| named::opcode(line)).count(),
        };
        let instructions = [count(&before), count(&after)];
        let usage = is_amdgpu.then(|| [Usage::of(&before), Usage::of(&after)]);
        let diff = Diff::new(before, after, &pairs);
        Self {
            language,
            has_data_flow,
            class,
            edits: with_rows(edits, &diff),
            diff,
            instructions,
            usage,
        }
    }

    /// What an AMDGPU function costs before and after, when llc is run as `command` for `target`.
    pub fn resources(&self, target: &str, command: &[String]) -> Option<[Resources; 2]> {
        Some(
            self.usage
                .as_ref()?
                .each_ref()
                .map(|usage| usage.on(target, command)),
        )
    }
}

fn with_rows(edits: edits::Edits, diff: &Diff) -> Vec<(Edit, Vec<usize>)> {
    let (mut old_rows, mut new_rows) = (vec![0; diff.before.len()], vec![0; diff.after.len()]);
    for (index, row) in diff.rows.iter().enumerate() {
        row.old.inspect(|&line| old_rows[line] = index);
        row.new.inspect(|&line| new_rows[line] = index);
    }
    let edits = edits.into_iter().map(|(edit, lines)| {
        let old = lines.old.iter().map(|&line| old_rows[line]);
        let mut rows = Vec::from_iter(old.chain(lines.new.iter().map(|&line| new_rows[line])));
        rows.sort_unstable();
        rows.dedup();
        (edit, rows)
    });
    edits.collect()
}

/// The `old` lines with the names that their values have now, so that renumbering doesn't show. A
/// value that is gone gets a prime if another has taken its name.
fn with_new_names(lines: &[String], old: &Flow, new: &Flow, matching: &Matching) -> Vec<String> {
    let mut renames: FxHashMap<&str, &str> = FxHashMap::default();
    for (was, is) in matching.pairs() {
        renames.extend(named::results(&old.nodes[was]).zip(named::results(&new.nodes[is])));
    }
    let taken: FxHashSet<&str> = renames.values().copied().collect();
    let lines = lines.iter().zip(&old.nodes).map(|(line, node)| {
        let mut renamed = String::with_capacity(line.len());
        let mut names = node.spellings();
        for literal in node.literals() {
            renamed.push_str(literal);
            let Some(name) = names.next() else { break };
            let (sigil, bare) = name.split_at(usize::from(name.starts_with('%')));
            let is_value = !sigil.is_empty() || named::is_label(line, name);
            match renames.get(bare).filter(|_| is_value) {
                Some(now) => renamed.extend([sigil, now]),
                None if is_value && taken.contains(bare) => renamed.extend([name, "'"]),
                None => renamed.push_str(name),
            }
        }
        renamed
    });
    lines.collect()
}

#[cfg(test)]
mod tests;
