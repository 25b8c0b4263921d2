//! Stands in for the emulator until it takes the inputs of `call.rs`.

use crate::call::{Inputs, Outcome, Skip, Stop, Subtarget};

pub struct Program<'a>(&'a rlit_ir::Function);

impl<'a> Program<'a> {
    pub fn decode(
        function: &'a rlit_ir::Function,
        _: &Subtarget,
        _: &[&str],
    ) -> Result<Self, Skip> {
        Ok(Program(function))
    }

    pub fn run(&self, _: &Inputs, _: u32) -> Result<Outcome, Stop> {
        Err(Skip::new("no emulator yet", &self.0.name).into())
    }
}
