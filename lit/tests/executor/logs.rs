use crate::fixture::Fixture;

#[test]
fn the_log_is_lits() {
    let suite = Fixture::new();
    suite.program(
        "noisy",
        r"echo saved; printf '\033[1mbold\nstill\033[0m\n' >&2; exit 3",
    );
    let source =
        "RUN: echo 'a b' \\\nRUN: | true\nRUN: %if gone %{x%}\nRUN: noisy > out\nRUN: unreached";
    let expected = "\
Exit Code: 3

Command Output (stdout):
--
# RUN: at line 1
echo 'a b'  | true
# executed command: echo 'a b'
# .---command stdout------------
# | a b
# `-----------------------------
# executed command: true
# RUN: at line 3 has no command after substitutions
# RUN: at line 4
noisy > out
# executed command: noisy
# .---redirected output from 'out'
# | saved
# `-----------------------------
# .---command stderr------------
# | \x1b[1mbold
\x1b[0m# | \x1b[1mstill\x1b[0m
# `-----------------------------
# error: command failed with exit status: 3

--
";
    assert_eq!(suite.run(source).output, expected);
}

#[test]
fn the_preamble_runs_first_and_can_be_the_whole_test() {
    let mut suite = Fixture::new();
    suite.config.preamble = vec!["echo %basename_t".to_owned()];
    assert!(
        suite
            .passes("")
            .output
            .contains("# preamble command line\necho a.test\n")
    );
}

#[test]
fn a_suite_gets_the_behaviour_of_its_release_of_lit() {
    let mut suite = Fixture::new();
    suite.config.per_test_coverage = true;
    let line = "sh -c 'echo $LLVM_PROFILE_FILE %T'";
    assert_eq!(suite.stdout(line), "a.test-%p-%m0.profraw %T\n");
    suite.config.lit_release = 21;
    assert_eq!(
        suite.stdout(line),
        format!("a0.profraw {}/Output\n", suite.root.display())
    );
    suite.config.lit_release = 22;
    assert!(
        suite
            .run("RUN: ls %T")
            .output
            .contains("%T is no longer supported")
    );
}
