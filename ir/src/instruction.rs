//! Instructions and basic blocks.

use num_bigint::BigUint;
use smallvec::SmallVec;

use crate::Type;
use crate::error::Location;

/// The result of the instruction at this index of [`Function::body`](crate::Function::body).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Operands = SmallVec<[Value; 3]>;

/// An index of [`Function::blocks`](crate::Function::blocks).
pub type BlockId = usize;

#[derive(Clone, Debug)]
pub struct Block {
    /// Indices of the function's body. The constants among them may be used by any block.
    pub instructions: std::ops::Range<usize>,
    pub terminator: Terminator,
}

#[derive(Clone, Debug)]
pub enum Terminator {
    /// One value for each of the function's results.
    Return(Operands),
    Jump(BlockId),
    /// Goes to the first case whose constant equals `value`. A conditional `br` has one case.
    Switch {
        value: Value,
        cases: Vec<(Value, BlockId)>,
        default: BlockId,
    },
    Unreachable,
}

impl Terminator {
    /// The values that it reads, apart from the constants of cases.
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Return(values) => values,
            Terminator::Switch { value, .. } => std::slice::from_ref(value),
            Terminator::Jump(_) | Terminator::Unreachable => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    /// The type of the result.
    pub ty: Type,
    /// In the order that [`Op`] gives, with types already verified.
    pub operands: Operands,
    pub flags: Flags,
    pub location: Location,
}

/// The promises of an instruction, such as `nuw`. Its result is poison if one is broken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(pub(crate) u8);

impl Flags {
    pub const NONE: Flags = Flags(0);
    pub const NUW: Flags = Flags(1);
    /// Also stands for the `nusw` of a `getelementptr`.
    pub const NSW: Flags = Flags(2);
    pub const EXACT: Flags = Flags(4);
    pub const DISJOINT: Flags = Flags(8);
    pub const NNEG: Flags = Flags(16);
    pub const SAMESIGN: Flags = Flags(32);
    /// Includes `nusw`.
    pub const INBOUNDS: Flags = Flags(64 | Flags::NSW.0);

    pub fn has(self, flag: Flags) -> bool {
        self.0 & flag.0 == flag.0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The parameter with this instruction's own index.
    Argument,
    /// The bits of a scalar constant.
    Constant(BigUint),
    /// `undef` or `poison`, of any type.
    Undef,
    /// A constant vector. One operand a lane, each a `Constant` or `Undef`.
    ConstantVector,
    /// `[left, right]`.
    Binary(BinaryOp),
    /// `[dividend, divisor]`.
    Divide(DivideOp),
    /// `[left, right]`.
    Compare(Predicate),
    /// `[condition, if true, if false]`.
    Select,
    /// `[source]`.
    Freeze,
    /// `[source]`.
    Cast(CastOp),
    /// `[vector, index]`. In the narrow subset the index is a `Constant` within range.
    ExtractElement,
    /// `[vector, element, index]`, with an index as for `ExtractElement`.
    InsertElement,
    /// `[first, second, mask]`.
    Shuffle,
    /// One operand for each of these predecessors.
    Phi(Vec<BlockId>),
    /// A new object of `size` bytes on the stack.
    Alloca { size: u64, align: u32 },
    /// `[base, index]`: `base + sext(index) * stride`. A `getelementptr` is one of these an index.
    Offset { stride: u64 },
    /// `[address]`.
    Load(Access),
    /// `[value, address]`.
    Store(Access),
    /// The call's arguments.
    Call(Intrinsic),
}

impl Op {
    pub fn is_constant(&self) -> bool {
        matches!(self, Op::Constant(_) | Op::Undef | Op::ConstantVector)
    }

    pub fn has_side_effect(&self) -> bool {
        match self {
            Op::Load(access) => access.volatile,
            _ => matches!(
                self,
                Op::Store(_) | Op::Call(Intrinsic::Copy | Intrinsic::Fill)
            ),
        }
    }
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
pub enum DivideOp {
    UDiv,
    SDiv,
    URem,
    SRem,
}

/// The condition of an `icmp`: the orderings of left to right for which it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub signed: bool,
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    ZExt,
    SExt,
    Trunc,
    Bitcast,
    PtrToInt,
    IntToPtr,
    AddrSpace,
}

/// An intrinsic function. Its operands are those of the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// `llvm.fshl`.
    FunnelLeft,
    /// `llvm.fshr`.
    FunnelRight,
    Min {
        signed: bool,
    },
    Max {
        signed: bool,
    },
    Abs,
    PopCount,
    LeadingZeros,
    TrailingZeros,
    ByteSwap,
    BitReverse,
    /// `llvm.uadd.sat` and its relatives.
    Saturating {
        op: BinaryOp,
        signed: bool,
    },
    /// The second result of `llvm.uadd.with.overflow` and its relatives. The first is a `Binary`.
    Overflows {
        op: BinaryOp,
        signed: bool,
    },
    /// `llvm.scmp` and `llvm.ucmp`.
    ThreeWayCompare {
        signed: bool,
    },
    /// `llvm.vector.reduce.*`.
    Reduce(Reduction),
    /// `llvm.ptrmask`.
    PointerMask,
    /// Gives its first operand: `llvm.expect`, and `llvm.amdgcn.readfirstlane` in a single lane.
    Identity,
    Assume,
    /// `llvm.memcpy` and `llvm.memmove`.
    Copy,
    /// `llvm.memset`.
    Fill,
    /// The work-item's number in dimension 0, 1 or 2, which is below 1024.
    WorkitemId(usize),
    WorkgroupId(usize),
    /// `llvm.amdgcn.mul.u24` and its relatives. With `high`, the product's second word.
    Multiply24 {
        signed: bool,
        high: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Binary(BinaryOp),
    Min { signed: bool },
    Max { signed: bool },
}

/// How a load or store reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// In bytes: the stated alignment, or else the type's.
    pub align: u32,
    pub volatile: bool,
    /// Metadata promises that the function does not change this memory.
    pub invariant: bool,
}
