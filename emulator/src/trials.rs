//! Chooses the inputs of a function's trials, avoiding those on which the IR promises nothing.
//!
//! A trial starts from edge and random values. If the interpreter then meets poison or undefined
//! behaviour, it names the inputs to blame, and only those are drawn again, narrower each time. So
//! a shift's amount becomes small while the shifted value keeps its full width.

use fastrand::Rng;
use num_bigint::BigUint;
use rlit_ir::{Function, LOCAL_SPACE, PRIVATE_SPACE, Type};

use crate::bits::{field, low_u64, ones};
use crate::call::Inputs;
use crate::interpreter::{Execution, Hint, Input, Place, Scalars, Sources, Written, interpret};
use crate::memory::{LOCAL_VARIABLES_END, Memory, STACK_END};
use crate::numbers::{edge_words, edgy_number, near, negated, uniform};

/// The most times that the inputs of one trial are drawn.
const ATTEMPTS: u32 = 10;
/// Pointers are multiples of this, at least.
const POINTER_ALIGNMENT: u32 = 256;

/// One call, with all that the IR promises of it.
pub struct Trial {
    pub chosen: Vec<Input>,
    pub inputs: Inputs,
    pub results: Vec<Scalars>,
    pub written: Written,
}

impl Trial {
    /// Runs the interpreter on the values of `given`. `None` if its behaviour is undefined.
    pub fn replay(function: &Function, given: &[Input], seed: u64) -> Option<Trial> {
        let mut choose = |earlier: &[Input], _, ty| match given.get(earlier.len()) {
            Some(input) if input.ty == ty => input.value.clone(),
            _ => BigUint::ZERO,
        };
        Trial::of(
            function,
            interpret(function, Memory::new(seed), &mut choose),
            seed,
        )
    }

    fn of(function: &Function, execution: Execution, seed: u64) -> Option<Trial> {
        let results = execution.results.ok()?;
        // The numbers that the function does not ask for must not leak into those that it does.
        let mut rng = Rng::with_seed(seed);
        let mut unused = |place| rng.u32(..id_limit(function, place));
        let mut inputs = Inputs {
            arguments: vec![Vec::new(); function.parameters.len()],
            workitem: [0, 1, 2].map(|axis| unused(Place::Workitem(axis))),
            workgroup: [0, 1, 2].map(|axis| unused(Place::Workgroup(axis))),
            memory: execution.memory,
            seed,
        };
        for Input { place, value, .. } in &execution.inputs {
            match *place {
                Place::Argument(index) => inputs.arguments[index].push(value.clone()),
                Place::Workitem(axis) => inputs.workitem[axis] = low_u64(value) as u32,
                Place::Workgroup(axis) => inputs.workgroup[axis] = low_u64(value) as u32,
                Place::Memory(_) => {}
            }
        }
        Some(Trial {
            chosen: execution.inputs,
            inputs,
            results,
            written: execution.written,
        })
    }

    /// Whether the IR promises any bit of a result or of memory that the function stores.
    pub fn promises_something(&self) -> bool {
        self.written.has_known_bits
            || self
                .results
                .iter()
                .flatten()
                .any(|lane| lane.number().is_some())
    }
}

/// One more than the highest number of a work-item or workgroup that the attributes allow.
fn id_limit(function: &Function, place: Place) -> u32 {
    let number = |name, position| {
        let text = function.attribute(name)?.split(',').nth(position)?;
        text.trim().parse::<u32>().ok()
    };
    let (limits, ceiling) = match place {
        Place::Workitem(axis) => (
            [
                number("reqd_work_group_size", axis),
                number("amdgpu-flat-work-group-size", 1),
            ],
            1024,
        ),
        Place::Workgroup(axis) => (
            [number("amdgpu-max-num-workgroups", axis), None],
            if axis == 0 { u32::MAX } else { u16::MAX.into() },
        ),
        Place::Argument(_) | Place::Memory(_) => ([None; 2], u32::MAX),
    };
    limits.into_iter().flatten().fold(ceiling, u32::min).max(1)
}

/// What earlier trials have shown of one input.
#[derive(Clone, Copy, Default)]
struct History {
    /// In how many trials it had to be narrowed.
    narrowed: u32,
    /// The width that it was last narrowed to.
    width: u32,
}

