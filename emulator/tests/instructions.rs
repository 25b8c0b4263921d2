//! The assembly reader, and what the instruction table says that instructions read and write.

use rlit_emulator::amdgpu::{Instruction, Kind, Line, RegisterUse, Segment, Value};

fn instruction(text: &str) -> Instruction<'_> {
    match Line::parse(text) {
        Line::Instruction(instruction) => instruction,
        other => panic!("{text} was read as {other:?}"),
    }
}

/// The registers that `text` writes and reads, as `written <- read`.
fn flow(text: &str) -> String {
    let effects = instruction(text).effects().expect(text);
    let names = |wanted: fn(&&RegisterUse) -> bool| {
        let uses = effects.registers.iter().filter(wanted);
        let names: Vec<String> = uses.map(|it| it.registers.to_string()).collect();
        names.join(" ")
    };
    let flow = format!("{} <- {}", names(|it| it.writes), names(|it| it.reads));
    flow.trim().to_owned()
}

#[test]
fn registers_read_and_written() {
    #[rustfmt::skip]
    let cases = [
        ("s_addc_u32 s1, s2, 0", "s1 scc <- s2 scc"),
        ("s_mul_i32 s1, s2, s3", "s1 <- s2 s3"),
        ("s_cmpk_lt_u32 s4, 0x1234", "scc <- s4"),
        ("s_addk_i32 s4, 0x1234", "s4 scc <- s4"),
        ("s_and_saveexec_b64 s[4:5], vcc", "s[4:5] scc exec <- vcc exec"),
        ("s_cmp_nlt_f16 s0, s1", "scc <- s0 s1 mode"),
        ("s_cbranch_vccnz .LBB0_2", "<- vcc"),
        ("s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s34", "mode <- s34 mode"),
        ("v_add_i32_e32 v8, vcc, 3, v9", "v8 vcc <- v9 exec"),
        ("v_add_i32 v8, s1, v9 clamp", "v8 <- s1 v9 exec"),
        ("v_mad_co_u64_u32 v[0:1], null, v2, v3, v[4:5]", "v[0:1] <- v2 v3 v[4:5] exec"),
        ("v_cmpx_gt_u32_e32 s6, v6", "exec <- s6 v6 exec"),
        ("v_cmpx_nlt_f32_e32 vcc, 0, v6", "vcc exec <- v6 exec mode"),
        ("v_div_scale_f32 v1, s3, s2, -|v4|, v0", "v1 s3 <- s2 v4 v0 exec mode"),
        ("v_div_fmas_f32 v0, v1, v2, 1.0", "v0 <- v1 v2 vcc exec mode"),
        ("v_fmac_f16_e32 v0.h, v1.l, v2.l", "v0.h <- v0.h v1.l v2.l exec mode"),
        ("v_mad_u16 v0, v1, v2, v3 op_sel:[0,0,0,1]", "v0 <- v0 v1 v2 v3 exec"),
        ("v_mov_b32_sdwa v0, sext(v1) dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE", "v0 <- v0 v1 exec"),
        ("v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf", "v0 <- v0 v1 exec"),
        ("v_dual_mov_b32 v0, v1 :: v_dual_cndmask_b32 v1, v2, v3", "v0 v1 <- v1 exec v2 v3 vcc_lo exec"),
        ("v_swap_b32 v0, v1", "v0 v1 <- v0 v1 exec"),
        ("v_writelane_b32 v40, s30, 0", "v40 <- v40 s30"),
        ("v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[4:7] cbsz:1", "a[0:3] <- v0 v1 a[4:7] exec mode"),
        ("v_smfmac_i32_16x16x64_i8 v[0:3], v[4:5], v[6:9], v10", "v[0:3] <- v[0:3] v[4:5] v[6:9] v10 exec"),
        ("v_mov_b32_e32 v0 /*v256*/, v1", "v256 <- v1 exec"),
        ("s_load_dwordx2 s[0:1], s[4:5], 0x24", "s[0:1] <- s[4:5]"),
        ("global_load_d16_hi_u8 v1, v0, s[2:3] offset:-128", "v1 <- v1 v0 s[2:3] exec"),
        ("global_atomic_add v[0:1], v2, off", "<- v[0:1] v2 exec"),
        ("global_atomic_add v3, v[0:1], v2, off glc", "v3 <- v[0:1] v2 exec"),
        ("buffer_atomic_add v0, off, s[0:3], s4 glc", "v0 <- v0 s[0:3] s4 exec"),
        ("buffer_load_dword v0, s[0:3], 0 offen lds", "<- v0 s[0:3] exec m0"),
        ("ds_add_rtn_u32 v0, v1, v2", "v0 <- v1 v2 exec m0"),
        ("image_sample v[0:3], [v7, v[4:5]], s[0:7], s[8:11] dmask:0xf", "v[0:3] <- v7 v[4:5] s[0:7] s[8:11] exec"),
        ("exp mrt0 v0, v1, off, off done vm", "<- v0 v1 exec"),
    ];
    for (text, expected) in cases {
        assert_eq!(flow(text), expected, "{text}");
    }
}

