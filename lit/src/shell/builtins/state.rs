//! The builtins that change the shell.

use std::path::Path;
use std::slice;

use crate::script::python;
use crate::shell::{Shell, Word, files};

fn only_argument<'w>(name: &str, words: &'w [Word]) -> Result<&'w Word, String> {
    match words {
        [word] => Ok(word),
        _ => Err(format!("'{name}' supports only one argument")),
    }
}

/// Changes the shell's folder. It succeeds even if there is no such folder: the next program then
/// fails to start.
pub fn cd(shell: &mut Shell, words: &[Word]) -> Result<(), String> {
    let folder = Path::new(&only_argument("cd", words)?.text);
    shell.cwd = match folder.is_absolute() {
        true => folder.to_owned(),
        false => files::real_path(&shell.cwd.join(folder)),
    };
    Ok(())
}

pub fn pushd(shell: &mut Shell, words: &[Word]) -> Result<(), String> {
    only_argument("pushd", words)?;
    shell.saved_dirs.push(shell.cwd.clone());
    cd(shell, words)
}

pub fn popd(shell: &mut Shell, words: &[Word]) -> Result<(), String> {
    if !words.is_empty() {
        return Err("'popd' does not support arguments".to_owned());
    }
    shell.cwd = shell
        .saved_dirs
        .pop()
        .ok_or("popd: directory stack empty")?;
    Ok(())
}

pub fn export(shell: &mut Shell, words: &[Word]) -> Result<(), String> {
    shell
        .env
        .update(slice::from_ref(only_argument("export", words)?));
    Ok(())
}

pub fn umask(shell: &mut Shell, words: &[Word]) -> Result<(), String> {
    let mask = number("umask", only_argument("umask", words)?, 8)?;
    shell.limits.umask = Some((mask & 0o777) as u32);
    Ok(())
}

pub fn ulimit(shell: &mut Shell, words: &[Word]) -> Result<(), String> {
    let [option, limit] = words else {
        return Err("'ulimit' requires two arguments".to_owned());
    };
    let limit = (limit.text != "unlimited")
        .then(|| number("ulimit", limit, 10))
        .transpose()?;
    let &[b'-', letter @ (b'v' | b'n' | b's' | b'f')] = option.bytes() else {
        return Err(format!(
            "'ulimit' does not support option: {}",
            option.text.display()
        ));
    };
    shell.limits.resources.insert(letter.into(), limit);
    Ok(())
}

fn number(name: &str, word: &Word, radix: u32) -> Result<u64, String> {
    let text = word.text.to_string_lossy();
    u64::from_str_radix(&text, radix).map_err(|_| {
        let text = python::repr(&text);
        format!("Error: '{name}': invalid literal for a number in base {radix}: {text}")
    })
}
