//! Copies of a scene with one thing changed, to learn what its picture depends on.

use std::sync::Arc;

use assets::error::Fault;
use assets::image::{MipChain, decode_whole};
use assets::memory;
use assets::model::{AlphaMode, LightKind, Material, TextureSlot};
use frame::lobes_of;
use scene::Scene;
use scene::world::Lights;

/// One change to a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alteration {
    LightsDimmer,
    EnvironmentDimmer,
    EnvironmentTurned,
    ShadowsOff,
    SamplesFewer,
    CameraMoved,
    Rougher,
    MetallicShifted,
    BaseColorTinted,
    EmissiveDimmer,
    AlphaLower,
    CutoffHigher,
    BackFacesCulled,
    NormalGreenFlipped,
    MipsOff,
    LayersOff,
    /// The textures of the slot with this index are missing.
    TextureMissing(usize),
    /// The light that casts shadows, or would, is off.
    SunOff,
    /// The environment lights the scene, but is not seen.
    SkyHidden,
    /// Every object is hidden, but not its lights and volumes.
    Emptied,
    /// Passes only clear their targets.
    PassesIdle,
}

impl Alteration {
    /// The small faults that a suite ought to notice.
    pub const FAULTS: [(Self, &str); 21] = [
        (Self::LightsDimmer, "lights 1% dimmer"),
        (Self::EnvironmentDimmer, "the environment 1% dimmer"),
        (Self::EnvironmentTurned, "the environment turned by 2 degrees"),
        (Self::ShadowsOff, "shadows off"),
        (Self::SamplesFewer, "antialiasing off"),
        (Self::CameraMoved, "the camera moved by half a pixel"),
        (Self::Rougher, "roughness +0.05"),
        (Self::MetallicShifted, "metalness off by 0.05"),
        (Self::BaseColorTinted, "base colour 2% less red"),
        (Self::EmissiveDimmer, "emission 2% dimmer"),
        (Self::AlphaLower, "blended alpha 2% lower"),
        (Self::CutoffHigher, "alpha cutoff +0.05"),
        (Self::BackFacesCulled, "double-sided back faces culled"),
        (Self::NormalGreenFlipped, "the normal map's green flipped"),
        (Self::MipsOff, "mips ignored"),
        (Self::LayersOff, "material extensions ignored"),
        (Self::TextureMissing(TextureSlot::BaseColor as usize), "the base colour texture missing"),
        (Self::TextureMissing(TextureSlot::MetallicRoughness as usize), "the metallic-roughness texture missing"),
        (Self::TextureMissing(TextureSlot::Normal as usize), "the normal map missing"),
        (Self::TextureMissing(TextureSlot::Occlusion as usize), "the occlusion texture missing"),
        (Self::TextureMissing(TextureSlot::Emissive as usize), "the emissive texture missing"),
    ];

    /// Whether it changed anything.
    fn apply_to_material(self, material: &mut Material) -> bool {
        let is_lit = !material.unlit;
        let mode = material.alpha_mode;
        match self {
            Self::Rougher if is_lit => material.roughness += 0.05,
            Self::MetallicShifted if is_lit => material.metallic += 0.05_f64.copysign(0.5 - material.metallic),
            Self::BaseColorTinted => material.base_color[0] *= 0.98,
            Self::EmissiveDimmer if material.emissive != [0.0; 3] => {
                material.emissive = material.emissive.map(|channel| channel * 0.98);
            }
            Self::AlphaLower if mode == AlphaMode::Blend => material.base_color[3] *= 0.98,
            Self::CutoffHigher if mode == AlphaMode::Mask => material.alpha_cutoff += 0.05,
            Self::LayersOff if !lobes_of(material, false).is_empty() => material.layers = Default::default(),
            Self::BackFacesCulled => return std::mem::take(&mut material.double_sided),
            Self::NormalGreenFlipped => match &mut material.textures[TextureSlot::Normal as usize] {
                Some(used) => used.image = Arc::new(with_green_flipped(&used.image)),
                None => return false,
            },
            Self::MipsOff => {
                let had_mips = material.textures.iter_mut().flatten().map(|used| used.sampler.mipmap.take());
                return had_mips.flatten().count() > 0;
            }
            Self::TextureMissing(slot) => return material.textures.get_mut(slot).and_then(Option::take).is_some(),
            _ => return false,
        }
        true
    }

