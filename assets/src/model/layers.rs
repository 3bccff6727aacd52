//! The tables of a material's extensions and of its textures. They serve models, their animations and scene files.

use std::ops::RangeInclusive;

use crate::image::Usage;

/// One of the [`LayerFactors`].
pub struct Factor {
    /// Its key in a scene file.
    pub key: &'static str,
    /// Its path in a glTF material.
    pub path: &'static str,
    pub range: RangeInclusive<f64>,
    pub field: Field<LayerFactors>,
}

macro_rules! factors {
    ($($extension:literal { $($name:ident $path:literal: $type:ty = $default:expr, $range:expr;)* })*) => {
        /// Each is named as in a scene file, and has the unit that it has in glTF.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct LayerFactors {
            $($(pub $name: $type,)*)*
        }

        impl Default for LayerFactors {
            fn default() -> Self {
                Self { $($($name: $default,)*)* }
            }
        }

        /// The extensions that they belong to.
        pub const LAYER_EXTENSIONS: &[&str] = &[$(concat!("KHR_materials_", $extension)),*];

        pub const LAYER_FACTORS: &[Factor] = &[$($(Factor {
            key: stringify!($name),
            path: concat!("extensions/KHR_materials_", $extension, "/", $path),
            range: $range,
            field: |layers| bytemuck::cast_slice_mut(std::slice::from_mut(&mut layers.$name)),
        },)*)*];
    };
}

/// So far, it stands for no attenuation at all.
const ENDLESS: f64 = 1e30;

factors! {
    "ior" { ior "ior": f64 = 1.5, 0.0..=1e6; }
    "specular" {
        specular "specularFactor": f64 = 1.0, 0.0..=1.0;
        specular_color "specularColorFactor": [f64; 3] = [1.0; 3], 0.0..=1e6;
    }
    "clearcoat" {
        clearcoat "clearcoatFactor": f64 = 0.0, 0.0..=1.0;
        clearcoat_roughness "clearcoatRoughnessFactor": f64 = 0.0, 0.0..=1.0;
        clearcoat_normal_scale "clearcoatNormalTexture/scale": f64 = 1.0, -1e3..=1e3;
    }
    "sheen" {
        sheen_color "sheenColorFactor": [f64; 3] = [0.0; 3], 0.0..=1.0;
        sheen_roughness "sheenRoughnessFactor": f64 = 0.0, 0.0..=1.0;
    }
    "transmission" { transmission "transmissionFactor": f64 = 0.0, 0.0..=1.0; }
    "volume" {
        thickness "thicknessFactor": f64 = 0.0, 0.0..=1e9;
        attenuation_distance "attenuationDistance": f64 = ENDLESS, 1e-9..=f64::INFINITY;
        attenuation_color "attenuationColor": [f64; 3] = [1.0; 3], 0.0..=1.0;
    }
    "dispersion" { dispersion "dispersion": f64 = 0.0, 0.0..=1e3; }
    "diffuse_transmission" {
        diffuse_transmission "diffuseTransmissionFactor": f64 = 0.0, 0.0..=1.0;
        diffuse_transmission_color "diffuseTransmissionColorFactor": [f64; 3] = [1.0; 3], 0.0..=1.0;
    }
    "iridescence" {
        iridescence "iridescenceFactor": f64 = 0.0, 0.0..=1.0;
        iridescence_ior "iridescenceIor": f64 = 1.3, 1.0..=1e3;
        iridescence_thickness "iridescenceThicknessMaximum": f64 = 400.0, 0.0..=1e6;
        iridescence_thickness_min "iridescenceThicknessMinimum": f64 = 100.0, 0.0..=1e6;
    }
    "anisotropy" {
        anisotropy "anisotropyStrength": f64 = 0.0, 0.0..=1.0;
        anisotropy_rotation "anisotropyRotation": f64 = 0.0, -1e6..=1e6;
    }
}

impl Factor {
    /// Sets it to the nearest values in its range. Returns whether they all were in it.
    pub fn set(&self, layers: &mut LayerFactors, values: &[f64]) -> bool {
        for (field, value) in (self.field)(layers).iter_mut().zip(values) {
            *field = value.clamp(*self.range.start(), *self.range.end());
        }
        values.iter().all(|value| self.range.contains(value))
    }

    /// Its numbers.
    pub fn get(&self, layers: &mut LayerFactors) -> Vec<f64> {
        (self.field)(layers).to_vec()
    }

    /// How many numbers it has.
    pub fn width(&self) -> usize {
        (self.field)(&mut LayerFactors::default()).len()
    }
}

/// Finds one to four numbers of something.
pub type Field<T> = fn(&mut T) -> &mut [f64];

macro_rules! slots {
    ($($slot:ident $usage:ident $key:literal $path:literal)*) => {
        /// A place for a texture; also its index in [`Material::textures`](super::Material::textures).
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TextureSlot {
            $($slot),*
        }

        impl TextureSlot {
            /// Each, with its key in a scene file and its path in a glTF material.
            pub const ALL: [(Self, &str, &str); Self::COUNT] = [$((Self::$slot, $key, $path)),*];
            /// Those whose maps lie in tangent space.
            pub const TANGENTIAL: [Self; 3] = [Self::Normal, Self::ClearcoatNormal, Self::Anisotropy];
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
