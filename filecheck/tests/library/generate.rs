//! Makes random directives together with an input that nearly satisfies them.
//!
//! The alphabet is tiny, so that patterns match in many overlapping ways. It steers clear of
//! the regexes that LLVM's matcher gets wrong, which docs/compatibility.md lists.

use fastrand::Rng;

/// The variables that the command line must define for [`Generator::block`].
pub const DEFINES: [&str; 7] = [
    "-DA=a",
    "-DB=1",
    "-D$G=b,",
    "-D#N=1",
    "-D#%d,S=-1",
    "-D#%x,H=11",
    "-D#%#.2X,$P=1",
];

const TEXT: &[&str] = &["a", "a", "a", "b", "b", "1", "0", " ", ",", "ab", "A", "-"];
const NOISE: &[&str] = &[
    "a", "b", "1", "0", " ", ",", "\n", "\n", "B", "\t", "\r\n", "\r", "é", ".",
];

/// Regexes that match one byte, each with some bytes that it matches.
const CLASSES: &[(&str, &str)] = &[
    (".", "ab1 ,"),
    (".", "ab"),
    ("[ab]", "ab"),
    ("[^a]", "b1 ,"),
    ("[^,]", "ab1 "),
    ("[a-b0-9]", "ab01"),
    ("[[:digit:]]", "01"),
    ("[[:space:]]", " \n"),
    ("[[:upper:],-]", "A,-"),
    ("[]a]", "a]"),
    ("[[.hyphen.]b]", "-b"),
    ("\\.", "."),
    ("\\a", "a"),
];

/// Repetitions, each with a range of counts that it allows.
const REPETITIONS: &[(&str, usize, usize)] = &[
    ("*", 0, 3),
    ("*", 0, 8),
    ("+", 1, 3),
    ("?", 0, 1),
    ("?", 0, 1),
    ("{2}", 2, 2),
    ("{0,2}", 0, 2),
    ("{1,3}", 1, 3),
    ("{2,}", 2, 3),
];

const ANCHORS: &[(&str, &str)] = &[
    ("^", ""),
    ("$", ""),
    ("^ *", " "),
    ("(^|,)", ","),
    ("a$|b", "b"),
    ("(^a|b$)+", "a"),
    ("[[:<:]][ab]", "a"),
    ("[[:>:]].", ","),
];

const NUMBERS: &[(&str, &str)] = &[
    ("", "10"),
    ("N:", "1"),
    ("N:", "18446744073709551615"),
    ("N", "1"),
    ("N+9", "10"),
    ("N-1", "0"),
    ("N:N+1", "2"),
    ("== sub(N, 2)", "1"),
    ("%d,S:", "-1"),
    ("%d,mul(S,N)", "-1"),
    ("%d, div(10, N) - (S + 1)", "10"),
    ("max(S,-0x2)", "-1"),
    ("%u,min(N,H)", "1"),
    ("%x,H:", "ab"),
    ("H-1", "a"),
    ("%X,H", "B"),
    ("%#.2X,$P:", "0x1A"),
    ("$P+010", "0x09"),
    ("%.3u,", "0101"),
    ("%.2d,S", "-01"),
    ("@LINE-@LINE", "0"),
    ("UNSET+1", "1"),
];

const SUFFIXES: &[&str] = &[
    "",
    "",
    "",
    "-NEXT",
    "-NEXT",
    "-SAME",
    "-SAME",
    "-NOT",
    "-NOT",
    "-DAG",
    "-DAG",
    "-DAG",
    "-DAG",
    "-EMPTY",
    "-COUNT-2",
    "{LITERAL}",
];

/// Bits of syntax from which to make mostly invalid patterns.
const TOKENS: &[&str] = &[
    "a", "N", "$", "@LINE", "@", "1", "0x", "07", "256", " ", "+", "-", "*", "?", "|", "^", ".",
    ",", ":", "=", "==", "\\", "\\1", "(", ")", "(", ")", "[", "]", "[^", "[:", ":]", "[.", ".]",
    "[=", "=]", "alpha", "{", "}", "{1", "{2,1}", "%", "%x,", "%#", "%.2", "d,", "#", "add(",
    "max(1,", "[[", "]]", "{{", "}}",
];

/// A pattern, and a text that it is likely to match.
#[derive(Clone, Default)]
pub struct Sample {
    pub pattern: String,
    pub text: String,
}

impl Sample {
    fn new(pattern: impl Into<String>, text: impl Into<String>) -> Self {
        let (pattern, text) = (pattern.into(), text.into());
        Self { pattern, text }
    }

    fn wrapped(self, open: &str, close: &str) -> Self {
        Self::new(format!("{open}{}{close}", self.pattern), self.text)
    }

    fn append(&mut self, other: Self) {
        self.pattern += &other.pattern;
        self.text += &other.text;
    }
}

pub struct Generator {
    pub rng: Rng,
}

impl Generator {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    pub fn string_of(&mut self, parts: &[&str], most: usize) -> String {
        (0..self.rng.usize(..=most))
            .map(|_| self.pick(parts))
            .collect()
    }

    fn atom(&mut self, depth: u32) -> Sample {
        match self.rng.u32(..10) {
            0..=2 if depth > 0 => self.regex(depth - 1).wrapped("(", ")"),
            0..=5 => {
                let byte = self.pick(&["a", "a", "b", "1", ","]);
                Sample::new(byte, byte)
            }
            _ => {
                let (class, members) = self.pick(CLASSES);
                Sample::new(class, char::from(self.pick(members.as_bytes())))
            }
        }
    }

