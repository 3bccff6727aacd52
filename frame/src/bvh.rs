//! Building the [BVHs](shared_math::geometry::bvh) that rays search. Wald 2007, "On Fast Construction of SAH-based
//! Bounding Volume Hierarchies": binned SAH.

use std::sync::Arc;

use assets::Blob;
use assets::bounds::Bounds;
use assets::job::{charge, checkpoint};
use glam::{DAffine3, DVec3, Vec3A};
use lanes::number::{Row, Value, Word, into_rows};
use rayon::prelude::*;
use shared_math::geometry::bvh::{BRANCHES, BvhChild, BvhNode, DEEPEST, ROUNDING};

const BINS: usize = 12;
/// About what building takes for each box.
const ITEM_BYTES: usize = 256;
const NODE_ROWS: usize = <BvhNode<f32> as Value<f32>>::ROWS as usize;
/// Smaller subtrees are not worth a parallel task.
const SMALLEST_TASK: usize = 16_384;

/// A mesh's BLAS, with the geometry that it was built from.
#[derive(Debug)]
pub struct MeshBvh {
    /// Its BVH.
    pub nodes: Blob,
    /// Its triangles, as a primitive has them.
    pub corners: Blob,
    /// Its vertices, posed; each starts with its position.
    pub vertices: Blob,
    pub(crate) bounds: Bounds,
}

impl MeshBvh {
    /// Its boxes are in the space that `transform` leads to.
    pub(crate) fn new(corners: Blob, vertices: Blob, transform: DAffine3) -> Self {
        let rows: &[[f32; 4]] = bytemuck::cast_slice(&vertices);
        let position = |row: Word| transform.transform_point3(DVec3::from_slice(&rows[row as usize].map(f64::from)));
        let triangles = corners.as_chunks().0.iter().map(|&[a, b, c, _]| Bounds::around([a, b, c].map(position)));
        Self {
            bounds: triangles.clone().fold(Bounds::EMPTY, Bounds::union),
            nodes: build(triangles),
            corners,
            vertices,
        }
    }
}

/// A BVH with one of these boxes in each leaf.
pub fn build(boxes: impl IntoIterator<Item = Bounds>) -> Blob {
    let item = |(index, bounds): (usize, Bounds)| {
        if index % SMALLEST_TASK == 0 {
            charge(ITEM_BYTES * index.clamp(64, SMALLEST_TASK));
        }
        (Aabb::around(bounds), index as Word)
    };
    let mut items = Vec::from_iter(boxes.into_iter().enumerate().map(item));
    let mut rows = Vec::new();
    append_node(Group::of(&mut items), DEEPEST, &mut rows);
    Arc::new(rows.into_flattened())
}

/// [`Bounds`] in single precision, which builds several times as fast.
#[derive(Clone, Copy)]
struct Aabb {
    low: Vec3A,
    high: Vec3A,
}

impl Aabb {
    const EMPTY: Self = Self { low: Vec3A::INFINITY, high: Vec3A::NEG_INFINITY };

    /// It is padded by more than any rounding error.
    fn around(bounds: Bounds) -> Self {
        let rounding = f64::from(ROUNDING) * bounds.extent();
        Self { low: (bounds.min - rounding).as_vec3a(), high: (bounds.max + rounding).as_vec3a() }
    }

    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn centre(self) -> Vec3A {
        self.low.midpoint(self.high)
    }

    fn half_area(self) -> f32 {
        let size = self.high - self.low;
        size.x * size.y + size.y * size.z + size.z * size.x
    }
}

/// The items of one subtree, each with its index.
struct Group<'a> {
    items: &'a mut [(Aabb, Word)],
    bounds: Aabb,
}

impl<'a> Group<'a> {
    fn of(items: &'a mut [(Aabb, Word)]) -> Self {
        Self { bounds: items.iter().fold(Aabb::EMPTY, |all, item| all.union(item.0)), items }
    }

    /// The children of its node, none with more than `most` items.
    fn children(self, most: usize) -> Vec<Self> {
        let share = self.items.len().div_ceil(BRANCHES).max(1);
        if share == 1 || self.items.len() > most {
            return self.items.chunks_mut(share).map(Self::of).collect();
        }
        let mut groups = vec![self];
        while groups.len() < BRANCHES {
            let divisible = groups.iter().enumerate().filter(|(_, group)| group.items.len() > 1);
            let largest = divisible.max_by(|a, b| a.1.bounds.half_area().total_cmp(&b.1.bounds.half_area()));
            let items = groups.swap_remove(largest.expect("it has more items than groups").0).items;
            let count = partition(items).unwrap_or(items.len() / 2);
            groups.extend(<[_; 2]>::from(items.split_at_mut(count)).map(Self::of));
        }
        groups
    }
}

