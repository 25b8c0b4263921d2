//! What a function means: the rules of LLVM's language reference, on unbounded numbers.
//!
//! Poison, undef and a frozen one of either are all one thing here, an *unknown* value. Whatever
//! is computed from one is unknown too, and any result is accepted in its place. That asks less of
//! a compiler than LLVM does, and never more. Undefined behaviour ends the run.
//!
//! The interpreter asks for each input when it first needs it. So the contents of memory are
//! chosen to suit the type that is loaded, and can be shrunk and shown like arguments. Each value
//! remembers the inputs that it came from, which tells the caller what to change when it is unknown.

mod arithmetic;
mod evaluate;
mod heap;
mod pointers;
mod scalar;

use num_bigint::BigUint;
use rlit_ir::{BlockId, Function, Op, Terminator, Type, Value};

use crate::bits::{field, ones};
use crate::memory::Memory;
use heap::Heap;
pub use heap::{Written, aperture};
use scalar::Scalar;
pub use scalar::{Scalars, Sources};

/// The most lanes that one run computes, and bytes that it copies.
const STEP_LIMIT: u32 = 20_000;

/// Where an input goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A lane of the parameter with this index.
    Argument(usize),
    /// A lane of a load from this flat address.
    Memory(u64),
    Workitem(usize),
    Workgroup(usize),
}

/// One scalar that a call depends on.
#[derive(Clone, Debug)]
pub struct Input {
    pub place: Place,
    pub ty: Type,
    pub value: BigUint,
}

/// Gives the value of the next input, from the inputs so far and the new one's place and type.
pub type Chooser<'a> = &'a mut dyn FnMut(&[Input], Place, Type) -> BigUint;

/// A value that would take an operation to one of its edges, if the input `target` had it.
#[derive(Clone, Debug)]
pub enum Hint {
    Equal {
        target: Sources,
        value: BigUint,
    },
    MultipleOf {
        target: Sources,
        dividend: BigUint,
        divisor: BigUint,
    },
}

/// Why a run promises nothing.
#[derive(Clone, Copy, Debug)]
pub struct Undefined {
    pub is_step_limit: bool,
    pub blame: Sources,
}

type Result<T> = std::result::Result<T, Undefined>;

fn undefined<T>(blame: Sources) -> Result<T> {
    Err(Undefined {
        is_step_limit: false,
        blame,
    })
}

pub struct Execution {
    /// In the order in which they were asked for.
    pub inputs: Vec<Input>,
    pub results: Result<Vec<Scalars>>,
    /// Memory before the call.
    pub memory: Memory,
    pub written: Written,
    pub hints: Vec<Hint>,
    pub steps: u32,
}

/// Runs `function` on `memory`, into which it puts the inputs that it loads.
pub fn interpret(function: &Function, memory: Memory, choose: Chooser<'_>) -> Execution {
    let mut interpreter = Interpreter {
        function,
        choose,
        inputs: Vec::new(),
        values: vec![Scalars::new(); function.body.len()],
        heap: Heap::new(memory),
        hints: Vec::new(),
        steps: 0,
        branched_on: Sources::NONE,
    };
    let results = interpreter.run();
    let (memory, written) = interpreter.heap.finish();
    Execution {
        inputs: interpreter.inputs,
        results,
        memory,
        written,
        hints: interpreter.hints,
        steps: interpreter.steps,
    }
}

struct Interpreter<'a, 'c> {
    function: &'a Function,
    choose: Chooser<'c>,
    inputs: Vec<Input>,
    /// Empty for an instruction that has not run yet.
    values: Vec<Scalars>,
    heap: Heap,
    hints: Vec<Hint>,
    steps: u32,
    /// The inputs that decided the branches so far, and so the length of the run.
    branched_on: Sources,
}

impl Interpreter<'_, '_> {
    fn run(&mut self) -> Result<Vec<Scalars>> {
        let function = self.function;
        for (value, instruction) in function.values() {
            if instruction.op == Op::Argument || instruction.op.is_constant() {
                self.values[value.index()] = self.evaluate(value)?;
            }
        }
        let mut block = 0;
        loop {
            for index in function.blocks[block].instructions.clone() {
                let instruction = &function.body[index];
                if !instruction.op.is_constant() && !matches!(instruction.op, Op::Phi(_)) {
                    self.count_steps(instruction.ty.lanes().into())?;
                    self.values[index] = self.evaluate(Value(index as u32))?;
                }
            }
            let next = match &function.blocks[block].terminator {
                Terminator::Return(values) => return self.results(values),
                Terminator::Unreachable => return undefined(self.branched_on),
                Terminator::Jump(target) => *target,
                Terminator::Switch {
                    value,
                    cases,
                    default,
                } => self.switch(*value, cases)?.unwrap_or(*default),
            };
            self.enter(next, block)?;
            block = next;
        }
    }

