//! From IR to generic code.
//!
//! Each IR value becomes a list of pieces, whose concatenation holds its bits. An operation cuts
//! its operands anew into the pieces that it works on: lanes, pairs of 16-bit lanes, or one whole.
//! A `bitcast` therefore costs nothing, and no later stage knows of vectors.
//!
//! In LLVM: `IRTranslator` and `AMDGPUCallLowering`.

mod calls;
pub(super) mod funnel;
mod memory;
mod pieces;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Function, Op, Value, Values};
use crate::error::{Error, Result};
use crate::ir::{self, BinaryOp, CastOp, Intrinsic, Type};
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
        live: source.live_values(),
        written: Vec::new(),
        workitem: None,
    };
    translator.receive_arguments()?;
    translator.constant_vectors()?;
    translator.body()?;
    translator.return_result()?;
    translator.out.remove_dead();
    Ok(translator.out)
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
            self.out.check_size(instruction.location)?;
        }
        Ok(())
    }

    /// Builds the constant vectors at the top of the function, last lane first, as LLVM does.
    fn constant_vectors(&mut self) -> Result<()> {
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
            self.out.check_size(instruction.location)?;
        }
        Ok(())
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
                    Type::Vector { .. } => self.out.push(Op::Undef, ty.lane_bits(), &[]),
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
            ir::Op::Call(Intrinsic::WorkitemId(_)) => one(self.workitem_id(instruction)?),
            ir::Op::Call(intrinsic) => self.funnel_shift(intrinsic, instruction)?,
            _ => unreachable!("the narrow subset has no other instruction"),
        };
        if ty.is_vector() {
            self.mark_in_vector(start);
        }
        Ok(pieces)
    }

    fn binary(&mut self, op: BinaryOp, instruction: &ir::Instruction) -> Result<Values> {
        let ty = instruction.ty;
        // The scalar unit takes two words at once. Masks stay apart, where their lanes can be read.
        let is_mask = |operand: &ir::Value| self.source[*operand].op == ir::Op::ConstantVector;
        let is_word_pairs = ty.lane_bits() == 32
            && ty.lanes().is_multiple_of(2)
            && (op == BinaryOp::Xor || !instruction.operands.iter().any(is_mask));
        let (op, bits) = match Op::from(op) {
            logic if logic.is_logic() && self.is_packed(ty) => (logic, 32),
            logic if logic.is_logic() && is_word_pairs => (logic, 64),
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

    /// Translates a `bitcast`. Any padding is dropped, so that the pieces are as wide as the new
    /// type.
    fn bitcast(&mut self, value: ir::Value, to: Type) -> Values {
        let pieces = &self.pieces[value.index()];
        let bits: u32 = pieces.iter().map(|&piece| self.out[piece].bits).sum();
        if bits == to.bits() && to.is_vector() {
            pieces.clone()
        } else {
            Values::from_slice(&[self.whole(value)])
        }
    }

    fn lane(&self, index: ir::Value) -> u32 {
        let lane = self.source.small_constant(index);
        lane.expect("the verifier checks indices") as u32
    }
}
