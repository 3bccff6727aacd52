//! The default light from the environment, against a white furnace and closed forms.

use std::f64::consts::{PI, TAU};

use diptych::{Backend, Picture, Pixels};

use crate::project::{Project, Studio};

crate::tests! {
    Nothing a_rough_metal_loses_no_light_in_a_traced_reflection,
    Nothing a_rough_metal_loses_no_light_under_an_area_light,
    Nothing diffuse_light_under_a_sun_follows_lambert_s_law,
    Nothing a_metal_that_is_brighter_than_white_stays_bounded,
}

const ROUGH_METAL: &str = "material = { metallic = 1, roughness = 1 }";
const KARIS: &str = "environment.brdf = 'karis'\n";

/// Checks that the one pixel of a scene has all of the light by default, and about half of it with `karis`.
#[track_caller]
fn assert_lossless(scene: &str) {
    let mut studio = Studio::new(Backend::Cpu);
    let scene = format!("image = {{ size = [1, 1], samples = 1 }}\n{scene}");
    let found = studio.light(&scene)[0][0];
    // The bound that docs/shading.md promises.
    assert!((found - 1.0).abs() < 0.01, "{found}");
    let fitted = studio.light(&format!("{KARIS}{scene}"))[0][0];
    assert!((0.25..0.5).contains(&fitted), "{fitted}");
}

fn a_rough_metal_loses_no_light_in_a_traced_reflection() {
    assert_lossless(&format!(
        "camera = {{ position = [0, 1, 0.2], fov = 1 }}\nenvironment.ambient = [1, 1, 1]\nray_reflections.intensity = 1
        [[object]]\nshape = 'plane'\nmaterial = {{ metallic = 1, roughness = 0 }}
        [[object]]\nshape = 'box'\nposition = [0, 4, 0]\nscale = 4\n{ROUGH_METAL}"
    ));
}

/// A panel that is wide and low fills the sky.
fn a_rough_metal_loses_no_light_under_an_area_light() {
    assert_lossless(&format!(
        "camera = {{ position = [0, 0.5, 0.1], fov = 1 }}\nenvironment.intensity = 0
        light = [{{ kind = 'area', position = [0, 1, 0], direction = [0, -1, 0], size = [900, 900] }}]
        [[object]]\nshape = 'plane'\n{ROUGH_METAL}"
    ));
}

const SKY: f64 = 0.2;
/// The irradiance that the sun gives head on.
const SUN: f64 = 6.0;

/// Writes an even sky with one texel of sun, and returns the direction of that.
fn write_sunny_sky(project: &Project) -> [f64; 3] {
    const SIZE: [u32; 2] = [512, 256];
    const TEXEL: [u32; 2] = [330, 80];
    let [u, v] = [0, 1].map(|axis| (f64::from(TEXEL[axis]) + 0.5) / f64::from(SIZE[axis]));
    let (across, up) = libm::sincos(PI * v);
    let (z, x) = libm::sincos(TAU * (u - 0.5));
    let solid_angle = across * (TAU / f64::from(SIZE[0])) * (PI / f64::from(SIZE[1]));
    let grey = |radiance: f64| [radiance as f32, radiance as f32, radiance as f32, 1.0];
    let mut texels = vec![grey(SKY); (SIZE[0] * SIZE[1]) as usize];
    texels[(TEXEL[1] * SIZE[0] + TEXEL[0]) as usize] = grey(SKY + SUN / solid_angle);
    Picture::new(SIZE, Pixels::Floats(texels)).save(&project.path("sky.exr")).unwrap();
    [across * x, up, across * z]
}

fn diffuse_light_under_a_sun_follows_lambert_s_law() {
    let project = Project::with_scene(
        "image = { size = [64, 64], samples = 1 }\ncamera = { position = [0, 0, 4], height = 1 }
        environment.file = 'sky.exr'\nobject = [{ shape = 'sphere' }]",
    );
    let sun = write_sunny_sky(&project);
    let normals = project.render_linear("a.scene.toml --view normal");
    let mean_error = |flags: &str| {
        let view = format!("a.scene.toml --view ambient-diffuse {flags}");
        // Under an even light of 1, the view shows the share that gets past the specular lobe.
        let albedos = project.render_linear(&view.replace("a.scene.toml", "even.scene.toml"));
        let pixels = project.render_linear(&view).into_iter().zip(albedos).zip(&normals);
        let errors = Vec::from_iter(pixels.filter(|(_, normal)| normal[2] > 0.6).map(|((found, albedo), normal)| {
            let cosine: f64 = (0..3).map(|axis| (2.0 * f64::from(normal[axis]) - 1.0) * sun[axis]).sum();
            let expected = f64::from(albedo[0]) * (SKY + SUN * cosine.max(0.0) / PI);
            (f64::from(found[0]) / expected - 1.0).abs()
        }));
        assert!(errors.len() > 2500);
        errors.iter().sum::<f64>() / errors.len() as f64
    };
    project.write("even.scene.toml", project.text("a.scene.toml").replace("file = 'sky.exr'", "ambient = [1, 1, 1]"));
    let error = mean_error("");
    let fitted_error = mean_error("--set environment.brdf=karis");
    println!("mean error {:.2}%, and {:.1}% with karis", 100.0 * error, 100.0 * fitted_error);
    // The bound that docs/shading.md promises; nine harmonics ring around a sun.
    assert!(error < 0.03 && fitted_error > 0.1);
}

fn a_metal_that_is_brighter_than_white_stays_bounded() {
    let project = Project::with_scene(
        "image = { size = [1, 1], samples = 1 }\nenvironment.ambient = [1, 1, 1]
        object = [{ shape = 'sphere', material = { metallic = 1, roughness = 1, base_color_texture = 'bright.exr' } }]",
    );
    Picture::new([1, 1], Pixels::Floats(vec![[1.4, 1.5, 4.0, 1.0]])).save(&project.path("bright.exr")).unwrap();
    let pixel = project.render_linear("a.scene.toml")[0];
    assert!(pixel.iter().zip([1.4, 1.5, 4.0]).all(|(found, color)| (0.99..=color).contains(found)), "{pixel:?}");
}
