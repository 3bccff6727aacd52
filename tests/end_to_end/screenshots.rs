//! Another engine's screenshots as cases.

use std::io::Write;

use image::{ImageFormat, RgbaImage};

use crate::fixture::{encode, swatch};
use crate::project::{Project, Run};

crate::tests! {
    Nothing they_are_blessed_tested_and_accepted_like_any_case,
    Nothing one_that_was_not_produced_fails,
    Nothing each_has_its_own_tolerance_and_masks,
    Nothing floats_and_other_formats_have_goldens_too,
    Nothing no_other_command_overwrites_their_goldens,
    Nothing those_of_a_folder_that_was_never_made_fail,
}

fn shot(project: &Project, name: &str, change: impl FnOnce(&mut RgbaImage)) {
    let mut image = RgbaImage::from_fn(64, 48, |x, y| [2 * x as u8, 3 * y as u8, 90, 255].into());
    change(&mut image);
    project.write(&format!("build/shots/{name}"), encode(&image, ImageFormat::from_path(name).unwrap()));
}

fn clock(image: &mut RgbaImage) {
    image::imageops::replace(image, &swatch(12, 8), 50, 2);
}

fn blessed(rules: &str) -> Project {
    let project = Project::new();
    project.write("diptych.toml", format!("[[screenshots]]\nfolder = 'build/shots'\ngoldens = 'approved'\n{rules}"));
    ["menu.png", "levels/one.png"].iter().for_each(|name| shot(&project, name, |_| {}));
    project.expect(1, "test --backend cpu").says(&["MISSING build/shots/menu.png"]);
    project.run("bless").says(&["created   approved/levels/one.png", "2 goldens written"]);
    project
}

fn they_are_blessed_tested_and_accepted_like_any_case() {
    let project = blessed("");
    for paths in ["", "build", "approved"] {
        project
            .run(&format!("test --backend cpu {paths}"))
            .says(&["ok      build/shots/menu.png (screenshot)", "2 passed"]);
    }
    project.run("test --backend cpu build/shots/levels").says(&["1 passed"]);
    shot(&project, "menu.png", clock);
    let failure = project.expect(1, "test --backend cpu build/shots/menu.png --json").json();
    assert_eq!(failure["cases"][0]["next"], "diptych bless build/shots/menu.png");
    assert!(project.text("diptych-out/index.html").contains("menu.diff.png"));

    // The run may have been on another machine.
    std::fs::remove_dir_all(project.path("build")).unwrap();
    let mut review = project.start("review");
    review.stdin.take().unwrap().write_all(b"a\n").unwrap();
    Run::finish(review, 0, "review").says(&["updated   approved/menu.png"]);
    project.run("review").says(&["1 accepted"]);
    shot(&project, "menu.png", clock);
    project.run("test --backend cpu --filter menu");
}

fn one_that_was_not_produced_fails() {
    let project = blessed("");
    project.remove("build/shots/levels/one.png");
    project
        .expect(1, "test --backend cpu")
        .says(&["build/shots/levels/one.png was not produced", "1 passed, 1 failed"]);
    std::fs::remove_dir_all(project.path("build")).unwrap();
    project.expect(1, "test --backend cpu").says(&["0 passed, 2 failed"]);
    project.expect(1, "test --backend cpu build/shots/menu.png").says(&["was not produced"]);
    project.expect(1, "bless --prune").says(&["2 refused"]);
    assert!(project.path("approved/menu.png").exists());
    std::fs::remove_dir_all(project.path("approved")).unwrap();
    project.expect(2, "test --backend cpu").says(&["no screenshot was produced"]);
}

fn each_has_its_own_tolerance_and_masks() {
    let project = blessed(
        "[[compare]]\ncases = ['**/levels/*']\ntolerance = 'driver'\n[[compare]]\ncases = ['**/menu.png']\nignore = [[50, 2, 12, 8]]",
    );
    let speck = |image: &mut RgbaImage| image[(9, 9)][0] += 3;
    shot(&project, "levels/one.png", speck);
    shot(&project, "menu.png", clock);
    project.run("test --backend cpu").says(&["within its tolerance: 1 pixel differs"]);
    project.run("bless").says(&["0 goldens written"]);
    project.replace("diptych.toml", "12, 8", "11, 8");
    project.expect(1, "test --backend cpu").says(&["8 pixels"]);
    project.replace("diptych.toml", "11, 8", "15, 8");
    project.expect(2, "test --backend cpu").says(&["reaches outside the 64x48 picture"]);

    project.replace("diptych.toml", "ignore = [[50, 2, 15, 8]]", "mask = 'mask.png'");
    let mask =
        |width, left| RgbaImage::from_fn(width, 48, |x, _| if x >= left { [255; 4] } else { [0, 0, 0, 255] }.into());
    for (mask, status, phrase) in [
        (mask(64, 50), 0, "2 passed"),
        (mask(64, 51), 1, "8 pixels"),
        (mask(64, 0), 2, "no pixel"),
        (mask(60, 9), 2, "64x48"),
    ] {
        project.write("mask.png", encode(&mask, ImageFormat::Png));
        project.expect(status, "test --backend cpu").says(&[phrase]);
    }
}

fn floats_and_other_formats_have_goldens_too() {
    let project = Project::with_scene(crate::project::BALL);
    project.write("diptych.toml", "screenshots = [{ folder = 'shots' }]");
    for name in ["light.exr", "photo.jpg"] {
        project.run(&format!("render a.scene.toml --backend cpu -o shots/{name}"));
    }
    project.run("bless shots").says(&["shots/goldens/light.exr", "shots/goldens/photo.png"]);
    assert_eq!(project.json("test shots --backend cpu")["unowned_pictures"], serde_json::json!([]));
    project.run("render a.scene.toml --backend cpu -o shots/light.exr --set light.intensity=3");
    project.expect(1, "test shots --backend cpu").says(&["1 passed, 1 failed"]);
    project.run("bless --from diptych-out").says(&["updated   shots/goldens/light.exr"]);
    project.run("render a.scene.toml --backend cpu -o shots/photo.png");
    project.expect(2, "test shots --backend cpu").says(&["would collide"]);
}

fn no_other_command_overwrites_their_goldens() {
    let project = blessed("");
    project.write("a.scene.toml", crate::project::BALL);
    shot(&project, "menu.png", clock);
    for line in ["render a.scene.toml --backend cpu", "diff build/shots/menu.png build/shots/levels/one.png"] {
        project.expect(2, &format!("{line} -o approved/menu.png")).says(&["golden"]);
    }
    assert!(project.read("approved/menu.png") == project.read("approved/levels/one.png"));
}

fn those_of_a_folder_that_was_never_made_fail() {
    let project = blessed("");
    std::fs::remove_dir_all(project.path("build")).unwrap();
    project.expect(1, "test --backend cpu build/shots").says(&["menu.png was not produced", "2 failed"]);
}
