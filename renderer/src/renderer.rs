//! One renderer over both paths.

use assets::threads::on_pool;
use cpu_path::CpuRenderer;
use frame::{Adjustments, AovDepth, Canvas, Frame, Outputs};
use golden::Tolerance;
use lanes::color::to_shorts;
use lanes::conformance::{Operands, Operation, Tally};
use scene::settings::{Exposure, in_shader};
use shared_math::tonemap::Display;
use web_time::Instant;

use crate::gpu::{Gpu, NoGpu};
use crate::metering::suitable_stops;
use crate::{Error, Picture, Pixels, Scene, SimdLevel};

/// Which path draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// A hardware GPU if there is one and for as long as it works, else the CPU path.
    #[default]
    Auto,
    /// The CPU path.
    Cpu,
    /// Any adapter, software ones too.
    Gpu,
}

/// How to make a [`Renderer`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Which path draws.
    pub backend: Backend,
    /// The CPU path's instruction set; the fastest if `None`.
    pub simd: Option<SimdLevel>,
    /// Part of the name of the adapter to use. It must then exist, unless the backend is the CPU. It overrides
    /// `WGPU_ADAPTER_NAME`.
    pub adapter: Option<String>,
    /// Hands the WGSL of `[[pass]]` tables to the GPU's driver as it is. The picture is then that driver's own.
    pub native: bool,
}

impl From<Backend> for Options {
    fn from(backend: Backend) -> Self {
        Self { backend, ..Self::default() }
    }
}

type Progress = std::sync::Arc<dyn Fn(u32, u32) + Send + Sync>;

/// Draws scenes, and keeps its working memory and pipelines between them.
pub struct Renderer {
    simd: SimdLevel,
    pub(crate) cpu: CpuRenderer,
    pub(crate) gpu: Option<Gpu>,
    #[cfg(feature = "gpu")]
    pub(crate) borrowed: Option<gpu_path::Borrowed>,
    /// Whether the CPU path takes over from a GPU that fails.
    falls_back: bool,
    /// See [`Options::native`].
    pub(crate) wants_native: bool,
    /// Why the CPU path took over, if it did.
    fallback: Option<NoGpu>,
    /// GPU failures since the last picture, and those that the last picture's warnings report.
    unreported: Vec<String>,
    reported: Vec<String>,
    /// The last frame that was drawn.
    #[doc(hidden)]
    pub frame: Frame,
    #[doc(hidden)]
    pub canvas: Canvas,
    /// The revision of that frame's scene, while the path still holds what its passes wrote.
    pub(crate) drawn: Option<u64>,
    /// The [working memory](Frame::working_bytes) that the path has kept.
    working_bytes: u64,
    pub(crate) progress: Option<Progress>,
}

impl Renderer {
    /// Picks a path. No GPU is touched if the backend is the CPU.
    pub fn new(options: &Options) -> Result<Self, Error> {
        Self::opening(options, Gpu::open)
    }

    /// One on the adapter with this index among those that `info` lists.
    #[doc(hidden)]
    pub fn on_adapter(index: usize) -> Result<Self, Error> {
        Self::opening(&Backend::Gpu.into(), |_, _| Gpu::open_at(index))
    }

    /// `open` takes whether only hardware will do, and part of the adapter's name.
    pub(crate) fn opening(
        options: &Options,
        open: impl FnOnce(bool, Option<String>) -> Result<Gpu, NoGpu>,
    ) -> Result<Self, Error> {
        let is_optional = options.backend == Backend::Auto && options.adapter.is_none() && !options.native;
        let (gpu, fallback) =
            match (options.backend != Backend::Cpu).then(|| open(is_optional, options.adapter.clone())) {
                None => (None, None),
                Some(Ok(gpu)) => (Some(gpu), None),
                Some(Err(cause)) if is_optional => (None, Some(cause)),
                Some(Err(cause)) => return Err(Error::Unavailable(cause.reason().into())),
            };
        let simd = options.simd.unwrap_or_else(SimdLevel::best);
        Ok(Self {
            simd,
            cpu: CpuRenderer::new(simd),
            unreported: gpu.as_ref().map(Gpu::passed_over).unwrap_or_default(),
            reported: Vec::new(),
            gpu,
            #[cfg(feature = "gpu")]
            borrowed: None,
            falls_back: options.backend == Backend::Auto && !options.native,
            wants_native: options.native,
            fallback,
            frame: Frame::default(),
            canvas: Canvas::default(),
            drawn: None,
            working_bytes: 0,
            progress: None,
        })
    }

