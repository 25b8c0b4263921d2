//! Types as they are written, with structs and arrays, and their layout in memory.

use std::rc::Rc;

use smallvec::SmallVec;

use super::lexer::{Kind, Lexer};
use crate::Type;
use crate::error::Result;

/// The most levels of structs and arrays in one type.
const MAX_DEPTH: u32 = 32;
/// The most parts of one type, and the most leaves of an aggregate that is used as a value.
const MAX_PARTS: u64 = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub form: Form,
    /// The distance in bytes between neighbours in an array.
    pub size: u64,
    pub align: u32,
    pub leaf_count: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Leaf(Type),
    Array(u64, Rc<Shape>),
    /// Each field with its offset.
    Struct(Rc<[(u64, Shape)]>),
}

/// The offset and type of each scalar or vector in a type.
pub type Leaves = SmallVec<[(u64, Type); 1]>;

impl Shape {
    pub fn of(ty: Type) -> Shape {
        Shape {
            form: Form::Leaf(ty),
            size: ty.allocation_size().into(),
            align: ty.alignment(),
            leaf_count: (ty != Type::Void).into(),
        }
    }

    /// `None` if it is too large.
    fn array(length: u64, element: Shape) -> Option<Shape> {
        Some(Shape {
            size: element.size.checked_mul(length)?,
            align: element.align,
            leaf_count: element.leaf_count * length,
            form: Form::Array(length, Rc::new(element)),
        })
    }

    /// `None` if it is too large.
    fn structure(fields: Vec<Shape>, is_packed: bool) -> Option<Shape> {
        let (mut end, mut align, mut leaf_count) = (0u64, 1, 0);
        let mut placed = Vec::new();
        for field in fields {
            let field_align = if is_packed { 1 } else { field.align };
            let offset = end.checked_next_multiple_of(field_align.into())?;
            end = offset.checked_add(field.size)?;
            align = align.max(field_align);
            leaf_count += field.leaf_count;
            placed.push((offset, field));
        }
        Some(Shape {
            form: Form::Struct(placed.into()),
            size: end.checked_next_multiple_of(align.into())?,
            align,
            leaf_count,
        })
    }

    pub fn leaves(&self) -> Leaves {
        let mut leaves = Leaves::new();
        self.add_leaves(0, &mut leaves);
        leaves
    }

    fn add_leaves(&self, start: u64, leaves: &mut Leaves) {
        match &self.form {
            _ if self.leaf_count == 0 => {}
            Form::Leaf(ty) => leaves.push((start, *ty)),
            Form::Array(length, element) => {
                (0..*length).for_each(|n| element.add_leaves(start + n * element.size, leaves));
            }
            Form::Struct(fields) => {
                (fields.iter())
                    .for_each(|(offset, field)| field.add_leaves(start + offset, leaves));
            }
        }
    }

    /// Element or field number `n`, and the number of leaves before it.
    pub fn member(&self, n: u64) -> Option<(&Shape, u64)> {
        match &self.form {
            Form::Leaf(_) => None,
            Form::Array(length, element) => {
                (n < *length).then(|| (&**element, n * element.leaf_count))
            }
            Form::Struct(fields) => {
                let (before, rest) = fields.split_at_checked(n as usize)?;
                Some((
                    &rest.first()?.1,
                    before.iter().map(|field| field.1.leaf_count).sum(),
                ))
            }
        }
    }
}

impl Lexer<'_> {
    /// The type of a value, which in the wide subset may be an aggregate.
    pub fn value_shape(&mut self) -> Result<Shape> {
        if !self.is_wide() {
            return self.value_type().map(Shape::of);
        }
        let first = self.ahead;
        let shape = self.memory_shape()?;
        if shape.leaf_count > MAX_PARTS {
            let message = format!("a value can have at most {MAX_PARTS} members");
            return Err(first.error(message).about("type"));
        }
        Ok(shape)
    }

    /// The type of a value, or `void`.
    pub fn result_shape(&mut self) -> Result<Shape> {
        if self.accept("void")? {
            return Ok(Shape::of(Type::Void));
        }
        self.value_shape()
    }

    /// The type of an object in memory, which may be an array in either subset.
    pub fn memory_shape(&mut self) -> Result<Shape> {
        self.nested_shape(0, &mut 0)
    }

    fn nested_shape(&mut self, depth: u32, parts: &mut u64) -> Result<Shape> {
        let first = self.ahead;
        *parts += 1;
        if depth > MAX_DEPTH || *parts > MAX_PARTS {
            let message =
                format!("a type can have at most {MAX_DEPTH} levels and {MAX_PARTS} parts");
            return Err(first.error(message).about("type"));
        }
        let shape = if self.accept("[")? {
            let length = self.number("an array length")?;
            self.expect("x")?;
            let element = self.nested_shape(depth + 1, parts)?;
            self.expect("]")?;
            Shape::array(length, element)
        } else if let Some(index) = self.index.filter(|_| first.kind == Kind::Local) {
            let mut definition = index.definition_of(self.take()?)?;
            definition.expect("type")?;
            Some(definition.nested_shape(depth + 1, parts)?)
        } else if self.is_wide() && self.at_struct()? {
            let is_packed = self.accept("<")?;
            self.expect("{")?;
            let mut fields = Vec::new();
            while self.at_list_item("}", fields.is_empty())? {
                fields.push(self.nested_shape(depth + 1, parts)?);
            }
            if is_packed {
                self.expect(">")?;
            }
            Shape::structure(fields, is_packed)
        } else {
            Some(Shape::of(self.value_type()?))
        };
        shape.ok_or_else(|| first.error("this type is too large"))
    }

    fn at_struct(&mut self) -> Result<bool> {
        let first = self.ahead;
        self.accept("<")?;
        let found = self.ahead.is("{");
        self.rewind(first);
        Ok(found)
    }
}
