//! Waits for a change to a test, or to a file that it used when it last ran.
//!
//! Folders are watched and not files, because editors and linkers replace a file with a new one.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rlit_lit::exec::LineResult;
use rlit_lit::test::{OUTPUT_DIR, Test};

use crate::lock;

/// A linker writes for a while, so a change is over only after this long without another.
const SETTLE: Duration = Duration::from_millis(200);

/// Tests are known by their files.
pub struct Watch(Mutex<State>);

struct State {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    /// The folders in which new tests may appear.
    trees: Vec<PathBuf>,
    /// The other folders being watched.
    folders: HashSet<PathBuf>,
    /// The tests that use each file.
    users: HashMap<PathBuf, HashSet<PathBuf>>,
    /// When the tests that are running now were started.
    round_start: SystemTime,
}

impl Watch {
    pub fn new(paths: impl Iterator<Item = PathBuf>) -> notify::Result<Self> {
        let (sender, events) = mpsc::channel();
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(sender, config)?;
        let trees = paths
            .filter(|path| path.is_dir())
            .map(|path| path.canonicalize());
        let trees: Vec<PathBuf> = trees.collect::<Result<_, _>>()?;
        for tree in &trees {
            watcher.watch(tree, RecursiveMode::Recursive)?;
        }
        let (folders, users, round_start) = (HashSet::new(), HashMap::new(), SystemTime::now());
        Ok(Self(Mutex::new(State {
            watcher,
            events,
            trees,
            folders,
            users,
            round_start,
        })))
    }

    /// Notes that `test` depends on `file`, and on the file behind it if it is a link.
    pub fn add(&self, test: &Path, file: &Path) -> notify::Result<()> {
        let link = || Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?));
        let files = Vec::from_iter(link().into_iter().chain(file.canonicalize()));
        let state = &mut *lock(&self.0);
        for file in files {
            let folder = file.parent().unwrap_or(&file);
            let is_in_tree = state.trees.iter().any(|tree| folder.starts_with(tree));
            if !is_in_tree && state.folders.insert(folder.into()) {
                state.watcher.watch(folder, RecursiveMode::NonRecursive)?;
            }
            state.users.entry(file).or_default().insert(test.into());
        }
        Ok(())
    }

    /// Notes the programs that `test` started, and the files that its lines read.
    pub fn add_used(&self, test: &Test, lines: &[LineResult]) -> notify::Result<()> {
        let results = lines
            .iter()
            .flat_map(|line| &line.trace)
            .flat_map(|trace| &trace.commands);
        let programs = results.filter_map(|result| result.program.as_deref());
        let commands = lines
            .iter()
            .flat_map(|line| &line.line.commands)
            .flat_map(|list| list.commands());
        let words =
            commands.flat_map(|c| c.words.iter().chain(c.redirects.iter().map(|r| &r.target)));
        // A file that the test itself writes would make it run for ever.
        let round_start = lock(&self.0).round_start;
        let is_input = |path: &&Path| {
            let is_old = |file: std::fs::Metadata| {
                file.is_file()
                    && file
                        .modified()
                        .is_ok_and(|at| at + SETTLE / 2 < round_start)
            };
            path.is_absolute()
                && !is_scratch(path.strip_prefix(&test.suite.source_root).unwrap_or(path))
                && path.metadata().is_ok_and(is_old)
        };
        let inputs = words.map(|word| Path::new(&word.text)).filter(is_input);
        let (files, source) = (
            programs.chain(inputs).collect::<HashSet<_>>(),
            test.source_path(),
        );
        files
            .into_iter()
            .try_for_each(|file| self.add(&source, file))
    }

    /// Blocks until something of interest has changed, and returns the tests that use it. There
    /// are none if the change may be a new test.
    pub fn wait(&self) -> notify::Result<HashSet<PathBuf>> {
        let mut state = lock(&self.0);
        let mut affected: Option<HashSet<PathBuf>> = None;
        loop {
            let event = match affected {
                None => state.events.recv().ok(),
                Some(_) => state.events.recv_timeout(SETTLE).ok(),
            };
            let Some(event) = event.transpose()? else {
                state.round_start = SystemTime::now();
                return Ok(affected.unwrap_or_default());
            };
            if let Some(tests) = state.affected_by(&event) {
                affected.get_or_insert_default().extend(tests);
            }
        }
    }
}

impl State {
    /// `None` if the event is of no interest.
    fn affected_by(&self, event: &Event) -> Option<Vec<PathBuf>> {
        let is_config = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default();
            name == "lit.local.toml" || name == "lit.local.cfg"
        };
        // If the system dropped events, anything may have changed.
        if event.need_rescan() || event.paths.iter().any(is_config) {
            return Some(self.users.values().flatten().cloned().collect());
        }
        let users = event.paths.iter().filter_map(|file| self.users.get(file));
        let tests: Vec<PathBuf> = users.flatten().cloned().collect();
        let may_be_test = |file: &PathBuf| {
            self.trees
                .iter()
                .any(|tree| file.strip_prefix(tree).is_ok_and(|path| !is_scratch(path)))
        };
        (!tests.is_empty() || event.paths.iter().any(may_be_test)).then_some(tests)
    }
}

/// Whether a path is among the files that runs and editors leave about.
fn is_scratch(path: &Path) -> bool {
    path.iter()
        .any(|name| name == OUTPUT_DIR || name.as_encoded_bytes().starts_with(b"."))
}
