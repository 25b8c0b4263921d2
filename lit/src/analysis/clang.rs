//! Reads a command line of clang, either its driver's or that of `clang -cc1`.

use crate::shell::Word;

/// Options whose value is the next word, and is no file.
#[rustfmt::skip]
const VALUE_OPTIONS: [&str; 17] = [
    "-D", "-U", "-x", "-target", "-aux-triple", "-target-cpu", "-target-feature", "-tune-cpu",
    "-mfloat-abi", "-main-file-name", "-analyzer-checker", "-ast-dump-filter", "-ferror-limit",
    "-fopenmp-targets", "-pic-level", "-mrelocation-model", "-stack-protector",
];

/// The starts of options that look as if they named or wrote a file, and don't.
#[rustfmt::skip]
const HARMLESS: [&str; 6] = [
    "-D", "-W", "-analyzer-checker=", "-analyzer-output=text", "-fopenmp-targets=", "-verify",
];

/// The starts of options with which clang may write a file or a cache that no word names.
#[rustfmt::skip]
const WRITERS: [&str; 24] = [
    "-M", "-Wa,", "-Wl,", "-Wp,", "--coverage", "-coverage", "--driver-mode", "--config",
    "-emit-interface", "-fcallgraph", "-fcxx-modules", "-fimplicit-module", "-fixit", "-fmodule",
    "-foptimization-record", "-fproc-stat", "-fprofile-arcs", "-fsave", "-fstack-usage",
    "-ftest-coverage", "-gen", "-gsplit", "--serialize", "-serialize",
];

/// The starts of the actions of `-cc1` that choose a file name if they are given no `-o`.
const ACTIONS_WITH_OUTPUT: [&str; 4] = ["-S", "-emit", "-extract", "-rewrite"];

/// Returns the arguments that remain to be analysed like those of a filter such as `opt`. `None` if
/// clang may write a file that they don't name.
pub(super) fn as_filter(arguments: &[Word]) -> Option<Vec<Word>> {
    let starts =
        |word: &Word, list: &[&str]| list.iter().any(|s| word.bytes().starts_with(s.as_bytes()));
    let has_start = |list: &[&str]| arguments.iter().any(|word| starts(word, list));
    let has = |list: &[&str]| {
        arguments
            .iter()
            .any(|word| list.iter().any(|s| word.text == *s))
    };
    let is_driver = arguments.first().is_none_or(|first| first.text != "-cc1");
    let names_its_output = if has(&["-###"]) {
        true
    } else if has(&["-o", "-o-"]) {
        // A link writes a file even after `-o -`.
        !is_driver || has(&["-E", "-S", "-c", "-fsyntax-only"])
    } else {
        (!is_driver || has(&["-E", "-fsyntax-only"])) && !has_start(&ACTIONS_WITH_OUTPUT)
    };
    if !names_its_output || has_start(&WRITERS) {
        return None;
    }
    let (mut words, mut kept) = (without_own_headers(arguments).iter(), Vec::new());
    while let Some(word) = words.next() {
        if VALUE_OPTIONS.iter().any(|option| word.text == *option) {
            words.next();
        } else if word.text == "-I." {
            // It would find what other lines write.
            return None;
        } else if !starts(word, &HARMLESS) {
            kept.push(word.clone());
        }
    }
    Some(kept)
}

/// Drops the `-internal-isystem` of clang's own headers, with which `%clang_cc1` starts. No test
/// writes in that folder.
fn without_own_headers(arguments: &[Word]) -> &[Word] {
    match arguments {
        [_, option, folder, rest @ ..]
            if option.text == "-internal-isystem" && folder.bytes().ends_with(b"/include") =>
        {
            rest
        }
        _ => arguments,
    }
}
