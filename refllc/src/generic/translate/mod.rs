//! From IR to generic code.
//!
//! Each IR value becomes a list of pieces, whose concatenation holds its bits. An operation cuts
//! its operands anew into the pieces that it works on: lanes, pairs of 16-bit lanes, or one whole.
//! A `bitcast` therefore costs nothing, and no later stage knows of vectors.

mod calls;
pub(super) mod funnel;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Access, Function, Op, Value, Values, sign_extend};
use crate::error::{Error, Result};
use crate::ir::{self, BinaryOp, CastOp, Convention, Intrinsic, Type};
use crate::target::{Generation, Subtarget};

struct Translator<'a> {
    source: &'a ir::Function,
    target: &'a Subtarget,
    out: Function,
    /// The pieces of each IR value.
    pieces: Vec<Values>,
    /// Whether anything that matters reads each IR value.
    live: Vec<bool>,
    /// The pointers that the stores so far derive their addresses from.
    written: Vec<ir::Value>,
    /// The register that holds the work-item's number, where the function asks for it.
    workitem: Option<Value>,
}

pub fn translate(source: &ir::Function, target: &Subtarget) -> Result<Function> {
    let mut translator = Translator {
        source,
        target,
        out: Function::with_capacity(8 * source.body.len()),
        pieces: vec![Values::new(); source.body.len()],
        live: live_values(source),
        written: Vec::new(),
        workitem: None,
    };
    translator.receive_arguments()?;
    translator.constant_vectors();
    translator.body()?;
    translator.return_result()?;
    translator.out.remove_dead();
    Ok(translator.out)
}

fn live_values(source: &ir::Function) -> Vec<bool> {
    let mut live = vec![false; source.body.len()];
    if let Some(returned) = source.returned {
        live[returned.index()] = true;
    }
    for (value, instruction) in source.values().rev() {
        live[value.index()] |= match instruction.op {
            ir::Op::Load(access) => access.volatile,
            ir::Op::Store(_) => true,
            _ => false,
        };
        if live[value.index()] {
            for operand in &instruction.operands {
                live[operand.index()] = true;
            }
        }
    }
    live
}

