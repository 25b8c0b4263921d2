//! Why lines run, and the summary that says so.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::tool::Tool;

/// The summary names so many changed functions of a tool, and gives so many reasons.
const MOST_NAMES: usize = 5;
const MOST_REASONS: usize = 12;

/// Why a line can't be skipped. The texts follow a number of lines.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Reason {
    #[error("no notes yet")]
    NoNotes,
    #[error("the notes were damaged, or in another format")]
    DamagedNotes,
    #[error("rlit changed")]
    Rlit,
    #[error("the line failed last time")]
    LineFailed,
    #[error("the test failed last time")]
    TestFailed,
    #[error("the test is expected to fail")]
    ExpectsFailure,
    #[error("the test differs from the base")]
    DiffersFromBase,
    #[error("the test has not passed in this stricter mode yet")]
    NotCompared,
    #[error("another line of the test ran, and all its output is needed")]
    WholeTest,
    #[error("the config changed")]
    Config,
    #[error("the environment changed")]
    Environment,
    #[error("the command is new or changed, or finds another program")]
    Command,
    #[error("the test or an input file changed")]
    Input,
    #[error("the test runs in the external shell")]
    ExternalShell,
    #[error("the test has a line whose reads and writes aren't known")]
    UnknownEffects,
    #[error("{0}")]
    Doubt(&'static str),
    #[error("{} can't be followed: {}", name(.0), .1)]
    Unfollowed(PathBuf, String),
    #[error("{} started another program, or loaded a plugin", name(.0))]
    Escaped(PathBuf),
    #[error("{} loads other libraries", name(.0))]
    Libraries(PathBuf),
    #[error("{} changed, and can't be compared: {}", name(.0), .1)]
    File(PathBuf, String),
    #[error("the start-up of {} changed, or data that any function may read", name(.0))]
    Startup(PathBuf),
    #[error("functions changed in {}", name(.0))]
    Functions(PathBuf),
}

fn name(path: &Path) -> impl fmt::Display {
    path.file_name().unwrap_or_default().display()
}

/// The counts behind a [`Summary`].
#[derive(Debug, Default)]
pub struct Tally {
    pub skipped: usize,
    pub ran: BTreeMap<Reason, usize>,
    /// For each tool, the keys of the changed functions that made lines run.
    pub changed: BTreeMap<PathBuf, FxHashSet<u32>>,
}

/// What `--affected` skipped, and why it ran the rest.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub skipped_lines: usize,
    /// Each reason with the number of lines that ran for it, the most common first.
    pub reasons: Vec<(usize, String)>,
}

impl Tally {
    pub fn summarise(&self, tools: &[&Tool]) -> Summary {
        let describe = |reason: &Reason| match reason {
            Reason::Functions(path) => {
                let tool = tools.iter().find(|tool| tool.path() == path);
                let keys = &self.changed[path];
                let names = tool.map(|tool| tool.names(keys)).unwrap_or_default();
                changed_functions(path, keys.len(), names)
            }
            _ => reason.to_string(),
        };
        let mut reasons = Vec::from_iter(self.ran.iter().map(|(r, &lines)| (lines, describe(r))));
        reasons.sort_by_key(|&(lines, _)| std::cmp::Reverse(lines));
        Summary {
            skipped_lines: self.skipped,
            reasons,
        }
    }
}

/// Functions that are gone are counted, but have no name any more.
fn changed_functions(tool: &Path, count: usize, mut names: Vec<String>) -> String {
    names.truncate(MOST_NAMES);
    let functions = rlit_tool::text::count(count, "function");
    let text = format!("{functions} changed in {}", name(tool));
    match names.len() {
        0 => text,
        shown if shown < count => format!("{text}: {}, ...", names.join(", ")),
        _ => format!("{text}: {}", names.join(", ")),
    }
}

impl Summary {
    pub fn lines_run(&self) -> usize {
        self.reasons.iter().map(|(lines, _)| lines).sum()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (skipped, ran) = (self.skipped_lines, self.lines_run());
        write!(
            f,
            "--affected skipped {skipped} of {} RUN lines.",
            skipped + ran
        )?;
        writeln!(f, "{}", if ran > 0 { " Why the others ran:" } else { "" })?;
        let width = ran.to_string().len();
        let (shown, rest) = self.reasons.split_at(self.reasons.len().min(MOST_REASONS));
        for (lines, reason) in shown {
            writeln!(f, "  {lines:width$}  {reason}")?;
        }
        match rest.iter().map(|(lines, _)| lines).sum::<usize>() {
            0 => Ok(()),
            lines => writeln!(f, "  {lines:width$}  other reasons"),
        }
    }
}
