//! Runs a function's assembly on the trials of its IR.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rlit_ir::{Function, Index, Op};

use crate::amdgpu::{Program, Variant};
use crate::call::{Skip, Stop, Subtarget};
use crate::counter_example::{CounterExample, Mismatch, describe_inputs, mismatch, shrink};
use crate::trials::{Generator, Trial};

/// The trials of a function. Wrong quotients are rare, so one that divides gets more.
const TRIALS: usize = 64;
const DIVISION_TRIALS: usize = 256;
/// Costly functions stop early, but not before this many trials.
const FEWEST_TRIALS: usize = 12;
/// The work after which no further trial is started: lanes interpreted, and instructions emulated.
const INTERPRETER_BUDGET: u32 = 30_000;
const MACHINE_BUDGET: u32 = 100_000;
/// The most instructions in one run of the assembly.
const STEP_LIMIT: u32 = 1_000_000;
/// The most runs that go into shrinking one counter-example.
const SHRINK_RUNS: u32 = 250;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The assembly did what the IR says on every input that was tried.
    Agrees,
    Wrong(CounterExample),
    Skipped(Skip),
}

/// A file of LLVM IR, whose functions are read only when they are asked for.
pub struct Module<'a>(Index<'a>);

impl<'a> Module<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Module(Index::new(source))
    }

    /// The subtarget that llc's `arguments` select for this module, if it is one of AMDGPU's.
    pub fn subtarget(&self, arguments: &[impl AsRef<str>]) -> Option<Subtarget> {
        Subtarget::of_llc(arguments, self.0.triple.as_deref())
    }

    pub fn function(&self, name: &str) -> Result<Reference, Skip> {
        match self.0.function(name) {
            Some(Ok(function)) => Ok(Reference::new(function)),
            Some(Err(error)) => Err(Skip::new(
                error.construct.unwrap_or("unreadable IR"),
                error.message,
            )),
            None => Err(Skip::new("no definition in the IR", "")),
        }
    }
}

/// What one function means. Its trials are interpreted once, for any number of subtargets.
pub struct Reference {
    function: Function,
    generator: Generator,
    /// `None` where no inputs with defined behaviour were found.
    trials: Vec<Option<Trial>>,
    has_shrunk: bool,
}

impl Reference {
    pub fn new(function: Function) -> Reference {
        Reference {
            generator: Generator::new(&function),
            function,
            trials: Vec::new(),
            has_shrunk: false,
        }
    }

    /// Tests `lines`, the assembly that follows the function's label.
    ///
    /// Shrinking is slow and one small example is enough, so only the first is made small.
    pub fn check(&mut self, subtarget: &Subtarget, lines: &[&str]) -> Verdict {
        // A bug of ours must not stop an update, nor pass for agreement.
        let outcome = catch_unwind(AssertUnwindSafe(|| self.search_variants(subtarget, lines)));
        match outcome.unwrap_or_else(|_| Err(Skip::new("internal error", ""))) {
            Ok(None) => Verdict::Agrees,
            Ok(Some(example)) => Verdict::Wrong(example),
            Err(skip) => Verdict::Skipped(skip),
        }
    }

    /// Finds a counter-example that no reading of the calling convention explains.
    fn search_variants(
        &mut self,
        subtarget: &Subtarget,
        lines: &[&str],
    ) -> Result<Option<CounterExample>, Skip> {
        let subtarget = subtarget.for_function(&self.function);
        let had_shrunk = self.has_shrunk;
        let Some(example) = self.search(&subtarget, lines, Variant::Likeliest)? else {
            return Ok(None);
        };
        for variant in Variant::others(&self.function, &subtarget) {
            if let Ok(None) = self.search(&subtarget, lines, variant) {
                self.has_shrunk = had_shrunk;
                return Ok(None);
            }
        }
        Ok(Some(example))
    }

    fn search(
        &mut self,
        subtarget: &Subtarget,
        lines: &[&str],
        variant: Variant,
    ) -> Result<Option<CounterExample>, Skip> {
        let function = &self.function;
        let mut runner = Runner {
            function,
            program: Program::decode(function, subtarget, lines, variant)?,
            steps: 0,
        };
        let divides = function
            .body
            .iter()
            .any(|it| matches!(it.op, Op::Divide(_)));
        let mut has_compared = false;
        for n in 0..if divides { DIVISION_TRIALS } else { TRIALS } {
            let is_new = n == self.trials.len();
            let is_spent = runner.steps > MACHINE_BUDGET
                || is_new && self.generator.steps > INTERPRETER_BUDGET;
            if n >= FEWEST_TRIALS && (is_spent || !has_compared && n >= 2 * FEWEST_TRIALS) {
                break;
            }
            if is_new {
                self.trials.push(self.generator.next(function));
            }
            let Some(trial) = &self.trials[n] else {
                continue;
            };
            if let Some(mismatch) = runner.run(trial)? {
                let is_first = !std::mem::replace(&mut self.has_shrunk, true);
                let runs = if is_first { SHRINK_RUNS } else { 0 };
                return Ok(Some(runner.shrunk(trial, mismatch, runs)));
            }
            has_compared |= trial.promises_something();
        }
        let kind = match self.trials.iter().any(Option::is_some) {
            _ if has_compared => return Ok(None),
            true => "no defined result",
            false if self.generator.hit_step_limit => "step limit",
            false => "undefined behaviour on every input tried",
        };
        Err(Skip::new(kind, ""))
    }
}

struct Runner<'a> {
    function: &'a Function,
    program: Program<'a>,
    steps: u32,
}

impl Runner<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Option<Mismatch>, Skip> {
        match self.program.run(&trial.inputs, STEP_LIMIT) {
            Ok(outcome) => {
                self.steps += outcome.steps;
                Ok(mismatch(self.function, trial, &outcome))
            }
            Err(Stop::Fault(fault)) => Ok(Some(Mismatch::Fault(fault))),
            Err(Stop::Skip(skip)) => Err(skip),
            Err(Stop::StepLimit) => {
                self.steps += STEP_LIMIT;
                Err(Skip::new("step limit", ""))
            }
        }
    }

    fn shrunk(&mut self, trial: &Trial, mut mismatch: Mismatch, most_runs: u32) -> CounterExample {
        let mut smallest = trial.chosen.clone();
        let mut runs = 0;
        self.steps = 0;
        shrink(trial.chosen.clone(), |candidate| {
            runs += 1;
            if runs > most_runs || self.steps > MACHINE_BUDGET {
                return None;
            }
            let trial = Trial::replay(self.function, candidate, trial.inputs.seed)?;
            mismatch = self.run(&trial).ok()??;
            smallest.clone_from(&trial.chosen);
            Some(trial.chosen)
        });
        CounterExample {
            inputs: describe_inputs(self.function, &smallest),
            mismatch,
        }
    }
}
