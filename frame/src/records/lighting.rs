//! Light and environment records.

use assets::model::LightKind;
use glam::DVec3;
use lanes::prelude::*;
use scene::environment::EnvironmentMap;
use scene::narrow::{int, real, vector};
use scene::settings::{LightSettings, SceneTexture};
use scene::shaders::FrameTexture;
use shared_math::bindings::Features;
use shared_math::bsdf::LobeFlags;
use shared_math::bsdf::albedo::EnvironmentBrdf;
use shared_math::lights::ltc::Rectangle;
use shared_math::lights::punctual::{Light, ShadowFlags};
use shared_math::records::{Environment, Header, RecordRow};

use super::views;
use crate::builder::FrameBuilder;
use crate::plan::Plan;
use crate::prefilter::prefilter;
use crate::tables::{DFG_TABLE, LTC_TABLE};

/// Appends the records that shading reads, and notes them in the header.
pub fn write(plan: Plan, spot_shadows: &[RecordRow], header: &mut Header<f32>, builder: &mut FrameBuilder) {
    header.camera = builder.push(views::camera_record(plan));
    header.exposure = plan.exposure as f32;
    header.size = plan.size.map(|side| int(side as usize));
    header.probe = plan.adjustments.probe.unwrap_or_default().map(|at| int(at as usize));
    header.environment = environment(plan, builder);
    header.lights = lights(plan, spot_shadows, builder);
    // The path tracer finds the environment's sun in its map.
    let lights = &plan.scene.lights;
    header.light_count = int(lights.all.len() - usize::from(lights.has_sky_sun && plan.is_path_traced()));
    header.sun = plan.scene.lights.sun.map_or(Int::from(-1), int);
    let Features { lighting, materials, .. } = builder.features;
    if lighting.ibl.brdf == EnvironmentBrdf::Multiscatter
        || materials.lobes.contains(LobeFlags::SHEEN)
        || plan.is_path_traced()
        || plan.adjustments.furnace.is_some()
    {
        header.dfg_table = builder.rows.store(&DFG_TABLE);
    }
    if lighting.lights.area_lights {
        header.ltc_table = builder.rows.store(&LTC_TABLE);
    }
}

/// Appends the lights, and returns the row of the first. `spot_shadows` has the record of each shadowing spot.
fn lights(plan: Plan, spot_shadows: &[RecordRow], builder: &mut FrameBuilder) -> RecordRow {
    let scene = plan.scene;
    let lights = &plan.scene.lights;
    let shape =
        |settings: &LightSettings| (settings.light.kind == LightKind::Area).then(|| builder.push(rectangle(settings)));
    let shapes = Vec::from_iter(lights.all.iter().map(shape));
    builder.features.lighting.lights.area_lights = shapes.iter().any(Option::is_some);
    let features = builder.features.lighting.lights;
    let has_unmapped = features.rays.translucent
        && scene.contents.primitives.iter().any(|(_, primitive)| scene.contents.casts_unmapped_shadow(primitive));
    let first = builder.next_row();
    for (index, (settings, shape)) in lights.all.iter().zip(shapes).enumerate() {
        let shadow = lights.spots.iter().zip(spot_shadows).find(|(spot, _)| **spot == index).map(|(_, row)| *row);
        let [inner, outer] = settings.light.cone.map(libm::cos);
        let range = settings.light.range;
        // KHR_lights_punctual's floor of 0.001 would dim the middle of a beam under 2.6 degrees.
        let sharpness = 1.0 / (inner - outer).max((1.0 - outer).min(0.001)).max(1e-7);
        let cone = if settings.light.kind == LightKind::Spot { [sharpness, -outer * sharpness] } else { [0.0, 1.0] };
        let mut shadows = ShadowFlags::empty();
        shadows.set(ShadowFlags::MAP, shadow.is_some() || (features.cascades && lights.sun == Some(index)));
        shadows.set(ShadowFlags::RAYS, lights.traced.contains(&index) || (has_unmapped && lights.casts_shadows(index)));
        builder.push(Light {
            intensity: vector(settings.light.color.map(|channel| channel * settings.light.intensity)),
            directional: (settings.light.kind == LightKind::Directional).into(),
            backward: vector(-settings.direction),
            shadows: shadows.into(),
            position: vector(settings.position - scene.camera.position),
            inverse_range_squared: if range > 0.0 { real(1.0 / (range * range)) } else { 0.0 },
            cone: cone.map(real).into(),
            area: shape.is_some().into(),
            details: shape.or(shadow).unwrap_or(int(0)),
        });
    }
    first
}

/// An area light's shape. Its width is horizontal, and along X if it faces straight up or down.
fn rectangle(settings: &LightSettings) -> Rectangle<f32> {
    let across = settings.direction.cross(DVec3::Y).try_normalize().unwrap_or(DVec3::X);
    let [width, height] = settings.light.size;
    let half_sides = [across * width, across.cross(settings.direction) * height].map(|side| vector(side / 2.0));
    Rectangle { half_sides, two_sided: settings.light.two_sided.into() }
}

/// Appends the environment and its harmonics, and returns its row.
fn environment(plan: Plan, builder: &mut FrameBuilder) -> RecordRow {
    let settings = &plan.scene.settings;
    let map = plan.scene.environment.as_deref();
    let [red, green, blue, alpha] = if plan.adjustments.draft { [0.0; 4] } else { settings.image.background };
    let (sine, cosine) = libm::sincos(settings.environment.rotation.to_radians());
    let is_lit = settings.image.is_lit();
    let skybox = map.filter(|_| settings.environment.show_skybox && is_lit);
    builder.features.lighting.ibl.map = map.is_some();
    let is_bound = plan
        .scene
        .drawn_textures()
        .any(|drawn| matches!(drawn, FrameTexture::Cube | FrameTexture::Scene(SceneTexture::Environment)));
    builder.features.skybox = skybox.is_some();
    let prefiltered = map.filter(|_| is_bound || !plan.is_path_traced()).map(|map| with_sky(plan, map, prefilter));
    let record = Environment {
        background: if is_lit { [red * alpha, green * alpha, blue * alpha, alpha] } else { [0.0, 0.0, 0.0, alpha] }
            .map(real)
            .into(),
        ambient: vector(settings.environment.ambient),
        intensity: real(settings.environment.intensity),
        rotation: [cosine, sine].map(real).into(),
        cube: prefiltered.as_ref().map_or(BufferHandle::zeroed(), |prefiltered| builder.rows.store(&prefiltered.cube)),
        map: map
            .filter(|_| skybox.is_some() || is_bound || plan.is_path_traced())
            .map_or(BufferHandle::zeroed(), |map| builder.rows.store(&map.map)),
        map_size: map.map_or([1; 2], |map| map.size).map(|side| int(side as usize)),
    };
    let row = builder.push(record);
    if let Some(prefiltered) = prefiltered {
        builder.push(prefiltered.harmonics);
    }
    row
}

/// Calls `read` with the map without the sun that has become a light, if one has.
pub fn with_sky<T>(plan: Plan, map: &EnvironmentMap, read: impl FnOnce(&EnvironmentMap) -> T) -> T {
    let sun = plan.scene.lights.has_sky_sun.then(|| map.sun());
    read(sun.as_deref().and_then(Option::as_ref).map_or(map, |sun| &sun.sky))
}
