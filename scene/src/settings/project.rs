//! `diptych.toml`: which models and shaders are cases, and the defaults of every case below it.

use std::path::Path;
use std::sync::Arc;

use assets::error::{SceneError, invalid};
use assets::id::AssetId;

use super::document::{Node, Problem, SourceLine, Value};
use super::variants::Variants;
use super::{Settings, is_path_key};

/// The keys that are about a suite, and that are not read here.
const OF_SUITE: [&str; 4] = ["extends", "coverage", "compare", "screenshots"];

/// What a `diptych.toml` says.
#[derive(Clone, Debug)]
pub struct Project {
    /// Patterns of paths from its folder: those of `models`, and then those of `shaders`.
    pub models: Vec<String>,
    /// Where it was read from, after the files that it extends.
    pub files: Arc<[AssetId]>,
    pub(super) defaults: Node,
}

impl Project {
    /// Parses a project file. `way_up` is the relative path from the case's folder to the project's, and is prefixed to
    /// the relative paths in it.
    pub fn parse(file: &AssetId, bytes: &[u8], way_up: &str) -> Result<Self, SceneError> {
        let mut project =
            Self::read(file, super::document::text(file, bytes)?).map_err(|problem| problem.in_file(file))?;
        project.defaults.visit("", &|key, node| {
            if let Some(SourceLine::Own(line)) = node.line {
                node.line = Some(SourceLine::Project(0, line));
            }
            match &mut node.value {
                Value::Text(path) if is_path_key(key) && Path::new(path).is_relative() => path.insert_str(0, way_up),
                _ => {}
            }
        });
        Ok(project)
    }

    /// With the defaults of another, where it has none of its own.
    #[must_use]
    pub fn extending(&self, above: &Self) -> Self {
        let mut defaults = self.defaults.clone();
        defaults.visit("", &|_, node| {
            if let Some(SourceLine::Project(file, _)) = &mut node.line {
                *file += above.files.len();
            }
        });
        defaults.inherit("", &above.defaults);
        Self { models: self.models.clone(), files: [&above.files[..], &self.files].concat().into(), defaults }
    }

    fn read(file: &AssetId, text: &str) -> Result<Self, Problem> {
        let mut defaults = Node::parse(text)?;
        OF_SUITE.iter().for_each(|key| _ = defaults.take(key));
        let mut models = Vec::new();
        for (list, table, example) in [("models", "object", "assets/**/*.glb"), ("shaders", "pass", "shaders/*.wgsl")] {
            models.extend(defaults.take(list).map_or(Ok(Vec::new()), |node| patterns(node, list, example))?);
            if let Some(tables) = defaults.take(table) {
                return Err(Problem(
                    tables.line,
                    invalid!("`{table}` belongs in a scene file; list {list} under `{list}`"),
                ));
            }
        }
        let mut scene = defaults.clone();
        Variants::take(&mut scene)?;
        Settings::read(&scene, 0, &[&OF_SUITE[..], &["models", "shaders", "variant"]].concat())?;
        Ok(Self { models, files: [file.clone()].into(), defaults })
    }
}

fn patterns(node: Node, key: &str, example: &str) -> Result<Vec<String>, Problem> {
    let text = |item: Node| if let Value::Text(text) = item.value { Some(text.replace('\\', "/")) } else { None };
    let patterns = if let Value::List(items) = node.value { items.into_iter().map(text).collect() } else { None };
    patterns.ok_or_else(|| Problem(node.line, invalid!("`{key}` must be a list of patterns, such as [\"{example}\"]")))
}
