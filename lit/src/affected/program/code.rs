//! Decodes a function, and separates its instructions from the addresses in them.

use iced_x86::{Code, Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use xxhash_rust::xxh3::xxh3_64;

use super::elf::{Incomparable, Kind};
use super::fixed;
use super::memory::{Memory, Piece};
use super::mix;
use super::probes::JUMP_SIZE;

/// These never return, and their third argument is a line number that they only print.
const ASSERTION_HANDLERS: [&[u8]; 2] = [
    b"__assert_fail",
    b"_ZN4llvm25llvm_unreachable_internalEPKcS1_j",
];

/// How many instructions may lie between a line number and the call that it is for.
const MOST_SET_UP: usize = 8;

/// An address outside the function that an instruction uses.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub address: u64,
    /// How many bytes the instruction reads or writes there. 0 if it only takes the address.
    pub size: u32,
}

/// A function, apart from where it was put.
#[derive(Debug, Default)]
pub struct Function {
    /// A hash of its bytes without its references and its assertions' line numbers.
    pub shape: u64,
    /// A hash of those line numbers; 0 if there is none.
    pub line_numbers: u64,
    pub references: Vec<Reference>,
    /// It jumps to one of the bytes that a probe would replace.
    pub reenters: bool,
}

pub fn decoder(bytes: &[u8], address: u64) -> Decoder<'_> {
    Decoder::with_ip(64, bytes, address, DecoderOptions::NONE)
}

pub fn is_padding(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3)
}

pub fn is_branch(instruction: &Instruction) -> bool {
    instruction.op0_kind() == OpKind::NearBranch64
}

pub fn scan(memory: &Memory, piece: &Piece) -> Result<Function, Incomparable> {
    let bytes = memory.bytes(piece.start, piece.end);
    let (mut function, mut masked) = (Function::default(), bytes.to_vec());
    let (mut decoder, mut instruction) = (decoder(bytes, piece.start), Instruction::default());
    let (is_fixed, mut length) = (memory.is_fixed(piece.start), 0);
    while decoder.can_decode() {
        let start = decoder.position();
        decoder.decode_out(&mut instruction);
        let end = decoder.position();
        if (start as u64) < piece.size || !is_padding(&instruction) {
            length = end;
        }
        if is_branch(&instruction) {
            let target = instruction.near_branch64();
            if (piece.start..piece.end).contains(&target) {
                function.reenters |= (1..JUMP_SIZE).contains(&(target - piece.start));
            } else {
                let width = if end - start < 5 { 1 } else { 4 };
                masked[end - width..end].fill(0);
                function.references.push(past_stub(memory, target));
            }
        } else if instruction.is_ip_rel_memory_operand() {
            let field = decoder.get_constant_offsets(&instruction);
            masked[start + field.displacement_offset()..][..4].fill(0);
            function.references.push(operand(&instruction));
        } else if is_fixed && fixed::is_absolute(memory, &instruction) {
            return Err(Incomparable::NotPositionIndependent);
        } else if is_fixed && let Some(address) = symbol_in(memory, &instruction) {
            masked[end - 4..end].fill(0);
            function.references.push(Reference { address, size: 0 });
        } else if instruction.code() == Code::Mov_r32_imm32
            && instruction.op0_register() == Register::EDX
            && leads_to_assertion(memory, instruction.next_ip())
        {
            masked[end - 4..end].fill(0);
            function.line_numbers = mix(function.line_numbers, instruction.immediate32().into());
        }
    }
    function.shape = xxh3_64(&masked[..length]);
    Ok(function)
}

fn operand(instruction: &Instruction) -> Reference {
    Reference {
        address: instruction.ip_rel_memory_address(),
        size: instruction.memory_size().size() as u32,
    }
}

/// The address of a symbol, if the instruction ends in one.
fn symbol_in(memory: &Memory, instruction: &Instruction) -> Option<u64> {
    let is_wide = |kind| matches!(kind, OpKind::Immediate32 | OpKind::Immediate32to64);
    let number = (instruction.op_kinds().any(is_wide)).then(|| instruction.immediate32().into());
    number.filter(|&number| fixed::is_symbol(memory, number))
}

/// A reference to `address`. One to a stub of the procedure linkage table becomes one to the word
/// that the stub jumps through.
pub fn past_stub(memory: &Memory, address: u64) -> Reference {
    let section = memory.kind_at(address);
    let through_stub = section.filter(|&kind| kind == Kind::Stubs).and_then(|_| {
        let mut stub = decoder(memory.bytes_from(address), address);
        let jump = stub.iter().find(|i| i.mnemonic() == Mnemonic::Jmp)?;
        jump.is_ip_rel_memory_operand().then(|| operand(&jump))
    });
    through_stub.unwrap_or(Reference { address, size: 0 })
}

/// Whether the code at `address` only sets other arguments, and then reports a failed assertion.
fn leads_to_assertion(memory: &Memory, mut address: u64) -> bool {
    for _ in 0..MOST_SET_UP {
        let next = decoder(memory.bytes_from(address), address).decode();
        address = match next.mnemonic() {
            Mnemonic::Lea | Mnemonic::Mov | Mnemonic::Xor if !uses_rdx(&next) => next.next_ip(),
            Mnemonic::Jmp if is_branch(&next) => next.near_branch64(),
            Mnemonic::Call => {
                let callee = match is_branch(&next) {
                    true => past_stub(memory, next.near_branch64()),
                    false if next.is_ip_rel_memory_operand() => operand(&next),
                    false => return false,
                };
                let name = memory.callee(callee.address);
                return name.is_some_and(|name| ASSERTION_HANDLERS.contains(&name));
            }
            _ => return false,
        };
    }
    false
}

fn uses_rdx(instruction: &Instruction) -> bool {
    use Register::{DH, DL, DX, EDX, RDX};
    let registers = [
        instruction.op0_register(),
        instruction.op1_register(),
        instruction.memory_base(),
        instruction.memory_index(),
    ];
    (registers.iter()).any(|register| [RDX, EDX, DX, DH, DL].contains(register))
}
