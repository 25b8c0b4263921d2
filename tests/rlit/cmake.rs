//! The manual's recipe for rlit as CMake's `LLVM_EXTERNAL_LIT`.

use std::env;
use std::path::Path;

use rlit_testkit::{llvm_tool, program};

use crate::fixture::{FAILS, RLIT, Run, Suite};

const PAGE: &str = include_str!("../../docs/build-systems.md");

const PROJECT: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(Sample C CXX)
find_package(LLVM REQUIRED CONFIG)
if(WITH_PYTHON)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
endif()
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR})
include(AddLLVM)
configure_lit_site_cfg(${CMAKE_SOURCE_DIR}/test/lit.site.cfg.py.in ${CMAKE_BINARY_DIR}/test/lit.site.cfg.py
  MAIN_CONFIG ${CMAKE_SOURCE_DIR}/test/lit.cfg.py)
add_lit_testsuite(check "Testing" ${CMAKE_BINARY_DIR}/test PARAMS greeting=hello)
add_lit_testsuites(SAMPLE ${CMAKE_SOURCE_DIR}/test PARAMS greeting=hello)
"#;

const SITE_CONFIG: &str = r#"@LIT_SITE_CFG_IN_HEADER@
config.tools = "@LLVM_TOOLS_BINARY_DIR@"
config.test_exec_root = "@CMAKE_BINARY_DIR@/test"
lit_config.load_config(config, "@CMAKE_SOURCE_DIR@/test/lit.cfg.py")
"#;

const CONFIG: &str = r#"
import os, lit.formats
config.name = lit_config.progname
config.suffixes = [".t"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.environment["PATH"] = config.tools + ":" + config.environment["PATH"]
config.substitutions.append(("%greeting", lit_config.params["greeting"]))
"#;

const TEST: &str =
    "; RUN: opt -S %s | FileCheck %s -DG=%greeting\n; CHECK: @[[G]]\n@hello = global i8 0\n";

#[test]
fn check_targets_run_rlit_and_fail_with_it() {
    // Only LLVM's development package has the last.
    let (Some(_), Some(_), Some(add_llvm)) = (
        program("cmake"),
        program("lit"),
        llvm_tool("../lib/cmake/llvm/AddLLVM.cmake"),
    ) else {
        return;
    };
    let project = Suite::empty();
    project.write_all(&[
        ("CMakeLists.txt", PROJECT),
        ("test/lit.site.cfg.py.in", SITE_CONFIG),
        ("test/lit.cfg.py", CONFIG),
        ("test/ir/a.t", TEST),
    ]);
    let programs = Path::new(RLIT).with_file_name("");
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    let shell = |script: &str| Run::of(project.command("sh", "-ec").arg(script).env("PATH", &path));
    let llvm = add_llvm.with_file_name("");
    shell(&format!("cmake -S . -B build -DLLVM_DIR={llvm:?}")).exits(0);

    let (_, section) = PAGE.split_once("\n## CMake\n").unwrap();
    let recipe = section
        .split("```")
        .nth(1)
        .unwrap()
        .trim_start_matches("sh");
    shell(recipe).prints("Passed: 1").exits(0);
    let one_folder = "cmake --build build --target check-sample-ir";
    shell(one_folder).prints("Passed: 1").exits(0);

    shell("cmake -S . -B build -DWITH_PYTHON=ON").exits(0);
    project.write("test/ir/b.t", FAILS);
    for script in [recipe, one_folder] {
        assert_ne!(shell(script).prints("FAIL: rlit :: ir/b.t").status, Some(0));
    }
}
