//! Draws a random sample of tests that is the same on every machine.

use clap::{Args, ValueEnum};
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Args)]
pub struct Sample {
    /// How many tests to draw [default: all]
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// Each seed gives another sample
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Take only one half of the sample, so that the other stays unseen while faults are mended
    #[arg(long)]
    half: Option<Half>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Half {
    Seen,
    Unseen,
}

impl Sample {
    /// Draws from `tests`. A test's `name` must not depend on where the checkout is.
    pub fn draw<T>(&self, mut tests: Vec<T>, name: impl Fn(&T) -> String) -> Vec<T> {
        tests.sort_by_cached_key(|test| xxh3_64_with_seed(name(test).as_bytes(), self.seed));
        tests.truncate(self.sample.unwrap_or(usize::MAX));
        match self.half {
            Some(half) => tests.into_iter().skip(half as usize).step_by(2).collect(),
            None => tests,
        }
    }
}
