//! The configurations that are checked.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The number in the processor's name, such as 1100.
    pub number: u32,
    /// Whether 16-bit values live in register halves.
    pub true16: bool,
}

impl Target {
    /// Every subtarget, with both forms of 16-bit instructions on gfx1100.
    pub fn all() -> Vec<Target> {
        let fake16 = [700, 801, 803, 900, 906, 1010, 1030, 1100, 1200, 1201, 1250]
            .map(|number| (number, false));
        let rows = fake16.into_iter().chain([(1100, true), (1101, true)]);
        rows.map(|(number, true16)| Target { number, true16 })
            .collect()
    }

    pub fn generation(self) -> u32 {
        self.number / 100
    }

    /// The flags that select this target in both llc and llvm-mc, apart from the triple.
    pub fn flags(self) -> Vec<String> {
        let mut flags = vec![format!("-mcpu=gfx{}", self.number)];
        if self.generation() >= 11 {
            flags.push(format!(
                "-mattr={}real-true16",
                if self.true16 { '+' } else { '-' }
            ));
        }
        flags
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.flags().join(" "))
    }
}
