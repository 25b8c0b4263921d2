//! Parses numeric expressions: sums of literals, variables, calls and parentheses.

use std::ops::Range;

use bstr::ByteSlice;
use smallvec::SmallVec;

use super::Diagnostic;
use super::numeric::leading_integer;
use super::variables::{Variables, leading_name};
use crate::number::{ADD, Expression, FUNCTIONS, Format, Operator, SUB, Term};
use crate::regex::NESTING_LIMIT;
use crate::syntax::trim_blanks;

/// The format that an expression's variables agree on. A conflict only matters to a block that
/// names no format.
type ImplicitFormat = Result<Option<Format>, Diagnostic>;

type Parsed<T> = Result<T, Diagnostic>;

struct Operand {
    span: Range<usize>,
    format: ImplicitFormat,
}

pub(super) struct ExpressionParser<'a, 'v> {
    text: &'a [u8],
    /// What is left to read.
    rest: Range<usize>,
    line: Option<usize>,
    variables: &'v mut Variables<'a>,
    terms: SmallVec<[Term; 4]>,
    depth: usize,
    /// Where a bad operand might have been meant as the `==` constraint.
    constraint_at: Option<usize>,
}

impl<'a, 'v> ExpressionParser<'a, 'v> {
    pub fn new(
        text: &'a [u8],
        span: Range<usize>,
        line: Option<usize>,
        variables: &'v mut Variables<'a>,
    ) -> Self {
        Self {
            text,
            rest: span,
            line,
            variables,
            terms: SmallVec::new(),
            depth: 0,
            constraint_at: None,
        }
    }

    /// Reads an optional `==` and an optional expression.
    pub fn parse(mut self) -> Parsed<(Option<Expression>, ImplicitFormat)> {
        let constrained = self.eat(b"==");
        self.rest = trim_blanks(self.text, self.rest);
        match (self.peek(), constrained) {
            (None, true) => {
                Err(self.error("empty numeric expression should not have a constraint"))
            }
            (None, false) => Ok((None, Ok(None))),
            (Some(_), _) => {
                self.constraint_at = (!constrained).then_some(self.rest.start);
                let sum = self.sum(b"")?;
                Ok((Some(Expression(self.terms.into_boxed_slice())), sum.format))
            }
        }
    }

    /// Reads `@LINE`, and at most one decimal number added to it or taken from it.
    pub fn parse_line_offset(mut self) -> Parsed<Expression> {
        let (at, name) = (self.rest.start, leading_name(self.text, self.rest.clone())?);
        self.rest.start += name.len();
        if self.peek() == Some(b'(') {
            return Err(Diagnostic::new(at, "unexpected function call"));
        }
        self.variable(name, at)?;
        if self.peek().is_some() {
            let operator = self.operator()?;
            if self.peek() == Some(b'(') {
                return Err(self.error("parenthesized expression not permitted here"));
            }
            self.literal(false)?;
            self.terms.push(Term::Apply(operator));
        }
        if self.peek().is_some() {
            let rest = self.text[self.rest.clone()].as_bstr();
            return Err(self.error(format!(
                "unexpected characters at end of expression '{rest}'"
            )));
        }
        Ok(Expression(self.terms.into_boxed_slice()))
    }

