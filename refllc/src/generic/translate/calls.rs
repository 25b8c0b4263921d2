//! The calling conventions: where arguments arrive and results leave.
//!
//! Outside a kernel each scalar and each lane takes whole registers, except that 16-bit lanes go
//! two to a register from gfx8 on. A kernel loads its arguments from memory.

use std::ops::Range;

use super::Translator;
use crate::error::{Error, Result};
use crate::generic::{Access, Extension, Op, Value, Values};
use crate::ir::{self, Convention, Intrinsic, Parameter};
use crate::mir::{Bank, Reg};
use crate::target::{Generation, Opcode};

/// With no operating system in the triple, nine words about the grid precede a kernel's arguments.
const KERNEL_HEADER_BYTES: u32 = 36;
/// The width of a work-item's number in one dimension.
const WORKITEM_BITS: u32 = 10;
const SHADER_SGPRS: Range<u16> = 0..44;
const SHADER_VGPRS: Range<u16> = 0..136;
const CALLEE_RESULT_VGPRS: Range<u16> = 0..32;
/// The register in which a callable function finds the work-item's numbers. It ends the arguments.
const CALLEE_WORKITEM_VGPR: u16 = 31;

/// The registers that are still free for arguments.
struct Free {
    sgprs: std::iter::Chain<Range<u16>, Range<u16>>,
    vgprs: Range<u16>,
    /// Whether an `inreg` argument takes a vector register once the scalar ones are used up.
    overflows: bool,
}

impl Free {
    fn take(&mut self, inreg: bool) -> Option<Reg> {
        match inreg.then(|| self.sgprs.next()) {
            Some(Some(number)) => Some(Reg::physical(Bank::Sgpr, number, 1)),
            Some(None) if !self.overflows => None,
            _ => Some(Reg::physical(Bank::Vgpr, self.vgprs.next()?, 1)),
        }
    }
}

