//! Evaluates one instruction.

use num_bigint::BigUint;
use rlit_ir::{
    BinaryOp, CastOp, DivideOp, Flags, Instruction, Intrinsic, Op, Reduction, Type, Value,
};
use smallvec::{SmallVec, smallvec};

use super::scalar::{Scalar, Scalars, Sources};
use super::{Hint, Interpreter, Place, Result, arithmetic, position_in, undefined};
use crate::bits::{field, low_u64, ones};

impl Interpreter<'_, '_> {
    /// The lanes of `value`, or none for an instruction without a result.
    pub(super) fn evaluate(&mut self, value: Value) -> Result<Scalars> {
        let instruction = &self.function[value];
        let lanes = match instruction.op {
            Op::Argument => (0..instruction.ty.lanes())
                .map(|_| self.input(Place::Argument(value.index()), value))
                .collect(),
            Op::Alloca { size, align } => smallvec![self.heap.allocate(size, align)?],
            Op::Load(access) => self.load(value, access)?,
            Op::Store(access) => self.store(instruction, access).map(|()| Scalars::new())?,
            Op::Call(Intrinsic::Copy | Intrinsic::Fill) => {
                self.copy(instruction).map(|()| Scalars::new())?
            }
            Op::Call(Intrinsic::WorkitemId(axis)) => self.id(Place::Workitem(axis), value),
            Op::Call(Intrinsic::WorkgroupId(axis)) => self.id(Place::Workgroup(axis), value),
            _ => {
                let lanes = self.compute(instruction)?;
                self.collect_hints(instruction);
                lanes
            }
        };
        // Breaking a range may only be poison. Ending the run is right either way.
        if let Some(range) = self.function.ranges.get(&value) {
            for lane in &lanes {
                let (offset, length) =
                    position_in(range, lane.defined()?, instruction.ty.lane_bits());
                if offset >= length {
                    return undefined(lane.sources);
                }
            }
        }
        Ok(lanes)
    }

    /// A work-item's or workgroup's number, which is the same each time that it is asked for.
    fn id(&mut self, place: Place, value: Value) -> Scalars {
        smallvec![
            match self.inputs.iter().position(|input| input.place == place) {
                Some(n) => Scalar::known(self.inputs[n].value.clone(), Sources::input(n)),
                None => self.input(place, value),
            }
        ]
    }

    fn collect_hints(&mut self, instruction: &Instruction) {
        let is_divide = matches!(instruction.op, Op::Divide(_));
        if !is_divide && !matches!(instruction.op, Op::Compare(_)) {
            return;
        }
        let [left, right] = [0, 1].map(|n| self.values[instruction.operands[n].index()].clone());
        for (left, right) in left.iter().zip(&right) {
            if is_divide {
                self.hint(|| {
                    Some(Hint::MultipleOf {
                        target: left.sources.single()?,
                        dividend: left.number()?.clone(),
                        divisor: right.number()?.clone(),
                    })
                });
            } else {
                self.hint_equal(left, right);
                self.hint_equal(right, left);
            }
        }
    }

    /// An instruction that depends on its operands alone.
    fn compute(&self, instruction: &Instruction) -> Result<Scalars> {
        let ty = instruction.ty;
        let operands: SmallVec<[&Scalars; 3]> = (instruction
            .operands
            .iter()
            .map(|&operand| self.lanes(operand)))
        .collect::<Result<_>>()?;
        let source_type = instruction
            .operands
            .first()
            .map_or(ty, |&first| self.function[first].ty);
        let all_lanes = 0..ty.lanes() as usize;
        Ok(match &instruction.op {
            // Whether a local or private `null` is 0 or all ones depends on LLVM's version.
            Op::Constant(_) if ty.space().is_some() && ty.bits() == 32 => {
                smallvec![Scalar::unknown(Sources::NONE)]
            }
            Op::Constant(number) => smallvec![Scalar::known(number.clone(), Sources::NONE)],
            Op::Undef => smallvec![Scalar::unknown(Sources::NONE); all_lanes.len()],
            Op::ConstantVector => operands.iter().map(|lane| lane[0].clone()).collect(),
            Op::Freeze | Op::Call(Intrinsic::Identity) => operands[0].clone(),
            Op::Cast(CastOp::Bitcast) => bitcast(operands[0], source_type, ty),
            Op::ExtractElement => smallvec![pick(&operands[1][0], &operands[..1])],
            Op::Shuffle => operands[2]
                .iter()
                .map(|index| pick(index, &operands[..2]))
                .collect(),
            Op::InsertElement => insert(operands[0], &operands[1][0], &operands[2][0]),
            Op::Call(Intrinsic::Reduce(reduction)) => {
                smallvec![reduce(*reduction, operands[0], ty.bits())]
            }
            Op::Call(Intrinsic::Assume) => match &operands[0][0] {
                condition if condition.defined()?.bit(0) => Scalars::new(),
                condition => return undefined(condition.sources),
            },
            _ => {
                let zero = Scalar::known(BigUint::ZERO, Sources::NONE);
                // A scalar operand of a vector operation serves every lane.
                let operand = |n: usize, lane: usize| {
                    operands
                        .get(n)
                        .map_or(&zero, |lanes| &lanes[lane % lanes.len()])
                };
                let lane = |lane| {
                    self.lane(
                        instruction,
                        source_type,
                        [0, 1, 2].map(|n| operand(n, lane)),
                    )
                };
                all_lanes.map(lane).collect::<Result<_>>()?
            }
        })
    }

