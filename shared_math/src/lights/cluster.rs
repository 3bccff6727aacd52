//! Clustered light culling, on a froxel grid of 16 by 9 tiles and 24 exponential depth slices.
//!
//! A cluster is a bit mask of lights, so it cannot overflow and keeps their order. A culled light would have added
//! nothing, so binning never changes the image. The first and the last slice are unbounded in depth.

use lanes::color::NUDGE;
use lanes::elementary::{binary_log, divide, inverse_root, power_of_two};
use lanes::number::{Backend, MAX_LANES, for_each_bit, word_of};
use lanes::prelude::*;

use super::{LightRange, Lights};
use crate::records::Records;

/// Cells across, down and in depth.
pub const GRID: [i32; 3] = [16, 9, 24];
/// The extra cluster for points outside the frustum's sides. It has every light.
const OUTSIDE: i32 = GRID[0] * GRID[1] * GRID[2];
/// How many light masks there are, padded to whole packets so that a packet's lanes all test the same light.
pub const CLUSTERS: i32 = OUTSIDE + MAX_LANES as i32;

/// The grid. Each light's bounding sphere follows it, as a centre along `axes` and a radius.
#[derive(Clone, Copy, Value)]
pub struct Clusters<F: Real> {
    /// The camera's unit vectors to the right, downwards and forwards.
    pub axes: [Vec3<F>; 3],
    /// The width and height of a tile, at a depth of 1 in perspective.
    pub tile: Vec2<F>,
    /// Where the view axis meets the tiles.
    pub principal_point: Vec2<F>,
    /// The handle of the masks.
    pub masks: BufferHandle<F>,
    /// The binary logarithm of the depth where the slices start, and its step from one to the next.
    pub slices: Vec2<F>,
    /// Words in a mask.
    pub words: Int<F>,
}

/// The index of the cluster that holds a camera-relative point.
#[kernel(named)]
fn cluster_of<F: Real>(records: &Records<'_, F::Memory>, position: Vec3<F>) -> Int<F> {
    let grid: Clusters<Uniform<F>> = records.get::<F, _>(records.header::<F>().clusters);
    let local = position.transformed(each(|axis| Vec3::splat(grid.axes[axis])));
    let scale = when_uniform(records.camera::<F>().perspective, F::from(1.0), || local.z.at_least(1e-30).inverse());
    let cells = [
        local.x * scale * F::splat(grid.tile.x.inverse()) + F::splat(grid.principal_point.x),
        local.y * scale * F::splat(grid.tile.y.inverse()) + F::splat(grid.principal_point.y),
        (binary_log(local.z) - F::splat(grid.slices.x)) * F::splat(grid.slices.y.inverse()),
    ];
    let [x, y, z] = each(|axis| (cells[axis] + NUDGE).floor().to_int().within(0, GRID[axis] - 1));
    let [across, down] = each(|axis| cells[axis].greater(-NUDGE) & cells[axis].less(GRID[axis] as f32 + NUDGE));
    (across & down).select((z * GRID[1] + y) * GRID[0] + x, OUTSIDE.into())
}

/// Writes item `index` of the masks of the [`Clusters`] at `row`: one word of one cluster.
#[kernel]
pub fn bin_lights<F: Real>(
    records: &Records<'_, F::Memory>,
    row: Int<Uniform<F>>,
    target: Target<'_, F>,
    index: Int<F>,
) {
    let grid: Clusters<Uniform<F>> = records.get::<F, _>(row);
    let count = records.header::<F>().light_count;
    let (word, cluster) = divide(index, CLUSTERS.into());
    let (slice, tile) = divide(cluster, (GRID[0] * GRID[1]).into());
    let (line, column) = divide(tile, GRID[0].into());
    let bounding_planes = bounding_planes(grid, records.camera::<F>().perspective, [column, line, slice]);
    let bits = repeat(32.into(), Int::from(0), |step, bits| {
        let light = word * 32 + Int::splat(Int::from(31) - step);
        let sphere = read(records.buffer, Int::splat(row + Clusters::<F>::ROWS) + light.at_most(Int::splat(count - 1)));
        bits << 1 | (light.less(Int::splat(count)) & touches(&bounding_planes, sphere)).then_int(1)
    });
    write(target, word.less(Int::splat(grid.words)), cluster * Int::splat(grid.words) + word, bits);
}

