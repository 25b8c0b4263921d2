//! `add_lit_testsuite` with rlit as `LLVM_EXTERNAL_LIT`.

use rlit_testkit::{llvm_tool, program};

use crate::fixture::{FAILS, Run, Suite};

const PROJECT: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(Sample C CXX)
find_package(LLVM REQUIRED CONFIG)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR})
include(AddLLVM)
configure_lit_site_cfg(${CMAKE_SOURCE_DIR}/site.in ${CMAKE_BINARY_DIR}/test/lit.site.cfg.py)
add_lit_testsuite(check "Testing" ${CMAKE_BINARY_DIR}/test PARAMS greeting=hello)
"#;

const SITE_CONFIG: &str = r#"
@LIT_SITE_CFG_IN_HEADER@
import lit.formats
config.name = lit_config.progname
config.suffixes = [".t"]
config.test_format = lit.formats.ShTest()
config.test_source_root = "@CMAKE_SOURCE_DIR@/test"
config.environment["PATH"] = "@LLVM_TOOLS_BINARY_DIR@:" + config.environment["PATH"]
config.substitutions.append(("%greeting", lit_config.params["greeting"]))
"#;

#[test]
fn a_check_target_runs_rlit_and_fails_with_it() {
    let (Some(cmake), Some(_), Some(llc)) = (program("cmake"), program("lit"), llvm_tool("llc"))
    else {
        return;
    };
    // Only LLVM's development package has this file.
    if llvm_tool("../lib/cmake/llvm/AddLLVM.cmake").is_none() {
        return;
    }
    let project = Suite::empty();
    let test =
        "; RUN: opt -S %s | FileCheck %s -DG=%greeting\n; CHECK: @[[G]]\n@hello = global i8 0\n";
    project.write_all(&[
        ("CMakeLists.txt", PROJECT),
        ("site.in", SITE_CONFIG),
        ("test/a.t", test),
    ]);
    project.write("rlit.py", project.run("--print-cmake-launcher").stdout);
    let configure = format!(
        "-S . -B build -DLLVM_DIR={} -DLLVM_EXTERNAL_LIT={} ",
        llc.with_file_name("../lib/cmake/llvm").display(),
        project.path("rlit.py").display()
    );
    let cmake = |args: &str| Run::of(&mut project.command(&cmake, args));
    cmake(&configure).exits(0);
    cmake("--build build -t check").prints("Passed: 1").exits(0);
    project.write("test/b.t", FAILS);
    let failed = cmake("--build build -t check");
    assert_ne!(failed.prints("FAIL: rlit :: b.t").status, Some(0));
}
