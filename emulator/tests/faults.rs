//! The emulator accepts right code, and names the fault when one line of it is damaged.

use rlit_emulator::{Module, Subtarget, Verdict};

/// What the emulator says of `code`, as the function `@f` of `source` compiled with `flags`.
fn verdict(flags: &str, source: &str, code: &str) -> String {
    let flags: Vec<&str> = flags.split(' ').collect();
    let subtarget = Subtarget::of_llc(&flags, Some("amdgcn")).unwrap();
    let mut function = Module::new(source.as_bytes()).function("f").unwrap();
    match function.check(&subtarget, &Vec::from_iter(code.lines())) {
        Verdict::Agrees => "agrees".into(),
        Verdict::Wrong(example) => format!("wrong: {example}"),
        Verdict::Skipped(skip) => format!("skipped: {skip}"),
    }
}

/// Requires that `code` agrees, and that each replacement in it gives its message.
fn assert_caught(flags: &str, source: &str, code: &str, faults: &[(&str, &str, &str)]) {
    assert_eq!(verdict(flags, source, code), "agrees");
    for (right, wrong, expected) in faults {
        let message = verdict(flags, source, &code.replace(right, wrong));
        assert!(message.contains(expected), "{right} -> {wrong}: {message}");
    }
}

#[test]
fn in_a_callable_function() {
    assert_caught(
        "-mcpu=gfx900",
        "define i64 @f(i32 %x, i16 %y, i64 %z) {
           %wide.x = zext i32 %x to i64
           %wide.y = zext i16 %y to i64
           %product = mul i64 %wide.x, %wide.y
           %sum = add i64 %product, %z
           ret i64 %sum
         }",
        "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
         v_and_b32_e32 v1, 0xffff, v1
         v_mul_hi_u32 v9, v0, v1
         v_mul_lo_u32 v0, v0, v1
         v_add_co_u32_e32 v0, vcc, v0, v2
         v_addc_co_u32_e32 v1, vcc, v9, v3, vcc
         s_setpc_b64 s[30:31]",
        &[
            ("v3, vcc", "v3, 0", "the result should be"),
            ("v3, vcc", "v3, s[4:5]", "the result should be"),
            ("v3, vcc", "v3, vcc_lo", "skipped: unknown operand"),
            ("v9, v3", "v8, v3", "the result should be"),
            ("v_and_b32_e32 v1, 0xffff, v1", "", "the result should be"),
            ("v_mul_hi_u32", "v_mul_hi_i32", "the result should be"),
            ("v9", "v40", "callee-saved v40 is clobbered"),
            ("vcc", "s[30:31]", "callee-saved s30 is clobbered"),
            ("vmcnt(0)", "", "v1 is used before the wait"),
            ("s_setpc_b64 s[30:31]", "s_endpgm", "ends with s_endpgm"),
            ("s_setpc_b64 s[30:31]", "", "skipped: code that stops short"),
            (
                "v_mul_lo_u32",
                "v_max_f32",
                "skipped: unknown instruction: v_max_f32",
            ),
            ("v0, v0, v1", "v0, v0, v1 mul:2", "skipped: unknown operand"),
        ],
    );
}

