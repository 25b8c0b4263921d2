//! Every function of llc's output gets checks for all of its body, whatever the target prints.

use crate::fixture::*;

/// The patterns that a new test for `triple` gets, which defines the functions `names`.
fn patterns(triple: &str, names: &[&str], printed: &str) -> Vec<String> {
    let test = llc_test(&[("", "A")], names).replace("amdgcn", triple);
    let new = update(&test, &[printed]);
    let checks = new.lines().filter_map(|line| line.strip_prefix("; A"));
    let pattern = |check: &str| check.split_once(':').unwrap().1.trim().to_owned();
    checks.map(pattern).collect()
}

#[test]
fn a_triple_that_names_its_processor_is_read_as_amdgpu() {
    let printed = assembly(&[("f", "s_nop 0")]);
    for triple in ["amdgpu9.00-amd-amdhsa", "amdgpu11", "amdgpu--"] {
        let expected = ["f:", "; %bb.0:", "s_nop 0", "s_endpgm"];
        assert_eq!(patterns(triple, &["f"], &printed), expected);
    }
}

#[test]
fn an_unknown_target_is_read_by_the_general_shape() {
    let printed = "\t.globl\tf  ! -- Begin function f\nf:  ! @f\n\t.cfi_startproc\n! %bb.0:\n\
                   \tjump back\n\t.word 7\n.Lfunc_end0:\n\t.size f, 8\n";
    let expected = ["f:", "! %bb.0:", "jump back", ".word 7"];
    assert_eq!(patterns("toy-unknown", &["f"], printed), expected);
}

#[test]
fn without_comments_a_function_ends_where_the_next_starts() {
    let printed = "\t.globl\t__f\n__f:\n\t.cfi_startproc\n\tnop\nLBB0_1:\n\tretq\n\t.cfi_endproc\n\n\
                   \t.globl\t_f\n_f:\n\tud2\n\n\t.section\t__DATA,__data\n_g:\n\t.long\t1\n";
    let expected = ["_f:", "nop", "LBB0_1:", "retq", "f:", "ud2"];
    assert_eq!(
        patterns("x86_64-apple-macos", &["_f", "f"], printed),
        expected
    );
}

#[test]
fn a_symbol_may_be_quoted_or_decorated() {
    let cases = [
        ("a-b", r#""a-b""#, r#""a-b":"#),
        (r#""a b""#, r#""a b""#, r#""a b":"#),
        (r#""\01raw""#, "raw", "raw:"),
        ("sum", "_sum@8", "_sum@8:"),
        ("sum", "sum@@16", "sum@@16:"),
        ("hidden", ".Lhidden", "hidden:"),
        ("0", "__unnamed_1", "__unnamed_1:"),
    ];
    for (name, symbol, label) in cases {
        let printed = format!("{symbol}:   # @{name}\n# %bb.0:\n\tretl\n   # -- End function\n");
        assert_eq!(
            patterns("i686", &[name], &printed),
            [label, "# %bb.0:", "retl"]
        );
    }
}

#[test]
fn a_function_goes_on_past_a_section_only_if_code_follows() {
    let function = |rest| {
        format!(
            "\t.type\tf,@function\nf:   ; @f\n; %bb.0:\n\ts_nop 0\n\t.section\t.x\n\t.byte 1\n{rest}.Lfunc_end0:\n"
        )
    };
    let start = ["f:", "; %bb.0:", "s_nop 0"];
    assert_eq!(patterns("amdgcn", &["f"], &function("")), start);
    let rest = [".section .x", ".byte 1", ".text", "s_endpgm"];
    let printed = function("\t.text\n\ts_endpgm\n");
    assert_eq!(
        patterns("amdgcn", &["f"], &printed),
        [&start[..], &rest].concat()
    );
}

#[test]
fn a_function_does_not_run_on_into_the_next() {
    let printed = "_f:  @ @f\n\tbx\tlr\n  @ -- End function\n\
                   _g:  @ @g\n\t.cfi_startproc\n\tnop\n\t.cfi_endproc\n  @ -- End function\n";
    let expected = ["f:", "bx lr", "g:", "nop"];
    assert_eq!(patterns("thumb-macho", &["f", "g"], printed), expected);
}

#[test]
fn spirv_functions_after_the_first_are_labelled_by_number() {
    let function =
        |id| format!("\t%{id} = OpFunction %9 None\n\t%{id}0 = OpLabel\n\tOpFunctionEnd\n");
    let printed = format!(
        "\tOpName %1 \"one\"\n\tOpName %2 \"two\"\n{}{}",
        function(1),
        function(2)
    );
    let checks = patterns("spirv64", &["one", "two"], &printed);
    assert_eq!(checks[..2], ["one", "%1 = OpFunction %9 None"]);
    assert_eq!(
        checks[4..],
        ["%2 = OpFunction", "%20 = OpLabel", "OpFunctionEnd"]
    );
}

#[test]
fn a_local_label_is_not_taken_for_a_later_private_function() {
    let function = |name, code| {
        format!("\t.p2align 2 ! -- Begin function {name}\n{name}:\n\t{code}\n\t! -- End function\n")
    };
    let printed =
        function("f", "nop\n.Lz:\n\tret") + &function("y", "ud2") + &function("z", "trap");
    let expected = ["f:", "nop", ".Lz:", "ret", "y:", "ud2", "z:", "trap"];
    assert_eq!(patterns("toy", &["f", "y", "z"], &printed)[..], expected);
}
