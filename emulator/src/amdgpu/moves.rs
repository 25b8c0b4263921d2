//! Moves that pick a lane or a register at run time.

use super::isa::table::{Indexed, Number};
use super::isa::{Operand, Register};
use super::operands::{Field, Input};
use super::wave::{WHOLE, Wave};
use crate::call::Stop;

/// A copy between a scalar register and one lane of a vector register.
pub struct LaneMove {
    to: Register,
    from: Input,
    /// Without one, the first lane that is on.
    lane: Option<Input>,
}

impl LaneMove {
    pub fn decode(operands: &[Operand<'_>]) -> Option<LaneMove> {
        let (to, from, lane) = match operands {
            [to, from] => (to, from, None),
            [to, from, lane] => (to, from, Some(word(lane)?)),
            _ => return None,
        };
        Some(LaneMove {
            to: register(to)?,
            from: word(from)?,
            lane,
        })
    }

    pub fn run(&self, wave: &mut Wave) -> Result<(), Stop> {
        let lane = match &self.lane {
            Some(lane) => lane.read(wave, wave.lane)? as u32 % wave.target.wave_size,
            None => wave.lanes(false).next().unwrap_or(0),
        };
        wave.write(self.to, lane, WHOLE, self.from.read(wave, lane)? as u32)
    }
}

/// A copy in which M0 is added to the number of the source or of the destination.
pub enum IndexedMove {
    From { to: Register, base: Register },
    To { base: Register, from: Input },
}

impl IndexedMove {
    /// The most registers that an index spans: those of the widest vector.
    pub const REACH: u16 = 32;

    pub fn decode(operands: &[Operand<'_>], indexed: Indexed) -> Option<IndexedMove> {
        let [to, from] = operands else { return None };
        Some(match indexed {
            Indexed::Source => IndexedMove::From {
                to: register(to)?,
                base: register(from)?,
            },
            Indexed::Destination => IndexedMove::To {
                base: register(to)?,
                from: word(from)?,
            },
        })
    }

    pub fn run(&self, wave: &mut Wave) -> Result<(), Stop> {
        let (IndexedMove::From { base, .. } | IndexedMove::To { base, .. }) = *self;
        let index = wave.read(Register::M0, wave.lane, WHOLE)?.cast_signed();
        // An index that leaves every vector comes from poison, so it may as well do nothing.
        let in_reach = index.unsigned_abs() < Self::REACH.into();
        let Some(chosen) = base.offset(index as i16).filter(|_| in_reach) else {
            return Ok(());
        };
        for lane in wave.lanes(!base.is_per_lane()) {
            match self {
                IndexedMove::From { to, .. } => {
                    wave.write(*to, lane, WHOLE, wave.read(chosen, lane, WHOLE)?)?
                }
                IndexedMove::To { from, .. } => {
                    wave.write(chosen, lane, WHOLE, from.read(wave, lane)? as u32)?
                }
            }
        }
        Ok(())
    }
}

fn register(operand: &Operand<'_>) -> Option<Register> {
    Some(operand.registers().filter(|it| it.count == 1)?.first)
}

fn word(operand: &Operand<'_>) -> Option<Input> {
    Input::new(operand, 1, Field::WHOLE, Number::U(32))
}
