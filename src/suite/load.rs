//! Loading a case as its golden stores it.
//!
//! A golden keeps the overrides that it was blessed with, and the camera and the exposure that were fitted to it. None
//! of those may hide an edit: where the scene has since changed what one stands for, the scene wins.

use golden::Record;
use scene::settings::{Exposure, SceneFile, Settings, is_bare};
use shared_math::tonemap::Display;

use super::case::portable_record;
use super::{Case, Overrides, portable};
use crate::paths::{name_of, path_from};
use crate::shots::{ShotPlan, Shots};
use crate::{AssetSource, Error, Framing, Library, Override, RENDER_REVISION, Renderer, Scene, exposure, manifest};

pub const CROPPED: &str = "the stored camera leaves part of the scene out; `diptych bless --reframe` fits it again";
const TARGET: &str = "camera.target";
const FIT: [&str; 3] = ["camera.azimuth", "camera.elevation", "camera.margin"];
const EXPOSURE: &str = "image.exposure";

/// A case's scene, and what a golden of it would record.
pub struct Loaded {
    pub scene: Scene,
    pub record: Record,
    /// The other pictures that are taken of it, if any. A contact sheet has these alone.
    pub shots: Option<Shots>,
}

impl Case {
    /// Like [`Case::load_as_given`], for its golden. A PNG holds no floats, so extended range is encoded as PQ.
    pub fn load(&self, library: &Library, stored: Option<&Record>, overrides: &Overrides) -> Result<Loaded, Error> {
        let mut loaded = self.load_as_given(library, stored, overrides)?;
        if loaded.scene.settings.image.display == Display::Extended {
            loaded.scene.settings.image.display = Display::Pq;
        }
        let Some(sheet) = self.sheet() else { return Ok(loaded) };
        let plan = sheet.plan();
        let mut first = vec![Override::new("image.size", format!("{:?}", sheet.tile()))];
        if !loaded.record.settings.contains_key("image.background") {
            first.push(Override::new("image.background", "[0, 0, 0, 0]"));
        }
        self.add_shots(library, &mut loaded, plan, stored, [&first, &[Override::text("image.display", "sdr")]])?;
        loaded.record.camera = None;
        loaded.record.settings.extend(self.sheet_setting());
        Ok(loaded)
    }

    /// What its record says of it among the settings, if it is a contact sheet.
    fn sheet_setting(&self) -> Option<(String, String)> {
        let sheet = self.sheet()?;
        let ShotPlan { views, variants, animations } = sheet.plan();
        let keys =
            format!("views = {views}, variants = {variants}, animations = {animations}, size = {:?}", sheet.tile());
        Some(("coverage".into(), keys))
    }

    /// Whether its settings are still those of its golden. No asset is read.
    pub(super) fn has_settings_of(&self, stored: &Record, source: &dyn AssetSource) -> Result<bool, Error> {
        let (settings, _) = self.settings(&*self.open(source)?, stored, Vec::new())?;
        let mut today = Record::default();
        today.settings = (*settings.given).clone();
        today.settings.extend(self.sheet_setting());
        portable_record(&self.input, &mut today);
        Ok(today.settings == stored.settings)
    }

    /// What each tile shows, if it is a contact sheet.
    pub fn tiles(&self, library: &Library) -> Result<Vec<String>, Error> {
        let loaded = self.is_sheet().then(|| self.load(library, None, &Overrides::default())).transpose()?;
        Ok(loaded.into_iter().flat_map(|loaded| loaded.record.shots).map(|shot| shot.name).collect())
    }

    /// The shots have its overrides between the `first` keys and the `last`.
    pub(super) fn add_shots(
        &self,
        library: &Library,
        loaded: &mut Loaded,
        plan: ShotPlan,
        stored: Option<&Record>,
        [first, last]: [&[Override]; 2],
    ) -> Result<(), Error> {
        let file = self.open(library.source())?;
        let own = Vec::from_iter(loaded.record.overrides.iter().map(|[key, value]| Override::new(key, value)));
        let settings =
            |keys: &[Override]| Ok(file.settings(self.scene_variant(), &[first, &own, last, keys].concat())?);
        let stored = stored.map_or(&[][..], |stored| &stored.shots);
        let mut shots = Shots::of(library, &loaded.scene, plan, stored, settings)?;
        shots.all.iter_mut().for_each(|shot| shot.keys.splice(0..0, [first, &own, last].concat()).for_each(drop));
        loaded.record.exposure.into_iter().for_each(|stops| shots.expose(stops));
        loaded.record.shots = shots.records();
        loaded.shots = Some(shots);
        Ok(())
    }

    /// Loads the case with what its golden stores, and then `overrides`.
    pub fn load_as_given(
        &self,
        library: &Library,
        stored: Option<&Record>,
        overrides: &Overrides,
    ) -> Result<Loaded, Error> {
        let nothing = Record::default();
        let stored = stored.unwrap_or(&nothing);
        let file = self.open(library.source())?;
        let mut fresh = overrides.for_input(&self.input);
        if let Some(samples) = overrides.samples {
            let is_traced = self.settings(&file, stored, fresh.clone())?.0.image.is_path_traced;
            fresh.insert(0, Override::new(if is_traced { "path.samples" } else { "image.samples" }, samples));
        }
        let (settings, overrides) = self.settings(&file, stored, fresh)?;

        let has_lost_target = stored.settings.contains_key(TARGET) && !settings.given.contains_key(TARGET);
        let is_refitted = has_lost_target || FIT.iter().any(|&key| stored.settings.get(key) != settings.given.get(key));
        let framing = stored.camera.filter(|_| !is_refitted).map(|[position, target]| Framing { position, target });
        let scene = Scene::with_settings(library, &self.id(), &settings, framing)?;
        let mut loaded = Loaded { record: self.record(&scene, overrides), scene, shots: None };
        let is_metered = !matches!(settings.image.exposure, Exposure::Stops(_));
        if let Some(stops) =
            stored.exposure.filter(|_| is_metered && stored.settings.get(EXPOSURE) == settings.given.get(EXPOSURE))
        {
            loaded.expose(stops);
        }
        Ok(loaded)
    }

