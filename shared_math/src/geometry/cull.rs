//! Frustum, distance and occlusion culling of whole draws. Every test is conservative by more than any rounding error,
//! so none changes the image.

use lanes::elementary::reciprocal;
use lanes::number::word_in_rows;
use lanes::prelude::*;

use super::Geometry;
use super::project::{outside_view, project, transform_point};
use super::raster::SUBPIXELS;
use crate::records::{Draw, DrawFlags, Primitive, Records, Rect, View};
use crate::texture::{MipLevel, Texture};

/// The result of culling a draw against the camera's view.
pub mod status {
    /// It is drawn.
    pub const VISIBLE: i32 = 0;
    /// It lies outside the frustum.
    pub const OUTSIDE: i32 = 1;
    /// It is beyond its cull distance.
    pub const TOO_FAR: i32 = 2;
    /// It lies behind the occluders.
    pub const OCCLUDED: i32 = 3;
    /// Its object is hidden.
    pub const HIDDEN: i32 = 4;
    /// Its slot is not in use.
    pub const VACANT: i32 = 5;
    /// The name in reports of each status but `VACANT`.
    pub const NAMES: [&str; 5] = ["visible", "frustum", "distance", "occluded", "hidden"];
}

/// Pixels along the edge of a texel of the Hi-Z pyramid's first level.
pub const HI_Z_CELL: usize = 8;
/// The relative depth by which a box must lie behind the occluders.
const DEPTH_MARGIN: f32 = 1e-4;

/// The job that gives each draw its [`status`], as one word.
#[derive(Clone, Copy, Value)]
pub struct Culling<F: Real> {
    /// The row of a [`View`] of the whole picture.
    pub view: Int<F>,
    /// How many draws there are.
    pub count: Int<F>,
    /// The row of the Hi-Z pyramid's [`Texture`], with the occluders' farthest depth in x; 0 without one.
    pub occluders: Int<F>,
}

/// A draw's bounding box in clip space.
struct ProjectedBounds<F: Real> {
    corners: [Vec4<F>; 8],
    is_bounded: Mask<F>,
    is_too_far: Mask<F>,
}

impl<F: Real> ProjectedBounds<F> {
    #[kernel(exact)]
    fn of(records: &Records<'_, F::Memory>, view: View<Uniform<F>>, draw: Draw<F>) -> Self {
        let primitive: Primitive<F> = read(records.buffer, draw.primitive);
        let centre = transform_point(draw.transform, primitive.centre);
        let sizes = magnitudes(draw.transform);
        let rounding = transform_point(sizes, primitive.centre.map(|axis| axis.abs()) + primitive.half_size);
        let half_extent = primitive.half_size.transformed(each(|row| sizes[row].xyz()))
            + Vec3::all((rounding.x + rounding.y + rounding.z) * 1e-5);
        let corners = each(|corner| {
            let signs: [f32; 3] = each(|axis| if corner >> axis & 1 == 1 { 1.0 } else { -1.0 });
            project(view.projection, centre + half_extent * Vec3::from(signs))
        });
        let is_too_far = centre.dot(centre).greater(primitive.farthest_squared);
        Self { corners, is_bounded: primitive.half_size.x.greater_eq(0.0), is_too_far }
    }

    #[kernel]
    fn is_outside(&self, view: View<Uniform<F>>) -> Mask<F> {
        let mut is_beyond = Mask::from(true);
        for corner in &self.corners {
            is_beyond = is_beyond & corner.z.less(corner.w * F::splat(view.far_depth * (1.0 - DEPTH_MARGIN)));
        }
        self.is_bounded & (outside_view(view, self.corners) | is_beyond)
    }

    /// The pixels that it may touch, and its nearest depth. That is above 1 if it crosses the near plane.
    #[kernel(exact)]
    fn on_screen(&self, pixels: Rect<Uniform<F>>) -> (Rect<F>, F) {
        let mut low = Vec3::<F>::all(1e30);
        let mut high = Vec3::<F>::all(-1e30);
        for corner in &self.corners {
            let scale = reciprocal(corner.w);
            let depth = corner.w.greater(corner.z).select(corner.z * scale, F::from(2.0));
            let x = corner.x * (1.0 / SUBPIXELS as f32) * scale;
            let y = corner.y * (1.0 / SUBPIXELS as f32) * scale;
            low = vec3(low.x.at_most(x), low.y.at_most(y), low.z);
            high = vec3(high.x.at_least(x), high.y.at_least(y), high.z.at_least(depth));
        }
        let right = Int::splat(pixels.right);
        let bottom = Int::splat(pixels.bottom);
        let rect = Rect {
            left: (low.x - 1.0).to_int().within(0, right),
            top: (low.y - 1.0).to_int().within(0, bottom),
            right: (high.x + 1.0).to_int().within(0, right),
            bottom: (high.y + 1.0).to_int().within(0, bottom),
        };
        (rect, high.z + high.z.abs() * DEPTH_MARGIN)
    }
}

