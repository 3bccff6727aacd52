//! Recording one frame's work: binding a kernel, giving it parameters, and submitting.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use frame::{Frame, Pass};
use lanes::number::{BufferHandle, Row, Value, to_rows};
use shared_math::bindings::Features;
use wgpu::BufferUsages as Usage;

use crate::binding::{BindingKind, PARAMS_BYTES, UNIFORM_BYTES, bind_group};
use crate::buffer_rows::BufferRows;
use crate::capacities::Capacities;
use crate::device::Gpu;
use crate::faults::Faults;
use crate::kernels::{Inputs, Kernel, STATUS_WORDS};
use crate::pool::Pool;
use crate::program::{Pipeline, PipelineKey, Program, Programs, has_small_records};
use crate::resources::Resources;
use crate::textures::Staging;
use crate::{GpuError, check_limit};

/// Dispatches whose parameters fit in one submission.
const PARAM_SLOTS: usize = 1024;
/// So many are worth a submission of their own.
const LONG_SUBMISSION: usize = 12;
const PARAM_ROWS: usize = PARAMS_BYTES as usize / 16;
/// The size of a workgroup over a list, as `entries/items.wgsl` has it.
pub const ITEMS_PER_GROUP: usize = 64;
const GROUPS_PER_ROW: usize = 1 << 15;

pub struct Commands<'a> {
    pub gpu: &'a Gpu,
    pub frame: &'a Frame,
    /// The pass that is being recorded, and its features.
    pub pass: Option<&'a Pass>,
    pub features: Features,
    /// See [`Canvas::uploaded`](frame::Canvas::uploaded).
    pub uploaded: frame::Uploads,
    pub capacities: Capacities,
    pub encoder: wgpu::CommandEncoder,
    pub status: wgpu::Buffer,
    pub shadow_maps: wgpu::Texture,
    /// What receives the image in place of the canvas.
    pub destination: Option<Staging>,
    /// The greatest value of each word of `status` that has been read back.
    pub needed: [i32; STATUS_WORDS],
    /// When recording began, or went on after a read-back.
    pub resumed: Instant,
    programs: &'a Programs,
    resources: &'a mut Resources,
    params: Vec<Row>,
    /// Whether a kernel has been bound since the last read-back.
    is_ahead: bool,
    /// The parameters, the records and the draws.
    common: [wgpu::Buffer; 3],
    /// If the frame runs users' WGSL.
    faults: Option<Faults>,
}

/// A kernel that is ready to run.
pub struct BoundKernel {
    pub program: Arc<Program>,
    pub group: wgpu::BindGroup,
    pub offset: u32,
}

/// The columns and rows of workgroups for a list.
pub fn groups_for(items: usize) -> [usize; 2] {
    let groups = items.div_ceil(ITEMS_PER_GROUP);
    [groups.min(GROUPS_PER_ROW), groups.div_ceil(GROUPS_PER_ROW)]
}

impl<'a> Commands<'a> {
    pub fn begin(
        gpu: &'a Gpu,
        programs: &'a Programs,
        resources: &'a mut Resources,
        frame: &'a Frame,
        capacities: Capacities,
    ) -> Result<Self, GpuError> {
        let assets = resources.load_pools(gpu, frame)?;
        let most_rows = frame.records.len().max(frame.draws.len());
        check_limit(16 * most_rows as u64, gpu.largest_binding(), "bytes of records")?;
        let (least, usage) =
            if has_small_records(frame) { (UNIFORM_BYTES, Usage::UNIFORM) } else { (0, Usage::STORAGE) };
        let (records, records_sent) = resources.records.update(gpu, &frame.records, least, usage);
        let (draws, draws_sent) = resources.draws.update(gpu, &frame.draws, 0, Usage::STORAGE);
        let params =
            resources.buffer(gpu, "params", PARAM_SLOTS as u64 * PARAMS_BYTES, Usage::UNIFORM | Usage::COPY_DST);
        let common = [params, records, draws];
        let uploaded = frame::Uploads { draws: draws_sent, records: records_sent, assets };
        let status = resources.buffer(
            gpu,
            "status",
            4 * STATUS_WORDS as u64,
            Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST,
        );
        gpu.queue.write_buffer(&status, 0, &[0; 4 * STATUS_WORDS]);
        let cascades = frame.shadow_layers() as u32;
        let size = if cascades == 0 { [1; 3] } else { [frame.shadow_map_size, frame.shadow_map_size, cascades] };
        let shadow_maps = resources.target(gpu, "shadow maps", size, capacities.depth_format());
        let encoder = gpu.device.create_command_encoder(&Default::default());
        let needed = [0; STATUS_WORDS];
        Ok(Self {
            gpu,
            frame,
            pass: None,
            features: frame.features,
            uploaded,
            capacities,
            encoder,
            status,
            shadow_maps,
            destination: None,
            needed,
            resumed: Instant::now(),
            programs,
            resources,
            params: Vec::new(),
            is_ahead: false,
            common,
            faults: frame.features.user_code.has_wgsl.then(|| Faults::new(gpu)),
        })
    }

