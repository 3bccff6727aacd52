//! Compiling kernels into pipelines. The only WGSL written by hand is here and in `entries/`: bindings and entry points.

use std::collections::HashMap;
use std::sync::Arc;

use shared_math::bindings::Features;
use shared_math::custom;
use shared_math::records::ID_BLOCK;

use crate::device::Gpu;
use crate::kernels::bin_raster::COORDINATE_BITS;
use crate::kernels::{Inputs, Kernel};
use crate::pool::{POOL_HEIGHT, POOL_WIDTH};

/// Bytes in a uniform buffer, at WebGPU's default limit.
pub const UNIFORM_BYTES: u64 = 64 << 10;
/// Bytes for each dispatch's parameters: WebGPU's default alignment. The last word is always zero.
pub const PARAMS_BYTES: u64 = 256;

pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
/// Depth as a compute pass writes it.
pub const STORED_DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Float;
pub const ID_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Sint;

/// What a binding really is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Params,
    Uniform,
    Storage,
    Words,
    Target,
    Atomics,
    /// An integer texture array, which can hold far more than a storage buffer.
    Pool,
    Depths,
    Ids,
    DepthTarget,
    IdTarget,
    /// What ray queries search.
    World,
    /// An array of images, and its sampler. Their names end in the numbers of their bindings.
    Image,
    Sampler,
}

pub type Slot = (&'static str, Kind);

impl Kind {
    fn binding_type(self) -> wgpu::BindingType {
        let buffer =
            |ty| wgpu::BindingType::Buffer { ty, has_dynamic_offset: self == Self::Params, min_binding_size: None };
        let texture = |sample_type| wgpu::BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        match self {
            Self::Params | Self::Uniform => buffer(wgpu::BufferBindingType::Uniform),
            Self::Storage | Self::Words => buffer(wgpu::BufferBindingType::Storage { read_only: true }),
            Self::Target | Self::Atomics => buffer(wgpu::BufferBindingType::Storage { read_only: false }),
            Self::Pool | Self::Ids => texture(wgpu::TextureSampleType::Sint),
            Self::DepthTarget | Self::IdTarget => wgpu::BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format: if self == Self::IdTarget { ID_FORMAT } else { STORED_DEPTH_FORMAT },
                view_dimension: wgpu::TextureViewDimension::D2Array,
            },
            Self::World => wgpu::BindingType::AccelerationStructure { vertex_return: false },
            Self::Image => texture(wgpu::TextureSampleType::Float { filterable: true }),
            Self::Sampler => wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
            Self::Depths => texture(wgpu::TextureSampleType::Float { filterable: false }),
        }
    }

    /// The declaration, and the functions through which recorded code reaches it. `#` stands for its name.
    fn wgsl(self) -> String {
        const BY_ROW: &str =
            "fn #_row(i: i32) -> vec4i { return #[i]; }\nfn #_word(i: i32) -> i32 { return #[i >> 2u][i & 3]; }";
        let (columns, rows) = (POOL_WIDTH.ilog2(), POOL_HEIGHT.ilog2());
        match self {
            Self::Params => format!("var<uniform> #: array<vec4i, {}>;\n{BY_ROW}", PARAMS_BYTES / 16),
            Self::Uniform => format!("var<uniform> #: array<vec4i, {}>;\n{BY_ROW}", UNIFORM_BYTES / 16),
            Self::Storage => format!("var<storage> #: array<vec4i>;\n{BY_ROW}"),
            Self::Words => "var<storage> #: array<i32>;
                fn #_word(i: i32) -> i32 { return #[i]; }
                fn #_row(i: i32) -> vec4i { return vec4(#[4 * i], #[4 * i + 1], #[4 * i + 2], #[4 * i + 3]); }"
                .into(),
            Self::Target => "var<storage, read_write> #: array<i32>;
                fn #_store(i: i32, value: i32) { #[i] = value; }
                fn #_word(i: i32) -> i32 { return #[i]; }
                fn #_load(i: i32) -> i32 { return #[i]; }"
                .into(),
            Self::Atomics => "var<storage, read_write> #: array<atomic<i32>>;
                fn #_add(i: i32, value: i32) -> i32 { return atomicAdd(&#[i], value); }"
                .into(),
            Self::Pool => format!(
                "var #: texture_2d_array<i32>;
                fn #_row(i: i32) -> vec4i {{ return textureLoad(#, vec2(i & {}, (i >> {columns}u) & {}), i >> {}u, 0); }}
                fn #_word(i: i32) -> i32 {{ return #_row(i).x; }}",
                POOL_WIDTH - 1,
                POOL_HEIGHT - 1,
                columns + rows
            ),
            Self::Depths => "var #: texture_2d_array<f32>;
                fn #_cell(x: i32, y: i32, layer: i32) -> f32 { return textureLoad(#, vec2(x, y), layer, 0).x; }"
                .into(),
            Self::DepthTarget | Self::IdTarget => {
                let (format, number) = if self == Self::IdTarget { ("r32sint", "i32") } else { ("r32float", "f32") };
                format!(
                    "var #: texture_storage_2d_array<{format}, write>;
                    fn #_store(i: i32, value: i32) {{
                        textureStore(#, vec2(i, i >> {COORDINATE_BITS}u) & vec2({}), i >> {}u, vec4(bitcast<{number}>(value)));
                    }}",
                    (1 << COORDINATE_BITS) - 1,
                    2 * COORDINATE_BITS
                )
            }
            Self::World => format!("var #: acceleration_structure;\nconst ID_BLOCK = {ID_BLOCK}u;"),
            Self::Image => "var #: texture_2d_array<f32>;".into(),
            Self::Sampler => "var #: sampler;".into(),
            Self::Ids => "var #: texture_2d_array<i32>;
                fn #_cell(x: i32, y: i32, layer: i32) -> i32 { return textureLoad(#, vec2(x, y), layer, 0).x; }"
                .into(),
        }
    }
}

