//! The late passes on code that the selector seldom or never gives them.

use super::*;
use crate::mir::{Access, Bank, Class, Encoding, Operand};
use crate::print;
use crate::target::Opcode::{self, *};

fn v(number: u16, dwords: u16) -> Reg {
    Reg::physical(Bank::Vgpr, number, dwords)
}

fn s(number: u16, dwords: u16) -> Reg {
    Reg::physical(Bank::Sgpr, number, dwords)
}

fn inst(opcode: Opcode, defs: &[Reg], srcs: &[Reg]) -> Inst {
    let srcs: Vec<Operand> = srcs.iter().map(|&reg| reg.into()).collect();
    Inst::new(opcode, defs, &srcs)
}

fn access(opcode: Opcode, defs: &[Reg], srcs: &[Reg]) -> Inst {
    let bytes = 4 * defs.first().unwrap_or_else(|| &srcs[1]).dwords() as u8;
    let access = Access {
        bytes,
        signed: false,
        scaled: false,
        offset: 0,
        invariant: false,
        flat: false,
        origin: None,
    };
    inst(opcode, defs, srcs).encoded(Encoding::Memory(access))
}

/// The instructions of a shader after `pass`, one a line.
fn after(
    processor: &str,
    mut function: Function,
    pass: impl Fn(&mut Function, &Context),
) -> Vec<String> {
    let module = ir::parse(b"define amdgpu_ps void @f() {\n ret void\n}").unwrap();
    let (source, config) = (
        &module.functions[0],
        Config::new(Subtarget::named(processor).unwrap()),
    );
    let context = Context::new(&config, source, &function, false);
    pass(&mut function, &context);
    let text = print::function(source, 0, &function, &config.target);
    let lines = text
        .lines()
        .map(str::trim_start)
        .filter(|line| !line.starts_with(['.', ';']) && !line.starts_with("f:"));
    lines.map(String::from).collect()
}

fn code<const N: usize>(insts: [Inst; N]) -> Function {
    Function {
        insts: insts.into(),
        ..Function::default()
    }
}

#[test]
fn an_overlapping_tuple_is_copied_from_the_safe_end() {
    let copy = |to, from| after("gfx900", code([Inst::copy(to, from)]), expand::run);
    assert_eq!(
        copy(v(1, 2), v(0, 2)),
        ["v_mov_b32_e32 v2, v1", "v_mov_b32_e32 v1, v0"]
    );
    assert_eq!(
        copy(v(0, 2), v(1, 2)),
        ["v_mov_b32_e32 v0, v1", "v_mov_b32_e32 v1, v2"]
    );
    assert_eq!(
        copy(s(4, 3), s(0, 3)),
        ["s_mov_b32 s6, s2", "s_mov_b64 s[4:5], s[0:1]"]
    );
}

#[test]
fn one_constant_reaches_every_result() {
    let mut function = Function::default();
    let seven = function.new_reg(Class::new(Bank::Vgpr, 1));
    function.insts = vec![
        Inst::new(VMovB32, &[seven], &[Operand::Imm(7)]).encoded(Encoding::Short),
        Inst::copy(v(0, 1), seven),
        Inst::copy(v(1, 1), seven),
        inst(ReturnToEpilog, &[], &[v(0, 1), v(1, 1)]),
    ];
    let lines = after("gfx900", function, |function, context| {
        finish(function, context, &mut |_, _| {}).unwrap()
    });
    assert_eq!(lines, ["v_mov_b32_e32 v0, 7", "v_mov_b32_e32 v1, 7"]);
}

