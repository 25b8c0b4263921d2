//! A program and its libraries as one address space, cut into functions and named data.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use object::elf;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::elf::{Elf, Incomparable, Kind, Relocation, Section, Symbol};
use super::fixed;

/// An address has the number of its file above this many bits.
const FILE_BITS: u32 = 40;

pub fn file_of(address: u64) -> usize {
    (address >> FILE_BITS) as usize
}

/// The address as its own file gives it.
pub fn in_file(address: u64) -> u64 {
    address & ((1 << FILE_BITS) - 1)
}

/// A function, or data that has a symbol.
#[derive(Debug)]
pub struct Piece {
    pub name: Box<[u8]>,
    /// A hash of the name and the file's name.
    pub id: u64,
    pub start: u64,
    /// As the symbol gives it.
    pub size: u64,
    /// For a function, where the next one starts.
    pub end: u64,
    pub kind: Kind,
    /// Another piece has the same `id`, as static functions of two source files may.
    pub has_namesake: bool,
    /// A compiler has split it off a function, which jumps to it.
    pub is_fragment: bool,
    /// It may run before probes can be set, or may not be a function at all.
    pub is_unprobeable: bool,
}

impl Piece {
    /// Whether runs are noted to enter it. Otherwise it counts as part of whatever refers to it.
    pub fn stands_alone(&self) -> bool {
        self.kind == Kind::Code && !self.has_namesake && !self.is_fragment
    }
}

/// An address that is stored in data.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub at: u64,
    /// How many bytes hold it.
    pub width: u8,
    pub target: Target,
}

