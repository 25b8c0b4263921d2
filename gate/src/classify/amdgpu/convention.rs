//! The registers that a call or a return uses without naming them.
//!
//! Too many only make a renaming look like other operands. Too few would hide a real change.

use rlit_emulator::amdgpu::{Register, Registers, processor_number};

/// The registers that can hold arguments, the stack pointer and the frame pointer.
pub const ARGUMENTS: [Registers; 2] =
    [Register::vector(0).range(32), Register::scalar(0).range(34)];
/// The most registers that hold a result, in any convention.
const MOST_RESULTS: u16 = 136;

/// The most registers that a function's result takes, for its integers and for its floating-point
/// numbers.
#[derive(Clone, Copy)]
pub struct Results([u16; 2]);

impl Results {
    /// Reads the result's type from `definition`, the first line of the function's IR. `target` is
    /// the processor.
    pub fn new(definition: &str, target: &str) -> Self {
        let packs = processor_number(target) >= Some(0x800);
        Self(words(definition, packs).unwrap_or([MOST_RESULTS; 2]))
    }

    /// The vector and scalar registers that hold the result. A shader returns integers in scalar
    /// registers.
    pub fn registers(self, is_shader: bool) -> [Registers; 2] {
        let Self([integers, floats]) = self;
        let (vector, scalar) = match is_shader {
            true => (floats, integers),
            false => (integers.saturating_add(floats), 0),
        };
        [
            Register::vector(0).range(vector.min(MOST_RESULTS)),
            Register::scalar(0).range(scalar.min(Register::VCC.index() as u16)),
        ]
    }
}

/// Counts the 32-bit words of the result's integers and floats. `packs` is whether two 16-bit
/// elements share a register.
fn words(definition: &str, packs: bool) -> Option<[u16; 2]> {
    let (head, _) = definition
        .trim_start()
        .strip_prefix("define ")?
        .split_once('@')?;
    // A named type or an array could hold anything.
    if head.contains(['%', '[']) {
        return None;
    }
    let mut totals = [0_u16; 2];
    let mut lanes = 1_u16;
    for word in head.split([' ', ',', '>', '{', '}']) {
        if let Some(count) = word.strip_prefix('<').filter(|count| !count.is_empty()) {
            lanes = count.parse().ok()?;
        }
        let (is_float, bits) = match word {
            "half" | "bfloat" => (true, 16),
            "float" => (true, 32),
            "double" => (true, 64),
            "fp128" => (true, 128),
            "ptr" if head.contains("addrspace(7)") || head.contains("addrspace(8)") => (false, 160),
            "ptr" => (false, 64),
            _ => match word
                .strip_prefix('i')
                .and_then(|bits| bits.parse::<u16>().ok())
            {
                Some(bits) => (false, bits),
                None => continue,
            },
        };
        if packs && bits == 16 {
            lanes = lanes.div_ceil(2);
        }
        let total = &mut totals[usize::from(is_float)];
        *total = total.saturating_add(bits.div_ceil(32).saturating_mul(lanes));
        lanes = 1;
    }
    Some(totals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_counted_in_words() {
        for (definition, expected) in [
            ("define void @f(i32 %a) {", Some([0, 0])),
            ("define internal i96 @f() {", Some([3, 0])),
            ("define amdgpu_ps { <2 x i64>, float } @f() {", Some([4, 1])),
            ("define <3 x i16> @f() {", Some([2, 0])),
            ("define %pair @f() {", None),
            ("name: f", None),
        ] {
            assert_eq!(words(definition, true), expected, "{definition}");
        }
    }
}