    /// The next byte after any blanks.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.text[..self.rest.end].get(self.rest.start) {
                Some(b' ' | b'\t') => self.rest.start += 1,
                next => return next.copied(),
            }
        }
    }

    fn eat(&mut self, token: &[u8]) -> bool {
        self.peek();
        let found = self.text[self.rest.clone()].starts_with(token);
        self.rest.start += if found { token.len() } else { 0 };
        found
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.rest.start, message)
    }

    /// Reads operands and operators up to one of `closers`, or the end.
    fn sum(&mut self, closers: &[u8]) -> Parsed<Operand> {
        let mut left = self.operand()?;
        while self.peek().is_some_and(|byte| !closers.contains(&byte)) {
            let operator = self.operator()?;
            let right = self.operand()?;
            left = self.apply(operator, left.span.start, left, right);
        }
        Ok(left)
    }

    fn operator(&mut self) -> Parsed<Operator> {
        let operator = if self.eat(b"+") {
            ADD
        } else if self.eat(b"-") {
            SUB
        } else {
            let symbol = self.text[self.rest.start..][..1].as_bstr();
            return Err(self.error(format!("unsupported operation '{symbol}'")));
        };
        self.expect_operand()?;
        Ok(operator)
    }

    fn expect_operand(&mut self) -> Parsed<u8> {
        self.peek()
            .ok_or_else(|| self.error("missing operand in expression"))
    }

    /// Joins the last two operands into one that runs from `start` to here.
    fn apply(
        &mut self,
        operator: Operator,
        start: usize,
        left: Operand,
        right: Operand,
    ) -> Operand {
        self.terms.push(Term::Apply(operator));
        let format = match (left.format, right.format) {
            (Ok(Some(a)), Ok(Some(b))) if a != b => {
                let [left, right] = [left.span, right.span].map(|span| self.text[span].as_bstr());
                let message = format!(
                    "implicit format conflict between '{left}' ({a}) and '{right}' ({b}), \
                     need an explicit format specifier"
                );
                Err(Diagnostic::new(start, message))
            }
            (a, b) => a.and_then(|a| Ok(a.or(b?))),
        };
        let span = trim_blanks(self.text, start..self.rest.start);
        Operand { span, format }
    }

    fn operand(&mut self) -> Parsed<Operand> {
        if self.peek() == Some(b'(') {
            return self.nested(Self::parenthesized);
        }
        let start = self.rest.start;
        let Ok(name) = leading_name(self.text, self.rest.clone()) else {
            self.literal(true)?;
            let span = start..self.rest.start;
            return Ok(Operand {
                span,
                format: Ok(None),
            });
        };
        self.rest.start += name.len();
        if self.peek() == Some(b'(') {
            return self.nested(|parser| parser.call(name, start));
        }
        let format = Ok(Some(self.variable(name, start)?));
        let span = start..start + name.len();
        Ok(Operand { span, format })
    }

    /// Reads what an opening parenthesis starts.
    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Operand>) -> Parsed<Operand> {
        if self.depth == NESTING_LIMIT {
            return Err(self.error(format!(
                "parentheses nest deeper than the limit of {NESTING_LIMIT}"
            )));
        }
        self.eat(b"(");
        self.depth += 1;
        let operand = read(self);
        self.depth -= 1;
        operand
    }

    fn parenthesized(&mut self) -> Parsed<Operand> {
        self.expect_operand()?;
        let inner = self.sum(b")")?;
        if !self.eat(b")") {
            return Err(self.error("missing ')' at end of nested expression"));
        }
        Ok(inner)
    }

    fn call(&mut self, name: &str, start: usize) -> Parsed<Operand> {
        let Some(&(_, function)) = FUNCTIONS.iter().find(|function| function.0 == name) else {
            return Err(Diagnostic::new(
                start,
                format!("call to undefined function '{name}'"),
            ));
        };
        let mut arguments = Vec::new();
        let mut more = self.peek() != Some(b')');
        while more && let Some(next) = self.peek() {
            if matches!(next, b',' | b')') {
                return Err(self.error("missing argument"));
            }
            arguments.push(self.sum(b",)")?);
            more = self.eat(b",");
        }
        if !self.eat(b")") {
            return Err(self.error("missing ')' at end of call expression"));
        }
        let [left, right] = arguments.try_into().map_err(|arguments: Vec<_>| {
            let given = arguments.len();
            Diagnostic::new(
                start,
                format!("function '{name}' takes 2 arguments but {given} given"),
            )
        })?;
        Ok(self.apply(function, start, left, right))
    }

    fn variable(&mut self, name: &'a str, at: usize) -> Parsed<Format> {
        match (name, self.line) {
            ("@LINE", Some(line)) => {
                self.terms.push(Term::Constant(line.into()));
                return Ok(Format::UNSIGNED);
            }
            _ if name.starts_with('@') && name != "@LINE" => {
                return Err(Diagnostic::new(
                    at,
                    format!("invalid pseudo numeric variable '{name}'"),
                ));
            }
            _ => {}
        }
        let id = self.variables.id(name);
        let variable = &mut self.variables.all[id];
        if self.line.is_some() && variable.first_defined_on == self.line {
            let message =
                format!("numeric variable '{name}' defined earlier in the same CHECK directive");
            return Err(Diagnostic::new(at, message));
        }
        self.terms.push(Term::Variable(id, at));
        Ok(*variable.format.get_or_insert(Format::UNSIGNED))
    }

    /// Reads a number, which is decimal unless `any_radix`.
    fn literal(&mut self, any_radix: bool) -> Parsed<()> {
        let text = &self.text[self.rest.clone()];
        let negative = text.starts_with(b"-");
        let (radix, digits) = match &text[usize::from(negative)..] {
            digits if !any_radix => (10, digits),
            [b'0', b'x' | b'X', digits @ ..] => (16, digits),
            [b'0', b'b' | b'B', digits @ ..] => (2, digits),
            [b'0', b'o', digits @ ..] => (8, digits),
            digits @ [b'0', ..] => (8, digits),
            digits => (10, digits),
        };
        // LLVM reads a lone `0x` as zero if anything follows it.
        let lone_prefix = || (radix != 10 && !digits.is_empty()).then(Default::default);
        let Some((value, len)) = leading_integer(digits, radix).or_else(lone_prefix) else {
            let constraint = self.constraint_at == Some(self.rest.start);
            let or = if constraint {
                "matching constraint or "
            } else {
                ""
            };
            return Err(self.error(format!("invalid {or}operand format")));
        };
        self.rest.start = self.rest.end - digits.len() + len;
        self.terms
            .push(Term::Constant(if negative { -value } else { value }));
        Ok(())
    }
}