#[kernel]
fn magnitudes<F: Real>(rows: [Vec4<F>; 3]) -> [Vec4<F>; 3] {
    each(|row| rows[row].map(|entry| entry.abs()))
}

#[kernel]
fn downsampled<F: Real>(Rect { left, top, right, bottom }: Rect<F>, shift: u32) -> Rect<F> {
    Rect { left: left >> shift, top: top >> shift, right: right >> shift, bottom: bottom >> shift }
}

/// The farthest Hi-Z depth in a rectangle of pixels, from the finest level where it spans at most 4x4 texels.
#[kernel]
fn farthest_under<F: Real>(records: &Records<'_, F::Memory>, texture: Int<Uniform<F>>, pixels: Rect<F>) -> F {
    let texture: Texture<Uniform<F>> = records.get::<F, _>(texture);
    let (cells, level) = repeat_while(
        (downsampled(pixels, HI_Z_CELL.ilog2()), Int::splat(texture.levels)),
        |(cells, _)| (cells.right - cells.left).at_least(cells.bottom - cells.top).greater(3),
        |(cells, level), _| (downsampled(cells, 1), level + 1),
    );
    let level: MipLevel<F> = read(records.buffer, level);
    let texels = open::<F>(records.rows, texture.image);
    repeat(16.into(), F::from(1.0), |cell, farthest| {
        let x = (cells.left + Int::splat(cell & 3)).at_most(cells.right);
        let y = (cells.top + Int::splat(cell >> 2)).at_most(cells.bottom);
        farthest.at_most(read::<F, F>(texels, level.first + y * level.width + x))
    })
}

/// Writes the status of draw `index`, for the [`Culling`] at `row`.
#[kernel(exact)]
pub fn cull<F: Real>(geometry: &Geometry<'_, F::Memory>, row: Int<Uniform<F>>, target: Target<'_, F>, index: Int<F>) {
    let job: Culling<Uniform<F>> = geometry.records.get::<F, _>(row);
    let view: View<Uniform<F>> = geometry.records.get::<F, _>(job.view);
    let draw: Draw<F> = read(geometry.draws, index * Draw::<F>::ROWS);
    let hull = ProjectedBounds::of(&geometry.records, view, draw);
    let is_active = index.less(Int::splat(job.count));
    let mut found = Int::from(status::VISIBLE);
    for (holds, status) in [
        (hull.is_outside(view), status::OUTSIDE),
        (hull.is_too_far, status::TOO_FAR),
        (!draw.flags.has(DrawFlags::OPAQUE | DrawFlags::BLENDED), status::HIDDEN),
        (draw.triangle_count.equals(0), status::VACANT),
    ] {
        found = holds.select(status.into(), found);
    }
    let found = when_uniform(job.occluders.greater(0), found, || {
        when(is_active & hull.is_bounded & found.equals(status::VISIBLE), found, || {
            let (pixels, nearest) = hull.on_screen(view.pixels);
            nearest.less(farthest_under(&geometry.records, job.occluders, pixels)).then_int(status::OCCLUDED)
        })
    });
    write(target, is_active, index, found);
}

/// How many triangles of draw `index` a pass draws: all of them, or 0 if it is culled or lacks the flag `needs`.
#[kernel(exact)]
pub fn triangles_drawn<F: Real>(
    geometry: &Geometry<'_, F::Memory>,
    view: View<Uniform<F>>,
    needs: Flags<Uniform<F>, DrawFlags>,
    index: Int<F>,
) -> Int<F> {
    let draw: Draw<F> = read(geometry.draws, index * Draw::<F>::ROWS);
    let is_wanted = draw.flags.has(Flags::splat(needs));
    let is_wanted = when_uniform(view.is_culled, is_wanted, || {
        is_wanted & word_in_rows(open::<F>(geometry.records.rows, view.statuses), index).equals(status::VISIBLE)
    });
    when(is_wanted, Int::from(0), || {
        let hull = ProjectedBounds::of(&geometry.records, view, draw);
        (!(hull.is_too_far | hull.is_outside(view))).then_int(draw.triangle_count)
    })
}