    fn count_steps(&mut self, steps: u64) -> Result<()> {
        let total = steps.saturating_add(self.steps.into());
        if total > STEP_LIMIT.into() {
            return Err(Undefined {
                is_step_limit: true,
                blame: self.branched_on,
            });
        }
        self.steps = total as u32;
        Ok(())
    }

    /// The lanes of `value`. Only invalid IR reads one that has not been computed.
    fn lanes(&self, value: Value) -> Result<&Scalars> {
        match &self.values[value.index()] {
            lanes if lanes.is_empty() => undefined(Sources::NONE),
            lanes => Ok(lanes),
        }
    }

    fn results(&self, values: &[Value]) -> Result<Vec<Scalars>> {
        let result = |(&value, declared): (&Value, &rlit_ir::Parameter)| {
            let lanes = self.lanes(value)?;
            match lanes.iter().find(|lane| lane.bits.is_none()) {
                Some(lane) if declared.noundef => undefined(lane.sources),
                _ => Ok(lanes.clone()),
            }
        };
        values
            .iter()
            .zip(&self.function.results)
            .map(result)
            .collect()
    }

    fn switch(&mut self, value: Value, cases: &[(Value, BlockId)]) -> Result<Option<BlockId>> {
        let scalar = self.lanes(value)?[0].clone();
        let number = scalar.defined()?;
        self.branched_on |= scalar.sources;
        let mut taken = None;
        for &(case, target) in cases {
            let case = self.lanes(case)?[0].clone();
            if case.number() == Some(number) {
                taken = Some(target);
            } else if self.function[value].ty != Type::Int(1) {
                self.hint_equal(&scalar, &case);
            }
        }
        self.count_steps(cases.len() as u64)?;
        Ok(taken)
    }

    /// Gives the phis of `block` their values, all at once.
    fn enter(&mut self, block: BlockId, from: BlockId) -> Result<()> {
        let mut incoming = Vec::new();
        for index in self.function.blocks[block].instructions.clone() {
            let instruction = &self.function.body[index];
            if let Op::Phi(predecessors) = &instruction.op {
                let Some(n) = predecessors.iter().position(|&each| each == from) else {
                    return undefined(Sources::NONE);
                };
                incoming.push((index, self.lanes(instruction.operands[n])?.clone()));
            }
        }
        self.count_steps(1 + incoming.len() as u64)?;
        for (index, lanes) in incoming {
            self.values[index] = lanes;
        }
        Ok(())
    }

    /// Asks for a new input, which is a lane of `value`, and fits it to what is promised of that.
    fn input(&mut self, place: Place, value: Value) -> Scalar {
        let ty = self.function[value].ty.lane_type();
        let mut number = (self.choose)(&self.inputs, place, ty);
        if let Some(range) = self.function.ranges.get(&value) {
            let (offset, length) = position_in(range, &number, ty.bits());
            if length != BigUint::ZERO {
                number = field(&(&range.start + offset % length), 0, ty.bits());
            }
        }
        let mut scalar = Scalar::known(number.clone(), Sources::input(self.inputs.len()));
        if let Some(space) = ty.space() {
            // A pointer is valid as it is, so changing it mends nothing.
            scalar.sources = Sources::NONE;
            scalar.object = self.heap.object_at(space, &number);
        }
        self.inputs.push(Input {
            place,
            ty,
            value: number,
        });
        scalar
    }

    fn hint(&mut self, hint: impl FnOnce() -> Option<Hint>) {
        const MAX_HINTS: usize = 64;
        if self.hints.len() < MAX_HINTS {
            self.hints.extend(hint());
        }
    }

    fn hint_equal(&mut self, scalar: &Scalar, other: &Scalar) {
        self.hint(|| {
            Some(Hint::Equal {
                target: scalar.sources.single()?,
                value: other.number()?.clone(),
            })
        });
    }
}

/// How far `number` is from the start of `range`, and the range's length.
fn position_in(range: &rlit_ir::Range, number: &BigUint, bits: u32) -> (BigUint, BigUint) {
    let negated_start = ones(bits) + 1u32 - field(&range.start, 0, bits);
    let from_start = |number| field(&(number + &negated_start), 0, bits);
    (from_start(number), from_start(&range.end))
}

#[cfg(test)]
mod tests;