/// Makes the trials of one function, the same ones on every run.
pub struct Generator {
    rng: Rng,
    /// How many trials have been started.
    count: u32,
    histories: Vec<History>,
    /// The inputs of the last trial, and what the interpreter suggested changing in them.
    last: (Vec<Input>, Vec<Hint>),
    /// The interpreter's work so far.
    pub steps: u32,
    pub hit_step_limit: bool,
}

impl Generator {
    pub fn new(function: &Function) -> Generator {
        // The name is the seed, so a function's inputs do not depend on the rest of its file.
        let name = function.name.bytes();
        Generator {
            rng: Rng::with_seed(name.fold(0, |seed, byte| seed.rotate_left(7) ^ u64::from(byte))),
            count: 0,
            histories: Vec::new(),
            last: Default::default(),
            steps: 0,
            hit_step_limit: false,
        }
    }

    /// The next trial, or `None` if no defined inputs were found for it.
    pub fn next(&mut self, function: &Function) -> Option<Trial> {
        self.count += 1;
        let seed = self.rng.u64(..);
        let mut given = self.follow_hints();
        // The width of each input that has been narrowed in this trial, or 0.
        let mut widths: Vec<u32> = Vec::new();
        let (mut blame, mut best) = (Sources::NONE, None);
        for _ in 0..ATTEMPTS {
            let mut choose = |earlier: &[Input], place, ty: Type| {
                let n = earlier.len();
                widths.resize(widths.len().max(n + 1), 0);
                self.histories
                    .resize(self.histories.len().max(n + 1), History::default());
                let old = given.get(n).filter(|input| input.ty == ty);
                let value = match (old, ty.space()) {
                    (Some(old), space) if space.is_some() || !blame.contains(n) => {
                        old.value.clone()
                    }
                    (_, Some(space)) => self.pointer(function, earlier, place, space),
                    (None, None)
                        if self.rng.u32(..self.count + 1) >= self.histories[n].narrowed =>
                    {
                        self.number(earlier, ty)
                    }
                    (_, None) => self.narrowed(n, &mut widths[n], ty.bits()),
                };
                match place {
                    Place::Workitem(_) | Place::Workgroup(_) => value % id_limit(function, place),
                    Place::Argument(_) | Place::Memory(_) => value,
                }
            };
            let mut execution = interpret(function, Memory::new(seed), &mut choose);
            self.steps += execution.steps + execution.inputs.len() as u32;
            blame = match &execution.results {
                Ok(results) => (results.iter().flatten())
                    .filter(|lane| lane.number().is_none())
                    .fold(execution.written.blame, |blame, lane| blame | lane.sources),
                Err(undefined) => {
                    self.hit_step_limit |= undefined.is_step_limit;
                    undefined.blame
                }
            };
            given = execution.inputs.clone();
            if execution.results.is_ok() {
                self.last = (given.clone(), std::mem::take(&mut execution.hints));
                best = Some(execution);
            }
            if blame == Sources::NONE {
                break;
            }
        }
        Trial::of(function, best?, seed)
    }

    /// Every third trial takes the inputs of the last one, and moves some to an exact multiple of
    /// a divisor or to the other side of a comparison. Gives no inputs for any other trial.
    fn follow_hints(&mut self) -> Vec<Input> {
        let (mut inputs, hints) = std::mem::take(&mut self.last);
        if !self.count.is_multiple_of(3) || hints.is_empty() {
            return Vec::new();
        }
        let rng = &mut self.rng;
        let certain = rng.usize(..hints.len());
        for (n, hint) in hints.iter().enumerate() {
            let (Hint::Equal { target, .. } | Hint::MultipleOf { target, .. }) = hint;
            let input = (0..)
                .zip(&mut inputs)
                .find(|(slot, _)| target.contains(*slot));
            let Some((_, input)) =
                input.filter(|(_, it)| it.ty.space().is_none() && (n == certain || rng.bool()))
            else {
                continue;
            };
            let whole = (0, input.ty.bits());
            let ((start, bits), exact) = match hint {
                Hint::Equal { value, .. } => (whole, value.clone()),
                Hint::MultipleOf {
                    dividend, divisor, ..
                } => {
                    let (start, bits) = place_of(dividend, input).unwrap_or(whole);
                    ((start, bits), multiple(divisor, bits, rng))
                }
            };
            let new = if rng.bool() {
                field(&exact, 0, bits)
            } else {
                near(&exact, bits, rng)
            };
            input.value ^= (field(&input.value, start, bits) ^ new) << start;
        }
        inputs
    }

