//! Comparing, storing and explaining pictures. It takes any image, and knows neither path.

mod compare;
mod difference;
mod drift;
mod explain;
mod files;
mod metrics;
mod picture;
mod record;

pub use compare::{Comparison, Incomparable, Tolerance, compare};
pub use difference::difference_picture;
pub use explain::{BACKGROUND, ChangeKind, Hints, changed_pixels, kinds_of_change};
pub use files::{FileError, Format, write_atomically};
pub use metrics::{Measurement, Metrics, measure};
pub use picture::{Picture, Pixels};
pub use record::{Change, FORMAT_VERSION, Golden, Record};
