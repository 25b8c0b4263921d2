//! What instructions give at their edges. The expected values follow LLVM's language reference.

use super::*;

/// Interprets `body`, whose statements end at `;` and whose last one defines `%r`, of type `ty`.
/// Gives the result's lanes in hexadecimal, with `?` for an unknown one.
fn result(ty: &str, body: &str) -> String {
    let body = body.replace(';', "\n");
    let source = format!(
        "%pair = type {{ i8, i32 }}
         define {ty} @f(ptr addrspace(1) %p, ptr addrspace(3) %l) {{\nentry:\n{body}\nret {ty} %r\n}}"
    );
    let function = rlit_ir::Index::new(source.as_bytes()).function("f");
    let function = function
        .unwrap()
        .unwrap_or_else(|error| panic!("{body}: {error}"));
    let mut choose = |_: &[Input], _, ty: Type| match ty.space() {
        Some(_) => 0x8000u32.into(),
        None => ones(ty.bits()),
    };
    let lane = |lane: &Scalar| lane.number().map_or("?".into(), |bits| format!("{bits:x}"));
    match interpret(&function, Memory::new(0), &mut choose).results {
        Ok(results) => Vec::from_iter(results.iter().flatten().map(lane)).join(" "),
        Err(Undefined {
            is_step_limit: true,
            ..
        }) => "step limit".into(),
        Err(_) => "undefined".into(),
    }
}

fn assert_results(rows: &[(&str, &str, &str)]) {
    for (ty, body, expected) in rows {
        assert_eq!(result(ty, body), *expected, "{body}");
    }
}

#[test]
#[rustfmt::skip]
fn a_broken_promise_is_poison() {
    assert_results(&[
        ("i8", "%r = add nsw i8 100, 27", "7f"),
        ("i8", "%r = add nsw i8 100, 28", "?"),
        ("i8", "%r = add nuw i8 -1, 1", "?"),
        ("i8", "%r = sub nuw i8 1, 2", "?"),
        ("i8", "%r = mul nsw i8 -64, 2", "80"),
        ("i8", "%r = shl nsw i8 64, 1", "?"),
        ("i8", "%r = shl i8 1, 8", "?"),
        ("i8", "%r = ashr exact i8 -4, 2", "ff"),
        ("i8", "%r = lshr exact i8 6, 2", "?"),
        ("i8", "%r = or disjoint i8 3, 1", "?"),
        ("i8", "%r = sdiv exact i8 7, 2", "?"),
        ("i9", "%r = zext nneg i8 -1 to i9", "?"),
        ("i4", "%r = trunc nsw i8 -8 to i4", "8"),
        ("i4", "%r = trunc nuw i8 16 to i4", "?"),
        ("i1", "%r = icmp samesign ult i8 1, -1", "?"),
        ("i8", "%r = call i8 @llvm.abs.i8(i8 -128, i1 false)", "80"),
        ("i8", "%r = call i8 @llvm.abs.i8(i8 -128, i1 true)", "?"),
        ("i8", "%r = call i8 @llvm.ctlz.i8(i8 0, i1 true)", "?"),
    ]);
}

#[test]
#[rustfmt::skip]
fn poison_spreads_by_lanes_and_only_where_it_is_used() {
    assert_results(&[
        ("<2 x i8>", "%r = add <2 x i8> <i8 1, i8 poison>, splat (i8 1)", "2 ?"),
        ("i8", "%r = select i1 true, i8 3, i8 poison", "3"),
        ("i8", "%r = select i1 poison, i8 3, i8 3", "?"),
        ("i8", "%r = freeze i8 poison", "?"),
        ("<2 x i16>", "%r = bitcast <4 x i8> <i8 1, i8 2, i8 3, i8 undef> to <2 x i16>", "201 ?"),
        ("<3 x i8>", "%r = shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>, <3 x i32> <i32 3, i32 poison, i32 0>", "4 ? 1"),
        ("i8", "%r = extractelement <2 x i8> <i8 1, i8 2>, i32 2", "?"),
        ("<2 x i8>", "%r = insertelement <2 x i8> zeroinitializer, i8 1, i32 2", "? ?"),
    ]);
}

#[test]
#[rustfmt::skip]
fn undefined_behaviour_ends_the_run() {
    assert_results(&[
        ("i8", "%r = urem i8 1, 0", "undefined"),
        ("i8", "%r = srem i8 -128, -1", "undefined"),
        ("i8", "%r = sdiv i8 poison, -1", "undefined"),
        ("i8", "%r = udiv i8 1, undef", "undefined"),
        ("i8", "br i1 poison, label %a, label %a; a: %r = add i8 1, 1", "undefined"),
        ("i8", "call void @llvm.assume(i1 false); %r = add i8 1, 1", "undefined"),
        ("i8", "%r = load i8, ptr addrspace(1) poison", "undefined"),
        ("i16", "%q = getelementptr i8, ptr addrspace(1) %p, i8 1; %r = load i16, ptr addrspace(1) %q", "undefined"),
        ("i8", "%a = alloca i8, addrspace(5); %q = getelementptr i8, ptr addrspace(5) %a, i8 1; %r = load i8, ptr addrspace(5) %q", "undefined"),
        ("i8", "store i8 1, ptr addrspace(1) %p; %r = load i8, ptr addrspace(1) %p, !invariant.load !{}", "undefined"),
        ("i8", "br label %a; a: br label %a; b: %r = add i8 1, 1", "step limit"),
    ]);
}

