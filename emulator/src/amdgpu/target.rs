//! What the emulator must know of a subtarget.

use crate::call::{Skip, Subtarget};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Hsa,
    Pal,
    Mesa,
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// As [`processor_number`] gives it.
    pub processor: u16,
    /// 9 for gfx90a.
    pub generation: u16,
    pub os: Os,
    pub wave_size: u32,
    /// Whether the stack is reached with `scratch_` instructions, and not through a descriptor.
    pub flat_scratch: bool,
    /// Whether the hardware sets the stack up by itself.
    pub architected_scratch: bool,
    /// Whether the workgroup's id is in trap registers.
    pub architected_sgprs: bool,
    /// Whether the triple is spelled as only the versions after LLVM 22 take it.
    pub is_after_llvm_22: bool,
    /// Whether an option may leave a kernel's arguments to the instruction selector.
    pub lowers_arguments_late: bool,
}

/// The processors that also go by a product's name.
#[rustfmt::skip]
const ALIASES: &[(&str, u16)] = &[
    ("tahiti", 0x600), ("pitcairn", 0x601), ("verde", 0x601), ("hainan", 0x602), ("oland", 0x602),
    ("kaveri", 0x700), ("hawaii", 0x701), ("kabini", 0x703), ("mullins", 0x703), ("bonaire", 0x704),
    ("carrizo", 0x801), ("iceland", 0x802), ("tonga", 0x802), ("fiji", 0x803), ("polaris10", 0x803),
    ("polaris11", 0x803), ("tongapro", 0x805), ("stoney", 0x810),
    ("gfx9-generic", 0x900), ("gfx9-4-generic", 0x942), ("gfx10-1-generic", 0x1010),
    ("gfx10-3-generic", 0x1030), ("gfx11-generic", 0x1100), ("gfx12-generic", 0x1200),
    ("gfx12-5-generic", 0x1250),
];

impl Target {
    pub fn new(subtarget: &Subtarget) -> Result<Target, Skip> {
        // LLVM finds the system's name wherever it stands, as in `amdgcn-amdhsa`.
        let systems = [
            ("-amdhsa", Os::Hsa),
            ("-amdpal", Os::Pal),
            ("-mesa3d", Os::Mesa),
        ];
        let os = systems.iter().find(|row| subtarget.triple.contains(row.0));
        let os = os.map_or(Os::Unknown, |row| row.1);
        let processor = match subtarget.cpu.as_str() {
            "" | "generic" | "generic-hsa" if os == Os::Hsa => 0x700,
            "" | "generic" | "generic-hsa" => 0x600,
            name => processor_number(name).ok_or_else(|| Skip::new("unknown processor", name))?,
        };
        let generation = (processor >> 12) * 10 + (processor >> 8 & 15);
        let has = |name: &str| {
            let mut features = subtarget.features.rsplit(',');
            let last = features.find(|it| it.trim_start_matches(['+', '-']) == name);
            last.map(|it| !it.starts_with('-'))
        };
        let architected_scratch = has("architected-flat-scratch")
            .unwrap_or(generation >= 11 || (0x940..0x1000).contains(&processor));
        let wave64 = generation < 10 || has("wavefrontsize64") == Some(true);
        Ok(Target {
            processor,
            generation,
            os,
            wave_size: if wave64 { 64 } else { 32 },
            flat_scratch: architected_scratch
                || generation >= 9 && has("enable-flat-scratch") == Some(true),
            architected_scratch,
            lowers_arguments_late: (subtarget.options.iter())
                .any(|it| it.starts_with("-amdgpu-ir-lower-kernel-arguments")),
            is_after_llvm_22: subtarget.triple.starts_with("amdgpu"),
            architected_sgprs: has("architected-sgprs").unwrap_or(generation >= 12),
        })
    }

    /// The number of registers in a lane mask.
    pub fn mask_words(self) -> u16 {
        (self.wave_size / 32) as u16
    }

    /// Whether a kernel gets its three work-item ids in one register.
    pub fn packs_workitem_ids(self) -> bool {
        self.generation >= 11
            || self.processor == 0x90a
            || (0x940..0x1000).contains(&self.processor)
    }

    /// Whether a kernel's scalar inputs are padded to 16 registers, to avoid a hardware bug.
    pub fn pads_user_sgprs(self) -> bool {
        matches!(self.processor, 0x1100 | 0x1102) && self.wave_size == 32
    }

    /// Whether a 32-bit offset from a scalar base address is signed.
    pub fn has_signed_offsets(self) -> bool {
        self.processor >= 0x1250
    }
}

/// The number of the processor that `-mcpu` names, read as hexadecimal: `0x90a` for gfx90a.
pub fn processor_number(name: &str) -> Option<u16> {
    let alias = ALIASES.iter().find(|row| row.0 == name).map(|row| row.1);
    let number = alias.or_else(|| u16::from_str_radix(name.strip_prefix("gfx")?, 16).ok())?;
    matches!(number >> 8, 6..=9 | 0x10..=0x13).then_some(number)
}
