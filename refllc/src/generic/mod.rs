//! Generic machine code: operations on plain bit strings, before instructions are chosen.
//!
//! A [`Function`] is an arena of [`Node`]s and the order in which they run. Each node has one
//! result, whose only type is a width. Vectors are split into lanes on the way in, a piece of a
//! value is an [`Op::Extract`] of its own, and a carry is an [`Op::Carry`] that reads its producer.
//!
//! The stages are those of LLVM's GlobalISel, since what each leaves undone shows in the output:
//! [`translate`]; the rewrites that LLVM makes on the IR ([`reassociate`], [`prepare`] and
//! [`vectorize`]); then [`combine`], [`legalize`], combine, [`banks`] and combine again.

pub mod banks;
pub mod combine;
pub mod idioms;
mod known;
pub mod legalize;
mod op;
pub mod prepare;
pub mod reassociate;
mod rewrite;
pub mod translate;
pub mod vectorize;

use std::fmt;
use std::ops::{Index, IndexMut};

use num_bigint::BigUint;
use smallvec::SmallVec;

use crate::error::{Error, Location, Result};
pub use crate::ir::Extension;
use crate::target::{Generation, Subtarget};
pub use known::Known;
pub use op::{Access, Op};

/// The most nodes that a function may grow to. A multiply of 1,024 bits takes about 1,600.
pub const MAX_NODES: usize = 200_000;

/// The result of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The carry out of a node that [`Function::push_with_carry`] made.
    pub fn carry(self) -> Value {
        Value(self.0 + 1)
    }
}

pub type Values = SmallVec<[Value; 4]>;

/// Where a value lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    Scalar,
    Vector,
    /// One bit for each lane.
    Mask,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    /// The width of the result, or 0 if there is none.
    pub bits: u32,
    pub operands: Values,
    pub bank: Option<Bank>,
    /// Part of an operation on a vector. LLVM splits those only when it legalises, so the passes
    /// before that leave them alone.
    pub in_vector: bool,
    uses: u32,
    state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Live,
    Dead,
    Replaced(Value),
}

/// The last stage that a function has been through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// As the IR has it.
    #[default]
    Translated,
    /// Past the rewrites that LLVM makes on the IR.
    Prepared,
    /// Every operation has a width that the hardware has.
    Legal,
    /// Every value has a bank.
    Banked,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    nodes: Vec<Node>,
    order: Vec<Value>,
    wide_constants: Vec<BigUint>,
    pub stage: Stage,
}

/// The number whose lowest `bits` bits are set.
pub fn mask(bits: u32) -> BigUint {
    (BigUint::from(1_u8) << bits) - 1_u8
}

/// The lowest `bits` bits of `number`, at most 64 of them, read as a signed number.
pub fn sign_extend(number: u64, bits: u32) -> i64 {
    (number << (64 - bits)) as i64 >> (64 - bits)
}

impl Function {
    fn with_capacity(nodes: usize) -> Function {
        Function {
            nodes: Vec::with_capacity(nodes),
            order: Vec::with_capacity(nodes),
            ..Function::default()
        }
    }

    /// The nodes in the order in which they run.
    pub fn order(&self) -> &[Value] {
        &self.order
    }

    /// The length of a table that any [`Value`] can index.
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// Refuses a function that has outgrown [`MAX_NODES`], naming `location`.
    pub fn check_size(&self, location: Location) -> Result<()> {
        if self.nodes.len() <= MAX_NODES {
            return Ok(());
        }
        let message = format!("the function needs more than {MAX_NODES} machine operations");
        Err(Error::new(location, message))
    }

    /// Adds a node: at the end, or during a rewrite just ahead of the node being visited.
    pub fn push(&mut self, op: Op, bits: u32, operands: &[Value]) -> Value {
        let value = Value(self.nodes.len() as u32);
        for &operand in operands {
            self[operand].uses += 1;
        }
        self.nodes.push(Node {
            op,
            bits,
            operands: SmallVec::from_slice(operands),
            bank: None,
            in_vector: false,
            uses: 0,
            state: State::Live,
        });
        self.order.push(value);
        value
    }

    /// Adds a node and its [`Value::carry`].
    pub fn push_with_carry(&mut self, op: Op, bits: u32, operands: &[Value]) -> Value {
        let value = self.push(op, bits, operands);
        self.push(Op::Carry, 1, &[value]);
        value
    }

