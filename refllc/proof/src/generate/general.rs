//! Families that exercise types, constants, registers and memory.

use std::ops::Range;

use rlit_ir::{CONSTANT_SPACE, Type};

use super::builder::{Builder, POINTER, Style, Term};

fn integer(b: &mut Builder, most_bits: u32) -> Type {
    let bits = if b.one_in(3) {
        b.rng.u32(1..=most_bits)
    } else {
        b.pick(&[8, 16, 24, 32, 32, 48, 64, 64, 96, 128, 256])
    };
    Type::Int(bits.min(most_bits))
}

/// A vector that takes at most eight registers.
fn vector_type(b: &mut Builder) -> Type {
    let bits: u32 = b.pick(&[8, 16, 16, 32, 32, 64, 64, 4, 24, 40, 128]);
    Type::vector(b.rng.u32(1..=8 / bits.div_ceil(32)), bits)
}

pub fn any_type(b: &mut Builder, most_bits: u32) -> Type {
    if b.one_in(4) {
        vector_type(b)
    } else {
        integer(b, most_bits)
    }
}

fn product_of(b: &mut Builder, ty: Type) -> Term {
    let left = b.argument(ty);
    let right = if b.one_in(8) {
        left.clone()
    } else {
        b.argument(ty)
    };
    b.binary("mul", &left, &right)
}

pub fn product(b: &mut Builder) -> Term {
    let ty = integer(b, 320);
    product_of(b, ty)
}

pub fn vector(b: &mut Builder) -> Term {
    let ty = vector_type(b);
    product_of(b, ty)
}

pub fn constant(b: &mut Builder) -> Term {
    let ty = any_type(b, 256);
    let (value, factor) = (b.argument(ty), b.random_constant(ty));
    b.commuted("mul", &value, &factor)
}

/// A product of narrower values, perhaps with a third one added.
pub fn extended(b: &mut Builder) -> Term {
    let bits = integer(b, 192).bits();
    let factor = |b: &mut Builder| {
        let (ty, is_signed) = (integer(b, bits), b.rng.bool());
        let narrow = b.argument(ty);
        b.resize(&narrow, bits, is_signed)
    };
    let (left, right) = (factor(b), factor(b));
    let product = b.binary("mul", &left, &right);
    if b.rng.bool() {
        return product;
    }
    let addend = factor(b);
    b.commuted("add", &product, &addend)
}

/// Applies `count` of `operations` to a few arguments, each step using the one before.
fn steps(b: &mut Builder, ty: Type, count: Range<u32>, operations: &[&str]) -> Term {
    let mut values = vec![b.argument(ty)];
    let mut unused_arguments = 2;
    for _ in 0..b.rng.u32(count) {
        let (last, op) = (values[values.len() - 1].clone(), b.pick(operations));
        let other = match b.rng.u32(..4) {
            _ if ["shl", "lshr", "ashr", "resize"].contains(&op) => {
                values.push(unary_step(b, op, &last));
                continue;
            }
            0 => b.random_constant(ty),
            1 | 2 if unused_arguments > 0 => {
                unused_arguments -= 1;
                values.push(b.argument(ty));
                values[values.len() - 1].clone()
            }
            _ => values[b.rng.usize(..values.len())].clone(),
        };
        values.push(b.commuted(op, &last, &other));
    }
    values.swap_remove(values.len() - 1)
}

fn unary_step(b: &mut Builder, op: &str, value: &Term) -> Term {
    let bits = value.ty.lane_bits();
    let amount = b.rng.u32(..bits);
    if op == "resize" {
        let (narrow, is_signed) = (b.resize(value, amount + 1, false), b.rng.bool());
        b.resize(&narrow, bits, is_signed)
    } else if matches!(bits, 16 | 32 | 64) && b.one_in(3) {
        let amount = b.with_constant("and", value, bits - 1);
        b.binary(op, value, &amount)
    } else {
        b.with_constant(op, value, amount)
    }
}

#[rustfmt::skip]
const ALL_STEPS: &[&str] = &["mul", "mul", "add", "sub", "and", "or", "xor", "shl", "lshr", "ashr", "resize"];

