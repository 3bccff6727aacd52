//! Reading glTF 2.0 into a [`Model`]. Every index is checked here, so that nothing later has to.

mod accessor;
mod animation;
mod buffers;
mod compression;
mod container;
mod elements;
mod materials;
mod meshes;
mod nodes;
mod pointer;
mod schema;
mod textures;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::{Fault, SceneError, invalid};
use crate::id::AssetId;
use crate::limits;
use crate::model::{LAYER_EXTENSIONS, Model};
use crate::source::{self, AssetSource, Input};

/// The extensions that are drawn, besides those of a material's layers.
const SUPPORTED: [&str; 16] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];

/// A file that is being read, from several threads.
struct Document<'a> {
    source: &'a dyn AssetSource,
    id: &'a AssetId,
    root: &'a schema::Root,
    materials: &'a [materials::UntexturedMaterial],
    /// Sets, so that the order of threads does not show.
    inputs: Mutex<BTreeSet<Input>>,
    warnings: Mutex<BTreeSet<String>>,
}

impl Document<'_> {
    fn warn(&self, warning: String) {
        self.warnings.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).insert(warning);
    }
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

    fn spend(&self, bytes: usize, what: &str) -> Result<(), Fault> {
        limits::check(self.spent.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64, self.limit, what)
    }
}

pub fn load(source: &dyn AssetSource, id: &AssetId) -> Result<Model, SceneError> {
    read(source, id, &source::read(source, id)?).map_err(|fault| fault.in_file(id))
}

fn read(source: &dyn AssetSource, id: &AssetId, bytes: &[u8]) -> Result<Model, Fault> {
    let container = container::parse(bytes)?;
    let inputs = Mutex::new(BTreeSet::from([(id.clone(), container.hash)]));
    let materials = &materials::describe_all(&container.root)?;
    let warnings = Mutex::new(materials.iter().flat_map(|described| described.warnings.clone()).collect());
    let document = Document { source, id, root: &container.root, materials, inputs, warnings };
    check_extensions(&document)?;
    let mut model = nodes::hierarchy(&document)?;
    let buffers = buffers::Buffers::load(&document, container.binary.map(|range| &bytes[range]))?;
    let (materials, meshes) = rayon::join(|| textures::load(&document, &buffers), || meshes::load(&document, &buffers));
    model.meshes = meshes?;
    model.materials = materials?;
    nodes::attach_data(&buffers, &mut model)?;
    model.animations = animation::load(&document, &buffers, &mut model)?;
    model.inputs = document.inputs.into_inner().unwrap_or_default().into_iter().collect();
    model.warnings = document.warnings.into_inner().unwrap_or_default().into_iter().collect();
    Ok(model)
}

fn check_extensions(document: &Document) -> Result<(), Fault> {
    let unknown = |names: &'_ [String]| {
        names
            .iter()
            .filter(|name| !SUPPORTED.iter().chain(LAYER_EXTENSIONS).any(|known| known == name))
            .cloned()
            .collect::<Vec<_>>()
    };
    let required = unknown(&document.root.extensions_required);
    if !required.is_empty() {
        return Err(Fault::Unsupported(format!("the required extension {}", required.join(", "))));
    }
    for name in unknown(&document.root.extensions_used) {
        document.warn(format!("the extension {name} is not supported, and is ignored"));
    }
    Ok(())
}

/// The element of a list that an index names.
fn element<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T, Fault> {
    list.get(index).ok_or_else(|| match index {
        schema::MISSING => invalid!("it does not say which {what} it uses"),
        _ => invalid!("it refers to {what} {index}, but the file has {}", list.len()),
    })
}

/// Converts each element of a list, and says which one a fault is in.
fn convert_each<T, U>(
    list: &[T],
    what: &str,
    mut convert: impl FnMut(&T) -> Result<U, Fault>,
) -> Result<Vec<U>, Fault> {
    list.iter()
        .enumerate()
        .map(|(index, item)| convert(item).map_err(|fault| fault.within(format!("{what} {index}"))))
        .collect()
}
