//! The keys of `diptych.toml` and of a scene file that are about testing, and not about what is drawn.

use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::criterion::Criterion;
use crate::bound::{Bound, ChangeBudget};
use crate::shots::ShotPlan;
use crate::{AssetId, Error, Fault, Tolerance};

/// Those of a `diptych.toml`, besides its [`Rule`]s.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SuiteKeys {
    pub extends: bool,
    pub coverage: Option<CoverageKeys>,
    pub screenshots: Vec<ScreenshotKeys>,
}

/// The `[coverage]` table. What it leaves out is that of the file that it extends, or else the default.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CoverageKeys {
    enabled: Option<bool>,
    views: Option<u8>,
    variants: Option<bool>,
    animations: Option<u8>,
    size: Option<[std::num::NonZero<u16>; 2]>,
}

impl CoverageKeys {
    const TILE: [u16; 2] = [256, 256];

    pub fn over(self, above: Self) -> Self {
        Self {
            enabled: self.enabled,
            views: self.views.or(above.views),
            variants: self.variants.or(above.variants),
            animations: self.animations.or(above.animations),
            size: self.size.or(above.size),
        }
    }

    pub fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }

    pub fn plan(self) -> ShotPlan {
        let ShotPlan { views, variants, animations } = ShotPlan::DEFAULT;
        ShotPlan {
            views: self.views.unwrap_or(views),
            variants: self.variants.unwrap_or(variants),
            animations: self.animations.unwrap_or(animations),
        }
    }

    pub fn tile(self) -> [u16; 2] {
        self.size.map_or(Self::TILE, |size| size.map(Into::into))
    }
}

/// A `[[screenshots]]` table.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScreenshotKeys {
    pub folder: Below,
    pub goldens: Option<Below>,
}

/// A folder below that of the file which names it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Below(pub PathBuf);

impl TryFrom<String> for Below {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.replace('\\', "/");
        let path = PathBuf::from_iter(Path::new(&text).components().filter(|part| *part != Component::CurDir));
        let is_below = path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)));
        is_below.then_some(Self(path)).ok_or("it must be a folder below this file's, such as \"build/screenshots\"")
    }
}

/// A `[compare]` table, or one of several.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Patterns of the files that it is for; all, without any.
    pub cases: Option<Vec<String>>,
    tolerance: Option<Tolerance>,
    budget: Option<ChangeBudget>,
    ignore: Option<Vec<[u32; 4]>>,
    mask: Option<PathBuf>,
}

impl Rule {
    /// Those of a file, in order, with their masks as paths from the working folder.
    pub fn all_in(file: &AssetId, bytes: &[u8]) -> Result<Vec<Self>, Error> {
        #[derive(Deserialize)]
        struct Holder<T> {
            compare: Option<T>,
        }
        let mut rules = match read::<Holder<toml::Value>>(file, bytes)?.compare {
            Some(toml::Value::Array(_)) => read::<Holder<Vec<Self>>>(file, bytes)?.compare.unwrap_or_default(),
            _ => Vec::from_iter(read::<Holder<Self>>(file, bytes)?.compare),
        };
        if rules.iter().any(|rule| rule.tolerance.is_some() && rule.budget.is_some()) {
            return Err(Error::Usage(format!("{file}: `compare.budget` cannot go with `compare.tolerance`")));
        }
        for mask in rules.iter_mut().flat_map(|rule| &mut rule.mask) {
            *mask = file.as_path().with_file_name(&*mask);
        }
        Ok(rules)
    }

    pub fn apply(&self, criterion: &mut Criterion) {
        criterion.bound =
            self.tolerance.map(Bound::Tolerance).or(self.budget.map(Bound::Allowance)).unwrap_or(criterion.bound);
        self.ignore.iter().for_each(|ignored| criterion.ignored.clone_from(ignored));
        criterion.mask = self.mask.clone().or(criterion.mask.take());
    }
}

/// An error gives the line.
pub fn read<T: DeserializeOwned>(file: &AssetId, bytes: &[u8]) -> Result<T, Error> {
    toml::from_slice(bytes).map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = bytes[..start].iter().filter(|&&byte| byte == b'\n').count() + 1;
        Fault::Invalid(error.message().into()).in_file(file).at_line(line).into()
    })
}
