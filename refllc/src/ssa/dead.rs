//! Removes instructions whose results are not needed, and the registers that they leave unused.
//!
//! In LLVM: `DeadMachineInstructionElim`.

use super::{Registers, reads_scc, writes_scc};
use crate::mir::{Base, Function, Reg, VReg};

pub(super) fn remove(f: &mut Function, registers: &mut Registers) {
    let (mut is_scc_read, mut is_vcc_read) = (false, false);
    let mut needed = vec![false; f.insts.len()];
    for (inst, needed) in f.insts.iter().zip(&mut needed).rev() {
        let matters = |&def: &Reg| match def.as_virtual() {
            Some(_) => registers.uses(def) > 0,
            None if def.is_vcc() => is_vcc_read,
            None => def != Reg::SCC && !def.is_null(),
        };
        let gives_scc = is_scc_read && writes_scc(inst);
        *needed = inst.defs.iter().any(matters)
            || gives_scc
            || inst.opcode.stores()
            || inst.opcode.ends_function();
        if *needed {
            is_scc_read = reads_scc(inst) || (is_scc_read && !gives_scc);
            // Only a copy reads it, and right after it is written.
            is_vcc_read = inst.as_copy().is_some_and(|(_, from)| from.is_vcc());
        } else {
            registers.count(inst.src_regs(), -1);
        }
    }
    let (mut needed, mut position) = (needed.into_iter(), 0);
    f.insts.retain(|inst| {
        let is_needed = needed.next() == Some(true);
        if is_needed {
            registers.place(inst, position);
            position += 1;
        }
        is_needed
    });
}

/// Numbers the virtual registers in the order of their definitions, without gaps.
pub fn renumber(f: &mut Function) {
    let mut numbers: Vec<Option<VReg>> = vec![None; f.classes.len()];
    let mut classes = Vec::with_capacity(f.insts.len());
    for inst in &mut f.insts {
        let mut rename = |reg: &mut Reg| {
            if let Base::Virtual(vreg) = &mut reg.base {
                *vreg = *numbers[vreg.index()].get_or_insert_with(|| {
                    classes.push(f.classes[vreg.index()]);
                    VReg(classes.len() as u32 - 1)
                });
            }
        };
        inst.src_regs_mut().for_each(&mut rename);
        inst.defs.iter_mut().for_each(&mut rename);
    }
    f.classes = classes;
    f.hints.retain_mut(|(vreg, hint)| {
        let rename = |vreg: &mut VReg| numbers[vreg.index()].map(|new| *vreg = new).is_some();
        rename(vreg)
            && match &mut hint.base {
                Base::Virtual(other) => rename(other),
                Base::Physical(_) => true,
            }
    });
}
