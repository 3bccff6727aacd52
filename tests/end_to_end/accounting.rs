//! A run accounts for every case and golden that it finds, and says so truly.

use serde_json::json;

use crate::fixture::Gltf;
use crate::project::{BALL, Project};

crate::tests! {
    Nothing a_golden_whose_case_is_gone_fails_until_it_is_pruned,
    Nothing whatever_was_blessed_by_name_stays_a_case,
    #[cfg(unix)]
    Nothing links_are_followed_once_and_never_out_of_the_checkout,
    Nothing a_project_counts_in_any_letter_case_and_its_idle_patterns_are_named,
    Nothing an_early_error_leaves_no_green_report,
    #[cfg(target_os = "linux")]
    Nothing output_that_cannot_be_written_is_an_error,
    Nothing an_orphan_fails_whatever_its_name_resembles,
}

const TEST: &str = "test --backend cpu --json";

fn with_models(names: &[&str]) -> Project {
    let project = Project::new();
    let mut gltf = Gltf::quad();
    gltf.material()["pbrMetallicRoughness"] = json!({});
    gltf.json["images"] = json!([]);
    gltf.json["textures"] = json!([]);
    names.iter().for_each(|name| project.write(name, gltf.glb()));
    project
}

fn a_golden_whose_case_is_gone_fails_until_it_is_pruned() {
    let project = with_models(&["m.glb"]);
    project.write("diptych.toml", "models = ['*.glb']\nimage.size = [16, 16]");
    project.write("a.scene.toml", format!("{BALL}[[variant]]\nname = 'old'"));
    project.write("deep/b.scene.toml", BALL);
    project.run("bless");
    project.write("a.scene.toml", BALL);
    project.remove("deep/b.scene.toml");
    project.replace("diptych.toml", "'*.glb'", "'*.glb', '!m.glb'");
    let run = project.expect(1, TEST);
    run.says(&["deep/b.scene.toml is gone", "has no variant \"old\"", "diptych.toml excludes m.glb"]);
    assert_eq!(run.column("status"), ["passed", "orphaned", "orphaned", "orphaned"]);
    assert_eq!(project.text("diptych-out/junit.xml").matches("<failure").count(), 3);
    assert_eq!(
        project.expect(1, &format!("{TEST} a.scene.toml")).column("name"),
        ["a.scene.toml", "goldens/a@old.png"]
    );
    let in_shard = |shard| project.expect(1, &format!("{TEST} --shard {shard}/2")).json()["failed"].as_u64().unwrap();
    assert_eq!(in_shard(1) + in_shard(2), 3);
    project.run(&format!("{TEST} --filter a.scene"));

    project.obey(&run.json()["cases"][1]["next"]);
    project.obey(&run.json()["cases"][2]["next"]);
    assert_eq!(project.run(TEST).json()["excluded_models"], json!(["m.glb"]));
}

fn whatever_was_blessed_by_name_stays_a_case() {
    let project = with_models(&["m.glb", "n.glb", "never.glb"]);
    project.write("diptych.toml", "image.size = [16, 16]\n[[variant]]\nname = 'v'\nview = 'normal'");
    project.write("plain.toml", BALL);
    project.run("bless m.glb@v n.glb plain.toml@");
    let run = project.run(TEST);
    assert_eq!(run.column("name"), ["m.glb@v", "n.glb", "n.glb@v", "plain.toml"]);
    assert_eq!(run.json()["uncovered_models"], json!(["never.glb"]));
    project.remove("goldens/plain.png");
    assert_eq!(project.expect(1, TEST).column("status"), ["passed", "passed", "passed", "missing"]);

    let project = with_models(&["m.glb", "deep/n.glb"]);
    project.run("bless m.glb deep/n.glb --size 16x16");
    project.remove("deep/goldens/n.glb.png");
    assert_eq!(project.expect(1, TEST).column("status"), ["missing", "passed"]);
    project.remove("deep/n.glb");
    project.run(TEST);
    project.strip("goldens/m.glb.png");
    project.remove("m.glb");
    assert_eq!(project.expect(1, TEST).column("status"), ["orphaned"]);
}

