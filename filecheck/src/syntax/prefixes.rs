//! The set of prefixes that start directives.

use super::directive::{Directives, is_word_byte};

const DEFAULT_CHECK: &[&str] = &["CHECK"];
const DEFAULT_COMMENT: &[&str] = &["COM", "RUN"];

/// Check and comment prefixes, ready to scan any number of files.
///
/// ```
/// use rlit_filecheck::syntax::{Kind, Prefixes};
///
/// let text = b"; GFX11-NEXT: s_endpgm\n";
/// let prefixes = Prefixes::new(&["GFX11"], &[]).unwrap();
/// let directive = prefixes.scan(text).next().unwrap().unwrap();
/// assert_eq!((directive.prefix, directive.kind), ("GFX11", Kind::Next));
/// assert_eq!(&text[directive.pattern], b"s_endpgm");
/// ```
#[derive(Clone, Debug)]
pub struct Prefixes<'a> {
    /// Sorted by name, so that thousands of prefixes cost a binary search.
    sorted: Vec<Prefix<'a>>,
    first_bytes: Vec<u8>,
    is_first: [bool; 256],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Prefix<'a> {
    pub name: &'a str,
    /// The position among the check prefixes; `None` for a comment prefix.
    pub index: Option<usize>,
}

/// A prefix that FileCheck refuses. The role is `check` or `comment`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PrefixError {
    #[error("supplied {role} prefix must not be the empty string")]
    Empty { role: &'static str },
    #[error(
        "supplied {role} prefix must start with a letter and contain only alphanumeric \
         characters, hyphens, and underscores: '{name}'"
    )]
    Invalid { role: &'static str, name: String },
    #[error("supplied {role} prefix must be unique among check and comment prefixes: '{name}'")]
    Repeated { role: &'static str, name: String },
}

impl<'a> Prefixes<'a> {
    /// Validates the prefixes. An empty list stands for its default: `CHECK`, or `COM` and `RUN`.
    pub fn new<S: AsRef<str>>(check: &'a [S], comment: &'a [S]) -> Result<Self, PrefixError> {
        let prefix = |is_check: bool, (index, name)| Prefix {
            name,
            index: is_check.then_some(index),
        };
        // The defaults go first, so that a clash is blamed on the prefix that the user supplied.
        let mut all = Vec::with_capacity(check.len() + comment.len() + 3);
        let lists = [
            (true, check, DEFAULT_CHECK),
            (false, comment, DEFAULT_COMMENT),
        ];
        for (is_check, _, default) in lists.iter().filter(|list| list.1.is_empty()) {
            let names = default.iter().copied().enumerate();
            all.extend(names.map(|name| prefix(*is_check, name)));
        }
        for (is_check, supplied, _) in lists {
            let names = supplied.iter().map(AsRef::as_ref).enumerate();
            all.extend(names.map(|name| prefix(is_check, name)));
        }

        all.iter().try_for_each(Prefix::validate)?;
        all.sort_by_key(|prefix| prefix.name);
        if let Some([_, again]) = all.array_windows().find(|[a, b]| a.name == b.name) {
            let (role, name) = (again.role(), again.name.to_owned());
            return Err(PrefixError::Repeated { role, name });
        }
        let mut first_bytes: Vec<u8> = all.iter().map(|p| p.name.as_bytes()[0]).collect();
        first_bytes.dedup();
        let mut is_first = [false; 256];
        for &byte in &first_bytes {
            is_first[byte as usize] = true;
        }
        Ok(Self {
            sorted: all,
            first_bytes,
            is_first,
        })
    }

    /// The directives of `text` in order, comments and malformed ones included.
    pub fn scan<'t>(&'t self, text: &'t [u8]) -> Directives<'a, 't> {
        Directives::new(self, text)
    }

    /// The check prefixes in alphabetical order, each with its position in the list given.
    pub(crate) fn check_prefixes(&self) -> impl Iterator<Item = (usize, &'a str)> {
        self.sorted.iter().filter_map(|p| Some((p.index?, p.name)))
    }

    /// The first place in `text` where a prefix might start.
    pub(super) fn find_candidate(&self, text: &[u8]) -> Option<usize> {
        let by_table = |text: &[u8]| text.iter().position(|&byte| self.is_first[byte as usize]);
        // The next directive is usually just past the line break and a comment sign.
        by_table(&text[..text.len().min(4)]).or_else(|| match self.first_bytes[..] {
            [a, b] => memchr::memchr2(a, b, text),
            [a, b, c] => memchr::memchr3(a, b, c, text),
            _ => by_table(text),
        })
    }

    /// The longest prefix that `word` starts with.
    pub(super) fn longest(&self, mut word: &[u8]) -> Option<Prefix<'a>> {
        loop {
            // Comparing iterators spares a call of memcmp for these few bytes.
            let after = self
                .sorted
                .partition_point(|p| p.name.as_bytes().iter().le(word));
            let nearest = self.sorted[..after].last()?;
            let pairs = nearest.name.bytes().zip(word);
            let shared = pairs.take_while(|(a, b)| a == *b).count();
            if shared == nearest.name.len() {
                return Some(*nearest);
            }
            word = &word[..shared];
        }
    }
}

impl Prefix<'_> {
    fn role(&self) -> &'static str {
        self.index.map_or("comment", |_| "check")
    }

    fn validate(&self) -> Result<(), PrefixError> {
        let role = self.role();
        if self.name.is_empty() {
            Err(PrefixError::Empty { role })
        } else if !self.name.bytes().all(is_word_byte) {
            let name = self.name.to_owned();
            Err(PrefixError::Invalid { role, name })
        } else {
            Ok(())
        }
    }
}
