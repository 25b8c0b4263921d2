//! Takes a linked program apart into functions, each with a fingerprint and a probe.
//!
//! The stages are [`elf`] and [`memory`], which read the files; [`code`] and [`data`], which find
//! every reference; [`nodes`] and [`graph`], which give the fingerprints; and [`probes`].

mod code;
mod data;
mod elf;
mod fixed;
mod graph;
mod memory;
mod nodes;
mod probes;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub use self::elf::{Elf, Incomparable};

use self::code::Function;
use self::elf::{Kind, Symbol};
use self::memory::{Memory, file_of};
use self::probes::Probes;
use super::hash;

/// The C library's ways to start another program.
#[rustfmt::skip]
pub const STARTS_PROGRAM: [&[u8]; 11] = [
    b"execl", b"execle", b"execlp", b"execv", b"execve", b"execvp", b"execvpe", b"fexecve",
    b"posix_spawn", b"posix_spawnp", b"system",
];

/// Its other ways to run code that has no probes.
const RUNS_OTHER_CODE: [&[u8]; 4] = [b"popen", b"dlopen", b"dlmopen", b"dlsym"];

/// Whether a call of the imported function `name` may run code that has no probes.
fn escapes(name: &[u8]) -> bool {
    STARTS_PROGRAM.contains(&name) || RUNS_OTHER_CODE.contains(&name)
}

/// A function that runs can be noted to enter.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    /// See [`name_key`].
    pub name: u32,
    #[serde(with = "postcard::fixint::le")]
    pub fingerprint: u64,
    /// As `fingerprint`, but it also changes with the line numbers of assertions.
    #[serde(with = "postcard::fixint::le")]
    pub exact: u64,
    /// It starts a program or loads a library, whose code is not traced.
    pub escapes: bool,
}

/// One link of a program, with those of its libraries that can be compared.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Program {
    /// By the number of their flag. A few numbers are unused.
    pub entries: Vec<Entry>,
    /// The flags of the functions that can't have a probe. Every run counts as entering them.
    pub unprobed: Vec<u32>,
    /// The fingerprint of what every run depends on, such as the list of static initialisers.
    pub startup: u64,
    /// The index of each library that was not analysed, and why. Every run depends on all of it.
    pub left_out: Vec<(usize, Incomparable)>,
    /// The probes, as the warm server reads them.
    pub plan: Vec<u8>,
}

impl Program {
    /// Analyses `files`: a program, and then its libraries in the order that the loader gives.
    pub fn analyse(files: &[PathBuf]) -> Result<Self, Incomparable> {
        let (mut program, mut compared, mut foreign) = (Self::default(), Vec::new(), Vec::new());
        for (index, path) in files.iter().enumerate() {
            let elf = Elf::open(path)?;
            match elf
                .check_comparable()
                .and_then(|()| check_not_runtime(path))
            {
                Ok(()) => compared.push((path.as_path(), elf)),
                Err(reason) if index == 0 => return Err(reason),
                Err(reason) => {
                    program.left_out.push((index, reason));
                    foreign.extend(elf.dynamic_symbols()?);
                }
            }
        }
        let mut memory = Memory::load(&compared)?;
        let scan = |piece: &memory::Piece| match piece.kind {
            Kind::Code => code::scan(&memory, piece),
            _ => Ok(Function::default()),
        };
        let functions: Result<Vec<_>, _> = memory.pieces.par_iter().map(scan).collect();
        let mut functions = functions?;
        let layout = data::Layout::survey(&mut memory, &mut functions)?;
        let exported = foreign.iter().filter_map(|s| memory.exports.get(&s.name));
        let exported: Vec<u64> = exported.flatten().copied().collect();
        let builder = nodes::Builder {
            memory: &memory,
            layout: &layout,
        };
        let fingerprints = graph::fingerprints(builder, &functions, &exported);
        program.startup = hash((fingerprints.startup, missing_symbols(&compared, &foreign)?));
        for (file, (path, _)) in compared.iter().enumerate() {
            let probes = program.add_file(file, &memory, &functions, &fingerprints);
            // The loader has no name for the program itself.
            let path = if file == 0 { Path::new("") } else { path };
            probes.write(path.as_os_str().as_encoded_bytes(), &mut program.plan);
        }
        Ok(program)
    }

