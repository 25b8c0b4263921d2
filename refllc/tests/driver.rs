//! The program's flags, files and errors, through the entry point that the test runner calls.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use rlit_tool::Invocation;

const MUL_I16: &str = "define i16 @f(i16 %a, i16 %b) {\n  %r = mul i16 %a, %b\n  ret i16 %r\n}\n";
const MUL_I96: &str = "define i96 @g(i96 %a, i96 %b) {\n  %r = mul i96 %a, %b\n  ret i96 %r\n}\n";

struct Outcome {
    status: u8,
    stdout: String,
    stderr: String,
}

fn run_in(cwd: &Path, stopped: bool, flags: &str, source: &str) -> Outcome {
    let words = ["refllc"].into_iter().chain(flags.split_whitespace());
    let args: Vec<OsString> = words.map(OsString::from).collect();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = rlit_refllc::run(Invocation {
        args: &args,
        cwd,
        env: &|_| None,
        stdin: &mut source.as_bytes(),
        stdout: &mut stdout,
        stderr: &mut stderr,
        stderr_is_terminal: false,
        stop: &AtomicBool::new(stopped),
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome {
        status,
        stdout: text(stdout),
        stderr: text(stderr),
    }
}

fn assembly(flags: &str, source: &str) -> String {
    let outcome = run_in(Path::new(""), false, flags, source);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    outcome.stdout
}

fn error(flags: &str, source: &str) -> String {
    let outcome = run_in(Path::new(""), false, flags, source);
    assert_eq!(
        (outcome.status, outcome.stdout.as_str()),
        (1, ""),
        "{flags}"
    );
    outcome.stderr
}

#[test]
fn a_function_is_framed_as_update_scripts_expect() {
    let expected = "\t.text
\t.globl\tf                               ; -- Begin function f
\t.p2align\t2
\t.type\tf,@function
f:                                      ; @f
; %bb.0:
\ts_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
\tv_mul_lo_u16_e32 v0, v0, v1
\ts_setpc_b64 s[30:31]
.Lfunc_end0:
\t.size\tf, .Lfunc_end0-f
                                        ; -- End function
\t.section\t\".note.GNU-stack\",\"\",@progbits
";
    assert_eq!(
        assembly("-global-isel -mtriple=amdgcn -mcpu=gfx900", MUL_I16),
        expected
    );
}

#[test]
fn each_switch_changes_the_code() {
    let source = [MUL_I16, MUL_I96].concat();
    for (flag, marker) in [
        ("-mattr=-real-true16,", "v0.l"),
        ("-mattr -real-true16", "v0.l"),
        ("-amdgpu-enable-delay-alu=0", "s_delay_alu"),
        ("--amdgpu-enable-vopd=false", "v_dual_"),
    ] {
        let with = |flag| assembly(&format!("-global-isel -mcpu=gfx1100 {flag}"), &source);
        assert!(
            with("").contains(marker) && !with(flag).contains(marker),
            "{flag}"
        );
    }
}

#[test]
fn a_triple_can_name_the_processor() {
    let expected = assembly("-mcpu=gfx1030", MUL_I96);
    assert_ne!(expected, assembly("-mcpu=gfx900", MUL_I96));
    assert_eq!(assembly("-mtriple=amdgpu10.30", MUL_I96), expected);
    assert_eq!(
        assembly("-mtriple=amdgpu10.3 -mcpu=gfx1030", MUL_I96),
        expected
    );
    let in_module = format!("target triple = \"amdgpu10.30-amd-amdhsa\"\n{MUL_I96}");
    assert_eq!(assembly("-O2", &in_module), expected);
    assert!(error("-mcpu=gfx900", &in_module).contains("is for gfx1030, not gfx900"));
    assert!(error("-mtriple=amdgpu9.0a", MUL_I96).contains("gfx90a: unknown processor"));
}

#[test]
fn a_functions_own_target_must_agree_with_the_flags() {
    let with = |attributes: &str| MUL_I16.replace(") {", &format!(") {attributes} {{"));
    let clang = r#""target-cpu"="gfx906" "target-features"="+dl-insts,+dpp,+wavefrontsize64""#;
    assert_eq!(
        assembly("-mcpu=gfx906", &with(clang)),
        assembly("-mcpu=gfx906", MUL_I16)
    );
    for (attributes, culprit) in [
        (clang, "gfx906"),
        (r#""target-features"="+dpp,+dot1-insts""#, "+dot1-insts"),
        (r#""target-features"="-xnack""#, "-xnack"),
    ] {
        let stderr = error("-mcpu=gfx900", &with(attributes));
        assert!(
            stderr.contains(&format!("error: {culprit} in ")),
            "{stderr}"
        );
    }
}

#[test]
fn a_flag_outside_the_subset_is_refused_at_its_column() {
    for (flags, message) in [
        (
            "-global-isel -mcpu=gfx90a",
            "1:14: error: invalid value 'gfx90a'",
        ),
        ("-mcpu=gfx900 -O0", "1:14: error: invalid value '0'"),
        (
            "-mcpu=gfx900 -mtriple=x86_64",
            "1:14: error: invalid value 'x86_64'",
        ),
        (
            "-mcpu=gfx900 -stop-after=isel",
            "1:14: error: unsupported option '-stop-after=isel'",
        ),
        (
            "-mcpu=gfx900 -optimize-regalloc=0",
            "1:14: error: unsupported option '-optimize",
        ),
        (
            "-mcpu=gfx1100 -mattr=+wavefrontsize64",
            "1:15: error: unsupported feature",
        ),
        ("-global-isel", "1:1: error: name the processor with -mcpu"),
    ] {
        let stderr = error(flags, MUL_I16);
        assert!(
            stderr.starts_with(&format!("<command line>:{message}")),
            "{stderr}"
        );
    }
}

#[test]
fn a_function_that_cannot_be_compiled_fails_the_whole_module() {
    let wide = "define i960 @wide(i960 %a) {\n  %r = mul i960 %a, %a\n  ret i960 %r\n}\n";
    let kernel = "define amdgpu_kernel void @k() {\n  ret void\n}\n";
    let shader = "define amdgpu_ps void @s() {\n  ret void\n}\n";
    let tuned = "define void @t() \"amdgpu-num-vgpr\"=\"8\" {\n  ret void\n}\n";
    for (flags, function, message) in [
        ("", wide, "@wide needs more"),
        (
            "-mtriple=amdgcn-amd-amdhsa",
            kernel,
            "unsupported calling convention",
        ),
        (
            "-mtriple=amdgcn-mesa-mesa3d",
            shader,
            "unsupported calling convention",
        ),
        ("", tuned, "unsupported attribute \"amdgpu-num-vgpr\""),
    ] {
        let stderr = error(
            &format!("-global-isel -mcpu=gfx900 {flags}"),
            &[MUL_I16, function].concat(),
        );
        assert!(
            stderr.starts_with("<stdin>:5:") && stderr.contains(message),
            "{stderr}"
        );
    }
}

#[test]
fn files_are_relative_to_the_invocation_and_survive_an_error() {
    let dir = tempfile::tempdir().unwrap();
    let run = |flags: &str| run_in(dir.path(), false, &format!("-mcpu=gfx900 {flags}"), "");
    let read = |name: &str| fs::read_to_string(dir.path().join(name)).unwrap();
    let expected = assembly("-mcpu=gfx900", MUL_I16);
    fs::write(dir.path().join("a.ll"), MUL_I16).unwrap();
    assert_eq!(run("a.ll -o -").stdout, expected);
    assert_eq!((run("a.ll").status, read("a.s")), (0, expected.clone()));

    fs::write(dir.path().join("bad.ll"), "\ndefine float @f() {").unwrap();
    assert!(
        run("bad.ll -o a.s")
            .stderr
            .starts_with("bad.ll:2:8: error:")
    );
    assert!(
        run("gone.ll -o a.s")
            .stderr
            .starts_with("gone.ll:1:1: error: cannot read")
    );
    assert_eq!(read("a.s"), expected);
}

#[test]
fn listing_the_stages_leaves_the_code_as_it_is() {
    let source: String = (0..40)
        .map(|index| MUL_I96.replace("@g", &format!("@g{index}")))
        .collect();
    let flags = "-global-isel -mcpu=gfx1200";
    let listed = run_in(
        Path::new(""),
        false,
        &format!("{flags} -print-after-all"),
        &source,
    );
    assert_eq!(listed.stdout, assembly(flags, &source));
    assert!(listed.stderr.contains("# *** @g39 after allocate ***"));
}

#[test]
fn a_stopped_run_fails() {
    let outcome = run_in(Path::new(""), true, "-mcpu=gfx900", MUL_I16);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, ""));
}
