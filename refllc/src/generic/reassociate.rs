//! Regroups sums and products so that they use what has been computed already, as LLVM does on
//! the IR: after `a * b`, the product `(x * a) * b` is `(a * b) * x`.
//!
//! In LLVM: `NaryReassociate`.

use rustc_hash::FxHashMap;

use super::{Function, Op, Value};

pub fn reassociate(f: &mut Function) {
    let mut computed: FxHashMap<_, Value> = FxHashMap::default();
    let key = |op, a: Value, b: Value| (op, a.0.min(b.0), a.0.max(b.0));
    f.rewrite(|f, value| {
        let op = f[value].op;
        if !matches!(op, Op::Add | Op::Mul) || f[value].in_vector {
            return None;
        }
        let (left, right) = f.as_binary(value, op)?;
        for (inner, outer) in [(left, right), (right, left)] {
            let Some((a, b)) = f.as_binary(inner, op).filter(|_| f.has_one_use(inner)) else {
                continue;
            };
            for (joined, other) in [(a, b), (b, a)] {
                let earlier = computed.get(&key(op, joined, outer));
                if let Some(&earlier) =
                    earlier.filter(|&&earlier| other != outer && f.is_used(earlier))
                {
                    return Some(f.binary(op, earlier, other));
                }
            }
        }
        computed.insert(key(op, left, right), value);
        // In `a + (a + b)`, put the inner sum first.
        let steps_on = op == Op::Add && f[right].op == op && f[right].operands.contains(&left);
        steps_on.then(|| f.binary(op, right, left))
    });
}
