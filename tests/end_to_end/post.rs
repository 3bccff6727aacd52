//! Post-processing against its closed forms.

use crate::project::{BALL, Project};

crate::tests! {
    Nothing what_is_off_changes_no_bit,
    Nothing the_vignette_and_the_grade_follow_their_formulas,
    Nothing volumes_blend_by_distance_priority_and_category,
    Nothing a_camera_that_crosses_a_boundary_changes_continuously,
    Nothing bloom_keeps_energy_and_symmetry_at_any_size,
    Nothing bloom_has_a_soft_knee,
    Nothing bloom_is_round_at_every_radius,
    Nothing hdr_displays_and_the_fade_follow_their_formulas,
    Nothing bad_volumes_name_their_line,
}

/// A picture of one colour, with the camera at the origin.
fn flat(color: &str, rest: &str) -> Project {
    Project::with_scene(&format!(
        "image = {{ size = [31, 20], background = {color} }}\ncamera = {{ position = [0, 0, 0], target = [0, 0, -1] }}\n{rest}"
    ))
}

#[track_caller]
fn assert_near(found: f32, expected: f64, within: f64) {
    assert!((f64::from(found) - expected).abs() <= within * expected.abs().max(0.01), "{found} is not {expected}");
}

fn what_is_off_changes_no_bit() {
    let files = |volume: &str| {
        let project = Project::with_scene(&format!("camera.position = [0, 0, 2]\n{BALL}{volume}"));
        ["out.png", "out.exr"].map(|name| {
            project.run(&format!("render a.scene.toml --backend cpu -o {name}"));
            project.read(name)
        })
    };
    let all = "vignette.intensity = 1\ngrade.gain = [2, 1, 1]\nbloom = { intensity = 1, threshold = 0 }\n";
    let plain = files("");
    for volume in [
        String::new(),
        "vignette = { intensity = 1, enabled = false }\ngrade = { gain = [2, 1, 1], enabled = false }\n\
         bloom = { intensity = 1, enabled = false }"
            .into(),
        "vignette.intensity = 0\ngrade = {}\nbloom.intensity = 0".into(),
        format!("shape = 'sphere'\nradius = 1\nblend_distance = 1\n{all}"),
    ] {
        assert!(files(&format!("[[volume]]\n{volume}")) == plain, "{volume}");
    }
    let on = files(&format!("[[volume]]\n{all}"));
    assert!(on[0] != plain[0] && on[1] != plain[1]);
    // Text that is all but invisible sends the picture through the composite.
    assert!(files("[[text]]\ntext = '.'\ncolor = [0, 0, 0, 1e-9]") == plain);
}

fn the_vignette_and_the_grade_follow_their_formulas() {
    let lift = [0.1, -0.5, 0.2];
    let gamma = [2.2, 1.0, 0.7];
    let gain = [1.5, 0.5, 0.9];
    let color = [0.3, 0.2, 2.5];
    let volume = format!(
        "[[volume]]\nvignette = {{ intensity = 0.8, radius = 0.7, smoothness = 0.5 }}\n\
         grade = {{ lift = {lift:?}, gamma = {gamma:?}, gain = {gain:?} }}"
    );
    for (index, pixel) in flat(&format!("{color:?}"), &volume).render_linear("a.scene.toml").iter().enumerate() {
        let distance = libm::hypot((index % 31) as f64 - 15.0, (index / 31) as f64 - 9.5) / 20.0;
        let t = ((distance - 0.2) / 0.5).clamp(0.0, 1.0);
        for channel in 0..3 {
            let lifted: f64 = color[channel] * gain[channel] + lift[channel] * f64::max(1.0 - color[channel], 0.0);
            let graded = libm::pow(lifted.max(0.0), 1.0 / gamma[channel]);
            assert_near(pixel[channel], graded * (1.0 - 0.8 * t * t * (3.0 - 2.0 * t)), 1e-5);
        }
    }
}

