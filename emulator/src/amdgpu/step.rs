//! One line of assembly, decoded once so that it can be run many times.

use super::access::Access;
use super::compute::Computation;
use super::isa::table::Counter;
use super::isa::{Register, Registers};
use super::moves::{IndexedMove, LaneMove};
use super::operands::Input;
use super::wave::Wave;
use crate::call::Stop;

/// How control leaves a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Return,
    EndProgram,
    /// A shader with a result runs on into code that the driver appends.
    FallThrough,
}

/// Where control goes after a step.
pub enum Flow {
    Next,
    /// To the label with this number.
    Jump(usize),
    Exit(Exit),
}

pub enum Step {
    Compute(Computation),
    Access(Access),
    /// The most operations of each counter that may stay in flight.
    Wait([Option<u32>; Counter::COUNT]),
    /// A cache operation, which counts as a load.
    CacheControl,
    LaneMove(LaneMove),
    IndexedMove(IndexedMove),
    /// Copies an index to M0.
    SetIndex(Input),
    /// Jumps always, or if whether the registers are zero is as given.
    Branch {
        to: usize,
        condition: Option<(Registers, bool)>,
    },
    Exit(Exit),
}

impl Step {
    #[inline]
    pub fn run(&self, wave: &mut Wave) -> Result<Flow, Stop> {
        match self {
            Step::Compute(computation) => computation.run(wave)?,
            Step::Access(access) => access.run(wave)?,
            Step::Wait(counts) => {
                for (counter, allowed) in Counter::ALL.into_iter().zip(counts) {
                    allowed.inspect(|&allowed| wave.wait(counter, allowed));
                }
            }
            Step::CacheControl => _ = wave.issue(Counter::Vector),
            Step::LaneMove(step) => step.run(wave)?,
            Step::IndexedMove(step) => step.run(wave)?,
            Step::SetIndex(index) => wave.set(Register::M0, index.read(wave, wave.lane)? as u32),
            Step::Branch { to, condition } => match *condition {
                Some((tested, if_zero))
                    if (wave.read_words(tested, wave.lane)? == 0) != if_zero => {}
                _ => return Ok(Flow::Jump(*to)),
            },
            Step::Exit(exit) => return Ok(Flow::Exit(*exit)),
        }
        Ok(Flow::Next)
    }
}