    /// What a probe calls the pixel that the current pass writes.
    pub fn probe_name(&self) -> Option<String> {
        self.pass?.probe_name.clone()
    }

    /// A storage buffer of at least this size.
    pub fn buffer(&mut self, name: &'static str, bytes: u64) -> wgpu::Buffer {
        self.resources.buffer(
            self.gpu,
            name,
            bytes,
            Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST | Usage::INDIRECT,
        )
    }

    pub fn target(&mut self, name: &'static str, size: [u32; 3], format: wgpu::TextureFormat) -> wgpu::Texture {
        self.resources.target(self.gpu, name, size, format)
    }

    /// Builds the TLAS, if the frame asks for hardware ray queries and the adapter has them.
    pub fn tlas(&mut self) -> Option<wgpu::Tlas> {
        let traced = self.frame.traced.as_ref().filter(|_| self.gpu.has_ray_queries())?;
        Some(self.resources.meshes.build(self.gpu, &mut self.encoder, self.frame, traced))
    }

    /// Copies from a buffer, starting at one of its rows, to some rows of an entry of the pool.
    pub fn copy_into_rows(&mut self, source: BufferRows, handle: BufferHandle, rows: Range<usize>) {
        if let Some(pool) = self.resources.pools().next() {
            pool.copy_into(&mut self.encoder, source, handle, rows);
        }
    }

    /// Lets so many kernels be bound before any of them is run.
    pub fn make_room(&mut self, kernels: usize) {
        if self.params.len() + kernels * PARAM_ROWS > PARAM_SLOTS * PARAM_ROWS {
            self.submit();
        }
    }

