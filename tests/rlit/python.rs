//! Python configs and formats, through the user's own lit package.

use crate::faults::HANGS;
use crate::fixture::{FAILS, PASSES, RLIT, Run, Suite, assert_ends, signal};

const CONFIG: &str = "\
import os, lit.formats, lit.Test
config.name = 's'
config.suffixes = ['.t']
config.test_format = lit.formats.ShTest()
";

/// Runs its tests in Python, like ShTest.
const SUBCLASS: &str = "\
class Format(lit.formats.ShTest):
    def execute(self, test, lit_config):
        result = super().execute(test, lit_config)
        result.addMetric('in_python', lit.Test.IntMetricValue(1))
        return result
config.test_format = Format()
";

fn suite(more_config: &str, files: &[(&str, &str)]) -> Option<Suite> {
    rlit_testkit::program("lit")?;
    let suite = Suite::empty();
    (suite.write("lit.cfg.py", format!("{CONFIG}{more_config}"))).write_all(files);
    Some(suite)
}

#[test]
fn verdicts_are_lits_with_parameters_local_configs_and_a_build_tree() {
    let config = r"
config.test_source_root = os.path.dirname(__file__)
config.available_features.add(lit_config.params['feature'])
config.environment['WHERE'] = config.where
config.substitutions.append((r'(?<![\w.])greet\b', 'echo hello'))
config.substitutions.append((r'%twice\((\w+)\)', lit.TestingConfig.SubstituteCaptures(r'\1\1')))
";
    let site =
        "config.where = 'site'\nlit_config.load_config(config, os.path.abspath('lit.cfg.py'))";
    let files = [
        ("build/lit.site.cfg.py", site),
        (
            "a.t",
            "REQUIRES: gpu\nRUN: greet %twice(ab) %t | FileCheck %s\nCHECK: hello abab {{.*}}/build/Output/a.t.tmp\n",
        ),
        ("b.t", "RUN: sh -c 'test $WHERE = site'\n"),
        ("c.t", "RUN: false | true\n"),
        (
            "loose/lit.local.cfg",
            "config.pipefail = False\nconfig.suffixes = ['.u']",
        ),
        ("loose/c.u", "RUN: false | true\n"),
        ("off/lit.local.cfg", "config.unsupported = True"),
        ("off/d.t", FAILS),
    ];
    let Some(suite) = suite(config, &files) else {
        return;
    };
    let expected = [
        "PASS a.t",
        "PASS b.t",
        "FAIL c.t",
        "PASS loose/c.u",
        "UNSUPPORTED off/d.t",
    ];
    suite.run("build -Dfeature=gpu").gives(&expected);
    let args = format!(
        "build -Dfeature=gpu --path {}",
        std::path::Path::new(RLIT).parent().unwrap().display()
    );
    Run::of(&mut suite.command("lit", &args)).gives(&expected);
}

#[test]
fn a_launcher_script_brings_its_config_map() {
    let launcher = "import os\n\
        builtin_parameters = {'config_map': {os.path.realpath('lit.cfg.py'): os.path.abspath('site.py')}}\n";
    let site = format!("{CONFIG}config.name = 'mapped'\n");
    let files = [("site.py", &*site), ("a.t", PASSES)];
    let Some(suite) = suite("", &files) else {
        return;
    };
    let lit = std::fs::read_to_string(rlit_testkit::program("lit").unwrap()).unwrap();
    // The real script's first line names the Python that has the package.
    let python = lit.lines().next().unwrap();
    suite.write("llvm-lit", format!("{python}\n{launcher}"));
    suite
        .run("a.t --lit llvm-lit")
        .prints("PASS: mapped :: a.t");
}

#[test]
fn without_the_package_the_error_says_how_to_get_it() {
    let suite = Suite::empty();
    let run = suite
        .write("lit.cfg", CONFIG)
        .run_with(".", &[("PATH", "/nowhere")]);
    run.exits(2)
        .complains("lit.cfg needs Python")
        .complains("pip install lit");
}

