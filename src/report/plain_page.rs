//! What the page shows where it may run no script, as on a CI host with a strict content security policy.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::markdown::escaped;
use super::text::Fact;
use super::{CaseResult, Check, Report, Status};

/// Without scripts, a browser loads every picture at once.
const PICTURED_CASES: usize = 100;
const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn section(report: &Report) -> String {
    let cases = report.groups().into_iter().flat_map(|group| group.cases).map(|index| &report.cases[index]);
    let shown = cases.filter(|case| case.status != Status::Passed || case.departure.is_some());
    format!(
        "<div id=\"plain\" role=\"main\">\n<h1>{}</h1>\n<p>This page may run no script here. To compare pictures and \
         decide, download its folder and open it, or run <code>diptych review --open</code> on that.</p>\n{}</div>\n",
        escaped(&report.totals()),
        String::from_iter(shown.enumerate().map(|(rank, own)| case(own, rank < PICTURED_CASES))),
    )
}

fn case(case: &CaseResult, is_pictured: bool) -> String {
    let item = |Fact { label, text }| format!("<li>{}: {}</li>", escaped(&label), escaped(&text));
    format!(
        "<h2>{} {}</h2>\n<ul>{}</ul>\n<p>{}</p>\n",
        case.status.word(),
        escaped(&case.title()),
        String::from_iter(case.facts().into_iter().map(item)),
        String::from_iter(case.checks.iter().map(|check| pictures(check, is_pictured))),
    )
}

/// Links to them, which may show them too.
fn pictures(check: &Check, is_pictured: bool) -> String {
    let named = [("golden", &check.expected), ("actual", &check.actual), ("difference", &check.difference)];
    let link = |(kind, file): (&str, &Option<String>)| {
        let file = file.as_ref()?;
        let address = format!("./{}", utf8_percent_encode(file, IN_A_PATH));
        let label = escaped(&format!("{} {kind}", check.path));
        let image = format!("<img src=\"{address}\" alt=\"{label}\" title=\"{label}\" width=\"320\" loading=\"lazy\">");
        Some(format!(
            "<a href=\"{address}\">{}</a> ",
            if is_pictured && file.ends_with(".png") { image } else { label }
        ))
    };
    named.into_iter().filter_map(link).collect()
}
