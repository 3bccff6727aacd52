//! One pixel's way through the pipeline, and where two paths' ways part.

use std::collections::BTreeMap;
use std::fmt;

use frame::{Adjustments, Frame, Outputs, layer_readings};
use lanes::prelude::*;
use serde::Serialize;
use shared_math::effects::gather::shown;
use shared_math::effects::{EffectTerm, ScreenEffect};
use shared_math::shading::probe::{LAYER_SLOTS, ProbedFragment, SLOTS, ShadingTrace, slot_rows};
use shared_math::tonemap::Display;
use strum::VariantArray;

use crate::{Error, Renderer, Scene};

/// Rounding leaves the paths about 1e-6 apart, which a sharp highlight can magnify a thousandfold.
const AGREEMENT: f32 = 2e-3;
const NEGLIGIBLE: f32 = 1e-5;
/// With more lights than this, those that add nothing are left out.
const LIGHTS_ALWAYS_SHOWN: usize = 16;
/// The name of the last stage.
pub const FINAL: &str = "final";

/// What a stage gave.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Reading {
    Text(String),
    Whole(Vec<i32>),
    Real(Vec<f32>),
}

impl Reading {
    fn agrees_with(&self, other: &Self) -> bool {
        let (Self::Real(own), Self::Real(other)) = (self, other) else { return self == other };
        let size = own.iter().take(3).fold(0.0, |size, value| value.abs().max(size));
        own.iter().zip(other).all(|(a, b)| (a - b).abs() <= AGREEMENT * size.max(a.abs()) + NEGLIGIBLE)
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |value: &f32| match value.abs() {
            0.0 | 1e-3..1e4 => format!("{value:.5}"),
            _ => format!("{value:.2e}"),
        };
        formatter.write_str(&match self {
            Self::Text(text) => text.clone(),
            Self::Whole(values) => Vec::from_iter(values.iter().map(i32::to_string)).join(" "),
            Self::Real(values) => Vec::from_iter(values.iter().map(spell)).join(" "),
        })
    }
}

/// One path's readings, by the slot of their fragment and their place in the pipeline. The pixel's own come last.
pub struct Trace(BTreeMap<(i32, usize), (String, Reading)>);

impl Trace {
    /// Draws a scene, and records what became of one pixel.
    pub fn of(renderer: &mut Renderer, scene: &Scene, [x, y]: [u32; 2]) -> Result<Self, Error> {
        let [width, height] = scene.settings.image.size;
        if x >= width || y >= height {
            return Err(Error::Usage(format!("the pixel {x},{y} is outside the {width}x{height} picture")));
        }
        let index = y as usize * width as usize + x as usize;
        let image = &scene.settings.image;
        let for_hdr_display = match image.shown_on() != Display::Sdr {
            true => renderer
                .draw(scene, Outputs::default(), Adjustments::default())
                .map(|_| Some(renderer.canvas.linear[index]))?,
            false => None,
        };
        let adjustments = Adjustments { linear: true, probe: Some([x, y]), ..Adjustments::default() };
        renderer.draw(scene, Outputs::default(), adjustments)?;
        let frame = &renderer.frame;
        let canvas = &renderer.canvas;
        let bytes = Reading::Whole(canvas.bytes[index].to_le_bytes().map(i32::from).into());
        let floats = canvas.taps.iter().cloned().chain([("hdr".into(), canvas.linear[index])]);
        let mut pixel = Vec::from_iter(floats.map(|(name, value)| (name, Some(Reading::Real(value.into())))));
        pixel.push((FINAL.into(), Some(for_hdr_display.map_or(bytes, |value| Reading::Real(value.into())))));
        let fragments = (0..SLOTS).filter_map(|slot| Some((slot, fragment(scene, frame, &canvas.trace, slot)?)));
        let readings = fragments.chain([(SLOTS, pixel)]).flat_map(|(slot, stages)| {
            stages
                .into_iter()
                .enumerate()
                .filter_map(move |(order, (name, reading))| Some(((slot, order), (name, reading?))))
        });
        Ok(Self(readings.collect()))
    }
}

