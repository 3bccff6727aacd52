//! Loading what a scene's settings name, and putting it together.

use std::collections::HashMap;
use std::sync::Arc;

use assets::error::{Fault, SceneError, invalid};
use assets::font::Font;
use assets::id::AssetId;
use assets::image::{MipChain, Usage};
use assets::job::abandonable;
use assets::model::{Model, TextureSlot, TextureUse};
use glam::DAffine3;
use shared_math::debug_view::DebugView;

use super::blueprint::{Blueprint, MaterialOverrides};
use super::body::Body;
use super::contents::Contents;
use super::lights::Lights;
use super::own_lights::OwnLights;
use super::sprites::emitter_warning;
use super::{Prefab, Scene};
use crate::camera::{Camera, Choices, ModelCamera, preferred_aspect};
use crate::environment::EnvironmentMap;
use crate::library::{self, Asset, Library, Request};
use crate::serials::serial;
use crate::settings::{
    Content, EmitterSettings, EnvironmentSource, Framing, ObjectSettings, Problem, Selector, Settings, SourceLine,
    Text, is_bare,
};
use crate::shaders::Linker;
use crate::text::{Page, TextOverlay};

pub type Loaded<'a> = HashMap<&'a Request, &'a library::Content>;

/// A model that was built in code, with its textures.
pub struct BuiltModel {
    pub model: Arc<Model>,
    pub images: Vec<(TextureSlot, Arc<MipChain>)>,
}

pub struct Loader<'a> {
    pub library: &'a Library,
    pub id: &'a AssetId,
    pub settings: &'a Settings,
}

impl<'a> Loader<'a> {
    pub fn error(&self, line: Option<SourceLine>, fault: Fault) -> SceneError {
        match fault {
            // A model that is its own scene need not be named twice.
            Fault::Referenced(inner) if line.is_none() => *inner,
            fault => Problem(line, fault).in_case(self.id, &self.settings.projects),
        }
    }

    fn resolve(&self, reference: &str) -> AssetId {
        self.library.source().resolve(self.id, reference).named_in(self.id)
    }

    fn model_request(&self, object: &ObjectSettings) -> Request {
        match &object.content {
            // Only the source knows what its ids mean, so it may not take this one for a reference to itself.
            Content::Model(name)
                if self.settings.is_of_model && self.id.as_path().file_name() == Some(name.as_ref()) =>
            {
                Request::Model(self.id.clone().named_in(self.id))
            }
            Content::Model(path) => Request::Model(self.resolve(path)),
            Content::Shape(shape) => Request::Shape(*shape),
        }
    }

    fn environment_request(&self) -> Option<Request> {
        match &self.settings.environment.source {
            EnvironmentSource::Ambient => None,
            EnvironmentSource::Studio => Some(Request::Studio),
            EnvironmentSource::File(path) => Some(Request::Environment(self.resolve(path))),
        }
    }

    fn particle_request(&self, emitter: &EmitterSettings) -> Request {
        emitter.texture.as_ref().map_or(Request::Disc, |path| Request::Texture(self.resolve(path), Usage::Color))
    }

    fn font_request(&self, text: &Text) -> Option<Request> {
        text.font.as_ref().map(|path| Request::Font(self.resolve(path)))
    }

    /// Loads each asset once, all in parallel, and returns them in the order of the scene file.
    pub fn assets(&self, with_objects: bool) -> Result<Vec<(Request, Arc<Asset>)>, SceneError> {
        let mut wanted = Vec::new();
        for object in self.settings.objects.iter().take_while(|_| with_objects) {
            let textures =
                object.material.textures.iter().map(|(slot, path)| Request::Texture(self.resolve(path), slot.usage()));
            wanted.extend(textures.chain([self.model_request(object)]).map(|request| (request, object.line)));
        }
        wanted.extend(self.environment_request().map(|request| (request, self.settings.environment.line)));
        wanted.extend(self.settings.emitters.iter().map(|emitter| (self.particle_request(emitter), emitter.line)));
        wanted.extend(self.settings.texts.iter().filter_map(|text| Some((self.font_request(text)?, text.line))));
        let mut seen = std::collections::HashSet::new();
        wanted.retain(|(request, _)| seen.insert(request.clone()));
        if with_objects {
            self.library.begin_scene(&Vec::from_iter(seen));
        }
        let loaded = self.library.get_all(&Vec::from_iter(wanted.iter().map(|(request, _)| request.clone())));
        let blamed = wanted.into_iter().zip(loaded).map(|((request, line), asset)| match asset {
            Ok(asset) => Ok((request, asset)),
            Err(error) => Err(self.error(line, error.into())),
        });
        blamed.collect()
    }

