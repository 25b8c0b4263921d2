//! Reads a line of assembly into mnemonics, operands and modifiers. It knows no instruction.

use std::ops::Range;

use smallvec::SmallVec;

use super::register::Registers;

/// One line of llc's output.
#[derive(Clone, Debug)]
#[expect(
    clippy::large_enum_variant,
    reason = "nearly all lines are instructions"
)]
pub enum Line<'a> {
    Instruction(Instruction<'a>),
    Label(&'a str),
    /// A blank line, a comment, a directive or an assignment.
    Other,
}

#[derive(Clone, Debug)]
pub struct Instruction<'a> {
    /// The line without its indentation and its comment.
    pub text: &'a str,
    /// One operation, or two that issue together (VOPD).
    pub operations: SmallVec<[Operation<'a>; 1]>,
}

#[derive(Clone, Debug)]
pub struct Operation<'a> {
    pub mnemonic: &'a str,
    pub operands: SmallVec<[Operand<'a>; 5]>,
    pub modifiers: SmallVec<[Modifier<'a>; 4]>,
}

#[derive(Clone, Debug)]
pub struct Operand<'a> {
    pub value: Value<'a>,
    /// Where the value stands in the instruction's text, without the marks around it.
    pub span: Range<usize>,
    /// `-v0` or `neg(1)`.
    pub negated: bool,
    /// `|v0|`.
    pub absolute: bool,
    /// `sext(v0)`.
    pub sign_extended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Registers(Registers),
    Integer(i64),
    /// An inline floating-point constant. Its bits depend on the operand's type.
    Float(f64),
    /// `null` or `off`.
    Absent,
    /// A label, a relocation, or another word that is not a value.
    Symbol(&'a str),
}

/// `name`, `name:value` or `name(value)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modifier<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

impl<'a> Line<'a> {
    pub fn parse(line: &'a str) -> Line<'a> {
        let text = line.split_once(';').map_or(line, |(code, _)| code);
        let text = text.trim_ascii();
        if let Some(label) = text.strip_suffix(':') {
            return Line::Label(label);
        }
        if text.is_empty() || text.starts_with('.') || text.contains('=') {
            return Line::Other;
        }
        let mut words = Words { text, at: 0 };
        let operations = std::iter::from_fn(|| Operation::parse(&mut words)).collect();
        Line::Instruction(Instruction { text, operations })
    }
}

impl<'a> Operation<'a> {
    /// Reads up to the end of the line, or up to the `::` between two operations.
    fn parse(words: &mut Words<'a>) -> Option<Self> {
        let text = words.text;
        let mut operation = Operation {
            mnemonic: &text[words.next()?],
            operands: SmallVec::new(),
            modifiers: SmallVec::new(),
        };
        let mut expects_operand = true;
        while let Some(span) = words.next() {
            let word = &text[span.clone()];
            if word == "::" {
                break;
            }
            if let Some(comment) = word.strip_prefix("/*") {
                operation.rename_last(comment, span.end);
            } else {
                let operand = Operand::parse(text, span);
                let modifier = || Modifier::parse(word);
                match operand.value {
                    Value::Symbol(_) if !expects_operand || !modifier().value.is_empty() => {
                        operation.modifiers.push(modifier());
                    }
                    // An image instruction's modifier, and no accumulator.
                    _ if word == "a16" && !expects_operand => operation.modifiers.push(modifier()),
                    _ => operation.operands.push(operand),
                }
            }
            expects_operand = text[words.at..].starts_with(',');
        }
        Some(operation)
    }

    /// Registers above `v255` are printed as `v0 /*v256*/`, and the comment has the true name.
    fn rename_last(&mut self, comment: &str, end: usize) {
        let name = comment.split_once("*/").map_or(comment, |(name, _)| name);
        if let Some((operand, registers)) = self.operands.last_mut().zip(Registers::parse(name)) {
            operand.value = Value::Registers(registers);
            operand.span.end = end;
        }
    }

    /// The mnemonic without the suffix that only names an encoding, such as `_e32`.
    pub fn name(&self) -> &'a str {
        let strip = |name: &'a str, suffix| name.strip_suffix(suffix).unwrap_or(name);
        ["_dpp", "_sdwa", "_e32", "_e64"]
            .into_iter()
            .fold(self.mnemonic, strip)
    }

    /// The value of a modifier, which is empty for one such as `clamp`.
    pub fn modifier(&self, name: &str) -> Option<&'a str> {
        let modifier = self.modifiers.iter().find(|other| other.name == name)?;
        Some(modifier.value)
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifier(modifier).is_some()
    }

    /// The value of a modifier such as `offset:16`.
    pub fn number(&self, modifier: &str) -> Option<i64> {
        integer(self.modifier(modifier)?)
    }

    /// Entry `index` of a modifier such as `op_sel:[0,1]`.
    pub fn flag(&self, modifier: &str, index: usize) -> Option<bool> {
        let list = self.modifier(modifier)?.trim_matches(['[', ']']);
        Some(list.split(',').nth(index)? == "1")
    }
}

impl<'a> Operand<'a> {
    fn parse(text: &'a str, span: Range<usize>) -> Self {
        let mut operand = Operand {
            value: Value::Symbol(&text[span.clone()]),
            span,
            negated: false,
            absolute: false,
            sign_extended: false,
        };
        loop {
            let word = &text[operand.span.clone()];
            if let Some(value) = Value::parse(word) {
                operand.value = value;
                return operand;
            }
            let marks = ["-", "|", "neg(", "abs(", "sext(", "lit(", "lit64("];
            let Some(mark) = marks.into_iter().find(|mark| word.starts_with(mark)) else {
                return operand;
            };
            operand.negated |= matches!(mark, "-" | "neg(");
            operand.absolute |= matches!(mark, "|" | "abs(");
            operand.sign_extended |= mark == "sext(";
            operand.span.start += mark.len();
            let closed = mark != "-" && word[mark.len()..].ends_with(['|', ')']);
            operand.span.end -= usize::from(closed);
        }
    }

    pub fn registers(&self) -> Option<Registers> {
        match self.value {
            Value::Registers(registers) => Some(registers),
            _ => None,
        }
    }
}

impl Value<'_> {
    fn parse(word: &str) -> Option<Self> {
        match word.as_bytes() {
            b"null" | b"off" => Some(Value::Absent),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => integer(word)
                .map(Value::Integer)
                .or_else(|| word.parse().ok().map(Value::Float)),
            _ => Registers::parse(word).map(Value::Registers),
        }
    }
}

