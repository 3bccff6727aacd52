//! Fog, against closed forms and sums along the ray.

use std::f64::consts::PI;

use diptych::Backend;

use crate::project::{Project, Studio, own_suite, word};

crate::tests! {
    Nothing transmittance_is_that_of_the_summed_density,
    Nothing lights_scatter_as_a_sum_along_the_ray_says,
    Nothing a_blended_surface_is_fogged_at_its_own_depth,
    Nothing a_shadow_cuts_a_shaft,
    Nothing a_lamps_glow_is_its_integral_in_every_pixel,
    Nothing froxels_and_marching_agree,
}

const METHODS: [&str; 2] = ["froxel", "march"];

/// The mean red of a narrow view from a height of 1 m, along Z and up by `rise` for each metre.
fn seen(rise: f64, fog: &str, rest: &str) -> f64 {
    let pixels = Studio::new(Backend::Cpu).light(&format!(
        "image = {{ size = [4, 4], samples = 1 }}\ncamera = {{ position = [0, 1, 0], target = [0, {}, -1], fov = 0.1 }}\n\
         fog = {{ {fog} }}\n{rest}",
        1.0 + rise
    ));
    pixels.iter().map(|pixel| f64::from(pixel[0]) / 16.0).sum()
}

fn wall(distance: f64, color: &str) -> String {
    format!(
        "[[object]]\nshape = 'plane'\nposition = [0, 0, -{distance}]\nrotation = [90, 0, 0]\nscale = 99\nshadows = false\n\
         material = {{ base_color = {color}, unlit = true }}\n"
    )
}

fn sum(length: f64, term: impl Fn(f64) -> f64) -> f64 {
    (0..4000).map(|step| term((f64::from(step) + 0.5) * length / 4000.0) * length / 4000.0).sum()
}

#[track_caller]
fn assert_within(share: f64, found: f64, expected: f64) {
    // Where the light is even along the ray both methods have a closed form, and 1e-3 covers the sum here and our
    // exponential. The wider shares are regression guards: they depend on where the steps meet a lamp or a shadow.
    assert!((found / expected - 1.0).abs() < share, "{found}, not {expected}");
}

fn transmittance_is_that_of_the_summed_density() {
    for method in METHODS {
        for (rise, falloff, reach) in [(0.0, 0.3, 200.0), (0.7, 0.3, 200.0), (-0.4, 0.3, 200.0), (0.7, 0.0, 5.0)] {
            let fog = format!(
                "density = 0.08, height = 0.5, height_falloff = {falloff}, max_distance = {reach}, color = [0, 0, 0], method = '{method}'"
            );
            let stretch = libm::hypot(1.0, rise);
            let depth =
                sum((10.0 * stretch).min(reach), |along| 0.08 * libm::exp(-falloff * (0.5 + along * rise / stretch)));
            assert_within(1e-3, seen(rise, &fog, &wall(10.0, "[1, 1, 1]")), libm::exp(-depth));
        }
    }
}

fn even_fog(method: &str) -> String {
    format!(
        "density = 0.1, height_falloff = 0, color = [0.8, 0.8, 0.8], ambient = 0, max_distance = 20, method = '{method}'"
    )
}

fn phase(cosine: f64) -> f64 {
    0.84 / (4.0 * PI * libm::pow(1.16 - 0.8 * cosine, 1.5))
}

/// What [`even_fog`] sends to the eye, from what is scattered at each distance up to 10 m.
fn scattered(light: impl Fn(f64) -> f64) -> f64 {
    sum(10.0, |along| 0.8 * 0.1 * libm::exp(-0.1 * along) * light(along))
}

fn lights_scatter_as_a_sum_along_the_ray_says() {
    let lamp =
        |along: f64| phase((4.0 - along) / libm::hypot(4.0 - along, 1.0)) / ((4.0 - along) * (4.0 - along) + 1.0);
    for method in METHODS {
        let light =
            |keys: &str| seen(0.0, &even_fog(method), &format!("light = [{{ {keys} }}]\n{}", wall(10.0, "[0, 0, 0]")));
        assert_within(1e-3, light("direction = [0, -3, 4]"), scattered(|_| phase(0.8)));
        assert_within(0.01, light("kind = 'point', position = [1, 1, -4]"), scattered(lamp));
        let cone =
            "kind = 'spot', position = [1, 1, -4], direction = [-1, 0, 0], inner_angle = 44.9, outer_angle = 45.1";
        assert_within(0.05, light(cone), scattered(|along| if (along - 4.0).abs() < 1.0 { lamp(along) } else { 0.0 }));
    }
}

fn a_blended_surface_is_fogged_at_its_own_depth() {
    let behind = |color: f64, distance: f64| {
        color * libm::exp(-0.1 * distance) + 0.8 * 0.25 * (1.0 - libm::exp(-0.1 * distance))
    };
    for method in METHODS {
        let fog = even_fog(method).replace("ambient = 0", "ambient = 0.25");
        let walls = wall(2.0, "[1, 1, 1, 0.3]") + &wall(10.0, "[0.5, 0, 0]");
        assert_within(1e-3, seen(0.0, &fog, &walls), 0.3 * behind(1.0, 2.0) + 0.7 * behind(0.5, 10.0));
    }
}

fn a_shadow_cuts_a_shaft() {
    let roof = "light = [{}]\n[[object]]\nshape = 'box'\nposition = [0, 3, -4]\nscale = [9, 0.1, 4]\n";
    for method in METHODS {
        for (material, left) in [("", 0.0), ("material.base_color = [1, 1, 1, 0.5]\n", 0.25)] {
            let found = seen(0.0, &even_fog(method), &format!("{roof}{material}{}", wall(10.0, "[0, 0, 0]")));
            let expected = scattered(|along| phase(0.0) * if (2.0..6.0).contains(&along) { left } else { 1.0 });
            assert_within(0.02, found, expected);
        }
    }
}

fn a_lamps_glow_is_its_integral_in_every_pixel() {
    let pixels = Studio::new(Backend::Cpu).light(&format!(
        "image = {{ size = [64, 1], samples = 1 }}\ncamera = {{ position = [0, 0, 0], target = [0, 0, -1], height = 0.03125 }}
        fog = {{ {} }}\nlight = [{{ kind = 'point', position = [0, 0, -4] }}]\n{}",
        even_fog("march"),
        wall(10.0, "[0, 0, 0]")
    ));
    for (pixel, x) in pixels.iter().zip(0..) {
        let gap = (f64::from(x) - 31.5) / 32.0;
        let lamp = |along: f64| {
            phase((4.0 - along) / libm::hypot(4.0 - along, gap)) / libm::pow(libm::hypot(4.0 - along, gap), 2.0)
        };
        assert_within(0.01, pixel[0].into(), scattered(lamp));
    }
}

fn froxels_and_marching_agree() {
    let project = Project::new();
    let room = word(&own_suite().join("room.scene.toml"));
    let [froxels, marched] =
        METHODS.map(|method| project.render_linear(&format!("{room} --view fog --set fog.method={method}")));
    let error: f32 = froxels.iter().zip(&marched).map(|(a, b)| (a[1] - b[1]).abs()).sum();
    let share = error / marched.iter().map(|pixel| pixel[1]).sum::<f32>();
    println!("froxels are {:.1}% from marching", 100.0 * share);
    // A regression guard.
    assert!(share < 0.02);
}
