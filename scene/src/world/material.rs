//! Textures and materials as an application builds and edits them.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use assets::error::{Fault, invalid};
use assets::image::{Depth, Image, MipChain, Usage};
use assets::model::{self, AlphaMode, TextureSlot, TextureUse};
use glam::{DVec3, DVec4, Vec3, Vec4};

use crate::settings::{STRENGTH, UNIT};

/// An 8-bit image that repeats. Its slot in a material decides whether it is sRGB. Clones share their memory.
#[derive(Clone, Debug)]
pub struct Texture(Texels);

#[derive(Clone, Debug)]
enum Texels {
    /// With its mip chain for each usage, once that is needed.
    Built(Arc<(Image, [OnceLock<Arc<MipChain>>; 3])>),
    /// Read back from a scene.
    InUse(Usage, Arc<MipChain>),
}

impl Texture {
    /// From red, green, blue and alpha for each texel, top row first.
    pub fn new(size: [u32; 2], texels: &[[u8; 4]]) -> Result<Self, Fault> {
        let mut image = Image::blank("a texture", size.map(u64::from), Depth::Bytes)?;
        if texels.len() != image.words.len() {
            return Err(invalid!("a texture of {}x{} cannot have {} texels", size[0], size[1], texels.len()));
        }
        bytemuck::cast_slice_mut(&mut image.words).copy_from_slice(texels);
        Ok(Self(Texels::Built(Arc::new((image, Default::default())))))
    }

    /// The mip chain for a usage. No lock is held while it is built, since that may run other tasks that wait for it.
    fn levels(&self, usage: Usage) -> Result<Arc<MipChain>, Fault> {
        let (image, known) = match &self.0 {
            Texels::Built(built) => (&built.0, &built.1[usage as usize]),
            Texels::InUse(own, levels) if *own == usage => return Ok(levels.clone()),
            Texels::InUse(..) => {
                return Err(invalid!("a texture from a scene cannot move between colour, data and normal slots"));
            }
        };
        let levels = known.get().cloned().unwrap_or_else(|| MipChain::new(image.clone(), usage).into());
        Ok(known.get_or_init(|| levels).clone())
    }
}

/// glTF's metallic-roughness material. The default is white, with metallic 0 and roughness 0.5.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// What reports and [`Scene::set_material`](super::Scene::set_material) call it. An edit keeps the name that it had.
    pub name: String,
    /// Linear. An alpha below 1 makes it blended. One that was loaded or built so stays blended in an edit.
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
            name: "mesh".into(),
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

impl Material {
    const SLOTS: [TextureSlot; 5] = [
        TextureSlot::BaseColor,
        TextureSlot::MetallicRoughness,
        TextureSlot::Normal,
        TextureSlot::Occlusion,
        TextureSlot::Emissive,
    ];

    /// Each of its slots, with the mip chain of any texture there.
    pub(super) fn images(&self) -> Result<Vec<SlotImage>, Fault> {
        let textures = [
            &self.base_color_texture,
            &self.metallic_roughness_texture,
            &self.normal_texture,
            &self.occlusion_texture,
            &self.emissive_texture,
        ];
        let image = |(slot, texture): (TextureSlot, &Option<Texture>)| {
            Ok((slot, texture.as_ref().map(|texture| texture.levels(slot.usage())).transpose()?))
        };
        Self::SLOTS.into_iter().zip(textures).map(image).collect()
    }

    /// What it has of a whole material.
    pub(super) fn of(whole: &model::Material) -> Self {
        let [base_color_texture, metallic_roughness_texture, normal_texture, occlusion_texture, emissive_texture] =
            Self::SLOTS.map(|slot| {
                let used = whole.textures[slot as usize].as_ref()?;
                Some(Texture(Texels::InUse(slot.usage(), used.image.clone())))
            });
        Self {
            name: whole.name.clone(),
            base_color: DVec4::from(whole.base_color).as_vec4(),
            metallic: whole.metallic as f32,
            roughness: whole.roughness as f32,
            emissive: (DVec3::from(whole.emissive) * whole.emissive_strength).as_vec3(),
            base_color_texture,
            metallic_roughness_texture,
            normal_texture,
            occlusion_texture,
            emissive_texture,
        }
    }

    /// A whole material with these factors and images. A slot that had a texture keeps its sampler and its transform.
    pub(super) fn over(&self, mut whole: model::Material) -> Result<model::Material, Fault> {
        // An opaque glTF material may have any alpha, so only a new one counts.
        if whole.alpha_mode == AlphaMode::Opaque
            && self.base_color.w < 1.0
            && self.base_color.w != whole.base_color[3] as f32
        {
            whole.alpha_mode = AlphaMode::Blend;
        }
        whole.base_color = checked("base_color", self.base_color.into(), UNIT)?;
        [whole.metallic] = checked("metallic", [self.metallic], UNIT)?;
        [whole.roughness] = checked("roughness", [self.roughness], UNIT)?;
        whole.emissive = checked("emissive", self.emissive.into(), STRENGTH)?;
        whole.emissive_strength = 1.0;
        for (slot, image) in self.images()? {
            let old = whole.textures[slot as usize].take();
            whole.textures[slot as usize] = image.map(|image| match old {
                Some(old) => TextureUse { image, ..*old }.into(),
                None => TextureUse::tiled(image, [1.0; 2]).into(),
            });
        }
        Ok(whole)
    }
}

type SlotImage = (TextureSlot, Option<Arc<MipChain>>);

fn checked<const N: usize>(name: &str, values: [f32; N], range: RangeInclusive<f64>) -> Result<[f64; N], Fault> {
    let values = values.map(f64::from);
    match values.iter().find(|value| !range.contains(value)) {
        Some(value) => {
            Err(invalid!("a material's `{name}` must be from {} to {}, not {value}", range.start(), range.end()))
        }
        None => Ok(values),
    }
}
