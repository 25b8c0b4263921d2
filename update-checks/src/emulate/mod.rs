//! Tests the code in a test's checks, or in its compiler's output, against the test's own IR.
//!
//! Generated checks record whatever the compiler printed, right or wrong. For AMDGPU assembly the
//! emulator can tell the two apart, and this module gives it each function's IR and code.

mod results;

use rlit_emulator::{Module, Reference, Skip, Subtarget, Verdict};
use rlit_filecheck::syntax::Kind;
use rustc_hash::FxHashMap;

pub use self::results::{Counts, Emulated, Emulation, WrongFunction};
use crate::test::outline::Site;
use crate::text::comment;
use crate::{Actual, Allowances, Block, Error, Output, Run, RunComparison, Scope, Test};

/// The rule's name in findings and in `rlit-allow` comments.
pub const WRONG_CODE: &str = "wrong-code";

/// Which functions to emulate, besides those whose output differs from their checks.
#[derive(Clone, Copy)]
pub enum Also<'a> {
    Nothing,
    /// Those whose IR or checks are not as in this earlier version of the test.
    ChangedSince(&'a Test<'a>),
    All,
}

/// A RUN line that prints AMDGPU assembly.
struct Compilation<'t> {
    run: &'t Run,
    subtarget: Subtarget,
}

impl Test<'_> {
    /// Emulates the functions in `scope` whose checks an update from `outputs` would change.
    pub fn emulate_update(&self, outputs: &[Output], scope: Scope) -> Result<Emulation, Error> {
        if self.compilations(&self.module()).is_empty() {
            return Ok(Emulation::default());
        }
        let mut compared = self.compare(outputs)?;
        for run in &mut compared {
            run.functions
                .retain(|function| scope.includes(&function.name));
        }
        Ok(self.emulate(&compared, Also::Nothing))
    }

    /// Emulates the output where `compared` says that it differs from the checks, and the checks of
    /// whatever `also` selects. With no comparisons, nothing needs to have been run.
    pub fn emulate(&self, compared: &[RunComparison], also: Also) -> Emulation {
        let mut printed = FxHashMap::default();
        for RunComparison { run, functions } in compared {
            let differing = functions.iter().filter(|function| !function.is_same());
            printed.extend(differing.map(|it| ((run.line, it.name.as_str()), &it.actual)));
        }
        if printed.is_empty() && matches!(also, Also::Nothing) {
            return Emulation::default();
        }
        let module = self.module();
        let compilations = self.compilations(&module);
        if compilations.is_empty() {
            return Emulation::default();
        }
        let earlier = match also {
            Also::ChangedSince(old) => Some(Earlier::new(old)),
            Also::Nothing | Also::All => None,
        };
        let allowances = Allowances::new(self.source.text().as_bytes());
        let mut results = Vec::new();
        for site in self.sites() {
            let mut function = Subject {
                test: self,
                module: &module,
                site,
                reference: None,
            };
            let earlier = earlier
                .as_ref()
                .filter(|earlier| earlier.has_same_ir(self, site));
            for compilation in &compilations {
                let run = compilation.run;
                let checks = self
                    .expected(&site.name, run)
                    .map(|expected| expected.block);
                let code = match (printed.get(&(run.line, site.name.as_str())), &checks) {
                    (Some(Actual::Different(block)), _) => block,
                    (None, Some(checks)) if !matches!(also, Also::Nothing) => checks,
                    _ => continue,
                };
                if earlier.is_some_and(|earlier| earlier.has_code(site, compilation, code)) {
                    continue;
                }
                let verdict = function.check(compilation, code);
                let is_wrong = matches!(verdict, Verdict::Wrong(_));
                let old_verdict = is_wrong.then(|| {
                    let at_base = earlier.and_then(|earlier| earlier.code(site, compilation));
                    let old = at_base
                        .or_else(|| checks.clone())
                        .filter(|old| !old.is_like(code))?;
                    Some(function.check(compilation, &old))
                });
                let start = self.source.span(site.lines.start).start;
                results.push(Emulated {
                    function: site.name.clone(),
                    line: site.lines.start + 1,
                    run_line: run.line,
                    target: run.target.clone(),
                    verdict,
                    old_verdict: old_verdict.flatten(),
                    is_allowed: is_wrong && allowances.allow(WRONG_CODE, start),
                });
            }
        }
        Emulation { results }
    }

    fn module(&self) -> Module<'_> {
        Module::new(self.source.bytes())
    }

    fn compilations(&self, module: &Module) -> Vec<Compilation<'_>> {
        let runs = self
            .runs()
            .iter()
            .filter(|run| self.format_of(run).prints_assembly(run));
        let compilations = runs.filter_map(|run| {
            let subtarget = module.subtarget(run.command.get(1..)?)?;
            Some(Compilation { run, subtarget })
        });
        compilations.collect()
    }

    /// The lines of a function, without comments and so without checks.
    fn ir_of(&self, site: &Site) -> impl Iterator<Item = &str> {
        let lines = site
            .lines
            .clone()
            .map(|index| self.source.line(index).trim_ascii());
        lines.filter(|line| !line.is_empty() && comment(line).is_none())
    }
}

