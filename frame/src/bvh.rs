//! Building the [BVHs](shared_math::geometry::bvh) that rays search. Wald 2007, "On Fast Construction of SAH-based
//! Bounding Volume Hierarchies": binned SAH.

use std::sync::Arc;

use assets::Blob;
use assets::bounds::Bounds;
use glam::DVec3;
use lanes::number::{Row, Value, Word, into_rows, read};
use shared_math::geometry::bvh::BvhNode;

const BINS: usize = 12;
const NODE_ROWS: usize = BvhNode::<f32>::ROWS as usize;
/// Smaller subtrees are not worth a parallel task.
const SMALLEST_TASK: usize = 4096;
/// Beyond this depth nodes are split in half by count, so that no input makes a BVH too deep for the call stack.
const DEEPEST_SPLIT: usize = 48;

/// A mesh's BLAS, with the geometry that it was built from.
#[derive(Debug)]
pub struct MeshBvh {
    /// Its BVH.
    pub nodes: Blob,
    /// Its triangles, as a primitive has them.
    pub corners: Blob,
    /// Its vertices, posed; each starts with its position.
    pub vertices: Blob,
}

impl MeshBvh {
    pub(crate) fn new(corners: Blob, vertices: Blob) -> Self {
        let rows: &[[f32; 4]] = bytemuck::cast_slice(&vertices);
        let position = |row: Word| DVec3::from_slice(&rows[row as usize].map(f64::from));
        let triangles = corners.as_chunks().0.iter().map(|&[a, b, c, _]| Bounds::around([a, b, c].map(position)));
        Self { nodes: Arc::new(build(triangles.zip(0..).collect()).into_flattened()), corners, vertices }
    }

    /// The box of its root.
    pub(crate) fn bounds(&self) -> Bounds {
        let root: BvhNode<f32> = read::<f32, _>(&self.nodes, 1.into());
        let [min, max] = [root.low, root.high].map(|corner| DVec3::from(corner.to_array().map(f64::from)));
        Bounds { min, max }
    }
}

/// How many rows a BVH of so many items has.
pub fn rows_for(items: usize) -> usize {
    1 + (2 * items).saturating_sub(1) * NODE_ROWS
}

/// A BVH with one item in each leaf.
pub fn build(mut items: Vec<(Bounds, Word)>) -> Vec<Row> {
    let mut rows = vec![[0; 4]; rows_for(items.len())];
    rows[0][0] = rows.len() as Word;
    if !items.is_empty() {
        fill(&mut items, &mut rows[1..], 1, 0);
    }
    rows
}

fn fill(items: &mut [(Bounds, Word)], rows: &mut [Row], first: usize, depth: usize) {
    let bounds = items.iter().fold(Bounds::EMPTY, |all, item| all.union(item.0));
    let rounding = 1e-5 * bounds.min.abs().max(bounds.max.abs()).max_element();
    let [low, high] =
        [bounds.min - rounding, bounds.max + rounding].map(|corner| corner.to_array().map(|axis| axis as f32).into());
    let item = if let [(_, only)] = items { *only } else { -1 };
    into_rows(BvhNode { low, skip: ((first + rows.len()) as Word).into(), high, item: item.into() }, rows);
    if items.len() == 1 {
        return;
    }
    let count = if depth < DEEPEST_SPLIT && items.len() > 2 { split(items) } else { None }.unwrap_or(items.len() / 2);
    let is_large = items.len() > SMALLEST_TASK;
    let (left, right) = items.split_at_mut(count);
    let (left_rows, right_rows) = rows[NODE_ROWS..].split_at_mut(rows_for(count) - 1);
    let second = first + NODE_ROWS + left_rows.len();
    let mut halves =
        (|| fill(left, left_rows, first + NODE_ROWS, depth + 1), || fill(right, right_rows, second, depth + 1));
    if is_large {
        rayon::join(halves.0, halves.1)
    } else {
        (halves.0(), halves.1())
    };
}

/// Partitions the items at the cheapest SAH split, and returns the size of the first side.
fn split(items: &mut [(Bounds, Word)]) -> Option<usize> {
    let centres = Bounds::around(items.iter().map(|item| item.0.centre()));
    let axis = (centres.max - centres.min).max_position();
    let start = centres.min[axis];
    let length = centres.max[axis] - centres.min[axis];
    let bin_of =
        |item: &(Bounds, Word)| (((item.0.centre()[axis] - start) / length * BINS as f64) as usize).min(BINS - 1);
    let mut bins = [(Bounds::EMPTY, 0); BINS];
    for item in items.iter() {
        let (bounds, count) = &mut bins[bin_of(item)];
        *bounds = bounds.union(item.0);
        *count += 1;
    }
    let cost = |side: &[(Bounds, u32)]| {
        let (bounds, count) = side.iter().fold((Bounds::EMPTY, 0), |all, bin| (all.0.union(bin.0), all.1 + bin.1));
        let size = bounds.max - bounds.min;
        (count > 0).then(|| f64::from(count) * (size.x * size.y + size.y * size.z + size.z * size.x))
    };
    let costs = (1..BINS).filter_map(|bin| Some((cost(&bins[..bin])? + cost(&bins[bin..])?, bin)));
    let (_, boundary) = costs.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let mut count = 0;
    for index in 0..items.len() {
        if bin_of(&items[index]) < boundary {
            items.swap(index, count);
            count += 1;
        }
    }
    Some(count)
}
