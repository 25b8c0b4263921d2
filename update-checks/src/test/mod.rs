//! A test as it stands: its format, options, RUN lines, functions and checks.
//!
//! Reading one runs nothing and needs no config.

pub(crate) mod existing;
pub(crate) mod note;
pub(crate) mod outline;
pub(crate) mod parts;
mod placing;
pub(crate) mod runs;
pub(crate) mod source;

use std::ops::Range;
use std::path::{Path, PathBuf};

use rlit_filecheck::syntax::Kind;
use rlit_lit::script::{RunLine, Script};

use self::existing::{Existing, OldBlock, Role};
pub use self::note::Origin;
use self::outline::{Outline, Site};
use self::runs::Call;
pub use self::runs::Run;
use self::source::{Source, without_bom};
use crate::block::{Block, Check};
use crate::settings::NEW_VERSION;
use crate::{Error, Format, Settings};

/// What the caller knows about a test beyond its text. The default suits a generated test.
#[derive(Clone, Copy, Default)]
pub struct Reading<'a> {
    /// RUN lines as the suite's config expands them. The others are expanded with no config.
    pub run_lines: &'a [RunLine],
    /// The format to use, whatever the NOTE line and the RUN lines say.
    pub format: Option<Format>,
    /// Let the RUN lines choose the format, whichever script the NOTE line names.
    pub ignores_script: bool,
    /// Options of LLVM's scripts, as words. Those that the test records override them.
    pub options: &'a [String],
}

/// A test whose checks are generated, or are about to be.
pub struct Test<'a> {
    pub(crate) path: PathBuf,
    pub(crate) source: Source<'a>,
    pub(crate) format: Format,
    /// Whether it has no NOTE line yet.
    pub(crate) is_new: bool,
    /// What starts the comments outside its functions.
    pub(crate) leader: &'static str,
    /// The options that hold from each line index on. The first are the NOTE line's.
    regions: Vec<(usize, Settings)>,
    /// The RUN lines whose checks are in this format.
    pub(crate) runs: Vec<Run>,
    pub(crate) outline: Outline,
    pub(crate) existing: Existing,
    /// Whether the NOTE line is about this reading of the text, and not about another [part](parts).
    pub(crate) is_main: bool,
    pub(crate) others: Vec<Test<'a>>,
    /// The RUN lines of all parts, in order.
    all_runs: Vec<Run>,
    /// The calls of FileCheck whose checks are not generated.
    pub(crate) other_calls: Vec<Call>,
}

/// A function of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function<'a> {
    pub name: &'a str,
    /// The line that defines it, from 1. For one that the compiler makes, that of its checks.
    pub line: usize,
}

/// Check lines that a test has now.
#[derive(Clone, Debug)]
pub struct Expected<'a> {
    /// The first one's line, from 1.
    pub line: usize,
    pub prefix: &'a str,
    pub block: Block<'a>,
}

impl<'a> Test<'a> {
    /// Reads `text`. Of `path`, only the extension matters, and what `%s` expands to.
    pub fn read(path: &Path, text: &'a [u8], reading: Reading) -> Result<Self, Error> {
        let source = Source::new(text)?;
        let recorded = recorded_format(text, reading)?;
        let is_new = Origin::of(text) == Origin::HandWritten;
        let regions = read_regions(&source, is_new, reading.options)?;
        let settings = &regions[0].1;
        let script = Script::parse(without_bom(text))?;
        let (piped, calls) = runs::piped(path, &script, reading.run_lines)?;
        let format = recorded.or_else(|| runs::guess_format(&piped, settings));
        let format = format.ok_or_else(|| no_run_line(&known_tools()))?;
        let runs = runs::of_format(piped.clone(), &source, format, settings)?;
        let mut test = Self::outlined(path, source, format, regions, runs);
        test.existing = test.find_checks()?;
        let runs = test.runs.iter().filter(|run| !test.has_checks_by_hand(run));
        let runs: Vec<Run> = runs.cloned().collect();
        if runs.len() < test.runs.len() {
            test.runs = runs;
            test.existing = test.find_checks()?;
        }
        test.all_runs = test.runs.clone();
        if !is_new {
            test.find_other_parts(path, piped);
        }
        let is_generated = |call: &Call| {
            (test.all_runs.iter()).any(|run| run.line == call.line && run.prefixes == call.prefixes)
        };
        test.other_calls = calls
            .into_iter()
            .filter(|call| !is_generated(call))
            .collect();
        Ok(test)
    }

