//! The options of LLVM's scripts that shape the checks, and so are recorded in a test.
//!
//! One table serves the command line, `UTC_ARGS:` comments and the writing of the NOTE line. A
//! format lists those of its rows that it records.

use crate::Format;
use crate::test::note::quoted;

/// The version that a new test gets.
pub(crate) const NEW_VERSION: u32 = 6;
const LAST_VERSION: u32 = 7;

/// The options in force at one point of a test. Each field is the option of the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    pub tool: Option<String>,
    pub function: Option<String>,
    pub functions: Vec<String>,
    pub preserve_names: bool,
    pub function_signature: bool,
    pub scrub_attributes: bool,
    pub check_attributes: bool,
    pub check_globals: Option<CheckGlobals>,
    pub check_inst_comments: bool,
    pub reset_variable_names: bool,
    pub extra_scrub: bool,
    pub x86_extra_scrub: bool,
    pub no_x86_scrub_sp: bool,
    pub x86_scrub_rip: bool,
    pub no_x86_scrub_mem_shuffle: bool,
    pub default_march: Option<String>,
    pub print_fixed_stack: bool,
    pub unique: bool,
    pub sort: bool,
    pub filters: Vec<(Filter, String)>,
    pub include_generated_funcs: bool,
    pub disable: bool,
    pub replace_value_regex: Vec<String>,
    pub prefix_filecheck_ir_name: Option<String>,
    pub global_value_regex: Vec<String>,
    pub global_hex_value_regex: Vec<String>,
    pub no_generate_body_for_unused_prefixes: bool,
    /// Unset means 1.
    pub version: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CheckGlobals {
    None,
    /// The metadata that the functions' checks refer to.
    Smart,
    All,
}

pub(crate) const CHECK_GLOBALS: [(CheckGlobals, &str); 3] = [
    (CheckGlobals::None, "none"),
    (CheckGlobals::Smart, "smart"),
    (CheckGlobals::All, "all"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filter {
    Keep,
    Drop,
    /// Drop the lines that follow the first match.
    DropAfter,
}

impl Filter {
    const fn option(self) -> &'static str {
        match self {
            Self::Keep => "--filter",
            Self::Drop => "--filter-out",
            Self::DropAfter => "--filter-out-after",
        }
    }
}

/// What an option takes, and where that goes.
#[derive(Clone, Copy)]
pub(crate) enum Takes {
    /// Sets a flag, which is recorded while it is set.
    On(fn(&mut Settings) -> &mut bool),
    /// Clears the flag of the option with the opposite meaning.
    Off(fn(&mut Settings) -> &mut bool),
    Word(fn(&mut Settings) -> &mut Option<String>),
    Regexes(fn(&mut Settings) -> &mut Vec<String>),
    Filter(Filter),
    CheckGlobals,
    Version,
}

pub(crate) struct Spec {
    /// The spelling that is recorded comes first.
    pub names: &'static [&'static str],
    pub takes: Takes,
    /// Empty if the command line has the option from elsewhere.
    pub help: &'static str,
}

const fn spec(names: &'static [&'static str], takes: Takes, help: &'static str) -> Spec {
    Spec { names, takes, help }
}

impl Spec {
    fn named(name: &str) -> Option<&'static Self> {
        OPTIONS.iter().find(|spec| spec.names.contains(&name))
    }
}

/// The options that every script records, after its own. `--filter` stands for all the filters.
const COMMON_OPTIONS: [&str; 9] = [
    "--filter",
    "--include-generated-funcs",
    "--disable",
    "--replace-value-regex",
    "--prefix-filecheck-ir-name",
    "--global-value-regex",
    "--global-hex-value-regex",
    "--no-generate-body-for-unused-prefixes",
    "--version",
];

