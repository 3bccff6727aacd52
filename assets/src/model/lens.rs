//! What a camera sees.

use crate::error::{Fault, invalid};

#[derive(Clone, Copy, Debug)]
pub enum FieldOfView {
    /// A perspective view's vertical angle, in radians.
    Angle(f64),
    /// An orthographic view's height.
    Height(f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Lens {
    pub field_of_view: FieldOfView,
    pub near: Option<f64>,
    pub far: Option<f64>,
}

impl Lens {
    /// Refuses a model's camera that could show nothing.
    pub fn checked(self) -> Result<Self, Fault> {
        let near = self.near.unwrap_or_default();
        let is_sound = match self.field_of_view {
            FieldOfView::Angle(angle) => (1e-6..179.9_f64.to_radians()).contains(&angle) && near > 0.0,
            FieldOfView::Height(height) => height > 0.0 && near >= 0.0,
        };
        match (is_sound, self.far) {
            (false, _) => Err(invalid!("its `yfov`, `ymag` or `znear` is missing or out of range")),
            (_, Some(far)) if far <= near => Err(invalid!("its `zfar` is not beyond its `znear`")),
            _ => Ok(self),
        }
    }
}
