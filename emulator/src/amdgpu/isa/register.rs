//! Registers and their names.

use std::fmt;

/// One 32-bit register. All register files share one numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(u16);

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    Scalar,
    /// Registers with a name of their own, such as `vcc`, and the trap registers.
    Special,
    Vector,
    Accumulator,
}

/// The low or high 16 bits of a vector register: `v0.l` or `v0.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    Low,
    High,
}

/// Consecutive registers, as one operand names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Registers {
    pub first: Register,
    pub count: u16,
    pub half: Option<Half>,
}

/// The numbered registers: their prefix, the first one, and how many there are.
const NUMBERED: [(&str, u16, u16); 4] = [
    ("v", 160, 1024),
    ("s", 0, 106),
    ("a", 1184, 256),
    ("ttmp", 108, 16),
];

/// The named registers: their name, the first one, and how many the name covers.
const NAMED: &[(&str, u16, u16)] = &[
    ("vcc", 106, 2),
    ("vcc_lo", 106, 1),
    ("vcc_hi", 107, 1),
    ("m0", 124, 1),
    ("exec", 126, 2),
    ("exec_lo", 126, 1),
    ("exec_hi", 127, 1),
    ("scc", 128, 1),
    ("src_scc", 128, 1),
    ("mode", 129, 1),
    ("flat_scratch", 130, 2),
    ("flat_scratch_lo", 130, 1),
    ("flat_scratch_hi", 131, 1),
    ("src_shared_base", 132, 2),
    ("src_private_base", 134, 2),
    ("xnack_mask", 136, 2),
    ("xnack_mask_lo", 136, 1),
    ("xnack_mask_hi", 137, 1),
];

impl Register {
    /// One more than the largest [`index`](Self::index).
    pub const COUNT: usize = 1440;
    pub const VCC: Register = Register(106);
    pub const M0: Register = Register(124);
    pub const EXEC: Register = Register(126);
    pub const SCC: Register = Register(128);
    /// The rounding and denormal modes.
    pub const MODE: Register = Register(129);
    pub const FLAT_SCRATCH: Register = Register(130);
    pub const SHARED_BASE: Register = Register(132);
    pub const PRIVATE_BASE: Register = Register(134);

    pub const fn vector(number: u16) -> Register {
        Register(NUMBERED[0].1 + number)
    }

    pub const fn scalar(number: u16) -> Register {
        Register(NUMBERED[1].1 + number)
    }

    pub const fn accumulator(number: u16) -> Register {
        Register(NUMBERED[2].1 + number)
    }

    /// `ttmp0` and those after it.
    pub const fn trap(number: u16) -> Register {
        Register(NUMBERED[3].1 + number)
    }

    pub const fn plus(self, count: u16) -> Register {
        Register(self.0 + count)
    }

    /// The register that is `distance` further on in the same file, if there is one.
    pub fn offset(self, distance: i16) -> Option<Register> {
        let other = Register(self.0.checked_add_signed(distance)?);
        (other.index() < Self::COUNT && other.file() == self.file()).then_some(other)
    }

    /// The register's place in the shared numbering, for use as an array index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub fn file(self) -> File {
        match self {
            _ if self < Self::VCC => File::Scalar,
            _ if self < Self::vector(0) => File::Special,
            _ if self < Self::accumulator(0) => File::Vector,
            _ => File::Accumulator,
        }
    }

    /// The register's number within its file: 3 for `v3`.
    pub fn number(self) -> u16 {
        let first = match self.file() {
            File::Scalar => Self::scalar(0),
            File::Special => Self::VCC,
            File::Vector => Self::vector(0),
            File::Accumulator => Self::accumulator(0),
        };
        self.0 - first.0
    }

    /// Whether the default calling convention has a function leave the register as it found it.
    pub fn is_callee_saved(self) -> bool {
        let number = self.number();
        match self.file() {
            File::Scalar => matches!(number, 30..40 | 48..56 | 64..72 | 80..88 | 96..),
            File::Vector => (40..256).contains(&number) && number % 16 >= 8,
            File::Accumulator => number >= 32,
            File::Special => self == Self::EXEC || self == Self::EXEC.plus(1),
        }
    }

    /// Whether each lane has its own copy.
    pub fn is_per_lane(self) -> bool {
        self >= Self::vector(0)
    }

    /// This register and the `count - 1` after it.
    pub const fn range(self, count: u16) -> Registers {
        Registers {
            first: self,
            count,
            half: None,
        }
    }
}

impl Registers {
    /// Reads a name such as `v3`, `v3.h`, `s[4:7]` or `vcc`.
    pub fn parse(name: &str) -> Option<Registers> {
        let numbered = NUMBERED.iter().find_map(|&(prefix, base, size)| {
            let numbers = name.strip_prefix(prefix)?;
            let (numbers, half) = match numbers.as_bytes() {
                [.., b'.', b'l'] => (&numbers[..numbers.len() - 2], Some(Half::Low)),
                [.., b'.', b'h'] => (&numbers[..numbers.len() - 2], Some(Half::High)),
                _ => (numbers, None),
            };
            let (first, last): (u16, u16) = match numbers.strip_prefix('[') {
                Some(range) => {
                    let (first, last) = range.strip_suffix(']')?.split_once(':')?;
                    (first.parse().ok()?, last.parse().ok()?)
                }
                None => numbers.parse().ok().map(|number| (number, number))?,
            };
            (first <= last && last < size).then(|| Registers {
                first: Register(base + first),
                count: last - first + 1,
                half,
            })
        });
        numbered.or_else(|| {
            let &(_, first, count) = NAMED.iter().find(|row| row.0 == name)?;
            Some(Register(first).range(count))
        })
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        (0..self.count).map(move |n| self.first.plus(n))
    }

    pub fn last(self) -> Register {
        self.first.plus(self.count - 1)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.range(1).fmt(f)
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Register(first) = self.first;
        let holds = |row: &&(&str, u16, u16)| (row.1..row.1 + row.2).contains(&first);
        let Some((prefix, base, _)) = NUMBERED.iter().find(holds) else {
            let names = NAMED.iter().filter(holds);
            let closest = names.min_by_key(|row| row.2.abs_diff(self.count));
            return f.write_str(closest.map_or("?", |row| row.0));
        };
        let number = first - base;
        match (self.count, self.half) {
            (_, Some(Half::Low)) => write!(f, "{prefix}{number}.l"),
            (_, Some(Half::High)) => write!(f, "{prefix}{number}.h"),
            (1, None) => write!(f, "{prefix}{number}"),
            (count, None) => write!(f, "{prefix}[{number}:{}]", number + count - 1),
        }
    }
}
