//! Clipping to the near plane and the guard band (Sutherland and Hodgman 1974). A driver would snap the new
//! vertices in its own way, so it is never left to one.

use lanes::elementary::reciprocal;
use lanes::prelude::*;

use super::project::{CLIP_PLANES, clip_distances};
use super::raster::{Corner, TriangleExtent, measure_triangle, snap};
use crate::records::{DrawFlags, View};

/// Each plane adds at most one corner to a convex polygon.
pub const MOST_CORNERS: i32 = 3 + CLIP_PLANES as i32;

/// Clips a triangle, triangulates the result as a fan, and folds `visit` over the snapped pieces. `visit` must ignore
/// those whose extent is not `visible`.
#[kernel]
pub fn fold_pieces<F: Real, V: Value<F>>(
    view: View<Uniform<F>>,
    flags: Flags<Uniform<F>, DrawFlags>,
    corners: [Vec4<F>; 3],
    state: V,
    mut visit: impl FnMut(V, [Corner<F>; 3], TriangleExtent<F>) -> V,
) -> V {
    let polygon = Polygon::clipped(view.centre, corners);
    let more = |(last, _): (Int<F>, V)| last.less(polygon.count);
    let (_, state) = repeat_while((Int::from(2), state), more, |(last, state), active| {
        let fan = [Int::from(0), last - 1, last];
        let piece = each(|corner| snap(view.centre, polygon.corner(fan[corner])));
        let extent = measure_triangle(view, flags, piece);
        (last + 1, visit(state, piece, TriangleExtent { visible: extent.visible & active, ..extent }))
    });
    state
}

/// A convex polygon in homogeneous coordinates.
pub(crate) struct Polygon<F: Real> {
    /// Room for two polygons, which take turns as the input and the output of a plane.
    words: Local<F, { 2 * 4 * MOST_CORNERS as usize }>,
    /// How many corners it has.
    pub count: Int<F>,
}

impl<F: Real> Polygon<F> {
    /// What is left of a triangle inside every clip plane.
    #[kernel(exact)]
    pub fn clipped(centre: Vec2<Uniform<F>>, corners: [Vec4<F>; 3]) -> Self {
        let mut polygon = Self { words: Local::default(), count: Int::from(3) };
        for (slot, &corner) in corners.iter().enumerate() {
            polygon.set(Mask::from(true), Int::from(slot as i32), corner);
        }
        polygon.count = repeat(Int::from(CLIP_PLANES as i32), polygon.count, |plane, count| {
            polygon.cut(centre, Int::splat(plane), count)
        });
        polygon
    }

    /// One of its corners.
    #[kernel]
    pub fn corner(&self, index: Int<F>) -> Vec4<F> {
        self.get(index + (CLIP_PLANES % 2) as i32 * MOST_CORNERS)
    }

    /// Clips the polygon's `count` corners against one plane, and returns the new count.
    #[kernel]
    fn cut(&mut self, centre: Vec2<Uniform<F>>, plane: Int<F>, count: Int<F>) -> Int<F> {
        let input = (plane & 1) * MOST_CORNERS;
        let output = Int::from(MOST_CORNERS) - input;
        let start = (Int::from(0), Int::from(0));
        let (_, kept) = repeat_while(
            start,
            |(index, _)| index.less(count),
            |(index, kept): (Int<F>, Int<F>), active| {
                let from = self.get(input + index);
                let to = self.get(input + (index + 1).less(count).then_int(index + 1));
                let from_distance = distance(centre, plane, from);
                let to_distance = distance(centre, plane, to);
                let from_inside = from_distance.greater_eq(0.0);
                let to_inside = to_distance.greater_eq(0.0);
                // Rounding can make a sliver concave, and it would then gain more corners than there is room for.
                let keeps = active & from_inside & kept.less(MOST_CORNERS);
                self.set(keeps, output + kept, from);
                let kept = kept + keeps.then_int(1);
                let crosses = active & from_inside.select(!to_inside, to_inside) & kept.less(MOST_CORNERS);
                let ends = [(from, from_distance), (to, to_distance)];
                self.set(crosses, output + kept, crossing(from_inside.select(ends, [ends[1], ends[0]])));
                (index + 1, kept + crosses.then_int(1))
            },
        );
        kept
    }

    #[kernel]
    fn get(&self, slot: Int<F>) -> Vec4<F> {
        let [x, y, z, w] = each(|axis| self.words.get(slot * 4 + axis as i32).as_real_bits());
        vec4(x, y, z, w)
    }

    #[kernel]
    fn set(&mut self, mask: Mask<F>, slot: Int<F>, point: Vec4<F>) {
        for (axis, value) in point.to_array().iter().enumerate() {
            self.words.set(mask, slot * 4 + axis as i32, value.bits());
        }
    }
}

#[kernel]
fn distance<F: Real>(centre: Vec2<Uniform<F>>, plane: Int<F>, point: Vec4<F>) -> F {
    let distances = clip_distances(centre, point);
    let mut chosen = distances[0];
    for (index, &distance) in distances.iter().enumerate() {
        chosen = plane.equals(index as i32).select(distance, chosen);
    }
    chosen
}

/// Where an edge meets the plane. The inner end comes first, so both triangles of an edge get the same point.
#[kernel]
fn crossing<F: Real>([(inner, inner_distance), (outer, outer_distance)]: [(Vec4<F>, F); 2]) -> Vec4<F> {
    let point = inner.mix(outer, inner_distance * reciprocal(inner_distance - outer_distance));
    // The rounding of a very long edge must not leave the point behind the eye.
    point.xyz().extend(point.w.at_least(point.z))
}