#[test]
fn a_config_that_fails_stops_the_run() {
    for (line, message) in [
        ("1 / 0", "ZeroDivisionError"),
        (
            "lit_config.fatal('no compiler')",
            "lit.cfg.py:5: fatal: no compiler",
        ),
        ("lit_config.error('bad')", "1 errors, exiting"),
        ("import sys; sys.exit(0)", "a config exited with 0"),
        ("os._exit(0)", "Python ended without an answer"),
        (
            "config.rlit_warm_tools = 'my-opt'",
            "config.rlit_warm_tools must be a list",
        ),
        (
            "config.rlit_warm_tools = ['bin/my-opt']",
            "not the file name of one program",
        ),
        (
            "config.rlit_warm = 'False'",
            "config.rlit_warm must be True or False",
        ),
        ("config.test_retry_attempts = 'two'", "wrong type"),
    ] {
        let Some(suite) = suite(line, &[("a.t", PASSES)]) else {
            return;
        };
        suite.run(".").exits(2).complains(message);
    }
}

#[test]
fn a_config_may_print_use_any_module_and_clean_up_at_exit() {
    let config = "\
import atexit, inspect, subprocess, unittest
print('loading', unittest.TestCase.__name__, inspect.ismodule(subprocess))
open('made', 'w').close()
atexit.register(os.remove, 'made')
";
    let files = [
        ("a.t", "RUN: cat %S/made\n"),
        ("json.py", "raise SystemExit(3)"),
    ];
    let Some(suite) = suite(config, &files) else {
        return;
    };
    suite.run(".").exits(0).prints("loading TestCase True");
    assert!(!suite.path("made").exists());
}

#[test]
fn a_custom_format_runs_in_python_and_is_reported_with_the_rest() {
    let local = format!("import lit.formats\n{SUBCLASS}");
    let files = [
        ("a.t", PASSES),
        ("py/lit.local.cfg", &local),
        ("py/b.t", FAILS),
        ("py/c.t", FAILS),
    ];
    let Some(suite) = suite("", &files) else {
        return;
    };
    let run = suite.run(". --xfail py/c.t -o out.json --order lexical");
    run.gives(&["PASS a.t", "FAIL py/b.t", "XFAIL py/c.t"]);
    run.prints("TEST 's :: py/b.t' RESULTS **********\nin_python: 1 \n")
        .exits(1);
    let tests = &suite.read_json("out.json")["tests"];
    assert!(tests[0].get("metrics").is_none());
    assert_eq!(tests[1]["metrics"]["in_python"], 1);
}

#[test]
fn callbacks_and_patches_to_lit_take_effect() {
    let group =
        "lit_config.parallelism_groups['g'] = 1\nconfig.parallelism_group = lambda test: 'g'";
    let exclusive = "RUN: mkdir %S/busy\nRUN: sleep 0.1\nRUN: rm -r %S/busy\n";
    let Some(suite) = suite(group, &[("a.t", exclusive), ("b.t", exclusive)]) else {
        return;
    };
    suite.run(". -j2").gives(&["PASS a.t", "PASS b.t"]);
    let patch = "lit.TestRunner.executeShTest = lambda *_: (lit.Test.FAIL, '')";
    suite.write("lit.cfg.py", format!("{CONFIG}{patch}"));
    suite.run("a.t").gives(&["FAIL a.t"]);
}

#[test]
fn what_a_config_does_to_its_process_or_to_lits_classes_reaches_the_tests() {
    for (config, test) in [
        ("os.umask(0o27)", "RUN: sh -c umask | grep 027"),
        (
            "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (99, 99))",
            "RUN: sh -c 'ulimit -n' | grep -x 99",
        ),
        (
            "lit.Test.Test.isExpectedToFail = lambda _: False",
            "XFAIL: *\nRUN: true",
        ),
        (
            "lit.formats.ShTest.execute = lambda *_: (lit.Test.PASS, '')",
            FAILS,
        ),
    ] {
        let Some(suite) = suite(config, &[("a.t", test)]) else {
            return;
        };
        suite.run(".").gives(&["PASS a.t"]);
    }
}

