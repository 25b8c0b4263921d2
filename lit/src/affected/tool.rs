//! A program that RUN lines start, as it is now: its files, and the parts that a run can depend on.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;
use rustix::fs::Access;
use serde::{Deserialize, Serialize};

use super::hash;
use super::program::{self, Elf, Incomparable, Program};
use super::reasons::Reason;
use super::store::Store;
use crate::test::Test;
use crate::warm::{self, Footprint, Probes};

/// LLVM's `report_fatal_error`, which never returns. A run that enters it failed no assertion.
const FATAL_ERROR: &[u8] = b"_ZN4llvm18report_fatal_errorERKNS_5TwineEb";

/// A file system's clock may stand still for this long.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// A smaller program that can start another may be just a wrapper around it.
const LARGEST_WRAPPER: u64 = 16 << 20;

/// One state of one part of a tool. A line can be skipped while its tools have all that it used.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Version {
    #[serde(with = "postcard::fixint::le")]
    pub fingerprint: u64,
    pub part: Part,
}

/// What a [`Version`] is of. This only serves to explain a change, and the first kinds explain most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Part {
    /// Code that was not traced. No tool has this version.
    Escape,
    /// Which files are loaded.
    Libraries,
    /// The whole of the file with this index.
    File(usize),
    Startup,
    /// By the key of its name.
    Function(#[serde(with = "postcard::fixint::le")] u32),
}

#[derive(Debug)]
pub struct Tool {
    /// The program and then its libraries.
    files: Vec<PathBuf>,
    stamps: Vec<u64>,
    /// The analysis, or why there is none.
    program: Result<Program, String>,
    pub probes: Option<Arc<Probes>>,
    /// It may do its work by starting another program.
    may_be_wrapper: bool,
    fingerprints: FxHashSet<u64>,
}

impl Tool {
    /// Looks at the program `path`, as `test` would start it. `is_warm` says whether it may be kept
    /// warm, without which it can't be traced.
    pub fn load(path: &Path, test: &Test, is_warm: bool, store: Store) -> Result<Self, Reason> {
        let unfollowed = |why: String| Reason::Unfollowed(path.into(), why);
        let not_elf = |_| unfollowed("it is a script, or not a 64-bit ELF file".into());
        let elf = Elf::open(path).map_err(not_elf)?;
        rustix::fs::access(path, Access::EXEC_OK).map_err(|error| unfollowed(error.to_string()))?;
        let mut files = vec![path.to_owned()];
        files.extend(libraries(path, &elf, test).map_err(|error| unfollowed(error.to_string()))?);
        let stamps: io::Result<Vec<u64>> = files.iter().map(|file| stamp(file)).collect();
        let stamps = stamps.map_err(|error| unfollowed(error.to_string()))?;
        let listed = warm::check_listed(path, &test.config.warm);
        let mut program = match (elf.check_comparable(), is_warm, listed) {
            (Err(reason), ..) => Err(reason.to_string()),
            (_, false, _) => Err(warm::Cold::TurnedOff.to_string()),
            (.., Err(reason)) => Err(reason.to_string()),
            _ => analysis(&files, &stamps, test, store).map_err(|reason| reason.to_string()),
        };
        let probes = program.as_mut().ok().map(|program| Probes {
            id: hash((&files, &stamps)),
            plan: std::mem::take(&mut program.plan),
        });
        let mut tool = Self {
            may_be_wrapper: may_be_wrapper(path, &elf),
            files,
            stamps,
            program,
            probes: probes.map(Arc::new),
            fingerprints: FxHashSet::default(),
        };
        let program = tool.program.iter();
        let entries = program.clone().flat_map(|program| &program.entries);
        let functions = entries.flat_map(|entry| [entry.fingerprint, entry.exact]);
        let files = tool.whole_files(|_| true).map(|file| file.fingerprint);
        tool.fingerprints = (functions.chain(files))
            .chain(program.map(|program| program.startup))
            .collect();
        Ok(tool)
    }

