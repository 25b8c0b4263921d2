//! The check accepts right code, and names the fault when one line of it is damaged.

use rlit_refllc_proof::{Case, Target};

const GFX900: Target = Target {
    number: 900,
    true16: false,
};

/// Requires that `code` passes, and that each replacement in it fails with its message.
fn assert_caught(source: &str, code: &str, faults: &[(&str, &str, &str)]) {
    let case = Case::new(source.to_owned()).unwrap();
    let run = |code: &str| {
        let lines: Vec<&str> = code
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        case.emulate(GFX900, &lines)
    };
    run(code).unwrap();
    for (right, wrong, expected) in faults {
        let message = format!("{:#}", run(&code.replace(right, wrong)).expect_err(right));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn in_a_callable_function() {
    assert_caught(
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
            ("v3, vcc", "v3, 0", "of the result is"),
            ("v3, vcc", "v3, s[4:5]", "undefined s5, s4"),
            ("v3, vcc", "v3, vcc_lo", "an operand of 2 registers"),
            ("v9, v3", "v8, v3", "undefined v8"),
            ("v_and_b32_e32 v1, 0xffff, v1", "", "of the result is"),
            ("v_mul_hi_u32", "v_mul_hi_i32", "of the result is"),
            ("v9", "v40", "callee-saved v40 is clobbered"),
            ("vcc", "s[30:31]", "callee-saved s30 is clobbered"),
            ("vmcnt(0)", "", "v1 is used before the wait"),
            ("s_setpc_b64 s[30:31]", "s_endpgm", "ends with EndProgram"),
            ("v_mul_lo_u32", "v_mul_f32", "unknown instruction"),
            ("v0, v0, v1", "v0, v0, v1 clamp", "modifier 'clamp'"),
        ],
    );
}

#[test]
fn in_a_kernel() {
    assert_caught(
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
            ("lgkmcnt(0)", "lgkmcnt(1)", "s1 is used before the wait"),
            ("vmcnt(1)", "vmcnt(2)", "v1 is used before the wait"),
            ("vmcnt(0)", "vmcnt(1)", "v2 is used before the wait"),
            ("v1, v1, v1", "v2, v1, v1", "v2 is used before the wait"),
            ("0x24", "0x28", "the byte at"),
            ("offset:4", "offset:8", "the byte at"),
            ("store_dword", "store_short", "the byte at"),
            (
                "store_dword v0, v1",
                "store_dwordx3 v0, v[1:3]",
                "the byte at",
            ),
        ],
    );
}

#[test]
fn in_a_shader_with_an_extended_result() {
    assert_caught(
        "define amdgpu_ps signext i16 @f(i16 inreg %x) {
           %product = mul i16 %x, -3
           ret i16 %product
         }",
        "s_mul_i32 s0, s0, -3
         s_sext_i32_i16 s0, s0",
        &[(
            "s_sext_i32_i16 s0, s0",
            "s_and_b32 s0, s0, 0xffff",
            "of the result is",
        )],
    );
}

#[test]
fn a_function_that_is_always_poison_proves_nothing() {
    let source = "define amdgpu_ps i32 @f() {\n%r = shl i32 1, 32\nret i32 %r\n}";
    let verdict = Case::new(source.to_owned())
        .unwrap()
        .emulate(GFX900, &["s_mov_b32 s0, 0"]);
    assert!(verdict.unwrap_err().to_string().contains("poison"));
}
