//! Choosing among adapters, and living with those that fail. `faulty_driver.c` plays them.

use std::process::Command;

use diptych::Backend;
use renderer::wgpu;
use serde_json::{Value, json};

use crate::project::{BALL, Project, Run, Studio};
use crate::uploads::Player;

crate::tests! {
    Lavapipe wgpu_s_variables_choose_the_adapter,
    Lavapipe render_starts_a_gpu_only_for_what_the_cpu_would_take_long_over,
    Lavapipe an_adapter_that_cannot_be_opened_gives_way_to_the_next,
    Lavapipe if_none_opens_auto_says_why_and_gpu_is_status_3,
    Lavapipe a_device_that_is_lost_gives_way_to_the_cpu_or_is_status_3,
    Gpu a_device_has_the_default_limits_until_a_frame_needs_more,
    Lavapipe a_gpu_that_fails_is_never_a_skipped_check,
}

/// Whether there is a lavapipe to wrap, and a C compiler.
pub fn has_tools() -> bool {
    let libraries = Command::new("/sbin/ldconfig").arg("-p").output();
    libraries.is_ok_and(|listed| String::from_utf8_lossy(&listed.stdout).contains("libvulkan_lvp.so"))
        && Command::new("cc").arg("--version").output().is_ok()
}

/// A project whose only adapters are "Discrete" and "Integrated".
pub struct Machine(pub Project);

impl Machine {
    pub fn new() -> Self {
        let project = Project::with_scene(&format!("image.view = 'normal'\n{BALL}"));
        project.write("driver.c", include_str!("faulty_driver.c"));
        for (name, device_type) in [("Integrated", 1), ("Discrete", 2)] {
            let line = format!("-shared -fPIC driver.c -o {name}.so '-DNAME=\"{name}\"' -DTYPE={device_type} -ldl");
            Run::finish(project.command("cc", &line).spawn().unwrap(), 0, &line);
            let driver = json!({ "api_version": "1.3.0", "library_path": project.path(&format!("{name}.so")) });
            project
                .write(&format!("{name}.json"), json!({ "file_format_version": "1.0.0", "ICD": driver }).to_string());
        }
        Self(project)
    }

    /// Runs a command line with some variables, such as `A=1 B=2`.
    #[track_caller]
    pub fn expect(&self, status: i32, variables: &str, line: &str) -> Run {
        let drivers = std::env::join_paths(["Integrated.json", "Discrete.json"].map(|name| self.0.path(name))).unwrap();
        let mut command = self.0.command(env!("CARGO_BIN_EXE_diptych"), line);
        command.env("VK_DRIVER_FILES", &drivers).env("VK_ICD_FILENAMES", &drivers);
        command.envs(variables.split_whitespace().map(|setting| setting.split_once('=').unwrap()));
        let run = Run::finish(command.spawn().unwrap(), status, &format!("{variables} {line}"));
        assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
        run
    }

    #[track_caller]
    fn render(&self, status: i32, variables: &str, flags: &str) -> Run {
        // With exact arithmetic, so small a picture would be left to the CPU.
        self.expect(
            status,
            variables,
            &format!("render a.scene.toml -o a.png --json --set image.arithmetic=fast {flags}"),
        )
    }
}

#[track_caller]
fn assert_device(result: &Value, name: &str) {
    assert!(result["device"].as_str().unwrap().starts_with(name), "{result}");
}

fn wgpu_s_variables_choose_the_adapter() {
    let machine = Machine::new();
    for (variables, flags, name) in [
        ("WGPU_BACKEND= WGPU_ADAPTER_NAME=", "", "Discrete"),
        ("WGPU_POWER_PREF=low WGPU_BACKEND=vulkan", "", "Integrated"),
        ("WGPU_ADAPTER_NAME=integ", "", "Integrated"),
        ("WGPU_ADAPTER_NAME=integ", "--adapter discrete", "Discrete"),
    ] {
        assert_device(&machine.render(0, variables, flags).json(), name);
    }
    for variable in ["WGPU_BACKEND=dx12", "WGPU_BACKEND=nonsense", "WGPU_ADAPTER_NAME=absent"] {
        machine.render(3, variable, "--backend gpu").says(&[variable]);
        assert_eq!(machine.render(0, variable, "").says(&[variable]).json()["backend"], "cpu");
    }
}

