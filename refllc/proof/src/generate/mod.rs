//! Seeded random functions, in families that between them cover the compiler's subset.
//!
//! Functions are kept short, so that a failure is close to a minimal case as it stands.

mod anything;
mod builder;
mod general;
mod idioms;

use std::ops::Range;

use crate::case::Case;
use builder::{Builder, Style, Term};

pub struct Family {
    pub name: &'static str,
    build: fn(&mut Builder) -> Term,
}

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    Family { name: "product", build: general::product },
    Family { name: "vector", build: general::vector },
    Family { name: "constant", build: general::constant },
    Family { name: "extended", build: general::extended },
    Family { name: "chain", build: general::chain },
    Family { name: "mixed", build: general::mixed },
    Family { name: "long", build: general::long },
    Family { name: "lanes", build: general::lanes },
    Family { name: "memory", build: general::memory },
    Family { name: "anything", build: anything::walk },
    Family { name: "mul24", build: idioms::mul24 },
    Family { name: "high", build: idioms::high },
    Family { name: "packed", build: idioms::packed },
    Family { name: "select", build: idioms::bit_select },
    Family { name: "rotate", build: idioms::rotate },
    Family { name: "dot", build: idioms::dot },
];

impl Family {
    /// This family's functions with the numbers `seeds`.
    pub fn cases(&self, seeds: Range<u64>) -> Vec<Case> {
        seeds
            .map(|seed| Case::new(self.generate(seed)).expect("generated IR is valid"))
            .collect()
    }

    fn generate(&self, seed: u64) -> String {
        use Style::*;
        let mut rng = fastrand::Rng::with_seed(seed);
        let styles = [
            Vector,
            Vector,
            Vector,
            Scalar,
            Scalar,
            Mixed,
            MixedShader,
            Kernel,
        ];
        let style = styles[rng.usize(..styles.len())];
        let mut builder = Builder::new(rng, style);
        let result = (self.build)(&mut builder);
        builder.finish(&format!("{}_{seed}", self.name), &result)
    }
}
