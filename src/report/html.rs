//! The page. A page that is opened from disk may not read the pixels of the image files beside it, so pictures reach it
//! as scripts: those of the first failures within it, and the rest from files that it loads when they are shown.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use golden::{difference_legend, heat_legend};
use serde_json::{Value, json};

use super::pictures::{read_picture, rejected_name};
use super::printable::printable;
use super::{CaseResult, Check, IMAGE, Report, Status, plain_page};
use crate::Error;

/// So much keeps the page quick to open, and in most runs whole by itself.
const EMBEDDED_BYTES: usize = 4 << 20;

/// Each comes after those that it imports.
const MODULES: [&str; 14] = [
    include_str!("page/dom.js"),
    include_str!("page/png.js"),
    include_str!("page/pictures.js"),
    include_str!("page/links.js"),
    include_str!("page/decisions.js"),
    include_str!("page/details.js"),
    include_str!("page/list.js"),
    include_str!("page/sheet.js"),
    include_str!("page/panes.js"),
    include_str!("page/viewer.js"),
    include_str!("page/gestures.js"),
    include_str!("page/footer.js"),
    include_str!("page/place.js"),
    include_str!("page/main.js"),
];

/// Whether a text starts as every page does.
pub fn is_page(text: &str) -> bool {
    text.starts_with("<!doctype html>") && text.lines().nth(4) == Some("<title>Diptych</title>")
}

/// `write_beside` stores a picture that is too much to embed, under a name in `folder`.
pub fn page(
    report: &Report,
    folder: &Path,
    mut write_beside: impl FnMut(&str, &[u8]) -> Result<(), Error>,
) -> Result<String, Error> {
    let mut embedded = String::new();
    let cases = report.groups().into_iter().flat_map(|group| group.cases);
    for file in cases.flat_map(|index| &report.cases[index].checks).flat_map(Check::files) {
        let Some(script) = picture_script(folder, file)? else { continue };
        if embedded.len() + script.len() <= EMBEDDED_BYTES {
            embedded += &format!("<script>{script}</script>\n");
        } else {
            write_beside(&format!("{file}.js"), script.as_bytes())?;
        }
    }
    Ok(application(report, Value::Null) + &plain_page::section(report) + &embedded)
}

/// The page without its pictures. `served` is what has been decided, by the index of the case, if a server decides.
pub fn application(report: &Report, served: Value) -> String {
    let is_of_truth = report.cases.iter().any(|case| case.departure.is_some());
    let notes = Vec::from_iter(report.notes().iter().chain(&report.coverage.warnings).map(|note| printable(note)));
    let mut groups = report.groups();
    groups.iter_mut().for_each(|group| group.cause = group.cause.as_deref().map(printable));
    let data = json!({
        "id": report.id(),
        "totals": if is_of_truth { "The rasterizer against the truth".into() } else { report.totals() },
        "notes": notes,
        "cases": Vec::from_iter(report.cases.iter().map(case)),
        "groups": groups,
        "legends": { "difference": difference_legend(), "heat_map": heat_legend() },
        "served": served,
    });
    format!(
        "{}<style>\n{}</style>\n<script>\nconst encodedPictures = new Map();\nconst report = {};\n</script>\n\
         <script>\n(() => {{\n{}}})();\n</script>\n",
        include_str!("page/page.html"),
        include_str!("page/page.css"),
        in_script(&data),
        bundle(),
    )
}

/// The script that gives the page a picture, unless that has been removed or is one that no browser shows.
pub fn picture_script(folder: &Path, file: &str) -> Result<Option<String>, Error> {
    let bytes = match read_picture(folder, file)? {
        None if file.ends_with(".actual.png") => read_picture(folder, &rejected_name(file))?,
        bytes => bytes.filter(|_| file.ends_with(".png")),
    };
    let name = in_script(&json!(file));
    Ok(bytes.map(|bytes| format!("encodedPictures.set({name}, \"{}\");", BASE64_STANDARD.encode(bytes))))
}

/// A page from disk may not import modules either. So they share one scope, in which no name is declared twice.
/// Each import is one line, and renames nothing.
fn bundle() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    let lines = lines.map(|line| line.strip_prefix("export ").unwrap_or(line));
    ["\"use strict\";"].into_iter().chain(lines).flat_map(|line| [line, "\n"]).collect()
}

fn case(case: &CaseResult) -> Value {
    let facts = case.facts().into_iter().map(|fact| (fact.label, fact.text));
    let facts = facts.chain(case.warnings.iter().map(|warning| ("warning".into(), warning.clone())));
    let values = case.verdict.iter().flat_map(|verdict| &verdict.values);
    let is_of_a_golden = case.error.is_none() && case.checks.iter().all(|check| check.path != IMAGE);
    json!({
        "title": printable(&case.title()),
        // `truth` judges nothing.
        "status": if case.departure.is_some() { json!("measured") } else { json!(case.status) },
        "facts": Vec::from_iter(facts.map(|(label, text)| json!({ "label": label, "text": printable(&text) }))),
        "checks": Vec::from_iter(case.checks.iter().filter(|check| check.files().next().is_some())),
        "budget": case.checks.iter().find_map(|check| check.comparison.as_ref()?.budget),
        "values": Vec::from_iter(values.map(|value| printable(value))),
        "amount": case.amount(),
        "is_acceptable": case.for_review().is_ok(),
        "refusal": case.for_review().err().filter(|_| is_of_a_golden && case.status != Status::Passed).as_deref().map(printable),
        "shows_truth": case.departure.is_some(),
    })
}

/// JSON that cannot end the script that it stands in.
fn in_script(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026")
}
