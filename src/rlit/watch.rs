//! Waits for a change to a test, or to a file that it used when it last ran.
//!
//! Each file's metadata is polled by its path. That notices a file however it is replaced, even
//! with its whole folder or behind a link, and works on any file system.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use rlit_lit::discovery;
use rlit_lit::exec::{LineResult, Rerun};
use rlit_lit::shell::Program;
use rlit_lit::test::{OUTPUT_DIR, Test};
use walkdir::WalkDir;

use rlit_lit::lock;

/// The least time between two polls. A change is complete once a poll finds no further one.
const INTERVAL: Duration = Duration::from_millis(100);
/// With very many files, the pause is this many times as long as a poll takes.
const REST_FACTOR: u32 = 10;

/// The files being watched, each with the tests that use it. A test is identified by its path.
pub struct Watch {
    files: Mutex<HashMap<PathBuf, Watched>>,
    /// When the tests that are running now were started.
    round_start: SystemTime,
}

struct Watched {
    role: Role,
    stamp: Option<Stamp>,
    users: HashSet<PathBuf>,
}

/// What a change to a file means.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Its users run again.
    Input,
    /// As `Input`, but not while it is missing or can't be run: a linker is at work.
    Program,
    /// As `Input`, but not for a change that a test made.
    MaybeOutput,
    /// All tests run again.
    Config,
}

/// The metadata that changes when a file does.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    modified: Option<SystemTime>,
    size: u64,
    inode: u64,
    is_executable: bool,
}

/// What has changed since the last round.
#[derive(Default)]
pub struct Changes {
    pub has_config: bool,
    /// The tests that use a changed file. There are none if only a folder changed.
    pub tests: HashSet<PathBuf>,
    /// The tests whose program is not ready to be run.
    pub waiting: HashSet<PathBuf>,
}

impl Stamp {
    fn of(file: &Path) -> Option<Self> {
        let metadata = file.metadata().ok()?;
        Some(Self {
            modified: metadata.modified().ok(),
            size: metadata.len(),
            inode: metadata.ino(),
            is_executable: metadata.mode() & 0o111 != 0,
        })
    }
}

impl Watch {
    /// Starts by watching only `program`, rlit's own file.
    pub fn new(program: &Path) -> Self {
        let watch = Self {
            files: Mutex::default(),
            round_start: SystemTime::now(),
        };
        watch.add(program.into(), Role::Program, None);
        watch
    }

    /// Watches `root` and the folders under it, in which new tests may appear.
    pub fn add_tree(&self, root: &Path) {
        let is_source = |entry: &walkdir::DirEntry| {
            let name = entry.file_name();
            let is_scratch = name == OUTPUT_DIR || name.as_encoded_bytes().starts_with(b".");
            entry.depth() == 0 || (entry.file_type().is_dir() && !is_scratch)
        };
        self.add(root.into(), Role::Input, None);
        for folder in WalkDir::new(root)
            .into_iter()
            .filter_entry(is_source)
            .flatten()
        {
            self.add(folder.into_path(), Role::Input, None);
        }
    }