/// Every stage of the fragment in a slot, with no reading for those that it does not have.
fn fragment(scene: &Scene, frame: &Frame, trace: &[i32], slot: i32) -> Option<Vec<(String, Option<Reading>)>> {
    let [note, steps, lights] = slot_rows(Int::<f32>::from(slot), frame.header().light_count);
    let note: ProbedFragment<f32> = read::<f32, _>(trace, note);
    let steps: ShadingTrace<f32> = read::<f32, _>(trace, steps);
    let draw = frame.draw_of(note.id.get()).filter(|_| note.samples.get() != 0)?;
    let (object, material) = scene.names_of(draw.object, draw.material);
    let surface = steps.surface;
    let eye = scene.eye();
    let real = |value: f32| Some(Reading::Real(vec![value]));
    let color = |value: Vec3<f32>| Some(Reading::Real(value.to_array().into()));
    let samples = (0..16).filter(|sample| note.samples.has(1 << sample).get());
    let before_lights = [
        ("object", Some(Reading::Text(object))),
        ("triangle", Some(Reading::Whole(vec![note.id.get() - draw.ids.start]))),
        ("samples", Some(Reading::Whole(samples.collect()))),
        ("material", Some(Reading::Text(material.into()))),
        ("position", color(surface.position + eye.map(|axis| axis as f32).into())),
        ("uv", Some(Reading::Real(surface.uv.to_array().into()))),
        ("mip", real(steps.mip).filter(|_| steps.mip >= 0.0)),
        ("base colour", color(surface.reflectance.base_color)),
        ("alpha", real(surface.alpha).filter(|_| slot < LAYER_SLOTS)),
        ("metallic", real(surface.reflectance.metallic)),
        ("roughness", real(surface.reflectance.roughness)),
        ("occlusion", real(surface.occlusion)),
        ("emissive", color(surface.emissive)),
        ("normal", color(surface.normal)),
    ];
    let shows_all = scene.light_kinds().count() <= LIGHTS_ALWAYS_SHOWN;
    let lights = (0..).zip(scene.light_kinds()).map(|(index, kind): (i32, _)| {
        let added: Vec3<f32> = read::<f32, _>(trace, lights + index);
        (format!("light {index} ({kind})"), color(added).filter(|_| shows_all || added != Vec3::all(0.0)))
    });
    let rgba = |value: Vec4<f32>| Some(Reading::Real(value.to_array().into()));
    let effects = ScreenEffect::VARIANTS.iter().map(|&effect| {
        let channels = match effect.term() {
            EffectTerm::Occlusion | EffectTerm::Shadows => 1,
            EffectTerm::Bounce => 3,
            EffectTerm::Reflection => 4,
        };
        let values = shown(effect, steps.gathered).to_array()[..channels].to_vec();
        (effect.name().replace('_', " "), frame.features.effects[effect as usize].then_some(Reading::Real(values)))
    });
    let after_lights = [
        ("ambient diffuse", color(steps.terms.ambient.diffuse)),
        ("ambient specular", color(steps.terms.ambient.specular)),
        ("refracted", color(steps.terms.refracted).filter(|_| steps.layered.layers.transmission > 0.0)),
        ("radiance", color(steps.terms.total().xyz())),
        ("fog", rgba(steps.fog).filter(|_| frame.features.lighting.fog.is_some())),
        ("weight", real(note.weight)),
    ];
    let owned = |(name, reading): (&str, _)| (name.to_owned(), reading);
    let before_lights = before_lights
        .into_iter()
        .chain(layer_readings(&steps).map(|(name, values)| (name, values.map(Reading::Real))))
        .chain([("shadow", real(steps.shadow))]);
    Some(before_lights.map(owned).chain(lights).chain(effects).chain(after_lights.map(owned)).collect())
}

/// One stage on both paths.
#[derive(Debug, Serialize)]
pub struct Stage {
    /// Counted from the front; `None` for the pixel as a whole.
    pub fragment: Option<usize>,
    pub stage: String,
    pub cpu: Option<Reading>,
    pub gpu: Option<Reading>,
    /// `None` without a GPU.
    pub agrees: Option<bool>,
}

/// Every stage that either path has, in order.
pub fn side_by_side(cpu: &Trace, gpu: Option<&Trace>) -> Vec<Stage> {
    let all: BTreeMap<_, _> = cpu.0.iter().chain(gpu.iter().flat_map(|trace| &trace.0)).collect();
    let mut slots = Vec::from_iter(all.keys().map(|(slot, _)| *slot).filter(|&slot| slot < SLOTS));
    slots.dedup();
    let stages = all.into_iter().map(|(key, (name, _))| {
        let [on_cpu, on_gpu] = [Some(cpu), gpu].map(|trace| Some(trace?.0.get(key)?.1.clone()));
        // A light that is left out on one path added nothing there.
        let dark = Reading::Real(vec![0.0; 3]);
        let agrees = gpu.map(|_| on_cpu.as_ref().unwrap_or(&dark).agrees_with(on_gpu.as_ref().unwrap_or(&dark)));
        Stage { fragment: slots.binary_search(&key.0).ok(), stage: name.clone(), cpu: on_cpu, gpu: on_gpu, agrees }
    });
    stages.collect()
}

/// The first stage at which the paths are further apart than rounding explains.
pub fn first_difference(stages: &[Stage]) -> Option<&str> {
    let stage = stages.iter().find(|stage| stage.agrees == Some(false))?.stage.as_str();
    Some(if ["object", "triangle", "samples"].contains(&stage) { "visibility" } else { stage })
}
