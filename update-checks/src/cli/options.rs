//! The command line: update-checks' own options, and those of LLVM's scripts from their table.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, CommandFactory, FromArgMatches, Parser};

use crate::settings::{CHECK_GLOBALS, OPTIONS, Spec, Takes};
use crate::{Format, Settings};

/// Rewrites the CHECK lines of generated tests from the compiler's output.
#[derive(Clone, Debug, Parser)]
#[command(
    name = "update-checks",
    version,
    disable_version_flag = true,
    args_override_self = true
)]
pub(super) struct Options {
    /// Tests, folders of tests, or @FILE for a file that lists them one a line
    #[arg(value_name = "PATH", required_unless_present = "--version")]
    pub paths: Vec<PathBuf>,
    /// Write nothing, and exit with 1 if any test is stale
    #[arg(long)]
    pub check: bool,
    /// Write nothing, and show what would change
    #[arg(long)]
    pub diff: bool,
    /// Run only the RUN lines that use this prefix; the others go on expecting what they do now
    #[arg(long = "prefix", value_name = "PREFIX", value_delimiter = ',')]
    pub prefixes: Vec<String>,
    /// Update only this function
    #[arg(long = "function", value_name = "NAME")]
    pub functions: Vec<String>,
    /// Add prefixes until every RUN line checks every function that it prints
    #[arg(long)]
    pub fill: bool,
    /// Write this format, whatever the NOTE line and the RUN lines say
    #[arg(long)]
    pub format: Option<Format>,
    /// Choose the format by the RUN lines, even if the NOTE line names another script
    #[arg(long)]
    pub force_update: bool,
    /// Leave hand-written tests alone, even those that are named
    #[arg(short, long)]
    pub update_only: bool,
    /// How many compilers to run at once [default: the number of processors, or one more]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZero<u32>>,
    /// Name the tests that are up to date, too
    #[arg(short, long)]
    pub verbose: bool,
    /// Print the program's version
    #[arg(short = 'V', action = ArgAction::Version)]
    program_version: Option<bool>,

    /// The program to run for llc
    #[arg(long, value_name = "PROGRAM", help_heading = "Compilers")]
    pub llc_binary: Option<OsString>,
    /// The program to run for opt
    #[arg(
        long,
        alias = "opt",
        value_name = "PROGRAM",
        help_heading = "Compilers"
    )]
    pub opt_binary: Option<OsString>,
    /// The program to run for clang
    #[arg(long, value_name = "PROGRAM", help_heading = "Compilers")]
    clang: Option<OsString>,
    /// The folder that holds clang and opt
    #[arg(long, value_name = "FOLDER", help_heading = "Compilers")]
    llvm_bin: Option<PathBuf>,
    /// The program to run for llvm-mc
    #[arg(long, value_name = "PROGRAM", help_heading = "Compilers")]
    llvm_mc_binary: Option<OsString>,
    /// The program to run for llvm-mca
    #[arg(long, value_name = "PROGRAM", help_heading = "Compilers")]
    llvm_mca_binary: Option<OsString>,
    /// The program to run for whichever compiler a test's checks come from
    #[arg(long, value_name = "PROGRAM", help_heading = "Compilers")]
    pub tool_binary: Option<OsString>,
    /// A parameter for the suite's config, as for rlit
    #[arg(
        short = 'D',
        long = "param",
        value_name = "NAME=VALUE",
        help_heading = "Compilers"
    )]
    pub params: Vec<String>,
    /// The build whose compilers to use, as for rlit [default: the only one nearby]
    #[arg(long, value_name = "FOLDER", help_heading = "Compilers")]
    pub build: Option<PathBuf>,
    /// The lit package for Python configs, as for rlit
    #[arg(long, value_name = "PATH", help_heading = "Compilers")]
    pub lit: Option<PathBuf>,
    /// Start every compiler afresh; fork none from a warm process
    #[arg(long, help_heading = "Compilers")]
    pub no_warm: bool,

    /// The options that shape the checks, as [`Settings::apply`] takes them.
    #[arg(skip)]
    pub recorded: Vec<String>,
}

/// The whole command line, for parsing, completions and the manual page.
pub fn command() -> clap::Command {
    let heading = "Options that the NOTE line records";
    Options::command().args(recorded_specs().map(|spec| argument(spec).help_heading(heading)))
}

fn recorded_specs() -> impl Iterator<Item = &'static Spec> {
    OPTIONS.iter().filter(|spec| !spec.help.is_empty())
}

fn argument(spec: &Spec) -> Arg {
    let mut arg = Arg::new(spec.names[0]).help(spec.help);
    for name in spec.names {
        arg = match name.strip_prefix("--") {
            Some(long) => arg.long(long),
            None => arg.short(name.chars().last()),
        };
    }
    match spec.takes {
        Takes::On(_) | Takes::Off(_) => arg.action(ArgAction::SetTrue),
        Takes::Word(_) => arg.value_name("NAME"),
        Takes::Regexes(_) => arg.value_name("REGEX").num_args(1..),
        Takes::Filter(_) => arg.value_name("REGEX").action(ArgAction::Append),
        Takes::CheckGlobals => (arg
            .value_name("WHICH")
            .value_parser(CHECK_GLOBALS.map(|row| row.1)))
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("all"),
        Takes::Version => arg.value_name("N").num_args(0..=1),
    }
}

