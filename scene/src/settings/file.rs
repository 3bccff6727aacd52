//! A scene file that has been parsed, from which each of its variants is then made.

use std::collections::BTreeMap;
use std::sync::Arc;

use assets::error::{SceneError, invalid};
use assets::gltf::is_gltf;
use assets::id::{AssetId, has_extension};
use assets::source::{self, AssetSource};

use super::document::{Node, Problem, text};
use super::objects::keep_cameras_in_place;
use super::variants::Variants;
use super::{Override, Project, Settings};

/// Whether an input is named as a model.
pub fn is_model(id: &AssetId) -> bool {
    has_extension(id.as_path(), &["gltf", "glb", "vrm"])
}

/// Whether an input is a shader.
pub fn is_shader(id: &AssetId) -> bool {
    has_extension(id.as_path(), &["wgsl", "wesl"])
}

/// Whether an input is given by itself, without a scene file.
pub fn is_bare(id: &AssetId) -> bool {
    is_model(id) || is_shader(id)
}

/// Whether an input is named as a scene file.
pub fn is_toml(id: &AssetId) -> bool {
    has_extension(id.as_path(), &["toml"])
}

/// Whether an input is named as something that can be drawn.
pub fn is_case_file(id: &AssetId) -> bool {
    is_toml(id) || is_bare(id)
}

/// A scene before a variant and overrides are applied.
#[derive(Debug)]
pub struct SceneFile {
    id: AssetId,
    is_model: bool,
    /// Whether it has a `[compare]` table, which is not read here.
    pub has_rules: bool,
    projects: Arc<[AssetId]>,
    root: Node,
    variants: Variants,
    hash: u128,
    whole_hash: u128,
}

impl SceneFile {
    /// Reads a scene file, or makes the scene that a model or a shader is drawn in when it is given by itself.
    pub fn open(source: &dyn AssetSource, id: &AssetId, project: Option<&Project>) -> Result<Self, SceneError> {
        let bytes = if is_bare(id) { Vec::new() } else { source::read(source, id)? };
        let is_model = is_model(id) || is_gltf(&bytes);
        // About what a byte of TOML takes once it is parsed.
        assets::job::charge(if is_model { 0 } else { 128 * bytes.len() });
        let root = if is_model { Ok(Node::empty_table()) } else { Node::parse(text(id, &bytes)?) };
        root.and_then(|root| Self::new(id, is_model, root, project)).map_err(|problem| problem.in_file(id))
    }

    /// One with nothing in it.
    pub(crate) fn empty(id: &AssetId) -> Self {
        Self {
            id: id.clone(),
            is_model: false,
            has_rules: false,
            projects: Arc::default(),
            root: Node::empty_table(),
            variants: Variants::default(),
            hash: 0,
            whole_hash: 0,
        }
    }

    fn new(id: &AssetId, is_model: bool, mut root: Node, project: Option<&Project>) -> Result<Self, Problem> {
        // How it is compared is no part of what is drawn.
        let has_rules = root.take("compare").is_some();
        // Variants are left out of `hash`, so that editing one does not change the others.
        let mut own = root.flattened();
        own.retain(|key, _| !key.starts_with("variant."));
        project.iter().for_each(|project| root.inherit("", &project.defaults));
        let name = id.as_path().file_name().unwrap_or_default().to_string_lossy();
        let mut implied = Node::empty_table();
        if is_model {
            implied.apply(&Override::text("object.model", &name))?;
            implied.apply(&Override::text("environment.preset", "studio"))?;
        } else if is_shader(id) {
            implied.apply(&Override::text("pass.shader", &name))?;
        }
        root.inherit("", &implied);
        Ok(Self {
            id: id.clone(),
            is_model,
            has_rules,
            projects: project.map(|project| project.files.clone()).unwrap_or_default(),
            whole_hash: source::hash(serde_json::json!(root.flattened()).to_string().as_bytes()),
            variants: Variants::take(&mut root)?,
            root,
            hash: source::hash(format!("{own:?}").as_bytes()),
        })
    }

    /// The names of its `[[variant]]` tables.
    pub fn variant_names(&self) -> impl Iterator<Item = &str> {
        self.variants.names()
    }

    /// A hash of the file's own values, without its variants. Formatting does not affect it.
    pub fn hash(&self) -> u128 {
        self.hash
    }

    /// Like [`hash`](Self::hash), but of its variants and its project's values too.
    pub fn whole_hash(&self) -> u128 {
        self.whole_hash
    }

    /// Its settings in a variant, with overrides applied in order.
    pub fn settings(&self, variant: Option<&str>, overrides: &[Override]) -> Result<Settings, SceneError> {
        self.read(variant, overrides).map_err(|problem| problem.in_case(&self.id, &self.projects))
    }

    fn read(&self, variant: Option<&str>, overrides: &[Override]) -> Result<Settings, Problem> {
        let mut root = self.root.clone();
        variant.iter().try_for_each(|name| self.variants.apply(name, &mut root))?;
        let mut overridden = BTreeMap::new();
        for change in overrides {
            let displaced = root.apply(change)?;
            overridden.entry(change.key.clone()).or_insert(displaced);
        }
        if let Some(nested) = root.take("variant") {
            let fault = invalid!("`variant` cannot be overridden; choose one as in FILE@NAME, or set `object.variant`");
            return Err(Problem(nested.line, fault));
        }
        let mut settings = Settings::read(&root, self.hash, &["variant", "compare"])?;
        if variant.is_some() {
            keep_cameras_in_place(Arc::make_mut(&mut settings.objects), &self.root);
        }
        Ok(Settings {
            projects: self.projects.clone(),
            overridden: overridden.into(),
            is_of_model: self.is_model,
            ..settings
        })
    }
}
