//! Finding cases, and naming their goldens.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::with_slashes;
use crate::{AssetId, Error};

const SCENE_SUFFIX: &str = ".scene.toml";

#[derive(Clone, Debug)]
pub struct Case {
    /// The scene file or model, as the user would type it.
    pub input: PathBuf,
    pub golden: PathBuf,
    /// Its path from the root of the run, which also places its files in the output folder.
    pub name: String,
}

/// The name of a case's golden and output files, without their extension.
fn stem(input: &Path) -> String {
    let name = input.file_name().unwrap_or_default().to_string_lossy();
    let suffix = [SCENE_SUFFIX, ".toml"].into_iter().find(|suffix| name.to_ascii_lowercase().ends_with(suffix));
    name[..name.len() - suffix.map_or(0, str::len)].into()
}

impl Case {
    /// The path, in the output folder, of this case's file with a suffix such as `actual.png`.
    pub fn output(&self, suffix: &str) -> String {
        with_slashes(&Path::new(&self.name).with_file_name(format!("{}.{suffix}", stem(&self.input))))
    }

    /// The command that runs a subcommand on this case.
    pub fn command(&self, subcommand: &str) -> String {
        let path = self.input.to_string_lossy();
        let path = if path.starts_with('-') { format!("./{path}").into() } else { path };
        format!("diptych {subcommand} {}", shlex::try_quote(&path).unwrap_or_default())
    }
}

/// The cases that these files and folders stand for, each once, in order of their paths.
pub fn find_cases(paths: &[PathBuf]) -> Result<Vec<Case>, Error> {
    let here = [PathBuf::from(".")];
    let paths = if paths.is_empty() { &here } else { paths };
    let (mut inputs, mut root) = (BTreeMap::new(), real(Path::new("."))?);
    let mut folders = Vec::new();
    for path in paths {
        let found = if path.is_dir() { scenes_below(path)? } else { vec![named_case(path)?] };
        if found.is_empty() {
            return Err(Error::Usage(format!("{}: no case was found: it has no *{SCENE_SUFFIX} file", path.display())));
        }
        for input in found {
            let place = real(folder_of(&input))?.join(input.file_name().unwrap_or_default());
            inputs.entry(place).or_insert_with(|| input.strip_prefix(".").unwrap_or(&input).to_owned());
        }
        folders.push(real(if path.is_dir() { path } else { folder_of(path) })?);
    }
    if !folders.iter().all(|folder| folder.starts_with(&root)) {
        root = folders[0]
            .ancestors()
            .find(|above| folders.iter().all(|folder| folder.starts_with(above)))
            .unwrap_or(&root)
            .into();
    }
    let case = |(place, input): (PathBuf, PathBuf)| {
        let name: PathBuf = place
            .strip_prefix(&root)
            .unwrap_or(&place)
            .components()
            .filter(|part| matches!(part, std::path::Component::Normal(_)))
            .collect();
        Case {
            golden: input.with_file_name("goldens").join(format!("{}.png", stem(&input))),
            input,
            name: with_slashes(&name),
        }
    };
    let cases: Vec<_> = inputs.into_iter().map(case).collect();
    refuse_collisions(&cases).map(|()| cases)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn real(path: &Path) -> Result<PathBuf, Error> {
    path.canonicalize().map_err(|error| golden::FileError::Read(path.into(), error).into())
}

fn named_case(path: &Path) -> Result<PathBuf, Error> {
    real(path)?;
    let is_toml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    match is_toml || scene::is_model(&AssetId::new(path)) {
        true => Ok(path.into()),
        false => Err(Error::Usage(format!("{}: a case is a scene file, a .gltf or a .glb", path.display()))),
    }
}

/// Hidden files and folders are skipped: they hold editors' backups and other tools' copies.
fn scenes_below(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut scenes = Vec::new();
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|error| Error::Usage(error.to_string()))?;
        if !entry.file_type().is_dir()
            && entry.file_name().to_string_lossy().to_ascii_lowercase().ends_with(SCENE_SUFFIX)
        {
            scenes.push(entry.into_path());
        }
    }
    Ok(scenes)
}

/// Names that differ only by letter case are one file on Windows and macOS.
fn refuse_collisions(cases: &[Case]) -> Result<(), Error> {
    let mut owners = HashMap::new();
    for case in cases {
        if let Some(other) = owners.insert(case.output("png").to_lowercase(), case) {
            let (first, second, golden) = (other.input.display(), case.input.display(), case.golden.display());
            return Err(Error::Usage(format!(
                "the goldens of {first} and {second} would collide at {golden}; rename one"
            )));
        }
    }
    Ok(())
}
