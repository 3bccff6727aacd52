//! Results in words. Every report shows the same facts, each in its own markup.

use std::path::Path;

use golden::Spending;

use super::truth::{Departure, TruthVerdict, surface};
use super::{CaseResult, Check, Coverage, GPU, Owner, Report, Status};
use crate::paths::with_slashes;

const CHANGES_SHOWN: usize = 12;
const NAMES_SHOWN: usize = 5;

/// One line about a case.
pub struct Fact {
    pub label: String,
    /// It may quote names from the user's files.
    pub text: String,
}

/// A count with its noun, which is given in the singular.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Passed => "ok",
            Self::Outdated => "UPGRADE",
            Self::Orphaned => "ORPHAN",
            Self::Failed => "FAILED",
            Self::Missing => "MISSING",
            Self::Error => "ERROR",
        }
    }
}

impl Report {
    pub fn totals(&self) -> String {
        let counts = format!("{} passed, {} failed, {}", self.passed, self.failed, counted(self.errors, "error"));
        let shard = self.shard.map(|shard| format!(" in shard {}/{}", shard.index, shard.count));
        let besides = [
            (self.coverage.skipped_cases.len(), "case", " skipped"),
            (self.skipped_checks, "GPU check", " skipped"),
            (self.not_run.len(), "test", " not run"),
            (self.warnings().len(), "warning", ""),
        ];
        let besides = besides
            .into_iter()
            .filter(|(count, ..)| *count > 0)
            .map(|(count, noun, verb)| format!("; {}{verb}", counted(count, noun)));
        let identical = (self.gpu_checks > 0)
            .then(|| format!("; {} of {} identical", self.identical_checks, counted(self.gpu_checks, "GPU check")));
        let tests = self.cases.iter().flat_map(|case| &case.checks).flat_map(|check| &check.shader_tests);
        let ran = tests.clone().filter(|test| test.status != Status::Skipped).count();
        let passed = tests.filter(|test| test.status == Status::Passed).count();
        let tests = (ran > 0).then(|| format!("; {passed} of {} passed", counted(ran, "shader test")));
        [counts].into_iter().chain(shard).chain(tests).chain(identical).chain(besides).collect()
    }

    /// What was found and not tested, and the goldens whose records are behind.
    pub fn notes(&self) -> Vec<String> {
        let Coverage { uncovered_models, uncovered_shaders, excluded_models, unowned_pictures, .. } = &self.coverage;
        let is_behind = |case: &&CaseResult| {
            case.status == Status::Passed
                && !case.changes.is_empty()
                && case.checks.iter().all(|check| check.leeway().is_none())
        };
        let behind = Vec::from_iter(self.cases.iter().filter(is_behind).map(CaseResult::title));
        let lists = [
            (&self.coverage.skipped_cases, "case", "skipped as unchanged"),
            (uncovered_models, "model", "that no case covers"),
            (uncovered_shaders, "shader", "that no case names"),
            (excluded_models, "model", "that diptych.toml excludes"),
            (unowned_pictures, "picture", "among the goldens that no case checks"),
            (&behind, "case", "whose inputs have changed harmlessly, which `diptych bless` would record"),
        ];
        let note = |(names, noun, what): (&Vec<String>, &str, &str)| {
            let more = if names.len() > NAMES_SHOWN { ", ..." } else { "" };
            format!("{} {what}: {}{more}", counted(names.len(), noun), names[..names.len().min(NAMES_SHOWN)].join(", "))
        };
        lists.into_iter().filter(|(names, ..)| !names.is_empty()).map(note).collect()
    }
}

pub fn metrics(metrics: &golden::Metrics) -> String {
    let psnr = metrics.psnr.map_or("infinite".into(), |decibels| format!("{decibels:.1} dB"));
    format!("FLIP {:.4} (at most {:.2}), PSNR {psnr}, SSIM {:.4}", metrics.flip_mean, metrics.flip_max, metrics.ssim)
}

fn owner(owner: &Owner) -> String {
    let percent = |share: f64| if share < 0.005 { "under 1%".into() } else { format!("{:.0}%", 100.0 * share) };
    let surface = surface(&owner.object, owner.material.as_deref());
    format!("{} of the change: {surface} ({} of its pixels)", percent(owner.share), percent(owner.share_of_own))
}

