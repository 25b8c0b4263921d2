//! What goes into one call of a function and what comes out, for the IR and the assembly alike.

use std::fmt;

use num_bigint::BigUint;

use crate::memory::Memory;

/// What a function was compiled for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Subtarget {
    pub triple: String,
    /// As it was written, such as `tahiti` or `gfx900`. Empty if none was named.
    pub cpu: String,
    /// Such as `+wavefrontsize64,-real-true16`. A later one overrides an earlier one.
    pub features: String,
    /// The compiler's other options, each with one dash.
    pub options: Vec<String>,
}

/// One number for each element of a vector, or a single one for a scalar.
pub type Lanes = Vec<BigUint>;

#[derive(Clone, Debug)]
pub struct Inputs {
    /// One for each of the function's parameters.
    pub arguments: Vec<Lanes>,
    pub workitem: [u32; 3],
    pub workgroup: [u32; 3],
    pub memory: Memory,
    /// Decides the active lane, and the garbage in the registers that the caller does not define.
    pub seed: u64,
}

/// All that a caller can observe.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// One for each of the function's results.
    pub results: Vec<Lanes>,
    pub memory: Memory,
    /// How many instructions ran.
    pub steps: u32,
}

/// Why a function was not emulated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    /// What summaries count by, such as "unknown instruction".
    pub kind: &'static str,
    /// Such as the instruction's name. May be empty.
    pub detail: String,
}

impl Skip {
    pub fn new(kind: &'static str, detail: impl Into<String>) -> Skip {
        Skip {
            kind,
            detail: detail.into(),
        }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.detail.as_str() {
            "" => f.write_str(self.kind),
            detail => write!(f, "{}: {detail}", self.kind),
        }
    }
}

/// Why a run of the assembly has no [`Outcome`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Skip(Skip),
    StepLimit,
    /// The code is wrong whatever it computes, as when it uses a load before waiting for it.
    Fault(String),
}

impl From<Skip> for Stop {
    fn from(skip: Skip) -> Stop {
        Stop::Skip(skip)
    }
}