fn render_starts_a_gpu_only_for_what_the_cpu_would_take_long_over() {
    let machine = Machine::new();
    let drawn_by = |variables, flags| {
        let result = machine.expect(0, variables, &format!("render a.scene.toml -o a.png --json {flags}")).json();
        let is_on_gpu = result["device"].as_str().unwrap().starts_with("Discrete");
        assert_eq!(result["backend"], if is_on_gpu { "gpu" } else { "cpu" });
        result["backend"].clone()
    };
    assert_eq!(drawn_by("", ""), "cpu");
    assert_eq!(drawn_by("", "--adapter discrete"), "gpu");
    assert_eq!(drawn_by("WGPU_ADAPTER_NAME=discrete", ""), "gpu");
    let large = "--size 2400x2400 --samples 1 --threads 1 --turntable --frames";
    // No adapter opens, so the CPU path draws both, and only the second has tried one.
    machine.0.remove("Integrated.json");
    let tries = |frames| {
        let line = format!("render a.scene.toml -o a#.tga {large} {frames}");
        machine.expect(0, CANNOT_OPEN, &line).stderr.contains("cannot be opened")
    };
    assert_eq!([tries(1), tries(4)], [false, true]);
}

pub const CANNOT_OPEN: &str = "FAULTY=Discrete FAIL_IN=vkCreateDevice FAIL_AFTER=0";

fn an_adapter_that_cannot_be_opened_gives_way_to_the_next() {
    let run = Machine::new().render(0, CANNOT_OPEN, "");
    assert_device(&run.says(&["Discrete", "cannot be opened"]).json(), "Integrated");
}

fn if_none_opens_auto_says_why_and_gpu_is_status_3() {
    let machine = Machine::new();
    std::fs::remove_file(machine.0.path("Integrated.json")).unwrap();
    assert_eq!(machine.render(0, CANNOT_OPEN, "").says(&["Discrete", "cannot be opened"]).json()["backend"], "cpu");
    machine.render(3, CANNOT_OPEN, "--backend gpu").says(&["cannot be opened"]);
}

fn a_device_that_is_lost_gives_way_to_the_cpu_or_is_status_3() {
    let machine = Machine::new();
    // With this many layers the frame waits for the device twice.
    let layers =
        "[[object]]\nshape = 'plane'\ngrid = { count = 60, spacing = 0.01 }\nmaterial.base_color = [1, 1, 1, 0.5]";
    machine.0.write("a.scene.toml", machine.0.text("a.scene.toml") + layers);
    machine.0.run("render a.scene.toml --backend cpu -o cpu.png");
    for function in ["vkQueueSubmit", "vkWaitSemaphores", "vkGetSemaphoreCounterValue"] {
        for calls in 0..2 {
            let fault = format!("FAULTY=Discrete FAIL_IN={function} FAIL_AFTER={calls}");
            machine.render(3, &fault, "--backend gpu").says(&["the device was lost"]);
            machine.render(0, &fault, "").says(&["the CPU path draws from now on", "the device was lost"]);
            assert!(machine.0.read("a.png") == machine.0.read("cpu.png"));
        }
    }
}

fn a_device_has_the_default_limits_until_a_frame_needs_more() {
    let studio = Studio::new(Backend::Cpu);
    let mut player = Player::new();
    let small = player.draw(&studio.load("image.size = [8, 8]\nimage.fade = 0.5")).bytes[0];
    assert_eq!(player.gpu.device().limits(), wgpu::Limits::default());
    assert_eq!(player.gpu.device().features(), wgpu::Features::CORE_FEATURES_AND_LIMITS);

    // The fade needs a plane of 144 MB, which is a texture if the adapter has no larger buffers.
    let large = player.draw(&studio.load("image = { size = [3000, 3000], samples = 1, fade = 0.5 }"));
    assert!(large.bytes.iter().all(|&pixel| pixel == small));
    assert!(player.gpu.device().limits().max_buffer_size < 300_000_000);
}

fn a_gpu_that_fails_is_never_a_skipped_check() {
    let machine = Machine::new();
    machine.0.remove("Integrated.json");
    machine.0.run("bless");
    assert_eq!(machine.expect(0, "", "test --json").json()["skipped_checks"], 0);
    machine.expect(3, CANNOT_OPEN, "test").says(&["cannot be opened"]);
    machine.expect(3, "FAULTY=Discrete FAIL_IN=vkQueueSubmit FAIL_AFTER=0", "test").says(&["the device was lost"]);
    assert!(!machine.0.path("diptych-out/report.json").exists());
}