    /// The settings, and the overrides in them: the stored ones that still stand, and then the fresh ones.
    fn settings(
        &self,
        file: &SceneFile,
        stored: &Record,
        fresh: Vec<Override>,
    ) -> Result<(Settings, Vec<Override>), Error> {
        let is_fresh = |key: &str| fresh.iter().any(|newer| newer.key == key);
        let kept =
            stored.overrides.iter().filter(|[key, _]| !is_fresh(key)).map(|[key, value]| Override::new(key, value));
        let mut overrides = Vec::from_iter(kept.chain(fresh.iter().cloned()));
        let settings = file.settings(self.scene_variant(), &overrides)?;

        let count = overrides.len();
        overrides.retain(|change| is_fresh(&change.key) || !self.is_edited(&change.key, stored, file, &settings));
        let settings =
            if overrides.len() == count { settings } else { file.settings(self.scene_variant(), &overrides)? };
        Ok((settings, overrides))
    }

    /// Whether the scene's own value of an overridden key is not the one that it had when it was blessed.
    fn is_edited(&self, key: &str, stored: &Record, file: &SceneFile, settings: &Settings) -> bool {
        let now = self.overridden(key, settings);
        if let Some(then) = stored.overridden.get(key) {
            return *then != now;
        }
        // A record of revision 1 does not say. But if its file has changed and no setting shows it, this is where.
        let has_changed = stored.inputs.get(&name_of(&self.input)).is_some_and(|hash| *hash != spell_hash(file.hash()));
        has_changed && !is_bare(&self.id()) && !now.is_empty() && stored.settings == *settings.given
    }

    fn overridden(&self, key: &str, settings: &Settings) -> String {
        let value = settings.overridden.get(key).map_or("", String::as_str);
        portable(&self.input, &Override::new(key, value)).value
    }

    fn record(&self, scene: &Scene, overrides: Vec<Override>) -> Record {
        let settings = &scene.settings;
        let inputs = scene.inputs.iter().map(|(id, hash)| (path_from(&self.input, id.as_path()), spell_hash(*hash)));
        let mut record = Record::default();
        record.revision = RENDER_REVISION;
        record.variant = self.variant_name().map(Into::into);
        record.settings = (*settings.given).clone();
        record.overridden =
            settings.overridden.keys().map(|key| (key.clone(), self.overridden(key, settings))).collect();
        record.overrides = overrides.into_iter().map(|change| [change.key, change.value]).collect();
        record.camera = scene.framing().map(|framing| [framing.position, framing.target]);
        record.inputs = inputs.collect();
        record.manifest = manifest::of(scene);
        portable_record(&self.input, &mut record);
        record
    }
}

impl Loaded {
    /// Whether a golden was blessed from this very scene by this revision, which then found it fit to be one.
    pub fn is_as_blessed(&self, stored: Option<&Record>) -> bool {
        stored == Some(&self.record)
    }

    /// Meters the scene if its golden needs that, and stores no exposure yet.
    pub fn meter(&mut self, cpu: &mut Renderer) -> Result<(), Error> {
        exposure::for_golden(cpu, &self.scene)?.into_iter().for_each(|stops| self.expose(stops));
        Ok(())
    }

    fn expose(&mut self, stops: f64) {
        self.scene.settings.image.exposure = Exposure::Stops(stops);
        self.shots.iter_mut().for_each(|shots| shots.expose(stops));
        self.record.exposure = Some(stops);
    }

    /// Whether the golden's camera is kept, but no longer holds all of the scene.
    pub fn is_cropped(&self, stored: Option<&Record>) -> bool {
        match &self.shots {
            Some(shots) => shots.scenes().flatten().any(|scene| scene.is_cropped()),
            None => stored.is_some_and(|stored| stored.camera == self.record.camera) && self.scene.is_cropped(),
        }
    }

    /// Whether it has grown out of the golden's view. What lies outside changes no pixel.
    pub fn has_outgrown(&self, stored: Option<&Record>) -> bool {
        stored.is_some_and(|stored| manifest::have_other_bounds(&stored.manifest, &self.record.manifest))
            && self.is_cropped(stored)
    }

    /// What was fitted to the scene as it is now, and not taken from the golden. The scene may have changed without
    /// its picture showing it.
    pub fn fitted_anew(&self, stored: Option<&Record>) -> Option<&'static str> {
        let Record { camera, exposure, ref shots, .. } = self.record;
        let has_new_shots = !shots.is_empty() && stored.is_none_or(|stored| stored.shots != *shots);
        if has_new_shots || camera.is_some() && camera != stored.and_then(|stored| stored.camera) {
            return Some("camera");
        }
        (exposure.is_some() && exposure != stored.and_then(|stored| stored.exposure)).then_some("exposure")
    }
}

pub(super) fn spell_hash(hash: u128) -> String {
    format!("{hash:032x}")
}
