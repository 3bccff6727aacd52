//! The results of a run, and the folder that holds them as JSON, HTML, JUnit XML and Markdown.

mod groups;
mod html;
mod junit;
mod ledger;
mod markdown;
mod merge;
mod outcome;
mod output;
mod pictures;
mod plain_page;
mod printable;
mod run;
mod shard;
pub mod text;
pub mod truth;

pub use groups::Group;
pub use html::{application, picture_script};
pub use merge::Runs;
pub use outcome::{CPU, CaseResult, Cause, Check, GPU, IMAGE, Owner, SCREENSHOT, ShaderTestResult, Status, Verdict};
pub use output::{DEFAULT_FOLDER, Output, PAGE};
pub use pictures::{inside, is_evidence, picture_stem, rejected_name};
pub use printable::{printable, printable_json, test_name};
pub use run::{Coverage, Report};
pub use shard::Shard;
