//! A scene's camera, and the bounds of what it can see.

use assets::error::Fault;
use glam::Vec3;

use super::Scene;
use crate::camera::{Camera, CameraMatrices, Viewpoint};
use crate::serials::serial;
use crate::settings::Framing;

impl Scene {
    /// The camera that draws, however it was chosen.
    pub fn camera(&self) -> CameraMatrices {
        let camera = &self.camera;
        let far = camera.far_plane(|| self.contents.bounds());
        CameraMatrices {
            view: glam::DMat4::from(camera.placement().inverse()).as_mat4(),
            projection: camera.projection(self.size(), far, camera.depth_order.unwrap_or_default()).as_mat4(),
        }
    }

    /// Draws through this camera, until [`set`](Self::set) is given a key of `[camera]`.
    pub fn set_camera(&mut self, camera: CameraMatrices) -> Result<(), Fault> {
        self.camera = Camera::of_matrices(camera)?;
        self.contents.revision = serial();
        Ok(())
    }

    /// The least and the greatest corner of a box around all that is not hidden, if there is anything.
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        let bounds = Some(self.contents.bounds()).filter(|bounds| !bounds.is_empty())?;
        Some([bounds.min.as_vec3(), bounds.max.as_vec3()])
    }

    /// The camera, as keys that would put it there.
    #[doc(hidden)]
    pub fn viewpoint(&self) -> Viewpoint {
        let camera = &self.camera;
        let given = self.settings.camera.position.map(|_| self.settings.camera.target.unwrap_or_default());
        let middle = Some(self.contents.bounds()).filter(|bounds| !bounds.is_empty()).map(|bounds| bounds.centre());
        let subject = camera.framing.map(|framing| framing.target.into()).or(given).or(middle).unwrap_or_default();
        let distance = Some((subject - camera.position).dot(camera.forward)).filter(|&it| it > 0.0).unwrap_or(1.0);
        Viewpoint {
            position: camera.position,
            target: camera.position + camera.forward * distance,
            field_of_view: camera.field_of_view,
            has_intrinsics: self.settings.camera.intrinsics.is_some(),
        }
    }

    /// Where the camera was put, if it was fitted to the scene.
    pub fn framing(&self) -> Option<Framing> {
        self.camera.framing
    }

    /// Whether its camera was fitted to other contents or another shape of picture, and now leaves something out.
    #[doc(hidden)]
    pub fn is_cropped(&self) -> bool {
        self.camera.framing.is_some() && !self.camera.holds(&self.contents, self.size())
    }
}
