//! The ways in which generated checks can lose something, although they may shrink with the output.

use rlit_filecheck::syntax::Kind;
use rustc_hash::FxHashMap;

use super::checks::{Check, Section};
use super::sections::{Comparer, gone, loosened};
use super::{Loss, LossKind};
use crate::Settings;
use crate::exact::is_comment;
use crate::settings::{CheckGlobals, Filter};
use crate::test::existing::Role;
use crate::test::note::OPTIONS_KEY;

impl Comparer<'_> {
    /// The loss through options that leave more out of a generated block, or leave out all of it.
    pub fn looser_options(&self, old: &Section, new: &Section) -> Option<Loss> {
        let (before, after) = (
            self.versions.old.test.as_ref()?,
            self.versions.new.test.as_ref()?,
        );
        let index = new.checks.first()?.line.saturating_sub(1);
        if checks_as_much(
            before.settings_at(old.checks[0].line - 1),
            after.settings_at(index),
        ) {
            return None;
        }
        let comments = after.source.lines_containing(OPTIONS_KEY);
        let comment = comments.take_while(|&comment| comment <= index).last();
        let words = comment.and_then(|comment| after.source.line(comment).rsplit_once(OPTIONS_KEY));
        let message = match words {
            Some((_, words)) => {
                format!("less of the output is checked with `{OPTIONS_KEY}{words}`")
            }
            None => format!("less of the output is checked without `{OPTIONS_KEY}`"),
        };
        Some(Loss {
            kind: LossKind::Options,
            // No comment can stand above the NOTE line.
            line: comment
                .filter(|&comment| comment > 0)
                .map(|comment| comment + 1),
            function: None,
            message,
        })
    }

    /// Describes the checks whose trailing comment was cut off. An exact check may lack that
    /// comment, so nothing else would notice.
    pub fn cut_comments(&self, old: &Section, new: &Section) -> Vec<String> {
        let is_cut = |(old, new): &(&Check, &Check)| {
            old.pattern
                .text
                .strip_prefix(&*new.pattern.text)
                .is_some_and(is_comment)
        };
        let cut = old.checks.iter().zip(&new.checks).filter(is_cut);
        let mut lost = Vec::from_iter(cut.map(|(old, new)| loosened(old, new)));
        if !lost.is_empty() && !self.still_pass(old, &old.checks) {
            lost.clear();
        }
        lost
    }

    /// Reports the lost checks of globals. Which globals get checks depends on the output, so only
    /// one that is still printed is lost.
    pub fn compare_globals(&mut self) {
        let has_fewer = self.new.globals.len() < self.old.globals.len();
        let Some(output) = self.output.filter(|_| has_fewer) else {
            return;
        };
        let others = self.new.sections.iter().flat_map(|section| &section.checks);
        let mut counts: FxHashMap<_, isize> = FxHashMap::default();
        for check in self
            .new
            .globals
            .iter()
            .chain(others.filter(|check| check.role != Role::InBlock))
        {
            *counts.entry(check.pattern.tokens()).or_default() += 1;
        }
        let mut lost = Vec::new();
        for check in &self.old.globals {
            let left = counts.entry(check.pattern.tokens()).or_default();
            *left -= 1;
            // Like checks differ only in their variables, so all of them must still find a line.
            let likes = || {
                self.old
                    .globals
                    .iter()
                    .filter(|other| other.pattern.tokens() == check.pattern.tokens())
            };
            if *left < 0 && check.pattern.is_in_lines(likes().count(), output) {
                lost.push(gone(check));
            }
        }
        self.lose_checks(None, None, &lost);
    }
}

