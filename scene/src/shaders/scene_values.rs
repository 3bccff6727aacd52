//! The values that a shader can bind by name.

use assets::model::Material;
use glam::{DAffine3, DMat4};

use crate::camera::{Camera, DepthOrder};
use crate::settings::SceneValue;

/// A camera as WebGPU has it: looking along -Z, with depths from 0 at the near plane to 1 at the far one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Matrices {
    inverse_view: DMat4,
    pub projection: DMat4,
}

/// What [named values](SceneValue) are taken from.
#[derive(Clone, Copy, Debug, Default)]
pub struct SceneValues<'a> {
    pub time: f64,
    /// Of the target that is drawn.
    pub size: [u32; 2],
    pub camera: Matrices,
    pub model: DAffine3,
    pub material: Option<&'a Material>,
}

impl Matrices {
    /// `size` is the picture's, and `far` the camera's [far plane](Camera::far_plane).
    pub fn of(camera: &Camera, size: [u32; 2], far: Option<f64>) -> Self {
        Self { inverse_view: camera.placement().into(), projection: camera.projection(size, far, DepthOrder::Standard) }
    }
}

impl SceneValues<'_> {
    /// A vector is the first column.
    pub(super) fn value(&self, value: SceneValue) -> DMat4 {
        let Matrices { inverse_view, projection } = self.camera;
        let vector = |values: [f64; 4]| DMat4 { x_axis: values.into(), ..DMat4::ZERO };
        let of_material = |factor: fn(&Material) -> [f64; 4]| vector(self.material.map(factor).unwrap_or_default());
        let [width, height] = self.size.map(f64::from);
        let model = DMat4::from(self.model);
        match value {
            SceneValue::Time => vector([self.time; 4]),
            SceneValue::Resolution => vector([width, height, width.recip(), height.recip()]),
            SceneValue::Eye => vector(inverse_view.w_axis.into()),
            SceneValue::View => inverse_view.inverse(),
            SceneValue::Projection => projection,
            SceneValue::ViewProjection => projection * inverse_view.inverse(),
            SceneValue::InverseView => inverse_view,
            SceneValue::InverseProjection => projection.inverse(),
            SceneValue::InverseViewProjection => inverse_view * projection.inverse(),
            SceneValue::Model => model,
            SceneValue::ModelViewProjection => projection * inverse_view.inverse() * model,
            SceneValue::NormalMatrix => {
                DMat4::from_mat3(self.model.matrix3.try_inverse().unwrap_or_default().transpose())
            }
            SceneValue::BaseColor => of_material(|material| material.base_color),
            SceneValue::Metallic => of_material(|material| [material.metallic; 4]),
            SceneValue::Roughness => of_material(|material| [material.roughness; 4]),
            SceneValue::Emissive => of_material(|material| {
                (glam::DVec3::from(material.emissive) * material.emissive_strength).extend(1.0).into()
            }),
        }
    }
}
