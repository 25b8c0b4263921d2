//! Loads and stores, cut into sizes that one instruction moves at their alignment.

use super::Legalizer;
use crate::generic::{Access, Extension, Op, Value, Values};
use crate::target::{Generation, Subtarget};

/// The sizes in bytes, the largest first. Only scalar loads have the first two, and a vector load
/// of such a size is split once banks are known.
const LOAD_SIZES: &[u16] = &[64, 32, 16, 12, 8, 4, 2, 1];
const STORE_SIZES: &[u16] = &[16, 12, 8, 4, 2, 1];

/// The parts of an access, each with its offset in bytes.
fn parts(
    access: Access,
    sizes: &'static [u16],
    target: &Subtarget,
) -> impl Iterator<Item = (u16, Access)> + use<> {
    // Before gfx9 a flat access to private memory moves at most a word.
    let is_by_words = access.flat && !target.since(Generation::Gfx9);
    let sizes = &sizes[if is_by_words { sizes.len() - 3 } else { 0 }..];
    let mut offset = 0;
    std::iter::from_fn(move || {
        let fits = |&&size: &&u16| size <= access.bytes - offset && size.min(4) <= access.align;
        let size = *sizes.iter().find(fits)?;
        offset += size;
        Some((offset - size, access.part(offset - size, size)))
    })
}

impl Legalizer<'_> {
    /// The width of the register that holds the data of `access`.
    fn register_bits(&self, access: Access) -> u32 {
        match access.bits() {
            16 if self.has_half_registers() => 16,
            bits => bits.max(32),
        }
    }

    pub(super) fn load(&mut self, mut access: Access, bits: u32, address: Value) -> Value {
        // Widen the load to its aligned block, which cannot fault.
        let (wanted, block) = (access.bits(), access.bytes.next_power_of_two());
        if !LOAD_SIZES.contains(&access.bytes) && block <= access.align.min(LOAD_SIZES[0]) {
            access.bytes = block;
        }
        let extend = Op::extend(access.extension);
        if access.bytes < 4 && access.bytes == block && access.bytes <= access.align {
            let width = if bits == 16 {
                self.register_bits(access)
            } else {
                32
            };
            let word = self.out.push(Op::Load(access), width, &[address]);
            return self.resize(extend, word, bits);
        }
        let pieces: Values = parts(access, LOAD_SIZES, self.target)
            .map(|(offset, mut part)| {
                part.extension = (part.bytes < 4).then_some(Extension::Zero);
                let address = self.out.offset_address(address, offset.into());
                let piece = self
                    .out
                    .push(Op::Load(part), part.bits().max(32), &[address]);
                self.truncate(piece, part.bits())
            })
            .collect();
        let whole = self.merge(&pieces);
        let loaded = self.truncate(whole, wanted);
        self.resize(extend, loaded, bits)
    }

    pub(super) fn store(&mut self, access: Access, value: Value, address: Value) -> Value {
        let value = self.resize(Op::ZExt, value, access.bits());
        let pieces: Vec<_> = parts(access, STORE_SIZES, self.target)
            .map(|(offset, part)| {
                (
                    offset,
                    part,
                    self.extract(value, 8 * u32::from(offset), part.bits()),
                )
            })
            .collect();
        let stores = pieces.into_iter().map(|(offset, part, piece)| {
            let address = self.out.offset_address(address, offset.into());
            let piece = self.resize(Op::AnyExt, piece, self.register_bits(part));
            self.out.push(Op::Store(part), 0, &[piece, address])
        });
        stores.last().expect("a store has at least one byte")
    }
}
