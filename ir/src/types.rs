//! The value types that the compiler supports.

use std::fmt;

/// Global memory.
pub const GLOBAL_SPACE: u32 = 1;
/// Global memory that does not change while a kernel runs.
pub const CONSTANT_SPACE: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of a store, and of a function that returns nothing.
    Void,
    Int(u32),
    /// `<lanes x ibits>`.
    Vector {
        lanes: u32,
        bits: u32,
    },
    /// A 64-bit pointer into [`GLOBAL_SPACE`] or [`CONSTANT_SPACE`].
    Pointer {
        space: u32,
    },
}

impl Type {
    /// The width of the whole value.
    pub fn bits(self) -> u32 {
        self.lanes() * self.lane_bits()
    }

    /// The number of elements, which is 1 for anything but a vector.
    pub fn lanes(self) -> u32 {
        match self {
            Type::Vector { lanes, .. } => lanes,
            _ => 1,
        }
    }

    /// The width of one element.
    pub fn lane_bits(self) -> u32 {
        match self {
            Type::Void => 0,
            Type::Int(bits) | Type::Vector { bits, .. } => bits,
            Type::Pointer { .. } => 64,
        }
    }

    /// Whether this is an integer or a vector of integers.
    pub fn is_integral(self) -> bool {
        matches!(self, Type::Int(_) | Type::Vector { .. })
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector { .. })
    }

    /// The same shape, with elements of another width.
    pub fn with_lane_bits(self, bits: u32) -> Type {
        match self {
            Type::Vector { lanes, .. } => Type::Vector { lanes, bits },
            _ => Type::Int(bits),
        }
    }

    /// The number of bytes that a load or store touches.
    pub fn store_size(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The alignment in bytes under AMDGPU's data layout.
    pub fn alignment(self) -> u32 {
        let natural = self.store_size().next_power_of_two();
        if self.is_vector() {
            natural
        } else {
            natural.min(8)
        }
    }

    /// The distance in bytes between neighbours in an array.
    pub fn allocation_size(self) -> u32 {
        self.store_size().next_multiple_of(self.alignment())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Vector { lanes, bits } => write!(f, "<{lanes} x i{bits}>"),
            Type::Pointer { space } => write!(f, "ptr addrspace({space})"),
        }
    }
}
