//! Public models and awkward files, from the folder that `DIPTYCH_SHARED` names.

use std::path::{Path, PathBuf};

use crate::project::{Project, assert_alike, word};

crate::tests! {
    CorpusAndGpu every_model_is_identical_on_the_gpu,
    Corpus awkward_files_draw_like_their_plain_twins,
    Corpus broken_files_are_refused_with_their_cause,
    Corpus a_swap_of_driver_passes_and_each_regression_fails,
    Corpus flip_agrees_with_the_reference_implementation,
    Corpus files_from_bug_reports_draw_like_their_plain_twins,
}

pub fn shared(path: &str) -> PathBuf {
    std::path::absolute(Path::new(&std::env::var_os("DIPTYCH_SHARED").unwrap()).join(path)).unwrap()
}

pub fn entries(folder: &Path) -> Vec<(String, PathBuf)> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let entries: std::collections::BTreeMap<_, _> =
        paths.map(|path| (path.file_name().unwrap().to_str().unwrap().to_owned(), path)).collect();
    assert!(!entries.is_empty(), "{folder:?} is empty");
    entries.into_iter().collect()
}

/// The model or environment in a folder whose name starts so.
fn input(folder: &Path, prefix: &str) -> PathBuf {
    let is_input = |name: &str| {
        name.starts_with(prefix)
            && [".gltf", ".glb", ".vrm", ".hdr", ".exr"].iter().any(|suffix| name.ends_with(suffix))
    };
    entries(folder).into_iter().find(|(name, _)| is_input(name)).unwrap().1
}

fn every_model_is_identical_on_the_gpu() {
    let project = Project::new();
    let sky = shared("corpus/env/qwantani_afternoon_puresky_1k.hdr");
    for (name, folder) in entries(&shared("corpus/gltf")) {
        let model = input(&folder, "");
        // lavapipe takes minutes to compile the shadows of each kind of textured glass. The suite has those of one.
        let shadows = !String::from_utf8_lossy(&std::fs::read(&model).unwrap()).contains("KHR_materials_transmission");
        let scene = format!(
            "image = {{ size = [320, 240], exposure = -1.5 }}\nenvironment.file = {:?}\nobject = [{{ model = {:?} }}]
            light = [{{ direction = [-0.5, -0.8, -0.6], intensity = 3, shadows = {shadows} }}]",
            sky.to_str().unwrap(),
            model.to_str().unwrap()
        );
        project.write(&format!("{name}.scene.toml"), scene);
    }
    project.run("bless");
    project.run("test --backend both --gpu-tolerance exact");
}

fn awkward_files_draw_like_their_plain_twins() {
    let project = Project::with_scene("object = [{ shape = 'sphere', material = { metallic = 1, roughness = 0.2 } }]");
    for (name, folder) in entries(&shared("cases")).into_iter().filter(|(name, path)| path.is_dir() && name != "refuse")
    {
        let [case, plain] = ["case.", "plain."].map(|prefix| {
            let is_environment = name.starts_with("hdr-") || name.starts_with("exr-");
            project.render(&format!(
                "--size 192x192 {} {}",
                if is_environment { "a.scene.toml --env" } else { "" },
                word(&input(&folder, prefix))
            ))
        });
        assert_alike(&case, &plain, &name);
    }
}

fn broken_files_are_refused_with_their_cause() {
    let project = Project::new();
    for (name, folder) in entries(&shared("cases/refuse")) {
        let message = project
            .expect(2, &format!("render {} -o a.png --backend cpu", word(&input(&folder, "case."))))
            .stderr
            .to_lowercase();
        let expected = std::fs::read_to_string(folder.join("expect.txt")).unwrap();
        assert!(
            message.contains("case.gl") && message.contains(expected.trim()) && !project.path("a.png").exists(),
            "{name}: {message}"
        );
    }
}

fn a_swap_of_driver_passes_and_each_regression_fails() {
    for (_, folder) in entries(&shared("pairs")).into_iter().filter(|(_, path)| path.is_dir()) {
        for (name, status) in [("other-driver", 0), ("rougher", 1), ("dimmer", 1), ("normals-flipped", 1)] {
            let [base, other] = ["base", name].map(|name| word(&folder.join(format!("{name}.png"))));
            Project::new().expect(status, &format!("diff {base} {other} --tolerance driver"));
        }
    }
}

fn flip_agrees_with_the_reference_implementation() {
    for (model, other, expected) in [
        ("MetalRoughSpheresNoTextures", "filament", 0.152216),
        ("MetalRoughSpheresNoTextures", "blender-cycles", 0.248370),
        ("IridescenceSuzanne", "filament", 0.190768),
    ] {
        let [a, b] = ["gltf-sample-viewer", other].map(|by| word(&shared(&format!("corpus/flip/{model}.{by}.png"))));
        let mean = Project::new().expect(1, &format!("diff {a} {b} --json")).json()["flip_mean"].as_f64().unwrap();
        // A regression guard. The expected means are those of the reference implementation.
        assert!((mean - expected).abs() < 0.0005, "{model} by {other}: {mean}");
    }
}

fn files_from_bug_reports_draw_like_their_plain_twins() {
    let project = Project::new();
    for (name, folder) in entries(&shared("faults")).into_iter().filter(|(_, path)| path.is_dir()) {
        let flags = std::fs::read_to_string(folder.join("flags.txt")).unwrap_or_default();
        let [case, plain] = ["case.", "plain."].map(|prefix| {
            project.render(&format!("--size 128x128 {} {}", flags.trim(), word(&input(&folder, prefix))))
        });
        assert_alike(&case, &plain, &name);
    }
}
