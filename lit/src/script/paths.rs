//! The substitutions that every test has: its own paths, in several spellings.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Context;
use crate::shell::{literal, real_path};

/// The release of lit that dropped `%T`. Only that release reports an error for it; later ones
/// leave it as it is.
const FIRST_WITHOUT_TEMP_DIR: u32 = 22;

/// The path or text that a built-in substitution gives.
#[derive(Clone, Copy)]
enum Subject {
    Source,
    SourceDir,
    Temp,
    TempBase,
    TempDir,
    Text(&'static str),
}

#[derive(Clone, Copy)]
enum Form {
    Plain,
    Name,
    Stem,
    Real,
    /// Without the leading `/`.
    Relative,
    /// Fit for the right side of `sed s@a@b@`.
    SedReplacement,
}

use Form::{Name, Plain, Real, Relative, SedReplacement, Stem};
use Subject::{Source, SourceDir, Temp, TempBase, TempDir, Text};

/// The built-in substitutions. Those with a `/` ask for forward slashes, which Unix paths have
/// anyway.
#[rustfmt::skip]
const BUILT_IN: &[(&[&str], Subject, Form)] = &[
    (&["%s", "%/s"], Source, Plain),
    (&["%S", "%/S", "%p", "%/p"], SourceDir, Plain),
    (&["%t", "%/t", "%/et"], Temp, Plain),
    (&["%:s"], Source, Relative),
    (&["%:S", "%:p"], SourceDir, Relative),
    (&["%:t"], Temp, Relative),
    (&["%{s:real}", "%{/s:real}"], Source, Real),
    (&["%{S:real}", "%{/S:real}", "%{p:real}", "%{/p:real}"], SourceDir, Real),
    (&["%{t:real}", "%{/t:real}"], Temp, Real),
    (&["%{/s:regex_replacement}"], Source, SedReplacement),
    (&["%{/S:regex_replacement}", "%{/p:regex_replacement}"], SourceDir, SedReplacement),
    (&["%{/t:regex_replacement}"], Temp, SedReplacement),
    (&["%{s:basename}"], Source, Name),
    (&["%{s:stem}"], Source, Stem),
    (&["%basename_t", "%{t:stem}"], TempBase, Name),
    (&["%T", "%/T"], TempDir, Plain),
    (&["%:T"], TempDir, Relative),
    (&["%{T:real}", "%{/T:real}"], TempDir, Real),
    (&["%{/T:regex_replacement}"], TempDir, SedReplacement),
    (&["%{pathsep}"], Text(":"), Plain),
    (&["%{fs-src-root}", "%{fs-tmp-root}", "%{fs-sep}"], Text("/"), Plain),
];

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|(names, ..)| names.contains(&name))
}

/// `line` with the built-in substitutions made, and whether one of them named a scratch file.
pub fn substitute(line: &str, context: &Context) -> Result<(String, bool), String> {
    let Context {
        source, temp_base, ..
    } = *context;
    let release = context.substitutions.lit_release;
    if release == FIRST_WITHOUT_TEMP_DIR && line.contains("%T") {
        return Err(
            "%T is no longer supported. Please create directories with names based on %t."
                .to_owned(),
        );
    }
    let exists = |subject| !matches!(subject, TempDir) || release < FIRST_WITHOUT_TEMP_DIR;
    let mut result = String::with_capacity(line.len() + source.as_os_str().len());
    let mut uses_temp = false;
    let mut rest = line;
    while let Some(index) = rest.find('%') {
        result.push_str(&rest[..index]);
        rest = &rest[index..];
        let found = BUILT_IN.iter().find_map(|&(names, subject, form)| {
            let after = names.iter().find_map(|name| rest.strip_prefix(name))?;
            exists(subject).then_some((after, subject, form))
        });
        let Some((after, subject, form)) = found else {
            result.push('%');
            rest = &rest[1..];
            continue;
        };
        uses_temp |= matches!(subject, Temp | TempBase | TempDir);
        let path = match subject {
            Source => Cow::Borrowed(source),
            SourceDir => Cow::Borrowed(source.parent().unwrap_or(source)),
            Temp => Cow::Owned(temp_base.with_added_extension("tmp")),
            TempBase => Cow::Borrowed(temp_base),
            TempDir => Cow::Borrowed(temp_base.parent().unwrap_or(temp_base)),
            Text(text) => Cow::Owned(PathBuf::from(text)),
        };
        result.push_str(&literal::protect(&spell(&path, form)));
        rest = after;
    }
    result.push_str(rest);
    Ok((result, uses_temp))
}

fn spell(path: &Path, form: Form) -> Cow<'_, [u8]> {
    let bytes = path.as_os_str().as_bytes();
    match form {
        Plain => bytes.into(),
        Name => path.file_name().map_or(bytes, OsStr::as_bytes).into(),
        Stem => path.file_stem().map_or(bytes, OsStr::as_bytes).into(),
        Real => real_path(path).into_os_string().into_encoded_bytes().into(),
        Relative => bytes.strip_prefix(b"/").unwrap_or(bytes).into(),
        SedReplacement => {
            let escape = |&byte: &u8| {
                b"@&"
                    .contains(&byte)
                    .then_some(b'\\')
                    .into_iter()
                    .chain([byte])
            };
            bytes.iter().flat_map(escape).collect()
        }
    }
}
