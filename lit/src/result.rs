//! What came of a test.

/// A verdict. The order is that of the summary.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ResultCode {
    Excluded,
    Skipped,
    Unsupported,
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CustomCode {
    /// Its place among the codes, in order of definition.
    pub rank: usize,
    pub name: String,
    pub label: String,
    pub is_failure: bool,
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
    /// Things the user should hear of whatever the verdict, such as a leaked process.
    pub warnings: Vec<String>,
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
        }
    }
}
