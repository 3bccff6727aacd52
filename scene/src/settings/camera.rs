//! The `[camera]` table.

use glam::DVec3;

use super::Selector;
use super::document::{Problem, SourceLine};
use super::placement::{direction, point};
use super::reader::{ANGLE, LENGTH, Table, list, number};

#[derive(Clone, Debug)]
pub struct CameraSettings {
    pub line: Option<SourceLine>,
    pub from_model: Option<Selector>,
    pub position: Option<DVec3>,
    pub target: Option<DVec3>,
    pub up: Option<DVec3>,
    pub azimuth: Option<f64>,
    pub elevation: Option<f64>,
    pub margin: Option<f64>,
    pub fov: Option<f64>,
    pub height: Option<f64>,
    pub intrinsics: Option<[f64; 4]>,
    pub near: Option<f64>,
    pub far: Option<f64>,
}

impl CameraSettings {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let camera = Self {
            line: table.line_for(&["from_model"]),
            from_model: table.selector("from_model")?,
            position: point(table, "position")?,
            target: point(table, "target")?,
            up: direction(table, "up")?,
            azimuth: table.number("azimuth", ANGLE)?,
            elevation: table.number("elevation", -90.0..=90.0)?,
            margin: table.number("margin", 0.0..=0.45)?,
            fov: table.number("fov", 0.001..=179.0)?,
            height: table.number("height", LENGTH)?,
            intrinsics: table.custom(
                "intrinsics",
                "[fx, fy, cx, cy] in pixels, with fx and fy from 1 to 1e9",
                |value| {
                    list(value, |item| number(item, &(-1e9..=1e9))).filter(|&[fx, fy, _, _]| fx >= 1.0 && fy >= 1.0)
                },
            )?,
            near: table.number("near", LENGTH)?,
            far: table.number("far", LENGTH)?,
        };
        table.refuse_unknown()?;
        if camera.fov.is_some() && camera.height.is_some() {
            return Err(table.problem("height", "makes the view orthographic, so it cannot go with `fov`"));
        }
        if camera.intrinsics.is_some() && camera.fov.or(camera.height).is_some() {
            return Err(
                table.problem("intrinsics", "decide the field of view, so they cannot go with `fov` or `height`")
            );
        }
        let is_fitted = camera.position.is_none() && camera.from_model.is_none();
        if let Some(key) = ["azimuth", "elevation", "margin"].into_iter().find(|key| !is_fitted && table.has(key)) {
            return Err(table.problem(key, "is for a fitted camera, so it cannot go with `position` or `from_model`"));
        }
        if camera.from_model.is_some() && camera.is_placed() {
            return Err(table.problem("from_model", "cannot go with `position`, `target` or `up`"));
        }
        Ok(camera)
    }

    /// Whether it says where to stand or to look, and so takes the place of a model's camera.
    pub fn is_placed(&self) -> bool {
        self.position.or(self.target).or(self.up).is_some() || self.azimuth.or(self.elevation).is_some()
    }
}