    /// One lane of an operation whose first operand has the type `source`.
    fn lane(
        &self,
        instruction: &Instruction,
        source: Type,
        [a, b, c]: [&Scalar; 3],
    ) -> Result<Scalar> {
        let (flags, bits, result_bits) = (
            instruction.flags,
            source.lane_bits(),
            instruction.ty.lane_bits(),
        );
        let is_shift = |op| matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr);
        Ok(match instruction.op {
            Op::Binary(op) | Op::Call(Intrinsic::Saturating { op, .. })
                if is_shift(op)
                    && b.number()
                        .is_some_and(|amount| arithmetic::shift_amount(amount, bits).is_none()) =>
            {
                Scalar::unknown(b.sources)
            }
            Op::Binary(op) => {
                Scalar::compute([a, b], |[a, b]| arithmetic::binary(op, flags, a, b, bits))
            }
            Op::Divide(op) => {
                check_division(op, a, b, bits)?;
                Scalar::compute([a, b], |[a, b]| arithmetic::divide(op, flags, a, b, bits))
            }
            Op::Compare(predicate) => {
                let compare =
                    |[a, b]: [&BigUint; 2]| arithmetic::compare(predicate, flags, a, b, bits);
                match (&a.bits, &b.bits) {
                    // Two addresses in one object have the same order wherever it lies.
                    (Some(left), Some(right))
                        if a.is_hidden && b.is_hidden && a.object == b.object =>
                    {
                        Scalar {
                            bits: compare([left, right]),
                            ..Scalar::unknown(a.sources | b.sources)
                        }
                    }
                    _ => Scalar::compute([a, b], compare),
                }
            }
            Op::Select => match a.number() {
                Some(condition) => if condition.bit(0) { b } else { c }.clone(),
                None => Scalar::unknown(a.sources),
            },
            Op::Cast(CastOp::AddrSpace) => super::pointers::cast(a, source, instruction.ty),
            Op::Cast(op) => Scalar::compute([a], |[a]| {
                arithmetic::resize(op, flags, a, bits, result_bits)
            }),
            Op::Offset { stride } => self.offset(instruction, a, b, stride),
            Op::Call(Intrinsic::PointerMask) => Scalar {
                object: a.object,
                ..Scalar::compute([a, b], |[a, b]| Some(a & b))
            },
            Op::Call(intrinsic) => Scalar::compute([a, b, c], |all| {
                arithmetic::intrinsic(intrinsic, all, bits, result_bits)
            }),
            _ => Scalar::unknown(Sources::NONE),
        })
    }
}

/// A division is undefined if it might be by zero, or might overflow.
fn check_division(op: DivideOp, dividend: &Scalar, divisor: &Scalar, bits: u32) -> Result<()> {
    let number = divisor.defined()?;
    let may_be_lowest =
        || (dividend.number()).is_none_or(|it| it.trailing_zeros() == Some(u64::from(bits) - 1));
    if *number == BigUint::ZERO {
        undefined(divisor.sources)
    } else if matches!(op, DivideOp::SDiv | DivideOp::SRem)
        && *number == ones(bits)
        && may_be_lowest()
    {
        undefined(dividend.sources | divisor.sources)
    } else {
        Ok(())
    }
}

/// The lane that `index` names, if it is below `lanes`.
fn lane_number(index: &Scalar, lanes: usize) -> Option<usize> {
    let number = index.number().filter(|&number| *number < lanes.into());
    number.map(|number| low_u64(number) as usize)
}

/// Lane `index` of some vectors of one type, laid end to end.
fn pick(index: &Scalar, vectors: &[&Scalars]) -> Scalar {
    let lanes = vectors[0].len();
    match lane_number(index, lanes * vectors.len()) {
        Some(n) => vectors[n / lanes][n % lanes].clone(),
        None => Scalar::unknown(index.sources),
    }
}

fn insert(vector: &Scalars, element: &Scalar, index: &Scalar) -> Scalars {
    let Some(n) = lane_number(index, vector.len()) else {
        return smallvec![Scalar::unknown(index.sources); vector.len()];
    };
    let mut lanes = vector.clone();
    lanes[n] = element.clone();
    lanes
}

fn reduce(reduction: Reduction, lanes: &Scalars, bits: u32) -> Scalar {
    let combine = |[a, b]: [&BigUint; 2]| match reduction {
        Reduction::Binary(op) => arithmetic::binary(op, Flags::NONE, a, b, bits),
        Reduction::Min { signed } => {
            arithmetic::intrinsic(Intrinsic::Min { signed }, [a, b, b], bits, bits)
        }
        Reduction::Max { signed } => {
            arithmetic::intrinsic(Intrinsic::Max { signed }, [a, b, b], bits, bits)
        }
    };
    (lanes[1..].iter()).fold(lanes[0].clone(), |sum, lane| {
        Scalar::compute([&sum, lane], combine)
    })
}

/// Cuts the bits of `lanes` anew. A new lane is unknown if any lane that it overlaps is.
fn bitcast(lanes: &Scalars, from: Type, to: Type) -> Scalars {
    let (old, new) = (from.lane_bits(), to.lane_bits());
    if old == new {
        return lanes.clone();
    }
    let lane = |n: u32| {
        let (first, last) = (n * new / old, ((n + 1) * new - 1) / old);
        let lower = lanes[first as usize..last as usize].iter();
        let joined = lower.rfold(lanes[last as usize].clone(), |high, low| {
            Scalar::compute([&high, low], |[high, low]| Some(high << old | low))
        });
        Scalar::compute([&joined], |[all]| {
            Some(field(all, n * new - first * old, new))
        })
    };
    (0..to.lanes()).map(lane).collect()
}
