//! The choice of inputs: it reaches rare edges, avoids poison, and ends in a small example.

use rlit_emulator::{Module, Subtarget, Verdict};

/// The verdict on `code`, as the function `@f` of `source` for gfx900.
fn verdict(source: &str, code: &str) -> String {
    let module = Module::new(source.as_bytes());
    let subtarget = module.subtarget(&["-mtriple=amdgpu9.00"]).unwrap();
    let lines: Vec<&str> = code.split(';').map(str::trim).collect();
    let verdict = module
        .function("f")
        .map(|mut it| it.check(&subtarget, &lines));
    match verdict.unwrap_or_else(Verdict::Skipped) {
        Verdict::Agrees => "agrees".into(),
        Verdict::Wrong(example) => example.to_string(),
        Verdict::Skipped(skip) => format!("skipped: {}", skip.kind),
    }
}

/// A shader that has `%a` in s0 and `%b` in s1, and returns `%r` in s0.
fn shader(body: &str) -> String {
    let body = body.replace(';', "\n");
    format!("define amdgpu_ps i32 @f(i32 inreg %a, i32 inreg %b) {{\n{body}\nret i32 %r\n}}")
}

#[test]
fn the_example_is_small_and_the_same_each_time() {
    let run = || verdict(&shader("%r = or i32 %a, %b"), "s_xor_b32 s0, s0, s1");
    assert_eq!(
        run(),
        "with %a = 1, %b = 1, the result should be 1 but is 0"
    );
    assert_eq!(run(), run());
}

#[test]
fn one_value_in_four_billion_is_reached_through_its_comparison() {
    let source = shader("%c = icmp ult i32 %a, 123456789; %r = zext i1 %c to i32");
    let code = "s_cmp_lt_u32 s0, 0x75bcd15; s_cselect_b32 s0, 1, 0";
    assert_eq!(verdict(&source, code), "agrees");
    let wrong = verdict(&source, &code.replace("_lt_", "_le_"));
    assert!(wrong.starts_with("with %a = 0x75bcd15 "), "{wrong}");
}

#[test]
fn exact_multiples_of_a_divisor_are_reached() {
    let source =
        shader("%m = urem i32 %a, 123456789; %c = icmp eq i32 %m, 0; %r = zext i1 %c to i32");
    let wrong = verdict(&source, "s_cmp_eq_u32 s0, 0; s_cselect_b32 s0, 1, 0");
    assert!(wrong.ends_with("should be 1 but is 0"), "{wrong}");
}

#[test]
fn poison_raises_no_alarm_and_hides_no_fault() {
    // Right only while the product does not overflow.
    let source = shader("%p = mul nuw i32 %a, %b; %c = icmp eq i32 %p, 0; %r = zext i1 %c to i32");
    let code = "s_min_u32 s0, s0, s1; s_cmp_eq_u32 s0, 0; s_cselect_b32 s0, 1, 0";
    assert_eq!(verdict(&source, code), "agrees");
    assert!(verdict(&source.replace("nuw ", ""), code).starts_with("with "));
    // The amount must be small, and the shifted value must not be.
    let wrong = verdict(&shader("%r = ashr i32 %a, %b"), "s_lshr_b32 s0, s0, s1");
    assert!(
        wrong.starts_with("with %a = 0x80000000, %b = 1,"),
        "{wrong}"
    );
}

#[test]
fn memory_is_named_by_the_pointers_into_it() {
    let source = "define amdgpu_ps void @f(ptr addrspace(1) %in, ptr addrspace(1) noalias %out) {
        %x = load i32, ptr addrspace(1) %in
        %at = getelementptr i32, ptr addrspace(1) %out, i32 2
        store i32 %x, ptr addrspace(1) %at
        ret void
    }";
    let code = "global_load_dword v0, v[0:1], off; s_waitcnt vmcnt(0); v_and_b32_e32 v0, -2, v0;
        global_store_dword v[2:3], v0, off offset:8; s_endpgm";
    assert_eq!(
        verdict(source, code),
        "with (i32 at %in) = 1, the i32 at %out+8 should be 1 but is 0"
    );
}

