//! A scene's lights, its own and its models', and which of them cast shadows.

use glam::DVec3;
use strum::VariantArray;

use super::contents::Contents;
use crate::settings::{LightSettings, Settings};
use assets::error::Fault;
use assets::limits;
use assets::model::LightKind;

#[derive(Clone, Debug, Default)]
pub struct Lights {
    /// The scene's own, and then those of each shown object, oldest first.
    pub all: Vec<LightSettings>,
    /// The index of the light that has the cascades.
    pub sun: Option<usize>,
    /// The indices of the spots that have a shadow map.
    pub spots: Vec<usize>,
}

impl Lights {
    /// Collects the lights, and picks those that cast shadows. Hidden objects count against the limits, so that showing
    /// one cannot fail.
    pub fn gather(settings: &Settings, contents: &Contents) -> Result<Self, Fault> {
        let mut all = settings.lights.clone();
        let mut counts = [0; LightKind::VARIANTS.len()];
        all.iter().for_each(|own| counts[own.light.kind as usize] += 1);
        // The order of summing lights affects the last bit, so it must not depend on which slots happened to be free.
        let objects = contents.objects.iter().map(|(_, object)| object);
        let mut carriers = Vec::from_iter(objects.filter(|object| !object.body.lights.is_empty()));
        carriers.sort_by_key(|object| object.serial);
        for object in carriers {
            for &(light, local) in &object.body.lights {
                let transform = object.transform * local;
                let position = transform.translation;
                let direction = (-transform.matrix3.z_axis).normalize_or(DVec3::NEG_Z);
                all.extend((!object.hidden).then_some(LightSettings { light, position, direction, shadows: None }));
                counts[light.kind as usize] += 1;
            }
        }
        let [directional, points, spots, areas]: [u64; 4] = counts;
        limits::check(directional, limits::DIRECTIONAL_LIGHTS, "directional lights")?;
        limits::check(points + spots, limits::LOCAL_LIGHTS, "point and spot lights")?;
        limits::check(areas, limits::AREA_LIGHTS, "area lights")?;

        let with = |kind, shadows| {
            let lights = all.iter().enumerate().filter(|_| settings.shadows.enabled);
            lights.filter(move |(_, own)| own.light.kind == kind && own.shadows == shadows).map(|(index, _)| index)
        };
        let sun = with(LightKind::Directional, Some(true)).chain(with(LightKind::Directional, None)).next();
        let spots = with(LightKind::Spot, Some(true)).take(limits::SHADOWING_SPOTS).collect();
        Ok(Self { all, sun, spots })
    }

    /// A warning for each light that asks for shadows and gets none.
    pub fn warnings(&self, settings: &Settings) -> impl Iterator<Item = String> {
        let is_denied = |&(index, own): &(usize, &LightSettings)| {
            settings.shadows.enabled
                && own.shadows == Some(true)
                && self.sun != Some(index)
                && !self.spots.contains(&index)
        };
        self.all.iter().enumerate().filter(is_denied).map(|(index, own)| {
            let reason = match own.light.kind {
                LightKind::Directional => "only one directional light can".into(),
                LightKind::Spot => format!("only {} spots can", limits::SHADOWING_SPOTS),
                _ => "only directional lights and spots can".into(),
            };
            format!("light {index} casts no shadows; {reason}")
        })
    }
}
