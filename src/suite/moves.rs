//! Recognising a case that has been moved or renamed, by the golden that it has left behind.

use std::collections::{BTreeSet, HashMap};

use golden::{Golden, Record};
use scene::settings::is_model;

use super::Case;
use super::case::{Former, command_on};
use super::load::spell_hash;
use super::strays::{Stray, remove_golden};
use crate::paths::{folder_of, from_here, name_of, place_of, with_slashes};
use crate::shell::shell_word;
use crate::{AssetSource, Error};

/// What ties a file to the one that it was, from the surest.
#[derive(PartialEq, Eq, Hash)]
enum Clue {
    Content(String),
    /// The contents of what a `.gltf` refers to. Its own text changes when those are renamed with it.
    Parts(BTreeSet<String>),
    Name(String),
}

fn clues(name: String, own: Option<String>, parts: BTreeSet<String>) -> Vec<Clue> {
    let has_parts = !parts.is_empty() && name.to_lowercase().ends_with(".gltf");
    own.map(Clue::Content)
        .into_iter()
        .chain(has_parts.then_some(Clue::Parts(parts)))
        .chain([Clue::Name(name)])
        .collect()
}

fn clues_of_case(case: &Case, source: &dyn AssetSource) -> Vec<Clue> {
    let (own, files) = match is_model(&case.id()) {
        true => assets::gltf::outline(source, &case.id()).ok().unzip(),
        false => (case.open(source).ok().map(|file| file.hash()), None),
    };
    let parts =
        files.iter().flatten().filter_map(|file| Some(spell_hash(assets::source::hash(&source.read(file).ok()?))));
    clues(name_of(&case.input), own.map(spell_hash), parts.collect())
}

fn clues_of_golden(former: &Former) -> Vec<Clue> {
    let Ok(Some(Golden { record: Some(mut record), .. })) = Golden::read(&former.golden) else { return Vec::new() };
    let name = name_of(&former.input);
    let own = record.inputs.remove(&name);
    let environment = record.settings.get("environment.file").map(|path| name_of(path.trim_matches('"').as_ref()));
    record.inputs.retain(|path, _| Some(name_of(path.as_ref())) != environment);
    clues(name, own, record.inputs.into_values().collect())
}

/// Gives each case without a golden the orphan that was its own, if there is one. That is then no longer a stray.
pub fn recognise(cases: &mut [Case], strays: &mut Vec<Stray>, source: &dyn AssetSource) {
    let mut orphans = HashMap::<_, Vec<Former>>::new();
    for (stray, origin) in strays.iter().filter_map(|stray| Some((stray, stray.gone.as_ref()?))) {
        let former = Former { input: origin.input.clone(), golden: stray.path.clone() };
        for clue in clues_of_golden(&former) {
            orphans.entry((clue, origin.variant.clone())).or_default().push(former.clone());
        }
    }
    let is_new =
        |case: &&mut Case| !orphans.is_empty() && !case.is_screenshot() && case.golden().symlink_metadata().is_err();
    let mut candidates = Vec::new();
    let mut newcomers = Vec::from_iter(cases.iter_mut().filter(is_new));
    for (index, case) in newcomers.iter().enumerate() {
        for clue in clues_of_case(case, source) {
            let rank = usize::from(!matches!(clue, Clue::Content(_))) + usize::from(matches!(clue, Clue::Name(_)));
            let formers = orphans.get(&(clue, case.variant_name().map(Into::into))).into_iter().flatten();
            // Among copies, the one of the same name is the likeliest.
            candidates
                .extend(formers.map(|former| ((rank, name_of(&former.input) != name_of(&case.input)), index, former)));
        }
    }
    candidates.sort_by_key(|(rank, ..)| *rank);
    let mut taken = BTreeSet::new();
    for (_, index, former) in candidates {
        if newcomers[index].former.is_none() && taken.insert(&former.golden) {
            newcomers[index].former = Some(former.clone());
        }
    }
    strays.retain(|stray| !taken.contains(&stray.path));
}

impl Case {
    /// The command that moves its golden. It must search a folder that holds both places.
    pub(super) fn move_command(&self) -> String {
        let [new, old] =
            [Some(&self.input), self.former.as_ref().map(|former| &former.input)].map(|path| place_of(path?).ok());
        let shared = new
            .zip(old)
            .and_then(|(new, old)| folder_of(&new).ancestors().find(|above| old.starts_with(above)).map(from_here));
        let folder = with_slashes(&shared.unwrap_or(".".into()));
        format!("{} --filter={}", command_on("bless", &folder), shell_word(&name_of(&self.input)))
    }

    /// Moves its former golden's pixels, which its picture need not equal. Returns whether it had one.
    pub(super) fn move_golden(&self, old: &Golden, record: &Record) -> Result<bool, Error> {
        if self.former.is_some() {
            Golden::write(&self.golden(), &old.picture, record)?;
            self.mark_as_blessed()?;
        }
        self.remove_former_golden()
    }

    /// Returns whether it had one.
    pub(super) fn remove_former_golden(&self) -> Result<bool, Error> {
        Ok(self.former.as_ref().map(|former| remove_golden(&former.golden)).transpose()?.is_some())
    }
}
