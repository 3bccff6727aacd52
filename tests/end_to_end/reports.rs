//! The reports of a run, their merging, and the page in a browser.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::project::{Project, word};

crate::tests! {
    Nothing four_shards_merged_equal_one_run,
    Nothing one_suite_from_two_machines_keeps_both_results,
    Nothing a_hostile_name_stays_text_in_xml_and_markdown,
    Browser the_page_shows_a_failure_in_every_way,
    Browser the_page_holds_a_thousand_cases,
    Nothing shards_of_different_runs_are_not_merged,
    Nothing junit_has_what_jenkins_and_gitlab_read,
    Nothing shards_under_different_projects_are_not_merged,
}

pub const BROWSER: &str = "chromium";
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

/// Opens the page from disk with a function of `page_checks.js` run on it, and gives what that returns.
fn in_browser(project: &Project, check: &str) -> Value {
    let page = project.text("diptych-out/index.html");
    let checks = include_str!("page_checks.js");
    project.write("diptych-out/checked.html", format!("{page}<script>{checks}\nconclude({check});</script>"));
    let [profile, page] = ["profile", "diptych-out/checked.html"].map(|name| word(&project.path(name)));
    let flags = "--headless --no-sandbox --disable-gpu --enable-logging=stderr --window-size=1400,900";
    let offline = "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND'";
    let mut browser = project.command(BROWSER, &format!("{flags} {offline} --user-data-dir={profile} {page}"));
    let mut browser = browser.spawn().unwrap();
    let log = BufReader::new(browser.stderr.take().unwrap());
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        sender.send(log.lines().map_while(Result::ok).find_map(|line| Some(line.split("@@").nth(1)?.to_owned())))
    });
    let found = receiver.recv_timeout(std::time::Duration::from_secs(120));
    browser.kill().unwrap();
    browser.wait().unwrap();
    serde_json::from_str(&found.unwrap().expect("the page gave no answer")).unwrap()
}

fn the_page_shows_a_failure_in_every_way() {
    let project = hostile_run();
    let report: Value = serde_json::from_slice(&project.read("diptych-out/report.json")).unwrap();
    let [x, y]: [u32; 2] = serde_json::from_value(report["cases"][1]["verdict"]["worst"].clone()).unwrap();
    let values = |file: &str| {
        image::open(project.path(file)).unwrap().into_rgba8().get_pixel(x, y).0.map(|value| value.to_string()).join(" ")
    };
    let found = in_browser(&project, "everyWay");
    assert_eq!(found["titles"], json!(["a.scene.toml", "0.scene.toml", "a.scene.toml"]), "{found:#}");
    assert!(found["facts"].as_str().unwrap().contains(&format!("material {HOSTILE}")));
    let readout =
        format!("{x},{y}    golden {}    actual {}", values("goldens/a.png"), values("diptych-out/a.actual.png"));
    assert!(found["readout"].as_str().unwrap().starts_with(&readout), "{found:#}");
    assert_eq!([&found["bold"], &found["requests"], &found["distinctViews"], &found["filtered"]], [0, 0, 7, 1]);
}

fn the_page_holds_a_thousand_cases() {
    let project = Project::with_scene(&format!(
        "image = {{ size = [80, 80], samples = 1 }}\nenvironment.file = 'sky.hdr'\n{}",
        String::from_iter((1..1000).map(|index| format!("[[variant]]\nname = '{index:03}'\n")))
    ));
    project.copy_asset("sky.hdr");
    project.run("bless");
    project.expect(1, "test --backend cpu --exposure 1");
    assert!(project.path("diptych-out/a@999.actual.png.js").exists(), "every picture is in the page itself");
    assert_eq!(in_browser(&project, "lastCase"), json!({ "rows": 1000, "title": "a.scene.toml@999", "width": 80 }));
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
