//! A throwaway folder in which to run the binary.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use diptych::{AssetId, AssetSource, Backend, Library, Pixels, Renderer, Scene};
use serde_json::Value;

pub const BALL: &str = "image.size = [32, 32]\nlight = [{ intensity = 2 }]\n[[object]]\nshape = 'sphere'\n";

pub struct Project {
    folder: tempfile::TempDir,
    variables: Vec<(&'static str, &'static str)>,
}

pub struct Run {
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Waits for a process, and checks its exit status.
    #[track_caller]
    pub fn finish(child: Child, status: i32, line: &str) -> Self {
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line}\n{stderr}{stdout}");
        Self { stdout, stderr }
    }

    #[track_caller]
    pub fn prints(&self, phrases: &[&str]) -> &Self {
        phrases
            .iter()
            .for_each(|phrase| assert!(has_phrase(&self.stdout, phrase), "no {phrase:?} in:\n{}", self.stdout));
        self
    }

    #[track_caller]
    pub fn says(&self, phrases: &[&str]) -> &Self {
        phrases
            .iter()
            .for_each(|phrase| assert!(has_phrase(&self.stderr, phrase), "no {phrase:?} in:\n{}", self.stderr));
        self
    }

    /// One field of each case.
    pub fn column(&self, key: &str) -> Vec<String> {
        let text = |case: &Value| case[key].as_str().unwrap_or_default().into();
        self.json()["cases"].as_array().unwrap().iter().map(text).collect()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.stdout))
    }
}

/// Messages spell paths as their system does.
pub fn with_slashes(text: &str) -> String {
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

fn has_phrase(text: &str, phrase: &str) -> bool {
    with_slashes(text).contains(&with_slashes(phrase))
}

pub fn own_suite() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite")
}

/// Scene files in memory, beside the suite's assets.
struct Beside(Arc<Mutex<String>>);

impl AssetSource for Beside {
    fn read(&self, id: &AssetId) -> std::io::Result<Vec<u8>> {
        match id.as_path().extension() {
            None => Ok(self.0.lock().unwrap().clone().into()),
            Some(_) => std::fs::read(own_suite().join("assets").join(id.as_path())),
        }
    }
}

/// Loads and draws scenes in this process, which prepares each asset only once.
pub struct Studio {
    text: Arc<Mutex<String>>,
    pub library: Library,
    pub renderer: Renderer,
}

impl Studio {
    pub fn new(backend: Backend) -> Self {
        let text = Arc::<Mutex<String>>::default();
        Self { library: Library::new(Beside(text.clone())), text, renderer: Renderer::new(&backend.into()).unwrap() }
    }

    #[track_caller]
    pub fn load(&self, text: &str) -> Scene {
        *self.text.lock().unwrap() = text.into();
        Scene::load(&self.library, &AssetId::new("scene"), &Default::default()).unwrap()
    }

    #[track_caller]
    pub fn light_of(&mut self, scene: &Scene) -> Vec<[f32; 4]> {
        let Pixels::Floats(floats) = self.renderer.render_linear(scene).unwrap().pixels().clone() else {
            unreachable!()
        };
        floats
    }

    #[track_caller]
    pub fn light(&mut self, text: &str) -> Vec<[f32; 4]> {
        self.light_of(&self.load(text))
    }
}

/// A path as one word of a command line.
pub fn word(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap()).unwrap().into()
}

