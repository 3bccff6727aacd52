//! `diptych._native`: the public API, in the terms that cross into Python. The package's own modules give it its shape.

mod calls;
mod goldens;
mod parts;
mod pictures;
mod renderer;
mod scene;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        calls::{Error, UnavailableError},
        goldens::Goldens,
        parts::{Handle, LightHandle, pinhole},
        pictures::{compare, encode_png, read_picture, save},
        renderer::Renderer,
        scene::Scene,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const RENDER_REVISION: u32 = diptych::RENDER_REVISION;

    /// Runs the command line, and returns its exit status.
    #[pyfunction]
    fn cli(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| diptych::cli_with_arguments(diptych::Registry::new(), arguments))
    }
}