impl<'a> Modifier<'a> {
    fn parse(word: &'a str) -> Self {
        let parts = word
            .split_once([':', '('])
            .filter(|parts| !parts.0.is_empty());
        let (name, value) = parts.unwrap_or((word, ""));
        Modifier {
            name,
            value: value.trim_end_matches(')'),
        }
    }
}

fn integer(word: &str) -> Option<i64> {
    let digits = word.strip_prefix('-');
    let magnitude = match digits.unwrap_or(word) {
        hex if hex.starts_with("0x") => u64::from_str_radix(&hex[2..], 16),
        decimal => decimal.parse(),
    };
    let magnitude = magnitude.ok()?.cast_signed();
    Some(digits.map_or(magnitude, |_| magnitude.wrapping_neg()))
}

/// Splits a line at the spaces and commas that are outside brackets. A list of address registers,
/// `[v0, v4]`, gives a word for each.
struct Words<'a> {
    text: &'a str,
    at: usize,
}

impl Iterator for Words<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let bytes = self.text.as_bytes();
        let starts = |byte: &u8| !matches!(byte, b' ' | b'\t' | b',' | b'[' | b']');
        let start = self.at + bytes[self.at..].iter().position(starts)?;
        let mut depth = 0usize;
        let length = bytes[start..].iter().position(|byte| {
            let ends = depth == 0 && matches!(byte, b' ' | b'\t' | b',' | b']');
            match byte {
                b'[' | b'(' => depth += 1,
                b']' | b')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            ends
        });
        self.at = length.map_or(bytes.len(), |length| start + length);
        Some(start..self.at)
    }
}
