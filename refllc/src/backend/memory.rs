//! What the passes ask of loads and stores: where they point, and whether two can overlap.

use smallvec::SmallVec;

use crate::mir::{Access, Inst, Origin, Reg};
use crate::target::Opcode;

/// The register that is loaded or stored.
pub fn data(inst: &Inst) -> Option<Reg> {
    match inst.opcode {
        Opcode::BufferStore => inst.srcs[0].reg(),
        Opcode::FlatStore | Opcode::GlobalStore => inst.srcs[1].reg(),
        _ => inst.defs.first().copied(),
    }
}

/// The registers that make up the address, the one that says most about it first.
pub fn address(inst: &Inst) -> SmallVec<[Reg; 3]> {
    let mut regs: SmallVec<[Reg; 3]> = inst.src_regs().collect();
    match inst.opcode {
        Opcode::BufferStore => drop(regs.remove(0)),
        Opcode::FlatStore | Opcode::GlobalStore => drop(regs.remove(1)),
        _ => {}
    }
    if let Some(resource) = regs.iter().position(|reg| reg.dwords() == 4) {
        regs.swap(0, resource);
    }
    regs
}

fn origins(a: &Inst, b: &Inst) -> Option<(Origin, Origin)> {
    a.access()?.origin.zip(b.access()?.origin)
}

/// Whether two accesses are likely to be near each other.
pub fn share_base(a: &Inst, b: &Inst) -> bool {
    address(a).first() == address(b).first()
        || origins(a, b).is_some_and(|(a, b)| a.object == b.object)
}

/// Whether two accesses must stay in order.
pub fn conflict(a: &Inst, b: &Inst) -> bool {
    let (Some(first), Some(second)) = (a.access(), b.access()) else {
        return false;
    };
    let apart = |x: i32, y: i32| {
        let end = |start: i32, access: Access| i64::from(start) + i64::from(access.bytes);
        end(x, first) <= y.into() || end(y, second) <= x.into()
    };
    let known_apart = origins(a, b).is_some_and(|(a, b)| match a.object == b.object {
        true => a.offset.zip(b.offset).is_some_and(|(x, y)| apart(x, y)),
        false => a.noalias && b.noalias,
    });
    (a.opcode.stores() || b.opcode.stores())
        && !first.invariant
        && !second.invariant
        && !known_apart
}
