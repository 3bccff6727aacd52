//! What is far away: masks and levels of detail, against the path tracer and against the whole mesh.

use diptych::Backend;
use frame::Frame;

use crate::project::{Project, Studio};

crate::tests! {
    Nothing thin_strands_keep_their_coverage_at_any_distance,
    Nothing a_level_moves_no_outline_by_more_than_a_pixel,
    Nothing given_distances_choose_the_level,
}

fn thin_strands_keep_their_coverage_at_any_distance() {
    let project = Project::with_scene(
        "image = { size = [61, 8], background = [0, 0, 0, 0] }\ncamera = { position = [0, 3, 0], height = 0.1 }
        [[object]]\nshape = 'plane'\nmaterial = { base_color_texture = 'strands.png', alpha_mode = 'mask', unlit = true }",
    );
    let strands =
        image::RgbaImage::from_fn(256, 4, |x, _| image::Rgba([255, 255, 255, if x % 16 < 4 { 255 } else { 0 }]));
    strands.save(project.path("strands.png")).unwrap();
    for tiles in [1.3, 2.7, 5.1, 11.3, 47.7, 333.1] {
        let pixels = project.render_linear(&format!("a.scene.toml --set object.0.material.uv_scale=[{tiles},1]"));
        let coverage = pixels.iter().map(|pixel| pixel[3]).sum::<f32>() / pixels.len() as f32;
        assert!((coverage / 0.25 - 1.0).abs() < 0.1, "{coverage} of {tiles} tiles");
    }
}

fn triangles(studio: &Studio, text: &str) -> Vec<usize> {
    Vec::from_iter(Frame::new(&studio.load(text), Default::default()).unwrap().draw_infos().map(|draw| draw.ids.len()))
}

fn a_level_moves_no_outline_by_more_than_a_pixel() {
    let studio = &mut Studio::new(Backend::Cpu);
    let mut counts = Vec::new();
    for (side, distance, fov) in [(256, 40, 2), (256, 40, 8), (64, 40, 8), (256, 2, 45), (256, 20, 45)] {
        let scene = |levels: u32| {
            format!(
                "image = {{ size = [{side}, {side}], samples = 1, background = [0, 0, 0, 0] }}\ncamera = {{ position = [1, 0, {distance}], fov = {fov} }}
                [[object]]\nshape = 'sphere'\nscale = [1.2, 0.6, 1]\nlod.levels = {levels}"
            )
        };
        let [whole, simplified] = [1, 8].map(|levels| studio.light(&scene(levels)));
        for at in (0..whole.len()).filter(|&at| whole[at][3] != simplified[at][3]) {
            let mut around = [at - 1, at + 1, at - side, at + side].into_iter();
            assert!(around.any(|near| whole[near][3] == simplified[at][3]), "pixel {at} at {distance} m and {fov}°");
        }
        counts.extend(triangles(studio, &scene(8)));
    }
    // A wider view, a smaller picture and a greater distance each take fewer.
    assert!(counts[0] > counts[1] && counts[1] > counts[2] && counts[3] > counts[4], "{counts:?}");
}

fn given_distances_choose_the_level() {
    let instances = [4.99, 5.0, 7.1, 999.0].map(|z| format!("{{ position = [0, 0, -{z}] }}")).join(", ");
    let scene = format!(
        "camera = {{ position = [0, 0, 0], target = [0, 0, -1] }}\n[[object]]\nshape = 'sphere'\nlod.distances = [5, 7, 9]\ninstances = [{instances}]"
    );
    for (level, found) in triangles(&Studio::new(Backend::Cpu), &scene).into_iter().enumerate() {
        assert!(found.abs_diff(9216 >> level) <= 4, "{found} triangles at level {level}");
    }
}
