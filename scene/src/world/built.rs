//! Meshes, textures and materials that are built in code.

use std::sync::{Arc, OnceLock};

use assets::error::{Fault, SceneError, invalid};
use assets::id::AssetId;
use assets::image::{Depth, Image, MipChain, Usage};
use assets::limits;
use assets::model::{Geometry, Layout, Model, TextureSlot, Topology};
use glam::{Vec2, Vec3, Vec4};

use super::Prefab;
use super::loader::{BuiltModel, Loader};
use crate::library::Library;
use crate::settings::{Override, Settings};

/// Triangles. Each optional list is empty, or has a value for every position.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mesh {
    /// In metres.
    pub positions: Vec<Vec3>,
    /// Indices of positions, anticlockwise from the front.
    pub triangles: Vec<[u32; 3]>,
    /// Without them the triangles are flat.
    pub normals: Vec<Vec3>,
    /// Texture coordinates, from the top left of an image.
    pub uvs: Vec<Vec2>,
    /// Linear colours, which multiply the material's.
    pub colors: Vec<Vec4>,
}

impl Mesh {
    /// One with none of the optional lists.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { positions, triangles, ..Self::default() }
    }

    fn check(&self) -> Result<(), Fault> {
        let count = self.positions.len();
        limits::check(64 * count as u64, limits::PRIMITIVE_BYTES, "bytes of vertices")?;
        for (name, length) in [("normals", self.normals.len()), ("uvs", self.uvs.len()), ("colors", self.colors.len())]
        {
            if length != 0 && length != count {
                return Err(invalid!("it has {length} {name} for {count} positions"));
            }
        }
        match self.triangles.as_flattened().iter().max() {
            None => Err(invalid!("it has no triangles")),
            Some(&index) if index as usize >= count => Err(invalid!("index {index} is past its {count} positions")),
            _ => Ok(()),
        }
    }

    /// It has no tangents, which are slow to make, until a material needs them.
    pub(super) fn model(&self, name: &str) -> Result<Model, Fault> {
        self.check()?;
        let layout = Layout::new(false, !self.colors.is_empty(), 1);
        let mut vertices = Vec::with_capacity(self.positions.len() * layout.stride);
        for (index, position) in self.positions.iter().enumerate() {
            let uv = self.uvs.get(index).unwrap_or(&Vec2::ZERO);
            let normal = self.normals.get(index).unwrap_or(&Vec3::ZERO);
            vertices.extend([position.extend(uv.x), normal.extend(uv.y)].map(<[f32; 4]>::from));
            vertices.extend(self.colors.get(index).map(Vec4::to_array));
        }
        let geometry = Geometry {
            topology: Topology::Triangles,
            layout,
            corners: self.triangles.clone(),
            vertices,
            has_normals: !self.normals.is_empty(),
            targets: Vec::new(),
            influences: Vec::new(),
        };
        if let Some(row) = geometry.vertices.iter().position(|row| !Vec4::from(*row).is_finite()) {
            return Err(invalid!("vertex {} has a NaN or an infinity", row / geometry.layout.stride));
        }
        Ok(Model::of_geometry(name, geometry))
    }
}

/// An 8-bit image that repeats. Its slot in a material decides whether it is sRGB. Clones share their memory.
#[derive(Clone, Debug)]
pub struct Texture(Arc<(Image, [OnceLock<Arc<MipChain>>; 3])>);

impl Texture {
    /// From red, green, blue and alpha for each texel, top row first.
    pub fn new(size: [u32; 2], texels: &[[u8; 4]]) -> Result<Self, Fault> {
        let mut image = Image::blank("a texture", size.map(u64::from), Depth::Bytes)?;
        if texels.len() != image.words.len() {
            return Err(invalid!("a texture of {}x{} cannot have {} texels", size[0], size[1], texels.len()));
        }
        bytemuck::cast_slice_mut(&mut image.words).copy_from_slice(texels);
        Ok(Self(Arc::new((image, Default::default()))))
    }

    /// The mip chain for a usage. No lock is held while it is built, since that may run other tasks that wait for it.
    fn levels(&self, usage: Usage) -> Arc<MipChain> {
        let image = &self.0.0;
        let known = &self.0.1[usage as usize];
        let levels = known.get().cloned().unwrap_or_else(|| MipChain::new(image.clone(), usage).into());
        known.get_or_init(|| levels).clone()
    }
}

/// glTF's metallic-roughness material. The default is white, with metallic 0 and roughness 0.5.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// Linear. An alpha below 1 makes it blended.
    pub base_color: Vec4,
    /// In 0..=1.
    pub metallic: f32,
    /// In 0..=1.
    pub roughness: f32,
    /// Radiance.
    pub emissive: Vec3,
    /// It multiplies the base colour.
    pub base_color_texture: Option<Texture>,
    /// Its green multiplies the roughness, and its blue `metallic`.
    pub metallic_roughness_texture: Option<Texture>,
    /// In tangent space.
    pub normal_texture: Option<Texture>,
    /// Its red is the share of the environment's light that arrives.
    pub occlusion_texture: Option<Texture>,
    /// It multiplies `emissive`.
    pub emissive_texture: Option<Texture>,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            base_color: Vec4::ONE,
            metallic: 0.0,
            roughness: 0.5,
            emissive: Vec3::ZERO,
            base_color_texture: None,
            metallic_roughness_texture: None,
            normal_texture: None,
            occlusion_texture: None,
            emissive_texture: None,
        }
    }
}

impl Prefab {
    /// A mesh that was built in code. `keys` are as for a [shape](Self::shape), such as `material.clearcoat`.
    pub fn mesh(library: &Library, mesh: &Mesh, material: &Material, keys: &[Override]) -> Result<Self, SceneError> {
        let own = [
            // Only a shape's keys can name textures.
            Override::text("shape", "plane"),
            Override::new("material.base_color", material.base_color),
            Override::new("material.metallic", material.metallic),
            Override::new("material.roughness", material.roughness),
            Override::new("material.emissive", material.emissive),
        ];
        let id = &AssetId::new("mesh");
        let settings = &Settings::of_object(id, own.iter().chain(keys))?;
        let textures = [
            (TextureSlot::BaseColor, &material.base_color_texture),
            (TextureSlot::MetallicRoughness, &material.metallic_roughness_texture),
            (TextureSlot::Normal, &material.normal_texture),
            (TextureSlot::Occlusion, &material.occlusion_texture),
            (TextureSlot::Emissive, &material.emissive_texture),
        ];
        let images =
            textures.iter().filter_map(|(slot, texture)| Some((*slot, texture.as_ref()?.levels(slot.usage()))));
        let model = mesh.model("mesh").map_err(|fault| fault.in_file(id))?.into();
        Loader { library, id, settings }.prefab(Some(BuiltModel { model, images: images.collect() }))
    }
}
