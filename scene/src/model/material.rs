//! Materials, with glTF's defaults.

use std::sync::Arc;

use shared_math::texture::flags;

use crate::image::{MipChain, Usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaMode {
    Opaque,
    Mask,
    Blend,
}

/// A place for a texture; also its index in [`Material::textures`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    BaseColor,
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
}

impl Slot {
    pub const COUNT: usize = 5;

    pub fn usage(self) -> Usage {
        match self {
            Self::BaseColor | Self::Emissive => Usage::Color,
            Self::MetallicRoughness | Self::Occlusion => Usage::Data,
            Self::Normal => Usage::Normals,
        }
    }
}

/// An image, and how a material reads it.
#[derive(Clone, Debug)]
pub struct TextureUse {
    pub image: Arc<MipChain>,
    /// The wrap and filter bits of [`flags`].
    pub sampler: i32,
    pub mipmapped: bool,
    pub uv_set: usize,
    pub transform: [[f64; 3]; 2],
}

impl TextureUse {
    /// Repeating and trilinear, with the first coordinates scaled.
    pub fn tiled(image: Arc<MipChain>, [across, down]: [f64; 2]) -> Self {
        let transform = [[across, 0.0, 0.0], [0.0, down, 0.0]];
        Self { image, sampler: flags::REPEAT[0] | flags::REPEAT[1], mipmapped: true, uv_set: 0, transform }
    }
}

#[derive(Clone, Debug)]
pub struct Material {
    pub name: String,
    pub base_color: [f64; 4],
    pub metallic: f64,
    pub roughness: f64,
    pub emissive: [f64; 3],
    pub normal_scale: f64,
    pub occlusion_strength: f64,
    pub alpha_mode: AlphaMode,
    pub alpha_cutoff: f64,
    pub double_sided: bool,
    pub unlit: bool,
    pub textures: [Option<TextureUse>; Slot::COUNT],
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: "default".into(),
            base_color: [1.0; 4],
            metallic: 1.0,
            roughness: 1.0,
            emissive: [0.0; 3],
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: 0.5,
            double_sided: false,
            unlit: false,
            textures: Default::default(),
        }
    }
}
