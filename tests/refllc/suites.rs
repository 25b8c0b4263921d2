//! The bundled suites pass the gate.

use std::process::Command;

use crate::fixture::suite;

fn assert_passes(name: &str, peer: Option<&str>) {
    let mut rlit = Command::new(env!("CARGO_BIN_EXE_rlit"));
    if let Some(tool) = peer {
        let Some(path) = rlit_testkit::llvm_tool(tool) else {
            return;
        };
        rlit.arg(format!("-D{tool}={}", path.display()));
    }
    let output = rlit.arg("--gate").arg(suite(name)).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && report.contains("Gate passed"),
        "{report}"
    );
}

#[test]
fn amdgpu_with_refllc() {
    assert_passes("amdgpu", None);
}

#[test]
fn amdgpu_with_llc() {
    assert_passes("amdgpu", Some("llc"));
}

#[test]
fn aarch64() {
    assert_passes("aarch64", Some("llc"));
}

#[test]
fn tablegen() {
    assert_passes("tablegen", Some("llvm-tblgen"));
}
