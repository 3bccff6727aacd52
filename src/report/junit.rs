//! JUnit XML: a suite for each path, so that a check that was skipped shows as skipped.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::printable::printable;
use super::{CaseResult, Check, Report, ShaderTestResult, Status};
use crate::paths::{from_here, with_slashes};

pub const FILE: &str = "junit.xml";
/// The suite of what belongs to neither path.
const INPUT: &str = "input";

/// Whether a text starts as every document does.
pub fn is_document(text: &str) -> bool {
    text.lines().nth(1).is_some_and(|line| line.starts_with("<testsuites name=\"diptych\""))
}

/// `folder` is the one that holds the pictures.
pub fn document(report: &Report, folder: &Path) -> io::Result<String> {
    let folder = from_here(folder);
    let mut suites = BTreeMap::new();
    let mut add = |suite: &str, mut test: TestCase| {
        test.set_classname(xml_text(&format!("diptych.{suite}")));
        suites.entry(suite.to_owned()).or_insert_with(|| TestSuite::new(xml_text(suite))).add_test_case(test);
    };
    for case in &report.cases {
        let unchecked = [Check::new(INPUT, case.status, case.error.clone())];
        for check in if case.error.is_some() { &unchecked[..] } else { &case.checks } {
            add(&check.path, test(case, check, &folder));
            check.shader_tests.iter().for_each(|test| add(&check.path, shader_test(case, test)));
        }
    }
    report.not_run.iter().for_each(|name| add(INPUT, skipped(name, "it was not run")));
    let skipped_cases = &report.coverage.skipped_cases;
    skipped_cases.iter().for_each(|name| add(INPUT, skipped(name, "its inputs have not changed")));
    // Jenkins aborts on a file without any test.
    if report.cases.is_empty() && skipped_cases.is_empty() {
        add(INPUT, skipped("no case", &report.totals()));
    }
    let warnings = report.coverage.warnings.iter().map(|warning| format!("warning: {warning}"));
    if let Some((first, notes)) = suites.values_mut().next().zip(lines(warnings.chain(report.notes()))) {
        first.set_system_err(notes);
    }
    for suite in suites.values_mut() {
        suite.set_time(suite.test_cases.iter().filter_map(|test| test.time).sum());
    }
    quick_junit::Report::new("diptych").add_test_suites(suites.into_values()).to_string().map_err(io::Error::other)
}

fn test(case: &CaseResult, check: &Check, folder: &Path) -> TestCase {
    let mut test = TestCase::new(xml_text(&case.title()), status(case, check));
    test.set_time(check.time);
    test.extra.insert("file".into(), xml_text(case.file()).into());
    // GitLab shows the first attachment, and Jenkins all of them.
    let pictures = [&check.difference, &check.actual, &check.expected].into_iter().flatten();
    let attachments = pictures.map(|file| format!("[[ATTACHMENT|{}]]\n", xml_text(&with_slashes(&folder.join(file)))));
    test.system_out = attachments.reduce(|all, next| all + &next).map(Into::into);
    test.system_err = lines(case.warnings.iter().map(|warning| format!("warning: {warning}"))).map(Into::into);
    test
}

fn shader_test(case: &CaseResult, test: &ShaderTestResult) -> TestCase {
    let name = format!("{}::{}", case.title(), test.name);
    let message = test.message.as_deref().unwrap_or_default();
    let mut status = match test.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Skipped => return skipped(&name, message),
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    status.set_message(xml_text(&format!("{}: {message}", test.location)));
    status.set_description(lines(test.variables.iter().cloned()).unwrap_or_default());
    TestCase::new(xml_text(&name), status)
}

fn skipped(name: &str, reason: &str) -> TestCase {
    let mut status = TestCaseStatus::skipped();
    status.set_message(xml_text(reason));
    TestCase::new(xml_text(name), status)
}

fn lines(lines: impl Iterator<Item = String>) -> Option<String> {
    lines.map(|line| xml_text(&line)).reduce(|all, next| format!("{all}\n{next}"))
}

/// XML has no way to spell two of Unicode's characters, and a CI server would publish the file of any attachment.
fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}").replace("[[ATTACHMENT", "[\\u{5b}ATTACHMENT")
}

fn status(case: &CaseResult, check: &Check) -> TestCaseStatus {
    let mut status = match check.status {
        Status::Passed => return TestCaseStatus::success(),
        Status::Skipped => TestCaseStatus::skipped(),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let verdict = case.verdict.as_ref().filter(|_| check.status != Status::Skipped).map(|verdict| &verdict.summary);
    status.set_message(xml_text(verdict.or(check.message.as_ref()).map_or("", String::as_str)));
    if check.status != Status::Skipped {
        let lines = Vec::from_iter(case.facts().iter().map(|fact| xml_text(&format!("{}: {}", fact.label, fact.text))));
        status.set_description(lines.join("\n"));
    }
    status
}
