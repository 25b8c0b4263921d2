//! The caller's side of the calling conventions: where arguments go, where results are found, and
//! what a function must leave as it was.

mod dispatch;
mod placement;
mod variant;

use rlit_ir::{Convention, Function};

use super::isa::table::Counter;
use super::isa::{File, Register};
use super::step::Exit;
use super::target::Target;
use super::wave::{WHOLE, Wave};
use crate::call::{Inputs, Lanes, Skip, Stop};
use crate::memory::{LOCAL_APERTURE, PRIVATE_APERTURE};
use dispatch::Dispatch;
use placement::{Placement, Slot};
pub use variant::Variant;

const STACK_POINTER: Register = Register::scalar(32);
/// The private address of a callable function's frame, which starts with its stack arguments.
const FRAME: u32 = 0x1000;

/// How one function is called.
pub struct Abi<'a> {
    function: &'a Function,
    dispatch: Dispatch,
    /// Where each argument goes, if it is passed in registers or on the stack.
    arguments: Vec<Option<Placement>>,
    results: Vec<Placement>,
    pub exit: Exit,
}

impl<'a> Abi<'a> {
    pub fn new(function: &'a Function, target: Target, variant: Variant) -> Result<Abi<'a>, Skip> {
        let dispatch = Dispatch::new(function, target)?;
        let exit = match function.convention {
            Convention::Default | Convention::Gfx => Exit::Return,
            _ if function.results.is_empty() => Exit::EndProgram,
            _ => Exit::FallThrough,
        };
        let (arguments, results) = match function.convention {
            Convention::Kernel => Default::default(),
            _ => (
                placement::of_arguments(function, target, variant, &dispatch)?,
                placement::of_results(function, target, variant, exit == Exit::Return)?,
            ),
        };
        Ok(Abi {
            function,
            dispatch,
            arguments,
            results,
            exit,
        })
    }

    /// The highest register that the convention uses.
    pub fn last_register(&self) -> Register {
        let placements = self.arguments.iter().flatten().chain(&self.results);
        let registers = placements.flat_map(Placement::registers);
        registers.fold(Register::vector(31), Register::max)
    }

    /// Whether the function must leave `register` as it found it.
    pub fn is_preserved(&self, register: Register, target: Target) -> bool {
        let number = register.number();
        let is_gfx = self.function.convention == Convention::Gfx;
        let is_callee_saved = match register.file() {
            File::Scalar if number < 4 => !target.flat_scratch,
            File::Scalar if is_gfx => !(34..64).contains(&number),
            File::Accumulator if target.processor < 0x90a => false,
            _ => register.is_callee_saved(),
        };
        let mut results = self.results.iter().flat_map(Placement::registers);
        self.exit == Exit::Return && is_callee_saved && !results.any(|it| it == register)
    }

    pub fn enter(&self, wave: &mut Wave, inputs: &Inputs) -> Result<(), Stop> {
        wave.set_pair(Register::SHARED_BASE, LOCAL_APERTURE);
        wave.set_pair(Register::PRIVATE_BASE, PRIVATE_APERTURE);
        let is_callable = self.exit == Exit::Return;
        if is_callable {
            let lanes = if wave.target.flat_scratch {
                1
            } else {
                wave.target.wave_size
            };
            wave.set(STACK_POINTER, FRAME * lanes);
        }
        self.dispatch.enter(wave, self.function, inputs);
        let vector = wave.issue(Counter::Vector);
        let scalar = wave.issue(Counter::Scalar);
        let mut garbage = fastrand::Rng::with_seed(!inputs.seed);
        for (placement, value) in self.arguments.iter().zip(&inputs.arguments) {
            let Some(placement) = placement else { continue };
            for (&slot, word) in placement
                .slots
                .iter()
                .zip(placement.pack(value, &mut garbage))
            {
                match slot {
                    // A caller need not wait for the loads that produce its arguments.
                    Slot::Register(register) if is_callable => {
                        let ticket = if register.is_per_lane() {
                            vector
                        } else {
                            scalar
                        };
                        wave.fill(ticket, register, wave.lane, WHOLE, word)?;
                    }
                    Slot::Register(register) => wave.set(register, word),
                    Slot::Stack(offset) => {
                        let address = PRIVATE_APERTURE + u64::from(FRAME + offset);
                        wave.memory.store(address, &word.to_le_bytes());
                    }
                }
            }
        }
        wave.scalar_memory = wave.memory.clone();
        Ok(())
    }

    pub fn results(&self, wave: &Wave) -> Result<Vec<Lanes>, Stop> {
        self.results
            .iter()
            .map(|placement| placement.unpack(wave))
            .collect()
    }
}
