//! Where a surface's shadow rays start.

use lanes::prelude::*;

use crate::geometry::Geometry;
use crate::geometry::hit::{Corners, Hit, clearance, position};
use crate::texture::Footprint;

/// A triangle at this cosine to a light, or more, keeps its shadow where it is.
const CLEAR_OF_TERMINATOR: f32 = 0.2;

/// The part of a triangle that one pixel sees.
#[derive(Clone, Copy, Value)]
pub struct Patch<F: Real> {
    corners: [Vec3<F>; 3],
    barycentrics: Footprint<F>,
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
        Patch {
            corners: corners.positions,
            barycentrics: hit.barycentrics,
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
    [side, to_light]: [Vec3<F>; 2],
) -> Vec3<F> {
    let weight = terminator_weight(side, to_light);
    let is_lifted = active & weight.greater(0.0);
    when(is_lifted, Vec3::all(0.0), || patch_at(geometry, is_lifted, hit, side).bulge * weight)
}

impl<F: Real> Patch<F> {
    /// The origin of ray `index`. Each four make a rotated grid over the pixel, which antialiases the shadow. They stay on
    /// the triangle, so that none starts beyond a wall.
    #[kernel]
    pub fn origin(self, index: Int<Uniform<F>>, [side, to_light]: [Vec3<F>; 2]) -> Vec3<F> {
        let across = (index & 3).to_real() * 0.25 - 0.375;
        let down = (((index & 1) << 1) + 1 - (index >> 1 & 1)).to_real() * 0.25 - 0.375;
        let Footprint { uv, per_x, per_y } = self.barycentrics;
        let step = per_x * F::splat(across) + per_y * F::splat(down);
        let is_inside = (uv + step).x.at_most((uv + step).y).greater(0.0) & (uv + step).dot(Vec2::all(1.0)).less(1.0);
        position(self.corners, is_inside.select(uv + step, uv))
            + side * clearance(self.corners)
            + self.bulge * terminator_weight(side, to_light)
    }
}