    /// The path that draws: [`Backend::Cpu`] or [`Backend::Gpu`].
    pub fn backend(&self) -> Backend {
        if self.gpu.is_some() { Backend::Gpu } else { Backend::Cpu }
    }

    /// The adapter and its driver, or the SIMD level and the number of threads.
    pub fn device(&self) -> String {
        self.gpu
            .as_ref()
            .map_or_else(|| format!("{}, {} threads", self.simd, rayon::current_num_threads()), Gpu::describe)
    }

    /// Why [`Backend::Auto`] fell back to the CPU path, if it did.
    pub fn fallback_reason(&self) -> Option<&str> {
        self.fallback.as_ref().map(NoGpu::reason)
    }

    /// Turns off the fallback to the CPU path, for testing the GPU. Fails if a GPU has already failed.
    #[doc(hidden)]
    pub fn without_fallback(self) -> Result<Self, Error> {
        match self.fallback {
            Some(NoGpu::Failed(reason)) => Err(Error::Unavailable(reason)),
            _ => Ok(Self { falls_back: false, ..self }),
        }
    }

    /// The ways in which the last picture was not drawn as its scene and the options ask.
    pub fn warnings(&self) -> Vec<String> {
        let path = if self.gpu.is_some() { "this adapter" } else { "the CPU path" };
        let lacks_rays = self.frame.traced.is_some() && !self.canvas.hardware_rays;
        let rays = lacks_rays
            .then(|| format!("`ray_reflections.hardware`: {path} has no ray queries, so the shared traversal is used"));
        let native = self.native_warning().map(String::from);
        let nan = self.canvas.findings.nan.iter().map(ToString::to_string);
        self.reported.iter().cloned().chain(rays).chain(native).chain(nan).collect()
    }

    /// Holds its GPU's exact arithmetic against the CPU's. Fails if it has no GPU.
    #[doc(hidden)]
    pub fn check_arithmetic(&self, operations: &[Operation], operands: Operands) -> Result<Vec<Tally>, Error> {
        let gpu = self.gpu.as_ref().ok_or_else(|| Error::Unavailable("there is no GPU to check".into()))?;
        gpu.check(operations, operands)
    }

    /// How far the GPU path may be from the CPU path in the last picture.
    #[doc(hidden)]
    pub fn tolerance(&self) -> Tolerance {
        match self.frame.has_effects() {
            _ if self.canvas.is_native || self.canvas.hardware_rays || !self.frame.images.is_empty() => {
                Tolerance::Driver
            }
            true => Tolerance::Marched,
            false => Tolerance::Parity,
        }
    }

    /// Builds the pipelines and uploads the assets that this scene needs, for AOVs and picking too, so that its first frame
    /// does not have to. It does so by drawing the scene once, with one sample if that is path traced.
    pub fn prepare(&mut self, scene: &Scene) -> Result<(), Error> {
        let adjustments = Adjustments { aovs: Some(AovDepth::Metric), ..Adjustments::default() };
        self.draw_changed(scene, Outputs::default(), adjustments, &|frame| frame.resume(&Default::default(), 1))
    }

    /// Work that compiles the pipelines of a scene, if it would draw that on a GPU. It can draw others meanwhile.
    #[doc(hidden)]
    pub fn compilation(&mut self, scene: &Scene) -> Result<Option<impl FnOnce() + use<>>, Error> {
        let compilation = |gpu: &mut Gpu| {
            let adjustments = Adjustments { samplers: Some(gpu.samplers()), ..Adjustments::default() };
            gpu.compilation(on_pool(|| Frame::new(scene, adjustments))?)
        };
        self.gpu.as_mut().filter(|_| !self.wants_native).map(compilation).transpose()
    }

    /// Draws a scene for its `image.display`: as bytes with straight alpha, as premultiplied floats if that is
    /// `"extended"`, or as [`Pixels::Pq`].
    pub fn render(&mut self, scene: &Scene) -> Result<Picture, Error> {
        self.draw(scene, Outputs::default(), Adjustments::default())?;
        Ok(self.take_picture())
    }

