//! Draws a [`Frame`] with wgpu, running the WGSL that is recorded from the shared kernels.
//!
//! The hardware rasterizer only finds which samples a snapped triangle covers. Setup, depth, texture filtering and
//! shading are all shared code. Nothing here needs more than WebGPU's default limits.

mod adapter;
mod aovs;
mod binding;
mod bins;
mod buffer_rows;
mod capacities;
mod commands;
mod compilation;
mod conformance;
mod deep_bins;
mod device;
mod faults;
mod filters;
mod geometry;
mod images;
mod kernels;
mod mirror;
mod native;
mod over;
mod path_tracing;
mod picture;
mod pool;
mod pool_layout;
mod program;
mod ray_queries;
mod requirements;
mod resources;
mod scan;
mod shading;
mod target;
mod textures;
mod triangles;
mod user_shaders;

use std::sync::Arc;
use std::time::Instant;

use frame::{Canvas, Frame, Job, Outputs, Pass, PassKind, Raster, RasterTarget, Samplers};

use lanes::conformance::{Operands, Operation, Tally};
use lanes::number::{BufferHandle, Word};
use lanes::wgsl::Arithmetic;

use crate::buffer_rows::BufferRows;
use binding::BindingKind;
use capacities::Capacities;
use commands::Commands;
use device::Gpu;
use kernels::{Kernel, StatusWord};
use program::{PipelineKey, Programs};
use resources::Resources;

pub use adapter::{AdapterChoice, AdapterDescription, adapters};
pub use compilation::Compilation;
pub use over::{Conventions, Viewport};
pub use target::{Borrowed, holds_linear_light};
pub use textures::Staging;

/// Why the GPU path could not draw.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// No adapter suits the request.
    #[error("{0}")]
    NoAdapter(String),
    /// Some do, but none of them gives a device.
    #[error("{0}")]
    CannotOpen(String),
    /// The scene is larger than the GPU path can hold.
    #[error("{amount} {what} is past the GPU path's limit of {limit}")]
    PastLimit {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        amount: u64,
        /// How many there may be.
        limit: u64,
    },
    /// The driver ended a shader's loop early, because a pixel took too many steps.
    #[error("the driver cut a loop short in a crowded pixel, as Mesa 22 does after 65,535 steps; use a newer one")]
    CutShort,
    /// The device ran out of memory, or refused a command.
    #[error("the GPU failed: {0}")]
    Device(String),
    /// The device is gone for good.
    #[error("the GPU failed: the device was lost{}", String::from_iter(.0.iter().map(|cause| format!(": {cause}"))))]
    Lost(Option<String>),
    /// The job that it draws for must stop.
    #[error("it was stopped")]
    Stopped,
}

fn check_limit(amount: u64, limit: u64, what: &'static str) -> Result<(), GpuError> {
    if amount > limit { Err(GpuError::PastLimit { what, amount, limit }) } else { Ok(()) }
}

/// A device, with the pipelines and memory that it keeps from one frame to the next.
pub struct GpuRenderer {
    gpu: Gpu,
    programs: Arc<Programs>,
    resources: Resources,
    capacities: Capacities,
    /// Why each adapter that it would have preferred could not be opened.
    pub passed_over: Vec<String>,
    /// What takes the pictures in place of the canvas. It is not waited for if no buffer can overflow.
    pub destination: Option<Staging>,
}

impl GpuRenderer {
    /// Opens the best adapter that suits and works.
    pub fn new(choice: &AdapterChoice) -> Result<Self, GpuError> {
        Gpu::open(choice).map(|(gpu, passed_over)| Self { passed_over, ..Self::on(gpu) })
    }

    /// Opens the adapter with this index among [`adapters`]. Two cards of one model have the same name.
    pub fn at(index: usize) -> Result<Self, GpuError> {
        Gpu::open_at(index).map(Self::on)
    }

    /// Draws on an application's device, if its adapter suits.
    pub fn borrowing(choice: &AdapterChoice, lent: &Borrowed) -> Result<Self, GpuError> {
        Gpu::borrow(choice, lent.device.clone(), lent.queue.clone()).map(Self::on)
    }

    fn on(gpu: Gpu) -> Self {
        Self {
            gpu,
            programs: Arc::default(),
            resources: Resources::default(),
            capacities: Capacities::default(),
            passed_over: Vec::new(),
            destination: None,
        }
    }

