//! Works out what a function was compiled for, from llc's command line and the IR.

use rlit_ir::Function;
use rlit_tool::triple;

use crate::call::Subtarget;

/// The options whose value may be the next argument.
const WITH_VALUE: &[&str] = &["-mtriple", "-march", "-mcpu", "-mattr", "-o"];

impl Subtarget {
    /// Reads llc's `arguments`, for a module with this triple. `None` for any target but AMDGPU.
    pub fn of_llc(arguments: &[impl AsRef<str>], module_triple: Option<&str>) -> Option<Subtarget> {
        let mut subtarget = Subtarget {
            triple: module_triple.unwrap_or_default().into(),
            ..Subtarget::default()
        };
        let mut architecture = None;
        let mut words = arguments.iter().map(AsRef::as_ref);
        while let Some(word) = words.next() {
            let option = if word.starts_with("--") {
                &word[1..]
            } else {
                word
            };
            let (name, value) = match option.split_once('=') {
                None if WITH_VALUE.contains(&option) => (option, words.next().unwrap_or_default()),
                split => split.unwrap_or((option, "")),
            };
            match name {
                "-mtriple" => subtarget.triple = value.into(),
                "-march" => architecture = Some(value),
                "-mcpu" => subtarget.cpu = value.into(),
                "-mattr" => subtarget.features = joined(&subtarget.features, value),
                "-o" | "-" => {}
                _ if name.starts_with('-') => subtarget.options.push(option.into()),
                _ => {}
            }
        }
        if let Some(architecture) = architecture {
            let rest = subtarget
                .triple
                .find('-')
                .map_or("", |dash| &subtarget.triple[dash..]);
            subtarget.triple = format!("{architecture}{rest}");
        }
        if subtarget.cpu.is_empty() {
            subtarget.cpu = triple::processor(&subtarget.triple).unwrap_or_default();
        }
        triple::is_amdgpu(&subtarget.triple).then_some(subtarget)
    }

    /// As in llc, a function's own processor wins, and its features come before those of `-mattr`.
    pub(crate) fn for_function(&self, function: &Function) -> Subtarget {
        Subtarget {
            cpu: function.attribute("target-cpu").unwrap_or(&self.cpu).into(),
            features: joined(
                function.attribute("target-features").unwrap_or_default(),
                &self.features,
            ),
            ..self.clone()
        }
    }
}

fn joined(first: &str, second: &str) -> String {
    format!("{first},{second}").trim_matches(',').into()
}
