//! Ray traversal of a two-level BVH: one over the draws (TLAS), and one over each mesh's triangles (BLAS).
//!
//! A BVH's first row holds the row where its [`BvhNode`]s end. The nodes follow in depth-first order, each with a skip
//! link to take on a miss, so traversal needs no stack. Triangles are tested in world space, with the same vertices
//! that are rasterized. The test is watertight: two triangles compute the same value for a shared edge.

use lanes::elementary::reciprocal;
use lanes::prelude::*;

use super::Geometry;
use super::project::{corner_rows, transform_point};
use super::raster::Sample;
use crate::records::{Draw, DrawFlags, NO_TRIANGLE, Primitive};
use crate::sampling::axes_about;

/// A box in a BVH.
#[derive(Clone, Copy, Value)]
pub struct BvhNode<F: Real> {
    /// Its minimum corner.
    pub low: Vec3<F>,
    /// The skip link: the first row after its subtree.
    pub skip: Int<F>,
    /// Its maximum corner.
    pub high: Vec3<F>,
    /// For a leaf, the index of its triangle or the row of its [`BvhInstance`]; else negative.
    pub item: Int<F>,
}

/// A draw that rays can hit. These follow the nodes of the top-level BVH.
#[derive(Clone, Copy, Value)]
pub struct BvhInstance<F: Real> {
    /// Rows of the matrix from the camera-relative world to the mesh.
    pub to_mesh: [Vec4<F>; 3],
    /// The row of its [`Draw`].
    pub draw: Int<F>,
    /// The handle of its mesh's BVH.
    pub bvh: BufferHandle<F>,
    /// See [`RayFlags`].
    pub flags: Flags<F, RayFlags>,
}

bitflags::bitflags! {
    /// What an instance is to rays.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct RayFlags: i32 {
        /// Rays from the camera hit it.
        const CAMERA = 1;
        /// So do rays from surfaces.
        const INDIRECT = 1 << 1;
        /// So do shadow rays to punctual lights.
        const SHADOW = 1 << 2;
        /// No light passes straight through it.
        const OPAQUE = 1 << 3;
        /// It bounds a volume, so every ray hits its back faces.
        const VOLUME = 1 << 4;
    }
}

/// Which hits count for a ray.
#[derive(Clone, Copy, Value)]
pub struct RayFilter<F: Real> {
    /// It hits the instances that have any of these.
    pub sees: Flags<F, RayFlags>,
    /// Whether it hits back faces that are not double-sided.
    pub both_sides: Mask<F>,
    /// Exactly at the start of its span it hits triangles with lower ids than this, so it can pass coplanar ones in turn.
    pub below_id: Int<F>,
    /// Whether any opaque hit ends the search. Such a hit has a negative distance.
    pub is_shadow: Mask<F>,
}

impl<F: Real> RayFilter<F> {
    /// The filter of a ray that has passed nothing yet.
    #[kernel]
    pub fn new(sees: Flags<F, RayFlags>, both_sides: Mask<F>) -> Self {
        Self { sees, both_sides, below_id: 0.into(), is_shadow: false.into() }
    }
}

/// A ray segment, relative to the camera.
#[derive(Clone, Copy, Value)]
pub struct Ray<F: Real> {
    /// The point at distance 0.
    pub origin: Vec3<F>,
    /// A unit vector.
    pub direction: Vec3<F>,
    /// The least and the greatest distance, neither included.
    pub span: Vec2<F>,
}

/// The closest hit of a ray.
#[derive(Clone, Copy, Value)]
pub struct RayHit<F: Real> {
    /// The triangle, or [`NO_TRIANGLE`].
    pub id: Int<F>,
    /// How far away it is.
    pub distance: F,
    /// The barycentrics of its second and third corners.
    pub weights: Vec2<F>,
}

/// A ray prepared for the slab test. Its two offset origins pad each box by more than any rounding error.
struct Slabs<F: Real> {
    origins: [Vec3<F>; 2],
    inverse_direction: Vec3<F>,
}

impl<F: Real> Slabs<F> {
    #[kernel]
    fn new(origin: Vec3<F>, direction: Vec3<F>, rounding: F) -> Self {
        let inverse_direction = direction.map(|axis| axis.abs().less(1e-20).select(F::from(1e-20), axis).inverse());
        Self { origins: [origin + Vec3::all(rounding), origin - Vec3::all(rounding)], inverse_direction }
    }

    #[kernel]
    fn crosses(&self, node: BvhNode<F>, span: Vec2<F>) -> Mask<F> {
        let low = (node.low - self.origins[0]) * self.inverse_direction;
        let high = (node.high - self.origins[1]) * self.inverse_direction;
        let mut enter = span.x;
        let mut leave = span.y;
        for axis in 0..3 {
            let low = low.to_array()[axis];
            let high = high.to_array()[axis];
            enter = enter.at_least(low.at_most(high));
            leave = leave.at_most(low.at_least(high));
        }
        enter.less_eq(leave * 1.0001)
    }
}

