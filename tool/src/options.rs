//! Parses LLVM-style options. LLVM's programs take long options with one dash
//! (`-check-prefixes=A,B`); clap wants two.

use std::ffi::OsString;

use clap::{Arg, ArgAction, Command, Parser};

/// Parses a command line, program name first, whose long options have one dash or two.
pub fn parse_options<Options: Parser>(args: &[OsString]) -> Result<Options, clap::Error> {
    let mut command = Options::command();
    let args = with_double_dashes(&command, args);
    let mut matches = command.try_get_matches_from_mut(args)?;
    Options::from_arg_matches_mut(&mut matches).map_err(|error| error.format(&mut command))
}

/// Gives a second dash to each word that spells one of `command`'s long options with one.
///
/// The program's name, an option's separate value and everything after `--` stay as they are.
pub fn with_double_dashes(command: &Command, args: &[OsString]) -> Vec<OsString> {
    let mut words = args.to_vec();
    let mut rest = words.iter_mut().skip(1);
    while let Some(word) = rest.next() {
        let bytes = word.as_encoded_bytes();
        if bytes == b"--" {
            break;
        }
        let dashes = bytes.iter().take_while(|&&byte| byte == b'-').count();
        if !(1..=2).contains(&dashes) {
            continue;
        }
        let mut parts = bytes[dashes..].splitn(2, |&byte| byte == b'=');
        let name = parts.next().unwrap_or_default();
        let option = command.get_arguments().find(|arg| is_named(arg, name));
        if option.is_some_and(takes_next_word) && parts.next().is_none() {
            rest.next();
        }
        // clap adds `--help` and `--version` only when it parses.
        if dashes == 1 && (option.is_some() || name == b"help" || name == b"version") {
            let mut doubled = OsString::from("-");
            doubled.push(&*word);
            *word = doubled;
        }
    }
    words
}

fn is_named(arg: &Arg, name: &[u8]) -> bool {
    let aliases = arg.get_all_aliases().into_iter().flatten();
    let mut names = arg.get_long().into_iter().chain(aliases);
    names.any(|long| long.as_bytes() == name)
}

fn takes_next_word(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::Set | ArgAction::Append)
        && !arg.is_require_equals_set()
        && arg.get_num_args().is_none_or(|n| n.min_values() > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn doubled(line: &str) -> String {
        let command = Command::new("tool")
            .arg(Arg::new("prefix").long("prefix").alias("pre"))
            .arg(Arg::new("strict").long("strict").action(ArgAction::SetTrue));
        let args: Vec<OsString> = line.split(' ').map(OsString::from).collect();
        let words = with_double_dashes(&command, &args);
        words.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn known_long_options_get_a_second_dash() {
        assert_eq!(
            doubled("tool -prefix=A -strict -pre B --strict -help"),
            "tool --prefix=A --strict --pre B --strict --help"
        );
    }

    #[test]
    fn values_short_options_and_unknown_words_stay() {
        let line = "tool --prefix -strict -DX=1 - -unknown -- -strict";
        assert_eq!(doubled(line), line);
    }
}
