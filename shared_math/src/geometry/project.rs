//! From a mesh's triangle to homogeneous subpixel coordinates.

use lanes::prelude::*;

use super::raster::{GUARD_BAND, SUBPIXELS};
use crate::records::{Draw, Primitive, Projection, Records, View};

/// How many planes bound what the rasterizer takes: the near plane and the guard band's four sides.
pub const CLIP_PLANES: usize = 5;

/// Applies an affine matrix, given by its rows, to a point.
#[kernel(exact)]
pub fn transform_point<F: Real>(rows: [Vec4<F>; 3], point: Vec3<F>) -> Vec3<F> {
    vec3(rows[0].at(point), rows[1].at(point), rows[2].at(point))
}

/// Projects a camera-relative point.
#[kernel(exact)]
pub fn project<F: Real>(projection: Projection<Uniform<F>>, point: Vec3<F>) -> Vec4<F> {
    let Projection { x, y, z, w } = projection;
    vec4(Vec4::splat(x).at(point), Vec4::splat(y).at(point), Vec4::splat(z).at(point), Vec4::splat(w).at(point))
}

/// The first row of each of a triangle's vertices.
#[kernel]
pub fn corner_rows<F: Real>(
    records: &Records<'_, F::Memory>,
    primitive: Primitive<Uniform<F>>,
    triangle: Int<F>,
) -> [Int<F>; 3] {
    let [a, b, c, _] = F::row(open::<F>(records.rows, primitive.triangles), triangle);
    [a, b, c]
}

/// The projected corners of one triangle of a draw.
#[kernel(named)]
pub fn project_triangle<F: Real>(
    records: &Records<'_, F::Memory>,
    projection: Projection<Uniform<F>>,
    draw: Draw<Uniform<F>>,
    triangle: Int<F>,
) -> [Vec4<F>; 3] {
    let primitive: Primitive<Uniform<F>> = records.get::<F, _>(draw.primitive);
    let rows = corner_rows(records, primitive, triangle);
    let vertices = open::<F>(records.rows, primitive.vertices);
    let transform = each(|row| Vec4::splat(draw.transform[row]));
    each(|corner| project(projection, transform_point(transform, read(vertices, rows[corner]))))
}

/// How far inside each clip plane a point is; negative outside.
#[kernel(exact)]
pub fn clip_distances<F: Real>(centre: Vec2<Uniform<F>>, point: Vec4<F>) -> [F; CLIP_PLANES] {
    let offset = vec2(point.x, point.y) - Vec2::splat(centre) * point.w;
    let guard_band = point.w * GUARD_BAND as f32;
    [point.w - point.z, guard_band + offset.x, guard_band - offset.x, guard_band + offset.y, guard_band - offset.y]
}

/// Where a triangle lies relative to the clip planes.
#[derive(Clone, Copy, Value)]
pub struct ClipStatus<F: Real> {
    /// Inside every clip plane, so it can be snapped as it is.
    pub whole: Mask<F>,
    /// Crosses a clip plane, and may be seen.
    pub crossing: Mask<F>,
}

/// Sorts triangles into whole ones, ones to clip, and the rest, which cannot be seen.
#[kernel(named, exact)]
pub fn clip_status<F: Real>(view: View<Uniform<F>>, corners: [Vec4<F>; 3]) -> ClipStatus<F> {
    let [a, b, c]: [F; 3] = each(|corner| {
        let [near, left, right, top, bottom] = clip_distances(view.centre, corners[corner]);
        near.at_most(left).at_most(right).at_most(top).at_most(bottom)
    });
    let whole = a.at_most(b).at_most(c).greater_eq(0.0);
    let crossing = when(!whole, Mask::from(false), || !outside_view(view, corners));
    ClipStatus { whole, crossing }
}

/// Whether all the points are beyond the near plane or beyond one side of the view's pixels.
#[kernel(exact)]
pub fn outside_view<F: Real, const N: usize>(view: View<Uniform<F>>, points: [Vec4<F>; N]) -> Mask<F> {
    let sides = [view.pixels.left - 1, view.pixels.right + 2, view.pixels.top - 1, view.pixels.bottom + 2];
    let [left, right, top, bottom]: [F; 4] = each(|side| F::splat((sides[side] * SUBPIXELS).to_real()));
    let mut outside = [Mask::from(true); CLIP_PLANES];
    for &Vec4 { x, y, z, w } in &points {
        let beyond = [w.less(z), x.less(left * w), x.greater(right * w), y.less(top * w), y.greater(bottom * w)];
        outside = each(|plane| outside[plane] & beyond[plane]);
    }
    outside[0] | outside[1] | outside[2] | outside[3] | outside[4]
}

/// The unit vector from a point to the eye.
#[kernel]
pub fn to_eye<F: Real>(records: &Records<'_, F::Memory>, position: Vec3<F>) -> Vec3<F> {
    let camera = records.camera::<F>();
    -when_uniform(camera.perspective, Vec3::splat(camera.forward), || position.normalized())
}
