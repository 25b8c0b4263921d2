//! Assembly text, laid out as llc's is: test update scripts find functions by its comments.
//! The launch settings and resource counts that llc puts between functions are left out.
//!
//! In LLVM: `AMDGPUAsmPrinter` and `AMDGPUInstPrinter`.

mod inst;

use std::fmt::{self, Write};

use crate::ir::{self, Convention};
use crate::mir::Function;
use crate::target::Subtarget;

/// The column at which a comment follows code.
const COMMENT_COLUMN: usize = 40;

pub const MODULE_END: &str = "\t.section\t\".note.GNU-stack\",\"\",@progbits\n";

/// The text of the function that is `number` in its module, from 0.
pub fn function(
    source: &ir::Function,
    number: usize,
    code: &Function,
    target: &Subtarget,
) -> String {
    let mut text = String::with_capacity(400 + 40 * code.insts.len());
    write_function(&mut text, source, number, code, target).expect("a string takes any text");
    text
}

fn write_function(
    text: &mut String,
    source: &ir::Function,
    number: usize,
    code: &Function,
    target: &Subtarget,
) -> fmt::Result {
    let name = &source.name;
    let alignment = match source.convention {
        Convention::Default => "\t.p2align\t2",
        _ => "\t.p2align\t8",
    };
    text.push_str("\t.text\n");
    if source.exported {
        write!(text, "\t.globl\t{name}")?;
        pad(text);
        writeln!(text, "; -- Begin function {name}\n{alignment}")?;
    } else {
        text.push_str(alignment);
        pad(text);
        writeln!(text, "; -- Begin function {name}")?;
    }
    write!(text, "\t.type\t{name},@function\n{name}:")?;
    pad(text);
    writeln!(text, "; @{name}\n; %bb.0:")?;
    let mut printer = inst::Printer { out: text, target };
    code.insts.iter().try_for_each(|inst| printer.inst(inst))?;
    writeln!(
        text,
        ".Lfunc_end{number}:\n\t.size\t{name}, .Lfunc_end{number}-{name}"
    )?;
    pad(text);
    text.write_str("; -- End function\n")
}

/// Moves to where a comment starts.
fn pad(text: &mut String) {
    let line = text.rsplit('\n').next().unwrap_or_default();
    // llc counts a tab that starts on a tab stop as nothing.
    let column = line.split('\t').fold(0, |column: usize, part| {
        column.next_multiple_of(8) + part.len()
    });
    text.extend(std::iter::repeat_n(
        ' ',
        COMMENT_COLUMN.saturating_sub(column).max(1),
    ));
}
