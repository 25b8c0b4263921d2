//! Adds prefixes to RUN lines that would otherwise be left without checks for some function.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rlit_filecheck::syntax::Kind;
use rlit_tool::triple;

use super::sharing::Sharing;
use crate::test::source::Writer;
use crate::text::{is_word, without_trailing_digits};
use crate::{Error, Run, Test};

/// RUN lines that print one function alike, and have no prefix to hold its checks.
pub(crate) struct Need {
    pub function: String,
    pub runs: Vec<usize>,
}

#[derive(Clone)]
pub(crate) struct NewPrefix {
    pub name: String,
    pub runs: Vec<usize>,
    /// The functions that made it necessary.
    pub functions: Vec<String>,
}

/// The prefixes of the RUN lines `runs`, with as many more as it takes for `needs` to find none.
pub(super) fn until_enough(
    test: &Test,
    runs: &[usize],
    needs: impl Fn(&Sharing) -> Vec<Need>,
) -> (Sharing, Vec<NewPrefix>) {
    let list = |&run: &usize| (run, test.runs[run].prefixes.clone());
    let mut lists: Vec<_> = runs.iter().map(list).collect();
    let mut added = Vec::new();
    // A new prefix can draw a RUN line away from an old one, and so leave another in need. That
    // ends at the latest when each RUN line has a prefix to itself.
    loop {
        let sharing = Sharing::new(&lists, test.format.prefers_shared_prefixes());
        let needs = needs(&sharing);
        if needs.is_empty() {
            return (sharing, added);
        }
        for prefix in choose(test, &sharing, &needs) {
            for (_, names) in lists
                .iter_mut()
                .filter(|list| prefix.runs.contains(&list.0))
            {
                names.push(prefix.name.clone());
            }
            added.push(prefix);
        }
    }
}

/// The fewest prefixes that meet `needs` with at most one more on each RUN line: one for each set
/// of RUN lines that no need tells apart.
fn choose(test: &Test, sharing: &Sharing, needs: &[Need]) -> Vec<NewPrefix> {
    let mut needs_by_run = BTreeMap::<usize, Vec<usize>>::new();
    for (index, need) in needs.iter().enumerate() {
        need.runs
            .iter()
            .for_each(|&run| needs_by_run.entry(run).or_default().push(index));
    }
    let runs: Vec<usize> = needs_by_run.keys().copied().collect();
    let are_alike = |runs: &[usize]| {
        // A prefix for just these RUN lines that exists already has not helped.
        let exists = sharing.prefixes.iter().any(|prefix| prefix.runs == runs);
        !exists
            && runs
                .iter()
                .all(|run| needs_by_run[run] == needs_by_run[&runs[0]])
    };
    let mut chosen: Vec<NewPrefix> = Vec::new();
    for runs in super::sharing::agreeing(&runs, are_alike) {
        let is_free = |name: &String| {
            let is_in_file = [":", "-", ","]
                .iter()
                .any(|end| test.source.text().contains(&format!("{name}{end}")));
            let mut taken = sharing
                .prefixes
                .iter()
                .map(|p| &p.name)
                .chain(chosen.iter().map(|p| &p.name));
            !is_in_file && is_legal(name) && !taken.any(|taken| taken == name)
        };
        let name = names(test, sharing, &runs)
            .find(is_free)
            .expect("the numbers do not run out");
        let functions = needs_by_run[&runs[0]]
            .iter()
            .map(|&need| needs[need].function.clone());
        chosen.push(NewPrefix {
            name,
            functions: functions.collect(),
            runs,
        });
    }
    chosen
}

/// Whether neither FileCheck nor lit would take the end of `name` for something else.
fn is_legal(name: &str) -> bool {
    let last = name.rsplit('-').next().unwrap_or(name);
    let is_directive = Kind::SUFFIXES.iter().any(|(suffix, _)| last == *suffix);
    !is_directive && !name.contains("-COUNT") && !crate::names::ends_like_lit_keyword(name)
}

/// Names for a prefix of `group`, best first. They say how its RUN lines differ from the others
/// that use their most specific prefix.
fn names<'a>(
    test: &'a Test,
    sharing: &'a Sharing,
    group: &'a [usize],
) -> impl Iterator<Item = String> {
    let of_first = sharing
        .prefixes
        .iter()
        .rev()
        .filter(|prefix| prefix.runs.contains(&group[0]));
    let base = of_first
        .min_by_key(|prefix| prefix.runs.len())
        .expect("a RUN line has a prefix");
    let features_of = |&run: &usize| features(&test.runs[run]);
    let rivals: Vec<_> = base
        .runs
        .iter()
        .filter(|run| !group.contains(run))
        .map(features_of)
        .collect();
    let members: Vec<_> = group.iter().map(features_of).collect();
    let count = |lists: &[Vec<Feature>], wanted: &Feature| {
        lists.iter().filter(|list| list.contains(wanted)).count()
    };
    let mut own: Vec<&Feature> = members[0]
        .iter()
        .filter(|t| count(&members, t) == members.len())
        .collect();
    own.retain(|t| count(&rivals, t) < rivals.len());
    own.sort_by_key(|t| (count(&rivals, t), !t.is_processor));
    let mut names = Vec::new();
    for own in own {
        names.extend(own.is_processor.then(|| own.word.clone()));
        names.push(format!("{}-{}", base.name, own.word));
    }
    let mut lacking = rivals.iter().flatten().filter(|t| count(&members, t) == 0);
    names.extend(
        lacking
            .next()
            .map(|lacked| match lacked.word.strip_prefix("NO-") {
                _ if lacked.has_value => format!("{}-DEFAULT", base.name),
                Some(feature) => format!("{}-{feature}", base.name),
                None => format!("{}-NO-{}", base.name, lacked.word),
            }),
    );
    names
        .into_iter()
        .chain((1..).map(|number| format!("{}-{number}", base.name)))
}

