//! `diptych.toml`: which models are cases, and the defaults of every case below it.

use std::path::Path;

use assets::error::{SceneError, invalid};
use assets::id::AssetId;

use super::Settings;
use super::document::{Node, Problem, SourceLine, Value};
use super::variants::Variants;

/// What a `diptych.toml` says.
#[derive(Clone, Debug)]
pub struct Project {
    /// Patterns of paths from its folder.
    pub models: Vec<String>,
    /// Where it was read from.
    pub file: AssetId,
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
                node.line = Some(SourceLine::Project(line));
            }
            if let Value::Text(path) = &mut node.value
                && ["file", "font", "texture"].contains(&key.rsplit('.').next().unwrap_or(key))
                && Path::new(path).is_relative()
            {
                path.insert_str(0, way_up);
            }
        });
        Ok(project)
    }

    fn read(file: &AssetId, text: &str) -> Result<Self, Problem> {
        let mut defaults = Node::parse(text)?;
        let models = defaults.take("models").map_or(Ok(Vec::new()), patterns)?;
        if let Some(objects) = defaults.take("object") {
            return Err(Problem(
                objects.line,
                invalid!("`object` belongs in a scene file; list models under `models`"),
            ));
        }
        let mut scene = defaults.clone();
        Variants::take(&mut scene)?;
        Settings::read(&scene, 0, &["models", "variant"])?;
        Ok(Self { models, file: file.clone(), defaults })
    }
}

fn patterns(node: Node) -> Result<Vec<String>, Problem> {
    let text = |item: Node| if let Value::Text(text) = item.value { Some(text.replace('\\', "/")) } else { None };
    let patterns = if let Value::List(items) = node.value { items.into_iter().map(text).collect() } else { None };
    patterns.ok_or_else(|| {
        Problem(node.line, invalid!("`models` must be a list of patterns, such as [\"assets/**/*.glb\"]"))
    })
}
