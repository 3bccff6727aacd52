//! Triangle setup: clipping, snapping and culling.
//!
//! Corners snap to 1/256 pixel, as on desktop GPUs. The guard band keeps them within ±2^24 of that, for which
//! [`edges_from`] still has the right sign. A clipped triangle stays one record, with the corners of its polygon.

use lanes::prelude::*;

use crate::geometry::clip::{MOST_CORNERS, Polygon};
use crate::geometry::project::clip_distances;
use crate::geometry::raster::{GUARD_BAND, edges_from, inside, wide_cross};
use crate::records::{Records, Rect};

const SUBPIXEL_BITS: u32 = 8;
const SUBPIXELS: i32 = 1 << SUBPIXEL_BITS;

/// A run of the triangles of one draw, counted through all its instances.
#[derive(Clone, Copy, Value)]
pub struct TriangleRun<F: Real> {
    /// The first of the run.
    pub first: Int<F>,
    /// How many it has.
    pub count: Int<F>,
    /// How many triangles an instance has, and how many vertices.
    pub per_instance: [Int<F>; 2],
    /// A row for each triangle, with `index_scale` times the index of each of its vertices.
    pub indices: BufferHandle<F>,
    /// See `indices`.
    pub index_scale: Int<F>,
    /// The shaded vertices of the whole pass.
    pub vertices: BufferHandle<F>,
    /// Which of those is the draw's first.
    pub first_vertex: Int<F>,
    /// Rows in a shaded vertex.
    pub vertex_rows: Int<F>,
    /// The row of the draw's block of bindings.
    pub block: Int<F>,
    /// The targets' width and height.
    pub size: Vec2<F>,
    /// Whether a triangle that runs clockwise on screen faces the front.
    pub is_front_clockwise: Mask<F>,
    /// Whether front faces are left out, and whether back faces are.
    pub culls: [Mask<F>; 2],
}

/// A triangle that is ready to be drawn. [`MOST_CORNERS`] snapped corners follow it, two to a row.
#[derive(Clone, Copy, Value)]
pub struct PassTriangle<F: Real> {
    /// The pixels that it may cover.
    pub bounds: Rect<F>,
    /// How many corners it has once it is clipped.
    pub corners: Int<F>,
    /// Whether those run clockwise on screen.
    pub is_clockwise: Mask<F>,
    /// Whether it faces the front.
    pub is_front: Mask<F>,
    /// Its index in its instance.
    pub primitive: Int<F>,
    /// The first row of each of its shaded vertices.
    pub vertices: [Int<F>; 3],
    /// The row of its draw's block of bindings.
    pub block: Int<F>,
    /// Linear functions of (x, y, 1), in pixels from the corner of its bounds. The second and the third, over the first,
    /// are the perspective-correct barycentrics of those vertices.
    pub planes: [Vec3<F>; 3],
    /// Its vertices' clip z.
    pub z: [F; 3],
    /// Their clip w.
    pub w: [F; 3],
}

/// The rows of a [`PassTriangle`] with its corners.
pub const TRIANGLE_ROWS: i32 = PassTriangle::<f32>::ROWS + MOST_CORNERS / 2;