/// Appends a subtree that is at most `depth` nodes deep. Links are relative, so its rows can be moved.
fn append_node(group: Group, depth: usize, rows: &mut Vec<Row>) {
    let is_large = group.items.len() > SMALLEST_TASK;
    let groups = group.children(BRANCHES.saturating_pow(depth as u32 - 1));
    let mut node: BvhNode<f32> = far_to_near(&groups).map(|order| BvhChild { order: order.into(), ..Value::zeroed() });
    let mut subtrees = Vec::new();
    for (child, group) in node.iter_mut().zip(groups) {
        [child.low, child.high] = [group.bounds.low, group.bounds.high].map(|corner| corner.to_array().into());
        match group.items {
            [(_, index)] => child.link = (!*index).into(),
            _ => subtrees.push((child, group)),
        }
    }
    let first = rows.len();
    rows.resize(first + NODE_ROWS, [0; 4]);
    if is_large {
        let built = subtrees.into_par_iter().map(|(child, group)| {
            let mut own = Vec::new();
            append_node(group, depth - 1, &mut own);
            (child, own)
        });
        for (child, own) in built.collect::<Vec<_>>() {
            child.link = ((rows.len() - first) as Word).into();
            rows.extend(own);
        }
    } else {
        for (child, group) in subtrees {
            child.link = ((rows.len() - first) as Word).into();
            append_node(group, depth - 1, rows);
        }
    }
    into_rows(node, &mut rows[first..]);
}

/// Each child's [`BvhChild::order`].
fn far_to_near(groups: &[Group]) -> [Word; BRANCHES] {
    let centres: [Vec3A; BRANCHES] =
        std::array::from_fn(|child| groups.get(child).map_or(Vec3A::ZERO, |group| group.bounds.centre()));
    let mut orders = [0; BRANCHES];
    for octant in 0..8 {
        let backward = Vec3A::from([0, 1, 2].map(|axis| if octant >> axis & 1 == 1 { 1.0 } else { -1.0 }));
        let nearness = centres.map(|centre| centre.dot(backward));
        let mut children: [usize; BRANCHES] = std::array::from_fn(|child| child);
        children.sort_by(|&a, &b| nearness[a].total_cmp(&nearness[b]));
        orders.iter_mut().zip(children).for_each(|(order, child)| *order |= (child as Word) << (2 * octant));
    }
    orders
}

/// Partitions the items at the cheapest SAH split along any axis, and returns the size of the first side.
fn partition(items: &mut [(Aabb, Word)]) -> Option<usize> {
    checkpoint();
    let points = items.iter().map(|item| Aabb { low: item.0.centre(), high: item.0.centre() });
    let centres = points.fold(Aabb::EMPTY, Aabb::union);
    let scale = BINS as f32 / (centres.high - centres.low);
    let bins_of =
        |bounds: Aabb| ((bounds.centre() - centres.low) * scale).to_array().map(|at| (at as usize).min(BINS - 1));
    let merged = |a: (Aabb, usize), b: (Aabb, usize)| (a.0.union(b.0), a.1 + b.1);
    let mut bins = [[(Aabb::EMPTY, 0); BINS]; 3];
    for &(bounds, _) in items.iter() {
        bins.iter_mut().zip(bins_of(bounds)).for_each(|(bins, bin)| bins[bin] = merged(bins[bin], (bounds, 1)));
    }
    let mut best = None;
    let mut least = f32::INFINITY;
    for (axis, bins) in bins.iter().enumerate() {
        let mut above = *bins;
        (1..BINS).rev().for_each(|bin| above[bin - 1] = merged(above[bin - 1], above[bin]));
        let mut below = (Aabb::EMPTY, 0);
        for boundary in 1..BINS {
            below = merged(below, bins[boundary - 1]);
            // An empty side makes this NaN.
            let cost: f32 =
                [below, above[boundary]].map(|(bounds, count)| bounds.half_area() * count as f32).iter().sum();
            if cost < least {
                least = cost;
                best = Some((axis, boundary));
            }
        }
    }
    let (axis, boundary) = best?;
    let mut count = 0;
    for index in 0..items.len() {
        if bins_of(items[index].0)[axis] < boundary {
            items.swap(index, count);
            count += 1;
        }
    }
    Some(count)
}

#[cfg(test)]
mod tests {
    use lanes::number::read;

    use super::*;

    /// The depth of the node at `row`. It adds the items of its leaves to `found`.
    fn walk(words: &[Word], row: Word, found: &mut Vec<Word>) -> usize {
        let below = read::<f32, BvhNode<f32>>(words, row.into()).map(|child| match child.link.get() {
            link @ 1.. => walk(words, row + link, found),
            link => {
                found.extend((link < 0).then_some(!link));
                0
            }
        });
        1 + below.into_iter().max().unwrap()
    }

    #[test]
    fn no_input_makes_a_tree_too_deep_for_the_stack() {
        let at = |x: f64| Bounds { min: DVec3::splat(x), max: DVec3::splat(1.1 * x) };
        let doubling = (0..20_000).map(|index| at((1_u128 << (index % 120)) as f64 / (1_u64 << 60) as f64));
        for boxes in [Vec::from_iter(doubling), vec![at(1.0); 1000], vec![at(1e37); 9], vec![at(1.0)], Vec::new()] {
            let mut found = Vec::new();
            assert!(walk(&build(boxes.clone()), 0, &mut found) <= DEEPEST);
            found.sort_unstable();
            assert_eq!(found, Vec::from_iter(0..boxes.len() as Word));
        }
    }
}
