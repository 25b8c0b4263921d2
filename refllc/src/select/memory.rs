//! Loads and stores, and the parts of an address that each kind of instruction adds for itself.
//!
//! gfx7 reaches global memory through a buffer descriptor, gfx8 through a flat vector address, and
//! later generations through a vector address or a scalar address plus a vector offset. A flat
//! pointer takes flat instructions on all of them.

use smallvec::{SmallVec, smallvec};

use super::Selector;
use crate::generic::{Access, Extension, Op, Value};
use crate::mir::{self, Bank, Class, Encoding, Operand, Origin, Reg};
use crate::target::{Feature, Generation, Opcode};

/// The last word of a descriptor for raw global memory.
const DESCRIPTOR_FORMAT: i64 = 0xf000;
/// The offsets that a buffer instruction holds.
const BUFFER_OFFSETS: std::ops::Range<i64> = 0..1 << 12;
/// The offsets that a scalar load holds on every generation.
const SCALAR_OFFSETS: std::ops::Range<i64> = 0..1 << 20;

/// The operands that name an address, and the offset to add.
struct Address {
    srcs: SmallVec<[Operand; 4]>,
    offset: i64,
    /// The vector offset counts elements, not bytes.
    scaled: bool,
}

impl Address {
    fn new(srcs: SmallVec<[Operand; 4]>, offset: i64) -> Address {
        Address {
            srcs,
            offset,
            scaled: false,
        }
    }
}