#[test]
fn a_long_value_is_cut_down_to_its_wrong_word() {
    let source = "define amdgpu_ps i160 @f(i160 inreg %a) {
        %bit = shl i160 1, 128
        %r = or i160 %a, %bit
        ret i160 %r
    }";
    assert_eq!(
        verdict(source, "s_or_b32 s4, s4, 3"),
        "with all inputs 0, word 4 of the result should be 1 but is 3"
    );
}

#[test]
fn a_function_that_promises_nothing_never_agrees() {
    for (body, reason) in [
        ("%r = shl i32 %a, 32", "no defined result"),
        (
            "%r = udiv i32 %a, 0",
            "undefined behaviour on every input tried",
        ),
        (
            "br label %l; l: br label %l; e: %r = add i32 %a, 1",
            "step limit",
        ),
        ("%r = fptosi float 1.0 to i32", "floating-point IR"),
        (
            "%r = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)",
            "target intrinsic",
        ),
        ("%r = call i32 asm \"\", \"=s\"()", "inline assembly"),
        ("%r = call i32 @g()", "call"),
        ("%r = load i32, ptr addrspace(3) @g", "global variable"),
        ("%r = add i32 %a, %nothing", "unreadable IR"),
    ] {
        assert_eq!(
            verdict(&shader(body), "s_mov_b32 s0, 0"),
            format!("skipped: {reason}")
        );
    }
}

#[test]
fn llcs_flags_and_the_modules_triple_give_the_subtarget() {
    let read = |flags: &str, triple| {
        let subtarget = Subtarget::of_llc(&Vec::from_iter(flags.split(' ')), triple)?;
        Some(format!(
            "{} {} {}",
            subtarget.triple, subtarget.cpu, subtarget.features
        ))
    };
    let hsa = Some("amdgcn-amd-amdhsa");
    assert_eq!(
        read("--mcpu gfx900 -mattr=+a -mattr -b", hsa).unwrap(),
        "amdgcn-amd-amdhsa gfx900 +a,-b"
    );
    assert_eq!(
        read("-mtriple=amdgpu10.30", hsa).unwrap(),
        "amdgpu10.30 gfx1030 "
    );
    assert_eq!(read("-march=r600", hsa), None);
    assert_eq!(read("-O2", None), None);
}

const RICH: &str = r#"%s = type <{ i8, [2 x <2 x i16>] }>
define void @broken( {
define amdgpu_ps { i32, i1 } @f(i32 inreg range(i32 0, 9) %a, ptr addrspace(1) inreg %p) #0 {
  %t = alloca %s, i32 2, align 4, addrspace(5)
  br label %b
b:
  %i = phi { i32, i1 } [ { i32 1, i1 false }, %0 ], [ %o, %b ]
  %x = extractvalue { i32, i1 } %i, 0
  %q = getelementptr inbounds %s, ptr addrspace(5) %t, i32 1, i32 1, i32 %a
  %v = load %s, ptr addrspace(1) %p, !tbaa !0
  %o = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %x, i32 1)
  %w = atomicrmw add ptr addrspace(1) %p, i32 0 seq_cst
  switch i32 %x, label %b [ i32 3, label %e ]
e:
  ret { i32, i1 } %o
}
attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,64" }
"#;

#[test]
fn damaged_ir_is_skipped_or_run_and_never_panics() {
    let code = "s_mov_b32 s0, 4; s_mov_b32 s1, 0";
    assert_eq!(verdict(RICH, code), "agrees");
    let words: Vec<&str> = RICH.split(' ').collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut skipped = 0;
    for place in 0..words.len() {
        for replacement in ["", words[rng.usize(..words.len())], "0", "4294967295"] {
            let mut damaged = words.clone();
            damaged[place] = replacement;
            let verdict = verdict(&damaged.join(" "), "s_endpgm");
            assert_ne!(verdict, "skipped: internal error", "{}", damaged.join(" "));
            skipped += usize::from(verdict.starts_with("skipped"));
        }
    }
    assert!(skipped > words.len());
}
