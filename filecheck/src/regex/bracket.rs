//! Parses bracket expressions such as `[^a-z[:digit:]]`. A backslash is an ordinary byte in them.

use super::parse::{Look, Node, Parsed, Parser, RegexError};
use super::set::ByteSet;

type Class = (&'static str, fn(&u8) -> bool);

const CLASSES: [Class; 12] = [
    ("alnum", u8::is_ascii_alphanumeric),
    ("alpha", u8::is_ascii_alphabetic),
    ("blank", |byte| matches!(byte, b' ' | b'\t')),
    ("cntrl", |byte| matches!(byte, 1..=31 | 127)),
    ("digit", u8::is_ascii_digit),
    ("graph", u8::is_ascii_graphic),
    ("lower", u8::is_ascii_lowercase),
    ("print", |byte| matches!(byte, b' '..=b'~')),
    ("punct", u8::is_ascii_punctuation),
    ("space", |byte| matches!(byte, b'\t'..=b'\r' | b' ')),
    ("upper", u8::is_ascii_uppercase),
    ("xdigit", u8::is_ascii_hexdigit),
];

/// POSIX's names for `[.name.]`. Each row names consecutive bytes; `/` joins synonyms.
const BYTE_NAMES: [(u8, &str); 4] = [
    (
        0,
        "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab \
         FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC \
         IS4/FS IS3/GS IS2/RS IS1/US",
    ),
    (
        b' ',
        "space exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand \
         apostrophe left-parenthesis right-parenthesis asterisk plus-sign comma \
         hyphen/hyphen-minus period/full-stop slash/solidus zero one two three four five six \
         seven eight nine colon semicolon less-than-sign equals-sign greater-than-sign \
         question-mark commercial-at",
    ),
    (
        b'[',
        "left-square-bracket backslash/reverse-solidus right-square-bracket \
         circumflex/circumflex-accent underscore/low-line grave-accent",
    ),
    (
        b'{',
        "left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL",
    ),
];

impl Parser<'_> {
    /// Reads what follows a `[`.
    pub(super) fn bracket(&mut self) -> Parsed<Node> {
        if self.eat(b"[:<:]]") {
            return Ok(Node::Look(Look::WordStart));
        }
        if self.eat(b"[:>:]]") {
            return Ok(Node::Look(Look::WordEnd));
        }
        let negated = self.eat(b"^");
        let mut set = ByteSet::default();
        if let [b']' | b'-', ..] = self.rest {
            set.extend(self.next_byte());
        }
        while !self.eat(b"]") {
            self.term(&mut set)?;
        }
        if self.ignore_case {
            set = set.with_both_cases();
        }
        if negated {
            set = set.negated();
        }
        Ok(set.only().map_or(Node::Set(set), Node::Byte))
    }

    fn term(&mut self, set: &mut ByteSet) -> Parsed<()> {
        if self.rest.starts_with(b"-]") {
            set.extend(self.next_byte());
        } else if self.rest.starts_with(b"-") {
            return Err(RegexError::Range);
        } else if self.eat(b"[:") {
            set.extend((0..128).filter(self.class()?));
        } else if self.eat(b"[=") {
            if let [b'-' | b']', ..] = self.rest {
                return Err(RegexError::Collating);
            }
            set.insert(self.named_byte(b"=]")?);
        } else {
            set.extend(self.range()?);
        }
        Ok(())
    }

    fn class(&mut self) -> Parsed<fn(&u8) -> bool> {
        if self.rest.is_empty() {
            return Err(RegexError::Brackets);
        }
        let letters = self.rest.iter().take_while(|b| b.is_ascii_alphabetic());
        let (name, rest) = self.rest.split_at(letters.count());
        self.rest = rest;
        match CLASSES.iter().find(|class| class.0.as_bytes() == name) {
            Some(_) if rest.is_empty() => Err(RegexError::Brackets),
            Some(class) if self.eat(b":]") => Ok(class.1),
            _ => Err(RegexError::Class),
        }
    }

    /// A range, or one byte. As in LLVM on x86, the bytes from 0x80 on sort first.
    fn range(&mut self) -> Parsed<impl Iterator<Item = u8> + use<>> {
        let first = self.symbol()?.cast_signed();
        let last = match self.rest {
            [b'-', next, ..] if *next != b']' => {
                self.next_byte();
                self.symbol()?.cast_signed()
            }
            _ => first,
        };
        if first > last {
            return Err(RegexError::Range);
        }
        Ok((first..=last).map(i8::cast_unsigned))
    }

    fn symbol(&mut self) -> Parsed<u8> {
        if self.eat(b"[.") {
            return self.named_byte(b".]");
        }
        self.next_byte().ok_or(RegexError::Brackets)
    }

    fn named_byte(&mut self, closer: &[u8; 2]) -> Parsed<u8> {
        let len = self.rest.array_windows().position(|pair| pair == closer);
        let (name, rest) = self.rest.split_at(len.ok_or(RegexError::Brackets)?);
        self.rest = &rest[closer.len()..];
        if let &[byte] = name {
            return Ok(byte);
        }
        let mut named = BYTE_NAMES
            .iter()
            .flat_map(|row| row.1.split(' ').zip(row.0..));
        let found = named.find(|(names, _)| names.split('/').any(|n| n.as_bytes() == name));
        found.map(|(_, byte)| byte).ok_or(RegexError::Collating)
    }
}
