//! The report as one self-contained page.
//!
//! All of the markup is made here, where `maud` escapes it; the script only moves and hides it.
//! Diffs wait in `<template>` elements, which cost no layout, and equal diffs share one. That keeps
//! a page with thousands of changes quick.

use std::collections::HashMap;
use std::ops::Range;
use std::ptr;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::change::{Change, ColumnState, Grid, LEGEND, totals};
use super::diff::{Block, Diff, changed_words};
use super::groups::{group_changes, group_errors};
use super::{Error, Report};
use crate::lint::Finding;
use crate::text::{count, some_of};

/// The most common kinds of change get a button each.
const GROUP_BUTTONS: usize = 8;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn page(report: &Report) -> String {
    let mut page = Page::default();
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "rlit: " (report.headline()) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { span.verdict.passed[report.passed] { (report.title()) } " " (report.headline()) }
                    span #shown role="status" {}
                    input #filter type="search" aria-label="Filter"
                        placeholder="Filter by function, subtarget, test or instruction";
                }
                main {
                    @for reason in &report.incomplete { p.incomplete { "Incomplete: " (reason) } }
                    @for note in &report.notes { p { (note) } }
                    @for (caption, command) in report.commands() {
                        p.command { span { (caption) } code { (command) } }
                    }
                    @for (heading, grids) in report.sections() { (page.section(&heading, grids)) }
                    (list("Failures", group_errors(&report.errors).iter().map(|group| errors(group))))
                    (list("Lint findings", report.findings.iter().map(finding)))
                }
                (pane())
                @for (index, diff) in page.diffs.iter().enumerate() {
                    template id={ "diff" (index) } { (side_by_side(diff)) }
                }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    markup.into_string()
}

/// The numbers by which cells refer to their diff and their group.
#[derive(Default)]
struct Page<'a> {
    diffs: Vec<&'a Diff>,
    diff_numbers: HashMap<&'a Diff, usize>,
    groups: usize,
    group_numbers: HashMap<*const Change, usize>,
}

impl<'a> Page<'a> {
    fn section(&mut self, heading: &str, grids: &'a [Grid]) -> Markup {
        let mut buttons = Vec::new();
        for group in group_changes(grids).iter().take(GROUP_BUTTONS) {
            self.groups += 1;
            let members = group
                .members
                .iter()
                .map(|member| ptr::from_ref(member.change));
            self.group_numbers
                .extend(members.map(|change| (change, self.groups)));
            let title = group.title(|text| html! { code { (text) } }.into_string());
            buttons.push(html! {
                button.group data-group=(self.groups) aria-pressed="false" {
                    b { (group.members.len()) "×" } " " (PreEscaped(title))
                }
            });
        }
        html! {
            section {
                h2 { (heading) " " small { (totals(grids)) } }
                p.legend { (LEGEND.map(|(_, meaning)| meaning).join(" · ")) }
                div.groups { @for button in buttons { (button) } }
                @for grid in grids { (self.grid(grid)) }
            }
        }
    }

    fn grid(&mut self, grid: &'a Grid) -> Markup {
        html! {
            article.grid {
                h3 { span.path { (grid.path) } " " small { (grid.describe()) } }
                @if let Some(remark) = grid.missed_by_filecheck() { p.legend { (remark) } }
                table {
                    thead { tr {
                        th {}
                        @for column in &grid.columns {
                            th scope="col" title={ "The RUN line at line " (column.line) } data-name=(column.name()) {
                                (column.target) small { (column.prefix) }
                            }
                        }
                    } }
                    tbody {
                        @for row in grid.rows() {
                            tr {
                                th scope="row" { (row.function) }
                                @for (cell, column) in row.cells.iter().zip(&grid.columns) {
                                    @match cell {
                                        Some(change) => td { (self.cell(change)) },
                                        None if column.state == ColumnState::Broken => td.broken { (column.blank()) },
                                        None => td { (column.blank()) },
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
    }

    fn cell(&mut self, change: &'a Change) -> Markup {
        let diff = *self.diff_numbers.entry(&change.diff).or_insert_with(|| {
            self.diffs.push(&change.diff);
            self.diffs.len() - 1
        });
        let group = self.group_numbers.get(&ptr::from_ref(change));
        html! {
            button.cell.longer[change.growth() > 0].shorter[change.growth() < 0]
                title=(change.describe()) data-diff=(diff) data-group=[group] data-line=(change.line) {
                (change.mark())
            }
        }
    }
}

/// Where the script shows the chosen change.
fn pane() -> Markup {
    html! {
        aside #pane hidden {
            div.bar {
                b #name {} span #about {}
                button #previous title="Previous change (k)" { "Previous" }
                button #next title="Next change (j)" { "Next" }
                button #close title="Close (Escape)" { "Close" }
            }
            div #diff {}
        }
    }
}

fn side_by_side(diff: &Diff) -> Markup {
    html! {
        table.diff {
            tr { th { "Before" } th { "After" } }
            @for block in &diff.0 {
                @match block {
                    Block::Same(lines) => @for line in lines { tr { td { (line) } td { (line) } } },
                    Block::Skipped(lines) => tr.skipped { td colspan="2" { (count(*lines, "unchanged line")) } },
                    Block::Changed { removed, added } => @for row in 0..removed.len().max(added.len()) {
                        (changed_row(removed.get(row), added.get(row)))
                    },
                }
            }
        }
    }
}

fn changed_row(old: Option<&String>, new: Option<&String>) -> Markup {
    let words = old.zip(new).map(|(old, new)| changed_words(old, new));
    let (from, to): (Vec<_>, Vec<_>) = words.into_iter().flatten().unzip();
    let side = |class: &str, line: Option<&String>, marks: &[Range<usize>]| match line {
        Some(line) => html! { td class=(class) { (marked(line, marks)) } },
        None => html! { td.absent {} },
    };
    html! { tr { (side("old", old, &from)) (side("new", new, &to)) } }
}

/// `text`, with the given ranges highlighted.
fn marked(text: &str, marks: &[Range<usize>]) -> Markup {
    let ends = [0].into_iter().chain(marks.iter().map(|mark| mark.end));
    html! {
        @for (start, mark) in ends.zip(marks) { (text[start..mark.start]) mark { (text[mark.clone()]) } }
        (text[marks.last().map_or(0, |mark| mark.end)..])
    }
}

fn list(heading: &str, items: impl ExactSizeIterator<Item = Markup>) -> Markup {
    html! {
        @if items.len() > 0 {
            section { h2 { (heading) " " small { (items.len()) } } @for item in items { article.item { (item) } } }
        }
    }
}

fn errors(group: &[&Error]) -> Markup {
    let others: Vec<String> = group[1..].iter().map(|error| error.place()).collect();
    html! {
        h3 { span.path { (group[0].place()) } " " (group[0].message) }
        dl {
            @for (caption, text) in group[0].details() { dt { (caption) } dd { (text) } }
            @if !others.is_empty() { dt { "also" } dd { (some_of(&others, others.len())) } }
        }
    }
}

fn finding(finding: &Finding) -> Markup {
    html! {
        h3 { span.path { (finding.place()) } " " (finding.message) " " small { (finding.rule.name()) } }
        dl {
            dt { "line" } dd { (marked(&finding.source, std::slice::from_ref(&finding.span))) }
            dt { "fix" } dd { (finding.fix) }
        }
    }
}