#[test]
fn what_cannot_be_told_is_unknown() {
    for text in [
        "v_movreld_b32_e32 v7, v0",
        "s_set_gpr_idx_on s2, gpr_idx(DST)",
        "s_frobnicate_b32 s0, s1",
        "v_mov_b32_e32 [[COPY:v[0-9]+]], 0",
        "add x0, x1, x2",
    ] {
        assert_eq!(instruction(text).effects(), None, "{text}");
    }
}

#[test]
fn memory_reached() {
    let cases = [
        (
            "s_buffer_load_b32 s0, s[0:3], 0x0",
            Some((Segment::Constant, true, false)),
        ),
        (
            "ds_write2_b32 v0, v1, v2 offset1:1",
            Some((Segment::Local, false, true)),
        ),
        (
            "flat_atomic_swap v[0:1], v2",
            Some((Segment::Flat, true, true)),
        ),
        ("ds_bpermute_b32 v0, v1, v0", None),
    ];
    for (text, expected) in cases {
        let memory = instruction(text).effects().unwrap().memory;
        assert_eq!(memory.map(|it| (it.segment, it.reads, it.writes)), expected);
    }
    assert!(instruction("buffer_gl0_inv").effects().unwrap().ordered);
}

#[test]
fn kinds() {
    let cases = [
        ("s_waitcnt vmcnt(0) lgkmcnt(0)", Kind::Wait),
        ("s_wait_alu depctr_sa_sdst(0)", Kind::Delay),
        ("s_clause 0x1", Kind::Clause),
        ("s_cbranch_execz .LBB0_2", Kind::Branch),
        ("s_setpc_b64 s[4:5]", Kind::Branch),
        ("s_setpc_b64 s[30:31]", Kind::Return),
        ("s_swappc_b64 s[30:31], s[4:5]", Kind::Call),
        ("s_barrier_wait -1", Kind::Barrier),
        ("v_mov_b32_e32 v0, 0", Kind::Other),
    ];
    for (text, kind) in cases {
        assert_eq!(instruction(text).kind(), kind, "{text}");
    }
}

#[test]
fn operands_keep_their_place_in_the_text() {
    let line = instruction("\tv_fma_f32 v0, -|s[2:3]|, -0.5, sym@abs32@lo clamp ; a comment");
    let operation = &line.operations[0];
    let spans = operation
        .operands
        .iter()
        .map(|it| &line.text[it.span.clone()]);
    assert_eq!(
        spans.collect::<Vec<_>>(),
        ["v0", "s[2:3]", "-0.5", "sym@abs32@lo"]
    );
    assert_eq!(operation.operands[2].value, Value::Float(-0.5));
    assert!(operation.has("clamp"));
    assert!(matches!(
        Line::parse(".LBB0_1: ; %if"),
        Line::Label(".LBB0_1")
    ));
    assert!(matches!(Line::parse("; %bb.0:"), Line::Other));
}
