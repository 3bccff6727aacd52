//! Axis-aligned boxes.

use glam::{DAffine3, DVec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    pub fn is_empty(self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn centre(self) -> DVec3 {
        (self.min + self.max) * 0.5
    }

    pub fn radius(self) -> f64 {
        self.min.distance(self.max) * 0.5
    }

    /// The greatest magnitude of any coordinate in it.
    pub fn extent(self) -> f64 {
        self.min.abs().max(self.max.abs()).max_element()
    }

    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|corner| {
            DVec3::select([0, 1, 2].map(|axis| corner >> axis & 1 == 1).into(), self.max, self.min)
        })
    }

    pub fn transformed(self, transform: &DAffine3) -> Self {
        if self.is_empty() {
            return self;
        }
        let centre = transform.transform_point3(self.centre());
        let reach = transform.matrix3.abs() * (self.max - self.centre());
        Self { min: centre - reach, max: centre + reach }
    }

    /// The least and the greatest dot product of a point in the box with `axis`.
    pub fn along(self, axis: DVec3) -> (f64, f64) {
        let centre = self.centre().dot(axis);
        let reach = (self.max - self.centre()).dot(axis.abs());
        (centre - reach, centre + reach)
    }
}
