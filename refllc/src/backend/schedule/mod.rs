//! Instruction scheduling, once on virtual registers and once more on physical ones.
//!
//! Both are list schedulers over a [`graph::Graph`] of all but the last instruction. The machine
//! issues one operation a cycle, so no execution unit is ever the bottleneck: only latency and
//! register pressure count.
//!
//! In LLVM: `MachineScheduler` with `GCNMaxOccupancySchedStrategy`, and then
//! `PostMachineScheduler`.

mod cluster;
mod dependences;
mod early;
mod graph;
mod late;
mod layout;
mod occupancy;
mod pressure;
mod zone;

pub use late::run as after_allocation;
pub use occupancy::run as before_allocation;

use crate::mir::{Bank, Inst};
use crate::target::{Opcode, Rate, Subtarget};

/// The cycles until the write at `index` among `inst`'s can be read.
pub fn result_latency(inst: &Inst, index: usize, target: &Subtarget) -> u32 {
    match (index, inst.defs.get(index)) {
        (0, _) => target.latency(inst.opcode.rate()),
        (_, Some(def)) if def.is_in(Bank::Vgpr) => target.latency(Rate::Vector),
        (_, Some(_)) => target.latency(Rate::Scalar),
        (_, None) => 1,
    }
}

/// The cycles that it takes to issue `inst`. A carry out costs an extra one.
fn issue_cycles(inst: &Inst) -> u32 {
    match inst.opcode {
        Opcode::Kill => 0,
        Opcode::SMovB64Imm => 2,
        _ => inst.defs.len().max(1) as u32,
    }
}
