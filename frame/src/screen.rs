//! The passes of the screen-space, volumetric and traced effects.

use std::f64::consts::LOG2_E;

use lanes::number::Row;
use lanes::prelude::*;
use scene::narrow::{int, real, vector};
use scene::settings::{FogSettings, Search};
use shared_math::bindings::Features;
use shared_math::debug_view::DebugView;
use shared_math::effects::blur::Blur;
use shared_math::effects::ssr::MIRROR;
use shared_math::fog::{FROXELS, Fog, FogMethod};
use shared_math::g_buffer::{Reach, Screen, effects};
use shared_math::material::MaterialFeatures;
use shared_math::records::{DrawFlags, Header};
use shared_math::render_target::RenderTarget;

use crate::plan::Plan;
use crate::store::Store;
use crate::tracing::{self, Traced};
use crate::{FilterKind, Pass, Region, backdrop, views};

/// A blur's range of roughness that takes in every surface.
const ALWAYS: [f32; 2] = [-2.0, -1.0];

/// The effects that a view depends on, and whether it does on fog.
fn shown_by(view: Option<DebugView>) -> (i32, bool) {
    match view {
        None | Some(DebugView::Hdr) => (-1, true),
        Some(DebugView::AmbientDiffuse | DebugView::AmbientSpecular) => (-1, false),
        Some(DebugView::Ssao) => (effects::SSAO, false),
        Some(DebugView::Ssgi) => (effects::SSAO | effects::SSGI, false),
        Some(DebugView::Ssr) => (effects::SSAO | effects::SSR, false),
        Some(DebugView::RayReflections) => (effects::RAYS, false),
        Some(channel) => (0, channel == DebugView::Fog),
    }
}

/// Appends the records and passes, and notes them in the header. Returns what the adapter should trace, if anything.
pub(super) fn build(
    plan: Plan,
    (regions, draws): (&[Region], &[Row]),
    header: &mut Header<f32>,
    store: &mut Store,
) -> Option<Traced> {
    let (settings, camera) = (&plan.scene.settings.screen, &plan.scene.camera);
    let (shown, shows_fog) = if plan.adjustments.without_post { (0, false) } else { shown_by(store.features.view) };
    let [ssao, ssgi, rays, ssr] = std::array::from_fn(|effect| {
        settings.searches()[effect].filter(|_| shown >> effect & 1 == 1 && !plan.bounds.is_empty())
    });
    let (fog, searches) = (settings.fog.filter(|_| shows_fog), [ssao, ssgi, rays, ssr].iter().any(Option::is_some));
    if !searches && fog.is_none() {
        return None;
    }
    let screen = Screen {
        axes: [camera.right, -camera.up, camera.forward].map(vector),
        pixel: real(2.0 * camera.half_height(1.0) / f64::from(plan.size[1])),
        centre: plan.size.map(|side| side as f32 / 2.0).into(),
        ..Screen::zeroed()
    };
    let (mut passes, mut traced) = (Passes { plan, screen, spare: None, store }, None);
    if searches {
        passes.geometry();
    }
    if let Some(search) = ssao {
        passes.effect(FilterKind::Occlusion, reach(search), &[(1, ALWAYS)]);
    }
    if ssgi.or(ssr).is_some() {
        passes.lit(regions);
    }
    if let Some(search) = ssgi {
        passes.effect(
            FilterKind::Bounce,
            reach(search),
            &[1, wide_step(plan, 200), wide_step(plan, 90)].map(|step| (step, ALWAYS)),
        );
    }
    let glossy = [(1, [MIRROR, 2.0 * MIRROR]), (wide_step(plan, 240), [0.15, 0.3]), (wide_step(plan, 90), [0.3, 0.45])];
    if let Some(search) = rays {
        let (tree, meshes) = tracing::build(plan, draws, passes.store);
        passes.effect(FilterKind::Rays, Reach { rays: tree, ..reach(search) }, &glossy);
        traced = search.hardware.then_some(meshes);
    }
    if let Some(search) = ssr {
        passes.effect(FilterKind::Reflection, reach(search), &glossy);
    }
    header.screen = passes.store.push(passes.screen);
    header.fog = fog.map_or(int(0), |settings| build_fog(plan, settings, store));
    traced
}