    fn element(&mut self, depth: u32) -> Sample {
        if self.one_in(50) {
            return Sample::new("()", "");
        }
        let atom = self.atom(depth);
        if self.rng.bool() {
            return atom;
        }
        let (operator, min, max) = self.pick(REPETITIONS);
        Sample::new(
            atom.pattern + operator,
            atom.text.repeat(self.rng.usize(min..=max)),
        )
    }

    fn regex(&mut self, depth: u32) -> Sample {
        let mut regex = Sample::default();
        (0..self.rng.u32(1..4)).for_each(|_| regex.append(self.element(depth)));
        if self.one_in(4) {
            let mut other = self.regex(depth.saturating_sub(1));
            if regex.pattern.contains(['*', '?', '{', '(']) {
                other = other.wrapped("(", ")");
            }
            regex.pattern = format!("{}|{}", regex.pattern, other.pattern);
            if self.rng.bool() {
                regex.text = other.text;
            }
        }
        regex
    }

    pub fn pattern(&mut self) -> Sample {
        // Nested repetitions next to a back-reference take LLVM exponential time.
        let refers_back = self.one_in(4);
        let depth = if refers_back { 0 } else { self.rng.u32(..3) };
        let mut captured: Vec<(&str, String)> = Vec::new();
        let (mut pattern, mut anchored) = (Sample::default(), false);
        for _ in 0..self.rng.u32(1..5) {
            let name = self.pick(&["A", "B", "$G"]);
            let earlier = captured.iter().rfind(|capture| capture.0 == name);
            pattern.append(match (self.rng.u32(..12), earlier) {
                (0..=7, Some((_, text))) if refers_back => Sample::new(format!("[[{name}]]"), text),
                (0, None) => Sample::new(format!("[[{name}]]"), "a"),
                (1, _) => {
                    let (block, text) = self.pick(NUMBERS);
                    Sample::new(block, text).wrapped("[[#", "]]")
                }
                (2, _) if refers_back && !anchored => {
                    Sample::new(self.pick(&["{{(a|ab)\\1}}", "{{(ab?)+\\1}}"]), "abab")
                }
                (9, _) => {
                    anchored = true;
                    let (regex, text) = self.pick(ANCHORS);
                    Sample::new(regex, text).wrapped("{{", "}}")
                }
                (2..=4, _) => {
                    let regex = self.regex(depth);
                    // Without parentheses, a closing brace would end the hole early.
                    let braced = regex.pattern.ends_with('}');
                    if braced {
                        regex.wrapped("{{(", ")}}")
                    } else {
                        regex.wrapped("{{", "}}")
                    }
                }
                (5..=8, _) => {
                    let regex = self.regex(depth).wrapped(&format!("[[{name}:"), "]]");
                    captured.push((name, regex.text.clone()));
                    regex
                }
                _ => {
                    let text = self.pick(TEXT).to_owned() + &self.string_of(TEXT, 1);
                    Sample::new(&text, &text)
                }
            });
        }
        pattern
    }

    /// A few directives, and an input for them.
    pub fn block(&mut self) -> Sample {
        let (mut checks, mut lines) = (String::new(), Vec::<String>::new());
        let mut sample = self.pattern();
        for _ in 0..self.pick(&[1, 1, 2, 3, 6]) {
            if !self.one_in(4) {
                sample = self.pattern();
            }
            let (suffix, Sample { pattern, text }) = (self.pick(SUFFIXES), &sample);
            let (pattern, text) = match suffix {
                "-EMPTY" => ("", "\n".into()),
                "-SAME" => (&**pattern, text.clone()),
                "-NOT" => (&**pattern, String::new()),
                "-COUNT-2" => (&**pattern, format!("\n{text} {text}")),
                "{LITERAL}" => (&**pattern, format!("\n{pattern}")),
                _ => (&**pattern, format!("\n{text}")),
            };
            checks += &format!("CHECK{suffix}: {pattern}\n");
            let earlier = usize::from(suffix == "-DAG" && self.rng.bool());
            lines.insert(lines.len().saturating_sub(earlier), text);
        }
        let mut input: Vec<char> = lines.concat().chars().collect();
        for _ in 0..self.pick(&[0, 0, 1, 2, 4]) {
            let at = self.rng.usize(..=input.len());
            let removed = at..input.len().min(at + self.rng.usize(..2));
            let most = self.pick(&[1, 1, 3, 12]);
            let noise = self.pick(&[NOISE, TEXT]);
            input.splice(removed, self.string_of(noise, most).chars());
        }
        Sample::new(checks, String::from_iter(input))
    }

    /// A directive that is more likely wrong than right.
    pub fn dubious_directive(&mut self) -> String {
        let head = match self.rng.u32(..8) {
            0 => self.string_of(
                &[
                    "-",
                    "_",
                    "NEXT",
                    "-NOT",
                    "-DAG",
                    "-COUNT-",
                    "0",
                    "2",
                    "{LITERAL}",
                    "{",
                    " ",
                ],
                3,
            ),
            1 => self.pick(&["-LABEL", "-NEXT", "-EMPTY"]).to_owned(),
            _ => String::new(),
        };
        let (open, close) = self.pick(&[
            ("{{", "}}"),
            ("{{[", "]}}"),
            ("[[", "]]"),
            ("[[V:", "]]"),
            ("[[#", "]]"),
            ("[[#N", "]]"),
            ("[[@LINE", "]]"),
        ]);
        let prefix = self.pick(&[
            "CHECK",
            "CHECK",
            "CHECK",
            "; CHECK",
            "X-CHECK",
            "COM: CHECK",
            "OTHER",
        ]);
        format!(
            "{prefix}{head}: {open}{}{close}\n",
            self.string_of(TOKENS, 5)
        )
    }
}