    /// The first trial has every bit set, which makes each partial product carry.
    fn number(&mut self, earlier: &[Input], ty: Type) -> BigUint {
        let (rng, bits) = (&mut self.rng, ty.bits());
        match self.count % 4 {
            _ if self.count == 1 => ones(bits),
            2 => uniform(bits, rng),
            3 => edge_words(bits, 7, rng),
            _ => match earlier.get(rng.usize(..=8 * earlier.len())) {
                Some(other) if other.ty == ty => near(&other.value, bits, rng),
                _ => edgy_number(bits, rng),
            },
        }
    }

    /// A value for input `n` that is narrower than `width`, or about as narrow as it last had to be.
    fn narrowed(&mut self, n: usize, width: &mut u32, bits: u32) -> BigUint {
        let (rng, history) = (&mut self.rng, &mut self.histories[n]);
        let is_first = *width == 0;
        history.narrowed += u32::from(is_first);
        *width = match *width {
            0 if history.width == 0 => bits - 1,
            0 if rng.u32(..3) == 0 => history.width + history.width.div_ceil(4),
            0 => history.width,
            wide @ 13.. => wide.div_ceil(2),
            narrow @ 7.. => narrow - 2,
            narrow => narrow - 1,
        }
        .clamp(1, bits);
        history.width = *width;
        let number = if rng.bool() {
            uniform(*width, rng)
        } else {
            edgy_number(*width, rng)
        };
        if is_first && rng.u32(..4) == 0 {
            negated(&number, bits)
        } else {
            number
        }
    }

    /// Half of the global pointers are just below a multiple of 4 GiB, so that adding an offset
    /// carries. In one trial of five, arguments that may alias are the same pointer.
    fn pointer(
        &mut self,
        function: &Function,
        earlier: &[Input],
        place: Place,
        space: u32,
    ) -> BigUint {
        let parameter = |place| match place {
            Place::Argument(index) => Some(function.parameters[index]),
            _ => None,
        };
        let may_alias =
            |place| parameter(place).is_some_and(|it| !it.noalias && it.align.is_none());
        if self.count.is_multiple_of(5) && may_alias(place) && !function.has_alias_metadata {
            let is_twin =
                |input: &&Input| input.ty.space() == Some(space) && may_alias(input.place);
            if let Some(twin) = earlier.iter().find(is_twin) {
                return twin.value.clone();
            }
        }
        let align = parameter(place)
            .and_then(|it| it.align)
            .unwrap_or(1)
            .max(POINTER_ALIGNMENT);
        let rng = &mut self.rng;
        let (high, low) = match space {
            LOCAL_SPACE => (0, rng.u32(LOCAL_VARIABLES_END + 0x1000..0xc000)),
            PRIVATE_SPACE => (0, rng.u32(2 * STACK_END..8 * STACK_END)),
            _ => (
                rng.u32(0x1000..0x7000),
                if rng.bool() { u32::MAX } else { rng.u32(..) },
            ),
        };
        BigUint::new(vec![low - low % align, high])
    }
}

/// The first bit and the width of the longest field of `input` that the low bits of `value` repeat.
/// A dividend is often such a field, cut out by shifts or a mask.
fn place_of(value: &BigUint, input: &Input) -> Option<(u32, u32)> {
    let bits = input.ty.bits();
    let width = |start: u32| {
        let same = |&n: &u32| input.value.bit((start + n).into()) == value.bit(n.into());
        (0..bits - start).take_while(same).count() as u32
    };
    let fields = (0..bits.min(64)).rev().map(|start| (start, width(start)));
    fields
        .max_by_key(|field| field.1)
        .filter(|field| field.1 >= 8)
}

/// A multiple of `divisor` that fits `bits` bits, as either an unsigned or a signed number.
fn multiple(divisor: &BigUint, bits: u32, rng: &mut Rng) -> BigUint {
    let is_signed = bits > 1 && rng.bool();
    let mut divisor = field(divisor, 0, bits);
    if is_signed {
        divisor = negated(&divisor, bits).min(divisor);
    }
    let width = bits - u32::from(is_signed);
    let roughly = if rng.bool() {
        uniform(width, rng)
    } else {
        edgy_number(width, rng)
    };
    let multiple = &roughly - &roughly % divisor.max(BigUint::ONE);
    if is_signed && rng.bool() {
        negated(&multiple, bits)
    } else {
        multiple
    }
}
