//! The instructions that make addresses and reach memory.

use num_bigint::BigUint;
use rlit_ir::{
    Access, CONSTANT_SPACE, FLAT_SPACE, Flags, Instruction, Intrinsic, Op, PRIVATE_SPACE, Type,
    Value,
};

use super::heap::{Byte, Span, aperture};
use super::scalar::{Scalar, Scalars, Sources};
use super::{Interpreter, Place, Result};
use crate::bits::{field, low_u64, signed, wrap};

impl Interpreter<'_, '_> {
    /// One index of a `getelementptr`.
    pub(super) fn offset(
        &self,
        instruction: &Instruction,
        base: &Scalar,
        index: &Scalar,
        stride: u64,
    ) -> Scalar {
        let (Some(address), Some(count)) = (&base.bits, index.number()) else {
            return Scalar::unknown(if base.bits.is_none() { base } else { index }.sources);
        };
        let (flags, bits) = (instruction.flags, instruction.ty.lane_bits());
        let count = signed(count, self.function[instruction.operands[1]].ty.lane_bits());
        let bytes = count * stride;
        let exact = &bytes + num_bigint::BigInt::from(address.clone());
        let result = wrap(&exact, bits);
        let wraps = exact != result.clone().into() || bytes.bits() >= bits.into();
        let space = instruction.ty.space().unwrap_or(FLAT_SPACE);
        let is_inside = |address| self.heap.is_in_bounds(base.object, space, low_u64(address));
        let is_poison = flags != Flags::NONE && wraps
            || flags.has(Flags::NUW) && result < *address
            || flags.has(Flags::INBOUNDS) && !(is_inside(address) && is_inside(&result));
        Scalar {
            bits: (!is_poison).then_some(result),
            sources: base.sources | index.sources,
            ..*base
        }
    }

    fn span(&self, pointer: Value, size: u64, align: u32) -> Result<Span> {
        let space = self.function[pointer].ty.space().unwrap_or(FLAT_SPACE);
        self.heap.span(&self.lanes(pointer)?[0], space, size, align)
    }

    pub(super) fn load(&mut self, value: Value, access: Access) -> Result<Scalars> {
        let (ty, pointer) = (self.function[value].ty, self.function[value].operands[0]);
        let span = self.span(pointer, ty.store_size().into(), access.align)?;
        if self.heap.is_fresh(&span) {
            let address = |lane: u32| span.start + u64::from(lane * ty.lane_bits() / 8);
            let lanes = (0..ty.lanes()).map(|lane| self.input(Place::Memory(address(lane)), value));
            let bytes = to_bytes(&lanes.collect(), ty);
            self.heap.initialize(&span, bytes);
        }
        let is_constant =
            access.invariant || self.function[pointer].ty.space() == Some(CONSTANT_SPACE);
        Ok(from_bytes(&self.heap.read(&span, is_constant)?, ty))
    }

    pub(super) fn store(&mut self, store: &Instruction, access: Access) -> Result<()> {
        let ty = self.function[store.operands[0]].ty;
        let span = self.span(store.operands[1], ty.store_size().into(), access.align)?;
        let bytes = to_bytes(self.lanes(store.operands[0])?, ty);
        self.heap.write(&span, bytes, ty.lane_type())
    }

    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
    pub(super) fn copy(&mut self, call: &Instruction) -> Result<()> {
        let length = self.lanes(call.operands[2])?[0].clone();
        let size = length.defined()?.try_into().unwrap_or(u64::MAX);
        self.branched_on |= length.sources;
        self.count_steps(size)?;
        let bytes = if call.op == Op::Call(Intrinsic::Fill) {
            to_bytes(self.lanes(call.operands[1])?, Type::Int(8)).repeat(size as usize)
        } else {
            let source = self.span(call.operands[1], size, 1)?;
            self.heap.read(&source, false)?
        };
        let target = self.span(call.operands[0], size, 1)?;
        self.heap.write(&target, bytes, Type::Int(8))
    }
}