#[test]
fn in_a_kernel() {
    assert_caught(
        "-mcpu=gfx900",
        "define amdgpu_kernel void @f(ptr addrspace(1) %p) {
           %q = getelementptr i32, ptr addrspace(1) %p, i32 1
           %x = load i32, ptr addrspace(1) %p
           %y = load i32, ptr addrspace(1) %q
           %square = mul i32 %x, %x
           %product = mul i32 %square, %y
           store i32 %product, ptr addrspace(1) %p
           ret void
         }",
        "s_load_dwordx2 s[0:1], s[4:5], 0x24
         v_mov_b32_e32 v0, 0
         s_waitcnt lgkmcnt(0)
         global_load_dword v1, v0, s[0:1]
         global_load_dword v2, v0, s[0:1] offset:4
         s_waitcnt vmcnt(1)
         v_mul_lo_u32 v1, v1, v1
         s_waitcnt vmcnt(0)
         v_mul_lo_u32 v1, v1, v2
         global_store_dword v0, v1, s[0:1]
         s_endpgm",
        &[
            ("lgkmcnt(0)", "lgkmcnt(1)", "s0 is used before the wait"),
            ("vmcnt(1)", "vmcnt(2)", "v1 is used before the wait"),
            ("vmcnt(0)", "vmcnt(1)", "v2 is used before the wait"),
            ("v1, v1, v1", "v2, v1, v1", "v2 is used before the wait"),
            ("0x24", "0x28", "should be"),
            ("offset:4", "offset:8", "should be"),
            ("store_dword", "store_short", "should be"),
            (
                "store_dword v0, v1",
                "store_dwordx3 v0, v[1:3]",
                "should be",
            ),
        ],
    );
}

#[test]
fn in_a_shader_with_an_extended_result() {
    assert_caught(
        "-mcpu=gfx900",
        "define amdgpu_ps signext i16 @f(i16 inreg %x) {
           %product = mul i16 %x, -3
           ret i16 %product
         }",
        "s_mul_i32 s0, s0, -3
         s_sext_i32_i16 s0, s0",
        &[(
            "s_sext_i32_i16 s0, s0",
            "s_and_b32 s0, s0, 0xffff",
            "s0 is not extended",
        )],
    );
}

#[test]
fn across_divergent_branches_and_a_loop() {
    assert_caught(
        "-mcpu=gfx1100",
        "define i32 @f(i32 %x, i8 zeroext %n) {
         entry:
           %none = icmp eq i8 %n, 0
           br i1 %none, label %done, label %loop
         loop:
           %left = phi i8 [ %n, %entry ], [ %fewer, %loop ]
           %old = phi i32 [ %x, %entry ], [ %new, %loop ]
           %new = mul i32 %old, 3
           %fewer = sub i8 %left, 1
           %last = icmp eq i8 %fewer, 0
           br i1 %last, label %done, label %loop
         done:
           %result = phi i32 [ %x, %entry ], [ %new, %loop ]
           ret i32 %result
         }",
        "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
         s_mov_b32 s0, exec_lo
         v_cmpx_ne_u32_e32 0, v1
         s_cbranch_execz .LBB0_2
         .LBB0_1: ; %loop
         v_lshl_add_u32 v2, v0, 1, v0
         v_dual_mov_b32 v0, v2 :: v_dual_add_nc_u32 v1, -1, v1
         v_cmp_eq_u16_e32 vcc_lo, 0, v1.l
         s_and_not1_b32 exec_lo, exec_lo, vcc_lo
         s_cbranch_execnz .LBB0_1
         .LBB0_2:
         s_or_b32 exec_lo, exec_lo, s0
         s_setpc_b64 s[30:31]",
        &[
            ("execnz", "execz", "wrong"),
            ("v1.l", "v1.h", "the result should be"),
            ("s_or_b32 exec_lo, exec_lo, s0", "", "exec_lo is clobbered"),
            ("-1, v1", "0, v1", "skipped: step limit"),
            (".LBB0_2:", "", "skipped: branch to a missing label"),
            (".LBB0_2:", ";;#ASMSTART", "skipped: inline assembly"),
        ],
    );
}

