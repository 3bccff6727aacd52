//! Comparing, storing and explaining pictures. It takes any image, and knows neither path.

mod compare;
mod difference;
mod files;
mod picture;
mod record;

pub use compare::{Comparison, Incomparable, Tolerance, compare};
pub use difference::difference_picture;
pub use files::{FileError, Format, write_atomically};
pub use picture::{Picture, Pixels};
pub use record::{Change, FORMAT_VERSION, Golden, Record};