#[cfg(unix)]
fn links_are_followed_once_and_never_out_of_the_checkout() {
    let project = Project::new();
    for scene in ["repo/scenes/a", "repo/.store/b", "repo/other/c", "outside/d"] {
        project.write(&format!("{scene}.scene.toml"), BALL);
    }
    project.write("repo/.git/HEAD", "");
    project.write("build/cache.o", "");
    for (link, target) in
        [("b", "../.store"), ("c", "../other"), ("again", "c"), ("up", ".."), ("build", "../../build")]
    {
        project.link(&format!("repo/scenes/{link}"), target);
    }
    project.link("repo/other/back", "../scenes");
    assert_eq!(project.run("bless repo/scenes --json").column("status"), ["created"; 3]);

    project.link("repo/scenes/d", "../../outside");
    let run = project.expect(2, &format!("{TEST} repo/scenes"));
    assert_eq!([&run.says(&["repo/scenes/d", "--asset-root"]).json()["passed"], &run.json()["errors"]], [3, 1]);
    project.expect(2, "bless repo/scenes");
    assert!(!project.path("outside/goldens").exists());
    assert_eq!(project.json("bless repo/scenes --asset-root .")["written"], 1);
}

fn a_project_counts_in_any_letter_case_and_its_idle_patterns_are_named() {
    let project = with_models(&["Assets/Props/Target/m.glb", "target/built.glb"]);
    project.run("init");
    project.replace("diptych.toml", "640, 360", "16, 16");
    std::fs::rename(project.path("diptych.toml"), project.path("Diptych.toml")).unwrap();
    assert_eq!(project.json("init")["written"], json!([]));
    let run = project.run("bless --json");
    assert_eq!(
        run.column("name"),
        ["Assets/Props/Target/m.glb", "Assets/Props/Target/m.glb@coverage", "scenes/first.scene.toml"]
    );
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);

    project.replace("Diptych.toml", "!target/**", "!**/target/**\", \"*.glb");
    assert_eq!(project.run(TEST).json()["passed"], 3);
    for report in ["junit.xml", "summary.md", "index.html", "report.json"] {
        assert!(project.text(&format!("diptych-out/{report}")).contains("no model matches"), "{report}");
    }
}

fn an_early_error_leaves_no_green_report() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    for line in [
        "test absent --out out",
        "test --size wide --out out",
        "test --asset-root absent --out=out",
        "test --simd mmx --backend cpu --out out",
        "report absent -o out",
        "diff absent.png goldens/a.png --out out",
    ] {
        project.run("test --backend cpu --out out");
        assert_eq!(project.expect(2, &format!("{line} --json")).json()["pass"], false, "{line}");
        let left = ["report.json", "junit.xml", "summary.md", "index.html"]
            .map(|file| project.path("out").join(file).exists());
        assert_eq!(left, [false; 4], "{line}");
    }
}

#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    for line in ["info", "wgsl", "completions bash", "--help", TEST] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let child = project.command(env!("CARGO_BIN_EXE_diptych"), line).stdout(full).spawn().unwrap();
        crate::project::Run::finish(child, 2, line).says(&["standard output: cannot be written"]);
    }
}

fn an_orphan_fails_whatever_its_name_resembles() {
    let variants = ["v1", "v10"].map(|name| format!("[[variant]]\nname = '{name}'\n"));
    let project = Project::with_scene(&format!("{BALL}{}", variants.concat()));
    project.write("b.diff.scene.toml", BALL);
    project.run("bless");
    project.edit_record("goldens/a@v10.png", |record| (record.revision, record.variant) = (1, None));
    project.write("a.scene.toml", format!("{BALL}{}", variants[0]));
    project.remove("b.diff.scene.toml");
    assert_eq!(project.expect(1, TEST).column("status"), ["passed", "passed", "orphaned", "orphaned"]);
    project.expect(1, "bless --from diptych-out").says(&["REFUSED   goldens/b.diff.png: no case owns it"]);
}
