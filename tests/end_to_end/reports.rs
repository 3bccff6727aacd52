//! The reports of a run, and their merging.

use serde_json::json;

use crate::project::Project;

crate::tests! {
    Nothing four_shards_merged_equal_one_run,
    Nothing one_suite_from_two_machines_keeps_both_results,
    Nothing a_hostile_name_stays_text_in_xml_and_markdown,
    Nothing shards_of_different_runs_are_not_merged,
    Nothing junit_has_what_jenkins_and_gitlab_read,
    Nothing shards_under_different_projects_are_not_merged,
}

const HOSTILE: &str = "<b>&\"</script>`*]]>";

fn four_shards_merged_equal_one_run() {
    let project = Project::with_balls(9);
    project.run("bless");
    project.replace("2.scene.toml", "= 2", "= 3");
    project.replace("7.scene.toml", "sphere", "box");
    project.write("deep/new.scene.toml", crate::project::BALL);
    project.expect(1, "test --backend cpu --out whole");
    for shard in 1..=4 {
        project.start(&format!("test --backend cpu --shard {shard}/4 --out {shard}")).wait_with_output().unwrap();
    }
    project.expect(2, "report 1 2 4 --out merged").says(&["shard 3/4"]);
    project.expect(1, "report 3 1 4 2 --out merged").says(&["7 passed, 3 failed"]);
    let files = |folder: &str| {
        let entries = walkdir::WalkDir::new(project.path(folder)).sort_by_file_name().into_iter().map(Result::unwrap);
        // The others hold times.
        let is_steady = |name: &str| !name.starts_with('.') && name != "junit.xml";
        let entries = entries.filter(|entry| is_steady(entry.file_name().to_str().unwrap()));
        Vec::from_iter(entries.map(|entry| std::fs::read(entry.path()).ok()))
    };
    assert!(files("whole") == files("merged"));
    assert_eq!(project.text("merged/junit.xml").matches("<testcase").count(), 10);
}

fn one_suite_from_two_machines_keeps_both_results() {
    let project = Project::with_balls(1);
    project.run("bless");
    project.run("test --backend cpu --out linux");
    project.expect(1, "test --backend cpu --exposure 1 --out mac");
    project.expect(1, "report linux mac").says(&["FAILED  0.scene.toml (mac)", "1 passed, 1 failed"]);
}

/// A failure on a material with a hostile name, after a case that passes.
fn hostile_run() -> Project {
    let project = Project::still_life();
    project.write("0.scene.toml", crate::project::BALL);
    project.replace("still_life.gltf", r#""steel""#, &json!(HOSTILE).to_string());
    project.run("bless");
    project.replace("still_life.gltf", r#""roughnessFactor": 0.3"#, r#""roughnessFactor": 0.6"#);
    project.expect(1, "test --backend cpu");
    project
}

fn a_hostile_name_stays_text_in_xml_and_markdown() {
    let project = hostile_run();
    let xml = project.text("diptych-out/junit.xml");
    let mut texts = String::new();
    let document = roxmltree::Document::parse(&xml).unwrap();
    texts.extend(document.descendants().filter(|node| node.has_tag_name("failure")).filter_map(|node| node.text()));
    assert!(texts.contains(&format!("material {HOSTILE}")), "{xml}");
    assert_eq!(document.descendants().filter(|node| node.has_tag_name("testcase")).count(), 2);

    let markdown = project.text("diptych-out/summary.md");
    let mut shown = String::new();
    for event in pulldown_cmark::Parser::new(&markdown) {
        match event {
            pulldown_cmark::Event::Text(text) => shown += &text,
            pulldown_cmark::Event::InlineHtml(tag) => assert!(["<code>", "</code>"].contains(&&*tag), "{markdown}"),
            _ => {}
        }
    }
    assert!(shown.contains(&format!("material {HOSTILE}")), "{markdown}");
}

fn shards_of_different_runs_are_not_merged() {
    let project = Project::with_balls(4);
    project.run("bless");
    project.run("test --backend cpu --shard 1/2 --out 1");
    for flags in ["--filter 1", "0.scene.toml 1.scene.toml", "--set image.time=0"] {
        project.run(&format!("test --backend cpu --shard 2/2 --out 2 {flags}"));
        project.expect(2, "report 1 2").says(&["is not among the folders", "another suite"]);
    }
    project.run("test --backend cpu --shard 2/2 --out 2");
    project.expect(2, "report 1 2 1").says(&["shard 2/2"]);
    project.run("report 1 2 --out 1").says(&["4 passed"]);

    project.replace("1.scene.toml", "= 2", "= 3");
    project.expect(1, "test --backend cpu --shard 2/2 --out 3");
    project.run("test --backend cpu --shard 1/2 --out 4");
    project.expect(2, "report 2 4");
}

fn junit_has_what_jenkins_and_gitlab_read() {
    let scene = format!("{}[[emitter]]\n[[variant]]\nname = 'v'", crate::project::BALL);
    let project = Project::with_scene(&scene);
    project.run("bless");
    project.expect(1, "test --backend cpu --exposure 1 --filter @v").says(&["1 warning"]);
    assert!(project.text("diptych-out/summary.md").contains("it starts at time 0"));
    let xml = project.text("diptych-out/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let node = |name: &str| document.descendants().find(|node| node.has_tag_name(name)).unwrap();
    assert_eq!(node("testcase").attribute("file"), Some("a.scene.toml"));
    assert!(node("testcase").attribute("time").unwrap().parse::<f64>().is_ok());
    assert!(node("system-out").text().unwrap().starts_with("[[ATTACHMENT|diptych-out/a@v.diff.png]]"));
    assert!(node("system-err").text().unwrap().contains("it starts at time 0"));

    project.run("test --backend cpu --shard 3/3");
    assert!(["<testcase", "<skipped"].iter().all(|tag| project.text("diptych-out/junit.xml").contains(tag)));
}

fn shards_under_different_projects_are_not_merged() {
    let project = Project::with_balls(2);
    for (index, exposure) in [(1, 0), (2, 1)] {
        project.write("diptych.toml", format!("image.exposure = {exposure}"));
        project.expect(1, &format!("test --backend cpu --shard {index}/2 --out {index}"));
    }
    project.expect(2, "report 1 2").says(&["another suite"]);
}
