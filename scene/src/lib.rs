//! What to draw: the scene file, its settings, objects, animation and cameras.
//!
//! A [`Library`] reads assets and keeps them for later scenes, and loads a [`Scene`].

mod albedos;
mod area_table;
mod camera;
mod environment;
pub mod frame;
mod library;
pub mod settings;
mod slots;
mod text;
mod tree;
mod world;

pub use albedos::albedo_table;
pub use camera::{Framing, Viewpoint};
pub use environment::EnvironmentMap;
pub use frame::Frame;
pub use library::Library;
pub use slots::Runs;
pub use tree::MeshBvh;
pub use world::{Alteration, Handle, Prefab, Scene, built, is_model};