fn volumes_blend_by_distance_priority_and_category() {
    let red = |rest: &str| flat("[1, 1, 1]", rest).render_linear("a.scene.toml")[0][0];
    let gain = |gain: u32, rest: &str| format!("[[volume]]\ngrade.gain = [{gain}, 1, 1]\n{rest}\n");
    assert_near(red(&gain(5, "shape = 'sphere'\nradius = 1\nposition = [0, 1.5, 0]")), 4.0, 1e-5);
    // The corner of this box is 3 by 4 away, once it has been turned.
    let turned =
        "shape = 'box'\nhalf_extents = [1, 9, 2]\nrotation = [0, 90, 0]\nposition = [5, 0, 5]\nblend_distance = 10";
    assert_near(red(&gain(3, turned)), 2.0, 1e-5);
    assert_near(red(&(gain(2, "priority = 1") + &gain(7, ""))), 2.0, 1e-5);
    assert_near(red(&(gain(2, "") + &gain(6, "shape = 'sphere'\nradius = 1\nposition = [2, 0, 0]"))), 4.0, 1e-5);
    let carried = "shape = 'sphere'\nradius = 1\nobject = 'cart'\nposition = [1, 0, 0]\n\
        [[object]]\nname = 'cart'\nshape = 'box'\nposition = [0, 0, 3]\nrotation = [0, 90, 0]";
    assert_near(red(&gain(3, carried)), 2.0, 1e-5);

    // The later volume takes the vignette away, and the bloom of all light stays.
    let both = "[[volume]]\nvignette.intensity = 1\nbloom = { intensity = 0.5, threshold = 0 }\n";
    assert_near(red(both), 0.0, 1e-5);
    assert_near(red(&format!("{both}[[volume]]\npriority = 1\nvignette.intensity = 0")), 1.5, 1e-5);
}

fn a_camera_that_crosses_a_boundary_changes_continuously() {
    let project = flat("[1, 1, 1]", "[[volume]]\nshape = 'box'\nhalf_extents = [1, 1, 1]\ngrade.gain = [3, 1, 1]");
    for step in 0..16 {
        let x = f64::from(step) / 4.0;
        let picture = project.render_linear(&format!("a.scene.toml --set camera.position=[{x},0,0]"));
        assert_near(picture[0][0], (4.0 - x).clamp(1.0, 3.0), 1e-5);
    }
}

fn bloom_keeps_energy_and_symmetry_at_any_size() {
    let project = Project::with_scene(
        "camera = { position = [0, 0, 5], height = 60 }\n[[volume]]\nbloom = { intensity = 0.5, threshold = 0 }\n\
         [[object]]\nshape = 'box'\nmaterial = { base_color = [0, 0, 0], metallic = 1, emissive = [50, 20, 10] }",
    );
    let total = |pixels: &[[f32; 4]]| pixels.iter().map(|pixel| f64::from(pixel[0])).sum::<f64>();
    for (size, width) in [("600x600", 600), ("601x545", 601), ("75x130", 75)] {
        let flags = format!("a.scene.toml --samples 1 --size {size} --set environment.intensity=0");
        let [lit, bloomed] =
            ["=false", "=true"].map(|on| project.render_linear(&format!("{flags} --set volume.bloom.enabled{on}")));
        assert_near(total(&bloomed) as f32, 1.5 * total(&lit), if width < 100 { 0.05 } else { 1e-3 });
        assert!(
            bloomed.iter().filter(|pixel| pixel[0] > 1e-3).count() > 20 * lit.iter().filter(|it| it[0] > 0.0).count()
        );
        for (row, mirrored) in bloomed.chunks(width).zip(bloomed.chunks(width).rev()) {
            row.iter().zip(row.iter().rev()).for_each(|(a, b)| assert_near(a[0], b[0].into(), 1e-5));
            row.iter().zip(mirrored).for_each(|(a, b)| assert_near(a[0], b[0].into(), 1e-5));
        }
    }
    let project = flat("[2, 2, 2]", "[[volume]]\nbloom = { intensity = 0.5, threshold = 0, radius = 1.7 }");
    for size in ["1x1", "1x7", "3x2"] {
        project
            .render_linear(&format!("a.scene.toml --size {size}"))
            .iter()
            .for_each(|it| assert_near(it[0], 3.0, 1e-5));
    }
}

