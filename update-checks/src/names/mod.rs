//! Replaces values with FileCheck variables, so that checks survive renaming and renumbering.
//!
//! A local variable lasts for one block of checks. A global one (an attribute group, a metadata node)
//! is defined where its prefix first meets it and used from then on, so each prefix has a [`Seen`].

pub(crate) mod stable;
pub(crate) mod tbaa;
pub(crate) mod values;

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::values::Values;
use self::values::{Shape, Value, ValueKind};
use crate::Settings;
use crate::block::Block;
use crate::format::scrub::without_comment;
use crate::text::{is_number, is_word, regex};

/// Whether lit would read a keyword at the end of `name`. It does so anywhere in a line when a
/// colon follows, as in `[[DRY_RUN:%.*]]`.
pub(crate) fn ends_like_lit_keyword(name: &str) -> bool {
    let keywords = [
        "RUN",
        "DEFINE",
        "REQUIRES",
        "UNSUPPORTED",
        "XFAIL",
        "ALLOW_RETRIES",
    ];
    keywords.iter().any(|keyword| name.ends_with(keyword))
}

struct Variable {
    name: String,
    /// The text before and after a local value, where all its occurrences agree on it. The variable
    /// then matches that text too.
    captures_lead: Option<String>,
    captures_trail: bool,
    shape: Shape,
}

/// Variables by the space and text of their values.
#[derive(Default)]
pub(crate) struct Seen {
    variables: FxHashMap<char, FxHashMap<String, Variable>>,
    names: FxHashSet<String>,
}

impl Seen {
    fn get(&self, value: &Value) -> Option<&Variable> {
        self.variables.get(&value.kind.space)?.get(value.text)
    }

    fn insert(&mut self, value: &Value, variable: Variable) {
        self.names.insert(variable.name.clone());
        let space = self.variables.entry(value.kind.space).or_default();
        space.insert(value.text.to_owned(), variable);
    }

    /// The metadata nodes among them.
    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        let nodes = self.variables.get(&'!').into_iter().flatten();
        nodes.map(|(text, _)| text.as_str())
    }

    pub fn absorb(&mut self, other: Self) {
        self.names.extend(other.names);
        for (space, variables) in other.variables {
            self.variables.entry(space).or_default().extend(variables);
        }
    }
}

/// Numbers values in order of appearance, through a whole file.
#[derive(Default)]
pub(crate) struct Counters(FxHashMap<char, FxHashMap<String, usize>>);

impl Counters {
    fn number(&mut self, value: &Value) -> usize {
        let numbers = self.0.entry(value.kind.space).or_default();
        let next = numbers.len() + 1;
        *numbers.entry(value.text.to_owned()).or_insert(next)
    }
}

/// Names the values of one block of checks.
pub(crate) struct Namer<'a> {
    settings: &'a Settings,
    counters: &'a mut Counters,
    /// The global variables that earlier checks define; of two for one value, the later counts.
    pub inherited: Vec<&'a Seen>,
    pub type_names: Option<&'a tbaa::TypeNames>,
    /// The block that this one replaces.
    pub old: Option<&'a Block<'a>>,
    /// Leave every value as it is.
    pub is_literal: bool,
    /// Never give two values one name. LLVM's script does (`%a.b` and `%a_b`), which is mostly
    /// harmless, so this is set only once its naming has failed.
    pub keeps_apart: bool,
    /// Start global variables with `$`, which `--enable-var-scope` does not forget at a label.
    pub outlives_labels: bool,
    locals: Seen,
    globals: Seen,
}

impl<'a> Namer<'a> {
    pub fn new(settings: &'a Settings, counters: &'a mut Counters) -> Self {
        Self {
            settings,
            counters,
            inherited: Vec::new(),
            type_names: None,
            old: None,
            is_literal: false,
            keeps_apart: false,
            outlives_labels: false,
            locals: Seen::default(),
            globals: Seen::default(),
        }
    }

    /// The global variables that the block defines.
    pub fn finish(self) -> Seen {
        self.globals
    }

