//! Pairing the files of two folders, or of a checkout and one of its revisions.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use assets::image::has_image_extension;
use scene::settings::is_model;

use crate::git::Revision;
use crate::paths::place_of;
use crate::suite::is_scene;
use crate::walk::{Hidden, Listing};
use crate::{AssetId, AssetSource, Error, FileError};

/// The two versions of a file.
pub struct Pair {
    pub name: PathBuf,
    /// Where each lies, or would.
    pub paths: [PathBuf; 2],
    /// The side that lacks it, if either does.
    pub absent: Option<usize>,
}

pub struct Pairing {
    pub pairs: Vec<Pair>,
    /// What is not compared: other files, links that lead nowhere or in a loop, and changed submodules that are not there.
    pub skipped: BTreeSet<PathBuf>,
}

fn is_model_or_scene(name: &Path) -> bool {
    is_scene(name) || is_model(&AssetId::new(name))
}

impl Pairing {
    /// An image that a model of either folder refers to is compared as a part of that model.
    pub fn of_folders(source: &dyn AssetSource, folders: [&Path; 2]) -> Result<Self, Error> {
        let mut names = [BTreeSet::new(), BTreeSet::new()];
        let mut skipped = BTreeSet::new();
        for (folder, own) in folders.iter().zip(&mut names) {
            let mut listing = Listing::of(source, folder, Hidden::Listed)?;
            // Even the names in a linked folder outside the asset root must not reach a report.
            if let Some((link, reason)) = listing.barred.pop() {
                return Err(FileError::Read(link, reason).into());
            }
            let mut files = [listing.files, listing.repeated].concat();
            let models = files.iter().map(AssetId::new).filter(is_model);
            let parts = models.flat_map(|model| assets::gltf::outline(source, &model).unwrap_or_default().1);
            let parts = HashSet::<_>::from_iter(parts.filter_map(|part| place_of(part.as_path()).ok()));
            files.retain(|file| parts.is_empty() || !place_of(file).is_ok_and(|place| parts.contains(&place)));
            let top = folder.strip_prefix(".").unwrap_or(folder);
            for name in files.iter().filter_map(|path| path.strip_prefix(top).ok()) {
                if is_model_or_scene(name) || has_image_extension(name) { &mut *own } else { &mut skipped }
                    .insert(name.to_owned());
            }
        }
        let pairs = paired(source, &names, |name| Ok(folders.map(|folder| folder.join(name))))?;
        if pairs.is_empty() {
            let [a, b] = folders.map(Path::display);
            return Err(Error::Usage(format!("neither {a} nor {b} has any image, model or scene file")));
        }
        Ok(Self { pairs, skipped })
    }

    /// The models and scene files at or below some paths, and any other file that is one of those paths.
    pub fn of_revision(source: &dyn AssetSource, revision: &Revision, paths: &[PathBuf]) -> Result<Self, Error> {
        let mut names = [BTreeSet::new(), BTreeSet::new()];
        let mut skipped = BTreeSet::new();
        let here = [".".into()];
        for path in if paths.is_empty() { &here } else { paths } {
            let mut found = revision.files(path)?;
            let is_named = |name: &Path| place_of(name).ok() == place_of(path).ok() && !path.is_dir();
            found.iter_mut().for_each(|side| side.retain(|name| is_model_or_scene(name) || is_named(name)));
            // Their old files cannot be read, so each model in them is an error.
            for submodule in revision.changed_submodules(path)? {
                let files =
                    Listing::of(source, &submodule, Hidden::Skipped).map(|listing| listing.files).unwrap_or_default();
                skipped.extend(files.is_empty().then_some(submodule));
                found
                    .iter_mut()
                    .for_each(|side| side.extend(files.iter().filter(|name| is_model_or_scene(name)).cloned()));
            }
            if found.iter().all(BTreeSet::is_empty) {
                return Err(Error::Usage(format!(
                    "{}: git knows no model or scene file there, then or now",
                    path.display()
                )));
            }
            names.iter_mut().zip(found).for_each(|(all, own)| all.extend(own));
        }
        Ok(Self { pairs: paired(source, &names, |name| Ok([revision.version_of(name)?, name.into()]))?, skipped })
    }
}

/// Files of one name make a pair. So do a model or a scene file that is gone and a new one of the same content.
fn paired(
    source: &dyn AssetSource,
    [old, new]: &[BTreeSet<PathBuf>; 2],
    paths_of: impl Fn(&Path) -> Result<[PathBuf; 2], Error>,
) -> Result<Vec<Pair>, Error> {
    let pair = |name: &PathBuf| {
        let absent = [old, new].iter().position(|side| !side.contains(name));
        Ok(Pair { name: name.clone(), paths: paths_of(name)?, absent })
    };
    let mut pairs = old.union(new).map(pair).collect::<Result<Vec<_>, Error>>()?;
    let content = |path: &Path| match AssetId::new(path) {
        id if is_model(&id) => Some(assets::gltf::outline(source, &id).ok()?.0),
        id => is_scene(path).then(|| source.read(&id).ok()).flatten().map(|bytes| assets::source::hash(&bytes)),
    };
    let gone = pairs.iter().filter(|pair| pair.absent == Some(1));
    let mut gone =
        HashMap::<_, _>::from_iter(gone.filter_map(|pair| Some((content(&pair.paths[0])?, pair.paths[0].clone()))));
    let mut moved = HashSet::new();
    for pair in pairs.iter_mut().filter(|pair| pair.absent == Some(0)) {
        if let Some(former) = content(&pair.paths[1]).and_then(|hash| gone.remove(&hash)) {
            moved.insert(former.clone());
            (pair.paths[0], pair.absent) = (former, None);
        }
    }
    pairs.retain(|pair| pair.absent != Some(1) || !moved.contains(&pair.paths[0]));
    Ok(pairs)
}
