//! Comparing, storing and explaining pictures. It takes any image, and knows neither path.

mod allowance;
mod atomic;
mod channel;
mod compare;
mod comparison;
mod difference;
mod drift;
mod encode;
mod error;
mod explain;
mod files;
mod metrics;
mod parity;
mod picture;
mod record;
mod stored;
mod structure;
mod window;

pub use allowance::compare_within;
pub use atomic::{sweep, write_atomically};
pub use compare::compare;
pub use comparison::{Allowance, Comparison, Incomparable, Spending, Tolerance};
pub use difference::{difference_legend, difference_picture};
pub use encode::{AnimatedPng, ExrSamples, encode_exr_channels};
pub use error::FileError;
pub use explain::{BACKGROUND, ChangeKind, Hints, changed_pixels, kinds_of_change};
pub use files::{Format, write_unless_golden};
pub use metrics::{Measurement, Metrics, heat_legend, measure};
pub use picture::{Picture, Pixels};
pub use record::{Change, Manifest, Record, ShotRecord};
pub use stored::{FORMAT_VERSION, Golden};
