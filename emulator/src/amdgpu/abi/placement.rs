//! How arguments and results lie in registers and on the stack.

use fastrand::Rng;
use num_bigint::BigUint;
use rlit_ir::{Convention, Extension, Function, Parameter, Type};
use smallvec::SmallVec;

use super::dispatch::Dispatch;
use super::variant::{Variant, pixel_inputs};
use crate::amdgpu::isa::Register;
use crate::amdgpu::isa::table::Number;
use crate::amdgpu::target::Target;
use crate::amdgpu::wave::Wave;
use crate::call::{Lanes, Skip, Stop};

/// Where one word of a value is.
#[derive(Clone, Copy)]
pub enum Slot {
    Register(Register),
    /// At this offset from the stack pointer.
    Stack(u32),
}

/// Where a value is. Each element starts a word, unless two 16-bit ones share it.
pub struct Placement {
    parameter: Parameter,
    is_packed: bool,
    pub slots: SmallVec<[Slot; 4]>,
}

/// The bits of one word that hold an element, or a part of one.
struct Piece {
    element: usize,
    /// Which 32 bits of the element.
    digit: usize,
    word: usize,
    start: u32,
    /// The bits' type, which is signed if the caller or the callee extends their sign.
    number: Number,
    /// The bits of the word that are defined, counting an extension.
    defined: u32,
}

impl Placement {
    fn new(
        mut parameter: Parameter,
        target: Target,
        variant: Variant,
        next: impl FnMut() -> Option<Slot>,
    ) -> Result<Placement, Skip> {
        let ty = parameter.ty;
        // Without 16-bit instructions, LLVM 22 converts these to single precision.
        if ty.is_float() && ty.lane_bits() == 16 && target.generation < 8 {
            return Err(Skip::new(
                "floating-point argument or result",
                ty.to_string(),
            ));
        }
        let is_packed = ty.is_vector() && ty.lane_bits() == 16 && variant.packs_halves(target);
        let words = match is_packed {
            true => ty.lanes().div_ceil(2),
            false => ty.lanes() * ty.lane_bits().div_ceil(32),
        };
        let slots: SmallVec<_> = std::iter::from_fn(next).take(words as usize).collect();
        // On the stack a bit is a whole byte, as anywhere in memory.
        if ty == Type::Int(1) && matches!(slots[..], [Slot::Stack(_)]) {
            parameter.extension.get_or_insert(Extension::Zero);
        }
        match slots.len() == words as usize {
            true => Ok(Placement {
                parameter,
                is_packed,
                slots,
            }),
            false => Err(Skip::new("more values than registers", "")),
        }
    }

    pub fn registers(&self) -> impl Iterator<Item = Register> {
        self.slots.iter().filter_map(|slot| match slot {
            Slot::Register(register) => Some(*register),
            Slot::Stack(_) => None,
        })
    }

    fn pieces(&self) -> impl Iterator<Item = Piece> {
        let Parameter { ty, extension, .. } = self.parameter;
        let extension = extension.filter(|_| !ty.is_vector());
        let digits = ty.lane_bits().div_ceil(32) as usize;
        (0..ty.lanes() as usize * digits).map(move |index| {
            let (element, digit) = (index / digits, index % digits);
            let width = (ty.lane_bits() - 32 * digit as u32).min(32);
            let (word, start) = match self.is_packed {
                true => (index / 2, 16 * (index as u32 % 2)),
                false => (index, 0),
            };
            let number = if extension == Some(Extension::Sign) {
                Number::I
            } else {
                Number::U
            };
            let defined = u32::MAX >> extension.map_or(32 - width, |_| 0) << start;
            Piece {
                element,
                digit,
                word,
                start,
                number: number(width as u8),
                defined,
            }
        })
    }

    /// The words that pass `value`, with garbage in the bits that are not defined.
    pub fn pack(&self, value: &Lanes, garbage: &mut Rng) -> SmallVec<[u32; 8]> {
        let mut words: SmallVec<_> = self.slots.iter().map(|_| garbage.u32(..)).collect();
        for piece in self.pieces() {
            let digit = value[piece.element].iter_u32_digits().nth(piece.digit);
            let bits = (piece.number.wrap(digit.unwrap_or(0).into()) as u32) << piece.start;
            words[piece.word] = words[piece.word] & !piece.defined | bits & piece.defined;
        }
        words
    }

