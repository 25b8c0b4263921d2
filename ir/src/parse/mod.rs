//! Reads LLVM IR text in one pass, verifying each instruction as it is added.
//!
//! Nothing recurses on the input's nesting, and whatever is outside the subset is refused by name
//! at the place where it stands. This file has the top level; the others extend its lexer.

mod attributes;
mod instructions;
mod lexer;
mod scope;
mod types;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Convention, Function, Instruction, MAX_SOURCE_BYTES, Module, Op, Parameter, Type};
use crate::error::{Error, Location, Result};
use instructions::Block;
use lexer::{Kind, Lexer, Token};
use scope::{Operands, Scope};

const CONVENTIONS: &[(&str, Convention)] = &[
    ("ccc", Convention::Default),
    ("fastcc", Convention::Default),
    ("amdgpu_ps", Convention::PixelShader),
    ("amdgpu_cs", Convention::ComputeShader),
    ("amdgpu_kernel", Convention::Kernel),
];

/// Whether each linkage or visibility leaves a function exported.
const LINKAGES: &[(&str, bool)] = &[
    ("internal", false),
    ("private", false),
    ("external", true),
    ("dso_local", true),
    ("default", true),
    ("hidden", true),
    ("protected", true),
];

/// Parses and verifies a module.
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
    groups: FxHashMap<&'a [u8], Arc<[String]>>,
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
        self.lexer.expect("{")?;
        self.groups
            .insert(name.text, self.lexer.function_attributes()?.names.into());
        self.lexer.refuse_keyword("attribute")?;
        self.lexer.expect("}")
    }

    /// A declaration may have any types, since only a call would make them matter.
    fn declaration(&mut self) -> Result<()> {
        while !matches!(self.lexer.ahead.kind, Kind::Global | Kind::End)
            && !self.lexer.ahead.is("define")
        {
            self.lexer.skip_group()?;
        }
        self.function_name()?;
        if !self.lexer.ahead.is("(") {
            return Err(self.lexer.expected("'('"));
        }
        self.lexer.skip_group()?;
        self.lexer.function_attributes().map(drop)
    }

    fn function_name(&mut self) -> Result<Token<'a>> {
        let name = self.lexer.expect_kind(Kind::Global, "a function name")?;
        if !self.names.insert(name.text) {
            return Err(name.error(format!("{name} is defined twice")));
        }
        Ok(name)
    }

    fn definition(&mut self, location: Location) -> Result<()> {
        let (exported, convention) = self.linkage_and_convention()?;
        let result_location = self.lexer.ahead.location;
        let result = self.lexer.result()?;
        if convention == Convention::Kernel && result.ty != Type::Void {
            return Err(Error::new(result_location, "a kernel must return 'void'"));
        }
        let name = self.function_name()?;
        if !is_plain_symbol(name.text) {
            return Err(name.unsupported("function name"));
        }
        let mut scope = Scope::default();
        let parameters = self.parameters(&mut scope)?;
        let attributes = self.lexer.function_attributes()?;
        self.lexer.refuse_keyword("attribute")?;
        self.lexer.skip_attachments()?;
        let returned = Block {
            lexer: &mut self.lexer,
            scope: &mut scope,
        }
        .parse(result.ty)?;
        self.group_uses.push(attributes.groups);
        self.module.functions.push(Function {
            name: name.string().into(),
            location,
            convention,
            exported,
            parameters,
            result,
            attribute_lists: vec![attributes.names.into()],
            body: scope.body,
            returned,
        });
        Ok(())
    }

    fn linkage_and_convention(&mut self) -> Result<(bool, Convention)> {
        let mut exported = true;
        while let Some(exports) = self.lexer.ahead.lookup(LINKAGES) {
            exported &= exports;
            self.lexer.take()?;
        }
        let convention = self.lexer.ahead.lookup(CONVENTIONS);
        if convention.is_some() {
            self.lexer.take()?;
        } else if !attributes::is_parameter_attribute(self.lexer.ahead) {
            self.lexer.refuse_keyword("calling convention or linkage")?;
        }
        Ok((exported, convention.unwrap_or(Convention::Default)))
    }

    fn parameters(&mut self, scope: &mut Scope<'a>) -> Result<Vec<Parameter>> {
        self.lexer.expect("(")?;
        let mut parameters = Vec::new();
        while self.lexer.at_list_item(")", parameters.is_empty())? {
            let location = self.lexer.ahead.location;
            let parameter = self.lexer.parameter()?;
            self.lexer.refuse_keyword("attribute")?;
            let value = scope.push(Instruction {
                op: Op::Argument,
                ty: parameter.ty,
                operands: Operands::new(),
                location,
            })?;
            scope.bind(self.lexer.accept_kind(Kind::Local)?, Some(value))?;
            parameters.push(parameter);
        }
        Ok(parameters)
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

/// Whether assembly can spell `name` without quotes.
fn is_plain_symbol(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte))
}