/// Sets up triangle `index` of the [`TriangleRun`] at `row`, into `target`.
#[kernel]
pub fn set_up<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, target: Target<'_, F>, index: Int<F>) {
    let run: TriangleRun<Uniform<F>> = records.get::<F, _>(row);
    let active = index.less(Int::splat(run.count));
    let (primitive, vertices) = assemble(records, run, active.then_int(index));
    let clip: [Vec4<F>; 3] = each(|corner| read(open::<F>(records.rows, run.vertices), vertices[corner]));
    let points = each(|corner| in_pixels(Vec2::splat(run.size), clip[corner]));
    let first_word = index * (4 * TRIANGLE_ROWS);
    let outline = Outline { target, active, first_word: first_word + 4 * PassTriangle::<F>::ROWS };
    let shape = outline.trace(points);

    let last = Vec2::<F>::splat(run.size) - Vec2::all(1.0);
    let bounds = pixel_bounds(shape.extent, last.x.to_int(), last.y.to_int());
    let corner = [bounds.left << SUBPIXEL_BITS, bounds.top << SUBPIXEL_BITS];
    let (planes, area) = barycentric_planes(points, shape.is_whole, corner);
    let is_clockwise = area.greater(0.0);
    let [is_front_clockwise, culls_front, culls_back]: [Mask<F>; 3] = each(|which| {
        Int::<F>::splat([run.is_front_clockwise, run.culls[0], run.culls[1]][which].then_int(1)).equals(1)
    });
    let is_front = is_clockwise.select(is_front_clockwise, !is_front_clockwise);
    let is_drawn = (is_clockwise | area.less(0.0))
        & !is_front.select(culls_front, culls_back)
        & shape.corners.greater(2)
        & bounds.left.less_eq(bounds.right)
        & bounds.top.less_eq(bounds.bottom);
    let triangle = PassTriangle {
        bounds: is_drawn.select(bounds, Rect::empty()),
        corners: shape.corners,
        is_clockwise,
        is_front,
        primitive,
        vertices,
        block: Int::splat(run.block),
        planes,
        z: each(|corner| clip[corner].z),
        w: each(|corner| clip[corner].w),
    };
    write(target, active, first_word, triangle);
}

/// A triangle's index in its instance, and the first row of each of its shaded vertices.
#[kernel]
fn assemble<F: Real>(
    records: &Records<'_, F::Memory>,
    run: TriangleRun<Uniform<F>>,
    index: Int<F>,
) -> (Int<F>, [Int<F>; 3]) {
    let [triangles, vertices]: [Int<F>; 2] = each(|which| Int::splat(run.per_instance[which]));
    let number = Int::splat(run.first) + index;
    let instance = number.unsigned_quotient(triangles);
    let primitive = number - instance * triangles;
    let indices = F::row(open::<F>(records.rows, run.indices), primitive);
    let first = Int::splat(run.first_vertex) + instance * vertices;
    let scale = Int::splat(run.index_scale);
    (primitive, each(|corner| (first + indices[corner].unsigned_quotient(scale)) * Int::splat(run.vertex_rows)))
}

/// From WebGPU's clip space to homogeneous pixels, with the reversed z that [`clip_distances`] takes.
#[kernel(exact)]
fn in_pixels<F: Real>(size: Vec2<F>, clip: Vec4<F>) -> Vec4<F> {
    vec4((clip.x + clip.w) * (size.x * 0.5), (clip.w - clip.y) * (size.y * 0.5), clip.w - clip.z, clip.w)
}

#[kernel(named)]
fn snapped<F: Real>(point: Vec4<F>) -> [Int<F>; 2] {
    const FARTHEST: f32 = (GUARD_BAND * SUBPIXELS) as f32;
    let at = [point.x, point.y];
    each(|axis| (at[axis] / point.w * SUBPIXELS as f32 + 0.5).floor().to_int_within(-FARTHEST, FARTHEST))
}

/// What is known of a triangle once its corners are written.
#[derive(Clone, Copy, Value)]
struct Shape<F: Real> {
    /// Whether it needed no clipping.
    is_whole: Mask<F>,
    corners: Int<F>,
    /// In subpixels.
    extent: Rect<F>,
}

/// Where a triangle's corners go.
struct Outline<'a, F: Real> {
    target: Target<'a, F>,
    active: Mask<F>,
    first_word: Int<F>,
}

impl<F: Real> Outline<'_, F> {
    /// Clips a triangle if it must, and writes its corners. One that is not finite gets none.
    #[kernel]
    fn trace(&self, points: [Vec4<F>; 3]) -> Shape<F> {
        let mut is_finite = Mask::from(true);
        let mut is_whole = Mask::from(true);
        for &point in &points {
            let sum = point.x.abs() + point.y.abs() + point.z.abs() + point.w.abs();
            is_finite = is_finite & sum.bits().unsigned_less(f32::INFINITY.to_bits() as i32);
            is_whole = is_whole & point.w.greater(0.0);
            for distance in clip_distances(Vec2::all(0.0), point) {
                is_whole = is_whole & distance.greater_eq(0.0);
            }
        }
        let mut shape = Shape { is_whole, corners: 0.into(), extent: Rect::empty() };
        for &point in &points {
            shape = self.add(is_whole & is_finite, shape, point);
        }
        when(is_finite & !is_whole, shape, || {
            let polygon = Polygon::clipped(Vec2::all(0.0), points);
            let more = |shape: Shape<F>| is_finite & !is_whole & shape.corners.less(polygon.count);
            repeat_while(shape, more, |shape, lanes| self.add(lanes, shape, polygon.corner(shape.corners)))
        })
    }

    #[kernel]
    fn add(&self, lanes: Mask<F>, shape: Shape<F>, point: Vec4<F>) -> Shape<F> {
        let [x, y] = snapped(point);
        write(self.target, self.active & lanes, self.first_word + shape.corners * 2, [x, y]);
        let extent = shape.extent.union(Rect { left: x, top: y, right: x, bottom: y });
        lanes.select(Shape { corners: shape.corners + 1, extent, ..shape }, shape)
    }
}

