use super::*;
use crate::text::backticks;

/// Lines are set apart by `|`.
fn compare(language: Language, definition: &str, before: &str, after: &str) -> Difference {
    let lines = |text: &str| text.split('|').map(|line| line.trim().into()).collect();
    Difference::new(Versions {
        before: lines(before),
        after: lines(after),
        language,
        definition,
        target: "gfx900",
        is_whole: true,
    })
}

fn summary(difference: &Difference) -> String {
    let edits = difference
        .edits
        .iter()
        .map(|(edit, _)| edit.title(&backticks));
    format!(
        "{:?} {}",
        difference.class,
        Vec::from_iter(edits).join(" + ")
    )
    .trim()
    .into()
}

/// The class and the edits of a function that returns `v0`.
fn amdgpu(before: &str, after: &str) -> String {
    let whole = |body| format!("; %bb.0: | {body} | s_setpc_b64 s[30:31]");
    summary(&compare(
        Language::Assembly,
        "define i32 @f() {",
        &whole(before),
        &whole(after),
    ))
}

#[test]
fn each_change_gets_the_weakest_class_that_explains_it() {
    let before = "v_add_u32 v2, 7, v0 | v_sub_u32 v3, v0, v1 | s_nop 0 | v_mul_lo_u32 v0, v2, v3";
    for (after, expected) in [
        (
            "v_add_u32 v5, 7, v0 | v_sub_u32 v0, v0, v1 | s_nop 0 | v_mul_lo_u32 v0, v5, v0",
            "Renamed",
        ),
        (
            "v_sub_u32 v1, v0, v1 | v_add_u32 v0, 7, v0 | s_nop 0 | v_mul_lo_u32 v0, v0, v1",
            "Reordered",
        ),
        (
            "v_sub_u32 v1, v0, v1 | v_add_u32 v0, 7, v0 | s_nop 1 | v_mul_lo_u32 v0, v0, v1",
            "Waits `s_nop 0` became `s_nop 1`",
        ),
        (
            "v_sub_u32 v1, v0, v1 | v_add_u32 v0, 8, v0 | s_nop 0 | v_mul_lo_u32 v0, v0, v1",
            "Constants `7` became `8`",
        ),
        (
            "v_add_u32 v2, 7, v0 clamp | v_sub_u32 v3, v0, v1 | s_nop 0 | v_mul_lo_u32 v0, v2, v3",
            "Constants added `clamp`",
        ),
        (
            "v_add_u32 v2, 7, v0 | v_sub_u32 v3, v1, v0 | s_nop 0 | v_mul_lo_u32 v0, v2, v3",
            "Operands `v_sub_u32` has other operands",
        ),
        (
            "v_or_b32 v4, 7, v0 | v_sub_u32 v3, v0, v1 | s_nop 0 | v_mul_lo_u32 v0, v4, v3",
            "Instructions `v_add_u32` became `v_or_b32`",
        ),
        (
            "v_mov_b32 v4, v0 | v_add_u32 v2, 9, v4 | v_sub_u32 v3, v4, v1 | s_nop 0 | v_mul_lo_u32 v0, v2, v3",
            "Instructions more moves + `7` became `9`",
        ),
    ] {
        assert_eq!(amdgpu(before, after), expected, "{after}");
    }
}

