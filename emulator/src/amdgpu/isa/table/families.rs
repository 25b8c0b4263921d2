//! Instructions that are neither arithmetic rows nor memory accesses, by family.

use super::{Definition, Implicit, Indexed, Kind, Meaning, kind};
use crate::amdgpu::isa::{Operation, Value};

/// Vector instructions that add to their destination or keep a part of it, by how their names start.
#[rustfmt::skip]
const TIED: &[&str] = &[
    "mac_", "fmac_", "pk_fmac_", "dot2c_", "dot2acc_", "smfmac_", "swmmac_", "mad_mixlo", "mad_mixhi",
    "fma_mixlo", "fma_mixhi", "permlane16_", "permlanex16_", "cvt_pkaccum_", "cvt_pk_fp8_f32",
    "cvt_pk_bf8_f32", "cvt_sr_fp8_", "cvt_sr_bf8_", "cvt_sr_f16_", "cvt_sr_bf16_", "cvt_scalef32_f16_",
    "cvt_scalef32_pk_fp", "cvt_scalef32_pk_bf8_", "cvt_scalef32_sr_fp8_", "cvt_scalef32_sr_bf8_",
    "cvt_scalef32_sr_pk_fp4_",
];

pub fn define(name: &str, operation: &Operation<'_>) -> Option<Definition> {
    match kind(operation) {
        Kind::Wait => Some(means(Meaning::Wait)),
        Kind::Delay | Kind::Clause => Some(means(Meaning::Nothing)),
        Kind::Return => Some(side_effect()),
        Kind::Call => Some(Definition {
            outputs: 1,
            ..side_effect()
        }),
        Kind::Branch => branch(name),
        Kind::Barrier => Some(Definition {
            writes: Implicit::SCC.when(name.ends_with("_isfirst") || name.ends_with("_leave")),
            ..side_effect()
        }),
        Kind::Other => match name.split_once('_') {
            Some(("s", rest)) => scalar(rest, operation),
            Some(("v", rest)) => vector(rest.strip_prefix("dual_").unwrap_or(rest), operation),
            None if name == "exp" || name == "export" => Some(Definition {
                reads: Implicit::EXEC,
                ..side_effect()
            }),
            _ => None,
        },
    }
}

fn means(meaning: Meaning) -> Definition {
    Definition {
        meaning: Some(meaning),
        ..Definition::default()
    }
}

fn side_effect() -> Definition {
    Definition {
        ordered: true,
        ..Definition::default()
    }
}

fn branch(name: &str) -> Option<Definition> {
    let (reads, if_zero) = match name.strip_prefix("s_cbranch_") {
        None if name == "s_branch" => (Implicit::NONE, None),
        None => return Some(Definition::default()),
        Some("scc0") => (Implicit::SCC, Some(true)),
        Some("scc1") => (Implicit::SCC, Some(false)),
        Some("vccz") => (Implicit::VCC, Some(true)),
        Some("vccnz") => (Implicit::VCC, Some(false)),
        Some("execz") => (Implicit::EXEC, Some(true)),
        Some("execnz") => (Implicit::EXEC, Some(false)),
        Some(_) => return None,
    };
    Some(Definition {
        reads,
        ..means(Meaning::Branch { if_zero })
    })
}

fn is_float(name: &str) -> bool {
    name.split('_')
        .any(|word| matches!(word, "f16" | "bf16" | "f32" | "f64"))
}

