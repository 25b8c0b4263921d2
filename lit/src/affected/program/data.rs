//! Data that symbols and relocations don't describe: strings, jump tables and the like.
//!
//! Such data has no recorded size, and may hold distances to other things. This module finds the
//! distances, and decides how far an unnamed object reaches.

use std::collections::BTreeSet;

use gimli::{BaseAddresses, CieOrFde, EhFrame, LittleEndian, UnwindSection};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::code::{Function, Reference};
use super::elf::{Incomparable, Kind, Section};
use super::memory::{Memory, Piece, Pointer, Target, file_of};

/// An address may point into the middle of an unnamed array. So an unnamed object is taken to go on
/// past other addresses that are in use, for at least this many bytes each way.
const LEAST_REACH: u64 = 256;

/// Where unnamed objects may begin and end.
#[derive(Debug)]
pub struct Layout {
    /// Each address in unnamed data that something refers to, in order.
    used: Vec<u64>,
    /// Those at which a string or a table of distances starts, and so another object ends.
    starts: BTreeSet<u64>,
}

impl Layout {
    /// Surveys the data, and adds the distances in it to the pointers of `memory`. Each function
    /// gains a reference to its exception table.
    pub fn survey(memory: &mut Memory, functions: &mut [Function]) -> Result<Self, Incomparable> {
        let exception_tables = exception_tables(memory)?;
        for &(function, address) in &exception_tables {
            let reference = Reference { address, size: 0 };
            functions[function].references.push(reference);
        }
        let from_code = functions.iter().flat_map(|function| &function.references);
        let from_data = memory.pointers.iter().filter_map(Pointer::address);
        let mut layout = Self {
            used: Vec::new(),
            starts: exception_tables.iter().map(|&(_, table)| table).collect(),
        };
        layout.add_uses(
            memory,
            from_code.map(|r| r.address).chain(from_data).collect(),
        );
        let mut found = layout.find_tables(memory, functions);
        for (_, table) in exception_tables {
            found.extend(caught_types(memory, table, layout.next_use(memory, table)));
        }
        layout.add_uses(memory, found.iter().filter_map(Pointer::address).collect());
        let others = layout.used.par_iter().filter(|&&a| !layout.is_start(a));
        layout.add_uses(memory, others.map(|&a| start_of_text(memory, a)).collect());
        let strings = layout.used.iter().filter(|&&a| starts_string(memory, a));
        layout.starts.extend(strings);
        memory.add_pointers(found);
        Ok(layout)
    }

    fn add_uses(&mut self, memory: &Memory, addresses: Vec<u64>) {
        let unnamed = addresses.into_par_iter().filter(|&a| is_unnamed(memory, a));
        self.used.par_extend(unnamed);
        self.used.par_sort_unstable();
        self.used.dedup();
    }

    /// Finds the entries of jump tables, and of the tables of strings that clang makes relative.
    fn find_tables(&mut self, memory: &Memory, functions: &[Function]) -> Vec<Pointer> {
        let users = memory.pieces.par_iter().zip(functions);
        let tables = users.flat_map_iter(|(user, function)| {
            let taken = function.references.iter().filter(|r| r.size == 0);
            taken.filter_map(|reference| self.table_at(memory, user, reference.address))
        });
        let tables: Vec<_> = tables.filter(|entries| !entries.is_empty()).collect();
        self.starts
            .extend(tables.iter().map(|entries| entries[0].at));
        tables.concat()
    }

    fn table_at(&self, memory: &Memory, user: &Piece, address: u64) -> Option<Vec<Pointer>> {
        if memory.kind_at(address)? != Kind::Constant {
            return None;
        }
        match memory.piece_at(address).map(|index| &memory.pieces[index]) {
            Some(named) => (is_relative_table(named) && named.start == address)
                .then(|| distances(memory, address, named.end, Some)),
            None => Some(self.unnamed_table(memory, user, address)),
        }
    }