fn reach(search: Search) -> Reach<f32> {
    let [intensity, distance, max_roughness] = [search.intensity, search.distance, search.max_roughness].map(real);
    Reach { intensity, distance, max_roughness, rays: int(search.rays as usize) }
}

/// About this share of the picture's height. An odd step still meets every pixel of the noise's square.
fn wide_step(plan: Plan, share: u32) -> usize {
    (plan.size[1] / share) as usize | 1
}

struct Passes<'a> {
    plan: Plan<'a>,
    screen: Screen<f32>,
    /// The plane between a blur's two directions.
    spare: Option<RenderTarget<f32>>,
    store: &'a mut Store,
}

impl Passes<'_> {
    fn geometry(&mut self) {
        // Occlusion is known only at the picture's own samples, so this pass does not cull by it.
        let regions = views::picture_regions(Plan { samples: 1, ..self.plan }, None, self.store);
        let materials = MaterialFeatures { blended: false, ..self.store.features.materials };
        let features = Features { samples: 1, g_buffer: true, materials, ..Features::default() };
        self.screen.geometry = self.store.plane(self.plan.size);
        let output = self.screen.geometry.handle.get() as usize;
        self.store.passes.push(Pass::Backdrop { regions, features, needs: DrawFlags::OPAQUE, output });
    }

    fn lit(&mut self, regions: &[Region]) {
        self.screen.lit = self.store.plane(self.plan.size).handle;
        self.store.passes.push(backdrop::pass(regions, self.store.features, self.screen.lit.get() as usize));
    }

    /// Runs an effect, and blurs it with each step for the surfaces of each range of roughness.
    fn effect(&mut self, kind: FilterKind, settings: Reach<f32>, blurs: &[(usize, [f32; 2])]) {
        let (store, size) = (&mut *self.store, self.plan.size);
        let (result, spare) = (store.plane(size), *self.spare.get_or_insert_with(|| store.plane(size)));
        store.filter(kind, settings, result, "");
        for &(step, roughness) in blurs {
            for (source, output, step) in [(result, spare, [step, 0]), (spare, result, [0, step])] {
                let blur = Blur { source: source.handle, step: step.map(int), roughness: roughness.into() };
                store.filter(FilterKind::Blur, blur, output, "");
            }
        }
        let effect = match kind {
            FilterKind::Occlusion => effects::SSAO,
            FilterKind::Bounce => effects::SSGI,
            FilterKind::Rays => effects::RAYS,
            _ => effects::SSR,
        };
        self.screen.results[effect.ilog2() as usize] = result.handle;
        store.features.gathers |= effect;
        store.features.lighting.indirect = true;
    }
}

fn build_fog(plan: Plan, settings: FogSettings, store: &mut Store) -> Int<f32> {
    let (falloff, size) =
        (settings.height_falloff * LOG2_E, [FROXELS[0], FROXELS[1] * FROXELS[2]].map(i32::cast_unsigned));
    let mut fog = Fog {
        color: vector(settings.color),
        log_density: real(libm::log2(settings.density) - falloff * (plan.scene.camera.position.y - settings.height)),
        falloff: real(falloff),
        phase_g: real(settings.phase_g),
        ambient: real(settings.ambient),
        distance: real(settings.max_distance),
        froxels: int(0),
    };
    if settings.method == FogMethod::Froxel {
        let (each, summed) = (store.plane(size), store.plane(size));
        store.filter(FilterKind::LightFroxels, (), each, "");
        fog.froxels = store.filter(FilterKind::SumFroxels, each.handle, summed, "").handle;
    }
    store.features.lighting.fog = Some(settings.method);
    store.push(fog)
}
