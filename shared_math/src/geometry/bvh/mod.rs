//! Ray traversal of a two-level BVH: one over the draws (TLAS), and one over each mesh's triangles (BLAS).
//!
//! A BVH is a list of [`BvhNode`]s, with the root first.
//!
//! Triangles are tested in world space, with the same vertices that are rasterized. The test is watertight: two triangles
//! compute the same value for a shared edge.

mod traversal;

use lanes::elementary::reciprocal;
use lanes::prelude::*;

use super::Geometry;
use super::project::transform_point;
use super::raster::Sample;
use crate::records::{Draw, DrawFlags, NO_TRIANGLE, Primitive};
use crate::sampling::axes_about;
use traversal::{Slabs, traverse};

/// The most children that a node has.
pub const BRANCHES: usize = 4;
/// The most nodes between the root and a leaf, the root included.
pub const DEEPEST: usize = 20;

/// Farther than anything, and its square is finite.
pub const FAR: f32 = 1e18;
/// More than the relative error of any coordinate.
pub const ROUNDING: f32 = 1e-5;

/// The children of a node. Those that it lacks are zeros.
pub type BvhNode<F> = [BvhChild<F>; BRANCHES];

/// A box in a BVH.
#[derive(Clone, Copy, Value)]
pub struct BvhChild<F: Real> {
    /// The rows from its parent to its own node. For a leaf it is -1 minus the index of a triangle or an instance.
    pub link: Int<F>,
    /// Its minimum corner.
    pub low: Vec3<F>,
    /// Its maximum corner.
    pub high: Vec3<F>,
    /// The nth child says which one is the nth farthest, in two bits for each octant of directions. Bit `axis` of an
    /// octant is set if the direction is negative there.
    pub order: Int<F>,
}

/// Where the top-level BVH is.
#[derive(Clone, Copy, Value)]
pub struct Tlas<F: Real> {
    /// Its [`BvhNode`]s.
    pub nodes: BufferHandle<F>,
    /// Its [`BvhInstance`]s.
    pub instances: BufferHandle<F>,
}

/// A draw that rays can hit.
#[derive(Clone, Copy, Value)]
pub struct BvhInstance<F: Real> {
    /// Rows of the matrix from the camera-relative world to the space of its BVH.
    pub to_mesh: [Vec4<F>; 3],
    /// The row of its [`Draw`].
    pub draw: Int<F>,
    /// The handle of its mesh's BVH.
    pub bvh: BufferHandle<F>,
    /// See [`RayFlags`].
    pub flags: Flags<F, RayFlags>,
    /// Its greatest coordinate in the world, which bounds the rounding of its vertices.
    pub extent: F,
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
        /// It casts a shadow, but is in no shadow map.
        const UNMAPPED = 1 << 5;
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

/// Intersects a ray with a triangle. Also returns whether the ray sees its corners anticlockwise. `axes` come from
/// [`axes_about`]. The hit's id is 0, or [`NO_TRIANGLE`] for a miss.
#[kernel(named, exact)]
fn intersect_triangle<F: Real>(origin: Vec3<F>, axes: [Vec3<F>; 3], corners: [Vec3<F>; 3]) -> (RayHit<F>, Mask<F>) {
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

/// The closest hit in a TLAS. Ties go to the greater triangle id.
#[kernel(stage)]
pub fn closest_hit<F: Real>(
    geometry: &Geometry<'_, F::Memory>,
    tlas: Tlas<Uniform<F>>,
    active: Mask<F>,
    ray: Ray<F>,
    filter: RayFilter<F>,
) -> RayHit<F> {
    let rows = geometry.records.rows;
    let axes = axes_about(ray.direction);
    let size = ray.origin.map(|axis| axis.abs()).greatest();
    let none = RayHit { id: NO_TRIANGLE.into(), distance: ray.span.y, weights: Vec2::all(0.0) };
    let in_world = Slabs::new(ray.origin, ray.direction, Vec3::all(size * ROUNDING));
    traverse(open::<F>(rows, tlas.nodes), active, &in_world, ray.span.x, none, |outer, nearest| {
        let instance: BvhInstance<Uniform<F>> =
            read_uniform::<F, _>(open::<F>(rows, tlas.instances), outer.index * BvhInstance::<F>::ROWS);
        let draw: Draw<Uniform<F>> = read_uniform::<F, _>(geometry.draws, instance.draw);
        let primitive: Primitive<Uniform<F>> = geometry.records.get::<F, _>(draw.primitive);
        let to_mesh: [Vec4<F>; 3] = each(|row| Vec4::splat(instance.to_mesh[row]));
        let stretch = Vec3::all(ROUNDING).transformed(each(|row| instance.to_mesh[row].xyz().map(|entry| entry.abs())));
        let rounding = Vec3::splat(stretch) * (size + F::splat(instance.extent));
        let heading = ray.direction.transformed(each(|row| to_mesh[row].xyz()));
        let in_mesh = Slabs::new(transform_point(to_mesh, ray.origin), heading, rounding);
        let flags = Flags::<F, _>::splat(draw.flags);
        let kind = Flags::<F, _>::splat(instance.flags);
        let ends_search = filter.is_shadow & kind.has(RayFlags::OPAQUE);
        let triangles = open::<F>(rows, primitive.triangles);
        let vertices = open::<F>(rows, primitive.vertices);
        traverse(
            open::<F>(rows, instance.bvh),
            outer.lanes & kind.has(filter.sees),
            &in_mesh,
            ray.span.x,
            nearest,
            |leaf, nearest| {
                let first_rows: [Int<Uniform<F>>; 3] = read_uniform::<F, _>(triangles, leaf.index);
                let corners = each(|corner| {
                    Vec3::splat(transform_point(draw.transform, read_uniform::<F, _>(vertices, first_rows[corner])))
                });
                let (hit, anticlockwise) = intersect_triangle(ray.origin, axes, corners);
                let hit = RayHit { distance: hit.distance.at_least(leaf.entry).at_least(outer.entry), ..hit };
                let is_front = flags.has(DrawFlags::MIRRORED).select(!anticlockwise, anticlockwise);
                let id = Int::splat(leaf.index + draw.first_id);
                let counts = hit.id.equals(0)
                    & (is_front | filter.both_sides | kind.has(RayFlags::VOLUME) | flags.has(DrawFlags::DOUBLE_SIDED));
                let is_nearer = Sample { depth: -hit.distance, id }
                    .in_front_of(Sample { depth: -nearest.distance, id: nearest.id });
                let is_ahead =
                    hit.distance.greater(ray.span.x) | (hit.distance.greater_eq(ray.span.x) & id.less(filter.below_id));
                let distance = ends_search.select(F::from(-1.0), hit.distance);
                (counts & is_nearer & is_ahead).select(RayHit { id, distance, ..hit }, nearest)
            },
        )
    })
}
