//! The passes that make the scene's own data into textures for users' shaders. Each is added only if one binds it.

use scene::settings::SceneTexture;
use scene::shaders::FrameTexture;
use shared_math::post::scene_textures::EnvironmentLayout;
use shared_math::render_target::RenderTarget;

use super::aovs::depth_projection;
use crate::builder::FrameBuilder;
use crate::filter::FilterKind;
use crate::plan::Plan;

/// Texels along the edge of the environment's cube. Its equirectangular map is four times as wide.
const CUBE_SIDE: u32 = 256;

/// Whether any effect or pass binds one of these.
pub fn is_bound(plan: Plan, textures: &[SceneTexture]) -> bool {
    plan.has_post()
        && plan
            .scene
            .drawn_textures()
            .any(|drawn| textures.iter().any(|&texture| drawn == FrameTexture::Scene(texture)))
}

/// The depths and the normals.
pub fn geometry(plan: Plan, g_buffer: RenderTarget<f32>, builder: &mut FrameBuilder) {
    let projection = depth_projection(plan.scene_values().camera.projection, 1.0);
    for (texture, kind) in [(SceneTexture::Depth, FilterKind::Depth), (SceneTexture::Normal, FilterKind::Normal)] {
        if is_bound(plan, &[texture]) {
            let output = builder.target(plan.size);
            builder.add_filter("textures", kind, projection, &[g_buffer.handle], output);
            builder.offer(FrameTexture::Scene(texture), output);
        }
    }
}

pub fn environment(plan: Plan, builder: &mut FrameBuilder) {
    let layouts = [(FrameTexture::Scene(SceneTexture::Environment), [4, 2, 1]), (FrameTexture::Cube, [1, 1, 6])];
    for (texture, [width, height, layers]) in layouts {
        if plan.has_post() && plan.scene.drawn_textures().any(|drawn| drawn == texture) {
            let size = [width * CUBE_SIDE, height * CUBE_SIDE, layers];
            let output = builder.target([size[0], size[1] * layers]);
            let layout = EnvironmentLayout { width: size[0] as f32, is_cube: (texture == FrameTexture::Cube).into() };
            builder.add_filter("textures", FilterKind::Environment, layout, &[], output);
            builder.drawn.insert(texture, (output.handle, size.map(|side| side as usize)));
        }
    }
}