    /// Watches the files of `tests`, and each place that has or could have a config for them.
    pub fn add_tests<'t>(&self, tests: impl Iterator<Item = &'t Test>, config_prefix: &str) {
        let mut folders = HashSet::new();
        for test in tests {
            let (source, suite) = (test.source_path(), &test.suite);
            let above = test.path_in_suite.ancestors().skip(1);
            folders.extend(above.map(|folder| suite.source_root.join(folder)));
            folders.extend(suite.config_file.parent().map(Path::to_owned));
            self.add(source.clone(), Role::Input, Some(&source));
        }
        for folder in folders {
            // The paths of a run in a build tree don't lead to the folders of its tests.
            self.add(folder.clone(), Role::Input, None);
            for suffix in discovery::config_suffixes() {
                let config = folder.join(format!("{config_prefix}.{suffix}"));
                self.add(config, Role::Config, None);
            }
        }
    }

    /// Watches the programs of a test that has run, and the files that its lines name.
    pub fn add_used(&self, Rerun { executor, test, .. }: Rerun, lines: &[LineResult]) {
        let source = test.source_path();
        let traces = lines.iter().flat_map(|result| &result.trace);
        let started = (traces.flat_map(|trace| &trace.commands)).filter_map(|c| c.program.clone());
        // A line that didn't run, or ran in bash, leaves no trace.
        let calls = lines.iter().flat_map(|result| result.line.tool_calls());
        let names = calls.filter_map(|found| found.call.words.first()?.text.to_str());
        let named = (names.collect::<HashSet<_>>().into_iter()).filter_map(|name| {
            match executor.resolve(test, name)? {
                Program::File(file) => Some(file),
                Program::InProcess { replaces, .. } => replaces,
            }
        });
        for program in started.chain(named) {
            self.add(program, Role::Program, Some(&source));
        }

        let effects = || lines.iter().map(|result| &result.line.effects);
        let writes = effects().any(|effects| effects.may_write());
        let scratch = test.output_dir();
        for (name, effects) in effects().flat_map(|e| e.reads.iter().map(move |name| (name, e))) {
            let is_output = writes && effects.outputs_read.contains(name)
                || lines.iter().any(|l| l.line.effects.writes.contains(name));
            let role = if is_output {
                Role::MaybeOutput
            } else {
                Role::Input
            };
            let path = test.exec_dir().join(name);
            // It may be a pattern, such as `Inputs/*.ll`.
            let matches = glob::glob(&path.to_string_lossy())
                .into_iter()
                .flatten()
                .flatten();
            for file in matches.chain([path]) {
                if !file.starts_with(&scratch) && !file.is_dir() && !file.starts_with("/dev") {
                    self.add(file, role, Some(&source));
                }
            }
        }
    }

    fn add(&self, file: PathBuf, role: Role, user: Option<&Path>) {
        let mut files = lock(&self.files);
        let watched = files.entry(file.clone()).or_insert_with_key(|file| {
            // If the file changed while its test ran, store no stamp, so that it counts as changed.
            let is_seen = |stamp: &Stamp| {
                let is_recent = |at| (self.round_start..SystemTime::now()).contains(&at);
                user.is_none_or(|user| user == file) || !stamp.modified.is_some_and(is_recent)
            };
            Watched {
                role,
                stamp: Stamp::of(file).filter(is_seen),
                users: HashSet::new(),
            }
        });
        watched.users.extend(user.map(Path::to_owned));
        if role == Role::MaybeOutput {
            watched.stamp = Stamp::of(&file);
        }
    }

    /// Blocks until files have changed and then stayed as they are, or until `gives_up`.
    pub fn wait(&mut self, gives_up: impl Fn() -> bool) -> Changes {
        let files = &mut *lock(&self.files);
        let (mut changes, mut has_changed) = (Changes::default(), false);
        while !gives_up() {
            let start = Instant::now();
            let is_changing = look(files, &mut changes);
            if has_changed && !is_changing {
                break;
            }
            has_changed |= is_changing;
            thread::sleep(INTERVAL.max(start.elapsed() * REST_FACTOR));
        }
        self.round_start = SystemTime::now();
        changes
    }
}

/// Polls the files once, adds what has changed to `changes`, and returns whether anything has.
fn look(files: &mut HashMap<PathBuf, Watched>, changes: &mut Changes) -> bool {
    let mut has_changed = false;
    changes.waiting.clear();
    for (file, watched) in files {
        let stamp = Stamp::of(file);
        if watched.role == Role::Program && !stamp.is_some_and(|stamp| stamp.is_executable) {
            // Whatever comes back counts as new.
            watched.stamp = None;
            changes.waiting.extend(watched.users.iter().cloned());
        } else if stamp != watched.stamp {
            (watched.stamp, has_changed) = (stamp, true);
            changes.has_config |= watched.role == Role::Config;
            changes.tests.extend(watched.users.iter().cloned());
        }
    }
    has_changed
}