    /// Draws a scene into four bytes for each pixel, top row first: red, green, blue and straight alpha. All memory for
    /// pixels and triangles is kept from frame to frame.
    pub fn render_into(&mut self, scene: &Scene, buffer: &mut [u8]) -> Result<(), Error> {
        let [width, height] = scene.size();
        let length = buffer.len();
        if length != 4 * width as usize * height as usize {
            return Err(Error::Usage(format!("a buffer of {length} bytes does not fit a {width}x{height} picture")));
        }
        if scene.settings.image.shown_on() != Display::Sdr {
            return Err(Error::Usage("bytes cannot hold a picture for an HDR `image.display`".into()));
        }
        self.draw(scene, Outputs::default(), Adjustments::default())?;
        buffer.copy_from_slice(bytemuck::cast_slice(&self.canvas.bytes));
        Ok(())
    }

    /// Draws a scene as premultiplied linear light, before exposure and tone mapping.
    pub fn render_linear(&mut self, scene: &Scene) -> Result<Picture, Error> {
        self.draw(scene, Outputs::default(), Adjustments { linear: true, ..Adjustments::default() })?;
        Ok(self.take_linear_picture())
    }

    /// Takes the last frame's linear light out of the canvas.
    #[doc(hidden)]
    pub fn take_linear_picture(&mut self) -> Picture {
        Picture::new(self.frame.size, Pixels::Floats(std::mem::take(&mut self.canvas.linear)))
    }

    /// Draws into the canvas.
    #[doc(hidden)]
    pub fn draw(&mut self, scene: &Scene, wanted: Outputs, adjustments: Adjustments) -> Result<(), Error> {
        self.draw_changed(scene, wanted, adjustments, &|_| {})
    }

    /// Like [`draw`](Self::draw), with a frame that `change` has seen first.
    #[doc(hidden)]
    pub fn draw_changed(
        &mut self,
        scene: &Scene,
        wanted: Outputs,
        adjustments: Adjustments,
        change: &dyn Fn(&mut Frame),
    ) -> Result<(), Error> {
        scene.check_passes()?;
        self.drawn = None;
        let start = Instant::now();
        let exposure = match adjustments.exposure {
            None if scene.settings.image.exposure == Exposure::Auto => Some(self.meter(scene)?),
            given => given,
        };
        let is_native = self.wants_native && !scene.passes.is_empty() && !adjustments.without_post;
        let samplers = self.gpu.as_ref().filter(|_| !is_native).map(Gpu::samplers);
        // A miss costs a second frame, and the path tracer's are too long for that.
        let partial_textures = self.gpu.is_none() && !scene.settings.image.is_path_traced;
        let adjustments = Adjustments { exposure, samplers, partial_textures, ..adjustments };
        let last = std::mem::take(&mut self.frame);
        self.frame = on_pool(|| last.followed_by(scene, adjustments))?;
        change(&mut self.frame);
        let flattening = start.elapsed();
        let wanted = Outputs {
            linear: adjustments.linear || self.frame.features.output.display != Display::Sdr,
            aovs: adjustments.aovs.is_some(),
            ..wanted
        };
        let working_bytes = self.check_memory(wanted)?;
        // If the frame is stopped, the path keeps none.
        self.working_bytes = 0;
        let drawn = if is_native { self.run_natively(wanted) } else { self.run_in_batches(wanted) };
        if self.frame.decode_missed(&self.canvas)? {
            return self.draw_changed(scene, wanted, adjustments, change);
        }
        if self.canvas.findings.is_suspect {
            self.diagnose(scene, adjustments)?;
        }
        if let Some(error) = self.canvas.findings.endless_loop.take() {
            return Err(in_shader(error).into());
        }
        match drawn {
            Err(error) if self.falls_back => {
                self.fall_back(&error);
                return self.draw_changed(scene, wanted, adjustments, change);
            }
            drawn => drawn?,
        }
        self.working_bytes = working_bytes;
        self.canvas.stages.insert(0, ("flatten", flattening));
        self.drawn = (!is_native && !adjustments.draft).then_some(scene.contents.revision);
        self.reported = std::mem::take(&mut self.unreported);
        Ok(())
    }

    pub(crate) fn run_frame(&mut self, wanted: Outputs) -> Result<(), Error> {
        let Self { gpu, cpu, frame, canvas, .. } = self;
        let Some(gpu) = gpu else {
            on_pool(|| cpu.render(frame, wanted, canvas));
            return Ok(());
        };
        gpu.render(frame, wanted, canvas)
    }