#[test]
fn what_only_looks_like_renaming_or_reordering_is_not_called_that() {
    for (before, after) in [
        // The result goes to another register, also where it is read too.
        ("v_not_b32 v0, v0", "v_not_b32 v1, v0"),
        (
            "v_not_b32 v0, v0 | ds_write_b32 v1, v0",
            "v_not_b32 v2, v0 | ds_write_b32 v1, v2",
        ),
        // A callee-saved register is overwritten.
        (
            "v_not_b32 v1, v0 | v_not_b32 v0, v1",
            "v_not_b32 v40, v0 | v_not_b32 v0, v40",
        ),
        // A live register is overwritten, by name and without.
        (
            "v_not_b32 v2, v0 | v_or_b32 v0, v2, v1",
            "v_not_b32 v1, v0 | v_or_b32 v0, v1, v1",
        ),
        (
            "s_add_u32 s4, s4, 1 | s_addc_u32 s5, s5, 0 | s_not_b32 s6, s6 | v_or3_b32 v0, s4, s5, s6",
            "s_add_u32 s4, s4, 1 | s_not_b32 s6, s6 | s_addc_u32 s5, s5, 0 | v_or3_b32 v0, s4, s5, s6",
        ),
        // An instruction crosses a change of the mask, or a label.
        (
            "v_not_b32 v0, v0 | s_mov_b64 exec, s[4:5]",
            "s_mov_b64 exec, s[4:5] | v_not_b32 v0, v0",
        ),
        (
            "v_not_b32 v0, v0 | .LBB0_1: | s_cbranch_scc1 .LBB0_1",
            ".LBB0_1: | v_not_b32 v0, v0 | s_cbranch_scc1 .LBB0_1",
        ),
        // A load crosses a store that may be to the same place.
        (
            "ds_write_b32 v1, v2 | ds_read_b32 v0, v0",
            "ds_read_b32 v0, v0 | ds_write_b32 v1, v2",
        ),
        // A value no longer goes around the loop.
        (
            ".LBB0_1: | v_xor_b32 v0, v0, v1 | v_not_b32 v1, v0 | s_cbranch_scc1 .LBB0_1",
            ".LBB0_1: | v_xor_b32 v0, v0, v1 | v_not_b32 v2, v0 | s_cbranch_scc1 .LBB0_1",
        ),
        // Lanes that sit out a block no longer keep their value.
        (
            "v_not_b32 v0, v1 | s_and_saveexec_b64 s[4:5], vcc | ; %bb.1: | v_bfrev_b32 v0, v1 | ; %bb.2: | s_or_b64 exec, exec, s[4:5]",
            "v_not_b32 v2, v1 | s_and_saveexec_b64 s[4:5], vcc | ; %bb.1: | v_bfrev_b32 v0, v1 | ; %bb.2: | s_or_b64 exec, exec, s[4:5]",
        ),
        // A constant becomes one that the function has already.
        (
            "v_mov_b32 v1, 1 | v_mov_b32 v2, 2 | v_or3_b32 v0, v0, v1, v2",
            "v_mov_b32 v1, 1 | v_mov_b32 v2, 1 | v_or3_b32 v0, v0, v1, v2",
        ),
        // A call gets another argument.
        (
            "v_not_b32 v3, v0 | s_swappc_b64 s[30:31], s[4:5]",
            "v_not_b32 v4, v0 | s_swappc_b64 s[30:31], s[4:5]",
        ),
        // The data flow of an unknown instruction can't be worked out.
        (
            "v_movrels_b32 v2, v1 | v_not_b32 v0, v2",
            "v_movrels_b32 v3, v1 | v_not_b32 v0, v3",
        ),
    ] {
        let summary = amdgpu(before, after);
        assert!(
            summary.contains("operand") || summary.contains("another order"),
            "{after}: {summary}"
        );
    }
}