#[test]
fn vector_loads_are_awaited_in_order_and_scalar_ones_together() {
    let function = code([
        access(GlobalLoad, &[v(2, 1)], &[v(0, 2)]),
        access(GlobalLoad, &[v(3, 1)], &[v(0, 2)]),
        access(SLoad, &[s(2, 1)], &[s(0, 2)]),
        access(SLoad, &[s(3, 1)], &[s(0, 2)]),
        inst(VMulLoU32, &[v(4, 1)], &[s(2, 1), v(2, 1)]),
        inst(VMulLoU32, &[v(3, 1)], &[s(3, 1), v(4, 1)]),
    ]);
    let expected = [
        "s_waitcnt vmcnt(1) lgkmcnt(0)",
        "v_mul_lo_u32 v4, s2, v2",
        "s_waitcnt vmcnt(0)",
        "v_mul_lo_u32 v3, s3, v4",
    ];
    assert_eq!(after("gfx900", function, waits::run)[4..], expected);
}

#[test]
fn a_hazard_gets_its_cure_only_on_the_processors_that_have_it() {
    let scalar_address = code([
        inst(VReadfirstlaneB32, &[s(0, 1)], &[v(0, 1)]),
        access(GlobalLoad, &[v(1, 1)], &[v(0, 1), s(0, 2)]),
    ]);
    let wide_store = code([
        access(GlobalStore, &[], &[v(0, 2), v(2, 4)]),
        inst(VMulLoU32, &[v(5, 1)], &[v(0, 1), v(1, 1)]),
    ]);
    let replay = code([
        access(SLoad, &[s(2, 1)], &[s(0, 2)]),
        access(SLoad, &[s(0, 1)], &[s(4, 2)]),
    ]);
    let late_vector_read = code([
        access(GlobalLoad, &[v(1, 1)], &[v(0, 1), s(0, 2)]),
        inst(SMovB32, &[s(1, 1)], &[s(2, 1)]),
    ]);
    let late_scalar_read = code([
        access(SLoad, &[s(2, 1)], &[s(0, 2)]),
        inst(VReadfirstlaneB32, &[s(0, 1)], &[v(0, 1)]),
    ]);
    for (function, processor, cure) in [
        (scalar_address, "gfx900", "s_nop 4"),
        (wide_store, "gfx900", "s_nop 0"),
        (replay, "gfx1010", "s_nop 0"),
        (
            late_vector_read,
            "gfx1010",
            "s_waitcnt_depctr depctr_vm_vsrc(0)",
        ),
        (late_scalar_read, "gfx1010", "s_mov_b32 null, 0"),
    ] {
        assert_eq!(after(processor, function.clone(), hazards::run)[1], cure);
        assert_eq!(after("gfx1030", function, hazards::run).len(), 2, "{cure}");
    }
}

#[test]
fn a_copy_is_not_forwarded_past_a_write_of_its_source() {
    let function = code([
        Inst::copy(s(1, 1), s(0, 1)),
        inst(SMulI32, &[s(0, 1)], &[s(1, 1), s(2, 1)]),
        inst(SMulI32, &[s(0, 1)], &[s(1, 1), s(0, 1)]),
        inst(ReturnToEpilog, &[], &[s(0, 1)]),
    ]);
    let lines = after("gfx900", function, |function, context| {
        propagate::forward(function, context);
        expand::run(function, context);
    });
    assert_eq!(
        lines,
        [
            "s_mov_b32 s1, s0",
            "s_mul_i32 s0, s0, s2",
            "s_mul_i32 s0, s1, s0"
        ]
    );
}

#[test]
fn moves_pair_up_only_across_register_banks() {
    let pairs = |processor, to: u16, from: u16| {
        let function = code([
            Inst::copy(v(0, 1), v(4, 1)),
            Inst::copy(v(to, 1), v(from, 1)),
        ]);
        let lines = after(processor, function, |function, context| {
            expand::run(function, context);
            dual::run(function, context);
        });
        lines.len() == 1
    };
    assert!(pairs("gfx1100", 1, 5));
    assert!(!pairs("gfx1100", 2, 5), "both results are even");
    assert!(!pairs("gfx1100", 1, 8), "both sources are in one bank");
    assert!(!pairs("gfx1100", 1, 0), "the second reads the first");
    assert!(pairs("gfx1200", 1, 8));
    assert!(pairs("gfx1250", 2, 5));
}
