//! The IR parser: what it reads, what it refuses, and where it says the fault is.

use rlit_ir::{self as ir, BinaryOp, Convention, Extension, Function, Op, Type};

fn function(source: &str) -> Function {
    ir::parse(source.as_bytes()).unwrap().functions.remove(0)
}

fn error(source: impl AsRef<[u8]>) -> String {
    ir::parse(source.as_ref()).unwrap_err().to_string()
}

/// A function in which `line` is line 2.
fn around(line: &str) -> String {
    let parameters = "i32 %x, <2 x i32> %v, ptr addrspace(1) %p, ptr addrspace(4) %c";
    format!("define void @f({parameters}) {{\n{line}\nret void\n}}")
}

const DECORATED: &str = r#"; A comment with a "quote.
source_filename = "a;b.c"
target datalayout = "e-p:64:64"
target triple = "amdgcn"
declare float @unused(float, { i8, [2 x double] }) nounwind
define internal amdgpu_cs noundef zeroext i16 @f(i16 inreg signext %"a b",
    ptr addrspace(1) noalias captures(none) align 4 dereferenceable(8)) #0 !dbg !1 {
entry: /* a block
  comment */
  %1 = load i16, ptr addrspace(1) %0, align 2, !range !0, !nontemporal !{i32 1}
  mul nuw nsw i16 %"a b", %1
  %5 = tail call i16 @llvm.fshl.i16(i16 %2, i16 noundef %2, i16 3) #1
  ret i16 %5, !dbg !1
}
attributes #0 = { nounwind memory(argmem: read) "key"="value" }
!llvm.ident = !{!0}
!0 = !{i16 0, i16 9}
!1 = distinct !DISubprogram(name: "f", flags: DIFlagA | DIFlagB)
"#;

#[test]
fn reads_past_attributes_and_metadata() {
    let f = function(DECORATED);
    assert_eq!(
        (f.convention, f.exported),
        (Convention::ComputeShader, false)
    );
    assert_eq!(f.results[0].extension, Some(Extension::Zero));
    assert_eq!(f.parameters[0].extension, Some(Extension::Sign));
    assert!(f.parameters[0].inreg && f.parameters[1].noalias);
    assert_eq!(
        f.attributes().map(|it| &it.name).collect::<Vec<_>>(),
        ["nounwind", "memory", "key"]
    );
    let product = &f[f[f.returned().unwrap()].operands[0]];
    assert_eq!(product.op, Op::Binary(BinaryOp::Mul));
    assert_eq!((product.location.line, product.location.column), (11, 3));
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let shape = |source: &[u8]| {
        let body = ir::parse(source).unwrap().functions.remove(0).body;
        Vec::from_iter(
            body.into_iter()
                .map(|each| (each.op, each.operands, each.location.line)),
        )
    };
    let clean = DECORATED.as_bytes();
    for variant in [
        DECORATED.replace('\n', "\r\n").as_bytes(),
        DECORATED.replace("  ", "\t").as_bytes(),
        DECORATED.trim_end().as_bytes(),
        &[b"\xEF\xBB\xBF", clean].concat(),
        &[b"; caf\xE9 ", clean].concat(),
    ] {
        assert_eq!(shape(variant), shape(clean));
    }
}

#[test]
fn constants_are_reduced_to_their_width() {
    for (ty, text, hex) in [
        ("i8", "-1", "ff"),
        ("i8", "257", "1"),
        ("i1", "true", "1"),
        ("i32", "u0xBEEF", "beef"),
        ("i32", "s0x0C19", "fffffc19"),
        ("i32", "zeroinitializer", "0"),
        ("i72", "-18446744073709551617", "feffffffffffffffff"),
    ] {
        let f = function(&format!("define {ty} @f() {{ ret {ty} {text} }}"));
        let Op::Constant(number) = &f.body[0].op else {
            panic!("{text} is no constant");
        };
        assert_eq!(format!("{number:x}"), hex);
    }
}

#[test]
fn constant_vectors_have_one_operand_a_lane() {
    for (text, lanes) in [
        ("<i8 1, i8 poison>", [Some(1), None]),
        ("splat (i8 -2)", [Some(254); 2]),
        ("zeroinitializer", [Some(0); 2]),
    ] {
        let f = function(&format!("define <2 x i8> @f() {{ ret <2 x i8> {text} }}"));
        let vector = &f[f.returned().unwrap()];
        assert_eq!(vector.ty, Type::vector(2, 8));
        assert_eq!(
            [0, 1].map(|lane| f.small_constant(vector.operands[lane])),
            lanes
        );
    }
}

#[test]
fn each_index_of_an_address_has_its_own_stride() {
    let f = function(&around(
        "getelementptr [5 x [2 x <3 x i32>]], ptr addrspace(1) %p, i32 %x, i8 1, i64 1",
    ));
    let strides = f.body.iter().filter_map(|each| match each.op {
        Op::Offset { stride } => Some(stride),
        _ => None,
    });
    assert_eq!(strides.collect::<Vec<_>>(), [160, 32, 16]);
}

#[test]
fn other_types_are_refused_by_name() {
    for ty in [
        "float",
        "bfloat",
        "<4 x half>",
        "<vscale x 2 x i64>",
        "<2 x ptr>",
        "[2 x i8]",
        "{ i8, { i8 } }",
        "ptr addrspace(3)",
        "%named",
        "i0",
        "i4097",
        "<0 x i8>",
        "<65 x i64>",
    ] {
        let message = error(format!("define void @f({ty} %x) {{ ret void }}"));
        let expected = format!("1:16: error: type '{ty}' is not supported: ");
        assert!(message.starts_with(&expected), "{message}");
    }
}

