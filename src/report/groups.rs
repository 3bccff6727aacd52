//! Failures that have one cause, which are reviewed together.

use std::collections::HashMap;
use std::path::Path;

use assets::uploads::tidied;
use golden::Change;
use scene::settings::is_toml;
use serde::Serialize;

use super::{CaseResult, Cause, Report, SCREENSHOT, Status};
use crate::paths::{name_of, with_slashes};

/// Fewer are as quickly reviewed one by one.
const SMALLEST_GROUP: usize = 5;
const CHANGES_NAMED: usize = 3;

/// Cases with one cause, or without a cause one case.
#[derive(Debug, Serialize)]
pub struct Group {
    pub cause: Option<String>,
    /// Indices of the report's cases. The one that has changed most comes first.
    pub cases: Vec<usize>,
}

impl Report {
    /// Every case once, worst first.
    pub fn groups(&self) -> Vec<Group> {
        let causes = Vec::from_iter(self.cases.iter().map(cause));
        let mut members = HashMap::<_, Vec<_>>::new();
        for (index, cause) in causes.iter().enumerate().filter(|(_, cause)| !cause.is_empty()) {
            members.entry(cause).or_default().push(index);
        }
        members.retain(|_, cases| cases.len() >= SMALLEST_GROUP);
        let group_from = |index: usize| match members.get(&causes[index]) {
            None => Some(Group { cause: None, cases: vec![index] }),
            Some(cases) if cases[0] != index => None,
            Some(cases) => {
                let flip = |&index: &usize| self.cases[index].mean_flip().unwrap_or(f64::INFINITY);
                let mut cases = cases.clone();
                cases.sort_by(|a, b| flip(b).total_cmp(&flip(a)));
                Some(Group { cause: Some(in_short(&causes[index])), cases })
            }
        };
        let mut groups = Vec::from_iter((0..self.cases.len()).filter_map(group_from));
        groups.sort_by_key(|group| std::cmp::Reverse(self.cases[group.cases[0]].status));
        groups
    }
}

/// It is empty for a case that has nothing in common with another.
fn cause(case: &CaseResult) -> Vec<String> {
    match (case.status, &case.verdict) {
        (Status::Missing, _) => vec!["there is no golden yet".into()],
        (Status::Orphaned, _) => vec!["no case owns the golden".into()],
        (Status::Failed | Status::Outdated, Some(verdict)) if verdict.cause == Cause::InputChanged => {
            case.changes.iter().filter_map(|change| as_others_have_it(change, case.file().as_ref())).collect()
        }
        (Status::Failed | Status::Outdated, Some(verdict)) => vec![verdict.summary.clone()],
        (Status::Failed, None)
            if case.checks.iter().any(|check| check.path == SCREENSHOT && check.actual.is_some()) =>
        {
            vec!["the screenshots have changed".into()]
        }
        _ => Vec::new(),
    }
}

/// A file is named from the working folder, not from the case's. An edit of the scene file shows in its settings.
fn as_others_have_it(change: &Change, input: &Path) -> Option<String> {
    let Change { name, detail, .. } = change;
    if change.is_of_setting() {
        return Some(format!("{name} {detail}"));
    }
    let path = tidied(&input.with_file_name(name));
    let is_scene_file = *name == name_of(input) && is_toml(&crate::AssetId::new(name));
    (!is_scene_file).then(|| format!("{} {detail}", with_slashes(&path)))
}

fn in_short(changes: &[String]) -> String {
    let (named, rest) = changes.split_at(changes.len().min(CHANGES_NAMED));
    let more = (!rest.is_empty()).then(|| format!("and {} more", rest.len()));
    Vec::from_iter(named.iter().cloned().chain(more)).join("; ")
}
