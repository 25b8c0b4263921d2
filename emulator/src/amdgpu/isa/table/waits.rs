//! The counters of memory operations in flight, and the instructions that wait on them.

use crate::amdgpu::isa::{Operation, Value};

/// The counters that guard a load's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Counter {
    #[default]
    Vector,
    Local,
    Scalar,
}

impl Counter {
    pub const COUNT: usize = 3;
    pub const ALL: [Counter; Self::COUNT] = [Counter::Vector, Counter::Local, Counter::Scalar];
}

/// The most operations of each counter that a wait leaves in flight, or `None` if it is unknown.
pub fn wait_counts(operation: &Operation<'_>) -> Option<[Option<u32>; Counter::COUNT]> {
    let named = |name| operation.number(name).map(|count| count as u32);
    let count = match operation.operands.last().map(|operand| operand.value) {
        Some(Value::Integer(count)) => Some(count as u32),
        _ => None,
    };
    Some(match operation.mnemonic.strip_prefix("s_wait")? {
        // Up to gfx11, local and scalar operations share a counter.
        "cnt" if count.is_none() => [named("vmcnt"), named("lgkmcnt"), named("lgkmcnt")],
        "cnt_vmcnt" | "_loadcnt" => [count, None, None],
        "cnt_lgkmcnt" => [None, count, count],
        "_dscnt" => [None, count, None],
        "_kmcnt" => [None, None, count],
        "_loadcnt_dscnt" => [Some(count? >> 8), Some(count? & 0xff), None],
        "_storecnt_dscnt" => [None, Some(count? & 0xff), None],
        "_idle" => [Some(0); Counter::COUNT],
        "cnt_vscnt" | "cnt_expcnt" | "_storecnt" | "_expcnt" | "_samplecnt" | "_bvhcnt"
        | "_xcnt" | "_asynccnt" | "_tensorcnt" => [None; Counter::COUNT],
        _ => return None,
    })
}
