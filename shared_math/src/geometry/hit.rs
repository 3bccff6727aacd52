//! The point of a triangle that a sample or a ray sees, and the attributes there.

use lanes::elementary::reciprocal;
use lanes::prelude::*;

use super::Geometry;
use super::bvh::RayHit;
use super::project::{corner_rows, project, to_eye, transform_point};
use super::raster::SUBPIXELS;
use crate::records::{Draw, Primitive, Projection, Records};
use crate::texture::Footprint;

/// A point of a triangle, and the side from which it is seen.
#[derive(Clone, Copy, Value)]
pub struct Hit<F: Real> {
    /// The triangle's id.
    pub triangle: Int<F>,
    /// The barycentrics of its second and third corners, with their screen-space derivatives.
    pub barycentrics: Footprint<F>,
    /// Whether its corners are seen clockwise.
    pub is_clockwise: Mask<F>,
    /// The unit vector to the camera, or back along the ray.
    pub to_eye: Vec3<F>,
    /// Whether it lies at the centre of a pixel, as a fragment does that has all its samples.
    pub is_centred: Mask<F>,
}

/// A [`Hit`] as the rasterizer knows it. Finding the rest needs the triangle's corners, which its material reads anyway.
#[derive(Clone, Copy, Value)]
pub struct RasterHit<F: Real> {
    /// The triangle's id.
    pub triangle: Int<F>,
    /// The sample's position on screen, in subpixels.
    pub subpixel: Vec2<F>,
}

/// A full [`Hit`], or a [`RasterHit`] that can be completed into one.
pub trait Locate<F: Real>: Value<F> {
    /// The triangle's id.
    fn triangle(self) -> Int<F>;
    /// The whole hit, given the triangle's camera-relative corners.
    fn on(self, records: &Records<'_, F::Memory>, corners: [Vec3<F>; 3]) -> Hit<F>;
}

impl<F: Real> Locate<F> for Hit<F> {
    #[kernel]
    fn triangle(self) -> Int<F> {
        self.triangle
    }

    #[kernel]
    fn on(self, _: &Records<'_, F::Memory>, _: [Vec3<F>; 3]) -> Self {
        self
    }
}

impl<F: Real> Locate<F> for RasterHit<F> {
    #[kernel]
    fn triangle(self) -> Int<F> {
        self.triangle
    }