    /// Adds an operation that is as wide as its first operand.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.push(op, self[left].bits, &[left, right])
    }

    /// Adds a shift by a constant.
    pub fn shift(&mut self, op: Op, value: Value, amount: u32) -> Value {
        let amount_bits = if self[value].bits == 16 { 16 } else { 32 };
        let amount = self.constant(amount_bits, amount.into());
        self.binary(op, value, amount)
    }

    /// Adds a constant: the lowest `bits` bits of `number`.
    pub fn constant(&mut self, bits: u32, number: u64) -> Value {
        let number = number & (u64::MAX >> 64_u32.saturating_sub(bits));
        self.push(Op::Constant(number), bits, &[])
    }

    pub fn big_constant(&mut self, bits: u32, number: &BigUint) -> Value {
        let number = number & mask(bits);
        match u64::try_from(&number) {
            Ok(small) => self.constant(bits, small),
            Err(_) => {
                self.wide_constants.push(number);
                let index = self.wide_constants.len() as u32 - 1;
                self.push(Op::WideConstant(index), bits, &[])
            }
        }
    }

    /// `value` truncated to `bits`, or extended to it by `extend`.
    pub fn resize(&mut self, extend: Op, value: Value, bits: u32) -> Value {
        match self[value].bits {
            width if width == bits => value,
            width if width > bits => self.push(Op::Trunc, bits, &[value]),
            _ => self.push(extend, bits, &[value]),
        }
    }

    /// Adds the concatenation of `pieces`, the lowest first.
    pub fn merge(&mut self, pieces: &[Value]) -> Value {
        match pieces {
            [whole] => *whole,
            _ => {
                let bits = pieces.iter().map(|&piece| self[piece].bits).sum();
                self.push(Op::Merge, bits, pieces)
            }
        }
    }

    /// Adds the two 32-bit halves of a 64-bit value.
    pub fn halves(&mut self, value: Value) -> [Value; 2] {
        [0, 32].map(|offset| self.push(Op::Extract(offset), 32, &[value]))
    }

    pub fn push_bit_field(
        &mut self,
        how: Extension,
        source: Value,
        offset: u32,
        width: u32,
    ) -> Value {
        let [width, offset] = [width, offset].map(|number| self.constant(32, number.into()));
        self.push(
            Op::BitField(how),
            self[source].bits,
            &[source, offset, width],
        )
    }

    /// Adds the address `offset` bytes after `base`.
    pub fn offset_address(&mut self, base: Value, offset: i64) -> Value {
        if offset == 0 {
            return base;
        }
        let offset = self.constant(64, offset as u64);
        self.binary(Op::PtrAdd, base, offset)
    }

    pub fn operand(&self, value: Value, index: usize) -> Value {
        self[value].operands[index]
    }

    pub fn is_used(&self, value: Value) -> bool {
        self[value].uses > 0
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self[value].uses == 1
    }

    /// The value behind any copies from one bank to another.
    pub fn behind_copies(&self, mut value: Value) -> Value {
        while self[value].op == Op::Copy {
            value = self.operand(value, 0);
        }
        value
    }

    /// The constant that `value` is, if it is below 2^64.
    pub fn small(&self, value: Value) -> Option<u64> {
        match self[self.behind_copies(value)].op {
            Op::Constant(number) => Some(number),
            _ => None,
        }
    }

    /// The constant that `value` is.
    pub fn number(&self, value: Value) -> Option<BigUint> {
        match self[value].op {
            Op::WideConstant(index) => Some(self.wide_constants[index as usize].clone()),
            _ => self.small(value).map(BigUint::from),
        }
    }

    /// The operand of `value`, if it is the unary operation `op`.
    pub fn as_unary(&self, value: Value, op: Op) -> Option<Value> {
        (self[value].op == op).then(|| self.operand(value, 0))
    }

    /// The operands of `value`, if it is the binary operation `op`.
    pub fn as_binary(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        (self[value].op == op).then(|| (self.operand(value, 0), self.operand(value, 1)))
    }

    /// The operand and the amount of `value`, if it is the shift `op` by a constant within range.
    pub fn as_shift(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        let (source, amount) = self.as_binary(value, op)?;
        let amount = u32::try_from(self.small(amount)?).ok()?;
        (amount < self[value].bits).then_some((source, amount))
    }

    /// The word whose upper half `data` is, if the target can store that half with no shift.
    pub fn stored_upper_half(
        &self,
        data: Value,
        access: Access,
        target: &Subtarget,
    ) -> Option<Value> {
        let (word, amount) = self.as_shift(data, Op::LShr)?;
        let is_upper_half = (self[word].bits, amount) == (32, 16) && access.bytes <= 2;
        (is_upper_half && target.since(Generation::Gfx9)).then_some(word)
    }

    /// An address as a base and a constant number of bytes.
    pub fn base_and_offset(&self, address: Value) -> (Value, i64) {
        let sum = self.as_binary(self.behind_copies(address), Op::PtrAdd);
        sum.and_then(|(base, offset)| Some((base, self.small(offset)? as i64)))
            .unwrap_or((address, 0))
    }

    /// The pieces of a merge, each with the position of its lowest bit.
    fn pieces(&self, merge: Value) -> impl Iterator<Item = (u32, Value)> {
        self[merge].operands.iter().scan(0, |next, &piece| {
            let start = *next;
            *next += self[piece].bits;
            Some((start, piece))
        })
    }

    /// The value of which `pieces` are all the parts, in order.
    fn whole_of(&self, pieces: &[Value]) -> Option<Value> {
        let whole = *self[pieces[0]].operands.first()?;
        let end = pieces.iter().try_fold(0, |start, &piece| {
            let is_next = self.as_unary(piece, Op::Extract(start)) == Some(whole);
            is_next.then_some(start + self[piece].bits)
        })?;
        (end == self[whole].bits).then_some(whole)
    }
}

impl Index<Value> for Function {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.index()]
    }
}

/// The listing of `--print-after-all`.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for &value in &self.order {
            let node = &self[value];
            f.write_str("  ")?;
            match (node.bits, node.bank) {
                (0, _) => {}
                (bits, None) => write!(f, "%{}:s{bits} = ", value.0)?,
                (bits, Some(bank)) => write!(f, "%{}:{bank:?}{bits} = ", value.0)?,
            }
            match (node.op, self.number(value)) {
                (Op::Constant(_) | Op::WideConstant(_), Some(number)) => write!(f, "{number}")?,
                (Op::Input(reg), _) => write!(f, "Input {reg}")?,
                (Op::Output(reg), _) => write!(f, "Output {reg},")?,
                (op, _) => write!(f, "{op:?}")?,
            }
            for (index, operand) in node.operands.iter().enumerate() {
                write!(f, "{} %{}", if index == 0 { "" } else { "," }, operand.0)?;
            }
            f.write_str("\n")?;
        }
        Ok(())
    }
}
