use std::path::Path;

use super::digest::Digest;
use super::github::Annotations;
use super::markdown::Markdown;
use super::*;
use crate::classify::{Difference, Language, Versions};

/// Lines are set apart by `/`.
pub fn change(function: &str, column: usize, before: &str, after: &str) -> Change {
    let lines = |text: &str| text.split('/').map(String::from).collect();
    let difference = Difference::new(Versions {
        before: lines(before),
        after: lines(after),
        language: Language::Assembly,
        definition: "define i32 @f() {",
        target: "gfx900",
        is_whole: true,
    });
    Change {
        function: function.into(),
        column,
        definition: 0,
        start: 10,
        line: 10,
        kind: Kind::Changed,
        wrong: false,
        resources: difference.resources("gfx900", &[]),
        difference: difference.into(),
    }
}

pub fn grid(path: &str, changes: Vec<Change>) -> Grid {
    let column = |(line, name): (usize, &str)| Column {
        line,
        target: name.to_lowercase(),
        prefix: name.into(),
        state: ColumnState::Failed,
        saved: None,
    };
    let columns = [(2, "GFX9"), (3, "GFX10")].map(column).into();
    Grid {
        test: path.into(),
        path: path.into(),
        functions: 9,
        columns,
        has_run: true,
        changes,
    }
}

pub fn report(stale: Vec<Grid>) -> Report {
    Report {
        stale,
        rerun: Some("rlit a.ll".into()),
        ..Report::default()
    }
}

fn small() -> Report {
    report(vec![grid(
        "a.ll",
        vec![
            change("renamed", 0, "mul v0/ret", "mad v0/ret"),
            change("renamed", 1, "mul v1/ret", "mad v1/ret"),
            change("shorter", 0, "wait/ret", "ret"),
            change("longer", 1, "ret", "nop/nop/ret"),
        ],
    )])
}

/// 5,000 changes and 500 errors, no two alike.
fn large() -> Report {
    let changes = |test| {
        let after = move |n| format!("op{test}_{n} {}/", "v0, ".repeat(40)).repeat(12);
        (0..50).map(move |n| change(&format!("f{n}"), n % 2, "ret", &after(n)))
    };
    let error = |n| Error {
        message: format!("error {n}"),
        ..Error::default()
    };
    Report {
        errors: (0..500).map(error).collect(),
        ..report(
            (0..100)
                .map(|test| grid(&format!("{test}.ll"), changes(test).collect()))
                .collect(),
        )
    }
}

pub fn digest(report: &Report) -> String {
    anstream::adapter::strip_str(&Digest::of_failures(report).to_string()).to_string()
}

fn annotations(report: &Report) -> String {
    let locate = &|path: &Path| format!("test/{}", path.display());
    Annotations { report, locate }.to_string()
}

#[test]
fn the_digest_has_a_table_and_one_diff_for_each_kind_of_change() {
    let expected = "
Failure digest

4 changes in 3 functions of 1 test
       4  instructions gained, lost or replaced
  instructions: +1 (more in 1, fewer in 1)

a.ll: 4 changes in 3 of 9 functions, under 2 of 2 RUN lines

           gfx9  gfx10
           GFX9  GFX10
  longer   .     +2
  shorter  -1    .
  renamed  ~     ~
  (+N, -N: instructions gained, lost; ~: changed, same count)

2 changes: `mul` became `mad`
  in renamed; on gfx9, gfx10
  a.ll:10: renamed on gfx9 (GFX9), still 2 instructions
    - mul v0
    + mad v0
      ret

1 change: more `nop`
  a.ll:10: longer on gfx10 (GFX10), 1 -> 3 instructions
    + nop
    + nop
      ret

1 change: fewer `wait`
  a.ll:10: shorter on gfx9 (GFX9), 2 -> 1 instruction
    - wait
      ret

Rerun:  rlit a.ll
";
    assert_eq!(digest(&small()), expected);
}

