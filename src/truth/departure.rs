//! Where the rasterizer departs from the truth, and why.

use std::collections::BTreeMap;

use frame::{Adjustments, Outputs, Sums};
use lanes::color::luminance;
use lanes::vector::vec3;
use shared_math::debug_view::DebugView;
use shared_math::effects::ScreenEffect;
use shared_math::path_tracing::Term;
use strum::VariantArray;

use super::blocks::{Cell, block_error, cells, mean_over, relative};
use super::drawn_by;
use crate::report::truth::{Departure, Errors, MaterialDeparture, MissingTerm, Noise};
use crate::surfaces::Surfaces;
use crate::{Error, Picture, Renderer, Scene, measure};

/// A smaller block error is that of the split sum and of antialiasing.
const NEGLIGIBLE: f64 = 0.02;
/// The terms are only compared over whole materials, so they take that many times fewer samples.
const TERMS_DIVISOR: u32 = 8;

/// A picture as it is shown, and as linear light.
struct Rendering {
    shown: Picture,
    light: Vec<[f32; 4]>,
}

impl Rendering {
    fn take(renderer: &mut Renderer) -> Self {
        Self { light: std::mem::take(&mut renderer.canvas.linear), shown: renderer.take_picture() }
    }
}

/// The light of both pictures before post-processing, in parts.
struct Terms {
    raster: Vec<[f32; 4]>,
    raster_direct: Vec<[f32; 4]>,
    /// By [`Term`].
    traced: Vec<[f32; 4]>,
}

/// Also returns the truth and the rasterizer's picture.
pub fn depart(renderer: &mut Renderer, scene: &Scene) -> Result<(Departure, [Picture; 2]), Error> {
    let [raster_scene, traced_scene] = [false, true].map(|is_traced| drawn_by(scene, is_traced));
    let linear = Adjustments { linear: true, ..Adjustments::default() };
    renderer.draw(&raster_scene, Outputs::default(), linear)?;
    let raster = Rendering::take(renderer);
    // The first half of the samples is as far from all of them as those are from the limit.
    let samples = scene.settings.path.samples.max(2);
    let mut sums = Sums::default();
    let mut trace =
        |samples| renderer.refine(&traced_scene, linear, &mut sums, samples).map(|()| Rendering::take(renderer));
    let [half, truth] = [trace(samples / 2)?, trace(samples)?];
    let flip_of = |picture| measure(&truth.shown, picture).map_err(|cause| Error::Usage(cause.to_string()));

    let surfaces = Surfaces::seen(renderer, &raster_scene)?;
    let width = scene.size()[0] as usize;
    let blocks = cells(&vec![0; surfaces.nearest.len()], width);
    let blocks = Vec::from_iter(&blocks);
    let noise = Noise {
        flip_mean: flip_of(&half.shown)?.metrics.flip_mean,
        block_error: block_error(&blocks, [&half.light, &truth.light], f64::abs),
    };
    let inquiry = Inquiry {
        scene,
        lights: [&raster.light, &truth.light],
        flip: flip_of(&raster.shown)?.flip_errors().to_vec(),
        terms: Terms::of(renderer, raster_scene, traced_scene)?,
        surfaces: &surfaces,
        noise,
    };
    let split = cells(&surfaces.nearest, width);
    let overall = inquiry.errors(&blocks, &Vec::from_iter(&split));
    let departure = Departure { overall, samples, noise, materials: inquiry.by_material(&split) };
    Ok((departure, [truth.shown, raster.shown]))
}

impl Terms {
    fn of(renderer: &mut Renderer, mut raster_scene: Scene, mut traced_scene: Scene) -> Result<Self, Error> {
        let lighting = Adjustments { linear: true, lighting_only: true, ..Adjustments::default() };
        let mut light = |scene: &Scene| {
            renderer.draw(scene, Outputs::default(), lighting).map(|()| std::mem::take(&mut renderer.canvas.linear))
        };
        traced_scene.settings.path.samples = traced_scene.settings.path.samples.div_ceil(TERMS_DIVISOR);
        let traced = light(&traced_scene)?;
        let raster = light(&raster_scene)?;
        raster_scene.settings.image.view = Some(DebugView::Direct);
        Ok(Self { raster, raster_direct: light(&raster_scene)?, traced })
    }

