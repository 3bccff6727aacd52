//! Materials and effects in WGSL.

use super::project;
use crate::contract::assert_parity;
use crate::project::{BALL, Project, assert_alike};

crate::tests! {
    Nothing a_surface_in_wgsl_draws_like_the_same_factors,
    Nothing light_and_environment_give_what_they_return,
    Nothing a_displaced_mesh_draws_like_a_larger_one,
    Nothing shadows_and_rays_see_what_the_camera_sees,
    Nothing a_material_has_screen_space_derivatives,
    Nothing effects_read_each_pass_and_run_in_the_order_of_the_file,
    Nothing an_effect_reads_depths_and_normals,
    Nothing a_shader_may_use_or_redefine_the_exported_functions,
    Gpu hooks_with_loops_and_derivatives_have_parity,
}

fn with_material(scene: &str, shader: &str) -> Project {
    project(&format!("{scene}\nmaterial.shader = 'a.wgsl'"), shader)
}

fn surface(body: &str) -> String {
    format!("fn surface(given: SurfacePoint) -> SurfacePoint {{ var point = given;\n{body}\nreturn point; }}\n")
}

#[track_caller]
fn assert_near(found: &[[f32; 4]], expected: &[[f32; 4]]) {
    for (found, expected) in found.as_flattened().iter().zip(expected.as_flattened()) {
        assert!((found - expected).abs() <= 1e-4 * expected.abs().max(1.0), "{found}, not {expected}");
    }
    assert_eq!(found.len(), expected.len());
}

fn a_surface_in_wgsl_draws_like_the_same_factors() {
    let shader = surface("point.base_color = tint; point.roughness = roughness; point.metallic = 1;")
        + "@group(0) @binding(0) var<uniform> tint: vec3f;\noverride roughness: f32;";
    let keys = "material.bind.tint = [0.9, 0.5, 0.1]\nmaterial.constants.roughness = 0.4";
    let plain = "material = { base_color = [0.9, 0.5, 0.1], roughness = 0.4, metallic = 1 }";
    assert_near(
        &with_material(&format!("{BALL}{keys}"), &shader).render_linear("a.scene.toml"),
        &Project::with_scene(&format!("{BALL}{plain}")).render_linear("a.scene.toml"),
    );
}

/// One pixel of a plane that is seen from straight above.
const FLOOR: &str = "image = { size = [1, 1], samples = 1 }\ncamera = { position = [0, 2, 0], height = 0.1 }";

fn light_and_environment_give_what_they_return() {
    let shader =
        "fn light(point: SurfacePoint, to_light: vec3f, standard: vec3f) -> vec3f { return vec3f(to_light.y, 0, 0); }
        fn environment(point: SurfacePoint, arriving: Lobes, standard: Lobes) -> Lobes {
            return Lobes(arriving.diffuse * vec3f(0, 2, 0), vec3f(0, 0, point.to_eye.y));
        }";
    let scene = format!(
        "{FLOOR}\nenvironment.ambient = [0.3, 0.3, 0.3]\nlight = [{{ direction = [0, -3, 4], intensity = 5 }}]\n[[object]]\nshape = 'plane'"
    );
    assert_near(&with_material(&scene, shader).render_linear("a.scene.toml"), &[[0.6 * 5.0, 0.6, 1.0, 1.0]]);
}

const DOUBLED: &str = "fn displace(vertex: MeshVertex) -> MeshVertex { return MeshVertex(vertex.position * (1 + time), vertex.normal, vertex.uv); }
    @group(0) @binding(0) var<uniform> time: f32;";

fn a_displaced_mesh_draws_like_a_larger_one() {
    // The camera is fitted to the displaced bounds.
    let displaced =
        with_material(&format!("{BALL}material.bind.time = 'time'"), DOUBLED).render("a.scene.toml --time 3");
    assert_alike(&displaced, &Project::with_scene(&format!("{BALL}scale = 4")).render("a.scene.toml"), "the ball");
}

fn shadows_and_rays_see_what_the_camera_sees() {
    let stage = "image = { size = [64, 48], time = 1 }\ncamera.position = [0, 2, 5]\nray_reflections = {}
        light = [{ direction = [1, -2, 0], shadows = true }]
        [[object]]\nshape = 'plane'\nscale = 9\nposition = [0, -1.2, 0]\nmaterial = { roughness = 0, metallic = 0.5 }
        [[object]]\nshape = 'box'\nmaterial.alpha_mode = 'mask'\n";
    let shader = surface("point.alpha = f32(point.uv.x < 0.5);") + DOUBLED;
    let found = with_material(&format!("{stage}material.bind.time = 'time'"), &shader).render("a.scene.toml");
    let twin = Project::with_scene(&format!("{stage}scale = 2\nmaterial.base_color_texture = 'half.png'"));
    let half = image::RgbaImage::from_fn(512, 1, |x, _| [255, 255, 255, if x < 256 { 255 } else { 0 }].into());
    half.save(twin.path("half.png")).unwrap();
    assert_alike(&found, &twin.render("a.scene.toml"), "the box");
}

