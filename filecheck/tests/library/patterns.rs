//! Regexes, string variables and numbers.

use crate::harness::{filecheck, refuses, separates};

#[track_caller]
fn matches_whole(pattern: &str, good: &[&str], bad: &[&str]) {
    separates(
        "--match-full-lines",
        &format!("CHECK: {pattern}\n"),
        good,
        bad,
    );
}

/// Asserts what `pattern` captures as A and B.
#[track_caller]
fn captures(pattern: &str, input: &str, expected: &str) {
    let checks = format!("CHECK: {pattern}\nCHECK: <[[A]]|[[B]]>\n");
    separates("", &checks, &[&format!("{input}\n<{expected}>")], &[]);
}

#[track_caller]
fn invalid(pattern: &str, column: usize, message: &str) {
    let message = format!("checks:1:{}: error: {message}", column + 7);
    refuses(
        "-D#%x,H=1 -D#U=1 -DS=s",
        &format!("CHECK: {pattern}"),
        &message,
    );
}

#[test]
fn the_usual_operators_work() {
    matches_whole(
        "{{v[0-9]+(, v[0-9]+)*}}",
        &["v1", "v1, v22, v3"],
        &["v1,", "v"],
    );
    matches_whole("s_{{mul|add}}{{u?}}", &["s_mul", "s_addu"], &["s_", "add"]);
    matches_whole(
        "{{(ab){2,3}c{2}d}}",
        &["ababccd", "abababccd"],
        &["abccd", "ababcd"],
    );
    matches_whole("{{a{0}b{1,}()}}", &["bb"], &["ab"]);
}

