//! Programs that are linked at a fixed address, where no relocation tells a pointer from a number.
//!
//! LLVM compiles its code as position-independent even then. Such code keeps pointers only in
//! sections that the loader could write, and has an address in an instruction only where the linker
//! has put in that of a symbol. Any number there that could be an address is taken for one, which
//! at worst makes a line run.

use iced_x86::{Instruction, Mnemonic, OpKind};

use super::elf::{Incomparable, Kind, Section};
use super::memory::{Memory, Piece, Pointer, Target};

/// Fails unless the program's tables of virtual functions show that it was compiled that way.
pub fn check_position_independent(memory: &Memory) -> Result<(), Incomparable> {
    // One that starts with a relocation is a copy of a library's.
    let is_vtable = |&&Piece {
                         ref name, start, ..
                     }: &&Piece| {
        name.starts_with(b"_ZTV")
            && memory.is_fixed(start)
            && memory.pointers_in(start, start + 1).is_empty()
    };
    let vtables = memory.pieces.iter().filter(is_vtable);
    let mut sections = vtables
        .filter_map(|p| memory.section_at(p.start))
        .peekable();
    match sections.peek().is_some() && sections.all(|section| section.is_writable) {
        true => Ok(()),
        false => Err(Incomparable::NotPositionIndependent),
    }
}

/// Whether an instruction uses the program's data by its address, as only other code does.
pub fn is_absolute(memory: &Memory, instruction: &Instruction) -> bool {
    let address = instruction.memory_displacement64();
    instruction.mnemonic() != Mnemonic::Lea
        && instruction.op_kinds().any(|kind| kind == OpKind::Memory)
        && memory.is_fixed(address)
        && memory
            .section_at(address)
            .is_some_and(|section| section.kind != Kind::Code)
}

/// The words of the program's data that may be pointers, though no relocation says so.
pub fn pointers(memory: &Memory) -> Vec<Pointer> {
    let holds_pointers = |s: &&Section| s.is_writable && memory.is_fixed(s.start);
    let words = memory.sections.iter().filter(holds_pointers).flat_map(|s| {
        let start = s.start.next_multiple_of(8);
        let (words, _) = memory.bytes(start, s.end).as_chunks();
        (start..).step_by(8).zip(words)
    });
    let pointer = |(at, word): (u64, &[u8; 8])| {
        let address = Some(u64::from_le_bytes(*word)).filter(|&a| memory.is_fixed(a))?;
        let is_plausible =
            memory.section_at(address)?.kind != Kind::Code || is_symbol(memory, address);
        (is_plausible && memory.pointers_in(at, at + 8).is_empty()).then_some(Pointer {
            at,
            width: 8,
            target: Target::Address(address),
        })
    };
    words.filter_map(pointer).collect()
}

/// Whether a number in an instruction is the address of a symbol, or of an imported function's stub.
pub fn is_symbol(memory: &Memory, number: u64) -> bool {
    let is_start = |index: usize| memory.pieces[index].start == number;
    let is_stub = |section: &Section| section.kind == Kind::Stubs;
    memory.is_fixed(number)
        && (memory.piece_at(number).is_some_and(is_start)
            || memory.section_at(number).is_some_and(is_stub))
}