/// One option of a compiler, as a word that can be part of a prefix.
#[derive(PartialEq)]
struct Feature {
    word: String,
    is_processor: bool,
    /// It is one of several choices, not a switch.
    has_value: bool,
}

fn features(run: &Run) -> Vec<Feature> {
    let mut features = Vec::new();
    for option in run.command.iter().filter_map(|word| word.strip_prefix('-')) {
        let option = option.trim_start_matches('-');
        let (name, mut value) = option.split_once('=').unwrap_or((option, ""));
        if let Some(processor) = triple::processor(value).filter(|_| name == "mtriple") {
            let word = capitals(&processor);
            features.push(Feature {
                word,
                is_processor: true,
                has_value: true,
            });
            value = value.split_once('-').map_or("", |(_, rest)| rest);
        }
        let feature = |feature: &str| match feature.strip_prefix('-') {
            Some(feature) => format!("no-{feature}"),
            None => feature.to_owned(),
        };
        let (words, has_value): (Vec<String>, bool) = match (name, value) {
            ("mattr", _) => (value.split(',').map(feature).collect(), false),
            ("mtriple" | "march", _) => (value.split('-').map(String::from).collect(), true),
            // LLVM's tests name its two instruction selectors this way.
            ("global-isel", "0" | "false") => (vec!["sdag".into()], true),
            ("global-isel", _) => (vec!["gisel".into()], true),
            (_, "0" | "false") => (vec![format!("no-{name}")], false),
            (_, "" | "1" | "true") => (vec![name.to_owned()], without_trailing_digits(name) == "O"),
            _ if value.starts_with(char::is_alphabetic) => (vec![value.to_owned()], true),
            _ => (vec![option.to_owned()], true),
        };
        features.extend(
            words
                .iter()
                .map(|word| capitals(word))
                .filter(|w| !w.is_empty())
                .map(|word| Feature {
                    is_processor: name == "mcpu" && word.starts_with(char::is_alphabetic),
                    has_value,
                    word,
                }),
        );
    }
    features
}

/// The first few words of `text`, in capitals and joined by hyphens.
fn capitals(text: &str) -> String {
    let words = text.split(|c: char| !u8::try_from(c).is_ok_and(is_word));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).take(5).collect();
    words.join("-").to_ascii_uppercase()
}

/// By index, the lines of the test that gain some of the prefixes `added`.
pub(super) fn edited_run_lines(
    test: &Test,
    writer: &Writer,
    added: &[NewPrefix],
) -> Result<BTreeMap<usize, Vec<u8>>, Error> {
    let mut names = BTreeMap::<usize, Vec<&str>>::new();
    for prefix in added {
        for &run in &prefix.runs {
            names.entry(run).or_default().push(&prefix.name);
        }
    }
    let edit = |(&run, names): (&usize, &Vec<&str>)| edit_run_line(writer, &test.runs[run], names);
    names.iter().map(edit).collect()
}

/// The line of `run` that has its FileCheck options, by index, with `names` added to its prefixes.
fn edit_run_line(writer: &Writer, run: &Run, names: &[&str]) -> Result<(usize, Vec<u8>), Error> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?-u)FileCheck[^\s\\]*|(-check-prefix)(?:es)?([= ]+[\w,%{}-]*[\w}])";
        Regex::new(pattern).expect("a valid regex")
    });
    let names = names.join(",");
    let last_on = |index| Some((index, PLACE.captures_iter(writer.old(index)).last()?));
    let Some((index, found)) = (run.line - 1..run.last_line).rev().find_map(last_on) else {
        let message = format!(
            "this RUN line needs the new prefix {names}, but its FileCheck command comes from a \
             substitution; add the prefix there"
        );
        return Err(Error::at(run.line, message));
    };
    let (line, whole) = (writer.old(index), found.get_match());
    let replacement = match found.get(1) {
        Some(_) => [&found[1], b"es", &found[2], b",", names.as_bytes()].concat(),
        None => {
            let default = if run.filecheck.check_prefixes.is_empty() {
                "CHECK,"
            } else {
                ""
            };
            [
                whole.as_bytes(),
                format!(" --check-prefixes={default}{names}").as_bytes(),
            ]
            .concat()
        }
    };
    Ok((
        index,
        [&line[..whole.start()], &replacement, &line[whole.end()..]].concat(),
    ))
}
