//! The `[[variant]]` tables: a name, and values that replace the scene's own.

use super::document::{Node, Problem, Value};
use crate::error::invalid;

/// Keys of `[image]` that a variant may give bare, as the command line's flags do.
const IMAGE_SHORTHANDS: [&str; 6] = ["size", "samples", "tonemap", "exposure", "time", "view"];
/// With a long case's name and a suffix, a variant's name must still fit in a file's.
const LONGEST_NAME: usize = 64;

pub struct Variant {
    pub name: String,
    changes: Node,
}

/// Removes the variants from a scene.
pub fn take(root: &mut Node) -> Result<Vec<Variant>, Problem> {
    let items = match root.take("variant") {
        None => Vec::new(),
        Some(Node { value: Value::List(items), .. }) => items,
        Some(node) => return Err(Problem(node.line, invalid!("`variant` must be tables, each headed [[variant]]"))),
    };
    let (mut variants, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for mut changes in items {
        let name = name(&mut changes)?;
        if !seen.insert(name.to_lowercase()) {
            return Err(Problem(changes.line, invalid!("the goldens of two variants named \"{name}\" would collide")));
        }
        variants.push(Variant { name, changes });
    }
    Ok(variants)
}

/// It becomes part of a file's name on every system.
fn name(variant: &mut Node) -> Result<String, Problem> {
    let is_plain = |character: char| character.is_alphanumeric() || "-_+. ".contains(character);
    match variant.take("name") {
        Some(Node { value: Value::Text(name), .. })
            if (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_plain) =>
        {
            Ok(name)
        }
        other => Err(Problem(
            other.map_or(variant.line, |node| node.line),
            invalid!("`variant.name` must be text of up to {LONGEST_NAME} letters, digits, spaces and `-_+.`"),
        )),
    }
}

impl Variant {
    pub fn apply(self, root: &mut Node) -> Result<(), Problem> {
        let Value::Table(changes) = self.changes.value else { return Ok(()) };
        changes.into_iter().try_for_each(|(key, node)| match (key.as_str(), &node.value) {
            (key, _) if IMAGE_SHORTHANDS.contains(&key) => root.set(&format!("image.{key}"), node),
            ("camera", Value::Text(_) | Value::Number(_)) => root.set("camera.from_model", node),
            _ => root.merge(&key, node),
        })
    }
}
