//! Attributes and metadata.
//!
//! Those that only make promises are skipped. Any other is either understood or refused, because
//! ignoring it could move an argument or change the target.

use super::lexer::{Kind, Lexer, Token};
use super::types::starts_type;
use crate::error::Result;
use crate::{Extension, Parameter, Type};

#[rustfmt::skip]
const PARAMETER_PROMISES: &[&str] = &[
    "align", "captures", "dead_on_return", "dead_on_unwind", "dereferenceable",
    "dereferenceable_or_null", "immarg", "initializes", "nocapture", "nofree", "nonnull", "noundef",
    "range", "readnone", "readonly", "returned", "writable", "writeonly",
];

#[rustfmt::skip]
const FUNCTION_PROMISES: &[&str] = &[
    "alwaysinline", "argmemonly", "cold", "convergent", "hot", "inaccessiblememonly", "inlinehint",
    "local_unnamed_addr", "memory", "minsize", "mustprogress", "nobuiltin", "nocallback",
    "nocreateundeforpoison", "noduplicate", "nofree", "noinline", "nomerge", "norecurse", "noreturn",
    "nosync",
    "nounwind", "optnone", "optsize", "readnone", "readonly", "speculatable", "strictfp",
    "unnamed_addr", "uwtable", "willreturn", "writeonly",
];

/// String attributes that change the target or the registers that arguments arrive in.
const UNSUPPORTED_STRINGS: &[&str] = &[
    "\"target-cpu\"",
    "\"target-features\"",
    "\"InitialPSInputAddr\"",
];

/// The attributes of a function, a call or a group.
#[derive(Default)]
pub struct Attributes<'a> {
    pub names: Vec<String>,
    /// References such as `#0`, which may be defined later.
    pub groups: Vec<Token<'a>>,
}

pub fn is_parameter_attribute(token: Token<'_>) -> bool {
    token.is_any(&["inreg", "noalias", "zeroext", "signext"]) || token.is_any(PARAMETER_PROMISES)
}

impl<'a> Lexer<'a> {
    /// A result's attributes and then its type.
    pub fn result(&mut self) -> Result<Parameter> {
        let attributes = self.parameter_attributes(Type::Void)?;
        Ok(Parameter {
            ty: self.result_type()?,
            ..attributes
        })
    }

    /// A parameter's type and then its attributes.
    pub fn parameter(&mut self) -> Result<Parameter> {
        let ty = self.value_type()?;
        self.parameter_attributes(ty)
    }

    fn parameter_attributes(&mut self, ty: Type) -> Result<Parameter> {
        let mut parameter = Parameter {
            ty,
            inreg: false,
            extension: None,
            noalias: false,
        };
        loop {
            if self.accept("inreg")? {
                parameter.inreg = true;
            } else if self.accept("noalias")? {
                parameter.noalias = true;
            } else if self.accept("zeroext")? {
                parameter.extension = Some(Extension::Zero);
            } else if self.accept("signext")? {
                parameter.extension = Some(Extension::Sign);
            } else if self.ahead.is_any(PARAMETER_PROMISES) {
                self.skip_promise()?;
            } else {
                return Ok(parameter);
            }
        }
    }

    fn skip_promise(&mut self) -> Result<Token<'a>> {
        let name = self.take()?;
        if name.is("align") || self.ahead.is("(") {
            self.skip_group()?;
        }
        Ok(name)
    }

    /// Takes function attributes for as long as they are ones that it knows.
    pub fn function_attributes(&mut self) -> Result<Attributes<'a>> {
        let mut attributes = Attributes::default();
        loop {
            if let Some(group) = self.accept_kind(Kind::AttributeGroup)? {
                attributes.groups.push(group);
            } else if let Some(key) = self.accept_kind(Kind::String)? {
                if key.is_any(UNSUPPORTED_STRINGS) {
                    return Err(key.unsupported("attribute"));
                }
                if self.accept("=")? {
                    self.string()?;
                }
                attributes.names.push(key.string().into());
            } else if self.ahead.is_any(FUNCTION_PROMISES) {
                attributes.names.push(self.skip_promise()?.string().into());
            } else {
                return Ok(attributes);
            }
        }
    }

    /// Refuses a keyword that stands where only a known `what` or a type could.
    pub fn refuse_keyword(&self, what: &str) -> Result<()> {
        if self.ahead.kind == Kind::Word && !starts_type(self.ahead) {
            return Err(self.ahead.unsupported(what));
        }
        Ok(())
    }

    pub fn string(&mut self) -> Result<String> {
        Ok(self.expect_kind(Kind::String, "a string")?.string().into())
    }

    /// Takes any number of attachments such as `!range !0`, with or without commas.
    pub fn skip_attachments(&mut self) -> Result<()> {
        while self.accept_kind(Kind::Metadata)?.is_some() {
            self.skip_metadata()?;
            self.accept(",")?;
        }
        Ok(())
    }

    /// Takes `!0`, `!{...}` or `!Name(...)`.
    pub fn skip_metadata(&mut self) -> Result<()> {
        let name = self.expect_kind(Kind::Metadata, "metadata")?;
        if name.is("!") || self.ahead.is("(") {
            self.skip_group()?;
        }
        Ok(())
    }
}
