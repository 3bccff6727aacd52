//! Finding the point of a mesh triangle under a sample, and its attributes there.

use lanes::elementary::reciprocal;
use lanes::prelude::*;

use super::project::{corner_rows, project, transform_point};
use super::raster::SUBPIXELS;
use crate::records::{Draw, Primitive, Projection, Records};
use crate::texture::Footprint;

/// A point on a triangle, as the weights of its second and third corners.
#[derive(Clone, Copy, Value)]
pub struct Hit<F: Real> {
    /// The first row of each corner's vertex.
    pub rows: [Int<F>; 3],
    /// The weights, and their change per pixel.
    pub weights: Footprint<F>,
    /// The first set of texture coordinates.
    pub uv: Footprint<F>,
}

/// A [`Hit`], with what was read to find it.
#[derive(Clone, Copy)]
pub struct Located<F: Real> {
    /// The point.
    pub hit: Hit<F>,
    /// The corners, relative to the camera.
    pub corners: [Vec3<F>; 3],
    /// The mesh's normal there, of any length.
    pub mesh_normal: Vec3<F>,
    /// Whether the corners run clockwise on screen.
    pub clockwise: Mask<F>,
}

/// Finds the point of triangle `id` under the subpixel `at`.
#[kernel(exact)]
pub fn locate<F: Real>(
    records: &Records<'_, F::Memory>,
    projection: Projection<Uniform<F>>,
    primitive: Primitive<Uniform<F>>,
    draw: Draw<F>,
    id: Int<F>,
    at: Vec2<F>,
) -> Located<F> {
    locate_by(records, primitive, draw, id, |corners| {
        barycentrics(each(|corner| project(projection, corners[corner])), at)
    })
}

/// The point of triangle `id` that `weigh` picks from its corners. That also says whether they are seen clockwise.
#[kernel]
pub fn locate_by<F: Real>(
    records: &Records<'_, F::Memory>,
    primitive: Primitive<Uniform<F>>,
    draw: Draw<F>,
    id: Int<F>,
    weigh: impl FnOnce([Vec3<F>; 3]) -> (Footprint<F>, Mask<F>),
) -> Located<F> {
    let rows = corner_rows(records, primitive, id - draw.first_id);
    let (first, second) =
        (attribute(records, primitive, rows, Int::from(0)), attribute(records, primitive, rows, Int::from(1)));
    let corners: [Vec3<F>; 3] = each(|corner| transform_point(draw.transform, first[corner].xyz()));
    let (weights, clockwise) = weigh(corners);
    let uv = footprint(weights, each(|corner| vec2(first[corner].w, second[corner].w)));
    Located { hit: Hit { rows, weights, uv }, corners, mesh_normal: blend(weights.uv, second).xyz(), clockwise }
}

/// The row at `offset` in each corner's vertex.
#[kernel]
pub fn attribute<F: Real>(
    records: &Records<'_, F::Memory>,
    primitive: Primitive<Uniform<F>>,
    rows: [Int<F>; 3],
    offset: Int<Uniform<F>>,
) -> [Vec4<F>; 3] {
    let vertices = F::entry(records.rows, primitive.vertices);
    each(|corner| read(vertices, rows[corner] + Int::splat(offset)))
}

/// Olano and Greer 1997, "Triangle Scan Conversion using 2D Homogeneous Coordinates". It needs no division by w, so
/// it works for triangles that pass behind the eye.
#[kernel(named, exact)]
fn barycentrics<F: Real>(corners: [Vec4<F>; 3], at: Vec2<F>) -> (Footprint<F>, Mask<F>) {
    let offsets: [Vec2<F>; 3] = each(|corner| vec2(corners[corner].x, corners[corner].y) - at * corners[corner].w);
    // The area opposite each corner, and its change per subpixel in x and in y.
    let [a, b, c]: [Vec3<F>; 3] = each(|corner| {
        let (next, last) = ((corner + 1) % 3, (corner + 2) % 3);
        let change = offsets[next] * corners[last].w - offsets[last] * corners[next].w;
        vec3(offsets[next].cross(offsets[last]), change.y, -change.x)
    });
    let total = a + b + c;
    let (clockwise, magnitude) = (total.x.greater(0.0), reciprocal(total.x.abs()));
    let scale = clockwise.select(magnitude, -magnitude);
    // Snapping lets a sample lie just outside the triangle, which for a sliver is far outside in weights.
    let second = (b.x * scale).saturate();
    let uv = vec2(second, (c.x * scale).within(0.0, second.complement()));
    let per_pixel = scale * SUBPIXELS as f32;
    let (per_x, per_y) = ((vec2(b.y, c.y) - uv * total.y) * per_pixel, (vec2(b.z, c.z) - uv * total.z) * per_pixel);
    (Footprint { uv, per_x, per_y }, clockwise)
}

/// Interpolates the corners' values. Equal values come out unchanged.
#[kernel]
pub fn blend<F: Real>(weights: Vec2<F>, values: [Vec4<F>; 3]) -> Vec4<F> {
    values[0] + (values[1] - values[0]) * weights.x + (values[2] - values[0]) * weights.y
}

/// Interpolates the corners' texture coordinates.
#[kernel(exact)]
pub fn footprint<F: Real>(weights: Footprint<F>, uvs: [Vec2<F>; 3]) -> Footprint<F> {
    let (second, third) = (uvs[1] - uvs[0], uvs[2] - uvs[0]);
    Footprint {
        uv: uvs[0] + second * weights.uv.x + third * weights.uv.y,
        per_x: second * weights.per_x.x + third * weights.per_x.y,
        per_y: second * weights.per_y.x + third * weights.per_y.y,
    }
}
