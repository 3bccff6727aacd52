//! A renderer that survives a fork, or says why it cannot.

use std::sync::{Mutex, OnceLock, PoisonError};

use diptych::{Aovs, Backend, Options};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::calls::{UnavailableError, interruptible};
use crate::pictures::{image, to_array};
use crate::scene::{Found, Scene, found};

/// The process that first looked for a GPU. A driver has threads and handles that do not survive a fork.
static DRIVERS_OWNER: OnceLock<u32> = OnceLock::new();

const FORKED: &str = "this process was forked from one that had loaded the GPU's driver; start workers with \"spawn\", \
                      or make no renderer but the CPU's before the fork";

type Array<'py> = Bound<'py, PyAny>;
/// What a pixel shows, its position and its normal.
type Picked = (Found, [f32; 3], [f32; 3]);

#[pyclass(module = "diptych._native")]
pub struct Renderer {
    options: Options,
    /// The renderer, and the process that made it. The lock only makes it `Sync`: PyO3 lends it to one thread at a time.
    opened: Mutex<Option<(u32, diptych::Renderer)>>,
    aovs: Aovs,
}

impl Renderer {
    /// Forgets a GPU's renderer that a fork has left behind: even dropping it would call the driver.
    fn opened(&mut self) -> &mut Option<(u32, diptych::Renderer)> {
        let opened = self.opened.get_mut().unwrap_or_else(PoisonError::into_inner);
        std::mem::forget(opened.take_if(|(owner, own)| *owner != std::process::id() && own.backend() == Backend::Gpu));
        opened
    }

    fn with<T: Send>(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut diptych::Renderer) -> Result<T, diptych::Error> + Send,
    ) -> PyResult<T> {
        let options = self.options_here()?;
        let opened = self.opened();
        interruptible(py, || match opened {
            Some((_, renderer)) => work(renderer),
            None => work(&mut opened.insert((std::process::id(), diptych::Renderer::new(&options)?)).1),
        })
    }

    fn is_cut_off(&self) -> bool {
        self.options.backend != Backend::Cpu && *DRIVERS_OWNER.get_or_init(std::process::id) != std::process::id()
    }

    fn options_here(&self) -> PyResult<Options> {
        match self.is_cut_off() {
            false => Ok(self.options.clone()),
            true if self.options.backend == Backend::Auto && self.options.adapter.is_none() => Ok(Backend::Cpu.into()),
            true => Err(UnavailableError::new_err(FORKED)),
        }
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        self.opened();
    }
}

#[pymethods]
impl Renderer {
    #[new]
    fn new(py: Python<'_>, backend: &str, adapter: Option<String>) -> PyResult<Self> {
        let mut options = Options::from(match backend {
            "auto" => Backend::Auto,
            "cpu" => Backend::Cpu,
            "gpu" => Backend::Gpu,
            other => return Err(PyValueError::new_err(format!("a backend is auto, cpu or gpu, not {other:?}"))),
        });
        options.adapter = adapter;
        let mut renderer = Self { options, opened: Mutex::new(None), aovs: Aovs::default() };
        renderer.with(py, |_| Ok(()))?;
        Ok(renderer)
    }

    /// The path that draws, its device, and why it is not the GPU's.
    fn describe(&mut self, py: Python<'_>) -> PyResult<(&'static str, String, Option<String>)> {
        let forked = self.is_cut_off().then_some(FORKED);
        self.with(py, |own| {
            let path = if own.backend() == Backend::Gpu { "gpu" } else { "cpu" };
            Ok((path, own.device(), own.fallback_reason().or(forked).map(Into::into)))
        })
    }

    /// The picture and its warnings.
    fn render<'py>(&mut self, py: Python<'py>, scene: &Scene, is_linear: bool) -> PyResult<(Array<'py>, Vec<String>)> {
        let draw = if is_linear { diptych::Renderer::render_linear } else { diptych::Renderer::render };
        let (picture, warnings) = self.with(py, |own| Ok((draw(own, &scene.scene)?, own.warnings())))?;
        Ok((to_array(py, &picture)?, warnings))
    }

    /// The picture, its depths, normals and ids, and its warnings.
    fn render_aovs<'py>(&mut self, py: Python<'py>, scene: &Scene) -> PyResult<([Array<'py>; 4], Vec<String>)> {
        let mut aovs = std::mem::take(&mut self.aovs);
        let (picture, warnings) =
            self.with(py, |own| Ok((own.render_aovs(&scene.scene, &mut aovs)?, own.warnings())))?;
        let size = picture.size();
        let arrays = [
            to_array(py, &picture)?,
            image(py, size, aovs.depths())?,
            image(py, size, aovs.normals().as_flattened())?,
            image(py, size, aovs.ids())?,
        ];
        self.aovs = aovs;
        Ok((arrays, warnings))
    }

    fn pick(&mut self, py: Python<'_>, scene: &Scene, pixel: [u32; 2]) -> PyResult<Option<Picked>> {
        let pick = self.with(py, |own| own.pick(&scene.scene, pixel))?;
        Ok(pick.map(|pick| (found(pick.identity), pick.position.into(), pick.normal.into())))
    }
}
