//! `diptych view` in an X server of its own, worked by xdotool.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use image::RgbaImage;

use crate::project::{Project, assert_alike};

crate::tests! {
    Xvfb a_saved_shader_is_loaded_again,
    Xvfb a_traced_picture_refines_until_it_is_the_rendered_one,
    Xvfb with_no_driver_it_orbits_probes_plays_and_reloads,
    #[cfg(feature = "gpu")]
    XvfbAndGpu with_an_adapter_it_shows_both_paths_and_their_difference,
    #[cfg(feature = "gpu")]
    XvfbAndGpu the_surface_example_presents_its_frames,
    Nothing without_a_display_it_says_so,
}

const SCENE: &str = "image.size = [160, 120]\ncamera.position = [0, 1, 4]\nlight = [{}]\n\
    [[object]]\nmodel = 'stalk.gltf'\n[[object]]\nname = 'ball'\nshape = 'sphere'\n";

pub fn has_tools() -> bool {
    ["Xvfb", "xdotool"].iter().all(|tool| Command::new(tool).arg("-help").output().is_ok())
}

/// A process that ends with its test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A project whose programs open their windows in a new X server.
fn desktop(project: Project) -> (Project, Running) {
    let mut server = Command::new("Xvfb");
    server
        .args(["-displayfd", "1", "-screen", "0", "640x480x24", "-noreset"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut server = Running(server.spawn().unwrap());
    let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    project.write("a.scene.toml", SCENE);
    project.copy_asset("stalk.gltf");
    (project.with_variable("DISPLAY", format!(":{number}").leak()).with_variable("WAYLAND_DISPLAY", ""), server)
}

struct Viewer<'a> {
    project: &'a Project,
    process: Running,
    lines: Receiver<String>,
}

fn forward(stream: impl Read + Send + 'static, lines: Sender<String>) {
    std::thread::spawn(move || {
        BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| lines.send(line))
    });
}

impl<'a> Viewer<'a> {
    fn open(project: &'a Project, flags: &str) -> Self {
        let mut process = Running(project.start(&format!("view a.scene.toml {flags}")));
        let (sender, lines) = channel();
        forward(process.0.stdout.take().unwrap(), sender.clone());
        forward(process.0.stderr.take().unwrap(), sender);
        let viewer = Self { project, process, lines };
        viewer.await_line("drag to orbit");
        viewer.work("search --sync --name a.scene.toml windowfocus --sync mousemove 5 5");
        viewer
    }

    fn work(&self, line: &str) {
        assert!(
            self.project.command("timeout", &format!("200 xdotool {line}")).output().unwrap().status.success(),
            "{line}"
        );
    }

    #[track_caller]
    fn await_line(&self, phrase: &str) -> String {
        let mut lines = std::iter::from_fn(|| self.lines.recv_timeout(Duration::from_secs(200)).ok());
        lines.find(|line| line.contains(phrase)).unwrap_or_else(|| panic!("it never said {phrase:?}"))
    }

    /// A screenshot after some input.
    fn after(&self, input: &str) -> RgbaImage {
        self.work(&format!("{input} key s"));
        image::open(self.project.path(&self.await_line("saved ")["saved ".len()..])).unwrap().into_rgba8()
    }
}

