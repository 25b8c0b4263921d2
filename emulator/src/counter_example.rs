//! Compares what the assembly did with what the IR promises, and describes a difference.

use std::fmt;

use num_bigint::BigUint;
use rlit_ir::{Function, Type};

use crate::bits::{field, low_u64};
use crate::call::Outcome;
use crate::interpreter::{Input, Place, aperture};
use crate::memory::{Memory, is_observable};
use crate::trials::Trial;

/// Inputs on which a function's assembly does not do what its IR says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CounterExample {
    /// Such as `%a = 0x10000, %b = 3`. Empty for a function without inputs.
    pub inputs: String,
    pub mismatch: Mismatch,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Value {
        /// Such as "the result" or "the i32 at %out+4".
        what: String,
        expected: BigUint,
        actual: BigUint,
    },
    /// The code breaks a rule of the hardware or of the calling convention.
    Fault(String),
}

impl Mismatch {
    /// Of numbers too long to compare by eye, this keeps the lowest 32-bit word that differs.
    fn of_values(mut what: String, mut expected: BigUint, mut actual: BigUint) -> Mismatch {
        if expected.bits().max(actual.bits()) > 128 {
            let word = (&expected ^ &actual).trailing_zeros().unwrap_or(0) as u32 / 32;
            what = format!("word {word} of {what}");
            [expected, actual] = [expected, actual].map(|all| field(&all, 32 * word, 32));
        }
        Mismatch::Value {
            what,
            expected,
            actual,
        }
    }
}

impl fmt::Display for CounterExample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.inputs.is_empty() {
            write!(f, "with {}, ", self.inputs)?;
        }
        match &self.mismatch {
            Mismatch::Value {
                what,
                expected,
                actual,
            } => {
                write!(
                    f,
                    "{what} should be {} but is {}",
                    number(expected),
                    number(actual)
                )
            }
            Mismatch::Fault(fault) => f.write_str(fault),
        }
    }
}

fn number(value: &BigUint) -> String {
    if *value < 10u32.into() {
        value.to_string()
    } else {
        format!("{value:#x}")
    }
}

/// The first difference between `outcome` and what `trial` promises.
pub fn mismatch(function: &Function, trial: &Trial, outcome: &Outcome) -> Option<Mismatch> {
    wrong_result(trial, outcome).or_else(|| wrong_memory(function, trial, &outcome.memory))
}

fn wrong_result(trial: &Trial, outcome: &Outcome) -> Option<Mismatch> {
    for (member, (expected, actual)) in trial.results.iter().zip(&outcome.results).enumerate() {
        for (lane, (wanted, actual)) in expected.iter().zip(actual).enumerate() {
            let Some(wanted) = wanted.number().filter(|&wanted| wanted != actual) else {
                continue;
            };
            let part = |word, n, count| {
                if count > 1 {
                    format!("{word} {n} of ")
                } else {
                    String::new()
                }
            };
            let lane = part("element", lane, expected.len());
            return Some(Mismatch::of_values(
                format!(
                    "{lane}{}the result",
                    part("member", member, trial.results.len())
                ),
                wanted.clone(),
                actual.clone(),
            ));
        }
    }
    None
}

/// A store of what is already there may be left out, so contents are compared, and not stores.
fn wrong_memory(function: &Function, trial: &Trial, actual: &Memory) -> Option<Mismatch> {
    let written = &trial.written;
    let known_bits = |memory: &Memory, address: u64| {
        let mut byte = [0];
        memory.load(address, &mut byte);
        byte[0] & written.partly_known.get(&address).unwrap_or(&0xff)
    };
    let is_wrong =
        |&at: &u64| is_observable(at) && known_bits(&written.memory, at) != known_bits(actual, at);
    let address = written.memory.differences(actual).filter(is_wrong).min()?;
    let store = written
        .stores
        .iter()
        .rfind(|store| store.0.contains(&address));
    let (ty, start, remark) = match store {
        Some((span, ty)) => (
            *ty,
            address - (address - span.start) % u64::from(ty.store_size()),
            "",
        ),
        None => (Type::Int(8), address, ", which the IR does not store to,"),
    };
    let value = |memory| {
        let bytes = (0..ty.store_size()).map(|n| known_bits(memory, start.wrapping_add(n.into())));
        BigUint::from_bytes_le(&bytes.collect::<Vec<u8>>())
    };
    Some(Mismatch::of_values(
        format!(
            "the {ty} at {}{remark}",
            address_name(function, &trial.chosen, start)
        ),
        value(&written.memory),
        value(actual),
    ))
}

/// An address as an offset from the nearest pointer among `inputs`.
fn address_name(function: &Function, inputs: &[Input], address: u64) -> String {
    let offsets = inputs.iter().enumerate().filter_map(|(n, input)| {
        let base = aperture(input.ty.space()?).wrapping_add(low_u64(&input.value));
        Some((n, address.wrapping_sub(base) as i64))
    });
    match offsets.min_by_key(|(_, offset)| offset.unsigned_abs()) {
        Some((n, 0)) => input_name(function, inputs, n),
        Some((n, offset)) => format!("{}{offset:+}", input_name(function, inputs, n)),
        None => format!("{address:#x}"),
    }
}

