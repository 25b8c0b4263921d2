//! From IR to optimised machine code in SSA form: the front half of the compiler.
//!
//! Selection itself walks the generic code backwards, and selects a node only if something already
//! selected has asked for its register. A pattern that covers several nodes asks only for its
//! leaves, so the inner nodes disappear. Arithmetic comes from the table in `rules`; copies,
//! carries and memory accesses, which have no choices to make or need more than a tree, are code.
//!
//! In LLVM: `InstructionSelect`, with `AMDGPUInstructionSelector`.

mod carries;
mod memory;
mod pattern;
mod rules;
#[cfg(test)]
mod tests;

use std::fmt::Display;

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::generic::{self, Bank, Op, Value, sign_extend};
use crate::mir::{self, Class, Encoding, Inst, Operand, Reg};
use crate::target::{Feature, Opcode, Subtarget};
use crate::{ir, ssa};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub target: Subtarget,
    /// Whether to choose as `llc -global-isel` does.
    pub global_isel: bool,
}

/// Receives the name of each stage, and the code after it.
pub type Trace<'a> = &'a mut dyn FnMut(&str, &dyn Display);

type GenericPass = fn(&mut generic::Function, &Subtarget);

const GENERIC_PASSES: &[(&str, GenericPass)] = &[
    ("simplify", generic::combine::combine),
    ("reassociate", |f, _| generic::reassociate::reassociate(f)),
    ("idioms-early", generic::idioms::find_early),
    ("prepare", generic::prepare::prepare),
    ("idioms", generic::idioms::find_wide),
    ("vectorize", |f, _| generic::vectorize::vectorize(f)),
    ("combine", generic::combine::combine),
    ("localize", |f, _| f.localize_constants()),
    ("legalize", |f, target| {
        *f = generic::legalize::legalize(f, target)
    }),
    ("combine-legal", generic::combine::combine),
    ("idioms-legal", generic::idioms::find_legal),
    ("banks", generic::banks::assign_banks),
    ("combine-banked", generic::combine::combine),
    ("idioms-banked", generic::idioms::share_pieces),
];

/// The passes that imitate SelectionDAG, which are skipped under `-global-isel`.
const GRAPH_ONLY: [&str; 4] = ["idioms-early", "idioms", "idioms-legal", "idioms-banked"];

pub fn compile(
    source: &ir::Function,
    options: &Options,
    trace: Trace<'_>,
) -> Result<mir::Function> {
    let target = &options.target;
    let mut code = generic::translate::translate(source, target)?;
    trace("translate", &code);
    for (name, pass) in GENERIC_PASSES {
        if options.global_isel && GRAPH_ONLY.contains(name) {
            continue;
        }
        pass(&mut code, target);
        code.check_size(source.location)?;
        trace(name, &code);
    }
    let mut function = select(&code, options).map_err(|value| {
        let (op, bits) = (code[value].op, code[value].bits);
        let message = format!(
            "{} has no instruction for {op:?} on {bits} bits",
            target.name
        );
        Error::new(source.location, message)
    })?;
    trace("select", &function);
    ssa::optimize(&mut function, target, trace);
    Ok(function)
}

struct Selector<'a> {
    f: &'a generic::Function,
    options: &'a Options,
    target: &'a Subtarget,
    out: mir::Function,
    /// The register of each value that something selected reads.
    regs: Vec<Option<Reg>>,
    /// The physical registers that hold the function's result.
    results: SmallVec<[Operand; 8]>,
}

/// Selects instructions for `f`. The error is a value for which there is no instruction.
fn select(f: &generic::Function, options: &Options) -> std::result::Result<mir::Function, Value> {
    let outputs = f.order().iter().filter_map(|&value| match f[value].op {
        Op::Output(reg) => Some(Operand::Reg(reg)),
        _ => None,
    });
    let mut selector = Selector {
        f,
        options,
        target: &options.target,
        out: mir::Function::default(),
        regs: vec![None; f.value_count()],
        results: outputs.collect(),
    };
    let expected = f.order().len() * 3 / 2;
    selector.out.insts.reserve(expected);
    selector.out.classes.reserve(expected);
    for &value in f.order().iter().rev() {
        if f[value].op.has_effect() || selector.regs[value.index()].is_some() {
            let start = selector.out.insts.len();
            selector.node(value).ok_or(value)?;
            selector.out.insts[start..].reverse();
        }
    }
    selector.out.insts.reverse();
    Ok(selector.out)
}