    /// How much of a cell's error a term accounts for.
    fn blame(&self, cell: &Cell, refracts: bool, term: MissingTerm) -> f64 {
        let brightness = |pixels: &[[f32; 4]]| {
            let [red, green, blue, _] = cell.mean(pixels).map(|channel| channel as f32);
            f64::from(luminance(vec3(red, green, blue)))
        };
        let traced = cell.mean(&self.traced);
        let total: f64 = traced.iter().sum();
        let of_lights = brightness(&self.raster_direct) - traced[Term::Lights as usize];
        let of_rest = brightness(&self.raster) - total - of_lights;
        let lacking = match () {
            () if refracts => MissingTerm::Refraction,
            () if traced[Term::Specular as usize] > traced[Term::Bounce as usize] => MissingTerm::Reflection,
            () if of_rest > 0.0 => MissingTerm::Occlusion,
            () => MissingTerm::BounceLight,
        };
        let shares = [(MissingTerm::Shadow, of_lights), (lacking, of_rest)];
        shares.iter().filter(|(own, _)| *own == term).map(|(_, gap)| relative(gap.abs(), total)).sum()
    }
}

struct Inquiry<'a> {
    scene: &'a Scene,
    /// The rasterizer's, and the truth's.
    lights: [&'a [[f32; 4]]; 2],
    flip: Vec<f32>,
    terms: Terms,
    surfaces: &'a Surfaces,
    noise: Noise,
}

impl Inquiry<'_> {
    /// `split` are the same pixels as `cells`, each on one surface.
    fn errors(&self, cells: &[&Cell], split: &[&Cell]) -> Errors {
        let error = block_error(cells, self.lights, f64::abs);
        let refracts = |cell: &Cell| self.surfaces.refracts.get(cell.surface as usize) == Some(&true);
        let blame = |term| mean_over(split, |cell| self.terms.blame(cell, refracts(cell), term));
        let likeliest =
            MissingTerm::VARIANTS.iter().map(|&term| (blame(term), term)).max_by(|a, b| a.0.total_cmp(&b.0));
        let missing = likeliest.map(|(_, term)| term).filter(|_| error > NEGLIGIBLE.max(2.0 * self.noise.block_error));
        let flip = |cell: &Cell| {
            cell.pixels.iter().map(|&index| f64::from(self.flip[index])).sum::<f64>() / cell.pixels.len() as f64
        };
        Errors {
            flip_mean: mean_over(cells, flip),
            block_error: error,
            bias: block_error(cells, self.lights, |error| error),
            missing,
            setting: missing.map(|term| remedy(self.scene, term)),
        }
    }

    fn by_material(&self, split: &[Cell]) -> Vec<MaterialDeparture> {
        let mut by_surface = BTreeMap::<_, Vec<_>>::new();
        split.iter().for_each(|cell| by_surface.entry(cell.surface).or_default().push(cell));
        let mut materials = Vec::from_iter(by_surface.into_iter().map(|(surface, cells)| {
            let (object, material) = self.surfaces.name(surface);
            let share = cells.iter().map(|cell| cell.pixels.len()).sum::<usize>() as f64 / self.flip.len() as f64;
            let errors = self.errors(&cells, &cells);
            // The background differs only at outlines, which is the objects' doing.
            let errors = if material.is_some() { errors } else { Errors { missing: None, setting: None, ..errors } };
            MaterialDeparture { object, material, share, errors }
        }));
        materials.sort_by(|a, b| (b.share * b.errors.block_error).total_cmp(&(a.share * a.errors.block_error)));
        materials
    }
}

fn remedy(scene: &Scene, term: MissingTerm) -> String {
    let is_of_environment = matches!(term, MissingTerm::Occlusion | MissingTerm::BounceLight | MissingTerm::Reflection);
    if is_of_environment && scene.settings.environment.shadows {
        return "`environment.shadows` is on, and only `--integrator path` has the rest".into();
    }
    let effect = match term {
        MissingTerm::Occlusion if !scene.settings.screen_effects.iter().any(|(own, _)| *own == ScreenEffect::Ssao) => {
            return "try `--set environment.shadows=true`, or the quicker `--set ssao.enabled=true`".into();
        }
        MissingTerm::Occlusion => ScreenEffect::Ssao,
        MissingTerm::BounceLight => ScreenEffect::Ssgi,
        MissingTerm::Reflection => ScreenEffect::RayReflections,
        MissingTerm::Refraction => return "only `--integrator path` bends light at both faces of glass".into(),
        MissingTerm::Shadow if !scene.settings.shadows.enabled => return "try `--set shadows.enabled=true`".into(),
        MissingTerm::Shadow if !(0..scene.lights.all.len()).all(|light| scene.lights.casts_shadows(light)) => {
            return "try `shadows = true` on its lights, or `shadows.model_lights = true`".into();
        }
        MissingTerm::Shadow => return "try a greater `shadows.map_size`".into(),
    };
    match scene.settings.screen_effects.iter().any(|(own, _)| *own == effect) {
        true => format!("`{}` is on, and only `--integrator path` has the rest", effect.name()),
        false => format!("try `--set {}.enabled=true`", effect.name()),
    }
}
