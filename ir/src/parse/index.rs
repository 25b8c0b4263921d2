//! Finds the definitions in a module, so that each function can be read on its own.
//!
//! Only the start of each line is looked at. So nothing that is wrong or unsupported elsewhere in
//! a file keeps a function from being read, and a file's comments cost next to nothing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Lexer, Token, without_bom};
use crate::error::Result;
use crate::{Attribute, Function};

const CODE_OBJECT_VERSION: &str = "amdhsa_code_object_version";

/// The number of the line that defines a name, and the text from there on.
type Place<'a> = (u32, &'a [u8]);

/// Where each function, named type, attribute group and piece of metadata of a module starts.
#[derive(Default)]
pub struct Index<'a> {
    /// The module's `target triple`.
    pub triple: Option<String>,
    definitions: FxHashMap<(Kind, &'a [u8]), Place<'a>>,
    /// The module flags that count as attributes of every function.
    flags: Arc<[Attribute]>,
}

impl<'a> Index<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        let source = without_bom(source);
        let mut index = Index::default();
        let ends = memchr::memchr_iter(b'\n', source).chain([source.len()]);
        let mut start = 0;
        for (number, end) in (1..).zip(ends) {
            let line = source[start..end].trim_ascii_start();
            let is_item = match line {
                [b'%', ..] => memchr::memmem::find(line, b"type").is_some(),
                [b'!', ..] => true,
                [b';', ..] => false,
                _ => ["define", "attributes", "target"]
                    .iter()
                    .any(|word| line.starts_with(word.as_bytes())),
            };
            if is_item {
                // A line that cannot be read defines nothing.
                let _ = index.add(number, line, &source[start..]);
            }
            start = end + 1;
        }
        index
    }

    fn add(&mut self, number: u32, line: &[u8], rest: &'a [u8]) -> Result<()> {
        let mut lexer = Lexer::at(rest, number)?;
        let mut name = lexer.take()?;
        if name.is("target") && lexer.accept("triple")? && lexer.accept("=")? {
            self.triple = Some(lexer.ahead.string().into());
            return Ok(());
        } else if name.is("attributes") {
            name = lexer.ahead;
        } else if name.is("define") {
            while lexer.ahead.kind != Kind::Global {
                if lexer.ahead.kind == Kind::End || lexer.ahead.is("define") {
                    return Ok(());
                }
                lexer.take()?;
            }
            name = lexer.ahead;
        } else if !lexer.accept("=")? || name.kind == Kind::Local && !lexer.ahead.is("type") {
            return Ok(());
        } else if memchr::memmem::find(line, CODE_OBJECT_VERSION.as_bytes()).is_some() {
            let mut value = lexer.take()?;
            while !lexer.ahead.is("}") && lexer.ahead.kind != Kind::End {
                value = lexer.take()?;
            }
            self.flags = Arc::new([Attribute {
                name: CODE_OBJECT_VERSION.into(),
                value: value.string().into(),
            }]);
        }
        self.definitions
            .insert((name.kind, name.text), (number, rest));
        Ok(())
    }

    /// Parses and verifies the function `name`, in the wide subset. `None` if there is none.
    pub fn function(&self, name: &str) -> Option<Result<Function>> {
        let lexer = self.lexer_at(Kind::Global, name.as_bytes())?;
        Some(lexer.and_then(|mut lexer| {
            let location = lexer.take()?.location;
            let mut definition = lexer.definition(location)?;
            let lists = &mut definition.function.attribute_lists;
            // As in LLVM, a group that is never defined is empty.
            for group in definition.groups {
                if self.definitions.contains_key(&(group.kind, group.text)) {
                    lists.push(self.definition_of(group)?.attribute_group()?.into());
                }
            }
            lists.push(self.flags.clone());
            Ok(definition.function)
        }))
    }

    /// A lexer at what follows the `=` that defines the type, group or metadata `name`.
    pub(super) fn definition_of(&'a self, name: Token<'a>) -> Result<Lexer<'a>> {
        let lexer = self.lexer_at(name.kind, name.text);
        let mut lexer = lexer.ok_or_else(|| name.error(format!("{name} is not defined")))??;
        lexer.accept("attributes")?;
        lexer.take()?;
        lexer.expect("=")?;
        Ok(lexer)
    }

    fn lexer_at(&'a self, kind: Kind, name: &'a [u8]) -> Option<Result<Lexer<'a>>> {
        let &(line, rest) = self.definitions.get(&(kind, name))?;
        Some(Lexer::at(rest, line).map(|mut lexer| {
            lexer.index = Some(self);
            lexer
        }))
    }
}
