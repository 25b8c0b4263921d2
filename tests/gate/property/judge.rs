//! Runs tests with a compiler whose output is damaged, and notes which damage each one catches.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;

use rlit_lit::exec::{Executor, Settings};
use rlit_lit::options::Options;
use rlit_lit::shell::Stop;
use rlit_lit::{Host, discovery};
use rlit_tool::{Invocation, Tool};

use super::edits::{CPUS, FUNCTIONS};
use crate::fixture::Suite;

/// No function of these tests is longer.
const LINES: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Damage {
    pub cpu: &'static str,
    /// How the function's name ends.
    pub function: &'static str,
    line: usize,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Opcode,
    Operand,
    Deleted,
    Inserted,
    Swapped,
    UpperCase,
    /// The output is right, and the compiler then fails.
    Status,
    /// As `Status`, but only the first time.
    Flaky,
}

#[derive(Clone)]
pub struct Verdict {
    /// With no damage.
    pub passes: bool,
    pub caught: BTreeSet<Damage>,
}

/// A test that is not found fails nothing.
impl Default for Verdict {
    fn default() -> Self {
        Self {
            passes: true,
            caught: BTreeSet::new(),
        }
    }
}

type Compiled = HashMap<(Vec<OsString>, Vec<u8>), (u8, String)>;

thread_local! {
    static DAMAGE: Cell<Option<Damage>> = const { Cell::new(None) };
    static COMPILED: RefCell<Compiled> = RefCell::default();
}

/// The verdict for the test in each folder of `suite`.
pub fn verdicts(suite: &Suite) -> BTreeMap<String, Verdict> {
    let tools = [("refllc", damaged_compiler as Tool)];
    let host = Host::current(&tools).unwrap();
    let options = Options {
        paths: vec![suite.path("")],
        ..Options::default()
    };
    let executor = Executor::new(Settings {
        in_process: host.tools.clone(),
        ..Settings::default()
    });
    let verdict = |test: rlit_lit::test::Test| {
        let fails = |damage| {
            DAMAGE.set(damage);
            executor
                .run(&test, &Default::default(), &Stop::default())
                .result
                .code
                .is_failure()
        };
        let passes = !fails(None);
        let verdict = Verdict {
            passes,
            caught: damages()
                .filter(|&damage| passes && fails(Some(damage)))
                .collect(),
        };
        (
            test.path_in_suite
                .iter()
                .next()
                .unwrap()
                .display()
                .to_string(),
            verdict,
        )
    };
    let tests = discovery::discover(&options, &host).unwrap().tests;
    tests.into_iter().map(verdict).collect()
}

fn damages() -> impl Iterator<Item = Damage> {
    use Kind::*;
    let in_lines = [Opcode, Operand, Deleted, Inserted, Swapped, UpperCase].into_iter();
    let places = in_lines.flat_map(|kind| (0..LINES).map(move |line| (kind, line)));
    let places = places.chain([(Status, 0), (Flaky, 0)]);
    let sites = CPUS
        .into_iter()
        .flat_map(|cpu| FUNCTIONS.map(|function| (cpu, function)));
    let all = sites.flat_map(move |(cpu, function)| {
        places.clone().map(move |(kind, line)| Damage {
            cpu,
            function,
            line,
            kind,
        })
    });
    // A fixed sample keeps the test quick.
    all.enumerate()
        .filter(|(index, damage)| index % 3 == 0 || damage.kind >= Status)
        .map(|(_, damage)| damage)
}

fn damaged_compiler(invocation: Invocation) -> u8 {
    let Invocation {
        args,
        stdin,
        stdout,
        ..
    } = invocation;
    let mut input = Vec::new();
    stdin.read_to_end(&mut input).unwrap();
    let (mut status, mut text) = COMPILED.with_borrow_mut(|compiled| {
        let compile = |(args, input): &(Vec<OsString>, Vec<u8>)| {
            let mut output = Vec::new();
            let status = rlit_refllc::run(Invocation {
                args,
                cwd: invocation.cwd,
                env: invocation.env,
                stdin: &mut &input[..],
                stdout: &mut output,
                stderr: &mut Vec::new(),
                stderr_is_terminal: false,
                stop: invocation.stop,
            });
            (status, String::from_utf8(output).unwrap())
        };
        compiled
            .entry((args.to_vec(), input))
            .or_insert_with_key(compile)
            .clone()
    });
    let cpu = args
        .iter()
        .filter_map(|word| word.to_str()?.rsplit_once("gfx"))
        .next_back();
    if let Some(damage) = DAMAGE
        .get()
        .filter(|damage| cpu.is_some_and(|(_, cpu)| damage.cpu[3..] == *cpu))
    {
        text = damage.apply(&text);
        status |= u8::from(damage.kind >= Kind::Status);
        DAMAGE.set(Some(damage).filter(|damage| damage.kind != Kind::Flaky));
    }
    let _ = stdout.write_all(text.as_bytes());
    status
}

impl Damage {
    fn apply(self, text: &str) -> String {
        let mut lines = Vec::from_iter(text.lines().map(String::from));
        let is_label = |line: &String| {
            line.split_once(':')
                .is_some_and(|(name, _)| name.ends_with(self.function))
        };
        let start = lines
            .iter()
            .position(is_label)
            .map_or(lines.len(), |label| label + 2);
        let length = lines
            .iter()
            .skip(start)
            .take_while(|line| line.starts_with('\t'))
            .count();
        let at = start + self.line;
        if self.line < length {
            match self.kind {
                Kind::Opcode => lines[at] = lines[at].replacen('_', "_x", 1),
                Kind::Operand => lines[at] = lines[at].replace(", v", ", a").replace(" s[", " t["),
                Kind::Deleted => drop(lines.remove(at)),
                Kind::Inserted => lines.insert(at, "\tv_nop".into()),
                Kind::Swapped => lines.swap(at, at - 1),
                Kind::UpperCase => lines[at].make_ascii_uppercase(),
                Kind::Status | Kind::Flaky => {}
            }
        }
        lines.join("\n") + "\n"
    }
}
