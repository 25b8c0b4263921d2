//! The processors. What a whole generation shares is a comparison with [`Generation`]; anything
//! else is a [`Feature`] in the processor's row.

use Feature::*;
use Generation::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
    Gfx1250,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// 32 lanes a wave instead of 64.
    Wave32,
    /// Each half of a vector register is a register of its own.
    RealTrue16,
    /// A memory instruction may be replayed after a page fault, so must not overwrite its address.
    Xnack,
    /// `v_dot2_i32_i16` and `v_dot2_u32_u16`.
    Dot2,
    /// `v_dot4_i32_i8` and `v_dot8_i32_i4`.
    DotSigned,
    /// `v_dot4_u32_u8` and `v_dot8_u32_u4`.
    DotUnsigned,
    /// `v_dot4_i32_iu8` and `v_dot8_i32_iu4`.
    DotMixed,
    /// `v_dot4c_i32_i8`.
    DotAccumulate,
    /// The additions of gfx1030 to its generation.
    Gfx1030Insts,
    /// The result of a 64-bit multiply-add must not overlap its sources.
    MadIntraForwardBug,
    /// The hazards between memory instructions and writes of scalar registers that gfx1010 has.
    ScalarWriteHazards,
    /// 50% more vector registers in each SIMD.
    ExtraVgprs,
}

/// A processor, with its features after `-mattr` is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subtarget {
    pub name: &'static str,
    pub generation: Generation,
    features: u32,
}

#[rustfmt::skip]
const PROCESSORS: [Subtarget; 12] = [
    row("gfx700",  Gfx7,    &[]),
    row("gfx801",  Gfx8,    &[Xnack]),
    row("gfx803",  Gfx8,    &[]),
    row("gfx900",  Gfx9,    &[Xnack]),
    row("gfx906",  Gfx9,    &[Xnack, Dot2, DotSigned, DotUnsigned]),
    row("gfx1010", Gfx10,   &[Wave32, Xnack, ScalarWriteHazards]),
    row("gfx1030", Gfx10,   &[Wave32, Gfx1030Insts, Dot2, DotSigned, DotUnsigned, DotAccumulate]),
    row("gfx1100", Gfx11,   &[Wave32, RealTrue16, DotUnsigned, DotMixed, MadIntraForwardBug, ExtraVgprs]),
    row("gfx1101", Gfx11,   &[Wave32, RealTrue16, DotUnsigned, DotMixed, MadIntraForwardBug, ExtraVgprs]),
    row("gfx1200", Gfx12,   &[Wave32, DotUnsigned, DotMixed, ExtraVgprs]),
    row("gfx1201", Gfx12,   &[Wave32, DotUnsigned, DotMixed, ExtraVgprs]),
    row("gfx1250", Gfx1250, &[Wave32, Xnack, DotUnsigned, DotMixed]),
];

const fn row(name: &'static str, generation: Generation, mut list: &[Feature]) -> Subtarget {
    let mut features = 0;
    while let [first, rest @ ..] = list {
        features |= 1 << *first as u32;
        list = rest;
    }
    Subtarget {
        name,
        generation,
        features,
    }
}

impl Subtarget {
    pub fn all() -> &'static [Subtarget] {
        &PROCESSORS
    }

    pub fn named(name: &str) -> Option<Subtarget> {
        PROCESSORS.iter().find(|row| row.name == name).copied()
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features & 1 << feature as u32 != 0
    }

    #[must_use]
    pub fn with(mut self, feature: Feature, enabled: bool) -> Subtarget {
        self.features &= !(1 << feature as u32);
        self.features |= u32::from(enabled) << feature as u32;
        self
    }

    /// Whether this is `generation` or a later one.
    pub fn since(&self, generation: Generation) -> bool {
        self.generation >= generation
    }

    /// The 32-bit registers that hold one bit for each lane.
    pub fn lane_mask_dwords(&self) -> u16 {
        if self.has(Wave32) { 1 } else { 2 }
    }

    /// How many distinct scalar registers and literals one vector instruction may read.
    pub fn constant_bus_limit(&self) -> usize {
        if self.since(Gfx10) { 2 } else { 1 }
    }

    /// Whether the long vector encodings take a literal.
    pub fn has_vop3_literal(&self) -> bool {
        self.since(Gfx10)
    }

    pub fn has_sdwa(&self) -> bool {
        (Gfx8..=Gfx10).contains(&self.generation)
    }
}
