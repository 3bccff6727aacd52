//! Materials, with glTF's defaults.

use std::slice::from_mut;

use super::layers::Field;
use super::sampler::TextureUse;
use super::{LayerFactors, TextureSlot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaMode {
    Opaque,
    Mask,
    Blend,
}

#[derive(Clone, Debug)]
pub struct Material {
    pub name: String,
    pub base_color: [f64; 4],
    pub metallic: f64,
    pub roughness: f64,
    pub emissive: [f64; 3],
    pub emissive_strength: f64,
    pub normal_scale: f64,
    pub occlusion_strength: f64,
    pub alpha_mode: AlphaMode,
    pub alpha_cutoff: f64,
    pub double_sided: bool,
    pub unlit: bool,
    pub layers: LayerFactors,
    pub textures: [Option<Box<TextureUse>>; TextureSlot::COUNT],
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: "default".into(),
            base_color: [1.0; 4],
            metallic: 1.0,
            roughness: 1.0,
            emissive: [0.0; 3],
            emissive_strength: 1.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: 0.5,
            double_sided: false,
            unlit: false,
            layers: LayerFactors::default(),
            textures: Default::default(),
        }
    }
}

/// The factors that are not [`LayerFactors`], by their paths in a glTF material.
pub const CORE_FACTORS: [(&str, Field<Material>); 8] = [
    ("pbrMetallicRoughness/baseColorFactor", |material| &mut material.base_color),
    ("pbrMetallicRoughness/metallicFactor", |material| from_mut(&mut material.metallic)),
    ("pbrMetallicRoughness/roughnessFactor", |material| from_mut(&mut material.roughness)),
    ("emissiveFactor", |material| &mut material.emissive),
    ("normalTexture/scale", |material| from_mut(&mut material.normal_scale)),
    ("occlusionTexture/strength", |material| from_mut(&mut material.occlusion_strength)),
    ("alphaCutoff", |material| from_mut(&mut material.alpha_cutoff)),
    ("extensions/KHR_materials_emissive_strength/emissiveStrength", |material| {
        from_mut(&mut material.emissive_strength)
    }),
];

impl Material {
    /// Whether it shows what lies behind it by refraction.
    pub fn refracts(&self) -> bool {
        self.layers.transmission > 0.0 && !self.unlit
    }

    /// Whether a texture in this slot could show, as far as its core properties tell.
    pub fn samples(&self, slot: TextureSlot) -> bool {
        match slot {
            TextureSlot::BaseColor => true,
            TextureSlot::Emissive => !self.unlit && self.emissive != [0.0; 3],
            _ => !self.unlit,
        }
    }

    /// Whether it reads a mesh's tangents.
    pub fn needs_tangents(&self) -> bool {
        self.layers.anisotropy != 0.0
            || TextureSlot::TANGENTIAL.iter().any(|&slot| self.textures[slot as usize].is_some())
    }

    /// Whether it is the boundary of a volume that light can enter.
    pub fn has_volume(&self) -> bool {
        self.layers.thickness > 0.0 && (self.layers.transmission > 0.0 || self.layers.diffuse_transmission > 0.0)
    }

    /// Whether its back faces are drawn. Those of solid glass never are, as in KHR_materials_volume.
    pub fn has_two_sides(&self) -> bool {
        self.double_sided && !(self.refracts() && self.has_volume())
    }

    /// Whether some light may pass where it has no hole. A shadow map has no place for that.
    pub fn is_translucent(&self) -> bool {
        self.alpha_mode == AlphaMode::Blend || self.refracts()
    }
}
