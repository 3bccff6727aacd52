//! Fitting a camera to what a scene holds.

use assets::bounds::Bounds;
use glam::DVec3;

use super::Camera;
use crate::settings::{CameraSettings, Framing};

/// From the front, a little to the right and above, so that neither walls nor floors are seen edge on.
pub const DEFAULT_AZIMUTH: f64 = 17.0;
const DEFAULT_ELEVATION: f64 = 14.0;
const DEFAULT_MARGIN: f64 = 0.05;

/// What a camera is fitted to.
pub trait Subject {
    fn bounds(&self) -> Bounds;
    /// The support function: for each direction, its greatest dot product with any vertex.
    fn support<const N: usize>(&self, directions: [DVec3; N]) -> [f64; N];
}

/// The way that a fitted camera looks.
pub fn forward(settings: &CameraSettings) -> DVec3 {
    let (right, front) = libm::sincos(settings.azimuth.unwrap_or(DEFAULT_AZIMUTH).to_radians());
    let (up, level) = libm::sincos(settings.elevation.unwrap_or(DEFAULT_ELEVATION).to_radians());
    -DVec3::new(right * level, up, front * level)
}

/// A side of the view. A point at an `offset` from the camera is inside if `normal.dot(offset) <= limit`.
#[derive(Clone, Copy)]
struct Side {
    normal: DVec3,
    limit: f64,
    /// How far out it leans for each metre of depth.
    slope: f64,
}

impl Camera {
    /// The right, left, top and bottom of a middle share of the picture.
    fn sides(&self, size: [u32; 2], share: f64) -> [Side; 4] {
        [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)].map(|(axis, sign): (usize, f64)| {
            let extent = self.half_size(1.0, size)[axis] * (share - sign * self.film.shift[axis]);
            let (slope, limit) = if self.is_perspective() { (extent, 0.0) } else { (0.0, extent) };
            Side { normal: [self.right, self.up][axis] * sign - self.forward * slope, limit, slope }
        })
    }

    /// Whether every vertex is within the sides of its view.
    pub fn holds(&self, subject: &impl Subject, size: [u32; 2]) -> bool {
        let sides = self.sides(size, 1.0 + 1e-6);
        let reaches = subject.support(sides.map(|side| side.normal));
        sides.iter().zip(reaches).all(|(side, reach)| reach - side.normal.dot(self.position) <= side.limit)
    }

    /// The nearest place from which a camera that is turned like this one sees every vertex, within its margin.
    pub(super) fn fit(&self, subject: &impl Subject, settings: &CameraSettings, size: [u32; 2]) -> Framing {
        let sides = self.sides(size, 1.0 - 2.0 * settings.margin.unwrap_or(DEFAULT_MARGIN));
        let directions = [sides[0].normal, sides[1].normal, sides[2].normal, sides[3].normal, -self.forward];
        let bounds = subject.bounds();
        let (bounds, reaches) = if bounds.is_empty() || bounds.radius() == 0.0 {
            let cube = Bounds { min: -DVec3::ONE, max: DVec3::ONE };
            (cube, directions.map(|direction| cube.along(direction).1))
        } else {
            (bounds, subject.support(directions))
        };
        // Depths are along the view axis, from the origin.
        let clearance = bounds.radius() * if self.is_perspective() { 0.05 } else { 1.0 };
        let deepest = -reaches[4] - clearance;
        let Some(target) = settings.target else {
            let touching =
                |first: usize| -(reaches[first] + reaches[first + 1]) / (sides[first].slope + sides[first + 1].slope);
            let depth = if self.is_perspective() { deepest.min(touching(0)).min(touching(2)) } else { deepest };
            let least = |index: usize| reaches[index] + sides[index].slope * depth - sides[index].limit;
            let across = (self.right * (least(0) - least(1)) + self.up * (least(2) - least(3))) / 2.0;
            let on_axis = |depth: f64| (across + self.forward * depth).into();
            let middle = bounds.centre().dot(self.forward).max(depth + clearance);
            return Framing { position: on_axis(depth), target: on_axis(middle) };
        };
        let leaning = sides.iter().zip(reaches).filter(|(side, _)| side.slope > 0.0);
        let distances = leaning.map(|(side, reach)| (reach - side.normal.dot(target)) / side.slope);
        let distance = distances.fold(clearance.max(target.dot(self.forward) - deepest), f64::max);
        Framing { position: (target - self.forward * distance).into(), target: target.into() }
    }
}
