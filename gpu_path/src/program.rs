//! Compiling kernels into pipelines.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use frame::Frame;
use lanes::wgsl::Arithmetic;
use parking_lot::Mutex;
use shared_math::bindings::{Features, UserCode};

use crate::binding::{BindingKind, BindingSlot, UNIFORM_BYTES};
use crate::device::Gpu;
use crate::kernels::{Inputs, Kernel};
use crate::textures::{DEPTH_FORMAT, ID_FORMAT};

/// All that a pipeline depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PipelineKey {
    pub kernel: Kernel,
    pub features: Features,
    pub arithmetic: Arithmetic,
    /// Whether the records are in a uniform buffer, which software drivers read several times faster than storage.
    pub small_records: bool,
    /// The kinds of binding of the pool of rows and the pool of texels.
    pub pools: [BindingKind; 2],
}

impl PipelineKey {
    pub fn new(gpu: &Gpu, frame: &Frame, kernel: Kernel, features: Features, pools: [BindingKind; 2]) -> Self {
        let arithmetic = if frame.is_exact { gpu.exact_arithmetic() } else { Arithmetic::Fast };
        Self { kernel, features, arithmetic, small_records: has_small_records(frame), pools }
    }

    /// The bindings that every kernel has, then the kernel's own, and then any faults and images.
    fn slots(self) -> Vec<BindingSlot> {
        let records = if self.small_records { BindingKind::Uniform } else { BindingKind::Storage };
        let common = [
            ("params", BindingKind::Params),
            ("records", records),
            ("draws", BindingKind::Storage),
            ("rows", self.pools[0]),
            ("texels", self.pools[1]),
        ];
        let arrays =
            if self.kernel.inputs() == Inputs::Materials { self.features.materials.textures.image_arrays } else { 0 };
        let images = [("image", BindingKind::Image), ("sampler", BindingKind::Sampler)].repeat(arrays);
        let faults = self.has_faults().then_some(("faults", BindingKind::Faults));
        self.kernel.inputs().of(common).chain(self.kernel.slots().iter().copied()).chain(faults).chain(images).collect()
    }

    /// Whether it may run users' WGSL.
    pub fn has_faults(self) -> bool {
        self.kernel.inputs() == Inputs::Materials && self.features.user_code.has_wgsl
    }

    pub fn source(self, custom: &UserCode) -> String {
        let slots = self.slots();
        let images = slots.iter().enumerate().filter(|(_, (_, kind))| *kind == BindingKind::Image);
        [
            if self.kernel == Kernel::RayQueries { "enable wgpu_ray_query;\n" } else { "" },
            &declarations(&slots),
            &crate::images::sampling_wgsl(images.map(|(binding, _)| binding)),
            &self.kernel.record(self.arithmetic, self.features, custom),
            self.kernel.entry_points(),
        ]
        .concat()
    }
}

/// See [`PipelineKey::small_records`].
pub fn has_small_records(frame: &Frame) -> bool {
    size_of_val(&frame.records[..]) as u64 <= UNIFORM_BYTES
}

/// The WGSL that recorded kernels rely on: these bindings with their functions, and `pin`.
pub fn declarations(slots: &[BindingSlot]) -> String {
    let declare = |(index, (name, kind)): (usize, BindingSlot)| {
        let start = match name {
            "rows" => "fn #_start(entry: i32) -> i32 { return #_row(entry).x; }",
            "texels" => "fn #_start(entry: i32) -> i32 { return #_word(entry); }",
            _ => "",
        };
        let name = if matches!(kind, BindingKind::Image | BindingKind::Sampler) {
            format!("{name}{index}")
        } else {
            name.into()
        };
        format!("@group(0) @binding({index}) {}\n{start}\n\n", kind.wgsl()).replace('#', &name)
    };
    String::from_iter(slots.iter().copied().enumerate().map(declare)) + include_str!("entries/common.wgsl")
}

pub enum Pipeline {
    Compute(wgpu::ComputePipeline),
    Render(wgpu::RenderPipeline),
}

pub struct Program {
    /// `None` for the conformance test.
    kernel: Option<Kernel>,
    pub layout: wgpu::BindGroupLayout,
    pub pipeline: Pipeline,
}

/// A device's pipelines, which several threads may compile at once.
#[derive(Default)]
pub struct Programs {
    by_variant: Mutex<HashMap<PipelineKey, Arc<Program>>>,
    /// Pipelines by their WGSL. Most features change nothing in most kernels, and recording is far quicker than
    /// compiling.
    by_source: Mutex<HashMap<String, Arc<OnceLock<Arc<Program>>>>>,
}

impl Programs {
    /// The kernel of each pipeline that has been built.
    pub fn kernels(&self) -> Vec<Kernel> {
        self.by_source.lock().values().filter_map(|program| program.get()?.kernel).collect()
    }

    pub fn has(&self, variant: &PipelineKey) -> bool {
        self.by_variant.lock().contains_key(variant)
    }

    /// Returns the pipeline for a key, compiling it if needed. `custom` is the users' code that its features refer to.
    pub fn get(&self, gpu: &Gpu, variant: PipelineKey, custom: &UserCode) -> Arc<Program> {
        if let Some(known) = self.by_variant.lock().get(&variant) {
            return known.clone();
        }
        let source = variant.source(custom);
        let place = self.by_source.lock().entry(source.clone()).or_default().clone();
        let program = place.get_or_init(|| Arc::new(compile(gpu, Some(variant.kernel), &variant.slots(), &source)));
        self.by_variant.lock().insert(variant, program.clone());
        program.clone()
    }
}

pub fn compile(gpu: &Gpu, kernel: Option<Kernel>, slots: &[BindingSlot], source: &str) -> Program {
    let device = &gpu.device;
    let name = kernel.map(|kernel| format!("{kernel:?}"));
    let label = name.as_deref();
    let module = &device
        .create_shader_module(wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(source.into()) });
    for message in pollster::block_on(module.get_compilation_info()).messages {
        if message.message_type == wgpu::CompilationMessageType::Error {
            gpu.fail(message.message);
        }
    }
    let draws = matches!(kernel, Some(Kernel::RasterDepth | Kernel::RasterIds));
    let visibility = if draws { wgpu::ShaderStages::VERTEX_FRAGMENT } else { wgpu::ShaderStages::COMPUTE };
    let entry = |(binding, (_, kind)): (u32, BindingSlot)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: if kind == BindingKind::Faults { visibility - wgpu::ShaderStages::VERTEX } else { visibility },
        ty: kind.binding_type(),
        count: None,
    };
    let entries: Vec<_> = (0..).zip(slots.iter().copied()).map(entry).collect();
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let whole = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&layout)],
        immediate_size: 0,
    });
    let pipeline = match draws {
        true => Pipeline::Render(render_pipeline(device, module, &whole, kernel == Some(Kernel::RasterIds))),
        false => Pipeline::Compute(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&whole),
            module,
            entry_point: None,
            // Only the prefix sum has any, and it writes each word before it reads it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })),
    };
    Program { kernel, layout, pipeline }
}

fn render_pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    layout: &wgpu::PipelineLayout,
    with_ids: bool,
) -> wgpu::RenderPipeline {
    let targets: &[_] = if with_ids { &[Some(ID_FORMAT.into())] } else { &[] };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(layout),
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        primitive: wgpu::PrimitiveState::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets,
        }),
        multiview_mask: None,
        cache: None,
    })
}
