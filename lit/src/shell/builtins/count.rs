//! `count N`: succeeds if its input has exactly N lines.

use std::io;
use std::sync::atomic::Ordering;

use rlit_tool::Invocation;

pub fn run(call: Invocation) -> u8 {
    let expected = match call.args {
        [_, number] => number.to_str().and_then(|text| text.parse::<usize>().ok()),
        _ => None,
    };
    let Some(expected) = expected else {
        let _ = writeln!(call.stderr, "usage: count <expected line count>");
        return 2;
    };
    let mut lines = 0;
    let read = super::for_each_block(call.stdin, |block| {
        lines += memchr::memchr_iter(b'\n', block).count();
        match call.stop.load(Ordering::Relaxed) {
            true => Err(io::Error::other("stopped")),
            false => Ok(()),
        }
    });
    let outcome = match read {
        Err(error) => Err(format!("count: {error}")),
        Ok(()) if lines != expected => Err(format!("Expected {expected} lines, got {lines}.")),
        Ok(()) => Ok(0),
    };
    super::finish(outcome, call.stderr)
}
