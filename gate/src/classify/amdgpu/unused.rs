//! Forgets inputs that can't matter, and that the compiler therefore leaves holding anything.
//!
//! It often fills only the low word of a 64-bit operand: in a bit field of the low word, and in a
//! multiply-add of which only the low word is used.

use crate::classify::flow::{Flow, Input, Node, Source};

/// Drops the inputs that are unused high words of 64-bit operands. A vector register has `width`
/// units.
pub fn forget_high_words(flow: &mut Flow, width: usize) {
    // For each node, one more than the last of its results that is used.
    let mut used = vec![0; flow.nodes.len()];
    let note_uses = |used: &mut [usize], node: &Node, is_wanted: &dyn Fn(usize) -> bool| {
        for source in node.inputs.iter().flatten() {
            if let Source::Result { node, index } = *source
                && is_wanted(node as usize)
            {
                used[node as usize] = used[node as usize].max(index as usize + 1);
            }
        }
    };
    for (index, node) in flow.nodes.iter().enumerate() {
        note_uses(&mut used, node, &|writer| writer >= index);
    }
    // Backwards, since one multiply-add often feeds the next.
    for (index, node) in flow.nodes.iter_mut().enumerate().rev() {
        let last = || node.text.rsplit(' ').next().unwrap_or_default();
        let is_mad = node.opcode.starts_with("mad_")
            && (node.opcode.ends_with("64_u32") || node.opcode.ends_with("64_i32"));
        if is_mad && used[index] <= width && last().starts_with("v[") {
            // After the addend come the two words of `exec`, and the boundary.
            let end = node.inputs.len().saturating_sub(3);
            node.inputs[end.saturating_sub(width)..end].fill(Input::new());
        } else if matches!(node.opcode, "s_bfe_i64" | "s_bfe_u64")
            && let Some(Ok(field)) = last()
                .strip_prefix("0x")
                .map(|hex| u32::from_str_radix(hex, 16))
            && (field >> 16) + (field & 63) <= 32
            && node.inputs.len() == 3
        {
            node.inputs[1].clear();
        }
        note_uses(&mut used, node, &|_| true);
    }
}