    /// A line of a function without its comment, and with the value `%.x` spelled as a variable
    /// can be named. Other text with `%.`, such as a format string, stays.
    pub fn prepared<'t>(&self, line: &'t str, comment: &str) -> Cow<'t, str> {
        match without_comment(line, comment) {
            line if !self.is_literal && line.contains("%.") => {
                regex!(r"%\.([[:word:]$.-]*(?:[, \t()}\]]|$))").replace_all(line, "%dot$1")
            }
            line => line.into(),
        }
    }

    /// `lines` with variables for their values. Names follow the patterns `old` where lines recur.
    pub fn generalise<'t>(
        &mut self,
        values: Values,
        lines: Vec<Cow<'t, str>>,
        old: &[&str],
    ) -> Vec<Cow<'t, str>> {
        if self.is_literal {
            return lines;
        }
        let signature_names = if old.is_empty() {
            FxHashSet::default()
        } else {
            self.locals.names.clone()
        };
        let found: Vec<Vec<Value>> = lines.iter().map(|line| values.find_all(line)).collect();
        let is_first: Vec<bool> = found
            .iter()
            .flatten()
            .map(|value| self.meet(value))
            .collect();
        if is_first.is_empty() {
            return lines;
        }
        let renamed = self.renamed_after(old, &lines, &found, &signature_names);
        let mut is_first = is_first.into_iter();
        let write = |(line, values): (&Cow<str>, &Vec<Value>)| {
            let spell = |value: &Value, out: &mut String| {
                self.spell(value, &renamed, is_first.next() == Some(true), out);
            };
            Cow::Owned(substitute(line, values, spell))
        };
        lines.iter().zip(&found).map(write).collect()
    }

    fn renamed_after(
        &self,
        old: &[&str],
        lines: &[Cow<str>],
        found: &[Vec<Value>],
        signature_names: &FxHashSet<String>,
    ) -> FxHashMap<String, String> {
        if old.is_empty() {
            return FxHashMap::default();
        }
        let abstracted = |(line, values): (&Cow<str>, &Vec<Value>)| stable::Line {
            template: substitute(line, values, |_, out| out.push(stable::HOLE)),
            names: values
                .iter()
                .map(|value| self.known(value).name.as_str())
                .collect(),
        };
        let new: Vec<_> = lines.iter().zip(found).map(abstracted).collect();
        let old: Vec<_> = old
            .iter()
            .map(|pattern| stable::Line::parse(pattern))
            .collect();
        let mut globals = self.inherited.clone();
        globals.push(&self.globals);
        let is_fixed = |name: &str| {
            signature_names.contains(name) || globals.iter().any(|seen| seen.names.contains(name))
        };
        stable::rename(&old, &new, &is_fixed)
    }

    fn find(&self, value: &Value) -> Option<&Variable> {
        if value.kind.is_local() {
            return self.locals.get(value);
        }
        let inherited = || self.inherited.iter().rev().find_map(|seen| seen.get(value));
        self.globals.get(value).or_else(inherited)
    }

    fn known(&self, value: &Value) -> &Variable {
        self.find(value).expect("every value has been met")
    }

    /// Records an occurrence, and says whether it is the first.
    fn meet(&mut self, value: &Value) -> bool {
        let is_local = value.kind.is_local();
        let locals = self.locals.variables.get_mut(&value.kind.space);
        if let Some(variable) = locals.and_then(|locals| locals.get_mut(value.text)) {
            variable.captures_lead.take_if(|lead| lead != value.lead);
            variable.captures_trail &= !value.trail.is_empty();
            return false;
        }
        if !is_local && self.find(value).is_some() {
            return false;
        }
        let variable = Variable {
            name: self.new_name(value),
            captures_lead: is_local.then(|| value.lead.to_owned()),
            captures_trail: !value.trail.is_empty(),
            shape: value.kind.shape,
        };
        let seen = if is_local {
            &mut self.locals
        } else {
            &mut self.globals
        };
        seen.insert(value, variable);
        true
    }

    fn new_name(&mut self, value: &Value) -> String {
        let ValueKind { stem, shape, .. } = *value.kind;
        let text = value.text.trim_start_matches('!');
        if matches!(shape, Shape::Opcode | Shape::Address) {
            return format!("{stem}{}", self.counters.number(value));
        } else if is_number(text) {
            return [stem, text].concat();
        }
        let mut name = as_variable_name(text);
        if let Some(prefix) = &self.settings.prefix_filecheck_ir_name
            && name.strip_prefix(stem).is_some_and(is_number)
        {
            name.insert_str(0, &as_variable_name(prefix));
        }
        let is_taken = |name: &str| values::is_reserved(name) || self.locals.names.contains(name);
        while ends_like_lit_keyword(&name) || (self.keeps_apart && is_taken(&name)) {
            name.push('_');
        }
        name
    }

    fn spell(
        &self,
        value: &Value,
        renamed: &FxHashMap<String, String>,
        is_definition: bool,
        out: &mut String,
    ) {
        let variable = self.known(value);
        let name = renamed.get(&variable.name).unwrap_or(&variable.name);
        let is_tag = value.kind.space == '!' && name.strip_prefix("TBAA").is_some_and(is_number);
        let type_name = self
            .type_names
            .filter(|_| is_tag)
            .and_then(|names| names.get(value.text));
        let is_numeric = variable.shape == Shape::Opcode;
        // Each affix goes either inside the brackets or outside them.
        let place = |affix, is_inside| if is_inside { ("", affix) } else { (affix, "") };
        let (lead, inner_lead) = place(value.lead, variable.captures_lead.is_some());
        let (trail, inner_trail) = place(value.trail, variable.captures_trail);
        out.extend([lead, if is_numeric { "[[#" } else { "[[" }]);
        if self.outlives_labels && !value.kind.is_local() && !name.starts_with('$') {
            out.push('$');
        }
        out.extend([type_name.map_or("", String::as_str), name]);
        if is_definition {
            let regex = if is_numeric {
                ""
            } else {
                variable.shape.regex()
            };
            out.extend([":", inner_lead, regex, inner_trail]);
        }
        out.extend(["]]", trail]);
    }
}

