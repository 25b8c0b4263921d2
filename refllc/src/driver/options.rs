//! The flags of llc that refllc takes. Any other is refused, since ignoring it could change the
//! code that a test expects.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::error::ContextKind;
use clap::{Arg, ArgAction, CommandFactory, Parser};
use rlit_tool::{parse_options, triple};

use crate::compile::{Config, System};
use crate::error::{Error, Location};
use crate::target::Subtarget;

/// Compiles integer multiplies in LLVM IR to AMDGPU assembly, as llc does.
///
/// Long options take one dash or two.
#[derive(Debug, Parser)]
#[command(name = "refllc", version, args_override_self = true, mut_args = as_switch)]
pub struct Options {
    /// The LLVM IR, or - for standard input
    #[arg(default_value = "-")]
    pub input: PathBuf,

    /// Where the assembly goes, or - for standard output [default: the input's name with .s]
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// The processor, such as gfx1100 [default: the one in the triple]
    #[arg(long, value_name = "NAME", value_parser = processor)]
    mcpu: Option<Subtarget>,

    /// Features to turn on (+) or off (-): real-true16, xnack
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    mattr: Vec<String>,

    /// The target triple [default: the module's, or amdgcn]
    #[arg(long, value_name = "TRIPLE", value_parser = known_triple)]
    mtriple: Option<String>,

    /// The architecture
    #[arg(long, value_parser = ["amdgcn"])]
    march: Option<String>,

    /// Give exactly the output of llc -global-isel
    #[arg(long, value_name = "BOOL", default_value = "0")]
    global_isel: bool,

    /// Use s_delay_alu, from gfx11 on
    #[arg(long, value_name = "BOOL", default_value = "1")]
    amdgpu_enable_delay_alu: bool,

    /// Issue two vector operations as one, from gfx11 on
    #[arg(long, value_name = "BOOL", default_value = "1")]
    amdgpu_enable_vopd: bool,

    /// Has no effect
    #[arg(long)]
    verify_machineinstrs: bool,

    /// The kind of output
    #[arg(long, value_parser = ["asm"])]
    filetype: Option<String>,

    /// The optimisation level
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["2"])]
    level: Option<String>,

    /// Show each function on standard error after each stage
    #[arg(long)]
    pub print_after_all: bool,
}

/// Makes a `BOOL` option a switch in LLVM's style: `-name`, `-name=0` and the like.
fn as_switch(arg: Arg) -> Arg {
    if arg.get_value_names().is_none_or(|names| names != ["BOOL"]) {
        return arg;
    }
    arg.action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("1")
        .value_parser(BoolishValueParser::new())
}

fn known_triple(text: &str) -> Result<String, String> {
    System::of(text).map(|_| text.to_owned())
}

fn processor(name: &str) -> Result<Subtarget, String> {
    Subtarget::named(name).ok_or_else(|| {
        let names: Vec<&str> = Subtarget::all().iter().map(|target| target.name).collect();
        format!("unknown processor; the known ones are {}", names.join(", "))
    })
}

/// An error at the last argument that contains `culprit`, as if the arguments were one line.
fn error_at(args: &[OsString], culprit: &str, message: impl Into<String>) -> Error {
    let index = words(args)
        .collect::<Vec<_>>()
        .iter()
        .rposition(|word| word.contains(culprit));
    let before = words(args).take(index.unwrap_or(0));
    let column = before.map(|word| word.len() as u32 + 1).sum::<u32>() + 1;
    Error::new(Location { line: 1, column }, message)
}

fn words(args: &[OsString]) -> impl Iterator<Item = Cow<'_, str>> {
    args.iter().skip(1).map(|word| word.to_string_lossy())
}

/// Restates one of clap's errors in the compiler's own format.
fn usage_error(args: &[OsString], error: &clap::Error) -> Error {
    let culprit = error
        .get(ContextKind::InvalidValue)
        .or(error.get(ContextKind::InvalidArg));
    let rendered = error.to_string();
    let summary = rendered
        .trim_start_matches("error: ")
        .split("\n\n")
        .next()
        .unwrap_or_default();
    let summary: Vec<&str> = summary.split_whitespace().collect();
    error_at(
        args,
        &culprit.map(ToString::to_string).unwrap_or_default(),
        summary.join(" "),
    )
}

/// Finds a long option that isn't one of ours. clap would take it for short ones, and
/// `-optimize-regalloc` for an output file.
fn unknown_option(args: &[OsString]) -> Option<Error> {
    let command = Options::command();
    let is_known = |name: &str| {
        ["", "h", "o", "V", "help", "version"].contains(&name)
            || name.starts_with('O')
            || command
                .get_arguments()
                .any(|arg| arg.get_long() == Some(name))
    };
    let mut is_features = false;
    let word = words(args).take_while(|word| word != "--").find(|word| {
        let name = word.trim_start_matches('-');
        let is_value =
            std::mem::replace(&mut is_features, name == "mattr") || !word.starts_with('-');
        !is_value && !is_known(name.split('=').next().unwrap_or_default())
    })?;
    Some(error_at(
        args,
        &word,
        format!("unsupported option '{word}'; see --help"),
    ))
}

pub enum Request {
    Compile(Box<Options>),
    /// The help or the version.
    Show(String),
}

pub fn parse(args: &[OsString]) -> Result<Request, Error> {
    let parsed = parse_options::<Options>(args);
    let is_suspect =
        parsed.is_err() || words(args).any(|word| word.starts_with("-o") && word != "-o");
    if let Some(error) = is_suspect.then(|| unknown_option(args)).flatten() {
        return Err(error);
    }
    match parsed {
        Ok(options) => Ok(Request::Compile(Box::new(options))),
        Err(error) if error.use_stderr() => Err(usage_error(args, &error)),
        Err(help) => Ok(Request::Show(help.to_string())),
    }
}

impl Options {
    /// Builds the compiler's settings from the flags. `module_triple` is called only if no flag
    /// names the processor.
    pub(super) fn config(
        &self,
        args: &[OsString],
        module_triple: impl FnOnce() -> Option<String>,
    ) -> Result<Config, Error> {
        let in_triple = || {
            let name = self
                .mtriple
                .clone()
                .or_else(module_triple)
                .and_then(|it| triple::processor(&it));
            let name =
                name.ok_or("name the processor with -mcpu, or with a triple such as amdgpu9.00")?;
            processor(&name).map_err(|message| format!("{name}: {message}"))
        };
        let default = self.mcpu.map_or_else(in_triple, Ok);
        let default = default.map_err(|message| error_at(args, "mtriple", message))?;
        let target = self.mattr.iter().try_fold(default, |target, setting| {
            let unsupported = || {
                error_at(
                    args,
                    setting,
                    format!("unsupported feature '{setting}' for {}", target.name),
                )
            };
            target.with_setting(setting).ok_or_else(unsupported)
        })?;
        Ok(Config {
            target,
            triple: self.mtriple.clone(),
            global_isel: self.global_isel,
            delay_alu: self.amdgpu_enable_delay_alu,
            dual_issue: self.amdgpu_enable_vopd,
        })
    }
}
