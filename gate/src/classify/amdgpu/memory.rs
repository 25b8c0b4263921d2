//! What an instruction does to memory, and which waits concern it.

use rlit_emulator::amdgpu::{Effects, MemoryUse, Operation, RegisterUse, Segment, Value};

use crate::classify::flow::Access;

/// The counters of vector memory, and those of scalar and local memory.
const VECTOR: u8 = 1;
const SCALAR: u8 = 2;

/// The counters that an instruction counts on.
pub fn counters(effects: &Effects) -> u8 {
    match effects.memory.map(|memory| memory.segment) {
        _ if effects.ordered => VECTOR | SCALAR,
        Some(Segment::Flat) => VECTOR | SCALAR,
        Some(Segment::Constant | Segment::Local) => SCALAR,
        Some(_) => VECTOR,
        None => 0,
    }
}

/// The counters that the instruction `wait` waits for.
pub fn awaited(wait: &str) -> u8 {
    let scalar: usize = ["kmcnt", "dscnt"]
        .map(|name| wait.matches(name).count())
        .iter()
        .sum();
    match wait.trim_start_matches("s_waitcnt").matches("cnt").count() {
        all if scalar == 0 && all > 0 && !wait.contains("xcnt") => VECTOR,
        1 if scalar == 1 => SCALAR,
        _ => VECTOR | SCALAR,
    }
}

/// The registers that a plain load or store moves.
pub fn data_operand(effects: &Effects, memory: MemoryUse) -> Option<&RegisterUse> {
    let mut named = effects.registers.iter().filter(|it| it.span.is_some());
    match (memory.reads, memory.writes, memory.segment) {
        (true, true, _) | (_, _, Segment::Image) => None,
        (true, _, _) | (_, _, Segment::Buffer) => named.next(),
        _ => named.rfind(|it| it.registers.first.is_per_lane()),
    }
}

/// Describes the memory access of a load or a store. `addresses` is how many of its inputs make up
/// its address.
pub fn access(
    operation: &Operation,
    memory: MemoryUse,
    addresses: usize,
    data: Option<&RegisterUse>,
) -> Option<Access> {
    const GLOBAL: u8 = 1;
    const LOCAL: u8 = 2;
    const SCRATCH: u8 = 4;
    let spaces = match memory.segment {
        // The compiler uses a scalar load only where no store can change the result.
        Segment::Constant if !memory.writes => 0,
        Segment::Global | Segment::Image | Segment::Constant => GLOBAL,
        Segment::Local => LOCAL,
        Segment::Scratch => SCRATCH,
        Segment::Buffer => GLOBAL | SCRATCH,
        Segment::Flat => GLOBAL | LOCAL | SCRATCH,
    };
    let name = operation.name();
    let has_width = |words: &[&str]| name.split('_').any(|word| words.contains(&word));
    let is_simple = !name.contains("format")
        && !name.contains("2_")
        && !name.contains("2addr")
        && !name.contains("2st");
    let has_plain_operands = operation.operands.iter().all(|it| {
        matches!(
            it.value,
            Value::Registers(_) | Value::Absent | Value::Integer(0)
        )
    });
    let place = data
        .filter(|_| is_simple && has_plain_operands)
        .map(|data| {
            let size = match () {
                _ if has_width(&["byte", "ubyte", "sbyte", "b8", "u8", "i8"]) => 1,
                _ if has_width(&["short", "ushort", "sshort", "b16", "u16", "i16"]) => 2,
                _ => 4 * i64::from(data.registers.count),
            };
            let start = operation.number("offset").unwrap_or(0);
            (addresses, start..start.saturating_add(size))
        });
    Some(Access {
        spaces,
        writes: memory.writes,
        place,
    })
}