    /// Fails unless there is enough memory to draw the frame, copy its picture and encode that. Returns its working memory.
    fn check_memory(&self, wanted: Outputs) -> Result<u64, Error> {
        let [width, height] = self.frame.size;
        let pixels = u64::from(width) * u64::from(height);
        let picture_bytes = if wanted.linear { size_of::<[f32; 4]>() } else { size_of::<[u8; 4]>() };
        let output = pixels * (wanted.pixel_bytes() + 2 * picture_bytes) as u64;
        // A hardware GPU has its own memory, and reports when that runs out.
        let working = if self.is_on_hardware() { 0 } else { self.frame.working_bytes() };
        let held = self.working_bytes + self.canvas.held_bytes() as u64;
        assets::memory::check((working + output).saturating_sub(held), || {
            format!(
                "a {width}x{height} picture, with {} MB for its effects, shadow maps and posed meshes,",
                working >> 20
            )
        })?;
        Ok(working)
    }

    /// Frees what the CPU path has kept for its next frame, if that is more than so many bytes.
    #[doc(hidden)]
    pub fn keep_at_most(&mut self, bytes: u64) {
        if self.working_bytes + self.canvas.held_bytes() as u64 > bytes {
            self.cpu = CpuRenderer::new(self.simd);
            self.canvas = Canvas::default();
            self.frame = Frame::default();
            self.working_bytes = 0;
            self.drawn = None;
        }
    }

    fn fall_back(&mut self, error: &Error) {
        self.gpu = None;
        self.fallback = Some(NoGpu::Failed(error.to_string()));
        self.unreported.push(format!("the CPU path draws from now on, because {error}"));
    }

    /// Takes the last frame's pixels out of the canvas, in its display's format.
    #[doc(hidden)]
    pub fn take_picture(&mut self) -> Picture {
        let frame = &self.frame;
        let Canvas { bytes, linear, .. } = &mut self.canvas;
        let pixels = match frame.features.output.display {
            Display::Extended => Pixels::Floats(std::mem::take(linear)),
            Display::Pq => Pixels::Pq(linear.iter().map(to_shorts).collect()),
            _ => Pixels::Bytes(std::mem::take(bytes).into_iter().map(i32::to_le_bytes).collect()),
        };
        Picture::new(frame.size, pixels)
    }

    /// The frame, and for each pixel the nearest opaque triangle and the nearest of any kind.
    #[doc(hidden)]
    pub fn triangles_seen(&mut self, scene: &Scene) -> Result<(Frame, [Vec<i32>; 2]), Error> {
        let adjustments = Adjustments { without_post: true, ..Adjustments::partial() };
        let wanted = Outputs { ids: true, ..Outputs::default() };
        let (frame, opaque) = self.draw_aside(scene, adjustments, wanted, Frame::keep_only_visibility)?;
        if !frame.features.materials.blended {
            return Ok((frame, [opaque.ids.clone(), opaque.ids]));
        }
        let (frame, nearest) = self.draw_aside(scene, adjustments, wanted, |frame| {
            frame.keep_only_visibility();
            frame.make_all_opaque();
        })?;
        Ok((frame, [opaque.ids, nearest.ids]))
    }

    /// The exposure that suits a scene. The CPU path meters for both paths, so that they get the same number.
    #[doc(hidden)]
    pub fn meter(&mut self, scene: &Scene) -> Result<f64, Error> {
        let adjustments = Adjustments { draft: true, ..Adjustments::partial() };
        let (_, draft) = self.draw_aside(scene, adjustments, Outputs { linear: true, ..Outputs::default() }, |_| {})?;
        Ok(suitable_stops(&draft.linear))
    }

    /// Draws a frame that `change` has seen first on the CPU path, and leaves the last picture and its frame as they are.
    pub(crate) fn draw_aside(
        &mut self,
        scene: &Scene,
        adjustments: Adjustments,
        wanted: Outputs,
        change: fn(&mut Frame),
    ) -> Result<(Frame, Canvas), Error> {
        self.drawn = None;
        let mut canvas = Canvas::default();
        loop {
            let mut frame = on_pool(|| Frame::new(scene, adjustments))?;
            change(&mut frame);
            on_pool(|| self.cpu.render(&frame, wanted, &mut canvas));
            if !frame.decode_missed(&canvas)? {
                return Ok((frame, canvas));
            }
        }
    }
}