#[test]
#[rustfmt::skip]
fn divisions_and_intrinsics() {
    assert_results(&[
        ("i8", "%r = sdiv i8 -7, 2", "fd"),
        ("i8", "%r = srem i8 -7, 2", "ff"),
        ("i8", "%r = udiv i8 -7, 2", "7c"),
        ("i8", "%r = call i8 @llvm.smin.i8(i8 -1, i8 1)", "ff"),
        ("i8", "%r = call i8 @llvm.umin.i8(i8 -1, i8 1)", "1"),
        ("i8", "%r = call i8 @llvm.ssub.sat.i8(i8 -100, i8 100)", "80"),
        ("i8", "%r = call i8 @llvm.uadd.sat.i8(i8 -100, i8 100)", "ff"),
        ("i8", "%r = call i8 @llvm.sshl.sat.i8(i8 3, i8 6)", "7f"),
        ("i8", "%r = call i8 @llvm.fshl.i8(i8 1, i8 -128, i8 9)", "3"),
        ("i8", "%r = call i8 @llvm.cttz.i8(i8 0, i1 false)", "8"),
        ("i8", "%r = call i8 @llvm.bitreverse.i8(i8 3)", "c0"),
        ("i32", "%r = call i32 @llvm.bswap.i32(i32 u0x11223344)", "44332211"),
        ("i2", "%r = call i2 @llvm.scmp.i2.i8(i8 -1, i8 1)", "3"),
        ("{ i8, i1 }", "%r = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 -128, i8 -1)", "80 1"),
        ("{ i8, i1 }", "%r = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 15, i8 17)", "ff 0"),
        ("i8", "%r = call i8 @llvm.vector.reduce.smax.v3i8(<3 x i8> <i8 -1, i8 5, i8 2>)", "5"),
        ("i32", "%r = call i32 @llvm.amdgcn.mulhi.i24(i32 u0x800000, i32 u0x7400000)", "ffffe000"),
        ("i16", "%r = bitcast half -1.5 to i16", "be00"),
    ]);
}

#[test]
#[rustfmt::skip]
fn phis_take_their_values_at_once() {
    let swap = "br label %loop; loop:
        %r = phi i8 [ 1, %entry ], [ %s, %loop ]; %s = phi i8 [ 2, %entry ], [ %r, %loop ]
        %n = phi i8 [ 0, %entry ], [ %next, %loop ]; %next = add i8 %n, 1
        switch i8 %next, label %loop [ i8 3, label %done ]; done:";
    assert_results(&[("i8", swap, "1"), ("i8", &swap.replace("i8 3", "i8 4"), "2")]);
}

#[test]
#[rustfmt::skip]
fn memory_keeps_what_is_known_of_each_bit() {
    assert_results(&[
        ("<2 x i8>", "store <2 x i8> <i8 7, i8 poison>, ptr addrspace(1) %p; %r = load <2 x i8>, ptr addrspace(1) %p", "7 ?"),
        ("i8", "store i1 true, ptr addrspace(1) %p; %r = load i8, ptr addrspace(1) %p", "?"),
        ("i8", "store <2 x i4> <i4 1, i4 2>, ptr addrspace(1) %p; %r = load i8, ptr addrspace(1) %p", "21"),
        ("i8", "%r = load i8, ptr addrspace(1) %p, !range !{i8 10, i8 12}", "b"),
        ("i32", "store %pair { i8 1, i32 2 }, ptr addrspace(1) %p; %q = getelementptr i32, ptr addrspace(1) %p, i8 1; %r = load i32, ptr addrspace(1) %q", "2"),
        ("i16", "call void @llvm.memset.p3.i32(ptr addrspace(3) %l, i8 5, i32 2, i1 false); %f = addrspacecast ptr addrspace(3) %l to ptr; %r = load i16, ptr %f", "505"),
        ("i8", "%a = alloca i8, addrspace(5); %r = load i8, ptr addrspace(5) %a", "?"),
        ("i32", "%a = alloca i8, addrspace(5); %r = ptrtoint ptr addrspace(5) %a to i32", "?"),
    ]);
}

#[test]
#[rustfmt::skip]
fn atomics_store_what_a_lone_thread_would() {
    for (operation, expected) in [
        ("atomicrmw nand ptr addrspace(1) %p, i8 6 monotonic", "fb"),
        ("atomicrmw uinc_wrap ptr addrspace(1) %p, i8 5 monotonic", "0"),
        ("atomicrmw uinc_wrap ptr addrspace(1) %p, i8 6 monotonic", "6"),
        ("atomicrmw udec_wrap ptr addrspace(1) %p, i8 5 monotonic", "4"),
        ("atomicrmw udec_wrap ptr addrspace(1) %p, i8 3 monotonic", "3"),
        ("atomicrmw usub_cond ptr addrspace(1) %p, i8 6 monotonic", "5"),
        ("cmpxchg weak ptr addrspace(1) %p, i8 5, i8 9 syncscope(\"agent\") seq_cst acquire, align 1", "9"),
        ("cmpxchg ptr addrspace(1) %p, i8 4, i8 9 seq_cst acquire", "5"),
    ] {
        let body = format!("store i8 5, ptr addrspace(1) %p; {operation}; fence release; %r = load atomic i8, ptr addrspace(1) %p acquire, align 1");
        assert_results(&[("i8", &body, expected)]);
    }
}