    pub fn path(&self) -> &Path {
        &self.files[0]
    }

    /// The [`stamp`] of the program's own file.
    pub fn stamp(&self) -> u64 {
        self.stamps[0]
    }

    pub fn has(&self, version: &Version) -> bool {
        version.part != Part::Escape && self.fingerprints.contains(&version.fingerprint)
    }

    /// Whether its files are still those that were looked at.
    pub fn is_unchanged(&self) -> bool {
        let mut files = self.files.iter().zip(&self.stamps);
        files.all(|(file, &then)| stamp(file).is_ok_and(|now| now == then))
    }

    /// All that one run depended on. Without a footprint that is every byte of every file.
    pub fn used_by(&self, footprint: Option<&Footprint>) -> Vec<Version> {
        let escape = Version {
            fingerprint: 0,
            part: Part::Escape,
        };
        let (Ok(program), Some(footprint)) = (&self.program, footprint) else {
            let whole = self.whole_files(|_| true);
            return whole.chain(self.may_be_wrapper.then_some(escape)).collect();
        };
        let left_out = |index| program.left_out.iter().any(|&(file, _)| file == index);
        let mut used: Vec<_> = self.whole_files(left_out).collect();
        used.push(Version {
            fingerprint: program.startup,
            part: Part::Startup,
        });
        let fatal_error = program::name_key(FATAL_ERROR);
        let mut entered = footprint
            .flags
            .iter()
            .filter_map(|&flag| program.entries.get(flag as usize));
        let may_have_asserted =
            footprint.has_crashed && !entered.any(|entry| entry.name == fatal_error);
        let flags = footprint.flags.iter().chain(&program.unprobed);
        for entry in flags.filter_map(|&flag| program.entries.get(flag as usize)) {
            used.extend(entry.escapes.then_some(escape));
            used.push(Version {
                // A failed assertion prints its line number.
                fingerprint: match may_have_asserted {
                    true => entry.exact,
                    false => entry.fingerprint,
                },
                part: Part::Function(entry.name),
            });
        }
        used
    }

    /// The list of files, and those of them whose index is `wanted`.
    fn whole_files(&self, wanted: impl Fn(usize) -> bool) -> impl Iterator<Item = Version> {
        let file = |index: usize| Version {
            fingerprint: hash((&self.files[index], self.stamps[index])),
            part: Part::File(index),
        };
        let list = Version {
            fingerprint: hash(&self.files),
            part: Part::Libraries,
        };
        let indices = (0..self.files.len()).filter(move |&index| wanted(index));
        indices.map(file).chain([list])
    }

    /// Says what it means that a version of `part` is gone.
    pub fn explain(&self, part: Part) -> Reason {
        let path = self.path().to_owned();
        match part {
            Part::Escape => Reason::Escaped(path),
            Part::File(index) if index < self.files.len() => {
                Reason::File(self.files[index].clone(), self.obstacle(index))
            }
            Part::Libraries | Part::File(_) => Reason::Libraries(path),
            _ if self.program.is_err() => Reason::File(path, self.obstacle(0)),
            Part::Startup => Reason::Startup(path),
            Part::Function(_) => Reason::Functions(path),
        }
    }

    /// Why a run depended on the whole of a file.
    fn obstacle(&self, index: usize) -> String {
        let program = match &self.program {
            Err(reason) if index == 0 => return reason.clone(),
            Err(_) => return "the program that loads it is not traced".into(),
            Ok(program) => program,
        };
        match program.left_out.iter().find(|&&(file, _)| file == index) {
            Some((_, reason)) => reason.to_string(),
            None => "the line did not run it as a warm tool".into(),
        }
    }

    /// The readable names of the functions with these keys.
    pub fn names(&self, keys: &FxHashSet<u32>) -> Vec<String> {
        program::names(&self.files, keys)
    }
}

