//! Exact arithmetic on the GPU: its conformance test, what `test` says of it, and blessing with it.

use diptych::{Picture, Pixels};
use golden::Golden;

use crate::adapters::Machine;
use crate::contract::assert_parity;
use crate::project::{BALL, Project, own_suite, word};

crate::tests! {
    Gpu each_gpu_check_says_whether_it_was_identical,
    Gpu fast_arithmetic_keeps_parity_and_leaves_the_cpu_alone,
    Gpu a_small_pq_picture_with_ssao_is_identical,
    Lavapipe mended_quotients_and_roots_give_the_same_floats,
    Lavapipe the_check_names_an_operation_that_is_wrong,
    Lavapipe a_gpu_blesses_only_what_the_cpu_would,
}

fn each_gpu_check_says_whether_it_was_identical() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    let said = project.run("test --backend both --gpu-tolerance exact").says(&["(cpu, gpu identical)"]).stderr.clone();
    assert!(said.ends_with("1 of 1 GPU check identical\n"), "{said}");

    let path = project.path("goldens/a.png");
    let Golden { picture, record, .. } = Golden::read(&path).unwrap().unwrap();
    let Pixels::Bytes(mut bytes) = picture.pixels().clone() else { unreachable!() };
    bytes[0][0] ^= 1;
    Golden::write(&path, &Picture::new(picture.size(), Pixels::Bytes(bytes)), &record.unwrap()).unwrap();
    let report =
        project.run("test --backend gpu --json").says(&["(gpu not identical)", "0 of 1 GPU check identical"]).json();
    assert!(report["cases"][0]["checks"][0]["identical"] == false && report["identical_checks"] == 0);
    project.expect(1, "test --backend gpu --gpu-tolerance exact").says(&["gpu: not identical", "1 pixel"]);
}

fn fast_arithmetic_keeps_parity_and_leaves_the_cpu_alone() {
    let scenes = ["gallery", "roughness"].map(|name| word(&own_suite().join(format!("{name}.scene.toml")))).join(" ");
    Project::new().run(&format!("test {scenes} --backend both --set image.arithmetic=fast"));
}

fn a_small_pq_picture_with_ssao_is_identical() {
    let scene = word(&own_suite().join("roughness.scene.toml"));
    assert_parity(
        &Project::new(),
        &format!("{scene} --size 48x32 --set ssao.enabled=true --set image.display=pq"),
        "png",
    );
}

/// Lavapipe's own are trusted, unless it poses as hardware.
fn mended_quotients_and_roots_give_the_same_floats() {
    let machine = Machine::new();
    let scene = word(&own_suite().join("roughness.scene.toml"));
    for backend in ["cpu", "gpu"] {
        machine.expect(0, "", &format!("render {scene} --backend {backend} -o {backend}.exr"));
    }
    assert!(machine.0.read("cpu.exr") == machine.0.read("gpu.exr"));
}

/// From its first shader on, or from the one after the conformance test's.
fn miscompiling(first: usize) -> String {
    format!("FAULTY=Discrete FAIL_IN=vkCreateShaderModule FAIL_AFTER={first}")
}

fn the_check_names_an_operation_that_is_wrong() {
    Project::new().run("info --check").prints(&["passes"]);
    let machine = Machine::new();
    let checks = &machine.expect(1, &miscompiling(0), "info --check --json").json()["checks"];
    assert!(checks[0]["pass"] == false && checks[1]["pass"] == true, "{checks}");
    machine.expect(1, &miscompiling(0), "info --check --adapter discrete").prints(&[
        "FAILS",
        "floor(a) differs",
        "and the CPU",
    ]);
    machine.expect(3, "", "info --check --adapter absent");
}

fn a_gpu_blesses_only_what_the_cpu_would() {
    let machine = Machine::new();
    // A small ball among enough tiles for the CPU to draw only some.
    machine.0.write("a.scene.toml", BALL.replace("[32, 32]", "[960, 576]\ncamera.position = [0, 0, 20]"));
    machine.expect(3, &miscompiling(0), "bless --backend gpu").says(&["info --check", "floor(a)"]);
    machine.expect(1, &miscompiling(1), "bless --backend gpu").says(&["REFUSED", "is not the CPU's"]);
    assert!(!machine.0.path("goldens/a.png").exists());

    machine.expect(0, "", "bless --backend gpu").says(&["GPU: Discrete", "created"]);
    machine.expect(0, "", "bless").says(&["unchanged"]);
    machine
        .expect(0, &miscompiling(1), "bless --backend gpu --set image.arithmetic=fast")
        .says(&["so the CPU draws it"]);
    machine.expect(0, "", "test --backend cpu");
}