pub fn chain(b: &mut Builder) -> Term {
    let ty = any_type(b, 160);
    steps(b, ty, 2..6, &["mul", "add"])
}

pub fn mixed(b: &mut Builder) -> Term {
    let ty = any_type(b, 160);
    steps(b, ty, 2..6, ALL_STEPS)
}

/// Enough values at once to give the scheduler and the allocator choices. There are no masks or
/// shifts, which would hide an early mistake.
pub fn long(b: &mut Builder) -> Term {
    let ty = integer(b, 96);
    steps(b, ty, 10..24, &["mul", "add", "add", "sub", "xor"])
}

/// Takes a vector apart and puts it together again, through a bitcast or not.
pub fn lanes(b: &mut Builder) -> Term {
    let ty = vector_type(b);
    let mut vector = if b.one_in(3) {
        let whole = b.argument(Type::Int(ty.bits()));
        b.cast("bitcast", &whole, ty)
    } else {
        b.argument(ty)
    };
    let source = vector.clone();
    // Poison may be returned, but not stored.
    let is_partial = b.returns_result() && b.one_in(3);
    if is_partial {
        vector = Term::poison(ty);
    }
    for _ in 0..b.rng.u32(1..3) {
        let [first, second, target] = [(); 3].map(|()| b.rng.u32(..ty.lanes()));
        let (left, right) = (b.extract(&source, first), b.extract(&source, second));
        let product = b.binary("mul", &left, &right);
        vector = b.insert(&vector, &product, target);
    }
    match b.rng.u32(..4) {
        0 if !is_partial => b.cast("bitcast", &vector, Type::Int(ty.bits())),
        1 if ty.lane_bits() <= 32 => {
            let (bits, is_signed) = (b.pick(&[8, 16, 32]), b.rng.bool());
            b.resize(&vector, bits, is_signed)
        }
        _ => vector,
    }
}

/// Extending loads, a product, and a truncating store, perhaps with a load after it.
pub fn memory(b: &mut Builder) -> Term {
    let (lanes, bits) = (b.pick(&[1, 1, 1, 1, 2, 4]), b.pick(&[16, 32, 32, 64]));
    let stored_type = |b: &mut Builder| {
        let bits = b.pick(&[8, 16, 32, 64]).min(bits);
        if lanes == 1 {
            Type::Int(bits)
        } else {
            Type::vector(lanes, bits)
        }
    };
    let load = |b: &mut Builder, base: &Term| {
        let (ty, is_signed) = (stored_type(b), b.rng.bool());
        let address = element_address(b, base, ty);
        let align = if b.one_in(8) {
            b.pick(&[1, 2, 4]).min(ty.alignment())
        } else {
            ty.alignment()
        };
        let value = b.load(ty, &address, align);
        b.resize(&value, bits, is_signed)
    };
    let source_type = b.pick(&[
        POINTER,
        POINTER,
        Type::Pointer {
            space: CONSTANT_SPACE,
        },
    ]);
    let source = b.argument(source_type);
    let (left, right) = (load(b, &source), load(b, &source));
    let product = b.binary("mul", &left, &right);
    if b.rng.bool() {
        return product;
    }
    let (ty, destination) = (stored_type(b), b.argument(POINTER));
    let (narrow, address) = (
        b.resize(&product, ty.lane_bits(), false),
        element_address(b, &destination, ty),
    );
    b.store(&narrow, &address, ty.alignment());
    if b.rng.bool() {
        load(b, &source)
    } else {
        product
    }
}

pub fn element_address(b: &mut Builder, base: &Term, ty: Type) -> Term {
    let index = match b.rng.u32(..6) {
        0 | 1 => return base.clone(),
        2 if b.style == Style::Kernel => b.emit(
            Type::Int(32),
            format_args!("call i32 @llvm.amdgcn.workitem.id.x()"),
        ),
        2 => b.argument(Type::Int(32)),
        _ => {
            let index: i64 = b.pick(&[1, 2, 3, 64, 511, 1024, 5000, 1 << 20, 1 << 31, -1, -3000]);
            b.constant(Type::Int(64), index as u64)
        }
    };
    b.emit(base.ty, format_args!("getelementptr {ty}, {base}, {index}"))
}
