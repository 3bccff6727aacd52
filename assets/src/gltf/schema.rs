//! The parts of glTF's JSON that are drawn. Every other property is ignored, as the format requires.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Declares structs whose absent properties take the given default, or that of their type.
macro_rules! schema {
    ($(struct $name:ident { $($($json:literal)? $field:ident: $type:ty $(= $default:expr)?),* $(,)? })*) => {$(
        #[derive(Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {
            $($(#[serde(rename = $json)])? pub $field: $type),*
        }

        #[allow(clippy::derivable_impls, reason = "some of the structs have defaults of their own")]
        impl Default for $name {
            fn default() -> Self {
                Self { $($field: schema!(@default $($default)?)),* }
            }
        }
    )*};
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
}

/// The default of an index that must be given: it is out of range for every list.
pub const MISSING: usize = usize::MAX;

pub type Attributes = BTreeMap<String, usize>;

schema! {
    struct Root {
        extensions_used: Vec<String>, extensions_required: Vec<String>,
        scene: usize, scenes: Vec<Scene>, nodes: Vec<Node>, meshes: Vec<Mesh>, skins: Vec<Skin>,
        accessors: Vec<Accessor>, buffer_views: Vec<BufferView>, buffers: Vec<Buffer>,
        materials: Vec<serde_json::Value>, textures: Vec<Texture>, images: Vec<Image>, samplers: Vec<Sampler>,
        cameras: Vec<Camera>, animations: Vec<Animation>, extensions: RootExtensions,
    }
    struct RootExtensions { "KHR_lights_punctual" lights: Lights, "KHR_materials_variants" variants: Variants }
    struct Lights { lights: Vec<Light> }
    struct Light { "type" kind: String, color: [f64; 3] = [1.0; 3], intensity: f64 = 1.0, range: f64, spot: Spot }
    struct Spot { inner_cone_angle: f64, outer_cone_angle: f64 = std::f64::consts::FRAC_PI_4 }
    struct Variants { variants: Vec<Named> }
    struct Named { name: String }

    struct Scene { name: String, nodes: Vec<usize> }
    struct Node {
        name: String, children: Vec<usize>, matrix: Option<[f64; 16]>,
        translation: [f64; 3], rotation: [f64; 4] = [0.0, 0.0, 0.0, 1.0], scale: [f64; 3] = [1.0; 3],
        mesh: Option<usize>, skin: Option<usize>, camera: Option<usize>, weights: Option<Vec<f32>>,
        extensions: NodeExtensions,
    }
    struct NodeExtensions {
        "KHR_lights_punctual" light: NodeLight,
        "EXT_mesh_gpu_instancing" instancing: Instancing,
        "KHR_node_visibility" visibility: Visibility,
    }
    struct NodeLight { light: Option<usize> }
    struct Instancing { attributes: Attributes }
    struct Visibility { visible: bool = true }
    struct Skin { joints: Vec<usize>, inverse_bind_matrices: Option<usize> }
    struct Camera { name: String, "type" kind: String, perspective: Perspective, orthographic: Orthographic }
    struct Perspective { yfov: f64, znear: f64, zfar: Option<f64> }
    struct Orthographic { ymag: f64, znear: f64, zfar: f64 }

    struct Mesh { primitives: Vec<Primitive>, weights: Vec<f32> }
    struct Primitive {
        attributes: Attributes, indices: Option<usize>, material: Option<usize>, mode: u32 = 4,
        targets: Vec<Attributes>, extensions: PrimitiveExtensions,
    }
    struct PrimitiveExtensions { "KHR_materials_variants" variants: Mappings, "KHR_draco_mesh_compression" draco: Option<Draco> }
    struct Draco { buffer_view: usize = MISSING, attributes: Attributes }
    struct Mappings { mappings: Vec<Mapping> }
    struct Mapping { material: usize = MISSING, variants: Vec<usize> }

    struct Accessor {
        buffer_view: Option<usize>, byte_offset: usize, component_type: u32, normalized: bool, count: usize,
        "type" kind: String, sparse: Option<Sparse>,
    }
    struct Sparse { count: usize, indices: SparsePart, values: SparsePart }
    struct SparsePart { buffer_view: usize = MISSING, byte_offset: usize, component_type: u32 }
    struct BufferView {
        buffer: usize = MISSING, byte_offset: usize, byte_length: usize, byte_stride: usize, extensions: MeshoptExtensions,
    }
    struct Buffer { uri: Option<String>, byte_length: usize, extensions: MeshoptExtensions }
    struct MeshoptExtensions { "EXT_meshopt_compression" ext: Option<Meshopt>, "KHR_meshopt_compression" khr: Option<Meshopt> }
    struct Meshopt {
        buffer: usize = MISSING, byte_offset: usize, byte_length: usize, byte_stride: usize, count: usize,
        mode: String, filter: String = "NONE".into(), fallback: bool,
    }

    struct TextureInfo { index: usize = MISSING, tex_coord: usize, extensions: TextureInfoExtensions }
    struct TextureInfoExtensions { "KHR_texture_transform" transform: TextureTransform }
    struct TextureTransform { offset: [f64; 2], rotation: f64, scale: [f64; 2] = [1.0; 2], tex_coord: Option<usize> }
    struct Texture { source: Option<usize>, sampler: Option<usize>, extensions: TextureExtensions }
    struct TextureExtensions {
        "EXT_texture_webp" webp: TextureSource, "KHR_texture_basisu" basis: TextureSource, "MSFT_texture_dds" dds: TextureSource,
    }
    struct TextureSource { source: Option<usize> }
    struct Image { uri: Option<String>, buffer_view: Option<usize> }
    struct Sampler { mag_filter: u32 = 9729, min_filter: u32 = 9987, wrap_s: u32 = 10497, wrap_t: u32 = 10497 }

    struct Animation { name: String, channels: Vec<Channel>, samplers: Vec<AnimationSampler> }
    struct Channel { sampler: usize = MISSING, target: ChannelTarget }
    struct ChannelTarget { node: Option<usize>, path: String, extensions: TargetExtensions }
    struct TargetExtensions { "KHR_animation_pointer" pointer: Pointer }
    struct Pointer { pointer: String }
    struct AnimationSampler { input: usize = MISSING, output: usize = MISSING, interpolation: String = "LINEAR".into() }
}

impl MeshoptExtensions {
    pub fn either(&self) -> Option<&Meshopt> {
        self.khr.as_ref().or(self.ext.as_ref())
    }
}