/// The function that is being emulated.
struct Subject<'a> {
    test: &'a Test<'a>,
    module: &'a Module<'a>,
    site: &'a Site,
    /// Its IR, which is read when it is first needed.
    reference: Option<Result<Reference, Skip>>,
}

impl Subject<'_> {
    fn check(&mut self, compilation: &Compilation, code: &Block) -> Verdict {
        self.try_check(compilation, code)
            .unwrap_or_else(Verdict::Skipped)
    }

    fn try_check(&mut self, compilation: &Compilation, code: &Block) -> Result<Verdict, Skip> {
        let Compilation { run, subtarget } = compilation;
        let compiler = run.text.split('|').next().unwrap_or_default();
        let reads_other_file = ["%t", "%S", "%p"]
            .iter()
            .any(|path| compiler.contains(path));
        if reads_other_file || run.written_programs().len() > 2 || self.test.leader != ";" {
            return Err(Skip::new("llc does not read the test's IR", ""));
        }
        let reference =
            (self.reference).get_or_insert_with(|| self.module.function(&self.site.name));
        let reference = reference.as_mut().map_err(|skip| skip.clone())?;
        if self
            .test
            .part_of(run)
            .settings_at(self.site.lines.start)
            .is_filtered()
        {
            return Err(Skip::new("filtered checks", ""));
        }
        Ok(reference.check(subtarget, &assembly(code)?))
    }
}

/// The lines of output that `block` spells out.
fn assembly<'a>(block: &'a Block) -> Result<Vec<&'a str>, Skip> {
    let line = |(index, check): (usize, &'a crate::Check)| {
        let is_adjacent = index == 0 || matches!(check.kind, Kind::Next | Kind::Empty);
        let pattern = check.pattern();
        let code = pattern.split(';').next().unwrap_or_default();
        if !is_adjacent || code.contains("{{") || code.contains("[[") {
            return Err(Skip::new("checks that do not spell out the code", pattern));
        }
        Ok(pattern)
    };
    block.body().iter().enumerate().map(line).collect()
}

/// An earlier version of the test.
struct Earlier<'a> {
    test: &'a Test<'a>,
    compilations: Vec<Compilation<'a>>,
    sites: FxHashMap<&'a str, &'a Site>,
}

impl<'a> Earlier<'a> {
    fn new(test: &'a Test<'a>) -> Self {
        Self {
            test,
            compilations: test.compilations(&test.module()),
            sites: test
                .sites()
                .map(|site| (site.name.as_str(), site))
                .collect(),
        }
    }

    fn has_same_ir(&self, now: &Test, site: &Site) -> bool {
        let old = self.sites.get(site.name.as_str());
        old.is_some_and(|old| self.test.ir_of(old).eq(now.ir_of(site)))
    }

    /// Whether it had this very code for the same processor. Rewording a RUN line changes nothing.
    fn has_code(&self, site: &Site, now: &Compilation, code: &Block) -> bool {
        let alike = self
            .compilations
            .iter()
            .filter(|old| old.subtarget.cpu == now.subtarget.cpu);
        let mut checks = alike.filter_map(|old| self.test.expected(&site.name, old.run));
        checks.any(|old| old.block.is_like(code))
    }

    fn code(&self, site: &Site, now: &Compilation) -> Option<Block<'a>> {
        let old = self
            .compilations
            .iter()
            .find(|old| old.subtarget == now.subtarget)?;
        Some(self.test.expected(&site.name, old.run)?.block)
    }
}
