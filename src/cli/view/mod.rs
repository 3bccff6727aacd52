//! `diptych view`: the window and its input. Both paths' pictures are read back to be compared, so showing them needs
//! no GPU.

mod orbit;
mod refinement;
mod session;

use std::rc::Rc;
use std::time::{Duration, Instant};

use glam::DVec2;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{ElementState, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use super::Exit;
use super::arguments::VIEWER_KEYS;
use super::console::Console;
use super::flags::RenderFlags;
use crate::{Error, Picture};
use session::{Layout, Libraries, Session};

/// How often files are looked at, and how long the camera must rest before the picture is drawn in full.
const PAUSE: Duration = Duration::from_millis(200);
/// A press that moves fewer pixels than this is a click.
const CLICK: f64 = 3.0;
const WIDEST: f64 = 1600.0;

type Surface = softbuffer::Surface<Rc<Window>, Rc<Window>>;

struct Viewer<'a> {
    session: Session<'a>,
    pool: &'a rayon::ThreadPool,
    surface: Option<Surface>,
    failure: Option<Error>,
    pointer: DVec2,
    /// The button that is down, and how far the pointer has gone since.
    pressed: Option<(MouseButton, f64)>,
    /// When the camera last moved, until the picture has been drawn in full.
    moved: Option<Instant>,
    /// When the animation was last advanced, while it plays.
    played: Option<Instant>,
    checked: Instant,
}

fn no_window(cause: impl std::fmt::Display) -> Error {
    Error::Unavailable(format!("cannot show a window: {cause}"))
}

pub fn run(
    flags: &RenderFlags,
    libraries: Libraries,
    pool: &rayon::ThreadPool,
    console: &Console,
) -> Result<Exit, Error> {
    let session = pool.install(|| Session::open(flags, libraries, console))?;
    let events = EventLoop::new().map_err(|_| no_window("there is no display, or its libraries are missing"))?;
    console.say(VIEWER_KEYS);
    let mut viewer = Viewer {
        session,
        pool,
        surface: None,
        failure: None,
        pointer: DVec2::ZERO,
        pressed: None,
        moved: None,
        played: None,
        checked: Instant::now(),
    };
    events.run_app(&mut viewer).map_err(no_window)?;
    viewer.failure.map_or(Ok(Exit::Success), Err)
}

impl<'a> Viewer<'a> {
    fn open(&self, events: &ActiveEventLoop) -> Result<Surface, Error> {
        let size = DVec2::from(self.session.natural_size().map(f64::from));
        let size =
            PhysicalSize::<f64>::from((size * (WIDEST / size.max_element()).min(1.0)).max(DVec2::ONE).to_array());
        let window =
            Rc::new(events.create_window(Window::default_attributes().with_inner_size(size)).map_err(no_window)?);
        Surface::new(&softbuffer::Context::new(window.clone()).map_err(no_window)?, window).map_err(no_window)
    }

    fn size(&self) -> [u32; 2] {
        self.surface
            .as_ref()
            .map_or([1; 2], |surface| <[u32; 2]>::from(surface.window().inner_size()).map(|side| side.max(1)))
    }

    fn redraw(&self) {
        self.surface.iter().for_each(|surface| surface.window().request_redraw());
    }

