//! Finds out what llvm-mc prints for each line of a source.
//!
//! LLVM's script starts it once for each line. Here it reads all lines at once. Errors name their
//! lines. The output does not, so one line whose output is known goes between the others as a marker.

use rlit_filecheck::syntax::Kind;

use crate::block::Check;
use crate::format::scrub;
use crate::test::source::lossy;
use crate::text::regex;
use crate::{Error, Run, Tools, Variation};

/// What one line of the source gives, as patterns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Printed {
    /// Its first error or warning, from the column on. Then nothing else is checked.
    pub diagnostic: Option<String>,
    pub lines: Vec<String>,
}

impl Printed {
    /// What `checks` expect.
    pub fn expected_by(checks: &[Check]) -> Self {
        let mut printed = Self::default();
        for pattern in checks.iter().map(Check::pattern) {
            match pattern
                .strip_prefix(":[[@LINE")
                .and_then(|rest| rest.split_once("]]"))
            {
                Some((_, message)) => printed.diagnostic = Some(message.to_owned()),
                None => printed.lines.push(pattern.to_owned()),
            }
        }
        printed
    }

    pub fn is_empty(&self) -> bool {
        self.diagnostic.is_none() && self.lines.is_empty()
    }

    /// Its checks, if they start `distance` lines below the line of the source.
    pub fn checks(&self, distance: usize) -> Vec<Check<'static>> {
        let kind = |index| if index == 0 { Kind::Plain } else { Kind::Next };
        let check = |(index, line): (usize, &String)| Check::new(kind(index), " ", line);
        match &self.diagnostic {
            Some(message) => vec![check((0, &format!(":[[@LINE-{distance}]]{message}")))],
            None => self.lines.iter().enumerate().map(check).collect(),
        }
    }
}

/// The line that a diagnostic names, and its pattern from the column on.
pub(super) fn diagnostic(line: &str) -> Option<(Option<usize>, String)> {
    let found = regex!(r"(?::([0-9]+))?(:[0-9]+: (?:warning|error): .*)").captures(line)?;
    let number = found.get(1).and_then(|number| number.as_str().parse().ok());
    Some((
        number,
        scrub::escape(found[2].trim_ascii_end()).into_owned(),
    ))
}

/// The pattern for a line of output, unless it is blank or only names the section.
pub(super) fn pattern(line: &str) -> Option<String> {
    let line = line.trim_ascii();
    // Without the anchor, the name of an instruction could match a longer one.
    let end = if line.starts_with("# <MCInst ") {
        "{{$}}"
    } else {
        ""
    };
    (!line.is_empty() && !line.contains(".text")).then(|| scrub::escape(line).into_owned() + end)
}

/// What `run` prints for each of `inputs`.
pub(super) fn of_each(
    inputs: &[&str],
    run: &Run,
    tools: &dyn Tools,
) -> Result<Vec<Printed>, Error> {
    let assembler = Assembler { run, tools };
    let all = assembler.run(inputs)?;
    // Under `-filetype=null` there is no output to tell apart.
    if all.is_placed && all.lines.is_empty() {
        let printed = all.diagnostics.into_iter();
        return Ok(printed.map(|error| assembler.printed(error, &[])).collect());
    }
    let marker = assembler.find_marker(inputs, &all)?;
    assembler.each(inputs, marker.as_ref())
}

struct Assembler<'a> {
    run: &'a Run,
    tools: &'a dyn Tools,
}

/// The result of one call.
struct Batch {
    lines: Vec<String>,
    /// One for each input.
    diagnostics: Vec<Option<String>>,
    /// Whether every diagnostic names its input.
    is_placed: bool,
}

/// An input, and the lines that it gives.
type Marker<'a> = (&'a str, Vec<String>);