impl Options {
    /// The flags that name programs, strongest first, each with its tool and its program. One with no
    /// tool is for whichever a test's checks come from.
    pub fn programs(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&'static str, Option<&'static str>, OsString)> + use<>
    {
        let in_folder = |tool| {
            Some(
                Path::new(".")
                    .join(self.llvm_bin.as_ref()?)
                    .join(tool)
                    .into(),
            )
        };
        let rows = [
            ("--tool-binary", None, self.tool_binary.clone()),
            ("--llc-binary", Some("llc"), self.llc_binary.clone()),
            ("--opt-binary", Some("opt"), self.opt_binary.clone()),
            ("--clang", Some("clang"), self.clang.clone()),
            (
                "--llvm-mc-binary",
                Some("llvm-mc"),
                self.llvm_mc_binary.clone(),
            ),
            (
                "--llvm-mca-binary",
                Some("llvm-mca"),
                self.llvm_mca_binary.clone(),
            ),
            ("--llvm-bin", Some("clang"), in_folder("clang")),
            ("--llvm-bin", Some("opt"), in_folder("opt")),
        ];
        let given = rows
            .into_iter()
            .filter_map(|(flag, tool, program)| Some((flag, tool, program?)));
        given.filter(|row| !row.2.is_empty())
    }

    /// `args` starts with the program's name.
    pub fn read(args: &[OsString]) -> Result<Self, clap::Error> {
        let mut command = command();
        let args = join_check_globals(rlit_tool::with_double_dashes(&command, args));
        let matches = command.try_get_matches_from_mut(args)?;
        if matches
            .get_raw("--version")
            .is_some_and(|values| values.len() == 0)
        {
            // With no number, this is the usual request for the program's version.
            command.try_get_matches_from_mut(["update-checks", "-V"])?;
        }
        let mut options = Self::from_arg_matches(&matches)?;
        options.recorded = recorded_words(&matches);
        let invalid = |cause| command.error(ErrorKind::InvalidValue, cause);
        Settings::default()
            .apply(&options.recorded)
            .map_err(invalid)?;
        Ok(options)
    }

    pub fn writes(&self) -> bool {
        !self.check && !self.diff
    }
}

/// Joins `--check-globals` to its value with `=`, since the next word may also be a test.
fn join_check_globals(args: Vec<OsString>) -> Vec<OsString> {
    let mut joined: Vec<OsString> = Vec::new();
    for arg in args {
        match joined.last_mut() {
            Some(last)
                if last == "--check-globals" && CHECK_GLOBALS.iter().any(|row| arg == row.1) =>
            {
                last.extend(["=".into(), arg]);
            }
            _ => joined.push(arg),
        }
    }
    joined
}

/// The recorded options in the order given, which matters among filters.
fn recorded_words(matches: &ArgMatches) -> Vec<String> {
    let mut words: Vec<(usize, String)> = Vec::new();
    for spec in recorded_specs() {
        let name = spec.names[0];
        let indices = matches.indices_of(name).into_iter().flatten();
        if matches!(spec.takes, Takes::On(_) | Takes::Off(_)) {
            words.extend(
                indices
                    .filter(|_| matches.get_flag(name))
                    .map(|index| (index, name.into())),
            );
            continue;
        }
        let values = matches.get_many::<String>(name).into_iter().flatten();
        for (count, (index, value)) in indices.zip(values).enumerate() {
            let continues = count > 0 && matches!(spec.takes, Takes::Regexes(_));
            words.push((
                index,
                if continues {
                    value.clone()
                } else {
                    format!("{name}={value}")
                },
            ));
        }
    }
    words.sort();
    words.into_iter().map(|(_, word)| word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Result<Options, clap::Error> {
        Options::read(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn recorded_options_keep_their_order() {
        let options =
            read("u --filter a -p --filter-out b --filter c --check-globals smart t.ll").unwrap();
        let expected = "--filter=a -p --filter-out=b --filter=c --check-globals=smart";
        assert_eq!(options.recorded.join(" "), expected);
    }

    #[test]
    fn a_test_may_follow_an_option_whose_value_is_optional() {
        let options = read("u --check-globals t.ll").unwrap();
        assert_eq!(options.recorded, ["--check-globals=all"]);
        assert_eq!(options.paths, [PathBuf::from("t.ll")]);
    }

    #[test]
    fn version_means_the_format_only_with_a_number() {
        assert_eq!(
            read("u --version 5 t.ll").unwrap().recorded,
            ["--version=5"]
        );
        assert_eq!(
            read("u --version").unwrap_err().kind(),
            ErrorKind::DisplayVersion
        );
        assert_eq!(
            read("u --version 9 t.ll").unwrap_err().kind(),
            ErrorKind::InvalidValue
        );
    }
}
