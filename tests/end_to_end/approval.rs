//! Accepting and removing goldens: `review`, `bless --from` and `bless --prune`, and runs that are cut short.

use std::io::{BufRead, BufReader};

use golden::Golden;

use crate::project::{BALL, Project, Run, word};
use crate::review::changed;

crate::tests! {
    Nothing a_run_s_pictures_are_accepted_only_for_the_same_inputs,
    Gpu a_gpu_s_picture_is_never_accepted,
    Nothing a_report_cannot_name_a_file_outside_its_folder,
    Nothing prune_removes_only_orphans_and_needs_the_whole_suite,
    Nothing killing_bless_leaves_every_golden_whole,
    Nothing runs_at_once_do_not_corrupt_each_other,
    Nothing a_filter_that_selects_nothing_of_a_run_is_an_error,
}

fn a_run_s_pictures_are_accepted_only_for_the_same_inputs() {
    let ci = changed(2);
    let checkout = changed(2);
    [&ci, &checkout].iter().for_each(|project| project.write("new/n.scene.toml", BALL));
    ci.expect(1, "test --backend cpu");
    checkout.replace("1.scene.toml", "= 3", "= 4");
    let before = checkout.read("goldens/1.png");
    let run = checkout.expect(1, &format!("bless --from {} --json", word(&ci.path("diptych-out"))));
    assert_eq!(run.says(&["light.0.intensity was 3, is 4"]).column("status"), ["updated", "refused", "created"]);
    ci.run("bless");
    assert!(["goldens/0.png", "new/goldens/n.png"].iter().all(|file| checkout.read(file) == ci.read(file)));
    assert!(checkout.read("goldens/1.png") == before);
}

fn a_gpu_s_picture_is_never_accepted() {
    let project = changed(1);
    project.expect(1, "test --backend gpu");
    project.expect(1, "bless --from diptych-out").says(&["only a picture from the CPU path"]);
    project.replace("diptych-out/report.json", r#""path": "gpu""#, r#""path": "cpu""#);
    project.expect(1, "bless --from diptych-out").says(&["no record of the CPU path's inputs"]);
}

fn a_report_cannot_name_a_file_outside_its_folder() {
    let project = changed(1);
    project.expect(1, "test --backend cpu");
    project.replace("diptych-out/report.json", "0.actual.png", "../goldens/0.png");
    for line in ["bless --from diptych-out", "report diptych-out --out merged", "review"] {
        project.expect(2, line).says(&["is not a picture in the report's folder"]);
    }
}

fn prune_removes_only_orphans_and_needs_the_whole_suite() {
    let project = Project::with_balls(2);
    project.write("a.scene.toml", format!("{BALL}[[variant]]\nname = 'old'\n[[variant]]\nname = 'kept'"));
    project.run("bless");
    project.run("render 0.scene.toml --backend cpu -o goldens/theirs.png");
    project.replace("a.scene.toml", "'old'", "'new'");
    std::fs::remove_file(project.path("1.scene.toml")).unwrap();
    for line in ["bless --prune --filter a", "bless --prune --shard 1/2", "bless --prune a.scene.toml"] {
        project.expect(2, line).says(&["prun"]);
    }
    project.write("broken.scene.toml", "nonsense");
    project.expect(2, "bless --prune").says(&["nothing is pruned"]);
    std::fs::remove_file(project.path("broken.scene.toml")).unwrap();
    assert_eq!(project.json("bless --prune")["pruned"], serde_json::json!(["goldens/1.png", "goldens/a@old.png"]));
    assert_eq!(std::fs::read_dir(project.path("goldens")).unwrap().count(), 5);
}

/// The exposure of each golden, all of which must be whole and match their records.
fn exposures(project: &Project, count: usize) -> std::collections::BTreeSet<String> {
    project.run("test --backend cpu --out whole");
    let record = |index| Golden::read(&project.path(&format!("goldens/{index}.png"))).unwrap().unwrap().record.unwrap();
    (0..count).map(|index| record(index).settings["image.exposure"].clone()).collect()
}

fn killing_bless_leaves_every_golden_whole() {
    const COUNT: usize = 40;
    let project = Project::with_balls(COUNT);
    let mut cut_short = 0;
    project.run("bless --exposure 0");
    for round in 1..=12 {
        let mut bless = project.start(&format!("bless --exposure -0.{round}5"));
        let mut lines = BufReader::new(bless.stderr.take().unwrap()).lines();
        lines.next().unwrap().unwrap();
        std::thread::sleep(std::time::Duration::from_micros(170 * round));
        bless.kill().unwrap();
        bless.wait().unwrap();
        cut_short += usize::from(exposures(&project, COUNT).len() > 1);
    }
    assert!(cut_short > 0);
    project.write("goldens/.diptych-killed.tmp", "");
    project.run("bless");
    assert_eq!(std::fs::read_dir(project.path("goldens")).unwrap().count(), COUNT);
}

fn runs_at_once_do_not_corrupt_each_other() {
    const COUNT: usize = 30;
    let project = Project::with_balls(COUNT);
    let at_once =
        |status, lines: [&str; 2]| lines.map(|line| project.start(line)).map(|run| Run::finish(run, status, ""));
    at_once(0, ["bless --exposure 1", "bless --exposure 2"]);
    assert!(exposures(&project, COUNT).iter().all(|stops| ["1", "2"].contains(&stops.as_str())));

    at_once(1, ["test --backend cpu --exposure -1", "test --backend cpu --exposure -2"]);
    project.expect(1, "report diptych-out --out merged").says(&["30 failed"]);
    let drawn = |index| Golden::read(&project.path(&format!("diptych-out/{index}.actual.png"))).unwrap().unwrap();
    assert!((1..COUNT).all(|index| drawn(index).picture == drawn(0).picture));
}

fn a_filter_that_selects_nothing_of_a_run_is_an_error() {
    let project = changed(1);
    project.expect(1, "test --backend cpu");
    project.expect(2, "bless --from diptych-out --filter absent").says(&["no case"]);
}
