use std::path::Path;

use super::digest::Digest;
use super::github::Annotations;
use super::markdown::Markdown;
use super::*;

fn change(function: &str, column: usize, before: &str, after: &str) -> Change {
    let lines = |text: &str| text.split('/').map(String::from).collect::<Vec<_>>();
    Change::new(
        function.into(),
        column,
        10,
        Some(&lines(before)),
        Some(&lines(after)),
    )
}

fn grid(path: &str, changes: Vec<Change>) -> Grid {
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
        changes,
    }
}

fn report(stale: Vec<Grid>) -> Report {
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
        let after = move |n| format!("op{test}_{n} {}/", "v0, ".repeat(100)).repeat(30);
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

fn digest(report: &Report) -> String {
    anstream::adapter::strip_str(&Digest(report).to_string()).to_string()
}

fn annotations(report: &Report) -> String {
    let locate = &|path: &Path| format!("test/{}", path.display());
    Annotations { report, locate }.to_string()
}

#[test]
fn the_digest_has_a_table_and_one_diff_for_each_kind_of_change() {
    let expected = "
Failure digest

a.ll: 4 changes in 3 of 9 functions, under 2 of 2 RUN lines

           gfx9  gfx10
           GFX9  GFX10
  longer   .     +2
  renamed  ~     ~
  shorter  -1    .
  (+N, -N: instructions gained, lost; ~: changed, same count)

2 changes: `mul` became `mad`
  in renamed
  on gfx9, gfx10
  a.ll:10: renamed on gfx9 (GFX9), still 2 instructions
    - mul v0
    + mad v0
      ret

1 change: added `nop`
  a.ll:10: longer on gfx10 (GFX10), 1 -> 3 instructions
    + nop
    + nop
      ret

1 change: removed `wait`
  a.ll:10: shorter on gfx9 (GFX9), 2 -> 1 instruction
    - wait
      ret

Rerun:  rlit a.ll
";
    assert_eq!(digest(&small()), expected);
}

#[test]
fn changes_with_many_edits_are_grouped_by_their_opcodes() {
    let changes = vec![
        change("a", 0, "mad v0, v1/ret v0", "mul v3, v1/add v3, v3/ret v3"),
        change("b", 0, "mad v2, v2/ret v2", "mul v4, v2/add v5, v4/ret v5"),
        change("c", 0, "mad v0, v1, v2", "mad v3, v4, v5"),
    ];
    let digest = digest(&report(vec![grid("a.ll", changes)]));
    assert!(
        digest.contains("2 changes: fewer `mad`; more `add`, `mul`\n"),
        "{digest}"
    );
    assert!(digest.contains("1 change: the same opcodes, with other operands"));
}

#[test]
fn the_summary_puts_the_largest_regression_first() {
    let expected = "\
| `longer` | `a.ll` | `gfx10` | 1 | 3 | +2 |
| `renamed` | `a.ll` | `gfx9`, `gfx10` | 2 | 2 | 0 |
| `shorter` | `a.ll` | `gfx9` | 2 | 1 | -1 |
";
    let summary = Markdown(&small()).to_string();
    assert!(summary.contains(expected), "{summary}");
}

#[test]
fn thousands_of_failures_stay_within_what_people_and_github_read() {
    let report = large();
    assert!(digest(&report).lines().count() < 220);
    assert!(Markdown(&report).to_string().len() < 65_536);
    let annotations = annotations(&report);
    assert_eq!(annotations.matches("::error file=").count(), 10);
    assert!(annotations.contains("::error 0") && annotations.contains("5490 more problems"));
    assert_eq!(html::page(&report).matches("data-diff=").count(), 5000);
}

#[test]
fn text_from_tests_stays_text() {
    let hostile = "</template><script>x</script> ``` | @someone %0A";
    let report = report(vec![grid(
        "a,b: c.ll",
        vec![change(hostile, 0, "ret", &hostile.replace('/', ""))],
    )]);

    let page = html::page(&report);
    assert_eq!(page.matches("<script").count(), 1);
    assert_eq!(page.matches("</template>").count(), 1);

    let summary = Markdown(&report).to_string();
    assert!(summary.contains(&format!("| ```` {} ```` |", hostile.replace('|', "\\|"))));
    assert!(summary.contains("\n````diff\n"));

    let annotations = annotations(&report);
    assert_eq!(annotations.lines().count(), 1);
    assert!(annotations.starts_with("::error file=test/a%2Cb%3A c.ll,line=10,"));
    assert!(annotations.contains("%250A"));
}
