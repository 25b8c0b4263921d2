//! Global memory in which every address holds something, so that no test has to lay out buffers.

use std::collections::BTreeMap;

use num_bigint::BigUint;

use crate::inputs::edgy_word;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    /// Decides what the bytes that were never stored to hold.
    seed: u64,
    pub stored: BTreeMap<u64, u8>,
}

impl Memory {
    pub fn new(seed: u64) -> Memory {
        Memory {
            seed,
            stored: BTreeMap::new(),
        }
    }

    pub fn load(&self, address: u64, size: u32) -> BigUint {
        let bytes: Vec<u8> = (0..size)
            .map(|n| self.byte(address.wrapping_add(n.into())))
            .collect();
        BigUint::from_bytes_le(&bytes)
    }

    /// Stores the low `size` bytes of `value`.
    pub fn store(&mut self, address: u64, size: u32, value: &BigUint) {
        let bytes = value.to_bytes_le().into_iter().chain(std::iter::repeat(0));
        self.stored
            .extend((0..size).map(|n| address.wrapping_add(n.into())).zip(bytes));
    }

    fn byte(&self, address: u64) -> u8 {
        self.stored.get(&address).copied().unwrap_or_else(|| {
            let mut rng = fastrand::Rng::with_seed(self.seed ^ (address / 4));
            edgy_word(&mut rng).to_le_bytes()[address as usize % 4]
        })
    }
}
