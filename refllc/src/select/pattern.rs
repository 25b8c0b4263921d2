//! The shape of a selection rule, and the one matcher.
//!
//! A rule is a tree of generic operations and the tree of instructions that replaces it. The
//! matcher tries both orders of every commutative operation's operands, and backtracks until the
//! rule's condition holds. A rule applies only where all its instructions exist.

use smallvec::SmallVec;

use super::{Options, Selector, rules};
use crate::generic::{Bank, Function, Op, Value, sign_extend};
use crate::mir::{Class, Encoding, Operand, Reg};
use crate::target::{Feature, Opcode, Subtarget};

const VARIABLES: usize = 4;

pub enum Pattern {
    /// Any value. Every mention of one variable must match the same value.
    Any(usize),
    /// A constant in the same bank, bound to a variable.
    Constant(usize),
    /// This number, in any bank.
    Is(i64),
    Op(Op, &'static [Pattern]),
    /// The operation that the table is for, with any parameter.
    Root(&'static [Pattern]),
    /// A value that nothing else reads.
    Only(&'static Pattern),
    /// A value of this width.
    Bits(u32, &'static Pattern),
}

pub enum Output {
    /// The register of a variable.
    Var(usize),
    /// A variable in a vector register.
    InVgpr(usize),
    /// The lowest 16 bits of a variable's register.
    LowHalf(usize),
    Imm(i64),
    /// An immediate that depends on the match.
    Computed(fn(&Match<'_>) -> i64),
    Inst(Opcode, &'static [Output]),
    /// An instruction with this truth table.
    Table(u8, &'static Output),
    /// The lowest 32 bits.
    Low(&'static Output),
    /// An undefined register of this many bits.
    Undef(u16),
}

pub struct Rule {
    bank: Bank,
    bits: u32,
    pattern: Pattern,
    output: Output,
    condition: fn(&Match<'_>) -> bool,
    across_banks: bool,
}

/// A rule for a result of `bits` bits in a scalar register.
pub const fn scalar(bits: u32, pattern: Pattern, output: Output) -> Rule {
    Rule {
        bank: Bank::Scalar,
        bits,
        pattern,
        output,
        condition: |_| true,
        across_banks: false,
    }
}

/// A rule for a result of `bits` bits in a vector register.
pub const fn vector(bits: u32, pattern: Pattern, output: Output) -> Rule {
    Rule {
        bank: Bank::Vector,
        bits,
        pattern,
        output,
        condition: |_| true,
        across_banks: false,
    }
}

impl Rule {
    pub const fn when(self, condition: fn(&Match<'_>) -> bool) -> Rule {
        Rule { condition, ..self }
    }

    /// Lets a vector rule take in scalar operations too. It copies its scalar variables.
    pub const fn across_banks(self) -> Rule {
        Rule {
            across_banks: true,
            ..self
        }
    }
}

impl Output {
    fn exists_on(&self, target: &Subtarget) -> bool {
        match self {
            Output::Inst(opcode, srcs) => {
                opcode.exists_on(target) && srcs.iter().all(|src| src.exists_on(target))
            }
            Output::Low(whole) | Output::Table(_, whole) => whole.exists_on(target),
            _ => true,
        }
    }
}

/// A node, and the values that a pattern's variables stand for.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub f: &'a Function,
    pub options: &'a Options,
    pub root: Value,
    bound: [Option<Value>; VARIABLES],
}

/// The patterns that are still to be matched, as a list on the stack.
struct Goals<'a> {
    patterns: &'static [Pattern],
    values: &'a [Value],
    rest: Option<&'a Goals<'a>>,
}

impl Match<'_> {
    pub fn value(&self, variable: usize) -> Value {
        self.bound[variable].expect("the rule's pattern has this variable")
    }

    /// The constant that a [`Pattern::Constant`] bound.
    pub fn number(&self, variable: usize) -> i64 {
        self.signed(self.value(variable))
            .expect("the variable is a constant")
    }

    fn signed(&self, value: Value) -> Option<i64> {
        Some(sign_extend(self.f.small(value)?, self.f[value].bits))
    }

    fn solve(mut self, rule: &Rule, goals: Option<&Goals<'_>>) -> Option<Self> {
        let Some(goals) = goals else {
            return ((rule.condition)(&self) && self.fits_constant_bus(rule)).then_some(self);
        };
        let (Some((mut pattern, patterns)), Some((&value, values))) =
            (goals.patterns.split_first(), goals.values.split_first())
        else {
            return self.solve(rule, goals.rest);
        };
        let rest = Some(&Goals {
            patterns,
            values,
            rest: goals.rest,
        });
        let value = if rule.across_banks {
            self.f.behind_copies(value)
        } else {
            value
        };
        let node = &self.f[value];
        loop {
            match *pattern {
                Pattern::Only(inner) if self.f.has_one_use(value) => pattern = inner,
                Pattern::Bits(bits, inner) if node.bits == bits => pattern = inner,
                Pattern::Constant(_) if !node.op.is_constant() => return None,
                Pattern::Any(variable) | Pattern::Constant(variable) => {
                    let is_consistent = *self.bound[variable].get_or_insert(value) == value;
                    return is_consistent.then(|| self.solve(rule, rest))?;
                }
                Pattern::Is(number) if self.signed(value) == Some(number) => {
                    return self.solve(rule, rest);
                }
                Pattern::Op(op, _) if node.op != op => return None,
                Pattern::Op(_, patterns) | Pattern::Root(patterns) => {
                    let attempt = |values| {
                        self.solve(
                            rule,
                            Some(&Goals {
                                patterns,
                                values,
                                rest,
                            }),
                        )
                    };
                    let direct = attempt(&node.operands);
                    if direct.is_some() || !node.op.commutes() {
                        return direct;
                    }
                    let values = &[node.operands[1], node.operands[0]];
                    return self.solve(
                        rule,
                        Some(&Goals {
                            patterns,
                            values,
                            rest,
                        }),
                    );
                }
                _ => return None,
            }
        }
    }

    /// Whether the match has few enough scalar operands for one vector instruction to read.
    fn fits_constant_bus(&self, rule: &Rule) -> bool {
        let is_scalar = |value: &&Value| self.f[**value].bank == Some(Bank::Scalar);
        let scalars = self.bound.iter().flatten().filter(is_scalar).count();
        rule.bank == Bank::Scalar
            || rule.across_banks
            || scalars <= self.options.target.constant_bus_limit()
    }
}

impl Selector<'_> {
    /// Emits the first rule that matches at `root`.
    pub(super) fn apply_rule(&mut self, root: Value, def: Reg) -> Option<()> {
        let node = &self.f[root];
        let start = Match {
            f: self.f,
            options: self.options,
            root,
            bound: [None; VARIABLES],
        };
        let rules = rules::rules_for(node.op).iter();
        let (rule, found) = rules
            .filter(|rule| Some(rule.bank) == node.bank && rule.bits == node.bits)
            .filter(|rule| rule.output.exists_on(self.target))
            .find_map(|rule| {
                let patterns = std::slice::from_ref(&rule.pattern);
                let goals = Goals {
                    patterns,
                    values: &[root],
                    rest: None,
                };
                Some((rule, start.solve(rule, Some(&goals))?))
            })?;
        self.build(&rule.output, &found, Some(def));
        Some(())
    }

    /// Emits the instructions of `output`, the last operand's first, leaving the result in `def`
    /// if one is given.
    fn build(&mut self, output: &Output, found: &Match<'_>, def: Option<Reg>) -> Operand {
        let bank = self.class(found.root).bank;
        let (opcode, srcs, halves): (_, SmallVec<[Operand; 4]>, _) = match *output {
            Output::Imm(number) => return Operand::Imm(number),
            Output::Computed(compute) => return Operand::Imm(compute(found)),
            Output::LowHalf(variable) => return self.reg(found.value(variable)).slice(0, 1).into(),
            Output::Var(variable) if def.is_none() => {
                return self.reg(found.value(variable)).into();
            }
            Output::InVgpr(variable) if !self.is_scalar(found.value(variable)) => {
                return self.build(&Output::Var(variable), found, def);
            }
            Output::Var(variable) | Output::InVgpr(variable) => (
                Opcode::Copy,
                [self.reg(found.value(variable)).into()]
                    .into_iter()
                    .collect(),
                2,
            ),
            Output::Table(table, inst) => {
                let result = self.build(inst, found, def);
                let built = self.out.insts.last_mut().expect("was just emitted");
                built.encoding = Encoding::TruthTable(table);
                return result;
            }
            Output::Undef(bits) => (Opcode::ImplicitDef, SmallVec::new(), bits / 16),
            Output::Low(whole) => {
                let low = self
                    .build(whole, found, None)
                    .reg()
                    .map(|whole| whole.dword(0).into());
                (Opcode::Copy, low.into_iter().collect(), 2)
            }
            Output::Inst(opcode, srcs) => {
                let mut srcs: SmallVec<_> = srcs
                    .iter()
                    .rev()
                    .map(|src| self.build(src, found, None))
                    .collect();
                srcs.reverse();
                let halves = result_halves(opcode, &srcs);
                (opcode, srcs, halves)
            }
        };
        let bank = if opcode.is_salu() {
            crate::mir::Bank::Sgpr
        } else {
            bank
        };
        let def = def.unwrap_or_else(|| self.out.new_reg(Class { bank, halves }));
        let is_wide_mad = matches!(opcode, Opcode::VMadU64U32 | Opcode::VMadI64I32);
        if is_wide_mad || matches!(opcode, Opcode::VAddCoU32 | Opcode::VSubCoU32) {
            let early_clobber = is_wide_mad && self.target.has(Feature::MadIntraForwardBug);
            let carry = self.new_mask();
            self.emit(opcode, &[def, carry], &srcs).early_clobber = early_clobber;
        } else {
            self.emit(opcode, &[def], &srcs);
        }
        def.into()
    }
}

/// The size of the result of an instruction inside a rule's output.
fn result_halves(opcode: Opcode, srcs: &[Operand]) -> u16 {
    match opcode {
        Opcode::RegSequence => srcs
            .iter()
            .filter_map(|src| src.reg())
            .map(|reg| reg.halves)
            .sum(),
        Opcode::VMadU64U32 | Opcode::VMadI64I32 => 4,
        Opcode::VMovB16 => 1,
        _ => 2,
    }
}
