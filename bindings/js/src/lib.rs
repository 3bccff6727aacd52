//! The CPU path for WebAssembly, in the terms that cross into JavaScript. The package's own modules give it its shape.

mod files;
mod picture;
mod scene;

pub use files::Files;
pub use picture::Picture;
pub use scene::{Engine, Scene};
