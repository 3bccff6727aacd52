//! The commands and the flags that they share.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::console::Console;
use super::{bench, bless, diff, info, init, probe, render, report, review, sensitivity, test, wgsl};
use crate::suite::{Case, Overrides, Projects};
use crate::{Backend, Error, FileSystem, Library, Options, Override, Renderer, Scene, SimdLevel};

/// Draws glTF on the CPU and on the GPU, and checks the pictures against goldens.
#[derive(Parser)]
#[command(name = "diptych", version, args_override_self = true)]
#[command(
    after_help = "Exit status: 0 all well; 1 a mismatch or a missing golden; 2 bad input or usage; 3 backend not available."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as one JSON document on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Threads for loading and for the CPU path [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Read scenes, assets and goldens only below this folder [default: URIs and links stay in the checkout]
    #[arg(long, global = true, value_name = "DIR")]
    asset_root: Option<PathBuf>,
}

impl Arguments {
    pub fn library(&self) -> Result<Library, Error> {
        Ok(Library::new(self.asset_root.as_deref().map(FileSystem::confined_to).transpose()?.unwrap_or_default()))
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Draw a scene file or a model
    Render(render::Render),
    /// Check cases against their goldens
    Test(test::Test),
    /// Write the goldens that are missing or changed, from the CPU path
    Bless(bless::Bless),
    /// Compare two images, or two folders of them
    Diff(diff::Diff),
    /// Time the drawing of a scene
    Bench(bench::Bench),
    /// List adapters and SIMD levels, or say what a file holds
    Info(info::Info),
    /// Set a repository up for golden tests
    Init(init::Init),
    /// Follow one pixel through the pipeline on both paths
    Probe(probe::Probe),
    /// Merge the output of several runs of `test`
    Report(report::Merge),
    /// Step through the failures of a run, to accept or reject each
    Review(review::Review),
    /// List the small faults that no case would catch
    Sensitivity(sensitivity::Survey),
    /// Write the formulas as a WGSL library for another engine
    Wgsl(wgsl::Export),
    /// Look at a scene in a window, on both paths
    View(View),
    /// Print a shell's completions for these commands
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(after_help = format!("Keys: {VIEWER_KEYS}"))]
pub struct View {
    #[command(flatten)]
    pub draw: DrawFlags,
}

pub const VIEWER_KEYS: &str = "drag to orbit, right-drag to pan, scroll to zoom, click to probe; 1 CPU, 2 GPU, 3 both, \
    4 their difference; V and B the next and last view; space plays, arrows step, Home rewinds; R resets the camera, C prints it; \
    S saves a screenshot; Q quits";

#[derive(Args)]
#[command(next_help_heading = "Scene overrides")]
pub struct SceneFlags {
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<String>,
    /// Visibility samples in a pixel: 1, 4 or 16
    #[arg(long, value_name = "N")]
    samples: Option<u32>,
    /// aces, aces-hill, neutral or linear
    #[arg(long, value_name = "NAME")]
    tonemap: Option<String>,
    /// In stops, or `auto`
    #[arg(long, value_name = "EV", allow_hyphen_values = true, value_parser = parse_exposure)]
    exposure: Option<String>,
    /// The environment map
    #[arg(long, value_name = "FILE")]
    env: Option<PathBuf>,
    /// The moment of the animations
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time: Option<f64>,
    /// One of the model's cameras
    #[arg(long, value_name = "NAME_OR_INDEX")]
    camera: Option<String>,
    /// Show object, material, triangle, depth, uv, mip, normal, base-color, roughness, metallic, occlusion, emissive,
    /// shadow, light-N, direct, ambient-diffuse, ambient-specular, hdr, clusters, cascades, lod, overdraw,
    /// ssao, ssgi, ssr, ray-reflections or fog
    #[arg(long, value_name = "CHANNEL")]
    view: Option<String>,
    /// Override any scene key, as in `environment.show_skybox=false`; repeats
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_override)]
    set: Vec<Override>,
}

fn parse_size(text: &str) -> Result<String, &'static str> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| width.parse::<u64>().ok().zip(height.parse::<u64>().ok()));
    sides.map(|(width, height)| format!("[{width}, {height}]")).ok_or("expected a width and a height, such as 1280x720")
}

/// TOML would not take `.5` for a number.
fn parse_exposure(text: &str) -> Result<String, &'static str> {
    if text == "auto" {
        Ok(text.into())
    } else {
        text.parse().map(|stops: f64| stops.to_string()).map_err(|_| "expected a number or `auto`")
    }
}

