//! Runs the whole FileCheck program on any check file, input and definition.
//!
//! The data is two bytes of option flags, then the three texts with 0xff between them.

#![no_main]

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use rlit_filecheck::syntax::{Prefixes, pieces};

const FLAGS: [&str; 13] = [
    "--match-full-lines",
    "--strict-whitespace",
    "--ignore-case",
    "--enable-var-scope",
    "--allow-empty",
    "--allow-deprecated-dag-overlap",
    "--implicit-check-not=a{{b*}}",
    "-v",
    "-vv",
    "--color",
    "--dump-input=always",
    "--dump-input=never",
    "--dump-input-filter=annotation-full",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((flags, texts)) = data.split_first_chunk() else {
        return;
    };
    let mut texts = texts.splitn(3, |&byte| byte == 0xff);
    let [checks, input, define] = [(); 3].map(|()| texts.next().unwrap_or_default());
    spans_are_in_order(checks);

    let path = std::env::temp_dir().join(format!("rlit-fuzz-{}", std::process::id()));
    std::fs::write(&path, checks).unwrap();
    let chosen = (0..)
        .zip(FLAGS)
        .filter(|(bit, _)| u16::from_le_bytes(*flags) >> bit & 1 == 1);
    let mut args = vec![OsString::from("FileCheck"), path.into()];
    args.extend(chosen.map(|(_, flag)| flag.into()));
    if !define.is_empty() {
        args.push(format!("-D{}", String::from_utf8_lossy(define)).into());
    }
    let mut stderr = Vec::new();
    let status = rlit_filecheck::run(rlit_tool::Invocation {
        args: &args,
        cwd: Path::new(""),
        env: &|_| None,
        stdin: &mut &input[..],
        stdout: &mut io::sink(),
        stderr: &mut stderr,
        stderr_is_terminal: false,
        stop: &AtomicBool::new(false),
    });
    assert!(status == 0 || !stderr.is_empty(), "a failure says why");
});

fn spans_are_in_order(text: &[u8]) {
    let prefixes = Prefixes::new::<&str>(&[], &[]).unwrap();
    let mut previous_end = 0;
    for directive in prefixes.scan(text).flatten() {
        let (head, pattern) = (directive.head, directive.pattern);
        assert!(
            [
                previous_end,
                head.start,
                head.end,
                pattern.start,
                pattern.end,
                directive.line_end
            ]
            .is_sorted()
        );
        assert!(
            text[head.clone()].starts_with(directive.prefix.as_bytes())
                && text[head.end - 1] == b':'
        );
        assert_eq!(
            directive.line,
            text[..head.end].split(|&byte| byte == b'\n').count()
        );
        assert!(pieces(text, pattern.clone()).count() <= pattern.len());
        previous_end = directive.line_end;
    }
}
