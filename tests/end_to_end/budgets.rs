//! Budgets of change: their measures against closed forms, and the cases that have them.

use diptych::{Allowance, Picture, Pixels, compare_within, measure};

use crate::project::Project;
use crate::shoe::{roughness, shoe, shoe_with};

crate::tests! {
    Nothing the_background_does_not_dilute_a_change,
    Nothing a_small_fault_shows_in_its_patch,
    Nothing an_outline_may_move_by_a_pixel,
    Nothing a_case_passes_within_its_budget_and_bless_keeps_its_golden,
    Gpu the_gpu_gets_none_of_a_budget,
    Nothing diff_takes_a_budget_by_name_or_by_its_parts,
}

const GREY: [u8; 4] = [100, 100, 100, 255];
const ANY: Allowance = Allowance { mean: 1.0, patch: 1.0, outline: 1.0 };

/// A picture of 256x256 with these rectangles, each from its left and top up to its right and bottom.
fn picture(background: [u8; 4], rectangles: &[([usize; 4], [u8; 4])]) -> Picture {
    let pixel = |index: usize| {
        let covers = |([left, top, right, bottom], _): &&([usize; 4], _)| {
            (*left..*right).contains(&(index % 256)) && (*top..*bottom).contains(&(index / 256))
        };
        rectangles.iter().rfind(covers).map_or(background, |(_, color)| *color)
    };
    Picture::new([256, 256], Pixels::Bytes((0..256 * 256).map(pixel).collect()))
}

fn measured(old: &Picture, new: &Picture) -> Allowance {
    compare_within(old, new, ANY, None, &[]).unwrap().budget.unwrap().measured
}

fn the_background_does_not_dilute_a_change() {
    let lighter = [120, 120, 120, 255];
    let flat = measure(&picture(GREY, &[]), &picture(lighter, &[])).unwrap().metrics.flip_mean;
    for background in [[0; 4], [90, 90, 90, 255]] {
        let [old, new] = [GREY, lighter].map(|color| picture(background, &[([96, 96, 160, 160], color)]));
        // FLIP's filters mix the background in along the edge.
        assert!((measured(&old, &new).mean / flat - 1.0).abs() < 0.1);
        assert!(measure(&old, &new).unwrap().metrics.flip_mean < flat / 10.0);
    }
}

fn a_small_fault_shows_in_its_patch() {
    let whole = ([8, 8, 248, 248], GREY);
    let [old, new] = [picture([0; 4], &[whole]), picture([0; 4], &[whole, ([64, 64, 80, 80], [255, 0, 0, 255])])];
    let errors = measure(&old, &new).unwrap();
    let in_patch = (64..80).flat_map(|row| &errors.flip_errors()[row * 256 + 64..][..16]).sum::<f32>() / 256.0;
    let found = measured(&old, &new);
    assert!((found.patch - f64::from(in_patch)).abs() < 1e-4 && found.mean < 0.01 && found.outline == 0.0, "{found:?}");
    let is_left_out = Vec::from_iter((0..256 * 256).map(|index| index / 256 < 100));
    assert!(compare_within(&old, &new, Allowance::default(), None, &is_left_out).unwrap().pass);
}

fn an_outline_may_move_by_a_pixel() {
    let square = |left: usize| ([left, 20, left + 51, 71], GREY);
    let one = picture([0; 4], &[square(20)]);
    assert_eq!(measured(&one, &picture([0; 4], &[square(21)])).outline, 0.0);
    assert_eq!(measured(&one, &picture([0; 4], &[square(120)])).outline, 1.0);
    // Of three outlines of one length, one has no partner.
    assert_eq!(measured(&one, &picture([0; 4], &[square(20), square(120)])).outline, 1.0 / 3.0);
}

/// Its roughness has changed a little since it was blessed.
fn nudged() -> Project {
    let project = shoe().project();
    let rules = "[[compare]]\nbudget = 'ktx2'\n[[compare]]\ncases = ['strict/*']\ntolerance = 'exact'";
    project.write(
        "diptych.toml",
        format!("models = ['**/*.gltf']\nimage.size = [48, 48]\ncoverage.size = [32, 32]\n{rules}"),
    );
    project.run("bless");
    shoe_with(|gltf| *roughness(gltf, 0) = 0.41.into()).write(&project);
    project
}

fn a_case_passes_within_its_budget_and_bless_keeps_its_golden() {
    let project = nudged();
    let passed = project.run("test --backend cpu");
    assert_eq!(passed.stderr.matches("(cpu within the budget, using ").count(), 2, "{}", passed.stderr);
    let golden = project.read("goldens/m.gltf.png");
    project.run("bless").says(&["kept      goldens/m.gltf.png", "0 goldens written"]);
    assert!(project.read("goldens/m.gltf.png") == golden);

    project.replace("diptych.toml", "strict/*", "m.*");
    project.expect(1, "test --backend cpu").says(&["2 failed"]);
    project.replace("diptych.toml", "m.*", "strict/*");
    shoe_with(|gltf| gltf.material()["pbrMetallicRoughness"] = serde_json::json!({})).write(&project);
    project.expect(1, "test --backend cpu").says(&[
        "past its budget",
        "base_color_texture 12x8 PNG → none",
        "2 failed",
    ]);
}

fn the_gpu_gets_none_of_a_budget() {
    nudged().run("test m.gltf@ --backend both --gpu-tolerance exact").says(&["within the budget", "gpu identical"]);
}

fn diff_takes_a_budget_by_name_or_by_its_parts() {
    let project = shoe_with(|gltf| *roughness(gltf, 0) = 0.41.into()).project();
    project.write("a.glb", shoe().glb());
    let diff = "diff a.glb m.gltf --size 48x48";
    project.expect(1, diff);
    project.run(&format!("{diff} --budget ktx2")).says(&["are within the budget, using "]);
    let mean = project.json(&format!("{diff} --budget ktx2"))["budget"]["measured"]["mean"].as_f64().unwrap();
    project.run(&format!("{diff} --budget mean={},patch=1,outline=0", mean * 1.01)).says(&["using 100% of it"]);
    project.expect(1, &format!("{diff} --budget mean={},patch=1,outline=0", mean * 0.99)).says(&["the mean FLIP is"]);
    project.expect(2, &format!("{diff} --budget mean=0.1")).says(&["`mean`, `patch` and `outline`"]);
}
