//! Reads LLVM IR, in one of two subsets.
//!
//! - [`parse`] reads a whole module of the narrow subset, which refllc compiles: straight-line
//!   functions over integers.
//! - [`Index`] reads single functions of the wide subset, which the emulator interprets. It adds
//!   control flow, the other integer operations and address spaces, and aggregates. It reads
//!   atomic operations as they act in a lone thread.
//!
//! A function is one list of [`Instruction`]s, and a [`Value`] is an index into it. Arguments come
//! first. Each distinct constant is an entry too, just ahead of its first user. So in a function of
//! one block every operand is an earlier entry.
//!
//! No value is a struct or an array. As in LLVM's instruction selectors, an aggregate is flattened
//! into its scalars and vectors, its "leaves", and each is a value, parameter or result of its own.

pub mod error;
mod instruction;
mod parse;
mod types;
mod verify;

use std::sync::Arc;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use crate::error::Location;
pub use instruction::*;
pub use parse::{Index, parse};
pub use types::*;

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
    /// Each parameter's name as it is written, such as `%x`.
    pub parameter_names: Vec<String>,
    /// Empty for `void`.
    pub results: Vec<Parameter>,
    /// The function's own list of attributes, and each group that it shares.
    attribute_lists: Vec<Arc<[Attribute]>>,
    pub body: Vec<Instruction>,
    /// The entry block comes first.
    pub blocks: Vec<Block>,
    /// What `range` attributes and metadata promise of some values.
    pub ranges: FxHashMap<Value, Range>,
    /// Whether metadata promises that some accesses do not alias.
    pub has_alias_metadata: bool,
}

/// A function attribute. A keyword's value is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub name: String,
    pub value: String,
}

/// The numbers from `start` up to but not including `end`, wrapping round at the type's width.
#[derive(Clone, Debug)]
pub struct Range {
    pub start: BigUint,
    pub end: BigUint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// An ordinary callable function.
    Default,
    /// `amdgpu_gfx`: a function that shaders call.
    Gfx,
    /// `amdgpu_kernel`.
    Kernel,
    /// `amdgpu_ps`.
    PixelShader,
    /// `amdgpu_cs`.
    ComputeShader,
    /// `amdgpu_vs`.
    VertexShader,
    /// `amdgpu_gs`.
    GeometryShader,
    /// `amdgpu_hs`.
    HullShader,
    /// `amdgpu_es`.
    ExportShader,
    /// `amdgpu_ls`.
    LocalShader,
}

/// A parameter or a function's result, with the attributes that affect code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub ty: Type,
    pub inreg: bool,
    pub extension: Option<Extension>,
    pub noalias: bool,
    pub noundef: bool,
    /// The alignment in bytes that a pointer is promised to have.
    pub align: Option<u32>,
}

/// `zeroext` or `signext`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    Zero,
    Sign,
}

impl Function {
    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.attribute_lists.iter().flat_map(|list| list.iter())
    }

    /// The value of an attribute. In the wide subset, `reqd_work_group_size` (as `x,y,z`) and the
    /// module's `amdhsa_code_object_version` count as attributes too.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let found = self.attributes().find(|attribute| attribute.name == name);
        found.map(|attribute| attribute.value.as_str())
    }

    /// What a function of one block and one result returns.
    pub fn returned(&self) -> Option<Value> {
        match &self.blocks[0].terminator {
            Terminator::Return(values) => values.first().copied(),
            _ => None,
        }
    }

    pub fn has_alloca(&self) -> bool {
        (self.body.iter()).any(|instruction| matches!(instruction.op, Op::Alloca { .. }))
    }

    /// For each value, whether a result, a branch or a side effect depends on it.
    pub fn live_values(&self) -> Vec<bool> {
        let effects = self.values().filter(|(_, each)| each.op.has_side_effect());
        let mut pending: Vec<Value> = effects.map(|(value, _)| value).collect();
        pending.extend(
            self.blocks
                .iter()
                .flat_map(|block| block.terminator.operands()),
        );
        let mut live = vec![false; self.body.len()];
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut live[value.index()], true) {
                pending.extend(&self[value].operands);
            }
        }
        live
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

impl std::ops::Index<Value> for Function {
    type Output = Instruction;

    fn index(&self, value: Value) -> &Instruction {
        &self.body[value.index()]
    }
}