    #[kernel]
    fn on(self, records: &Records<'_, F::Memory>, corners: [Vec3<F>; 3]) -> Hit<F> {
        self.in_view(records, records.camera::<F>().projection, corners)
    }
}

impl<F: Real> RasterHit<F> {
    /// Like [`Locate::on`], for a subpixel of any view, such as a shadow map.
    #[kernel]
    pub fn in_view(
        self,
        records: &Records<'_, F::Memory>,
        projection: Projection<Uniform<F>>,
        corners: [Vec3<F>; 3],
    ) -> Hit<F> {
        let (barycentrics, is_clockwise) =
            barycentrics(each(|corner| project(projection, corners[corner])), self.subpixel);
        let half = SUBPIXELS as f32 / 2.0;
        let off_centre = self.subpixel.map(|axis| axis - (axis * (0.5 / half)).floor() * (2.0 * half) - half);
        Hit {
            triangle: self.triangle,
            barycentrics,
            is_clockwise,
            to_eye: to_eye(records, position(corners, barycentrics.uv)),
            is_centred: off_centre.dot(off_centre).less(0.01),
        }
    }
}

/// The first two rows of a triangle's vertices, which every evaluation of a material reads.
#[derive(Clone, Copy)]
pub struct Corners<F: Real> {
    /// The first row of each vertex.
    pub rows: [Int<F>; 3],
    /// Relative to the camera.
    pub positions: [Vec3<F>; 3],
    /// In the mesh's space, of any length.
    pub normals: [Vec4<F>; 3],
    /// The first set of texture coordinates.
    pub uvs: [Vec2<F>; 3],
}

impl<F: Real> Corners<F> {
    /// Reads the corners of a triangle of `draw`, an instance of `primitive`.
    #[kernel(exact)]
    pub fn read(
        records: &Records<'_, F::Memory>,
        primitive: Primitive<Uniform<F>>,
        draw: Draw<F>,
        triangle: Int<F>,
    ) -> Self {
        let rows = corner_rows(records, primitive, triangle - draw.first_id);
        let vertices = open::<F>(records.rows, primitive.vertices);
        let vertices: [[Vec4<F>; 2]; 3] = each(|corner| read(vertices, rows[corner]));
        Self {
            rows,
            positions: each(|corner| transform_point(draw.transform, vertices[corner][0].xyz())),
            normals: each(|corner| vertices[corner][1]),
            uvs: each(|corner| vec2(vertices[corner][0].w, vertices[corner][1].w)),
        }
    }
}

/// Interpolates three positions by the barycentrics of the second and the third.
#[kernel]
pub fn position<F: Real>([a, b, c]: [Vec3<F>; 3], weights: Vec2<F>) -> Vec3<F> {
    a + (b - a) * weights.x + (c - a) * weights.y
}

/// The row at `offset` in each corner's vertex.
#[kernel]
pub fn attribute<F: Real>(
    records: &Records<'_, F::Memory>,
    primitive: Primitive<Uniform<F>>,
    rows: [Int<F>; 3],
    offset: Int<Uniform<F>>,
) -> [Vec4<F>; 3] {
    let vertices = open::<F>(records.rows, primitive.vertices);
    each(|corner| read(vertices, rows[corner] + Int::splat(offset)))
}

/// Olano and Greer 1997, "Triangle Scan Conversion using 2D Homogeneous Coordinates". It needs no division by w, so
/// it works for triangles that pass behind the eye.
#[kernel(named, exact)]
fn barycentrics<F: Real>(corners: [Vec4<F>; 3], at: Vec2<F>) -> (Footprint<F>, Mask<F>) {
    let offsets: [Vec2<F>; 3] = each(|corner| vec2(corners[corner].x, corners[corner].y) - at * corners[corner].w);
    // The area opposite each corner, and its change per subpixel in x and in y.
    let [a, b, c]: [Vec3<F>; 3] = each(|corner| {
        let next = (corner + 1) % 3;
        let last = (corner + 2) % 3;
        let change = offsets[next] * corners[last].w - offsets[last] * corners[next].w;
        vec3(offsets[next].cross(offsets[last]), change.y, -change.x)
    });
    let total = a + b + c;
    let clockwise = total.x.greater(0.0);
    let magnitude = reciprocal(total.x.abs());
    let scale = clockwise.select(magnitude, -magnitude);
    // After snapping a sample may lie just outside the triangle, which on a sliver gives barycentrics far outside 0..1.
    let second = (b.x * scale).saturate();
    let uv = vec2(second, (c.x * scale).within(0.0, second.complement()));
    let per_pixel = scale * SUBPIXELS as f32;
    let per_x = (vec2(b.y, c.y) - uv * total.y) * per_pixel;
    let per_y = (vec2(b.z, c.z) - uv * total.z) * per_pixel;
    (Footprint { uv, per_x, per_y }, clockwise)
}

/// Interpolates the corners' values. Equal values come out unchanged.
#[kernel]
pub fn interpolate<F: Real>(weights: Vec2<F>, values: [Vec4<F>; 3]) -> Vec4<F> {
    values[0] + (values[1] - values[0]) * weights.x + (values[2] - values[0]) * weights.y
}

/// Interpolates the corners' texture coordinates, with their screen-space derivatives.
#[kernel(exact)]
pub fn footprint<F: Real>(weights: Footprint<F>, uvs: [Vec2<F>; 3]) -> Footprint<F> {
    let second = uvs[1] - uvs[0];
    let third = uvs[2] - uvs[0];
    Footprint {
        uv: uvs[0] + second * weights.uv.x + third * weights.uv.y,
        per_x: second * weights.per_x.x + third * weights.per_x.y,
        per_y: second * weights.per_y.x + third * weights.per_y.y,
    }
}

/// How far off a triangle a ray must start. Its points, and a ray's distance to it, are off by less.
#[kernel]
pub fn clearance<F: Real>(corners: [Vec3<F>; 3]) -> F {
    let [a, b, c]: [F; 3] = each(|corner| corners[corner].map(|axis| axis.abs()).greatest());
    vec3(a, b, c).greatest() * (1.0 / (1 << 20) as f32)
}

/// The hit of a ray that is `width` wide where it hits a triangle. Textures are filtered over that width. Also
/// returns the triangle's [`clearance`].
#[kernel(stage)]
pub fn hit_of_ray<F: Real>(
    geometry: &Geometry<'_, F::Memory>,
    active: Mask<F>,
    found: RayHit<F>,
    direction: Vec3<F>,
    width: F,
) -> (Hit<F>, F) {
    let draw = geometry.draw(found.id);
    for_each_distinct(active, draw.primitive, Value::zeroed(), |row, _| {
        let [a, b, c] = Corners::read(&geometry.records, geometry.records.get::<F, _>(row), draw, found.id).positions;
        let edges = [b - a, c - a];
        let [second, third]: [F; 2] = each(|edge| width / edges[edge].dot(edges[edge]).at_least(1e-30).sqrt());
        let zero = F::from(0.0);
        let hit = Hit {
            triangle: found.id,
            barycentrics: Footprint { uv: found.weights, per_x: vec2(second, zero), per_y: vec2(zero, third) },
            is_clockwise: edges[0].cross(edges[1]).dot(direction).greater(0.0),
            to_eye: -direction,
            is_centred: false.into(),
        };
        (hit, clearance([a, b, c]))
    })
}
