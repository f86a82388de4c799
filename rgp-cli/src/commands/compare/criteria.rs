//! The options that `compare` and `trend` share.

use std::sync::Arc;

use rgp_analyze::compare::Options;
use rgp_analyze::{Error, Monitor, units};

use crate::input;

#[derive(Debug, clap::Args)]
pub(in crate::commands) struct Criteria {
    /// The smallest change that matters, such as 5% or 0.05 [default: 2%]
    #[arg(long, value_name = "SHARE", allow_hyphen_values = true, value_parser = |text: &str| plain(Options::parse_threshold(text)))]
    threshold: Option<f64>,
    /// The least time lost or gained that matters, such as 10us [default: 650ns]
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = |text: &str| plain(units::parse_duration(text)))]
    min_time: Option<i64>,
    /// Tell benchmarks apart by these tags [default: benchmark]
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    by: Vec<String>,
    /// Give a kernel a row for each size that it is launched with
    #[arg(long)]
    by_size: bool,
}

/// clap names the option and its value by itself.
fn plain<T>(parsed: Result<T, Error>) -> Result<T, String> {
    parsed.map_err(|error| error.message().to_owned())
}

impl Criteria {
    /// Runs `work` with these options, and shows how far it is through so many runs.
    pub(in crate::commands) fn with_progress<T>(&self, runs: usize, work: impl FnOnce(&Options) -> T) -> T {
        let monitor = Arc::new(Monitor::default());
        let mut options = Options::default().monitor(monitor.clone()).by_tags(&self.by).by_size(self.by_size);
        if let Some(threshold) = self.threshold {
            options = options.threshold(threshold);
        }
        if let Some(min_ns) = self.min_time {
            options = options.min_ns(min_ns);
        }
        input::with_progress(&units::counted(runs as u64, "run"), || monitor.progress(), || work(&options))
    }
}
