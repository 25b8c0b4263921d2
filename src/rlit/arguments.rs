//! Gathers `rlit`'s arguments from the command line, the environment and `@FILE`s.
//!
//! Environment variables, lit's and Bazel's alike, are turned into arguments before parsing, so
//! later stages read only options.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use clap::error::ErrorKind;
use rlit_lit::{Error, Host};

use super::options::{self, Request};

/// Variables that give an option its default.
const DEFAULTS: &[(&str, &str)] = &[
    ("LIT_MAX_WORKERS", "--workers"),
    ("LIT_FILTER", "--filter"),
    ("LIT_FILTER_OUT", "--filter-out"),
    ("LIT_XFAIL", "--xfail"),
    ("LIT_XFAIL_NOT", "--xfail-not"),
    ("LIT_UNSUPPORTED", "--unsupported"),
    ("LIT_UNSUPPORTED_NOT", "--unsupported-not"),
    ("LIT_NUM_SHARDS", "--num-shards"),
    ("LIT_RUN_SHARD", "--run-shard"),
    ("RLIT_BUILD", "--build"),
    ("RLIT_LIT", "--lit"),
    ("RLIT_PYTHON", "--python"),
    // Bazel's test protocol. Its shard index, which counts from 0, is handled apart.
    ("TEST_TOTAL_SHARDS", "--num-shards"),
    ("TEST_SHARD_STATUS_FILE", "--shard-status-file"),
    ("TEST_TMPDIR", "--exec-root"),
    ("TESTBRIDGE_TEST_ONLY", "--filter"),
    ("XML_OUTPUT_FILE", "--xunit-xml-output"),
];

/// The shortest abbreviation of a long option. lit takes any prefix, but `--gte` is more likely a
/// typo of `--gate` than short for `--gtest-sharding`.
const MIN_ABBREVIATION: usize = 5;

/// How deep `@file` arguments may nest.
const MAX_FILE_DEPTH: usize = 16;

/// Parses a command line, program name first.
pub fn parse(
    args: impl IntoIterator<Item = OsString>,
    host: &Host,
) -> Result<Request, clap::Error> {
    let name = Path::new(&host.program).file_stem().unwrap_or_default();
    let mut command = options::command()
        .override_usage(format!("{} [-h] [OPTIONS] TEST_PATH...", name.display()))
        .help_template("usage: {usage}\n\n{about}\n\n{all-args}{after-help}");
    let typed = Vec::from_iter(args);
    let args =
        arguments(typed.clone(), host).map_err(|error| command.error(ErrorKind::Io, error))?;
    let abbreviate = !args.iter().any(|arg| is_too_short(arg, &command));
    command = command.infer_long_args(abbreviate);
    let matches = command.try_get_matches_from_mut(args)?;
    let mut request = Request::new(&command, &matches);
    request.modes.typed_paths = typed_paths(&typed, &request.run.paths);
    Ok(request)
}

/// Returns `paths` as the user typed them: those that came from an `@FILE` are replaced by the
/// `@FILE` arguments.
fn typed_paths(typed: &[OsString], paths: &[PathBuf]) -> Vec<PathBuf> {
    let files = typed.iter().filter(|arg| arg.as_bytes().starts_with(b"@"));
    let words: HashSet<&OsStr> = typed.iter().map(OsString::as_os_str).collect();
    let (mut kept, listed): (Vec<_>, Vec<_>) = paths
        .iter()
        .cloned()
        .partition(|path| words.contains(path.as_os_str()));
    match files.clone().next().filter(|_| !listed.is_empty()) {
        Some(_) => kept.extend(files.map(PathBuf::from)),
        None => kept.extend(listed),
    }
    kept
}

/// Whether `arg` is a long option that is neither spelled out nor long enough to be taken for one.
fn is_too_short(arg: &OsStr, command: &clap::Command) -> bool {
    let name = arg
        .to_str()
        .and_then(|arg| arg.strip_prefix("--")?.split('=').next());
    name.is_some_and(|name| {
        (1..MIN_ABBREVIATION).contains(&name.len())
            && !command
                .get_arguments()
                .any(|known| known.get_long() == Some(name))
    })
}

/// The arguments to parse: the program's name, defaults from the environment, the rest of `args`,
/// and `LIT_OPTS`, which overrides them. Each `@file` is replaced by the file's lines.
fn arguments(
    args: impl IntoIterator<Item = OsString>,
    host: &Host,
) -> Result<Vec<OsString>, Error> {
    let mut args = args.into_iter();
    let mut all: Vec<OsString> = args.next().into_iter().collect();
    all.extend(defaults(host)?);
    for arg in args.chain(lit_opts(host)?) {
        expand(&arg, host, 0, &mut all)?;
    }
    Ok(all)
}

fn defaults(host: &Host) -> Result<Vec<OsString>, Error> {
    let given = DEFAULTS.iter().filter_map(|&(variable, option)| {
        Some([option.as_ref(), host.var(variable)?].join(OsStr::new("=")))
    });
    let mut args: Vec<OsString> = given.collect();
    if let Some(index) = host.var("TEST_SHARD_INDEX") {
        let index: u32 = (index.to_string_lossy().parse())
            .map_err(|cause| Error::Usage(format!("TEST_SHARD_INDEX: {cause}")))?;
        args.push(format!("--run-shard={}", u64::from(index) + 1).into());
    }
    Ok(args)
}

fn lit_opts(host: &Host) -> Result<Vec<OsString>, Error> {
    let text = host.var("LIT_OPTS").unwrap_or_default();
    let words = shlex::bytes::split(text.as_bytes())
        .ok_or_else(|| Error::Usage("LIT_OPTS has an unclosed quotation".into()))?;
    let words = words.iter().map(|word| OsStr::from_bytes(word).to_owned());
    Ok(words.collect())
}

fn expand(arg: &OsStr, host: &Host, depth: usize, all: &mut Vec<OsString>) -> Result<(), Error> {
    let Some(name) = arg.as_bytes().strip_prefix(b"@") else {
        all.push(arg.to_owned());
        return Ok(());
    };
    let path = Path::new(OsStr::from_bytes(name));
    if depth == MAX_FILE_DEPTH {
        let cause = format!("argument files nest more than {MAX_FILE_DEPTH} deep");
        return Err(Error::Usage(format!("{}: {cause}", path.display())));
    }
    let text = fs::read(host.cwd.join(path)).map_err(Error::at(path))?;
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    text.lines()
        .filter(|line| !line.is_empty())
        .try_for_each(|line| expand(OsStr::from_bytes(line), host, depth + 1, all))
}
