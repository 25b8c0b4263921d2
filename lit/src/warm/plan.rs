//! The plan of a tool's probes, which rlit writes and the warm server carries out. Both sides
//! compile this file.
//!
//! A plan is a series of [`File`]s. For each, the server maps an area near the file's code: first
//! the flags, then the thunks. Positions count from the start of that area.

// Each side uses half of this.
#![allow(dead_code)]

/// The environment variable that holds the plan's path.
pub const VARIABLE: &str = "RLIT_PROBES";

pub const PAGE: usize = 4096;

/// The size of the jump that replaces the start of a function.
pub const JUMP_SIZE: usize = 5;

const PATCH_SIZE: usize = 8 + JUMP_SIZE;

/// The probes of the program or of one library.
pub struct File<'a> {
    /// The file's path as the loader gives it. Empty for the program itself.
    pub path: &'a [u8],
    /// The size of the flags, a multiple of [`PAGE`].
    pub flag_bytes: usize,
    pub thunks: &'a [u8],
    /// The positions in the area of 32-bit distances to the file. They are computed as if the file
    /// started at the area, and the server adds the real offset.
    pub distances: &'a [[u8; 4]],
    pub patches: &'a [[u8; PATCH_SIZE]],
}

/// A function whose start becomes a jump to its thunk.
pub struct Patch {
    /// Its address in the file.
    pub function: u32,
    pub thunk: u32,
    /// The bytes that the jump replaces. If others are there, the plan is for another build.
    pub original: [u8; JUMP_SIZE],
}

impl<'a> File<'a> {
    pub fn write(&self, mut append: impl FnMut(&[u8])) {
        append(&self.flag_bytes.to_ne_bytes());
        let (distances, patches) = (self.distances.as_flattened(), self.patches.as_flattened());
        for part in [self.path, self.thunks, distances, patches] {
            append(&part.len().to_ne_bytes());
            append(part);
        }
    }

    /// Takes the first file off `plan`.
    pub fn read(plan: &mut &'a [u8]) -> Option<Self> {
        let flag_bytes = take_number(plan)?;
        let mut part = || {
            let length = take_number(plan)?;
            plan.split_off(..length)
        };
        Some(Self {
            flag_bytes,
            path: part()?,
            thunks: part()?,
            distances: part()?.as_chunks().0,
            patches: part()?.as_chunks().0,
        })
    }
}

fn take_number(plan: &mut &[u8]) -> Option<usize> {
    let (number, rest) = plan.split_first_chunk()?;
    *plan = rest;
    Some(usize::from_ne_bytes(*number))
}

impl Patch {
    pub fn to_bytes(&self) -> [u8; PATCH_SIZE] {
        let mut bytes = [0; PATCH_SIZE];
        bytes[..4].copy_from_slice(&self.function.to_le_bytes());
        bytes[4..8].copy_from_slice(&self.thunk.to_le_bytes());
        bytes[8..].copy_from_slice(&self.original);
        bytes
    }

    pub fn from_bytes(&[a, b, c, d, e, f, g, h, original @ ..]: &[u8; PATCH_SIZE]) -> Self {
        Self {
            function: u32::from_le_bytes([a, b, c, d]),
            thunk: u32::from_le_bytes([e, f, g, h]),
            original,
        }
    }
}
