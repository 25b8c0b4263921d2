//! `cat [-v] [FILE]...`

use std::fs::File;
use std::io::{self, Read, Write};

use rlit_tool::Invocation;
use rlit_tool::files::{current_contents, descriptor_named};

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
        let (cwd, shows_all) = (call.cwd, arguments.has(b'v'));
        match descriptor_named(&cwd.join(name)) {
            Some(0) => copy(call.stdin, call.stdout, shows_all),
            Some(_) => Err(io::ErrorKind::NotFound.into()),
            None => File::open(cwd.join(name))
                .and_then(|file| copy(&mut current_contents(file), call.stdout, shows_all)),
        }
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
