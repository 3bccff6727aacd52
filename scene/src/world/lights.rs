//! A scene's lights, its own and its models', and which of them cast shadows.

use glam::DVec3;
use lanes::color::luminance;
use strum::VariantArray;

use super::contents::Contents;
use crate::environment::EnvironmentMap;
use crate::settings::{EnvironmentSettings, LightSettings, Settings};
use assets::error::Fault;
use assets::limits;
use assets::model::{Light, LightKind};

/// The squares of the spots' atlas. Later spots trace rays.
const MAPPED_SPOTS: usize = 16;
/// So do wider ones, in whose maps the middle would get few texels.
const WIDEST_MAPPED_DEGREES: f64 = 60.0;

#[derive(Clone, Debug, Default)]
pub struct Lights {
    /// The scene's own, then those of each shown object, oldest first, and last any sun of the environment.
    pub all: Vec<LightSettings>,
    /// The index of the light that has the cascades.
    pub sun: Option<usize>,
    /// The indices of the spots that have a shadow map.
    pub spots: Vec<usize>,
    /// Those of the other lights that cast shadows, which rays alone find.
    pub traced: Vec<usize>,
    /// Whether the last one is the environment's sun, which its map is then lit without.
    pub has_sky_sun: bool,
}

impl Lights {
    /// Collects the lights, and picks those that cast shadows. Hidden objects count against the limits, so that showing
    /// one cannot fail.
    pub fn gather(
        own: &[LightSettings],
        settings: &Settings,
        contents: &Contents,
        environment: Option<&EnvironmentMap>,
    ) -> Result<Self, Fault> {
        let mut all = own.to_vec();
        let mut hidden = Vec::new();
        // The order of summing lights affects the last bit.
        for (_, object) in contents.active() {
            for &(light, local) in &object.body.lights {
                let transform = object.transform * local;
                let position = transform.translation;
                let direction = (-transform.matrix3.z_axis).normalize_or(DVec3::NEG_Z);
                let own = LightSettings { light, position, direction, shadows: settings.shadows.model_lights };
                if object.hidden { &mut hidden } else { &mut all }.push(own);
            }
        }
        let is_directional = |own: &LightSettings| own.light.kind == LightKind::Directional;
        let casts = |own: &LightSettings| settings.shadows.enabled && own.shadows.unwrap_or(is_directional(own));
        let count = |is_counted: &dyn Fn(&LightSettings) -> bool| {
            all.iter().chain(&hidden).filter(|own| is_counted(own)).count()
        };
        let [directional, points, spots, areas] =
            std::array::from_fn(|kind| count(&|own| own.light.kind == LightKind::VARIANTS[kind]));
        limits::check(directional, limits::DIRECTIONAL_LIGHTS, "directional lights")?;
        limits::check(points + spots, limits::LOCAL_LIGHTS, "point and spot lights")?;
        limits::check(areas, limits::AREA_LIGHTS, "area lights")?;
        let shadowing = count(&|own| casts(own) && !is_directional(own));
        limits::check(shadowing, limits::SHADOWING_LIGHTS, "point, spot and area lights with shadows")?;

        let of_sky =
            environment.filter(|_| settings.environment.shadows).and_then(|map| sky_sun(map, &settings.environment));
        let has_sky_sun = of_sky.is_some();
        all.extend(of_sky);
        let casting = || (0..all.len()).filter(|&index| casts(&all[index]));
        let brightness = |index: usize| {
            let light = all[index].light;
            f64::from(luminance(crate::narrow::vector(light.color))) * light.intensity
        };
        let suns = casting().filter(|&index| is_directional(&all[index]));
        let sun = suns.rev().max_by(|&a, &b| brightness(a).total_cmp(&brightness(b)));
        let fits_a_map = |&index: &usize| {
            all[index].light.kind == LightKind::Spot && all[index].light.cone[1] <= WIDEST_MAPPED_DEGREES.to_radians()
        };
        let spots = Vec::from_iter(casting().filter(fits_a_map).take(MAPPED_SPOTS));
        let traced = casting().filter(|index| sun != Some(*index) && !spots.contains(index)).collect();
        Ok(Self { all, sun, spots, traced, has_sky_sun })
    }

    /// Whether the light with this index casts shadows.
    pub fn casts_shadows(&self, index: usize) -> bool {
        self.sun == Some(index) || self.spots.contains(&index) || self.traced.contains(&index)
    }
}

fn sky_sun(map: &EnvironmentMap, settings: &EnvironmentSettings) -> Option<LightSettings> {
    let sun = map.sun();
    let sun = sun.as_ref().as_ref()?;
    let color = sun.irradiance.to_array();
    let light = Light { kind: LightKind::Directional, color, intensity: settings.intensity, ..Light::PLAIN };
    Some(LightSettings { light, position: DVec3::ZERO, direction: -settings.to_world(sun.direction), shadows: None })
}