    pub fn load(&self, framing: Option<Framing>) -> Result<Scene, SceneError> {
        let effects = self.link(Linker::effects)?;
        let assets = self.assets(true)?;
        let content: Loaded = assets.iter().map(|(request, asset)| (request, &asset.content)).collect();
        let mut warnings: Vec<_> = assets.iter().flat_map(|(_, asset)| asset.warnings.clone()).collect();
        let contents = self.place_all(&content, &mut warnings)?;
        let loaded = serial();
        let cameras = &contents.cameras(loaded);
        let mut settings = self.settings.clone();
        settings.take_shape(preferred_aspect(&settings.camera, cameras));
        let shaped = Loader { settings: &settings, ..*self };
        let text_overlay = shaped.text_overlay(&content)?;
        let (passes, only_tests) = shaped.link(Linker::passes)?;
        self.check_volumes(&contents)?;
        let own_lights = OwnLights::new(&settings.lights);
        let lights = self.lights(&own_lights, &contents, &content).map_err(|fault| self.error(None, fault))?;
        if contents.instances.count() == 0 && !settings.objects.is_empty() {
            warnings.push(format!("{}: there is nothing to draw", self.id));
        }
        let camera = shaped.camera(&contents, cameras, framing)?;
        let environment = self.environment(&content);
        let own = (!is_bare(self.id) && !settings.is_of_model).then(|| (self.id.clone(), settings.hash));
        let inputs = assets.iter().flat_map(|(_, asset)| asset.inputs.clone()).chain(own).collect();
        let mut scene = Scene {
            id: self.id.clone(),
            lines: (!settings.lines.is_empty()).then(|| contents.handle(contents.objects.count() - 1)),
            floor: settings.floor.map(|floor| contents.floor_height(floor)),
            loaded,
            own_lights,
            settings,
            inputs,
            warnings,
            contents,
            camera,
            environment,
            lights,
            effects,
            passes,
            only_tests,
            text_overlay,
        };
        scene.note_shaders();
        Ok(scene)
    }

