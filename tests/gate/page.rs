//! `report.html` in a real browser.

use serde_json::json;

use crate::backend::*;
use crate::base::committed;
use crate::browser::{Browser, ENTER, ESCAPE, PAGE_DOWN};
use crate::fixture::eventually;

const PAGE: &str = "out/report.html";

/// A generated test of `functions` functions under eight RUN lines, with checks that are `body`.
/// Each has a call, so the emulator skips it.
fn generated(functions: usize, body: &str) -> String {
    let mut text = String::from_iter(MUL.lines().take(9).map(|line| format!("{line}\n")));
    text = text.replace("-check-prefixes=", "-check-prefixes=ALL,");
    let checks = String::from_iter(body.lines().map(|line| format!("; ALL-NEXT:    {line}\n")));
    for index in 0..functions {
        text += &format!(
            "define void @f{index}() {{\n; ALL-LABEL: f{index}:\n; ALL:       ; %bb.0:\n{checks}  call void @g()\n  ret void\n}}\n"
        );
    }
    text
}

#[test]
fn a_failing_report_opens_on_its_overview_and_keeps_its_place_in_the_address() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let suite = suite_of(&[("mul.t", &MUL), ("<img src=x>.t", "RUN: false")]);
    change_compiler(&suite, RENAME);
    suite.run("--report-dir out -Dllc=./changed .").exits(1);
    browser.open(&suite.path(PAGE));

    assert!(browser.text("h1").starts_with("Failed 2 of 2 tests failed"));
    let overview = browser.text(".overview");
    for expected in [
        "word, pair",
        "gfx700, gfx801",
        "instructions as many as before",
        "16 v_mul_lo_u32 became",
    ] {
        assert!(overview.contains(expected), "{overview}");
    }
    let is_in_view =
        "$('main').scrollTop == 0 && $('.overview').getBoundingClientRect().bottom < innerHeight";
    assert_eq!(browser.eval(is_in_view), true);
    assert!(browser.text(".item").contains("<img src=x>.t"));
    assert!(browser.text("#keys").contains("j k next, previous"));

    browser.press("jjjk");
    assert_eq!(
        [browser.text("#name"), browser.text("#position")],
        ["word on gfx801 (GFX8)", "2 of 16"]
    );
    browser.post("/back", json!({}));
    assert_eq!(browser.text("#position"), "3 of 16");

    browser.press(&format!("/pair gfx11{ENTER}j"));
    let place = || {
        [
            browser.text("#name"),
            browser.text("#position"),
            browser.text("#shown"),
        ]
    };
    let expected = [
        "pair on gfx1100 (GFX11-FAKE16)",
        "2 of 2",
        "2 of 16 changes",
    ];
    assert_eq!(place(), expected);
    browser.click("$('.cell')");
    assert_eq!(place(), expected, "a cell that is filtered out was chosen");
    browser.post("/refresh", json!({}));
    assert_eq!(place(), expected);
    assert_eq!(browser.eval("$('#filter').value"), "pair gfx11");

    browser.press(ESCAPE);
    assert_eq!(browser.text("#pane"), "");
    browser.assert_no_errors();
}

#[test]
fn a_passing_report_and_one_against_a_base_with_a_long_diff() {
    let body = |constant| {
        format!(
            "{0}s_movk_i32 s0, {constant}\ns_movk_i32 s1, {constant}0\n{0}s_endpgm",
            "v_not_b32 v0, v0\n".repeat(60)
        )
    };
    let files = [("mul.t", &**MUL), ("long.ll", &generated(1, &body("0x11")))];
    let (Some(suite), Some(browser)) = (committed(&files), Browser::start()) else {
        return;
    };
    suite.run("--gate --base main --report-dir out .").exits(0);
    browser.open(&suite.path(PAGE));
    browser.press("jf/");
    assert_eq!(
        [browser.text("h1"), browser.text("#pane")],
        ["Passed 1 test, none failed", ""]
    );

    suite.write("long.ll", generated(1, &body("0x22")));
    suite
        .run("--review --base main --report-dir out .")
        .exits(0);
    browser.open(&suite.path(PAGE));
    assert!(browser.text("h2").starts_with("Checks updated since main"));
    browser.press("jf");
    assert_eq!(
        browser.eval("$('#diff').clientHeight > 0.8 * innerHeight"),
        true
    );

    browser.drag("$('.changed .new')", "$$('.new').at(-1)");
    let selection = browser.eval("getSelection().toString()").to_string();
    assert!(
        selection.contains("0x220") && !selection.contains("0x11"),
        "{selection}"
    );

    let rows = || browser.eval("$$('.diff .new').length");
    assert_eq!(rows(), 8);
    browser.click("$('.folded button')");
    assert_eq!(rows(), 66);
    browser.press("x");
    assert_eq!(rows(), 124);
    browser.press(PAGE_DOWN);
    eventually(
        || browser.eval("$('#diff').scrollTop > 0") == true,
        "the diff to scroll",
    );

    let is_one_column = "$('.changed .old').offsetLeft == $('.changed .new').offsetLeft";
    assert_eq!(browser.eval(is_one_column), false);
    browser.resize(500, 600);
    assert_eq!(browser.eval(is_one_column), true);
    browser.assert_no_errors();
}

#[test]
fn a_report_of_48_000_changes_draws_only_a_part_and_reaches_all() {
    let old = generated(6000, "s_nop 0\ns_endpgm");
    let (Some(suite), Some(browser)) = (committed(&[("many.ll", &old)]), Browser::start()) else {
        return;
    };
    suite.write("many.ll", old.replace("s_nop 0", "s_nop 1"));
    suite
        .run("--review --base main --report-dir out .")
        .exits(0);
    browser.open(&suite.path(PAGE));
    assert_eq!(browser.eval("$$('*').length < 10000"), true);

    browser.click("$$('.pager button')[1]");
    assert!(
        browser
            .text(".pager")
            .contains("Functions 201 to 400 of 6000")
    );
    browser.press(&format!("/f5999 gfx1250{ENTER}"));
    assert_eq!(browser.text("#name"), "f5999 on gfx1250 (GFX1250)");
    browser.eval("($('#filter').value = '', $('#filter').dispatchEvent(new Event('input')))");
    assert_eq!(browser.text("#position"), "48000 of 48000");
    assert_eq!(
        browser.eval("$('.chosen').closest('tr').cells[0].innerText"),
        "f5999"
    );
    browser.assert_no_errors();
}