/// The pixels, up to the last column and row, whose centres lie within an extent in subpixels.
#[kernel]
fn pixel_bounds<F: Real>(extent: Rect<F>, last_column: Int<F>, last_row: Int<F>) -> Rect<F> {
    Rect {
        left: ((extent.left + (SUBPIXELS / 2 - 1)) >> SUBPIXEL_BITS).at_least(0),
        top: ((extent.top + (SUBPIXELS / 2 - 1)) >> SUBPIXEL_BITS).at_least(0),
        right: ((extent.right - SUBPIXELS / 2) >> SUBPIXEL_BITS).at_most(last_column),
        bottom: ((extent.bottom - SUBPIXELS / 2) >> SUBPIXEL_BITS).at_most(last_row),
    }
}

/// [`PassTriangle::planes`] from the subpixel `origin`, and a number that is positive if the triangle runs clockwise:
/// Olano and Greer 1997. A whole triangle is interpolated between its snapped corners, as it is covered.
#[kernel(named)]
fn barycentric_planes<F: Real>(points: [Vec4<F>; 3], is_whole: Mask<F>, origin: [Int<F>; 2]) -> ([Vec3<F>; 3], F) {
    let corners: [[Int<F>; 2]; 3] = each(|corner| snapped(points[corner]));
    let [a, b, c]: [Vec3<F>; 3] = each(|corner| {
        let Vec4 { x, y, w, .. } = points[corner];
        let [x, y] = each(|axis| {
            let on_grid = (corners[corner][axis] - origin[axis]).to_real() * (1.0 / SUBPIXELS as f32) * w;
            is_whole.select(on_grid, [x, y][axis] - (origin[axis] >> SUBPIXEL_BITS).to_real() * w)
        });
        vec3(x, y, w)
    });
    let [second, third] = [c.cross(a), a.cross(b)];
    let [[ax, ay], [bx, by], [cx, cy]] = corners;
    let (snapped_area, _) = wide_cross(bx - ax, by - ay, cx - ax, cy - ay);
    ([b.cross(c) + second + third, second, third], is_whole.select(snapped_area, third.dot(c)))
}

/// Whether the triangle at `row` of `triangles` covers the centre of a pixel. Its polygon is tested as a fan, since
/// snapping may have dented it.
#[kernel]
pub fn covers<F: Real>(
    triangles: Buffer<'_, F>,
    row: Int<Uniform<F>>,
    triangle: PassTriangle<Uniform<F>>,
    [x, y]: [Int<F>; 2],
) -> Mask<F> {
    let [x, y]: [Int<F>; 2] = each(|axis| ([x, y][axis] << SUBPIXEL_BITS) + SUBPIXELS / 2);
    repeat(triangle.corners - 2, Mask::from(false), |piece, is_covered| {
        let fan = triangle.is_clockwise.select([0.into(), piece + 1, piece + 2], [0.into(), piece + 2, piece + 1]);
        let corners = each(|corner| {
            let place: Int<Uniform<F>> = fan[corner];
            let pair: [[Int<Uniform<F>>; 2]; 2] =
                read_uniform::<F, _>(triangles, row + PassTriangle::<F>::ROWS + (place >> 1));
            let chosen = place.has(1).select(pair[1], pair[0]);
            [Int::splat(chosen[0]), Int::splat(chosen[1])]
        });
        let edges = edges_from(corners, x, y);
        is_covered | inside(each(|edge| edges[edge].value))
    })
}
