//! The order of checks under `--include-generated-funcs`, where they all follow the source.

use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::Inputs;
use super::plan::{Checked, Placed};
use super::sharing::Sharing;

/// The names of all `lists`, in an order that suits each list if one does.
pub(crate) fn merged_order<'a>(
    lists: impl Iterator<Item = impl IntoIterator<Item = &'a str>>,
) -> Vec<&'a str> {
    let mut order: Vec<&str> = Vec::new();
    let mut known = FxHashSet::default();
    for list in lists {
        let mut next = 0;
        for name in list {
            if known.insert(name) {
                order.insert(next, name);
                next += 1;
            } else if let Some(offset) = order[next..].iter().position(|&other| other == name) {
                next += offset + 1;
            }
        }
    }
    order
}

/// Every function that any RUN line prints or expects, in an order that suits them all if one does.
pub(super) fn function_order<'a>(inputs: &'a Inputs<'a>) -> Vec<&'a str> {
    let mut order = merged_order(inputs.order.iter().map(|&run| inputs.functions_of(run)));
    let known: FxHashSet<&str> = order.iter().copied().collect();
    let out_of_scope = inputs
        .test
        .functions()
        .into_iter()
        .filter(|f| !inputs.scope.includes(f.name));
    order.extend(
        out_of_scope
            .map(|function| function.name)
            .filter(|name| !known.contains(name)),
    );
    order
}

/// Each block in turn, or `None` for a lone separator.
///
/// LLVM's scripts go prefix by prefix, and leave a separator for each function that a prefix cannot
/// hold. That order fails for a RUN line with blocks under two prefixes, so then it goes by function.
pub(super) fn block_order<'p, 'a>(
    inputs: &Inputs,
    sharing: &Sharing,
    functions: &'p [Checked<'a>],
) -> Vec<Option<&'p Placed<'a>>> {
    let all = || {
        functions
            .iter()
            .flat_map(|f| f.blocks.iter().map(move |b| ((f.name, &*b.prefix), b)))
    };
    let blocks: FxHashMap<(&str, &str), &Placed> = all().collect();
    let used: FxHashSet<&str> = blocks.keys().map(|key| key.1).collect();
    let is_used = |prefix: &&usize| used.contains(&*sharing.prefixes[**prefix].name);
    let mut written = FxHashSet::default();
    let mut order = Vec::new();
    for &prefix in sharing.lists.iter().flat_map(|(_, list)| list) {
        let prefix = &sharing.prefixes[prefix];
        let has_run = |run: &&usize| inputs.compiled[**run].is_some();
        for name in
            inputs.functions_of(*prefix.runs.iter().find(has_run).unwrap_or(&prefix.runs[0]))
        {
            match blocks.get(&(name, &*prefix.name)) {
                Some(&block) if written.insert((name, &prefix.name)) => order.push(Some(block)),
                None if !written.is_empty() => order.push(None),
                _ => {}
            }
        }
    }
    let is_sound = written.len() == blocks.len()
        && sharing
            .lists
            .iter()
            .all(|(_, list)| list.iter().filter(is_used).count() <= 1);
    if is_sound {
        order
    } else {
        all().map(|(_, block)| Some(block)).collect()
    }
}
