//! The flags that several commands share.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use shared_math::debug_view::DebugView;
use shared_math::tonemap::Tonemap;
use strum::VariantArray;

use super::console::Console;
use crate::suite::{Case, Overrides, Projects};
use crate::{Backend, Error, Library, Options, Override, Renderer, Scene, SimdLevel};

#[derive(Args, Clone)]
#[command(next_help_heading = "Scene overrides")]
pub struct SceneFlags {
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<String>,
    /// Samples in a pixel: 1, 4 or 16, or any number for the path tracer
    #[arg(long, value_name = "N")]
    samples: Option<u32>,
    /// `raster`, or `path` for the path tracer
    #[arg(long, value_name = "NAME")]
    integrator: Option<String>,
    #[arg(long, value_name = "NAME", help = tonemap_help())]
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
    /// Where a fitted camera stands: degrees from the front towards the right
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    azimuth: Option<f64>,
    /// Likewise, above the horizon
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    elevation: Option<f64>,
    /// The share of the picture that it leaves free at each side
    #[arg(long, value_name = "SHARE")]
    margin: Option<f64>,
    /// A colour such as '#ffffff', which comes out exactly, or `transparent`; it hides the skybox
    #[arg(long, value_name = "COLOR")]
    background: Option<String>,
    /// Add a floor that shows nothing but the shadows on it
    #[arg(long)]
    floor: bool,
    #[arg(long, value_name = "VIEW", help = view_help())]
    view: Option<String>,
    /// Override any scene key, as in `environment.show_skybox=false`; repeats
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_override)]
    set: Vec<Override>,
}

impl SceneFlags {
    pub fn overrides(&self) -> Overrides {
        let camera = |name: &String| match name.parse::<u32>() {
            Ok(index) => Override::new("camera.from_model", index),
            Err(_) => Override::text("camera.from_model", name),
        };
        let background = |color| match color {
            "transparent" => Override::new("image.background", "[0, 0, 0, 0]"),
            _ => Override::text("image.background", color),
        };
        let flags = [
            self.size.as_ref().map(|size| Override::new("image.size", size)),
            self.integrator.as_ref().map(|name| Override::text("image.integrator", name)),
            self.tonemap.as_ref().map(|name| Override::text("image.tonemap", name)),
            self.exposure.as_ref().map(|stops| Override::new("image.exposure", stops)),
            self.time.map(|time| Override::new("image.time", time)),
            self.view.as_ref().map(|name| Override::text("image.view", name)),
            self.camera.as_ref().map(camera),
            self.azimuth.map(|degrees| Override::new("camera.azimuth", degrees)),
            self.elevation.map(|degrees| Override::new("camera.elevation", degrees)),
            self.margin.map(|share| Override::new("camera.margin", share)),
            self.background.as_deref().map(background),
            self.background.as_ref().map(|_| Override::new("environment.show_skybox", false)),
            self.floor.then(|| Override::new("floor.enabled", true)),
        ];
        Overrides {
            values: flags.into_iter().flatten().chain(self.set.iter().cloned()).collect(),
            environment: self.env.clone(),
            samples: self.samples,
        }
    }
}

fn view_help() -> String {
    let names = Vec::from_iter(DebugView::by_name().into_iter().map(|(name, _)| name));
    format!("Show {} or light-N", names.join(", "))
}

fn tonemap_help() -> String {
    format!("One of {}", Vec::from_iter(Tonemap::VARIANTS.iter().map(<&str>::from)).join(", "))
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

pub fn parse_override(text: &str) -> Result<Override, &'static str> {
    text.split_once('=')
        .map(|(key, value)| Override::new(key, value))
        .ok_or("expected KEY=VALUE, such as image.samples=1")
}

/// The arguments that name one scene.
#[derive(Args, Clone)]
pub struct OneScene {
    /// A scene file, a .gltf, .glb or .vrm, or a .wgsl; FILE@VARIANT picks a variant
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
        self.load_other(&self.input, &mut Projects::new(library.source()), library, console)
    }

    /// Likewise another input, with the same flags.
    pub fn load_other(
        &self,
        input: &Path,
        projects: &mut Projects,
        library: &Library,
        console: &Console,
    ) -> Result<Scene, Error> {
        let case = Case::typed(input, projects)?;
        if case.is_sheet() {
            return Err(Error::Usage(format!(
                "{}: a contact sheet is no one scene; only `test` and `bless` draw it",
                input.display()
            )));
        }
        let absent = || Error::Usage(format!("--as-blessed: there is no golden at {}", case.golden().display()));
        let golden = self.as_blessed.then(|| case.read_golden(library.source())?.ok_or_else(absent)).transpose()?;
        let stored = golden.and_then(|golden| golden.record);
        let scene = case.load_as_given(library, stored.as_ref(), &self.flags.overrides())?.scene;
        console.warn_all(&scene.warnings);
        Ok(scene)
    }
}

