//! Finds what became of each check in a list.

use rlit_filecheck::syntax::Kind;
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::checks::Check;
use super::pattern::Pattern;

/// How many new checks are tried for each old one that has changed.
const WINDOW: usize = 16;

/// What became of an old check. Numbers are places among the new checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    /// A new check asks for as much.
    Kept(usize),
    /// A new check asks for a part of it.
    Loosened(usize),
    /// Another check stands in its place, as it would if the compiler printed something else.
    Replaced(usize),
    /// It is gone from a chain of `-NEXT` lines, which says that its line is no longer printed.
    Closed,
    Gone,
}

impl Outcome {
    fn place(self) -> Option<usize> {
        match self {
            Self::Kept(place) | Self::Loosened(place) | Self::Replaced(place) => Some(place),
            Self::Closed | Self::Gone => None,
        }
    }
}

fn is_as_strict(new: Kind, old: Kind) -> bool {
    match (new, old) {
        (Kind::Count(new), Kind::Count(old)) => new >= old,
        (Kind::Not, _) | (_, Kind::Not) => new == old,
        (_, Kind::Dag) => true,
        (_, Kind::Plain) => new != Kind::Dag,
        _ => new == old,
    }
}

/// The outcome for each of the `old` checks, none of which is a `-NOT`.
pub(super) fn align(old: &[&Check], new: &[&Check]) -> Vec<Outcome> {
    let (old_keys, new_keys) = (keys(old), keys(new));
    let mut outcomes = vec![Outcome::Gone; old.len()];
    let mut is_free = Vec::from_iter(new.iter().map(|check| check.kind != Kind::Not));
    let mut hunks = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
        let (tag, olds, news) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            for (from, to) in olds.zip(news) {
                (outcomes[from], is_free[to]) = (Outcome::Kept(to), false);
            }
        } else {
            hunks.push((olds, news));
        }
    }
    let mut moved: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for to in (0..new.len()).rev().filter(|&to| is_free[to]) {
        moved.entry(&new_keys[to]).or_default().push(to);
    }
    for from in hunks.iter().flat_map(|(olds, _)| olds.clone()) {
        if let Some(to) = moved.get_mut(&old_keys[from]).and_then(Vec::pop) {
            (outcomes[from], is_free[to]) = (Outcome::Kept(to), false);
        }
    }

    // The likeliest successors are taken first, so that a weaker match can't use one up.
    type Rule = fn(&Check, &Check, usize) -> Option<Outcome>;
    let rules: [Rule; 4] = [
        |old, new, to| {
            (is_as_strict(new.kind, old.kind) && new.pattern.implies(&old.pattern))
                .then_some(Outcome::Kept(to))
        },
        |old, new, to| {
            (new.pattern.implies(&old.pattern) || new.pattern.loosens(&old.pattern))
                .then_some(Outcome::Loosened(to))
        },
        |old, new, to| {
            (is_as_strict(new.kind, old.kind) && new.pattern.wildcards() <= old.pattern.wildcards())
                .then_some(Outcome::Replaced(to))
        },
        |_, _, to| Some(Outcome::Loosened(to)),
    ];
    for (olds, news) in hunks {
        for rule in rules {
            for from in olds.clone() {
                if outcomes[from] != Outcome::Gone {
                    continue;
                }
                let mut candidates = news.clone().filter(|&to| is_free[to]).take(WINDOW);
                if let Some(outcome) = candidates.find_map(|to| rule(old[from], new[to], to)) {
                    outcomes[from] = outcome;
                    outcome
                        .place()
                        .into_iter()
                        .for_each(|to| is_free[to] = false);
                }
            }
        }
        let chain = new.get(news.start..=news.end);
        let is_closed = chain.is_some_and(|chain| chain.iter().all(|check| check.is_chained()));
        for from in olds
            .filter(|&from| outcomes[from] == Outcome::Gone)
            .collect::<Vec<_>>()
        {
            let before = from
                .checked_sub(1)
                .and_then(|before| outcomes[before].place());
            outcomes[from] = match before {
                Some(to)
                    if old[from].kind == Kind::Same
                        && new[to].pattern.implies(&old[from].pattern) =>
                {
                    Outcome::Kept(to)
                }
                _ if is_closed && old[from].kind != Kind::Same => Outcome::Closed,
                _ => Outcome::Gone,
            };
        }
    }
    outcomes
}

fn keys<'c>(
    checks: &[&'c Check],
) -> Vec<(Option<&'static str>, u32, Vec<super::pattern::Token<'c>>)> {
    let key = |check: &&'c Check| {
        let count = if let Kind::Count(count) = check.kind {
            count
        } else {
            0
        };
        (check.kind.suffix(), count, check.pattern.tokens())
    };
    checks.iter().map(key).collect()
}

/// Whether `banned` is still banned everywhere between the places that two old checks have now.
///
/// A `-NOT` guards only the gap between its neighbours, so a new check beside it halves its reach.
/// `was_chained` is whether the check after it was a `-NEXT` or the like. The guard may end at a
/// check that `starts_anew`, as that of a new function does.
pub(super) fn is_still_banned(
    banned: &Pattern,
    [before, after]: [&[Outcome]; 2],
    new: &[&Check],
    was_chained: bool,
    starts_anew: impl Fn(&Check) -> bool,
) -> bool {
    let start = before
        .iter()
        .rev()
        .find_map(|outcome| outcome.place())
        .map_or(0, |place| place + 1);
    let end = after
        .iter()
        .find_map(|outcome| outcome.place())
        .unwrap_or(new.len());
    let bans = |check: &Check| check.kind == Kind::Not && banned.implies(&check.pattern);
    let Some(between) = new.get(start..end) else {
        return new.iter().any(|check| bans(check));
    };
    let (mut is_guarded, mut has_ended) = (false, false);
    let mut in_group = start > 0 && new[start - 1].kind == Kind::Dag;
    for check in between.iter().chain(new.get(end)) {
        if check.kind == Kind::Not {
            (is_guarded, in_group) = (is_guarded || bans(check), false);
            continue;
        }
        // A `-NOT` that stood within a chain guarded the rest of a line.
        let is_next_line = matches!(check.kind, Kind::Next | Kind::Empty) && !was_chained;
        let has_no_gap = is_next_line || (in_group && check.kind == Kind::Dag);
        if !is_guarded && !has_no_gap {
            return false;
        }
        has_ended = starts_anew(check);
        if has_ended {
            break;
        }
        (is_guarded, in_group) = (false, check.kind == Kind::Dag);
    }
    has_ended || is_guarded || end < new.len()
}