    /// Whether it changed anything.
    fn apply_to_setting(self, scene: &mut Scene) -> bool {
        let Scene {
            settings,
            contents,
            camera,
            lights: Lights { all: lights, sun, spots, traced, .. },
            environment,
            passes,
            ..
        } = scene;
        let first_sun = sun.or(lights.iter().position(|placed| placed.light.kind == LightKind::Directional));
        match (self, first_sun) {
            (Self::LightsDimmer, _) if !lights.is_empty() => {
                lights.iter_mut().for_each(|placed| placed.light.intensity *= 0.99);
            }
            (Self::EnvironmentDimmer, _) => settings.environment.intensity *= 0.99,
            (Self::EnvironmentTurned, _) if environment.is_some() => settings.environment.rotation += 2.0,
            (Self::ShadowsOff, _) => {
                return sun.take().iter().chain(&std::mem::take(spots)).chain(&std::mem::take(traced)).count() > 0;
            }
            (Self::SamplesFewer, _) if settings.image.samples > 1 => settings.image.samples = 1,
            (Self::CameraMoved, _) if contents.instances.count() > 0 => {
                let half_height = camera.half_height(contents.bounds().centre().distance(camera.position));
                camera.position += camera.right * half_height / f64::from(settings.image.size[1]);
            }
            (Self::SunOff, Some(index)) => {
                lights[index].light.intensity *= 0.0;
                *sun = None;
            }
            (Self::SkyHidden, _) => return std::mem::take(&mut settings.environment.show_skybox),
            (Self::Emptied, _) if contents.instances.count() > 0 => {
                contents.instances.iter_mut().for_each(|(_, instance)| instance.hidden = true);
            }
            (Self::PassesIdle, _) if !passes.is_empty() => {
                passes.iter_mut().for_each(|pass| pass.culls = Some([true; 2]))
            }
            _ => return false,
        }
        true
    }
}

fn with_green_flipped(chain: &MipChain) -> MipChain {
    let mut words = Vec::clone(chain.all_levels());
    match chain.float {
        true => {
            bytemuck::cast_slice_mut::<_, [f32; 4]>(&mut words).iter_mut().for_each(|texel| texel[1] = 1.0 - texel[1])
        }
        false => words.iter_mut().for_each(|texel| *texel ^= 0xFF00),
    }
    chain.with_words(words)
}

impl Alteration {
    /// Fails unless any of the [faults](Self::FAULTS) can be applied to a scene. One of them copies every normal map, whole.
    pub fn require_memory(scene: &Scene) -> Result<(), Fault> {
        let maps =
            scene.contents.materials.iter().filter_map(|(_, own)| own.textures[TextureSlot::Normal as usize].as_ref());
        let maps = Vec::from_iter(maps.map(|used| &used.image));
        decode_whole(maps.iter().copied())?;
        memory::require(maps.iter().map(|map| map.whole_bytes() as u64).sum(), || "changing its normal maps".into())
    }

    /// A changed copy, or `None` if the scene has nothing that the change applies to. With `material`, which is a
    /// [draw's](frame::DrawInfo::material), only that one is changed.
    pub fn applied_to(self, scene: &Scene, material: Option<usize>) -> Option<Scene> {
        let mut scene = scene.clone();
        let mut changed = material.is_none() && self.apply_to_setting(&mut scene);
        for (index, own) in scene.contents.materials.iter_mut() {
            changed |= material.is_none_or(|chosen| chosen == index) && self.apply_to_material(own);
        }
        changed.then_some(scene)
    }
}
