//! `--affected`: skips each RUN line that passed before, and whose result can't have changed.
//!
//! `program` gives every function of a tool a fingerprint, and a probe that shows whether a run
//! enters it. `units` finds what else a line depends on. After a line passes, `notes` keeps both.
//! Next time the line is skipped if all of that is still the same. Any doubt is a `Reason` to run.

mod notes;
mod program;
mod reasons;
mod selection;
mod set;
mod store;
mod tool;
mod units;

use std::collections::HashMap;
use std::ffi::OsString;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rustix::process::{Resource, getrlimit};
use serde::{Deserialize, Serialize};

pub use reasons::Summary;
pub use selection::Selection;
pub(crate) use selection::Subject;

use self::notes::Notes;
use self::reasons::{Reason, Tally};
use self::store::Store;
use self::tool::Tool;
use crate::config::Config;
use crate::exec::{Executor, Settings};
use crate::lock;
use crate::shell::Program;
use crate::test::Test;
use crate::{Error, Host};

/// What a caller does with a test beyond taking its verdict, which limits what can be skipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Scrutiny {
    #[default]
    Verdict,
    /// If any line runs, it needs the output of all of them.
    AllOutput,
    /// As `AllOutput`, and it may fail a test whose lines pass. The number stands for its rules.
    Strict(u8),
    /// It reports on the test, which differs from the base. Nothing is skipped.
    Changed,
}

impl Scrutiny {
    /// Whether a test that passed under this is known to pass under `wanted`.
    fn covers(self, wanted: Self) -> bool {
        self == wanted || matches!(wanted, Self::Verdict | Self::AllOutput)
    }
}

/// The notes and tools of one run.
#[derive(Debug)]
pub struct Affected {
    store: Store,
    settings: Settings,
    /// By the folder of the tests, and the address of their config.
    folders: Memo<(PathBuf, usize), Arc<Folder>>,
    /// By the program's path, and the environment's hash.
    tools: Memo<(PathBuf, u64, bool), Result<Arc<Tool>, Reason>>,
    tally: Mutex<Tally>,
}

/// The tests of one folder, which share a config and a file of notes.
#[derive(Debug)]
struct Folder {
    source: PathBuf,
    file: PathBuf,
    notes: Mutex<Notes>,
    /// Why a test without notes has none.
    lack: Reason,
    environment: u64,
    config: u64,
    /// What each command's name leads to.
    programs: Memo<OsString, Option<Program>>,
}

impl Affected {
    pub fn new(host: &Host, settings: Settings) -> Result<Self, Error> {
        // Unlike its path, this is still the running program after a new one is installed.
        let running = Path::new("/proc/self/exe");
        let rlit = tool::stamp(running).or_else(|_| tool::stamp(&host.executable));
        Ok(Self {
            store: Store {
                rlit: rlit.map_err(Error::at(&host.executable))?,
            },
            settings,
            folders: Memo::default(),
            tools: Memo::default(),
            tally: Mutex::default(),
        })
    }

    /// Saves the notes. Returns the summary, and what could not be saved.
    pub fn finish(self) -> (Summary, Vec<Error>) {
        let save = |folder: Arc<Folder>| {
            let mut notes = lock(&folder.notes);
            notes.has_changed.then(|| {
                notes.tidy(&folder.source);
                self.store.write(&folder.file, &*notes).err()
            })?
        };
        let errors = self.folders.values().into_iter().filter_map(save).collect();
        let tools = self.tools.values();
        let tools: Vec<&Tool> = tools.iter().flatten().map(Arc::as_ref).collect();
        (lock(&self.tally).summarise(&tools), errors)
    }

    fn folder(&self, test: &Test) -> Arc<Folder> {
        let mut source = test.source_path();
        source.pop();
        let key = (source.clone(), Arc::as_ptr(&test.config).addr());
        self.folders.get(key, || {
            let file = Store::path(&test.suite, "notes", (&test.suite.name, &source));
            let (notes, lack) = match self.store.read(&file) {
                Ok(notes) => (notes, Reason::NoNotes),
                Err(reason) => (Notes::default(), reason),
            };
            Arc::new(Folder {
                source,
                file,
                notes: Mutex::new(notes),
                lack,
                environment: hash_environment(&test.config),
                config: self.hash_config(test),
                programs: Memo::default(),
            })
        })
    }

    /// The settings that change what a line does, and don't show in its text.
    fn hash_config(&self, test: &Test) -> u64 {
        let config = &test.config;
        let shell = (config.pipefail, config.timeout, config.lit_release);
        hash((
            test.exec_dir(),
            config.external_filecheck,
            shell,
            &config.tools,
        ))
    }

    fn tool(&self, path: &Path, test: &Test, folder: &Folder) -> Result<Arc<Tool>, Reason> {
        let listed = crate::warm::check_listed(path, &test.config.warm);
        let is_warm = self.settings.warm && listed.is_ok();
        let load = || Tool::load(path, test, self.settings.warm, self.store).map(Arc::new);
        self.tools
            .get((path.into(), folder.environment, is_warm), load)
    }
}

impl Folder {
    fn program(&self, name: &std::ffi::OsStr, test: &Test, executor: &Executor) -> Option<Program> {
        (self.programs).get(name.into(), || executor.resolve(test, name))
    }
}

/// Hashes the variables and limits that commands start with, but for the folder for temporary
/// files. That has another name in each run, and starts out empty.
fn hash_environment(config: &Config) -> u64 {
    let temp_dir = config.temp_dir.as_ref().map(|dir| dir.path().as_os_str());
    let variables = config.environment.iter();
    let lasting = variables.filter(|(_, value)| Some(value.as_os_str()) != temp_dir);
    use Resource::{As, Cpu, Data, Fsize, Stack};
    let limits = [As, Cpu, Data, Fsize, Stack].map(|resource| getrlimit(resource).current);
    hash((Vec::from_iter(lasting), limits))
}

/// A hash that is the same in every run of one build of rlit.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Values that are each made once, without holding up the threads that want other ones.
#[derive(Debug)]
struct Memo<Key, Value>(Mutex<HashMap<Key, Arc<OnceLock<Value>>>>);

impl<Key, Value> Default for Memo<Key, Value> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: Eq + Hash, Value: Clone> Memo<Key, Value> {
    fn get(&self, key: Key, make: impl FnOnce() -> Value) -> Value {
        let cell = Arc::clone(lock(&self.0).entry(key).or_default());
        cell.get_or_init(make).clone()
    }

    fn values(&self) -> Vec<Value> {
        let cells = lock(&self.0);
        cells.values().filter_map(|c| c.get().cloned()).collect()
    }
}
