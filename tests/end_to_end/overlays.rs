//! Particles, lines and text.

use crate::contract::assert_parity;
use crate::project::Project;

crate::tests! {
    Nothing a_particle_flies_on_its_parabola,
    Nothing particles_depend_on_seed_and_time_alone,
    Nothing particles_fill_their_cone_and_their_speeds,
    Gpu the_most_particles_have_parity,
    Nothing a_line_has_its_width_at_any_angle_and_depth,
    Nothing text_lands_where_it_is_put_and_says_what_it_lacks,
}

/// Ten pixels to a metre, with the origin in the middle.
const FLAT: &str = "image.size = [200, 200]\ncamera = { position = [0, 0, 50], height = 20 }\n";

fn red_pixels(project: &Project, flags: &str) -> Vec<([f64; 2], f64)> {
    let pixels = project.render_linear(&format!("a.scene.toml {flags}")).into_iter().enumerate();
    let place = |index: usize| [(index % 200) as f64 - 99.5, 99.5 - (index / 200) as f64].map(|axis| axis / 10.0);
    pixels.filter(|(_, pixel)| pixel[0] > 0.0).map(|(index, pixel)| (place(index), pixel[0].into())).collect()
}

fn a_particle_flies_on_its_parabola() {
    let project = Project::with_scene(&format!(
        "{FLAT}[[emitter]]\nposition = [-6, -2, 0]\ndirection = [3, 4, 0]\nspread = 0\nspeed = 10\nlifetime = 2\n\
         rate = 0.25\nsize = [2, 1]\ngravity = [0, -9, 0]"
    ));
    for time in [0.3, 1.1, 1.9, 5.0] {
        let pixels = red_pixels(&project, &format!("--time {time}"));
        let age = time % 4.0;
        let mean = |axis: usize| {
            pixels.iter().map(|(at, red)| at[axis] * red).sum::<f64>() / pixels.iter().map(|it| it.1).sum::<f64>()
        };
        let expected = [-6.0 + 6.0 * age, -2.0 + 8.0 * age - 4.5 * age * age];
        // A regression guard: the centroid of the disc's pixels stands for its centre.
        assert!((0..2).all(|axis| (mean(axis) - expected[axis]).abs() < 0.01), "{} {} at {time}", mean(0), mean(1));
    }
    assert!(red_pixels(&project, "--time 2.1").is_empty() && red_pixels(&project, "--time -1").is_empty());
    project.run("render a.scene.toml --backend cpu -o a.png").says(&["set `image.time`"]);
}

fn particles_depend_on_seed_and_time_alone() {
    let project = Project::with_scene(&format!("{FLAT}[[emitter]]\nspread = 60\nspeed = [3, 9]\nsize = 0.5"));
    let at = |flags: &str| project.render_linear(&format!("a.scene.toml --time {flags}"));
    assert!(at("7") == at("7 --threads 1 --simd scalar --set emitter.max_particles=9999"));
    assert!(at("7") != at("7 --set emitter.seed=1") && at("7") != at("7.01"));
    project
        .run("render a.scene.toml --backend cpu --time 7 --set emitter.max_particles=10 -o a.png")
        .says(&["newest 10"]);
}

fn particles_fill_their_cone_and_their_speeds() {
    let project = Project::with_scene(&format!(
        "{FLAT}[[emitter]]\nspread = 30\nspeed = [4, 8]\nlifetime = 1\ngravity = [0, 0, 0]\nrate = 4000\nsize = 0.2\n\
         max_particles = 4000"
    ));
    let pixels = red_pixels(&project, "--time 3");
    let farthest = pixels.iter().map(|([x, y], _)| libm::hypot(*x, *y)).fold(0.0, f64::max);
    let angles = pixels.iter().filter(|([_, y], _)| *y > 4.0).map(|([x, y], _)| libm::atan2(*x, *y).to_degrees());
    let (least, most) = angles.fold((0.0, 0.0), |(least, most), angle| (angle.min(least), angle.max(most)));
    // The outer ends add a particle's radius. The inner ones guard against regression, for this seed.
    assert!((7.5..8.2).contains(&farthest) && (-32.0..-27.0).contains(&least) && (27.0..32.0).contains(&most));
}

