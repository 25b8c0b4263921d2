//! A test's verdict and log.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

/// A verdict. The order is that of the summary.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ResultCode {
    Excluded,
    Skipped,
    Unsupported,
    /// `--affected` skipped all its lines.
    Unaffected,
    Pass,
    FlakyPass,
    Fixed,
    XFail,
    Unresolved,
    Timeout,
    Fail,
    XPass,
    /// One that a Python test format defines.
    Custom(Box<CustomCode>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct CustomCode {
    /// Its place among the codes, in order of definition.
    pub rank: usize,
    pub name: String,
    pub label: String,
    pub is_failure: bool,
}

impl From<CustomCode> for ResultCode {
    /// Converts to the standard code of that name, if there is one.
    fn from(code: CustomCode) -> Self {
        use ResultCode::*;
        let successes = [
            Excluded,
            Skipped,
            Unsupported,
            Pass,
            FlakyPass,
            Fixed,
            XFail,
        ];
        let mut standard = successes
            .into_iter()
            .chain([Unresolved, Timeout, Fail, XPass]);
        (standard.find(|known| known.name() == code.name)).unwrap_or_else(|| Custom(Box::new(code)))
    }
}

impl ResultCode {
    /// The word on a result line, such as `XFAIL`.
    pub fn name(&self) -> &str {
        self.row().0
    }

    /// The words in the summary, such as `Expectedly Failed`.
    pub fn label(&self) -> &str {
        self.row().1
    }

    pub fn is_failure(&self) -> bool {
        self.row().2
    }

    fn row(&self) -> (&str, &str, bool) {
        match self {
            Self::Excluded => ("EXCLUDED", "Excluded", false),
            Self::Skipped => ("SKIPPED", "Skipped", false),
            Self::Unsupported => ("UNSUPPORTED", "Unsupported", false),
            Self::Unaffected => ("UNAFFECTED", "Unaffected", false),
            Self::Pass => ("PASS", "Passed", false),
            Self::FlakyPass => ("FLAKYPASS", "Passed With Retry", false),
            Self::Fixed => ("FIXED", "Passed After Update", false),
            Self::XFail => ("XFAIL", "Expectedly Failed", false),
            Self::Unresolved => ("UNRESOLVED", "Unresolved", true),
            Self::Timeout => ("TIMEOUT", "Timed Out", true),
            Self::Fail => ("FAIL", "Failed", true),
            Self::XPass => ("XPASS", "Unexpectedly Passed", true),
            Self::Custom(code) => (&code.name, &code.label, code.is_failure),
        }
    }
}

/// A test's final verdict, with `XFAIL:` applied, and its log.
#[derive(Clone, Debug)]
pub struct TestResult {
    pub code: ResultCode,
    /// What `-v` shows between the rows of stars.
    pub output: String,
    /// How often the test ran, and how often it was allowed to.
    pub attempts: u32,
    pub max_attempts: u32,
    /// The `REQUIRES:` expressions that made the test unsupported.
    pub missing_features: Vec<String>,
    /// Warnings to show whatever the verdict, such as for a leaked process.
    pub warnings: Vec<String>,
    pub details: Option<Box<Details>>,
}

/// What only a Python format reports.
#[derive(Clone, Debug, Default)]
pub struct Details {
    pub metrics: BTreeMap<String, Metric>,
    /// Parts of the test that the reports list beside it, such as the benchmarks in one program.
    pub micro_results: Vec<Part>,
    /// For a GoogleTest shard, the cases that take its place in the summary and the reports.
    pub cases: Option<Vec<Part>>,
    /// What lit's updaters said after each attempt.
    pub updates: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Metric {
    /// As the console shows it.
    pub text: String,
    pub data: serde_json::Value,
}

/// A micro-result or a GoogleTest case within a test's result.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub result: TestResult,
    pub elapsed: Option<Duration>,
}

impl TestResult {
    pub fn new(code: ResultCode, output: impl Into<String>) -> Self {
        Self {
            code,
            output: output.into(),
            attempts: 1,
            max_attempts: 1,
            missing_features: Vec::new(),
            warnings: Vec::new(),
            details: None,
        }
    }
}