#[test]
fn with_saved_registers_on_the_stack() {
    assert_caught(
        "-mcpu=gfx900",
        "define i32 @f(i32 inreg %x, ptr addrspace(5) %p) {
           %y = load i32, ptr addrspace(5) %p
           %sum = add i32 %x, %y
           ret i32 %sum
         }",
        "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
         s_or_saveexec_b64 s[4:5], -1
         buffer_store_dword v40, off, s[0:3], s32 offset:4
         s_mov_b64 exec, s[4:5]
         v_writelane_b32 v40, s34, 7
         s_mov_b32 s34, s16
         buffer_load_dword v0, v0, s[0:3], 0 offen
         s_waitcnt vmcnt(0)
         v_add_u32_e32 v0, s34, v0
         v_readlane_b32 s34, v40, 7
         s_or_saveexec_b64 s[4:5], -1
         buffer_load_dword v40, off, s[0:3], s32 offset:4 ; reload
         s_mov_b64 exec, s[4:5]
         s_waitcnt vmcnt(0) ; last
         s_setpc_b64 s[30:31]",
        &[
            ("v40, 7", "v40, 6", "callee-saved s34 is clobbered"),
            ("offset:4 ; reload", "", "callee-saved v40 is clobbered"),
            ("vmcnt(0) ; last", "", "v40 is still in flight"),
            ("0 offen", "s32 offen", "the result should be"),
            ("s16", "s4", "the result should be"),
        ],
    );
}

#[test]
fn in_an_hsa_kernel_with_local_memory_and_parts_of_registers() {
    assert_caught(
        "-mtriple=amdgcn-amd-amdhsa -mcpu=fiji",
        r#"define amdgpu_kernel void @f(i8 %unused, ptr addrspace(3) %p) "amdgpu-no-queue-ptr" {
           %id = call i32 @llvm.amdgcn.workitem.id.y()
           %both = load <2 x i32>, ptr addrspace(3) %p, align 4
           %x = extractelement <2 x i32> %both, i32 1
           %byte = ashr i32 %x, 24
           %sum = add i32 %byte, %id
           store i32 %sum, ptr addrspace(3) %p
           ret void
         }"#,
        "s_load_dword s0, s[6:7], 0x4
         s_mov_b32 m0, -1
         s_waitcnt lgkmcnt(0)
         v_mov_b32_e32 v0, s0
         ds_read2_b32 v[2:3], v0 offset1:1
         s_waitcnt lgkmcnt(0) ; local
         v_add_u32_sdwa v1, vcc, sext(v3), v1 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_3 src1_sel:DWORD
         ds_write_b32 v0, v1
         s_endpgm",
        &[
            ("s[6:7]", "s[8:9]", "should be"),
            ("offset1:1", "offset1:2", "should be"),
            ("lgkmcnt(0) ; local", "vmcnt(0)", "v3 is used before the wait"),
            ("sext(v3)", "v3", "should be"),
            ("BYTE_3", "BYTE_2", "should be"),
            ("dst_sel:DWORD", "dst_sel:WORD_0", "should be"),
        ],
    );
}

#[test]
fn in_packed_arithmetic() {
    assert_caught(
        "-mcpu=gfx1200",
        "define <2 x i16> @f(<2 x i16> %x, <2 x i16> %y) {
           %swapped = shufflevector <2 x i16> %y, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
           %sum = call <2 x i16> @llvm.sadd.sat.v2i16(<2 x i16> %x, <2 x i16> %swapped)
           ret <2 x i16> %sum
         }",
        "s_wait_loadcnt_dscnt 0x0
         s_wait_kmcnt 0x0
         v_pk_add_i16 v0, v0, v1 op_sel:[0,1] op_sel_hi:[1,0] clamp
         s_setpc_b64 s[30:31]",
        &[
            (" clamp", "", "should be"),
            ("add_i16", "add_u16", "should be"),
            (" op_sel:[0,1]", "", "element 0 of the result"),
            (" op_sel_hi:[1,0]", "", "element 1 of the result"),
            ("dscnt 0x0", "dscnt 0x100", "v0 is used before the wait"),
        ],
    );
}

