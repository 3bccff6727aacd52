//! The `[[variant]]` tables: a name, and values that replace the scene's own.

use std::collections::BTreeMap;

use unicode_normalization::char::is_combining_mark;

use super::document::{Node, Problem, Value};
use super::selector::{Selector, normalized};
use assets::error::invalid;

/// Keys of `[image]` that a variant may give bare, as the command line's flags do.
const IMAGE_SHORTHANDS: [&str; 6] = ["size", "samples", "tonemap", "exposure", "time", "view"];
/// In characters.
const LONGEST_NAME: usize = 64;
/// Leaves a quarter of the longest file name for the case's name.
const MOST_NAME_BYTES: usize = 192;
/// Persian and the Indic scripts spell words with these.
const JOINERS: [char; 2] = ['\u{200C}', '\u{200D}'];

/// The values of each variant, by its name.
#[derive(Debug, Default)]
pub struct Variants(BTreeMap<String, Node>);

impl Variants {
    /// Removes the variants from a scene.
    pub fn take(root: &mut Node) -> Result<Self, Problem> {
        let items = match root.take("variant") {
            None => Vec::new(),
            Some(Node { value: Value::List(items), .. }) => items,
            Some(node) => {
                return Err(Problem(node.line, invalid!("`variant` must be tables, each headed [[variant]]")));
            }
        };
        let mut variants = BTreeMap::new();
        let mut seen = std::collections::HashSet::new();
        for mut changes in items {
            let name = name(&mut changes)?;
            if !seen.insert(name.to_lowercase()) {
                return Err(Problem(
                    changes.line,
                    invalid!("the goldens of two variants named \"{name}\" would collide"),
                ));
            }
            variants.insert(name, changes);
        }
        Ok(Self(variants))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn apply(&self, name: &str, root: &mut Node) -> Result<(), Problem> {
        let absent = || Problem(None, Selector::Name(name.into()).not_among("[[variant]]", self.names()));
        let Value::Table(changes) = self.0.get(&normalized(name)).ok_or_else(absent)?.value.clone() else {
            return Ok(());
        };
        changes.into_iter().try_for_each(|(key, node)| match (key.as_str(), &node.value) {
            (key, _) if IMAGE_SHORTHANDS.contains(&key) => root.set(&format!("image.{key}"), node).map(drop),
            ("camera", Value::Text(_) | Value::Number(_)) => root.set("camera.from_model", node).map(drop),
            _ => root.merge(&key, node),
        })
    }
}

/// Takes and checks a variant's name, which must be valid in a file name on every system.
fn name(variant: &mut Node) -> Result<String, Problem> {
    let is_plain = |character: char| {
        character.is_alphanumeric()
            || is_combining_mark(character)
            || JOINERS.contains(&character)
            || "-_+. ".contains(character)
    };
    let node = variant.take("name");
    let name = if let Some(Node { value: Value::Text(name), .. }) = &node { normalized(name) } else { String::new() };
    if (1..=MOST_NAME_BYTES).contains(&name.len()) && name.chars().count() <= LONGEST_NAME && name.chars().all(is_plain)
    {
        return Ok(name);
    }
    let fault = invalid!(
        "`variant.name` must be text of up to {LONGEST_NAME} letters, digits, spaces and `-_+.`, in {MOST_NAME_BYTES} bytes"
    );
    Err(Problem(node.map_or(variant.line, |node| node.line), fault))
}
