//! Addresses, loads and stores, and what is known of the memory that they touch.

use super::Translator;
use crate::error::{Error, Result};
use crate::generic::{Access, Op, Value, Values, sign_extend};
use crate::ir::{self, Convention, Type};

impl Translator<'_> {
    pub(super) fn offset(&mut self, base: ir::Value, index: ir::Value, stride: u64) -> Value {
        let (mut base, index) = (self.whole(base), self.whole(index));
        if let Some(count) = self.out.small(index).filter(|_| self.out[index].bits <= 64) {
            let bytes = sign_extend(count, self.out[index].bits).wrapping_mul(stride as i64);
            let earlier;
            (base, earlier) = self.out.base_and_offset(base);
            return self.out.offset_address(base, earlier.wrapping_add(bytes));
        }
        let index = self.out.resize(Op::SExt, index, 64);
        let stride = self.out.constant(64, stride);
        let bytes = self.out.binary(Op::Scale, index, stride);
        self.out.binary(Op::PtrAdd, base, bytes)
    }

    pub(super) fn store(&mut self, access: ir::Access, store: &ir::Instruction) -> Result<Values> {
        let (value, address) = (store.operands[0], store.operands[1]);
        let access = self.access(access, self.source[value].ty, store)?;
        self.written.push(self.root_pointer(address));
        let operands = [self.whole(value), self.whole(address)];
        self.out.push(Op::Store(access), 0, &operands);
        Ok(Values::new())
    }

    pub(super) fn access(
        &self,
        access: ir::Access,
        ty: Type,
        at: &ir::Instruction,
    ) -> Result<Access> {
        if access.volatile {
            return Err(Error::new(
                at.location,
                "volatile accesses are not supported",
            ));
        }
        let address = at.operands[at.operands.len() - 1];
        let flat = self.source[address].ty.space() == Some(ir::FLAT_SPACE);
        let space = ir::CONSTANT_SPACE;
        let invariant = self.source[address].ty == Type::Pointer { space };
        // A caller may have written anything.
        let is_entry = self.source.convention != Convention::Default;
        let root = self.root_pointer(address);
        let is_apart = |&other: &ir::Value| self.never_alias(root, other);
        Ok(Access {
            bytes: ty.store_size() as u16,
            align: access.align.min(1 << 15) as u16,
            lane_bits: ty.lane_bits() as u16,
            extension: None,
            invariant,
            flat,
            in_bounds: self
                .offsets(address)
                .all(|it| it.flags.has(ir::Flags::INBOUNDS)),
            noalias: self
                .source
                .parameters
                .get(root.index())
                .is_some_and(|p| p.noalias),
            unwritten: invariant || (is_entry && !flat && self.written.iter().all(is_apart)),
        })
    }

    /// The offsets that lead to `address`, the last first.
    fn offsets(&self, address: ir::Value) -> impl Iterator<Item = &ir::Instruction> {
        let offset =
            |value| Some(&self.source[value]).filter(|it| matches!(it.op, ir::Op::Offset { .. }));
        std::iter::successors(offset(address), move |it| offset(it.operands[0]))
    }

    fn root_pointer(&self, address: ir::Value) -> ir::Value {
        self.offsets(address)
            .last()
            .map_or(address, |first| first.operands[0])
    }

    fn never_alias(&self, a: ir::Value, b: ir::Value) -> bool {
        let parameters = &self.source.parameters;
        let both = parameters.get(a.index()).zip(parameters.get(b.index()));
        a != b && both.is_some_and(|(a, b)| a.noalias || b.noalias)
    }
}
