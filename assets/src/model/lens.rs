//! What a camera sees.

use crate::error::{Fault, invalid};

#[derive(Clone, Copy, Debug)]
pub enum FieldOfView {
    /// A perspective view's vertical angle, in radians.
    Angle(f64),
    /// An orthographic view's height.
    Height(f64),
}

impl FieldOfView {
    /// One that shows `factor` times the height at every depth.
    pub fn widened(self, factor: f64) -> Self {
        match self {
            Self::Angle(angle) => Self::Angle(2.0 * libm::atan(libm::tan(angle / 2.0) * factor)),
            Self::Height(height) => Self::Height(height * factor),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Lens {
    pub field_of_view: FieldOfView,
    /// The width over the height of what it must show, if it asks for a shape.
    pub aspect: Option<f64>,
    pub near: Option<f64>,
    pub far: Option<f64>,
}

impl Lens {
    /// Refuses a model's camera that could show nothing.
    pub fn checked(self) -> Result<Self, Fault> {
        let near = self.near.unwrap_or(f64::MIN_POSITIVE);
        let is_sound = match self.field_of_view {
            FieldOfView::Angle(angle) => (1e-6..179.9_f64.to_radians()).contains(&angle) && near > 0.0,
            FieldOfView::Height(height) => height > 0.0 && near >= 0.0,
        };
        match (is_sound, self.far) {
            (false, _) => Err(invalid!("its `yfov`, `ymag` or `znear` is missing or out of range")),
            (_, Some(far)) if far <= near => Err(invalid!("its `zfar` is not beyond its `znear`")),
            _ => Ok(Self { aspect: self.aspect.filter(|aspect| aspect.is_normal() && *aspect > 0.0), ..self }),
        }
    }
}
