//! Several cases at once.

use crate::project::{BALL, Project};

crate::tests! {
    Nothing the_number_of_threads_changes_no_golden_and_no_message,
    Nothing a_case_that_outgrows_its_share_of_memory_is_drawn_alone,
    Nothing many_cases_that_end_at_once_are_all_reported,
}

fn the_number_of_threads_changes_no_golden_and_no_message() {
    let [one, many] = ["--threads 1", ""].map(|threads| {
        let project = Project::with_balls(90);
        // The first is the slowest, and there are more than may wait for it.
        project.replace("0.scene.toml", "32, 32", "1500, 1500");
        let blessed = project.run(&format!("bless {threads}")).stderr;
        project.replace("11.scene.toml", "= 2", "= 3");
        project.write("12.scene.toml", "nonsense");
        let tested = project.expect(2, &format!("test --backend cpu {threads}")).stderr;
        let goldens = ["0", "11", "89"].map(|name| project.read(&format!("goldens/{name}.png")));
        (blessed, tested.split_once('\n').unwrap().1.to_owned(), goldens)
    });
    assert!(one.1.contains("88 passed, 1 failed, 1 error"), "{}", one.1);
    assert!(one == many, "{}\n{}", one.1, many.1);
}

fn a_case_that_outgrows_its_share_of_memory_is_drawn_alone() {
    let project = Project::with_balls(3);
    // Shadow maps are counted whole, but hardly any of their pages are touched.
    project.write("1.scene.toml", format!("shadows.map_size = 8192\n{BALL}"));
    project.expect(2, "bless 1.scene.toml --max-memory 512MiB").says(&["past its budget"]);
    project.run("bless").says(&["3 goldens written"]);
    project.run("test --backend cpu").says(&["3 passed"]);
}

fn many_cases_that_end_at_once_are_all_reported() {
    let project = Project::with_balls(0);
    (0..150).for_each(|index| project.write(&format!("{index}.scene.toml"), "nonsense"));
    (0..10).for_each(|_| _ = project.expect(2, "test --backend cpu").says(&["150 errors"]));
}
