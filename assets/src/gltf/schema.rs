//! The parts of glTF's JSON that are drawn. Every other property is ignored, as the format requires.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Fault, invalid};
use crate::limits;
use crate::model::{List, MISSING};

/// Declares structs whose absent properties take the given default, or that of their type.
macro_rules! schema {
    ($(struct $name:ident { $($($json:literal)? $field:ident: $type:ty $(= $default:expr)?),* $(,)? })*) => {$(
        #[derive(Clone, Deserialize)]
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

/// JavaScript writes null for NaN.
pub type Numbers<const N: usize> = [Option<f64>; N];

pub type Attributes = BTreeMap<String, usize>;

/// The whole file. Each item of a list is parsed on its own, so that a malformed one stops only what uses it.
pub struct Root {
    pub extensions_used: Vec<String>,
    pub extensions_required: Vec<String>,
    pub scene: usize,
    pub scenes: List<Scene>,
    pub nodes: List<Node>,
    pub meshes: List<Mesh>,
    pub skins: List<Skin>,
    pub accessors: List<Accessor>,
    pub buffer_views: List<BufferView>,
    pub buffers: List<Buffer>,
    pub materials: List<Value>,
    pub textures: List<Texture>,
    pub images: List<Image>,
    pub samplers: List<Sampler>,
    pub cameras: List<Camera>,
    pub animations: List<Animation>,
    pub lights: List<Light>,
    pub variants: List<Value>,
}

impl Root {
    pub fn take(mut json: Value) -> Result<Self, Fault> {
        let json = &mut json;
        Ok(Self {
            extensions_used: member(json, "extensionsUsed")?,
            extensions_required: member(json, "extensionsRequired")?,
            scene: member(json, "scene")?,
            scenes: list(json, "scenes", "scene")?,
            nodes: list(json, "nodes", "node")?,
            meshes: list(json, "meshes", "mesh")?,
            skins: list(json, "skins", "skin")?,
            accessors: list(json, "accessors", "accessor")?,
            buffer_views: list(json, "bufferViews", "buffer view")?,
            buffers: list(json, "buffers", "buffer")?,
            materials: list(json, "materials", "material")?,
            textures: list(json, "textures", "texture")?,
            images: list(json, "images", "image")?,
            samplers: list(json, "samplers", "sampler")?,
            cameras: list(json, "cameras", "camera")?,
            animations: list(json, "animations", "animation")?,
            lights: list(json, "extensions.KHR_lights_punctual.lights", "light")?,
            variants: list(json, "extensions.KHR_materials_variants.variants", "variant")?,
        })
    }
}

fn take(json: &mut Value, path: &str) -> Option<Value> {
    json.pointer_mut(&format!("/{}", path.replace('.', "/"))).map(Value::take)
}

fn member<T: DeserializeOwned + Default>(json: &mut Value, path: &str) -> Result<T, Fault> {
    take(json, path).map_or(Ok(T::default()), |value| parse(value, || path.into()))
}

fn list<T: DeserializeOwned>(json: &mut Value, path: &str, noun: &'static str) -> Result<List<T>, Fault> {
    let items = match take(json, path) {
        None => Vec::new(),
        Some(Value::Array(items)) => items,
        Some(_) => return Err(invalid!("{path} is not a list")),
    };
    let named = |(index, item): (usize, Value)| {
        let name = item.get("name").map(|name| name.as_str().map_or_else(|| name.to_string(), Into::into));
        (
            name.unwrap_or_default().chars().take(limits::NAME_CHARACTERS).collect(),
            parse(item, || format!("{path}[{index}]")),
        )
    };
    Ok(List::new(noun, items.into_iter().enumerate().map(named)))
}

fn parse<T: DeserializeOwned>(value: Value, path: impl FnOnce() -> String) -> Result<T, Fault> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let place = format!("{}.{}", path(), error.path());
        invalid!("{}: {:.200}", place.trim_end_matches('.'), error.inner().to_string())
    })
}

schema! {
    struct Light { "type" kind: String, color: [f64; 3] = [1.0; 3], intensity: f64 = 1.0, range: f64, spot: Spot }
    struct Spot { inner_cone_angle: f64, outer_cone_angle: f64 = std::f64::consts::FRAC_PI_4 }

    struct Scene { nodes: Vec<usize> }
    struct Node {
        children: Vec<usize>, matrix: Option<Numbers<16>>,
        translation: Option<Numbers<3>>, rotation: Option<Numbers<4>>, scale: Option<Numbers<3>>,
        mesh: Option<usize>, skin: Option<usize>, camera: Option<usize>, weights: Option<Arc<[f32]>>,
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
    struct Skin { joints: Vec<Value>, inverse_bind_matrices: Option<usize> }
    struct Camera { "type" kind: String, perspective: Option<Perspective>, orthographic: Option<Orthographic> }
    struct Perspective { yfov: f64, aspect_ratio: Option<f64>, znear: Option<f64>, zfar: Option<f64> }
    struct Orthographic { xmag: f64, ymag: f64, znear: f64, zfar: Option<f64> }

    struct Mesh { primitives: Vec<Primitive>, weights: Arc<[f32]> }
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

    struct Animation { channels: Vec<Channel>, samplers: Vec<AnimationSampler> }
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

impl TextureInfo {
    pub fn uv_set(&self) -> usize {
        self.extensions.transform.tex_coord.unwrap_or(self.tex_coord)
    }
}

impl Texture {
    /// Its images, in order of preference.
    pub fn images(&self) -> impl Iterator<Item = usize> {
        let TextureExtensions { webp, basis, dds } = &self.extensions;
        [webp.source, basis.source, dds.source, self.source].into_iter().flatten()
    }
}
