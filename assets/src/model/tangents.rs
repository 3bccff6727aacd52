//! MikkTSpace tangents for meshes that have none.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use bevy_mikktspace::{Ops, TangentSpace};
use lanes::vector::Vec3;
use rayon::prelude::*;

use super::{Geometry, Layout, Mesh, Topology, VertexComponent};
use crate::error::{Fault, guarded, invalid};
use crate::job;

/// About what MikkTSpace needs for a triangle.
const TRIANGLE_BYTES: usize = 400;

/// The platform's `acos` would make tangents differ between machines.
struct PortableMath;

impl Ops for PortableMath {
    fn sqrt(x: f32) -> f32 {
        x.sqrt()
    }
    fn acos(x: f32) -> f32 {
        libm::acosf(x)
    }
}

/// The texture coordinates that tangents follow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TangentUvs {
    pub set: usize,
    /// Rows of the matrix that turns or mirrors them.
    pub axes: [[f32; 2]; 2],
}

impl TangentUvs {
    /// The first set, as it is stored.
    pub const FIRST: Self = Self { set: 0, axes: [[1.0, 0.0], [0.0, 1.0]] };
}

struct Faces<'a> {
    geometry: &'a Geometry,
    /// The changes of a morph target at full weight.
    target: Option<&'a [[f32; 4]]>,
    uvs: TangentUvs,
    tangents: Vec<[[f32; 4]; 3]>,
}

impl Faces<'_> {
    fn value(&self, face: usize, corner: usize, component: VertexComponent) -> f32 {
        let VertexComponent { row, column } = component;
        let row = self.geometry.corners[face][corner] as usize * self.geometry.layout.stride + row;
        let value = self.geometry.vertices[row][column];
        self.target.map_or(value, |target| value + target[row][column])
    }

    fn vector(&self, face: usize, corner: usize, row: usize) -> Vec3<f32> {
        [0, 1, 2].map(|column| self.value(face, corner, VertexComponent { row, column })).into()
    }
}

impl bevy_mikktspace::Geometry<PortableMath> for Faces<'_> {
    fn num_faces(&self) -> usize {
        self.geometry.corners.len()
    }
    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }
    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        job::checkpoint();
        self.vector(face, corner, Layout::POSITION_ROW).to_array()
    }
    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        if self.geometry.has_normals {
            return self.vector(face, corner, Layout::NORMAL_ROW).normalized().to_array();
        }
        let [a, b, c] = [0, 1, 2].map(|corner| self.vector(face, corner, Layout::POSITION_ROW));
        (b - a).cross(c - a).normalized().to_array()
    }
    /// MikkTSpace's v runs up the image, and glTF's runs down.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let [u, v] = self.geometry.layout.uv(self.uvs.set).map(|place| self.value(face, corner, place));
        let [u, v] = self.uvs.axes.map(|[of_u, of_v]| of_u * u + of_v * v);
        [u, 1.0 - v]
    }
    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.tangents[face][corner] = space.unwrap_or_default().tangent_encoded();
    }
}

/// The tangent of each corner of each triangle.
fn mikktspace(geometry: &Geometry, target: Option<&[[f32; 4]]>, uvs: TangentUvs) -> Vec<[[f32; 4]; 3]> {
    job::charge(TRIANGLE_BYTES * geometry.corners.len());
    let mut faces = Faces { geometry, target, uvs, tangents: vec![[[1.0, 0.0, 0.0, 1.0]; 3]; geometry.corners.len()] };
    // It fails only where it has nothing to work on, and the tangents above stand then.
    let _ = bevy_mikktspace::generate_tangents(&mut faces);
    faces.tangents
}

/// Whether the crate agrees with the reference MikkTSpace, which glTF names. Any other crate of a build can turn on
/// features that make it differ, and each of those flips the handedness of this mesh's first corner.
static IS_REFERENCE: LazyLock<bool> = LazyLock::new(|| {
    let vertex = |[x, y, u, v]: [f32; 4]| [[x, y, 0.0, u], [0.0, 0.0, 1.0, 1.0 - v]];
    let vertices = [[2.0, 2.0, 1.0, 1.0], [1.0, 2.0, 0.0, 2.0], [2.0, 1.0, 1.0, 2.0], [0.0, 2.0, 1.0, 0.0]];
    let geometry = Geometry {
        topology: Topology::Triangles,
        layout: Layout::new(false, false, 1),
        corners: vec![[0, 3, 2], [1, 0, 2], [2, 3, 0]],
        vertices: vertices.into_iter().flat_map(vertex).collect(),
        has_normals: true,
        targets: Vec::new(),
        influences: Vec::new(),
    };
    mikktspace(&geometry, None, TangentUvs::FIRST)[0][0][3] < 0.0
});

impl Geometry {
    /// Whether the layout's tangent row has a direction for any vertex.
    pub fn has_tangents(&self) -> bool {
        self.vertices.iter().skip(self.layout.tangent).step_by(self.layout.stride).any(|row| row[..3] != [0.0; 3])
    }

