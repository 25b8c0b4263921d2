//! Asks clang for its syntax tree, to learn the line and the mangled name of each function.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::locate::Definition;
use crate::{Error, Run, Test, Tools, Variation};

const SPECIALISATION: &str = "ClassTemplateSpecializationDecl";

/// The nodes in which functions are looked for. As in LLVM's script, templates are not among them.
const SCOPES: [&str; 5] = [
    "TranslationUnitDecl",
    "NamespaceDecl",
    "LinkageSpecDecl",
    "CXXRecordDecl",
    SPECIALISATION,
];

const FUNCTIONS: [&str; 5] = [
    "FunctionDecl",
    "CXXMethodDecl",
    "CXXConstructorDecl",
    "CXXDestructorDecl",
    "CXXConversionDecl",
];

/// The functions that the test defines under `run`, which prints `symbols`.
pub(super) fn definitions(
    test: &Test,
    run: &Run,
    symbols: &[String],
    tools: &dyn Tools,
) -> Result<Vec<Definition>, Error> {
    let arguments = ["-fsyntax-only", "-o", "-", "-Xclang", "-ast-dump=json"].into_iter();
    let is_driver = !run.is_switched_on("cc1");
    let arguments = Vec::from_iter(arguments.filter(|&word| is_driver || word != "-Xclang"));
    let json = tools.run(run, Variation::Arguments(&arguments))?;
    let json = json.require(
        run,
        "to print its syntax tree, which says where the functions are",
    )?;
    let unreadable = |cause| {
        Error::at(
            run.line,
            format!("cannot read clang's syntax tree: {cause}"),
        )
    };
    let mut found = Vec::new();
    // For an offloading target there is one tree after another.
    for root in serde_json::Deserializer::from_slice(&json).into_iter::<Node>() {
        root.map_err(unreadable)?.collect(test, &mut found);
    }
    // On Darwin the tree has the underscore that only the assembler should see.
    let is_printed = |name: &str| symbols.iter().any(|symbol| symbol == name);
    for own in &mut found {
        if own.symbol.strip_prefix('_').is_some_and(is_printed) && !is_printed(&own.symbol) {
            own.symbol.remove(0);
        }
    }
    Ok(found)
}

#[derive(Default)]
struct Node {
    kind: String,
    name: String,
    mangled_name: Option<String>,
    /// Missing for what a macro or the compiler makes.
    line: Option<usize>,
    is_in_header: bool,
    /// Read only for scopes and functions.
    inner: Vec<Node>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    line: Option<usize>,
    included_from: Option<IgnoredAny>,
}

impl Node {
    fn collect(&self, test: &Test, found: &mut Vec<Definition>) {
        for node in &self.inner {
            // The methods of a template's specialisation are checked where that is named.
            let named = if self.kind == SPECIALISATION {
                self
            } else {
                node
            };
            let index = named
                .line
                .filter(|_| !named.is_in_header)
                .and_then(|line| line.checked_sub(1));
            let is_here = |&index: &usize| {
                index < test.source.len() && test.source.line(index).contains(&named.name)
            };
            if SCOPES.contains(&&*node.kind) {
                node.collect(test, found);
            } else if let Some(index) = index.filter(is_here)
                && node.defines_function()
            {
                let symbol = node
                    .mangled_name
                    .clone()
                    .unwrap_or_else(|| node.name.clone());
                found.push(Definition {
                    index,
                    name: node.name.clone(),
                    symbol,
                });
            }
        }
    }

    fn defines_function(&self) -> bool {
        let is_body = |node: &Node| node.kind.ends_with("Stmt");
        FUNCTIONS.contains(&&*self.kind) && self.inner.iter().any(is_body)
    }
}

/// Skips the insides of statements, which may nest deeper than the parser allows.
impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Node {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a node")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(key) = map.next_key()? {
            match key {
                "kind" => self.kind = map.next_value()?,
                "name" => self.name = map.next_value()?,
                "mangledName" => self.mangled_name = map.next_value()?,
                "loc" => {
                    let location: Location = map.next_value()?;
                    (self.line, self.is_in_header) =
                        (location.line, location.included_from.is_some());
                }
                "inner"
                    if SCOPES
                        .iter()
                        .chain(&FUNCTIONS)
                        .any(|&kind| kind == self.kind) =>
                {
                    self.inner = map.next_value()?;
                }
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }
}