#[test]
fn substitutions_mean_what_they_mean_to_python() {
    let cases = [
        (
            r"r'%pair\((\w)\)', Captures(r'\1\055\g<1>')",
            "%pair(a)",
            "a-a",
        ),
        (r"r'^\s*echo', 'false'", "kept", "kept"),
        (r"r'%[*--]', 'range'", "%+", "range"),
        (r"r'%\142', 'octal'", "%b", "octal"),
        (r"r'(?x) % v', 'verbose'", "%v", "verbose"),
        (r"r'%w\b', 'word'", "%w\u{301}", "word\u{301}"),
        (r"r'%ab{,2}c', r'\n'", "'%abc'", r"\n"),
    ];
    let mut config = "Captures = lit.TestingConfig.SubstituteCaptures\n".to_owned();
    let (mut test, mut expected) = (String::new(), String::new());
    for (rule, text, result) in cases {
        config += &format!("config.substitutions.append(({rule}))\n");
        test += &format!("RUN: echo {text} >> %S/out\n");
        expected += &format!("{result}\n");
    }
    let Some(suite) = suite(&config, &[("a.t", &test)]) else {
        return;
    };
    suite.run(".").gives(&["PASS a.t"]);
    assert_eq!(suite.read("out"), expected);
}

#[test]
fn lit_18_has_its_own_substitutions_and_suffixes() {
    let config = r"
config.suffixes = ['.t', '.x.u']
config.substitutions.append((r'%say\((\w+)\)', r'echo \1'))
";
    let files = [
        ("a.t", "RUN: %say(hello) | grep -x hello"),
        ("b.x.u", FAILS),
        ("bare/lit.local.cfg", "config.suffixes = ['']"),
        ("bare/c", PASSES),
        ("bare/d.md", FAILS),
        ("e.t", "RUN: sh -c 'test -e %S/again || ! touch %S/again'"),
    ];
    let (Some(lit), Some(suite)) = (rlit_testkit::program("lit-18"), suite(config, &files)) else {
        return;
    };
    let args = format!(". --max-retries-per-test 1 --lit {}", lit.display());
    suite
        .run(&args)
        .gives(&["PASS a.t", "PASS bare/c", "FLAKYPASS e.t"]);
}

#[test]
fn under_bazels_sharding_each_googletest_case_runs_once() {
    let program = r#"#!/bin/sh
case $1 in --gtest_list_tests) printf 'Math.\n  a\n  b\n  c\n'; exit; esac
echo $GTEST_SHARD_INDEX/$GTEST_TOTAL_SHARDS >> "$0.ran"
echo '{"testsuites": []}' > "${GTEST_OUTPUT#json:}"
"#;
    let config = "config.test_format = lit.formats.GoogleTest('unit', 'Tests')";
    let Some(suite) = suite(config, &[]) else {
        return;
    };
    suite.write_program("unit/MathTests", program);
    for index in ["0", "1"] {
        let variables = [
            ("TEST_TOTAL_SHARDS", "2"),
            ("GTEST_TOTAL_SHARDS", "2"),
            ("TEST_SHARD_INDEX", index),
            ("GTEST_SHARD_INDEX", index),
        ];
        suite.run_with(".", &variables).exits(0);
    }
    let ran = suite.read("unit/MathTests.ran");
    let mut pieces: Vec<_> = ran.lines().collect();
    pieces.sort();
    assert_eq!(pieces, ["0/3", "1/3", "2/3"]);
}

