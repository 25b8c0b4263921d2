//! Puts the check file and the input into the form in which they are compared.
//!
//! On a large input this is most of the work, so it takes a word of eight bytes at a time.

const WORD: usize = size_of::<u64>();

/// Turns CRLF into LF and, unless `strict_whitespace`, each run of spaces and tabs into one space.
pub(crate) fn canonicalize(text: &mut Vec<u8>, strict_whitespace: bool) {
    if memchr::memchr(b'\r', text).is_some() {
        drop_first_of_pairs(text, *b"\r\n");
    }
    if !strict_whitespace {
        let first_tab = memchr::memchr(b'\t', text).unwrap_or(text.len());
        for byte in &mut text[first_tab..] {
            *byte = if *byte == b'\t' { b' ' } else { *byte };
        }
        drop_first_of_pairs(text, *b"  ");
    }
}

fn drop_first_of_pairs(buffer: &mut Vec<u8>, pair: [u8; 2]) {
    let len = buffer.len();
    buffer.resize(len + WORD, 0);
    let text = &mut buffer[..];
    let mut kept = 0;
    for start in (0..len).step_by(WORD) {
        let window = &text[start..=start + WORD];
        let load = |bytes: &[u8]| u64::from_le_bytes(bytes.try_into().expect("it is a word"));
        let (mut word, next) = (load(&window[..WORD]), load(&window[1..]));
        let mut dropped = zero_bytes((word ^ splat(pair[0])) | (next ^ splat(pair[1])));
        let mut count = WORD;
        while dropped != 0 {
            let below = (1 << (dropped.ilog2() - 7)) - 1;
            word = (word & below) | ((word >> 8) & !below);
            dropped &= below;
            count -= 1;
        }
        text[kept..kept + WORD].copy_from_slice(&word.to_le_bytes());
        kept += count;
    }
    let padding = len.next_multiple_of(WORD) - len;
    buffer.truncate(kept - padding);
}

fn splat(byte: u8) -> u64 {
    u64::from_le_bytes([byte; WORD])
}

/// The top bit of each byte of `word` that is zero.
fn zero_bytes(word: u64) -> u64 {
    !(((word & splat(0x7f)) + splat(0x7f)) | word | splat(0x7f))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_equals_the_rule_applied_byte_by_byte() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let (strict, len) = (rng.bool(), rng.usize(..40));
            let mut text: Vec<u8> = (0..len)
                .map(|_| b"  \t\r\n\0a\xa0"[rng.usize(..8)])
                .collect();
            let mut expected = Vec::new();
            for (index, &byte) in text.iter().enumerate() {
                match byte {
                    b'\r' if text.get(index + 1) == Some(&b'\n') => {}
                    b' ' | b'\t' if !strict && expected.last() == Some(&b' ') => {}
                    b'\t' if !strict => expected.push(b' '),
                    _ => expected.push(byte),
                }
            }
            canonicalize(&mut text, strict);
            assert_eq!(text, expected);
        }
    }
}