impl Project {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), variables: Vec::new() }
    }

    /// A project with one scene, `a.scene.toml`.
    pub fn with_scene(scene: &str) -> Self {
        let project = Self::new();
        project.write("a.scene.toml", scene);
        project
    }

    /// The suite's still life as `a.scene.toml`, without its variants.
    pub fn still_life() -> Self {
        let scene = std::fs::read_to_string(own_suite().join("still_life.scene.toml")).unwrap();
        let project = Self::with_scene(&scene.split("[[variant]]").next().unwrap().replace("assets/", ""));
        for name in ["still_life.gltf", "tiles.png", "tiles_orm.png", "tiles_normal.png", "lattice.png"] {
            project.copy_asset(name);
        }
        project
    }

    /// So many scenes of a ball, named by number.
    pub fn with_balls(count: usize) -> Self {
        let project = Self::new();
        (0..count).for_each(|index| project.write(&format!("{index}.scene.toml"), BALL));
        project
    }

    pub fn with_variable(mut self, name: &'static str, value: &'static str) -> Self {
        self.variables.push((name, value));
        self
    }

    pub fn without_drivers(self) -> Self {
        self.with_variable("VK_DRIVER_FILES", "/nowhere.json").with_variable("VK_ICD_FILENAMES", "/nowhere.json")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Makes `name` a link, in place of any file there. `target` starts from its folder.
    #[cfg(unix)]
    pub fn link(&self, name: &str, target: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        _ = std::fs::remove_file(self.path(name));
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    /// Saves a golden again without its record, as a PNG optimiser would.
    pub fn strip(&self, golden: &str) {
        image::open(self.path(golden)).unwrap().save(self.path(golden)).unwrap();
    }

    /// Changes the record of a golden.
    pub fn edit_record(&self, golden: &str, edit: impl FnOnce(&mut golden::Record)) {
        let golden::Golden { picture, record, .. } = golden::Golden::read(&self.path(golden)).unwrap().unwrap();
        let mut record = record.unwrap();
        edit(&mut record);
        golden::Golden::write(&self.path(golden), &picture, &record).unwrap();
    }

    pub fn remove(&self, name: &str) {
        std::fs::remove_file(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"));
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn copy_asset(&self, name: &str) {
        self.write(name, std::fs::read(own_suite().join("assets").join(name)).unwrap());
    }

    /// Edits a text file, which must have what is replaced.
    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        let text = self.text(name);
        assert!(text.contains(old), "no {old:?} in {name}");
        self.write(name, text.replace(old, new));
    }

    /// A program that runs in the folder, with its output captured.
    pub fn command(&self, program: impl AsRef<OsStr>, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(line).unwrap()).current_dir(self.folder.path()).envs(self.variables.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs each of these git commands, without the machine's configuration.
    #[track_caller]
    pub fn git(&self, lines: &[&str]) {
        for line in lines {
            let mut git = self.command("git", &format!("-c user.name=test -c user.email=test@example.com {line}"));
            Run::finish(
                git.env("GIT_CONFIG_GLOBAL", self.path("none")).env("GIT_CONFIG_NOSYSTEM", "1").spawn().unwrap(),
                0,
                line,
            );
        }
    }

    pub fn start(&self, line: &str) -> Child {
        self.command(env!("CARGO_BIN_EXE_diptych"), line).spawn().unwrap()
    }

    /// Runs a command line, and checks its exit status.
    #[track_caller]
    pub fn expect(&self, status: i32, line: &str) -> Run {
        Run::finish(self.start(line), status, line)
    }

    /// Runs a command that Diptych has printed.
    #[track_caller]
    pub fn obey(&self, command: &Value) -> Run {
        self.run(command.as_str().unwrap().strip_prefix("diptych ").unwrap())
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Run {
        self.expect(0, line)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).json()
    }

    /// Draws on the CPU, with an input and any flags.
    #[track_caller]
    pub fn render(&self, arguments: &str) -> image::RgbaImage {
        self.run(&format!("render --backend cpu {arguments} -o out.png"));
        image::open(self.path("out.png")).unwrap().into_rgba8()
    }

    /// Like [`render`](Self::render), in linear light.
    #[track_caller]
    pub fn render_linear(&self, arguments: &str) -> Vec<[f32; 4]> {
        self.run(&format!("render --backend cpu {arguments} -o out.exr"));
        bytemuck::cast_slice(&assets::image::Image::decode(&self.read("out.exr")).unwrap().words).to_vec()
    }
}

/// Within two levels on 99.5% of pixels, and not blank.
#[track_caller]
pub fn assert_alike(a: &image::RgbaImage, b: &image::RgbaImage, what: &str) {
    let off = a.pixels().zip(b.pixels()).filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 2)).count();
    assert!(off * 200 <= a.pixels().len(), "{what}: {off} pixels differ");
    assert!(
        a.pixels().filter(|pixel| *pixel != a.get_pixel(0, 0)).count() * 100 > a.pixels().len(),
        "{what}: the picture is blank"
    );
}
