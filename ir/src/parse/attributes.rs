//! Attributes and metadata.
//!
//! Most of those that only make promises are skipped. Any other is either understood or refused,
//! because ignoring it could move an argument or change the target.

use num_bigint::BigUint;

use super::constants::integer;
use super::lexer::{Kind, Lexer, Token};
use super::shape::Shape;
use super::types::starts_type;
use crate::error::Result;
use crate::{Attribute, Extension, Parameter, Range, Type};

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

/// These change nothing that a caller can observe, but they may change the code.
#[rustfmt::skip]
const WIDE_FUNCTION_ATTRIBUTES: &[&str] = &[
    "align", "denormal_fpenv", "noimplicitfloat", "nonlazybind", "noredzone",
    "null_pointer_is_valid",
];

/// The attributes of a function, a call or a group.
#[derive(Default)]
pub struct Attributes<'a> {
    pub list: Vec<Attribute>,
    /// References such as `#0`, which may be defined later.
    pub groups: Vec<Token<'a>>,
}

/// A parameter or a result as it is written, before an aggregate is flattened.
pub struct Declared {
    pub shape: Shape,
    /// Has no type yet.
    pub attributes: Parameter,
    pub range: Option<Range>,
}

impl Declared {
    /// One parameter for each scalar or vector in the type.
    pub fn flatten(&self) -> impl Iterator<Item = Parameter> {
        let leaves = self.shape.leaves().into_iter();
        leaves.map(|(_, ty)| Parameter {
            ty,
            ..self.attributes
        })
    }
}

/// What the metadata that is attached to an instruction or a function promises.
#[derive(Default)]
pub struct Attachments {
    pub range: Option<Range>,
    pub invariant: bool,
    pub about_aliasing: bool,
    /// The three numbers of `!reqd_work_group_size`.
    pub workgroup_size: Vec<BigUint>,
}

pub fn is_parameter_attribute(token: Token<'_>) -> bool {
    token.is_any(&["inreg", "noalias", "zeroext", "signext"]) || token.is_any(PARAMETER_PROMISES)
}

impl<'a> Lexer<'a> {
    /// A result's attributes and then its type.
    pub fn result(&mut self) -> Result<Declared> {
        let attributes = self.parameter_attributes(Shape::of(Type::Void))?;
        Ok(Declared {
            shape: self.result_shape()?,
            ..attributes
        })
    }

    /// A parameter's type and then its attributes.
    pub fn parameter(&mut self) -> Result<Declared> {
        let shape = self.value_shape()?;
        self.parameter_attributes(shape)
    }

    fn parameter_attributes(&mut self, shape: Shape) -> Result<Declared> {
        let mut attributes = Parameter {
            ty: Type::Void,
            inreg: false,
            extension: None,
            noalias: false,
            noundef: false,
            align: None,
        };
        let mut range = None;
        while self.ahead.kind == Kind::Word && is_parameter_attribute(self.ahead) {
            match self.take()?.text {
                b"inreg" => attributes.inreg = true,
                b"noalias" => attributes.noalias = true,
                b"noundef" => attributes.noundef = true,
                b"zeroext" => attributes.extension = Some(Extension::Zero),
                b"signext" => attributes.extension = Some(Extension::Sign),
                b"align" => {
                    let in_brackets = self.accept("(")?;
                    attributes.align = Some(self.alignment()?);
                    if in_brackets {
                        self.expect(")")?;
                    }
                }
                b"range" => {
                    self.expect("(")?;
                    let ty = self.value_type()?;
                    let start = integer(self.take()?, ty)?;
                    self.expect(",")?;
                    let end = integer(self.take()?, ty)?;
                    self.expect(")")?;
                    range = Some(Range { start, end });
                }
                _ if self.ahead.is("(") => self.skip_group()?,
                _ => {}
            }
        }
        Ok(Declared {
            shape,
            attributes,
            range,
        })
    }

    pub fn alignment(&mut self) -> Result<u32> {
        let number = self.ahead;
        let align: u32 = self.number("an alignment")?;
        if !align.is_power_of_two() {
            return Err(number.error("an alignment must be a power of two"));
        }
        Ok(align)
    }

    /// Takes function attributes for as long as they are ones that it knows.
    pub fn function_attributes(&mut self) -> Result<Attributes<'a>> {
        let mut attributes = Attributes::default();
        loop {
            let name = self.ahead;
            let mut value = String::new();
            if name.kind == Kind::AttributeGroup && !self.at_debug_record() {
                attributes.groups.push(self.take()?);
                continue;
            } else if self.accept_kind(Kind::String)?.is_some() {
                if self.accept("=")? {
                    value = self.string()?;
                }
            } else if name.is_any(FUNCTION_PROMISES)
                || self.is_wide() && name.is_any(WIDE_FUNCTION_ATTRIBUTES)
            {
                self.take()?;
                if name.is("align") || self.ahead.is("(") {
                    self.accept("=")?;
                    self.skip_group()?;
                }
            } else {
                return Ok(attributes);
            }
            let name = name.string().into();
            attributes.list.push(Attribute { name, value });
        }
    }

    /// The attributes from `{` to `}`.
    pub fn attribute_group(&mut self) -> Result<Vec<Attribute>> {
        self.expect("{")?;
        let attributes = self.function_attributes()?;
        self.refuse_keyword("attribute")?;
        self.expect("}")?;
        Ok(attributes.list)
    }

    /// Whether a record such as `#dbg_value(...)` comes next, in the wide subset.
    pub fn at_debug_record(&self) -> bool {
        self.ahead.kind == Kind::AttributeGroup
            && self.ahead.text.starts_with(b"dbg_")
            && self.is_wide()
    }

    /// Refuses a keyword that stands where only a known `what` or a type could.
    pub fn refuse_keyword(&self, what: &'static str) -> Result<()> {
        if self.ahead.kind == Kind::Word && !starts_type(self.ahead) {
            return Err(self.ahead.unsupported(what));
        }
        Ok(())
    }

    pub fn string(&mut self) -> Result<String> {
        Ok(self.expect_kind(Kind::String, "a string")?.string().into())
    }

    /// Takes any number of attachments such as `!range !0`, with or without commas.
    pub fn attachments(&mut self) -> Result<Attachments> {
        let mut found = Attachments::default();
        while let Some(name) = self.accept_kind(Kind::Metadata)? {
            match name.text {
                b"range" if self.is_wide() => {
                    // Keeping to the first of several ranges only leaves some inputs untried.
                    let mut bounds = self.metadata_integers()?.into_iter();
                    let first = bounds.next().zip(bounds.next());
                    found.range = first.map(|(start, end)| Range { start, end });
                }
                b"reqd_work_group_size" if self.is_wide() => {
                    found.workgroup_size = self.metadata_integers()?;
                }
                b"invariant.load" | b"amdgpu.noclobber" => found.invariant = true,
                b"tbaa" | b"alias.scope" | b"noalias" => found.about_aliasing = true,
                _ => {}
            }
            self.skip_metadata()?;
            self.accept(",")?;
        }
        Ok(found)
    }

    /// The integers in the metadata that comes next, which is not taken.
    pub fn metadata_integers(&self) -> Result<Vec<BigUint>> {
        let mut node = match self.index {
            Some(index) if !self.ahead.is("!") => index.definition_of(self.ahead)?,
            _ => self.clone(),
        };
        node.accept("distinct")?;
        node.expect("!")?;
        node.expect("{")?;
        let mut integers = Vec::new();
        while node.at_list_item("}", integers.is_empty())? {
            let ty = node.value_type()?;
            integers.push(integer(node.take()?, ty)?);
        }
        Ok(integers)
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
