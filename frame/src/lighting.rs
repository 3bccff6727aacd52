//! Light and environment records.

use assets::model::LightKind;
use glam::DVec3;
use lanes::prelude::*;
use scene::narrow::{int, real, vector};
use scene::settings::LightSettings;
use shared_math::lights::ltc::Rectangle;
use shared_math::lights::punctual::Light;
use shared_math::records::Environment;

use crate::plan::Plan;
use crate::prefilter::prefilter;
use crate::store::Store;

/// Appends the lights, and returns the row of the first. `spot_shadows` has the record of each shadowing spot.
pub(super) fn lights(plan: Plan, spot_shadows: &[Int<f32>], store: &mut Store) -> Int<f32> {
    let (scene, lights) = (plan.scene, &plan.scene.lights);
    let shape = |placed: &LightSettings| (placed.light.kind == LightKind::Area).then(|| store.push(rectangle(placed)));
    let shapes = Vec::from_iter(lights.all.iter().map(shape));
    store.features.lighting.lights.area_lights = shapes.iter().any(Option::is_some);
    let first = store.next_row();
    for (index, (placed, shape)) in lights.all.iter().zip(shapes).enumerate() {
        let shadow = lights.spots.iter().zip(spot_shadows).find(|(spot, _)| **spot == index).map(|(_, row)| *row);
        let ([inner, outer], range) = (placed.light.cone.map(libm::cos), placed.light.range);
        // KHR_lights_punctual's floor of 0.001 would dim the middle of a beam under 2.6 degrees.
        let sharpness = 1.0 / (inner - outer).max((1.0 - outer).min(0.001)).max(1e-7);
        let cone = if placed.light.kind == LightKind::Spot { [sharpness, -outer * sharpness] } else { [0.0, 1.0] };
        store.push(Light {
            intensity: vector(placed.light.color.map(|channel| channel * placed.light.intensity)),
            directional: (placed.light.kind == LightKind::Directional).into(),
            backward: vector(-placed.direction),
            shadowed: (shadow.is_some() || (store.features.lighting.lights.cascades && lights.sun == Some(index)))
                .into(),
            position: vector(placed.position - scene.camera.position),
            inverse_range_squared: if range > 0.0 { real(1.0 / (range * range)) } else { 0.0 },
            cone: cone.map(real).into(),
            area: shape.is_some().into(),
            details: shape.or(shadow).unwrap_or(int(0)),
        });
    }
    first
}

/// Its width is level, or along X if it faces straight up or down.
fn rectangle(placed: &LightSettings) -> Rectangle<f32> {
    let across = placed.direction.cross(DVec3::Y).try_normalize().unwrap_or(DVec3::X);
    let [width, height] = placed.light.size;
    let half_sides = [across * width, across.cross(placed.direction) * height].map(|side| vector(side / 2.0));
    Rectangle { half_sides, two_sided: placed.light.two_sided.into() }
}

/// Appends the environment and its harmonics, and returns its row.
pub(super) fn environment(plan: Plan, store: &mut Store) -> Int<f32> {
    let (settings, map) = (&plan.scene.settings, plan.scene.environment.as_deref());
    let [red, green, blue, alpha] = if plan.adjustments.draft { [0.0; 4] } else { settings.image.background };
    let (sine, cosine) = libm::sincos(settings.environment.rotation.to_radians());
    let is_lit = settings.image.is_lit();
    let skybox = map.filter(|_| settings.environment.show_skybox && is_lit);
    (store.features.lighting.ibl.map, store.features.skybox) = (map.is_some(), skybox.is_some());
    let record = Environment {
        background: if is_lit { [red * alpha, green * alpha, blue * alpha, alpha] } else { [0.0, 0.0, 0.0, alpha] }
            .map(real)
            .into(),
        ambient: vector(settings.environment.ambient),
        intensity: real(settings.environment.intensity),
        rotation: [cosine, sine].map(real).into(),
        cube: map.map_or(int(0), |map| store.rows_handle(&prefilter(map).cube)),
        map: skybox.map_or(int(0), |map| store.rows_handle(&map.map)),
        map_size: map.map_or([1; 2], |map| map.size).map(|side| int(side as usize)),
    };
    let row = store.push(record);
    if let Some(map) = map {
        store.push(prefilter(map).harmonics);
    }
    row
}