#[test]
fn real_noise_is_seen_through() {
    for (before, after, expected) in [
        (
            "v_mov_b32 v1, 0 | .LBB0_1: | v_xor_b32 v1, v0, v1 | s_cbranch_scc1 .LBB0_1 | ; %bb.2: | v_not_b32 v0, v1",
            "v_mov_b32 v2, 0 | .LBB7_1: | v_xor_b32 v2, v0, v2 | s_cbranch_scc1 .LBB7_1 | ; %bb.2: | v_not_b32 v0, v2",
            "Renamed",
        ),
        (
            "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0 | v_sub_nc_u32 v0, v0, v1",
            "v_dual_mov_b32 v2, v1 :: v_dual_mov_b32 v3, v0 | v_sub_nc_u32 v0, v2, v3",
            "Renamed",
        ),
        (
            "ds_write_b8 v1, v2 | ds_write_b8 v1, v3 offset:1 | global_load_dword v0, v[4:5], off",
            "global_load_dword v0, v[4:5], off | ds_write_b8 v1, v3 offset:1 | ds_write_b8 v1, v2",
            "Reordered",
        ),
        // The high words of these operands hold whatever was there.
        (
            "v_not_b32 v2, v1 | v_mad_u64_u32 v[0:1], s[4:5], v0, v0, v[2:3]",
            "v_not_b32 v4, v1 | v_mad_u64_u32 v[0:1], s[6:7], v0, v0, v[4:5]",
            "Renamed",
        ),
        (
            "s_not_b32 s4, s16 | s_bfe_i64 s[4:5], s[4:5], 0x100000 | v_or_b32 v0, s4, s5",
            "s_not_b32 s6, s16 | s_bfe_i64 s[4:5], s[6:7], 0x100000 | v_or_b32 v0, s4, s5",
            "Renamed",
        ),
    ] {
        assert_eq!(amdgpu(before, after), expected, "{after}");
    }
}

#[test]
fn a_use_that_crosses_its_wait_is_no_reordering() {
    let summary = amdgpu(
        "ds_read_b32 v0, v0 | s_waitcnt lgkmcnt(0) | v_not_b32 v0, v0",
        "ds_read_b32 v0, v0 | v_not_b32 v0, v0 | s_waitcnt lgkmcnt(0)",
    );
    assert_eq!(summary, "Waits `s_waitcnt` covers other instructions");
}

#[test]
fn ir_is_compared_by_its_values() {
    let ir = |before, after| summary(&compare(Language::Ir, "", before, after));
    let before = "define i8 @f(i8 %x, ptr %p) { | %a = add i8 %x, 1 | %b = load i8, ptr %p | store i8 %a, ptr %p | ret i8 %b";
    for (after, expected) in [
        (
            "define i8 @f(i8 %y, ptr %p) { | %b = add i8 %y, 1 | %a = load i8, ptr %p | store i8 %b, ptr %p | ret i8 %a",
            "Renamed",
        ),
        (
            "define i8 @f(i8 %x, ptr %p) { | %b = load i8, ptr %p | %a = add i8 %x, 1 | store i8 %a, ptr %p | ret i8 %b",
            "Reordered",
        ),
        (
            "define i8 @f(i8 %x, ptr %p) { | %a = add nuw i8 %x, 1 | %b = load i8, ptr %p | store i8 %a, ptr %p | ret i8 %b",
            "Constants added `nuw`",
        ),
        (
            "define i8 @f(i8 %x, ptr %p) { | %a = add i8 %x, 1 | %b = load i8, ptr %p | store i8 %a, ptr %p | ret i8 %a",
            "Operands `%b` became `%a`, another operand",
        ),
        (
            "define i8 @f(i8 %x, ptr %p) { | %a = add i8 %x, 1 | store i8 %a, ptr %p | %b = load i8, ptr %p | ret i8 %b",
            "Operands accesses that may depend on each other are in another order",
        ),
    ] {
        assert_eq!(ir(before, after), expected, "{after}");
    }
}

#[test]
fn renumbered_values_are_no_change_and_a_line_that_stays_keeps_its_row() {
    let Difference { diff, .. } = compare(
        Language::Mir,
        "",
        "%c:_(s32) = COPY $vgpr0 | %mul:_(s32) = G_MUL %c, %c | %icmp:_(s1) = G_ICMP intpred(eq), %mul(s32), %c | %mul1:_(s32) = G_MUL %mul, %icmp | $vgpr0 = COPY %mul1(s32)",
        "%c:_(s32) = COPY $vgpr0 | %mul:_(s32) = G_MUL %c, %c | %mul1:_(s32) = G_UMULH %c, %c | %icmp:_(s1) = G_ICMP intpred(eq), %mul1(s32), %c | %mul2:_(s32) = G_MUL %mul, %icmp | $vgpr0 = COPY %mul2(s32)",
    );
    let changed = diff.rows.iter().filter(|row| diff.is_changed(**row));
    assert_eq!(
        Vec::from_iter(changed.map(|row| diff.lines(*row))),
        [
            (None, Some("%mul1:_(s32) = G_UMULH %c, %c")),
            (
                Some("%icmp:_(s1) = G_ICMP intpred(eq), %mul(s32), %c"),
                Some("%icmp:_(s1) = G_ICMP intpred(eq), %mul1(s32), %c")
            ),
        ]
    );
}