impl Assembler<'_> {
    /// How many inputs are tried as the marker.
    const CANDIDATES: usize = 20;

    fn run(&self, inputs: &[&str]) -> Result<Batch, Error> {
        // The disassembler would join the bytes of several lines, but not across brackets.
        let modes = ["disassemble", "mdis", "cdis"];
        let gap = if modes.iter().any(|mode| self.run.is_switched_on(mode)) {
            "\n[]\n"
        } else {
            "\n\n"
        };
        let source = inputs.join(gap) + "\n";
        let streams = (self.tools).run(
            self.run,
            Variation::SourceWithErrorsApart(source.as_bytes()),
        )?;
        let mut batch = Batch {
            lines: lossy(&streams.output).lines().filter_map(pattern).collect(),
            diagnostics: vec![None; inputs.len()],
            is_placed: true,
        };
        for (number, message) in lossy(&streams.errors).lines().filter_map(diagnostic) {
            let index = match inputs {
                [_] => Some(0),
                _ => number
                    .filter(|number| number % 2 == 1)
                    .map(|number| number / 2),
            };
            match index.and_then(|index| batch.diagnostics.get_mut(index)) {
                Some(first) => _ = first.get_or_insert(message),
                None => batch.is_placed = false,
            }
        }
        Ok(batch)
    }

    /// The first input that is a plain instruction. A label or a directive can't be repeated.
    fn find_marker<'i>(
        &self,
        inputs: &[&'i str],
        all: &Batch,
    ) -> Result<Option<Marker<'i>>, Error> {
        let clean = inputs
            .iter()
            .zip(&all.diagnostics)
            .filter(|(_, error)| error.is_none());
        let is_plain = |input: &&str| regex!(r"^\s*(\[|\w[\w.]*($|,|\s+[^=\s]))").is_match(input);
        for input in clean
            .map(|(&input, _)| input)
            .filter(is_plain)
            .take(Self::CANDIDATES)
        {
            let alone = self.run(&[input])?;
            if !alone.lines.is_empty() && alone.diagnostics[0].is_none() {
                return Ok(Some((input, alone.lines)));
            }
        }
        Ok(None)
    }

    /// Runs `inputs` together. If one of them swallows a marker or prints one, it tries each half.
    fn each(&self, inputs: &[&str], marker: Option<&Marker>) -> Result<Vec<Printed>, Error> {
        if let [_] = inputs {
            let mut alone = self.run(inputs)?;
            return Ok(vec![
                self.printed(alone.diagnostics.remove(0), &alone.lines),
            ]);
        }
        if let Some(printed) = marker
            .map(|m| self.marked(inputs, m))
            .transpose()?
            .flatten()
        {
            return Ok(printed);
        }
        let (first, second) = inputs.split_at(inputs.len() / 2);
        Ok([self.each(first, marker)?, self.each(second, marker)?].concat())
    }

    /// Runs `inputs` with a marker after each, and splits the output at the markers. `None` unless
    /// the output has a marker after each input, and no other.
    fn marked(&self, inputs: &[&str], marker: &Marker) -> Result<Option<Vec<Printed>>, Error> {
        let (marker, mark) = (marker.0, &marker.1[..]);
        let others = inputs.iter().filter(|&&input| input != marker);
        let batch = self.run(&Vec::from_iter(others.flat_map(|&input| [input, marker])))?;
        let mut diagnostics = batch.diagnostics.into_iter().step_by(2);
        let mut rest = &batch.lines[..];
        let next = |&input: &&str| {
            if input == marker {
                return Some(self.printed(None, mark));
            }
            let own = &rest[..rest.windows(mark.len()).position(|lines| lines == mark)?];
            rest = &rest[own.len() + mark.len()..];
            Some(self.printed(diagnostics.next()?, own))
        };
        let printed: Option<Vec<Printed>> = inputs.iter().map(next).collect();
        Ok(printed.filter(|_| rest.is_empty() && batch.is_placed))
    }

    /// What FileCheck gets to see of one input.
    fn printed(&self, diagnostic: Option<String>, lines: &[String]) -> Printed {
        let diagnostic = diagnostic.filter(|_| self.run.checks_errors);
        let lines = if diagnostic.is_some() { &[] } else { lines }.to_vec();
        Printed { diagnostic, lines }
    }
}
