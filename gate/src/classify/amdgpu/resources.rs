//! What an AMDGPU function costs, worked out from its body.

use rlit_emulator::amdgpu::{File, Kind, Line, Register, processor_number};
use rlit_tool::triple::is_amdgpu;
use serde::Serialize;

/// A function's use of registers and of waits on one processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Resources {
    /// Vector registers, including the accumulators where they share the register file.
    pub vgprs: usize,
    /// Scalar registers, including those that the hardware keeps for `vcc` and the like.
    pub sgprs: usize,
    /// Registers that are saved to memory, to accumulators, or to a lane of a vector register.
    pub spills: usize,
    /// Waits for memory, delays and no-ops.
    pub waits: usize,
    /// Waves on each SIMD, as far as registers limit them. Unknown for an unknown processor.
    pub occupancy: Option<usize>,
}

/// The part of a function's resource use that doesn't depend on the processor.
#[derive(Debug, Default)]
pub struct Usage {
    /// One more than the highest register of each file.
    vectors: usize,
    accumulators: usize,
    scalars: usize,
    uses_vcc: bool,
    uses_flat_scratch: bool,
    /// Whether it names all 64 bits of `exec` or `vcc`.
    is_wave64: bool,
    /// Whether it returns to a caller.
    is_callable: bool,
    spills: usize,
    waits: usize,
}

impl Usage {
    pub fn of(lines: &[String]) -> Self {
        let mut usage = Self::default();
        let has_lane_spills = lines
            .iter()
            .any(|line| line.ends_with("SGPR spill to VGPR lane"));
        for line in lines {
            // Inline assembly names its registers in a comment.
            let code = line
                .strip_prefix("; ")
                .filter(|code| code.starts_with("def ") || code.starts_with("use "));
            let Line::Instruction(instruction) = Line::parse(code.unwrap_or(line)) else {
                continue;
            };
            let operands = instruction.operations.iter().flat_map(|it| &it.operands);
            let mut widest = 0;
            for registers in operands.filter_map(|operand| operand.registers()) {
                let end = usize::from(registers.last().number()) + 1;
                let is = |pair: Register| [pair, pair.plus(1)].contains(&registers.first);
                match registers.first.file() {
                    File::Vector => usage.vectors = usage.vectors.max(end),
                    File::Accumulator => usage.accumulators = usage.accumulators.max(end),
                    File::Scalar => usage.scalars = usage.scalars.max(end),
                    File::Special => {
                        usage.uses_vcc |= is(Register::VCC);
                        usage.uses_flat_scratch |= is(Register::FLAT_SCRATCH);
                        usage.is_wave64 |=
                            registers.count == 2 && (is(Register::VCC) || is(Register::EXEC));
                    }
                }
                if registers.first.is_per_lane() {
                    widest = widest.max(usize::from(registers.count));
                }
            }
            usage.is_callable |= line == "s_setpc_b64 s[30:31]";
            usage.uses_vcc |= line.contains("_vcc") || line.starts_with("v_div_fmas");
            let is_spill = line.ends_with("Folded Spill")
                || line.starts_with("v_accvgpr_write") && line.ends_with("Reload Reuse")
                || line.starts_with("v_writelane") && (has_lane_spills || line.contains(", s3"));
            usage.spills += if is_spill { widest } else { 0 };
            usage.waits += usize::from(matches!(instruction.kind(), Kind::Wait | Kind::Delay));
        }
        usage
    }

    /// Computes the resources on the processor `target`. `command` is llc's, which may change the
    /// processor's features.
    pub fn on(&self, target: &str, command: &[String]) -> Resources {
        let has = |feature: &str| command.iter().any(|word| word.contains(feature));
        // A triple names the target only where there is no `-mcpu`.
        let cpu = processor_number(target).or(is_amdgpu(target).then_some(0x600));
        let is_unified = cpu.is_some_and(has_unified_file);
        let vgprs = match self.accumulators {
            1.. if is_unified => self.vectors.next_multiple_of(4) + self.accumulators,
            accumulators => self.vectors.max(accumulators),
        };
        let has_xnack = |cpu| (matches!(cpu, 0x801 | 0x810 | 0x900..0x1000)) && !has("-xnack");
        let reserved = match cpu.unwrap_or(0x600) {
            0x942..0x1000 => 6,
            0x800..0x1000 if self.uses_flat_scratch => 6,
            ..0x800 if self.uses_flat_scratch => 4,
            cpu if has_xnack(cpu) => 4,
            _ => 2 * usize::from(self.uses_vcc),
        };
        let sgprs = match cpu {
            // A hardware bug makes kernels and shaders claim a fixed number.
            Some(0x802 | 0x805) if !self.is_callable => 96,
            _ => self.scalars + reserved,
        };
        let is_wave64 = self.is_wave64 || has("+wavefrontsize64");
        Resources {
            vgprs,
            sgprs,
            spills: self.spills,
            waits: self.waits,
            occupancy: cpu
                .map(|cpu| waves_by_vgprs(cpu, is_wave64, vgprs).min(waves_by_sgprs(cpu, sgprs))),
        }
    }
}

fn has_unified_file(cpu: u16) -> bool {
    matches!(cpu, 0x90a | 0x942..0x1000)
}

fn waves_by_vgprs(cpu: u16, is_wave64: bool, vgprs: usize) -> usize {
    // The most waves, the size of the file, and the step in which it is handed out, for wave32.
    let (most, file, step) = match cpu {
        _ if has_unified_file(cpu) => (8, 512, 8),
        ..0x1000 => (10, 256, 4),
        0x1000..0x1030 => (20, 1024, 8),
        0x1100 | 0x1101 | 0x1151 | 0x1200 | 0x1201 => (16, 1536, 24),
        _ => (16, 1024, 16),
    };
    let width = if is_wave64 && cpu >= 0x1000 { 2 } else { 1 };
    (file / (vgprs.max(1) * width).next_multiple_of(step)).clamp(1, most)
}

fn waves_by_sgprs(cpu: u16, sgprs: usize) -> usize {
    // The most registers at which 10 waves fit, then 9, and so on.
    let limits: &[usize] = match cpu {
        ..0x800 => &[48, 56, 64, 72, 80],
        0x800..0x1000 => &[80, 88, 100],
        _ => return usize::MAX,
    };
    10 - limits.partition_point(|&limit| limit < sgprs)
}
