//! Loading and drawing.

use renderer::{AssetId, Backend, Library, LoadOptions, Override, Renderer};
use wasm_bindgen::prelude::*;

use crate::files::Files;
use crate::picture::Picture;

/// What all scenes share: the built-in assets, and the renderer's memory.
#[wasm_bindgen]
pub struct Engine {
    built_in: Library,
    renderer: Renderer,
}

/// A scene, with the library that it was loaded from.
#[wasm_bindgen]
pub struct Scene {
    scene: renderer::Scene,
    files: Files,
    library: Library,
    is_strict: bool,
}

/// From a JSON list of keys and their values.
fn overrides(json: &str) -> Result<Vec<Override>, JsError> {
    Override::list_from_json(json).map_err(|error| JsError::new(&format!("settings: {error}")))
}

#[wasm_bindgen]
impl Engine {
    /// One on the CPU path.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Result<Self, JsError> {
        Ok(Self { built_in: Library::new(Files::new()), renderer: Renderer::new(&Backend::Cpu.into())? })
    }

    /// Loads a scene file, a model or a shader.
    pub fn load(
        &self,
        files: &Files,
        name: &str,
        variant: Option<String>,
        keys: &str,
        strict: bool,
    ) -> Result<Scene, JsError> {
        let library = self.built_in.with_source(files.clone()).strict(strict);
        let mut options = LoadOptions::from(overrides(keys)?);
        options.variant = variant;
        Ok(Scene {
            scene: renderer::Scene::load(&library, &AssetId::new(name), &options)?,
            files: files.clone(),
            library,
            is_strict: strict,
        })
    }

    /// Changes a scene's keys, unless that needs files which have not arrived.
    pub fn set(&self, scene: &mut Scene, keys: &str) -> Result<(), JsError> {
        let mut changed = scene.scene.clone();
        let result = changed.set(&scene.library, &overrides(keys)?);
        if scene.files.are_incomplete() {
            // It may have kept an asset that was read without them.
            scene.library = self.built_in.with_source(scene.files.clone()).strict(scene.is_strict);
        } else {
            scene.scene = changed;
        }
        Ok(result?)
    }

    /// Draws a scene for its display.
    pub fn render(&mut self, scene: &Scene) -> Result<Picture, JsError> {
        Ok(self.renderer.render(&scene.scene)?.into())
    }

    /// Those of the scene, and of the last picture.
    pub fn warnings(&self, scene: &Scene) -> Vec<String> {
        [scene.scene.warnings.clone(), self.renderer.warnings()].concat()
    }
}
