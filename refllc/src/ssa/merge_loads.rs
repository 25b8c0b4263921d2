//! Joins two loads of neighbouring words from one address register into one, until none are left.
//!
//! In LLVM: `SILoadStoreOptimizer`.

use super::Registers;
use crate::mir::{Access, Class, Encoding, Function, Inst};
use crate::target::{Feature, Generation, Opcode, Subtarget};

/// How far apart two loads may be. This bounds the search, and the registers tied up meanwhile.
const WINDOW: usize = 64;

pub(super) fn run(f: &mut Function, registers: &mut Registers, target: &Subtarget) {
    // Each round at most doubles a load, so small ones pair up before large ones grow.
    while merge_pairs(f, target) {
        registers.rebuild(f);
    }
}

fn merge_pairs(f: &mut Function, target: &Subtarget) -> bool {
    let mut changed = false;
    let mut first = 0;
    while first < f.insts.len() {
        if let Some(second) = partner(f, first, target) {
            merge(f, first, second, target);
            changed = true;
        }
        first += 1;
    }
    changed
}

/// The position of a later load that can be joined with the one at `first`.
fn partner(f: &Function, first: usize, target: &Subtarget) -> Option<usize> {
    let load = &f.insts[first];
    let access = load
        .access()
        .filter(|access| load.opcode.loads() && access.bytes >= 4)?;
    let later = f.insts.iter().enumerate().skip(first + 1).take(WINDOW);
    let mut later = later.take_while(|(_, inst)| access.invariant || !inst.opcode.stores());
    let (second, _) = later.find(|(_, other)| {
        let is_alike = other.opcode == load.opcode && other.srcs == load.srcs;
        is_alike
            && other
                .access()
                .is_some_and(|other| can_join(load.opcode, access, other, target))
    })?;
    Some(second)
}

fn can_join(opcode: Opcode, a: Access, b: Access, target: &Subtarget) -> bool {
    let (low, high) = if a.offset < b.offset { (a, b) } else { (b, a) };
    let bytes = u16::from(low.bytes) + u16::from(high.bytes);
    let has_size = match opcode {
        // The second part of a tuple of scalar registers must be aligned too.
        Opcode::SLoad if low.bytes < high.bytes => false,
        Opcode::SLoad => {
            matches!(bytes, 8 | 16 | 32) || (bytes == 12 && target.since(Generation::Gfx12))
        }
        _ => bytes <= 16 && (high.bytes == 4 || low.bytes == 8),
    };
    has_size
        && b.bytes >= 4
        && !a.scaled
        && !b.scaled
        && low.offset + i32::from(low.bytes) == high.offset
}

fn merge(f: &mut Function, first: usize, second: usize, target: &Subtarget) {
    let later = f.insts.remove(second);
    let mut pair = [f.insts[first].clone(), later];
    pair.sort_by_key(|load| load.access().map(|access| access.offset));
    let [low, high] = pair
        .each_ref()
        .map(|load| (load.defs[0], load.access().expect("is a load")));
    let class = Class {
        bank: f.bank(low.0),
        halves: low.0.halves + high.0.halves,
    };
    let whole = f.new_reg(class);
    let access = Access {
        bytes: low.1.bytes + high.1.bytes,
        invariant: low.1.invariant && high.1.invariant,
        ..low.1
    };
    let load = &mut f.insts[first];
    (load.defs[0], load.encoding) = (whole, Encoding::Memory(access));
    load.early_clobber = load.opcode == Opcode::SLoad && target.has(Feature::Xnack);
    let copies = [
        Inst::copy(low.0, whole.slice(0, low.0.halves)),
        Inst::copy(high.0, whole.slice(low.0.halves, high.0.halves)),
    ];
    f.insts.splice(first + 1..first + 1, copies);
}