fn parse_override(text: &str) -> Result<Override, &'static str> {
    text.split_once('=')
        .map(|(key, value)| Override::new(key, value))
        .ok_or("expected KEY=VALUE, such as image.samples=1")
}

impl SceneFlags {
    pub fn overrides(&self) -> Overrides {
        let camera = |name: &String| match name.parse::<u32>() {
            Ok(index) => Override::new("camera.from_model", index),
            Err(_) => Override::text("camera.from_model", name),
        };
        let flags = [
            self.size.as_ref().map(|size| Override::new("image.size", size)),
            self.samples.map(|samples| Override::new("image.samples", samples)),
            self.tonemap.as_ref().map(|name| Override::text("image.tonemap", name)),
            self.exposure.as_ref().map(|stops| Override::new("image.exposure", stops)),
            self.time.map(|time| Override::new("image.time", time)),
            self.view.as_ref().map(|name| Override::text("image.view", name)),
            self.camera.as_ref().map(camera),
        ];
        Overrides {
            values: flags.into_iter().flatten().chain(self.set.iter().cloned()).collect(),
            environment: self.env.clone(),
        }
    }
}

/// The arguments that name one scene.
#[derive(Args)]
pub struct OneScene {
    /// A scene file, a .gltf or a .glb; FILE@VARIANT picks a variant
    pub input: PathBuf,
    /// Use the overrides, the camera and the exposure that its golden stores
    #[arg(long)]
    as_blessed: bool,
    #[command(flatten)]
    flags: SceneFlags,
}

impl OneScene {
    /// Loads it, and prints its warnings.
    pub fn load(&self, library: &Library, console: &Console) -> Result<Scene, Error> {
        let case = Case::typed(&self.input, &mut Projects::new(library.source()))?;
        let absent = || Error::Usage(format!("--as-blessed: there is no golden at {}", case.golden().display()));
        let golden = self.as_blessed.then(|| case.read_golden(library.source())?.ok_or_else(absent)).transpose()?;
        let stored = golden.and_then(|golden| golden.record);
        let scene = case.load_as_given(library, stored.as_ref(), &self.flags.overrides())?.scene;
        console.warn_all(&scene.warnings);
        Ok(scene)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceFlags {
    /// `auto`, `scalar`, or a level that `info` lists
    #[arg(long, value_name = "LEVEL", default_value = "auto")]
    simd: String,
    /// Part of the name of a GPU adapter that `info` lists
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
}

impl DeviceFlags {
    pub fn names_adapter(&self) -> bool {
        self.adapter.is_some()
    }

    pub fn renderer(&self, backend: Backend) -> Result<Renderer, Error> {
        let unknown = || {
            let names: Vec<_> = SimdLevel::available().iter().map(ToString::to_string).collect();
            Error::Usage(format!("--simd {}: this CPU's levels are auto, {}", self.simd, names.join(", ")))
        };
        let simd = (self.simd != "auto").then(|| SimdLevel::named(&self.simd).ok_or_else(unknown)).transpose()?;
        let mut options = Options::from(backend);
        options.simd = simd;
        options.adapter = self.adapter.clone();
        Renderer::new(&options)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum OnePath {
    /// A hardware GPU, else the CPU path
    Auto,
    /// The CPU path
    Cpu,
    /// Any adapter, software ones too
    Gpu,
}

/// The flags of a command that draws one scene on one path.
#[derive(Args)]
pub struct DrawFlags {
    /// Which path draws
    #[arg(long, default_value = "auto")]
    backend: OnePath,
    #[command(flatten)]
    pub scene: OneScene,
    #[command(flatten)]
    pub device: DeviceFlags,
}

impl DrawFlags {
    pub fn backend(&self) -> Backend {
        match self.backend {
            OnePath::Auto => Backend::Auto,
            OnePath::Cpu => Backend::Cpu,
            OnePath::Gpu => Backend::Gpu,
        }
    }

    /// Loads the scene while the device starts, and says which path will draw.
    pub fn prepare(&self, library: &Library, console: &Console) -> Result<(Scene, Renderer), Error> {
        let (scene, renderer) =
            rayon::join(|| self.scene.load(library, console), || self.device.renderer(self.backend()));
        let (scene, renderer) = (scene?, renderer?);
        let because = renderer.fallback_reason().map(|reason| format!(", because {reason}")).unwrap_or_default();
        console.say(format_args!(
            "drawing on the {}: {}{because}",
            path_name(&renderer).to_uppercase(),
            renderer.device()
        ));
        Ok((scene, renderer))
    }
}

pub fn path_name(renderer: &Renderer) -> &'static str {
    if renderer.backend() == Backend::Gpu { "gpu" } else { "cpu" }
}
