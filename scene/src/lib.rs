//! What to draw: scene files, glTF models, textures and environments, flattened into the [`Frame`] that both paths take.
//!
//! A [`Library`] reads assets through an [`AssetSource`] and keeps them for later scenes. It loads a [`Scene`], from
//! which [`Frame::new`] builds the records and the list of passes.

mod albedos;
mod area_table;
mod bounds;
mod camera;
mod environment;
mod error;
mod file_system;
pub mod frame;
mod gltf;
pub mod image;
mod library;
pub mod limits;
pub mod memory;
mod model;
pub mod settings;
mod slots;
mod source;
mod text;
mod tree;
mod world;

pub use albedos::albedo_table;
pub use camera::{Framing, Viewpoint};
pub use environment::EnvironmentMap;
pub use error::{Fault, SceneError, catch_panic, hush_decoder_panics};
pub use file_system::{FileSystem, checkout_of};
pub use frame::Frame;
pub use library::Library;
pub use model::Summary;
pub use slots::Runs;
pub use source::{AssetId, AssetSource};
pub use tree::MeshBvh;
pub use world::{Alteration, Handle, Prefab, Scene, built, is_model};

/// Words that are prepared once and shared by every frame that uses them.
pub type Blob = std::sync::Arc<Vec<lanes::number::Word>>;