    fn unnamed_table(&self, memory: &Memory, user: &Piece, table: u64) -> Vec<Pointer> {
        let end = self.next_use(memory, table);
        let cases = distances(memory, table, end, |target| {
            // A case that can't be reached may point just past the function.
            if target == user.start + user.size && user.size > 0 {
                return Some(target - 1);
            }
            let piece = &memory.pieces[memory.piece_at(target)?];
            let is_own = piece.start == user.start || piece.is_fragment || user.is_fragment;
            (piece.kind == Kind::Code && is_own).then_some(target)
        });
        if !cases.is_empty() {
            return cases;
        }
        // Plain numbers may lead to text by chance, so every entry must, and some to a whole word.
        let strings = distances(memory, table, end, |target| {
            let is_outside = !(table..end).contains(&target) && is_unnamed(memory, target);
            (is_outside && text_at(memory, target).is_some()).then_some(target)
        });
        let is_word = |entry: &&Pointer| {
            let text = entry.address().and_then(|address| text_at(memory, address));
            text.is_some_and(|text| text.len() > 1)
        };
        let rest = memory.bytes(table + 4 * strings.len() as u64, end);
        if strings.iter().filter(is_word).count() < 2 || rest.iter().any(|&byte| byte != 0) {
            return Vec::new();
        }
        strings
    }

    /// Where the unnamed object at `address` must be taken to start.
    pub fn start_of(&self, memory: &Memory, address: u64) -> u64 {
        let last_start = self.starts.range(..=address).next_back();
        let within_reach = self.used.partition_point(|&a| a + LEAST_REACH <= address);
        let limits = last_start
            .into_iter()
            .chain(self.used[..within_reach].last());
        let limit = limits.fold(previous_named(memory, address), |a, &b| a.max(b));
        // A table of distances is known to end with its last entry.
        let last_entry = memory
            .pointers_in(limit, address)
            .iter()
            .rfind(|p| p.width == 4);
        let start = last_entry.map_or(limit, |entry| entry.at + 4);
        // The padding before an object changes from link to link.
        let first_byte = memory
            .bytes(start, address)
            .iter()
            .position(|&byte| byte != 0);
        let first_pointer = memory.pointers_in(start, address).first().map(|p| p.at);
        let firsts = first_byte.map(|offset| start + offset as u64).into_iter();
        firsts.chain(first_pointer).fold(address, u64::min)
    }

    /// Where it must be taken to end.
    pub fn end_of(&self, memory: &Memory, address: u64) -> u64 {
        let next_start = self.starts.range(address + 1..).next();
        // Nothing points into the middle of a table of distances.
        let is_table = matches!(
            memory.pointers_in(address, address + 1),
            [Pointer { width: 4, .. }]
        );
        let reach = self.next_use(memory, address + if is_table { 0 } else { LEAST_REACH });
        (next_named(memory, address).min(reach)).min(next_start.copied().unwrap_or(u64::MAX))
    }

    /// Whether a string or a table of distances is known to start at `address`.
    pub fn is_start(&self, address: u64) -> bool {
        self.starts.contains(&address)
    }

    fn next_use(&self, memory: &Memory, address: u64) -> u64 {
        let next = self.used.get(self.used.partition_point(|&a| a <= address));
        next_named(memory, address).min(next.copied().unwrap_or(u64::MAX))
    }

    /// A hash of the strings that nothing is seen to use, whatever their order. Something may reach
    /// them in a way that is not understood here.
    pub fn stray_strings(&self, memory: &Memory) -> u64 {
        let mut sum = 0u64;
        for &start in &self.starts {
            let (Some(first), end) = (text_at(memory, start), self.next_use(memory, start)) else {
                continue;
            };
            let mut address = start + first.len() as u64 + 1;
            while let Some(text) = text_at(memory, address).filter(|_| address < end) {
                address += text.len() as u64 + 1;
                // A string that runs into a used address is part of what is used there.
                if text.len() > 1 && address <= end {
                    sum = sum.wrapping_add(xxh3_64(text));
                }
            }
        }
        sum
    }
}

/// The start of the section, or the end of the last piece if that comes later.
fn previous_named(memory: &Memory, address: u64) -> u64 {
    let section_start = memory.section_at(address).map_or(address, |s| s.start);
    let last = memory.pieces[..memory.piece_after(address)].last();
    last.map_or(section_start, |piece| piece.end.max(section_start))
}

/// The end of the section, or the start of the next piece if that comes first.
fn next_named(memory: &Memory, address: u64) -> u64 {
    let section_end = memory.section_at(address).map_or(u64::MAX, |s| s.end);
    let next = memory.pieces.get(memory.piece_after(address));
    next.map_or(section_end, |piece| piece.start.min(section_end))
}

/// Whether `address` is in data that no symbol covers.
pub fn is_unnamed(memory: &Memory, address: u64) -> bool {
    let kind = memory.kind_at(address);
    matches!(kind, Some(Kind::Constant | Kind::Variable | Kind::Startup))
        && memory.piece_at(address).is_none()
}