fn scalar(name: &str, operation: &Operation<'_>) -> Option<Definition> {
    let one_output = Definition {
        outputs: 1,
        ..Definition::default()
    };
    let no_result = Definition {
        meaning: Some(Meaning::Nothing),
        ..side_effect()
    };
    Some(match name {
        "getpc_b64" | "get_pc_i64" | "bitreplicate_b64_b32" => one_output,
        "wqm_b32" | "wqm_b64" | "quadmask_b32" | "quadmask_b64" => Definition {
            writes: Implicit::SCC,
            ..one_output
        },
        "getreg_b32" => Definition {
            outputs: 1,
            reads: Implicit::MODE,
            ..side_effect()
        },
        "setreg_b32" | "setreg_imm32_b32" | "denorm_mode" | "round_mode" => {
            let register = operation.modifier("hwreg").unwrap_or("MODE");
            let writes = Implicit::MODE.when(register.contains("MODE"))
                | Implicit::FLAT_SCRATCH.when(register.contains("FLAT_SCR"));
            Definition {
                reads: writes,
                writes,
                ..no_result
            }
        }
        "sendmsg" | "sendmsghalt" | "ttracedata" => Definition {
            reads: Implicit::M0,
            ..no_result
        },
        "setprio" | "setprio_inc_wg" | "sleep" | "sleep_var" | "ttracedata_imm" | "icache_inv"
        | "incperflevel" | "decperflevel" | "monitor_sleep" | "wakeup" | "wakeup_barrier" => {
            no_result
        }
        "movrels_b32" => means(Meaning::IndexedMove(Indexed::Source)),
        "movreld_b32" => means(Meaning::IndexedMove(Indexed::Destination)),
        "set_gpr_idx_off" => means(Meaning::IndexMode(None)),
        "set_gpr_idx_on" => means(Meaning::IndexMode(match operation.modifier("gpr_idx")? {
            "SRC0" => Some(Indexed::Source),
            "DST" => Some(Indexed::Destination),
            _ => return None,
        })),
        "trap" | "sethalt" | "code_end" => side_effect(),
        "alloc_vgpr" => Definition {
            writes: Implicit::SCC,
            ..side_effect()
        },
        "sendmsg_rtn_b32"
        | "sendmsg_rtn_b64"
        | "memtime"
        | "memrealtime"
        | "get_barrier_state"
        | "get_shader_cycles_u64"
        | "get_waveid_in_workgroup" => Definition {
            outputs: 1,
            ..side_effect()
        },
        _ if is_float(name) => {
            let compares = name.starts_with("cmp_");
            Definition {
                outputs: usize::from(!compares),
                tied: name.starts_with("fmac_").into(),
                reads: Implicit::MODE,
                writes: Implicit::SCC.when(compares),
                ..Definition::default()
            }
        }
        _ => return None,
    })
}

fn vector(name: &str, operation: &Operation<'_>) -> Option<Definition> {
    let is_attribute = |value| matches!(value, Value::Symbol(word) if word.starts_with("attr"));
    let interpolates = operation.operands.iter().any(|it| is_attribute(it.value));
    let is_tied =
        TIED.iter().any(|start| name.starts_with(start)) || interpolates && name == "interp_p2_f32";
    let usual = Definition {
        outputs: 1,
        tied: is_tied.into(),
        reads: Implicit::EXEC
            | Implicit::MODE.when(is_float(name))
            | Implicit::M0.when(interpolates)
            | Implicit::VCC.when(name.starts_with("div_fmas_")),
        ..Definition::default()
    };
    let swaps = Definition {
        outputs: 2,
        tied: 2,
        ..usual
    };
    let has_type = || {
        name.rsplit('_')
            .next()
            .is_some_and(|word| word.contains(|c: char| c.is_ascii_digit()))
    };
    Some(match name {
        "readfirstlane_b32" => Definition {
            meaning: Some(Meaning::LaneMove),
            ..usual
        },
        "readlane_b32" => Definition {
            outputs: 1,
            ..means(Meaning::LaneMove)
        },
        "writelane_b32" => Definition {
            outputs: 1,
            tied: 1,
            ..means(Meaning::LaneMove)
        },
        "movrels_b32" => means(Meaning::IndexedMove(Indexed::Source)),
        "movreld_b32" => means(Meaning::IndexedMove(Indexed::Destination)),
        "swap_b16" | "swap_b32" => Definition {
            meaning: Some(Meaning::Swap),
            ..swaps
        },
        "permlane16_swap_b32" | "permlane32_swap_b32" => swaps,
        _ if name.starts_with("div_scale_") => Definition {
            outputs: 2,
            ..usual
        },
        _ if name.starts_with("cmpx_") => Definition {
            outputs: operation.operands.len().checked_sub(2)?,
            ..usual
        },
        // M0 chooses the registers of the first kind. A carry that has no row could be any operand.
        _ if name.contains("rel") || name.contains("_co_") || !has_type() => return None,
        _ => usual,
    })
}
