//! The instructions that make addresses and reach memory.

use smallvec::smallvec;

use super::block::Body;
use super::shape::{Form, Shape};
use crate::error::Result;
use crate::{Access, Op, Operands, PRIVATE_SPACE, Type, Value};

impl Body<'_, '_> {
    pub fn alloca(&mut self) -> Result<Value> {
        let first = self.lexer.ahead;
        let Shape {
            mut size,
            mut align,
            ..
        } = self.lexer.memory_shape()?;
        let mut space = 0;
        while self.more_operands()? {
            if self.lexer.accept("align")? {
                align = self.lexer.alignment()?;
            } else if self.lexer.ahead.is("addrspace") {
                space = self.lexer.address_space()?;
            } else {
                let count = self.constant_index("an 'alloca' of variable size is not supported")?;
                size = size.saturating_mul(count);
            }
        }
        if space != PRIVATE_SPACE {
            return Err(first.error("an 'alloca' must be in private memory"));
        }
        self.add(
            Op::Alloca { size, align },
            Type::Pointer { space },
            Operands::new(),
        )
    }

    /// Takes a typed operand, which must be a constant.
    fn constant_index(&mut self, complaint: &str) -> Result<u64> {
        let first = self.lexer.ahead;
        let value = self.scope.typed_operand(self.lexer)?;
        let number = match &self.scope.body[value.index()].op {
            Op::Constant(number) => number.try_into().ok(),
            _ => None,
        };
        number.ok_or_else(|| first.error(complaint).about("IR instruction"))
    }

    /// A `getelementptr`.
    pub fn offsets(&mut self) -> Result<Value> {
        let source = self.lexer.memory_shape()?;
        self.lexer.expect(",")?;
        let mut address = self.scope.typed_operand(self.lexer)?;
        // The first index steps over whole objects, and each further one into the last type.
        let mut outer: Option<Shape> = None;
        while self.more_operands()? {
            let first = self.lexer.ahead;
            let inner = match outer.map(|shape| shape.form) {
                None => source.clone(),
                Some(Form::Array(_, element)) => Shape::clone(&element),
                Some(Form::Leaf(ty)) if ty.is_vector() && self.lexer.is_wide() => {
                    Shape::of(ty.lane_type())
                }
                Some(Form::Leaf(_)) => return Err(first.error("only an array can be indexed into")),
                Some(Form::Struct(fields)) => {
                    let number =
                        self.constant_index("a field's number must be a scalar constant")?;
                    let field = fields.get(number as usize);
                    let (offset, field) =
                        field.ok_or_else(|| first.error("there is no such field"))?;
                    address = self.bytes_after(address, *offset)?;
                    outer = Some(field.clone());
                    continue;
                }
            };
            let index = self.scope.typed_operand(self.lexer)?;
            let ty = match (self.scope.type_of(address), self.scope.type_of(index)) {
                (base @ Type::Pointer { .. }, Type::Vector { lanes, .. }) => base.with_lanes(lanes),
                (base, _) => base,
            };
            address = self.add(
                Op::Offset { stride: inner.size },
                ty,
                smallvec![address, index],
            )?;
            outer = Some(inner);
        }
        Ok(address)
    }

    fn bytes_after(&mut self, address: Value, offset: u64) -> Result<Value> {
        if offset == 0 {
            return Ok(address);
        }
        let one = self.scope.number(1, Type::Int(32), self.location)?;
        let ty = self.scope.type_of(address);
        self.add(Op::Offset { stride: offset }, ty, smallvec![address, one])
    }

    pub fn load(&mut self) -> Result<Operands> {
        let volatile = self.volatile()?;
        let shape = self.lexer.value_shape()?;
        let (address, align) = self.address_and_alignment(&shape)?;
        let load = |(offset, ty)| {
            let address = self.bytes_after(address, offset)?;
            self.add(
                Op::Load(access(align, offset, volatile)),
                ty,
                smallvec![address],
            )
        };
        shape.leaves().into_iter().map(load).collect()
    }

    pub fn store(&mut self) -> Result<()> {
        let volatile = self.volatile()?;
        let (shape, values) = self.shape_and_leaves()?;
        let (address, align) = self.address_and_alignment(&shape)?;
        for ((offset, _), value) in shape.leaves().into_iter().zip(values) {
            let operands = smallvec![value, self.bytes_after(address, offset)?];
            self.add(
                Op::Store(access(align, offset, volatile)),
                Type::Void,
                operands,
            )?;
        }
        Ok(())
    }

    fn volatile(&mut self) -> Result<bool> {
        let first = self.lexer.ahead;
        if self.lexer.accept("atomic")? && !self.lexer.is_wide() {
            return Err(first.error("atomic loads and stores are not supported"));
        }
        self.lexer.accept("volatile")
    }

    fn address_and_alignment(&mut self, shape: &Shape) -> Result<(Value, u32)> {
        self.lexer.expect(",")?;
        let address = self.scope.typed_operand(self.lexer)?;
        Ok((address, self.ordering_and_alignment(shape)?))
    }

    pub fn ordering_and_alignment(&mut self, shape: &Shape) -> Result<u32> {
        if self.lexer.is_wide() {
            self.ordering()?;
        }
        if !self.more_operands()? {
            return Ok(shape.align);
        }
        self.lexer.expect("align")?;
        self.lexer.alignment()
    }
}

/// The access to a leaf at `offset` from an address with this alignment.
fn access(align: u32, offset: u64, volatile: bool) -> Access {
    Access {
        align: 1 << (u64::from(align) | offset).trailing_zeros(),
        volatile,
        invariant: false,
    }
}