impl Translator<'_> {
    /// Translates each instruction, unless an earlier one computes the same.
    fn body(&mut self) -> Result<()> {
        let source = self.source;
        let mut first_equal: Vec<ir::Value> = source.values().map(|(value, _)| value).collect();
        let mut seen = FxHashMap::default();
        for (value, instruction) in source.values() {
            if !self.live[value.index()] || !self.pieces[value.index()].is_empty() {
                continue;
            }
            let operands = instruction.operands.iter();
            let mut operands: SmallVec<[_; 3]> = operands.map(|v| first_equal[v.index()]).collect();
            if matches!(instruction.op, ir::Op::Binary(op) if Op::from(op).commutes()) {
                operands.sort();
            }
            let touches_memory = matches!(instruction.op, ir::Op::Load(_) | ir::Op::Store(_));
            let stores = if touches_memory {
                self.written.len()
            } else {
                0
            };
            let key = (&instruction.op, instruction.ty, operands, stores);
            let first = *seen.entry(key).or_insert(value);
            first_equal[value.index()] = first;
            self.pieces[value.index()] = if first == value {
                self.instruction(instruction)?
            } else {
                self.pieces[first.index()].clone()
            };
        }
        Ok(())
    }

    /// LLVM builds constant vectors at the top of the function, last lane first.
    fn constant_vectors(&mut self) {
        let source = self.source;
        for (value, instruction) in source.values() {
            if instruction.op != ir::Op::ConstantVector {
                continue;
            }
            let start = self.out.value_count();
            let lanes = instruction.operands.iter().rev();
            let mut pieces: Values = lanes.map(|&lane| self.literal(&source[lane])).collect();
            pieces.reverse();
            if self.is_packed(instruction.ty) {
                pieces = self.cut(&pieces, 32, instruction.ty.bits().div_ceil(32));
            }
            self.mark_in_vector(start);
            self.pieces[value.index()] = pieces;
        }
    }

    fn literal(&mut self, instruction: &ir::Instruction) -> Value {
        match &instruction.op {
            ir::Op::Constant(number) => self.out.big_constant(instruction.ty.bits(), number),
            _ => self.out.push(Op::Undef, instruction.ty.bits(), &[]),
        }
    }

    fn instruction(&mut self, instruction: &ir::Instruction) -> Result<Values> {
        let (ty, operands) = (instruction.ty, &instruction.operands[..]);
        let start = self.out.value_count();
        let one = |value| Values::from_slice(&[value]);
        let pieces = match instruction.op {
            ir::Op::Argument | ir::Op::ConstantVector | ir::Op::Constant(_) | ir::Op::Undef => (0
                ..ty.lanes())
                .map(|_| match ty {
                    Type::Vector { bits, .. } => self.out.push(Op::Undef, bits, &[]),
                    _ => self.literal(instruction),
                })
                .collect(),
            ir::Op::Binary(op) => self.binary(op, instruction)?,
            ir::Op::Cast(CastOp::Bitcast) => self.bitcast(operands[0], ty),
            ir::Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)) if self.is_packed(ty) => {
                self.extend_into_pairs(operands[0], cast, ty)
            }
            ir::Op::Cast(cast) => {
                let op = if cast == CastOp::SExt {
                    Op::SExt
                } else {
                    Op::ZExt
                };
                let lanes = self.lanes(operands[0]).into_iter();
                lanes
                    .map(|lane| self.out.resize(op, lane, ty.lane_bits()))
                    .collect()
            }
            ir::Op::ExtractElement => {
                let pieces = self.pieces[operands[0].index()].clone();
                one(self.field(&pieces, self.lane(operands[1]) * ty.bits(), ty.bits()))
            }
            ir::Op::InsertElement => {
                let mut lanes = self.lanes(operands[0]);
                lanes[self.lane(operands[2]) as usize] = self.whole(operands[1]);
                lanes
            }
            ir::Op::Offset { stride } => one(self.offset(operands[0], operands[1], stride)),
            ir::Op::Load(access) => {
                let access = self.access(access, ty, instruction)?;
                let address = self.whole(operands[0]);
                one(self.out.push(Op::Load(access), ty.bits(), &[address]))
            }
            ir::Op::Store(access) => self.store(access, instruction)?,
            ir::Op::Call(Intrinsic::WorkitemIdX) => one(self.workitem_id(instruction)?),
            ir::Op::Call(intrinsic) => self.funnel_shift(intrinsic, instruction)?,
        };
        if ty.is_vector() {
            self.mark_in_vector(start);
        }
        Ok(pieces)
    }

    fn binary(&mut self, op: BinaryOp, instruction: &ir::Instruction) -> Result<Values> {
        let ty = instruction.ty;
        let (op, bits) = match Op::from(op) {
            logic if logic.is_logic() && self.is_packed(ty) => (logic, 32),
            _ if self.is_packed(ty) && self.target.since(Generation::Gfx9) => (Op::Packed(op), 32),
            plain => (plain, ty.lane_bits()),
        };
        let [left, right] = [0, 1].map(|index| self.split(instruction.operands[index], bits));
        if op.is_shift() {
            self.check_amounts(&right, bits <= 64, instruction)?;
        }
        let pairs = left.into_iter().zip(right);
        Ok(pairs.map(|(a, b)| self.out.binary(op, a, b)).collect())
    }

    /// Packs narrow lanes two to a word, and extends both at once where that can be done.
    fn extend_into_pairs(&mut self, value: ir::Value, cast: CastOp, ty: Type) -> Values {
        let from = self.source[value].ty.lane_bits();
        let by_lanes = cast == CastOp::SExt && !self.target.since(Generation::Gfx9);
        let extend = if by_lanes { Op::SExt } else { Op::AnyExt };
        let lanes = self.lanes(value).into_iter();
        let lanes: Values = lanes
            .map(|lane| self.out.push(extend, 16, &[lane]))
            .collect();
        if by_lanes {
            return lanes;
        }
        let words = self.cut(&lanes, 32, ty.bits().div_ceil(32)).into_iter();
        let half = if cast == CastOp::SExt {
            16 - from
        } else {
            (1 << from) - 1
        };
        let both = self.out.constant(32, (half << 16 | half).into());
        let extend = |word| match cast {
            CastOp::SExt => {
                let raised = self.out.binary(Op::Packed(BinaryOp::Shl), word, both);
                self.out.binary(Op::Packed(BinaryOp::AShr), raised, both)
            }
            _ => self.out.binary(Op::And, word, both),
        };
        words.map(extend).collect()
    }

    fn check_amounts(&self, amounts: &[Value], may_vary: bool, at: &ir::Instruction) -> Result<()> {
        let is_fixed = |&amount: &Value| self.out[amount].op.is_constant();
        if may_vary || amounts.iter().all(is_fixed) {
            return Ok(());
        }
        let message = format!("a shift of {} by a variable amount is not supported", at.ty);
        Err(Error::new(at.location, message))
    }

    fn funnel_shift(&mut self, intrinsic: Intrinsic, call: &ir::Instruction) -> Result<Values> {
        let bits = call.ty.lane_bits();
        let [high, low, amounts] = [0, 1, 2].map(|index| self.lanes(call.operands[index]));
        self.check_amounts(&amounts, bits <= 64 && bits.is_power_of_two(), call)?;
        let leftward = intrinsic == Intrinsic::FunnelLeft;
        let lane = |index| {
            funnel::shift(
                &mut self.out,
                leftward,
                high[index],
                low[index],
                amounts[index],
            )
        };
        Ok((0..high.len()).map(lane).collect())
    }

    /// Drops any padding, so that the pieces are as wide as the new type.
    fn bitcast(&mut self, value: ir::Value, to: Type) -> Values {
        let pieces = &self.pieces[value.index()];
        let bits: u32 = pieces.iter().map(|&piece| self.out[piece].bits).sum();
        if bits == to.bits() && to.is_vector() {
            pieces.clone()
        } else {
            Values::from_slice(&[self.whole(value)])
        }
    }

    fn offset(&mut self, base: ir::Value, index: ir::Value, stride: u64) -> Value {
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

    fn store(&mut self, access: ir::Access, store: &ir::Instruction) -> Result<Values> {
        let (value, address) = (store.operands[0], store.operands[1]);
        let access = self.access(access, self.source[value].ty, store)?;
        self.written.push(self.root_pointer(address));
        let operands = [self.whole(value), self.whole(address)];
        self.out.push(Op::Store(access), 0, &operands);
        Ok(Values::new())
    }

    fn access(&self, access: ir::Access, ty: Type, at: &ir::Instruction) -> Result<Access> {
        if access.volatile {
            return Err(Error::new(
                at.location,
                "volatile accesses are not supported",
            ));
        }
        let address = at.operands[at.operands.len() - 1];
        let space = ir::CONSTANT_SPACE;
        let invariant = self.source[address].ty == Type::Pointer { space };
        // A caller may have written anything.
        let is_entry = self.source.convention != Convention::Default;
        let root = self.root_pointer(address);
        let is_apart = |&other: &ir::Value| self.never_alias(root, other);
        Ok(Access {
            bytes: ty.store_size() as u16,
            align: access.align.min(1 << 15) as u16,
            extension: None,
            invariant,
            noalias: self
                .source
                .parameters
                .get(root.index())
                .is_some_and(|p| p.noalias),
            unwritten: invariant || (is_entry && self.written.iter().all(is_apart)),
        })
    }

    fn root_pointer(&self, mut address: ir::Value) -> ir::Value {
        while let ir::Op::Offset { .. } = self.source[address].op {
            address = self.source[address].operands[0];
        }
        address
    }

    fn never_alias(&self, a: ir::Value, b: ir::Value) -> bool {
        let parameters = &self.source.parameters;
        let both = parameters.get(a.index()).zip(parameters.get(b.index()));
        a != b && both.is_some_and(|(a, b)| a.noalias || b.noalias)
    }

    fn lane(&self, index: ir::Value) -> u32 {
        let lane = self.source.small_constant(index);
        lane.expect("the verifier checks indices") as u32
    }

    /// Whether the lanes of `ty` sit two to a register.
    fn is_packed(&self, ty: Type) -> bool {
        ty.is_vector() && ty.lane_bits() == 16 && self.target.since(Generation::Gfx8)
    }

    fn mark_in_vector(&mut self, start: usize) {
        for node in &mut self.out.nodes[start..] {
            node.in_vector = true;
        }
    }

    fn whole(&mut self, value: ir::Value) -> Value {
        self.split(value, self.source[value].ty.bits())[0]
    }

    fn lanes(&mut self, value: ir::Value) -> Values {
        self.split(value, self.source[value].ty.lane_bits())
    }

    /// An IR value in pieces of `bits` bits, the last one padded.
    fn split(&mut self, value: ir::Value, bits: u32) -> Values {
        let pieces = self.pieces[value.index()].clone();
        self.cut(&pieces, bits, self.source[value].ty.bits().div_ceil(bits))
    }

    fn cut(&mut self, pieces: &[Value], bits: u32, count: u32) -> Values {
        if pieces.iter().all(|&piece| self.out[piece].bits == bits) {
            return Values::from_slice(&pieces[..count as usize]);
        }
        (0..count)
            .map(|index| self.field(pieces, index * bits, bits))
            .collect()
    }

    /// The `bits` bits from `offset` on of the concatenation of `pieces`. Any past its end are
    /// undefined.
    fn field(&mut self, pieces: &[Value], offset: u32, bits: u32) -> Value {
        let first_new = self.out.value_count();
        let mut parts = Values::new();
        let mut start = 0;
        for &piece in pieces {
            let end = start + self.out[piece].bits;
            let (from, to) = (offset.max(start), (offset + bits).min(end));
            if (from, to) == (start, end) {
                parts.push(piece);
            } else if from < to {
                parts.push(
                    self.out
                        .push(Op::Extract(from - start), to - from, &[piece]),
                );
            }
            start = end;
        }
        if start < offset + bits {
            parts.push(self.out.push(Op::Undef, offset + bits - start, &[]));
        }
        let field = self.out.merge(&parts);
        self.mark_in_vector(first_new);
        field
    }
}