/// `text` in capitals, with `_` for what FileCheck allows in no name. A first `$` is allowed.
fn as_variable_name(text: &str) -> String {
    let legal = |(index, byte): (usize, u8)| match byte {
        b'$' if index == 0 => '$',
        _ if is_word(byte) => byte.to_ascii_uppercase().into(),
        _ => '_',
    };
    text.bytes().enumerate().map(legal).collect()
}

/// `line` with what `write` writes in the place of each of its `values`.
fn substitute(line: &str, values: &[Value], mut write: impl FnMut(&Value, &mut String)) -> String {
    let (mut out, mut copied) = (String::with_capacity(line.len() + 12 * values.len()), 0);
    for value in values {
        out.push_str(&line[copied..value.span.start]);
        write(value, &mut out);
        copied = value.span.end;
    }
    out + &line[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generalised(names_blocks: bool, lines: &[&str], old: &[&str]) -> Vec<String> {
        let (settings, mut counters) = (Settings::default(), Counters::default());
        let mut namer = Namer::new(&settings, &mut counters);
        let lines = lines.iter().map(|line| namer.prepared(line, ";")).collect();
        let lines = namer.generalise(Values::Ir { names_blocks }, lines, old);
        lines.into_iter().map(Cow::into_owned).collect()
    }

    #[test]
    fn values_are_defined_once_and_then_used() {
        let lines = [
            "%1 = call i8 @f(i8 %.x) #0, !dbg !3, !noalias !4 ; c",
            "ret i8 %1, !foo !3",
        ];
        let expected = [
            "[[TMP1:%.*]] = call i8 @f(i8 [[DOTX:%.*]]) #[[ATTR0:[0-9]+]], \
             !dbg [[DBG3:![0-9]+]], !noalias [[META4:![0-9]+]]",
            "ret i8 [[TMP1]], !foo [[DBG3]]",
        ];
        assert_eq!(generalised(false, &lines, &[]), expected);
    }

    #[test]
    fn a_block_variable_takes_in_the_text_that_all_its_uses_share() {
        let lines = ["entry:", "br i1 true, label %a, label %b", "a:"];
        let expected = [
            "[[ENTRY:.*:]]",
            "br i1 true, label %[[A:.*]], [[B:label %.*]]",
            "[[A]]:",
        ];
        assert_eq!(generalised(true, &lines, &[]), expected);
    }

    #[test]
    fn an_inserted_instruction_renames_no_other() {
        let old = ["[[TMP1:%.*]] = mul i8 2, 3", "ret i8 [[TMP1]]"];
        let lines = ["%1 = add i8 0, 1", "%2 = mul i8 2, 3", "ret i8 %2"];
        let expected = ["[[TMP2:%.*]] = add i8 0, 1", old[0], old[1]];
        assert_eq!(generalised(false, &lines, &old), expected);
    }

    #[test]
    fn no_name_reads_as_a_lit_keyword() {
        assert_eq!(
            generalised(false, &["%dry.run = x"], &[]),
            ["[[DRY_RUN_:%.*]] = x"]
        );
    }
}