    /// What its hardware samplers support.
    pub fn samplers(&self) -> Samplers {
        Samplers { compressed: self.gpu.offers_compression() }
    }

    /// The adapter that it draws on.
    pub fn adapter(&self) -> &AdapterDescription {
        &self.gpu.description
    }

    /// The device that it drew its last frame on.
    pub fn device(&self) -> &wgpu::Device {
        &self.gpu.device
    }

    /// The name of the kernel of each pipeline that it has built.
    pub fn pipelines(&self) -> Vec<String> {
        self.programs.kernels().iter().map(|kernel| format!("{kernel:?}")).collect()
    }

    /// Tries each operation on all the operands with exact arithmetic, and holds the results against the CPU's.
    pub fn check(&self, operations: &[Operation], operands: Operands) -> Result<Vec<Tally>, GpuError> {
        conformance::check(&self.gpu, operations, operands)
    }

    /// What drawing a frame would first have to compile. That can be done while it draws other frames.
    pub fn compilation(&mut self, frame: &Frame) -> Result<Option<Compilation>, GpuError> {
        self.reopen_for(frame, false)?;
        Ok(Compilation::of(&self.gpu, &self.programs, frame, &frame.passes))
    }

    /// Draws a frame and reads it back.
    pub fn render(&mut self, frame: &Frame, wanted: Outputs, canvas: &mut Canvas) -> Result<(), GpuError> {
        self.run(frame, &frame.passes, Some(Outputs { z_fighting: false, ids: false, ..wanted }), canvas)
    }

    /// Runs one more pass of the frame that it has just drawn.
    pub fn follow_with(&mut self, frame: &Frame, pass: &Pass, canvas: &mut Canvas) -> Result<(), GpuError> {
        self.run(frame, std::slice::from_ref(pass), None, canvas)
    }

    /// Without `wanted`, the canvas keeps its picture.
    fn run(
        &mut self,
        frame: &Frame,
        passes: &[Pass],
        wanted: Option<Outputs>,
        canvas: &mut Canvas,
    ) -> Result<(), GpuError> {
        let borrowed = self.gpu.is_borrowed().then(|| self.gpu.device.clone());
        let mut draw = || self.run_until_it_fits(frame, passes, wanted, canvas);
        let result = if let Some(device) = &borrowed { device::scoped(device, draw) } else { draw() };
        if result.is_err() {
            (self.resources, self.capacities) = Default::default();
        }
        result
    }

    /// Hands the frame's `[[pass]]` tables to the driver as they are. `pools` are those of rows and of texels, once the
    /// CPU path has drawn it. Returns the last pass's first target with its pixels as floats, if there is such a pass.
    pub fn render_native(
        &mut self,
        frame: &Frame,
        pools: &[Vec<&[Word]>; 2],
    ) -> Result<Option<(BufferHandle, Vec<Word>)>, GpuError> {
        self.reopen_for(frame, true)?;
        device::scoped(&self.gpu.device, || native::draw(&self.gpu, frame, pools))
    }

    fn reopen_for(&mut self, frame: &Frame, is_native: bool) -> Result<(), GpuError> {
        if let Some(gpu) = self.gpu.reopened_for(frame, is_native)? {
            self.resources = Resources::default();
            self.programs = Arc::default();
            self.gpu = gpu;
        }
        Ok(())
    }

