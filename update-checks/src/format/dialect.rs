//! One kind of compiler output: how it splits into functions, and how a function becomes checks.

use rlit_filecheck::syntax::Kind;

use super::scrub::Rules;
use crate::block::Block;
use crate::names::Namer;
use crate::test::outline::Site;
use crate::{Settings, Test};

/// A function in a compiler's output, scrubbed of what the checks leave open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Printed {
    pub name: String,
    /// How its label spells the name, if in another way.
    pub label: Option<String>,
    /// What follows the name in its label: `:`, or an IR function's parameters.
    pub signature: String,
    /// What must agree besides: an IR function's attributes, or a MIR function's fixed stack.
    pub attributes: String,
    /// What stands between `define` and an IR function's name.
    pub result: String,
    pub body: String,
    /// The body as it is checked when several RUN lines print it with small differences.
    pub loose_body: Option<String>,
    /// The indices of the lines of `body` that filters drop, where that must follow their naming.
    pub hidden: Vec<usize>,
}

impl Printed {
    /// The name as it stands in the label's pattern.
    pub fn label(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.name)
    }

    pub fn text(&self, is_loose: bool) -> &str {
        let loose = self.loose_body.as_ref().filter(|_| is_loose);
        loose.unwrap_or(&self.body)
    }
}

/// Where a lone comment leader sets a function's blocks apart. Where a test has
/// several kinds of block, they stand in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spacing {
    BetweenAssembly,
    BetweenMir,
    AfterEach,
}

/// What a block depends on besides the function itself.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub test: &'a Test<'a>,
    /// The function's source, unless its checks go at the end of the file.
    pub site: Option<&'a Site>,
    /// Whether to write the loose body.
    pub is_loose: bool,
}

impl Place<'_> {
    /// The options in force where the function is.
    pub fn settings(&self) -> &Settings {
        let index = self.site.map(|site| site.head.start);
        index.map_or(self.test.settings(), |index| self.test.settings_at(index))
    }

    /// Whether IR values are checked by name, and not through variables.
    pub fn keeps_names(&self) -> bool {
        self.test.format.checks_globals() && self.site.is_some() && self.settings().preserve_names
    }

    /// A block with no checks yet, whose lines are indented by `indent` columns.
    pub fn new_block(&self, indent: usize) -> Block<'static> {
        Block::new(self.test.format, indent)
    }

    /// The indent of checks in an IR function, which in a MIR file is inside an indented YAML string.
    pub fn ir_indent(&self) -> usize {
        if self.test.leader == "#" { 2 } else { 0 }
    }

    /// Adds one line of a body that is checked line by line.
    pub fn push_line(&self, block: &mut Block, line: &str) {
        match line.trim_ascii() {
            "" => block.push(Kind::Empty, "", ""),
            _ if self.test.settings().is_filtered() => block.push(Kind::Plain, "  ", line),
            _ => block.push(Kind::Next, "  ", line),
        }
    }
}

/// Reads one kind of output, and writes its checks.
pub(crate) trait Dialect: Sync {
    /// The functions in `output`, in order.
    fn functions(&self, output: &str, test: &Test, rules: &Rules) -> Vec<Printed>;

    /// Whether a line with a function's name between `before` and `after` looks like its start.
    /// Unlike [`Self::functions`], this errs towards yes.
    fn may_start_function(&self, _before: &str, _after: &str) -> bool {
        false
    }

    /// Whether one block, written from the loose body of either, checks both.
    fn agree(&self, a: &Printed, b: &Printed, _: &Settings) -> bool {
        a.label == b.label && a.signature == b.signature && a.text(true) == b.text(true)
    }

    /// The checks of `function`, from its label on.
    fn block(&self, function: &Printed, place: Place, namer: &mut Namer) -> Block<'static>;

    fn spacing(&self) -> Spacing;

    /// Whether LLVM's scripts write a stub for an unused prefix of a RUN line that prints this.
    fn gets_stubs(&self) -> bool {
        true
    }

    /// Whether `old` was written from a loose body.
    fn is_loose(&self, _old: &Block) -> bool {
        false
    }
}
