//! One scene or model, in one variant, and the names of its files.

use std::path::{Path, PathBuf};

use golden::Record;
use scene::settings::Project;
use shared_math::tonemap::Display;

use super::{Overrides, Projects, path_from, real, shell_word, with_slashes};
use crate::{AssetId, Error, Framing, Library, LoadOptions, Override, RENDER_REVISION, Scene};

pub const SCENE_SUFFIX: &str = ".scene.toml";
pub const GOLDENS: &str = "goldens";

#[derive(Clone, Debug)]
pub struct Case {
    /// The scene file or model, as the user would type it.
    pub input: PathBuf,
    /// Empty for the scene itself, if it has variants.
    pub variant: Option<String>,
    /// Its path from the root of the run, which also places its files in the output folder.
    pub name: String,
    pub(super) project: Option<Project>,
}

impl Case {
    /// The case that is typed as `FILE` or `FILE@VARIANT`.
    pub fn typed(typed: &Path, projects: &mut Projects) -> Result<Self, Error> {
        let split = typed
            .to_str()
            .and_then(|text| text.rsplit_once('@'))
            .filter(|(file, _)| !typed.exists() && Path::new(file).is_file());
        let (input, variant) = split.map_or((typed, None), |(file, variant)| (Path::new(file), Some(variant)));
        let input = input.strip_prefix(".").unwrap_or(input).to_owned();
        // A missing file is reported when it is loaded.
        let project = if input.exists() { projects.above(&input)?.map(|found| found.project.clone()) } else { None };
        let case = Self { name: with_slashes(&input), input, variant: None, project };
        Ok(variant.map_or_else(|| case.clone(), |variant| case.in_variant(variant)))
    }

    pub(super) fn in_variant(&self, variant: &str) -> Self {
        let case = Self { variant: Some(variant.into()), ..self.clone() };
        Self { name: self.name.clone() + &case.variant_suffix(), ..case }
    }

    pub(super) fn variant_suffix(&self) -> String {
        self.variant.iter().filter(|variant| !variant.is_empty()).map(|variant| format!("@{variant}")).collect()
    }

    /// Where its file really is, wherever the links to its folder lead.
    pub(super) fn place(&self) -> Result<PathBuf, Error> {
        Ok(real(super::folder_of(&self.input))?.join(self.input.file_name().unwrap_or_default()))
    }

    /// The name of its golden and its output files, without their extension.
    fn stem(&self) -> String {
        let name = self.input.file_name().unwrap_or_default().to_string_lossy();
        let suffix = [SCENE_SUFFIX, ".toml"].into_iter().find(|suffix| name.to_ascii_lowercase().ends_with(suffix));
        format!("{}{}", &name[..name.len() - suffix.map_or(0, str::len)], self.variant_suffix())
    }

    pub fn golden(&self) -> PathBuf {
        self.input.with_file_name(GOLDENS).join(format!("{}.png", self.stem()))
    }

    /// The path of its files in the output folder, without their extensions.
    pub fn output_stem(&self) -> String {
        with_slashes(&Path::new(&self.name).with_file_name(self.stem()))
    }

    /// The inverse of [`Case::typed`].
    pub fn spelling(&self) -> String {
        with_slashes(&self.input) + &String::from_iter(self.variant.iter().map(|variant| format!("@{variant}")))
    }

    /// The command that runs a subcommand on this case alone.
    pub fn command(&self, subcommand: &str) -> String {
        let path = self.spelling();
        format!("diptych {subcommand} {}", shell_word(&if path.starts_with('-') { format!("./{path}") } else { path }))
    }

    pub(super) fn options(&self) -> LoadOptions {
        let mut options = LoadOptions::default();
        (options.project, options.variant) =
            (self.project.clone(), self.variant.clone().filter(|name| !name.is_empty()));
        options
    }

    /// Like [`Case::load_as_given`], for its golden. A PNG holds no floats, so extended range is encoded as PQ.
    pub fn load(
        &self,
        library: &Library,
        stored: Option<&Record>,
        overrides: &Overrides,
    ) -> Result<(Scene, Record), Error> {
        let (mut scene, record) = self.load_as_given(library, stored, overrides)?;
        if scene.settings.image.display == Display::Extended {
            scene.settings.image.display = Display::Pq;
        }
        Ok((scene, record))
    }

    /// Loads the case with what its golden stores and then `overrides`, and says what a golden of it would record.
    pub fn load_as_given(
        &self,
        library: &Library,
        stored: Option<&Record>,
        overrides: &Overrides,
    ) -> Result<(Scene, Record), Error> {
        let (fresh, mut options) = (overrides.for_input(&self.input), self.options());
        let kept = stored.iter().flat_map(|record| &record.overrides);
        let kept = kept.filter(|[key, _]| fresh.iter().all(|newer| newer.key != *key));
        options.overrides = kept.map(|[key, value]| Override::new(key, value)).chain(fresh.iter().cloned()).collect();
        options.framing =
            stored.and_then(|record| record.camera).map(|[position, target]| Framing { position, target });
        let scene = Scene::load(library, &AssetId::new(&self.input), &options)?;

        let mut record = Record::default();
        record.revision = RENDER_REVISION;
        record.settings = (*scene.settings.given).clone();
        record.overrides = options.overrides.into_iter().map(|change| [change.key, change.value]).collect();
        record.camera = scene.framing().map(|framing| [framing.position, framing.target]);
        let inputs =
            scene.inputs.iter().map(|(id, hash)| (path_from(&self.input, id.as_path()), format!("{hash:032x}")));
        record.inputs = inputs.collect();
        Ok((scene, record))
    }
}
