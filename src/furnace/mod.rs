//! The white furnace test of a scene's materials.

mod plot;

use frame::{Adjustments, Outputs};
use serde::Serialize;
use shared_math::path_tracing::furnace::{ANGLE_STEP, ANGLES, PARTS, ROUGHNESSES};

use crate::{Error, Renderer, Scene};

pub use plot::plot;

/// An albedo up to this is 1, within the precision of the tables that the built-in lobes use.
const MOST_ALBEDO: f64 = 1.005;
/// No estimate is negative, so for an albedo of 1 fewer than one in this many can be so high (Markov's inequality).
const NO_NOISE_EXPLAINS: f64 = 1e4;

/// The error of reciprocity is a share of the BSDF, or of this where that is less: a thirtieth of a white matte one.
const FAINT: f64 = 0.01;

/// One material at one roughness, seen from one angle.
#[derive(Clone, Copy, Serialize)]
pub struct Reading {
    pub roughness: f64,
    /// From the normal, in degrees.
    pub angle: f64,
    /// What it gives back of a white surrounding, in its brightest channel, and the standard error of that.
    pub albedo: f64,
    pub noise: f64,
    /// The same for the rasterizer's IBL.
    pub environment: f64,
    /// How much the BSDF changes when eye and light swap, as a share of it.
    pub reciprocity: f64,
    /// The shares of directions that give a negative value, and a NaN or an infinity.
    pub negative: f64,
    pub nan: f64,
}

#[derive(Serialize)]
pub struct Measured {
    pub object: String,
    pub material: String,
    pub makes_light: bool,
    /// By roughness, and within that by angle.
    pub readings: Vec<Reading>,
}

impl Reading {
    pub fn makes_light(&self) -> bool {
        self.albedo > NO_NOISE_EXPLAINS || (self.albedo - 3.0 * self.noise).max(self.environment) > MOST_ALBEDO
    }

    /// From the [`PARTS`] pixels of both lines.
    fn of(roughness: f64, angle: f64, albedos: &[[f32; 4]], faults: &[[f32; 4]]) -> Self {
        let mean_of =
            |value: &dyn Fn(usize) -> f32| (0..PARTS).map(|part| f64::from(value(part))).sum::<f64>() / PARTS as f64;
        let means = [0, 1, 2].map(|channel| mean_of(&|part| albedos[part][channel]));
        let channel = (0..3).max_by(|&a, &b| means[a].total_cmp(&means[b])).unwrap_or_default();
        let gap = |part: usize| (albedos[part][channel] - means[channel] as f32).clamp(-1e18, 1e18);
        let both_ways = mean_of(&|part| faults[part][0] + faults[part][1]);
        Self {
            roughness,
            angle,
            albedo: means[channel],
            noise: (mean_of(&|part| gap(part) * gap(part)) / (PARTS - 1) as f64).sqrt(),
            environment: albedos[0][3].into(),
            reciprocity: 2.0 * mean_of(&|part| (faults[part][0] - faults[part][1]).abs()) / both_ways.max(2.0 * FAINT),
            negative: mean_of(&|part| faults[part][2]),
            nan: mean_of(&|part| faults[part][3]),
        }
    }
}

/// For each material that responds to light, the first draw that has it.
pub fn lit_draws(scene: &Scene) -> Vec<usize> {
    let contents = &scene.contents;
    let mut seen = std::collections::HashSet::new();
    let draws = scene.pass_instances().filter(|(_, instance)| {
        let primitive = &contents.primitives[instance.primitive];
        !contents.materials[primitive.material].unlit
            && primitive.triangle_count() > 0
            && seen.insert(primitive.material)
    });
    draws.map(|(slot, _)| slot).collect()
}

/// Measures the material of the draw in a slot.
pub fn measure(renderer: &mut Renderer, scene: &Scene, slot: usize) -> Result<Measured, Error> {
    let mut scene = scene.clone();
    scene.settings.image.size = [ANGLES * PARTS, 2 * ROUGHNESSES].map(|side| side as u32);
    scene.settings.image.view = None;
    scene.settings.fog = None;
    scene.text_overlay = None;
    let furnace = Adjustments { linear: true, lighting_only: true, furnace: Some(slot), ..Adjustments::default() };
    renderer.draw(&scene, Outputs::default(), furnace)?;
    let lines = renderer.canvas.linear.chunks(2 * ANGLES * PARTS).zip(0..);
    let readings = Vec::from_iter(lines.flat_map(|(lines, step)| {
        let (albedos, faults) = lines.split_at(ANGLES * PARTS);
        let roughness = f64::from(step) / (ROUGHNESSES - 1) as f64;
        let parts = albedos.chunks(PARTS).zip(faults.chunks(PARTS)).zip(0..);
        parts.map(move |((albedos, faults), step)| {
            Reading::of(roughness, f64::from(step) * f64::from(ANGLE_STEP), albedos, faults)
        })
    }));
    let primitive = &scene.contents.primitives[scene.contents.instances[slot].primitive];
    let (object, material) = scene.names_of(primitive.object, primitive.material);
    Ok(Measured { object, material: material.into(), makes_light: readings.iter().any(Reading::makes_light), readings })
}

impl Measured {
    /// Whether it gives nothing but NaN, and so has no albedo to judge.
    pub fn is_all_nan(&self) -> bool {
        self.readings.iter().all(|reading| reading.albedo == 0.0 && reading.nan > 0.0)
    }

    pub fn by_roughness(&self) -> impl Iterator<Item = &[Reading]> {
        self.readings.chunks(ANGLES)
    }

    /// The reading that has most of something.
    pub fn most(&self, value: impl Fn(&Reading) -> f64) -> Reading {
        self.readings
            .iter()
            .copied()
            .fold(self.readings[0], |most, next| if value(&next) > value(&most) { next } else { most })
    }
}
