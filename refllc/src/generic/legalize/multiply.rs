//! Multiplication at any width, from the hardware's 32 by 32 plus 64 bits.
//!
//! The operands are cut into 32-bit limbs. Column `k` holds the products of limbs `i` and `k - i`,
//! and a chain of multiply-adds sums it straight into limbs `k` and `k + 1` of the result. The
//! chain's carries therefore belong two limbs up. Columns are taken in the order 0, 2, 1, 4, 3 and
//! so on: an even column then starts from nothing, and the odd one below finds both its limbs there.
//! The top column needs only the low half of each product, so ordinary multiplies serve, and their
//! additions take in carries for free.
//!
//! In LLVM: `AMDGPULegalizerInfo::buildMultiply`.

use std::mem;

use super::Legalizer;
use crate::generic::{Extension, Op, Value, Values};
use crate::target::Generation;

struct Product<'a, 'b> {
    legalizer: &'a mut Legalizer<'b>,
    /// The limbs of the two operands. One that is known to be zero is `None`.
    factors: [Vec<Option<Value>>; 2],
    /// The limbs of the result so far.
    sum: Vec<Option<Value>>,
    /// For each limb, and the two past the end, the carries that are still to be added to it.
    carries: Vec<Values>,
}

impl Legalizer<'_> {
    /// The product of `left` and `right`, which are the operands of `original` in whole limbs.
    pub(super) fn multiply(&mut self, original: Value, left: Value, right: Value) -> Value {
        let count = self.bits(left) as usize / 32;
        let factors = [(0, left), (1, right)].map(|(index, factor)| {
            let known = self.input.known(self.input.operand(original, index));
            let mut zeros = known.zeros.iter_u32_digits();
            let limbs = self.split(factor, 32).into_iter();
            limbs
                .map(|limb| (zeros.next() != Some(u32::MAX)).then_some(limb))
                .collect()
        });
        let mut product = Product {
            legalizer: self,
            factors,
            sum: vec![None; count],
            carries: vec![Values::new(); count + 2],
        };
        product.add_column(0);
        for odd in (1..count).step_by(2) {
            let limbs = odd..(odd + 2).min(count);
            limbs
                .clone()
                .rev()
                .for_each(|column| product.add_column(column));
            limbs.for_each(|limb| product.add_carries(limb));
        }
        let limbs: Values = (0..count).map(|limb| product.limb_or_zero(limb)).collect();
        self.merge(&limbs)
    }
}

impl Product<'_, '_> {
    fn term(&self, column: usize, index: usize) -> Option<(Value, Value)> {
        self.factors[0][index].zip(self.factors[1][column - index])
    }

    fn limb_or_zero(&mut self, limb: usize) -> Value {
        self.sum[limb].unwrap_or_else(|| self.legalizer.constant(32, 0))
    }

    fn add_column(&mut self, column: usize) {
        let is_top = column + 1 == self.sum.len();
        // From gfx10 on, a multiply and an add beat a multiply-add of which half is wasted.
        let prefers_plain = self.legalizer.target.since(Generation::Gfx10);
        let mut index = 0;
        while is_top && index <= column && (prefers_plain || !self.carries[column].is_empty()) {
            if let Some((a, b)) = self.term(column, index) {
                self.add_low_product(column, a, b);
            }
            index += 1;
        }
        if index <= column {
            self.add_products(column, index, is_top);
        }
    }

    fn add_low_product(&mut self, limb: usize, a: Value, b: Value) {
        let out = &mut self.legalizer.out;
        let product = out.binary(Op::Mul, a, b);
        let may_be_zero = |sum: Value| !matches!(out[sum].op, Op::Add | Op::AddCarry);
        let sum = self.sum[limb].filter(|&sum| !(may_be_zero(sum) && out.known(sum).is_zero()));
        self.sum[limb] = Some(match sum.map(|sum| (sum, self.carries[limb].pop())) {
            None => product,
            Some((sum, None)) => out.binary(Op::Add, sum, product),
            Some((sum, Some(carry))) => {
                out.push_with_carry(Op::AddCarry, 32, &[sum, product, carry])
            }
        });
    }

    /// Adds the column's products from the one at `first` on, as a chain of multiply-adds.
    fn add_products(&mut self, column: usize, first: usize, is_top: bool) {
        let high = if is_top { None } else { self.sum[column + 1] };
        let mut total = match (self.sum[column], high) {
            (Some(low), Some(high)) => self.legalizer.merge(&[low, high]),
            (Some(low), None) => {
                let extend = if is_top { Op::AnyExt } else { Op::ZExt };
                self.legalizer.resize(extend, low, 64)
            }
            (None, _) => self.legalizer.constant(64, 0),
        };
        // A product plus a single limb still fits in two limbs.
        let mut may_carry = high.is_some();
        for index in first..=column {
            if let Some((a, b)) = self.term(column, index) {
                let op = Op::Mad(Extension::Zero);
                total = self.legalizer.out.push_with_carry(op, 64, &[a, b, total]);
                if mem::replace(&mut may_carry, true) {
                    self.carries[column + 2].push(total.carry());
                }
            }
        }
        let halves = self.legalizer.split(total, 32);
        for (limb, half) in self.sum[column..].iter_mut().zip(halves) {
            *limb = Some(half);
        }
    }

    /// Counts the carries that wait at `limb`, and adds the count to it. The last of them enters
    /// as the carry of that addition.
    fn add_carries(&mut self, limb: usize) {
        let carries = mem::take(&mut self.carries[limb]);
        let Some((&last, rest)) = carries.split_last() else {
            return;
        };
        let mut count = None;
        for &carry in rest {
            count = Some(match count {
                None => self.legalizer.out.push(Op::ZExt, 32, &[carry]),
                Some(count) => {
                    let operands = [count, self.legalizer.constant(32, 0), carry];
                    self.legalizer
                        .out
                        .push_with_carry(Op::AddCarry, 32, &operands)
                }
            });
        }
        let count = count.unwrap_or_else(|| self.legalizer.constant(32, 0));
        let operands = [count, self.limb_or_zero(limb), last];
        let sum = self
            .legalizer
            .out
            .push_with_carry(Op::AddCarry, 32, &operands);
        self.sum[limb] = Some(sum);
        self.carries[limb + 1].push(sum.carry());
    }
}
