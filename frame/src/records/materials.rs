//! Material and texture records.

use std::collections::HashMap;
use std::sync::Arc;

use assets::Blob;
use assets::error::Fault;
use assets::image::{MipChain, Usage, decode_whole};
use assets::model::{Filter, Material, Sampler, TextureSlot, TextureUse, Wrap};
use lanes::prelude::*;
use scene::Scene;
use scene::narrow::{int, real, vector};
use scene::shaders::{MaterialProgram, SceneValues};
use scene::world::Body;
use shared_math::bsdf::LobeFlags;
use shared_math::material::layers::{LayerMap, LayeredMaterial};
use shared_math::material::record::{self, FLAT_NORMAL, MAIN_MAPS, WHITE};
use shared_math::texture::{MipLevel, Texture, TextureFlags};
use strum::EnumCount;

use super::layers::{LAYER_MAPS, factors, lobes_of};
use crate::builder::FrameBuilder;
use crate::plan::Plan;

/// Writes every material into its slot, of which the first is at the row `first`.
pub fn write_all(plan: Plan, first: usize, builder: &mut FrameBuilder) {
    let contents = &plan.scene.contents;
    let anisotropy = plan.scene.settings.image.anisotropy;
    let mut writer = Writer {
        builder,
        anisotropy,
        forced_lobes: plan.adjustments.furnace.map_or(LobeFlags::empty(), |_| LobeFlags::SPECULAR),
        scene_values: plan.scene_values(),
        levels: HashMap::new(),
        textures: HashMap::new(),
    };
    for (_, object) in contents.objects.iter() {
        for &slot in &object.materials {
            let record = writer.material(&contents.materials[slot], &object.body);
            writer.builder.replace(first + slot * record::Material::<f32>::ROWS as usize, record);
        }
    }
}

/// Decodes the images that a frame must have whole: those that users' shaders bind, and unless `may_be_partial` all the others too.
pub fn decode_images(scene: &Scene, may_be_partial: bool) -> Result<(), Fault> {
    let contents = &scene.contents;
    let mut images = Vec::new();
    for (_, object) in contents.objects.iter() {
        for material in object.materials.iter().map(|&slot| &contents.materials[slot]) {
            let own = object.body.program.iter().map(|program| &program.block);
            let blocks = own.chain(scene.passes.iter().map(|pass| &pass.linked.block));
            match may_be_partial {
                true => images.extend(blocks.flat_map(|block| block.images_of(material))),
                false => images.extend(material.textures.iter().flatten().map(|used| &used.image)),
            }
        }
    }
    decode_whole(images)
}

/// The levels of an image that the frame has.
struct Levels {
    /// That of the first [`MipLevel`].
    row: Int<f32>,
    finest: usize,
    words: Blob,
}

struct Writer<'a> {
    builder: &'a mut FrameBuilder,
    anisotropy: u32,
    /// The furnace test has code only for materials with layers.
    forced_lobes: LobeFlags,
    scene_values: SceneValues<'a>,
    levels: HashMap<*const MipChain, Levels>,
    /// Identical texture records share a row, so that a kernel can compare rows and sample only once.
    textures: HashMap<Vec<[i32; 4]>, Int<f32>>,
}

