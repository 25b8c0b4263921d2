//! Parses and runs any regex. The data is the regex, a newline, and the input.

#![no_main]

use rlit_filecheck::{ErrorKind, Options, check};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (regex, input) = data.split_at(data.iter().take_while(|&&byte| byte != b'\n').count());
    let verdict = |before: &str, after: &str| {
        let checks = [before.as_bytes(), regex, after.as_bytes()].concat();
        check(&checks, input, &Options::default()).map_err(|error| error.kind)
    };
    let found = verdict("CHECK: {{", "}}");
    let absent = verdict("CHECK-NOT: {{", "}}");
    assert!(found.is_err() || absent == Err(ErrorKind::Mismatch) || regex.contains(&b'\r'));

    // A capture goes through more code, but must find a match whenever the plain regex does.
    let stays_one_piece = !regex.iter().any(|byte| b"\\[]}\r".contains(byte));
    let captured = verdict("CHECK: [[A:", "]]");
    if stays_one_piece && ![found, captured].contains(&Err(ErrorKind::Invalid)) {
        assert_eq!(found, captured);
    }
});
