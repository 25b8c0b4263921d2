//! Runs a test's compilers through lit's executor, and keeps what they pipe into FileCheck.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use rlit_lit::analysis::with_dependencies;
use rlit_lit::exec::{self, LineResult, Outcome, Rerun};
use rlit_lit::script::{RunLine, Script};
use rlit_lit::shell::{Program, Stop, quote};
use rlit_lit::test::{OUTPUT_DIR, Test as LitTest};

use super::Session;
use crate::test::runs::expand_alone;
use crate::{Error, Output, Run, StandIn, Test};

/// The compiler that is built in, as [`rlit_lit::Host::tools`] names it.
const BUNDLED: &str = "refllc";
/// The error for a suite whose compiler is unknown. The one on PATH may be any release, so it
/// doesn't stand in.
pub(super) const NAME_A_COMPILER: &str = "the suite's config does not load, so its compiler is \
    unknown; name the build with --build, or the compiler with --llc-binary, --opt-binary or \
    --tool-binary";
const MAX_LOG_LINES: usize = 20;

/// Whether a file is in a suite, whose config gives its RUN lines their meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    Suite,
    /// A suite whose Python config does not load, as LLVM's does not without a build.
    UnloadedSuite,
    NoSuite,
}

/// One file, set up to run.
pub(super) struct Runner<'a> {
    session: &'a Session<'a>,
    home: Home,
    test: LitTest,
    /// What the compilers read, if the file itself will not do.
    copy: Option<StandIn>,
}

impl<'a> Runner<'a> {
    pub fn new(session: &'a Session, test: &LitTest, home: Home) -> Self {
        let mut test = test.clone();
        // Only the internal shell can capture FileCheck's input.
        if test.config.external_shell {
            Arc::make_mut(&mut test.config).external_shell = false;
        }
        // Scratch files stay out of the user's folders, unless a config has chosen their place.
        if home != Home::Suite || test.suite.exec_root == test.suite.source_root.join(OUTPUT_DIR) {
            let suite = Arc::make_mut(&mut test.suite);
            let folders = suite.source_root.iter().skip(1);
            suite.exec_root = [session.scratch.path().as_os_str()]
                .into_iter()
                .chain(folders)
                .collect();
        }
        Self {
            session,
            home,
            test,
            copy: None,
        }
    }

    /// Has the compilers read `text` in place of the file.
    pub fn use_copy(&mut self, text: &[u8]) -> Result<(), Error> {
        let copy = StandIn::new(&self.test, text)?;
        self.test = copy.test.clone();
        self.copy = Some(copy);
        Ok(())
    }

    /// The RUN lines as they would run. With no config, each `%if` holds, as it does for LLVM's scripts.
    pub fn expand(&self, script: &Script) -> Result<Vec<RunLine>, Error> {
        if self.home == Home::Suite {
            return Ok(self.session.executor.expand(&self.test, script)?);
        }
        const CC1: &str = "%clang_cc1";
        let is_used = script.directives.iter().any(|line| line.text.contains(CC1));
        let cc1 = is_used.then(|| self.session.clang_cc1.get_or_init(|| self.clang_cc1()));
        let more = Vec::from_iter(cc1.into_iter().flatten().map(|command| (CC1, &**command)));
        expand_alone(
            script,
            &self.test.source_path(),
            &self.test.temp_base(),
            &more,
        )
    }

    /// The command for clang's front end, which does not find its own headers for every target.
    fn clang_cc1(&self) -> Option<String> {
        let Session {
            options,
            host,
            executor,
            ..
        } = self.session;
        let named = options
            .programs()
            .find(|row| row.1.is_none_or(|tool| tool == "clang"));
        let name = named.map_or("clang".into(), |row| row.2);
        let program = match name.as_encoded_bytes().contains(&b'/') {
            true => host.absolute(name.as_ref()),
            false => match executor.resolve(&self.test, name.to_str()?)? {
                Program::File(path) => path,
                Program::InProcess { .. } => return None,
            },
        };
        let printed = Command::new(program)
            .arg("-print-file-name=include")
            .output()
            .ok()?;
        let headers = str::from_utf8(&printed.stdout).ok()?.trim();
        Some(format!(
            "clang -cc1 -internal-isystem {} -nostdsysteminc",
            quote(headers)
        ))
    }

    /// Settles which program the compiler of `runs` is, and returns a phrase that names it.
    pub fn choose_compiler(
        &mut self,
        test: &Test,
        runs: &[&Run],
        lines: &[RunLine],
    ) -> Result<String, Error> {
        let Session { executor, host, .. } = self.session;
        let own = runs[0].command.first().map_or(test.tool(), String::as_str);
        let name = Path::new(own).file_name().unwrap_or_default().display();
        let flag = self.apply_flags(test, runs, lines);
        let reason = match (flag, self.home) {
            (Some(flag), _) => format!("from {flag}"),
            (None, Home::Suite) => format!(
                "as in {}",
                host.relative(&self.test.suite.config_file).display()
            ),
            (None, Home::UnloadedSuite) => return Err(Error::at(runs[0].line, NAME_A_COMPILER)),
            (None, Home::NoSuite) => "from PATH".to_owned(),
        };
        let may_fall_back = flag.is_none() && self.home == Home::NoSuite && own == "llc";
        match executor.resolve(&self.test, own) {
            Some(Program::File(path)) => Ok(format!("{name} is {}, {reason}", path.display())),
            Some(Program::InProcess { name: bundled, .. }) => {
                Ok(format!("{name} is the built-in {bundled}, {reason}"))
            }
            None if may_fall_back && host.tools.contains_key(BUNDLED) => self.fall_back(test, runs),
            None => Err(Error::at(
                runs[0].line,
                format!("cannot find the program for {name} ({reason})"),
            )),
        }
    }

