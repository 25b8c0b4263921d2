//! The spans that the scanner gives the updater and the lint.

use rlit_filecheck::syntax::{Kind, Piece, PieceError, Prefixes, Problem, pieces};

#[test]
fn directives_keep_their_place_in_the_raw_text() {
    let text = "; RUN: A: no\r\n\r\n;\tAB-COUNT-3{LITERAL}:\t x  y \r\nA_DAG: z\nA-SAME:";
    let prefixes = Prefixes::new(&["AB", "A"], &[]).unwrap();
    let found: Vec<_> = prefixes.scan(text.as_bytes()).collect();
    let [Ok(comment), Ok(count), Err(typo), Ok(last)] = &found[..] else {
        panic!("{found:?}");
    };
    assert_eq!((comment.kind, comment.prefix_index), (Kind::Comment, None));
    assert_eq!(
        (count.prefix, count.kind, count.literal, count.line),
        ("AB", Kind::Count(3), true, 3)
    );
    assert_eq!(&text[count.head.clone()], "AB-COUNT-3{LITERAL}:");
    assert_eq!(&text[count.pattern.clone()], "x  y");
    assert_eq!(&text[count.pattern.end..count.line_end], " ");
    assert_eq!(
        (typo.problem, typo.line, &text[typo.head.clone()]),
        (Problem::Misspelled, 4, "A_DAG:")
    );
    assert_eq!(
        (last.prefix_index, last.line, last.line_end),
        (Some(1), 5, text.len())
    );
}

#[test]
fn a_pattern_splits_into_pieces() {
    let text = b"a{{.}}[[[R:[0]]][[R]][[#N]]{{";
    let expected = [
        Ok(Piece::Text(0..1)),
        Ok(Piece::Regex(3..4)),
        Ok(Piece::Text(6..7)),
        Ok(Piece::Capture {
            name: 9..10,
            regex: 11..14,
        }),
        Ok(Piece::Use(18..19)),
        Ok(Piece::Numeric(24..25)),
        Err(PieceError::UnclosedRegex(27)),
    ];
    assert_eq!(Vec::from_iter(pieces(text, 0..text.len())), expected);
}
