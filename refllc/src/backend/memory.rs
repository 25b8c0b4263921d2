//! Queries on loads and stores: where they point, and whether two can overlap.

use smallvec::SmallVec;

use crate::ir::{self, Convention, Op};
use crate::mir::{Access, Inst, Origin, Reg};
use crate::target::Opcode;

/// The register that is loaded or stored.
pub fn data(inst: &Inst) -> Option<Reg> {
    match inst.opcode {
        Opcode::BufferStore | Opcode::StackStore => inst.srcs[0].reg(),
        Opcode::FlatStore | Opcode::GlobalStore => inst.srcs[1].reg(),
        _ => inst.defs.first().copied(),
    }
}

/// The registers that make up the address. The buffer resource, if there is one, comes first.
pub fn address(inst: &Inst) -> SmallVec<[Reg; 3]> {
    let mut regs: SmallVec<[Reg; 3]> = inst.src_regs().collect();
    match inst.opcode {
        Opcode::BufferStore | Opcode::StackStore => drop(regs.remove(0)),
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
    if a.opcode.uses_stack() || b.opcode.uses_stack() {
        return a.opcode.uses_stack() == b.opcode.uses_stack() && first.offset == second.offset;
    }
    let known_apart = origins(a, b).is_some_and(|(a, b)| match a.object == b.object {
        true => a.offset.zip(b.offset).is_some_and(|(x, y)| apart(x, y)),
        false => a.noalias && b.noalias,
    });
    (a.opcode.stores() || b.opcode.stores())
        && !first.invariant
        && !second.invariant
        && !known_apart
}

/// Whether most of a function's work is moving memory, as LLVM estimates it from the IR. Such a
/// function gains more from issuing its loads early than from occupancy.
pub fn dominates(source: &ir::Function) -> bool {
    let is_kernel = source.convention == Convention::Kernel;
    let dwords = |value: ir::Value| source[value].ty.bits().div_ceil(32);
    // The return, and a kernel's call for the address of its arguments.
    let (mut moved, mut other) = (0, 1 + u32::from(is_kernel));
    for (value, inst) in source.values() {
        match inst.op {
            Op::Argument if is_kernel => moved += dwords(value),
            Op::Load(_) => moved += dwords(value),
            Op::Store(_) => moved += dwords(inst.operands[0]),
            Op::Argument | Op::Constant(_) | Op::Undef | Op::ConstantVector => {}
            Op::Offset { .. } if source.small_constant(inst.operands[1]).is_some() => {}
            _ => other += 1,
        }
    }
    moved > other
}