    /// Fills the layout's tangent row, and splits the vertices whose triangles disagree about it.
    pub fn generate_tangents(&mut self, uvs: TangentUvs) -> Result<(), Fault> {
        if !*IS_REFERENCE {
            return Err(invalid!(
                "this program was built with a `corrected-*` feature of bevy_mikktspace, which changes tangents; \
                turn that off, or give the mesh tangents"
            ));
        }
        let tangents = mikktspace(self, None, uvs);

        let mut welded = HashMap::new();
        let mut originals = Vec::new();
        for (vertex, tangent) in self.corners.as_flattened_mut().iter_mut().zip(tangents.as_flattened()) {
            let original = *vertex;
            *vertex = *welded.entry((original, tangent.map(f32::to_bits))).or_insert_with(|| {
                originals.push((original as usize, *tangent));
                originals.len() as u32 - 1
            });
        }

        let stride = self.layout.stride;
        let sets = self.influences.len() / self.vertex_count().max(1);
        self.influences = pick(&self.influences, sets, &originals);
        self.targets.iter_mut().for_each(|target| *target = pick(target, stride, &originals));
        self.vertices = pick(&self.vertices, stride, &originals);
        for (vertex, (_, tangent)) in self.vertices.chunks_mut(stride).zip(originals) {
            vertex[self.layout.tangent] = tangent;
        }
        Ok(())
    }

    /// Gives each morph target the change that it makes to generated tangents, as glTF asks.
    pub fn generate_target_tangents(&mut self, uvs: TangentUvs) {
        let Layout { stride, tangent, .. } = self.layout;
        let mut targets = std::mem::take(&mut self.targets);
        targets.par_iter_mut().filter(|target| target.as_flattened().iter().any(|&change| change != 0.0)).for_each(
            |target| {
                let morphed = mikktspace(self, Some(target), uvs);
                for (&vertex, morphed) in self.corners.as_flattened().iter().zip(morphed.as_flattened()) {
                    let row = vertex as usize * stride + tangent;
                    // Handedness cannot be morphed.
                    let [x, y, z] = [0, 1, 2].map(|axis| morphed[axis] - self.vertices[row][axis]);
                    target[row] = [x, y, z, 0.0];
                }
            },
        );
        self.targets = targets;
    }
}

impl Mesh {
    /// The same mesh with tangents, which are made when they are first asked for. One that cannot have any stays as it is.
    pub fn with_tangents(self: &Arc<Self>) -> Result<Arc<Self>, Fault> {
        if let Some(known) = self.levels.with_tangents.get() {
            return Ok(known.clone());
        }
        if self.layout.tangent != 0 || self.topology != Topology::Triangles || !self.has_uvs() {
            return Ok(self.clone());
        }
        let mut geometry = self.with_tangent_row();
        guarded("a mesh to make tangents for", || {
            geometry.generate_tangents(TangentUvs::FIRST)?;
            geometry.generate_target_tangents(TangentUvs::FIRST);
            Ok(())
        })?;
        let mesh =
            Self { morph_faults: self.morph_faults.clone(), skin_fault: self.skin_fault.clone(), ..geometry.finish() };
        Ok(self.levels.with_tangents.get_or_init(|| mesh.into()).clone())
    }

    fn has_uvs(&self) -> bool {
        let mut vertices = bytemuck::cast_slice::<_, [f32; 4]>(&self.vertices).chunks(self.layout.stride);
        vertices.any(|vertex| self.layout.uv(0).iter().any(|place| vertex[place.row][place.column] != 0.0))
    }

    /// Takes it apart again, with room in each vertex for a tangent.
    fn with_tangent_row(&self) -> Geometry {
        let Layout { stride, color, more_uvs, .. } = self.layout;
        let layout = Layout::new(true, color != 0, 1 + stride - more_uvs);
        let widened = |rows: &[[f32; 4]]| {
            let halves = rows.chunks(stride).map(|vertex| vertex.split_at(layout.tangent));
            Vec::from_iter(halves.flat_map(|(before, after)| [before, &[[0.0; 4]], after]).flatten().copied())
        };
        let corners = self.corners.as_chunks().0.iter();
        let influences = bytemuck::cast_slice::<_, [[u32; 4]; 2]>(&self.influences).iter();
        Geometry {
            topology: self.topology,
            layout,
            corners: corners.map(|&[a, b, c, _]| [a, b, c].map(|row| row as u32 / stride as u32)).collect(),
            vertices: widened(bytemuck::cast_slice(&self.vertices)),
            has_normals: self.has_normals,
            targets: bytemuck::cast_slice(&self.targets).chunks(self.vertex_count * stride).map(widened).collect(),
            influences: influences.map(|&[joints, weights]| (joints, weights.map(f32::from_bits))).collect(),
        }
    }
}

fn pick<T: Copy>(items: &[T], per_vertex: usize, vertices: &[(usize, [f32; 4])]) -> Vec<T> {
    vertices.iter().flat_map(|(vertex, _)| &items[vertex * per_vertex..][..per_vertex]).copied().collect()
}
