//! Compares hand-written checks one by one.

use rlit_filecheck::syntax::Kind;

use super::NoteKind;
use super::alignment::{Outcome, align, is_still_banned};
use super::checks::{Check, Section};
use super::code::is_name_character;
use super::pattern::Pattern;
use super::sections::{Comparer, gone, loosened};
use crate::test::existing::Role;

impl Comparer<'_> {
    /// Describes each of `checks`, which are the hand-written part of `old`, that is lost.
    pub fn compare_by_hand(
        &mut self,
        old: &Section,
        checks: &[&Check],
        new: &Section,
    ) -> Vec<String> {
        let edits = &self.versions.edits;
        let checks = self.with_new_names(checks, new);
        let (block, by_hand): (Vec<_>, Vec<_>) = new
            .checks
            .iter()
            .partition(|check| check.role == Role::InBlock);
        let block = String::from_iter(
            block
                .iter()
                .map(|check| check.pattern.text.to_ascii_lowercase() + "\n"),
        );
        let positive = Vec::from_iter(checks.iter().filter(|check| check.kind != Kind::Not));
        let outcomes = align(&positive, &by_hand);

        let is_in_block = |check: &Check| {
            check.kind == Kind::Label
                || check
                    .pattern
                    .key_word()
                    .is_none_or(|word| block.contains(&word))
        };
        let is_stale = |check: &Check| {
            self.output
                .is_some_and(|output| !check.pattern.is_in(output))
        };
        // Of two equal checks, the alignment may have kept the one that was in fact deleted.
        let went_with_input = |check: &Check| {
            let kept = positive
                .iter()
                .zip(&outcomes)
                .filter(|(_, outcome)| matches!(outcome, Outcome::Kept(_)));
            let twins = kept
                .map(|(kept, _)| *kept)
                .filter(|kept| kept.pattern.text == check.pattern.text);
            [check]
                .into_iter()
                .chain(twins)
                .any(|check| edits.is_deleted_beside(check.line))
        };
        let (mut lost, mut replaced) = (Vec::new(), Vec::new());
        for (check, outcome) in positive.iter().zip(&outcomes) {
            match *outcome {
                Outcome::Kept(_) => {}
                _ if new.is_generated() && is_in_block(check) => {}
                Outcome::Gone if new.is_generated() && is_stale(check) => {}
                Outcome::Replaced(_) | Outcome::Closed => replaced.push(check),
                _ if went_with_input(check) => replaced.push(check),
                Outcome::Loosened(to) => lost.push(loosened(check, by_hand[to])),
                Outcome::Gone => lost.push(gone(check)),
            }
        }

        let everywhere = Pattern::all(&self.new.options.implicit_check_not);
        let is_filtered = self
            .versions
            .new
            .test
            .as_ref()
            .is_some_and(|test| test.settings().is_filtered());
        let mut place = 0;
        for check in &checks {
            if check.kind != Kind::Not {
                place += 1;
                continue;
            }
            let banned = &check.pattern;
            let is_there = by_hand
                .iter()
                .any(|new| new.kind == Kind::Not && banned.implies(&new.pattern));
            let is_kept = if new.is_generated() {
                // A whole block says what is in the function, and so what is not.
                is_there || !(old.is_generated() || is_filtered)
            } else {
                let was_chained = positive.get(place).is_some_and(|next| next.is_chained());
                let starts_anew = |new: &Check| edits.is_added_beside(new.line);
                is_still_banned(
                    banned,
                    outcomes.split_at(place).into(),
                    &by_hand,
                    was_chained,
                    starts_anew,
                )
            };
            if is_kept
                || everywhere.iter().any(|new| banned.implies(new))
                || edits.is_deleted_beside(check.line)
            {
                continue;
            }
            lost.push(match is_there {
                true => format!("`{}` guards less of the output", check.written()),
                false => gone(check),
            });
        }

        if !replaced.is_empty() && self.still_pass(old, &checks) {
            lost.extend(
                replaced
                    .iter()
                    .map(|check| gone(check) + ", although it still holds"),
            );
        } else if !replaced.is_empty() {
            let owner = old.name.as_ref().map(|name| format!(" of `{name}`"));
            self.note(
                NoteKind::Edited,
                format!("hand-written checks{}", owner.unwrap_or_default()),
            );
        }
        lost
    }

    /// `checks` with the present names of renamed functions, where `new` lacks the old spelling.
    fn with_new_names<'k>(&self, checks: &[&Check<'k>], new: &Section) -> Vec<Check<'k>> {
        let edits = &self.versions.edits;
        let rename = |check: &&Check<'k>| {
            let mut check = (*check).clone();
            let is_kept = || {
                new.checks
                    .iter()
                    .any(|new| new.pattern.text == check.pattern.text)
            };
            if edits
                .renamed
                .keys()
                .any(|name| check.pattern.text.contains(name))
                && !is_kept()
            {
                let parts = check
                    .pattern
                    .text
                    .split_inclusive(|c| !is_name_character(c) && c != '.');
                let parts = parts.flat_map(|part| {
                    let word = part.trim_end_matches(|c| !is_name_character(c) && c != '.');
                    [edits.present_name(word), &part[word.len()..]]
                });
                check.pattern.text = String::from_iter(parts).into();
            }
            check
        };
        checks.iter().map(rename).collect()
    }
}
