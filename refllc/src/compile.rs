//! The whole compiler, from text to text.

use crate::backend::{self, Context, OutOfRegisters};
use crate::error::{Error, Location, Result};
use crate::ir::{self, Convention};
use crate::mir::Bank;
use crate::print::Assembly;
use crate::select::{self, Trace};
use crate::target::{Generation, Subtarget};

/// What llc's flags decide.
#[derive(Clone, Debug)]
pub struct Config {
    pub target: Subtarget,
    /// Stands in for the module's own triple. With neither, the triple is `amdgcn`.
    pub triple: Option<String>,
    /// Whether to choose instructions as `llc -global-isel` does.
    pub global_isel: bool,
    /// Whether to use `s_delay_alu` where the processor has it.
    pub delay_alu: bool,
    /// Whether to issue two operations as one where the processor can.
    pub dual_issue: bool,
}

impl Config {
    /// As `llc -global-isel` with no other flag.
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

/// The operating system in a triple. It decides how kernels get their arguments, and little else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    None,
    Graphics,
    Hsa,
}

impl System {
    pub fn of(triple: &str) -> std::result::Result<System, String> {
        let parts: Vec<&str> = triple.split('-').collect();
        let is_blank = |part: &&str| ["", "unknown", "amd", "mesa"].contains(part);
        let named: Vec<&str> = parts
            .iter()
            .copied()
            .filter(|part| !is_blank(part))
            .collect();
        match named[..] {
            ["amdgcn"] => Ok(System::None),
            ["amdgcn", "amdpal" | "mesa3d"] => Ok(System::Graphics),
            ["amdgcn", "amdhsa"] => Ok(System::Hsa),
            _ => Err(format!("unsupported triple '{triple}'; use amdgcn")),
        }
    }

    fn allows(self, convention: Convention, target: &Subtarget) -> bool {
        match self {
            System::None => true,
            System::Graphics => convention != Convention::Kernel,
            System::Hsa => convention == Convention::Default && target.since(Generation::Gfx8),
        }
    }
}

/// Compiles a module of LLVM IR to assembly.
pub fn compile(source: &[u8], config: &Config) -> Result<String> {
    let module = ir::parse(source)?;
    let mut compiler = Compiler::new(&module, config)?;
    module
        .functions
        .iter()
        .try_for_each(|function| compiler.add(function, &mut |_, _| {}))?;
    Ok(compiler.finish())
}

/// Compiles a module a function at a time.
pub struct Compiler<'a> {
    config: &'a Config,
    triple: &'a str,
    system: System,
    assembly: Assembly<'a>,
}

impl<'a> Compiler<'a> {
    pub fn new(module: &'a ir::Module, config: &'a Config) -> Result<Compiler<'a>> {
        let triple = config
            .triple
            .as_deref()
            .or(module.triple.as_deref())
            .unwrap_or("amdgcn");
        let system = System::of(triple).map_err(|message| Error::new(Location::START, message))?;
        Ok(Compiler {
            config,
            triple,
            system,
            assembly: Assembly::new(&config.target),
        })
    }

    /// Shows `trace` the function after each stage.
    pub fn add(&mut self, function: &ir::Function, trace: Trace<'_>) -> Result<()> {
        let config = self.config;
        self.check(function)?;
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
        let code = outcome.map_err(|OutOfRegisters(bank)| {
            let kind = if bank == Bank::Sgpr { "scalar" } else { "vector" };
            let name = &function.name;
            let message = format!("@{name} needs more {kind} registers than it can have, and spilling is not supported");
            Error::new(function.location, message)
        })?;
        self.assembly.add(function, &code);
        Ok(())
    }

    pub fn finish(self) -> String {
        self.assembly.finish()
    }

    fn check(&self, function: &ir::Function) -> Result<()> {
        // Those that start `amdgpu-no-` only promise that an input is unused.
        let tunes_code =
            |key: &&String| key.starts_with("amdgpu-") && !key.starts_with("amdgpu-no-");
        let message = if !self.system.allows(function.convention, &self.config.target) {
            format!(
                "unsupported calling convention for {} on {}; use the triple amdgcn",
                self.triple, self.config.target.name
            )
        } else if let Some(key) = function
            .attributes
            .iter()
            .map(|pair| &pair.0)
            .find(tunes_code)
        {
            format!("unsupported attribute \"{key}\"")
        } else {
            return Ok(());
        };
        Err(Error::new(function.location, message))
    }
}