/// An `addrspacecast`. The null pointer of local and private memory is all ones.
pub fn cast(pointer: &Scalar, from: Type, to: Type) -> Scalar {
    const NULL: u64 = u32::MAX as u64;
    let [from, to] = [from, to].map(|ty| ty.space().unwrap_or(FLAT_SPACE));
    let convert = |address: u64| match (aperture(from), aperture(to)) {
        (old, new) if old == new => Some(address),
        (0, _) if from == FLAT_SPACE && address == 0 => Some(NULL),
        (0, base) if from == FLAT_SPACE => address.checked_sub(base).filter(|&it| it < NULL),
        (base, 0) if to == FLAT_SPACE => Some(if address == NULL { 0 } else { base + address }),
        _ => None,
    };
    Scalar {
        bits: pointer
            .bits
            .as_ref()
            .map(low_u64)
            .and_then(convert)
            .map(BigUint::from),
        // Some processors put the lane's number into the flat address of private memory.
        is_hidden: pointer.is_hidden || from == PRIVATE_SPACE,
        ..*pointer
    }
}

/// The bytes that hold `lanes`. Bits that pad the last one are zero, and not known.
fn to_bytes(lanes: &Scalars, ty: Type) -> Vec<Byte> {
    let mut bytes = vec![Byte::default(); ty.store_size() as usize];
    let bits = ty.lane_bits();
    for (start, lane) in (0..).step_by(bits as usize).zip(lanes) {
        let shifted = lane.bits.as_ref().map(|number| number << (start % 8));
        let mut digits = shifted
            .iter()
            .flat_map(BigUint::iter_u32_digits)
            .flat_map(u32::to_le_bytes);
        for (n, mask) in byte_masks(start, bits) {
            let byte = &mut bytes[n];
            byte.value |= digits.next().unwrap_or(0);
            byte.known |= if shifted.is_some() { mask } else { 0 };
            byte.sources |= lane.sources;
            (byte.object, byte.is_hidden) = (lane.object, lane.is_hidden);
        }
    }
    bytes
}

fn from_bytes(bytes: &[Byte], ty: Type) -> Scalars {
    let bits = ty.lane_bits();
    // A type that does not fill its bytes can only be loaded from where the padding is zero.
    let padding = bytes[bytes.len() - 1]
        .value
        .checked_shr((ty.bits() - 1) % 8 + 1);
    let lane = |lane: u32| {
        let start = lane * bits;
        let own = &bytes[start as usize / 8..(start + bits).div_ceil(8) as usize];
        let sources = own
            .iter()
            .fold(Sources::NONE, |all, byte| all | byte.sources);
        let is_whole_pointer = ty.space().is_some()
            && own
                .iter()
                .all(|it| (it.object, it.is_hidden) == (own[0].object, own[0].is_hidden));
        let is_known = padding.unwrap_or(0) == 0
            && byte_masks(start, bits).all(|(n, mask)| bytes[n].known & mask == mask)
            && (is_whole_pointer || own.iter().all(|byte| !byte.is_hidden));
        if !is_known {
            return Scalar::unknown(sources);
        }
        let all = own
            .iter()
            .rfold(BigUint::ZERO, |high, byte| (high << 8) + byte.value);
        let mut scalar = Scalar::known(field(&all, start % 8, bits), sources);
        if is_whole_pointer {
            (scalar.object, scalar.is_hidden) = (own[0].object, own[0].is_hidden);
        }
        scalar
    };
    (0..ty.lanes()).map(lane).collect()
}

/// The number of each byte that holds some of `bits` bits from bit `start`, with a mask of them.
fn byte_masks(start: u32, bits: u32) -> impl Iterator<Item = (usize, u8)> {
    let end = start + bits;
    (start / 8..end.div_ceil(8)).map(move |n| {
        let (below, above) = (start.saturating_sub(8 * n), (8 * n + 8).saturating_sub(end));
        (n as usize, 0xff << below & 0xff >> above)
    })
}