    /// How many triangles survive clipping is known only on the GPU, so a frame that overflows is drawn again.
    fn run_until_it_fits(
        &mut self,
        frame: &Frame,
        passes: &[Pass],
        wanted: Option<Outputs>,
        canvas: &mut Canvas,
    ) -> Result<(), GpuError> {
        self.reopen_for(frame, false)?;
        Compilation::of(&self.gpu, &self.programs, frame, passes).into_iter().for_each(|it| it.run(frame));
        self.capacities.estimate(frame, self.gpu.rasterizes_by_compute)?;
        let sufficient =
            self.destination.as_ref().and_then(|_| Capacities::sufficient(frame, self.gpu.description.hardware));
        loop {
            wanted.into_iter().for_each(|wanted| canvas.prepare(frame.size, wanted));
            let wanted = wanted.unwrap_or_default();
            let start = Instant::now();
            let mut commands = Commands::begin(
                &self.gpu,
                &self.programs,
                &mut self.resources,
                frame,
                sufficient.unwrap_or(self.capacities),
            )?;
            canvas.record("upload", start.elapsed());
            canvas.uploaded = commands.uploaded;
            commands.destination = self.destination.clone();
            passes.iter().try_for_each(|pass| record(&mut commands, pass, wanted, canvas))?;
            if wanted.statuses && frame.statuses.is_some() {
                let statuses = commands.buffer("statuses", 0);
                commands.read_back(&statuses, 0..4 * frame.draw_count, |words| {
                    canvas.statuses = bytemuck::pod_collect_to_vec(words)
                })?;
            }
            canvas.is_in_flight = sufficient.is_some();
            if canvas.is_in_flight {
                commands.submit();
                return self.gpu.check();
            }
            commands.finish()?;
            let needed = commands.needed;
            let [is_stopped, has_nan] =
                [StatusWord::ShaderStopped, StatusWord::ShaderNan].map(|word| needed[word as usize] != 0);
            canvas.findings.is_suspect = is_stopped || has_nan;
            if is_stopped {
                return Err(GpuError::CutShort);
            }
            if !self.capacities.grow_to(needed)? {
                return Ok(());
            }
        }
    }
}

fn record<'a>(
    commands: &mut Commands<'a>,
    pass: &'a Pass,
    wanted: Outputs,
    canvas: &mut Canvas,
) -> Result<(), GpuError> {
    commands.gpu.check()?;
    commands.submit_if_long();
    commands.pass = Some(pass);
    commands.features = pass.features;
    match &pass.kind {
        PassKind::Jobs(jobs) => jobs.iter().try_for_each(|job| compute(commands, job)),
        PassKind::Filter(filter) => filters::filter(commands, filter, canvas),
        PassKind::Present(record) => filters::present(commands, *record, wanted, canvas),
        PassKind::Pipeline(pass) => user_shaders::pipeline(commands, pass, canvas),
        PassKind::Trace(sums) => path_tracing::trace(commands, *sums, wanted, canvas),
        PassKind::Aovs(pass) => aovs::draw(commands, pass, canvas),
        PassKind::Call(index) => user_shaders::call(commands, *index, canvas),
        PassKind::Raster(Raster { regions, draws, target, .. }) => {
            regions.iter().try_for_each(|region| match *target {
                RasterTarget::ShadowMap(layer) => {
                    geometry::shadow_map(commands, layer, *draws, region);
                    Ok(())
                }
                RasterTarget::HiZ(output) => picture::hi_z(commands, region, *draws, output),
                RasterTarget::Offscreen(output) => {
                    picture::draw(commands, region, *draws, Some(output), wanted, canvas)
                }
                RasterTarget::Picture(output) => picture::draw(commands, region, *draws, output, wanted, canvas),
            })
        }
    }
}

fn compute(commands: &mut Commands, job: &Job) -> Result<(), GpuError> {
    let bytes = 16 * job.rows.len() as u64;
    check_limit(bytes, commands.gpu.largest_binding(), "bytes of one deformed mesh")?;
    let output =
        commands.buffer(if Some(job.output) == commands.frame.statuses { "statuses" } else { "computed" }, bytes);
    commands.dispatch(Kernel::Job(job.kind), job.record, &[output.as_entire_binding()], job.count);
    commands.copy_into_rows(BufferRows::of(&output), job.output, job.rows.clone());
    Ok(())
}

/// The name and the WGSL of every shader that a frame may need, on any adapter.
pub fn shaders(frame: &Frame) -> Vec<(String, String)> {
    let kernels =
        frame.passes.iter().flat_map(|pass| Kernel::of_pass(pass).into_iter().map(|kernel| (kernel, pass.features)));
    let arithmetic = if frame.is_exact { Arithmetic::Mended } else { Arithmetic::Fast };
    let variants = kernels.flat_map(|(kernel, features)| {
        [(true, [BindingKind::Storage, BindingKind::Words]), (false, [BindingKind::Pool; 2])]
            .map(|(small_records, pools)| PipelineKey { kernel, features, arithmetic, small_records, pools })
    });
    let distinct = std::collections::HashSet::<_>::from_iter(variants);
    distinct.into_iter().map(|variant| (format!("{:?}", variant.kernel), variant.source(&frame.code))).collect()
}
