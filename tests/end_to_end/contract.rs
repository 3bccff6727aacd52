//! Same bits on the CPU, the same bytes on the GPU, and tests that can fail.

use std::path::PathBuf;

use crate::project::{Project, own_suite, word};
use crate::views::{is_of_effect, names_where};

crate::tests! {
    Nothing the_suite_matches_on_the_cpu,
    Gpu the_suite_matches_on_the_gpu,
    GpuAndTime the_suite_matches_with_the_compute_rasterizer,
    Gpu clipped_and_blended_triangles_match_with_the_compute_rasterizer,
    Gpu linear_light_and_every_view_have_parity,
    Gpu prefix_sums_that_end_at_a_workgroup_s_edge_have_parity,
    Gpu layers_that_overflow_their_bins_are_drawn_again,
    Gpu a_picture_wider_than_the_guard_band_has_parity,
    #[cfg(feature = "all-levels")]
    Nothing no_kernel_reads_out_of_range,
    Nothing threads_and_simd_levels_change_no_bit,
    Nothing small_faults_fail_on_the_cpu,
    Gpu small_faults_fail_on_the_gpu,
    Gpu z_fighting_is_warned_of_and_resolved_by_draw_order,
    Nothing without_a_driver_auto_uses_the_cpu_and_gpu_is_status_3,
}

pub fn scenes() -> Vec<PathBuf> {
    let files = std::fs::read_dir(own_suite()).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "toml")).collect()
}

fn suite_matches(project: &Project, backend: &str) {
    let report = project.json(&format!("test {} --backend {backend} --gpu-tolerance exact", word(&own_suite())));
    assert_eq!(report["passed"], std::fs::read_dir(own_suite().join("goldens")).unwrap().count());
    assert!(report["cases"].as_array().unwrap().iter().all(|case| case["checks"][0]["path"] == backend));
}

fn the_suite_matches_on_the_cpu() {
    suite_matches(&Project::new(), "cpu");
}

#[cfg(feature = "all-levels")]
fn no_kernel_reads_out_of_range() {
    Project::new().run(&format!("test {} --backend cpu --simd checked", word(&own_suite())));
}

fn the_suite_matches_on_the_gpu() {
    suite_matches(&Project::new().with_variable("DIPTYCH_RASTERIZER", "hardware"), "gpu");
}

fn the_suite_matches_with_the_compute_rasterizer() {
    suite_matches(&Project::new().with_variable("DIPTYCH_RASTERIZER", "compute"), "gpu");
}

fn clipped_and_blended_triangles_match_with_the_compute_rasterizer() {
    let cases = ["inside", "layers"].map(|name| word(&own_suite().join(format!("{name}.scene.toml@")))).join(" ");
    let project = Project::new().with_variable("DIPTYCH_RASTERIZER", "compute");
    project.run(&format!("test {cases} --backend gpu --gpu-tolerance exact")).says(&["2 of 2 GPU checks identical"]);
}

/// A PNG must be identical. Floats need only parity, since a GPU may flush subnormals.
pub fn assert_parity(project: &Project, arguments: &str, extension: &str) {
    for backend in ["cpu", "gpu"] {
        project.run(&format!("render {arguments} --backend {backend} -o {backend}.{extension}"));
    }
    let tolerance = if extension == "png" { "exact" } else { "parity" };
    project.run(&format!("diff cpu.{extension} gpu.{extension} --tolerance {tolerance}"));
}

fn linear_light_and_every_view_have_parity() {
    let project = Project::new();
    let gallery = word(&own_suite().join("gallery.scene.toml"));
    assert_parity(&project, &gallery, "exr");
    // The effects' views are in `screen::each_view_has_parity`.
    for view in names_where(|view| !is_of_effect(view)).into_iter().chain(["light-0".into()]) {
        assert_parity(&project, &format!("{gallery} --samples 1 --view {view}"), "png");
    }
}

fn layers_that_overflow_their_bins_are_drawn_again() {
    // 120 layers over 640 bins need more entries than the first estimate makes room for.
    let plane = |index: u32| {
        format!(
            "[[object]]\nshape = 'plane'\nscale = 500\nposition = [0, {}, 0]\nmaterial.base_color = [1, 0.5, 0, 0.02]\n",
            -1.0 - f64::from(index) / 10.0
        )
    };
    let project = Project::with_scene(&format!(
        "camera = {{ position = [0, 0, 0], target = [0.3, -1, -1] }}\n{}",
        (0..120).map(plane).collect::<String>()
    ));
    assert_parity(&project, "a.scene.toml --size 256x160 --samples 1", "png");
}

