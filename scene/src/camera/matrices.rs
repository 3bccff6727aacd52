//! A camera as a view matrix and a projection matrix, in WebGPU's conventions.

use assets::error::{Fault, invalid};
use assets::model::FieldOfView;
use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4, Mat4};

use super::{Camera, DepthOrder, Film};

/// A camera as wgpu has it: right-handed, looking along -Z with +Y up, and with depths from 0 to 1 or from 1 to 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraMatrices {
    /// From the world to the camera. It only turns and moves.
    pub view: Mat4,
    /// Perspective or orthographic. It may be off-axis, and a perspective one need have no far plane.
    pub projection: Mat4,
}

impl CameraMatrices {
    /// A pinhole camera with the intrinsics `[fx, fy, cx, cy]`, in pixels from the top left corner of a picture of this
    /// size. It sees all that is beyond `near`.
    ///
    /// OpenCV counts from the first pixel's centre, so add 0.5 to its `cx` and `cy`. It looks along +Z with +Y down, so its
    /// extrinsics `e` give the view `Mat4::from_scale(vec3(1.0, -1.0, -1.0)) * e`.
    pub fn pinhole(view: Mat4, intrinsics: [f32; 4], size: [u32; 2], near: f32) -> Self {
        let (film, field_of_view) = Film::of_intrinsics(intrinsics.map(f64::from), size);
        let camera = Camera { film, field_of_view, near: near.into(), ..Camera::AT_ORIGIN };
        Self { view, projection: camera.projection(size, None, DepthOrder::Standard).as_mat4() }
    }
}

impl Camera {
    const AT_ORIGIN: Self = Self {
        position: DVec3::ZERO,
        right: DVec3::X,
        up: DVec3::Y,
        forward: DVec3::NEG_Z,
        field_of_view: FieldOfView::Height(1.0),
        film: Film { aspect: None, shift: DVec2::ZERO },
        near: 0.0,
        far: None,
        framing: None,
        depth_order: None,
        setback: 0.0,
    };

    /// From its own space to the world.
    pub fn placement(&self) -> DAffine3 {
        DAffine3::from_cols(self.right, self.up, -self.forward, self.position)
    }

    /// Its projection for a picture of this size, with its [far plane](Self::far_plane).
    pub fn projection(&self, size: [u32; 2], far: Option<f64>, order: DepthOrder) -> DMat4 {
        let near = self.near;
        let (scale, w) = match far {
            Some(far) if !self.is_perspective() => (1.0 / (near - far), DVec4::W),
            _ => (far.map_or(-1.0, |far| far / (near - far)), -DVec4::Z),
        };
        let z = DVec4::new(0.0, 0.0, 1.0, near) * scale;
        let half_size = self.half_size(1.0, size);
        let [x, y] = [0, 1].map(|axis| DVec4::AXES[axis] / half_size[axis] + w * self.film.shift[axis]);
        DMat4::from_cols(x, y, if order == DepthOrder::Reversed { w - z } else { z }, w).transpose()
    }

    pub(crate) fn of_matrices(CameraMatrices { view, projection }: CameraMatrices) -> Result<Self, Fault> {
        let lens = Self::of_projection(projection.as_dmat4())?;
        let placement = DAffine3::from_mat4(view.as_dmat4()).inverse();
        let axes = placement.matrix3;
        let is_rigid = (axes.transpose() * axes).abs_diff_eq(DMat3::IDENTITY, 1e-3) && axes.determinant() > 0.0;
        if !is_rigid || !placement.is_finite() || !view.row(3).abs_diff_eq(glam::Vec4::W, 1e-5) {
            return Err(invalid!("a view matrix must only turn and move: it cannot scale, mirror or project"));
        }
        let forward = -axes.z_axis.normalize();
        let right = forward.cross(axes.y_axis).normalize();
        // An orthographic view may start behind its origin, where no depth can be.
        let behind = lens.near.min(0.0);
        Ok(Self {
            position: placement.translation + forward * behind,
            right,
            up: right.cross(forward),
            forward,
            setback: -behind,
            near: lens.near - behind,
            far: lens.far.map(|far| far - behind),
            ..lens
        })
    }

    fn of_projection(projection: DMat4) -> Result<Self, Fault> {
        let refusal = |cause| invalid!("a projection matrix must {cause}");
        let last = projection.row(3);
        let is_perspective = last.z != 0.0;
        let scale = if is_perspective { -last.z } else { last.w };
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| projection.row(row) / scale);
        if !(scale > 0.0 && x.x > 0.0 && y.y > 0.0 && projection.is_finite()) {
            return Err(refusal("be finite and right-handed, with +X to the right and +Y up"));
        }
        let unused = if is_perspective { [x.w, y.w, w.w] } else { [x.z, y.z, w.z] };
        if [x.y, y.x, z.x, z.y, w.x, w.y].iter().chain(&unused).any(|entry| entry.abs() > 1e-6) {
            return Err(refusal("be plainly perspective or orthographic, without skew or an oblique near plane"));
        }
        // The distances at which the depth is 0 and 1. Rounding may put an infinite one behind the eye.
        let [first, second] = [0.0, 1.0].map(|depth| match is_perspective {
            true => Some(z.w / (depth + z.z)).filter(|&distance| distance > 0.0).unwrap_or(f64::INFINITY),
            false => (z.w - depth) / z.z,
        });
        let (near, far) = (first.min(second), first.max(second));
        if !(near.is_finite() && near < far && (is_perspective || far.is_finite())) {
            return Err(refusal("have a near plane, and depths from 0 to 1 or from 1 to 0"));
        }
        let (field_of_view, shift) = match is_perspective {
            true => (FieldOfView::Angle(2.0 * libm::atan(y.y.recip())), -DVec2::new(x.z, y.z)),
            false => (FieldOfView::Height(2.0 / y.y), DVec2::new(x.w, y.w)),
        };
        Ok(Self {
            field_of_view,
            film: Film { aspect: Some(y.y / x.x), shift },
            near,
            far: Some(far).filter(|far| far.is_finite()),
            depth_order: Some(if first < second { DepthOrder::Standard } else { DepthOrder::Reversed }),
            ..Self::AT_ORIGIN
        })
    }
}