    /// Reads a result from its registers.
    pub fn unpack(&self, wave: &Wave) -> Result<Lanes, Stop> {
        let registers: SmallVec<[Register; 8]> = self.registers().collect();
        let mut digits = SmallVec::<[u32; 8]>::new();
        for piece in self.pieces() {
            let register = registers[piece.word];
            let word =
                (wave.read(register, wave.lane, piece.defined)? & piece.defined) >> piece.start;
            if piece.number.wrap(word.into()) as u32 != word {
                return Err(Stop::Fault(format!(
                    "the result in {register} is not extended: {word:#x}"
                )));
            }
            digits.push(Number::U(piece.number.bits()).wrap(word.into()) as u32);
        }
        let elements = digits.chunks(self.parameter.ty.lane_bits().div_ceil(32) as usize);
        Ok(elements.map(BigUint::from_slice).collect())
    }
}

pub fn of_arguments(
    function: &Function,
    target: Target,
    variant: Variant,
    dispatch: &Dispatch,
) -> Result<Vec<Option<Placement>>, Skip> {
    let convention = function.convention;
    let (dropped, first_vector) = dropped_inputs(function, variant);
    let (scalars, vectors, stack) = match convention {
        Convention::Default => (0..30, 0..31, 0..1024),
        Convention::Gfx => (4..30, 0..32, 0..1024),
        _ => (0..44, first_vector..136, 0..0),
    };
    let mut scalars = scalars
        .map(Register::scalar)
        .filter(|&it| !dispatch.takes(it));
    let mut vectors = vectors.map(Register::vector);
    let mut stack = stack.map(|word| Slot::Stack(4 * word));
    let mut place = |parameter: Parameter| {
        Placement::new(parameter, target, variant, || {
            let register = match (convention, parameter.inreg) {
                (Convention::Gfx, _) if parameter.ty == Type::Int(1) => None,
                (Convention::Default, true) => scalars.next().or_else(|| vectors.next()),
                (_, true) => scalars.next(),
                (_, false) => vectors.next(),
            };
            register.map(Slot::Register).or_else(|| stack.next())
        })
    };
    let parameters = function.parameters.iter().enumerate();
    parameters
        .map(|(index, &parameter)| {
            (!dropped.contains(&index))
                .then(|| place(parameter))
                .transpose()
        })
        .collect()
}

pub fn of_results(
    function: &Function,
    target: Target,
    variant: Variant,
    is_callable: bool,
) -> Result<Vec<Placement>, Skip> {
    // A callable function with few registers returns more than 32 words through memory.
    let count = if is_callable { 32 } else { 136 };
    let mut scalars = (0..44).map(Register::scalar);
    let mut vectors = (0..count).map(Register::vector);
    let place = |&result: &Parameter| {
        if !is_callable && result.ty.is_bfloat() {
            return Err(Skip::new(
                "floating-point argument or result",
                result.ty.to_string(),
            ));
        }
        // A shader returns integers in scalar registers, and a double counts as two of those.
        let in_vectors = is_callable || result.ty.is_float() && result.ty.lane_bits() <= 32;
        Placement::new(result, target, variant, || {
            if in_vectors {
                vectors.next()
            } else {
                scalars.next()
            }
            .map(Slot::Register)
        })
    };
    function.results.iter().map(place).collect()
}

/// The arguments that are not passed: those of a pixel shader's first 16 vector inputs that it does
/// not use. Also gives the first vector register, which is v2 if the hardware must add an input.
fn dropped_inputs(function: &Function, variant: Variant) -> (Vec<usize>, u16) {
    if function.convention != Convention::PixelShader {
        return (Vec::new(), 0);
    }
    let live = function.live_values();
    let initial = function
        .attribute("InitialPSInputAddr")
        .and_then(|it| it.parse().ok());
    let mut passed: u32 = initial.unwrap_or(0);
    let mut dropped = Vec::new();
    for (input, index) in pixel_inputs(function).enumerate() {
        let is_used = live[index] != (variant == Variant::OtherUse(index));
        passed |= u32::from(is_used) << input;
        dropped.extend((passed >> input & 1 == 0).then_some(index));
    }
    // One of the first seven must be on, and one of the first four if the twelfth is.
    let adds_input = passed & 0x7f == 0 || passed & 0xf == 0 && passed >> 11 & 1 == 1;
    (dropped, if adds_input { 2 } else { 0 })
}