#[rustfmt::skip]
pub(crate) const OPTIONS: &[Spec] = &[
    spec(&["--tool"], Takes::Word(|s| &mut s.tool),
        "The name by which RUN lines call the compiler, if not the usual one"),
    spec(&["--function"], Takes::Word(|s| &mut s.function), ""),
    spec(&["-p", "--preserve-names"], Takes::On(|s| &mut s.preserve_names),
        "IR: check names as they are, not through variables"),
    spec(&["--function-signature"], Takes::On(|s| &mut s.function_signature),
        "IR: check signatures, as version 2 and later always do"),
    spec(&["--scrub-attributes"], Takes::On(|s| &mut s.scrub_attributes),
        "IR: drop attribute groups (#0) from the ends of lines"),
    spec(&["--check-attributes"], Takes::On(|s| &mut s.check_attributes),
        "IR: check each function's attributes"),
    spec(&["--check-globals"], Takes::CheckGlobals,
        "IR: check global variables, attribute groups and metadata"),
    spec(&["--check-inst-comments"], Takes::On(|s| &mut s.check_inst_comments),
        "IR: check the comments on instructions"),
    spec(&["--reset-variable-names"], Takes::On(|s| &mut s.reset_variable_names),
        "IR: name variables after today's values, not after the old checks"),
    spec(&["--extra_scrub"], Takes::On(|s| &mut s.extra_scrub),
        "x86: only recorded; retl and retq always share a check"),
    spec(&["--x86_scrub_sp"], Takes::Off(|s| &mut s.no_x86_scrub_sp),
        "x86: match any offset from the stack pointer (the default)"),
    spec(&["--no_x86_scrub_sp"], Takes::On(|s| &mut s.no_x86_scrub_sp),
        "x86: check offsets from the stack pointer"),
    spec(&["--x86_scrub_rip"], Takes::On(|s| &mut s.x86_scrub_rip),
        "x86: match any symbol relative to %rip"),
    spec(&["--no_x86_scrub_rip"], Takes::Off(|s| &mut s.x86_scrub_rip),
        "x86: check symbols relative to %rip (the default)"),
    spec(&["--no_x86_scrub_mem_shuffle"], Takes::On(|s| &mut s.no_x86_scrub_mem_shuffle),
        "x86: check the operands of shuffles that read memory"),
    spec(&["--default-march"], Takes::Word(|s| &mut s.default_march),
        "Assembly: the target, where neither the RUN line nor the IR names one"),
    spec(&["--print-fixed-stack"], Takes::On(|s| &mut s.print_fixed_stack),
        "MIR: check fixedStack too"),
    spec(&["--functions"], Takes::Regexes(|s| &mut s.functions),
        "clang: give checks only to the functions whose names in the source match"),
    spec(&["--x86_extra_scrub"], Takes::On(|s| &mut s.x86_extra_scrub),
        "clang: only recorded"),
    spec(&["--unique"], Takes::On(|s| &mut s.unique),
        "llvm-mc: drop instructions that the test has already"),
    spec(&["--sort"], Takes::On(|s| &mut s.sort),
        "llvm-mc: sort the instructions"),
    spec(&[Filter::Keep.option()], Takes::Filter(Filter::Keep),
        "Check only the lines that match; the first filter to match a line decides"),
    spec(&[Filter::Drop.option()], Takes::Filter(Filter::Drop),
        "Do not check the lines that match"),
    spec(&[Filter::DropAfter.option()], Takes::Filter(Filter::DropAfter),
        "Check each function only as far as the first line that matches"),
    spec(&["--include-generated-funcs"], Takes::On(|s| &mut s.include_generated_funcs),
        "Check functions that the compiler makes too, and put all checks at the end"),
    spec(&["--enable"], Takes::Off(|s| &mut s.disable),
        "Generate checks from here on (the default)"),
    spec(&["--disable"], Takes::On(|s| &mut s.disable),
        "Leave the file alone up to a `UTC_ARGS: --enable` comment"),
    spec(&["--replace-value-regex"], Takes::Regexes(|s| &mut s.replace_value_regex),
        "IR: check text that matches one of these by the regex itself"),
    spec(&["--prefix-filecheck-ir-name"], Takes::Word(|s| &mut s.prefix_filecheck_ir_name),
        "IR: put this before variable names that look like those of unnamed values"),
    spec(&["--global-value-regex"], Takes::Regexes(|s| &mut s.global_value_regex),
        "IR: check only the globals whose names match"),
    spec(&["--global-hex-value-regex"], Takes::Regexes(|s| &mut s.global_hex_value_regex),
        "IR: write the integers of the globals whose names match in hexadecimal"),
    spec(&["--no-generate-body-for-unused-prefixes"],
        Takes::On(|s| &mut s.no_generate_body_for_unused_prefixes),
        "Add a `{{.*}}` line for a prefix with no checks only if FileCheck needs one"),
    spec(&["--version"], Takes::Version,
        "The version of the format, for a test that records none [new tests: 6]"),
];

/// Options that older scripts recorded although they do not shape the checks.
const IGNORED: [&str; 4] = ["--force-update", "--update-only", "-u", "--verbose"];

