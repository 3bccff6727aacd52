//! A reference PBR renderer that draws one picture two ways: on the CPU, to the same bytes everywhere, and on the
//! GPU, to those bytes too.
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
//! Between frames, a [`Scene`] is edited by handle, and [`Scene::set`] changes its keys. Inside a rayon pool, loading and
//! drawing use that pool, and a [`Job`] holds them to a budget. For tests there are [`assert_golden`] and [`harness`].

mod alteration;
mod bound;
mod budget;
mod cli;
mod conformance;
mod exposure;
mod file_pair;
mod furnace;
mod git;
mod manifest;
mod paths;
mod probe;
mod report;
mod shader_trace;
mod shell;
mod shots;
mod suite;
mod surfaces;
mod testing;
mod truth;
mod walk;

#[doc(hidden)]
pub use assets::threads::on_idle_pool;
pub use cli::{cli, cli_with_arguments};
pub use golden::{Allowance, Measurement, Metrics, Spending, compare_within, measure};
pub use renderer::{
    Aovs, AssetId, AssetSource, Backend, Budget, CameraMatrices, Clip, Comparison, Error, Fault, FileError, FileSystem,
    Format, Framing, Handle, Identity, Incomparable, Job, Library, Light, LightHandle, LightKind, LoadOptions,
    Material, Mesh, Node, Options, Override, Pick, Picture, Pixels, Pose, Prefab, RENDER_REVISION, Registry,
    RegistryError, Renderer, Scene, SceneError, Selector, SimdLevel, Stop, Texture, Tolerance, compare,
    difference_picture, glam, shading,
};
#[cfg(feature = "gpu")]
pub use renderer::{Submission, Viewport, wgpu};
pub use testing::{Goldens, TestOptions, TestOutcome, assert_golden, harness, harness_with};

// The manual's Rust blocks are doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/recipes.md")]
struct Recipes;

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct Embedding;

#[cfg(doctest)]
#[doc = include_str!("../docs/large-scenes.md")]
struct LargeScenes;

#[cfg(doctest)]
#[doc = include_str!("../docs/custom-shading.md")]
struct CustomShading;

#[cfg(doctest)]
#[doc = include_str!("../docs/services.md")]
struct Services;
