//! The view: where the camera stands, and how it projects.

mod choice;
mod fit;
mod matrices;

use assets::bounds::Bounds;
use assets::model::FieldOfView;
use glam::{DVec2, DVec3};

use crate::settings::Framing;

pub use choice::{Choices, ModelCamera, preferred_aspect};
pub use fit::{DEFAULT_AZIMUTH, Subject};
pub use matrices::CameraMatrices;

/// A camera as the keys of `[camera]` give it.
#[derive(Clone, Copy, Debug)]
pub struct Viewpoint {
    /// Where it stands.
    pub position: DVec3,
    /// What it looks at.
    pub target: DVec3,
    /// How much it sees.
    pub field_of_view: FieldOfView,
    /// Whether `intrinsics` decide that.
    pub has_intrinsics: bool,
}

#[derive(Clone, Debug)]
pub struct Camera {
    pub position: DVec3,
    pub right: DVec3,
    pub up: DVec3,
    pub forward: DVec3,
    pub field_of_view: FieldOfView,
    pub film: Film,
    pub near: f64,
    /// As it was given: see [`Camera::far_plane`].
    far: Option<f64>,
    /// Set if it was fitted to the scene.
    pub framing: Option<Framing>,
    /// Set if it was given as matrices.
    pub depth_order: Option<DepthOrder>,
    /// How far it stands behind the eye of its view matrix, to see what an orthographic one has behind it.
    pub setback: f64,
}

/// How the picture lies in the view. By default it is centred, with square pixels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Film {
    /// The view's width over its height, if that is not the picture's.
    aspect: Option<f64>,
    /// Where the view axis meets the picture: from -1 to 1, rightwards and upwards.
    shift: DVec2,
}

/// Which way a projection matrix's depths run, from the near plane to the far one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DepthOrder {
    /// From 0 to 1.
    #[default]
    Standard,
    /// From 1 to 0.
    Reversed,
}

impl Film {
    /// That of a pinhole camera's `[fx, fy, cx, cy]` in a picture of this size, with its field of view.
    fn of_intrinsics([fx, fy, cx, cy]: [f64; 4], size: [u32; 2]) -> (Self, FieldOfView) {
        let middle = DVec2::from(size.map(f64::from)) / 2.0;
        let slopes = middle / DVec2::new(fx, fy);
        let shift = DVec2::new(cx - middle.x, middle.y - cy) / middle;
        (Self { aspect: Some(slopes.x / slopes.y), shift }, FieldOfView::Angle(2.0 * libm::atan(slopes.y)))
    }

    fn aspect(self, [width, height]: [u32; 2]) -> f64 {
        self.aspect.unwrap_or(f64::from(width) / f64::from(height))
    }
}

impl Camera {
    pub fn is_perspective(&self) -> bool {
        matches!(self.field_of_view, FieldOfView::Angle(_))
    }

    /// The depth of the far plane. An orthographic view needs one, so by default that lies just beyond `bounds`.
    pub fn far_plane(&self, bounds: impl FnOnce() -> Bounds) -> Option<f64> {
        let (FieldOfView::Height(height), None) = (self.field_of_view, self.far) else { return self.far };
        let farthest = Some(bounds()).filter(|bounds| !bounds.is_empty()).map_or(0.0, |bounds| self.depths(bounds).1);
        Some(farthest.max(self.near) * 1.01 + height * 0.01)
    }

    /// Half the height of the view at a depth.
    pub fn half_height(&self, depth: f64) -> f64 {
        match self.field_of_view {
            FieldOfView::Angle(angle) => libm::tan(angle / 2.0) * depth,
            FieldOfView::Height(height) => height / 2.0,
        }
    }

    /// Half its width and height there, for a picture of this size.
    pub fn half_size(&self, depth: f64, size: [u32; 2]) -> DVec2 {
        DVec2::new(self.film.aspect(size), 1.0) * self.half_height(depth)
    }

    /// How far the view's farthest corner is from its axis, at a depth.
    pub fn reach(&self, depth: f64, size: [u32; 2]) -> f64 {
        (self.half_size(depth, size) * (self.film.shift.abs() + 1.0)).length()
    }

    /// The width and height of a pixel, at a depth of 1 in perspective.
    pub fn pixel_size(&self, size: [u32; 2]) -> DVec2 {
        2.0 * self.half_size(1.0, size) / DVec2::from(size.map(f64::from))
    }

    /// Where the view axis meets a grid of so many cells over the picture, from its top left corner.
    pub fn principal_point(&self, cells: [u32; 2]) -> DVec2 {
        (self.film.shift * DVec2::new(1.0, -1.0) + 1.0) * DVec2::from(cells.map(f64::from)) / 2.0
    }

    /// Where a point in front of it is seen: from -1 to 1 within the picture, rightwards and upwards.
    pub fn project(&self, point: DVec3, size: [u32; 2]) -> DVec2 {
        let offset = point - self.position;
        let across = DVec2::new(offset.dot(self.right), offset.dot(self.up));
        across / self.half_size(offset.dot(self.forward), size) + self.film.shift
    }

    /// The point at a depth that is seen at a place in the picture, in pixels from its top left corner.
    pub fn unproject(&self, place: DVec2, depth: f64, size: [u32; 2]) -> DVec3 {
        let scale = if self.is_perspective() { depth } else { 1.0 };
        let across = (place - self.principal_point(size)) * self.pixel_size(size) * scale;
        self.position + self.right * across.x - self.up * across.y + self.forward * depth
    }

    /// The least and greatest view depth of a box.
    pub fn depths(&self, bounds: Bounds) -> (f64, f64) {
        let (near, far) = bounds.along(self.forward);
        let own = self.position.dot(self.forward);
        (near - own, far - own)
    }
}