#[test]
fn in_a_division_through_floating_point() {
    assert_caught(
        "-mcpu=tahiti",
        "define i8 @f(i8 zeroext %x, i8 zeroext %y) {
           %quotient = udiv i8 %x, %y
           ret i8 %quotient
         }",
        "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
         v_cvt_f32_ubyte0_e32 v0, v0
         v_cvt_f32_ubyte0_e32 v1, v1
         v_rcp_iflag_f32_e32 v2, v1
         v_mul_f32_e32 v2, v0, v2
         v_trunc_f32_e32 v2, v2
         v_mad_f32 v0, -v2, v1, v0
         v_cvt_u32_f32_e32 v2, v2
         v_cmp_ge_f32_e64 vcc, |v0|, v1
         v_addc_u32_e32 v0, vcc, 0, v2, vcc
         s_setpc_b64 s[30:31]",
        &[
            ("-v2", "v2", "the result should be"),
            ("v_trunc_f32", "v_rcp_f32", "the result should be"),
            ("|v0|", "1.0", "the result should be"),
        ],
    );
}

#[test]
fn in_atomic_operations() {
    assert_caught(
        "-mcpu=gfx900",
        "define i32 @f(ptr addrspace(1) %p, ptr addrspace(3) %q, i32 %x) {
           %old = atomicrmw max ptr addrspace(1) %p, i32 %x monotonic
           %pair = cmpxchg ptr addrspace(3) %q, i32 0, i32 %old monotonic monotonic
           %seen = extractvalue { i32, i1 } %pair, 0
           ret i32 %seen
         }",
        "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
         global_atomic_smax v1, v[0:1], v3, off glc
         v_mov_b32_e32 v4, 0
         s_waitcnt vmcnt(0)
         ds_cmpst_rtn_b32 v0, v2, v4, v1
         s_waitcnt lgkmcnt(0)
         s_setpc_b64 s[30:31]",
        &[
            ("smax", "umax", "the i32 at %p should be"),
            ("v4, v1", "v1, v4", "the i32 at %q should be"),
            ("ds_cmpst_", "ds_cmpstore_", "the i32 at %q should be"),
        ],
    );
}

#[test]
fn with_an_indexed_register() {
    assert_caught(
        "-mcpu=gfx900",
        "define amdgpu_cs float @f(<4 x float> %vector, i32 inreg %index) {
           %element = extractelement <4 x float> %vector, i32 %index
           ret float %element
         }",
        "s_set_gpr_idx_on s0, gpr_idx(SRC0)
         v_mov_b32_e32 v4, v0
         s_set_gpr_idx_off
         v_mov_b32_e32 v0, v4",
        &[
            ("SRC0", "DST", "the result should be"),
            ("s_set_gpr_idx_off", "", "the result should be"),
        ],
    );
}

#[test]
fn either_packing_of_halves_is_right_on_gfx7_alone() {
    let source = "define i16 @f(<2 x i16> %x) {
                    %high = extractelement <2 x i16> %x, i32 1
                    ret i16 %high
                  }";
    let of = |flags, line| {
        let code = format!("s_waitcnt vmcnt(0) lgkmcnt(0)\n{line}\ns_setpc_b64 s[30:31]");
        verdict(flags, source, &code)
    };
    let (packed, unpacked) = ("v_lshrrev_b32_e32 v0, 16, v0", "v_mov_b32_e32 v0, v1");
    assert_eq!(of("-mcpu=gfx700", packed), "agrees");
    assert_eq!(of("-mcpu=gfx700", unpacked), "agrees");
    assert!(of("-mcpu=gfx700", "v_nop").starts_with("wrong"));
    assert!(of("-mcpu=gfx803", unpacked).starts_with("wrong"));
}

#[test]
fn a_pixel_shader_may_lose_an_input_whose_use_folds_away() {
    let source = "define amdgpu_ps float @f(i32 %folded, i32 %x) {
                    %zero = and i32 %folded, 0
                    %same = or i32 %zero, %x
                    %result = bitcast i32 %same to float
                    ret float %result
                  }";
    assert_eq!(
        verdict("-mcpu=gfx900", source, "v_mov_b32_e32 v0, v1"),
        "agrees"
    );
    assert_eq!(verdict("-mcpu=gfx900", source, "v_nop"), "agrees");
    assert!(verdict("-mcpu=gfx900", source, "v_not_b32_e32 v0, v1").starts_with("wrong"));
}
