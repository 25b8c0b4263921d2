//! Reads LLVM IR text in one pass, verifying each instruction as it is added.
//!
//! Whatever is outside the subset is refused by name at the place where it stands. This file reads
//! a whole module of the narrow subset, and `index.rs` single functions of the wide one.

mod atomics;
mod attributes;
mod block;
mod calls;
mod constants;
mod definition;
mod index;
mod instructions;
mod lexer;
mod memory;
mod scope;
mod shape;
mod types;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, Location, Result};
use crate::{Attribute, MAX_SOURCE_BYTES, Module};
pub use index::Index;
use lexer::{Kind, Lexer, Token};

/// Parses and verifies a module, all of which must be in the narrow subset.
pub fn parse(source: &[u8]) -> Result<Module> {
    if source.len() > MAX_SOURCE_BYTES {
        let message = format!("the input is larger than {} MiB", MAX_SOURCE_BYTES >> 20);
        return Err(Error::new(Location::START, message));
    }
    let mut parser = Parser {
        lexer: Lexer::new(source)?,
        module: Module::default(),
        names: FxHashSet::default(),
        groups: FxHashMap::default(),
        group_uses: Vec::new(),
    };
    while parser.lexer.ahead.kind != Kind::End {
        parser.item()?;
    }
    Ok(parser.finish())
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    module: Module,
    /// The names of the functions defined or declared so far.
    names: FxHashSet<&'a [u8]>,
    groups: FxHashMap<&'a [u8], Arc<[Attribute]>>,
    /// For each function, the attribute groups that it names.
    group_uses: Vec<Vec<Token<'a>>>,
}

impl<'a> Parser<'a> {
    fn item(&mut self) -> Result<()> {
        let first = self.lexer.take()?;
        match (first.kind, first.text) {
            (Kind::Word, b"define") => self.definition(first.location),
            (Kind::Word, b"declare") => self.declaration(),
            (Kind::Word, b"attributes") => self.attribute_group(),
            (Kind::Word, b"target") if self.lexer.accept("triple")? => {
                self.module.triple = Some(self.assigned_string()?);
                Ok(())
            }
            (Kind::Word, b"target") => {
                // As in llc, the target's own data layout replaces the module's.
                self.lexer.expect("datalayout")?;
                self.assigned_string().map(drop)
            }
            (Kind::Word, b"source_filename") => self.assigned_string().map(drop),
            (Kind::Metadata, _) => {
                self.lexer.expect("=")?;
                self.lexer.accept("distinct")?;
                self.lexer.skip_metadata()
            }
            (Kind::Global, _) => Err(first.unsupported("global variable")),
            (Kind::Local, _) => Err(first.unsupported("named type")),
            _ => Err(first.error(format!(
                "expected 'define', 'declare', 'attributes' or metadata, found {first}"
            ))),
        }
    }

    fn assigned_string(&mut self) -> Result<String> {
        self.lexer.expect("=")?;
        self.lexer.string()
    }

    fn attribute_group(&mut self) -> Result<()> {
        let name = self
            .lexer
            .expect_kind(Kind::AttributeGroup, "a group such as '#0'")?;
        self.lexer.expect("=")?;
        let attributes = self.lexer.attribute_group()?;
        self.groups.insert(name.text, attributes.into());
        Ok(())
    }

    /// A declaration may have any types, since only a call would make them matter.
    fn declaration(&mut self) -> Result<()> {
        while !matches!(self.lexer.ahead.kind, Kind::Global | Kind::End)
            && !self.lexer.ahead.is("define")
        {
            self.lexer.skip_group()?;
        }
        let name = self.lexer.expect_kind(Kind::Global, "a function name")?;
        self.claim(name)?;
        if !self.lexer.ahead.is("(") {
            return Err(self.lexer.expected("'('"));
        }
        self.lexer.skip_group()?;
        self.lexer.function_attributes().map(drop)
    }

    fn claim(&mut self, name: Token<'a>) -> Result<()> {
        if !self.names.insert(name.text) {
            return Err(name.error(format!("{name} is defined twice")));
        }
        Ok(())
    }

    fn definition(&mut self, location: Location) -> Result<()> {
        let definition = self.lexer.definition(location)?;
        self.claim(definition.name)?;
        self.group_uses.push(definition.groups);
        self.module.functions.push(definition.function);
        Ok(())
    }

    /// As in LLVM, a group that is never defined is empty.
    fn finish(mut self) -> Module {
        for (function, uses) in self.module.functions.iter_mut().zip(self.group_uses) {
            let groups = uses.iter().filter_map(|name| self.groups.get(name.text));
            function.attribute_lists.extend(groups.cloned());
        }
        self.module
    }
}
