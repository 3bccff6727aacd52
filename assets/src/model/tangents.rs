//! MikkTSpace tangents for meshes that have none.

use std::collections::HashMap;

use bevy_mikktspace::{Ops, TangentSpace};
use lanes::vector::Vec3;

use super::{Geometry, Layout, VertexComponent};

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

struct Faces<'a> {
    geometry: &'a Geometry,
    uv_set: usize,
    tangents: Vec<[[f32; 4]; 3]>,
}

impl Faces<'_> {
    fn value(&self, face: usize, corner: usize, component: VertexComponent) -> f32 {
        let VertexComponent { row, column } = component;
        self.geometry.vertices[self.geometry.corners[face][corner] as usize * self.geometry.layout.stride + row][column]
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
        let [u, v] = self.geometry.layout.uv(self.uv_set).map(|place| self.value(face, corner, place));
        [u, 1.0 - v]
    }
    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.tangents[face][corner] = space.unwrap_or_default().tangent_encoded();
    }
}

impl Geometry {
    /// Fills the layout's tangent row, and splits the vertices whose triangles disagree about it.
    pub fn generate_tangents(&mut self, uv_set: usize) {
        let mut faces = Faces { geometry: self, uv_set, tangents: vec![[[1.0, 0.0, 0.0, 1.0]; 3]; self.corners.len()] };
        // It fails only where it has nothing to work on, and the tangents above stand then.
        let _ = bevy_mikktspace::generate_tangents(&mut faces);
        let tangents = faces.tangents;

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
    }
}

fn pick<T: Copy>(items: &[T], per_vertex: usize, vertices: &[(usize, [f32; 4])]) -> Vec<T> {
    vertices.iter().flat_map(|(vertex, _)| &items[vertex * per_vertex..][..per_vertex]).copied().collect()
}
