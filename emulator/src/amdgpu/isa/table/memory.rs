//! Memory instructions. A mnemonic spells the segment, the direction and the size.

use super::{Atomic, Definition, Implicit, Meaning, MemoryUse, Segment};
use crate::amdgpu::isa::{Half, Operation};

#[derive(Clone, Copy)]
pub enum Direction {
    Load,
    Store,
    Atomic(Atomic),
}

/// A load, a store or an atomic operation on plain integers.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub segment: Segment,
    pub direction: Direction,
    /// In bytes.
    pub size: u8,
    /// Whether a load extends the sign.
    pub is_signed: bool,
    /// The half of the register that a `d16` instruction uses.
    pub half: Option<Half>,
    /// For a local access at two addresses, how many elements a unit of its offsets stands for.
    pub pair_stride: Option<u8>,
}

const SEGMENTS: &[(&str, Segment)] = &[
    ("global_", Segment::Global),
    ("buffer_", Segment::Buffer),
    ("flat_", Segment::Flat),
    ("ds_", Segment::Local),
    ("scratch_", Segment::Scratch),
    ("s_buffer_", Segment::Constant),
    ("s_", Segment::Constant),
    ("image_", Segment::Image),
    ("tbuffer_", Segment::Buffer),
    ("cluster_", Segment::Global),
    ("tensor_", Segment::Global),
    ("lds_", Segment::Local),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    Load,
    Store,
    Atomic,
    /// A copy between global and local memory.
    Copy,
    Prefetch,
    CacheControl,
    /// Uses the local memory's wiring to move data between lanes.
    Permute,
    /// Uses the global wave sync unit.
    Sync,
}

pub fn define(name: &str, operation: &Operation<'_>) -> Option<Definition> {
    let (prefix, segment, rest) = SEGMENTS
        .iter()
        .find_map(|&(prefix, segment)| Some((prefix, segment, name.strip_prefix(prefix)?)))?;
    let verb = verb(segment, rest, operation)?;
    let memory = |segment, reads, writes| MemoryUse {
        segment,
        reads,
        writes,
    };
    let (outputs, tied) = outputs(segment, verb, rest, operation)?;
    let is_plain = matches!(verb, Verb::Load | Verb::Store | Verb::Atomic)
        && matches!(
            prefix,
            "global_" | "buffer_" | "flat_" | "ds_" | "scratch_" | "s_"
        );
    // M0 bounds local addresses up to gfx8, and holds the extra input of the rarer instructions.
    let reads_m0 = segment == Segment::Local
        || verb == Verb::Copy
        || prefix == "cluster_"
        || rest.ends_with("_block");
    Some(Definition {
        outputs,
        tied,
        reads: Implicit::EXEC.when(segment != Segment::Constant)
            | Implicit::M0.when(reads_m0)
            | Implicit::FLAT_SCRATCH.when(matches!(segment, Segment::Flat | Segment::Scratch)),
        writes: Implicit::NONE,
        memory: match verb {
            Verb::Load => Some(memory(segment, true, false)),
            Verb::Store => Some(memory(segment, false, true)),
            Verb::Atomic => Some(memory(segment, true, true)),
            Verb::Copy => Some(memory(Segment::Flat, true, true)),
            Verb::Prefetch | Verb::CacheControl | Verb::Permute | Verb::Sync => None,
        },
        ordered: matches!(verb, Verb::CacheControl | Verb::Sync),
        meaning: match verb {
            Verb::Prefetch => Some(Meaning::Nothing),
            Verb::CacheControl => Some(Meaning::CacheControl),
            _ if is_plain => transfer(segment, verb, rest).map(Meaning::Transfer),
            _ => None,
        },
    })
}

