//! The table of options. It drives both the parser and the help text.

use bstr::ByteSlice;
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, Command, ValueHint};

use super::arguments::{CommandLine, Request};
use crate::options::{Dump, DumpFilter};

pub(super) struct Flag {
    pub name: &'static str,
    pub action: Action,
    help: &'static str,
}

pub(super) enum Action {
    /// Stands alone, or takes `=true` or `=false`.
    Switch(fn(&mut CommandLine, bool)),
    /// Takes a value, which the help text calls by this name.
    Value(&'static str, fn(&mut CommandLine, &[u8])),
    /// Takes one of these words, and is given its position.
    Choice(&'static [&'static str], fn(&mut CommandLine, usize)),
    Number(fn(&mut CommandLine, u32)),
    /// `-D`, whose value is the rest of the word.
    Define,
    Print(Request),
}

const fn flag(name: &'static str, action: Action, help: &'static str) -> Flag {
    Flag { name, action, help }
}

fn text(value: &[u8]) -> String {
    value.to_str_lossy().into_owned()
}

fn list(value: &[u8]) -> impl Iterator<Item = String> {
    value.split(|&byte| byte == b',').map(text)
}

use Action::{Choice, Define, Number, Print, Switch, Value};

const PREFIXES: Action = Value("A,B", |c, v| c.options.check_prefixes.extend(list(v)));

/// Wider than any screen, and narrow enough to format.
const LABEL_WIDTH_LIMIT: u32 = 1000;

pub(super) const FLAGS: &[Flag] = &[
    flag("check-prefix", PREFIXES, "The same as --check-prefixes"),
    flag(
        "check-prefixes",
        PREFIXES,
        "Read the directives with these prefixes instead of CHECK; may be repeated",
    ),
    flag(
        "comment-prefixes",
        Value("A,B", |c, v| c.options.comment_prefixes.extend(list(v))),
        "Prefixes that hide the rest of their line, instead of COM and RUN",
    ),
    flag(
        "input-file",
        Value("FILE", |c, v| c.input_file = Some(v.to_path_lossy().into())),
        "Check this file instead of standard input",
    ),
    flag(
        "D",
        Define,
        "Define a variable: -DNAME=TEXT, or -D#NAME=EXPRESSION for a number",
    ),
    flag(
        "implicit-check-not",
        Value("PATTERN", |c, v| {
            c.options.implicit_check_not.push(v.into())
        }),
        "Act as if a CHECK-NOT with this pattern stood around every positive directive",
    ),
    flag(
        "match-full-lines",
        Switch(|c, on| c.options.match_full_lines = on),
        "Make every positive pattern cover a whole line",
    ),
    flag(
        "strict-whitespace",
        Switch(|c, on| c.options.strict_whitespace = on),
        "Keep runs of spaces and tabs as they are",
    ),
    flag(
        "ignore-case",
        Switch(|c, on| c.options.ignore_case = on),
        "Match ASCII letters in either case",
    ),
    flag(
        "enable-var-scope",
        Switch(|c, on| c.options.enable_var_scope = on),
        "Forget variables at each CHECK-LABEL, unless their name starts with $",
    ),
    flag(
        "allow-empty",
        Switch(|c, on| c.options.allow_empty = on),
        "Accept an empty input",
    ),
    flag(
        "allow-unused-prefixes",
        Switch(|c, on| c.options.allow_unused_prefixes = on),
        "Accept check prefixes that no directive uses",
    ),
    flag(
        "allow-deprecated-dag-overlap",
        Switch(|c, on| c.options.allow_deprecated_dag_overlap = on),
        "Let the matches of one CHECK-DAG group overlap",
    ),
    flag(
        "dump-input",
        Choice(&["never", "fail", "always", "help"], |c, i| {
            let dump = [Dump::Never, Dump::Fail, Dump::Always, Dump::Help][i];
            c.report.dump = c.report.dump.max(Some(dump));
        }),
        "When to print the annotated input [default: fail]; help explains its marks",
    ),
    flag(
        "dump-input-filter",
        Choice(
            &["error", "annotation", "annotation-full", "all"],
            |c, i| {
                use DumpFilter::{All, Annotation, AnnotationFull, Error};
                let filter = [Error, Annotation, AnnotationFull, All][i];
                c.report.dump_filter = c.report.dump_filter.max(Some(filter));
            },
        ),
        "Which lines the annotated input shows [default: error, or all with --dump-input=always]",
    ),
    flag(
        "dump-input-context",
        Number(|c, n| c.report.dump_context = c.report.dump_context.max(Some(n))),
        "How many more lines it shows on each side [default: 5]",
    ),
    flag(
        "dump-input-label-width",
        Number(|c, n| c.report.dump_label_width = n.min(LABEL_WIDTH_LIMIT)),
        "The least width of its first column",
    ),
    flag(
        "v",
        Switch(|c, on| c.report.verbose = on),
        "Report the matches that succeed too",
    ),
    flag(
        "vv",
        Switch(|c, on| c.report.very_verbose = on),
        "Like -v, and report discarded CHECK-DAG matches and each CHECK-NOT search",
    ),
    flag(
        "color",
        Switch(|c, on| c.report.color = Some(on)),
        "Colour the output even if it is no terminal; --color=false never does",
    ),
    flag("help", Print(Request::Help), "Print this help"),
    flag("version", Print(Request::Version), "Print the version"),
];

/// Other spellings that LLVM's FileCheck takes.
const ALIASES: [(&str, &str); 5] = [
    ("h", "help"),
    ("help-hidden", "help"),
    ("help-list", "help"),
    ("help-list-hidden", "help"),
    ("vvv", "vv"),
];

pub(super) fn find(name: &[u8]) -> Option<&'static Flag> {
    let alias = ALIASES.iter().find(|alias| alias.0.as_bytes() == name);
    let name = alias.map_or(name, |alias| alias.1.as_bytes());
    FLAGS.iter().find(|flag| flag.name.as_bytes() == name)
}

impl Flag {
    /// The name with its dashes.
    pub fn spelling(&self) -> String {
        let dashes = if self.name.len() == 1 { "-" } else { "--" };
        format!("{dashes}{}", self.name)
    }

    fn describe(&self) -> Arg {
        let arg = Arg::new(self.name).help(self.help);
        let arg = match self.name.as_bytes() {
            &[letter] => arg.short(char::from(letter)),
            _ => arg.long(self.name),
        };
        match self.action {
            Switch(_) | Print(_) => arg.action(ArgAction::SetTrue),
            Value(name, _) => arg.value_name(name).action(ArgAction::Append),
            Choice(words, _) => arg
                .value_name("WHICH")
                .value_parser(PossibleValuesParser::new(words)),
            Number(_) => arg.value_name("N"),
            Define => arg.value_name("NAME=VALUE").action(ArgAction::Append),
        }
    }
}

/// Describes the command line, for help, completions and the man page.
pub fn command() -> Command {
    let check_file = Arg::new("CHECK-FILE")
        .required(true)
        .value_hint(ValueHint::FilePath)
        .help("The file with the directives");
    Command::new("FileCheck")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Match a program's output against the CHECK lines of a file")
        .after_help(
            "Options take one dash or two. They are also read from FILECHECK_OPTS and from @FILE.\n\
             Exit status: 0 if the input matches, 1 if it doesn't, 2 if it could not be checked.",
        )
        .disable_help_flag(true)
        .disable_version_flag(true)
        .arg(check_file)
        .args(FLAGS.iter().map(Flag::describe))
}
