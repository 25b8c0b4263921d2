//! GNU-style options for the builtins, which are too small and too hot for clap.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

#[derive(Debug, Default, PartialEq)]
pub struct Arguments<'a> {
    /// Each option's letter and value. The value is empty if the option takes none.
    options: Vec<(u8, &'a OsStr)>,
    pub operands: Vec<&'a OsStr>,
}

impl<'a> Arguments<'a> {
    /// Parses `words`. `short` lists the option letters, with `:` after those that take a value.
    /// `long` maps long names to letters.
    pub fn parse(words: &'a [OsString], short: &str, long: &[(&str, u8)]) -> Result<Self, String> {
        let mut parsed = Self::default();
        let mut words = words.iter().map(OsString::as_os_str);
        while let Some(word) = words.next() {
            match word.as_bytes() {
                b"--" => parsed.operands.extend(&mut words),
                [b'-', b'-', name @ ..] => {
                    let known = long
                        .iter()
                        .find(|(known, _)| known.as_bytes().starts_with(name));
                    let (_, letter) =
                        known.ok_or_else(|| format!("option {} not recognized", word.display()))?;
                    parsed.options.push((*letter, OsStr::new("")));
                }
                [b'-', letters @ ..] if !letters.is_empty() => {
                    parsed.add_short(letters, short, &mut words)?
                }
                _ => parsed.operands.push(word),
            }
        }
        Ok(parsed)
    }

    fn add_short(
        &mut self,
        mut letters: &'a [u8],
        known: &str,
        later: &mut impl Iterator<Item = &'a OsStr>,
    ) -> Result<(), String> {
        while let Some(&letter) = letters.split_off_first() {
            let name = char::from(letter);
            let found = known.split_once(name).filter(|_| name != ':');
            let (_, after) = found.ok_or_else(|| format!("option -{name} not recognized"))?;
            let value = match (after.starts_with(':'), letters) {
                (false, _) => OsStr::new(""),
                (true, []) => later
                    .next()
                    .ok_or_else(|| format!("option -{name} requires argument"))?,
                (true, _) => OsStr::from_bytes(std::mem::take(&mut letters)),
            };
            self.options.push((letter, value));
        }
        Ok(())
    }

    pub fn has(&self, letter: u8) -> bool {
        self.value(letter).is_some()
    }

    /// The value that the option was last given.
    pub fn value(&self, letter: u8) -> Option<&'a OsStr> {
        self.options
            .iter()
            .rfind(|(given, _)| *given == letter)
            .map(|&(_, value)| value)
    }
}
