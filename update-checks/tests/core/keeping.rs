//! What an update must leave in place, and when it must refuse.

use rlit_update_checks::{Output, Reading, Scope, Test};

use crate::fixture::*;

fn printed(instruction: &str) -> [String; 1] {
    [assembly(&[("f", instruction), ("g", "same")]) + "\t.size 8\n"]
}

fn generated() -> String {
    update(&llc_test(&[("", "A")], &["f", "g"]), &printed("old"))
}

/// Asserts that an update changes the instruction of `f`, and nothing else.
#[track_caller]
fn assert_kept(text: &str) {
    assert_eq!(
        update(text, &printed("new")),
        text.replace("    old\n", "    new\n")
    );
}

#[test]
fn comments_and_hand_written_checks_stay() {
    let text = generated()
        .replacen("\ndefine", "; A: .text\n\ndefine", 1)
        .replacen("{\n", "{\n; Why f matters.\n", 1)
        .replacen(
            "  ret void\n",
            "; A-NOT: scratch\n; OTHER: x\n  ret void\n; A: func_end\n",
            1,
        );
    assert_kept(&(text + "; A: .size 8\n"));
}

#[test]
fn what_follows_the_list_of_unused_prefixes_stays() {
    let old = update(&llc_test(&[("", "A,UNUSED")], &["f"]), &printed("old"));
    let text = update(
        &(old + "define void @g() {\n  ret void\n}\n"),
        &printed("old"),
    );
    assert_eq!(expected_instructions(&text, "g"), ["same"]);
    assert!(text.ends_with("; UNUSED: {{.*}}\n"));
}

#[test]
fn the_stub_of_a_prefix_that_is_no_longer_used_goes() {
    let old = update(&llc_test(&[("", "A,GONE")], &["f", "g"]), &printed("old"));
    assert_eq!(
        update(&old.replace(",GONE", ""), &printed("old")),
        generated()
    );
}

#[test]
fn a_disabled_region_stays() {
    let region = "; UTC_ARGS: --disable\ndefine void @g() {\n; A-LABEL: g:\n;\n; A: s_endpgm\n}\n; UTC_ARGS: --enable\n";
    assert_kept(&(update(&llc_test(&[("", "A")], &["f"]), &printed("old")) + region));
}

#[test]
fn the_checks_of_a_run_line_that_is_expected_to_fail_stay() {
    let text = generated()
        .replacen(
            "\n\n",
            "\n; RUN: not llc -bad < %s 2>&1 | FileCheck -check-prefix=ERR %s\n\n",
            1,
        )
        .replacen(
            "  ret void\n",
            "; ERR-LABEL: error\n; ERR-NEXT: in f\n  ret void\n",
            1,
        );
    assert_kept(&text);
}

#[test]
fn a_function_after_one_that_is_written_on_one_line_keeps_its_checks() {
    assert_kept(&generated().replacen("\ndefine", "\ndefine void @stub() { ret void }\ndefine", 1));
}

#[test]
fn a_hand_written_check_that_fails_stops_the_update() {
    let text = generated() + "; A: .size 16\n";
    let error = try_update(&text, &printed("new"), Scope::default()).unwrap_err();
    assert_eq!(error.line, Some(2));
    assert!(error.message.ends_with("A: .size 16"), "{error}");
}

#[test]
fn a_hand_written_check_gives_way_only_where_it_collides() {
    let kept = generated().replace("  ret void\n", "  ret void\n; A-NOT: scratch\n");
    let thinned = kept.replacen(
        "; A-NEXT:    s_endpgm\n  ret void\n; A-NOT: scratch\n",
        "; A: s_endpgm\n  ret void\n",
        1,
    );
    let (text, notes) = update_within(&thinned, &printed("old"), Scope::default());
    assert_eq!(text, kept.replacen("; A-NOT: scratch\n", "", 1));
    assert_eq!(
        notes,
        "generated checks replace the hand-written ones at line 8"
    );
}

#[test]
fn output_that_is_empty_or_cut_short_stops_the_update() {
    let cases = [
        (" \n".to_owned(), "printed nothing"),
        (assembly(&[("f", "new")]), "cannot find g in the output"),
    ];
    for (output, expected) in cases {
        let error = try_update(&generated(), &[output], Scope::default()).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
}

#[test]
fn a_function_that_opt_deletes_loses_its_checks_with_a_note() {
    let function = |name: &str| format!("define void @{name}() {{\n  ret void\n}}\n");
    let module = |names: &[&str]| {
        names
            .iter()
            .fold("source_filename = \"t\"\n".to_owned(), |all, n| {
                all + &function(n)
            })
    };
    let old = update(
        &format!("; RUN: opt -S %s | FileCheck %s\n{}", module(&["f", "g"])),
        &[module(&["f", "g"])],
    );
    let (text, notes) = update_within(&old, &[module(&["g"])], Scope::default());
    assert!(text.contains(&function("f")));
    assert_eq!(notes, "RUN line 2 no longer prints f");
}

#[test]
fn converting_replaces_the_hand_written_checks_and_says_so() {
    let bare = llc_test(&[("", "A")], &["f", "g"]).replace(&format!("{LLC_NOTE}\n"), "");
    let by_hand = bare.replace(
        "define void @f() {\n",
        "; A-LABEL: {{^}}f:\n; A: old\ndefine void @f() {\n; A: s_endpgm\n",
    );
    let (text, notes) = update_within(&by_hand, &printed("old"), Scope::default());
    assert_eq!(text, update(&bare, &printed("old")));
    assert!(
        notes.starts_with("the test was hand-written; it is now generated"),
        "{notes}"
    );
}

#[test]
fn line_ends_a_bom_and_stray_bytes_stay() {
    let saved = |text: &str| {
        [
            b"\xef\xbb\xbf",
            text.replace('\n', "\r\n").as_bytes(),
            b"; caf\xe9\r\n; unix\n",
        ]
        .concat()
    };
    let (old, [output]) = (saved(&generated()), printed("new"));
    let test = Test::read("t.ll".as_ref(), &old, Reading::default()).unwrap();
    let update = test.regenerate(
        &[Output {
            line: 2,
            bytes: output.as_bytes(),
        }],
        Scope::default(),
    );
    assert_eq!(
        update.unwrap().text,
        saved(&generated().replace("    old\n", "    new\n"))
    );
}

#[test]
fn a_stub_beside_hand_written_checks_of_mir_stays() {
    let text = format!(
        "{LLC_NOTE}\n; RUN: llc -run-pass=x %s | FileCheck %s\n; CHECK: RET\n\
         ;; NOTE: These prefixes are unused and the list is autogenerated. Do not add tests below this line:\n\
         ; CHECK: {{{{.*}}}}\n"
    );
    assert_eq!(update(&text, &["RET\n"]), text);
}
