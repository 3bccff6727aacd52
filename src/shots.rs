//! Looking at a scene's models from all round, in each material variant, and at moments of each animation.

use golden::ShotRecord;
use scene::camera::DEFAULT_AZIMUTH;
use scene::settings::{Exposure, Settings};

use crate::manifest::{subjects, within};
use crate::{AssetId, Error, Framing, Override, Scene};

const MOST_SHOTS: usize = 1024;
/// Six views that are this far above and below in turn look at the corners of an octahedron.
const ELEVATION: f64 = 35.0;
/// Exporters round an animation's length to a frame, of 1/24 s at the longest.
const RETIMING: f64 = 0.05;

/// Which shots are taken.
#[derive(Clone, Copy, Debug)]
pub struct ShotPlan {
    /// How many from all round. With any, a model is also seen through each of its cameras.
    pub views: u8,
    pub variants: bool,
    /// How many moments of each.
    pub animations: u8,
}

impl ShotPlan {
    pub const DEFAULT: Self = Self { views: 6, variants: true, animations: 3 };
}

/// One picture of a scene.
pub struct Shot {
    pub record: ShotRecord,
    /// What it overrides.
    pub keys: Vec<Override>,
    settings: Settings,
}

/// The shots of one scene. Each is placed only while it is drawn, so that many take little memory.
pub struct Shots {
    library: scene::Library,
    id: AssetId,
    pub all: Vec<Shot>,
}

/// A shot's name, its keys, and the moment of its animation.
type Planned = (String, Vec<Override>, Option<f64>);

impl Shots {
    /// A shot that is among the `stored` ones keeps its camera, its moment and its place. `settings` gives the scene's, under more keys.
    pub fn of(
        library: &scene::Library,
        scene: &Scene,
        plan: ShotPlan,
        stored: &[ShotRecord],
        settings: impl Fn(&[Override]) -> Result<Settings, Error>,
    ) -> Result<Self, Error> {
        let id = scene.id();
        let planned = plan.for_scene(scene)?;
        if planned.len() > MOST_SHOTS {
            let count = planned.len();
            return Err(Error::Usage(format!(
                "{id}: its views, variants and animations make {count} pictures, past the limit of {MOST_SHOTS}"
            )));
        }
        let mut shots = Self { library: library.clone(), id: id.clone(), all: Vec::new() };
        for (name, mut keys, time) in planned {
            let is_retimed =
                |kept: &ShotRecord| kept.time.zip(time).is_some_and(|(was, is)| (was - is).abs() > RETIMING);
            let kept = stored.iter().find(|kept| kept.name == name && !is_retimed(kept));
            let record = kept.cloned().unwrap_or(ShotRecord { name, time, camera: None });
            keys.extend(record.time.map(|time| Override::new("image.time", time)));
            let mut shot = Shot { record, settings: settings(&keys)?, keys };
            if kept.is_none() {
                shot.record.camera = shots.scene(&shot)?.framing().map(|framing| [framing.position, framing.target]);
            }
            shots.all.push(shot);
        }
        // An exporter that reorders the animations moves no tile.
        let place = |shot: &Shot| stored.iter().position(|kept| kept.name == shot.record.name).unwrap_or(usize::MAX);
        shots.all.sort_by_cached_key(place);
        Ok(shots)
    }

    pub fn scene(&self, shot: &Shot) -> Result<Scene, Error> {
        let framing = shot.record.camera.map(|[position, target]| Framing { position, target });
        Ok(Scene::with_settings(&self.library, &self.id, &shot.settings, framing)?)
    }

    pub fn scenes(&self) -> impl Iterator<Item = Result<Scene, Error>> {
        self.all.iter().map(|shot| self.scene(shot))
    }

    pub fn records(&self) -> Vec<ShotRecord> {
        self.all.iter().map(|shot| shot.record.clone()).collect()
    }

    pub fn expose(&mut self, stops: f64) {
        self.all.iter_mut().for_each(|shot| shot.settings.image.exposure = Exposure::Stops(stops));
    }
}

/// Why some of the old shots have nothing to be compared with.
pub fn unmatched(old: &[ShotRecord], new: &[ShotRecord]) -> Vec<String> {
    let reason = |shot: &ShotRecord| match new.iter().any(|other| other.name == shot.name) {
        true => format!("{}: the animation has another length", shot.name),
        false => format!("{}: it can no longer be drawn", shot.name),
    };
    old.iter().filter(|shot| !new.contains(shot)).map(reason).collect()
}

/// The camera of one of `count` views, and where it looks from.
fn view(index: u8, count: u8) -> (Override, String) {
    let azimuth = DEFAULT_AZIMUTH + 360.0 * f64::from(index) / f64::from(count);
    let (elevation, height) = if index.is_multiple_of(2) { (ELEVATION, "above") } else { (-ELEVATION, "below") };
    let side = ["front", "right", "back", "left"][(azimuth / 90.0).round() as usize % 4];
    let camera = Override::new("camera", format!("{{ azimuth = {azimuth}, elevation = {elevation} }}"));
    (camera, format!("from the {side} and {height}"))
}

impl ShotPlan {
    fn for_scene(self, scene: &Scene) -> Result<Vec<Planned>, Error> {
        let count = if scene.contents.instances.count() > 0 { self.views } else { 0 };
        let mut shots = Vec::from_iter((0..count).map(|index| {
            let (camera, direction) = view(index, count);
            (format!("view {} of {count}, {direction}", index + 1), vec![camera], None)
        }));
        if self.views > 0 && scene.settings.is_of_model {
            let cameras = scene.contents.cameras(u64::MAX).into_iter();
            let names = Vec::from_iter(
                cameras.map(|camera| camera.names).map(|[own, node]| if own.is_empty() { node } else { own }),
            );
            let through =
                |(index, name)| (name, vec![Override::new("camera", format!("{{ from_model = {index} }}"))], None);
            shots.extend(subjects("camera", &names).into_iter().enumerate().map(through));
        }
        for (object, path, model) in scene.models() {
            let key = |name: &str, index: usize| Override::new(&format!("object.{object}.{name}"), index);
            for (index, subject) in subjects("variant", &model.variants).iter().enumerate().filter(|_| self.variants) {
                // Between them, two opposite views face every surface.
                shots.extend([view(0, 2), view(1, 2)].map(|(camera, direction)| {
                    (
                        format!("{}, {direction}", within(scene, subject, path)),
                        vec![camera, key("variant", index)],
                        None,
                    )
                }));
            }
            for (index, subject) in
                subjects("animation", model.animations.names()).iter().enumerate().filter(|_| self.animations > 0)
            {
                let length = model.animations.get(index).and_then(|animation| animation.length());
                let length = length.map_err(|fault| fault.within(subject).in_file(&AssetId::new(path)))?;
                shots.extend((0..self.animations).map(|moment| {
                    let name =
                        format!("{}, moment {} of {}", within(scene, subject, path), moment + 1, self.animations);
                    // Off the middle of its share, or a motion that goes there and back would give the same pose twice.
                    let time = length * (f64::from(moment) + 0.7) / f64::from(self.animations);
                    (name, vec![view(moment % 2, 2).0, key("animation", index)], Some(time))
                }));
            }
        }
        Ok(shots)
    }
}