/// A workgroup sums 2,048 counts, and the draws' and the triangles' each have one more for their total.
fn prefix_sums_that_end_at_a_workgroup_s_edge_have_parity() {
    for count in [1024, 2047, 2048] {
        let planes = format!("object = [{{ shape = 'plane', grid = {{ count = {count}, spacing = 1.5 }} }}]");
        assert_parity(&Project::with_scene(&planes), "a.scene.toml --size 256x160", "png");
    }
}

fn a_picture_wider_than_the_guard_band_has_parity() {
    let scene = word(&own_suite().join("gallery.scene.toml"));
    assert_parity(&Project::new(), &format!("{scene} --size 9000x12 --set camera.fov=0.1"), "png");
}

fn threads_and_simd_levels_change_no_bit() {
    let project = Project::new();
    let levels = project.json("info")["simd"].clone();
    for scene in scenes() {
        let exr = |flags: &str| {
            project.run(&format!("render {} --backend cpu {flags} -o out.exr", word(&scene)));
            project.read("out.exr")
        };
        let reference = exr("--simd scalar --threads 1");
        for (level, threads) in levels.as_array().unwrap().iter().rev().zip([7, 2, 1].into_iter().cycle()) {
            assert!(
                exr(&format!("--simd {level} --threads {threads}")) == reference,
                "{scene:?} at {level} on {threads} threads"
            );
        }
    }
}

fn small_faults_fail(backend: &str) {
    let scene = |shape: &str| {
        format!(
            "image.size = [256, 256]\ncamera = {{ position = [0, 7.6, 0.1] }}\nlight = [{{ intensity = 1 }}]\nobject = [{{ {shape} }}]"
        )
    };
    let filling = scene("shape = 'plane', scale = 20");
    let small = scene("shape = 'sphere'");
    for (scene, share) in [(filling, 0.99..1.01), (small, 0.018..0.022)] {
        let project = Project::with_scene(&scene);
        let covered = project.render("a.scene.toml").pixels().filter(|pixel| pixel[0] > 0).count();
        assert!(share.contains(&(covered as f64 / 65536.0)), "{covered} pixels are covered");
        project.run("bless");
        project.run(&format!("test --backend {backend}"));
        project
            .expect(1, &format!("test --backend {backend} --set light.intensity=0.99"))
            .says(&["light.0.intensity was 1, is 0.99"]);
    }

    let project = Project::with_scene("image = { size = [64, 64], background = [0, 0, 0, 1], allow_blank = true }");
    project.run("bless");
    let report =
        project.expect(1, &format!("test --backend {backend} --set image.background=[0,0,0,0.996] --json")).json();
    assert_eq!(report["cases"][0]["checks"][0]["comparison"]["max"], 1.0);
}

fn small_faults_fail_on_the_cpu() {
    small_faults_fail("cpu");
}

fn small_faults_fail_on_the_gpu() {
    small_faults_fail("gpu");
}

fn z_fighting_is_warned_of_and_resolved_by_draw_order() {
    let plane = |color| {
        format!("[[object]]\nshape = 'plane'\nscale = 90\nmaterial = {{ unlit = true, base_color = {color} }}\n")
    };
    let project = Project::with_scene(&format!(
        "image.size = [32, 32]\ncamera.position = [0, 2, 1]\n{}{}",
        plane("[1, 0, 0]"),
        plane("[0, 1, 0]")
    ));
    assert!(project.render("a.scene.toml").pixels().all(|pixel| pixel[0] == 0 && pixel[1] > 200));
    project.run("bless");
    project.run("test --backend both").says(&["1024 pixels have z-fighting"]);
    assert_parity(&project, "a.scene.toml", "png");
}

fn without_a_driver_auto_uses_the_cpu_and_gpu_is_status_3() {
    // Only Vulkan's drivers can be hidden, so elsewhere the adapter is hidden by asking for one that is not there.
    let project = Project::with_scene(crate::project::BALL).without_drivers();
    project.run("bless");
    for line in ["render a.scene.toml -o a.png --backend gpu", "test --backend gpu", "test --backend both"] {
        project.expect(3, &format!("{line} {}", if cfg!(target_os = "linux") { "" } else { "--adapter absent" }));
    }
    assert!(!project.path("a.png").exists());
    if cfg!(target_os = "linux") {
        project.run("render a.scene.toml -o a.png").says(&["drawing on the CPU", "because"]);
        assert_eq!(project.json("test")["cases"][0]["checks"][1]["status"], "skipped");
    }
}
