//! The types of values.

use std::fmt;

/// Any memory: global, or local or private through an aperture.
pub const FLAT_SPACE: u32 = 0;
pub const GLOBAL_SPACE: u32 = 1;
/// The memory that a workgroup shares.
pub const LOCAL_SPACE: u32 = 3;
/// Global memory that does not change while a kernel runs.
pub const CONSTANT_SPACE: u32 = 4;
/// A work-item's stack.
pub const PRIVATE_SPACE: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of a store, and of a function that returns nothing.
    Void,
    Int(u32),
    Float(Float),
    Pointer {
        space: u32,
    },
    Vector {
        lanes: u32,
        element: Element,
    },
}

/// The type of a vector's lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Int(u32),
    Float(Float),
    Pointer { space: u32 },
}

/// Floating-point values can be moved and bitcast, but no instruction computes with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    Half,
    BFloat,
    Single,
    Double,
}

impl Float {
    pub(crate) const NAMES: &[(&str, Float)] = &[
        ("half", Float::Half),
        ("bfloat", Float::BFloat),
        ("float", Float::Single),
        ("double", Float::Double),
    ];
}

impl Type {
    /// `<lanes x ibits>`.
    pub const fn vector(lanes: u32, bits: u32) -> Type {
        let element = Element::Int(bits);
        Type::Vector { lanes, element }
    }

    /// A vector of `lanes` of this type's elements.
    pub fn with_lanes(self, lanes: u32) -> Type {
        let element = match self {
            Type::Void => return self,
            Type::Int(bits) => Element::Int(bits),
            Type::Float(float) => Element::Float(float),
            Type::Pointer { space } => Element::Pointer { space },
            Type::Vector { element, .. } => element,
        };
        Type::Vector { lanes, element }
    }

    /// The type of one element, which is the type itself for anything but a vector.
    pub fn lane_type(self) -> Type {
        let Type::Vector { element, .. } = self else {
            return self;
        };
        match element {
            Element::Int(bits) => Type::Int(bits),
            Element::Float(float) => Type::Float(float),
            Element::Pointer { space } => Type::Pointer { space },
        }
    }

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
        match self.lane_type() {
            Type::Int(bits) => bits,
            Type::Float(Float::Half | Float::BFloat) => 16,
            Type::Float(Float::Single) => 32,
            Type::Pointer {
                space: LOCAL_SPACE | PRIVATE_SPACE,
            } => 32,
            Type::Float(Float::Double) | Type::Pointer { .. } => 64,
            Type::Void | Type::Vector { .. } => 0,
        }
    }

    /// Whether this is an integer or a vector of integers.
    pub fn is_integral(self) -> bool {
        matches!(self.lane_type(), Type::Int(_))
    }

    /// Whether this is a floating-point type or a vector of one.
    pub fn is_float(self) -> bool {
        matches!(self.lane_type(), Type::Float(_))
    }

    pub fn is_bfloat(self) -> bool {
        self.lane_type() == Type::Float(Float::BFloat)
    }

    /// The address space of a pointer or a vector of pointers.
    pub fn space(self) -> Option<u32> {
        match self.lane_type() {
            Type::Pointer { space } => Some(space),
            _ => None,
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector { .. })
    }

    /// The same shape, with integers of `bits` bits as elements.
    pub fn with_lane_bits(self, bits: u32) -> Type {
        match self {
            Type::Vector { lanes, .. } => Type::vector(lanes, bits),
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
            Type::Float(float) => {
                let row = Float::NAMES.iter().find(|row| row.1 == *float);
                f.write_str(row.map_or("", |row| row.0))
            }
            Type::Vector { lanes, .. } => write!(f, "<{lanes} x {}>", self.lane_type()),
            Type::Pointer { space: FLAT_SPACE } => f.write_str("ptr"),
            Type::Pointer { space } => write!(f, "ptr addrspace({space})"),
        }
    }
}
