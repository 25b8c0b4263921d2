//! Plants one real change among hundreds of functions that are renamed and reordered, and expects the
//! digest to show it.

use fastrand::Rng;

use super::tests::{change, digest, grid, report};
use crate::classify::Class;

const FUNCTIONS: usize = 300;
const PLANTS: usize = 120;
const ARGUMENTS: usize = 3;
const OPCODES: [&str; 5] = [
    "v_sub_u32",
    "v_lshlrev_b32",
    "v_mul_lo_u32",
    "v_xor_b32",
    "v_mul_hi_u32",
];

/// One instruction. Value `n` is an argument, or the result of instruction `n - ARGUMENTS`.
struct Step {
    opcode: &'static str,
    /// If there is one, it is the first operand.
    constant: Option<u32>,
    operands: Vec<usize>,
}

/// Instructions that all lead to the last one.
fn function(rng: &mut Rng) -> Vec<Step> {
    let (mut steps, mut unused) = (Vec::new(), Vec::new());
    let length = rng.usize(6..24);
    while steps.len() < length || unused.len() > 1 {
        let value = ARGUMENTS + steps.len();
        let is_ending = steps.len() >= length;
        let constant = (steps.is_empty() || !is_ending && rng.bool()).then(|| rng.u32(1..5));
        let operand = |_| {
            if is_ending {
                unused.remove(0)
            } else {
                rng.usize(..value)
            }
        };
        let operands = Vec::from_iter((usize::from(constant.is_some())..2).map(operand));
        unused.retain(|value| !operands.contains(value));
        unused.push(value);
        let opcode = OPCODES[rng.usize(..OPCODES.len())];
        steps.push(Step {
            opcode,
            constant,
            operands,
        });
    }
    steps
}

/// The lines of `steps` in a random order that keeps their dependences, in random registers.
fn compile(steps: &[Step], rng: &mut Rng) -> Vec<String> {
    let mut registers = Vec::from_iter((0..ARGUMENTS).map(Some).chain(steps.iter().map(|_| None)));
    let (mut left, mut lines) = (Vec::from_iter(0..steps.len()), Vec::new());
    while !left.is_empty() {
        rng.shuffle(&mut left);
        let is_ready = |step: &usize| {
            steps[*step]
                .operands
                .iter()
                .all(|&it| registers[it].is_some())
        };
        let index = left.swap_remove(left.iter().position(is_ready).unwrap());
        let Step {
            opcode,
            constant,
            operands,
        } = &steps[index];
        let live = Vec::from_iter(
            left.iter()
                .flat_map(|&it| &steps[it].operands)
                .flat_map(|&it| registers[it]),
        );
        let free = Vec::from_iter((0..40).filter(|register| !live.contains(register)));
        let result = if left.is_empty() {
            0
        } else {
            free[rng.usize(..4)]
        };
        let operands = operands
            .iter()
            .map(|&it| format!(", v{}", registers[it].unwrap()));
        let operands =
            String::from_iter(constant.iter().map(|it| format!(", {it}")).chain(operands));
        lines.push(format!("{opcode} v{result}{operands}"));
        registers[ARGUMENTS + index] = Some(result);
    }
    lines.push("s_setpc_b64 s[30:31]".into());
    lines
}

/// Damages `lines`, and returns the lines of which the digest must show one.
fn plant(kind: usize, lines: &mut [String], rng: &mut Rng) -> Option<Vec<String>> {
    let index = rng.usize(..lines.len() - 2);
    let mut words = Vec::from_iter(lines[index].split(' ').map(String::from));
    match kind {
        0 if !words[2].starts_with('v') => words[2] = format!("{},", rng.u32(5..9)),
        1 => {
            words[0] = OPCODES
                .into_iter()
                .filter(|it| *it != words[0])
                .nth(rng.usize(..4))?
                .into()
        }
        2 => {
            let mut operands = lines[index + 1].split([' ', ',']).skip(2);
            operands.find(|word| *word == words[1].trim_end_matches(','))?;
            lines.swap(index, index + 1);
            return Some(lines[index..=index + 1].to_vec()).filter(|pair| pair[0] != pair[1]);
        }
        _ => return None,
    }
    lines[index] = words.join(" ");
    Some(vec![lines[index].clone()])
}

#[test]
fn a_changed_constant_opcode_or_dependent_pair_is_always_shown() {
    let rng = &mut Rng::with_seed(15);
    let versions = Vec::from_iter((0..FUNCTIONS).map(|_| {
        let steps = function(rng);
        [compile(&steps, rng), compile(&steps, rng)]
    }));
    let compare = |index: usize, after: &[String]| {
        change(
            &format!("f{index}"),
            0,
            &versions[index][0].join("/"),
            &after.join("/"),
        )
    };
    let noise = Vec::from_iter((0..FUNCTIONS).map(|index| compare(index, &versions[index][1])));
    for change in &noise {
        assert!(change.class() <= Some(Class::Reordered), "{change:#?}");
    }
    let mut report = report(vec![grid("a.ll", noise)]);

    for round in 0..PLANTS {
        let (index, lines, planted) = loop {
            let index = rng.usize(..FUNCTIONS);
            let mut lines = versions[index][1].clone();
            if let Some(planted) = plant(round % 3, &mut lines, rng) {
                break (index, lines, planted);
            }
        };
        let sound = std::mem::replace(&mut report.stale[0].changes[index], compare(index, &lines));
        let digest = digest(&report);
        let is_shown = |line: &String| {
            ["+", "!"]
                .iter()
                .any(|sign| digest.contains(&format!("    {sign} {line}\n")))
        };
        assert!(
            digest.contains(&format!(": f{index} on")) && planted.iter().any(is_shown),
            "round {round}: {planted:?} in f{index}\n{digest}"
        );
        report.stale[0].changes[index] = sound;
    }
}
