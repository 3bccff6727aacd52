//! A model's numbered items. One that is broken stops only the pictures that use it.

use std::sync::Arc;

use crate::error::{Fault, invalid};

/// Stands for an index that must be given, but was not. It is out of range for every list.
pub const MISSING: usize = usize::MAX;

/// Meshes, materials or the like, each either sound or replaced by its fault.
#[derive(Clone, Debug)]
pub struct List<T> {
    /// What one item is called in messages.
    noun: &'static str,
    /// A broken item keeps its name, so that choosing it gives its fault.
    names: Arc<[String]>,
    items: Vec<Result<T, Fault>>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::new("item", [])
    }
}

impl<T> List<T> {
    pub fn new(noun: &'static str, named: impl IntoIterator<Item = (String, Result<T, Fault>)>) -> Self {
        let (names, items): (Vec<_>, _) = named.into_iter().unzip();
        Self { noun, names: names.into(), items }
    }

    /// A list of one sound item.
    pub fn of(noun: &'static str, item: T) -> Self {
        Self::new(noun, [(String::new(), Ok(item))])
    }

    pub fn count(&self) -> usize {
        self.items.len()
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Fails if the item is broken, or if there is no such item.
    pub fn get(&self, index: usize) -> Result<&T, Fault> {
        match self.items.get(index) {
            Some(item) => item.as_ref().map_err(Fault::clone),
            None if index == MISSING => Err(invalid!("it does not say which {} it uses", self.noun)),
            None => Err(invalid!("it refers to {} {index}, but the file has {}", self.noun, self.count())),
        }
    }

    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.items.get_mut(index)?.as_mut().ok()
    }

    /// The items that are not broken, with their indices.
    pub fn sound(&self) -> impl Iterator<Item = (usize, &T)> {
        self.items.iter().enumerate().filter_map(|(index, item)| Some((index, item.as_ref().ok()?)))
    }

    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.items.iter().filter_map(|item| item.as_ref().err())
    }

    /// Converts each sound item, given its index. One that fails becomes broken.
    pub fn map<'a, U>(&'a self, mut convert: impl FnMut(usize, &'a T) -> Result<U, Fault>) -> List<U> {
        let within = |index: usize| format!("{} {index}", self.noun);
        let item = |index| convert(index, self.get(index)?).map_err(|fault| fault.within(within(index)));
        List { noun: self.noun, names: self.names.clone(), items: (0..self.count()).map(item).collect() }
    }
}
