//! Bytes to models, images and fonts: glTF, KTX2, DDS, OpenEXR and the rest, each within its [`limits`].
//!
//! It knows nothing of kernels or scene files, so an edit of a formula rebuilds no decoder.

#![allow(missing_docs, reason = "most fields have glTF's own names")]

pub mod bounds;
pub mod error;
pub mod file_system;
pub mod font;
pub mod gltf;
pub mod id;
pub mod image;
pub mod job;
pub mod limits;
pub mod memory;
pub mod model;
pub mod prepared;
pub mod source;
pub mod threads;
pub mod uploads;

/// Words that are prepared once and shared by every frame that uses them.
pub type Blob = std::sync::Arc<Vec<lanes::number::Word>>;
