//! Assembly. One reader serves every target, driven by a row of the table in `targets`.

use std::sync::OnceLock;

use regex::{Captures, Regex};
use rlit_filecheck::syntax::Kind;

use super::scrub::{self, Rules};
use super::{Dialect, Place, Printed, Spacing, x86};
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

/// A loop comment shrinks to `#`, and a `#` with nothing after it goes, unless it is alone.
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

impl Dialect for Assembly {
    fn functions(&self, output: &str, _: &Test, rules: &Rules) -> Vec<Printed> {
        let [head_regex, _] = self.regexes();
        let mut functions = Vec::new();
        let (mut previous_end, mut from) = (0, 0);
        while let Some(head) = head_regex.captures_at(output, from) {
            let whole = head.get_match();
            let Some(name) = self.name(&head, &output[previous_end..whole.start()]) else {
                from = head.name("label").map_or(whole.end(), |label| label.end());
                continue;
            };
            let Some((body_end, end)) = self.find_end(output, name, whole.end()) else {
                break;
            };
            let body_start = head.name("body").map_or(whole.end(), |body| body.start());
            functions.push(self.scrubbed(name, &output[body_start..body_end], rules));
            (previous_end, from) = (end, end);
        }
        functions
    }

    fn block(&self, function: &Printed, place: Place, namer: &mut Namer) -> Block<'static> {
        // In a MIR file the functions are IR inside an indented YAML string.
        let mut block = place.new_block(if place.test.leader == "#" { 2 } else { 0 });
        let label = [&*function.name, &function.signature].concat();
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

/// SPIR-V names its functions in a table of their own. LLVM's script checks only the first.
pub(super) struct SpirV(pub Assembly);

impl Dialect for SpirV {
    fn functions(&self, output: &str, _: &Test, rules: &Rules) -> Vec<Printed> {
        const END: &str = "OpFunctionEnd";
        let mut names = regex!(r#"OpName (%[0-9]+) "([^"]+)""#).captures_iter(output);
        let first = names.find_map(|named| {
            let rest = &output[output.rfind(&format!("{} = OpFunction", &named[1]))?..];
            Some(
                self.0
                    .scrubbed(&named[2], &rest[..rest.find(END)? + END.len()], rules),
            )
        });
        first.into_iter().collect()
    }

    fn block(&self, function: &Printed, place: Place, namer: &mut Namer) -> Block<'static> {
        self.0.block(function, place, namer)
    }

    fn spacing(&self) -> Spacing {
        self.0.spacing()
    }
}