    /// Finds only the functions of any test, whatever its RUN lines and options are. The NOTE line
    /// or else the file's name tells what kind of source it is.
    pub fn read_functions(path: &Path, text: &'a [u8]) -> Result<Self, Error> {
        let name = path.to_string_lossy();
        let fits = |format: &&Format| format.suffixes().iter().any(|end| name.ends_with(end));
        let format = match Origin::of(text) {
            Origin::Generated(format) => format,
            _ => *Format::ALL.iter().find(fits).unwrap_or(&Format::ALL[0]),
        };
        let regions = vec![(0, Settings::default())];
        Ok(Self::outlined(
            path,
            Source::new(text)?,
            format,
            regions,
            Vec::new(),
        ))
    }

    /// A test whose checks are yet to be found.
    fn outlined(
        path: &Path,
        source: Source<'a>,
        format: Format,
        regions: Vec<(usize, Settings)>,
        runs: Vec<Run>,
    ) -> Self {
        let mut test = Self {
            is_new: Origin::of(source.bytes()) == Origin::HandWritten,
            leader: format.leader(path),
            outline: Outline::default(),
            existing: Existing::default(),
            path: path.to_owned(),
            is_main: true,
            others: Vec::new(),
            all_runs: Vec::new(),
            other_calls: Vec::new(),
            source,
            format,
            regions,
            runs,
        };
        test.outline = format.outline(&test);
        test
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// The RUN lines whose checks are generated.
    #[expect(
        clippy::misnamed_getters,
        reason = "callers see one test, and not its parts"
    )]
    pub fn runs(&self) -> &[Run] {
        &self.all_runs
    }

    /// The functions that get checks, in the order of the file. `UTC_ARGS:` can leave some out.
    pub fn functions(&self) -> Vec<Function<'_>> {
        let sites = self
            .sites()
            .map(|site| (site.name.as_str(), site.lines.start));
        let mut functions: Vec<(&str, usize)> = sites.collect();
        if self.has_checks_at_end() || self.format.names_units_by_output() {
            let defined: rustc_hash::FxHashSet<_> = functions.iter().map(|f| f.0).collect();
            let blocks = self.existing.blocks.iter();
            let made = blocks.filter(|(name, _)| !defined.contains(name.as_str()));
            functions.extend(made.map(|(name, old)| (name.as_str(), self.existing.start(&old[0]))));
            functions.sort_by_key(|&(_, index)| index);
        }
        let function = |(name, index)| Function {
            name,
            line: index + 1,
        };
        functions.into_iter().map(function).collect()
    }

    /// Whether `function` has generated checks under `run`.
    pub fn is_checked(&self, function: &str, run: &Run) -> bool {
        self.part_of(run).old_block(function, run).is_some()
    }

    /// The generated checks of `function` under `run`.
    pub fn expected(&self, function: &str, run: &Run) -> Option<Expected<'_>> {
        let part = self.part_of(run);
        part.old_block(function, run)
            .map(|old| part.read_block(old))
    }

    /// The generated checks that `run` sees among the lines `indices`, under whichever prefixes.
    pub(crate) fn expected_among(&self, run: &Run, indices: Range<usize>) -> Option<Expected<'_>> {
        let Existing {
            lines, prefixes, ..
        } = &self.existing;
        let is_seen =
            |&at: &usize| lines[at].role == Role::InBlock && run.uses(&prefixes[lines[at].prefix]);
        let seen: Vec<usize> = self.existing.within(&indices).filter(is_seen).collect();
        let prefix = lines[*seen.first()?].prefix;
        Some(self.read_block(&OldBlock {
            prefix,
            lines: seen,
        }))
    }

    fn old_block(&self, function: &str, run: &Run) -> Option<&OldBlock> {
        let mut blocks = self.existing.blocks_of(function).iter();
        blocks.find(|block| run.uses(&self.existing.prefixes[block.prefix]))
    }

    pub(crate) fn read_block(&self, old: &OldBlock) -> Expected<'_> {
        Expected {
            line: self.existing.start(old) + 1,
            prefix: &self.existing.prefixes[old.prefix],
            block: self.existing.read(&self.source, old),
        }
    }

    /// The check lines with `role` that `run` sees.
    pub(crate) fn lines_of(&self, run: &Run, role: Role) -> impl Iterator<Item = &existing::Line> {
        let is_seen = move |line: &&existing::Line| {
            line.role == role && run.uses(&self.existing.prefixes[line.prefix])
        };
        self.existing.lines.iter().filter(is_seen)
    }

    /// The options of the NOTE line.
    pub(crate) fn settings(&self) -> &Settings {
        &self.regions[0].1
    }

    pub(crate) fn settings_at(&self, index: usize) -> &Settings {
        let after = self.regions.partition_point(|region| region.0 <= index);
        &self.regions[after - 1].1
    }

    /// Whether all checks follow the source, so that functions which the compiler makes get some.
    pub(crate) fn has_checks_at_end(&self) -> bool {
        self.format.has_checks_at_end(self.settings())
    }

    /// The source's functions, less those that a recorded `--function` leaves out.
    pub(crate) fn sites(&self) -> impl Iterator<Item = &Site> {
        self.outline
            .sites
            .iter()
            .filter(|site| self.is_generated(site))
    }

    pub(crate) fn is_generated(&self, site: &Site) -> bool {
        let only = &self.settings_at(site.lines.start).function;
        self.has_checks_at_end() || only.as_ref().is_none_or(|name| *name == site.name)
    }

    /// The name by which RUN lines call the compiler.
    pub(crate) fn tool(&self) -> &str {
        self.settings()
            .tool
            .as_deref()
            .unwrap_or(self.format.tool())
    }

    /// Whether FileCheck forgets at each label the variables that don't start with `$`.
    pub(crate) fn scopes_variables(&self) -> bool {
        self.runs.iter().any(|run| run.filecheck.enable_var_scope)
    }

    /// Whether its checks start variables with `$` for that reason.
    pub(crate) fn has_lasting_variables(&self) -> bool {
        self.scopes_variables() && self.source.lines_containing("[[$").next().is_some()
    }

    /// Whether an update rewrites the list of unused prefixes at the end of the file.
    pub(crate) fn lists_unused_prefixes(&self) -> bool {
        self.is_main && self.format.lists_unused_prefixes()
    }

    /// The line that opens and closes a section of checks of globals.
    pub(crate) fn section_mark(&self) -> String {
        [self.format.check_leader(), "."].concat()
    }

    /// The lines that `UTC_ARGS: --disable` does not leave out, with their indices.
    pub(crate) fn enabled_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let lines = self.source.lines().enumerate();
        lines.filter(|&(index, _)| !self.settings_at(index).disable)
    }

    /// Whether regenerating writes the line `index` anew, or would drop it.
    pub fn is_generated_line(&self, index: usize) -> bool {
        let mut checks = self
            .parts()
            .flat_map(|part| &part.existing.lines[part.existing.within(&(index..index + 1))]);
        let separators = ["", self.format.check_leader(), &self.section_mark()];
        let is_layout = separators.contains(&self.source.line(index).trim_ascii_start());
        let is_check = checks.any(|check| !check.is_by_hand());
        !self.is_new && (is_check || is_layout || self.existing.stubs_note == Some(index))
    }

    fn find_checks(&self) -> Result<Existing, Error> {
        let prefixes = self.runs.iter().flat_map(|run| run.prefixes.clone());
        let mut prefixes: Vec<String> = prefixes.collect();
        prefixes.sort();
        prefixes.dedup();
        let is_enabled = |index| !self.settings_at(index).disable;
        let mut existing = Existing::scan(
            &self.source,
            prefixes,
            match (self.settings().is_filtered(), self.format.pads_checks()) {
                (false, _) => Check::PLAIN_PADDING,
                (true, true) => "  ",
                (true, false) => " ",
            },
            is_enabled,
        )?;
        self.format.sort_checks(self, &mut existing);
        Ok(existing)
    }

    /// Whether `run` is one that LLVM's scripts skip, such as `not llc`, with checks of its own that
    /// do not look generated.
    fn has_checks_by_hand(&self, run: &Run) -> bool {
        if run.is_simple {
            return false;
        }
        let is_own = |line: &&existing::Line| {
            let prefix = &self.existing.prefixes[line.prefix];
            !self
                .runs
                .iter()
                .any(|run| run.is_simple && run.uses(prefix))
        };
        let lines = self
            .lines_of(run, Role::HandWritten)
            .chain(self.lines_of(run, Role::InBlock));
        let lines = Vec::from_iter(lines.filter(is_own));
        // People mostly write plain checks, and generators tie each line to the one before.
        let has = |kind| lines.iter().any(|line| line.kind == kind);
        let is_untied =
            self.format.has_functions() && !self.settings().is_filtered() && !has(Kind::Next);
        lines.iter().any(|line| line.is_by_hand()) || (is_untied && has(Kind::Plain))
    }
}