fn input_name(function: &Function, inputs: &[Input], n: usize) -> String {
    let (Input { place, ty, .. }, earlier) = (&inputs[n], &inputs[..n]);
    match *place {
        Place::Argument(index) if function.parameters[index].ty.is_vector() => {
            let lane = earlier.iter().filter(|input| input.place == *place).count();
            format!("{}[{lane}]", function.parameter_names[index])
        }
        Place::Argument(index) => function.parameter_names[index].clone(),
        Place::Memory(address) => format!("({ty} at {})", address_name(function, earlier, address)),
        Place::Workitem(axis) => format!("workitem.id.{}", ["x", "y", "z"][axis]),
        Place::Workgroup(axis) => format!("workgroup.id.{}", ["x", "y", "z"][axis]),
    }
}

/// Lists the inputs that matter: not those that are zero, nor the pointers that could be moved.
pub fn describe_inputs(function: &Function, inputs: &[Input]) -> String {
    const SHOWN: usize = 16;
    let is_zero = |input: &Input| input.value == BigUint::ZERO;
    let matters = |&n: &usize| {
        !is_zero(&inputs[n]) && plain_pointer(n, inputs[n].ty).as_ref() != Some(&inputs[n].value)
    };
    let mut listed = (0..inputs.len()).filter(matters);
    let entry = |n| {
        format!(
            "{} = {}",
            input_name(function, inputs, n),
            number(&inputs[n].value)
        )
    };
    let text = listed
        .by_ref()
        .take(SHOWN)
        .map(entry)
        .collect::<Vec<_>>()
        .join(", ");
    match listed.count() {
        0 if !inputs.iter().any(is_zero) => text,
        0 if text.is_empty() => "all inputs 0".into(),
        0 => format!("{text} and all other inputs 0"),
        more => format!("{text} and {more} more inputs"),
    }
}

/// An unremarkable address for input `n`, if that is a pointer.
fn plain_pointer(n: usize, ty: Type) -> Option<BigUint> {
    let n = n as u64;
    Some(BigUint::from(match ty.space()? {
        rlit_ir::LOCAL_SPACE => 0x8000 + (n << 12),
        rlit_ir::PRIVATE_SPACE => 0x20_0000 + (n << 16),
        _ => (0x1000 + (n << 8)) << 32,
    }))
}

/// Simplifies `inputs` as far as `still_fails` allows. That takes a candidate, and gives the
/// inputs that the interpreter used if the code is wrong on them too.
pub fn shrink(mut inputs: Vec<Input>, mut still_fails: impl FnMut(&[Input]) -> Option<Vec<Input>>) {
    let mut attempt = |inputs: &mut Vec<Input>,
                       change: &dyn Fn(usize, &Input) -> Option<BigUint>| {
        let mut candidate = inputs.clone();
        let mut is_new = false;
        for (n, input) in candidate.iter_mut().enumerate() {
            if let Some(value) = change(n, input).filter(|value| *value != input.value) {
                (input.value, is_new) = (value, true);
            }
        }
        if let Some(simpler) = is_new.then(|| still_fails(&candidate)).flatten() {
            *inputs = simpler;
        }
    };
    let is_number = |input: &Input| input.ty.space().is_none();
    attempt(&mut inputs, &|n, input| plain_pointer(n, input.ty));
    // Runs of inputs become zero, the longest first.
    let count = inputs.len();
    for size in halvings(count) {
        for run in 0..count.div_ceil(size) {
            attempt(&mut inputs, &|n, input| {
                (n / size == run && is_number(input)).then_some(BigUint::ZERO)
            });
        }
    }
    for slot in 0..count {
        attempt(&mut inputs, &|n, input| {
            (n == slot && is_number(input) && input.value.bits() > 1).then_some(BigUint::ONE)
        });
    }
    // Then runs of bits, from the top down.
    let widest = inputs.iter().map(|input| input.value.bits()).max();
    for size in halvings(widest.unwrap_or(0) as usize).map(|size| size as u32) {
        for slot in 0..count {
            let bits = inputs
                .get(slot)
                .filter(|it| is_number(it))
                .map_or(0, |it| it.value.bits() as u32);
            for start in (0..bits)
                .step_by(size as usize)
                .rev()
                .filter(|_| size < bits)
            {
                let cleared = |value: &BigUint| value - (field(value, start, size) << start);
                attempt(&mut inputs, &|n, input| {
                    (n == slot).then(|| cleared(&input.value))
                });
            }
        }
    }
}

/// The powers of two from the first that holds `count` down to 1.
fn halvings(count: usize) -> impl Iterator<Item = usize> {
    (0..=count.next_power_of_two().ilog2())
        .rev()
        .map(|power| 1 << power)
}
