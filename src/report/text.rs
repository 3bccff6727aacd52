//! Results in words. Every report shows the same facts, each in its own markup.

use std::path::Path;

use serde::Serialize;

use super::{CaseResult, Check, Owner, Report, Status};

const CHANGES_SHOWN: usize = 12;

/// One line about a case.
#[derive(Serialize)]
pub struct Fact {
    pub label: String,
    /// It may quote names from the user's files.
    pub text: String,
}

/// A count with its noun, which is given in the singular.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Names come from files, and must not be able to steer a terminal or forge a line of a log.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|character| if character.is_control() { character.escape_default().to_string() } else { character.into() })
        .collect()
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Passed => "ok",
            Self::Outdated => "UPGRADE",
            Self::Failed => "FAILED",
            Self::Missing => "MISSING",
            Self::Error => "ERROR",
        }
    }
}

impl Report {
    pub fn totals(&self) -> String {
        let skipped =
            (self.skipped_checks > 0).then(|| format!("; {} skipped", counted(self.skipped_checks, "GPU check")));
        let shard = self.shard.map(|shard| format!(" in shard {}/{}", shard.index, shard.count));
        let counts = format!("{} passed, {} failed, {}", self.passed, self.failed, counted(self.errors, "error"));
        [Some(counts), shard, skipped].into_iter().flatten().collect()
    }

    pub fn coverage(&self) -> Option<String> {
        let (count, first) =
            (self.uncovered_models.len(), Vec::from_iter(self.uncovered_models.iter().take(5).cloned()));
        let more = if count > first.len() { ", ..." } else { "" };
        (count > 0).then(|| format!("{} that no case covers: {}{more}", counted(count, "model"), first.join(", ")))
    }
}

pub fn metrics(metrics: &golden::Metrics) -> String {
    let psnr = metrics.psnr.map_or("infinite".into(), |decibels| format!("{decibels:.1} dB"));
    format!("FLIP {:.4} (at most {:.2}), PSNR {psnr}, SSIM {:.4}", metrics.flip_mean, metrics.flip_max, metrics.ssim)
}

fn owner(owner: &Owner) -> String {
    let percent = |share: f64| if share < 0.005 { "under 1%".into() } else { format!("{:.0}%", 100.0 * share) };
    let material = String::from_iter(owner.material.iter().map(|material| format!(", material {material}")));
    format!(
        "{} of the change: {}{material} ({} of its pixels)",
        percent(owner.share),
        owner.object,
        percent(owner.share_of_own)
    )
}

impl CaseResult {
    /// Why it ended as it did, and what to do.
    pub fn facts(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        let mut add =
            |label: &str, text: Option<String>| facts.extend(text.map(|text| Fact { label: label.into(), text }));
        add("error", self.error.clone());
        add("verdict", self.verdict.as_ref().map(|verdict| verdict.summary.clone()));
        self.changes
            .iter()
            .take(CHANGES_SHOWN)
            .for_each(|change| add("input", Some(format!("{} {}", change.name, change.detail))));
        add("input", self.changes.len().checked_sub(CHANGES_SHOWN + 1).map(|more| format!("and {} more", more + 1)));
        if let Some(verdict) = &self.verdict {
            add("first stage that differs", verdict.stage.clone());
            add("kind", verdict.kinds.iter().map(ToString::to_string).reduce(|kinds, kind| format!("{kinds}, {kind}")));
            verdict.owners.iter().for_each(|found| add("where", Some(owner(found))));
        }
        for check in &self.checks {
            let skipped = if check.status == Status::Skipped { "skipped, because " } else { "" };
            let measures = String::from_iter(check.metrics.iter().map(|found| format!("; {}", metrics(found))));
            add(&check.path, Some(format!("{skipped}{}{measures}", check.message.as_deref().unwrap_or("matches"))));
        }
        add("probe", self.probe.clone().filter(|_| self.probe != self.next));
        add("next", self.next.clone());
        facts
    }

    /// The facts and the pictures in an output folder, a line each.
    pub fn lines(&self, out: &Path) -> Vec<String> {
        let files = |check: &Check| {
            let named = [("actual", &check.actual), ("difference", &check.difference)];
            Vec::from_iter(
                named
                    .iter()
                    .filter_map(|(label, file)| Some(format!("  {label}: {}", out.join(file.as_ref()?).display()))),
            )
        };
        let mut lines = Vec::new();
        for Fact { label, text } in self.facts() {
            lines.push(format!("{label}: {text}"));
            lines.extend(self.checks.iter().filter(|check| check.path == label).flat_map(files));
        }
        lines
    }
}