impl Selector<'_> {
    fn is_scalar(&self, value: Value) -> bool {
        self.f[value].bank == Some(Bank::Scalar)
    }

    fn class(&self, value: Value) -> Class {
        let dwords = self.f[value].bits.div_ceil(32) as u16;
        match self.f[value].bank {
            Some(Bank::Scalar) => Class::new(mir::Bank::Sgpr, dwords),
            Some(Bank::Mask) => Class::lane_mask(self.target),
            _ if self.f[value].bits == 16 && self.target.has(Feature::RealTrue16) => Class::VGPR_16,
            _ => Class::new(mir::Bank::Vgpr, dwords),
        }
    }

    /// The register that holds `value`, which is thereby marked for selection.
    fn reg(&mut self, mut value: Value) -> Reg {
        while let Some(&source) = self.f[value].operands.first() {
            let is_free = match self.f[value].op {
                Op::Assert(..) | Op::Trunc | Op::AnyExt => self.class(value) == self.class(source),
                // A scalar carry is already 0 or 1.
                Op::ZExt => self.f[source].bits == 1,
                _ => false,
            };
            if !is_free {
                break;
            }
            value = source;
        }
        self.regs[value.index()].unwrap_or_else(|| {
            let reg = self.out.new_reg(self.class(value));
            *self.regs[value.index()].insert(reg)
        })
    }

    fn operands(&mut self, value: Value) -> SmallVec<[Operand; 4]> {
        let operands = self.f[value].operands.iter();
        operands.map(|&operand| self.reg(operand).into()).collect()
    }

    fn emit(&mut self, opcode: Opcode, defs: &[Reg], srcs: &[Operand]) -> &mut Inst {
        let mut inst = Inst::new(opcode, defs, srcs);
        if matches!(opcode, Opcode::VMovB32 | Opcode::VDot4cI32I8) {
            inst.encoding = Encoding::Short;
        }
        // The dot products that take their signs from modifiers are used only for signed fields.
        if matches!(opcode, Opcode::VDot4I32Iu8 | Opcode::VDot8I32Iu4) {
            inst.encoding = Encoding::Packed(mir::Packed {
                op_sel: 0,
                op_sel_hi: 0b111,
                neg_lo: 0b011,
            });
        }
        self.out.insts.push_mut(inst)
    }

    /// Emits an instruction into a new register.
    fn emit_new(&mut self, class: Class, opcode: Opcode, srcs: &[Operand]) -> Reg {
        let def = self.out.new_reg(class);
        self.emit(opcode, &[def], srcs);
        def
    }

    fn copy(&mut self, to: Reg, from: Reg) {
        self.out.insts.push(Inst::copy(to, from));
    }

    /// Emits an instruction whose sources are the operands of `value`.
    fn gather(&mut self, opcode: Opcode, value: Value, def: Reg) {
        let srcs = self.operands(value);
        self.emit(opcode, &[def], &srcs);
    }

    /// Fills `to` with the bits of `whole` from `offset` on.
    fn copy_part(&mut self, to: Reg, whole: Value, offset: u32) {
        let part = self.reg(whole).slice((offset / 16) as u16, to.halves);
        self.copy(to, part);
    }

    fn new_mask(&mut self) -> Reg {
        self.out.new_reg(Class::lane_mask(self.target))
    }

    fn node(&mut self, value: Value) -> Option<()> {
        let node = &self.f[value];
        match node.op {
            Op::End(opcode) => self.out.insts.push(Inst::new(opcode, &[], &self.results)),
            Op::Output(reg) => {
                let source = self.reg(node.operands[0]);
                self.copy(reg, source);
            }
            Op::Store(access) => self.store(value, access),
            // Its producer writes it.
            Op::Carry => _ = self.reg(node.operands[0]),
            _ => {
                let def = self.reg(value);
                self.apply_rule(value, def)
                    .or_else(|| self.define(value, def))?;
            }
        }
        Some(())
    }

    /// Selects what the table has no row for.
    fn define(&mut self, value: Value, def: Reg) -> Option<()> {
        let node = &self.f[value];
        match node.op {
            Op::Input(reg) => self.copy(def, reg),
            Op::Constant(number) => {
                // A carry is 1 when set, not -1.
                let number = sign_extend(number, node.bits.max(2));
                self.out
                    .insts
                    .push(ssa::move_constant(&self.out, def, number, self.target));
            }
            Op::Undef => _ = self.emit(Opcode::ImplicitDef, &[def], &[]),
            Op::Copy if node.bank == Some(Bank::Mask) => self.spread_carry(def, node.operands[0]),
            Op::Copy => self.gather(Opcode::Copy, value, def),
            Op::Merge => self.gather(Opcode::RegSequence, value, def),
            Op::Machine(opcode) => self.gather(opcode, value, def),
            Op::Trunc => self.copy_part(def, node.operands[0], 0),
            Op::Extract(offset) => self.copy_part(def, node.operands[0], offset),
            Op::AddCarry | Op::SubBorrow => self.with_carry(value, def),
            Op::Mad(extension) => self.multiply_add(value, def, extension),
            Op::Add | Op::Sub | Op::PtrAdd if node.bits == 64 => self.add_by_halves(value, def),
            Op::Load(access) => self.load(value, def, access),
            _ => return None,
        }
        Some(())
    }
}
