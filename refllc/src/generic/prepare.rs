//! The rewrites of multiplies and adds that LLVM makes on the IR, where operands are known small.
//!
//! In LLVM: `AMDGPUCodeGenPrepare`.

use super::{Extension, Function, Op, Stage, Value};
use crate::mir::Bank;
use crate::target::{Generation, Subtarget};

#[derive(Clone, Copy)]
enum Change {
    /// A multiply that differs from lane to lane takes the fast 24-bit multiplier.
    Mul24(Extension),
    /// The result fits in this many bits.
    Narrow(u32),
}

/// Applies the rewrites. All are chosen before any is made, since a changed node hides what was
/// known of it.
pub fn prepare(f: &mut Function, target: &Subtarget) {
    let divergent = divergence(f);
    let mut changes = vec![None; f.value_count()];
    for &value in f.order() {
        let mul24 = divergent[value.index()].then(|| mul24(f, value, target));
        changes[value.index()] = mul24.flatten().or_else(|| narrow(f, value));
    }
    f.rewrite(|f, value| {
        if f[value].op == Op::Scale {
            f[value].op = Op::Mul;
        }
        let (op, bits) = (f[value].op, f[value].bits);
        let (op, extension, operand_bits, result_bits) = match (*changes.get(value.index())?)? {
            Change::Mul24(extension) => (
                Op::Mul24(extension),
                extension,
                32,
                if bits > 32 { 64 } else { 32 },
            ),
            Change::Narrow(narrow) => (op, Extension::Zero, narrow, narrow),
        };
        let extend = Op::extend(Some(extension));
        let operands = [0, 1].map(|index| f.resize(extend, f.operand(value, index), operand_bits));
        let result = f.push(op, result_bits, &operands);
        Some(f.resize(extend, result, bits))
    });
    f.stage = Stage::Prepared;
}

/// For each value, whether it can differ between the lanes of a wave.
pub fn divergence(f: &Function) -> Vec<bool> {
    let mut divergent = vec![false; f.value_count()];
    for &value in f.order() {
        divergent[value.index()] = match f[value].op {
            Op::Input(reg) => reg.is_in(Bank::Vgpr),
            Op::ReadFirstLane => false,
            _ => f[value]
                .operands
                .iter()
                .any(|operand| divergent[operand.index()]),
        };
    }
    divergent
}

fn mul24(f: &Function, value: Value, target: &Subtarget) -> Option<Change> {
    let (left, right) = f.as_binary(value, Op::Mul)?;
    if f[value].bits <= 16 && target.since(Generation::Gfx8) {
        return None;
    }
    [Extension::Zero, Extension::Sign]
        .into_iter()
        .find(|&extension| f.fits(left, extension, 24) && f.fits(right, extension, 24))
        .map(Change::Mul24)
}

fn narrow(f: &Function, value: Value) -> Option<Change> {
    if !matches!(f[value].op, Op::Add | Op::Mul) || f[value].bits <= 32 {
        return None;
    }
    let needed = f.known(value).active_bits().next_power_of_two().max(32);
    (needed <= 64 && needed < f[value].bits).then_some(Change::Narrow(needed))
}