impl CaseResult {
    /// Why it ended as it did, and what to do.
    pub fn facts(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        let mut add =
            |label: &str, text: Option<String>| facts.extend(text.map(|text| Fact { label: label.into(), text }));
        add("error", self.error.clone());
        add("verdict", self.verdict.as_ref().map(|verdict| verdict.summary.clone()));
        add("moved from", self.moved_from.clone());
        let inputs = Vec::from_iter(self.changes.iter().map(|change| format!("{} {}", change.name, change.detail)));
        for (label, lines) in [("file", &self.file_changes), ("input", &inputs)] {
            lines.iter().take(CHANGES_SHOWN).for_each(|line| add(label, Some(line.clone())));
            add(label, lines.len().checked_sub(CHANGES_SHOWN + 1).map(|more| format!("and {} more", more + 1)));
        }
        if let Some(verdict) = &self.verdict {
            add("first stage that differs", verdict.stage.clone());
            add("kind", verdict.kinds.iter().map(ToString::to_string).reduce(|kinds, kind| format!("{kinds}, {kind}")));
            verdict.owners.iter().for_each(|found| add("where", Some(owner(found))));
        }
        let of_truth =
            self.truth.iter().flat_map(TruthVerdict::lines).chain(self.departure.iter().flat_map(Departure::lines));
        of_truth.for_each(|(label, text)| add(label, Some(text)));
        for check in self.checks.iter().filter(|_| self.departure.is_none()) {
            let skipped = if check.status == Status::Skipped { "skipped, because " } else { "" };
            let measures = String::from_iter(check.metrics.iter().map(|found| format!("; {}", metrics(found))));
            let identity =
                check.identical.map_or("", |is_identical| if is_identical { "identical; " } else { "not identical; " });
            let plain = || if check.comparison.is_some() { "matches" } else { "passes" }.into();
            let message = check.message.clone().or_else(|| check.leeway()).unwrap_or_else(plain);
            add(&check.path, Some(format!("{skipped}{identity}{message}{measures}")));
            for test in check.shader_tests.iter().filter(|test| test.status != Status::Skipped) {
                let message = test.message.as_deref().unwrap_or("passes");
                add(&format!("{} {}", check.path, test.name), Some(format!("{}: {message}", test.location)));
                test.variables.iter().for_each(|variable| add("value", Some(variable.clone())));
            }
        }
        add("probe", self.probe.clone().filter(|_| self.probe != self.next));
        add("next", self.next.clone());
        facts
    }

    /// How much it has changed, if that could be measured.
    pub fn amount(&self) -> String {
        String::from_iter(self.mean_flip().map(|flip| format!("FLIP {flip:.4}")))
    }

    /// The facts and the pictures in an output folder, a line each.
    pub fn lines(&self, out: &Path) -> Vec<String> {
        let files =
            |check: &Check| {
                let named = [("actual", &check.actual), ("difference", &check.difference), ("truth", &check.truth)];
                Vec::from_iter(named.iter().filter_map(|(label, file)| {
                    Some(format!("  {label}: {}", with_slashes(&out.join(file.as_ref()?))))
                }))
            };
        let mut lines = Vec::new();
        for Fact { label, text } in self.facts() {
            lines.push(format!("{label}: {text}"));
            lines.extend(self.checks.iter().filter(|check| check.path == label).flat_map(files));
        }
        lines
    }
}

impl Check {
    /// For one that passes with pixels that are not the golden's, by how much.
    pub fn leeway(&self) -> Option<String> {
        let found = self.comparison.as_ref().filter(|found| found.pass && found.differing > 0 && self.path != GPU)?;
        Some(found.budget.map_or_else(|| format!("within its tolerance: {}", found.differing_in_words()), spending))
    }

    /// Its path, how near it is to the golden, and how many unit tests have passed.
    pub fn label(&self) -> String {
        let label = match self.identical {
            None => self.leeway().map_or_else(|| self.path.clone(), |leeway| format!("{} {leeway}", self.path)),
            Some(true) => format!("{} identical", self.path),
            Some(false) => format!("{} not identical", self.path),
        };
        match self.shader_tests.iter().filter(|test| test.status == Status::Passed).count() {
            0 => label,
            count => format!("{label} with {}", counted(count, "test")),
        }
    }
}

/// How much of a budget a pass has used.
pub fn spending(spending: Spending) -> String {
    let parts = spending.parts().map(|(name, measure, limit)| format!("{name} {measure:.4} of {limit}"));
    format!("within the budget, using {:.0}% of it: {}", (100.0 * spending.share()).ceil(), parts.join(", "))
}
