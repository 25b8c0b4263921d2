//! The caller's side of the four calling conventions.

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use num_bigint::BigUint;
use rlit_ir::{Convention, Extension, Function, Op, Parameter};

use super::Target;
use super::machine::{Counter, Machine, WHOLE, Write};
use super::syntax::Register;
use crate::bits::{field, signed, word, wrap};
use crate::inputs::Inputs;
use crate::interpret::Lanes;

const KERNEL_ARGUMENTS: u64 = 0x7f00_0000_1000;
/// Nine words that describe the grid come first.
const EXPLICIT_ARGUMENTS: u64 = KERNEL_ARGUMENTS + 36;

/// How a value lies in consecutive registers.
struct Layout {
    /// The distance in bits from one element to the next.
    stride: u32,
    /// The bits of each element that are defined, counting an extension.
    defined: u32,
    registers: usize,
}

impl Layout {
    fn of(parameter: Parameter, target: Target) -> Layout {
        let (ty, bits) = (parameter.ty, parameter.ty.lane_bits());
        let packed = ty.is_vector() && bits == 16 && target.generation() >= 8;
        let stride = if packed {
            16
        } else {
            bits.next_multiple_of(32)
        };
        let extended = parameter.extension.is_some() && !ty.is_vector();
        Layout {
            stride,
            defined: if extended { stride } else { bits },
            registers: (stride * ty.lanes()).div_ceil(32) as usize,
        }
    }

    fn extend(&self, parameter: Parameter, element: &BigUint) -> BigUint {
        match parameter.extension {
            Some(Extension::Sign) => wrap(&signed(element, parameter.ty.lane_bits()), self.defined),
            _ => element.clone(),
        }
    }

    /// The registers' contents, with garbage in the bits that are not defined.
    fn pack(&self, parameter: Parameter, value: &BigUint, rng: &mut Rng) -> Vec<u32> {
        let bits = parameter.ty.lane_bits();
        let mut all = BigUint::new((0..self.registers).map(|_| rng.u32(..)).collect());
        for lane in 0..parameter.ty.lanes() {
            let element = self.extend(parameter, &field(value, lane * bits, bits));
            all ^=
                (field(&all, lane * self.stride, self.defined) ^ element) << (lane * self.stride);
        }
        (0..self.registers).map(|n| word(&all, n)).collect()
    }
}

pub fn pass_arguments(
    machine: &mut Machine,
    function: &Function,
    inputs: &Inputs,
    rng: &mut Rng,
) -> Result<()> {
    let target = machine.target;
    // Where the three workitem ids share a register, x has the low ten bits.
    let all_ids = inputs.workitem | rng.u32(..1 << 20) << 10;
    match function.convention {
        Convention::Kernel => {
            machine.set(
                Register::vector(0),
                if target.generation() >= 11 {
                    all_ids
                } else {
                    inputs.workitem
                },
            );
            pass_in_memory(machine, function, inputs);
        }
        Convention::Default => {
            machine.set(Register::vector(31), all_ids);
            // Before gfx11, s[0:3] describes the stack. s[4:15] hold the kernel's own inputs.
            let first = if target.generation() >= 11 { 0 } else { 16 };
            let scalars = (first..4).chain(16..30);
            let writes = pass_in_registers(machine, function, inputs, scalars, 0..31, rng)?;
            // A caller need not wait for the loads that produce its arguments.
            let (vector, scalar) = writes
                .iter()
                .partition(|write| write.register.0 >= Register::vector(0).0);
            machine.issue(Counter::Vector, vector)?;
            machine.issue(Counter::Scalar, scalar)?;
        }
        _ => {
            for write in pass_in_registers(machine, function, inputs, 0..44, 0..136, rng)? {
                machine.write(write)?;
            }
        }
    }
    Ok(())
}

fn pass_in_memory(machine: &mut Machine, function: &Function, inputs: &Inputs) {
    machine.set_pair(Register::scalar(4), KERNEL_ARGUMENTS);
    let mut offset = 0u32;
    for (parameter, value) in function.parameters.iter().zip(&inputs.arguments) {
        offset = offset.next_multiple_of(parameter.ty.alignment());
        machine.scalar_memory.store(
            EXPLICIT_ARGUMENTS + u64::from(offset),
            parameter.ty.store_size(),
            value,
        );
        offset += parameter.ty.allocation_size();
    }
    machine.memory = machine.scalar_memory.clone();
}

