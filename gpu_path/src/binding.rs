//! The kinds of binding, and the WGSL that declares each. With `entries/`, that is all the WGSL written by hand.

use shared_math::records::ID_BLOCK;

use crate::pool_layout::{POOL_HEIGHT, POOL_WIDTH};
use crate::textures::{ID_FORMAT, STORED_DEPTH_FORMAT};

/// Bytes in a uniform buffer, at WebGPU's default limit.
pub const UNIFORM_BYTES: u64 = 64 << 10;

/// Bytes for each dispatch's parameters: WebGPU's default alignment. The last word is always zero.
pub const PARAMS_BYTES: u64 = 256;

/// A storage texture's texel address packs its layer, row and column in one word. Row and column have this many bits
/// each.
pub const COORDINATE_BITS: u32 = 13;

/// The type of resource behind a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BindingKind {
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
    /// The flags that users' shaders raise. A texture, since the kernel that shades has no storage buffer to spare.
    Faults,
    /// The TLAS for ray queries.
    Tlas,
    /// A texture array, and its sampler. Their names end in their binding numbers.
    Image,
    Sampler,
}

impl BindingKind {
    pub fn binding_type(self) -> wgpu::BindingType {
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
            Self::Faults => wgpu::BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::ReadWrite,
                format: ID_FORMAT,
                view_dimension: wgpu::TextureViewDimension::D2Array,
            },
            Self::Tlas => wgpu::BindingType::AccelerationStructure { vertex_return: false },
            Self::Image => texture(wgpu::TextureSampleType::Float { filterable: true }),
            Self::Sampler => wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
            Self::Depths => texture(wgpu::TextureSampleType::Float { filterable: false }),
        }
    }

    /// The declaration, and the functions through which recorded code reaches it. `#` stands for its name.
    pub fn wgsl(self) -> String {
        const BY_ROW: &str =
            "fn #_row(i: i32) -> vec4i { return #[i]; }\nfn #_word(i: i32) -> i32 { return #[i >> 2u][i & 3]; }";
        let columns = POOL_WIDTH.ilog2();
        let rows = POOL_HEIGHT.ilog2();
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
            Self::Faults => "var #: texture_storage_2d_array<r32sint, read_write>;
                fn #_store(i: i32, value: i32) { textureStore(#, vec2(i, 0), 0, vec4(value)); }
                fn #_load(i: i32) -> i32 { return textureLoad(#, vec2(i, 0), 0).x; }"
                .into(),
            Self::Tlas => format!("var #: acceleration_structure;\nconst ID_BLOCK = {ID_BLOCK}u;"),
            Self::Image => "var #: texture_2d_array<f32>;".into(),
            Self::Sampler => "var #: sampler;".into(),
            Self::Ids => "var #: texture_2d_array<i32>;
                fn #_cell(x: i32, y: i32, layer: i32) -> i32 { return textureLoad(#, vec2(x, y), layer, 0).x; }"
                .into(),
        }
    }
}

pub type BindingSlot = (&'static str, BindingKind);

/// A group with these resources, numbered from 0.
pub fn bind_group<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries =
        &Vec::from_iter((0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }));
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
}