fn with_no_driver_it_orbits_probes_plays_and_reloads() {
    let (project, _server) = desktop(Project::new().without_drivers());
    let mut viewer = Viewer::open(&project, "");
    let first = viewer.after("");
    assert!(first == project.render("a.scene.toml"));
    assert!(viewer.after("key v") == project.render("a.scene.toml --view depth"));
    assert!(viewer.after("key b Right Right") == project.render("a.scene.toml --time 0.2"));
    assert!(viewer.after("key Home space sleep 0.4 key space") != first);
    viewer.work("key Home mousemove 80 70 click 1");
    viewer.await_line("pixel 80,70");
    assert!(viewer.await_line("object").contains("ball"));
    viewer.work("key 3");
    viewer.await_line("error: ");

    // The camera that it prints draws what it shows.
    let moved = viewer.after("mousedown 1 mousemove 100 80 mouseup 1 click 4 mousedown 3 mousemove 90 70 mouseup 3");
    viewer.work("key c");
    viewer.await_line("[camera]");
    let camera = ["position", "target", "up", "fov"].map(|key| viewer.await_line(key)).join("\n");
    project.write("b.scene.toml", format!("{}[camera]\n{camera}", SCENE.replace("camera.position = [0, 1, 4]", "")));
    assert!(moved != first && moved == project.render("b.scene.toml"));

    project.replace("a.scene.toml", "'sphere'", "'sphre'");
    viewer.await_line("a.scene.toml:8");
    assert!(viewer.after("") == moved);
    project.replace("a.scene.toml", "'sphre'", "'box'");
    viewer.await_line("loaded a.scene.toml again");
    assert_alike(&viewer.after("key r"), &project.render("a.scene.toml"), "the box");
    viewer.work("key q");
    assert!(viewer.process.0.wait().unwrap().success());
}

fn a_traced_picture_refines_until_it_is_the_rendered_one() {
    let (project, _server) = desktop(Project::new().without_drivers());
    let flags = "--integrator path --samples 9";
    let viewer = Viewer::open(&project, flags);
    assert!(viewer.after("search --sync --name 9.of.9.samples") == project.render(&format!("a.scene.toml {flags}")));
    assert!(viewer.after("key v") == project.render("a.scene.toml --view depth"));
}

fn a_saved_shader_is_loaded_again() {
    let (project, _server) = desktop(Project::new().without_drivers());
    project.write("a.scene.toml", "image.size = [160, 120]\n[[pass]]\nshader = 'a.wgsl'");
    project.write(
        "a.wgsl",
        "@fragment fn main() -> @location(0) vec4f { let red = 0.2; return vec4f(sqrt(red * red), 0, 0, 1); }",
    );
    let viewer = Viewer::open(&project, "");
    assert_eq!(viewer.after("")[(0, 0)].0, [51, 0, 0, 255]);
    project.replace("a.wgsl", "0.2", "0.2 +");
    viewer.await_line("a.wgsl:1:");
    project.replace("a.wgsl", "0.2 +", "0.4");
    viewer.await_line("loaded a.scene.toml again");
    assert_eq!(viewer.after("")[(0, 0)].0, [102, 0, 0, 255]);
    viewer.work("mousemove 80 70 click 1");
    viewer.await_line("red = 0.4");
    project.replace("a.wgsl", "red * red", "-red");
    viewer.await_line("a NaN arises here");
}

#[cfg(feature = "gpu")]
fn with_an_adapter_it_shows_both_paths_and_their_difference() {
    let (project, _server) = desktop(Project::new());
    let viewer = Viewer::open(&project, "--backend gpu");
    let expected = project.render("a.scene.toml");
    let both = viewer.after("");
    let [left, right] = [0, 160].map(|x| image::imageops::crop_imm(&both, x, 0, 160, 120).to_image());
    assert!(left == expected);
    assert_alike(&right, &expected, "the GPU's half");
    viewer.work("mousemove 240 70 click 1");
    viewer.await_line("pixel 80,70");
    viewer.await_line("the paths agree at every stage");

    for backend in ["cpu", "gpu"] {
        project.run(&format!("render a.scene.toml --size 320x120 --backend {backend} -o {backend}.png"));
    }
    project.run("diff cpu.png gpu.png --tolerance parity -o difference.png");
    assert!(viewer.after("key 4") == image::open(project.path("difference.png")).unwrap().into_rgba8());
}

#[cfg(feature = "gpu")]
fn the_surface_example_presents_its_frames() {
    let (project, _server) = desktop(Project::new());
    crate::examples::run(&project, "surface", "").prints(&["frame 89"]);
}

fn without_a_display_it_says_so() {
    let project =
        Project::with_scene(crate::project::BALL).with_variable("DISPLAY", "").with_variable("WAYLAND_DISPLAY", "");
    project.expect(3, "view a.scene.toml").says(&["cannot show a window"]);
}
