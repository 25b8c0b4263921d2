//! The whole compiler, from text to text.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};

use rlit_tool::triple;

use crate::backend::{self, Context, OutOfRegisters};
use crate::error::{Error, Location, Result};
use crate::ir::{self, BinaryOp, Convention, Op};
use crate::mir::{self, Bank};
use crate::select::{self, Trace};
use crate::target::{Generation, Subtarget};
use crate::{parallel, print};

/// The settings that llc takes as flags.
#[derive(Clone, Debug)]
pub struct Config {
    pub target: Subtarget,
    /// Overrides the module's own triple. With neither, the triple is `amdgcn`.
    pub triple: Option<String>,
    /// Whether to choose instructions as `llc -global-isel` does.
    pub global_isel: bool,
    /// Whether to use `s_delay_alu` where the processor has it.
    pub delay_alu: bool,
    /// Whether to issue two operations as one where the processor can.
    pub dual_issue: bool,
}

impl Config {
    /// The settings of `llc -global-isel` with no other flag.
    pub fn new(target: Subtarget) -> Config {
        Config {
            target,
            triple: None,
            global_isel: true,
            delay_alu: true,
            dual_issue: true,
        }
    }
}

/// The operating system in a triple. Each moves the arguments of some calling conventions, and
/// those are refused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    None,
    Pal,
    Mesa,
    Hsa,
}

impl System {
    pub fn of(triple: &str) -> std::result::Result<System, String> {
        let is_blank = |part: &&str| ["", "unknown", "amd", "mesa"].contains(part);
        let named: Vec<&str> = triple
            .split('-')
            .skip(1)
            .filter(|part| !is_blank(part))
            .collect();
        let system = match named[..] {
            [] => Some(System::None),
            ["amdpal"] => Some(System::Pal),
            ["mesa3d"] => Some(System::Mesa),
            ["amdhsa"] => Some(System::Hsa),
            _ => None,
        };
        let system = system.filter(|_| triple::is_amdgpu(triple));
        system.ok_or_else(|| format!("unsupported triple '{triple}'; use amdgcn"))
    }

    fn allows(self, convention: Convention, target: &Subtarget) -> bool {
        match self {
            System::None => true,
            System::Pal => convention != Convention::Kernel,
            System::Mesa => convention == Convention::Default,
            System::Hsa => convention == Convention::Default && target.since(Generation::Gfx8),
        }
    }
}

/// Compiles a module of LLVM IR to assembly.
pub fn compile(source: &[u8], config: &Config) -> Result<String> {
    compile_watched(source, config, &AtomicBool::new(false), None)
}

/// Receives a function's name, the name of a stage, and the code after it.
pub type Listener<'a> = &'a mut dyn FnMut(&str, &str, &dyn Display);

/// As [`compile`], but fails soon after `stop` is set.
pub fn compile_watched(
    source: &[u8],
    config: &Config,
    stop: &AtomicBool,
    listener: Option<Listener<'_>>,
) -> Result<String> {
    let module = ir::parse(source)?;
    let triple = config
        .triple
        .as_deref()
        .or(module.triple.as_deref())
        .unwrap_or("amdgcn");
    let system = System::of(triple).map_err(|message| Error::new(Location::START, message))?;
    let named = triple::processor(triple).filter(|name| !name.ends_with("-generic"));
    if let Some(other) = named.filter(|name| name != config.target.name) {
        let message = format!(
            "the triple {triple} is for {other}, not {}",
            config.target.name
        );
        return Err(Error::new(Location::START, message));
    }
    let functions = &module.functions;
    let text_of = |number: usize, trace: Trace<'_>| {
        let function = &functions[number];
        if stop.load(Ordering::Relaxed) {
            return Err(Error::new(function.location, "interrupted"));
        }
        check(function, system, triple, &config.target)?;
        let code = generate(function, config, trace)?;
        Ok(print::function(function, number, &code, &config.target))
    };
    let texts = match listener {
        Some(listener) => {
            let traced = |number: usize| {
                text_of(number, &mut |stage, code| {
                    listener(&functions[number].name, stage, code)
                })
            };
            (0..functions.len())
                .map(traced)
                .collect::<Result<Vec<_>>>()?
        }
        None => {
            let costs: Vec<u64> = functions.iter().map(estimated_cost).collect();
            parallel::try_map(&costs, |number| text_of(number, &mut |_, _| {}))?
        }
    };
    Ok(texts.concat() + print::MODULE_END)
}

/// Estimates the time to compile `function`, in microseconds. A product of wide numbers takes a
/// multiply for each pair of words.
fn estimated_cost(function: &ir::Function) -> u64 {
    let cost = |inst: &ir::Instruction| {
        let words = u64::from(inst.ty.bits().div_ceil(32));
        words
            * if inst.op == Op::Binary(BinaryOp::Mul) {
                4 * words
            } else {
                2
            }
    };
    10 + function.body.iter().map(cost).sum::<u64>()
}

fn check(function: &ir::Function, system: System, triple: &str, target: &Subtarget) -> Result<()> {
    let message = if !system.allows(function.convention, target) {
        format!(
            "unsupported calling convention for {triple} on {}; use the triple amdgcn",
            target.name
        )
    } else if let Some(message) = function.attributes().find_map(|it| refusal(it, target)) {
        message
    } else {
        return Ok(());
    };
    Err(Error::new(function.location, message))
}

/// Why `attribute` is refused, if it would change the code.
fn refusal(ir::Attribute { name, value }: &ir::Attribute, target: &Subtarget) -> Option<String> {
    let disagreement = |setting| {
        format!(
            "{setting} in \"{name}\" does not agree with the flags, which are for {}",
            target.name
        )
    };
    match name.as_str() {
        "target-cpu" => (value != target.name).then(|| disagreement(value.as_str())),
        "target-features" => {
            let mut settings = value.split(',');
            settings
                .find(|setting| target.with_setting(setting) != Some(*target))
                .map(disagreement)
        }
        // These only promise that an input is unused.
        _ if name.starts_with("amdgpu-no-") => None,
        _ => (name.starts_with("amdgpu-") || name == "InitialPSInputAddr")
            .then(|| format!("unsupported attribute \"{name}\"")),
    }
}

fn generate(function: &ir::Function, config: &Config, trace: Trace<'_>) -> Result<mir::Function> {
    let options = select::Options {
        target: config.target,
        global_isel: config.global_isel,
    };
    let mut attempt = |frugal: bool| {
        let mut code = select::compile(function, &options, trace)?;
        let context = Context::new(config, function, &code, frugal);
        Ok(backend::finish(&mut code, &context, trace).map(|()| code))
    };
    let outcome = match attempt(false)? {
        Err(_) => attempt(true)?,
        fitted => fitted,
    };
    outcome.map_err(|OutOfRegisters(bank)| {
        let kind = if bank == Bank::Sgpr {
            "scalar"
        } else {
            "vector"
        };
        let name = &function.name;
        let message =
            format!("@{name} needs more {kind} registers than are free; spilling is unsupported");
        Error::new(function.location, message)
    })
}
