//! The assertion and the harness. They read the environment, so this binary runs itself as the user's test.

use std::process::ExitCode;

use diptych::{Picture, Pixels, Tolerance};

use crate::project::{Project, Run};

crate::tests! {
    Nothing the_assertion_fails_without_a_golden_and_blesses_only_when_told,
    Nothing the_failures_of_a_png_and_an_exr_keep_their_own_pictures,
    Nothing the_harness_makes_each_case_a_test,
    Nothing the_harness_blesses_when_told_and_advises_no_binary,
    #[cfg(target_os = "linux")]
    Nothing one_cpu_test_loads_no_driver,
    Nothing the_harness_s_partitions_leave_reports_that_merge,
    Nothing the_harness_fails_when_it_cannot_run_the_test_that_is_asked_for,
}

const ROLE: &str = "DIPTYCH_TEST_ROLE";
const PANIC: i32 = 101;

/// Runs the harness, or asserts a picture with the red that the role names: of floats for 0.
pub fn play_role() -> Option<ExitCode> {
    let Ok(red) = std::env::var(ROLE).ok()?.parse() else { return Some(diptych::harness(["."])) };
    let picture = Picture::from_rgba8([40, 40], &[red, 100, 100, 255].repeat(1600));
    match red {
        0 => diptych::assert_golden(
            &Picture::new([1, 1], Pixels::Floats(vec![[0.5; 4]])),
            "goldens/menu.exr",
            Tolerance::Exact,
        ),
        _ => diptych::assert_golden(&picture, "goldens/menu.png", Tolerance::Driver),
    }
    Some(ExitCode::SUCCESS)
}

#[track_caller]
fn play(project: &Project, status: i32, variables: &[(&str, &str)], arguments: &str) -> Run {
    let mut command = project.command(std::env::current_exe().unwrap(), arguments);
    Run::finish(command.envs(variables.iter().copied()).spawn().unwrap(), status, arguments)
}

fn the_assertion_fails_without_a_golden_and_blesses_only_when_told() {
    let project = Project::new();
    play(&project, PANIC, &[(ROLE, "100")], "").says(&["no golden", "DIPTYCH_BLESS=1", "rust_tests.rs"]);
    assert!(!project.path("goldens").exists());
    play(&project, 0, &[(ROLE, "100"), ("DIPTYCH_BLESS", "1")], "");
    play(&project, 0, &[(ROLE, "101")], "");
    play(&project, PANIC, &[(ROLE, "104")], "").says(&["has shifted", "menu.diff.png"]);
    assert!(project.path("diptych-out/goldens/menu.actual.png").exists());
}

fn the_failures_of_a_png_and_an_exr_keep_their_own_pictures() {
    let project = Project::new();
    for red in ["100", "0", "100"] {
        play(&project, PANIC, &[(ROLE, red)], "");
    }
    assert!(
        ["menu.actual.png", "menu.exr.actual.exr"]
            .iter()
            .all(|name| project.path("diptych-out/goldens").join(name).exists())
    );
}

fn the_harness_blesses_when_told_and_advises_no_binary() {
    let project = Project::with_balls(2);
    let variables = [(ROLE, "harness"), ("DIPTYCH_BACKEND", "cpu"), ("DIPTYCH_BLESS", "1")];
    for filter in ["", "1.scene"] {
        let failed = play(&project, PANIC, &variables[..2], "");
        assert!(!failed.prints(&["DIPTYCH_BLESS=1"]).stdout.contains("diptych "), "{}", failed.stdout);
        play(&project, 0, &variables, filter);
        project.run("test --backend cpu");
        project.write("1.scene.toml", project.text("1.scene.toml").replace("intensity = ", "intensity = 1"));
    }
    project.write("0.scene.toml", "image.size = [8, 8]");
    play(&project, PANIC, &variables, "").prints(&["allow_blank"]);
}

#[cfg(target_os = "linux")]
fn one_cpu_test_loads_no_driver() {
    let project = Project::with_balls(1);
    project.run("bless");
    let variables = [(ROLE, "harness"), ("LD_DEBUG", "libs")];
    assert!(
        !play(&project, 0, &variables, "--exact cpu::0.scene.toml").prints(&["1 passed"]).stderr.contains("libvulkan")
    );
    assert_eq!(play(&project, 0, &variables, "--list").stderr.contains("libvulkan"), cfg!(feature = "gpu"));
}

fn the_harness_makes_each_case_a_test() {
    let project = Project::with_balls(2);
    let variables = [(ROLE, "harness"), ("DIPTYCH_BACKEND", "cpu")];
    project.run("bless");
    project.replace("1.scene.toml", "= 2", "= 3");
    play(&project, PANIC, &variables, "").prints(&["light.0.intensity was 2, is 3", "1 passed; 1 failed; 2 ignored"]);
    // This is how nextest lists tests, and runs one.
    let ignored = play(&project, 0, &variables, "--list --format terse --ignored").stdout;
    assert_eq!(ignored, "gpu::0.scene.toml: test\ngpu::1.scene.toml: test\n");
    play(&project, 0, &variables, "--exact cpu::0.scene.toml --nocapture").prints(&["1 passed"]);
    play(&Project::new(), PANIC, &variables, "").prints(&["no case was found"]);
}

fn the_harness_s_partitions_leave_reports_that_merge() {
    let project = Project::with_balls(3);
    project.run("bless");
    project.replace("1.scene.toml", "= 2", "= 3");
    let nextest = |status, run: &str, case: usize| {
        let variables =
            [(ROLE, "harness"), ("DIPTYCH_BACKEND", "cpu"), ("DIPTYCH_OUT", &run[..1]), ("NEXTEST_RUN_ID", run)];
        play(&project, status, &variables, &format!("--exact cpu::{case}.scene.toml --nocapture"));
    };
    nextest(0, "a", 0);
    nextest(PANIC, "a", 1);
    project.expect(2, "report a").says(&["cpu::2.scene.toml"]);
    nextest(0, "b", 2);
    project.expect(1, "report a b").says(&["2 passed, 1 failed"]);
    assert_eq!(project.json("bless --from diptych-out")["written"], 1);
    nextest(0, "a again", 0);
    project.expect(2, "report a b").says(&["cpu::1.scene.toml"]);
}

fn the_harness_fails_when_it_cannot_run_the_test_that_is_asked_for() {
    let project = Project::with_balls(2);
    project.run("bless");
    let variables = [(ROLE, "harness"), ("DIPTYCH_BACKEND", "cpu")];
    play(&project, 0, &variables, "--exact a_test_of_another_target");
    play(&project, PANIC, &variables, "--exact gpu::0.scene.toml").prints(&["cannot be run"]);
    project.remove("1.scene.toml");
    play(&project, PANIC, &variables, "--exact cpu::1.scene.toml").prints(&["is not there any more"]);
    play(&project, PANIC, &variables, "").prints(&["cpu::goldens/1.png", "1 passed; 1 failed"]);
    project.write("diptych.toml", "nonsense");
    play(&project, PANIC, &variables, "--exact cpu::0.scene.toml").prints(&["diptych.toml:1"]);
    project.expect(2, "report diptych-out --out merged").says(&["1 error"]);
}
