//! Moving a camera around its target.

use assets::model::FieldOfView;
use glam::{DQuat, DVec2, DVec3};
use scene::camera::Viewpoint;

use crate::Override;

/// It stays this many radians from looking straight up or down, where it would flip.
const POLE: f64 = 0.01;

pub struct Orbit(pub Viewpoint);

impl Orbit {
    /// Unit vectors to the right and upwards.
    fn axes(&self) -> [DVec3; 2] {
        let back = (self.0.position - self.0.target).normalize();
        let right = DVec3::Y.cross(back).normalize_or(DVec3::X);
        [right, back.cross(right)]
    }

    /// `drag` is in heights of the picture, each of which is half a turn.
    pub fn turn(&mut self, drag: DVec2) {
        let offset = self.0.position - self.0.target;
        let angles = drag * std::f64::consts::PI;
        let tilt = offset.angle_between(DVec3::Y);
        let pitch = (tilt - angles.y).clamp(POLE, std::f64::consts::PI - POLE) - tilt;
        let rotation = DQuat::from_rotation_y(-angles.x) * DQuat::from_axis_angle(self.axes()[0], pitch);
        self.0.position = self.0.target + rotation * offset;
    }

    /// What lies at the target's depth follows the pointer.
    pub fn pan(&mut self, drag: DVec2) {
        let height = match self.0.field_of_view {
            FieldOfView::Angle(angle) => 2.0 * libm::tan(angle / 2.0) * self.0.position.distance(self.0.target),
            FieldOfView::Height(height) => height,
        };
        let [right, up] = self.axes();
        let shift = (up * drag.y - right * drag.x) * height;
        self.0.position += shift;
        self.0.target += shift;
    }

    pub fn zoom(&mut self, notches: f64) {
        let factor = libm::pow(0.88, notches);
        match &mut self.0.field_of_view {
            FieldOfView::Height(height) => *height *= factor,
            FieldOfView::Angle(_) => self.0.position = self.0.target.lerp(self.0.position, factor),
        }
    }

    pub fn keys(&self) -> Vec<Override> {
        let Viewpoint { position, target, field_of_view, has_intrinsics } = self.0;
        let lens = match field_of_view {
            FieldOfView::Angle(angle) => Override::new("camera.fov", angle.to_degrees() as f32),
            FieldOfView::Height(height) => Override::new("camera.height", height as f32),
        };
        let up = if self.axes()[1].y.abs() < 1e-6 { self.axes()[1] } else { DVec3::Y };
        let [position, target, up] = [("position", position), ("target", target), ("up", up)]
            .map(|(key, vector)| Override::new(&format!("camera.{key}"), vector.as_vec3()));
        [position, target, up].into_iter().chain((!has_intrinsics).then_some(lens)).collect()
    }
}