impl Translator<'_> {
    pub(super) fn receive_arguments(&mut self) -> Result<()> {
        if self.source.convention == Convention::Kernel {
            return self.load_kernel_arguments();
        }
        let (skipped, first_vgpr) = self.pixel_inputs();
        let mut free = self.argument_registers(first_vgpr);
        for (index, parameter) in self.source.parameters.iter().enumerate() {
            if !skipped.contains(&index) {
                let pieces = self.receive(parameter, &mut free);
                self.pieces[index] = pieces.ok_or_else(|| {
                    let message = "this argument does not fit in the registers that are left";
                    Error::new(self.source.body[index].location, message)
                })?;
            }
        }
        if self.source.convention == Convention::Default {
            self.receive_workitem(CALLEE_WORKITEM_VGPR);
        }
        Ok(())
    }

    fn argument_registers(&self, first_vgpr: u16) -> Free {
        if self.source.convention != Convention::Default {
            return Free {
                sgprs: SHADER_SGPRS.chain(0..0),
                vgprs: first_vgpr..SHADER_VGPRS.end,
                overflows: false,
            };
        }
        // Hidden arguments take s4 to s15, and before gfx11 the stack's descriptor takes s0 to s3.
        let below_hidden = if self.target.since(Generation::Gfx11) {
            0..4
        } else {
            0..0
        };
        Free {
            sgprs: below_hidden.chain(16..30),
            vgprs: 0..CALLEE_WORKITEM_VGPR,
            overflows: true,
        }
    }

    /// Returns a pixel shader's unused arguments, and its first free vector register.
    ///
    /// Its first 16 vector arguments are hardware inputs, and one that is unused gets no register.
    /// The hardware needs an interpolation mode among them, and failing that gets a dummy in two
    /// registers.
    fn pixel_inputs(&self) -> (Vec<usize>, u16) {
        if self.source.convention != Convention::PixelShader {
            return (Vec::new(), 0);
        }
        let parameters = self.source.parameters.iter().enumerate();
        let inputs = parameters
            .filter(|(_, parameter)| !parameter.inreg)
            .take(16);
        let (mut enabled, mut skipped) = (0_u16, Vec::new());
        for (input, (index, _)) in inputs.enumerate() {
            if self.live[index] {
                enabled |= 1 << input;
            } else {
                skipped.push(index);
            }
        }
        let lacks_mode = enabled & 0x7f == 0 || (enabled & 0xf == 0 && enabled & 1 << 11 != 0);
        (skipped, if lacks_mode { 2 } else { 0 })
    }

    /// The width of the pieces of a value that take whole registers.
    fn piece_bits(&self, ty: ir::Type) -> u32 {
        if self.is_packed(ty) {
            32
        } else {
            ty.lane_bits()
        }
    }

    fn receive(&mut self, parameter: &Parameter, free: &mut Free) -> Option<Values> {
        let (ty, bits) = (parameter.ty, self.piece_bits(parameter.ty));
        let first_new = self.out.value_count();
        let words = (0..ty.bits().div_ceil(bits) * bits.div_ceil(32))
            .map(|_| {
                Some(
                    self.out
                        .push(Op::Input(free.take(parameter.inreg)?), 32, &[]),
                )
            })
            .collect::<Option<Values>>()?;
        let pieces = words.chunks(bits.div_ceil(32) as usize).map(|words| {
            let mut piece = self.out.merge(words);
            if let Some(extension) = parameter.extension.filter(|_| bits < 32 && !ty.is_vector()) {
                piece = self.assert_extended(piece, extension, bits);
            }
            self.out.resize(Op::AnyExt, piece, bits)
        });
        let mut pieces: Values = pieces.collect();
        if self.is_packed(ty) && ty.lanes() % 2 == 1 && !self.target.since(Generation::Gfx9) {
            pieces = self.cut(&pieces, 16, ty.lanes());
        }
        if ty.is_vector() {
            self.mark_in_vector(first_new);
        }
        Some(pieces)
    }

    /// Marks `word` as an extension of `bits` bits. A shader's narrow arguments are extended only
    /// to 16 bits, where that is a register size.
    fn assert_extended(&mut self, word: Value, extension: Extension, bits: u32) -> Value {
        let is_shader = self.source.convention != Convention::Default;
        let is_half = is_shader && (2..=16).contains(&bits) && self.target.since(Generation::Gfx8);
        let holder = self
            .out
            .resize(Op::AnyExt, word, if is_half { 16 } else { 32 });
        self.out.push(
            Op::Assert(extension, bits),
            self.out[holder].bits,
            &[holder],
        )
    }

    fn load_kernel_arguments(&mut self) -> Result<()> {
        let has = |key: &str| self.source.attribute(key).is_some();
        let ahead = ["amdgpu-no-dispatch-ptr", "amdgpu-no-queue-ptr"];
        let number = 2 * ahead.into_iter().filter(|key| !has(key)).count() as u16;
        let segment = self
            .out
            .push(Op::Input(Reg::physical(Bank::Sgpr, number, 2)), 64, &[]);
        self.receive_workitem(0);
        let mut end = 0_u32;
        let mut words: Vec<(u32, Value)> = Vec::new();
        for (index, parameter) in self.source.parameters.iter().enumerate() {
            if parameter.inreg {
                let message = "preloaded kernel arguments (inreg) are not supported";
                return Err(Error::new(self.source.body[index].location, message));
            }
            let start = end.next_multiple_of(parameter.ty.alignment());
            end = start + parameter.ty.allocation_size();
            let (offset, bits) = (KERNEL_HEADER_BYTES + start, parameter.ty.bits());
            if !self.live[index] {
                continue;
            }
            // Scalar loads fetch whole words, which small arguments share.
            let value = if bits < 32 {
                if words.last().is_none_or(|word| word.0 != offset / 4) {
                    words.push((
                        offset / 4,
                        self.load_argument(segment, offset / 4 * 4, ir::Type::Int(32)),
                    ));
                }
                let word = self
                    .out
                    .shift(Op::LShr, words[words.len() - 1].1, offset % 4 * 8);
                self.out.resize(Op::AnyExt, word, bits)
            } else {
                let padded = match parameter.ty {
                    ty if ty.lanes() == 3 => ty.with_lanes(4),
                    ty => ty,
                };
                self.load_argument(segment, offset, padded)
            };
            let value = match parameter.ty {
                ir::Type::Int(bits) => self.out.resize(Op::AnyExt, value, bits),
                _ => value,
            };
            self.pieces[index].push(value);
        }
        Ok(())
    }

    fn load_argument(&mut self, segment: Value, offset: u32, ty: ir::Type) -> Value {
        let bits = ty.bits().next_multiple_of(32);
        let access = Access {
            bytes: (bits / 8) as u16,
            align: 1 << (offset | 16).trailing_zeros(),
            lane_bits: ty.lane_bits() as u16,
            extension: None,
            invariant: true,
            unwritten: true,
            noalias: false,
            flat: false,
            in_bounds: true,
        };
        let address = self.out.offset_address(segment, offset.into());
        self.out.push(Op::Load(access), bits, &[address])
    }

    fn receive_workitem(&mut self, number: u16) {
        let is_wanted = |instruction: &ir::Instruction| {
            instruction.op == ir::Op::Call(Intrinsic::WorkitemId(0))
        };
        if self.source.body.iter().any(is_wanted) {
            let reg = Reg::physical(Bank::Vgpr, number, 1);
            self.workitem = Some(self.out.push(Op::Input(reg), 32, &[]));
        }
    }

    /// Reads the work-item's x number. All three numbers share one register, except in a kernel
    /// before gfx11.
    pub(super) fn workitem_id(&mut self, call: &ir::Instruction) -> Result<Value> {
        let Some(register) = self.workitem else {
            return Err(Error::new(
                call.location,
                "a shader has no work-item number",
            ));
        };
        let is_kernel = self.source.convention == Convention::Kernel;
        if is_kernel && !self.target.since(Generation::Gfx11) {
            let op = Op::Assert(Extension::Zero, WORKITEM_BITS);
            return Ok(self.out.push(op, 32, &[register]));
        }
        let mask = self.out.constant(32, (1 << WORKITEM_BITS) - 1);
        Ok(self.out.binary(Op::And, register, mask))
    }

    pub(super) fn return_result(&mut self) -> Result<()> {
        let (end, bank, mut free) = match (self.source.convention, self.source.returned()) {
            (Convention::Default, _) => (Opcode::Return, Bank::Vgpr, CALLEE_RESULT_VGPRS),
            (_, Some(_)) => (Opcode::ReturnToEpilog, Bank::Sgpr, SHADER_SGPRS),
            (_, None) => (Opcode::SEndpgm, Bank::Sgpr, 0..0),
        };
        for mut word in self.result_words() {
            let Some(number) = free.next() else {
                let message = "the result does not fit in registers";
                return Err(Error::new(self.source.location, message));
            };
            if bank == Bank::Sgpr {
                word = self.out.push(Op::ReadFirstLane, 32, &[word]);
            }
            self.out
                .push(Op::Output(Reg::physical(bank, number, 1)), 0, &[word]);
        }
        self.out.push(Op::End(end), 0, &[]);
        Ok(())
    }

    fn result_words(&mut self) -> Values {
        let Some(returned) = self.source.returned() else {
            return Values::new();
        };
        let Parameter { ty, extension, .. } = self.source.results[0];
        let bits = self.piece_bits(ty);
        let extend = Op::extend(extension.filter(|_| !ty.is_vector()));
        let first_new = self.out.value_count();
        // Lanes that are whole words need not be put together first.
        let bits = if bits.is_multiple_of(32) { 32 } else { bits };
        let mut pieces = self.split(returned, bits);
        for piece in &mut pieces {
            *piece = self.out.resize(extend, *piece, bits.next_multiple_of(32));
        }
        let words = self.cut(&pieces, 32, pieces.len() as u32 * bits.div_ceil(32));
        if ty.is_vector() {
            self.mark_in_vector(first_new);
        }
        words
    }
}
