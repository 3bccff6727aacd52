//! Files that JavaScript supplies. It reads them asynchronously, so a load notes those that it lacks, and is tried again.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use renderer::{AssetId, AssetSource};
use wasm_bindgen::prelude::*;

/// The files of one scene.
#[wasm_bindgen]
#[derive(Clone, Default)]
pub struct Files(Arc<Mutex<Shelf>>);

#[derive(Default)]
struct Shelf {
    /// Each file's bytes, or why there are none.
    known: HashMap<String, Result<Vec<u8>, String>>,
    wanted: BTreeSet<String>,
}

#[wasm_bindgen]
impl Files {
    /// None yet.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a file's bytes.
    pub fn supply(&self, name: String, bytes: Vec<u8>) {
        self.shelf().known.insert(name, Ok(bytes));
    }

    /// Says why a file cannot be read.
    pub fn refuse(&self, name: String, cause: String) {
        self.shelf().known.insert(name, Err(cause));
    }

    /// Lets the files that could not be read be asked for again.
    pub fn forget_refusals(&self) {
        self.shelf().known.retain(|_, content| content.is_ok());
    }

    /// Whether a file was asked for in vain, so that whatever has just been loaded may be wrong.
    pub fn are_incomplete(&self) -> bool {
        !self.shelf().wanted.is_empty()
    }

    /// The names that were asked for in vain since the last call.
    pub fn take_wanted(&self) -> Vec<String> {
        std::mem::take(&mut self.shelf().wanted).into_iter().collect()
    }
}

impl Files {
    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl AssetSource for Files {
    fn read(&self, id: &AssetId) -> io::Result<Vec<u8>> {
        let mut shelf = self.shelf();
        let known = shelf.known.get(&id.to_string()).cloned();
        let pending = || {
            shelf.wanted.insert(id.to_string());
            Err("it has not arrived yet".into())
        };
        known.unwrap_or_else(pending).map_err(io::Error::other)
    }
}
