//! The built-in shapes, each 1 m across and centred on the origin.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use glam::DVec3;

use super::{Geometry, Layout, List, Material, Model, Node, Part, Topology};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Sphere,
    Box,
    Plane,
}

/// A sphere's outline strays 0.05% of its radius from a circle with this many segments.
const SEGMENTS: u32 = 96;

impl Shape {
    pub fn model(self) -> Model {
        let mut geometry = Geometry {
            topology: Topology::Triangles,
            layout: Layout::new(true, false, 1),
            corners: Vec::new(),
            vertices: Vec::new(),
            has_normals: true,
            targets: Vec::new(),
            influences: Vec::new(),
        };
        let name = match self {
            Self::Sphere => {
                add_grid(&mut geometry, [SEGMENTS, SEGMENTS / 2], sphere_point);
                "sphere"
            }
            Self::Plane => {
                add_square(&mut geometry, DVec3::Y, DVec3::X, 0.0);
                "plane"
            }
            Self::Box => {
                let [x, y, z] = DVec3::AXES;
                for (normal, right) in [(z, x), (x, -z), (-z, -x), (-x, z), (y, x), (-y, x)] {
                    add_square(&mut geometry, normal, right, 0.5);
                }
                "box"
            }
        };
        Model::of_geometry(name, geometry)
    }
}

impl Model {
    /// One with just this mesh, in a white dielectric of this name.
    pub fn of_geometry(name: &str, geometry: Geometry) -> Self {
        let part = Part { mesh: Arc::new(geometry.finish()), material: Some(0), variants: Vec::new() };
        let material = Material { name: name.into(), metallic: 0.0, roughness: 0.5, ..Material::default() };
        Self {
            nodes: List::of("node", Node { mesh: Some(0), ..Node::default() }),
            scenes: List::of("scene", vec![0]),
            meshes: List::of("mesh", vec![part]),
            materials: List::of("material", material),
            ..Self::default()
        }
    }
}

/// The position, normal and tangent; the middle of the image faces +Z.
fn sphere_point(u: f64, v: f64) -> [DVec3; 3] {
    // Both sides of the seam, and all of a pole, must be the very same point.
    let (sine, cosine) = libm::sincos(u.fract() * TAU);
    let (across, height) = if v == 1.0 { (0.0, -1.0) } else { libm::sincos(v * PI) };
    let normal = DVec3::new(-sine * across, height, -cosine * across);
    [normal * 0.5, normal, DVec3::new(-cosine, 0.0, sine)]
}

fn add_square(geometry: &mut Geometry, normal: DVec3, right: DVec3, offset: f64) {
    let down = right.cross(normal);
    add_grid(geometry, [1, 1], |u, v| [normal * offset + right * (u - 0.5) + down * (v - 0.5), normal, right]);
}

fn add_grid(geometry: &mut Geometry, [columns, rows]: [u32; 2], point: impl Fn(f64, f64) -> [DVec3; 3]) {
    let first = geometry.vertex_count() as u32;
    for row in 0..=rows {
        for column in 0..=columns {
            let u = f64::from(column) / f64::from(columns);
            let v = f64::from(row) / f64::from(rows);
            let [position, normal, tangent] = point(u, v);
            let vertex = [position.extend(u), normal.extend(v), tangent.extend(1.0)];
            geometry.vertices.extend(vertex.map(|row| row.to_array().map(|value| value as f32)));
            if row < rows && column < columns {
                let top = first + row * (columns + 1) + column;
                let bottom = top + columns + 1;
                geometry.corners.extend([[top, bottom, top + 1], [top + 1, bottom, bottom + 1]]);
            }
        }
    }
}