impl Settings {
    /// Applies options on top of those in force.
    pub fn apply(&mut self, words: &[String]) -> Result<(), String> {
        let mut words = words.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            let (name, attached) = word
                .split_once('=')
                .map_or((word, None), |(n, v)| (n, Some(v)));
            if IGNORED.contains(&name) {
                continue;
            }
            let spec = Spec::named(name).ok_or_else(|| format!("unknown option {name}"))?;
            let mut attached = attached.into_iter();
            let mut next = || {
                let is_value = |word: &&str| !word.starts_with('-') || word.contains(' ');
                attached.next().or_else(|| words.next_if(is_value))
            };
            self.set(spec.takes, &mut next)
                .ok_or_else(|| format!("{name} needs {}", spec.takes.wanted()))?;
        }
        Ok(())
    }

    fn set<'w>(&mut self, takes: Takes, next: &mut dyn FnMut() -> Option<&'w str>) -> Option<()> {
        match takes {
            Takes::On(flag) => *flag(self) = true,
            Takes::Off(flag) => *flag(self) = false,
            Takes::Word(word) => *word(self) = Some(next()?.to_owned()),
            Takes::Regexes(list) => {
                let first = next()?;
                let all = [first].into_iter().chain(std::iter::from_fn(next));
                *list(self) = all.map(str::to_owned).collect();
            }
            Takes::Filter(kind) => {
                let filter = (kind, next()?.trim_matches('"').to_owned());
                if !self.filters.contains(&filter) {
                    self.filters.push(filter);
                }
            }
            Takes::CheckGlobals => {
                let name = next().unwrap_or("all");
                self.check_globals = Some(CHECK_GLOBALS.iter().find(|row| row.1 == name)?.0);
            }
            Takes::Version => {
                let version = next()?.parse().ok();
                self.version = Some(version.filter(|v| (1..=LAST_VERSION).contains(v))?);
            }
        }
        Some(())
    }

    /// The names by which RUN lines may call the program that is usually called `tool`.
    pub fn tools<'s>(&'s self, tool: &'s str) -> impl Iterator<Item = &'s str> {
        self.tool.as_deref().into_iter().chain([tool])
    }

    pub fn version(&self) -> u32 {
        self.version.unwrap_or(1)
    }

    pub fn function_signature(&self) -> bool {
        self.function_signature || self.version() >= 2
    }

    pub fn check_globals(&self) -> CheckGlobals {
        self.check_globals.unwrap_or(self.default_check_globals())
    }

    fn default_check_globals(&self) -> CheckGlobals {
        match self.version() {
            ..4 => CheckGlobals::None,
            _ => CheckGlobals::Smart,
        }
    }

    /// Whether the checked lines may have unchecked ones between them.
    pub fn is_filtered(&self) -> bool {
        self.filters
            .iter()
            .any(|(kind, _)| *kind != Filter::DropAfter)
    }

    /// The words of the NOTE line: each option of `format` that is not at its default.
    pub fn recorded(&self, format: Format) -> Vec<String> {
        let mut own = self.clone();
        own.function_signature &= self.version() < 2;
        own.tool.take_if(|tool| tool == format.tool());
        let specs = format.options().iter().chain(&COMMON_OPTIONS);
        let specs = specs.map(|name| Spec::named(name).expect("a format records known options"));
        specs.flat_map(|spec| own.words_of(spec)).collect()
    }

    fn words_of(&mut self, spec: &Spec) -> Vec<String> {
        let values = match spec.takes {
            Takes::On(flag) => flag(self).then(Vec::new),
            Takes::Off(_) => None,
            Takes::Word(word) => word(self).clone().map(|word| vec![word]),
            Takes::Regexes(list) => Some(list(self).iter().map(|regex| quoted(regex)).collect())
                .filter(|list: &Vec<_>| !list.is_empty()),
            Takes::Filter(_) => {
                let words =
                    |(kind, regex): &(Filter, String)| [kind.option().into(), quoted(regex)];
                return self.filters.iter().flat_map(words).collect();
            }
            Takes::CheckGlobals => match self.check_globals() {
                value if value == self.default_check_globals() => None,
                CheckGlobals::All if self.version() < 4 => Some(Vec::new()),
                value => Some(vec![CHECK_GLOBALS[value as usize].1.to_owned()]),
            },
            Takes::Version => (self.version() > 1).then(|| vec![self.version().to_string()]),
        };
        let named = |values| [vec![spec.names[0].to_owned()], values].concat();
        values.map(named).unwrap_or_default()
    }
}

impl Takes {
    fn wanted(self) -> String {
        match self {
            Self::CheckGlobals => "none, smart or all".into(),
            Self::Version => format!("a number from 1 to {LAST_VERSION}"),
            _ => "a value".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recorded(format: &str, options: &str) -> Result<String, String> {
        let format = clap::ValueEnum::from_str(format, false)?;
        let mut settings = Settings::default();
        settings.apply(&options.split(' ').map(String::from).collect::<Vec<_>>())?;
        Ok(settings.recorded(format).join(" "))
    }

    #[test]
    fn options_are_recorded_in_the_scripts_order_and_spelling() {
        let options = "--version=3 --filter-out b --check-globals --filter a --preserve-names";
        let expected = r#"-p --check-globals --filter-out "b" --filter "a" --version 3"#;
        assert_eq!(recorded("ir", options).unwrap(), expected);
        let options = "--check-globals --function-signature --version 4 --tool opt";
        assert_eq!(
            recorded("ir", options).unwrap(),
            "--check-globals all --version 4"
        );
    }

    #[test]
    fn defaults_and_other_formats_options_are_not_recorded() {
        let options = "--x86_scrub_rip --no_x86_scrub_rip --check-attributes --version 1";
        assert_eq!(recorded("asm", options).unwrap(), "");
    }

    #[test]
    fn bad_options_are_named() {
        assert_eq!(
            recorded("ir", "--nope").unwrap_err(),
            "unknown option --nope"
        );
        assert_eq!(
            recorded("ir", "--filter").unwrap_err(),
            "--filter needs a value"
        );
        let error = recorded("ir", "--version 99").unwrap_err();
        assert_eq!(error, "--version needs a number from 1 to 7");
    }
}
