//! Material and texture records.

use std::collections::HashMap;
use std::sync::Arc;

use shared_math::prelude::*;
use shared_math::records::{self, FLAT_NORMAL, WHITE};
use shared_math::texture::{Level, Texture, flags};

use super::store::{Store, int, real, vector};
use crate::image::MipChain;
use crate::model::{Material, Slot, TextureUse};

/// Appends every material, and returns their rows.
pub fn push_all(materials: &[Material], anisotropy: u32, store: &mut Store) -> Vec<Int<f32>> {
    let mut writer = Writer { store, anisotropy, levels: HashMap::new(), textures: HashMap::new() };
    materials.iter().map(|material| writer.material(material)).collect()
}

struct Writer<'a> {
    store: &'a mut Store,
    anisotropy: u32,
    levels: HashMap<*const MipChain, Int<f32>>,
    /// Equal textures get one row, by which the kernel knows that it need read only one of them.
    textures: HashMap<Vec<[i32; 4]>, Int<f32>>,
}

impl Writer<'_> {
    fn material(&mut self, material: &Material) -> Int<f32> {
        let mut map = |slot: Slot, absent: i32| {
            material.textures[slot as usize].as_ref().map_or(Int::from(absent), |used| self.texture(used))
        };
        let record = records::Material {
            base_color: material.base_color.map(real).into(),
            emissive: vector(material.emissive),
            alpha_cutoff: real(material.alpha_cutoff),
            metallic: real(material.metallic),
            roughness: real(material.roughness),
            normal_scale: real(material.normal_scale),
            occlusion_strength: real(material.occlusion_strength),
            base_color_map: map(Slot::BaseColor, WHITE),
            metallic_roughness_map: map(Slot::MetallicRoughness, WHITE),
            normal_map: map(Slot::Normal, FLAT_NORMAL),
            occlusion_map: map(Slot::Occlusion, WHITE),
            emissive_map: map(Slot::Emissive, WHITE),
            unlit: material.unlit.into(),
        };
        self.store.push(record)
    }

    fn texture(&mut self, used: &TextureUse) -> Int<f32> {
        let (store, image) = (&mut *self.store, &used.image);
        store.features.textures = true;
        store.features.float_textures |= image.float;
        let levels = *self.levels.entry(Arc::as_ptr(image)).or_insert_with(|| {
            let row = store.next_row();
            for &(first, [width, height]) in &image.levels {
                store.push(Level { first: int(first), width: int(width), height: int(height) });
            }
            row
        });
        let format = (i32::from(image.float) * flags::FLOAT) | (i32::from(image.srgb) * flags::SRGB);
        let record = Texture {
            image: if image.float { store.rows_handle(&image.words) } else { store.texels_handle(&image.words) },
            flags: Int::from(used.sampler | format),
            levels,
            last_level: if used.mipmapped { (image.levels.len() - 1) as f32 } else { 0.0 },
            size: image.levels[0].1.map(|side| side as f32).into(),
            uv_set: int(used.uv_set),
            anisotropy: int(self.anisotropy as usize),
            transform: used.transform.map(vector),
        };
        let mut key = Vec::new();
        shared_math::number::to_rows(record, &mut key);
        *self.textures.entry(key).or_insert_with(|| store.push(record))
    }
}