impl Selector<'_> {
    pub(super) fn load(&mut self, value: Value, def: Reg, access: Access) {
        let pointer = self.f.operand(value, 0);
        let (opcode, address) = if self.is_scalar(value) {
            let unit = i64::from(access.bytes.min(4));
            let is_held = |offset| SCALAR_OFFSETS.contains(&offset) && offset % unit == 0;
            let (base, offset) = self.split_offset(pointer, is_held);
            (
                Opcode::SLoad,
                Address::new(smallvec![self.reg(base).into()], offset),
            )
        } else {
            let ([load, _], address) = self.vector_address(pointer, access);
            (load, address)
        };
        // A load that is replayed after writing part of its result must find its address intact.
        let may_be_partial = opcode == Opcode::SLoad && access.bytes > access.align.max(4);
        let early_clobber = may_be_partial && self.target.has(Feature::Xnack);
        let encoding = self.encoding(access, pointer, &address);
        let inst = self.emit(opcode, &[def], &address.srcs);
        (inst.encoding, inst.early_clobber) = (encoding, early_clobber);
    }

    /// The upper half of a register that `data` is shifted down from, if there is one. From gfx9
    /// on, a narrow store can take it in place of the shift.
    fn high_half(&mut self, mut data: Value, access: Access) -> Option<Reg> {
        // GlobalISel does not look behind a value that has a half register to itself.
        if self.options.global_isel && self.class(data).halves == 1 {
            return None;
        }
        while matches!(self.f[data].op, Op::Trunc | Op::AnyExt)
            && self.f[data].bits >= access.bits()
        {
            data = self.f.operand(data, 0);
        }
        let word = self.f.stored_upper_half(data, access, self.target)?;
        Some(self.reg(word).slice(1, 1))
    }

    pub(super) fn store(&mut self, value: Value, access: Access) {
        let (data, pointer) = (self.f.operand(value, 0), self.f.operand(value, 1));
        let ([_, opcode], mut address) = self.vector_address(pointer, access);
        let position = usize::from(opcode != Opcode::BufferStore);
        let data = self
            .high_half(data, access)
            .unwrap_or_else(|| self.reg(data));
        address.srcs.insert(position, data.into());
        let encoding = self.encoding(access, pointer, &address);
        self.emit(opcode, &[], &address.srcs).encoding = encoding;
    }

    fn encoding(&self, access: Access, pointer: Value, address: &Address) -> Encoding {
        let (mut object, mut distance) = (self.f.behind_copies(pointer), Some(0_i32));
        while let Some((base, step)) = self.f.as_binary(object, Op::PtrAdd) {
            let step = self
                .f
                .small(step)
                .and_then(|step| i32::try_from(step as i64).ok());
            distance = distance
                .zip(step)
                .and_then(|(sum, step)| sum.checked_add(step));
            object = self.f.behind_copies(base);
        }
        // An address that was summed by halves no longer tells which parameter it came from.
        let is_parameter = |word: &Value| matches!(self.f[*word].op, Op::Input(_));
        let is_traced = self.options.global_isel
            || self.f[object].op != Op::Merge
            || self.f[object].operands.iter().all(is_parameter);
        Encoding::Memory(mir::Access {
            bytes: access.bytes as u8,
            signed: access.bytes < 4 && access.extension == Some(Extension::Sign),
            scaled: address.scaled,
            offset: address.offset as i32,
            invariant: access.invariant,
            flat: access.flat,
            origin: Some(Origin {
                object: object.index() as u32,
                offset: distance,
                noalias: access.noalias && is_traced,
            }),
        })
    }

    /// Takes a constant off `pointer`, if the instruction can hold it.
    fn split_offset(&self, pointer: Value, is_held: impl Fn(i64) -> bool) -> (Value, i64) {
        let (base, offset) = self.f.base_and_offset(pointer);
        if is_held(offset) {
            (base, offset)
        } else {
            (pointer, 0)
        }
    }

    /// The opcodes of the load and the store, and their address.
    fn vector_address(&mut self, pointer: Value, access: Access) -> ([Opcode; 2], Address) {
        match self.target.generation {
            _ if access.flat => (
                [Opcode::FlatLoad, Opcode::FlatStore],
                self.flat_address(pointer, access),
            ),
            Generation::Gfx7 => (
                [Opcode::BufferLoad, Opcode::BufferStore],
                self.buffer_address(pointer),
            ),
            Generation::Gfx8 => {
                let srcs = smallvec![self.reg(pointer).into()];
                ([Opcode::FlatLoad, Opcode::FlatStore], Address::new(srcs, 0))
            }
            _ => (
                [Opcode::GlobalLoad, Opcode::GlobalStore],
                self.global_address(pointer, access),
            ),
        }
    }

    /// Selects a flat address. An offset is folded in only if it is in bounds, since the hardware
    /// finds the kind of memory from the base alone.
    fn flat_address(&mut self, pointer: Value, access: Access) -> Address {
        let offsets = match self.target.generation {
            _ if !access.in_bounds => 0..0,
            Generation::Gfx9 | Generation::Gfx11 => 0..1 << 12,
            Generation::Gfx10 if self.target.has(Feature::Gfx1030Insts) => 0..1 << 11,
            Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx10 => 0..0,
            Generation::Gfx12 => -1 << 23..1 << 23,
            Generation::Gfx1250 => return self.global_address(pointer, access),
        };
        let (base, offset) = self.split_offset(pointer, |offset| offsets.contains(&offset));
        let mut address = self.reg(base);
        if self.is_scalar(base) {
            address = self.emit_new(Class::new(Bank::Vgpr, 2), Opcode::Copy, &[address.into()]);
        }
        Address::new(smallvec![address.into()], offset)
    }

    /// The scalar base and the vector index of an address that is their sum.
    fn scalar_plus_vector(&self, pointer: Value) -> Option<(Value, Value)> {
        let (base, index) = self
            .f
            .as_binary(self.f.behind_copies(pointer), Op::PtrAdd)?;
        let (base, index) = (self.f.behind_copies(base), self.f.behind_copies(index));
        (self.is_scalar(base) && !self.is_scalar(index)).then_some((base, index))
    }

    fn global_address(&mut self, pointer: Value, access: Access) -> Address {
        let offset_bits = match self.target.generation {
            Generation::Gfx10 => 12,
            Generation::Gfx9 | Generation::Gfx11 => 13,
            _ => 24,
        };
        let limit = 1 << (offset_bits - 1);
        let (pointer, offset) =
            self.split_offset(pointer, |offset| (-limit..limit).contains(&offset));
        let uniform = self.f.behind_copies(pointer);
        let indexed = self.scalar_plus_vector(pointer);
        if let Some((base, index)) = indexed
            && let Some(bytes) = self.word_index(index)
        {
            let elements = self.element_index(bytes, access);
            let srcs = smallvec![
                self.reg(elements.unwrap_or(bytes)).into(),
                self.reg(base).into()
            ];
            return Address {
                srcs,
                offset,
                scaled: elements.is_some(),
            };
        }
        if !self.is_scalar(uniform) || self.f[uniform].op.is_constant() {
            return Address::new(smallvec![self.reg(pointer).into()], offset);
        }
        // The vector offset can take a constant that is too large for the instruction.
        let is_signed = self.target.since(Generation::Gfx1250);
        let distances = 0..1 << (32 - u32::from(is_signed));
        let (uniform, distance) = self.split_offset(uniform, |distance| {
            !self.options.global_isel && distances.contains(&distance)
        });
        let index = self.emit_new(
            Class::new(Bank::Vgpr, 1),
            Opcode::VMovB32,
            &[Operand::Imm((distance as i32).into())],
        );
        Address::new(smallvec![index.into(), self.reg(uniform).into()], offset)
    }

    /// The element index of which `bytes` is a multiple, if the hardware can scale it. gfx1250
    /// multiplies an index by the size of the access itself, without overflow.
    fn element_index(&self, bytes: Value, access: Access) -> Option<Value> {
        let (index, shift) = self.f.as_shift(bytes, Op::Shl)?;
        let is_scaled =
            self.target.since(Generation::Gfx1250) && 1 << shift == u32::from(access.bytes);
        (is_scaled && self.f.fits(index, Extension::Zero, 31 - shift)).then_some(index)
    }

    /// The 32-bit value that the hardware would extend to `index`, if there is one.
    fn word_index(&self, index: Value) -> Option<Value> {
        let (Op::Merge, &[low, high]) = (self.f[index].op, &self.f[index].operands[..]) else {
            return None;
        };
        let is_zero_extended = self.f.small(high) == Some(0);
        let fits = if self.target.since(Generation::Gfx1250) {
            self.f.as_shift(high, Op::AShr) == Some((low, 31))
                || (is_zero_extended && self.f.fits(low, Extension::Zero, 31))
        } else {
            is_zero_extended
        };
        fits.then_some(low)
    }

    fn buffer_address(&mut self, pointer: Value) -> Address {
        let (pointer, offset) =
            self.split_offset(pointer, |offset| BUFFER_OFFSETS.contains(&offset));
        let (base, index) = match self.scalar_plus_vector(pointer) {
            Some((base, index)) => (Some(base), Some(index)),
            None if self.is_scalar(pointer) => (Some(pointer), None),
            None => (None, Some(pointer)),
        };
        // Without a vector address, the descriptor's size is checked, so it is the largest.
        let descriptor = self.descriptor(base, if index.is_some() { 0 } else { -1 });
        let index = index.map(|index| self.reg(index).into());
        let srcs = index
            .into_iter()
            .chain([descriptor.into(), Operand::Imm(0)])
            .collect();
        Address::new(srcs, offset)
    }

    fn descriptor(&mut self, base: Option<Value>, size: i64) -> Reg {
        let scalars = |dwords| Class::new(Bank::Sgpr, dwords);
        let words = [size, DESCRIPTOR_FORMAT].map(|word| {
            self.emit_new(scalars(1), Opcode::SMovB32, &[Operand::Imm(word)])
                .into()
        });
        let high = self.emit_new(scalars(2), Opcode::RegSequence, &words);
        let low = match base {
            Some(base) => self.reg(base),
            None => self.emit_new(scalars(2), Opcode::SMovB64, &[Operand::Imm(0)]),
        };
        self.emit_new(scalars(4), Opcode::RegSequence, &[low.into(), high.into()])
    }
}
