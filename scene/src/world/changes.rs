//! Changing a scene's camera, lights, lines, text and settings between frames.

use glam::DAffine3;

use super::Scene;
use super::body::Body;
use super::contents::Contents;
use super::loader::{Loaded, Loader};
use crate::camera::preferred_aspect;
use crate::library::{Content, Library};
use crate::settings::Override;
use crate::shaders::{Linker, MaterialProgram};
use assets::error::SceneError;

impl Scene {
    /// Gives keys of the scene file new values: any but those of `[[object]]` and `[[emitter]]`. `image.time` poses the
    /// file's models anew. A change that is refused leaves the scene as it was.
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
        let mut settings = self.settings.changed(changes).map_err(|problem| problem.in_file(&self.id))?;
        let loader = Loader { library, id: &self.id, settings: &settings };
        let touches = |table| Override::any_in(changes, table);
        let is_retimed = settings.image.time != self.settings.image.time;
        let (old, new) = (&self.settings.image, &settings.image);
        let has_new_output = (old.half_float, old.display) != (new.half_float, new.display);
        let effects = (touches("effect") || has_new_output).then(|| loader.link(Linker::effects)).transpose()?;
        let assets = loader.assets(is_retimed)?;
        let content: Loaded = assets.iter().map(|(request, asset)| (request, &asset.content)).collect();
        let mut warnings = Vec::from_iter(assets.iter().flat_map(|(_, asset)| asset.warnings.clone()));

        let mut posed = if is_retimed { self.posed(&loader, &content)? } else { None };
        let contents = posed.as_ref().unwrap_or(&self.contents);
        settings.take_shape(preferred_aspect(&settings.camera, &contents.cameras()));
        let loader = Loader { library, id: &self.id, settings: &settings };
        loader.check_volumes(contents)?;
        let lights = loader.lights(contents, &content).map_err(|fault| loader.error(None, fault))?;
        let camera = match self.camera.depth_order.is_some() && !touches("camera") {
            true => self.camera.clone(),
            false => loader.camera(contents, self.camera.framing.filter(|_| !touches("camera")))?,
        };
        let is_resized = settings.image.size != self.settings.image.size;
        let text_overlay = (touches("text") || is_resized).then(|| loader.text_overlay(&content)).transpose()?;
        let has_new_passes = touches("pass") || is_resized || has_new_output;
        let passes = has_new_passes.then(|| loader.link(Linker::passes)).transpose()?;
        if touches("line") {
            let contents = posed.as_mut().unwrap_or(&mut self.contents);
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
        self.lights = lights;
        self.camera = camera;
        self.settings = settings;
        posed.into_iter().for_each(|contents| self.contents = contents);
        text_overlay.into_iter().for_each(|text_overlay| self.text_overlay = text_overlay);
        warnings.retain(|warning| !self.warnings.contains(warning));
        self.warnings.extend(warnings);
        if has_new_shaders {
            self.note_shaders();
        }
        Ok(())
    }

    /// The contents posed at the loader's time; `None` if no animated model of the file is still in the scene.
    fn posed(&self, loader: &Loader, content: &Loaded) -> Result<Option<Contents>, SceneError> {
        let mut posed = None;
        for (index, (object, &handle)) in loader.settings.objects.iter().zip(self.placed.iter()).enumerate() {
            let is_animated =
                matches!(content[&loader.model_request(object)], Content::Model(model) if model.animations.count() > 0);
            let Ok(slot) = self.contents.slot(handle) else { continue };
            if is_animated
                || self.contents.objects[slot].body.program.as_ref().is_some_and(MaterialProgram::is_animated)
            {
                let contents = posed.get_or_insert_with(|| self.contents.clone());
                contents
                    .replace(slot, loader.body(index, content)?.into())
                    .map_err(|fault| loader.error(object.line, fault))?;
            }
        }
        Ok(posed)
    }
}