#[test]
fn a_format_that_raises_or_dies_leaves_its_test_unresolved() {
    let config = "\
class Format(lit.formats.FileBasedTest):
    def execute(self, test, lit_config):
        exec(open(test.getSourcePath()).read())
        return lit.Test.PASS, ''
config.test_format = Format()
";
    let files = [
        ("a.t", "1 / 0"),
        ("b.t", "os._exit(0)"),
        ("c.t", ""),
        ("d.t", "while True: pass"),
    ];
    let Some(suite) = suite(config, &files) else {
        return;
    };
    let run = suite.run(". -v --timeout 1");
    run.gives(&[
        "UNRESOLVED a.t",
        "UNRESOLVED b.t",
        "PASS c.t",
        "TIMEOUT d.t",
    ]);
    run.prints("ZeroDivisionError");
}

#[test]
fn what_a_format_changes_in_a_config_ends_with_the_test() {
    let config = "\
class Format(lit.formats.FileBasedTest):
    def execute(self, test, lit_config):
        test.config.substitutions.append(('a', 'b'))
        return lit.Test.PASS if len(test.config.substitutions) == 1 else lit.Test.FAIL, ''
config.test_format = Format()
";
    let Some(suite) = suite(config, &[("a.t", ""), ("b.t", "")]) else {
        return;
    };
    suite.run(". -j1").gives(&["PASS a.t", "PASS b.t"]);
}

#[test]
fn a_signal_kills_what_a_python_worker_started() {
    let Some(suite) = suite(SUBCLASS, &[("a.t", HANGS)]) else {
        return;
    };
    let rlit = suite.spawn(".");
    let grandchild = suite.await_line("pid");
    signal(&rlit, "TERM");
    Run::from(rlit.wait_with_output().unwrap())
        .exits(143)
        .gives(&[]);
    assert_ends(&grandchild);
}

#[test]
fn a_signal_kills_a_config_that_is_still_loading() {
    let config = "os.system('echo $PPID > python; sleep 600 & echo $! > pid; wait')";
    for name in ["INT", "TERM", "HUP", "KILL"] {
        let Some(suite) = suite(config, &[("a.t", PASSES)]) else {
            return;
        };
        let mut rlit = suite.spawn(".");
        let processes = ["python", "pid"].map(|file| suite.await_line(file));
        signal(&rlit, name);
        assert_eq!(rlit.wait().unwrap().code(), None);
        processes.iter().for_each(|process| assert_ends(process));
    }
}

#[test]
fn googletest_cases_replace_their_shard_in_the_summary() {
    let program = r#"#!/bin/sh
case $1 in --gtest_list_tests) printf 'Math.\n  adds\n  divides\n'; exit; esac
printf '[ RUN      ] Math.divides\n[  FAILED  ] Math.divides\n'
echo '{"testsuites": [{"name": "Math", "testsuite": [
  {"name": "adds", "result": "COMPLETED", "time": "0.1s"},
  {"name": "divides", "result": "COMPLETED", "time": "0s", "failures": [{"failure": "by zero"}]}
]}]}' > "${GTEST_OUTPUT#json:}"
exit 1
"#;
    let config = "config.test_format = lit.formats.GoogleTest('unit', 'Tests')";
    let Some(suite) = suite(config, &[]) else {
        return;
    };
    let run = suite
        .write_program("unit/MathTests", program)
        .run(". -v --no-gtest-sharding");
    run.gives(&["FAIL unit/MathTests"])
        .prints("by zero")
        .exits(1);
    run.prints("Failed Tests (1):\n  s :: Math/divides\n")
        .prints("Passed: 1");
}

#[test]
fn update_tests_hands_other_failures_to_lits_updaters() {
    let files = [
        ("a.t", "RUN: echo new > %t\nRUN: diff %S/a.expected %t\n"),
        ("a.expected", "old\n"),
    ];
    let Some(suite) = suite("", &files) else {
        return;
    };
    suite.run(". --update-tests").gives(&["FAIL a.t"]);
    assert_eq!(suite.read("a.expected"), "new\n");
}