#[rustfmt::skip]
const BAD_LINES: &[(&str, u32, &str)] = &[
    ("%y = udiv i32 %x, 3", 6, "instruction 'udiv' is not supported"),
    ("br label %next", 1, "instruction 'br' is not supported"),
    ("call void @g()", 11, "a call to '@g' is not supported"),
    ("%y = mul i32 %y, 3", 14, "'%y' is not a value defined before this point"),
    ("%y = mul i64 %x, 3", 14, "'%x' has type 'i32', not 'i64'"),
    ("%x = mul i32 1, 3", 1, "'%x' is defined twice"),
    ("%0 = mul i32 1, 3", 1, "'%0' must be numbered 1 or higher"),
    ("%y = mul i32 %x 3", 17, "expected ',', found '3'"),
    ("%y = mul i32 %x, 1.5", 18, "expected a local value or a plain constant of type 'i32', found '1.5'"),
    ("%y = mul <2 x i32> %v, <i32 1>", 24, "'<2 x i32>' needs 2 elements, not 1"),
    ("%y = mul <2 x i32> %v, <i32 1, i8 2>", 32, "the elements of this vector must have type 'i32'"),
    ("%y = mul ptr addrspace(1) %p, %p", 6, "expected integer operands, found 'ptr addrspace(1)'"),
    ("%y = zext i32 %x to i32", 6, "cannot extend 'i32' to 'i32'"),
    ("%y = trunc <2 x i32> %v to i8", 6, "cannot truncate '<2 x i32>' to 'i8'"),
    ("%y = bitcast <2 x i32> %v to i32", 6, "cannot bitcast '<2 x i32>' to 'i32'"),
    ("%y = extractelement i32 %x, i32 0", 6, "expected a vector, found 'i32'"),
    ("%y = extractelement <2 x i32> %v, i32 2", 6, "'<2 x i32>' has no element 2"),
    ("%y = extractelement <2 x i32> %v, i32 %x", 6, "an element index that is not a constant is not supported"),
    ("%y = insertelement <2 x i32> %v, i8 1, i32 0", 6, "'i8' is not the element type of '<2 x i32>'"),
    ("%y = call i32 @llvm.fshl.i32(i32 %x)", 6, "the types of this call do not fit the intrinsic"),
    ("%y = load i32, i32 %x", 6, "expected a pointer, found 'i32'"),
    ("%y = load atomic i32, ptr addrspace(1) %p", 11, "atomic loads and stores are not supported"),
    ("%y = load i32, ptr addrspace(1) %p, align 3", 43, "an alignment must be a power of two"),
    ("%y = load i32, i32* %p", 16, "typed pointers are not supported: write 'ptr addrspace(1)'"),
    ("store i32 %x, ptr addrspace(4) %c", 1, "cannot store through 'ptr addrspace(4)'"),
    ("%y = store i32 %x, ptr addrspace(1) %p", 1, "'store' has no result to name"),
    ("getelementptr i8, ptr addrspace(1) %p, i8 0, i8 0", 46, "only an array can be indexed into"),
    ("ret i32 %x", 5, "this function returns 'void', not 'i32'"),
    ("ret void next:", 10, "more than one basic block is not supported"),
];

#[test]
fn a_bad_instruction_is_named_at_its_column() {
    for (line, column, message) in BAD_LINES {
        assert_eq!(error(around(line)), format!("2:{column}: error: {message}"));
    }
}

#[rustfmt::skip]
const BAD_MODULES: &[(&[u8], u32, &str)] = &[
    (b"@g = global i32 0", 1, "global variable '@g' is not supported"),
    (b"define amdgpu_gs void @f()", 8, "calling convention or linkage 'amdgpu_gs' is not supported"),
    (b"define amdgpu_kernel i32 @f()", 22, "a kernel must return 'void'"),
    (b"define void @\"a b\"()", 13, "function name '@\"a b\"' is not supported"),
    (b"define void @f(i32 byval %x)", 20, "attribute 'byval' is not supported"),
    (b"define void @f() naked {", 18, "attribute 'naked' is not supported"),
    (b"declare void @f() declare void @f()", 32, "'@f' is defined twice"),
    (b"define void @f() {", 19, "expected an instruction, found the end of the file"),
    (b"source_filename = \"a", 19, "this string is never closed"),
    (b"\xFF\xFEd\0", 1, "unexpected byte 0xff: the input must be LLVM IR as UTF-8 text"),
];

#[test]
fn a_bad_module_is_named_at_its_column() {
    for (source, column, message) in BAD_MODULES {
        assert_eq!(error(source), format!("1:{column}: error: {message}"));
    }
}

#[test]
fn limits_are_stated() {
    let long = around(&"mul i32 %x, %x\n".repeat(ir::MAX_VALUES));
    assert!(error(long).contains("at most 10000 arguments"));
    let huge = around(&format!("mul i32 %x, {}", "9".repeat(1 << 20)));
    assert!(error(huge).contains("at most 4096 digits"));
    let deep = format!("!0 = !{}", "{".repeat(1 << 18));
    assert_eq!(error(deep), "1:7: error: '{' is never closed");
}

#[test]
fn a_file_with_a_piece_missing_is_read_or_refused_within_its_lines() {
    let source = DECORATED.as_bytes();
    let mut refusals = 0;
    for start in 0..source.len() {
        for end in [start + 1, start + 7, source.len()] {
            let damaged = [&source[..start], &source[end.min(source.len())..]].concat();
            if let Err(error) = ir::parse(&damaged) {
                let line = damaged
                    .split(|&byte| byte == b'\n')
                    .nth(error.location.line as usize - 1);
                assert!(error.location.column as usize <= line.unwrap().len() + 1);
                refusals += 1;
            }
        }
    }
    assert!(refusals > source.len());
}
