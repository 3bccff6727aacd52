//! What to draw: the scene file, its settings, objects, animation and cameras.
//!
//! A [`Library`] reads assets and keeps them for later scenes, and loads a [`Scene`].

#![allow(missing_docs, reason = "most fields are a scene file's keys, which docs/scene-file.md explains")]

pub mod camera;
pub mod dispatch;
pub mod environment;
mod library;
pub mod narrow;
pub mod runs;
mod serials;
pub mod settings;
mod shader_files;
pub mod shaders;
mod slots;
mod text;
pub mod world;

pub use camera::CameraMatrices;
pub use library::Library;
pub use settings::{Framing, Selector};
pub use world::{
    Clip, Handle, Identity, Light, LightHandle, LightKind, Material, Mesh, Node, Pose, Prefab, Scene, Texture,
};