/// Whether clang has turned this array of pointers into one of distances.
fn is_relative_table(piece: &Piece) -> bool {
    piece.name.ends_with(b".rel") || piece.name.starts_with(b"reltable.")
}

/// The leading words from `table` to `end` that `accept` takes, as distances from `table`.
fn distances(
    memory: &Memory,
    table: u64,
    end: u64,
    accept: impl Fn(u64) -> Option<u64>,
) -> Vec<Pointer> {
    let entry = |(at, distance): (u64, i32)| {
        let target = accept(table.wrapping_add_signed(distance.into()))?;
        Some(distance_to(at, target))
    };
    words(memory, table, end).map_while(entry).collect()
}

fn distance_to(at: u64, target: u64) -> Pointer {
    Pointer {
        at,
        width: 4,
        target: Target::Address(target),
    }
}

/// Each word of four bytes from `start` to `end`, with its address.
fn words(memory: &Memory, start: u64, end: u64) -> impl Iterator<Item = (u64, i32)> {
    let (words, _) = memory.bytes(start, end).as_chunks();
    let values = words.iter().map(|word| i32::from_le_bytes(*word));
    (start..).step_by(4).zip(values)
}

/// The text from `address` to a NUL, if there is nothing else in between.
fn text_at(memory: &Memory, address: u64) -> Option<&[u8]> {
    let bytes = memory.bytes_from(address);
    let length = bytes.iter().position(|&byte| is_binary(byte.into()))?;
    (bytes[length] == 0 && str::from_utf8(&bytes[..length]).is_ok()).then_some(&bytes[..length])
}

fn is_binary(character: char) -> bool {
    character.is_ascii_control() && !"\t\n\r\x1b".contains(character)
}

/// The start of the string that `address` is in or at the end of; otherwise `address` itself.
///
/// GCC often takes only the address of a string's end, and subtracts the length.
fn start_of_text(memory: &Memory, address: u64) -> u64 {
    let floor = previous_named(memory, address);
    let last_word = memory
        .bytes(floor, address)
        .rsplit(|&byte| byte == 0)
        .next();
    let text = last_word.unwrap_or_default().utf8_chunks().last();
    let text = text
        .filter(|chunk| chunk.invalid().is_empty())
        .map_or("", |chunk| chunk.valid());
    match text_at(memory, address) {
        Some(_) => address - text.rsplit(is_binary).next().unwrap_or_default().len() as u64,
        None => address,
    }
}

fn starts_string(memory: &Memory, address: u64) -> bool {
    memory.bytes(address - 1, address) == [0]
        && text_at(memory, address).is_some_and(|text| !text.is_empty())
        && memory.pointers_in(address, address + 1).is_empty()
}

/// The index of each function that has an exception table, and the table's address.
fn exception_tables(memory: &Memory) -> Result<Vec<(usize, u64)>, Incomparable> {
    let unreadable = |error: gimli::Error| Incomparable::Unreadable(error.to_string());
    let mut tables = Vec::new();
    for frames in memory.sections.iter().filter(|s| s.kind == Kind::Frames) {
        let is_table = |s: &Section| {
            s.name == ".gcc_except_table" && file_of(s.start) == file_of(frames.start)
        };
        if !memory.sections.iter().any(is_table) {
            continue;
        }
        let section = EhFrame::new(&frames.bytes, LittleEndian);
        let bases = BaseAddresses::default().set_eh_frame(frames.start);
        let mut entries = section.entries(&bases);
        while let Some(entry) = entries.next().map_err(unreadable)? {
            let CieOrFde::Fde(entry) = entry else {
                continue;
            };
            let entry = entry.parse(EhFrame::cie_from_offset).map_err(unreadable)?;
            let function = memory.piece_at(entry.initial_address());
            tables.extend(function.zip(entry.lsda().map(gimli::Pointer::pointer)));
        }
    }
    Ok(tables)
}

/// The words of an exception table that lead to a pointer, as those that name a type do.
fn caught_types(memory: &Memory, table: u64, end: u64) -> impl Iterator<Item = Pointer> {
    words(memory, table.next_multiple_of(4), end).filter_map(|(at, distance)| {
        let target = at.wrapping_add_signed(distance.into());
        let is_variable = memory.kind_at(target)? == Kind::Variable;
        let is_pointer = is_variable && !memory.pointers_in(target, target + 1).is_empty();
        is_pointer.then(|| distance_to(at, target))
    })
}
