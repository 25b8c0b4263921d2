//! Tests of the library and, called in process, of the program.

mod differential;
mod generate;
mod harness;
