//! `[coverage]`: contact sheets, and what they see.

use serde_json::json;

use crate::project::Project;
use crate::shoe::{HIDDEN_CHANGES, roughness, shoe, shoe_with};

crate::tests! {
    Nothing a_sheet_fails_on_what_the_plain_case_passes,
    Nothing its_tiles_are_listed_and_are_the_pictures_that_render_gives,
    Nothing its_cameras_are_kept_until_it_is_reframed,
    Nothing a_failure_can_be_probed_and_accepted,
    Gpu the_gpu_draws_the_same_sheet,
    Nothing sensitivity_names_the_materials_that_no_view_sees,
    Nothing a_golden_without_a_manifest_still_passes,
    Nothing bad_keys_are_refused_with_their_line,
    Nothing reordered_animations_move_no_tile,
}

const PLAIN: &str = "models = ['*.gltf']\nimage.size = [32, 32]\n";

fn blessed(keys: &str) -> Project {
    let project = shoe().project();
    project.write("diptych.toml", format!("{PLAIN}{keys}"));
    project.run("bless");
    project
}

fn covered() -> Project {
    blessed("coverage.size = [32, 24]")
}

fn a_sheet_fails_on_what_the_plain_case_passes() {
    let project = covered();
    project.run("test --backend cpu").says(&["2 passed"]);
    for (change, phrases) in HIDDEN_CHANGES {
        shoe_with(change).write(&project);
        project
            .expect(1, "test --backend cpu")
            .says(&["FAILED  m.gltf@coverage", "1 passed", "an input changed"])
            .says(phrases);
    }
    // What is new has not been looked at yet.
    shoe_with(|gltf| gltf.animate("Run", "/nodes/0/scale", [[1.0; 3], [2.0; 3]])).write(&project);
    project.expect(1, "test --backend cpu").says(&["animation `Run` is new", "the golden lacks it"]);
    project.run("bless").says(&["updated   goldens/m.gltf@coverage.png"]);
    project.run("test --backend cpu");
    project.write("diptych.toml", PLAIN);
    project.expect(1, "test --backend cpu").says(&["ORPHAN"]);
}

fn its_tiles_are_listed_and_are_the_pictures_that_render_gives() {
    let project = blessed("coverage = { size = [32, 24], views = 2, animations = 1 }");
    let list = "m.gltf\nm.gltf@coverage\n  view 1 of 2, from the front and above\n  view 2 of 2, from the back and below\n  camera `Hero`\n";
    project
        .run("test --list")
        .prints(&[list, "  variant `Night`, from the back and below\n  animation `Walk`, moment 1 of 1\n"]);
    assert!(!project.path("diptych-out").exists());
    let sheet = image::open(project.path("goldens/m.gltf@coverage.png")).unwrap();
    assert_eq!([sheet.width(), sheet.height()], [3 * 32, 3 * 24]);
    for (column, row, flags) in [
        (1, 0, "--azimuth 197 --elevation -35"),
        (2, 1, "--azimuth 17 --elevation 35 --set object.variant=Night"),
        (1, 2, "--azimuth 17 --elevation 35 --time 0.7"),
    ] {
        let alone = project.render(&format!("m.gltf --size 32x24 --background transparent {flags}"));
        assert!(sheet.crop_imm(32 * column, 24 * row, 32, 24).into_rgba8() == alone, "{flags}");
    }
    project.expect(2, "render m.gltf@coverage -o a.png").says(&["contact sheet"]);
}

