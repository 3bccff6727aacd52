//! What the viewer shows, apart from its window.

use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use shared_math::debug_view::DebugView;

use super::orbit::Orbit;
use super::refinement::Refinement;
use crate::cli::console::Console;
use crate::cli::flags::RenderFlags;
use crate::{Backend, Error, Library, Override, Picture, Pixels, Renderer, Scene};

/// While anything moves, the resolution is lowered until a frame takes about this many seconds.
const FLUID: f64 = 1.0 / 30.0;
const COARSEST: f64 = 12.0;

/// Gives a library that has read nothing yet.
pub type Libraries<'a> = &'a (dyn Fn() -> Result<Library, Error> + Sync);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Cpu,
    Gpu,
    Both,
    Difference,
}

pub struct Session<'a> {
    flags: &'a RenderFlags,
    libraries: Libraries<'a>,
    pub console: &'a Console,
    library: Library,
    scene: Scene,
    /// The scene's own samples, and its files with when each was saved.
    samples: usize,
    watched: Vec<(PathBuf, Option<SystemTime>)>,
    cpu: Renderer,
    gpu: Option<Renderer>,
    layout: Layout,
    /// Each is `None` for as long as the scene's own holds.
    orbit: Option<Orbit>,
    view: Option<usize>,
    time: Option<f64>,
    /// How many of the window's pixels one of a moving picture's spans.
    coarseness: f64,
    /// Where the NaN arose that was last warned of.
    nan: Option<shader::Location>,
    /// The keys and the layout of the last picture, and its samples so far.
    posed: (Vec<Override>, Layout),
    refinement: Refinement,
    pub status: String,
}

fn saved(path: PathBuf) -> (PathBuf, Option<SystemTime>) {
    let time = path.metadata().and_then(|metadata| metadata.modified()).ok();
    (path, time)
}

fn files_of(scene: &Scene) -> Vec<(PathBuf, Option<SystemTime>)> {
    scene.inputs.keys().map(|id| saved(id.as_path().into())).collect()
}

impl<'a> Session<'a> {
    pub fn open(flags: &'a RenderFlags, libraries: Libraries<'a>, console: &'a Console) -> Result<Self, Error> {
        let library = libraries()?;
        let cpu = flags.device.renderer(Backend::Cpu)?;
        let (scene, renderer) = flags.prepare(&library, console)?;
        let gpu = Some(renderer).filter(|renderer| renderer.backend() == Backend::Gpu);
        Ok(Self {
            layout: if gpu.is_some() { Layout::Both } else { Layout::Cpu },
            samples: scene.settings.image.samples,
            watched: files_of(&scene),
            orbit: None,
            view: None,
            time: None,
            coarseness: 2.0,
            nan: None,
            posed: (Vec::new(), Layout::Cpu),
            refinement: Refinement::default(),
            status: String::new(),
            flags,
            libraries,
            console,
            library,
            scene,
            cpu,
            gpu,
        })
    }

    /// The window that shows the scene at its own size.
    pub fn natural_size(&self) -> [u32; 2] {
        let [width, height] = self.scene.size();
        [width * self.panels(), height]
    }

    fn panels(&self) -> u32 {
        if self.layout == Layout::Both { 2 } else { 1 }
    }

    pub fn is_stale(&self) -> bool {
        self.watched.iter().any(|file| saved(file.0.clone()) != *file)
    }

    /// Reads every file again. After an error, the scene stays as it was until one is saved anew.
    pub fn reload(&mut self) -> Result<(), Error> {
        self.watched = self.watched.drain(..).map(|(path, _)| saved(path)).collect();
        let library = (self.libraries)()?;
        self.scene = self.flags.scene.load(&library, self.console)?;
        self.library = library;
        self.refinement = Refinement::default();
        self.samples = self.scene.settings.image.samples;
        self.watched = files_of(&self.scene);
        self.console.say(format_args!("loaded {} again", self.flags.scene.input.display()));
        Ok(())
    }

    /// Any adapter will do for a comparison that is asked for, a software one too.
    pub fn show(&mut self, layout: Layout) -> Result<(), Error> {
        if layout != Layout::Cpu && self.gpu.is_none() {
            self.gpu = Some(self.flags.device.renderer_with(Backend::Gpu, &self.flags.native)?);
        }
        self.layout = layout;
        Ok(())
    }

    pub fn orbit(&mut self) -> &mut Orbit {
        self.orbit.get_or_insert_with(|| Orbit(self.scene.viewpoint()))
    }

    pub fn reset_camera(&mut self) -> Result<(), Error> {
        self.orbit = None;
        self.reload()
    }

    fn view(&self) -> usize {
        self.view
            .or_else(|| DebugView::by_name().iter().position(|(_, own)| *own == self.scene.settings.image.view))
            .unwrap_or(0)
    }

    pub fn step_view(&mut self, step: isize) {
        let count = DebugView::by_name().len();
        self.view = Some((self.view() + count).wrapping_add_signed(step) % count);
    }

    pub fn step_time(&mut self, seconds: f64) {
        self.time = Some((self.time.unwrap_or(self.scene.settings.image.time) + seconds).max(0.0));
    }

    pub fn rewind(&mut self) {
        self.time = Some(0.0);
    }

    pub fn print_camera(&self) {
        self.console.answer("[camera]");
        for Override { key, value } in Orbit(self.orbit.as_ref().map_or(self.scene.viewpoint(), |orbit| orbit.0)).keys()
        {
            self.console.answer(format_args!("{} = {value}", key.trim_start_matches("camera.")));
        }
    }

