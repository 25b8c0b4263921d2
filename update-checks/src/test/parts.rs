//! Tests with generated checks from several tools, such as IR from opt and assembly from llc.
//!
//! The NOTE line names one format, whose [`Test`] is the main part. The RUN lines of each other tool
//! make a part of their own, a second reading of the same text, if their checks look generated.

use std::path::Path;

use rlit_lit::script::{Keyword, Script};

use super::existing::{Line, Role};
use super::runs::{self, Piped};
use super::source::{Source, without_bom};
use super::{Run, Test};
use crate::{Error, Format, Output};

impl<'a> Test<'a> {
    /// Adds a part for each tool among `piped` that has generated checks.
    pub(super) fn find_other_parts(&mut self, path: &Path, mut piped: Vec<Piped>) {
        let is_taken = |run: &Run| {
            self.runs
                .iter()
                .flat_map(|own| &own.prefixes)
                .any(|p| run.uses(p))
        };
        piped.retain(|other| {
            !is_taken(&other.run) && !self.format.calls_tool(&other.run, self.settings())
        });
        let mut regions = self.regions.clone();
        regions.iter_mut().for_each(|region| region.1.tool = None);
        let settings = &regions[0].1;
        while let Some(format) = runs::guess_format(&piped, settings) {
            let own = piped.extract_if(.., |other| format.calls_tool(&other.run, settings));
            let runs = runs::of_format(own.collect(), &self.source, format, settings);
            let runs = runs
                .into_iter()
                .flatten()
                .filter(|run| run.is_simple)
                .collect();
            let mut part = Self::outlined(path, self.source.clone(), format, regions.clone(), runs);
            part.is_main = false;
            self.others.extend(part.with_generated_runs());
        }
        let others = self.others.iter().flat_map(|part| &part.runs);
        self.all_runs = self.runs.iter().chain(others).cloned().collect();
        self.all_runs.sort_by_key(|run| run.line);
    }

    /// This part with only those RUN lines whose checks all look generated, if there are any.
    fn with_generated_runs(mut self) -> Option<Self> {
        self.existing = self.find_checks().ok()?;
        let has_body = |run: &Run| {
            let mut blocks = self
                .functions()
                .into_iter()
                .filter_map(|f| self.expected(f.name, run));
            blocks.any(|old| old.block.body().len() > 1)
        };
        let is_generated = |run: &&Run| match has_body(run) {
            true => !self.lines_of(run, Role::InBlock).any(Line::is_by_hand),
            // It may have just been added.
            false => (self.existing.lines.iter())
                .all(|line| !run.uses(&self.existing.prefixes[line.prefix])),
        };
        let (generated, by_hand): (Vec<&Run>, Vec<&Run>) = self.runs.iter().partition(is_generated);
        let is_apart = |run: &&Run| {
            by_hand
                .iter()
                .flat_map(|other| &other.prefixes)
                .all(|p| !run.uses(p))
        };
        let runs: Vec<Run> = generated.into_iter().filter(is_apart).cloned().collect();
        if !runs.iter().any(has_body) {
            return None;
        }
        self.runs = runs;
        self.existing = self.find_checks().ok()?;
        let options = self.format.implied_options(&self);
        for (_, settings) in &mut self.regions {
            settings.apply(&options).ok()?;
        }
        self.all_runs = self.runs.clone();
        Some(self)
    }

    /// The main part, and then the others.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.others)
    }

    /// The part that `run` belongs to.
    pub(crate) fn part_of(&self, run: &Run) -> &Self {
        let has_run = |part: &&Self| part.runs.iter().any(|own| own.line == run.line);
        self.others.iter().find(has_run).unwrap_or(self)
    }

    /// The format of the checks of `run`, which in a test of two tools may not be the test's.
    pub fn format_of(&self, run: &Run) -> Format {
        self.part_of(run).format
    }

    /// This part as it reads in `text`, where only the checks of another part have changed.
    pub(crate) fn moved_to<'b>(&self, text: &'b [u8]) -> Result<Test<'b>, Error> {
        let (source, lines) = (
            Source::new(text)?,
            RunLineMap::new(self.source.bytes(), text)?,
        );
        let moved = |run: &Run| Run {
            line: lines.get(run.line),
            last_line: lines.get(run.line) + (run.last_line - run.line),
            ..run.clone()
        };
        let comments =
            |source: &Source| Vec::from_iter(source.lines_containing(super::note::OPTIONS_KEY));
        let (old, new) = (comments(&self.source), comments(&source));
        let mut regions = self.regions.clone();
        for (index, _) in &mut regions[1..] {
            // Counted from the end, since a second NOTE line may have gone.
            let after = old.len() - old.partition_point(|comment| comment < index);
            *index = new[new.len().saturating_sub(after)];
        }
        let runs = self.runs.iter().map(moved).collect();
        let mut part = Test::outlined(&self.path, source, self.format, regions, runs);
        part.is_main = self.is_main;
        part.existing = part.find_checks()?;
        Ok(part)
    }
}

/// Where each RUN line of a test stands after an update.
pub(crate) struct RunLineMap(Vec<(usize, usize)>);

impl RunLineMap {
    pub fn new(old: &[u8], new: &[u8]) -> Result<Self, Error> {
        let lines = |text| -> Result<Vec<usize>, Error> {
            let script = Script::parse(without_bom(text))?;
            Ok(script
                .all(Keyword::Run)
                .map(|directive| directive.line)
                .collect())
        };
        Ok(Self(lines(old)?.into_iter().zip(lines(new)?).collect()))
    }

    fn get(&self, line: usize) -> usize {
        let pair = self.0.iter().find(|pair| pair.0 == line);
        pair.map_or(line, |pair| pair.1)
    }

    /// `outputs` under the new numbers of their lines.
    pub fn outputs<'o>(&self, outputs: &[Output<'o>]) -> Vec<Output<'o>> {
        let moved = |output: &Output<'o>| Output {
            line: self.get(output.line),
            ..*output
        };
        outputs.iter().map(moved).collect()
    }
}
