//! What a function means: the language reference's rules, on unbounded numbers.
//!
//! Flags such as `nuw` are not read, so arithmetic always wraps. That asks more of a compiler than
//! LLVM does, and refllc gives it.

use num_bigint::BigUint;
use rlit_ir::{BinaryOp, CastOp, Function, Instruction, Intrinsic, Op, Type};

use crate::bits::{field, join, low_u64, signed, wrap};
use crate::byte_memory::Memory;
use crate::inputs::Inputs;

/// One number an element. `None` is poison or undef, for which any result is right.
pub type Lanes = Vec<Option<BigUint>>;

/// All that a caller can observe.
#[derive(Debug)]
pub struct Outcome {
    pub result: Lanes,
    pub memory: Memory,
}

/// Runs `function`. Gives `None` if poison reaches memory or an address.
pub fn interpret(function: &Function, inputs: &Inputs) -> Option<Outcome> {
    let mut interpreter = Interpreter {
        function,
        inputs,
        memory: inputs.memory.clone(),
        values: Vec::new(),
    };
    for instruction in &function.body {
        let value = interpreter.evaluate(instruction)?;
        interpreter.values.push(value);
    }
    let result = function
        .returned()
        .map(|value| interpreter.values.swap_remove(value.index()));
    Some(Outcome {
        result: result.unwrap_or_default(),
        memory: interpreter.memory,
    })
}

struct Interpreter<'a> {
    function: &'a Function,
    inputs: &'a Inputs,
    memory: Memory,
    values: Vec<Lanes>,
}

impl Interpreter<'_> {
    fn evaluate(&mut self, instruction: &Instruction) -> Option<Lanes> {
        let ty = instruction.ty;
        let bits = ty.lane_bits();
        let operands: Vec<&Lanes> = instruction
            .operands
            .iter()
            .map(|v| &self.values[v.index()])
            .collect();
        let operand_type = |n: usize| self.function[instruction.operands[n]].ty;
        let scalar = |n: usize| operands[n][0].as_ref().map(low_u64);
        Some(match &instruction.op {
            Op::Argument => split(Some(&self.inputs.arguments[self.values.len()]), ty),
            Op::Constant(number) => split(Some(number), ty),
            Op::Undef => split(None, ty),
            Op::ConstantVector => operands.iter().map(|lane| lane[0].clone()).collect(),
            Op::Binary(op) => lanewise(&operands, |x| binary(*op, x[0], x[1], bits)),
            Op::Cast(CastOp::Bitcast) => split(whole(operands[0], operand_type(0)).as_ref(), ty),
            Op::Cast(CastOp::SExt) => lanewise(&operands, |x| {
                Some(wrap(&signed(x[0], operand_type(0).lane_bits()), bits))
            }),
            Op::Cast(CastOp::ZExt | CastOp::Trunc) => {
                lanewise(&operands, |x| Some(field(x[0], 0, bits)))
            }
            Op::ExtractElement => vec![operands[0][scalar(1)? as usize].clone()],
            Op::InsertElement => {
                let mut lanes = operands[0].clone();
                lanes[scalar(2)? as usize] = operands[1][0].clone();
                lanes
            }
            Op::Offset { stride } => lanewise(&operands, |x| {
                Some(wrap(
                    &(signed(x[0], 64) + signed(x[1], operand_type(1).bits()) * stride),
                    64,
                ))
            }),
            Op::Load(_) => split(Some(&self.memory.load(scalar(0)?, ty.store_size())), ty),
            Op::Store(_) => {
                let ty = operand_type(0);
                self.memory
                    .store(scalar(1)?, ty.store_size(), &whole(operands[0], ty)?);
                Lanes::new()
            }
            Op::Call(Intrinsic::WorkitemId(_)) => vec![Some(self.inputs.workitem.into())],
            Op::Call(funnel @ (Intrinsic::FunnelLeft | Intrinsic::FunnelRight)) => {
                lanewise(&operands, |x| {
                    let amount = low_u64(&(x[2] % bits)) as u32;
                    let start = if *funnel == Intrinsic::FunnelLeft {
                        bits - amount
                    } else {
                        amount
                    };
                    Some(field(&((x[0] << bits) | x[1]), start, bits))
                })
            }
            _ => return None,
        })
    }
}

fn split(whole: Option<&BigUint>, ty: Type) -> Lanes {
    let bits = ty.lane_bits();
    (0..ty.lanes())
        .map(|lane| Some(field(whole?, lane * bits, bits)))
        .collect()
}

fn whole(lanes: &Lanes, ty: Type) -> Option<BigUint> {
    let lanes: Option<Vec<&BigUint>> = lanes.iter().map(Option::as_ref).collect();
    Some(join(lanes?.into_iter(), ty.lane_bits()))
}

fn lanewise(operands: &[&Lanes], compute: impl Fn(&[&BigUint]) -> Option<BigUint>) -> Lanes {
    let lane = |n: usize| {
        let numbers: Option<Vec<&BigUint>> =
            operands.iter().map(|lanes| lanes[n].as_ref()).collect();
        compute(&numbers?)
    };
    (0..operands[0].len()).map(lane).collect()
}

fn binary(op: BinaryOp, left: &BigUint, right: &BigUint, bits: u32) -> Option<BigUint> {
    let amount = || u32::try_from(right).ok().filter(|&amount| amount < bits);
    let (a, b) = (signed(left, bits), signed(right, bits));
    let exact = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << amount()?,
        BinaryOp::AShr => a >> amount()?,
        BinaryOp::LShr => (left >> amount()?).into(),
    };
    Some(wrap(&exact, bits))
}
