//! Assembly text, laid out as llc's is: test update scripts find functions by its comments.
//! The launch settings and resource counts that llc puts between functions are left out.

mod inst;

use std::fmt::{self, Write};

use crate::ir::{self, Convention};
use crate::mir::Function;
use crate::target::Subtarget;

/// The column at which a comment follows code.
const COMMENT_COLUMN: usize = 40;

/// The text of a module, a function at a time.
pub struct Assembly<'a> {
    target: &'a Subtarget,
    text: String,
    functions: usize,
}

impl<'a> Assembly<'a> {
    pub fn new(target: &'a Subtarget) -> Assembly<'a> {
        Assembly {
            target,
            text: String::new(),
            functions: 0,
        }
    }

    pub fn add(&mut self, source: &ir::Function, code: &Function) {
        self.write_function(source, code)
            .expect("a string takes any text");
        self.functions += 1;
    }

    pub fn finish(self) -> String {
        self.text + "\t.section\t\".note.GNU-stack\",\"\",@progbits\n"
    }

    /// Ends the current line with a comment.
    fn comment(&mut self, comment: fmt::Arguments) -> fmt::Result {
        let line = self.text.rsplit('\n').next().unwrap_or_default();
        // llc counts a tab that starts on a tab stop as nothing.
        let column = line.split('\t').fold(0, |column: usize, part| {
            column.next_multiple_of(8) + part.len()
        });
        let padding = COMMENT_COLUMN.saturating_sub(column).max(1);
        writeln!(self.text, "{:padding$}; {comment}", "")
    }

    fn write_function(&mut self, source: &ir::Function, code: &Function) -> fmt::Result {
        let (name, number) = (&source.name, self.functions);
        let alignment = if source.convention == Convention::Default {
            2
        } else {
            8
        };
        self.text.push_str("\t.text\n");
        if source.exported {
            write!(self.text, "\t.globl\t{name}")?;
            self.comment(format_args!("-- Begin function {name}"))?;
            writeln!(self.text, "\t.p2align\t{alignment}")?;
        } else {
            write!(self.text, "\t.p2align\t{alignment}")?;
            self.comment(format_args!("-- Begin function {name}"))?;
        }
        write!(self.text, "\t.type\t{name},@function\n{name}:")?;
        self.comment(format_args!("@{name}"))?;
        self.text.push_str("; %bb.0:\n");
        self.write_code(code)?;
        writeln!(
            self.text,
            ".Lfunc_end{number}:\n\t.size\t{name}, .Lfunc_end{number}-{name}"
        )?;
        self.comment(format_args!("-- End function"))
    }

    fn write_code(&mut self, code: &Function) -> fmt::Result {
        let mut printer = inst::Printer {
            out: &mut self.text,
            target: self.target,
        };
        code.insts.iter().try_for_each(|inst| printer.inst(inst))
    }
}
