//! Reads LLVM IR: straight-line functions over integers.
//!
//! A function is one list of [`Instruction`]s, and a [`Value`] is an index into it. Arguments come
//! first. Each distinct constant is an entry too, just ahead of its first user, so every operand
//! is an earlier entry and one forward loop visits a function in dependency order.

pub mod error;
mod parse;
mod types;
mod verify;

use std::ops::Index;
use std::sync::Arc;

use num_bigint::BigUint;
use smallvec::SmallVec;

use crate::error::Location;
pub use parse::parse;
pub use types::{CONSTANT_SPACE, GLOBAL_SPACE, Type};

/// The widest value, scalar or vector: four times what a function's argument registers hold.
pub const MAX_BITS: u32 = 4096;
/// The most arguments, constants and instructions in one function.
pub const MAX_VALUES: usize = 10_000;
pub const MAX_SOURCE_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The module's `target triple`.
    pub triple: Option<String>,
    /// The definitions, in source order.
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub location: Location,
    pub convention: Convention,
    /// False for `internal` and `private` linkage.
    pub exported: bool,
    /// Parameter `n` is also `body[n]`.
    pub parameters: Vec<Parameter>,
    pub result: Parameter,
    /// The names in the function's own list of attributes and in each group that it shares.
    attribute_lists: Vec<Arc<[String]>>,
    pub body: Vec<Instruction>,
    /// The operand of the final `ret`.
    pub returned: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// An ordinary callable function.
    Default,
    /// `amdgpu_ps`.
    PixelShader,
    /// `amdgpu_cs`.
    ComputeShader,
    /// `amdgpu_kernel`.
    Kernel,
}

/// A parameter or a function's result, with the attributes that affect code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub ty: Type,
    pub inreg: bool,
    pub extension: Option<Extension>,
    pub noalias: bool,
}

/// `zeroext` or `signext`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    Zero,
    Sign,
}

/// The result of the instruction at this index of [`Function::body`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    /// The type of the result.
    pub ty: Type,
    /// In the order that [`Op`] gives, with types already verified.
    pub operands: SmallVec<[Value; 3]>,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The parameter with this instruction's own index.
    Argument,
    /// An integer or a null pointer, reduced to the type's width.
    Constant(BigUint),
    /// `undef` or `poison`, of any type.
    Undef,
    /// A constant vector. One operand a lane, each a `Constant` or `Undef`.
    ConstantVector,
    /// `[left, right]`.
    Binary(BinaryOp),
    /// `[source]`.
    Cast(CastOp),
    /// `[vector, index]`. The index is a `Constant` within range.
    ExtractElement,
    /// `[vector, element, index]`. The index is a `Constant` within range.
    InsertElement,
    /// `[base, index]`: `base + sext(index) * stride`. A `getelementptr` is one of these an index.
    Offset { stride: u64 },
    /// `[address]`.
    Load(Access),
    /// `[value, address]`.
    Store(Access),
    /// The call's arguments.
    Call(Intrinsic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    ZExt,
    SExt,
    Trunc,
    Bitcast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// `llvm.fshl`: `[high, low, amount]`.
    FunnelLeft,
    /// `llvm.fshr`: `[high, low, amount]`.
    FunnelRight,
    /// `llvm.amdgcn.workitem.id.x`, which is below 1024.
    WorkitemIdX,
}

/// How a load or store reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// In bytes: the stated alignment, or else the type's.
    pub align: u32,
    pub volatile: bool,
}

impl Function {
    /// The names of the function's attributes, without their values.
    pub fn attributes(&self) -> impl Iterator<Item = &String> {
        self.attribute_lists.iter().flat_map(|list| list.iter())
    }

    /// Every instruction with the value that it defines.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = (Value, &Instruction)> {
        let numbered = self.body.iter().enumerate();
        numbered.map(|(index, instruction)| (Value(index as u32), instruction))
    }

    /// The number that `value` is, if it is a scalar constant that fits.
    pub fn small_constant(&self, value: Value) -> Option<u64> {
        match &self[value].op {
            Op::Constant(number) => number.try_into().ok(),
            _ => None,
        }
    }
}

impl Index<Value> for Function {
    type Output = Instruction;

    fn index(&self, value: Value) -> &Instruction {
        &self.body[value.index()]
    }
}
