//! JUnit XML: a suite for each path, so that a check that was skipped shows as skipped.

use std::collections::BTreeMap;
use std::io;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::text::printable;
use super::{CaseResult, Check, Report, Status};

pub const FILE: &str = "junit.xml";

pub fn document(report: &Report) -> io::Result<String> {
    let mut suites = BTreeMap::new();
    for case in &report.cases {
        let broken = [Check::new("input", Status::Error, case.error.clone())];
        for check in if case.status == Status::Error { &broken[..] } else { &case.checks } {
            let mut test = TestCase::new(xml_text(&case.title()), status(case, check));
            test.set_classname(xml_text(&format!("diptych.{}", check.path)));
            suites
                .entry(check.path.clone())
                .or_insert_with(|| TestSuite::new(xml_text(&check.path)))
                .add_test_case(test);
        }
    }
    quick_junit::Report::new("diptych").add_test_suites(suites.into_values()).to_string().map_err(io::Error::other)
}

/// XML has no way to spell these two characters.
fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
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
