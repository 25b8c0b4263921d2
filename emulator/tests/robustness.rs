//! No assembly makes the reader, the table or the emulator panic or run on without end.

use fastrand::Rng;
use rlit_emulator::amdgpu::Line;
use rlit_emulator::{Module, Subtarget, Verdict};

const ROUNDS: u32 = 5000;

const SOURCE: &str = "
    define <2 x i16> @callable(i64 inreg %x, <2 x i16> %y) { ret <2 x i16> %y }
    define amdgpu_ps i32 @shader(i32 inreg %x, i1 %y) { ret i32 %x }
    define amdgpu_kernel void @kernel(ptr %p) {
      store i8 0, ptr %p
      ret void
    }";

/// One instruction of each form.
const LINES: &[&str] = &[
    "s_add_co_ci_u32 s0, s1, -1",
    "s_bfe_i64 s[0:1], s[2:3], 0x7f003f",
    "s_cmpk_lt_i32 s0, 0xffff",
    "s_or_saveexec_b64 s[0:1], -1",
    "s_mov_b32 m0, 31",
    "s_movrels_b32 s0, s105",
    "s_set_gpr_idx_on -3, gpr_idx(DST)",
    "s_cbranch_execnz .L",
    "s_waitcnt vmcnt(1) lgkmcnt(0)",
    "s_wait_loadcnt_dscnt 0x100",
    "s_load_dwordx16 s[0:15], s[4:5], 0x24",
    "s_load_u8 s0, s[4:5], s6 offset:0x10 scale_offset",
    "v_mov_b32_e32 v0, v1",
    "v_movreld_b32_e32 a255, v0",
    "v_addc_co_u32_e32 v0, vcc, v1, v2, vcc",
    "v_mad_u64_u32 v[0:1], null, v1, -1, v[2:3] clamp",
    "v_cmpx_lt_i64_e64 v[0:1], 1.0",
    "v_mad_u16 v0.h, v1.l, v2, 3 op_sel:[0,1,0,1]",
    "v_pk_sub_i16 v0, v1, -1 op_sel_hi:[1,0] clamp",
    "v_pk_mov_b32 v[0:1], s[2:3], 0 op_sel:[1,0]",
    "v_or_b32_sdwa v0, sext(v1), v2 dst_sel:BYTE_3 dst_unused:UNUSED_SEXT src0_sel:WORD_1",
    "v_dual_cndmask_b32 v0, v1, v2 :: v_dual_bitop2_b32 v1, v0, v3 bitop3:0x14",
    "v_fma_f32 v0, -|v1|, 0.5, neg(2)",
    "v_swap_b16 v0.l, v1.h",
    "v_writelane_b32 v0 /*v1023*/, s0, m0",
    "v_readfirstlane_b32 s0, v0",
    "flat_load_d16_hi_i8 v0, v[0:1] offset:-1",
    "global_store_b128 v0, v[0:3], s[0:1] scale_offset",
    "global_atomic_cmpswap_x2 v[0:1], v[0:1], v[2:5], off glc",
    "buffer_atomic_smax v0, v[0:1], s[0:3], 0 addr64 glc",
    "buffer_store_dword v0, v1, s[0:3], s32 offen",
    "scratch_load_b96 v[0:2], off, s32 offset:4",
    "ds_read2st64_b64 v[0:3], v0 offset0:255 offset1:1",
    "ds_write2_b32 v0, v1, v2 offset1:1",
    "ds_cmpst_rtn_b32 v0, v1, v2, v3",
    "image_load v[0:3], [v0, v[1:2]], s[0:7] dmask:0xf",
];

#[rustfmt::skip]
const ODD_WORDS: &[&str] = &[
    "", ",", "::", "-", "|", "||", "-|", "sext(", "neg()", "[", "]", "(", "/*", "/*v9*/", "é", "0x", "-0",
    "v[1:0]", "v[0:1023]", "v1024", "v[0:1].h", "s[104:105]", "ttmp15", "scc", "exec", "src_shared_base",
    "0xffffffffffffffff", "-9223372036854775808", "1e999", "offset:0x7fffffffffffffff", "offset:",
    "offset1:-9223372036854775807", "op_sel:[1,1,1,1,1]", "dst_sel:BYTE_0", "src1_sel:BYTE_3", "clamp",
];

/// One of the lines, often with words replaced, added or dropped.
fn damaged_line(rng: &mut Rng) -> String {
    let mut words: Vec<&str> = rng.choice(LINES).unwrap().split(' ').collect();
    while rng.u32(..5) < 2 {
        let other: Vec<&str> = rng.choice(LINES).unwrap().split(' ').collect();
        let at = rng.usize(..words.len());
        match rng.u32(..5) {
            0 => words[at] = rng.choice(ODD_WORDS).unwrap(),
            1 => words[at] = rng.choice(other).unwrap(),
            2 => words[0] = other[0],
            3 => words.push(rng.choice(ODD_WORDS).unwrap()),
            _ => words.truncate(at + 1),
        }
    }
    words.join(" ")
}

#[test]
fn damaged_code_gets_a_verdict() {
    let module = Module::new(SOURCE.as_bytes());
    let mut functions = ["callable", "shader", "kernel"].map(|name| module.function(name).unwrap());
    let subtargets = ["gfx600", "gfx803", "gfx90a", "gfx1100", "gfx1250"]
        .map(|cpu| Subtarget::of_llc(&["-mcpu", cpu], Some("amdgcn")).unwrap());
    let mut rng = Rng::with_seed(1);
    let mut were_run = 0;
    for _ in 0..ROUNDS {
        let mut lines: Vec<String> = (0..rng.u32(1..4)).map(|_| damaged_line(&mut rng)).collect();
        // The label comes last, since a loop would take each run to the step limit.
        lines.extend([".L:".into(), "s_endpgm".into()]);
        for line in &lines {
            let Line::Instruction(instruction) = Line::parse(line) else {
                continue;
            };
            let uses = instruction.effects().unwrap_or_default().registers;
            let mut spans = uses.into_iter().filter_map(|it| it.span);
            assert!(
                spans.all(|span| instruction.text.get(span).is_some()),
                "{line}"
            );
        }
        let function = rng.choice(&mut functions).unwrap();
        let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
        match function.check(rng.choice(&subtargets).unwrap(), &lines) {
            Verdict::Skipped(skip) => assert_ne!(skip.kind, "internal error", "{lines:#?}"),
            _ => were_run += 1,
        }
    }
    assert!(were_run > ROUNDS / 4, "only {were_run} were run");
}