/// Whether `new` generates checks for all that `old` does.
///
/// The differences that are known to be harmless are undone, and then the two must be equal. So an
/// option that is not named here counts as a loss whenever it changes.
fn checks_as_much(old: &Settings, new: &Settings) -> bool {
    let of_kind = |settings: &Settings, is_keep: bool| {
        let filters = settings
            .filters
            .iter()
            .filter(|(kind, _)| (*kind == Filter::Keep) == is_keep);
        Vec::from_iter(filters.cloned())
    };
    let is_among = |some: Vec<_>, all: Vec<_>| some.iter().all(|filter| all.contains(filter));
    let keeps_as_much = match (of_kind(old, true), of_kind(new, true)) {
        (_, new) if new.is_empty() => true,
        (old, new) => !old.is_empty() && is_among(old, new),
    };
    let drops_no_more = is_among(of_kind(new, false), of_kind(old, false));
    let globals = |settings: &Settings| match settings.check_globals() {
        CheckGlobals::None => 0,
        CheckGlobals::Smart => 1,
        CheckGlobals::All => 2,
    };
    let is_as_strict = keeps_as_much
        && drops_no_more
        && globals(new) >= globals(old)
        && (new.function_signature() || !old.function_signature())
        && (new.function.is_none() || new.function == old.function);

    let undone = Settings {
        // Compared above.
        filters: old.filters.clone(),
        check_globals: old.check_globals,
        function_signature: old.function_signature,
        function: old.function.clone(),
        // These only change how checks are spelled.
        version: old.version,
        tool: old.tool.clone(),
        default_march: old.default_march.clone(),
        extra_scrub: old.extra_scrub,
        x86_extra_scrub: old.x86_extra_scrub,
        unique: old.unique,
        sort: old.sort,
        preserve_names: old.preserve_names,
        reset_variable_names: old.reset_variable_names,
        prefix_filecheck_ir_name: old.prefix_filecheck_ir_name.clone(),
        no_generate_body_for_unused_prefixes: old.no_generate_body_for_unused_prefixes,
        // These check more when they are on.
        check_attributes: new.check_attributes && old.check_attributes,
        check_inst_comments: new.check_inst_comments && old.check_inst_comments,
        include_generated_funcs: new.include_generated_funcs && old.include_generated_funcs,
        print_fixed_stack: new.print_fixed_stack && old.print_fixed_stack,
        no_x86_scrub_sp: new.no_x86_scrub_sp && old.no_x86_scrub_sp,
        no_x86_scrub_mem_shuffle: new.no_x86_scrub_mem_shuffle && old.no_x86_scrub_mem_shuffle,
        // These check more when they are off.
        scrub_attributes: new.scrub_attributes || old.scrub_attributes,
        x86_scrub_rip: new.x86_scrub_rip || old.x86_scrub_rip,
        ..new.clone()
    };
    is_as_strict && undone == *old
}

/// The changes to a generated block that no generator makes, for when there is no output to hold
/// it against: an end that is cut off, a `-NEXT` taken off, and a new wildcard.
pub(super) fn tampered(old: &Section, new: &Section) -> Vec<String> {
    fn block<'s>(section: &'s Section) -> Vec<&'s Check<'s>> {
        section
            .checks
            .iter()
            .filter(|check| check.role == Role::InBlock)
            .collect()
    }
    let (old, new) = (block(old), block(new));
    let is_same =
        |(a, b): &(&&Check, &&Check)| a.kind == b.kind && a.pattern.text == b.pattern.text;
    let shared = old.iter().zip(&new).take_while(is_same).count();
    if shared == new.len() {
        let cut = old[shared..].iter().filter(|_| old[0].kind == Kind::Label);
        return cut.map(|check| gone(check)).collect();
    }
    let chained = FxHashMap::from_iter(
        old.iter()
            .filter(|check| check.kind == Kind::Next)
            .map(|check| (&check.pattern.text, check)),
    );
    // The name of a basic block starts a chain, wherever the block has moved.
    let unchained = new
        .iter()
        .filter(|new| !new.is_chained() && !new.pattern.text.contains(':'));
    let mut lost = Vec::from_iter(unchained.filter_map(|new| {
        let was_plain = old
            .iter()
            .any(|old| !old.is_chained() && old.pattern.text == new.pattern.text);
        Some(loosened(
            chained.get(&new.pattern.text).filter(|_| !was_plain)?,
            new,
        ))
    }));
    let wildcards = |checks: &[&Check]| {
        checks
            .iter()
            .map(|check| check.pattern.wildcards())
            .sum::<usize>()
    };
    if wildcards(&new) > wildcards(&old) && old.len() == new.len() {
        let is_widened = |(old, new): &(&&Check, &&Check)| {
            new.pattern.wildcards() > old.pattern.wildcards() && old.pattern.implies(&new.pattern)
        };
        lost.extend(
            old.iter()
                .zip(&new)
                .filter(is_widened)
                .map(|(old, new)| loosened(old, new)),
        );
    }
    lost
}
