//! Snapping, triangle setup, edge functions and depth.
//!
//! Bit budget: corners lie within ±2^16 subpixels of the guard band's centre, so an edge's steps need 18 bits. An
//! edge function saturates at ±2^30 where it is first evaluated, and stepping up to 64 pixels from there in both
//! directions adds at most 2^28, which neither overflows nor changes a saturated sign.

use lanes::elementary::reciprocal;
use lanes::prelude::*;

use super::Geometry;
use crate::records::{DrawFlags, NO_TRIANGLE, Rect, View};

/// Subpixels in a pixel. Vulkan promises no more.
pub const SUBPIXELS: i32 = 16;
/// The width of the GPU's viewport in pixels, the most that WebGPU promises.
pub const VIEWPORT: i32 = 8192;
/// How far corners may lie from the centre, in subpixels. It leaves room in the viewport for sample offsets.
pub const GUARD_BAND: i32 = (VIEWPORT / 2 - 2) * SUBPIXELS;

/// The sample positions within a pixel, in subpixels: Direct3D's standard patterns.
pub const fn sample_offsets(count: usize) -> &'static [[i32; 2]] {
    match count {
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        #[rustfmt::skip]
        16 => &[
            [9, 9], [7, 5], [5, 10], [12, 7], [3, 6], [10, 13], [13, 11], [11, 3],
            [6, 14], [8, 1], [4, 2], [2, 12], [0, 8], [15, 4], [14, 15], [1, 0],
        ],
        _ => &[[8, 8]],
    }
}

/// A corner on the subpixel grid.
#[derive(Clone, Copy, Value)]
#[allow(missing_docs, reason = "the coordinates explain themselves")]
pub struct Corner<F: Real> {
    pub x: Int<F>,
    pub y: Int<F>,
    pub depth: F,
}

/// Depth as a function of position.
#[derive(Clone, Copy, Value)]
pub struct DepthPlane<F: Real> {
    /// The triangle's farthest corner, from which reversed depth loses the least precision.
    pub anchor: Corner<F>,
    /// The change per subpixel.
    pub slope: Vec2<F>,
    /// The depth of its nearest corner. Depth is clamped to this, since rounding in a sliver's slope could overshoot.
    pub nearest: F,
}

/// A triangle ready to be rasterized. Its corners run clockwise on screen, from the plane's anchor.
#[derive(Clone, Copy, Value)]
pub struct Triangle<F: Real> {
    /// Its depth, and its first corner.
    pub plane: DepthPlane<F>,
    /// The x and y of the other two corners.
    pub others: [[Int<F>; 2]; 2],
    /// The id of the mesh triangle that it is, or is a piece of.
    pub id: Int<F>,
    /// Whether its samples must pass the alpha test to enter a visibility buffer.
    pub masked: Mask<F>,
}

/// An edge function: linear, and not negative on the triangle's side of the edge.
#[derive(Clone, Copy, Value)]
pub struct Edge<F: Real> {
    /// Its value at some origin.
    pub value: Int<F>,
    /// Its change per subpixel to the right.
    pub per_x: Int<F>,
    /// Its change per subpixel downwards.
    pub per_y: Int<F>,
}

/// Divides by w and rounds to the grid.
#[kernel(named, exact)]
pub fn snap<F: Real>(centre: Vec2<Uniform<F>>, point: Vec4<F>) -> Corner<F> {
    let scale = reciprocal(point.w);
    let centre = Vec2::<F>::splat(centre);
    let pairs = [(point.x, centre.x), (point.y, centre.y)];
    let [x, y] = each(|axis| {
        let (value, centre) = pairs[axis];
        (value * scale + 0.5).floor().within(centre - GUARD_BAND as f32, centre + GUARD_BAND as f32).to_int_unclamped()
    });
    Corner { x, y, depth: point.z * scale }
}

/// a·d − b·c in full as a float, and exactly as an integer that saturates at ±2^30.
#[kernel(exact)]
pub(crate) fn wide_cross<F: Real>(a: Int<F>, b: Int<F>, c: Int<F>, d: Int<F>) -> (F, Int<F>) {
    // The wrapped integer is right whenever it fits, and the float, within 2^12, says whether it does.
    let estimate = a.to_real() * d.to_real() - b.to_real() * c.to_real();
    let fits = estimate.abs().less((1 << 30) as f32);
    let wrapped = a * d - b * c;
    fits.select((wrapped.to_real(), wrapped), (estimate, estimate.to_int()))
}

