//! Giving keys new values once a scene has been loaded.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::document::{Node, Problem, Value};
use super::{Override, Settings};
use assets::error::invalid;

/// The tables that are changed through handles, not keys.
const PLACED: [&str; 2] = ["object", "emitter"];
/// Lists that may be long, and so are read again only if they change.
const LONG: [&str; 4] = ["light", "line", "text", "pass"];

pub fn changeable(root: &Node) -> BTreeMap<String, Arc<Node>> {
    let Value::Table(tables) = &root.value else { return BTreeMap::new() };
    let kept = tables.iter().filter(|(name, _)| !PLACED.contains(&name.as_str()));
    kept.map(|(name, node)| (name.clone(), node.clone().into())).collect()
}

impl Override {
    /// Whether any of `changes` sets a key under the top-level `table`.
    pub(crate) fn any_in(changes: &[Self], table: &str) -> bool {
        changes.iter().any(|change| change.key.split(['.', '[']).next() == Some(table))
    }
}

impl Settings {
    pub(crate) fn changed(&self, changes: &[Override]) -> Result<Self, Problem> {
        let touches = |table: &str| Override::any_in(changes, table);
        if let Some(table) = PLACED.iter().find(|table| touches(table)) {
            return Err(Problem(
                None,
                invalid!("`{table}` cannot be set once a scene is loaded; use handles and prefabs"),
            ));
        }
        let reread = self.document.iter().filter(|(name, _)| !LONG.contains(&name.as_str()) || touches(name));
        let tables = reread.map(|(name, node)| (name.clone(), Node::clone(node))).collect();
        let mut root = Node { value: Value::Table(tables), line: None };
        changes.iter().try_for_each(|change| root.apply(change).map(drop))?;
        let mut fresh = Self::read(&root, self.hash, &[])?;
        for (name, node) in &self.document {
            fresh.document.entry(name.clone()).or_insert_with(|| node.clone());
        }
        Ok(Self {
            given: self.given.clone(),
            overridden: self.overridden.clone(),
            projects: self.projects.clone(),
            is_of_model: self.is_of_model,
            objects: self.objects.clone(),
            emitters: self.emitters.clone(),
            lights: if touches("light") { fresh.lights } else { self.lights.clone() },
            lines: if touches("line") { fresh.lines } else { self.lines.clone() },
            texts: if touches("text") { fresh.texts } else { self.texts.clone() },
            passes: if touches("pass") { fresh.passes } else { self.passes.clone() },
            ..fresh
        })
    }
}
