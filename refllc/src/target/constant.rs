//! Inline constants: the values that an instruction encodes without a literal word.

use super::{Generation, Source, Subtarget};

/// The bits as a float and as a double, and the assembler's spelling.
#[rustfmt::skip]
const FLOATS: [(u32, u64, &str); 9] = [
    (0x3f00_0000, 0x3fe0 << 48, "0.5"),
    (0xbf00_0000, 0xbfe0 << 48, "-0.5"),
    (0x3f80_0000, 0x3ff0 << 48, "1.0"),
    (0xbf80_0000, 0xbff0 << 48, "-1.0"),
    (0x4000_0000, 0x4000 << 48, "2.0"),
    (0xc000_0000, 0xc000 << 48, "-2.0"),
    (0x4080_0000, 0x4010 << 48, "4.0"),
    (0xc080_0000, 0xc010 << 48, "-4.0"),
    (0x3e22_f983, 0x3fc4_5f30_6dc9_c882, "0.15915494"),
];

/// The spelling of the floating-point inline constant that has the bits of `value`.
pub fn inline_float(value: i64, source: Source, target: &Subtarget) -> Option<&'static str> {
    // 1/(2 pi), the last row, came with gfx8.
    let known = FLOATS.len() - usize::from(!target.since(Generation::Gfx8));
    let row = FLOATS[..known].iter().find(|row| match source {
        Source::B16 | Source::Mask => false,
        Source::B32 | Source::Packed => row.0 == value as u32,
        Source::B64 => row.1 == value as u64,
    })?;
    Some(match (source, row.2) {
        (Source::B64, "0.15915494") => "0.15915494309189532",
        (_, spelling) => spelling,
    })
}

pub fn is_inline_constant(value: i64, source: Source, target: &Subtarget) -> bool {
    let integer = match source {
        Source::B16 => i64::from(value as i16),
        Source::B32 | Source::Packed => i64::from(value as i32),
        Source::B64 | Source::Mask => value,
    };
    (-16..=64).contains(&integer) || inline_float(value, source, target).is_some()
}
