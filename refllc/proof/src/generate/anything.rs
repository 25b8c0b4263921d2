//! A random walk through every operation and type, for the combinations that nobody thought of.

use rlit_ir::Type;

use super::builder::{Builder, POINTER, Term};
use super::general::{any_type, element_address};

/// Takes the latest value and the function's one pointer, and gives the next value.
type Step = fn(&mut Builder, &Term, &Term) -> Term;

const STEPS: &[Step] = &[
    arithmetic, arithmetic, resize, reshape, element, shift, funnel, memory,
];

pub fn walk(b: &mut Builder) -> Term {
    let ty = any_type(b, 192);
    let (mut value, pointer) = (b.argument(ty), b.argument(POINTER));
    for _ in 0..b.rng.u32(2..8) {
        value = b.pick(STEPS)(b, &value, &pointer);
    }
    value
}

/// An earlier value of type `ty`, or a constant.
fn companion(b: &mut Builder, ty: Type) -> Term {
    let earlier = b.earlier(ty).filter(|_| !b.one_in(3));
    earlier.unwrap_or_else(|| b.random_constant(ty))
}

/// A vector of `lanes` elements, if it takes at most eight registers.
fn vector(lanes: u32, bits: u32) -> Option<Type> {
    (lanes * bits.div_ceil(32) <= 8).then_some(Type::vector(lanes, bits))
}

fn arithmetic(b: &mut Builder, value: &Term, _: &Term) -> Term {
    let (op, other) = (
        b.pick(&["mul", "mul", "add", "sub", "and", "or", "xor"]),
        companion(b, value.ty),
    );
    b.commuted(op, value, &other)
}

fn resize(b: &mut Builder, value: &Term, _: &Term) -> Term {
    let most = 32 * (8 / value.ty.lanes());
    let bits = if b.one_in(3) {
        b.rng.u32(1..=most)
    } else {
        b.pick(&[1, 8, 16, 24, 32, 64, 128]).min(most)
    };
    let is_signed = b.rng.bool();
    b.resize(value, bits, is_signed)
}

fn reshape(b: &mut Builder, value: &Term, _: &Term) -> Term {
    let (bits, lanes) = (value.ty.bits(), b.rng.u32(1..=8));
    let ty = vector(lanes, bits / lanes).filter(|ty| ty.bits() == bits);
    b.cast("bitcast", value, ty.unwrap_or(Type::Int(bits)))
}

fn element(b: &mut Builder, value: &Term, _: &Term) -> Term {
    if value.ty.is_vector() {
        let lane = b.rng.u32(..value.ty.lanes());
        return b.extract(value, lane);
    }
    let Some(ty) = vector(b.rng.u32(1..5), value.ty.bits()) else {
        return value.clone();
    };
    let (others, lane) = (companion(b, ty), b.rng.u32(..ty.lanes()));
    b.insert(&others, value, lane)
}

/// An amount below the width, which varies only where the compiler allows that.
fn amount(b: &mut Builder, ty: Type) -> Term {
    let bits = ty.lane_bits();
    if bits <= 64 && bits.is_power_of_two() && b.rng.bool() {
        let any = companion(b, ty);
        return b.with_constant("and", &any, bits - 1);
    }
    let fixed = b.rng.u32(..bits);
    b.constant(ty, fixed)
}

fn shift(b: &mut Builder, value: &Term, _: &Term) -> Term {
    let (op, amount) = (b.pick(&["shl", "lshr", "ashr"]), amount(b, value.ty));
    b.binary(op, value, &amount)
}

fn funnel(b: &mut Builder, value: &Term, _: &Term) -> Term {
    let (low, amount) = (companion(b, value.ty), amount(b, value.ty));
    b.funnel(value, &low, &amount)
}

/// Stores the value or adds a loaded one to it, at any alignment. The addresses may overlap.
fn memory(b: &mut Builder, value: &Term, pointer: &Term) -> Term {
    let ty = value.ty;
    if !ty.bits().is_multiple_of(8) {
        return value.clone();
    }
    let address = element_address(b, pointer, ty);
    let align = b.pick(&[1, 2, 4, 8, 32]).min(ty.alignment());
    if b.rng.bool() {
        b.store(value, &address, align);
        return value.clone();
    }
    let loaded = b.load(ty, &address, align);
    b.binary("add", value, &loaded)
}