/// All that a pipeline depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variant {
    pub kernel: Kernel,
    pub features: Features,
    /// Software drivers read a uniform buffer several times faster than a storage buffer.
    pub small_records: bool,
    /// Where the rows and the texels lie.
    pub pools: [Kind; 2],
}

impl Variant {
    /// The bindings that every kernel has, then the kernel's own, and then any images.
    fn slots(self) -> Vec<Slot> {
        let records = if self.small_records { Kind::Uniform } else { Kind::Storage };
        let common = [
            ("params", Kind::Params),
            ("records", records),
            ("draws", Kind::Storage),
            ("rows", self.pools[0]),
            ("texels", self.pools[1]),
        ];
        let arrays =
            if self.kernel.inputs() == Inputs::Materials { self.features.materials.textures.image_arrays } else { 0 };
        let images = [("image", Kind::Image), ("sampler", Kind::Sampler)].repeat(arrays);
        self.kernel.inputs().of(common).chain(self.kernel.slots().iter().copied()).chain(images).collect()
    }

    pub fn source(self, custom: &[Arc<custom::Program>]) -> String {
        let declare = |(index, (name, kind)): (usize, Slot)| {
            let start = match name {
                "rows" => "fn #_start(entry: i32) -> i32 { return #_row(entry).x; }",
                "texels" => "fn #_start(entry: i32) -> i32 { return #_word(entry); }",
                _ => "",
            };
            let name = if matches!(kind, Kind::Image | Kind::Sampler) { format!("{name}{index}") } else { name.into() };
            format!("@group(0) @binding({index}) {}\n{start}\n\n", kind.wgsl()).replace('#', &name)
        };
        let bindings: String = self.slots().into_iter().enumerate().map(declare).collect();
        let images = self.slots().into_iter().enumerate().filter(|(_, (_, kind))| *kind == Kind::Image);
        let bindings = bindings + &crate::images::sampling_wgsl(images.map(|(binding, _)| binding));
        let extensions = if self.kernel == Kernel::RayQueries { "enable wgpu_ray_query;\n" } else { "" };
        [
            extensions,
            &bindings,
            include_str!("entries/common.wgsl"),
            &self.kernel.record(self.features, custom),
            self.kernel.entry_points(),
        ]
        .concat()
    }
}

pub enum Pipeline {
    Compute(wgpu::ComputePipeline),
    Render(wgpu::RenderPipeline),
}

pub struct Program {
    kernel: Kernel,
    pub layout: wgpu::BindGroupLayout,
    pub pipeline: Pipeline,
}

#[derive(Default)]
pub struct Programs {
    by_variant: HashMap<Variant, Arc<Program>>,
    /// Most features change nothing in most kernels, and recording is far quicker than compiling.
    by_source: HashMap<String, Arc<Program>>,
}

impl Programs {
    /// The kernel of each pipeline that has been built.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel> {
        self.by_source.values().map(|program| program.kernel)
    }

    /// `custom` is the users' code that the variant's features stand for.
    pub fn get(&mut self, gpu: &Gpu, variant: Variant, custom: &[Arc<custom::Program>]) -> Arc<Program> {
        let find = || {
            self.by_source
                .entry(variant.source(custom))
                .or_insert_with_key(|source| Arc::new(compile(gpu, variant, source)))
                .clone()
        };
        self.by_variant.entry(variant).or_insert_with(find).clone()
    }
}

fn compile(gpu: &Gpu, variant: Variant, source: &str) -> Program {
    let (device, name) = (&gpu.device, format!("{:?}", variant.kernel));
    let label = Some(name.as_str());
    let module = &device
        .create_shader_module(wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(source.into()) });
    for message in pollster::block_on(module.get_compilation_info()).messages {
        if message.message_type == wgpu::CompilationMessageType::Error {
            gpu.fail(message.message);
        }
    }
    let draws = matches!(variant.kernel, Kernel::RasterDepth | Kernel::RasterIds);
    let visibility = if draws { wgpu::ShaderStages::VERTEX_FRAGMENT } else { wgpu::ShaderStages::COMPUTE };
    let entry = |(binding, (_, kind)): (u32, Slot)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility,
        ty: kind.binding_type(),
        count: None,
    };
    let entries: Vec<_> = (0..).zip(variant.slots()).map(entry).collect();
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let whole = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&layout)],
        immediate_size: 0,
    });
    let pipeline = match draws {
        true => Pipeline::Render(render_pipeline(device, module, &whole, variant.kernel == Kernel::RasterIds)),
        false => Pipeline::Compute(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&whole),
            module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })),
    };
    Program { kernel: variant.kernel, layout, pipeline }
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
