//! `diff`, on files and on folders.

use serde_json::json;

#[cfg(unix)]
use crate::image_files::png;
use crate::project::{BALL, Project};

crate::tests! {
    Nothing diff_compares_files_and_folders,
    Nothing images_of_other_formats_match_only_by_their_bytes,
    #[cfg(unix)]
    Nothing links_are_followed_without_looping,
    #[cfg(unix)]
    Nothing links_lead_neither_outside_the_root_nor_on_for_ever,
}

fn diff_compares_files_and_folders() {
    let project = Project::with_scene(BALL);
    for (output, flags) in
        [("x/a.png", ""), ("y/a.png", ""), ("a.tga", ""), ("b.png", "--exposure 1"), ("c.png", "--size 8x8")]
    {
        project.run(&format!("render a.scene.toml --backend cpu -o {output} {flags}"));
    }
    assert_eq!(project.json("diff x/a.png a.tga")["differing"], 0);
    assert!(
        project.expect(1, "diff x/a.png b.png --tolerance parity --json").json()["over_one"].as_u64().unwrap() > 100
    );
    project.expect(1, "diff b.png c.png").says(&["32x32 against 8x8"]);
    project.run("diff x y");
    project.write("y/more/b.png", project.read("b.png"));
    project.expect(1, "diff x y").says(&["x/more/b.png is missing"]);
    project.expect(2, "diff b.png absent.png").says(&["absent.png"]);
}

fn images_of_other_formats_match_only_by_their_bytes() {
    let project = Project::new();
    let names = ["a.gif", "b.BMP", "c.tiff", "d.avif", "e.ktx"];
    for name in names.iter().chain(&["notes.txt"]) {
        project.write(&format!("x/{name}"), "one");
        project.write(&format!("y/{name}"), "one");
    }
    let run = project.run("diff x y --json --out out");
    assert_eq!(run.says(&["5 of 5 pairs pass", "not compared: notes.txt"]).json()["skipped"], json!(["notes.txt"]));
    names.iter().for_each(|name| project.write(&format!("y/{name}"), "two"));
    project.expect(2, "diff x y").says(&names).says(&["the .gif format is not supported", "0 of 5 pairs pass"]);

    // What a renderer leaves when it crashes is no picture, even twice.
    project.write("empty.png", "");
    project.expect(2, "diff empty.png empty.png").says(&["empty.png: not an image"]);
}

#[cfg(unix)]
fn links_are_followed_without_looping() {
    let project = Project::new();
    for side in ["x", "y"] {
        project.write(&format!("{side}-frames/a.png"), png(10, &[]));
        project.link(&format!("{side}/frames"), &format!("../{side}-frames"));
        project.link(&format!("{side}/b.png"), "frames/a.png");
        for (name, target) in [("here", "."), ("up", ".."), ("nowhere", "absent"), ("knot", "knot")] {
            project.link(&format!("{side}/{name}"), target);
        }
    }
    assert_eq!(project.json("diff x y")["skipped"], json!(["here", "knot", "nowhere", "up"]));
    project.write("y-frames/a.png", png(20, &[]));
    project.expect(1, "diff x y").says(&["y/frames/a.png differ", "y/b.png differ", "0 of 2 pairs pass"]);
    ["x/lost.png", "y/lost.png"].iter().for_each(|name| project.link(name, "absent.png"));
    project.expect(2, "diff x y").says(&["x/lost.png: cannot be read"]);
}

#[cfg(unix)]
fn links_lead_neither_outside_the_root_nor_on_for_ever() {
    let project = Project::new();
    project.write("private/secret.png", png(10, &[]));
    project.write("root/y/a.png", png(10, &[]));
    project.link("root/x/leak", "../../private");
    let run = project.expect(2, "diff root/x root/y --asset-root root");
    assert!(!run.says(&["root/x/leak", "outside"]).stderr.contains("secret"));

    for depth in 0..30 {
        ["left", "right"]
            .iter()
            .for_each(|name| project.link(&format!("{depth}/{name}"), &format!("../{}", depth + 1)));
    }
    project.write("30/a.png", png(10, &[]));
    project.run("diff 0 0").says(&["2 of 2 pairs pass"]);
}