/// A cell's six planes, with unit normals that point inwards.
#[kernel(exact)]
fn bounding_planes<F: Real>(
    grid: Clusters<Uniform<F>>,
    perspective: Mask<Uniform<F>>,
    cell: [Int<F>; 3],
) -> [Vec4<F>; 6] {
    each(|wall| {
        let axis = wall / 2;
        let is_far = wall % 2 == 1;
        let is_outermost = cell[axis].equals(if is_far { GRID[axis] - 1 } else { 0 });
        // The last tiles reach past the image, or samples at its border would be outside, and try every light.
        let step =
            if is_far { is_outermost.select(F::from(1.0 + NUDGE), F::from(1.0 - NUDGE)) } else { F::from(-NUDGE) };
        let edge = cell[axis].to_real() + step;
        let zero = F::from(0.0);
        let plane = if axis == 2 {
            vec4(zero, zero, F::from(1.0), -power_of_two(edge * F::splat(grid.slices.y) + F::splat(grid.slices.x)))
        } else {
            let offset =
                (edge - F::splat(grid.principal_point.to_array()[axis])) * F::splat(grid.tile.to_array()[axis]);
            let (across, depth, constant) = when_uniform(perspective, (F::from(1.0), zero, -offset), || {
                let length = inverse_root(offset.squared() + 1.0);
                (length, -offset * length, zero)
            });
            if axis == 0 { vec4(across, zero, depth, constant) } else { vec4(zero, across, depth, constant) }
        };
        let is_open = (is_outermost & Mask::from(axis == 2)) | cell[2].equals(GRID[2]);
        is_open.select(Vec4::all(0.0), if is_far { -plane } else { plane })
    })
}

#[kernel(exact)]
fn touches<F: Real>(bounding_planes: &[Vec4<F>; 6], sphere: Vec4<F>) -> Mask<F> {
    let mut least = bounding_planes[0].at(sphere.xyz());
    for wall in &bounding_planes[1..] {
        least = least.at_most(wall.at(sphere.xyz()));
    }
    (least + sphere.w).greater_eq(0.0)
}

/// Folds `body(light, lanes, state)` over the lights in `range` that may reach `position`.
#[kernel]
pub fn for_each_light<F: Real, V: Value<F>>(
    lights: &Lights<'_, F::Memory>,
    active: Mask<F>,
    position: Vec3<F>,
    range: LightRange<Uniform<F>>,
    state: V,
    mut body: impl FnMut(Int<Uniform<F>>, Mask<F>, V) -> V,
) -> V {
    let LightRange { first, count } = range;
    let grid: Clusters<Uniform<F>> = lights.records.get::<F, _>(lights.records.header::<F>().clusters);
    let end = first + count;
    let cluster = if lights.features.clustered { cluster_of(&lights.records, position) } else { Int::from(0) };
    let masks = open::<F>(lights.records.rows, grid.masks);
    for_each_distinct(active, cluster, state, |cluster, lanes| {
        let start = cluster * grid.words;
        let words = [start + (first >> 5), start + ((end + 31) >> 5)];
        // With many lights, most words are empty. So a row of them is read at a time, and only the others are visited.
        repeat(((words[1] + 3) >> 2) - (words[0] >> 2), state, |step, state| {
            let row = (words[0] >> 2) + step;
            let four = if lights.features.clustered { Uniform::<F>::row(masks, row) } else { [Int::from(-1); 4] };
            let [a, b, c, d] = each(|column| (!four[column].equals(0)).then_int(1 << column));
            for_each_bit(a | b | c | d, part_of(words, row * 4, 4), state, |column, state| {
                let light = (row * 4 + column - start) * 32;
                for_each_bit(word_of(four, column), part_of([first, end], light, 32), state, |bit, state| {
                    body(light + bit, lanes, state)
                })
            })
        })
    })
}

/// The part of a range that lies among the `length` numbers from `origin`, counted from there. They must overlap or touch.
#[kernel]
fn part_of<F: Real>([start, end]: [Int<F>; 2], origin: Int<F>, length: i32) -> [Int<F>; 2] {
    [(start - origin).at_least(0), (end - origin).at_most(length)]
}
