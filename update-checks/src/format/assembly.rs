//! Assembly. One reader serves every target.
//!
//! A row of the table in `targets` draws a function's bounds as LLVM's script does. Where that finds
//! no function, or only part of one, the general [`shape`] of llc's output decides.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use regex::{Captures, Regex};
use rlit_filecheck::syntax::Kind;
use rustc_hash::FxHashMap;

use super::scrub::{self, Rules};
use super::{Dialect, Place, Printed, Spacing, shape, symbol, x86};
use crate::Test;
use crate::block::{Block, Check};
use crate::names::{Namer, Values};
use crate::text::{BLANKS, is_number, regex};

/// How one family of targets prints functions.
pub(super) struct Syntax {
    /// Regex fragments that together match from a function's label to the start of its body.
    ///
    /// The group `label` is the symbol. `name`, if it takes part, repeats the function's name, which
    /// `label` must agree with. `body`, if there is one, marks where the body starts.
    /// With no fragments, only the general shape is used.
    pub head: &'static [&'static str],
    /// A regex for what follows the body. Its group `own`, if it takes part, must be the function's
    /// name and a number.
    pub end: &'static str,
    /// What a symbol may have before the function's name.
    pub manglings: &'static [&'static str],
    /// The text around the name in a line that must precede the function.
    pub announcement: Option<(&'static str, &'static str)>,
    /// What follows the name in the label's check.
    pub separator: &'static str,
    pub tidy: Tidy,
    /// Whether functions start at labels, as they do in the general shape.
    pub has_labels: bool,
}

/// What is scrubbed besides blanks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tidy {
    Nothing,
    /// A first line that is a `# kill:` comment.
    LeadingKill,
    /// Comments about loops.
    PowerPc,
    X86,
}

/// A [`Syntax`] with its regexes, which are compiled when a test first needs them.
pub(super) struct Assembly {
    syntax: Syntax,
    regexes: OnceLock<[Regex; 2]>,
}

impl Assembly {
    pub const fn new(syntax: Syntax) -> Self {
        let regexes = OnceLock::new();
        Self { syntax, regexes }
    }

    fn regexes(&self) -> &[Regex; 2] {
        let compile = |pattern: &str| {
            // Unicode's `\s` and `\d` take far longer to compile, and assembly needs neither.
            let pattern = pattern
                .replace(r"\s", "[[:space:]]")
                .replace(r"\d", "[0-9]");
            Regex::new(&format!("(?ms){pattern}")).expect("the table's regexes are valid")
        };
        let Syntax { head, end, .. } = self.syntax;
        self.regexes
            .get_or_init(|| [compile(&head.concat()), compile(end)])
    }