impl Writer<'_> {
    fn material(&mut self, material: &Material, body: &Body) -> record::Material<f32> {
        let lobes = lobes_of(material, body.program.is_some()) | self.forced_lobes;
        let layered = if lobes.is_empty() { int(0) } else { self.layered(material, lobes) };
        let [program, parameters] =
            body.program.as_ref().map_or([int(0); 2], |program| self.program(program, material));
        let mut map = |slot| self.map(material, slot);
        let record = record::Material {
            base_color: material.base_color.map(real).into(),
            emissive: vector(material.emissive.map(|channel| channel * material.emissive_strength)),
            alpha_cutoff: real(material.alpha_cutoff),
            metallic: real(material.metallic),
            roughness: real(material.roughness),
            normal_scale: real(material.normal_scale),
            occlusion_strength: real(material.occlusion_strength),
            base_color_map: map(TextureSlot::BaseColor),
            metallic_roughness_map: map(TextureSlot::MetallicRoughness),
            normal_map: map(TextureSlot::Normal),
            occlusion_map: map(TextureSlot::Occlusion),
            emissive_map: map(TextureSlot::Emissive),
            unlit: material.unlit.into(),
            glossiness_map: map(TextureSlot::Glossiness),
            layered,
            program,
            parameters,
            stroke: body.is_lines().into(),
            are_main_maps_alike: false.into(),
        };
        let main_maps = [record.normal_map, record.base_color_map, record.metallic_roughness_map];
        record::Material { are_main_maps_alike: self.are_alike(main_maps).into(), ..record }
    }

    /// Whether all these maps are there, and can be [sampled](shared_math::texture::sample) together.
    fn are_alike(&self, maps: [Int<f32>; MAIN_MAPS]) -> bool {
        let lookup = |map: Int<f32>| {
            let texture: Texture<f32> =
                (map.get() >= 0).then(|| read::<f32, _>(self.builder.records.as_flattened(), map))?;
            let Texture { size, finest_level, last_level, uv_set, transform, .. } = texture;
            let flags = texture.flags.get() - TextureFlags::SRGB;
            let is_pooled_bytes = !flags.intersects(TextureFlags::FLOAT | TextureFlags::SAMPLED);
            is_pooled_bytes.then_some((flags, size, finest_level, last_level, uv_set.get(), transform))
        };
        let [first, others @ ..] = maps.map(lookup);
        first.is_some() && others.iter().all(|other| *other == first)
    }

    /// The number of a material's code, counted from 1, and the row of its parameters.
    fn program(&mut self, program: &MaterialProgram, material: &Material) -> [Int<f32>; 2] {
        let scene_values = SceneValues { material: Some(material), ..self.scene_values };
        [int(self.builder.material_index(&program.code) + 1), self.builder.block(&program.block, &scene_values)]
    }

    fn layered(&mut self, material: &Material, lobes: LobeFlags) -> Int<f32> {
        self.builder.features.materials.lobes |= lobes;
        let layers = &material.layers;
        let (sine, cosine) = libm::sincos(material.layers.anisotropy_rotation);
        let mut maps = [Int::from(WHITE); LayerMap::COUNT];
        for (place, slot, _) in LAYER_MAPS.into_iter().filter(|(_, _, lobe)| lobes.intersects(*lobe)) {
            maps[place as usize] = self.map(material, slot);
        }
        self.builder.features.materials.layer_maps |= maps.iter().any(|map| map.get() >= 0);
        self.builder.features.materials.glossiness_maps |=
            material.textures[TextureSlot::Glossiness as usize].is_some();
        let record = LayeredMaterial {
            lobes: lobes.into(),
            factors: factors(layers),
            thinnest_film: real(layers.iridescence_thickness_min),
            anisotropy_direction: [cosine, sine].map(real).into(),
            coat_normal_scale: real(layers.clearcoat_normal_scale),
            maps,
        };
        self.builder.push(record)
    }

    fn map(&mut self, material: &Material, slot: TextureSlot) -> Int<f32> {
        let absent = if slot.usage() == Usage::Normals { FLAT_NORMAL } else { WHITE };
        material.textures[slot as usize].as_ref().map_or(Int::from(absent), |used| self.texture(used))
    }

    fn texture(&mut self, used: &TextureUse) -> Int<f32> {
        let builder = &mut *self.builder;
        let image = &used.image;
        builder.features.materials.textures.any = true;
        let sampled = builder.samplers.and_then(|samplers| samplers.place(used, self.anisotropy, &mut builder.images));
        builder.features.materials.textures.image_arrays = builder.images.len();
        builder.features.materials.textures.pooled |= sampled.is_none();
        builder.features.materials.textures.floats |= image.float && sampled.is_none();
        let levels = self.levels.entry(Arc::as_ptr(image)).or_insert_with(|| {
            let row = builder.next_row();
            let (finest, words) = image.at_hand();
            for &(first, [width, height]) in &image.levels {
                let first = first.saturating_sub(image.levels[finest].0);
                builder.push(MipLevel { first: int(first), width: int(width), height: int(height) });
            }
            Levels { row, finest, words: words.clone() }
        });
        let mut format = TextureFlags::empty();
        format.set(TextureFlags::FLOAT, image.float);
        format.set(TextureFlags::SRGB, image.srgb);
        let record = Texture {
            image: match sampled {
                Some((layer, _)) => BufferHandle::new(layer),
                None if image.float => builder.rows.store(&levels.words),
                None => builder.texels.store(&levels.words),
            },
            flags: Flags::from(sampler_flags(used.sampler) | sampled.map_or(format, |(_, flags)| flags)),
            levels: levels.row,
            finest_level: levels.finest as f32,
            last_level: if used.sampler.mipmap.is_some() { (image.levels.len() - 1) as f32 } else { 0.0 },
            size: image.levels[0].1.map(|side| side as f32).into(),
            uv_set: int(used.uv_set),
            anisotropy: int(self.anisotropy as usize),
            transform: used.transform().map(vector),
        };
        if levels.finest > 0 {
            builder.features.materials.textures.partial = true;
            builder.partial.insert(record.image.index(), image.clone());
        }
        let mut key = Vec::new();
        lanes::number::to_rows(record, &mut key);
        *self.textures.entry(key).or_insert_with(|| builder.push(record))
    }
}

fn sampler_flags(sampler: Sampler) -> TextureFlags {
    let mut flags = TextureFlags::empty();
    flags.set(TextureFlags::NEAREST_MAGNIFY, sampler.magnify == Filter::Nearest);
    flags.set(TextureFlags::NEAREST_MINIFY, sampler.minify == Filter::Nearest);
    flags.set(TextureFlags::NEAREST_LEVEL, sampler.mipmap == Some(Filter::Nearest));
    for (axis, wrap) in sampler.wrap.into_iter().enumerate() {
        flags.set(TextureFlags::REPEAT[axis], wrap == Wrap::Repeat);
        flags.set(TextureFlags::MIRROR[axis], wrap == Wrap::Mirror);
    }
    flags
}
