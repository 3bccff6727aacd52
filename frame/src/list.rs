//! The frame, top to bottom. There is no scheduler: both paths run the passes in the order in which they are added here.

use lanes::number::Row;
use lanes::prelude::*;
use scene::narrow::int;
use scene::settings::SceneTexture;
use shared_math::post::present::Composite;
use shared_math::records::{DrawFlags, Header};
use shared_math::render_target::RenderTarget;

use crate::builder::FrameBuilder;
use crate::pass::{Pass, RasterTarget, Region};
use crate::passes::effects::{self, Effects};
use crate::passes::{
    aovs, backdrop, cascades, clusters, culling, floor, fog, g_buffer, path_tracing, post, scene_textures, spots,
    user_passes,
};
use crate::plan::Plan;
use crate::records::casters::SunShadow;
use crate::records::draws::{self, Draws, TriangleCounts};
use crate::records::tlas::TracedDraws;
use crate::records::{lighting, shadow_rays, views};

/// What [`list_passes`] produces besides the builder's contents.
#[derive(Default)]
pub struct ListedPasses {
    pub triangles: TriangleCounts,
    pub statuses: Option<BufferHandle>,
    pub traced: Option<TracedDraws>,
    /// The regions of the picture, if they suit the AOVs too.
    regions: Option<Vec<Region>>,
    pub pick: Option<Pass>,
}

/// Adds every record and pass of a frame. A step that the scene has no use for adds nothing.
pub fn list_passes(plan: Plan, draw_rows: &mut Vec<Row>, builder: &mut FrameBuilder) -> ListedPasses {
    let mut header = Header::<f32>::zeroed();
    builder.push(header);

    // Vertices.
    let Draws { triangles, id_table, sun_shadow, jobs } = draws::write(plan, draw_rows, builder);
    header.id_table = int(id_table);
    builder.add_vertex_jobs(jobs.poses);
    builder.add_vertex_jobs(jobs.displacements);
    builder.add_vertex_jobs(jobs.ribbons);
    builder.add_vertex_jobs(jobs.particles);
    builder.add_vertex_jobs(jobs.strokes);

    // The scene's own picture, unless the user's passes take its place and read nothing of it.
    let mut listed = ListedPasses { triangles, ..ListedPasses::default() };
    let has_passes = plan.has_post() && !plan.scene.passes.is_empty();
    let is_shown = !has_passes || plan.scene.shows_its_picture();
    let mut composite = if is_shown && !plan.is_path_traced() && plan.adjustments.furnace.is_none() {
        list_picture(plan, sun_shadow, draw_rows, &mut header, &mut listed, builder)
    } else {
        lighting::write(plan, &[], &mut header, builder);
        list_shader_inputs(plan, false, &mut header, builder);
        is_shown.then(|| list_traced_picture(plan, draw_rows, &mut header, builder))
    };

    let regions = listed.regions.take().unwrap_or_else(|| views::g_buffer_regions(plan, false, builder));
    listed.pick = Some(aovs::aovs(plan, regions, builder));

    if has_passes {
        composite = user_passes::user_passes(plan, draw_rows, builder);
    }
    composite.into_iter().for_each(|composite| post::present(plan, composite, builder));
    builder.replace(0, header);
    listed
}

/// Returns what is left to present, unless the picture has gone straight to the canvas.
fn list_picture(
    plan: Plan,
    sun_shadow: Option<SunShadow>,
    draw_rows: &[Row],
    header: &mut Header<f32>,
    listed: &mut ListedPasses,
    builder: &mut FrameBuilder,
) -> Option<Composite<f32>> {
    let absent = int(0);

    // Culling.
    let hi_z = culling::hi_z(plan, listed.triangles, builder);
    // What occluders hide from every sample may still show at a pixel's centre.
    let suits_aovs = hi_z.is_none() || plan.samples == 1 || plan.adjustments.aovs.is_none();
    listed.statuses = culling::cull(plan, hi_z, builder);
    let regions = &views::picture_regions(plan, listed.statuses, builder);
    listed.regions = suits_aovs.then(|| regions.clone());

    // Lights.
    header.shadows = sun_shadow.and_then(|shadow| cascades::sun_cascades(plan, shadow, builder)).unwrap_or(absent);
    let spot_shadows = spots::spot_shadows(plan, builder);
    header.shadow_rays = shadow_rays::write(plan, draw_rows, builder).unwrap_or(absent);
    lighting::write(plan, &spot_shadows, header, builder);
    header.clusters = clusters::light_clusters(plan, builder).unwrap_or(absent);
    floor::floor(plan, draw_rows, header, builder);

    // Effects, and what glass shows. That lies behind the picture's surfaces, so it needs effects of its own.
    let has_effects = !effects::shown(plan).is_empty();
    let g_buffer = list_shader_inputs(plan, has_effects, header, builder).filter(|_| has_effects);
    let mut effects = g_buffer.map(|g_buffer| Effects::new(plan, draw_rows, g_buffer, builder));
    let has_glass = backdrop::is_needed(plan, builder);
    effects
        .iter_mut()
        .for_each(|effects| effects.add_all(if has_glass { DrawFlags::BACKDROP } else { DrawFlags::OPAQUE }, builder));
    header.fog = fog::fog(plan, builder).unwrap_or(absent);
    if !backdrop::backdrop(plan, regions, header, builder) {
        listed.triangles.layered = listed.triangles.blended;
    }
    if let Some(mut effects) = effects {
        if has_glass {
            effects.add_all(DrawFlags::OPAQUE, builder);
        }
        header.effect_results = builder.push(effects.results);
        listed.traced = effects.traced;
    }

    // The picture, and post-processing.
    let settings = plan.scene.post_settings();
    let lit = post::is_needed(plan, &settings, builder.features.output.display).then(|| builder.target(plan.size));
    let target = RasterTarget::Picture(lit.map(|lit| lit.handle));
    builder.add_raster("picture", regions, DrawFlags::OPAQUE, target).probe_name = lit.map(|_| "lit".into());
    lit.map(|lit| post::finish(plan, &settings, lit, builder))
}

