use crate::fixture::Fixture;

#[test]
fn cd_pushd_and_popd_move_later_commands() {
    let suite = Fixture::new();
    suite.passes("RUN: mkdir -p a/b && cd a\nRUN: pushd b && touch 1 && popd\nRUN: echo > 2");
    assert!(suite.root.join("a/b/1").exists() && suite.root.join("a/2").exists());
    suite.fails("RUN: popd", "directory stack empty");
    suite.fails("RUN: cd missing && ls", "/missing'");
    suite.fails("RUN: cd a | true", "'cd' cannot be part of a pipeline");
}

#[test]
fn rm_removes_only_what_it_is_told_to() {
    let suite = Fixture::new();
    let file = suite.write("d/file", "");
    suite.passes("RUN: ln -s d link && rm -rf link missing ''\nRUN: not rm d && not rm missing");
    assert!(file.exists() && !suite.root.join("link").exists());
    suite.passes("RUN: rm --recursive d && not mkdir d/e");
    suite.fails("RUN: rm -x d", "option -x not recognized");
}

#[test]
fn echo_has_lits_escapes_alone_and_the_systems_in_a_pipeline() {
    let suite = Fixture::new();
    assert_eq!(
        suite.stdout(r"echo -n -e 'a\tb\x41\101\q\xe9'"),
        "a\tbAA\\qé"
    );
    assert_eq!(suite.stdout(r"echo -x 'a\n'"), "-x a\\n\n");
    assert_eq!(suite.stdout(r"echo -n a b | cat"), "a b");
    assert_eq!(suite.stdout(r"echo -ne 'a\tb' | cat"), "a\tb");
}

#[test]
fn limits_reach_processes_and_end_with_the_test() {
    let suite = Fixture::new();
    assert_eq!(
        suite.stdout("ulimit -n 50; umask 027; sh -c 'ulimit -n; umask'"),
        "50\n0027\n"
    );
    assert_ne!(suite.stdout("sh -c 'ulimit -n'"), "50\n");
    suite.passes("RUN: ulimit -f 1024\nRUN: ! head -c 2000 /dev/zero > big");
    assert_eq!(suite.read("big").len(), 1024);
}

#[test]
fn cat_shows_nonprinting_bytes() {
    let suite = Fixture::new();
    suite.write("a", b"a\t\x01\x7f\x8a\xe9\n");
    assert_eq!(suite.stdout("cat -v a"), "a\t^A^?M-^JM-i\n");
}

#[test]
fn cat_appends_a_file_to_itself_once() {
    let line = "echo a > f && cat f >> f && cat < f >> f && cat f";
    assert_eq!(Fixture::new().stdout(line), "a\n".repeat(4));
}

#[test]
fn diff_prints_both_formats() {
    let suite = Fixture::new();
    let old = suite.write("old", "1\n2\n3\n4\n");
    let old = old.display();
    assert_eq!(
        suite.stdout(r"printf '1\nx\n3\n' | diff old -"),
        format!(
            "*** {old}\n--- -\n***************\n*** 1,4 ****\n  1\n! 2\n  3\n- 4\n--- 1,3 ----\n  1\n! x\n  3\n"
        )
    );
    assert_eq!(
        suite.stdout(r"printf '1\nx\n3\n' | diff -U0 old -"),
        format!("--- {old}\n+++ -\n@@ -2 +2 @@\n-2\n+x\n@@ -4 +3,0 @@\n-4\n")
    );
}

#[test]
fn diff_ignores_only_what_it_is_told_to() {
    let suite = Fixture::new();
    suite.write("old", "a b\n");
    for (new, option) in [
        ("a  b \n", "-b"),
        ("ab\n", "-w"),
        ("a b\r\n", "--strip-trailing-cr"),
        ("#\na b\n", "-I '#$'"),
    ] {
        suite.write("new", new);
        suite.passes(&format!("RUN: not diff old new && diff {option} old new"));
    }
    suite.write("new", "ab\n");
    suite.passes("RUN: not diff -b old new && not diff old missing");
}

#[test]
fn diff_compares_folders() {
    let suite = Fixture::new();
    for name in ["a/same", "b/same", "a/d/only", "b/d/e/f", "a/d/e"] {
        suite.write(name, "");
    }
    let report = suite
        .stdout("diff -r a b")
        .replace(suite.root.to_str().unwrap(), "");
    assert_eq!(
        report,
        "File /a/d/e is a regular empty file while file /b/d/e is a directory\nOnly in /a/d: only\n"
    );
}

#[test]
fn count_counts_line_ends() {
    let suite = Fixture::new();
    suite.passes("RUN: seq 3 | count 3\nRUN: echo -n a | count 0");
    suite.fails("RUN: seq 3 | count 2", "Expected 2 lines, got 3.");
}

#[test]
fn split_file_writes_each_part() {
    let suite = Fixture::new();
    suite.write("whole", "head\n;--- a\none\n//--- d/b\ntwo\n---\n#--- c");
    suite.passes(
        "RUN: touch out && split-file whole out && split-file --leading-lines whole padded",
    );
    let parts = ["out/a", "out/d/b", "out/c", "padded/a"].map(|name| suite.read(name));
    assert_eq!(parts, ["one\n", "two\n---\n", "", "\n\none\n"]);
    suite.write("twice", ";--- a\n;--- a\n");
    suite.fails(
        "RUN: split-file twice out",
        "twice:2: error: ';--- a' occurs more than once",
    );
}