fn the_most_particles_have_parity() {
    let project = Project::with_scene(&format!(
        "{FLAT}[[emitter]]\nspread = 180\nspeed = [5, 9]\nlifetime = 1\nrate = 65536\nmax_particles = 65536\n\
         size = 0.15\ngravity = [0, 0, 0]\ncolor_start = [2, 0.5, 0.1]"
    ));
    assert_parity(&project, "a.scene.toml --time 2 --samples 1 --set emitter.position=[-16,0,0]", "png");

    // Crowded into a few bins, they take more steps than Mesa 22 lets a shader run. That must not pass for a picture.
    let crowded = project.start("render a.scene.toml --time 2 --backend gpu -o gpu.png").wait_with_output().unwrap();
    if crowded.status.success() {
        assert_parity(&project, "a.scene.toml --time 2", "png");
    } else {
        assert!(String::from_utf8_lossy(&crowded.stderr).contains("cut a loop short"));
    }
}

fn a_line_has_its_width_at_any_angle_and_depth() {
    for (to, width) in [("[40, 0, 0]", 3.0), ("[40, 23, 0]", 1.0), ("[40, -30, -300]", 4.5), ("[40, 1, 90]", 0.4)] {
        let project = Project::with_scene(&format!(
            "image.size = [200, 200]\ncamera.position = [0, 0, 20]\n[[line]]\nfrom = [-1, 0.02, 0]\nto = {to}\nwidth = {width}"
        ));
        let pixels = red_pixels(&project, "");
        let column = |x: f64| {
            let reds = Vec::from_iter(pixels.iter().filter(|(at, _)| (at[0] - x).abs() < 0.5));
            let total: f64 = reds.iter().map(|it| it.1).sum();
            (total / 10.0, reds.iter().map(|(at, red)| at[1] * red).sum::<f64>() / total)
        };
        let (thickness, near) = column(0.0);
        let (_, far) = column(2.0);
        let across = thickness / libm::hypot(1.0, (far - near) / 2.0);
        assert!((across / width - 1.0).abs() < if width < 1.0 { 0.25 } else { 0.03 }, "{across} for {width}");
    }
    let hidden = "[[line]]\nfrom = [-1, 0, -3]\nto = [1, 0, -3]\n[[object]]\nshape = 'box'\nscale = 4\n\
        material = { unlit = true, base_color = [0, 1, 0] }";
    assert!(red_pixels(&Project::with_scene(&format!("{FLAT}{hidden}")), "").is_empty());
}

fn text_lands_where_it_is_put_and_says_what_it_lacks() {
    let project = Project::with_scene("image.size = [200, 160]\n[[text]]\ntext = 'H'\nposition = [30, 10]\nsize = 100");
    let picture = project.render("a.scene.toml");
    let inked = Vec::from_iter(picture.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 127).map(|(x, y, _)| [x, y]));
    // Noto Sans has an ascent of 1.069 em, capitals of 0.714, and an H from 0.098 to 0.640.
    assert_eq!([inked[0], inked[inked.len() - 1]], [[40, 46], [93, 116]]);

    let [composed, decomposed] =
        ["é", "e\u{301}"].map(|text| project.render(&format!("a.scene.toml --set text.text={text}")));
    crate::project::assert_alike(&composed, &decomposed, "an accent");
    project.expect(2, "render a.scene.toml --set text.text=a漢 -o a.png").says(&["U+6F22 (漢)", "`font`"]);
    project.write("bold.ttf", notosans::BOLD_TTF);
    assert!(project.render("a.scene.toml --set text.font=bold.ttf") != picture);
    project.write("bold.ttf", &notosans::BOLD_TTF[..900]);
    project.expect(2, "render a.scene.toml --set text.font=bold.ttf -o a.png").says(&["a.scene.toml:2", "bold.ttf"]);
}