fn bloom_is_round_at_every_radius() {
    let project = Project::with_scene(
        "image.size = [257, 257]\ncamera = { position = [0, 0, 5], height = 64 }\n[[volume]]\nbloom.intensity = 1
        [[object]]\nshape = 'sphere'\nmaterial.emissive = [400, 400, 400]",
    );
    for radius in [0.0, 0.5, 1.0, 2.5, 4.0] {
        let pixels = project.render_linear(&format!("a.scene.toml --set volume.bloom.radius={radius}"));
        let at = |[x, y]: [usize; 2]| pixels[(128 + y) * 257 + 128 + x][0];
        // Each pair of points is equally far from the lamp, to within 1%.
        for (straight, slanted) in [(7, 5), (10, 7), (17, 12), (24, 17), (41, 29), (58, 41), (99, 70)] {
            let ratio = at([slanted; 2]) / at([straight, 0]);
            // A regression guard.
            assert!((ratio - 1.0).abs() < 0.1, "{ratio} at {straight} pixels, with a radius of {radius}");
        }
        assert!(
            (128..256).all(|x| pixels[128 * 257 + x + 1][0] <= pixels[128 * 257 + x][0] + 1e-6),
            "rings at {radius}"
        );
    }
}

fn bloom_has_a_soft_knee() {
    for (light, glow) in [(0.9, 0.0), (2.0, 0.25), (3.0, 1.0), (10.0, 8.0)] {
        let project = flat(&format!("[{light}, 0, 0]"), "[[volume]]\nbloom = { intensity = 1, threshold = 2 }");
        assert_near(project.render_linear("a.scene.toml")[40][0], light + glow, 1e-5);
    }
}

fn hdr_displays_and_the_fade_follow_their_formulas() {
    let pq = |nits: f64| {
        let lifted = libm::pow(nits / 1e4, 0.159_301_757_812_5);
        65535.0 * libm::pow((0.835_937_5 + 18.851_562_5 * lifted) / (1.0 + 18.6875 * lifted), 78.843_75)
    };
    for (color, nits) in
        [("[1, 1, 1]", [203.0; 3]), ("[10, 0, 0]", [1273.63, 140.267, 33.274]), ("[99, 99, 99]", [1e4; 3])]
    {
        let project = flat(color, "");
        project.run("render a.scene.toml --backend cpu --set image.display=pq -o pq.png");
        let pixel = image::open(project.path("pq.png")).unwrap().as_rgba16().unwrap().get_pixel(3, 3).0;
        (0..3).for_each(|channel| assert_near(pixel[channel].into(), pq(nits[channel]), 1e-4));
        assert!(project.read("pq.png").windows(8).any(|bytes| bytes == b"cICP\x09\x10\x00\x01"));
    }
    let project = flat("[3, 1, 0.25]", "");
    let extended = "a.scene.toml --set image.display=extended --exposure 1 --set image.fade=0.25";
    assert_eq!(project.render_linear(extended)[0], [4.5, 1.5, 0.375, 1.0]);
    project.expect(2, &format!("render {extended} -o out.png")).says(&["needs an .exr"]);
    assert_eq!(
        project.render("a.scene.toml --tonemap linear --set image.fade=0.75").get_pixel(0, 0).0,
        [64, 64, 34, 255]
    );

    project.run("bless --set image.display=pq --set image.allow_blank=true");
    project.run("test --backend cpu");
    project.expect(1, "test --backend cpu --exposure 0.001").says(&["image.exposure was 0"]);
}

fn bad_volumes_name_their_line() {
    for (volume, cause) in [
        ("vignette.intensity = 2", "`volume.0.vignette.intensity` must be a number from 0 to 1"),
        ("radius = 2", "needs `shape = \"sphere\"`"),
        ("shape = 'box'", "`volume.0.half_extents` must be given"),
        ("blom.intensity = 1", "`volume.0.bloom`"),
        ("object = 'cart'", "there is no object \"cart\""),
    ] {
        flat("[0, 0, 0]", &format!("[[volume]]\n{volume}")).expect(2, "bless").says(&["a.scene.toml:", cause]);
    }
}
