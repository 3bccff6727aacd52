//! What is in a suite's folders but is no case: goldens whose cases are gone, and links that cannot be followed.

use std::path::{Path, PathBuf};

use golden::{FileError, Record};
use scene::settings::is_bare;

use super::case::{command_on, stem_of};
use super::marker::Marker;
use crate::paths::{folder_of, name_of, with_slashes};
use crate::report::{CaseResult, Status};
use crate::{AssetId, Error};

/// It fails a run, which would else pass without having checked it.
#[derive(Clone)]
pub struct Stray {
    /// Like a case's.
    pub name: String,
    pub path: PathBuf,
    /// [`Status::Orphaned`] for a golden, and else [`Status::Error`].
    pub status: Status,
    pub reason: String,
    /// The case of a golden, if its file is gone.
    pub gone: Option<Origin>,
}

impl Stray {
    pub fn result(&self) -> CaseResult {
        let path = with_slashes(&self.path);
        let prune = || command_on("prune", &with_slashes(folder_of(folder_of(&self.path))));
        CaseResult {
            status: self.status,
            error: Some(self.message()),
            next: (self.status == Status::Orphaned).then(prune),
            ..CaseResult::new(&self.name, &path, &path)
        }
    }

    pub fn message(&self) -> String {
        format!("{}: {}", with_slashes(&self.path), self.reason)
    }
}

/// With its marker, and with its folder if that is then empty.
pub fn remove_golden(path: &Path) -> Result<(), Error> {
    std::fs::remove_file(path).map_err(|error| FileError::Write(path.into(), error))?;
    _ = std::fs::remove_file(Marker::path(path));
    _ = std::fs::remove_dir(folder_of(path));
    Ok(())
}

/// The case that a golden was blessed from.
#[derive(Clone)]
pub struct Origin {
    pub input: PathBuf,
    pub variant: Option<String>,
}

impl Origin {
    /// What the golden's [`Marker`] says, if it has one of its own.
    pub fn marked(golden: &Path) -> Option<Self> {
        let Marker { input, variant } = Marker::read(golden)?;
        let suffix = variant.as_ref().map(|variant| format!("@{variant}")).unwrap_or_default();
        let is_own = name_of(golden) == format!("{}{suffix}.png", stem_of(&input));
        is_own.then(|| Self { input: folder_of(golden).with_file_name(input), variant })
    }

    /// `None` unless the golden still has the name that `bless` gave it. Under any other it is someone's copy.
    pub fn of(golden: &Path, record: &Record) -> Option<Self> {
        let name = golden.file_name()?.to_str()?.strip_suffix(".png")?;
        let is_case =
            |input: &&String| !input.contains('/') && (stem_of(input) != *input || is_bare(&AssetId::new(input)));
        record.inputs.keys().filter(is_case).find_map(|input| {
            let variant = match name.strip_prefix(stem_of(input))? {
                "" => None,
                suffix => Some(suffix.strip_prefix('@')?),
            };
            let is_own = match variant {
                // A record of revision 1 does not name its variant.
                Some(_) if record.revision < 2 => !extends_another_variant(golden, name),
                _ => variant == record.variant.as_deref(),
            };
            is_own.then(|| Self { input: folder_of(golden).with_file_name(input), variant: variant.map(Into::into) })
        })
    }
}

/// As `a@night copy` does `a@night`, and `a@v10` does not `a@v1`.
fn extends_another_variant(golden: &Path, name: &str) -> bool {
    let separators = name.match_indices(|character: char| !character.is_alphanumeric());
    let mut shorter = separators.map(|(end, _)| &name[..end]).filter(|start| start.contains('@'));
    shorter.any(|start| golden.with_file_name(format!("{start}.png")).exists())
}
