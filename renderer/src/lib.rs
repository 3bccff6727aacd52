//! All that an application needs to draw with Diptych, on the GPU or on the CPU.
//!
//! ```no_run
//! use diptych_renderer::{AssetId, FileSystem, Library, LoadOptions, Options, Renderer, Scene};
//!
//! let library = Library::new(FileSystem::default());
//! let scene = Scene::load(&library, &AssetId::new("helmet.glb"), &LoadOptions::default())?;
//! Renderer::new(&Options::default())?.render(&scene)?.save("helmet.png".as_ref())?;
//! # Ok::<(), diptych_renderer::Error>(())
//! ```
//!
//! The `diptych` crate has the same names, and adds golden tests and the command line.

mod aovs;
mod batches;
#[cfg(feature = "gpu")]
mod embedding;
mod error;
#[doc(hidden)]
pub mod gpu;
#[doc(hidden)]
pub mod images;
mod library;
#[doc(hidden)]
pub mod metering;
mod renderer;
#[doc(hidden)]
pub mod shader_tests;
pub mod shading;
#[doc(hidden)]
pub mod threads;
mod user_shaders;

pub use aovs::{Aovs, Pick};
pub use assets::error::{Fault, SceneError};
pub use assets::file_system::FileSystem;
pub use assets::id::AssetId;
pub use assets::job::{Budget, Job, Stop};
pub use assets::source::AssetSource;
#[cfg(feature = "gpu")]
pub use embedding::Submission;
pub use error::Error;
pub use glam;
pub use golden::{
    Comparison, FileError, Format, Incomparable, Picture, Pixels, Tolerance, compare, difference_picture,
};
#[cfg(feature = "gpu")]
pub use gpu_path::Viewport;
pub use lanes::number::SimdLevel;
pub use library::Library;
pub use renderer::{Backend, Options, Renderer};
pub use scene::settings::{LoadOptions, Override};
pub use scene::{
    CameraMatrices, Clip, Framing, Handle, Identity, Light, LightHandle, LightKind, Material, Mesh, Node, Pose, Prefab,
    Scene, Selector, Texture,
};
pub use shared_math::custom::{Registry, RegistryError};
#[cfg(feature = "gpu")]
pub use wgpu;

/// Goes up whenever a release changes pixels on purpose. Goldens record it.
pub const RENDER_REVISION: u32 = 2;
