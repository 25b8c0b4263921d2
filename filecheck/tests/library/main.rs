//! Tests of the library and, called in process, of the program.

mod api;
mod command_line;
mod differential;
mod directives;
mod generate;
mod harness;
mod limits;
mod messages;
mod patterns;
mod releases;
mod syntax;