/// Takes the kernel's arguments out of memory again, leaving what the function stored.
pub fn remove_arguments(machine: &mut Machine) {
    let arguments = &machine.scalar_memory.stored;
    machine
        .memory
        .stored
        .retain(|address, byte| arguments.get(address) != Some(byte));
}

fn pass_in_registers(
    machine: &Machine,
    function: &Function,
    inputs: &Inputs,
    scalars: impl Iterator<Item = usize>,
    vectors: impl Iterator<Item = usize>,
    rng: &mut Rng,
) -> Result<Vec<Write>> {
    let (dropped, first_vector) = dropped_inputs(function);
    let (mut scalars, mut vectors) = (
        scalars.map(Register::scalar),
        vectors.skip(first_vector).map(Register::vector),
    );
    let mut writes = Vec::new();
    for (index, &parameter) in function.parameters.iter().enumerate() {
        if dropped.contains(&index) {
            continue;
        }
        for value in
            Layout::of(parameter, machine.target).pack(parameter, &inputs.arguments[index], rng)
        {
            let scalar = if parameter.inreg {
                scalars.next()
            } else {
                None
            };
            let register = scalar
                .or_else(|| vectors.next())
                .context("the arguments do not fit in registers")?;
            writes.push(Write {
                register,
                mask: WHOLE,
                value,
            });
        }
    }
    Ok(writes)
}

/// The arguments that are not passed: those of a pixel shader's first 16 vector inputs that do not
/// matter. Also gives the first vector register, which is v2 if the hardware had to add an input.
fn dropped_inputs(function: &Function) -> (Vec<usize>, usize) {
    if function.convention != Convention::PixelShader {
        return (Vec::new(), 0);
    }
    let mut matters = vec![false; function.body.len()];
    for (value, instruction) in function.values().rev() {
        matters[value.index()] |=
            function.returned() == Some(value) || matches!(instruction.op, Op::Store(_));
        if matters[value.index()] {
            instruction
                .operands
                .iter()
                .for_each(|operand| matters[operand.index()] = true);
        }
    }
    let inputs = (0..function.parameters.len()).filter(|&index| !function.parameters[index].inreg);
    let interpolates = inputs.clone().take(7).any(|index| matters[index]);
    (
        inputs.take(16).filter(|&index| !matters[index]).collect(),
        if interpolates { 0 } else { 2 },
    )
}

pub fn check_result(machine: &mut Machine, function: &Function, expected: &Lanes) -> Result<()> {
    let Some(&result) = function.results.first() else {
        return Ok(());
    };
    let layout = Layout::of(result, machine.target);
    let file = if function.convention == Convention::Default {
        Register::vector
    } else {
        Register::scalar
    };
    let words: Result<Vec<u32>> = (0..layout.registers)
        .map(|n| machine.read(file(n), WHOLE))
        .collect();
    let all = BigUint::new(words?);
    for (lane, element) in (0..).zip(expected) {
        let Some(element) = element else { continue };
        let wanted = layout.extend(result, element);
        let actual = field(&all, lane * layout.stride, layout.defined);
        ensure!(
            actual == wanted,
            "element {lane} of the result is {actual:#x}, not {wanted:#x}"
        );
    }
    Ok(())
}

/// Checks what a callable function owes its caller, given the registers on entry.
pub fn check_return(machine: &Machine, on_entry: &[u32]) -> Result<()> {
    if let Some(register) = machine.unsettled() {
        bail!("the load of {register} is still in flight on return");
    }
    let stack = if machine.target.generation() >= 11 {
        0..0
    } else {
        0..4
    };
    let scalars = [stack, 30..40, 48..56, 64..72, 80..88, 96..106]
        .into_iter()
        .flatten();
    let vectors = (40..256).filter(|number| number % 16 >= 8);
    let saved = scalars
        .map(Register::scalar)
        .chain(vectors.map(Register::vector));
    for register in saved.chain([Register::EXEC, Register::EXEC.plus(1)]) {
        ensure!(
            machine.registers[register.0] == on_entry[register.0],
            "callee-saved {register} is clobbered"
        );
    }
    Ok(())
}
