//! The page. A page that is opened from disk may not read the pixels of the image files beside it, so pictures reach it
//! as scripts: those of the first failures within it, and the rest from files that it loads when they are shown.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::pictures::read_picture;
use super::printable::printable;
use super::{CaseResult, Check, Report};
use crate::Error;

/// So much keeps the page quick to open, and in most runs whole by itself.
const EMBEDDED_BYTES: usize = 4 << 20;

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
    let cases = report.worst_first();
    let mut embedded = String::new();
    for file in cases.iter().flat_map(|case| &case.checks).flat_map(Check::files).filter(|file| file.ends_with(".png"))
    {
        let Some(bytes) = read_picture(folder, file)? else { continue };
        let script = format!("pictureArrived({}, \"{}\");", in_script(&json!(file)), BASE64_STANDARD.encode(bytes));
        if embedded.len() + script.len() <= EMBEDDED_BYTES {
            embedded += &format!("<script>{script}</script>\n");
        } else {
            write_beside(&format!("{file}.js"), script.as_bytes())?;
        }
    }
    let notes = Vec::from_iter(report.notes().iter().chain(&report.coverage.warnings).map(|note| printable(note)));
    let is_of_truth = cases.iter().any(|case| case.departure.is_some());
    let totals = if is_of_truth { "The rasterizer against the truth".into() } else { report.totals() };
    let data =
        json!({ "totals": totals, "coverage": notes.join("\n"), "cases": Vec::from_iter(cases.into_iter().map(case)) });
    Ok(format!(
        "{}<style>\n{}</style>\n<script>\nconst report = {};\n{}{}{}</script>\n{embedded}",
        include_str!("page/page.html"),
        include_str!("page/page.css"),
        in_script(&data),
        include_str!("page/pictures.js"),
        include_str!("page/viewer.js"),
        include_str!("page/cases.js"),
    ))
}

fn case(case: &CaseResult) -> Value {
    let with_pictures = Vec::from_iter(case.checks.iter().filter(|check| check.files().next().is_some()));
    let worst = case.verdict.as_ref().and_then(|verdict| verdict.worst);
    let facts =
        Vec::from_iter(case.facts().iter().map(|fact| json!({ "label": fact.label, "text": printable(&fact.text) })));
    let warnings = Vec::from_iter(case.warnings.iter().map(|warning| printable(warning)));
    // `truth` judges nothing.
    let status = if case.departure.is_some() { json!("measured") } else { json!(case.status) };
    json!({ "title": printable(&case.title()), "status": status, "facts": facts, "warnings": warnings, "checks": with_pictures, "worst": worst, "shows_truth": case.departure.is_some() })
}

/// JSON that cannot end the script that it stands in.
fn in_script(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026")
}