    /// An error is printed, and the window stays open.
    fn attempt<T: Send>(&mut self, work: impl FnOnce(&mut Session<'a>) -> Result<T, Error> + Send) -> Option<T> {
        let session = &mut self.session;
        self.pool
            .install(|| work(session))
            .inspect_err(|error| session.console.say(format_args!("error: {error}")))
            .ok()
    }

    fn present(&mut self, picture: &Picture) -> Result<(), softbuffer::SoftBufferError> {
        let size = self.size();
        let own = picture.size().map(|side| side as usize);
        let (Some(surface), [Ok(width), Ok(height)]) = (&mut self.surface, size.map(TryInto::try_into)) else {
            return Ok(());
        };
        surface.resize(width, height)?;
        surface.window().set_title(&self.session.status);
        let mut buffer = surface.buffer_mut()?;
        let [width, height] = size.map(|side| side as usize);
        for (y, line) in buffer.chunks_mut(width).enumerate() {
            let source = &session::bytes(picture)[y * own[1] / height * own[0]..];
            for (x, shown) in line.iter_mut().enumerate() {
                let [red, green, blue, alpha] = source[x * own[0] / width].map(u32::from);
                *shown = [red, green, blue].iter().fold(0, |word, channel| word << 8 | (channel * alpha / 255));
            }
        }
        buffer.present()
    }

    fn draw(&mut self) -> Result<(), Error> {
        if let Some(played) = &mut self.played {
            self.session.step_time(std::mem::replace(played, Instant::now()).elapsed().as_secs_f64());
        }
        let size = self.size();
        let is_moving = self.moved.or(self.played).is_some();
        match self.attempt(|session| session.draw(size, is_moving)) {
            Some(picture) => {
                self.present(&picture).map_err(no_window)?;
                if !is_moving && self.session.is_refining() {
                    self.redraw();
                }
            }
            None => self.played = None,
        }
        Ok(())
    }

    fn move_camera(&mut self, change: impl FnOnce(&mut orbit::Orbit)) {
        change(self.session.orbit());
        self.moved = Some(Instant::now());
        self.redraw();
    }

    fn point_at(&mut self, place: DVec2) {
        let step = place - std::mem::replace(&mut self.pointer, place);
        let height = f64::from(self.size()[1]);
        let Some((button, travelled)) = &mut self.pressed else { return };
        *travelled += step.length();
        match (*button, *travelled < CLICK) {
            (_, true) => {}
            (MouseButton::Left, _) => self.move_camera(|orbit| orbit.turn(step / height)),
            _ => self.move_camera(|orbit| orbit.pan(step / height)),
        }
    }

    fn release(&mut self) {
        if let Some((MouseButton::Left, ..CLICK)) = self.pressed.take() {
            let size = self.size();
            let place = self.pointer.to_array().map(|axis| axis as u32);
            self.attempt(|session| session.probe(size, place));
        }
    }

    fn press(&mut self, key: Key<&str>, events: &ActiveEventLoop) {
        let size = self.size();
        match key {
            Key::Named(NamedKey::Space) => self.played = self.played.xor(Some(Instant::now())),
            Key::Named(NamedKey::ArrowLeft) => self.session.step_time(-0.1),
            Key::Named(NamedKey::ArrowRight) => self.session.step_time(0.1),
            Key::Named(NamedKey::Home) => self.session.rewind(),
            Key::Named(NamedKey::Escape) | Key::Character("q" | "Q") => return events.exit(),
            Key::Character("1") => _ = self.attempt(|session| session.show(Layout::Cpu)),
            Key::Character("2") => _ = self.attempt(|session| session.show(Layout::Gpu)),
            Key::Character("3") => _ = self.attempt(|session| session.show(Layout::Both)),
            Key::Character("4") => _ = self.attempt(|session| session.show(Layout::Difference)),
            Key::Character("v" | "V") => self.session.step_view(1),
            Key::Character("b" | "B") => self.session.step_view(-1),
            Key::Character("r" | "R") => _ = self.attempt(Session::reset_camera),
            Key::Character("c" | "C") => return self.session.print_camera(),
            Key::Character("s" | "S") => _ = self.attempt(|session| session.save_screenshot(size)),
            _ => return,
        }
        self.redraw();
    }
}

impl ApplicationHandler for Viewer<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.open(events) {
            Ok(surface) => self.surface = Some(surface),
            Err(error) => self.failure = Some(error),
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::RedrawRequested => self.failure = self.draw().err(),
            WindowEvent::CursorMoved { position, .. } => self.point_at(DVec2::new(position.x, position.y)),
            WindowEvent::MouseInput { state: ElementState::Pressed, button, .. } => self.pressed = Some((button, 0.0)),
            WindowEvent::MouseInput { .. } => self.release(),
            WindowEvent::MouseWheel { delta, .. } => self.move_camera(|orbit| match delta {
                MouseScrollDelta::LineDelta(_, lines) => orbit.zoom(lines.into()),
                MouseScrollDelta::PixelDelta(pixels) => orbit.zoom(pixels.y / 40.0),
            }),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } if event.state.is_pressed() => {
                self.press(event.logical_key.as_ref(), events);
            }
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if self.failure.is_some() {
            return events.exit();
        }
        if self.checked.elapsed() >= PAUSE {
            self.checked = Instant::now();
            if self.session.is_stale() && self.attempt(Session::reload).is_some() {
                self.redraw();
            }
        }
        if self.moved.take_if(|moved| moved.elapsed() >= PAUSE).or(self.played).is_some() {
            self.redraw();
        }
        events.set_control_flow(ControlFlow::wait_duration(PAUSE));
    }
}
