//! An object's geometry, materials, lights and cameras, without its placement. Its clones share one.

use std::sync::Arc;

use assets::bounds::Bounds;
use assets::error::Fault;
use assets::model::{Light, Material, Mesh, Topology};
use assets::{Blob, limits};
use glam::DAffine3;

use super::pose::MeshPose;
use crate::camera::ModelCamera;
use crate::settings::{EmitterSettings, Line, Lod};
use crate::shaders::MaterialProgram;

#[derive(Clone, Debug)]
pub struct Body {
    /// For messages.
    pub label: String,
    pub name: Option<String>,
    /// The path of its model, as the scene spells it.
    pub model: Option<String>,
    pub shadows: bool,
    pub lod: Lod,
    pub cull_distance: Option<f64>,
    /// The program of all its materials.
    pub program: Option<MaterialProgram>,
    pub materials: Vec<Material>,
    pub primitives: Vec<Primitive>,
    /// The primitive's index and the local transform of each instance.
    pub parts: Vec<(usize, DAffine3)>,
    pub lights: Vec<(Light, DAffine3)>,
    pub cameras: Vec<ModelCamera>,
    pub cost: Cost,
}

/// What counts against the limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub triangles: u64,
    pub parts: u64,
    /// Bytes of the vertices that a frame computes, which unlike stored ones are not shared between copies.
    pub deformed_bytes: u64,
}

impl Cost {
    /// The sum, if it is within the limits.
    pub fn plus(self, other: Self) -> Result<Self, Fault> {
        let sum = Self {
            triangles: self.triangles.saturating_add(other.triangles),
            parts: self.parts.saturating_add(other.parts),
            deformed_bytes: self.deformed_bytes.saturating_add(other.deformed_bytes),
        };
        limits::check(sum.deformed_bytes, limits::DEFORMED_BYTES, "bytes of posed or widened vertices")?;
        limits::check(sum.triangles, limits::TRIANGLES, "triangles")?;
        limits::check(sum.parts, limits::DRAWS, "placed primitives").map(|()| sum)
    }
}

/// One LOD of a mesh, with a material and a pose. Its indices refer to its body's lists, or once placed to its scene's.
#[derive(Clone, Debug)]
pub struct Primitive {
    pub mesh: Arc<Mesh>,
    pub corners: Blob,
    pub material: usize,
    pub vertices: Vertices,
    pub bounds: Bounds,
    pub level: usize,
    /// How far this level may lie from the first, in the mesh's units.
    pub error: f64,
    /// The primitives of the coarser LODs.
    pub coarser: Vec<usize>,
    pub object: usize,
}

impl Primitive {
    pub fn new(mesh: Arc<Mesh>, material: usize, vertices: Vertices) -> Result<Self, Fault> {
        let corners = if mesh.topology == Topology::Triangles { mesh.corners.clone() } else { mesh.ribbon_corners() };
        let bounds = match &vertices {
            Vertices::Posed(mesh_pose) => mesh_pose.bounds(&mesh)?,
            _ => mesh.bounds,
        };
        Ok(Self { mesh, corners, material, vertices, bounds, level: 0, error: 0.0, coarser: Vec::new(), object: 0 })
    }

    pub fn triangle_count(&self) -> usize {
        self.corners.len() / 4
    }

    pub fn is_sprites(&self) -> bool {
        matches!(self.vertices, Vertices::Particles(_) | Vertices::Lines(_))
    }
}

/// Where a primitive's vertices come from.
#[derive(Clone, Debug)]
pub enum Vertices {
    Stored,
    Posed(MeshPose),
    /// Shared with LOD 0.
    Shared,
    Particles(Box<EmitterSettings>),
    Lines(Arc<[Line]>),
}

impl Body {
    pub fn empty(label: String) -> Self {
        Self {
            label,
            name: None,
            model: None,
            shadows: true,
            lod: Lod::NONE,
            cull_distance: None,
            program: None,
            materials: Vec::new(),
            primitives: Vec::new(),
            parts: Vec::new(),
            lights: Vec::new(),
            cameras: Vec::new(),
            cost: Cost::default(),
        }
    }

    /// Whether it is the body that holds the `[[line]]`s.
    pub fn is_lines(&self) -> bool {
        self.primitives.first().is_some_and(|primitive| matches!(primitive.vertices, Vertices::Lines(_)))
    }

    /// Adds `copies` of a mesh and their computed `vertices` to the cost. Fails if that exceeds a limit.
    pub fn charge(&mut self, mesh: &Mesh, copies: u64, vertices: u64) -> Result<(), Fault> {
        let each = if mesh.topology == Topology::Triangles { mesh.count } else { 2 * mesh.count };
        let deformed_bytes = vertices.saturating_mul(16 * mesh.layout.stride as u64);
        self.cost =
            self.cost.plus(Cost { triangles: copies.saturating_mul(each as u64), parts: copies, deformed_bytes })?;
        Ok(())
    }

    /// Adds a primitive with its coarser LODs, and returns the index of LOD 0.
    pub fn add_levels(&mut self, first: Primitive) -> Result<usize, Fault> {
        let levels = if first.mesh.topology == Topology::Triangles { self.lod.levels } else { 1 };
        let index = self.primitives.len();
        self.primitives.push(Primitive { coarser: (index + 1..index + levels).collect(), ..first.clone() });
        for level in 1..levels {
            let assets::model::Level { corners, error } = first.mesh.level(level)?;
            self.primitives.push(Primitive { corners, level, error, vertices: Vertices::Shared, ..first.clone() });
        }
        Ok(index)
    }
}
