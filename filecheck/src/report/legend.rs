//! What `--dump-input=help` prints.

use std::io::{self, Write};

use super::paint::{Painter, Style};

// Test suites recognise the legend by its first line, so that line is LLVM's.
const INTRODUCTION: &str = "\
The following description was requested by -dump-input=help to
show how to read the annotated input.

Each input line is printed after its number, with a space for its newline.
Under it comes a row for each search that concerns it. A row's label, such as
next:12, names the kind of directive and its line in the check file; not:imp2
is the second --implicit-check-not. Several rows of one directive end in '0,
'1 and so on.

";

const MARKS: [(Style, &str, &str); 8] = [
    (Style::Green, "^~~", "a match (with -v)"),
    (
        Style::Red,
        "!~~",
        "a match on the wrong line, or of a CHECK-NOT",
    ),
    (
        Style::Cyan,
        "!~~",
        "a CHECK-DAG match that overlaps another (with -vv)",
    ),
    (Style::Red, "X~~", "searched in vain for something expected"),
    (
        Style::Green,
        "X~~",
        "searched, and free of a CHECK-NOT (with -vv)",
    ),
    (
        Style::Magenta,
        "?  ",
        "the text most like the pattern that failed",
    ),
    (
        Style::OnCyan,
        "abc",
        "input that nothing matched (with -v and colour)",
    ),
    (Style::Gray, "...", "lines left out"),
];

const OPTIONS: &str = "
--dump-input chooses when this is printed, and --dump-input-filter and
--dump-input-context choose the lines. To see everything about a failing test:

  FILECHECK_OPTS='--dump-input-filter=all -vv --color' rlit -v TEST
";

impl Painter<'_> {
    pub(crate) fn legend(&mut self) -> io::Result<()> {
        self.write_all(INTRODUCTION.as_bytes())?;
        for (style, mark, meaning) in MARKS {
            write!(self, "  ")?;
            self.paint(style, mark)?;
            writeln!(self, "  {meaning}")?;
        }
        self.write_all(OPTIONS.as_bytes())
    }
}
