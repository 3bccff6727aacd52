//! Where a surface's shadow rays start.

use lanes::prelude::*;

use crate::geometry::Geometry;
use crate::geometry::hit::{Corners, Hit, clearance, position};
use crate::geometry::raster::SUBPIXELS;

/// A triangle at this cosine to a light, or more, keeps its shadow where it is.
const CLEAR_OF_TERMINATOR: f32 = 0.2;

/// The part of a triangle that one pixel sees.
#[derive(Clone, Copy, Value)]
pub struct Patch<F: Real> {
    centre: Vec3<F>,
    /// The steps to the right and downwards.
    per_pixel: [Vec3<F>; 2],
    clearance: F,
    /// From the triangle up to the curved surface that its vertex normals stand for.
    bulge: Vec3<F>,
}

/// Hanika 2021, "Hacking the Shadow Terminator": the bulge is the mean step up to each vertex's tangent plane.
#[kernel(stage)]
pub fn patch_at<F: Real>(geometry: &Geometry<'_, F::Memory>, active: Mask<F>, hit: Hit<F>, side: Vec3<F>) -> Patch<F> {
    let draw = geometry.draw(hit.triangle);
    for_each_distinct(active, draw.primitive, Patch::zeroed(), |row, _| {
        let corners = Corners::read(&geometry.records, geometry.records.get::<F, _>(row), draw, hit.triangle);
        let point = position(corners.positions, hit.barycentrics.uv);
        let cofactors = Vec3::cofactors(each(|row| draw.transform[row].xyz()));
        let steps = each(|corner| {
            let normal = corners.normals[corner].xyz().transformed(cofactors).normalized_or(side);
            let normal = normal.dot(side).less(0.0).select(-normal, normal);
            normal * (corners.positions[corner] - point).dot(normal).at_least(0.0)
        });
        let [a, b, c] = corners.positions;
        let per_pixel: [Vec3<F>; 2] = each(|axis| {
            let step = [hit.barycentrics.per_x, hit.barycentrics.per_y][axis];
            (b - a) * step.x + (c - a) * step.y
        });
        // Snapping shows a little of a floor beyond a wall's foot. A step towards the eye crosses no wall the other way.
        let longest = per_pixel[0].dot(per_pixel[0]).at_least(per_pixel[1].dot(per_pixel[1])).sqrt();
        let centre =
            point + hit.to_eye * (longest * hit.to_eye.dot(side).greater(0.0).then_real(1.0 / SUBPIXELS as f32));
        Patch {
            centre,
            per_pixel,
            clearance: clearance(corners.positions),
            bulge: position(steps, hit.barycentrics.uv),
        }
    })
}

/// How much of its bulge a point is lifted by. Without that, a smooth mesh's own triangles would cut its light off in steps.
#[kernel]
fn terminator_weight<F: Real>(side: Vec3<F>, to_light: Vec3<F>) -> F {
    ((F::from(CLEAR_OF_TERMINATOR) - side.dot(to_light)) * (2.0 / CLEAR_OF_TERMINATOR)).saturate()
}

/// The step from a hit to where its shadow is looked up. `side` is the triangle's normal, towards the light's side.
#[kernel]
pub fn terminator_lift<F: Real>(
    geometry: &Geometry<'_, F::Memory>,
    active: Mask<F>,
    hit: Hit<F>,
    side: Vec3<F>,
    to_light: Vec3<F>,
) -> Vec3<F> {
    let weight = terminator_weight(side, to_light);
    let is_lifted = active & weight.greater(0.0);
    when(is_lifted, Vec3::all(0.0), || patch_at(geometry, is_lifted, hit, side).bulge * weight)
}

impl<F: Real> Patch<F> {
    /// The origin of a ray that starts so many pixels from the hit.
    #[kernel]
    pub fn origin(self, offset: Vec2<F>, side: Vec3<F>, to_light: Vec3<F>) -> Vec3<F> {
        self.centre
            + self.per_pixel[0] * offset.x
            + self.per_pixel[1] * offset.y
            + side * self.clearance
            + self.bulge * terminator_weight(side, to_light)
    }
}
