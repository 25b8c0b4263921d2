//! The optimisations of machine code in SSA form.
//!
//! The code is one block, so each pass is one sweep. All share a table of where each register is
//! defined and how often it is read, and keep it true. They leave what they make useless in place,
//! for `dead::remove` to drop.

mod cse;
mod dead;
mod fold;
mod merge_loads;
mod operands;
mod peephole;
mod sdwa;
pub mod shrink;

use std::mem;

use crate::mir::{Base, Function, Inst, Operand, Reg, VReg};
use crate::select::Trace;
use crate::target::{Opcode, Subtarget};

pub use operands::move_constant;

type Pass = fn(&mut Function, &mut Registers, &Subtarget);

pub fn optimize(f: &mut Function, target: &Subtarget, trace: Trace<'_>) {
    let mut registers = Registers::of(f);
    let mut run = |name, pass: Pass| {
        pass(f, &mut registers, target);
        let changed = mem::take(&mut registers.changed);
        if changed {
            dead::remove(f, &mut registers);
        }
        trace(name, f);
        changed
    };
    run("cse", cse::run);
    run("peephole", peephole::run);
    run("fold", fold::run);
    if run("merge-loads", merge_loads::run) | run("sdwa", sdwa::run) | run("cse", cse::run) {
        run("fold", fold::run);
    }
    run("shrink", shrink::before_allocation);
    dead::renumber(f);
}

/// What is known of each virtual register.
struct Registers {
    /// The position of the instruction that writes it.
    def: Vec<u32>,
    /// How many operands read it.
    uses: Vec<u32>,
    /// The register that has taken its place, or itself.
    renamed: Vec<VReg>,
    /// Whether the pass under way has changed what any instruction reads.
    changed: bool,
}

impl Registers {
    fn of(f: &Function) -> Registers {
        let count = f.classes.len();
        let mut registers = Registers {
            def: vec![0; count],
            uses: vec![0; count],
            renamed: (0..count as u32).map(VReg).collect(),
            changed: false,
        };
        for (position, inst) in (0..).zip(&f.insts) {
            registers.place(inst, position);
            registers.count(inst.src_regs(), 1);
        }
        registers
    }

    /// Recomputes the table, after instructions were added or changed without updating it.
    fn rebuild(&mut self, f: &Function) {
        *self = Registers {
            changed: true,
            ..Registers::of(f)
        };
    }

    fn def(&self, reg: Reg) -> Option<usize> {
        Some(self.def[reg.as_virtual()?.index()] as usize)
    }

    fn uses(&self, reg: Reg) -> u32 {
        reg.as_virtual().map_or(0, |vreg| self.uses[vreg.index()])
    }

    /// The constant that `operand` is, or that its register was set to.
    fn constant(&self, f: &Function, operand: Operand) -> Option<i64> {
        let Operand::Reg(reg) = operand else {
            return operand.imm();
        };
        let number = moved_constant(&f.insts[self.def(reg)?])?;
        Some(match (f.is_part(reg), reg.halves) {
            (false, _) => number,
            (true, 1) => ((number >> (16 * reg.start)) as i16).into(),
            (true, _) => ((number >> (16 * reg.start)) as i32).into(),
        })
    }

    /// Makes the instructions still to be visited read `new` instead of `old`.
    fn rename(&mut self, old: Reg, new: Reg) {
        if let Some((old, new)) = old.as_virtual().zip(new.as_virtual()) {
            self.renamed[old.index()] = new;
            self.changed = true;
            self.uses[new.index()] += mem::take(&mut self.uses[old.index()]);
        }
    }

    /// Applies the renamings so far to `inst`.
    fn visit(&self, inst: &mut Inst) {
        for reg in inst.src_regs_mut() {
            if let Base::Virtual(vreg) = &mut reg.base {
                *vreg = self.renamed[vreg.index()];
            }
        }
    }

    fn place(&mut self, inst: &Inst, position: u32) {
        for vreg in inst.defs.iter().filter_map(|def| def.as_virtual()) {
            self.def[vreg.index()] = position;
        }
    }

    fn count(&mut self, regs: impl IntoIterator<Item = Reg>, change: i32) {
        for vreg in regs.into_iter().filter_map(Reg::as_virtual) {
            self.uses[vreg.index()] = self.uses[vreg.index()].wrapping_add_signed(change);
        }
    }

    fn set_source(&mut self, src: &mut Operand, new: Operand) {
        self.count(mem::replace(src, new).reg(), -1);
        self.count(new.reg(), 1);
        self.changed = true;
    }

    fn replace(&mut self, inst: &mut Inst, new: Inst) {
        self.count(inst.src_regs(), -1);
        self.count(new.src_regs(), 1);
        *inst = new;
        self.changed = true;
    }

    /// Replaces `inst` by a placeholder that does nothing.
    fn erase(&mut self, inst: &mut Inst) {
        self.replace(inst, Inst::new(Opcode::ImplicitDef, &[], &[]));
    }
}

/// The constant that `inst` moves into its result.
fn moved_constant(inst: &Inst) -> Option<i64> {
    use Opcode::*;
    let is_move = matches!(
        inst.opcode,
        SMovB32 | SMovB64 | SMovB64Imm | VMovB16 | VMovB32 | VMovB64Pseudo
    );
    is_move.then(|| inst.srcs[0].imm())?
}

fn reads_scc(inst: &Inst) -> bool {
    inst.opcode.reads_scc() || inst.as_copy().is_some_and(|(_, from)| from == Reg::SCC)
}

fn writes_scc(inst: &Inst) -> bool {
    inst.opcode.writes_scc() || inst.defs.first() == Some(&Reg::SCC)
}

/// Whether anything reads the `scc` that the instruction at `position` leaves.
fn is_scc_read_after(f: &Function, position: usize) -> bool {
    let mut later = f.insts[position + 1..].iter();
    later
        .find(|inst| reads_scc(inst) || writes_scc(inst))
        .is_some_and(reads_scc)
}
