//! The points on which the IR and the command line do not settle how arguments are passed.

use rlit_ir::{Convention, Function};

use crate::amdgpu::target::Target;
use crate::call::Subtarget;

/// One reading of the calling convention. Code is wrong only if it is wrong under all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Likeliest,
    /// On gfx6 and gfx7, LLVM 22 gives each 16-bit element a register, and later versions pack
    /// them. The triple only hints at the version.
    OtherPacking,
    /// A pixel shader gets only the inputs that are still used once it has been simplified. This
    /// argument's use was simplified away, or was dead and yet kept.
    OtherUse(usize),
}

impl Variant {
    /// The readings besides the likeliest that would make a difference to `function`.
    pub fn others(function: &Function, subtarget: &Subtarget) -> Vec<Variant> {
        let mut values = function.parameters.iter().chain(&function.results);
        let may_pack = function.convention != Convention::Kernel
            && Target::new(subtarget).is_ok_and(|target| target.generation < 8)
            && values.any(|it| it.ty.is_vector() && it.ty.lane_bits() == 16);
        let uses = pixel_inputs(function).map(Variant::OtherUse);
        uses.chain(may_pack.then_some(Variant::OtherPacking))
            .collect()
    }

    /// Whether two 16-bit elements share a register.
    pub(super) fn packs_halves(self, target: Target) -> bool {
        target.generation >= 8 || target.is_after_llvm_22 != (self == Variant::OtherPacking)
    }
}

/// The arguments that are a pixel shader's optional inputs: its first 16 in vector registers.
pub(super) fn pixel_inputs(function: &Function) -> impl Iterator<Item = usize> {
    let count = if function.convention == Convention::PixelShader {
        16
    } else {
        0
    };
    let indices = 0..function.parameters.len();
    indices
        .filter(|&index| !function.parameters[index].inreg)
        .take(count)
}
