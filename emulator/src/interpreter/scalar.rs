//! The interpreter's values.

use std::ops::{BitOr, BitOrAssign};

use num_bigint::BigUint;
use smallvec::SmallVec;

use super::heap::Object;
use super::{Result, undefined};

/// A set of inputs, by their numbers modulo 64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sources(u64);

impl Sources {
    pub const NONE: Sources = Sources(0);

    pub fn input(number: usize) -> Sources {
        Sources(1 << (number % 64))
    }

    pub fn contains(self, number: usize) -> bool {
        self.0 & Sources::input(number).0 != 0
    }

    /// This set, if it has one member.
    pub fn single(self) -> Option<Sources> {
        self.0.is_power_of_two().then_some(self)
    }
}

impl BitOr for Sources {
    type Output = Sources;

    fn bitor(self, other: Sources) -> Sources {
        Sources(self.0 | other.0)
    }
}

impl BitOrAssign for Sources {
    fn bitor_assign(&mut self, other: Sources) {
        self.0 |= other.0;
    }
}

/// A scalar, or one lane of a vector.
#[derive(Clone, Debug)]
pub struct Scalar {
    /// `None` if it is unknown.
    pub(super) bits: Option<BigUint>,
    /// The inputs that it was computed from or, if it is unknown, those that made it so.
    pub sources: Sources,
    /// What a pointer points into.
    pub(super) object: Object,
    /// A pointer that can be used, but whose address the compiler chooses, as for an `alloca`.
    pub(super) is_hidden: bool,
}

pub type Scalars = SmallVec<[Scalar; 1]>;

impl Scalar {
    pub(super) fn known(bits: BigUint, sources: Sources) -> Scalar {
        Scalar {
            bits: Some(bits),
            ..Scalar::unknown(sources)
        }
    }

    pub(super) fn unknown(blame: Sources) -> Scalar {
        Scalar {
            bits: None,
            sources: blame,
            object: Object::NONE,
            is_hidden: false,
        }
    }

    /// The bits that compiled code must have for this value, if any are promised.
    pub fn number(&self) -> Option<&BigUint> {
        self.bits.as_ref().filter(|_| !self.is_hidden)
    }

    /// The bits, for a use that is undefined without them.
    pub(super) fn defined(&self) -> Result<&BigUint> {
        self.number().map_or_else(|| undefined(self.sources), Ok)
    }

    /// Applies `compute`, which gives `None` for poison, if all the operands are known.
    pub(super) fn compute<const N: usize>(
        operands: [&Scalar; N],
        compute: impl FnOnce([&BigUint; N]) -> Option<BigUint>,
    ) -> Scalar {
        let (mut sources, mut blame) = (Sources::NONE, None);
        let numbers = operands.map(|operand| {
            sources |= operand.sources;
            operand.number().unwrap_or_else(|| {
                *blame.get_or_insert_default() |= operand.sources;
                const { &BigUint::ZERO }
            })
        });
        match blame {
            Some(blame) => Scalar::unknown(blame),
            None => Scalar {
                bits: compute(numbers),
                ..Scalar::unknown(sources)
            },
        }
    }
}
