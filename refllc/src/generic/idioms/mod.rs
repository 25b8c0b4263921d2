//! Recognises computations that one instruction can do, however they are written.
//!
//! Without `-global-isel`, llc selects with SelectionDAG and finds more of these. The aim here is
//! to choose the same instructions, in code that is no longer, and not to match its text. So these
//! passes run among the usual stages, which do the rest.
//!
//! In LLVM: the DAG combines of `AMDGPUISelLowering.cpp` and `SIISelLowering.cpp`.

mod choice;
mod dot;
mod field;
mod long;
mod memory;
mod multiply;
mod operands;
mod rotate;

use std::collections::HashMap;

use super::prepare::divergence;
use super::{Function, Op, Value};
use crate::target::Subtarget;

pub use rotate::funnel;

/// What a rule knows besides the node that it looks at.
struct Site<'a> {
    f: &'a mut Function,
    target: &'a Subtarget,
    /// Whether the node can differ between the lanes of a wave.
    divergent: bool,
}

type Rule = fn(&mut Site<'_>, Value) -> Option<Value>;

/// The rules that must come before multiplies are given to the 24-bit multiplier.
pub fn find_early(f: &mut Function, target: &Subtarget) {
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
    let rules: &[Rule] = &[
        operands::sign_known,
        multiply::truncated_product,
        multiply::by_constant,
        long::scalar_product,
        multiply::multiply_add,
    ];
    apply(rules, f, target);
}

/// The rules that need operations still as wide as the IR has them.
pub fn find_wide(f: &mut Function, target: &Subtarget) {
    // In SelectionDAG the lanes of a vector are simplified like any other value.
    f.nodes.iter_mut().for_each(|node| node.in_vector = false);
    let rules: &[Rule] = &[
        rotate::rotate,
        rotate::scalar_funnel,
        multiply::high_word,
        operands::constant_pair,
        multiply::wide_product,
        multiply::bare_mul24,
        operands::extended_pair,
        operands::extended_element,
    ];
    apply(rules, f, target);
}

/// The rules that need operations as wide as the hardware has them.
pub fn find_legal(f: &mut Function, target: &Subtarget) {
    let rules: &[Rule] = &[
        multiply::half_wanted,
        multiply::packed_by_constant,
        multiply::packed_difference,
        multiply::partial_product,
        multiply::uniform_half_product,
        memory::three_arguments,
        memory::stored_pair,
        memory::stored_half,
        memory::loaded_field,
        memory::high_addend,
        choice::wide_choice,
        operands::top_field,
        operands::bare_amount,
        operands::bare_summands,
        operands::bare_shifted,
        multiply::shifted_product,
        operands::scalar_half_shift,
        operands::packed_on_vector_unit,
        operands::unaligned_pair,
        memory::flat_address,
    ];
    apply(rules, f, target);
}

/// Merges equal extractions, so that a pattern that names a piece twice can match.
pub fn share_pieces(f: &mut Function, _: &Subtarget) {
    let mut pieces = HashMap::new();
    f.rewrite(|f, value| {
        let Op::Extract(offset) = f[value].op else {
            return None;
        };
        let key = (f.operand(value, 0), offset, f[value].bits);
        let first = *pieces.entry(key).or_insert(value);
        (first != value && f.is_used(first) && f[first].bank == f[value].bank).then_some(first)
    });
}

/// Runs each rule in a pass of its own, since a later one takes apart what an earlier one looks
/// for. A rule does not see the nodes that it has made.
fn apply(rules: &[Rule], f: &mut Function, target: &Subtarget) {
    for rule in rules {
        let divergence = divergence(f);
        f.rewrite(|f, value| {
            let divergent = *divergence.get(value.index())?;
            rule(
                &mut Site {
                    f,
                    target,
                    divergent,
                },
                value,
            )
        });
    }
}
