//! What differs between systems: the spelling of paths and lines, open files, and consoles.

use std::fs::File;

use crate::project::{BALL, Project, Run, own_suite, word};

crate::tests! {
    Nothing a_case_has_one_name_however_its_path_is_spelt,
    Nothing a_golden_keeps_no_absolute_path,
    Nothing a_suite_on_another_drive_is_tested,
    Nothing line_endings_change_no_golden,
    Nothing a_golden_that_is_briefly_open_is_replaced,
    #[cfg(windows)]
    Nothing a_golden_that_is_held_stays_whole,
    Nothing a_printed_command_can_be_pasted,
    Nothing colours_go_only_where_they_are_wanted,
}

const SEPARATOR: char = std::path::MAIN_SEPARATOR;

fn a_case_has_one_name_however_its_path_is_spelt() {
    let project = Project::new();
    project.write("scenes/deep/a.scene.toml", BALL);
    project.run("bless");
    let absolute = project.path("scenes").join("deep");
    let spellings = [
        "scenes/deep".into(),
        format!("'.{SEPARATOR}scenes{SEPARATOR}deep{SEPARATOR}'"),
        word(&absolute),
        word(&absolute.join("a.scene.toml")),
        // On Windows, this starts with `\\?\`.
        word(&absolute.canonicalize().unwrap()),
    ];
    for spelling in spellings {
        let run = project.run(&format!("test --backend cpu --json {spelling}"));
        assert_eq!(run.column("name"), ["scenes/deep/a.scene.toml"], "{spelling}");
        assert_eq!(run.column("golden"), ["scenes/deep/goldens/a.png"], "{spelling}");
    }
}

fn a_golden_keeps_no_absolute_path() {
    let project = Project::new();
    project.write("scenes/a.scene.toml", BALL);
    project.write("skies/sky.hdr", std::fs::read(own_suite().join("assets/sky.hdr")).unwrap());
    project.run(&format!("bless --env {}", word(&project.path("skies").join("sky.hdr"))));
    let record = golden::Golden::read(&project.path("scenes/goldens/a.png")).unwrap().unwrap().record.unwrap();
    assert_eq!(record.overrides, [["environment.file", "\"../skies/sky.hdr\""]]);
    assert!(record.inputs.contains_key("../skies/sky.hdr"), "{:?}", record.inputs);
}

/// On Windows, the checkout and the temporary folder are often on different drives.
fn a_suite_on_another_drive_is_tested() {
    let scene = word(&own_suite().join("still_life.scene.toml"));
    let project = Project::new();
    let run = project.expect(1, &format!("test --backend cpu --json {scene}@night --exposure 3"));
    assert!(run.column("input")[0].ends_with("/tests/suite/still_life.scene.toml@night"), "{}", run.stdout);
    assert!(!run.stdout.contains('?'), "{}", run.stdout);
    assert!(
        project.path("diptych-out").join(run.json()["cases"][0]["checks"][0]["actual"].as_str().unwrap()).is_file()
    );
    project.run(&format!("test --backend cpu {scene}@night"));
}

fn line_endings_change_no_golden() {
    let project = Project::still_life();
    project.write("diptych.toml", "models = ['*.gltf']\nshaders = ['*.wgsl']\n[image]\nsize = [48, 32]\n");
    project.write("text.scene.toml", "[[text]]\ntext = '''\none\ntwo'''\nsize = 12\n");
    project.write(
        "a.wgsl",
        "@fragment\nfn main(@location(0) uv: vec2f) -> @location(0) vec4f {\n return vec4f(uv, 0, 1);\n}\n",
    );
    let count = project.json("bless")["cases"].as_array().unwrap().len();
    assert_eq!(count, 4);
    project.replace("still_life.gltf", ", \"", ",\n\"");
    for name in ["a.scene.toml", "still_life.gltf", "diptych.toml", "text.scene.toml", "a.wgsl"] {
        project.replace(name, "\n", "\r\n");
    }
    assert_eq!(project.run("bless --json").column("status"), vec!["unchanged"; count]);
}

fn changed_ball() -> (Project, Vec<u8>) {
    let project = Project::with_scene(BALL);
    project.run("bless");
    project.replace("a.scene.toml", "= 2", "= 3");
    let old = project.read("goldens/a.png");
    (project, old)
}

fn a_golden_that_is_briefly_open_is_replaced() {
    let (project, old) = changed_ball();
    let reader = File::open(project.path("goldens/a.png")).unwrap();
    let mut bless = project.start("bless");
    // Where it cannot be replaced at once, the new one waits beside it.
    while bless.try_wait().unwrap().is_none() && project.path("goldens").read_dir().unwrap().count() == 1 {
        std::thread::yield_now();
    }
    std::thread::sleep(std::time::Duration::from_millis(100));
    drop(reader);
    Run::finish(bless, 0, "bless");
    assert_ne!(project.read("goldens/a.png"), old);
}

/// As by an image viewer that lets nobody delete it.
#[cfg(windows)]
fn a_golden_that_is_held_stays_whole() {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ: u32 = 1;

    let (project, old) = changed_ball();
    let viewer = File::options().read(true).share_mode(SHARE_READ).open(project.path("goldens/a.png")).unwrap();
    project.expect(2, "bless").says(&["a.png", "another program has it open"]);
    assert_eq!(project.read("goldens/a.png"), old);
    assert_eq!(project.path("goldens").read_dir().unwrap().count(), 1);
    drop(viewer);
    project.run("bless");
}

fn a_printed_command_can_be_pasted() {
    let project = Project::new();
    project.write("tables & chairs/it's.scene.toml", BALL);
    let next = project.expect(1, "test --backend cpu --json").column("next").remove(0);
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_diptych")).canonicalize().unwrap();
    let script = next.replacen("diptych", &format!("\"{}\"", dunce::simplified(&binary).display()), 1);
    project.write("paste.cmd", script);
    let mut shell =
        if cfg!(windows) { project.command("cmd", "/c paste.cmd") } else { project.command("sh", "paste.cmd") };
    assert!(shell.output().unwrap().status.success(), "{next}");
    assert!(project.path("tables & chairs/goldens/it's.png").is_file());
}

fn colours_go_only_where_they_are_wanted() {
    let preview = |project: Project| {
        project.expect(1, "test --backend cpu");
        let review = project.start("review").wait_with_output().unwrap();
        String::from_utf8(review.stderr).unwrap()
    };
    assert!(!preview(changed_ball().0).contains('\x1b'));
    assert!(preview(changed_ball().0.with_variable("CLICOLOR_FORCE", "1")).contains("\x1b[38;2;"));
}
