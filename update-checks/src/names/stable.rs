//! Keeps variable names across an update, so that the diff shows only what changed.
//!
//! Old and new lines are aligned with their variables blanked out. Each aligned pair proposes that
//! its new variables take its old names. The largest set of proposals that agree is adopted, which
//! makes more lines distinct, and the stretches between the adopted pairs are aligned in turn.
//!
//! Ties are broken as LLVM's script breaks them, or the two would keep renaming each other's output.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::text::{token, without_trailing_digits};

/// Stands for a variable in a template.
pub(super) const HOLE: char = '\0';

/// How many lines are looked at for one function, about a second's work. Where nearly all lines are
/// alike, each round settles only one pair; this still finishes a function of 5,000 such lines.
/// Past it, the names that are left follow the values.
const MAX_LINES_VISITED: usize = 25_000_000;

pub(crate) struct Line<'a> {
    pub template: String,
    /// One for each hole.
    pub names: Vec<&'a str>,
}

impl<'a> Line<'a> {
    /// Reads an old check's pattern.
    pub fn parse(mut pattern: &'a str) -> Self {
        let (mut template, mut names) = (String::with_capacity(pattern.len()), Vec::new());
        while let Some((before, name, mut after)) = next_variable(pattern) {
            if before.is_empty() {
                after = after.strip_prefix(':').unwrap_or(after);
            }
            template.push_str(before.strip_suffix("label %").unwrap_or(before));
            template.push(HOLE);
            names.push(name);
            pattern = after;
        }
        template.push_str(pattern);
        Self { template, names }
    }
}

/// Splits at the first variable. The definitions of globals, whose regexes hold a `]`, don't count.
fn next_variable(pattern: &str) -> Option<(&str, &str, &str)> {
    memchr::memchr_iter(b'[', pattern.as_bytes()).find_map(|start| {
        let is_in_name =
            |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
        let (name, mut rest) = token(pattern[start..].strip_prefix("[[")?, is_in_name)?;
        if rest.starts_with(':') {
            rest = &rest[rest.find(']')?..];
        }
        Some((&pattern[..start], name, rest.strip_prefix("]]")?))
    })
}

/// The names in `new` that should change, and to what. `is_fixed` names keep their meaning.
pub(crate) fn rename(
    old: &[Line],
    new: &[Line],
    is_fixed: &dyn Fn(&str) -> bool,
) -> FxHashMap<String, String> {
    let (mut templates, mut names) = (Interner::default(), Interner::default());
    // New lines go first, so that new names are numbered in order of appearance.
    let new_lines = intern(new, &mut templates, &mut names);
    let new_count = names.texts.len();
    let old_lines = intern(old, &mut templates, &mut names);
    let is_taken: Vec<bool> = names.texts.iter().map(|name| is_fixed(name)).collect();
    let mut renaming = Renaming {
        old: old_lines,
        new: new_lines,
        adopted: (0..new_count)
            .map(|name| is_taken[name].then_some(name))
            .collect(),
        is_taken,
    };
    let mut stretches = vec![(0..old.len(), 0..new.len())];
    let mut visited = 0;
    while let Some((mut old, mut new)) = stretches.pop().filter(|_| visited <= MAX_LINES_VISITED) {
        visited += old.len() + new.len();
        let pairs = renaming.adopt_within(old.clone(), new.clone());
        if !pairs.is_empty() {
            for (old_line, new_line) in pairs.into_iter().rev() {
                stretches.push((old_line + 1..old.end, new_line + 1..new.end));
                (old.end, new.end) = (old_line, new_line);
            }
            stretches.push((old, new));
        }
    }
    renaming.finish(&names, is_fixed)
}

/// A name or a template, by number.
type Id = usize;
/// The indices of an old line and a new one.
type Pair = (usize, usize);

#[derive(Default)]
struct Interner<'a> {
    ids: FxHashMap<&'a str, Id>,
    texts: Vec<&'a str>,
}

impl<'a> Interner<'a> {
    fn id(&mut self, text: &'a str) -> Id {
        *self.ids.entry(text).or_insert_with(|| {
            self.texts.push(text);
            self.texts.len() - 1
        })
    }
}

fn intern<'a>(
    lines: &'a [Line],
    templates: &mut Interner<'a>,
    names: &mut Interner<'a>,
) -> Vec<(Id, Vec<Id>)> {
    let ids = |line: &'a Line| {
        let names = line.names.iter().map(|name| names.id(name)).collect();
        (templates.id(line.template.trim_ascii()), names)
    };
    lines.iter().map(ids).collect()
}

struct Renaming {
    old: Vec<(Id, Vec<Id>)>,
    new: Vec<(Id, Vec<Id>)>,
    /// The name that each new name has been given.
    adopted: Vec<Option<Id>>,
    /// Whether each name has been given out.
    is_taken: Vec<bool>,
}

/// Proposals that agree with each other.
#[derive(Default)]
struct Party {
    pairs: Vec<Pair>,
    old_by_new: FxHashMap<Id, Id>,
    new_by_old: FxHashMap<Id, Id>,
}

impl Party {
    fn allows(&self, (old, new): (Id, Id)) -> bool {
        self.old_by_new
            .get(&new)
            .map_or(!self.new_by_old.contains_key(&old), |&had| had == old)
    }

    fn add(&mut self, (old, new): (Id, Id)) {
        self.old_by_new.insert(new, old);
        self.new_by_old.insert(old, new);
    }
}

