//! The formats of generated checks.
//!
//! A [`Format`] is what a NOTE line names: one of LLVM's scripts. A [`Dialect`] is one kind of
//! compiler output. It splits that output into functions and writes a function as check lines, and
//! nothing else in the crate knows what the output looks like.

mod analysis;
mod assembly;
mod ir;
mod mir;
pub(crate) mod scrub;
mod targets;
mod x86;

use rlit_filecheck::syntax::Kind;

use self::scrub::Rules;
use crate::block::Block;
use crate::names::Namer;
use crate::test::outline::Site;
use crate::{Error, Run, Settings, Test};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Format {
    /// llc's assembly or instruction-selection dumps, as update_llc_test_checks.py writes them
    #[value(name = "asm")]
    Assembly,
    /// opt's IR, as update_test_checks.py writes it
    Ir,
    /// llc's machine IR, as update_mir_test_checks.py writes it
    Mir,
    /// opt's printed analyses, as update_analyze_test_checks.py writes them
    #[value(name = "analyze")]
    Analysis,
}

impl Format {
    pub(crate) const ALL: [Self; 4] = [Self::Assembly, Self::Ir, Self::Mir, Self::Analysis];

    /// The LLVM script that writes the same bytes.
    pub fn script(self) -> &'static str {
        match self {
            Self::Assembly => "update_llc_test_checks.py",
            Self::Ir => "update_test_checks.py",
            Self::Mir => "update_mir_test_checks.py",
            Self::Analysis => "update_analyze_test_checks.py",
        }
    }

    /// The compiler whose output is checked.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Assembly | Self::Mir => "llc",
            Self::Ir | Self::Analysis => "opt",
        }
    }
}

/// A function in a compiler's output, scrubbed of what the checks leave open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Printed {
    pub name: String,
    /// What follows the name in its label: `:`, or an IR function's parameters.
    pub signature: String,
    /// What must agree besides: an IR function's attributes, or a MIR function's fixed stack.
    pub attributes: String,
    /// What stands between `define` and an IR function's name.
    pub result: String,
    pub body: String,
    /// The body as it is checked when several RUN lines print it with small differences.
    pub loose_body: Option<String>,
}

impl Printed {
    pub fn text(&self, is_loose: bool) -> &str {
        let loose = self.loose_body.as_ref().filter(|_| is_loose);
        loose.unwrap_or(&self.body)
    }
}

/// Where a lone `;` sets a function's blocks apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    fn settings(&self) -> &Settings {
        let index = self.site.map(|site| site.head.start);
        index.map_or(self.test.settings(), |index| self.test.settings_at(index))
    }

    /// Whether IR values are checked by name, and not through variables.
    pub fn keeps_names(&self) -> bool {
        self.test.format == Format::Ir && self.site.is_some() && self.settings().preserve_names
    }

    /// Adds one line of a body that is checked line by line.
    fn push_line(&self, block: &mut Block, line: &str) {
        match line.trim_ascii() {
            "" => block.push(Kind::Empty, "", ""),
            _ if self.test.settings().is_filtered() => block.push(Kind::Plain, "  ", line),
            _ => block.push(Kind::Next, "  ", line),
        }
    }
}

pub(crate) trait Dialect: Sync {
    /// The functions in `output`, in order.
    fn functions(&self, output: &str, rules: &Rules) -> Vec<Printed>;

    /// Whether one block, written from the loose body of either, checks both.
    fn agree(&self, a: &Printed, b: &Printed, _: &Settings) -> bool {
        a.signature == b.signature && a.text(true) == b.text(true)
    }

    fn block(&self, function: &Printed, place: Place, namer: &mut Namer) -> Block<'static>;

    fn spacing(&self) -> Spacing;
}

/// The dialect that `run` prints.
pub(crate) fn dialect(test: &Test, run: &Run) -> Result<&'static dyn Dialect, Error> {
    Ok(match (test.format, run.option("debug-only")) {
        (Format::Ir, _) => &ir::Ir,
        (Format::Analysis, _) => &analysis::Analysis,
        (Format::Mir, _) => &mir::Mir,
        (Format::Assembly, Some("isel")) => &targets::SELECTION_DAG,
        (Format::Assembly, None) if run.stops_early() => &mir::Mir,
        (Format::Assembly, _) => {
            let triple = run
                .option("mtriple")
                .or(run.option("triple"))
                .or_else(|| test.triple());
            let march = run
                .option("march")
                .or(test.settings().default_march.as_deref());
            let unknown = |name| format!("update-checks cannot read assembly for {name}");
            targets::find(triple, march).map_err(|name| Error::at(run.line, unknown(name)))?
        }
    })
}
