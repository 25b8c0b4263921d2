//! Works out where a command's three standard streams lead, and opens the files.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::results::Abort;
use super::{Redirect, Word, files};
use crate::script::python;

/// Where standard output or standard error goes.
#[derive(Debug)]
pub enum Output<F = File> {
    /// To the next command; from the last command, to the log.
    Pipe,
    /// To the log, as standard error.
    Log,
    File(F),
}

pub struct Streams {
    /// The file for standard input. With `None`, input comes from the previous command, if any.
    pub stdin: Option<(File, PathBuf)>,
    pub stdout: Output,
    pub stderr: Output,
    /// The output files, as the test names them and in full.
    pub written: Vec<(String, PathBuf)>,
}

impl Streams {
    /// Opens the files of `redirects`. As in lit, a file that a later redirection replaces is never
    /// opened.
    pub fn open(redirects: &[Redirect], cwd: &Path) -> Result<Self, Abort> {
        let (mut stdin, mut stdout, mut stderr) = (None, None, Output::Log);
        for redirect in redirects {
            match (
                redirect.descriptor,
                redirect.operator,
                redirect.target.bytes(),
            ) {
                (None, "<", _) => stdin = Some(redirect),
                (None, ">" | ">>", _) => stdout = Some(redirect),
                (None, ">&" | "&>", _) => {
                    (stdout, stderr) = (Some(redirect), Output::File(redirect))
                }
                (Some(2), ">" | ">>", _) => stderr = Output::File(redirect),
                (Some(2), ">&", b"1") => stderr = stdout.map_or(Output::Pipe, Output::File),
                (Some(2), ">&", b"2") => {}
                _ => return Err(unsupported(redirect)),
            }
        }
        let stdin = stdin.map(|redirect| open(redirect, cwd)).transpose()?;
        let mut written = Vec::new();
        let mut create = |redirect: &Redirect| {
            let (file, path) = open(redirect, cwd)?;
            written.push((redirect.target.text.to_string_lossy().into_owned(), path));
            Ok(Output::File(file))
        };
        let out = stdout.map_or(Ok(Output::Pipe), &mut create)?;
        let stderr = match (stderr, stdout, &out) {
            (Output::File(redirect), Some(of_stdout), Output::File(file))
                if std::ptr::eq(redirect, of_stdout) =>
            {
                Output::File(
                    file.try_clone()
                        .map_err(|error| cannot_open(&redirect.target, &error))?,
                )
            }
            (Output::File(redirect), ..) => create(redirect)?,
            (Output::Pipe, ..) => Output::Pipe,
            (Output::Log, ..) => Output::Log,
        };
        Ok(Self {
            stdin,
            stdout: out,
            stderr,
            written,
        })
    }
}

fn open(redirect: &Redirect, cwd: &Path) -> Result<(File, PathBuf), Abort> {
    let Ok([name]) = <[_; 1]>::try_from(files::expand(&redirect.target, cwd)) else {
        let message = "Unsupported: glob in redirect expanded to multiple files";
        return Err(Abort::Failed(message.to_owned()));
    };
    let path = cwd.join(name);
    let file = match redirect.operator {
        "<" => File::open(&path),
        ">>" => File::options().append(true).create(true).open(&path),
        _ => File::create(&path),
    };
    Ok((
        file.map_err(|error| cannot_open(&redirect.target, &error))?,
        path,
    ))
}

fn cannot_open(target: &Word, error: &io::Error) -> Abort {
    Abort::Unresolved(format!(
        "cannot redirect: {}",
        files::describe(error, &target.text)
    ))
}

fn unsupported(redirect: &Redirect) -> Abort {
    let descriptor = redirect.descriptor.map(|number| format!(" {number}"));
    Abort::Failed(format!(
        "Unsupported redirect: (('{}',{}), {})\n\
         The internal shell has <, >, >>, 2>, 2>>, 2>&1, &> and >& FILE.",
        redirect.operator,
        descriptor.unwrap_or_default(),
        python::repr(&redirect.target.text.to_string_lossy())
    ))
}
