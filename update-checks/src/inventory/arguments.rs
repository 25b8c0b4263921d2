//! A command's arguments, in a form that doesn't depend on how they are spelled.

use std::collections::BTreeMap;

use rlit_emulator::amdgpu::processor_number;
use rlit_tool::triple;

/// Programs in which any further argument can change what passes, as `grep -v` does.
#[rustfmt::skip]
const UTILITIES: [&str; 27] = [
    "[", "awk", "bash", "cat", "cd", "cmp", "count", "cut", "diff", "echo", "egrep", "exit",
    "export", "fgrep", "grep", "head", "perl", "printf", "sed", "set", "sh", "sort", "tail", "test",
    "tr", "uniq", "wc",
];

/// Options that can't be added without loss: they keep a tool from doing or printing some of what
/// it did, or replace its default subtarget.
#[rustfmt::skip]
const NARROWING: [&str; 22] = [
    "###", "disable-output", "disable-verify", "env PATH", "filetype", "filter-print-funcs",
    "fsyntax-only", "h", "help", "help-hidden", "help-list", "mcpu", "o", "run-pass", "start-after",
    "start-before", "stop-after", "stop-before", "stdout", "verify-ignore-unexpected", "version", "w",
];

/// Options whose values add up. For any other, the last value wins.
const LISTS: [&str; 7] = ["D", "I", "L", "U", "include", "isystem", "l"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Arguments {
    /// By their usual name.
    options: BTreeMap<String, Value>,
    pub operands: Vec<String>,
}

#[derive(Clone, Debug, Eq)]
struct Value {
    /// Empty for a switch that is on.
    text: String,
    /// The whole option, for messages.
    written: String,
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Arguments {
    /// `is_file` tells an operand from the value of the option before it.
    pub fn new(tool: &str, words: &[String], is_file: impl Fn(&str) -> bool) -> Self {
        let mut arguments = Self::default();
        if UTILITIES.contains(&tool) {
            arguments.operands = words.to_vec();
            return arguments;
        }
        let mut words = words.iter().filter(|word| *word != "--").peekable();
        let mut architecture = None;
        while let Some(word) = words.next() {
            let Some(option) = word.strip_prefix('-').map(|w| w.trim_start_matches('-')) else {
                arguments.operands.push(word.clone());
                continue;
            };
            let is_value = |next: &&String| match option {
                "o" | "output" => true,
                _ => !next.starts_with('-') && (!is_file(next) || LISTS.contains(&option)),
            };
            let (name, value, written) = match option.split_once('=') {
                _ if option.is_empty() => continue,
                Some((name, value)) => (name, value, word.clone()),
                None => match words.next_if(is_value) {
                    Some(value) => (option, value.as_str(), format!("{word} {value}")),
                    None => (option, "", word.clone()),
                },
            };
            match name {
                "march" | "arch" if !tool.contains("clang") => {
                    architecture = Some((value, written))
                }
                _ => arguments.add(name, value, &written),
            }
        }
        if let Some((name, written)) = architecture {
            arguments.add("mtriple", &name.replace('-', "_"), &written);
        }
        arguments
    }

    fn add(&mut self, name: &str, value: &str, written: &str) {
        let mut set = |name: &str, value: &str| self.set(name, value, written);
        match (name, value) {
            ("o" | "output", _) => set("o", value),
            ("mtriple" | "triple" | "target", _) => {
                let mut parts = value.split('-');
                let architecture = match parts.next().unwrap_or_default() {
                    _ if triple::is_amdgpu(value) => "amdgcn",
                    "arm64" => "aarch64",
                    other => other,
                };
                set("triple", architecture);
                for part in parts.filter(|part| !["", "unknown"].contains(part)) {
                    set(&format!("triple {part}"), "");
                }
                if let Some(processor) = triple::processor(value) {
                    set("mcpu", &processor);
                }
            }
            ("mcpu" | "target-cpu", _) => match processor_number(value) {
                // A product's name, such as `fiji`, is another spelling of a number.
                Some(number) if !value.starts_with("gfx") => set("mcpu", &format!("gfx{number:x}")),
                _ => set("mcpu", value),
            },
            ("mattr", _) => {
                for feature in value.split(',').filter(|feature| !feature.is_empty()) {
                    let state = if feature.starts_with('-') { "0" } else { "" };
                    set(
                        &format!("mattr {}", feature.trim_start_matches(['+', '-'])),
                        state,
                    );
                }
            }
            ("p", _) if !value.is_empty() => set("passes", value),
            ("O0" | "O1" | "O2" | "O3" | "Os" | "Oz", "") => set("O", &name[1..]),
            ("O", _) => set("O", value),
            ("filetype", "asm") => {}
            _ if LISTS.contains(&name) => set(&format!("{name}{value}"), ""),
            (_, "") if name.get(1..4) == Some("no-") => set(&name.replacen("no-", "", 1), "0"),
            (_, "1" | "true") => set(name, ""),
            (_, "false") => set(name, "0"),
            _ => set(name, value),
        }
    }

    /// Adds a setting, which may also come from a redirection or from `env`.
    pub fn set(&mut self, name: &str, value: &str, written: &str) {
        let (text, written) = (value.into(), written.into());
        self.options.insert(name.into(), Value { text, written });
    }

    /// Removes the option `name` if `is_unwanted` accepts its value, and returns that.
    pub fn remove_if(&mut self, name: &str, is_unwanted: impl Fn(&str) -> bool) -> Option<String> {
        let value = self.options.get(name)?;
        is_unwanted(&value.text)
            .then(|| self.options.remove(name))?
            .map(|value| value.text)
    }

    pub fn has(&self, name: &str) -> bool {
        self.options.contains_key(name)
    }

    /// Drops all but the options that narrow what the command does.
    pub fn keep_narrowing(&mut self) {
        self.options
            .retain(|name, _| NARROWING.contains(&name.as_str()));
        self.operands.clear();
    }

    /// The options that `new` has besides these, as they are written.
    pub fn added<'n>(&self, new: &'n Self) -> impl Iterator<Item = (&'n str, &'n str)> {
        let added = new.options.iter().filter(|(name, _)| !self.has(name));
        added.map(|(name, value)| (name.as_str(), value.written.as_str()))
    }

    /// How `new` asks for less than these arguments or for something else, as words that follow
    /// the tool's name.
    pub fn difference(&self, new: &Self) -> Option<String> {
        let changed = self
            .options
            .iter()
            .find_map(|(name, old)| match new.options.get(name) {
                None => Some(format!("no longer gets `{}`", old.written)),
                Some(new) if new != old => {
                    Some(format!("gets `{}`, not `{}`", new.written, old.written))
                }
                Some(_) => None,
            });
        let narrowed = || {
            let (_, written) = self.added(new).find(|(name, _)| NARROWING.contains(name))?;
            Some(format!("now gets `{written}`"))
        };
        let operands = || match [self, new].map(|arguments| arguments.operands.join(" ")) {
            [old, new] if old == new => None,
            [old, new] if new.is_empty() => Some(format!("no longer gets `{old}`")),
            [old, new] if old.is_empty() => Some(format!("now gets `{new}`")),
            [old, new] => Some(format!("gets `{new}`, not `{old}`")),
        };
        changed.or_else(narrowed).or_else(operands)
    }
}
