//! The report's page in Chromium and Firefox. `tests/browser` drives them.

use std::path::Path;

use crate::project::{Project, Run, word};
use crate::review::{Server, changed};
use crate::shoe::{roughness, shoe_with};

crate::tests! {
    Browser a_review_can_be_finished_in_it,
    Browser a_thousand_failures_of_one_cause_are_one_group,
    BrowserAndGpu a_failure_of_the_gpu_alone_cannot_be_accepted,
    Browser a_served_page_writes_the_goldens,
}

const SIZE: &str = "image.size = [160, 120]\n";
const BALL: &str = "light = [{ intensity = 2 }]\n[[object]]\nshape = 'sphere'\n";
const HERO: &str = "assets/characters/heroes/knight_in_heavy_armour.scene.toml";
const TWO: &str = "[[object]]\nshape = 'sphere'\nmaterial = { base_color = [0.5, 0.5, 0.5], unlit = true }\n\
    [[object]]\nshape = 'box'\nscale = 0.1\nposition = [1.3, 0, 0]\nmaterial = { base_color = [1, 0, 0], unlit = true }";
const RINGS: &str = "fn ring(radius: f32) -> f32 { return fract(radius * 8); }\n\
    @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {\n\
    let radius = distance(uv, vec2f(0.5));\nreturn vec4f(ring(radius), uv, 1);\n}\n\
    fn test_dark() -> bool { return ring(0) == 0; }";

pub fn has_tools() -> bool {
    let driver = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/node_modules/puppeteer-core");
    [driver, "/usr/bin/chromium", "/usr/bin/firefox-esr"].iter().all(|path| Path::new(path).exists())
}

fn in_browsers(project: &Project, check: &str) -> Run {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser/checks.mjs");
    Run::finish(project.command("node", &format!("{} {check}", word(&script))).spawn().unwrap(), 0, check)
}

/// Blessed, and then changed so that each case fails in a way of its own.
fn mixed_failures() -> Project {
    let shoe = |rough: f64| {
        shoe_with(|gltf| {
            gltf.json["materials"][0]["name"] = "<b>&\"</script>".into();
            *roughness(gltf, 0) = rough.into();
        })
    };
    let project = shoe(0.4).project();
    let rule = "[[compare]]\ncases = ['m.gltf']\nbudget = { mean = 0.0001, patch = 0.9, outline = 0.1 }";
    project.write("diptych.toml", format!("models = ['*.gltf']\nshaders = ['*.wgsl']\n{SIZE}{rule}"));
    ["fine", "old", "resized"].iter().for_each(|name| project.write(&format!("{name}.scene.toml"), BALL));
    project.write("hdr.scene.toml", format!("image.display = 'pq'\n{BALL}"));
    project.write(HERO, format!("{BALL}[[variant]]\nname = 'night'\nexposure = -2"));
    project.write("two.scene.toml", TWO);
    project.write("rings.wgsl", RINGS);
    project.run("bless");

    shoe(1.0).write(&project);
    project.write("new.scene.toml", BALL);
    project.write("resized.scene.toml", format!("image.size = [120, 160]\n{BALL}"));
    project.replace("hdr.scene.toml", "= 2", "= 9");
    project.replace(HERO, "-2", "-1");
    project.replace("two.scene.toml", "0.5, 0.5, 0.5", "0.53, 0.53, 0.53");
    project.replace("two.scene.toml", "[1, 0, 0]", "[0, 1, 0]");
    project.replace("rings.wgsl", "* 8", "* 7");
    let [old, other] = ["old", "two"].map(|name| golden::Golden::read(&project.path(&format!("goldens/{name}.png"))));
    let mut record = old.unwrap().unwrap().record.unwrap();
    record.revision = 1;
    golden::Golden::write(&project.path("goldens/old.png"), &other.unwrap().unwrap().picture, &record).unwrap();
    project
}

/// The readout of the first pixel that differs most, by brute force.
fn worst_readout(project: &Project) -> String {
    let [old, new] = ["goldens/two.png", "diptych-out/two.actual.png"]
        .map(|file| image::open(project.path(file)).unwrap().into_rgba8());
    let gap = |x, y| (0..4).map(|channel| old[(x, y)][channel].abs_diff(new[(x, y)][channel])).max().unwrap();
    let (x, y, _) = old.enumerate_pixels().min_by_key(|&(x, y, _)| 255 - gap(x, y)).unwrap();
    assert!(gap(x, y) > 200);
    let [old, new] = [&old, &new].map(|image| image[(x, y)].0).map(|[r, g, b, a]| format!("R {r} G {g} B {b} A {a}"));
    format!("{x},{y}|golden: {old}|actual: {new}")
}

fn a_review_can_be_finished_in_it() {
    let project = mixed_failures();
    project.replace("rings.wgsl", "* 7", "* 6");
    project.expect(1, "test --backend cpu --out other");
    project.replace("rings.wgsl", "* 6", "* 7");
    project.expect(1, "test --backend cpu --truth");
    let run = in_browsers(&project, &format!("review '{}' other/index.html", worst_readout(&project)));
    let commands = Vec::from_iter(run.stdout.lines());
    assert_eq!(commands, [commands[0]; 2]);
    let done = project.expect(1, &format!("{} --json", commands[0].strip_prefix("diptych ").unwrap())).json();
    assert_eq!([&done["accepted"][0], &done["rejected"][0]], ["rings.wgsl", "old.scene.toml"]);
    project.run("test --backend cpu rings.wgsl");
}

fn a_thousand_failures_of_one_cause_are_one_group() {
    let variant = |index| format!("[[variant]]\nname = '{index:03}'\nexposure = {}\n", f64::from(index) / -250.0);
    let scene = "image = { size = [80, 80], samples = 1 }\nenvironment.file = 'sky.hdr'\n";
    let project = Project::with_scene(&format!("{scene}{}", String::from_iter((1..1000).map(variant))));
    project.copy_asset("sky.hdr");
    project.run("bless");
    project.replace("a.scene.toml", "environment.file", "environment.intensity = 2\nenvironment.file");
    project.expect(1, "test --backend cpu");
    assert!(project.path("diptych-out/a@999.actual.png.js").exists(), "every picture is in the page itself");
    let command = in_browsers(&project, "thousand").stdout;
    project.expect(1, &command.lines().next().unwrap()["diptych ".len()..]).says(&["999 accepted, 1 rejected, 0 left"]);
}

fn a_failure_of_the_gpu_alone_cannot_be_accepted() {
    let board = "[[object]]\nshape = 'box'\nmaterial = { base_color_texture = 'tiles.png', unlit = true }";
    let project = Project::with_scene(&format!("image.sampler = 'hardware'\n{SIZE}{board}"));
    project.copy_asset("tiles.png");
    project.run("bless");
    project.expect(1, "test --backend both --gpu-tolerance exact");
    in_browsers(&project, "gpu");
}

fn a_served_page_writes_the_goldens() {
    let project = changed(3);
    project.expect(1, "test --backend cpu");
    project.replace("2.scene.toml", "= 3", "= 4");
    let server = Server::start(&project);
    in_browsers(&project, &format!("served http://{}/{}/", server.host, server.token));
    assert!(server.ending().contains("1 accepted, 1 rejected, 1 left"));
    assert!(project.path("diptych-out/1.rejected.png").exists());
    assert_eq!(project.expect(1, "test --backend cpu --json").column("status"), ["passed", "failed", "failed"]);
}