/// The pixels of the view that have a sample within the corners' bounds. It may be empty.
#[kernel]
pub fn pixel_bounds<F: Real>(view: View<Uniform<F>>, corners: [[Int<F>; 2]; 3]) -> Rect<F> {
    let [a, b, c] = corners;
    let [low, high] = view.sample_range;
    let shift = SUBPIXELS.ilog2();
    let first: [Int<F>; 2] =
        each(|axis| (a[axis].at_most(b[axis]).at_most(c[axis]) - Int::splat(high) + (SUBPIXELS - 1)) >> shift);
    let last: [Int<F>; 2] = each(|axis| (a[axis].at_least(b[axis]).at_least(c[axis]) - Int::splat(low)) >> shift);
    Rect {
        left: first[0].at_least(Int::splat(view.pixels.left)),
        top: first[1].at_least(Int::splat(view.pixels.top)),
        right: last[0].at_most(Int::splat(view.pixels.right)),
        bottom: last[1].at_most(Int::splat(view.pixels.bottom)),
    }
}

/// A snapped triangle's area and bounds, and whether it survives culling.
#[derive(Clone, Copy, Value)]
pub struct TriangleExtent<F: Real> {
    /// Whether it faces the right way and may cover a sample.
    pub visible: Mask<F>,
    /// Twice its area in subpixels, positive if it runs clockwise on screen.
    pub area: F,
    /// See [`pixel_bounds`].
    pub pixels: Rect<F>,
}

/// Measures a snapped triangle of a draw with these flags.
#[kernel(named, exact)]
pub fn measure_triangle<F: Real>(
    view: View<Uniform<F>>,
    flags: Flags<Uniform<F>, DrawFlags>,
    corners: [Corner<F>; 3],
) -> TriangleExtent<F> {
    let [a, b, c] = corners;
    let (area, _) = wide_cross(b.x - a.x, b.y - a.y, c.x - a.x, c.y - a.y);
    let frontness = when_uniform(!flags.has(DrawFlags::MIRRORED), area, || -area);
    let frontness = either(
        view.is_inverted,
        || -frontness,
        || when_uniform(view.shadow | flags.has(DrawFlags::DOUBLE_SIDED), frontness, || area.abs()),
    );
    let pixels = pixel_bounds(view, [[a.x, a.y], [b.x, b.y], [c.x, c.y]]);
    let visible = frontness.greater(0.0) & pixels.left.less_eq(pixels.right) & pixels.top.less_eq(pixels.bottom);
    TriangleExtent { visible, area, pixels }
}

/// Sets up a snapped triangle whose [`TriangleExtent::area`] is not zero.
#[kernel(named, exact)]
pub fn set_up_triangle<F: Real>(
    flags: Flags<Uniform<F>, DrawFlags>,
    corners: [Corner<F>; 3],
    area: F,
    id: Int<F>,
) -> Triangle<F> {
    let [a, b, c] = corners;
    let (b, c) = area.greater(0.0).select((b, c), (c, b));
    let turned = b.depth.less(a.depth).select([b, c, a], [a, b, c]);
    let [a, b, c] = c.depth.less(turned[0].depth).select([c, a, b], turned);
    let to_b = vec3((b.x - a.x).to_real(), (b.y - a.y).to_real(), b.depth - a.depth);
    let to_c = vec3((c.x - a.x).to_real(), (c.y - a.y).to_real(), c.depth - a.depth);
    let slope = vec2(to_b.z * to_c.y - to_c.z * to_b.y, to_c.z * to_b.x - to_b.z * to_c.x) * reciprocal(area.abs());
    let masked = Flags::<F, _>::splat(flags).has(DrawFlags::MASKED | DrawFlags::BLENDED);
    Triangle {
        plane: DepthPlane { anchor: a, slope, nearest: b.depth.at_least(c.depth).at_most(1.0) },
        others: [[b.x, b.y], [c.x, c.y]],
        id,
        masked,
    }
}

/// The depth at a subpixel.
#[kernel(named, exact)]
pub fn depth_at<F: Real>(plane: DepthPlane<F>, x: Int<F>, y: Int<F>) -> F {
    let offset = vec2((x - plane.anchor.x).to_real(), (y - plane.anchor.y).to_real());
    (plane.anchor.depth + plane.slope.dot(offset)).at_most(plane.nearest)
}

