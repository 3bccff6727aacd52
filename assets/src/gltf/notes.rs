//! What a reader has to say about a file that it can still draw.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;

use crate::error::Fault;

/// Several threads add to it. It keeps sets, so that their order does not show.
#[derive(Default)]
pub struct Notes {
    warnings: Mutex<BTreeSet<String>>,
    /// The JSON paths that got each reading.
    repairs: Mutex<BTreeMap<String, BTreeSet<String>>>,
}

impl Notes {
    /// Notes something that is not drawn.
    pub fn warn(&self, warning: String) {
        self.warnings.lock().insert(warning);
    }

    /// Notes a fault that the picture does not meet.
    pub fn warn_of_unused(&self, fault: &Fault) {
        self.warn(format!("unused, and broken: {fault}"));
    }

    /// Notes an invalid value that has one sensible reading.
    pub fn repair(&self, path: impl Into<String>, reading: impl Into<String>) {
        self.repairs.lock().entry(reading.into()).or_default().insert(path.into());
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().iter().cloned().collect()
    }

    /// An exporter makes the same mistake everywhere, so each reading is told once.
    pub fn repairs(&self) -> Vec<String> {
        let told = |(reading, paths): (&String, &BTreeSet<String>)| {
            Some(format!("{}{}: {reading}", paths.first()?, and_others(paths.len())))
        };
        self.repairs.lock().iter().filter_map(told).collect()
    }
}

/// What follows the first of so many things.
pub fn and_others(count: usize) -> String {
    if count > 1 { format!(" (and {} more)", count - 1) } else { String::new() }
}
