//! One flat address space in which every byte holds something, so that no test lays out buffers.
//!
//! Flat, global and constant addresses stand for themselves. Local and private memory appear at
//! their apertures, as they do to the hardware's flat instructions.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// The flat address of local address 0.
pub const LOCAL_APERTURE: u64 = 0x0001_0000_0000_0000;
/// The flat address of private address 0.
pub const PRIVATE_APERTURE: u64 = 0x0002_0000_0000_0000;
/// Global memory for what a dispatch sets up, such as the kernel's arguments.
pub const RESERVED: Range<u64> = 0x7f00_0000_0000..0x7f01_0000_0000;
/// Private addresses below this hold the stack.
pub const STACK_END: u32 = 0x10_0000;
/// Local addresses below this hold the variables that the compiler lays out.
pub const LOCAL_VARIABLES_END: u32 = 0x4000;

/// Whether a caller can see the byte at `address`. The rest is the compiler's to use.
pub fn is_observable(address: u64) -> bool {
    !RESERVED.contains(&address)
        && address.wrapping_sub(PRIVATE_APERTURE) >= STACK_END.into()
        && address.wrapping_sub(LOCAL_APERTURE) >= LOCAL_VARIABLES_END.into()
}

const CHUNK: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// Decides what the bytes that were never stored to hold.
    seed: u64,
    /// The chunks that were stored to, by their first address.
    chunks: FxHashMap<u64, [u8; CHUNK]>,
}

impl Memory {
    pub fn new(seed: u64) -> Memory {
        Memory {
            seed,
            chunks: FxHashMap::default(),
        }
    }

    pub fn load(&self, address: u64, bytes: &mut [u8]) {
        for (start, inside, outside) in pieces(address, bytes.len()) {
            bytes[outside].copy_from_slice(&self.chunk(start)[inside]);
        }
    }

    pub fn store(&mut self, address: u64, bytes: &[u8]) {
        for (start, inside, outside) in pieces(address, bytes.len()) {
            let chunk = self.chunks.entry(start);
            chunk.or_insert_with(|| garbage(self.seed, start))[inside]
                .copy_from_slice(&bytes[outside]);
        }
    }

    /// The addresses, in no order, at which two memories with the same seed hold different bytes.
    pub fn differences<'a>(&'a self, other: &'a Memory) -> impl Iterator<Item = u64> + 'a {
        let only_in_other = (other.chunks.keys()).filter(|start| !self.chunks.contains_key(start));
        self.chunks.keys().chain(only_in_other).flat_map(|&start| {
            let (ours, theirs) = (self.chunk(start), other.chunk(start));
            let length = if ours == theirs { 0 } else { CHUNK };
            let differing = (0..length).filter(move |&n| ours[n] != theirs[n]);
            differing.map(move |n| start + n as u64)
        })
    }

    fn chunk(&self, start: u64) -> [u8; CHUNK] {
        (self.chunks.get(&start).copied()).unwrap_or_else(|| garbage(self.seed, start))
    }
}

fn garbage(seed: u64, start: u64) -> [u8; CHUNK] {
    fastrand::Rng::with_seed(seed ^ start)
        .u128(..)
        .to_le_bytes()
}

/// Splits an access at the chunks' edges. Gives each chunk's address, the range within the chunk,
/// and the range within the access.
fn pieces(address: u64, size: usize) -> impl Iterator<Item = (u64, Range<usize>, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let address = address.wrapping_add(done as u64);
        let offset = address as usize % CHUNK;
        let length = (CHUNK - offset).min(size - done);
        done += length;
        let start = address - offset as u64;
        (length > 0).then(|| (start, offset..offset + length, done - length..done))
    })
}
