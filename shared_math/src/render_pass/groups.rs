//! Finding the triangles that may touch some pixels, in draw order.
//!
//! Each run of triangles has its bounds, and so has each run of those runs. Neighbours in draw order are mostly
//! neighbours on screen, so that rules most triangles out. Unlike bins it needs no sorting, and its size is known ahead.

use lanes::prelude::*;

use super::RenderPass;
use super::setup::TRIANGLE_ROWS;
use crate::records::{Records, Rect};

/// How many triangles a group has, and how many groups a group of the next level.
pub const GROUP: i32 = 16;

/// A list of records that start with their bounds.
#[derive(Clone, Copy, Value)]
pub struct Members<F: Real> {
    /// Its buffer.
    pub source: BufferHandle<F>,
    /// Rows in a record.
    pub stride: Int<F>,
    /// How many there are.
    pub count: Int<F>,
}

/// Writes the bounds of group `index` of the [`Members`] at `row`.
#[kernel]
pub fn bound_group<F: Real>(
    records: &Records<'_, F::Memory>,
    row: Int<Uniform<F>>,
    target: Target<'_, F>,
    index: Int<F>,
) {
    let members: Members<Uniform<F>> = records.get::<F, _>(row);
    let last = Int::splat(members.count) - 1;
    let bounds = repeat(Int::from(GROUP), Rect::empty(), |place, bounds| {
        let member = (index * GROUP + Int::splat(place)).at_most(last);
        bounds.union(read(open::<F>(records.rows, members.source), member * Int::splat(members.stride)))
    });
    write(target, (index * GROUP).less_eq(last), index * 4, bounds);
}

impl<F: Real> RenderPass<F> {
    /// How many groups its top level has.
    #[kernel]
    pub fn top_groups(self) -> Int<F> {
        (self.count + (GROUP * GROUP - 1)) >> (2 * GROUP.ilog2())
    }
}

/// Calls `visit` with the row of each triangle whose bounds meet some pixels. It looks in `count` groups of the top
/// level, from `first`.
#[kernel]
pub fn for_each_triangle<F: Real<Uniform = F>>(
    records: &Records<'_, F::Memory>,
    pass: RenderPass<F>,
    [first, count]: [Int<F>; 2],
    pixels: Rect<F>,
    mut visit: impl FnMut(Int<F>),
) {
    let groups = (pass.count + (GROUP - 1)) >> GROUP.ilog2();
    let search = Search { records, pixels };
    search.among(pass.groups[1], 1, [first, count], |top| {
        search.among(pass.groups[0], 1, members_of(top, groups), |group| {
            search.among(pass.triangles, TRIANGLE_ROWS, members_of(group, pass.count), |index| {
                visit(index * TRIANGLE_ROWS)
            });
        });
    });
}

/// The first member of a group, and how many it has.
#[kernel]
fn members_of<F: Real>(group: Int<F>, total: Int<F>) -> [Int<F>; 2] {
    [group * GROUP, (total - group * GROUP).at_most(GROUP)]
}

struct Search<'a, 'b, F: Real> {
    records: &'a Records<'b, F::Memory>,
    pixels: Rect<F>,
}

impl<F: Real<Uniform = F>> Search<'_, '_, F> {
    #[kernel]
    fn among(&self, list: BufferHandle<F>, stride: i32, [first, count]: [Int<F>; 2], mut visit: impl FnMut(Int<F>)) {
        repeat::<F, ()>(count, (), |place, ()| {
            let bounds: Rect<F> = read(open::<F>(self.records.rows, list), (first + place) * stride);
            when(bounds.overlaps(self.pixels), (), || visit(first + place));
        });
    }
}