/// Analyses `files`, unless that was done when they had the same stamps.
fn analysis(
    files: &[PathBuf],
    stamps: &[u64],
    test: &Test,
    store: Store,
) -> Result<Program, Incomparable> {
    let cache = Store::path(&test.suite, "tool", &files[0]);
    let key = hash((files, stamps));
    if let Ok((cached, program)) = store.read::<(u64, Program)>(&cache)
        && cached == key
    {
        return Ok(program);
    }
    let program = in_own_pool(|| Program::analyse(files))?;
    // Without the cache the next run is only slower. A file that changed meanwhile has a new stamp.
    let _ = store.write(&cache, &(key, &program));
    Ok(program)
}

/// Does `work` on as many new threads as the run has, which are mostly waiting for it.
///
/// A worker of the run can't wait for a pool itself: it would take other work in the meantime.
fn in_own_pool<T: Send>(
    work: impl FnOnce() -> Result<T, Incomparable> + Send,
) -> Result<T, Incomparable> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
    let pool = pool.build().map_err(io::Error::other)?;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, || pool.install(work))?;
        let panicked = |_| Incomparable::Unreadable("its contents make no sense".into());
        thread.join().map_err(panicked)?
    })
}

/// Asks the program's loader which libraries it would load. That runs none of their code.
fn libraries(path: &Path, elf: &Elf, test: &Test) -> io::Result<Vec<PathBuf>> {
    let Some(loader) = elf.interpreter().map_err(io::Error::other)? else {
        return Ok(Vec::new());
    };
    // `$ORIGIN` is the folder of the file itself, not of a link to it.
    let listing = Command::new(OsStr::from_bytes(loader))
        .arg("--list")
        .arg(fs::canonicalize(path)?)
        .env_clear()
        .envs(test.config.environment.iter())
        .current_dir(search_folder(test))
        .stdin(Stdio::null())
        .output()?;
    if !listing.status.success() {
        return Err(io::Error::other("its libraries can't be listed"));
    }
    // Lines read `name => path (address)` or `path (address)`. The kernel's own has no path.
    let paths = listing.stdout.lines().filter_map(|line| {
        let (names, _address) = line.trim_start().rsplit_once_str(" (")?;
        let path = names.split_once_str(" => ").map_or(names, |(_, path)| path);
        let is_kernels = path.starts_with(b"linux-vdso") || path.starts_with(b"linux-gate");
        (!is_kernels).then(|| PathBuf::from(OsStr::from_bytes(path)))
    });
    let absolute = |path: PathBuf| match path.is_absolute() {
        true => Ok(path),
        false => Err(io::Error::other("it finds a library by a relative path")),
    };
    paths.map(absolute).collect()
}

/// Where a relative entry of a search path starts. An exec folder that is not there yet is empty.
fn search_folder(test: &Test) -> PathBuf {
    (Some(test.exec_dir()).filter(|folder| folder.is_dir())).unwrap_or_else(|| "/".into())
}

fn may_be_wrapper(path: &Path, elf: &Elf) -> bool {
    let starts_program = |name: &[u8]| program::STARTS_PROGRAM.contains(&name);
    let can_start = match (elf.interpreter(), elf.dynamic_symbols()) {
        (Ok(Some(_)), Ok(symbols)) => symbols.iter().any(|symbol| starts_program(&symbol.name)),
        // A static program's calls can't be seen.
        _ => true,
    };
    can_start && !fs::metadata(path).is_ok_and(|file| file.len() > LARGEST_WRAPPER)
}

/// A number that differs after any change to a file, even one that keeps its size and date.
pub fn stamp(path: &Path) -> io::Result<u64> {
    let mut file = fs::metadata(path)?;
    let changed = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    // A second change within the same tick would leave the stamp as it is.
    if ((SystemTime::UNIX_EPOCH + changed).elapsed()).is_ok_and(|age| age < CLOCK_TICK) {
        std::thread::sleep(CLOCK_TICK);
        file = fs::metadata(path)?;
    }
    let changed = (file.ctime(), file.ctime_nsec());
    Ok(hash((file.ino(), file.len(), changed)))
}
