//! `diff`, on files and on folders.

use crate::project::{BALL, Project};

crate::tests! {
    Nothing diff_compares_files_and_folders,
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
