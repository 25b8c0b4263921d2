//! Compiles the library that is preloaded into warm tools, so that the crate can embed it.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/warm/server");
    println!("cargo::rerun-if-changed=src/warm/protocol.rs");
    println!("cargo::rerun-if-changed=src/warm/plan.rs");
    println!("cargo::rustc-check-cfg=cfg(warm_tools)");
    let target = env::var("TARGET").expect("cargo sets TARGET");
    // The server declares C structures and constants as these two targets have them.
    if !["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"].contains(&target.as_str()) {
        return;
    }

    let rustc = env::var_os("RUSTC").expect("cargo sets RUSTC");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // `cargo clippy` names its driver as the wrapper, so the server is linted too.
    let mut compile = match env::var_os("RUSTC_WORKSPACE_WRAPPER") {
        Some(wrapper) => {
            let mut wrapped = Command::new(wrapper);
            wrapped.arg(rustc);
            wrapped
        }
        None => Command::new(rustc),
    };
    compile
        .args(["src/warm/server/mod.rs", "--crate-name=warm_server"])
        .args(["--crate-type=cdylib", "--edition=2024", "--target", &target])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols"])
        // Probes must be in place before any other library's initialisers run.
        .arg("-Clink-arg=-Wl,-z,initfirst")
        .arg("-o")
        .arg(out_dir.join("warm_server.so"));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        compile.arg(format!("-Clinker={linker}"));
    }
    if compile.status().is_ok_and(|status| status.success()) {
        println!("cargo::rustc-cfg=warm_tools");
    } else {
        println!("cargo::warning=the warm server did not compile, so no tool will be kept warm");
    }
}