    /// Sets the scene up for a window, and returns the size of a panel.
    fn pose(&mut self, [width, height]: [u32; 2], is_moving: bool) -> Result<[u32; 2], Error> {
        let (coarseness, samples) = if is_moving { (self.coarseness, 1) } else { (1.0, self.samples) };
        let size = [width / self.panels(), height].map(|side| ((f64::from(side) / coarseness) as u32).max(1));
        // A pass's bindings may spell its size out.
        let size = if self.scene.passes.is_empty() { size } else { self.scene.size() };
        let mut keys = vec![
            Override::new("image.size", format!("{size:?}")),
            Override::new("image.samples", samples),
            Override::text("image.display", "sdr"),
        ];
        keys.extend(self.view.map(|view| Override::text("image.view", &DebugView::by_name()[view].0)));
        keys.extend(self.time.map(|time| Override::new("image.time", time)));
        keys.extend(self.orbit.iter().flat_map(Orbit::keys));
        self.scene.set(&self.library, &keys)?;
        if std::mem::replace(&mut self.posed, (keys, self.layout)) != self.posed {
            self.refinement = Refinement::default();
        }
        Ok(size)
    }

    /// The panels beside each other. A moving picture is smaller than the window.
    pub fn draw(&mut self, window: [u32; 2], is_moving: bool) -> Result<Picture, Error> {
        let start = Instant::now();
        let [width, height] = self.pose(window, is_moving)?;
        self.refinement.advance(&self.scene);
        let on_cpu = (self.layout != Layout::Gpu)
            .then(|| self.refinement.draw(&mut self.cpu, &self.scene, false))
            .transpose()?;
        let gpu = self.gpu.as_mut().filter(|_| self.layout != Layout::Cpu);
        let on_gpu = gpu.map(|gpu| self.refinement.draw(gpu, &self.scene, true)).transpose()?;
        if let Some(gpu) = self.gpu.take_if(|gpu| gpu.backend() == Backend::Cpu) {
            self.console.warn_all(&gpu.warnings());
            self.layout = Layout::Cpu;
            return self.draw(window, is_moving);
        }
        self.warn_of_nan();
        let seconds = start.elapsed().as_secs_f64();
        self.refinement.took(seconds);
        if is_moving {
            self.coarseness = (self.coarseness * libm::pow(seconds / FLUID, 0.25)).clamp(1.0, COARSEST);
        }
        let paths = ["CPU", "GPU", "CPU | GPU", "difference"][self.layout as usize];
        let view = &DebugView::by_name()[self.view()].0;
        let time = self.scene.settings.image.time;
        let input = self.flags.scene.input.display();
        self.status = format!("{input}: {paths}, {view}, {time:.2} s, {width}x{height}, {:.0} ms", 1e3 * seconds);
        if self.refinement.is_traced() {
            self.status += &format!(", {} of {} samples", self.refinement.samples, self.scene.settings.path.samples);
        }
        let panels = match (on_cpu, on_gpu) {
            (Some(cpu), Some(gpu)) if self.layout == Layout::Difference => {
                Vec::from_iter(golden::difference_picture(&cpu, &gpu))
            }
            (cpu, gpu) => cpu.into_iter().chain(gpu).collect(),
        };
        let lines = (0..height as usize)
            .flat_map(|y| panels.iter().flat_map(move |panel| &bytes(panel)[y * width as usize..][..width as usize]));
        Ok(Picture::new([width * panels.len() as u32, height], Pixels::Bytes(lines.copied().collect())))
    }

    /// Whether drawing again would add samples.
    pub fn is_refining(&self) -> bool {
        self.refinement.is_traced() && self.refinement.samples < self.scene.settings.path.samples
    }

    /// Once for each line, not for each frame.
    fn warn_of_nan(&mut self) {
        let renderer = self.gpu.as_ref().filter(|_| self.layout == Layout::Gpu).unwrap_or(&self.cpu);
        let nan = renderer.canvas.findings.nan.as_ref();
        self.console.warn_all(&Vec::from_iter(
            nan.filter(|nan| Some(&nan.location) != self.nan.as_ref()).map(ToString::to_string),
        ));
        self.nan = nan.map(|nan| nan.location.clone());
    }

    /// Prints what becomes of the pixel under a place in the window, on the paths that are shown.
    pub fn probe(&mut self, window: [u32; 2], [x, y]: [u32; 2]) -> Result<(), Error> {
        let size = self.pose(window, false)?;
        let panel = [window[0] / self.panels(), window[1]].map(|side| side.max(1));
        let pixel = [x % panel[0] * size[0] / panel[0], y * size[1] / panel[1]];
        let gpu = self.gpu.as_mut().filter(|_| self.layout != Layout::Cpu);
        crate::cli::probe::describe(&self.scene, pixel, &mut self.cpu, gpu, self.console).map(drop)
    }

    pub fn save_screenshot(&mut self, window: [u32; 2]) -> Result<(), Error> {
        let names = (1..).map(|number| PathBuf::from(format!("diptych-{number}.png")));
        let path = names.into_iter().find(|path| !path.exists()).unwrap_or_default();
        self.draw(window, false)?.save(&path)?;
        self.console.say(format_args!("saved {}", path.display()));
        Ok(())
    }
}

pub fn bytes(picture: &Picture) -> &[[u8; 4]] {
    let Pixels::Bytes(bytes) = picture.pixels() else { unreachable!("the viewer draws for an ordinary display") };
    bytes
}
