//! A run changes only the files that are its own.

use crate::project::{BALL, Project};

crate::tests! {
    Nothing a_pointer_in_place_of_a_golden_is_never_overwritten,
    Nothing no_picture_is_saved_over_a_golden,
}

fn a_pointer_in_place_of_a_golden_is_never_overwritten() {
    const POINTER: &str = "version https://git-lfs.github.com/spec/v1\n";
    let project = Project::with_scene(BALL);
    project.expect(1, "test --backend cpu --out earlier");
    project.write("goldens/a.png", POINTER);
    assert!(
        project.expect(2, "test --backend cpu --json").says(&["git lfs pull"]).json()["cases"][0]["next"].is_null()
    );
    for line in ["bless", "bless --from earlier", "render a.scene.toml --backend cpu -o goldens/a.png"] {
        project.expect(2, line).says(&["goldens/a.png"]);
    }
    assert_eq!(project.text("goldens/a.png"), POINTER);
}

fn no_picture_is_saved_over_a_golden() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    let golden = project.read("goldens/a.png");
    project.render("a.scene.toml");
    for line in ["render a.scene.toml --backend cpu", "diff out.png out.png"] {
        project.expect(2, &format!("{line} -o goldens/a.png")).says(&["goldens/a.png", "it is a golden"]);
    }
    assert!(project.read("goldens/a.png") == golden);
}