    pub fn link<T>(&self, work: impl FnOnce(&Linker<'a>) -> Result<T, Problem>) -> Result<T, SceneError> {
        let Self { library, id, settings } = *self;
        work(&Linker { library, id, settings }).map_err(|Problem(line, fault)| self.error(line, fault))
    }

    pub fn camera(
        &self,
        contents: &Contents,
        in_models: &[ModelCamera],
        framing: Option<Framing>,
    ) -> Result<Camera, SceneError> {
        let settings = &self.settings.camera;
        let choices = Choices { settings, in_models, subject: contents, size: self.settings.image.size, framing };
        // Without a `[camera]` there is no line, but a scene file must still be named before its model.
        let in_scene = |fault| Problem(settings.line, fault).in_case(self.id, &self.settings.projects);
        choices
            .choose()
            .map_err(|fault| if self.settings.is_of_model { self.error(settings.line, fault) } else { in_scene(fault) })
    }

    pub fn environment(&self, content: &Loaded) -> Option<Arc<EnvironmentMap>> {
        self.environment_request().and_then(|request| match content[&request] {
            library::Content::Environment(map) => Some(map.clone()),
            _ => None,
        })
    }

    fn place_all(&self, content: &Loaded, warnings: &mut Vec<String>) -> Result<Contents, SceneError> {
        let settings = self.settings;
        let mut contents = Contents::default();
        let mut place = |body: Result<Body, Fault>, transform, line| {
            body.and_then(|body| contents.insert(body.into(), transform)).map_err(|fault| self.error(line, fault))
        };
        for (index, object) in settings.objects.iter().enumerate() {
            let blueprint = self.blueprint(index, content)?;
            place(Body::of(blueprint.label(), blueprint), object.transform, object.line)?;
        }
        for (index, emitter) in settings.emitters.iter().enumerate() {
            let body = Body::of_emitter(index, emitter, texture(content, &self.particle_request(emitter)));
            place(body, DAffine3::from_translation(emitter.position), emitter.line)?;
            let warning = emitter_warning(emitter, settings.image.time);
            warnings.extend(warning.map(|warning| format!("{}: emitter {index}: {warning}", self.id)));
        }
        if !settings.lines.is_empty() {
            place(Body::of_lines(&settings.lines), DAffine3::IDENTITY, None)?;
        }
        Ok(contents)
    }

    /// Loads the first object as a prefab. If `built` is given, it replaces that object's model and textures.
    pub fn prefab(&self, built: Option<BuiltModel>) -> Result<Prefab, SceneError> {
        let (library, id, settings) = (self.library.clone(), self.id.clone(), self.settings.clone());
        abandonable(move || Loader { library: &library, id: &id, settings: &settings }.load_prefab(built))
    }

    fn load_prefab(&self, built: Option<BuiltModel>) -> Result<Prefab, SceneError> {
        let assets = self.assets(true)?;
        let object = &self.settings.objects[0];
        let content = assets.iter().map(|(request, asset)| (request, &asset.content)).collect();
        let mut blueprint = self.blueprint(0, &content)?;
        blueprint.has_own_time = self.settings.given.contains_key("image.time");
        let mut label = blueprint.label();
        if let Some(BuiltModel { model, images }) = built {
            let tiled = |(slot, image)| (slot, TextureUse::tiled(image, object.material.uv_scale));
            blueprint.overrides.textures.extend(images.into_iter().map(tiled));
            blueprint.model = model;
            label = object.name.clone().unwrap_or_else(|| self.id.to_string());
        }
        let body = Body::of(label, blueprint).map_err(|fault| self.error(None, fault))?;
        let warnings = assets.iter().flat_map(|(_, asset)| asset.warnings.clone()).collect();
        Ok(Prefab { body: body.into(), offset: object.transform, warnings })
    }

    fn blueprint(&self, index: usize, content: &Loaded) -> Result<Blueprint, SceneError> {
        let object = &self.settings.objects[index];
        let library::Content::Model(model) = content[&self.model_request(object)] else {
            unreachable!("a request for a model gives one")
        };
        let overrides = self.overrides(object, content)?;
        Ok(Blueprint::new(self.settings.objects.clone(), index, model.clone(), overrides, self.settings.image.time))
    }

    fn overrides(&self, object: &ObjectSettings, content: &Loaded) -> Result<MaterialOverrides, SceneError> {
        let material = &object.material;
        let textures = material.textures.iter().map(|(slot, path)| {
            let image = texture(content, &Request::Texture(self.resolve(path), slot.usage()));
            (*slot, TextureUse::tiled(image, material.uv_scale))
        });
        let program = material.program.as_ref().map(|name| material.parameters.material(self.library.registry(), name));
        let program = program.transpose().map_err(|Problem(line, fault)| self.error(line.or(object.line), fault))?;
        let shader = material.shader.as_ref().map(|shader| self.link(|linker| linker.material(shader))).transpose()?;
        Ok(MaterialOverrides { textures: textures.collect(), program: program.map(Into::into).or(shader) })
    }

    pub fn text_overlay(&self, content: &Loaded) -> Result<Option<TextOverlay>, SceneError> {
        let mut page = Page::new(self.settings.image.size);
        for text in &self.settings.texts {
            let font = match self.font_request(text).map(|request| content[&request]) {
                Some(library::Content::Font(font)) => font.clone(),
                _ => Font::default(),
            };
            let named = |fault: Fault| fault.within(text.font.as_deref().unwrap_or("text"));
            page.add(text, &font).map_err(|fault| self.error(text.line, named(fault)))?;
        }
        Ok(page.finish())
    }

    /// Checks that each volume's `object` names exactly one object.
    pub fn check_volumes(&self, contents: &Contents) -> Result<(), SceneError> {
        if self.settings.volumes.iter().all(|volume| volume.object.is_none()) {
            return Ok(());
        }
        let names = || contents.objects.iter().filter_map(|(_, object)| object.body.name.as_deref());
        let mut counts = HashMap::<_, usize>::new();
        names().for_each(|name| *counts.entry(name).or_default() += 1);
        for volume in &self.settings.volumes {
            let Some(name) = &volume.object else { continue };
            let fault = match counts.get(name.as_str()) {
                Some(1) => continue,
                Some(_) => invalid!("`volume.object` is ambiguous: several are named \"{name}\""),
                None => Selector::Name(name.clone()).not_among("object", names()),
            };
            return Err(self.error(volume.line, fault));
        }
        Ok(())
    }

    pub fn lights(&self, own: &OwnLights, contents: &Contents, content: &Loaded) -> Result<Lights, Fault> {
        let lights = Lights::gather(&own.lights, self.settings, contents, self.environment(content).as_deref())?;
        if let Some(DebugView::Light(index)) = self.settings.image.view
            && let count = lights.all.len()
            && usize::from(index) >= count
        {
            return Err(invalid!("`image.view` is light-{index}, but the scene has {count} lights, counted from 0"));
        }
        Ok(lights)
    }
}

fn texture(content: &Loaded, request: &Request) -> Arc<MipChain> {
    let library::Content::Texture(image) = content[request] else { unreachable!("a request for a texture gives one") };
    image.clone()
}