impl<F: Real> DepthPlane<F> {
    /// The same plane in every lane.
    #[kernel]
    pub fn splat(plane: DepthPlane<Uniform<F>>) -> Self {
        let Corner { x, y, depth } = plane.anchor;
        Self {
            anchor: Corner { x: Int::splat(x), y: Int::splat(y), depth: F::splat(depth) },
            slope: Vec2::splat(plane.slope),
            nearest: F::splat(plane.nearest),
        }
    }
}

impl<F: Real> Triangle<F> {
    /// The x and y of each corner.
    #[kernel]
    pub fn corners(self) -> [[Int<F>; 2]; 3] {
        [[self.plane.anchor.x, self.plane.anchor.y], self.others[0], self.others[1]]
    }
}

/// The edge functions of clockwise corners, from the subpixel (`x`, `y`). A sample on an edge belongs to the triangle
/// whose top or left edge it is.
#[kernel(named)]
pub fn edges_from<F: Real>(corners: [[Int<F>; 2]; 3], x: Int<F>, y: Int<F>) -> [Edge<F>; 3] {
    each(|edge| {
        let [from_x, from_y] = corners[edge];
        let [to_x, to_y] = corners[(edge + 1) % 3];
        let across = to_x - from_x;
        let down = to_y - from_y;
        let top_or_left = down.less(0) | (down.equals(0) & across.greater(0));
        let (_, value) = wide_cross(across, down, x - from_x, y - from_y);
        Edge { value: value - (!top_or_left).then_int(1), per_x: from_y - to_y, per_y: across }
    })
}

/// Whether a triangle may touch the square of `side` pixels, at most 64, whose first pixel is (`x`, `y`).
#[kernel]
pub fn touches_square<F: Real>(corners: [[Int<F>; 2]; 3], x: Int<F>, y: Int<F>, side: i32) -> Mask<F> {
    let edges = edges_from(corners, x * SUBPIXELS, y * SUBPIXELS);
    inside(each(|edge| edges[edge].value + edges[edge].rise(side)))
}

impl<F: Real> Edge<F> {
    /// The most by which it exceeds its value at the first subpixel, in a square of `side` pixels.
    #[kernel]
    pub fn rise(self, side: i32) -> Int<F> {
        (self.per_x.at_least(0) + self.per_y.at_least(0)) * (side * SUBPIXELS - 1)
    }

    /// Its value this many subpixels from the origin.
    #[kernel]
    pub fn at(self, x: impl Into<Int<F>>, y: impl Into<Int<F>>) -> Int<F> {
        self.value + self.per_x * x + self.per_y * y
    }
}

/// Whether three edge values are all on the inside.
#[kernel]
pub fn inside<F: Real>(values: [Int<F>; 3]) -> Mask<F> {
    (values[0] | values[1] | values[2]).greater(-1)
}

/// A sample of the visibility buffer, or a candidate for one.
#[derive(Clone, Copy, Value)]
pub struct Sample<F: Real> {
    /// Greater is nearer.
    pub depth: F,
    /// The triangle, or [`NO_TRIANGLE`].
    pub id: Int<F>,
}

/// The depth test in the `covered` lanes. Ties go to the later in draw order, as they do in a hardware rasterizer, so
/// the order of testing does not matter.
#[kernel]
pub fn passes_depth_test<F: Real>(
    geometry: &Geometry<'_, F::Memory>,
    covered: Mask<F>,
    candidate: Sample<F>,
    holder: Sample<F>,
) -> Mask<F> {
    let passes = covered & candidate.depth.greater_eq(holder.depth);
    let is_tied = passes & candidate.depth.less_eq(holder.depth);
    when(is_tied, passes, || is_drawn_later(geometry, candidate.id, holder.id))
}

/// Compares draw order. Ids follow it only within a draw, since a new object reuses the first free slot and the first
/// free range of ids that is long enough.
#[kernel(stage)]
fn is_drawn_later<F: Real>(geometry: &Geometry<'_, F::Memory>, id: Int<F>, other: Int<F>) -> Mask<F> {
    let draw = geometry.draw_index(id);
    let other_draw = geometry.draw_index(other.at_least(0));
    other.equals(NO_TRIANGLE) | draw.equals(other_draw).select(id.greater(other), draw.greater(other_draw))
}

impl<F: Real> Sample<F> {
    /// Whether it hides the other. Ties go to the greater id.
    #[kernel]
    pub fn in_front_of(self, other: Self) -> Mask<F> {
        self.depth.greater(other.depth) | (self.depth.greater_eq(other.depth) & self.id.greater(other.id))
    }
}
