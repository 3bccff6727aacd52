//! The lights that belong to no model, and changing them by handle.

use assets::error::{Fault, invalid};
use assets::model::LightKind;

use super::lights::Lights;
use super::{Light, Scene};
use crate::serials::{serial, serials};
use crate::settings::{LightSettings, Override};

/// One light of one scene. Once that light is retired, every use of it is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LightHandle(u64);

/// Those of the scene file, and then those that were added.
#[derive(Clone, Debug)]
pub struct OwnLights {
    pub lights: Vec<LightSettings>,
    /// One for each light, rising.
    handles: Vec<LightHandle>,
    /// The serial of the file's first light. The others follow it.
    first: u64,
}

impl OwnLights {
    pub fn new(listed: &[LightSettings]) -> Self {
        // More than any file can list.
        let first = serials(1 << 24);
        Self { lights: listed.into(), handles: (first..).take(listed.len()).map(LightHandle).collect(), first }
    }

    fn listed(&self, index: usize) -> LightHandle {
        LightHandle(self.first + index as u64)
    }

    /// The keys that bring the file's list up to date with the edits by handle, so that other keys apply on top of those.
    pub fn edits(&self, listed: &[LightSettings]) -> Vec<Override> {
        let edit = |(index, light): (usize, &LightSettings)| {
            let edited = &self.lights[self.index(self.listed(index)).ok()?];
            (edited != light).then(|| Override::new(&format!("light.{index}"), edited.table()))
        };
        listed.iter().enumerate().filter_map(edit).collect()
    }

    /// Follows the file's list from `old` to `new`, which has the [`edits`](Self::edits).
    pub fn relisted(&self, old: &[LightSettings], new: &[LightSettings]) -> Result<Self, Fault> {
        let mut changed = self.clone();
        for index in 0..old.len().max(new.len()) {
            let is_retired = index < old.len() && self.index(self.listed(index)).is_err();
            if !is_retired {
                changed.put(self.listed(index), new.get(index).cloned());
            } else if new.get(index).is_some_and(|light| *light != old[index]) {
                return Err(invalid!("light {index} has been retired, so its keys cannot be set"));
            }
        }
        Ok(changed)
    }

    fn index(&self, handle: LightHandle) -> Result<usize, Fault> {
        self.handles.binary_search(&handle).map_err(|_| Fault::Retired)
    }

    /// Adds, replaces or removes a light, and returns what its handle had before.
    fn put(&mut self, handle: LightHandle, light: Option<LightSettings>) -> Option<LightSettings> {
        let found = self.handles.binary_search(&handle);
        let (Ok(index) | Err(index)) = found;
        let place = index..index + usize::from(found.is_ok());
        self.handles.splice(place.clone(), light.as_ref().map(|_| handle));
        self.lights.splice(place, light).next()
    }
}

impl Scene {
    /// The lights of its `[[light]]` tables, and then those that were added. A model's own lights move with its object.
    pub fn lights(&self) -> impl Iterator<Item = (LightHandle, Light)> {
        self.own_lights.handles.iter().copied().zip(self.own_lights.lights.iter().map(Light::of))
    }

    /// Adds a light.
    pub fn add_light(&mut self, light: &Light) -> Result<LightHandle, Fault> {
        let handle = LightHandle(serial());
        self.put_light(handle, Some(light.settings()?)).map(|()| handle)
    }

    /// Moves a light, or changes it in any other way.
    pub fn set_light(&mut self, handle: LightHandle, light: &Light) -> Result<(), Fault> {
        let index = self.own_lights.index(handle)?;
        let new = light.settings()?;
        let old = Light::of(&self.own_lights.lights[index]);
        // These decide the limits, and which lights have shadow maps.
        if (old.kind, old.shadows) != (light.kind, light.shadows) || new.light.kind == LightKind::Directional {
            return self.put_light(handle, Some(new));
        }
        self.lights.all[index] = new.clone();
        self.own_lights.lights[index] = new;
        Ok(())
    }

    /// Removes a light.
    pub fn retire_light(&mut self, handle: LightHandle) -> Result<(), Fault> {
        self.own_lights.index(handle)?;
        self.put_light(handle, None)
    }

    fn put_light(&mut self, handle: LightHandle, light: Option<LightSettings>) -> Result<(), Fault> {
        let old = self.own_lights.put(handle, light);
        self.gather_lights().inspect_err(|_| _ = self.own_lights.put(handle, old))
    }

    pub(super) fn gather_lights(&mut self) -> Result<(), Fault> {
        self.lights =
            Lights::gather(&self.own_lights.lights, &self.settings, &self.contents, self.environment.as_deref())?;
        Ok(())
    }
}