/// Whether the test at `path` is generated, and has a RUN line whose checks can be regenerated.
pub fn can_regenerate(path: &Path, text: &[u8]) -> bool {
    let has_runs =
        || Test::read(path, text, Reading::default()).map_or(true, |test| !test.runs().is_empty());
    crate::is_generated(text) && has_runs()
}

pub(crate) fn no_run_line(tool: &str) -> Error {
    Error::new(format!("no RUN line pipes {tool} into FileCheck"))
}

/// The tools of all formats, as in "llc or opt".
fn known_tools() -> String {
    let mut tools: Vec<&str> = Format::ALL.iter().map(|format| format.tool()).collect();
    tools.sort_unstable();
    tools.dedup();
    let last = tools.pop().unwrap_or_default();
    format!("{} or {last}", tools.join(", "))
}

fn recorded_format(text: &[u8], reading: Reading) -> Result<Option<Format>, Error> {
    match (Origin::of(text), reading.format) {
        (Origin::Protected, _) => Err(Error::at(1, "the test says that it must not be generated")),
        (_, None) if reading.ignores_script => Ok(None),
        (_, Some(format)) | (Origin::Generated(format), _) => Ok(Some(format)),
        (Origin::HandWritten, None) => Ok(None),
        (Origin::Foreign(script), None) => Err(Error::at(
            1,
            format!("update-checks cannot write the format of {script}; use that script"),
        )),
    }
}

fn read_regions(
    source: &Source,
    is_new: bool,
    options: &[String],
) -> Result<Vec<(usize, Settings)>, Error> {
    let mut first = Settings {
        version: is_new.then_some(NEW_VERSION),
        ..Settings::default()
    };
    first.apply(options).map_err(Error::new)?;
    let mut regions = vec![(0, first)];
    for index in source.lines_containing(note::OPTIONS_KEY) {
        let is_first_note = index == 0 && !is_new;
        if !is_first_note && note::is_note(source.line(index)) {
            continue;
        }
        let mut settings = regions[regions.len() - 1].1.clone();
        note::option_words(source.line(index))
            .ok_or_else(|| "a quote is not closed".to_owned())
            .and_then(|words| settings.apply(&words))
            .map_err(|cause| Error::at(index + 1, format!("in UTC_ARGS: {cause}")))?;
        if is_first_note {
            regions.clear();
        }
        regions.push((index, settings));
    }
    Ok(regions)
}