    /// Gives commands the programs that flags name. Returns the flag that names the test's compiler.
    fn apply_flags(
        &mut self,
        test: &Test,
        runs: &[&Run],
        lines: &[RunLine],
    ) -> Option<&'static str> {
        let mut deciding = None;
        // `--tool-binary` is for the tool of the NOTE line.
        let flags = self.session.options.programs().rev();
        for (flag, tool, program) in flags.filter(|row| test.is_main || row.1.is_some()) {
            let (tool, program) = (tool.unwrap_or(test.format.tool()), &program);
            // A config may have put a path in the place of the tool's name.
            let calls = lines.iter().flat_map(RunLine::tool_calls);
            for found in calls.filter(|call| call.tool == tool) {
                self.alias(&found.call.words[0].text.to_string_lossy(), program);
            }
            if tool == test.format.tool() {
                runs.iter()
                    .filter_map(|run| run.command.first())
                    .for_each(|word| self.alias(word, program));
                deciding = Some(flag);
            }
        }
        deciding
    }

    /// Uses the bundled compiler for llc. It prints exactly what llc does only under
    /// `-global-isel`, so any other RUN line is an error.
    fn fall_back(&mut self, test: &Test, runs: &[&Run]) -> Result<String, Error> {
        let is_exact =
            |run: &Run| test.format.prints_assembly(run) && run.is_switched_on("global-isel");
        if let Some(run) = runs.iter().find(|run| !is_exact(run)) {
            let message = format!(
                "llc is not on PATH, and the built-in {BUNDLED} stands in for it only for assembly from \
                 -global-isel; name a compiler with --llc-binary"
            );
            return Err(Error::at(run.line, message));
        }
        self.alias("llc", BUNDLED.as_ref());
        Ok(format!(
            "llc is the built-in {BUNDLED}, since PATH has no llc"
        ))
    }

    fn alias(&mut self, word: &str, program: &OsStr) {
        let is_path = program.as_encoded_bytes().contains(&b'/');
        let program = if is_path {
            self.session.host.absolute(program.as_ref())
        } else {
            PathBuf::from(program)
        };
        Arc::make_mut(&mut self.test.config)
            .tools
            .insert(word.to_owned(), program);
    }

    /// The means to run the file's lines again.
    pub fn rerun<'r>(&'r self, stop: &'r Stop) -> Rerun<'r> {
        Rerun {
            executor: &self.session.executor,
            test: &self.test,
            stop,
        }
    }

    /// Runs `runs`, and the lines that set them up. Any failure is an error.
    pub fn run(&self, runs: &[&Run], lines: &[RunLine], stop: &Stop) -> Result<Outcome, Error> {
        let options = exec::Options {
            skip_checks: true,
            ..exec::Options::default()
        };
        let executor = &self.session.executor;
        let is_wanted = |line: &RunLine| runs.iter().any(|run| run.line == line.number);
        let needed = with_dependencies(lines, is_wanted).into_iter().cloned();
        let outcome = executor.run_lines(&self.test, needed.collect(), &options, stop);
        for result in &outcome.lines {
            let has_failed = result.trace.as_ref().is_none_or(|trace| trace.has_failed());
            if has_failed || (is_wanted(&result.line) && Output::captured(result).is_none()) {
                let cause =
                    describe_failure(result).unwrap_or_else(|| outcome.result.output.clone());
                return Err(Error::at(result.line.number.max(1), cause.trim_end()));
            }
        }
        Ok(outcome)
    }
}

fn describe_failure(result: &LineResult) -> Option<String> {
    let trace = result.trace.as_ref()?;
    if trace.was_stopped() {
        return Some("this RUN line reached the suite's time-out".to_owned());
    }
    let check = trace.checks.last();
    let Some(command) = trace.commands.iter().find(|command| command.status != 0) else {
        return check
            .map(|_| "the compiler's output is unreadable or larger than 32 MiB".to_owned());
    };
    let ending = match command.status {
        signal @ ..0 => format!("was killed by signal {}", -signal),
        status => format!("failed with exit status {status}"),
    };
    let stderr = command.stderr.text();
    // After `2>&1`, the complaint went into the pipe.
    let piped = check
        .and_then(|check| check.input.as_deref())
        .filter(|_| stderr.is_empty());
    let log = piped.map_or(stderr, String::from_utf8_lossy);
    let log: String = log
        .lines()
        .take(MAX_LOG_LINES)
        .map(|line| format!("\n  {line}"))
        .collect();
    Some(format!("`{}` {ending}{log}", command.command))
}