#[test]
fn a_backslash_only_quotes() {
    matches_whole(r"{{\d\n\.\\}}", &[r"dn.\"], &["7\n.\\"]);
    matches_whole(r"{{[\w]+}}", &[r"w\"], &["a"]);
}

#[test]
fn brackets_follow_posix() {
    matches_whole("{{[]a-c-]+}}", &["]b-"], &["d"]);
    matches_whole("{{[^]x]}}", &["a"], &["]", "x"]);
    matches_whole("{{[[:xdigit:][.comma.][=z=]]+}}", &["fF0,z"], &["g"]);
    matches_whole(
        "{{[[.zero.]-[.nine.][.tilde.][.ESC.]]+}}",
        &["09~\x1b"],
        &[":"],
    );
}

#[test]
fn only_an_explicit_newline_crosses_lines() {
    separates("", "CHECK: a{{.|[^x]}}b\n", &["a b"], &["a\nb"]);
    separates("", "CHECK: a{{[[:space:]]}}b\n", &["a\nb"], &["ab"]);
}

#[test]
fn a_dot_is_one_byte() {
    matches_whole("{{..}}", &["é"], &["e"]);
}

#[test]
fn anchors_hold_at_the_ends_of_the_search() {
    separates("", "CHECK: v\nCHECK: {{^}}1\n", &["v1", "v\n1"], &["v 1"]);
    separates("", "CHECK-NOT: v{{$}}\nCHECK: 1\n", &["v 1"], &["v1"]);
    separates(
        "",
        "CHECK: {{[[:<:]]v1[[:>:]]}}\n",
        &["(v1)", "v1"],
        &["v17", "_v1"],
    );
}

#[test]
fn the_longest_match_wins() {
    captures("[[A:v|v1|v12]][[B:]]", "v12", "v12|");
    captures("[[A:x*(xy)?]][[B:]]", "xxy", "xxy|");
}

#[test]
fn earlier_elements_take_all_they_can() {
    captures("[[A:.*]] [[B:.*]]", "x y z", "x y|z");
    captures("[[A:x|xy]][[B:yz|z]]", "xyz", "xy|z");
    // The elements are `x?` and `(xy)?`, not the capture as a whole.
    captures("[[A:x?(xy)?]][[B:y?]];", "xy;", "x|y");
}

#[test]
fn a_variable_is_plain_text_until_redefined() {
    let checks = "CHECK: def [[R:[^ ]+]]\nCHECK: use [[R]] [[R:.+]]\nCHECK: end [[R]]\n";
    separates(
        "",
        checks,
        &["def a.c use a.c z\nend z"],
        &["def a.c use abc z\nend z"],
    );
    separates("-DR=v0 -DR=v1", "CHECK: [[[R]]]\n", &["[v0]"], &["[v1]"]);
}

#[test]
fn an_undefined_variable_fails_even_in_a_not() {
    separates("", "CHECK-NOT: [[R]]\n", &[], &["a"]);
}

#[test]
fn an_empty_variable_on_its_own_never_matches() {
    separates("-DR=", "CHECK: [[R]]\n", &[], &["a"]);
    separates("-DR=", "CHECK: a[[R]]\n", &["a"], &[]);
}

#[test]
fn a_use_on_the_same_line_refers_back() {
    separates(
        "",
        "CHECK: mul [[R:v[0-9]+]], [[R]];\n",
        &["mul v1, v2;\nmul v3, v3;"],
        &["mul v1, v12;"],
    );
    captures("[[A:.+]][[B:.*]]-[[A]]", "xyz-xy", "xy|z");
    matches_whole(r"{{(ab?)+=\1}}", &["aab=ab"], &["aab=a"]);
}

#[test]
fn labels_end_the_scope_of_variables_without_a_dollar() {
    let checks = |name| format!("CHECK: [[{name}:v.]]\nCHECK-LABEL: f:\nCHECK: [[{name}]]\n");
    separates("", &checks("R"), &["v1 f: v1"], &[]);
    separates("--enable-var-scope", &checks("R"), &[], &["v1 f: v1"]);
    separates("--enable-var-scope", &checks("$R"), &["v1 f: v1"], &[]);
}

#[test]
fn numbers_keep_their_format() {
    let checks = |format| format!("CHECK: <[[#{format}N:]]>\nCHECK: <[[#N+1]]>\n");
    separates("", &checks(""), &["<09> <10>"], &["<9> <11>", "<-1> <0>"]);
    separates("", &checks("%d,"), &["<-2> <-1>"], &["<-2> <3>"]);
    separates("", &checks("%X,"), &["<9> <A>"], &["<9> <a>"]);
    separates(
        "",
        &checks("%#.3x,"),
        &["<0x00f> <0x010>"],
        &["<0x0f> <0x010>", "<0x00f> <0x10>"],
    );
}

#[test]
fn expressions_use_integers_of_any_size() {
    matches_whole("[[#%d, 0x10 - (0b11 + 010) - 0o7]]", &["-2"], &[]);
    matches_whole(
        "[[#%d,div(-9,2)]] [[#min(3,max(1,2))]] [[#==add(1,sub(5,2))]]",
        &["-4 2 4"],
        &[],
    );
    let square = "340282366920938463463374607431768211456";
    matches_whole(
        "[[#mul(0x10000000000000000,18446744073709551616)]]",
        &[square],
        &[],
    );
    matches_whole("[[#1-2]]", &[], &["-1"]);
    matches_whole("[[#div(1,0)]]", &[], &["0"]);
}

#[test]
fn numbers_come_from_the_command_line_and_the_line_number() {
    separates(
        "-D#A=2 -D#%x,B=mul(A,8)",
        "CHECK: <[[#B+1]]>\n",
        &["<11>"],
        &["<17>"],
    );
    separates(
        "",
        "\nCHECK: [[@LINE]] [[@LINE-1]] [[#@LINE+2]]\n",
        &["2 1 4"],
        &["1 0 3"],
    );
}

#[test]
fn bad_regexes_are_refused_with_the_reason() {
    for (regex, reason) in [
        ("a|", "empty (sub)expression"),
        ("a+?", "repetition-operator operand invalid"),
        ("^*", "repetition-operator operand invalid"),
        ("(a", "parentheses not balanced"),
        ("[a", "brackets ([ ]) not balanced"),
        ("a{1", "braces not balanced"),
        ("(a{2,1})", "invalid repetition count(s)"),
        ("[b-a]", "invalid character range"),
        ("[[:number:]]", "invalid character class"),
        ("[[.dash.]]", "invalid collating element"),
        (r"(a\1)", "invalid backreference number"),
        (r"a\", r"trailing backslash (\)"),
    ] {
        invalid(
            &["{{", regex, "}}"].concat(),
            3,
            &format!("invalid regex: {reason}"),
        );
    }
    invalid("{{a", 1, "found start of regex string with no end '}}'");
}

#[test]
fn bad_variables_are_refused_at_the_fault() {
    invalid("[[A", 1, "Invalid substitution block, no ]] found");
    invalid("[[A B]]", 4, "unexpected whitespace");
    invalid("[[1]]", 3, "invalid variable name");
    invalid("[[A-B]]", 3, "invalid name in string variable use");
    invalid(
        "[[@LINE:a]]",
        3,
        "invalid name in string variable definition",
    );
    invalid(
        "[[U:a]]",
        3,
        "numeric variable with name 'U' already exists",
    );
    invalid("[[#S:]]", 4, "string variable with name 'S' already exists");
    invalid(
        "[[#H:]]",
        5,
        "format different from previous variable definition",
    );
    invalid(
        "[[#N:]][[#N]]",
        11,
        "numeric variable 'N' defined earlier in the same CHECK directive",
    );
    let tenth = "[[A:]]".repeat(10) + "[[A]]";
    invalid(&tenth, 63, "Can't back-reference more than 9 variables");
}

#[test]
fn bad_expressions_are_refused_at_the_fault() {
    invalid("[[#U*2]]", 5, "unsupported operation '*'");
    invalid("[[#U+]]", 6, "missing operand in expression");
    invalid("[[#(U]]", 6, "missing ')' at end of nested expression");
    invalid("[[#pow(U,2)]]", 4, "call to undefined function 'pow'");
    invalid(
        "[[#mul(U)]]",
        4,
        "function 'mul' takes 2 arguments but 1 given",
    );
    invalid("[[#mul(U,)]]", 10, "missing argument");
    invalid("[[#%o,U]]", 5, "invalid format specifier in expression");
    invalid(
        "[[#%#d,U]]",
        5,
        "alternate form only supported for hex values",
    );
    invalid(
        "[[#<U]]",
        4,
        "invalid matching constraint or operand format",
    );
    invalid(
        "[[@LINE+1+1]]",
        10,
        "unexpected characters at end of expression '+1'",
    );
    let conflict = "implicit format conflict between 'U + 1' (%u) and 'H' (%x), need an explicit format specifier";
    invalid("[[#U + 1 + H]]", 4, conflict);
}

#[test]
fn unlike_in_llvm_no_posix_match_is_missed() {
    for (pattern, input) in [
        ("a{{[[:>:]]$}}", "a"),
        ("[[A:^a]] [[A]]", "a a"),
        ("[[A:x*|b]]c\nCHECK: <[[A]]>", "bc <b>"),
        ("<[[A:b]]{{(a|ab)+}}[[A]]{{x*}}>", "<babab>"),
        ("{{{}}1}", "{1}"),
    ] {
        assert_eq!(
            filecheck("", format!("CHECK: {pattern}\n"), input).status,
            0,
            "{pattern}"
        );
    }
}
