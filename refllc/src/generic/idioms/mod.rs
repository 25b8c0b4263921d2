//! Computations that one instruction does, however they are spelled.
//!
//! Without `-global-isel`, llc selects from a graph and finds more of these. The aim here is its
//! choice of instruction and no longer code, not its text, so the same stages follow in both modes.

mod dot;
mod field;
mod multiply;
mod rotate;

use super::prepare::divergence;
use super::{Function, Op, Value};
use crate::target::Subtarget;

pub use rotate::funnel;

/// Finds dot products, ahead of the rules that would take their multiplies one by one.
pub fn find_sums(f: &mut Function, target: &Subtarget) {
    let mut is_root = vec![true; f.value_count()];
    for &value in f.order().iter().filter(|&&value| f[value].op == Op::Add) {
        for &operand in &f[value].operands {
            is_root[operand.index()] = !f.has_one_use(operand);
        }
    }
    f.rewrite(|f, value| {
        let is_sum =
            f[value].op == Op::Add && f[value].bits <= 32 && *is_root.get(value.index())?;
        is_sum.then(|| dot::dot_products(f, value, target))?
    });
}

type Rule = fn(&mut Function, Value, bool, &Subtarget) -> Option<Value>;

/// Each takes a node and whether it differs between lanes, and has a pass to itself, since a later
/// one would take apart what an earlier one looks for.
const RULES: &[Rule] = &[
    |f, value, _, _| rotate::masked_rotate(f, value).or_else(|| funnel(f, value)),
    |f, value, _, _| {
        matches!(f[value].op, Op::LShr | Op::AShr).then(|| multiply::high_word(f, value))?
    },
    |f, value, divergent, _| divergent.then(|| multiply::multiply_add(f, value))?,
    |f, value, divergent, target| divergent.then(|| multiply::wide_product(f, value, target))?,
    |f, value, divergent, _| {
        (f[value].op == Op::FunnelRight && !divergent).then(|| rotate::scalar_funnel(f, value))
    },
    |f, value, _, _| multiply::bare_mul24(f, value),
];

pub fn find_products(f: &mut Function, target: &Subtarget) {
    for rule in RULES {
        let divergent = divergence(f);
        f.rewrite(|f, value| rule(f, value, *divergent.get(value.index())?, target));
    }
}