    /// The function's name, if the parts of `head` agree on one.
    fn name<'t>(&self, head: &Captures<'t>, before: &str) -> Option<&'t str> {
        let label = head.name("label")?.as_str();
        let repeated = head.name("name").map(|name| name.as_str());
        let demangled = self
            .syntax
            .manglings
            .iter()
            .filter_map(|m| label.strip_prefix(m));
        demangled.chain([label]).find(|&name| {
            let is_announced = |(lead, trail)| before.contains(&[lead, name, trail].concat());
            repeated.is_none_or(|repeated| repeated == name || repeated.trim_matches('"') == name)
                && self.syntax.announcement.is_none_or(is_announced)
        })
    }

    /// Where the body of the function `name` ends and where the next function may start.
    fn find_end(&self, output: &str, name: &str, mut from: usize) -> Option<(usize, usize)> {
        let [_, regex] = self.regexes();
        loop {
            let end = regex.find_at(output, from)?;
            let groups = (regex.captures_len() > 1).then(|| regex.captures_at(output, end.start()));
            let own = groups.flatten().and_then(|groups| groups.name("own"));
            if own.is_none_or(|own| own.as_str().strip_prefix(name).is_some_and(is_number)) {
                return Some((end.start(), end.end()));
            }
            from = end.end() - 1;
        }
    }

    /// The functions that LLVM's script would find.
    fn by_table<'t>(&self, output: &'t str) -> Vec<Bounds<'t>> {
        let mut functions = Vec::new();
        let (mut previous_end, mut from) = (0, 0);
        while !self.syntax.head.is_empty()
            && let Some(head) = self.regexes()[0].captures_at(output, from)
        {
            let whole = head.get_match();
            let label_end = head.name("label").map_or(whole.end(), |label| label.end());
            let Some(name) = self.name(&head, &output[previous_end..whole.start()]) else {
                from = label_end;
                continue;
            };
            let Some((body_end, end)) = self.find_end(output, name, whole.end()) else {
                break;
            };
            let body = head.name("body").map_or(whole.end(), |body| body.start())..body_end;
            let start = output[..label_end].rfind('\n').map_or(0, |end| end + 1);
            functions.push(Bounds {
                start,
                name: name.into(),
                label: name,
                body,
            });
            (previous_end, from) = (end, end);
        }
        functions
    }

    fn scrubbed(&self, name: &str, body: &str, rules: &Rules) -> Printed {
        let (filtered, tidy) = (rules.filter(body), self.syntax.tidy);
        let mut body = String::with_capacity(filtered.len());
        for line in scrub::escape(&filtered).split('\n') {
            let start = body.len();
            scrub::squeeze_assembly(line, &mut body);
            let tidied = match tidy {
                Tidy::X86 => x86::tidy(&body[start..], rules.settings),
                Tidy::PowerPc => without_loop_comment(&body[start..]),
                Tidy::Nothing | Tidy::LeadingKill => None,
            };
            if let Some(tidied) = tidied {
                body.replace_range(start.., &tidied);
            }
            body.push('\n');
        }
        body.pop();
        if matches!(tidy, Tidy::LeadingKill | Tidy::X86)
            && let Some((first, rest)) = body.split_once('\n')
            && first.contains("# kill:")
            && first.trim_start_matches([' ', '#']).starts_with("kill:")
        {
            body = rest.to_owned();
        }
        scrub::shorten_stress_test(Printed {
            name: name.to_owned(),
            signature: self.syntax.separator.to_owned(),
            loose_body: (tidy == Tidy::X86).then(|| x86::loosen(&body)),
            body,
            ..Printed::default()
        })
    }
}

/// Shrinks a loop comment to `#`, and drops a `#` with nothing after it unless it is alone.
fn without_loop_comment(line: &str) -> Option<String> {
    let hash = line.find('#')?;
    let openers = ["# =>This Inner Loop Header:", "# in Loop:"];
    let comment = openers
        .iter()
        .filter_map(|opener| line[hash..].find(opener))
        .min();
    let line = comment.map_or(line, |start| &line[..=hash + start]);
    let code = line
        .strip_suffix('#')
        .map(|code| code.trim_end_matches(BLANKS));
    Some(
        code.filter(|code| !code.is_empty())
            .unwrap_or(line)
            .to_owned(),
    )
}

/// Where a function is in the output.
struct Bounds<'t> {
    /// The offset of its label's line.
    start: usize,
    name: Cow<'t, str>,
    label: &'t str,
    body: Range<usize>,
}

/// Adds the functions that `by_table` lacks, and corrects the bodies that end too early or too
/// late.
fn completed<'t>(by_table: Vec<Bounds<'t>>, output: &'t str, test: &Test) -> Vec<Bounds<'t>> {
    let defined: Vec<&str> = test.outline.sites.iter().map(|site| &*site.name).collect();
    let extents = shape::functions(output, &defined);
    let mut all: BTreeMap<usize, Bounds> = by_table.into_iter().map(|f| (f.start, f)).collect();
    for (index, extent) in extents.iter().enumerate() {
        // The end of a symbol will do for a label, and lets more targets share the block.
        let tail = extent.symbol.len().checked_sub(extent.name.len());
        let tail = tail.and_then(|start| extent.symbol.get(start..));
        let label = tail
            .filter(|tail| *tail == extent.name)
            .unwrap_or(extent.symbol);
        let function = all.entry(extent.start).or_insert(Bounds {
            start: extent.start,
            name: "".into(),
            label,
            body: extent.body.clone(),
        });
        function.name = extent.name.clone().into();
        let next = extents
            .get(index + 1)
            .map_or(output.len(), |next| next.start);
        if function.body.start > next {
            function.body = extent.body.clone();
        } else if function.body.end < extent.code_end || function.body.end > next {
            function.body.end = extent.body.end.max(function.body.start);
        }
    }
    // Data has labels too, which some rows take for a function that runs on into the next.
    let mut functions: Vec<Bounds> = all.into_values().collect();
    let starts: Vec<usize> = functions.iter().map(|function| function.start).collect();
    let mut next = starts.into_iter().skip(1);
    functions.retain(|function| next.next().is_none_or(|next| function.body.end <= next));
    functions
}

