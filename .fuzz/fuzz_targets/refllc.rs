//! Parses any bytes as IR, and compiles what parses. Nothing may panic or hang.
//!
//! The first byte chooses the processor and the mode. The tests in suites/amdgpu make good seeds,
//! with their comments removed and a space put in front.

#![no_main]

use rlit_refllc::Config;
use rlit_refllc::target::Subtarget;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, source)) = data.split_first() else {
        return;
    };
    let targets = Subtarget::all();
    let config = Config {
        global_isel: choice % 2 == 0,
        ..Config::new(targets[usize::from(choice / 2) % targets.len()])
    };
    if let Err(error) = rlit_refllc::compile(source, &config) {
        let lines = source.split(|&byte| byte == b'\n').count();
        assert!((1..=lines).contains(&(error.location.line as usize)));
    }
});