    pub fn bind(&mut self, kernel: Kernel, params: impl Value<f32>, own: &[wgpu::BindingResource]) -> BoundKernel {
        debug_assert!(
            self.pass.is_some_and(|pass| Kernel::of_pass(pass).contains(&kernel)),
            "{kernel:?} is not listed"
        );
        self.make_room(1);
        self.is_ahead = true;
        let first_row = self.params.len();
        to_rows(params, &mut self.params);
        self.params.resize(first_row + PARAM_ROWS, [0; 4]);

        let mut pools = [BindingKind::Pool; 2];
        pools.iter_mut().zip(self.resources.pools()).for_each(|(kind, pool)| *kind = pool.kind());
        let key = PipelineKey::new(self.gpu, self.frame, kernel, self.features, pools);
        let program = self.programs.get(self.gpu, key, &self.frame.code);
        let [params, records, draws] = &self.common;
        let params = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: params,
            offset: 0,
            size: PARAMS_BYTES.try_into().ok(),
        });
        let pools = self.resources.pools().map(Pool::binding);
        let resources = kernel
            .inputs()
            .of([params, records.as_entire_binding(), draws.as_entire_binding()].into_iter().chain(pools))
            .chain(own.iter().cloned())
            .chain(self.faults.as_ref().filter(|_| key.has_faults()).map(Faults::binding))
            .chain(self.resources.images.bindings().filter(|_| kernel.inputs() == Inputs::Materials));
        let group = bind_group(&self.gpu.device, &program.layout, resources);
        BoundKernel { program, group, offset: 16 * first_row as u32 }
    }

    /// Runs a kernel on at least `items` indices.
    pub fn dispatch(&mut self, kernel: Kernel, params: impl Value<f32>, own: &[wgpu::BindingResource], items: usize) {
        let bound = self.bind(kernel, params, own);
        self.run(&bound, groups_for(items));
    }

    /// Runs a kernel on at least `items` indices, each `copies` times.
    pub fn dispatch_grid(
        &mut self,
        kernel: Kernel,
        params: impl Value<f32>,
        own: &[wgpu::BindingResource],
        [items, copies]: [usize; 2],
    ) {
        let bound = self.bind(kernel, params, own);
        self.run(&bound, [items.div_ceil(ITEMS_PER_GROUP), copies]);
    }

    pub fn run(&mut self, bound: &BoundKernel, groups: [usize; 2]) {
        self.run_all([(bound, groups)]);
    }

    /// Runs some kernels in order. One compute pass for them all takes the host far less time than one for each.
    pub fn run_all<'b>(&mut self, dispatches: impl IntoIterator<Item = (&'b BoundKernel, [usize; 2])>) {
        let mut pass = self.encoder.begin_compute_pass(&Default::default());
        for (bound, [columns, rows]) in dispatches {
            let Pipeline::Compute(pipeline) = &bound.program.pipeline else { unreachable!("raster kernels are drawn") };
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bound.group, &[bound.offset]);
            pass.dispatch_workgroups(columns as u32, rows as u32, 1);
        }
    }

    /// Submits what has been recorded, so that a GPU works on that while the host records more.
    pub fn submit_if_long(&mut self) {
        if self.gpu.description.hardware && self.params.len() >= LONG_SUBMISSION * PARAM_ROWS {
            self.submit();
        }
    }

    pub fn submit(&mut self) {
        self.gpu.queue.write_buffer(&self.common[0], 0, bytemuck::cast_slice(&self.params));
        self.params.clear();
        let encoder = std::mem::replace(&mut self.encoder, self.gpu.device.create_command_encoder(&Default::default()));
        self.gpu.queue.submit([encoder.finish()]);
    }

    /// Runs whatever has been recorded since the last read-back, and updates `needed`.
    pub fn finish(&mut self) -> Result<(), GpuError> {
        if self.is_ahead { self.read_back(&self.status.clone(), 0..0, |_| {}) } else { Ok(()) }
    }

    /// Runs everything so far, and hands `receive` some bytes of a buffer. Also updates `needed`.
    pub fn read_back(
        &mut self,
        source: &wgpu::Buffer,
        range: Range<usize>,
        receive: impl FnOnce(&[u8]),
    ) -> Result<(), GpuError> {
        let bytes = range.len();
        let status_bytes = 4 * STATUS_WORDS;
        let staging = self.resources.buffer(
            self.gpu,
            "read-back",
            (status_bytes + bytes) as u64,
            Usage::MAP_READ | Usage::COPY_DST,
        );
        self.encoder.copy_buffer_to_buffer(source, range.start as u64, &staging, 0, bytes as u64);
        self.faults.iter().for_each(|faults| faults.copy_to_status(&mut self.encoder, &self.status));
        self.encoder.copy_buffer_to_buffer(&self.status, 0, &staging, bytes as u64, status_bytes as u64);
        self.submit();
        let status: [i32; STATUS_WORDS] = self.gpu.read(&staging, |mapped| {
            receive(&mapped[..bytes]);
            bytemuck::pod_read_unaligned(&mapped[bytes..][..status_bytes])
        })?;
        self.needed = std::array::from_fn(|word| {
            self.needed[word].cast_unsigned().max(status[word].cast_unsigned()).cast_signed()
        });
        self.is_ahead = false;
        self.resumed = Instant::now();
        Ok(())
    }
}