impl Dialect for Assembly {
    fn functions(&self, output: &str, test: &Test, rules: &Rules) -> Vec<Printed> {
        let mut functions = self.by_table(output);
        if self.syntax.has_labels {
            functions = completed(functions, output, test);
        }
        let printed = |Bounds {
                           name, label, body, ..
                       }| Printed {
            label: (label != name).then(|| label.to_owned()),
            ..self.scrubbed(&name, &output[body], rules)
        };
        functions.into_iter().map(printed).collect()
    }

    /// Loose checks have a regex in `ret`, so that 32-bit and 64-bit x86 can share them.
    fn is_loose(&self, old: &Block) -> bool {
        old.checks
            .iter()
            .any(|check| check.pattern().starts_with("ret{{"))
    }

    fn may_start_function(&self, before: &str, after: &str) -> bool {
        let is_label = symbol::undecorated(before).any(str::is_empty) && after.starts_with(':');
        self.syntax.has_labels
            && (is_label || (before.ends_with("Begin function ") && after.is_empty()))
    }

    fn block(&self, function: &Printed, place: Place, namer: &mut Namer) -> Block<'static> {
        let mut block = place.new_block(place.ir_indent());
        let label = [function.label(), &function.signature].concat();
        block.push(Kind::Label, " ", &scrub::escape(&label));
        let mut lines = function.text(place.is_loose).lines();
        if !place.test.settings().is_filtered()
            && let Some(first) = lines.next()
        {
            block.push(Kind::Plain, Check::PLAIN_PADDING, first);
        }
        for line in namer.generalise(Values::Assembly, lines.map(Into::into).collect(), &[]) {
            place.push_line(&mut block, &line);
        }
        block
    }

    fn spacing(&self) -> Spacing {
        Spacing::BetweenAssembly
    }
}

/// The dialect of SPIR-V. It names its functions in a table above them all, so only the first can
/// have its name for a label. LLVM's script checks no other.
pub(super) struct SpirV(pub Assembly);

impl Dialect for SpirV {
    fn functions(&self, output: &str, _: &Test, rules: &Rules) -> Vec<Printed> {
        const END: &str = "OpFunctionEnd";
        let starts = regex!(r"(%[0-9]+) = OpFunction .*\n").captures_iter(output);
        let starts: FxHashMap<_, _> = starts
            .map(|c| (c.extract::<1>().1[0], c.get_match()))
            .collect();
        let names = regex!(r#"OpName (%[0-9]+) "([^"]+)""#).captures_iter(output);
        let mut functions = BTreeMap::new();
        for (_, [id, name]) in names.map(|named| named.extract()) {
            if let Some(start) = starts.get(id)
                && let Some(length) = output[start.end()..].find(END)
                && output[start.end()..][..length].contains("OpLabel")
            {
                functions.insert(
                    start.start(),
                    (id, name, start.end()..start.end() + length + END.len()),
                );
            }
        }
        let printed =
            |(index, (start, (id, name, body))): (_, (_, (_, _, Range<usize>)))| match index {
                0 => self.0.scrubbed(name, &output[start..body.end], rules),
                _ => Printed {
                    label: Some(format!("{id} = OpFunction")),
                    ..self.0.scrubbed(name, &output[body], rules)
                },
            };
        functions.into_iter().enumerate().map(printed).collect()
    }

    fn block(&self, function: &Printed, place: Place, namer: &mut Namer) -> Block<'static> {
        self.0.block(function, place, namer)
    }

    fn spacing(&self) -> Spacing {
        self.0.spacing()
    }
}
