//! Reading glTF 2.0 into a [`Model`].
//!
//! A broken item does not fail the file: its [`List`] keeps the fault for the picture that uses it. An invalid value
//! with one sensible reading is repaired, and noted.

mod accessor;
mod animation;
mod buffers;
mod compression;
mod container;
mod elements;
mod extensions;
mod materials;
mod meshes;
mod nodes;
mod notes;
mod pointer;
mod repair;
mod schema;
mod textures;
mod vertices;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use parking_lot::Mutex;

use crate::error::{Fault, SceneError, invalid};
use crate::id::AssetId;
use crate::limits;
use crate::model::{List, Model};
use crate::source::{self, AssetSource, Input};
use notes::{Notes, and_others};

pub use container::is_gltf;

/// A file that is being read, from several threads.
struct Document<'a> {
    source: &'a dyn AssetSource,
    id: &'a AssetId,
    root: &'a schema::Root,
    materials: &'a List<materials::UntexturedMaterial>,
    notes: &'a Notes,
    /// With the length of each. They are sorted, so that the order of threads does not show.
    inputs: Mutex<BTreeMap<Input, usize>>,
}

/// Counts the memory that a file expands to.
struct Budget {
    spent: AtomicU64,
    limit: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { spent: AtomicU64::new(0), limit: limits::MODEL_BYTES }
    }
}

impl Budget {
    /// Accessors can be shared or have no data at all, so a few bytes of JSON could otherwise ask for gigabytes.
    fn in_proportion_to(stored_bytes: usize) -> Self {
        Self { limit: limits::expanded(stored_bytes).min(limits::MODEL_BYTES), ..Self::default() }
    }

    /// Counts bytes that are about to be allocated.
    fn spend(&self, bytes: usize, what: &str) -> Result<(), Fault> {
        self.count(bytes, what).map(|()| crate::job::charge(bytes))
    }

    /// Counts bytes that the job has been charged for.
    fn count(&self, bytes: usize, what: &str) -> Result<(), Fault> {
        limits::check(self.spent.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64, self.limit, what)
    }

    /// Fails once too much has been spent. That fails the whole file, since which item went over depends on threads.
    fn check(&self, what: &str) -> Result<(), Fault> {
        self.spend(0, what)
    }
}

pub fn load(source: &dyn AssetSource, id: &AssetId) -> Result<Model, SceneError> {
    read(source, id, &source::read(source, id)?.into()).map_err(|fault| fault.in_file(id))
}

/// The hash of a model's own file, and the files that it refers to. None of those is read.
pub fn outline(source: &dyn AssetSource, id: &AssetId) -> Result<(u128, Vec<AssetId>), SceneError> {
    let parse = |bytes: &[u8]| {
        let container::Container { root, hash, .. } = container::parse(bytes, &Notes::default())?;
        let of_buffers = root.buffers.sound().map(|(_, buffer)| &buffer.uri);
        let uris = of_buffers.chain(root.images.sound().map(|(_, image)| &image.uri)).flatten();
        let mut files =
            uris.filter_map(|uri| buffers::file_of(source, id, uri).transpose()).collect::<Result<Vec<_>, _>>()?;
        files.sort();
        files.dedup();
        Ok((hash, files))
    };
    parse(&source::read(source, id)?).map_err(|fault: Fault| fault.in_file(id))
}

/// A model's own file and then each that it refers to, without decoding any.
pub fn inputs(source: &dyn AssetSource, id: &AssetId) -> Result<Vec<Input>, SceneError> {
    let (hash, files) = outline(source, id)?;
    let others = files.into_iter().map(|file| source::read(source, &file).map(|bytes| (file, source::hash(&bytes))));
    std::iter::once(Ok((id.clone(), hash))).chain(others).collect()
}

fn read(source: &dyn AssetSource, id: &AssetId, bytes: &Bytes) -> Result<Model, Fault> {
    let notes = &Notes::default();
    let container = container::parse(bytes, notes)?;
    let root = &container.root;
    extensions::check(root, notes)?;
    let inputs = Mutex::new(BTreeMap::from([((id.clone(), container.hash), container.length)]));
    let document = Document { source, id, root, materials: &materials::describe_all(root, notes), notes, inputs };
    let buffers = buffers::Buffers::load(&document, container.binary.map(|range| bytes.slice(range)))?;
    let (materials, meshes) = rayon::join(|| textures::load(&document, &buffers), || meshes::load(&document, &buffers));
    let mut model = Model {
        file: Some(id.clone()),
        meshes: meshes?,
        materials: materials?,
        variants: root.variants.names().into(),
        extensions: root.extensions_used.clone(),
        ..nodes::load(&document, &buffers)
    };
    model.animations = animation::load(&document, &buffers, &model);
    buffers.reads.check(accessor::READS)?;
    warn_of_broken_items(&model, notes);
    let inputs = document.inputs.into_inner();
    let stored_bytes = inputs.values().sum();
    Ok(Model {
        inputs: inputs.into_keys().collect(),
        stored_bytes,
        warnings: notes.warnings(),
        repairs: notes.repairs(),
        ..model
    })
}

/// Only a picture that does not use them lives to show these warnings.
fn warn_of_broken_items(model: &Model, notes: &Notes) {
    let broken_tracks = model.animations.sound().filter_map(|(_, animation)| animation.tracks.as_ref().err());
    let lists: [Vec<&Fault>; 8] = [
        model.scenes.faults().collect(),
        model.nodes.faults().collect(),
        model.meshes.faults().collect(),
        model.materials.faults().collect(),
        model.cameras.faults().collect(),
        model.lights.faults().collect(),
        model.skins.faults().collect(),
        model.animations.faults().chain(broken_tracks).collect(),
    ];
    for faults in lists.iter().filter(|faults| !faults.is_empty()) {
        notes.warn_of_unused(&invalid!("{}{}", faults[0], and_others(faults.len())));
    }
}
