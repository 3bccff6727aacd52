//! Materials, with glTF's defaults.

use std::slice::from_mut;

use super::LayerFactors;
use super::sampler::TextureUse;
use crate::image::Usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaMode {
    Opaque,
    Mask,
    Blend,
}

macro_rules! slots {
    ($($slot:ident $usage:ident $key:literal $path:literal)*) => {
        /// A place for a texture; also its index in [`Material::textures`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Slot {
            $($slot),*
        }

        impl Slot {
            /// Each, with its key in a scene file and its path in a glTF material.
            pub const ALL: [(Self, &str, &str); Self::COUNT] = [$((Self::$slot, $key, $path)),*];
            pub const COUNT: usize = [$($key),*].len();

            pub fn usage(self) -> Usage {
                [$(Usage::$usage),*][self as usize]
            }
        }
    };
}

slots! {
    BaseColor Color "base_color_texture" "pbrMetallicRoughness/baseColorTexture"
    MetallicRoughness Data "metallic_roughness_texture" "pbrMetallicRoughness/metallicRoughnessTexture"
    Normal Normals "normal_texture" "normalTexture"
    Occlusion Data "occlusion_texture" "occlusionTexture"
    Emissive Color "emissive_texture" "emissiveTexture"
    Glossiness Color "glossiness_texture" "extensions/KHR_materials_pbrSpecularGlossiness/specularGlossinessTexture"
    Specular Data "specular_texture" "extensions/KHR_materials_specular/specularTexture"
    SpecularColor Color "specular_color_texture" "extensions/KHR_materials_specular/specularColorTexture"
    Clearcoat Data "clearcoat_texture" "extensions/KHR_materials_clearcoat/clearcoatTexture"
    ClearcoatRoughness Data "clearcoat_roughness_texture" "extensions/KHR_materials_clearcoat/clearcoatRoughnessTexture"
    ClearcoatNormal Normals "clearcoat_normal_texture" "extensions/KHR_materials_clearcoat/clearcoatNormalTexture"
    SheenColor Color "sheen_color_texture" "extensions/KHR_materials_sheen/sheenColorTexture"
    SheenRoughness Data "sheen_roughness_texture" "extensions/KHR_materials_sheen/sheenRoughnessTexture"
    Transmission Data "transmission_texture" "extensions/KHR_materials_transmission/transmissionTexture"
    Thickness Data "thickness_texture" "extensions/KHR_materials_volume/thicknessTexture"
    DiffuseTransmission Data "diffuse_transmission_texture"
        "extensions/KHR_materials_diffuse_transmission/diffuseTransmissionTexture"
    DiffuseTransmissionColor Color "diffuse_transmission_color_texture"
        "extensions/KHR_materials_diffuse_transmission/diffuseTransmissionColorTexture"
    Iridescence Data "iridescence_texture" "extensions/KHR_materials_iridescence/iridescenceTexture"
    IridescenceThickness Data "iridescence_thickness_texture"
        "extensions/KHR_materials_iridescence/iridescenceThicknessTexture"
    Anisotropy Data "anisotropy_texture" "extensions/KHR_materials_anisotropy/anisotropyTexture"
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
    pub textures: [Option<Box<TextureUse>>; Slot::COUNT],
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

/// Finds one to four numbers of something.
pub type Field<T> = fn(&mut T) -> &mut [f64];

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

    /// Whether it stops most of the sun. A shadow map has no place for anything in between.
    pub fn casts_shadow(&self) -> bool {
        let is_uniform = self.textures[Slot::Transmission as usize].is_none();
        let is_clear = self.refracts() && is_uniform && self.layers.transmission * (1.0 - self.metallic) > 0.5;
        self.alpha_mode != AlphaMode::Blend && !is_clear
    }
}
