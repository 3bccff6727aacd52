//! Changing a scene's camera, lights, lines, text and settings between frames.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use assets::error::{Fault, SceneError};
use glam::DAffine3;

use super::Scene;
use super::body::Body;
use super::loader::{Loaded, Loader};
use crate::camera::preferred_aspect;
use crate::library::Library;
use crate::serials::serial;
use crate::settings::{Override, Problem, Settings};
use crate::shaders::Linker;

impl Scene {
    /// Gives keys of the scene file new values: any but those of `[[object]]` and `[[emitter]]`. `image.time` poses the
    /// models anew. A change that is refused leaves the scene as it was.
    ///
    /// ```
    /// # use assets::{error::SceneError, file_system::FileSystem};
    /// # use scene::{Library, Scene, settings::Override};
    /// # let library = Library::new(FileSystem::default());
    /// # let mut scene = Scene::new(&library, &[])?;
    /// let eye = glam::vec3(0.0, 1.0, 4.0);
    /// scene.set(&library, &[Override::new("camera.position", eye), Override::text("text.0.text", "Paused")])?;
    /// # Ok::<(), SceneError>(())
    /// ```
    pub fn set(&mut self, library: &Library, changes: &[Override]) -> Result<(), SceneError> {
        let edited =
            if Override::any_in(changes, "light") { self.own_lights.edits(&self.settings.lights) } else { Vec::new() };
        let settings =
            self.settings.changed(&[&edited, changes].concat()).map_err(|problem| problem.in_file(&self.id))?;
        let mut bodies = self.bodies_at(settings.image.time).map_err(|problem| problem.in_file(&self.id))?;
        self.swap_bodies(&mut bodies).map_err(|fault| fault.in_file(&self.id))?;
        // A job that is stopped unwinds.
        let taken = catch_unwind(AssertUnwindSafe(|| self.take_settings(library, settings, changes)));
        if !matches!(taken, Ok(Ok(()))) {
            _ = self.swap_bodies(&mut bodies);
        }
        taken.unwrap_or_else(|stop| resume_unwind(stop))
    }

    /// The slot and the new body of each object that moves on to this time.
    fn bodies_at(&self, time: f64) -> Result<Vec<(usize, Arc<Body>)>, Problem> {
        let is_retimed = time != self.settings.image.time;
        let following =
            self.contents.active().take_while(|_| is_retimed).filter(|(_, object)| object.body.follows_time());
        following.map(|(slot, object)| Ok((slot, Body::at(&object.body, time)?))).collect()
    }

    /// Leaves the objects' earlier bodies in the list. A refusal changes nothing.
    fn swap_bodies(&mut self, bodies: &mut [(usize, Arc<Body>)]) -> Result<(), Fault> {
        for index in 0..bodies.len() {
            let (slot, body) = bodies[index].clone();
            bodies[index].1 =
                self.contents.replace(slot, body).inspect_err(|_| _ = self.swap_bodies(&mut bodies[..index]))?;
        }
        Ok(())
    }

    fn take_settings(
        &mut self,
        library: &Library,
        mut settings: Settings,
        changes: &[Override],
    ) -> Result<(), SceneError> {
        let loader = Loader { library, id: &self.id, settings: &settings };
        let touches = |table| Override::any_in(changes, table);
        let (old, new) = (&self.settings.image, &settings.image);
        let has_new_output = (old.half_float, old.display) != (new.half_float, new.display);
        let effects = (touches("effect") || has_new_output).then(|| loader.link(Linker::effects)).transpose()?;
        let assets = loader.assets(false)?;
        let content: Loaded = assets.iter().map(|(request, asset)| (request, &asset.content)).collect();
        let mut warnings = Vec::from_iter(assets.iter().flat_map(|(_, asset)| asset.warnings.clone()));

        let contents = &self.contents;
        // A spawned model's camera is used only if it is asked for.
        let cameras = &contents.cameras(if settings.camera.from_model.is_some() { u64::MAX } else { self.loaded });
        settings.take_shape(preferred_aspect(&settings.camera, cameras));
        let loader = Loader { library, id: &self.id, settings: &settings };
        loader.check_volumes(contents)?;
        let relisted = touches("light").then(|| self.own_lights.relisted(&self.settings.lights, &settings.lights));
        let own_lights =
            relisted.unwrap_or_else(|| Ok(self.own_lights.clone())).map_err(|fault| loader.error(None, fault))?;
        let lights = loader.lights(&own_lights, contents, &content).map_err(|fault| loader.error(None, fault))?;
        let is_resized = settings.image.size != self.settings.image.size;
        let is_retimed = settings.image.time != self.settings.image.time;
        let is_of_matrices = self.camera.depth_order.is_some();
        let camera = match touches("camera") || (!is_of_matrices && (is_resized || is_retimed)) {
            true => loader.camera(contents, cameras, self.camera.framing.filter(|_| !touches("camera")))?,
            false => self.camera.clone(),
        };
        let text_overlay = (touches("text") || is_resized).then(|| loader.text_overlay(&content)).transpose()?;
        let has_new_passes = touches("pass") || is_resized || has_new_output;
        let passes = has_new_passes.then(|| loader.link(Linker::passes)).transpose()?;
        let floor =
            if touches("floor") { settings.floor.map(|floor| contents.floor_height(floor)) } else { self.floor };
        if touches("line") {
            let contents = &mut self.contents;
            let mut place = || contents.insert(Body::of_lines(&settings.lines)?.into(), DAffine3::IDENTITY);
            let slot =
                (!settings.lines.is_empty()).then(&mut place).transpose().map_err(|fault| loader.error(None, fault))?;
            self.lines.and_then(|old| contents.slot(old).ok()).into_iter().for_each(|old| contents.remove(old));
            self.lines = slot.map(|slot| contents.handle(slot));
        }

        self.environment = loader.environment(&content);
        let has_new_shaders = effects.is_some() || passes.is_some();
        effects.into_iter().for_each(|effects| self.effects = effects);
        passes.into_iter().for_each(|passes| (self.passes, self.only_tests) = passes);
        self.own_lights = own_lights;
        self.lights = lights;
        self.camera = camera;
        self.floor = floor;
        self.contents.revision = serial();
        self.settings = settings;
        text_overlay.into_iter().for_each(|text_overlay| self.text_overlay = text_overlay);
        warnings.retain(|warning| !self.warnings.contains(warning));
        self.warnings.extend(warnings);
        if has_new_shaders {
            self.note_shaders();
        }
        Ok(())
    }
}