impl Pointer {
    /// What it points to, if that is in one of the files.
    pub fn address(&self) -> Option<u64> {
        match self.target {
            Target::Address(address) => Some(address),
            Target::Import(..) => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Target {
    Address(u64),
    /// Something that is known only by name, and a hash of how it is referred to.
    Import(Arc<[u8]>, u64),
}

#[derive(Debug, Default)]
pub struct Memory {
    /// These three are in order of address.
    pub sections: Vec<Section>,
    pub pieces: Vec<Piece>,
    pub pointers: Vec<Pointer>,
    /// Each exported name, with its addresses in the order that the loader searches.
    pub exports: FxHashMap<Box<[u8]>, Vec<u64>>,
    /// The start of each piece, apart so that a search stays in the cache.
    starts: Vec<u64>,
    /// The program's addresses, if it is linked at fixed ones.
    fixed: Range<u64>,
}

impl Memory {
    /// Reads `files`, which are in the order that the loader searches them.
    pub fn load(files: &[(&Path, Elf)]) -> Result<Self, Incomparable> {
        let (mut memory, mut links) = (Self::default(), Vec::new());
        for (base, (path, elf)) in (0..).map(|index: u64| index << FILE_BITS).zip(files) {
            for mut section in elf.sections()? {
                section.start = base + in_file(section.start);
                section.end = base + in_file(section.end);
                memory.sections.push(section);
            }
            memory.sections.sort_by_key(|section| section.start);
            let file_name = path.file_name().unwrap_or_default().as_encoded_bytes();
            memory.add_pieces(base, xxh3_64(file_name), elf.symbols()?);
            let dynamic = elf.dynamic_symbols()?;
            for symbol in dynamic.iter().filter(|symbol| has_address(symbol)) {
                let addresses = memory.exports.entry(symbol.name.clone()).or_default();
                addresses.push(base + symbol.start);
            }
            links.push((base, dynamic, elf.relocations()?));
        }
        for (base, dynamic, relocations) in &links {
            for relocation in relocations {
                let pointer = memory.resolve(*base, relocation, dynamic);
                memory.pointers.push(pointer);
            }
        }
        memory.pointers.sort_by_key(|pointer| pointer.at);
        memory.starts = memory.pieces.iter().map(|piece| piece.start).collect();
        memory.mark_namesakes();
        if files[0].1.is_fixed() {
            let own = memory.sections.iter().filter(|s| file_of(s.start) == 0);
            let (start, end) = (own.clone().map(|s| s.start).min(), own.map(|s| s.end).max());
            memory.fixed = start.unwrap_or_default()..end.unwrap_or_default();
            fixed::check_position_independent(&memory)?;
            memory.add_pointers(fixed::pointers(&memory));
        }
        Ok(memory)
    }

    fn add_pieces(&mut self, base: u64, file_id: u64, mut symbols: Vec<Symbol>) {
        symbols.retain(|symbol| has_address(symbol) && symbol.kind != elf::STT_NOTYPE);
        // Every byte of code must belong to some piece.
        let code = self.sections.iter();
        let code = code.filter(|section| section.start >= base && section.kind == Kind::Code);
        symbols.extend(code.map(|section| Symbol {
            name: format!("~{}", section.name).into_bytes().into(),
            start: in_file(section.start),
            size: 0,
            kind: elf::STT_NOTYPE,
            is_defined: true,
            is_weak: false,
        }));
        // Of several names for one address, the same one must win in every link.
        symbols.par_sort_unstable_by(|a, b| {
            (a.start, b.size, &a.name).cmp(&(b.start, a.size, &b.name))
        });
        for symbol in symbols {
            let start = base + in_file(symbol.start);
            let Some(&Section { kind, end, .. }) = self.section_at(start) else {
                continue;
            };
            let end = match kind {
                Kind::Code => end,
                Kind::Stubs | Kind::Frames => continue,
                _ if symbol.size == 0 => continue,
                _ => start.saturating_add(symbol.size).min(end),
            };
            match self.pieces.last_mut().filter(|last| start < last.end) {
                Some(last) if kind == Kind::Code && last.start < start => last.end = start,
                Some(last) => {
                    last.end = last.end.max(end);
                    last.is_unprobeable |= symbol.kind == elf::STT_GNU_IFUNC;
                    continue;
                }
                None => {}
            }
            self.pieces.push(Piece {
                id: xxh3_64_with_seed(&symbol.name, file_id),
                is_fragment: is_fragment(&symbol.name),
                name: symbol.name,
                start,
                size: symbol.size,
                end,
                kind,
                has_namesake: false,
                is_unprobeable: symbol.kind != elf::STT_FUNC,
            });
        }
    }

    fn mark_namesakes(&mut self) {
        let mut first = FxHashMap::default();
        for index in 0..self.pieces.len() {
            if let Some(other) = first.insert(self.pieces[index].id, index) {
                self.pieces[other].has_namesake = true;
                self.pieces[index].has_namesake = true;
            }
        }
    }

    /// Finds what a relocation points to, as the loader would.
    fn resolve(&self, base: u64, relocation: &Relocation, dynamic: &[Symbol]) -> Pointer {
        let at = base + in_file(relocation.at);
        let in_place = || Some(i64::from_le_bytes(*self.bytes_from(at).first_chunk()?));
        let addend = relocation.addend.or_else(in_place).unwrap_or_default();
        let name = dynamic.get(relocation.symbol).map_or(&[][..], |s| &s.name);
        let mut definitions = self.exports.get(name).into_iter().flatten().copied();
        let definition = match relocation.kind {
            elf::R_X86_64_RELATIVE | elf::R_X86_64_IRELATIVE => Some(base),
            elf::R_X86_64_COPY => definitions.find(|&address| address != at),
            _ => definitions.next(),
        };
        let import = || {
            let manner = crate::affected::hash((relocation.kind, addend));
            Target::Import(name.into(), manner)
        };
        let address = |start: u64| Target::Address(start.wrapping_add_signed(addend));
        Pointer {
            at,
            width: 8,
            target: definition.map_or_else(import, address),
        }
    }

    /// Adds pointers, but for those at the place of one that is known.
    pub fn add_pointers(&mut self, mut pointers: Vec<Pointer>) {
        self.pointers.append(&mut pointers);
        self.pointers.sort_by_key(|pointer| pointer.at);
        self.pointers.dedup_by_key(|pointer| pointer.at);
    }

    /// Whether `address` lies in a program that is linked at a fixed address.
    pub fn is_fixed(&self, address: u64) -> bool {
        self.fixed.contains(&address)
    }

    pub fn section_at(&self, address: u64) -> Option<&Section> {
        let after = self.sections.partition_point(|s| s.start <= address);
        self.sections[..after].last().filter(|s| address < s.end)
    }

    pub fn kind_at(&self, address: u64) -> Option<Kind> {
        self.section_at(address).map(|section| section.kind)
    }

    /// The index of the first piece that starts after `address`.
    pub fn piece_after(&self, address: u64) -> usize {
        self.starts.partition_point(|&start| start <= address)
    }

    /// The index of the piece that holds `address`.
    pub fn piece_at(&self, address: u64) -> Option<usize> {
        let index = self.piece_after(address).checked_sub(1)?;
        (address < self.pieces[index].end).then_some(index)
    }

    /// The stored bytes from `address` to the end of its section.
    pub fn bytes_from(&self, address: u64) -> &[u8] {
        let section = self.section_at(address);
        let bytes = section.and_then(|s| s.bytes.get((address - s.start) as usize..));
        bytes.unwrap_or_default()
    }

    /// The stored bytes from `start` to `end`, as far as the section goes.
    pub fn bytes(&self, start: u64, end: u64) -> &[u8] {
        let bytes = self.bytes_from(start);
        &bytes[..bytes.len().min(end.saturating_sub(start) as usize)]
    }

    /// The pointers that start from `start` to `end`.
    pub fn pointers_in(&self, start: u64, end: u64) -> &[Pointer] {
        let rest = &self.pointers[self.pointers.partition_point(|p| p.at < start)..];
        &rest[..rest.iter().take_while(|p| p.at < end).count()]
    }

    /// The name of the function at `address`, or of the one that the word there points to.
    pub fn callee(&self, address: u64) -> Option<&[u8]> {
        let function = match self.pointers_in(address, address.saturating_add(1)) {
            [] => address,
            [pointer, ..] => match &pointer.target {
                Target::Import(name, _) => return Some(name),
                Target::Address(function) => *function,
            },
        };
        Some(&self.pieces[self.piece_at(function)?].name)
    }
}

fn is_fragment(name: &[u8]) -> bool {
    let suffix = name.find_byte(b'.').map(|dot| &name[dot..]);
    suffix.is_some_and(|suffix| suffix.contains_str(".cold") || suffix.contains_str(".__part."))
}

/// Thread-local symbols have offsets instead.
fn has_address(symbol: &Symbol) -> bool {
    let has_none = [elf::STT_TLS, elf::STT_FILE, elf::STT_SECTION];
    symbol.is_defined && !has_none.contains(&symbol.kind)
}
