//! The integer atomic operations.

use super::Number;

/// What an atomic instruction does to the number in memory.
#[derive(Clone, Copy)]
pub struct Atomic {
    pub number: Number,
    /// Gives the new value from the old one, the operand, and the value to compare with.
    pub update: Update,
    /// For a compare-and-swap, whether the value to compare with comes before the operand.
    pub compares_first: Option<bool>,
}

type Update = fn(i128, i128, i128) -> i128;

/// Each operation's names, without the words for the segment and the type.
#[rustfmt::skip]
const UPDATES: &[(&[&str], Update)] = &[
    (&["swap", "wrxchg", "storexchg"], |_, new, _| new),
    (&["cmpswap", "cmpst", "cmpstore"], |old, new, expected| if old == expected { new } else { old }),
    (&["add"], |old, x, _| old + x),
    (&["sub"], |old, x, _| old - x),
    (&["and"], |old, x, _| old & x),
    (&["or"], |old, x, _| old | x),
    (&["xor"], |old, x, _| old ^ x),
    (&["min", "smin", "umin"], |old, x, _| old.min(x)),
    (&["max", "smax", "umax"], |old, x, _| old.max(x)),
    (&["inc"], |old, limit, _| if old >= limit { 0 } else { old + 1 }),
    (&["dec"], |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 }),
    (&["cond_sub"], |old, x, _| if old >= x { old - x } else { old }),
    (&["csub", "sub_clamp"], |old, x, _| (old - x).max(0)),
];

impl Atomic {
    /// Reads the part of a mnemonic that follows the segment, such as `atomic_smax_x2`.
    pub fn named(name: &str) -> Option<Atomic> {
        let name = name.strip_prefix("atomic_").unwrap_or(name);
        let (name, number) = match name.rsplit_once('_') {
            Some((name, "b32" | "u32")) => (name, Number::U(32)),
            Some((name, "b64" | "u64" | "x2")) => (name, Number::U(64)),
            Some((name, "i32")) => (name, Number::I(32)),
            Some((name, "i64")) => (name, Number::I(64)),
            _ => (name, Number::U(32)),
        };
        let name = name.strip_suffix("_rtn").unwrap_or(name);
        let &(_, update) = UPDATES.iter().find(|row| row.0.contains(&name))?;
        Some(Atomic {
            number: match name {
                "smin" | "smax" => Number::I(number.bits()),
                _ => number,
            },
            update,
            compares_first: name.starts_with("cmp").then_some(name == "cmpst"),
        })
    }
}