fn a_material_has_screen_space_derivatives() {
    let shader = surface(
        "point.emissive = vec3f(length(dpdx(point.position)), length(fwidth(point.uv)), 0); point.base_color = vec3f();",
    );
    let scene = format!("{FLOOR}\n[[object]]\nshape = 'plane'\nscale = 2\nmaterial.unlit = true");
    // The pixel is 0.1 wide, and the plane's coordinates span 2.
    assert_near(
        &with_material(&scene, &shader).render_linear("a.scene.toml"),
        &[[0.1, 0.05 * 2.0_f32.sqrt(), 0.0, 1.0]],
    );
}

fn effects_read_each_pass_and_run_in_the_order_of_the_file() {
    let shader = "override step = 1.0;
        fn effect(pixel: vec2i) -> vec4f { return color_at(pixel) + vec4f(vec3f(step), 0); }
        fn square(pixel: vec2i) -> vec4f { return color_at(pixel + 9) * color_at(pixel - 9); }
        fn less(pixel: vec2i) -> vec4f { return vec4f(color_at(pixel).rgb - original_at(pixel).rgb, 1); }
        fn invert(pixel: vec2i) -> vec4f { return vec4f(1 - color_at(pixel).rgb, 1); }";
    let start = "image = { size = [1, 1], background = [3, 2, 0] }\n";
    let [add, others] = [
        "[effect.z]\nshader = 'a.wgsl'\nconstants.step = 2\n",
        "[effect.a]\nshader = 'a.wgsl'\npasses = ['square', 'less']\n",
    ];
    let project = project(&[start, add, others].concat(), shader);
    assert_eq!(project.render_linear("a.scene.toml"), [[20.0, 12.0, 2.0, 1.0]]);
    let shown = project.render("a.scene.toml")[(0, 0)];
    let late = "a.scene.toml --set effect.b={shader=\\'a.wgsl\\',passes=\\'invert\\',after_tonemap=true}";
    assert_eq!(project.render(late)[(0, 0)].0[..3], shown.0.map(|byte| 255 - byte)[..3]);

    project.run("bless --set image.allow_blank=true");
    project.write("a.scene.toml", [start, others, add].concat());
    assert_eq!(project.render_linear("a.scene.toml"), [[8.0, 4.0, 2.0, 1.0]]);
    project.expect(1, "test --backend cpu").says(&["an input changed", "effect was z, a, is a, z"]);
}

fn an_effect_reads_depths_and_normals() {
    let shader = "fn effect(pixel: vec2i) -> vec4f { return vec4f(depth_at(pixel), normal_at(pixel).yz, 1); }";
    let scene = format!("{FLOOR}\neffect.a.shader = 'a.wgsl'\n[[object]]\nshape = 'plane'\nrotation = [30, 0, 0]");
    assert_near(&project(&scene, shader).render_linear("a.scene.toml"), &[[2.0, 0.75_f32.sqrt(), 0.5, 1.0]]);
}

fn a_shader_may_use_or_redefine_the_exported_functions() {
    let scene = "image = { size = [1, 1], background = [0.3, 0.6, 2], tonemap = 'neutral' }\n";
    let own = "fn brdf() -> f32 { return 1; }
        fn effect(pixel: vec2i) -> vec4f { return vec4f(tonemap_neutral(color_at(pixel).rgb) * brdf(), 1); }";
    let expected = Project::with_scene(scene).render("a.scene.toml")[(0, 0)];
    let project = project(&format!("{scene}effect.a.shader = 'a.wgsl'"), own);
    let bytes = || project.render_linear("a.scene.toml")[0].map(|channel| (channel * 255.0).round() as u8);
    assert_eq!(bytes(), expected.0);
    // As another engine would have it, with the whole export in front.
    project.write("a.wgsl", project.run("wgsl").stdout + &own.replace("brdf", "one"));
    assert_eq!(bytes(), expected.0);
}

fn hooks_with_loops_and_derivatives_have_parity() {
    let shader = surface("for (var i = 0.0; i < point.uv.x * 9; i += 1) { point.base_color *= 0.9; }")
        + "fn light(point: SurfacePoint, to_light: vec3f, standard: vec3f) -> vec3f { return standard + fwidth(point.base_color); }";
    assert_parity(&with_material(BALL, &shader), "a.scene.toml", "png");
}