fn its_cameras_are_kept_until_it_is_reframed() {
    let project = crate::fixture::Gltf::quad().project();
    project.write("diptych.toml", format!("{PLAIN}coverage.size = [32, 32]"));
    project.run("bless");
    project.replace("m.gltf", r#"{"mesh":0}"#, r#"{"mesh":0,"scale":[2,2,2]}"#);
    let failure = project.expect(1, "test m.gltf@coverage --backend cpu --json").json();
    assert_eq!(failure["cases"][0]["next"], "diptych bless --reframe m.gltf@coverage");
    project.obey(&failure["cases"][0]["next"]);
    project.run("test m.gltf@coverage --backend cpu");
    project.strip("goldens/m.gltf@coverage.png");
    project.expect(1, "test m.gltf@coverage --backend cpu").says(&["newly fitted camera"]);
}

fn a_failure_can_be_probed_and_accepted() {
    let project = covered();
    shoe_with(|gltf| *roughness(gltf, 2) = 1.into()).write(&project);
    let failure = &project.expect(1, "test --backend cpu --json").json()["cases"][1];
    assert_eq!(failure["verdict"]["owners"][0]["material"], "suede");
    let probe = project.obey(&json!(format!("{} --backend cpu", failure["probe"].as_str().unwrap())));
    let [x, y] = [0, 1].map(|axis| failure["verdict"]["worst"][axis].as_u64().unwrap() as u32);
    let pixel =
        *image::open(project.path("diptych-out/m.gltf@coverage.actual.png")).unwrap().into_rgba8().get_pixel(x, y);
    probe.prints(&["suede", &pixel.0.map(|level| level.to_string()).join(" ")]);
    project.run("bless --from diptych-out").says(&["1 golden written"]);
    project.run("test --backend cpu");
}

fn the_gpu_draws_the_same_sheet() {
    let project = blessed("coverage = { size = [16, 16], views = 2, variants = false, animations = 0 }");
    project.run("test m.gltf@coverage --backend both --gpu-tolerance exact").says(&["1 of 1 GPU check identical"]);
}

fn sensitivity_names_the_materials_that_no_view_sees() {
    assert_eq!(blessed("").json("sensitivity")["unseen_materials"], json!(["sole in m.gltf", "suede in m.gltf"]));
    blessed("coverage = { size = [16, 16], variants = false }")
        .run("sensitivity")
        .prints(&["UNSEEN  material suede in m.gltf"]);
    assert_eq!(covered().json("sensitivity")["unseen_materials"], json!([]));
}

fn a_golden_without_a_manifest_still_passes() {
    let project = blessed("");
    project.edit_record("goldens/m.gltf.png", |record| record.manifest.clear());
    project.run("test --backend cpu");
    shoe_with(|gltf| *roughness(gltf, 0) = 1.into()).write(&project);
    assert_eq!(project.expect(1, "test --backend cpu --json").json()["cases"][0]["file_changes"], json!([]));
}

fn bad_keys_are_refused_with_their_line() {
    let project = shoe().project();
    for (keys, phrase) in [
        ("coverage.veiws = 3", "diptych.toml:3: unknown field `veiws`"),
        ("coverage.size = [0, 4]", "diptych.toml:3"),
        ("coverge = {}", "coverage"),
        ("coverage = { views = 0, variants = false, animations = 0 }", "gives no picture"),
        ("coverage = {}\nvariant = [{ name = 'Coverage' }]", "rename that variant"),
        ("[[compare]]\nbudget = 'zip'", "diptych.toml:4: a budget is one of draco"),
        ("compare = { budget = 'draco', tolerance = 'driver' }", "cannot go with"),
        ("screenshots = [{ folder = '../up' }]", "below this file's"),
    ] {
        project.write("diptych.toml", format!("{PLAIN}{keys}"));
        project.expect(2, "bless").says(&[phrase]);
    }
}

fn reordered_animations_move_no_tile() {
    let mut gltf = shoe_with(|gltf| gltf.animate("Run", "/nodes/0/scale", [[1.0; 3], [2.0; 3]]));
    let project = covered();
    gltf.write(&project);
    project.run("bless --reframe");
    gltf.json["animations"].as_array_mut().unwrap().reverse();
    gltf.write(&project);
    project.run("test --backend cpu m.gltf@coverage");
}
