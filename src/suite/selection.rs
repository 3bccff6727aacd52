//! From the paths, the filter and the shard of a command line to a suite.

use std::collections::HashMap;
use std::path::PathBuf;

use scene::settings::normalized;

use super::Case;
use super::discovery::{Search, Suite};
use crate::paths::typed;
use crate::report::Shard;
use crate::{AssetSource, Error};

/// Which cases a command is about.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Selection {
    /// Scene files, models, FILE@VARIANT, or folders to search [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only the cases whose names contain this
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// Only the Kth of N equal parts of the cases, counted from 1
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

impl Selection {
    pub fn find(&self, source: &dyn AssetSource) -> Result<Suite, Error> {
        let paths = if self.paths.is_empty() { &[".".into()] } else { &self.paths[..] };
        let mut search = Search::new(source);
        for path in paths {
            search.add(&typed(source, path)?)?;
        }
        let mut suite = search.finish()?;
        refuse_collisions(&suite.cases)?;
        suite.cases.retain(|case| self.accepts(&case.name));
        suite.strays.retain(|stray| self.accepts(&stray.name));
        if let Some(filter) = self.filter.as_ref().filter(|_| suite.cases.is_empty() && suite.strays.is_empty()) {
            return Err(Error::Usage(format!("no case was found whose name contains \"{filter}\"")));
        }
        let identify = |case: &Case| {
            let file = (!case.is_screenshot()).then(|| case.open(source).ok()).flatten();
            (case.name.clone(), file.map(|file| file.whole_hash().to_string()))
        };
        suite.identity = serde_json::json!([self.filter, Vec::from_iter(suite.cases.iter().map(identify))]).to_string();
        if let Some(shard) = self.shard {
            suite.cases = shard.part_of(suite.cases);
            suite.strays = shard.part_of(suite.strays);
        }
        Ok(suite)
    }

    /// Whether the filter lets a name through.
    pub fn accepts(&self, name: &str) -> bool {
        self.filter.as_ref().is_none_or(|filter| normalized(name).contains(&normalized(filter)))
    }
}

/// Names that differ only by letter case are one file on Windows and macOS.
fn refuse_collisions(cases: &[Case]) -> Result<(), Error> {
    let mut owners = HashMap::new();
    for case in cases {
        if let Some(other) = owners.insert(case.output_stem().to_lowercase(), case) {
            let first = other.spelling();
            let second = case.spelling();
            let golden = case.golden();
            return Err(Error::Usage(format!(
                "the goldens of {first} and {second} would collide at {}; rename one",
                golden.display()
            )));
        }
    }
    Ok(())
}
