//! `--timeout` and `--max-memory`.

use std::time::Duration;

use crate::Budget;

#[derive(clap::Args)]
pub struct BudgetFlags {
    /// Give up after this long; for `test` and `bless`, on each case
    #[arg(long, global = true, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Give up before allocating more than this, such as 500M or 2G; for `test` and `bless`, on each case
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_bytes)]
    max_memory: Option<u64>,
}

impl BudgetFlags {
    /// `None` if neither is given.
    pub fn budget(&self) -> Option<Budget> {
        (self.timeout.is_some() || self.max_memory.is_some())
            .then_some(Budget { time: self.timeout, memory: self.max_memory })
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).trim().parse().ok();
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}

/// A bare number could be meant as bytes or as megabytes, so it must be large enough to be bytes.
fn parse_bytes(text: &str) -> Result<u64, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok();
    bytes.filter(|&bytes| bytes >= 1 << 20).ok_or("expected at least 1M, with a unit, such as 500M or 2G")
}
