//! A small C++ program that stands in for a compiler, with edits that can be made and taken back.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use crate::fixture::{Run, Suite};

const SOURCES: [(&str, &str); 2] = [
    ("main.cpp", include_str!("main.cpp")),
    ("library.cpp", include_str!("library.cpp")),
];

const PICK: &str = "\
#define PICK(name, a, b) JOIN(PICK_, EDIT_##name)(a, b)
#define JOIN(a, b) PASTE(a, b)
#define PASTE(a, b) a##b
#define PICK_0(a, b) a
#define PICK_1(a, b) b
";

/// How the program is built.
#[derive(Clone, Copy, Default)]
pub struct Build {
    pub compile: &'static str,
    pub link: &'static str,
    pub is_shared: bool,
}

pub const OPTIMISED: Build = Build {
    compile: "-O2",
    link: "",
    is_shared: false,
};

/// A suite whose `opt` is the program.
pub struct Compiler {
    pub suite: Suite,
    pub build: Build,
    cxx: PathBuf,
    made: BTreeSet<&'static str>,
}

/// The words that follow `marker` in `source`, outside comments and macros' definitions.
fn names_after(marker: &'static str, source: &'static str) -> impl Iterator<Item = &'static str> {
    let is_code = |line: &&str| !line.starts_with("//") && !line.starts_with("#define");
    let lines = source.lines().filter(is_code);
    let rests = lines.flat_map(move |line| line.split(marker).skip(1));
    rests.filter_map(|rest| rest.split([',', ')']).next())
}

pub fn edits() -> Vec<&'static str> {
    let names = SOURCES.iter().flat_map(|(_, s)| names_after("PICK(", s));
    BTreeSet::from_iter(names).into_iter().collect()
}

pub fn features() -> impl Iterator<Item = &'static str> {
    names_after("ROW(", SOURCES[0].1)
}

impl Compiler {
    pub fn with_gcc(build: Build) -> Option<Self> {
        Self::new(rlit_testkit::program("g++")?, build)
    }

    /// `None` where tools can't be traced.
    pub fn new(cxx: PathBuf, build: Build) -> Option<Self> {
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            return None;
        }
        let suite = Suite::new("path = ['bin']", &SOURCES);
        suite.write("bin/.keep", "");
        let compiler = Self {
            suite,
            build,
            cxx,
            made: BTreeSet::new(),
        };
        SOURCES.iter().for_each(|(name, _)| compiler.compile(name));
        compiler.link();
        Some(compiler)
    }

    /// Makes an edit, or takes it back, and builds the program again.
    pub fn toggle(&mut self, edit: &'static str) {
        if !self.made.remove(edit) {
            self.made.insert(edit);
        }
        let has_edit = |source| names_after("PICK(", source).any(|name| name == edit);
        let (name, _) = SOURCES.iter().find(|(_, s)| has_edit(s)).unwrap();
        self.compile(name);
        self.link();
    }

    fn compile(&self, name: &str) {
        let define = |edit| format!("#define EDIT_{edit} {}\n", self.made.contains(edit) as u8);
        let header = String::from_iter(edits().into_iter().map(define)) + PICK;
        self.suite.write("edits.h", header);
        let options = self.build.compile;
        self.cxx(&format!("-fPIC {options} -include edits.h -c {name}"));
    }

    pub fn link(&self) {
        let options = self.build.link;
        if self.build.is_shared {
            self.cxx("-shared library.o -o bin/libpart.so");
            self.cxx(&format!(
                "main.o -Lbin -lpart -Wl,-rpath,$ORIGIN {options} -o bin/opt"
            ));
        } else {
            self.cxx(&format!("main.o library.o {options} -o bin/opt"));
        }
        // A tool is kept warm only if the file system's clock says that it is older than the run.
        std::thread::sleep(Duration::from_millis(20));
    }

    pub fn cxx(&self, arguments: &str) {
        Run::of(&mut self.suite.command(&self.cxx, arguments)).exits(0);
    }

    /// Writes the test `FEATURE.t`, so that it passes with the program as it is.
    pub fn accept(&self, feature: &str) {
        let line = format!("RUN: echo {feature} 2 | opt | diff %S/Inputs/{feature} -\n");
        let mut shell = self.suite.command("sh", "-c");
        let output = Run::of(shell.arg(format!("echo {feature} 2 | bin/opt"))).stdout;
        self.suite.write(format!("{feature}.t"), line);
        self.suite.write(format!("Inputs/{feature}"), output);
    }
}
