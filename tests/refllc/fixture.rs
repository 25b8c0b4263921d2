//! The compilers and the functions that the tests share.

use std::fs;
use std::path::PathBuf;

use rlit_refllc_proof::{Case, Compiler, FAMILIES};

pub const REFLLC: &str = env!("CARGO_BIN_EXE_refllc");

pub fn refllc(global_isel: bool) -> Compiler {
    Compiler {
        program: REFLLC.into(),
        global_isel,
    }
}

pub fn llc(global_isel: bool) -> Option<Compiler> {
    rlit_testkit::llvm_tool("llc").map(|program| Compiler {
        program,
        global_isel,
    })
}

pub fn suite(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "suites", name]
        .iter()
        .collect()
}

/// The functions of some files in suites/amdgpu.
pub fn suite_cases(names: &[&str]) -> Vec<Case> {
    let read = |name| fs::read_to_string(suite("amdgpu").join(name)).unwrap();
    let cases = names.iter().flat_map(|name| Case::split(&read(name)));
    cases.map(Result::unwrap).collect()
}

/// `count` functions of each family, others for each `batch`.
pub fn generated(batch: u64, count: u64) -> Vec<Case> {
    let seeds = batch * count..(batch + 1) * count;
    FAMILIES
        .iter()
        .flat_map(|family| family.cases(seeds.clone()))
        .collect()
}
