//! The combiner: local simplifications, run before legalising, after it and once banks are known.
//!
//! A rule looks at one node and its operands, and returns a simpler value or `None`. It pushes
//! nodes only once it is sure to apply. After legalising it must make only legal operations, and
//! with banks only the few rules run that tidy up after the expansions.
//!
//! In LLVM: `AMDGPUPreLegalizerCombiner`, `AMDGPUPostLegalizerCombiner` and
//! `AMDGPURegBankCombiner`, and at first the folding that `EarlyCSE` does on the IR.

mod arithmetic;
mod bitwise;
mod casts;
mod memory;

use super::legalize::is_legal;
use super::{Function, Op, Stage, Value};
use crate::ir::BinaryOp;
use crate::target::Subtarget;

struct Combiner<'a> {
    f: &'a mut Function,
    target: &'a Subtarget,
}

type Rule = fn(&mut Combiner<'_>, Value) -> Option<Value>;

/// The most passes over the function. A rule can enable another on a node already visited, by
/// removing a user. Each further round finds fewer of these, and stopping early is always correct.
const MAX_ROUNDS: usize = 4;

/// The combiner stops once it has made this many nodes for each that it was given, so that it ends
/// even if two rules undo each other.
const MAX_GROWTH: usize = 32;

pub fn combine(f: &mut Function, target: &Subtarget) {
    let most_nodes = MAX_GROWTH * f.value_count();
    if f.stage == Stage::Prepared {
        memory::extend_loads(f);
    }
    let rounds = match f.stage {
        Stage::Translated | Stage::Banked => 1,
        Stage::Prepared | Stage::Legal => MAX_ROUNDS,
    };
    for _ in 0..rounds {
        let simplify = |f: &mut Function, value| {
            (f.value_count() < most_nodes).then(|| Combiner { f, target }.simplify(value))?
        };
        if !f.rewrite(simplify) {
            break;
        }
    }
}

/// The rules for each operation, in the order in which they are tried.
#[rustfmt::skip]
fn rules(op: Op) -> &'static [Rule] {
    use arithmetic::*;
    use bitwise::*;
    use casts::*;
    use memory::*;
    match op {
        Op::Add => &[fold, identity, constant_to_right, add_of_difference, reassociate],
        Op::Sub => &[fold, identity, subtract_constant, difference_of_sum],
        Op::Mul => &[fold, identity, constant_to_right, multiply_by_constant, extended_multiply],
        Op::Packed(BinaryOp::Mul) => &[multiply_pair],
        Op::PtrAdd => &[identity, join_offsets],
        Op::AddCarry | Op::SubBorrow => &[needless_carry],
        Op::And => &[fold, identity, constant_to_right, split_at_word, masked_load, hoist, narrow_masked,
                     redundant_mask, join_masks, field_of_mask],
        Op::Or => &[fold, identity, constant_to_right, split_at_word, hoist, redundant_mask, funnel_shift],
        Op::Xor => &[fold, identity, constant_to_right, hoist],
        Op::Shl => &[fold, identity, shift_before_extending, join_shifts, distribute_shift, shift_by_word],
        Op::LShr | Op::AShr => &[fold, identity, join_shifts, field_of_shift, shift_by_word],
        Op::AnyExt | Op::ZExt | Op::SExt => &[fold_cast, cast_of_cast, extend_truncated],
        Op::Trunc => &[fold_cast, cast_of_cast, narrow_operation, narrow_shift],
        Op::SExtInReg(_) => &[join_sign_extensions, sign_extended_load, needless_sign_extension, field_of_sign_extension],
        Op::Extract(_) => &[fold_cast, extract_piece, extract_extended, extract_only_low],
        Op::Merge => &[merge_pieces, merge_as_extension],
        _ => &[],
    }
}

/// The rules for what LLVM simplifies before any other pass sees the IR.
#[rustfmt::skip]
fn rules_for_ir(op: Op) -> &'static [Rule] {
    use arithmetic::*;
    match op {
        Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor => &[fold, identity, constant_to_right],
        Op::Sub | Op::Shl | Op::LShr | Op::AShr => &[fold, identity],
        Op::ZExt | Op::SExt | Op::Trunc => &[casts::fold_cast],
        _ => &[],
    }
}

#[rustfmt::skip]
fn rules_with_banks(op: Op) -> &'static [Rule] {
    use casts::*;
    match op {
        Op::And => &[arithmetic::identity, bitwise::redundant_mask],
        Op::Add | Op::Sub | Op::Mul | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => &[arithmetic::identity],
        Op::PtrAdd => &[memory::join_offsets],
        Op::AnyExt | Op::ZExt | Op::SExt => &[fold_cast, cast_of_cast, extend_truncated],
        Op::Trunc => &[cast_of_cast],
        Op::SExtInReg(_) => &[join_sign_extensions],
        Op::Extract(_) => &[fold_cast, extract_piece],
        _ => &[],
    }
}

impl Combiner<'_> {
    fn simplify(&mut self, value: Value) -> Option<Value> {
        let node = &self.f[value];
        let (bank, first_new) = (node.bank, self.f.value_count());
        let rules = match self.f.stage {
            Stage::Banked => rules_with_banks(node.op),
            _ if node.in_vector => return None,
            Stage::Translated => rules_for_ir(node.op),
            _ => rules(node.op),
        };
        let simpler = rules.iter().find_map(|rule| rule(self, value))?;
        for new in &mut self.f.nodes[first_new..] {
            new.bank = bank;
        }
        (self.f[simpler].bank == bank).then_some(simpler)
    }

    fn is_legalized(&self) -> bool {
        self.f.stage >= Stage::Legal
    }

    /// Whether a rule may make this operation.
    fn allows(&self, op: Op, bits: u32) -> bool {
        !self.is_legalized() || is_legal(op, bits, self.target)
    }

    /// A binary node's operation, width and operands.
    fn binary(&self, value: Value) -> (Op, u32, Value, Value) {
        let node = &self.f[value];
        (node.op, node.bits, node.operands[0], node.operands[1])
    }

    /// Returns `value` if only the node being simplified reads it, and it is not a lane of a
    /// vector.
    fn only_use(&self, value: Value) -> Option<Value> {
        (self.f.has_one_use(value) && !self.f[value].in_vector).then_some(value)
    }
}
