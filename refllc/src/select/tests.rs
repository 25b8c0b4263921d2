//! What the front half chooses and refuses. Whether its code computes the right result is tested
//! on whole programs, with the emulator.

use super::{Options, compile};
use crate::error::Result;
use crate::generic::Stage;
use crate::generic::combine::combine;
use crate::generic::translate::translate;
use crate::ir;
use crate::mir::{Bank, Encoding, Function, Operand};
use crate::target::{Opcode, Subtarget};

fn select(processor: &str, source: &str) -> Result<Function> {
    let options = Options {
        target: Subtarget::named(processor).unwrap(),
        global_isel: true,
    };
    compile(
        &ir::parse(source.as_bytes())?.functions[0],
        &options,
        &mut |_, _| {},
    )
}

/// A function of `%a` and `%b` whose body computes `%r`.
fn function(parameter: &str, result: &str, body: &str) -> String {
    format!("define {result} @f({parameter} %a, {parameter} %b) {{\n{body}\nret {result} %r\n}}")
}

fn count(f: &Function, opcodes: &[Opcode]) -> usize {
    f.insts
        .iter()
        .filter(|inst| opcodes.contains(&inst.opcode))
        .count()
}

fn refusal(source: &str) -> String {
    select("gfx900", source).unwrap_err().to_string()
}

const MULTIPLIES: &[Opcode] = &[Opcode::VMadU64U32, Opcode::VMulLoU32];

#[test]
fn a_product_takes_one_multiply_for_each_pair_of_limbs_that_reaches_the_result() {
    for limbs in 1..=15 {
        let ty = format!("i{}", 32 * limbs);
        let f = select(
            "gfx900",
            &function(&ty, &ty, &format!("%r = mul {ty} %a, %b")),
        )
        .unwrap();
        assert_eq!(count(&f, MULTIPLIES), limbs * (limbs + 1) / 2, "{ty}");
    }
}

#[test]
fn limbs_that_are_known_to_be_zero_are_not_multiplied() {
    let body = "%x = zext i64 %a to i256\n%y = zext i64 %b to i256\n%r = mul i256 %x, %y";
    let f = select("gfx900", &function("i64", "i256", body)).unwrap();
    assert_eq!(count(&f, MULTIPLIES), 4);
}

#[test]
fn a_rule_matches_with_its_operands_either_way_round() {
    for sum in ["%m, %a", "%a, %m"] {
        let body = format!("%m = mul i16 %a, %b\n%r = add i16 {sum}");
        let f = select("gfx900", &function("i16", "i16", &body)).unwrap();
        assert_eq!(count(&f, &[Opcode::VMadU16]), 1);
        assert_eq!(count(&f, &[Opcode::VMulLoU16, Opcode::VAddU16]), 0);
    }
}

#[test]
fn folding_respects_the_constant_bus() {
    let source = "define i32 @f(i32 inreg %a, i32 inreg %b) {
        %r = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 7)
        ret i32 %r
    }";
    for (processor, scalars) in [("gfx900", 1), ("gfx1010", 2)] {
        let f = select(processor, source).unwrap();
        let shift = f
            .insts
            .iter()
            .find(|inst| inst.opcode == Opcode::VAlignbitB32)
            .unwrap();
        let read = shift.src_regs().filter(|&reg| f.bank(reg) == Bank::Sgpr);
        assert_eq!((read.count(), shift.srcs[2]), (scalars, Operand::Imm(7)));
    }
}

#[test]
fn masks_are_absorbed_only_where_there_is_sub_dword_addressing() {
    let body = "%x = zext i16 %a to i32\n%y = zext i16 %b to i32\n%r = mul i32 %x, %y";
    for (processor, absorbs) in [("gfx700", false), ("gfx900", true), ("gfx1200", false)] {
        let f = select(processor, &function("i16", "i32", body)).unwrap();
        let has_sdwa = f
            .insts
            .iter()
            .any(|inst| matches!(inst.encoding, Encoding::Sdwa(_)));
        assert_eq!(
            (has_sdwa, count(&f, &[Opcode::VAndB32]) == 0),
            (absorbs, absorbs)
        );
    }
}

#[test]
fn hoisting_a_truncation_and_narrowing_do_not_undo_each_other() {
    let body = "%x = trunc i32 %a to i16\n%y = trunc i32 %b to i16\n%o = or i16 %x, %y
        %r = mul i16 %o, %o";
    let source = function("i32", "i16", body);
    let module = ir::parse(source.as_bytes()).unwrap();
    let target = Subtarget::named("gfx900").unwrap();
    let mut f = translate(&module.functions[0], &target).unwrap();
    f.stage = Stage::Prepared;
    let before = f.value_count();
    combine(&mut f, &target);
    assert!(f.value_count() < 2 * before, "{f}");
}

#[test]
fn what_cannot_be_compiled_is_refused_where_it_stands() {
    let cases = [
        (
            function("i128", "i128", "%r = shl i128 %a, %b"),
            "2:6: error: a shift of i128 by a variable amount is not supported",
        ),
        (
            function(
                "ptr addrspace(1)",
                "i32",
                "%r = load volatile i32, ptr addrspace(1) %a",
            ),
            "2:6: error: volatile accesses are not supported",
        ),
        (
            function("i32", "i2048", "%r = zext i32 %a to i2048"),
            "1:1: error: the result does not fit in registers",
        ),
        (
            function("i32", "i32", "%r = call i32 @llvm.amdgcn.workitem.id.x()")
                .replace("define", "define amdgpu_cs"),
            "2:6: error: a shader has no work-item number",
        ),
    ];
    for (source, message) in cases {
        assert_eq!(refusal(&source), message);
    }
}

#[test]
fn a_function_that_would_grow_without_bound_is_refused() {
    let squares = (0..100).map(|n| format!("%t{} = mul i4096 %t{n}, %t{n}\n", n + 1));
    let source = format!(
        "define void @f(ptr addrspace(1) %p) {{\n%t0 = load i4096, ptr addrspace(1) %p\n{}\
         store i4096 %t100, ptr addrspace(1) %p\nret void\n}}",
        squares.collect::<String>()
    );
    let message = "1:1: error: the function needs more than 200000 machine operations";
    assert_eq!(refusal(&source), message);
}