/// The path tracer's picture, and its post-processing.
fn list_traced_picture(
    plan: Plan,
    draw_rows: &[Row],
    header: &mut Header<f32>,
    builder: &mut FrameBuilder,
) -> Composite<f32> {
    header.fog = fog::fog(plan, builder).unwrap_or(int(0));
    // Lines and points are widened here for the BVH, which reads the camera through the header.
    builder.replace(0, *header);
    floor::floor(plan, draw_rows, header, builder);
    let lit = match plan.adjustments.furnace {
        Some(draw) => path_tracing::furnace(plan, draw, builder),
        None => path_tracing::trace(plan, draw_rows, header, builder),
    };
    match plan.has_post() {
        true => post::finish(plan, &plan.scene.post_settings(), lit, builder),
        false => Composite { source: lit, ..Composite::zeroed() },
    }
}

/// The G-buffer's render target, if it is asked for or a shader reads it, and the scene's textures for shaders.
fn list_shader_inputs(
    plan: Plan,
    needs_g_buffer: bool,
    header: &mut Header<f32>,
    builder: &mut FrameBuilder,
) -> Option<RenderTarget<f32>> {
    let is_read = scene_textures::is_bound(plan, &[SceneTexture::Depth, SceneTexture::Normal]);
    let g_buffer = (needs_g_buffer || is_read).then(|| builder.target(plan.size));
    header.screen = builder.push(g_buffer::screen(plan, g_buffer));
    if let Some(g_buffer) = g_buffer.filter(|_| is_read) {
        g_buffer::g_buffer(plan, DrawFlags::OPAQUE, g_buffer, builder);
        scene_textures::geometry(plan, g_buffer, builder);
    }
    scene_textures::environment(plan, builder);
    g_buffer
}

#[cfg(test)]
mod tests {
    use assets::file_system::FileSystem;
    use scene::settings::Override;
    use scene::{Library, Scene};

    use crate::{Adjustments, Frame, Resource};

    const BALL: [(&str, &str); 2] = [("image.size", "[16, 16]"), ("object.0.shape", "sphere")];
    const EVERYTHING: [(&str, &str); 12] = [
        ("floor", "{}"),
        ("object.1", "{ shape = 'box', material.transmission = 1 }"),
        ("line", "[{ from = [0, 0, 0], to = [1, 1, 1] }]"),
        ("light", "[{ direction = [1, -2, 0] }, { kind = 'spot', position = [0, 5, 0], shadows = true }]"),
        ("culling", "{ occlusion = true, lights = true }"),
        ("ssr", "{}"),
        ("ssao", "{}"),
        ("ssgi", "{}"),
        ("ray_reflections", "{}"),
        ("fog", "{}"),
        ("volume", "[{ bloom.intensity = 1 }]"),
        ("object.2", "{ shape = 'box', scale = 3 }"),
    ];

    fn frame_of(keys: &[(&str, &str)]) -> Frame {
        let keys = Vec::from_iter(BALL.iter().chain(keys).map(|(key, value)| Override::new(key, value)));
        Frame::new(&Scene::new(&Library::new(FileSystem::default()), &keys).unwrap(), Adjustments::default()).unwrap()
    }

    /// The names of the passes, without blurs or consecutive repeats.
    fn names(frame: &Frame) -> String {
        let mut names = Vec::from_iter(frame.passes.iter().map(|pass| pass.name).filter(|&name| name != "blur"));
        names.dedup();
        names.join(" ")
    }

    #[test]
    fn a_scene_gets_only_the_passes_that_it_needs() {
        assert_eq!(names(&frame_of(&[])), "culling picture");
        assert_eq!(names(&frame_of(&[("ssao.intensity", "0"), ("fog.enabled", "false")])), "culling picture");
        assert_eq!(names(&frame_of(&[("ssao", "{}")])), "culling g-buffer ssao picture");
        assert_eq!(names(&frame_of(&[("image.fade", "0.5")])), "culling picture composite");
    }

    #[test]
    fn passes_come_in_the_order_of_the_manual() {
        assert_eq!(
            names(&frame_of(&EVERYTHING)),
            "deform culling shadows clusters floor g-buffer ssao opaque g-buffer ssgi ray_reflections ssr fog backdrop \
             g-buffer ssao opaque g-buffer ssgi ray_reflections ssr picture bloom composite"
        );
    }

    #[test]
    fn a_view_gets_only_the_effects_that_it_depends_on() {
        let frame = frame_of(&[&EVERYTHING[..], &[("image.view", "ssr")]].concat());
        assert_eq!(names(&frame), "deform culling shadows clusters g-buffer ssao opaque g-buffer ssr picture");
    }

    #[test]
    fn all_that_is_read_was_written_and_all_that_is_written_is_read() {
        let passes = frame_of(&EVERYTHING).passes;
        for (index, pass) in passes.iter().enumerate() {
            let before = &passes[..index];
            let after = &passes[index + 1..];
            for read in &pass.reads {
                assert!(before.iter().any(|earlier| earlier.writes().contains(read)), "{} reads {read:?}", pass.name);
            }
            for written in pass.writes().iter().filter(|&&written| written != Resource::Canvas) {
                assert!(after.iter().any(|later| later.reads.contains(written)), "{} writes {written:?}", pass.name);
            }
        }
    }
}
