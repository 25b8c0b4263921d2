//! What `--dump-input=help` prints.
//!
//! Test suites recognise the legend by how its first and last lines start, so those are LLVM's.

use std::io::{self, Write};

use super::paint::{Painter, Style};

const INTRODUCTION: &str = "\
The following description was requested by -dump-input=help to
show how to read the annotated input.

--dump-input chooses when it is printed, and --dump-input-filter and
--dump-input-context choose its lines. To see everything about a failing test:

  FILECHECK_OPTS='--dump-input-filter=all -vv --color' rlit -v TEST

Each input line is printed after its number, with a space for its newline.
Under it comes a row for each search that concerns it. A row's label, such as
next:12, names the kind of directive and its line in the check file; not:imp2
is the second --implicit-check-not. Several rows of one directive end in '0,
'1 and so on.

";

const MARKS: [(&str, &str); 6] = [
    ("^~~", "a match (with -v)"),
    (
        "!~~",
        "a match that is forbidden, on the wrong line or (with -vv) discarded",
    ),
    (
        "{ }",
        "the bounds of a search that found nothing or went wrong",
    ),
    (
        "X~~",
        "text searched in vain, as LLVM 22 and earlier draw it",
    ),
    ("?  ", "the text most like the pattern that failed"),
    ("...", "lines left out"),
];

const COLORS: [(Style, &str, &str); 5] = [
    (Style::Green, "passed", ", "),
    (Style::Red, "failed", ", "),
    (Style::Magenta, "near miss", ", "),
    (Style::Cyan, "discarded", ", "),
    (Style::OnCyan, "matched by nothing", "\n"),
];

impl Painter<'_> {
    pub(crate) fn legend(&mut self) -> io::Result<()> {
        self.write_all(INTRODUCTION.as_bytes())?;
        for (mark, meaning) in MARKS {
            writeln!(self, "  - {mark}    {meaning}")?;
        }
        write!(self, "  - colors ")?;
        for (style, meaning, separator) in COLORS {
            self.paint(style, meaning)?;
            write!(self, "{separator}")?;
        }
        Ok(())
    }
}
