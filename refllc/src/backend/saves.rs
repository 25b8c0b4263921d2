//! Saves the callee-saved vector registers that a function uses on the stack, and restores them.
//!
//! In LLVM: `PrologEpilogInserter`.

use super::{Context, insert};
use crate::mir::{Access, Bank, Encoding, Function, Implicit, Inst, Operand, Reg};
use crate::target::{Generation, Opcode, STACK_POINTER};

/// The buffer resource that describes the stack, before gfx11.
const STACK_RESOURCE: Reg = Reg::physical(Bank::Sgpr, 0, 4);

pub fn run(function: &mut Function, context: &Context) {
    let mut saved = Vec::new();
    for &def in function.insts.iter().flat_map(|inst| &inst.defs) {
        if def.is_in(Bank::Vgpr) && !context.budget.is_free(def) {
            let parts = (def.number()..def.number() + def.dwords())
                .map(|number| Reg::physical(Bank::Vgpr, number, 1));
            saved.extend(parts.filter(|&part| !context.budget.is_free(part)));
        }
    }
    saved.sort_by_key(|reg| reg.start);
    saved.dedup();
    let resource = (!context.target.since(Generation::Gfx11)).then_some(STACK_RESOURCE);
    let access = |opcode: Opcode, slot: usize, reg: Reg| {
        let (loaded, stored) = if opcode.loads() {
            (Some(reg), None)
        } else {
            (None, Some(reg))
        };
        let srcs: Vec<Operand> = stored
            .into_iter()
            .chain(resource)
            .chain([STACK_POINTER])
            .map(Operand::Reg)
            .collect();
        let access = Access {
            bytes: 4,
            signed: false,
            scaled: false,
            offset: 4 * slot as i32,
            invariant: false,
            flat: false,
            origin: None,
        };
        Inst::new(opcode, loaded.as_slice(), &srcs).encoded(Encoding::Memory(access))
    };
    let slots = || saved.iter().rev().enumerate();
    let stores = slots()
        .rev()
        .map(|(slot, &reg)| (0, access(Opcode::StackStore, slot, reg)));
    let end = function.insts.len() - 1;
    let loads = slots().map(|(slot, &reg)| (end, access(Opcode::StackLoad, slot, reg)));
    function.insts[end]
        .implicit
        .extend(saved.iter().map(|&reg| Implicit::Read(reg)));
    insert(&mut function.insts, stores.chain(loads).collect());
}