impl Renaming {
    /// Adopts names within one stretch, and returns the pairs of lines that now read the same.
    fn adopt_within(&mut self, old: Range<usize>, new: Range<usize>) -> Vec<Pair> {
        if old.is_empty() || new.is_empty() {
            return Vec::new();
        }
        let key = |(template, names): &(Id, Vec<Id>), settled: &dyn Fn(Id) -> Option<Id>| {
            (
                *template,
                names.iter().map(|&name| settled(name)).collect::<Vec<_>>(),
            )
        };
        let old_keys = old
            .clone()
            .map(|i| key(&self.old[i], &|n| self.is_taken[n].then_some(n)));
        let new_keys = new.clone().map(|i| key(&self.new[i], &|n| self.adopted[n]));
        let mut parties: Vec<Party> = Vec::new();
        for (old_offset, new_offset) in align(old_keys, new_keys) {
            let pair = (old.start + old_offset, new.start + new_offset);
            let Some(proposal) = self.proposal(pair) else {
                continue;
            };
            let allows = |party: &Party| proposal.iter().all(|&names| party.allows(names));
            let index = largest(&parties, allows).unwrap_or_else(|| {
                parties.push(Party::default());
                parties.len() - 1
            });
            parties[index].pairs.push(pair);
            proposal
                .into_iter()
                .for_each(|names| parties[index].add(names));
        }
        let winner = largest(&parties, |_| true).map(|index| parties.swap_remove(index));
        let winner = winner.unwrap_or_default();
        for (new, old) in winner.old_by_new {
            (self.adopted[new], self.is_taken[old]) = (Some(old), true);
        }
        winner.pairs
    }

    /// The (old, new) names that would make two aligned lines read the same, if any can.
    fn proposal(&self, (old_line, new_line): Pair) -> Option<Vec<(Id, Id)>> {
        let mut proposal: Vec<(Id, Id)> = Vec::new();
        for (&old, &new) in self.old[old_line].1.iter().zip(&self.new[new_line].1) {
            // Aligned lines agree on the names that are settled.
            if self.adopted[new].is_none() {
                if proposal.iter().any(|&(o, n)| (o == old) != (n == new)) {
                    return None;
                }
                proposal.push((old, new));
            }
        }
        Some(proposal)
    }

    /// A new name that adopted none stays, unless it was given away: then it counts up.
    fn finish(
        self,
        names: &Interner,
        is_fixed: &dyn Fn(&str) -> bool,
    ) -> FxHashMap<String, String> {
        let text = |name: Id| names.texts[name];
        let stays = |name: Id| self.adopted.get(name) == Some(&None);
        let is_in_use = |name: &str| match names.ids.get(name) {
            Some(&id) => self.is_taken[id] || stays(id),
            None => is_fixed(name),
        };
        let (mut renamed, mut invented) = (FxHashMap::default(), rustc_hash::FxHashSet::default());
        for (name, adopted) in self.adopted.iter().enumerate() {
            let replacement = match *adopted {
                Some(old) if old != name => text(old).to_owned(),
                None if self.is_taken[name] => {
                    let stem = without_trailing_digits(text(name));
                    let first: u64 = text(name)[stem.len()..].parse().unwrap_or(1);
                    let mut candidates = (first..).map(|number| format!("{stem}{number}"));
                    let free = candidates.find(|c| !is_in_use(c) && invented.insert(c.clone()));
                    free.expect("the numbers do not run out")
                }
                _ => continue,
            };
            renamed.insert(text(name).to_owned(), replacement);
        }
        renamed
    }
}

/// The first of the eligible parties with the most pairs.
fn largest(parties: &[Party], is_eligible: impl Fn(&Party) -> bool) -> Option<usize> {
    let eligible = (0..parties.len()).filter(|&index| is_eligible(&parties[index]));
    eligible.min_by_key(|&index| Reverse(parties[index].pairs.len()))
}

/// A long common subsequence, found as a patience diff does. Lines that repeat often are left out,
/// which keeps the work near linear.
fn align<Key: Eq + std::hash::Hash>(
    old: impl ExactSizeIterator<Item = Key>,
    new: impl ExactSizeIterator<Item = Key>,
) -> Vec<Pair> {
    let budget = 2 * (old.len() + new.len());
    let mut places = FxHashMap::<Key, (Vec<usize>, Vec<usize>)>::default();
    old.enumerate()
        .for_each(|(index, key)| places.entry(key).or_default().0.push(index));
    for (index, key) in new.enumerate() {
        if let Some((_, in_new)) = places.get_mut(&key) {
            in_new.push(index);
        }
    }
    let mut groups: Vec<_> = places.into_values().collect();
    groups.sort_unstable_by_key(|(in_old, in_new)| (in_old.len() * in_new.len(), in_old[0]));
    let mut pairs = Vec::new();
    for (in_old, in_new) in groups {
        if pairs.len() + in_old.len() * in_new.len() > budget {
            break;
        }
        pairs.extend(
            in_old
                .iter()
                .flat_map(|&old| in_new.iter().map(move |&new| (old, new))),
        );
    }
    pairs.sort_unstable_by_key(|&(old, new)| (old, Reverse(new)));
    longest_increasing(&pairs)
}

/// The longest subsequence of `pairs` whose new lines increase.
fn longest_increasing(pairs: &[Pair]) -> Vec<Pair> {
    // For each length, the pair that ends a chain of that length on the earliest new line.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, &(_, new)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < new);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let chain = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut chain: Vec<Pair> = chain.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}
