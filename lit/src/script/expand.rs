//! Turns a script's RUN lines into commands, by making substitutions in lit's order: `%if`, the
//! test's own definitions (latest first), the config's, and last the built-in ones.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::conditional::{self, Holds};
use super::{Directive, Error, Keyword, Script, Substitutions, paths};
use crate::analysis::{RunLine, Surroundings};
use crate::shell::literal;

/// The longest that substitutions may make a line, in bytes.
const MAX_LINE_LENGTH: usize = 16 << 20;

/// A protected `)`, which stands for the end of lit's line label. lit substitutes with a label and
/// a space before the command, so the pattern ` clang ` matches the first word, and `^clang` does
/// not.
const LABEL_END: &str = "\u{10FF29}";

/// The values and settings that substitution needs.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// `%s`.
    pub source: &'a Path,
    /// `%t` without its `.tmp`.
    pub temp_base: &'a Path,
    pub substitutions: &'a Substitutions,
    /// How many more times substitutions are applied to their own results.
    pub recursion_limit: Option<u32>,
    /// Decides each `%if`.
    pub holds: Holds<'a>,
    /// Commands that go before the RUN lines.
    pub preamble: &'a [String],
    /// The tools that the suite declares to write no file unless an option says so.
    pub suite_tools: &'a BTreeSet<String>,
}

impl Script {
    /// The preamble and the RUN lines, in order. A `%name` that nothing defines stays as it is.
    pub fn expand(&self, context: &Context) -> Result<Vec<RunLine>, Error> {
        let mut scope = Scope {
            context,
            defined: Vec::new(),
            redefined: BTreeMap::new(),
            redefined_built_in: BTreeMap::new(),
        };
        let mut lines = Vec::new();
        for command in context.preamble {
            let error = |message| Error { line: 0, message };
            lines.push(scope.run_line(0, command).map_err(error)?);
        }
        for directive in &self.directives {
            let Directive { keyword, line, .. } = *directive;
            match keyword {
                Keyword::Run => {
                    let error = |cause: String| Error::in_directive(keyword, line, &cause);
                    lines.push(scope.run_line(line, &directive.text).map_err(error)?);
                }
                Keyword::Define | Keyword::Redefine => {
                    scope
                        .define(directive)
                        .map_err(|message| Error { line, message })?;
                }
                _ => {}
            }
        }
        Ok(lines)
    }
}

/// The substitutions in force at one point of a script.
struct Scope<'a> {
    context: &'a Context<'a>,
    /// Names and values, earliest first.
    defined: Vec<(&'a str, &'a str)>,
    /// New values for the config's rules, by index.
    redefined: BTreeMap<usize, &'a str>,
    redefined_built_in: BTreeMap<&'a str, &'a str>,
}

/// Where a name is already in use.
#[derive(Clone, Copy)]
enum Place {
    Test(usize),
    Config(usize),
    BuiltIn,
}

impl<'a> Scope<'a> {
    fn run_line(&self, number: usize, text: &str) -> Result<RunLine, String> {
        let mut uses_temp = false;
        let mut line = self.substitute(text, &mut uses_temp)?;
        if let Some(limit) = self.context.recursion_limit {
            for round in 1.. {
                let next = self.substitute(&line, &mut uses_temp)?;
                if next == line {
                    break;
                } else if round > limit {
                    return Err(format!(
                        "Recursive substitution of '{}' did not complete in the provided \
                         recursion limit ({limit})",
                        text.trim()
                    ));
                }
                line = next;
            }
        }
        let test = Surroundings {
            source: self.context.source,
            temp_base: self.context.temp_base,
            suite_tools: self.context.suite_tools,
        };
        Ok(RunLine::new(number, text, line, uses_temp, test))
    }

    fn substitute(&self, text: &str, uses_temp: &mut bool) -> Result<String, String> {
        let context = self.context;
        let mut line = String::new();
        update(&mut line, [LABEL_END, " ", text].concat())?;
        if line.contains(conditional::IF) {
            line = conditional::choose_branches(&line, context.holds)?;
        }
        for (name, value) in self.defined.iter().rev() {
            replace(&mut line, name, value)?;
        }
        for (index, rule) in context.substitutions.rules.iter().enumerate() {
            if let Cow::Owned(changed) = rule.apply(&line, self.redefined.get(&index).copied())? {
                update(&mut line, changed)?;
            }
        }
        for (name, value) in &self.redefined_built_in {
            replace(&mut line, name, value)?;
        }
        let (line, named_temp) =
            paths::substitute(line.trim_start_matches(LABEL_END).trim(), context)?;
        *uses_temp |= named_temp;
        Ok(line)
    }

    fn define(&mut self, directive: &'a Directive) -> Result<(), String> {
        let (name, value) = directive.definition()?;
        let existing = self.patterns_containing(name);
        let place = || format!("'{}' directive {}", directive.keyword, directive.location());
        let problem = match (directive.keyword, existing.as_slice()) {
            (Keyword::Define, []) => {
                self.defined.push((name, value));
                return Ok(());
            }
            (Keyword::Define, _) => {
                format!(
                    "Substitution whose pattern contains '{name}' is already defined before {}",
                    place()
                )
            }
            (_, &[(place, pattern)]) if pattern == name => {
                match place {
                    Place::Test(index) => self.defined[index].1 = value,
                    Place::Config(index) => drop(self.redefined.insert(index, value)),
                    Place::BuiltIn => drop(self.redefined_built_in.insert(name, value)),
                }
                return Ok(());
            }
            (_, []) => format!("No substitution for '{name}' is defined before {}", place()),
            (_, [_]) => format!(
                "Existing substitution whose pattern contains '{name}' does not have the pattern \
                 specified by {}\nExpected pattern: {name}",
                place()
            ),
            _ => format!(
                "Multiple substitutions whose patterns contain '{name}' are defined before {}",
                place()
            ),
        };
        let patterns = existing
            .iter()
            .flat_map(|(_, pattern)| ["\nExisting pattern: ", pattern]);
        Err(problem + &patterns.collect::<String>())
    }

