//! Meshes, in the rows that `shared_math::records::Primitive` describes.

use std::sync::{Arc, OnceLock};

use glam::DVec3;
use lanes::number::Word;

use crate::Blob;
use crate::bounds::Bounds;
use crate::error::Fault;
use crate::prepared::Prepared;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    Points,
    Lines,
    Triangles,
}

/// The offsets of a vertex's optional rows; 0 for one that is absent.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub tangent: usize,
    pub color: usize,
    pub more_uvs: usize,
    pub stride: usize,
}

/// Where one number lies in a vertex.
#[derive(Clone, Copy)]
pub struct VertexComponent {
    pub row: usize,
    pub column: usize,
}

impl Layout {
    pub const POSITION_ROW: usize = 0;
    pub const NORMAL_ROW: usize = 1;

    pub fn new(tangent: bool, color: bool, uv_sets: usize) -> Self {
        let more_uvs = 2 + usize::from(tangent) + usize::from(color);
        let stride = more_uvs + uv_sets.saturating_sub(1);
        Self { tangent: if tangent { 2 } else { 0 }, color: if color { more_uvs - 1 } else { 0 }, more_uvs, stride }
    }

    /// Where u and v lie. The first set fills the spare column of the position and of the normal.
    pub fn uv(&self, set: usize) -> [VertexComponent; 2] {
        match set {
            0 => [Self::POSITION_ROW, Self::NORMAL_ROW].map(|row| VertexComponent { row, column: 3 }),
            _ => [0, 1].map(|column| VertexComponent { row: self.more_uvs + set - 1, column }),
        }
    }
}

/// A mesh that is still being put together.
pub struct Geometry {
    pub topology: Topology,
    pub layout: Layout,
    /// The vertices of each triangle. A line repeats its end, and a point fills all three.
    pub corners: Vec<[u32; 3]>,
    pub vertices: Vec<[f32; 4]>,
    pub has_normals: bool,
    /// Each morph target's changes, laid out like `vertices`.
    pub targets: Vec<Vec<[f32; 4]>>,
    /// For each vertex, its sets of four joints and weights.
    pub influences: Vec<([u32; 4], [f32; 4])>,
}

/// The most levels that a mesh has, the first included.
pub const MOST_LEVELS: usize = 8;

/// The BVH of each level that has been traced.
pub type Bvhs = [Prepared; MOST_LEVELS];

/// One level of detail.
#[derive(Clone, Debug)]
pub struct Level {
    /// The rows of its triangles.
    pub corners: Blob,
    /// How far it may lie from the mesh, in the mesh's units.
    pub error: f64,
}

/// What is worked out about a mesh when it is first needed.
#[derive(Debug, Default)]
pub struct Levels {
    pub(super) coarser: [OnceLock<Level>; MOST_LEVELS - 1],
    pub bvhs: Bvhs,
    pub is_convex: Prepared,
    pub(super) with_tangents: OnceLock<Arc<Mesh>>,
}

#[derive(Debug)]
pub struct Mesh {
    pub topology: Topology,
    pub layout: Layout,
    /// Triangles, lines or points.
    pub count: usize,
    pub corners: Blob,
    pub vertex_count: usize,
    pub vertices: Blob,
    pub has_normals: bool,
    pub bounds: Bounds,
    pub target_count: usize,
    pub targets: Blob,
    pub influence_sets: usize,
    pub influences: Blob,
    /// Each joint's weight, summed over the vertices, up to the last joint that has any.
    pub joint_weights: Vec<f32>,
    /// The morph targets that could not be read, and so change nothing.
    pub morph_faults: Vec<(usize, Fault)>,
    /// Why it has no influences, though its file gives some.
    pub skin_fault: Option<Fault>,
    pub levels: Levels,
}

impl Geometry {
    pub fn vertex_count(&self) -> usize {
        self.vertices.len() / self.layout.stride
    }

    fn joint_weights(&self) -> Vec<f32> {
        let mut sums = Vec::new();
        let weighted = self.influences.iter().flat_map(|(joints, weights)| joints.iter().zip(weights));
        for (&joint, weight) in weighted.filter(|(_, weight)| **weight != 0.0) {
            sums.resize(sums.len().max(joint as usize + 1), 0.0);
            sums[joint as usize] += weight.abs();
        }
        sums
    }

    pub fn finish(self) -> Mesh {
        let stride = self.layout.stride;
        let vertex_count = self.vertex_count();
        let joint_weights = self.joint_weights();
        let influence_rows = self.influences.iter().flat_map(|(joints, weights)| [*joints, weights.map(f32::to_bits)]);
        Mesh {
            topology: self.topology,
            layout: self.layout,
            count: self.corners.len(),
            corners: corner_rows(self.corners.into_iter(), stride),
            vertex_count,
            has_normals: self.has_normals,
            levels: Levels::default(),
            bounds: bounds_of(&self.vertices, stride),
            vertices: Arc::new(bytemuck::cast_vec(self.vertices)),
            target_count: self.targets.len(),
            targets: Arc::new(bytemuck::cast_vec(self.targets.concat())),
            influence_sets: self.influences.len() / vertex_count.max(1),
            joint_weights,
            morph_faults: Vec::new(),
            skin_fault: None,
            influences: Arc::new(bytemuck::cast_vec(influence_rows.collect::<Vec<_>>())),
        }
    }
}

fn quad_corners(count: usize) -> impl Iterator<Item = [u32; 3]> {
    (0..count as u32).flat_map(|index| [[0, 1, 2], [2, 1, 3]].map(|corners| corners.map(|corner| 4 * index + corner)))
}

pub(super) fn corner_rows(corners: impl Iterator<Item = [u32; 3]>, stride: usize) -> Blob {
    let rows: Vec<_> = corners.map(|[a, b, c]| [a, b, c, 0].map(|vertex| (vertex as usize * stride) as Word)).collect();
    Arc::new(rows.into_flattened())
}

fn bounds_of(vertices: &[[f32; 4]], stride: usize) -> Bounds {
    Bounds::around(vertices.iter().step_by(stride).map(|&[x, y, z, _]| DVec3::new(x.into(), y.into(), z.into())))
}

impl Mesh {
    /// So many quads of coloured vertices, which a job computes within some bounds.
    pub fn quads(count: usize, bounds: Bounds) -> Self {
        let geometry = Geometry {
            topology: Topology::Triangles,
            layout: Layout::new(false, true, 1),
            corners: quad_corners(count).collect(),
            vertices: Vec::new(),
            has_normals: true,
            targets: Vec::new(),
            influences: Vec::new(),
        };
        Self { bounds, vertex_count: 4 * count, ..geometry.finish() }
    }

    /// The bounds of vertices that are laid out like this mesh's.
    pub fn bounds_of(&self, vertices: &[Word]) -> Bounds {
        bounds_of(bytemuck::cast_slice(vertices), self.layout.stride)
    }

    /// The triangles of its points or lines, once each has been widened to four vertices.
    pub fn ribbon_corners(&self) -> Blob {
        corner_rows(quad_corners(self.count), self.layout.stride)
    }

    pub fn bytes(&self) -> usize {
        4 * (self.corners.len() + self.vertices.len() + self.targets.len() + self.influences.len())
    }
}