/// Reads the part of a mnemonic that follows the segment.
fn verb(segment: Segment, rest: &str, operation: &Operation<'_>) -> Option<Verb> {
    let word = rest.split('_').next()?;
    Some(match (segment, word) {
        (_, "load" | "store") if rest.contains("_lds") || operation.has("lds") => Verb::Copy,
        (_, "load") => Verb::Load,
        (_, "store") => Verb::Store,
        (_, "atomic") => Verb::Atomic,
        (_, "prefetch") => Verb::Prefetch,
        (Segment::Constant, "dcache") => Verb::CacheControl,
        (Segment::Constant, _) => return None,
        (Segment::Image, _) => Verb::Load,
        (Segment::Local, "read" | "read2" | "read2st64" | "param" | "direct") => Verb::Load,
        (Segment::Local, "write" | "write2" | "write2st64") => Verb::Store,
        (Segment::Local, "swizzle" | "permute" | "bpermute") => Verb::Permute,
        (Segment::Local, "gws" | "nop") => Verb::Sync,
        (Segment::Local, _) => Verb::Atomic,
        (_, "inv" | "invl2" | "gl0" | "gl1") => Verb::CacheControl,
        _ if word.starts_with("wb") => Verb::CacheControl,
        _ => return None,
    })
}

/// How many operands are written, and how many of those are also read.
fn outputs(
    segment: Segment,
    verb: Verb,
    rest: &str,
    operation: &Operation<'_>,
) -> Option<(usize, usize)> {
    let returns = || {
        let hint = operation.modifier("th").unwrap_or_default();
        operation.has("glc") || operation.has("sc0") || hint.ends_with("RETURN")
    };
    Some(match (verb, segment) {
        // These write the ray's registers, which stand among the addresses.
        _ if rest.starts_with("bvh8") || rest.starts_with("bvh_dual") => return None,
        (Verb::Load, _) => {
            let keeps_half =
                rest.contains("d16") && !rest.contains("format") || rest.contains("d16_hi");
            let may_skip = operation.has("tfe") || operation.has("lwe") || rest.ends_with("_block");
            (1, usize::from(keeps_half || may_skip))
        }
        (Verb::Permute, _) => (1, 0),
        (Verb::Atomic, Segment::Local) if rest.starts_with("bvh_stack") => (2, 2),
        (Verb::Atomic, Segment::Local) => {
            let counts = matches!(rest, "append" | "consume" | "ordered_count");
            (usize::from(counts || rest.contains("_rtn")), 0)
        }
        (Verb::Atomic, Segment::Flat | Segment::Global) if returns() => (1, 0),
        (Verb::Atomic, _) if returns() => (1, 1),
        _ => (0, 0),
    })
}

fn transfer(segment: Segment, verb: Verb, rest: &str) -> Option<Transfer> {
    let mut transfer = Transfer {
        segment,
        direction: if verb == Verb::Store {
            Direction::Store
        } else {
            Direction::Load
        },
        size: 0,
        is_signed: false,
        half: None,
        pair_stride: None,
    };
    if verb == Verb::Atomic {
        let atomic = Atomic::named(rest).filter(|_| segment != Segment::Constant)?;
        return Some(Transfer {
            direction: Direction::Atomic(atomic),
            size: atomic.number.bits() / 8,
            ..transfer
        });
    }
    for word in rest.split('_') {
        match word {
            "load" | "store" | "read" | "write" => {}
            "read2" | "write2" | "2addr" => transfer.pair_stride = Some(1),
            "read2st64" | "write2st64" | "stride64" => transfer.pair_stride = Some(64),
            "d16" => transfer.half = Some(Half::Low),
            "hi" => transfer.half = Some(Half::High),
            _ => (transfer.size, transfer.is_signed) = size(word)?,
        }
    }
    (transfer.size > 0).then_some(transfer)
}

/// The size in bytes that a word of a mnemonic names, and whether it is signed.
fn size(word: &str) -> Option<(u8, bool)> {
    Some(match word {
        "byte" | "ubyte" | "b8" | "u8" => (1, false),
        "sbyte" | "i8" => (1, true),
        "short" | "ushort" | "b16" | "u16" => (2, false),
        "sshort" | "i16" => (2, true),
        "dword" | "b32" => (4, false),
        "dwordx2" | "b64" => (8, false),
        "dwordx3" | "b96" => (12, false),
        "dwordx4" | "b128" => (16, false),
        "dwordx8" | "b256" => (32, false),
        "dwordx16" | "b512" => (64, false),
        _ => return None,
    })
}
