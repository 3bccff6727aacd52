//! The factors of glTF's material extensions. One table serves models, their animations and scene files.

use std::ops::RangeInclusive;

use super::Field;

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

    /// How many numbers it has.
    pub fn width(&self) -> usize {
        (self.field)(&mut LayerFactors::default()).len()
    }
}