    fn patterns_containing(&self, name: &'a str) -> Vec<(Place, &'a str)> {
        let of_test = self.defined.iter().enumerate();
        let of_config = self.context.substitutions.rules.iter().enumerate();
        (of_test.map(|(index, (pattern, _))| (Place::Test(index), *pattern)))
            .chain(of_config.map(|(index, rule)| (Place::Config(index), &*rule.source.pattern)))
            .chain(paths::is_built_in(name).then_some((Place::BuiltIn, name)))
            .filter(|(_, pattern)| pattern.contains(name))
            .collect()
    }
}

fn replace(line: &mut String, name: &str, value: &str) -> Result<(), String> {
    let count = line.matches(name).count();
    if count == 0 {
        return Ok(());
    }
    check_length(count * value.len())?;
    update(line, line.replace(name, value))
}

/// Replaces `line` with `changed`. Each `%%` in it becomes a `%` that later rules ignore.
fn update(line: &mut String, changed: String) -> Result<(), String> {
    check_length(changed.len())?;
    *line = if changed.contains("%%") {
        changed.replace("%%", literal::PERCENT)
    } else {
        changed
    };
    Ok(())
}

fn check_length(length: usize) -> Result<(), String> {
    if length > MAX_LINE_LENGTH {
        return Err(format!(
            "substitutions make the line longer than {} MiB",
            MAX_LINE_LENGTH >> 20
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Config, Substitution, Syntax};

    fn expand(source: &str, recursion_limit: Option<u32>) -> Result<String, Error> {
        let rules = [
            ("%{cc}", "llc %{flags}", Syntax::Regex),
            (
                r"(?<!(\.|\-|/|\<))\bllc\b(?!(\-|\.))",
                "/bin/llc",
                Syntax::Regex,
            ),
            ("%c++", r"a\1", Syntax::Literal),
            ("%{flags}", "-O2", Syntax::Regex),
        ];
        let rules = rules.map(|(pattern, replacement, syntax)| Substitution {
            pattern: pattern.into(),
            replacement: replacement.into(),
            syntax,
        });
        let lines = Script::parse(source.as_bytes())?.expand(&Context {
            source: Path::new("/a&%t/b.ll"),
            temp_base: Path::new("/out/b.ll"),
            substitutions: &Substitutions::new(&Config {
                substitutions: rules.into(),
                ..Config::default()
            }),
            recursion_limit,
            holds: &|condition| Ok(condition.trim() == "yes"),
            preamble: &[],
            suite_tools: &BTreeSet::new(),
        })?;
        Ok(lines
            .iter()
            .map(RunLine::text)
            .collect::<Vec<_>>()
            .join("\n"))
    }

    #[test]
    fn substitutions_apply_in_order() {
        for (source, expected) in [
            ("RUN: %{cc} my-llc llc.x", "/bin/llc -O2 my-llc llc.x"),
            ("RUN: %c++ %unknown", r"a\1 %unknown"),
            ("RUN: %s %%s %t.o %:S", "/a&%t/b.ll %s /out/b.ll.tmp.o a&%t"),
            (
                "RUN: %{s:stem} %basename_t %{/S:regex_replacement}",
                r"b b.ll /a\&%t",
            ),
            (
                "RUN: %if yes %{a%if no %{b%} %else %{c%}%} %if no %{d%}e",
                "ac e",
            ),
            (
                "DEFINE: %{a} = 1\nDEFINE: %{b} = %{a} \\\nDEFINE: 2\nRUN: %{b}",
                "1 2",
            ),
            (
                "RUN: %{flags}\nREDEFINE: %{flags} = %%s\nRUN: %{flags}",
                "-O2\n%s",
            ),
        ] {
            assert_eq!(expand(source, None).unwrap(), expected);
        }
    }

    #[test]
    fn recursion_is_bounded() {
        let source = "DEFINE: %{a} = %{b}\nDEFINE: %{b} = x\nRUN: %{a}";
        assert_eq!(expand(source, None).unwrap(), "%{b}");
        assert_eq!(expand(source, Some(1)).unwrap(), "x");
        assert!(
            expand(source, Some(0))
                .unwrap_err()
                .message
                .contains("recursion limit (0)")
        );
        let doubling = format!(
            "DEFINE: %{{a}} = %{{a}}%{{a}}{}\nRUN: %{{a}}",
            "x".repeat(9_000)
        );
        assert!(
            expand(&doubling, Some(99))
                .unwrap_err()
                .message
                .contains("longer than 16 MiB")
        );
    }

    #[test]
    fn faults_name_their_line() {
        for (source, start) in [
            (
                "\nDEFINE: %{flags} = a",
                "Substitution whose pattern contains",
            ),
            ("\nREDEFINE: %{new} = a", "No substitution for '%{new}'"),
            ("\nRUN: %if yes %{ a", "'%}' is missing for %if"),
            (
                "\nRUN: %if yes %{ a %} %else b",
                "'%{' is missing for %else",
            ),
        ] {
            let error = expand(source, None).unwrap_err();
            assert!(
                error.line == 2 && error.message.starts_with(start),
                "{error}"
            );
        }
    }
}
