//! Plans the probes that show which functions a run enters.
//!
//! A probe replaces the first five bytes of a function with a jump to a thunk. The thunk sets the
//! function's flag, runs the displaced instructions, and jumps back. Probes are set once, in the
//! warm process, so a run pays for no signal and no copied page of code.

use iced_x86::{Code, Instruction, Mnemonic};

use super::code::{self, is_branch, is_padding};
use super::memory::{Memory, Piece, in_file};
use crate::warm::plan::{self, PAGE, Patch};

pub const JUMP_SIZE: u64 = plan::JUMP_SIZE as u64;

const JUMP: u8 = 0xe9;

/// Thunks start at multiples of this, as functions do, which suits the processor's decoder.
const ALIGNMENT: usize = 16;

/// The probes of one file. Its thunks come straight after its flags, which are a byte each.
pub struct Probes {
    flag_bytes: usize,
    thunks: Vec<u8>,
    /// Where `thunks` has a distance to something in the file.
    distances: Vec<u32>,
    patches: Vec<Patch>,
}

impl Probes {
    pub fn with_flags(count: usize) -> Self {
        Self {
            flag_bytes: count.max(1).next_multiple_of(PAGE),
            thunks: Vec::new(),
            distances: Vec::new(),
            patches: Vec::new(),
        }
    }

    /// How many flags the file has room for.
    pub fn flag_bytes(&self) -> usize {
        self.flag_bytes
    }

    /// Adds a probe that sets `flag`. Returns false if the function's start can't be moved.
    pub fn add(&mut self, memory: &Memory, piece: &Piece, flag: usize) -> bool {
        let bytes = memory.bytes(piece.start, piece.end);
        let (Some(&original), Ok(function)) =
            (bytes.first_chunk(), in_file(piece.start).try_into())
        else {
            return false;
        };
        let start = self.thunks.len().next_multiple_of(ALIGNMENT);
        let distances = self.distances.len();
        self.thunks.resize(start, 0xcc);
        let thunk = self.position();
        // mov byte [rip + flag], 1
        let to_flag = flag as i32 - (thunk as i32 + 7);
        self.thunks.extend([0xc6, 0x05]);
        self.thunks.extend(to_flag.to_le_bytes());
        self.thunks.push(1);
        let is_moved = self.move_start(bytes, in_file(piece.start)).is_some();
        if is_moved {
            self.patches.push(Patch {
                function,
                thunk,
                original,
            });
        } else {
            self.thunks.truncate(start);
            self.distances.truncate(distances);
        }
        is_moved
    }

    /// Copies the instructions that the jump overwrites, and adds the jump back.
    fn move_start(&mut self, bytes: &[u8], address: u64) -> Option<()> {
        let mut decoder = code::decoder(bytes, address);
        while decoder.position() < plan::JUMP_SIZE {
            let start = decoder.position();
            let instruction = decoder.decode();
            let encoded = &bytes[start..decoder.position()];
            if instruction.is_invalid() {
                return None;
            } else if is_branch(&instruction) || instruction.mnemonic() == Mnemonic::Call {
                self.move_branch(&instruction, encoded)?;
            } else if instruction.is_ip_rel_memory_operand() {
                let field = decoder.get_constant_offsets(&instruction);
                let (head, rest) = encoded.split_at(field.displacement_offset());
                self.emit(head, instruction.ip_rel_memory_address(), &rest[4..]);
            } else {
                self.thunks.extend(encoded);
            }
            if matches!(instruction.mnemonic(), Mnemonic::Ret | Mnemonic::Jmp) {
                // Anything but padding after this is reached in a way that the probe would spoil.
                let end = address + JUMP_SIZE;
                let mut rest = decoder.iter().take_while(|next| next.ip() < end);
                return rest.all(|next| is_padding(&next)).then_some(());
            }
        }
        self.emit(&[JUMP], decoder.ip(), &[]);
        Some(())
    }

    fn move_branch(&mut self, instruction: &Instruction, encoded: &[u8]) -> Option<()> {
        let target = instruction.near_branch64();
        match (instruction.code(), encoded) {
            (Code::Jmp_rel8_64 | Code::Jmp_rel32_64, _) => self.emit(&[JUMP], target, &[]),
            (_, &[opcode @ 0x70..=0x7f, _]) => self.emit(&[0x0f, opcode + 0x10], target, &[]),
            (_, &[0x0f, opcode @ 0x80..=0x8f, ..]) => self.emit(&[0x0f, opcode], target, &[]),
            // The callee must return to the function itself, or no stack could be unwound there.
            (Code::Call_rel32_64, _) => {
                // push rax; push rax; lea rax, [next]; mov [rsp + 8], rax; pop rax; jmp target
                self.emit(&[0x50, 0x50, 0x48, 0x8d, 0x05], instruction.next_ip(), &[]);
                self.emit(&[0x48, 0x89, 0x44, 0x24, 0x08, 0x58, JUMP], target, &[]);
            }
            _ => return None,
        }
        Some(())
    }

    /// Adds an instruction that has the distance to `target` between `head` and `tail`.
    fn emit(&mut self, head: &[u8], target: u64, tail: &[u8]) {
        self.thunks.extend(head);
        self.distances.push(self.position());
        let end = self.position() + 4 + tail.len() as u32;
        self.thunks
            .extend((target as u32).wrapping_sub(end).to_le_bytes());
        self.thunks.extend(tail);
    }

    /// Where the next byte of a thunk goes, counted from the first flag.
    fn position(&self) -> u32 {
        (self.flag_bytes + self.thunks.len()) as u32
    }

    /// Adds these probes to `plan`, for the file that the loader calls `path`.
    pub fn write(&self, path: &[u8], plan: &mut Vec<u8>) {
        let distances: Vec<_> = self.distances.iter().map(|d| d.to_le_bytes()).collect();
        let patches: Vec<_> = self.patches.iter().map(Patch::to_bytes).collect();
        let file = plan::File {
            path,
            flag_bytes: self.flag_bytes,
            thunks: &self.thunks,
            distances: &distances,
            patches: &patches,
        };
        file.write(|bytes| plan.extend(bytes));
    }
}