#[test]
fn other_targets_get_what_their_text_tells() {
    let x86 = |after| {
        summary(&compare(
            Language::Assembly,
            "",
            "movl $1, %ecx | addl %ecx, %eax | retq",
            after,
        ))
    };
    assert_eq!(
        x86("movl $2, %ecx | addl %ecx, %eax | retq"),
        "Constants `$1` became `$2`"
    );
    assert_eq!(
        x86("movl $1, %ecx | subl %ecx, %eax | retq"),
        "Instructions `addl` became `subl`"
    );
    assert!(x86("movl $1, %edx | addl %edx, %eax | retq").starts_with("Operands"));
    assert!(x86("addl %ecx, %eax | movl $1, %ecx | retq").starts_with("Operands"));
}

#[test]
fn resources_follow_from_the_body_and_the_processor() {
    let difference = compare(
        Language::Assembly,
        "",
        "s_waitcnt vmcnt(0) | v_add_co_u32_e32 v23, vcc, s7, v0",
        "scratch_store_dwordx2 off, v[23:24], s32 ; 8-byte Folded Spill | s_nop 0 | s_waitcnt vmcnt(0)",
    );
    let on = |target| {
        let figures = |it: Resources| (it.vgprs, it.sgprs, it.spills, it.waits, it.occupancy);
        difference.resources(target, &[]).unwrap().map(figures)
    };
    assert_eq!(
        on("fiji"),
        [(24, 10, 0, 1, Some(10)), (25, 33, 2, 2, Some(9))]
    );
    assert_eq!(
        on("gfx942"),
        [(24, 14, 0, 1, Some(8)), (25, 39, 2, 2, Some(8))]
    );
    assert_eq!(on("unheard-of")[0].4, None);
}

#[test]
fn any_text_gets_a_diff_that_has_each_line_once() {
    const WORDS: &str = "v_mov_b32 v_mad_u64_u32 s_bfe_i64 v_dual_mov_b32 s_cbranch_scc1 s_waitcnt s_setpc_b64 \
        ds_write_b8 v0, v1.h, v[2:3], s[30:31] exec, 0x10 offset:4 :: ; ; def implicit-def: $vgpr0 .LBB0_1 .LBB0_1: \
        %a %b, = = define @f( load G_MUL é: é , : {{.*}} |";
    let words = Vec::from_iter(WORDS.split_whitespace());
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..4000 {
        let mut line = || {
            Vec::from_iter((0..rng.usize(..5)).map(|_| words[rng.usize(..words.len())])).join(" ")
        };
        let [kept, old, new] = [line(), line(), line()];
        let language = [
            Language::Assembly,
            Language::Ir,
            Language::Mir,
            Language::Text,
        ][round % 4];
        let versions = [
            format!("{kept}|s_nop 0|{old}"),
            format!("{new}|{kept}|s_nop 0"),
        ];
        let Difference { diff, .. } = compare(language, "", &versions[0], &versions[1]);
        assert!(
            diff.rows
                .iter()
                .flat_map(|row| row.old)
                .eq(0..diff.before.len()),
            "{versions:?}"
        );
        assert!(
            diff.rows
                .iter()
                .flat_map(|row| row.new)
                .eq(0..diff.after.len()),
            "{versions:?}"
        );
    }
}