/// Calls `visit(item, lanes, nearest)` for each leaf that the ray enters before its closest hit so far. `visit` returns
/// the new closest hit.
#[kernel]
fn traverse<F: Real>(
    bvh: Buffer<'_, F>,
    active: Mask<F>,
    slabs: &Slabs<F>,
    start: F,
    nearest: RayHit<F>,
    mut visit: impl FnMut(Int<F>, Mask<F>, RayHit<F>) -> RayHit<F>,
) -> RayHit<F> {
    let end = F::row(bvh, 0.into())[0];
    let (_, nearest) = repeat_while(
        (Int::from(1), nearest),
        |(row, _)| active & row.less(end),
        |(row, nearest): (Int<F>, RayHit<F>), active| {
            // Advance every lane to a leaf before visiting any, since leaves cost far more than boxes.
            let (row, item) = repeat_while(
                (row, Int::from(-1)),
                |(row, item)| active & row.less(end) & item.less(0),
                |(row, _), _| {
                    let node: BvhNode<F> = read(bvh, row);
                    slabs
                        .crosses(node, vec2(start, nearest.distance))
                        .select((row + BvhNode::<F>::ROWS, node.item), (node.skip, (-1).into()))
                },
            );
            let lanes = active & item.greater(-1);
            (row, when(lanes, nearest, || visit(item, lanes, nearest)))
        },
    );
    nearest
}

/// Intersects a ray with a triangle. Also returns whether the ray sees its corners anticlockwise. `axes` come from
/// [`axes_about`]. The hit's id is 0, or [`NO_TRIANGLE`] for a miss.
#[kernel(named, exact)]
pub fn intersect_triangle<F: Real>(origin: Vec3<F>, axes: [Vec3<F>; 3], corners: [Vec3<F>; 3]) -> (RayHit<F>, Mask<F>) {
    let seen: [Vec3<F>; 3] = each(|corner| (corners[corner] - origin).transformed(axes));
    let [a, b, c]: [F; 3] = each(|corner| {
        let next = seen[(corner + 1) % 3];
        let last = seen[(corner + 2) % 3];
        vec2(next.x, next.y).cross(vec2(last.x, last.y))
    });
    let total = a + b + c;
    let least = a.at_most(b).at_most(c);
    let most = a.at_least(b).at_least(c);
    let is_inside = (least.greater_eq(0.0) | most.less_eq(0.0)) & total.abs().greater(1e-30);
    let weights = vec2(b.abs(), c.abs()) * reciprocal(total.abs());
    let distance = seen[0].z + (seen[1].z - seen[0].z) * weights.x + (seen[2].z - seen[0].z) * weights.y;
    (RayHit { id: (!is_inside).then_int(NO_TRIANGLE), distance, weights }, total.less(0.0))
}

/// The closest hit in the TLAS with this handle. Ties go to the greater triangle id.
#[kernel(stage)]
pub fn closest_hit<F: Real>(
    geometry: &Geometry<'_, F::Memory>,
    bvh: BufferHandle<Uniform<F>>,
    active: Mask<F>,
    ray: Ray<F>,
    filter: RayFilter<F>,
) -> RayHit<F> {
    let draws = open::<F>(geometry.records.rows, bvh);
    let axes = axes_about(ray.direction);
    let size = ray.origin.map(|axis| axis.abs());
    let none = RayHit { id: NO_TRIANGLE.into(), distance: ray.span.y, weights: Vec2::all(0.0) };
    let in_world = Slabs::new(ray.origin, ray.direction, size.greatest() * 1e-5);
    traverse(draws, active, &in_world, ray.span.x, none, |item, lanes, nearest| {
        for_each_distinct(lanes, item, nearest, |row, lanes| {
            let instance: BvhInstance<Uniform<F>> = read_uniform::<F, _>(draws, row);
            let draw: Draw<Uniform<F>> = read_uniform::<F, _>(geometry.draws, instance.draw);
            let primitive: Primitive<Uniform<F>> = geometry.records.get::<F, _>(draw.primitive);
            let to_mesh: [Vec4<F>; 3] = each(|row| Vec4::splat(instance.to_mesh[row]));
            let to_world: [Vec4<F>; 3] = each(|row| Vec4::splat(draw.transform[row]));
            let rounding = transform_point(each(|row| to_mesh[row].map(|entry| entry.abs())), size).greatest() * 1e-5;
            let heading = ray.direction.transformed(each(|row| to_mesh[row].xyz()));
            let in_mesh = Slabs::new(transform_point(to_mesh, ray.origin), heading, rounding);
            let flags = Flags::<F, _>::splat(draw.flags);
            let kind = Flags::<F, _>::splat(instance.flags);
            let ends_search = filter.is_shadow & kind.has(RayFlags::OPAQUE);
            let vertices = open::<F>(geometry.records.rows, primitive.vertices);
            traverse(
                open::<F>(geometry.records.rows, instance.bvh),
                lanes & kind.has(filter.sees),
                &in_mesh,
                ray.span.x,
                nearest,
                |triangle, _, nearest| {
                    let rows = corner_rows(&geometry.records, primitive, triangle);
                    let corners = each(|corner| transform_point(to_world, read(vertices, rows[corner])));
                    let (hit, anticlockwise) = intersect_triangle(ray.origin, axes, corners);
                    let is_front = flags.has(DrawFlags::MIRRORED).select(!anticlockwise, anticlockwise);
                    let id = triangle + Int::splat(draw.first_id);
                    let counts = hit.id.equals(0)
                        & (is_front
                            | filter.both_sides
                            | kind.has(RayFlags::VOLUME)
                            | flags.has(DrawFlags::DOUBLE_SIDED));
                    let is_nearer = Sample { depth: -hit.distance, id }
                        .in_front_of(Sample { depth: -nearest.distance, id: nearest.id });
                    let is_ahead = hit.distance.greater(ray.span.x)
                        | (hit.distance.greater_eq(ray.span.x) & id.less(filter.below_id));
                    let distance = ends_search.select(F::from(-1.0), hit.distance);
                    (counts & is_nearer & is_ahead).select(RayHit { id, distance, ..hit }, nearest)
                },
            )
        })
    })
}
