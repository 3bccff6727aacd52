//! One scene, model, shader or screenshot, in one variant, and the names of its files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use assets::image::has_image_extension;
use golden::{FileError, Golden, Record};
use scene::settings::{Project, SceneFile, is_bare, is_model, is_path_key, normalized};

use super::criterion::Criterion;
use super::keys::{CoverageKeys, Rule};
use super::marker::Marker;
use super::{PROJECT_FILE, Projects, portable};
use crate::paths::{GOLDENS, name_of, path_from, with_slashes};
use crate::report::CaseResult;
use crate::shell::shell_word;
use crate::{AssetId, AssetSource, Error, Override};

pub const SCENE_SUFFIX: &str = ".scene.toml";
/// The variant that is a model's contact sheet.
const SHEET: &str = "coverage";

/// The input and the golden that a case had before it was moved or renamed.
#[derive(Clone, Debug)]
pub struct Former {
    pub input: PathBuf,
    pub golden: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// The scene file or model, as the user would type it.
    pub input: PathBuf,
    /// Empty for the scene itself, if it has variants.
    pub variant: Option<String>,
    /// Its path from the root of the run, which also places its files in the output folder.
    pub name: String,
    /// Whether its project's patterns list it or exclude it, if it is a model or a shader.
    pub(super) is_listed: Option<bool>,
    project: Option<Arc<Project>>,
    /// Once it has been read. All variants share it, since each would else parse all the others.
    pub(super) file: Option<Arc<SceneFile>>,
    /// That of its project, if it is a model.
    pub(super) coverage: Option<CoverageKeys>,
    /// What its project's rules say. A scene file may [say more](Self::criterion).
    pub(super) criterion: Criterion,
    /// Its golden, if it is a screenshot.
    pub(super) screenshot: Option<PathBuf>,
    pub(super) former: Option<Former>,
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
        // A missing file is reported when it is loaded, but a screenshot is a case even then.
        let may_be_case = input.symlink_metadata().is_ok() || has_image_extension(&input);
        let found = if may_be_case { projects.above(&input)? } else { None };
        let id = &AssetId::new(&input);
        let name = &PathBuf::from(name_of(&input));
        let case = Self {
            name: with_slashes(&input),
            variant: None,
            is_listed: found.filter(|_| is_bare(id)).and_then(|found| found.lists(name)),
            project: found.map(|found| found.project.clone()),
            file: None,
            coverage: found.and_then(|found| found.coverage).filter(|keys| keys.is_enabled() && is_model(id)),
            criterion: found.map(|found| found.criterion(name)).unwrap_or_default(),
            screenshot: found.and_then(|found| found.screenshots.iter().rev().find_map(|it| it.golden_of(name))),
            former: None,
            input,
        };
        Ok(variant.map_or_else(|| case.clone(), |variant| case.in_variant(&normalized(variant))))
    }

    pub(super) fn in_variant(&self, variant: &str) -> Self {
        let case = Self { variant: Some(variant.into()), ..self.clone() };
        Self { name: self.name.clone() + &case.variant_suffix(), ..case }
    }

    /// The scene itself, and each of its variants. `None` if its file cannot be read.
    pub(super) fn all_variants(&self, source: &dyn AssetSource) -> Option<Vec<Self>> {
        let file = self.open(source).ok()?;
        let case = Self { file: Some(file.clone()), ..self.clone() };
        let names = file.variant_names().chain(self.coverage.map(|_| SHEET));
        let variants = Vec::from_iter(names.map(|name| case.in_variant(name)));
        let own = if variants.is_empty() { case } else { case.in_variant("") };
        Some([own].into_iter().chain(variants).collect())
    }

    pub(super) fn variant_name(&self) -> Option<&str> {
        self.variant.as_deref().filter(|name| !name.is_empty())
    }

    /// The `[[variant]]` table that applies to it.
    pub(super) fn scene_variant(&self) -> Option<&str> {
        self.variant_name().filter(|_| self.sheet().is_none())
    }

    /// What it shows, if it is a contact sheet.
    pub(super) fn sheet(&self) -> Option<CoverageKeys> {
        self.coverage.filter(|_| self.variant_name() == Some(SHEET))
    }

    pub fn is_sheet(&self) -> bool {
        self.sheet().is_some()
    }

    pub fn is_screenshot(&self) -> bool {
        self.screenshot.is_some()
    }

    /// How its picture is held to its golden.
    pub(super) fn criterion(&self, source: &dyn AssetSource) -> Result<Criterion, Error> {
        let mut criterion = self.criterion.clone();
        let id = &self.id();
        if self.open(source)?.has_rules {
            for rule in Rule::all_in(id, &assets::source::read(source, id)?)? {
                if rule.cases.is_some() {
                    return Err(Error::Usage(format!("{id}: `compare.cases` belongs in {PROJECT_FILE}")));
                }
                rule.apply(&mut criterion);
            }
        }
        Ok(criterion)
    }

    /// The same case of another file, such as an earlier version. A model is drawn as it would be without a project.
    pub(super) fn as_version(&self, input: &Path) -> Self {
        let project = self.project.clone().filter(|_| !is_model(&self.id()));
        Self { input: input.into(), project, file: None, coverage: None, ..self.clone() }
    }

    pub(super) fn under(self, project: Option<Project>) -> Self {
        Self { project: project.map(Arc::new), ..self }
    }

    pub(super) fn variant_suffix(&self) -> String {
        self.variant_name().map(|name| format!("@{name}")).unwrap_or_default()
    }

    pub(super) fn id(&self) -> AssetId {
        AssetId::new(&self.input)
    }

    pub(super) fn open(&self, source: &dyn AssetSource) -> Result<Arc<SceneFile>, Error> {
        if let Some(file) = &self.file {
            return Ok(file.clone());
        }
        let file = SceneFile::open(source, &self.id(), self.project.as_deref())?;
        if self.coverage.is_some() && file.variant_names().any(|name| name.eq_ignore_ascii_case(SHEET)) {
            return Err(Error::Usage(format!(
                "{}: `[coverage]` needs the name \"{SHEET}\", so rename that variant",
                self.id()
            )));
        }
        Ok(file.into())
    }

    /// The name of its golden and its output files, without their extension.
    fn stem(&self) -> String {
        match &self.screenshot {
            Some(golden) => name_of(&golden.with_extension("")),
            None => format!("{}{}", stem_of(&name_of(&self.input)), self.variant_suffix()),
        }
    }

    pub fn golden(&self) -> PathBuf {
        self.screenshot
            .clone()
            .unwrap_or_else(|| self.input.with_file_name(GOLDENS).join(format!("{}.png", self.stem())))
    }

    /// `None` if it has none. This also refuses a place outside the asset root, so call it before writing there.
    pub fn read_golden(&self, source: &dyn AssetSource) -> Result<Option<Golden>, Error> {
        let path = self.former.as_ref().map_or_else(|| self.golden(), |former| former.golden.clone());
        source
            .admit(&AssetId::new(&path).named_in(&self.id()))
            .map_err(|error| FileError::Read(path.clone(), error))?;
        let mut golden = Golden::read(&path)?;
        for record in golden.iter_mut().flat_map(|golden| &mut golden.record) {
            portable_record(&self.input, record);
            if let Some(former) = &self.former {
                let from_here = |path: &str| Some(path_from(&self.input, &former.input.with_file_name(path)));
                for [key, value] in &mut record.overrides {
                    *value = Override::new(key, &value).with_paths(&from_here).value;
                }
            }
        }
        Ok(golden)
    }

    /// Whether it has a golden, or is known to have had one.
    pub(super) fn was_blessed(&self) -> bool {
        [Marker::path(&self.golden()), self.golden()].iter().any(|file| file.symlink_metadata().is_ok())
    }

    /// Leaves a [`Marker`], if it needs one.
    pub(super) fn mark_as_blessed(&self) -> Result<(), Error> {
        let is_found = is_scene(&self.input) || self.is_listed == Some(true);
        if is_found || Marker::read(&self.golden()).is_some() {
            return Ok(());
        }
        Marker { input: name_of(&self.input), variant: self.variant_name().map(Into::into) }.write(&self.golden())
    }

    /// The path of its files in the output folder, without their extensions.
    pub fn output_stem(&self) -> String {
        with_slashes(&Path::new(&self.name).with_file_name(self.stem()))
    }

    /// The inverse of [`Case::typed`].
    pub fn spelling(&self) -> String {
        with_slashes(&self.input) + &String::from_iter(self.variant.iter().map(|variant| format!("@{variant}")))
    }

    /// Its result, before anything is known.
    pub fn result(&self) -> CaseResult {
        CaseResult::new(&self.name, &self.spelling(), &with_slashes(&self.golden()))
    }

    /// The command that runs a subcommand on this case alone.
    pub fn command(&self, subcommand: &str) -> String {
        command_on(subcommand, &self.spelling())
    }
}

pub fn is_scene(path: &Path) -> bool {
    path.to_string_lossy().to_ascii_lowercase().ends_with(SCENE_SUFFIX)
}

pub(super) fn command_on(subcommand: &str, path: &str) -> String {
    format!(
        "diptych {subcommand} {}",
        shell_word(&if path.starts_with('-') { format!("./{path}") } else { path.into() })
    )
}

/// What the goldens of the scene file or model of this name start with.
pub fn stem_of(name: &str) -> &str {
    let suffix = [SCENE_SUFFIX, ".toml"].into_iter().find(|suffix| name.to_ascii_lowercase().ends_with(suffix));
    &name[..name.len() - suffix.map_or(0, str::len)]
}

/// Spells each absolute path of a record from the folder of `input`.
pub(super) fn portable_record(input: &Path, record: &mut Record) {
    let settings = record.settings.iter_mut().filter(|(key, _)| is_path_key(key));
    let overrides = record.overrides.iter_mut().map(|[key, value]| (&*key, value));
    for (key, value) in settings.chain(overrides) {
        *value = portable(input, &Override::new(key, &value)).value;
    }
}
