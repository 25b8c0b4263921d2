//! The report as one self-contained page.
//!
//! The overview and the lists are made here, where `maud` escapes them. The script draws the grids
//! and the diffs from [`PageData`], and sets only the text of elements.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::change::{MEASURES, Outcome, loss};
use super::grid::{Grid, LEGEND, Located};
use super::groups::{Choice, choose, group_errors};
use super::overview::{self, functions, known_measures, ranking, targets};
use super::page_data::PageData;
use super::{Error, Report};
use crate::lint::Finding;
use crate::text::{count, some_of};

const RANKED: usize = 9;
/// How many edits get a button in plain view, and how many get one at all.
const EDITS: [usize; 2] = [8, 1000];
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
const KEYS: [(&str, &str); 6] = [
    ("j k", "next, previous"),
    ("↑ ↓", "scroll"),
    ("f", "whole window"),
    ("x", "all lines"),
    ("/", "filter"),
    ("Esc", "close"),
];

pub fn page(report: &Report) -> String {
    let mut data = PageData::default();
    let [wrong_code, lost_checks, lint] = report.findings_by_heading();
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
                    (first_finding(wrong_code))
                    @for (index, (heading, grids)) in report.sections().enumerate() {
                        (section(&mut data, index, &heading, grids))
                    }
                    @for (caption, command) in report.commands() {
                        p.command { span { (caption) } code { (command) } }
                    }
                    (findings(lost_checks))
                    (list("Failures", group_errors(&report.errors).iter().map(|group| errors(group))))
                    (findings(lint))
                    @for (heading, notes) in report.coverage_by_heading() {
                        (list(heading, notes.iter().map(|note| html! { (note) })))
                    }
                    (list("Notes", report.notes.iter().map(|note| html! { (note) })))
                    @if let Some((heading, grids, command)) = report.untouched_section() {
                        (section(&mut data, report.sections().count(), heading, grids))
                        p.command { span { "Mend" } code { (command) } }
                    }
                }
                (pane())
                script #data type="application/json" { (PreEscaped(data.to_json())) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    markup.into_string()
}

fn section<'a>(data: &mut PageData<'a>, index: usize, heading: &str, grids: &'a [Grid]) -> Markup {
    grids.iter().for_each(|grid| data.add(index, grid));
    let mut by_rank = Vec::from_iter(Located::all(grids));
    by_rank.sort_by_cached_key(|it| it.change.rank());
    let all = || by_rank.iter().copied();
    let Choice { shown, rest, .. } = choose(grids, EDITS[0], 0);
    let groups = shown.iter().chain(&rest).filter(|group| group.is_edit());
    let buttons = groups.take(EDITS[1]).map(|group| {
        let title = group.title(&|text| html! { code { (text) } }.into_string());
        tag_button(data.tag_of(group), group.members.len(), PreEscaped(title))
    });
    let buttons = Vec::from_iter(buttons);
    let (first, more) = buttons.split_at(EDITS[0].min(buttons.len()));
    html! {
        section {
            h2 { (heading) " " small { (overview::extent(grids)) } }
            dl.overview {
                dt { "Functions" } dd { (some_of(&functions(all()), 5)) }
                dt { "Subtargets" } dd { (some_of(&targets(all()), 32)) }
                dt { "Net effect" } dd.effects {
                    @for effect in overview::effects(grids) {
                        span.worse[effect.loss() > 0].better[effect.loss() < 0] {
                            b { (effect.name()) } " " (effect)
                        }
                    }
                }
                dt { "Classes" } dd.tags {
                    @for (class, changes) in overview::classes(grids) {
                        (tag_button(data.tag(class.into()), changes, html! { (class) }))
                    }
                }
                @if !first.is_empty() {
                    dt { "Edits" } dd.tags {
                        @for button in first { (button) }
                        @if !more.is_empty() {
                            details { summary { (count(more.len(), "more edit")) } div.tags { @for button in more { (button) } } }
                        }
                    }
                }
            }
            (ranked(index, grids))
            p.legend { (LEGEND.map(|(_, meaning)| meaning).join(" · ")) }
            div.grids {}
        }
    }
}

fn tag_button(tag: usize, changes: usize, title: Markup) -> Markup {
    html! { button.tag data-tag=(tag) aria-pressed="false" { b { (changes) } " " (title) } }
}

/// The worst regressions and the best improvements, each of which leads to its diff.
fn ranked(section: usize, grids: &[Grid]) -> Markup {
    let mut entries = ranking(grids, RANKED);
    entries.retain(|entry| entry.first.change.outcome() != Outcome::Same);
    let measures = known_measures(&entries);
    html! {
        @if !entries.is_empty() {
            div.scroller { table.ranking {
                thead { tr { th {} th {} @for &index in &measures { th { (MEASURES[index]) } } th {} } }
                @for entry in &entries {
                    @let Located { grid, change } = entry.first;
                    @let id = format!("{section}:{}:{}:{}", grid.path, entry.first.column().line, change.function);
                    tr {
                        th { button.link.wrong[change.wrong] data-change=(id) { (change.function) } }
                        td.faint { (some_of(&entry.targets, 2)) }
                        @for &index in &measures {
                            @let (measure, loss) = (entry.measures[index], loss(index, entry.measures[index]));
                            td.worse[loss > 0].better[loss < 0] { (overview::show(measure).replace("->", "→")) }
                        }
                        td.faint { (grid.path) }
                    }
                }
            } }
        }
    }
}

/// Where the script shows the chosen change.
fn pane() -> Markup {
    html! {
        aside #pane hidden {
            div.bar {
                b #name {} span #about {} span #position {}
                button #previous { "Previous" }
                button #next { "Next" }
                button #expand aria-pressed="false" { "All lines" }
                button #full aria-pressed="false" { "Whole window" }
                button #close { "Close" }
            }
            div #diff tabindex="0" {}
        }
        footer #keys { @for (keys, meaning) in KEYS { span { kbd { (keys) } " " (meaning) } } }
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

fn findings((heading, findings): (&str, Vec<&Finding>)) -> Markup {
    list(heading, findings.into_iter().map(finding))
}

/// Folds all but the first away, so that the overview which follows stays on the first screen.
fn first_finding((heading, findings): (&str, Vec<&Finding>)) -> Markup {
    html! {
        @if let Some((first, others)) = findings.split_first() {
            section {
                h2 { (heading) " " small { (findings.len()) } }
                article.item { (finding(first)) }
                details hidden[others.is_empty()] {
                    summary { (count(others.len(), "more function")) }
                    @for other in others { article.item { (finding(other)) } }
                }
            }
        }
    }
}

fn finding(finding: &Finding) -> Markup {
    let Finding { source, span, .. } = finding;
    html! {
        h3 { span.path { (finding.place()) } " " (finding.message_in_one_line()) " " small { (finding.rule.name()) } }
        dl {
            dt { "line" } dd { (source[..span.start]) mark { (source[span.clone()]) } (source[span.end..]) }
            dt { "fix" } dd { (finding.fix) }
        }
    }
}
