//! A function's definition: its header, and then its blocks.

use super::attributes::is_parameter_attribute;
use super::block::Body;
use super::lexer::{Kind, Lexer, Token};
use super::scope::{Binding, Scope};
use super::shape::{Form, Shape};
use crate::error::{Location, Result};
use crate::{Attribute, Convention, Function, Op, Operands, Parameter, Type};

const CONVENTIONS: &[(&str, Convention)] = &[
    ("ccc", Convention::Default),
    ("fastcc", Convention::Default),
    ("amdgpu_ps", Convention::PixelShader),
    ("amdgpu_cs", Convention::ComputeShader),
    ("amdgpu_kernel", Convention::Kernel),
];

const WIDE_CONVENTIONS: &[(&str, Convention)] = &[
    ("amdgpu_gfx", Convention::Gfx),
    ("amdgpu_vs", Convention::VertexShader),
    ("amdgpu_gs", Convention::GeometryShader),
    ("amdgpu_hs", Convention::HullShader),
    ("amdgpu_es", Convention::ExportShader),
    ("amdgpu_ls", Convention::LocalShader),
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

const WIDE_LINKAGES: &[(&str, bool)] = &[
    ("weak", true),
    ("weak_odr", true),
    ("linkonce", true),
    ("linkonce_odr", true),
];

pub struct Definition<'a> {
    /// Still without the attributes of its groups.
    pub function: Function,
    pub name: Token<'a>,
    pub groups: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    /// Takes what follows the `define` at `location`.
    pub fn definition(&mut self, location: Location) -> Result<Definition<'a>> {
        let (exported, convention) = self.linkage_and_convention()?;
        let first = self.ahead;
        let result = self.result()?;
        if convention == Convention::Kernel && result.shape.leaf_count > 0 {
            return Err(first.error("a kernel must return 'void'"));
        }
        let name = self.expect_kind(Kind::Global, "a function name")?;
        if !self.is_wide() && !is_plain_symbol(name.text) {
            return Err(name.unsupported("function name"));
        }
        let mut scope = Scope::default();
        let (parameters, parameter_names) = self.parameters(convention, &mut scope)?;
        let mut attributes = self.function_attributes()?;
        self.refuse_keyword("attribute")?;
        if let [x, y, z] = &self.attachments()?.workgroup_size[..] {
            attributes.list.push(Attribute {
                name: "reqd_work_group_size".into(),
                value: format!("{x},{y},{z}"),
            });
        }
        Body::new(self, &mut scope).parse(&result.shape)?;
        let function = Function {
            name: name.string().into(),
            location,
            convention,
            exported,
            parameters,
            parameter_names,
            results: result.flatten().collect(),
            attribute_lists: vec![attributes.list.into()],
            body: scope.body,
            blocks: scope.blocks,
            ranges: scope.ranges,
            has_alias_metadata: scope.has_alias_metadata,
        };
        Ok(Definition {
            function,
            name,
            groups: attributes.groups,
        })
    }

    fn linkage_and_convention(&mut self) -> Result<(bool, Convention)> {
        let mut exported = true;
        while let Some(exports) = self.lookup(LINKAGES, WIDE_LINKAGES) {
            exported &= exports;
            self.take()?;
        }
        let convention = self.lookup(CONVENTIONS, WIDE_CONVENTIONS);
        if convention.is_some() {
            self.take()?;
        } else if !is_parameter_attribute(self.ahead) {
            self.refuse_keyword("calling convention or linkage")?;
        }
        Ok((exported, convention.unwrap_or(Convention::Default)))
    }

    /// The flattened parameters, and their names.
    fn parameters(
        &mut self,
        convention: Convention,
        scope: &mut Scope<'a>,
    ) -> Result<(Vec<Parameter>, Vec<String>)> {
        self.expect("(")?;
        let (mut parameters, mut names) = (Vec::new(), Vec::new());
        let mut is_first = true;
        while self.at_list_item(")", std::mem::take(&mut is_first))? {
            let first = self.ahead;
            let declared = self.parameter()?;
            self.refuse_keyword("attribute")?;
            let is_aggregate = !matches!(declared.shape.form, Form::Leaf(_));
            if is_aggregate && !can_be_flattened(&declared.shape, convention) {
                let message = "an aggregate argument like this is not supported in this convention";
                return Err(first.error(message).about("type"));
            }
            let token = self.accept_kind(Kind::Local)?;
            let name = token.map_or_else(|| scope.next_number.to_string().into(), |it| it.string());
            let mut leaves = Operands::new();
            for (n, parameter) in declared.flatten().enumerate() {
                let value =
                    scope.push(Op::Argument, parameter.ty, Operands::new(), first.location)?;
                scope
                    .ranges
                    .extend(declared.range.clone().map(|range| (value, range)));
                leaves.push(value);
                parameters.push(parameter);
                names.push(if is_aggregate {
                    format!("%{name}.{n}")
                } else {
                    format!("%{name}")
                });
            }
            scope.bind(token, Binding::Leaves(leaves))?;
        }
        Ok((parameters, names))
    }
}

/// Whether the leaves of an aggregate argument are passed where separate arguments would be.
fn can_be_flattened(shape: &Shape, convention: Convention) -> bool {
    match convention {
        // It counts as one of the hardware's inputs.
        Convention::PixelShader => false,
        // It is aligned and padded as a whole, which makes no difference if all leaves are alike.
        Convention::Kernel => {
            let leaves = shape.leaves();
            let is_alike = |leaf: &(u64, Type)| leaf.1 == leaves[0].1;
            leaves
                .first()
                .is_some_and(|first| first.1.alignment() == shape.align)
                && leaves.iter().all(is_alike)
        }
        _ => true,
    }
}

/// Whether assembly can spell `name` without quotes.
fn is_plain_symbol(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte))
}
