//! `cat [-v] [FILE]...`

use std::fs::File;
use std::io::{self, Read, Write};

use rlit_tool::Invocation;

use super::getopt::Arguments;
use crate::shell::files;

pub fn run(mut call: Invocation) -> u8 {
    super::finish(cat(&mut call), call.stderr)
}

fn cat(call: &mut Invocation) -> Result<u8, String> {
    let arguments = Arguments::parse(&call.args[1..], "v", &[("show-nonprinting", b'v')]);
    let arguments = arguments.map_err(|error| format!("Unsupported: 'cat':  {error}"))?;
    if arguments.operands.is_empty() {
        // lit ignores `-v` here.
        copy(call.stdin, call.stdout, false).map_err(|error| format!("cat: {error}"))?;
    }
    for name in &arguments.operands {
        let file = File::open(call.cwd.join(name));
        file.and_then(|file| {
            copy(
                &mut files::current_contents(&file),
                call.stdout,
                arguments.has(b'v'),
            )
        })
        .map_err(|error| files::describe(&error, name))?;
    }
    Ok(0)
}

fn copy(input: &mut dyn Read, output: &mut dyn Write, show_nonprinting: bool) -> io::Result<()> {
    super::for_each_block(input, |block| match show_nonprinting {
        true => output.write_all(&caret_notation(block)),
        false => output.write_all(block),
    })
}

fn caret_notation(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        if !byte.is_ascii() {
            text.extend(b"M-");
        }
        match byte & 0x7f {
            low if low.is_ascii_control() && !matches!(byte, b'\t' | b'\n') => {
                text.extend([b'^', low ^ 0x40])
            }
            low => text.push(low),
        }
    }
    text
}