#[test]
fn regressions_come_first_then_improvements_and_what_costs_nothing_last() {
    let report = report(vec![grid(
        "a.ll",
        vec![
            change("level", 0, "v_not_b32 v0, v0", "v_bfrev_b32 v0, v0"),
            change("shorter", 0, "s_nop 0/s_endpgm", "s_endpgm"),
            change("longer", 0, "s_endpgm", "s_nop 0/s_endpgm"),
            change(
                "crowded",
                0,
                "v_not_b32 v23, v0/s_nop 0",
                "v_not_b32 v24, v0",
            ),
        ],
    )]);
    let expected = "\
| Function | Test | Subtargets | Before | After | Change | VGPRs | waits | occupancy |
|---|---|---|--:|--:|--:|--:|--:|--:|
| `crowded` | `a.ll` | `gfx9` | 2 | 1 | -1 | 24 -> 25 | 1 -> 0 | **10 -> 9** |
| `longer` | `a.ll` | `gfx9` | 1 | 2 | +1 | . | 0 -> 1 | . |
| `shorter` | `a.ll` | `gfx9` | 2 | 1 | -1 | . | 1 -> 0 | . |
| `level` | `a.ll` | `gfx9` | 1 | 1 | 0 | . | . | . |
";
    let summary = Markdown(&report).to_string();
    assert!(summary.contains(expected), "{summary}");
    assert!(digest(&report).contains("occupancy: DROPS in 1"));
}

#[test]
fn an_edit_is_placed_at_its_own_line_and_not_at_the_first_renaming() {
    let [before, after] = [
        "v_not_b32 v1, v0/v_not_b32 v2, v1/v_xor_b32 v0, 5, v2",
        "v_not_b32 v3, v0/v_not_b32 v2, v3/v_xor_b32 v0, 6, v2",
    ];
    let digest = digest(&report(vec![grid(
        "a.ll",
        vec![change("f", 0, before, after)],
    )]));
    assert!(
        digest.contains("1 change: `5` became `6`\n  a.ll:12: f on"),
        "{digest}"
    );
}

#[test]
fn the_changed_end_of_a_long_line_is_shown() {
    let line = |last| format!("op {}{last}", "r0, ".repeat(200));
    let report = report(vec![grid(
        "a.ll",
        vec![change("f", 0, &line("r1"), &line("r2"))],
    )]);
    for text in [
        digest(&report),
        Markdown(&report).to_string(),
        annotations(&report),
    ] {
        assert!(text.contains("r0, r1") && text.contains("r0, r2"), "{text}");
        assert!(!text.contains(&"r0, ".repeat(30)), "{text}");
    }
}

#[test]
fn thousands_of_failures_stay_within_what_people_and_github_read() {
    let report = large();
    assert!(digest(&report).lines().count() <= 150);
    assert!(Markdown(&report).to_string().len() < 65_536);
    let annotations = annotations(&report);
    assert_eq!(annotations.matches("::error file=").count(), 10);
    assert!(annotations.contains("::error 0") && annotations.contains("5490 more problems"));
}

#[test]
fn text_from_tests_stays_text() {
    let hostile = "</template><script>x</script> ``` | @someone %0A";
    let report = report(vec![grid(
        "a,b: c.ll",
        vec![change(hostile, 0, "ret", &hostile.replace('/', ""))],
    )]);

    let page = html::page(&report);
    assert_eq!(page.matches("<script").count(), 2);
    assert!(!page.contains("</template>"));

    let summary = Markdown(&report).to_string();
    assert!(summary.contains(&format!("| ```` {} ```` |", hostile.replace('|', "\\|"))));
    assert!(summary.contains("\n````diff\n"));

    let annotations = annotations(&report);
    assert_eq!(annotations.lines().count(), 1);
    assert!(annotations.starts_with("::error file=test/a%2Cb%3A c.ll,line=10,"));
    assert!(annotations.contains("%250A"));
}
