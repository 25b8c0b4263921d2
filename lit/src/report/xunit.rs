//! JUnit XML, laid out as lit's is.

use std::io::{self, Write};

use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::BytesCData;

use super::files::Report;
use super::{Logs, Record, Verdict};
use crate::result::ResultCode;

type Xml<'a> = Writer<&'a mut dyn Write>;

pub fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut records = report.records.clone();
    records.sort_by(|a, b| a.test.cmp_by_suite(&b.test));
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    let mut xml = Writer::new(out);
    let root = xml.create_element("testsuites");
    let root = root.with_attribute(("time", &*seconds(report.elapsed)));
    root.write_inner_content(|xml| {
        let mut suites = records.chunk_by(|a, b| a.test.is_in_suite_of(&b.test));
        suites.try_for_each(|suite| write_suite(suite, report.logs, line(xml, "")?))?;
        line(xml, "").map(drop)
    })?;
    line(&mut xml, "").map(drop)
}

fn write_suite(records: &[&Record], logs: &Logs, xml: &mut Xml<'_>) -> io::Result<()> {
    let name = legal(&records[0].test.suite.name).replace('.', "-");
    let verdicts = || records.iter().map(|record| &record.verdict);
    let failures = verdicts().filter(|v| v.code.is_failure()).count();
    let skipped = verdicts().filter_map(skip_reason).count();
    let suite = xml.create_element("testsuite").with_attributes([
        ("name", &*name),
        ("tests", &records.len().to_string()),
        ("failures", &failures.to_string()),
        ("skipped", &skipped.to_string()),
        ("time", &seconds(verdicts().map(Verdict::elapsed).sum())),
    ]);
    suite.write_inner_content(|xml| {
        (records.iter()).try_for_each(|record| write_case(record, &name, logs, line(xml, "")?))?;
        line(xml, "").map(drop)
    })?;
    Ok(())
}

fn write_case(record: &Record, suite: &str, logs: &Logs, xml: &mut Xml<'_>) -> io::Result<()> {
    let (path, verdict) = (
        legal(&record.test.path_in_suite.to_string_lossy()),
        &record.verdict,
    );
    let (folder, name) = path.rsplit_once('/').unwrap_or((suite, &path));
    let case = xml.create_element("testcase").with_attributes([
        (
            "classname",
            &*format!("{suite}.{}", folder.replace('.', "_")),
        ),
        ("name", name),
        ("time", &seconds(verdict.elapsed())),
    ]);
    let log_element = match verdict.code {
        ref code if code.is_failure() => Some("failure"),
        // The log has the attempts that failed.
        ResultCode::FlakyPass => Some("system-out"),
        _ => None,
    };
    let reason = skip_reason(verdict);
    if log_element.is_none() && reason.is_none() {
        return case.write_empty().map(drop);
    }
    case.write_inner_content(|xml| {
        let child = line(xml, "  ")?.create_element(log_element.unwrap_or("skipped"));
        match reason {
            Some(reason) => child
                .with_attribute(("message", &*legal(&reason)))
                .write_empty(),
            None => child.write_inner_content(|xml| write_log(&logs.read(verdict.log), xml)),
        }?;
        line(xml, "").map(drop)
    })?;
    Ok(())
}

fn write_log(log: &str, xml: &mut Xml<'_>) -> io::Result<()> {
    BytesCData::escaped(&legal(log))
        .try_for_each(|section| xml.write_event(quick_xml::events::Event::CData(section)))
}

fn skip_reason(verdict: &Verdict) -> Option<String> {
    Some(match (&verdict.code, &*verdict.missing_features) {
        (ResultCode::Excluded, _) => "Test not selected (--filter, --max-tests)".into(),
        (ResultCode::Unaffected, _) => "Unaffected since it last passed (--affected)".into(),
        (ResultCode::Skipped, _) => "User interrupt".into(),
        (ResultCode::Unsupported, []) => "Unsupported configuration".into(),
        (ResultCode::Unsupported, missing) => {
            format!("Missing required feature(s): {}", missing.join(", "))
        }
        _ => return None,
    })
}

/// Starts a new line.
fn line<'x, 'w>(xml: &'x mut Xml<'w>, indent: &str) -> io::Result<&'x mut Xml<'w>> {
    write!(xml.get_mut(), "\n{indent}")?;
    Ok(xml)
}

fn seconds(time: Duration) -> String {
    format!("{:.2}", time.as_secs_f64())
}

/// Drops the characters that XML cannot hold, escaped or not.
fn legal(text: &str) -> String {
    let allowed = |c: &char| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
    text.chars().filter(allowed).collect()
}
