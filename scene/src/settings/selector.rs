//! Choosing an item of a model by its name or its index.

use assets::error::{Fault, invalid};
use unicode_normalization::UnicodeNormalization;

/// Picks one of a model's animations, nodes, materials or the like. A `&str` or a `usize` converts into it.
#[derive(Clone, Debug)]
pub enum Selector {
    /// The first of this name.
    Name(String),
    /// By its place in the file's list, from 0.
    Index(usize),
}

impl From<&str> for Selector {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

impl From<usize> for Selector {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

#[doc(hidden)]
impl Selector {
    pub fn find<'a>(&self, what: &str, names: impl IntoIterator<Item = &'a str>) -> Result<usize, Fault> {
        let names: Vec<_> = names.into_iter().collect();
        let found = match self {
            Self::Name(name) => names.iter().position(|other| normalized(other) == normalized(name)),
            Self::Index(index) => (*index < names.len()).then_some(*index),
        };
        found.ok_or_else(|| self.not_among(what, names))
    }

    /// Like [`find`](Self::find), and at once for an index.
    pub fn find_in(&self, what: &str, names: &[String]) -> Result<usize, Fault> {
        match self {
            Self::Index(index) if *index < names.len() => Ok(*index),
            _ => self.find(what, names.iter().map(String::as_str)),
        }
    }

    /// The error for a selector that matches none of these names.
    pub fn not_among<'a>(&self, what: &str, names: impl IntoIterator<Item = &'a str>) -> Fault {
        let wanted = match self {
            Self::Name(name) => format!("\"{name}\""),
            Self::Index(index) => index.to_string(),
        };
        let listed =
            Vec::from_iter(names.into_iter().enumerate().take(32).map(|(index, name)| format!("{index} \"{name}\"")));
        let choices = if listed.is_empty() { "none".into() } else { listed.join(", ") };
        invalid!("there is no {what} {wanted}; the choices are: {choices}")
    }
}

/// A name in Unicode's composed form, so that `é` names one file however it was typed.
pub fn normalized(name: &str) -> String {
    name.nfc().collect()
}
