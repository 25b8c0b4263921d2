//! Which tools were warm, and the hint on those that could be.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use crate::fixture::{RLIT, Run, Suite};

/// Takes 60 ms to reach `main`.
const SLOW_TO_START: &str = "#include <unistd.h>\n\
    __attribute__((constructor)) static void load(void) { usleep(60000); }\n\
    int main(void) { return 0; }\n";

fn suite(config: &str, test: &str) -> Suite {
    let suite = Suite::new(&format!("path = ['.']\n{config}"), &[("a.t", test)]);
    suite.write("tool.c", SLOW_TO_START);
    Run::of(&mut suite.command("cc", "tool.c -o my-opt")).exits(0);
    // Only a file from an earlier tick of the clock is kept warm.
    std::thread::sleep(std::time::Duration::from_millis(20));
    suite
}

#[test]
fn the_table_says_how_each_tool_ran_and_why() {
    let test = "RUN: my-opt | count 0\nRUN: my-opt\nRUN: env LD_PRELOAD= my-opt\nRUN: llc | sort";
    let suite = suite("warm-tools = ['my-opt']", test);
    suite.write_program("llc", "#!/bin/sh\n");
    let run = suite.run(". --time-tools");
    let without_time = |row: &str| {
        let words: Vec<_> = row.split_whitespace().collect();
        [&words[..2], &words[3..]].concat().join(" ")
    };
    let table = run.stdout.split_once("How\n").unwrap().1;
    let mut rows: Vec<_> = table.lines().map(without_time).collect();
    rows.sort();
    let expected = [
        "count 1 in process",
        "llc 1 not warm: it is a script, or not a 64-bit ELF file",
        "my-opt 1 not warm: LD_PRELOAD is set",
        "my-opt 2 warm",
        "sort 1 not warm: it is not listed as a warm tool",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn a_limit_that_forks_would_not_share_alike_means_a_spawn() {
    let suite = suite("warm-tools = ['my-opt']", "RUN: my-opt");
    for (option, name) in [
        ("-t", "CPU time"),
        ("-v", "address space"),
        ("-f", "file size"),
    ] {
        let script = format!("ulimit {option} 100000000 && exec \"$0\" . --time-tools");
        let run = Run::of(suite.command("sh", "-c").args([&script, RLIT]));
        run.exits(0).prints(&format!("its {name} is limited"));
    }
}

#[test]
fn a_hint_names_the_change_that_would_save_much() {
    let test = "RUN: my-opt\n".repeat(25);
    let (list, shell) = ("warm-tools = ['my-opt']", "external-shell = true");
    for (config, hint) in [
        ("", Some(r#"add ["my-opt"] to warm-tools"#)),
        (
            &format!("{list}\n{shell}"),
            Some("set external-shell = false"),
        ),
        (list, None),
    ] {
        let run = suite(config, &test).run(". -j1");
        let given = run
            .exits(0)
            .stderr
            .split_once("starting my-opt; to save that, ");
        assert_eq!(given.map(|(_, change)| change.trim_end()), hint, "{run}");
    }
}

#[test]
fn a_path_among_the_warm_tools_is_an_error() {
    let run = Suite::new("warm-tools = ['bin/my-opt']", &[]).run(".");
    run.exits(2)
        .complains("lit.toml:")
        .complains("not the file name of one program");
}
