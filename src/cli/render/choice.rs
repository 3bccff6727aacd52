//! Which path draws an input. Both give the same bytes, so by default it is the one that will be done first.

use std::time::Duration;

use frame::{Adjustments, Frame};

use crate::cli::console::Console;
use crate::cli::flags::RenderFlags;
use crate::{Backend, Error, Renderer, Scene};

/// A GPU's first frame takes a third of this if its driver has cached the shaders, and else three times this or more.
const GPU_START: Duration = Duration::from_secs(1);

/// The renderers that a command has needed so far.
pub struct Renderers<'a> {
    flags: &'a RenderFlags,
    console: &'a Console,
    /// The one that the flags ask for.
    asked: Option<Renderer>,
    cpu: Option<Renderer>,
    /// What the CPU would take for all inputs so far. A GPU starts only once.
    cpu_time: Duration,
}

impl<'a> Renderers<'a> {
    /// `asked` is the one that the flags ask for, if that has been made.
    pub fn new(flags: &'a RenderFlags, asked: Option<Renderer>, console: &'a Console) -> Self {
        Self { flags, console, asked, cpu: None, cpu_time: Duration::ZERO }
    }

    /// The one to draw so many frames of a scene.
    pub fn choose(&mut self, scene: &Scene, frames: u32) -> Result<&mut Renderer, Error> {
        scene.check_passes()?;
        let is_free = self.flags.leaves_the_choice() && self.asked.is_none() && scene.settings.inexact_key().is_none();
        if is_free {
            let frame = Frame::new(scene, Adjustments::partial())?;
            let own = frame.cpu_time().saturating_mul(frames) / rayon::current_num_threads() as u32;
            self.cpu_time = self.cpu_time.saturating_add(own);
        }
        let takes_cpu = is_free && self.cpu_time < GPU_START;
        let place = if takes_cpu { &mut self.cpu } else { &mut self.asked };
        let renderer = match place.take() {
            Some(renderer) => renderer,
            None if takes_cpu => {
                let cpu = self.flags.device.renderer(Backend::Cpu)?;
                let reason = "that is quicker than starting a GPU";
                self.console.say(format_args!("drawing on the CPU: {}, because {reason}", cpu.device()));
                cpu
            }
            None => self.flags.renderer(self.console)?,
        };
        let renderer = place.insert(renderer);
        self.console.follow(renderer);
        Ok(renderer)
    }
}
