//! Features by the names that `-mattr` and the attribute `target-features` give them.

use super::Feature::{self, *};
use super::Generation::{self, *};
use super::Subtarget;

/// The instruction sets that clang lists for a processor, by the first generation that has them.
#[rustfmt::skip]
const BY_GENERATION: &[(Generation, &[&str])] = &[
    (Gfx7, &[
        "atomic-fmin-fmax-global-f32", "atomic-fmin-fmax-global-f64", "ci-insts", "cube-insts",
        "cvt-pknorm-vop2-insts", "lerp-inst", "qsad-insts", "s-memtime-inst", "sad-insts",
    ]),
    (Gfx8, &["16-bit-insts", "dpp", "gfx8-insts", "s-memrealtime"]),
    (Gfx9, &["dot10-insts", "gfx9-insts"]),
    (Gfx10, &["dl-insts", "dot5-insts", "gfx10-insts"]),
    (Gfx11, &["atomic-fadd-rtn-insts", "dot12-insts", "dot9-insts", "gfx10-3-insts", "gfx11-insts"]),
    (Gfx12, &[
        "atomic-buffer-global-pk-add-f16-insts", "atomic-buffer-pk-add-bf16-inst",
        "atomic-ds-pk-add-16-insts", "atomic-flat-pk-add-16-insts", "atomic-global-pk-add-bf16-inst",
        "dot11-insts", "fp8-conversion-insts", "gfx12-insts",
    ]),
    (Gfx1250, &[
        "add-min-max-insts", "ashr-pk-insts", "bf16-cvt-insts", "bf16-pk-insts", "bf16-trans-insts",
        "bitop3-insts", "clusters", "fp8e5m3-insts", "gfx1250-insts", "mcast-load-insts",
        "permlane16-swap", "pk-add-min-max-insts", "prng-inst", "s-wakeup-barrier-inst",
        "setprio-inc-wg-inst", "tanh-insts", "tensor-cvt-lut-insts", "transpose-load-f4f6-insts",
        "vmem-pref-insts",
    ]),
];

/// The instruction sets that come with a feature of some processors.
const BY_FEATURE: &[(Feature, &[&str])] = &[
    (Dot2, &["dl-insts", "dot2-insts"]),
    (DotSigned, &["dot1-insts"]),
    (DotUnsigned, &["dot7-insts"]),
    (DotMixed, &["dot8-insts"]),
    (DotAccumulate, &["dot6-insts"]),
    (Gfx1030Insts, &["gfx10-3-insts"]),
];

impl Subtarget {
    /// Applies `+name` or `-name`. `None` if the feature cannot be set so.
    pub fn with_setting(self, setting: &str) -> Option<Subtarget> {
        let (enabled, name) = match setting.split_at_checked(1) {
            None if setting.is_empty() => return Some(self),
            Some(("-", name)) => (false, name),
            Some(("+", name)) => (true, name),
            _ => return None,
        };
        let default = Subtarget::named(self.name)?;
        match name {
            // As in llc, these two do nothing on a processor that lacks them.
            "real-true16" => Some(self.with(RealTrue16, enabled && self.since(Gfx11))),
            "xnack" => Some(self.with(Xnack, enabled && default.has(Xnack))),
            "wavefrontsize32" => (enabled == self.has(Wave32)).then_some(self),
            "wavefrontsize64" => (enabled != self.has(Wave32)).then_some(self),
            _ => (enabled && self.has_instructions(name)).then_some(self),
        }
    }

    fn has_instructions(&self, name: &str) -> bool {
        (BY_GENERATION.iter()).any(|(first, names)| self.since(*first) && names.contains(&name))
            || (BY_FEATURE.iter())
                .any(|(feature, names)| self.has(*feature) && names.contains(&name))
    }
}
