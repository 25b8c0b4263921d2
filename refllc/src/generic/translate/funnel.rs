//! Funnel shifts. The hardware has one, to the right on 32 bits; the rest are built from shifts.

use crate::generic::{Function, Op, Value};

/// One lane of `llvm.fshl` or `llvm.fshr`. A variable amount needs a width that is a power of two.
pub fn shift(f: &mut Function, leftward: bool, high: Value, low: Value, amount: Value) -> Value {
    let bits = f[high].bits;
    let unshifted = if leftward { high } else { low };
    if let Some(amount) = f.number(amount) {
        let amount = u32::try_from(amount % bits).expect("is below the width");
        let rightward = if leftward { bits - amount } else { amount };
        return match (amount, bits) {
            (0, _) => unshifted,
            (_, 32) => {
                let rightward = f.constant(32, rightward.into());
                f.push(Op::FunnelRight, 32, &[high, low, rightward])
            }
            _ => {
                let up = f.shift(Op::Shl, high, bits - rightward);
                let down = f.shift(Op::LShr, low, rightward);
                let is_right_rotation = high == low && !leftward;
                let (first, second) = if is_right_rotation {
                    (down, up)
                } else {
                    (up, down)
                };
                f.binary(Op::Or, first, second)
            }
        };
    }
    match (bits, leftward) {
        (1, _) => unshifted,
        (32, false) => f.push(Op::FunnelRight, 32, &[high, low, amount]),
        (32, true) if high == low => {
            let zero = f.constant(32, 0);
            let negated = f.binary(Op::Sub, zero, amount);
            f.push(Op::FunnelRight, 32, &[high, low, negated])
        }
        // Shifting the other way takes two steps, since their sum can be the whole width.
        (32, true) => {
            let [one, ones] = [1, u64::MAX].map(|number| f.constant(32, number));
            let low = f.push(Op::FunnelRight, 32, &[high, low, one]);
            let high = f.binary(Op::LShr, high, one);
            let rest = f.binary(Op::Xor, amount, ones);
            f.push(Op::FunnelRight, 32, &[high, low, rest])
        }
        _ => {
            let [last, ones] = [u64::from(bits) - 1, u64::MAX].map(|n| f.constant(bits, n));
            let direct = f.binary(Op::And, amount, last);
            // A rotation by nothing is right either way, so its two shifts can both be direct.
            let inverted = if high == low {
                let zero = f.constant(bits, 0);
                f.binary(Op::Sub, zero, amount)
            } else {
                f.binary(Op::Xor, amount, ones)
            };
            let rest = f.binary(Op::And, inverted, last);
            let mut side = |op, value, is_direct: bool| {
                let value = if is_direct || high == low {
                    value
                } else {
                    f.shift(op, value, 1)
                };
                f.binary(op, value, if is_direct { direct } else { rest })
            };
            let (high, low) = (
                side(Op::Shl, high, leftward),
                side(Op::LShr, low, !leftward),
            );
            f.binary(Op::Or, high, low)
        }
    }
}