    fn add_file(
        &mut self,
        file: usize,
        memory: &Memory,
        functions: &[Function],
        fingerprints: &graph::Fingerprints,
    ) -> Probes {
        let pieces = memory.pieces.iter().enumerate();
        let pieces = pieces.filter(|(_, p)| file_of(p.start) == file && p.stands_alone());
        let pieces: Vec<_> = pieces.collect();
        let (first, mut probes) = (self.entries.len(), Probes::with_flags(pieces.len()));
        for (flag, (index, piece)) in pieces.into_iter().enumerate() {
            let is_reentered = functions[index].reenters || fingerprints.reentered.contains(&index);
            if piece.is_unprobeable || is_reentered || !probes.add(memory, piece, flag) {
                self.unprobed.push((first + flag) as u32);
            }
            self.entries.push(Entry {
                name: name_key(&piece.name),
                fingerprint: fingerprints.plain[index],
                exact: fingerprints.exact[index],
                escapes: fingerprints.escapes[index],
            });
        }
        self.entries
            .resize(first + probes.flag_bytes(), Entry::default());
        probes
    }
}

/// The names that the files import and none defines. One of these may keep the program from starting.
fn missing_symbols(
    compared: &[(&Path, Elf)],
    foreign: &[Symbol],
) -> Result<BTreeSet<Box<[u8]>>, Incomparable> {
    let mut own = Vec::new();
    for (_, elf) in compared {
        own.extend(elf.dynamic_symbols()?);
    }
    let symbols = own.iter().chain(foreign);
    let defined = FxHashSet::from_iter(symbols.clone().filter(|s| s.is_defined).map(|s| &s.name));
    let missing = symbols.filter(|s| !s.is_weak && !defined.contains(&s.name));
    Ok(missing.map(|symbol| symbol.name.clone()).collect())
}

/// The C runtime gets no probes: the warm server itself runs on it.
fn check_not_runtime(path: &Path) -> Result<(), Incomparable> {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let runtime = [
        "ld-linux",
        "libc.",
        "libdl.",
        "libm.",
        "libpthread.",
        "libgcc_s.",
    ];
    match (runtime.iter()).any(|start| name.starts_with(start.as_bytes())) {
        true => Err(Incomparable::Runtime),
        false => Ok(()),
    }
}

/// A hash of two hashes, in this order.
fn mix(first: u64, second: u64) -> u64 {
    xxh3_64([first.to_le_bytes(), second.to_le_bytes()].as_flattened())
}

/// A short stand-in for a function's name, by which to find the function again.
pub fn name_key(name: &[u8]) -> u32 {
    xxh3_64(name) as u32
}

/// The readable names of those functions in `files` that have one of `keys`, in order.
pub fn names(files: &[PathBuf], keys: &FxHashSet<u32>) -> Vec<String> {
    let symbols = files
        .iter()
        .flat_map(|path| Elf::open(path).and_then(|elf| elf.symbols()));
    let wanted = symbols.flatten().map(|symbol| symbol.name);
    let wanted = wanted.filter(|name| keys.contains(&name_key(name)));
    let mut names: Vec<String> = wanted.map(|name| demangle(&name)).collect();
    names.sort();
    names.dedup();
    names
}

fn demangle(name: &[u8]) -> String {
    let options = cpp_demangle::DemangleOptions::new();
    let options = options.no_params().no_return_type();
    let symbol = cpp_demangle::Symbol::new(name).ok();
    let readable = symbol.and_then(|symbol| symbol.demangle_with_options(&options).ok());
    let readable = readable.unwrap_or_else(|| String::from_utf8_lossy(name).into_owned());
    match readable.strip_prefix("_GLOBAL__sub_I_") {
        Some(file) => format!("the static initialiser of {file}"),
        None => (readable.replace("llvm::", "")).replace("(anonymous namespace)::", ""),
    }
}