#[derive(Args, Clone)]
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
        Renderer::new(&self.options(backend)?)
    }

    /// One that hands passes to the driver, if that is asked for.
    pub fn renderer_with(&self, backend: Backend, native: &NativeFlag) -> Result<Renderer, Error> {
        let mut options = self.options(backend)?;
        options.native = native.is_set_for(backend == Backend::Cpu)?;
        Renderer::new(&options)
    }

    fn options(&self, backend: Backend) -> Result<Options, Error> {
        let unknown = || {
            let names: Vec<_> = SimdLevel::available().iter().map(ToString::to_string).collect();
            Error::Usage(format!("--simd {}: this CPU's levels are auto, {}", self.simd, names.join(", ")))
        };
        let simd = (self.simd != "auto").then(|| SimdLevel::named(&self.simd).ok_or_else(unknown)).transpose()?;
        let mut options = Options::from(backend);
        options.simd = simd;
        options.adapter = self.adapter.clone();
        Ok(options)
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Device")]
pub struct NativeFlag {
    /// Hand each [[pass]]'s WGSL to the GPU's driver as it is
    #[arg(long)]
    pub native: bool,
}

impl NativeFlag {
    pub fn is_set_for(&self, is_cpu_alone: bool) -> Result<bool, Error> {
        if self.native && is_cpu_alone {
            return Err(Error::Usage("--native needs a GPU, so it cannot go with `--backend cpu`".into()));
        }
        Ok(self.native)
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum OnePath {
    /// A hardware GPU, else the CPU path; `render` takes the CPU path for what that draws quickly
    Auto,
    /// The CPU path
    Cpu,
    /// Any adapter, software ones too
    Gpu,
}

impl From<OnePath> for Backend {
    fn from(path: OnePath) -> Self {
        match path {
            OnePath::Auto => Self::Auto,
            OnePath::Cpu => Self::Cpu,
            OnePath::Gpu => Self::Gpu,
        }
    }
}

/// The flags of a command that draws one scene on one path.
#[derive(Args, Clone)]
pub struct RenderFlags {
    /// Which path draws
    #[arg(long, default_value = "auto")]
    backend: OnePath,
    #[command(flatten)]
    pub scene: OneScene,
    #[command(flatten)]
    pub device: DeviceFlags,
    #[command(flatten)]
    pub native: NativeFlag,
}

impl RenderFlags {
    pub fn backend(&self) -> Backend {
        self.backend.into()
    }

    /// Whether nothing asks for one path or adapter.
    pub fn leaves_the_choice(&self) -> bool {
        let names_adapter = std::env::var_os("WGPU_ADAPTER_NAME").is_some_and(|name| !name.is_empty());
        self.backend() == Backend::Auto && !self.device.names_adapter() && !names_adapter && !self.native.native
    }

    /// The same with `--integrator path`.
    pub fn traced(&self) -> Self {
        let mut flags = self.clone();
        flags.scene.flags.integrator = Some("path".into());
        flags
    }

    /// Loads the scene while the device starts, and says which path will draw.
    pub fn prepare(&self, library: &Library, console: &Console) -> Result<(Scene, Renderer), Error> {
        let (scene, renderer) = rayon::join(
            || self.scene.load(library, console),
            || self.device.renderer_with(self.backend(), &self.native),
        );
        let scene = scene?;
        Ok((scene, announced(renderer?, console)))
    }

    /// Says which path will draw.
    pub fn renderer(&self, console: &Console) -> Result<Renderer, Error> {
        Ok(announced(self.device.renderer_with(self.backend(), &self.native)?, console))
    }
}

fn announced(renderer: Renderer, console: &Console) -> Renderer {
    let because = renderer.fallback_reason().map(|reason| format!(", because {reason}")).unwrap_or_default();
    console.say(format_args!("drawing on the {}: {}{because}", path_name(&renderer).to_uppercase(), renderer.device()));
    renderer
}

pub fn path_name(renderer: &Renderer) -> &'static str {
    if renderer.backend() == Backend::Gpu { "gpu" } else { "cpu" }
}
