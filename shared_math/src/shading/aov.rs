//! A pixel's arbitrary output variables (AOVs): data about the one surface that its centre sees.

use lanes::prelude::*;

use super::fragment::centroid;
use crate::geometry::hit::RasterHit;
use crate::material::Materials;
use crate::material::surface::position_and_normal;
use crate::records::{DepthProjection, NO_TRIANGLE};

/// One pixel's AOVs. All but the depth are 0 where nothing is.
#[derive(Clone, Copy, Value)]
pub struct Aov<F: Real> {
    /// The distance along the view axis, under a [`DepthProjection`].
    pub depth: F,
    /// One more than the index of its draw.
    pub id: Int<F>,
    /// The unit normal for shading, in the world.
    pub normal: Vec3<F>,
}

/// The AOVs of a pixel whose centre sees this triangle.
#[kernel]
pub fn aov_at<F: Real>(
    materials: &Materials<'_, F::Memory>,
    projection: DepthProjection<Uniform<F>>,
    triangle: Int<F>,
    [x, y]: [Int<F>; 2],
) -> Aov<F> {
    let is_surface = !triangle.equals(NO_TRIANGLE);
    let empty = Aov { depth: F::splat(projection.background), ..Aov::zeroed() };
    when(is_surface, empty, || {
        let hit = RasterHit { triangle: triangle.at_least(0), subpixel: centroid::<F, 1>(x, y, 1.into()) };
        let [position, normal] = position_and_normal(materials, is_surface, hit);
        let distance = position.dot(Vec3::splat(materials.records.camera::<F>().forward));
        Aov { depth: projection.depth_at(distance), id: materials.geometry.draw_index(hit.triangle) + 1, normal }
    })
}
