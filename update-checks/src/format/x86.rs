//! What x86 checks leave open, so that subtargets can share them and small changes don't show.

use std::borrow::Cow;

use crate::Settings;
use crate::text::{is_digit, is_word, regex, span, token, without_trailing_digits};

/// The scrubbed form of a line whose blanks are squeezed, if that differs.
pub(super) fn tidy(line: &str, settings: &Settings) -> Option<String> {
    if !line.bytes().any(|byte| matches!(byte, b'(' | b'=' | b'L')) {
        return None;
    }
    let mut line = Cow::Borrowed(line);
    let mut apply = |scrub: &dyn Fn(&str) -> Option<String>| {
        if let Some(scrubbed) = scrub(&line) {
            line = scrubbed.into();
        }
    };
    apply(&|line| hide_shuffle_operands(line, settings));
    apply(&hide_spill_slot);
    if !settings.no_x86_scrub_sp {
        for base in ["(%esp)", "(%rsp)"] {
            apply(&|line| hide_before(line, base, without_trailing_digits, "{{[0-9]+}}"));
        }
    }
    if settings.x86_scrub_rip {
        apply(&|line| hide_before(line, "(%rip)", without_trailing_symbol, "{{.*}}"));
    }
    apply(&hide_constant_pool_labels);
    match line {
        Cow::Owned(line) => Some(line),
        Cow::Borrowed(_) => None,
    }
}

/// The body as 32-bit and 64-bit targets can share it.
pub(super) fn loosen(body: &str) -> String {
    const EITHER: &str = "ret{{[l|q]}}";
    body.replace("retl", EITHER).replace("retq", EITHER)
}

/// Leaves a shuffle's operands open, since its comment says what it does.
fn hide_shuffle_operands(line: &str, settings: &Settings) -> Option<String> {
    let (code, comment) = line.split_once('#')?;
    let effect = comment.trim_start_matches('#').strip_prefix(' ')?;
    let (target, sources) = effect.split_once(" = ")?;
    let operands = token(code.trim_ascii_start(), is_word)?.1;
    let is_hidden = operands
        .strip_prefix(' ')
        .is_some_and(|rest| !rest.is_empty())
        && is_shuffle_target(target)
        && !(settings.no_x86_scrub_mem_shuffle && sources.contains("mem"));
    let mnemonic = &code[..code.len() - operands.len()];
    is_hidden.then(|| [mnemonic, " {{.*#+}} ", effect].concat())
}

/// A vector register or `mem`, then perhaps a mask as in `zmm0 {%k1} {z}`.
fn is_shuffle_target(text: &str) -> bool {
    let register = text
        .strip_prefix(['x', 'y', 'z'])
        .and_then(|t| t.strip_prefix("mm"));
    let after_register = register
        .and_then(|number| token(number, is_digit))
        .map(|t| t.1);
    match after_register.or(text.strip_prefix("mem")) {
        Some("") => true,
        Some(mask) => (mask.strip_prefix(" {%k"))
            .is_some_and(|number| matches!(span(number, is_digit).1, "}" | "} {z}")),
        None => false,
    }
}

/// Leaves a spill's slot open, and whether it is reached through the stack or the frame pointer.
fn hide_spill_slot(line: &str) -> Option<String> {
    (line.ends_with("Spill") || line.ends_with("Reload")).then(|| {
        let slot = regex!(r"-?[0-9]+\(%([er])[sb]p\)");
        slot.replace(line, "{{[-0-9]+}}(%${1}{{[sb]}}p)")
            .into_owned()
    })
}

/// Replaces with `pattern` what `trim` takes off the text before each `base`.
fn hide_before(line: &str, base: &str, trim: fn(&str) -> &str, pattern: &str) -> Option<String> {
    let (before, after) = line.split_once(base)?;
    let kept = trim(before);
    let pattern_if_trimmed = if kept.len() < before.len() {
        pattern
    } else {
        ""
    };
    let rest = hide_before(after, base, trim, pattern);
    Some(
        [
            kept,
            pattern_if_trimmed,
            base,
            rest.as_deref().unwrap_or(after),
        ]
        .concat(),
    )
}

fn without_trailing_symbol(text: &str) -> &str {
    text.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '.')
}

fn hide_constant_pool_labels(line: &str) -> Option<String> {
    line.contains("LCPI").then(|| {
        let label = regex!(r"\.?LCPI[0-9]+_[0-9]+");
        label
            .replace_all(line, r"{{\.?LCPI[0-9]+_[0-9]+}}")
            .into_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unstable_operands_are_left_open() {
        let cases = [
            (
                "  pshufd $1, %xmm0, %xmm1 # xmm1 = xmm0[1,0]",
                "  pshufd {{.*#+}} xmm1 = xmm0[1,0]",
            ),
            (
                "  vmovd %a, %b # zmm2 {%k1} {z} = mem[0]",
                "  vmovd {{.*#+}} zmm2 {%k1} {z} = mem[0]",
            ),
            (
                "  movl %eax, -8(%rbp) # 4-byte Spill",
                "  movl %eax, {{[-0-9]+}}(%r{{[sb]}}p) # 4-byte Spill",
            ),
            ("  movl -12(%esp), %eax", "  movl -{{[0-9]+}}(%esp), %eax"),
            (
                "  movl (%esp), %eax # imm = 0x10",
                "  movl (%esp), %eax # imm = 0x10",
            ),
            (
                "  addps .LCPI3_0(%rip), %xmm0",
                r"  addps {{\.?LCPI[0-9]+_[0-9]+}}(%rip), %xmm0",
            ),
        ];
        for (line, expected) in cases {
            assert_eq!(
                tidy(line, &Settings::default()).as_deref().unwrap_or(line),
                expected
            );
        }
    }
}
