//! A reference PBR renderer that draws one picture two ways: on the CPU, to the same bytes everywhere, and on the
//! GPU, to within one level of them.
//!
//! ```no_run
//! use diptych::{AssetId, FileSystem, Library, LoadOptions, Options, Renderer, Scene};
//!
//! let library = Library::new(FileSystem::default());
//! let scene = Scene::load(&library, &AssetId::new("helmet.glb"), &LoadOptions::default())?;
//! Renderer::new(&Options::default())?.render(&scene)?.save("helmet.png".as_ref())?;
//! # Ok::<(), diptych::Error>(())
//! ```
//!
//! Between frames, [`Scene::set`] changes keys and [`Scene::spawn`] adds objects. Inside a rayon pool, loading and drawing
//! use that pool. For tests there are [`assert_golden`] and [`harness`].

mod cli;
#[cfg(feature = "gpu")]
mod embedding;
mod exposure;
mod gpu;
mod images;
mod paths;
mod probe;
mod renderer;
mod report;
pub mod shading;
mod suite;
mod testing;
mod walk;

pub use assets::error::{Fault, SceneError};
pub use assets::file_system::FileSystem;
pub use assets::id::AssetId;
pub use assets::source::AssetSource;
pub use cli::cli;
pub use glam;
pub use golden::{
    Comparison, FileError, Incomparable, Measurement, Metrics, Picture, Pixels, Tolerance, compare, measure,
};
pub use lanes::number::SimdLevel;
pub use renderer::{Backend, Options, Renderer};
pub use scene::built::{Material, Mesh, Texture};
pub use scene::settings::{LoadOptions, Override};
pub use scene::{Framing, Handle, Library, Prefab, Scene};
pub use shared_math::custom::{Registry, RegistryError};
pub use testing::{assert_golden, harness, harness_with};
#[cfg(feature = "gpu")]
pub use wgpu;

/// Goes up whenever a release changes pixels on purpose. Goldens record it.
pub const RENDER_REVISION: u32 = 2;

/// Anything that can go wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene or one of its assets was refused.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// A change to a scene was refused.
    #[error(transparent)]
    Change(#[from] Fault),
    /// A picture or a golden could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// What was asked for makes no sense, or is past a limit.
    #[error("{0}")]
    Usage(String),
    /// The backend that was asked for is not there, or has failed.
    #[error("{0}")]
    Unavailable(String),
}
