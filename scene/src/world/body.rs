//! An object's geometry, materials, lights and cameras, without its placement. Its clones share one.

use std::sync::Arc;

use assets::bounds::Bounds;
use assets::error::Fault;
use assets::model::{Light, Material, Mesh, Topology};
use assets::{Blob, job, limits};
use glam::DAffine3;

use super::blueprint::Blueprint;
use super::mesh_pose::MeshPose;
use crate::camera::ModelCamera;
use crate::settings::{EmitterSettings, Line, Lod};
use crate::shaders::MaterialProgram;

/// About what a part takes in its body, in a scene and in a frame, besides its triangles' ids.
const PART_BYTES: u64 = 640;

#[derive(Clone, Debug)]
pub struct Body {
    /// What it was built from; `None` for particles and lines.
    pub(super) blueprint: Option<Blueprint>,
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
    /// Which of the model's each of those is.
    pub(super) material_sources: Vec<MaterialSource>,
    pub primitives: Vec<Primitive>,
    pub parts: Vec<Part>,
    pub lights: Vec<(Light, DAffine3)>,
    pub cameras: Vec<ModelCamera>,
    pub cost: Cost,
}

/// One instance of a primitive, in its body.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub primitive: usize,
    pub transform: DAffine3,
    /// Its node in the model.
    pub node: u32,
    /// Which of that node's instances it is, counted through the object's copies.
    pub copy: u32,
}

impl Part {
    /// The only part of a body.
    pub const ONLY: Self = Self { primitive: 0, transform: DAffine3::IDENTITY, node: 0, copy: 0 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MaterialSource {
    /// Among the model's materials. The default one comes after those.
    pub index: usize,
    /// Whether it is for points or lines that cannot be lit.
    pub lacks_normals: bool,
}

impl MaterialSource {
    /// An unlit material shows its base colour alone. Points and lines without normals add their emission to it.
    pub fn fit(self, material: Material) -> Material {
        let emissive = if material.unlit { [0.0; 3] } else { material.emissive };
        Material { emissive, unlit: material.unlit || self.lacks_normals, ..material }
    }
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
    pub fn minus(self, part: Self) -> Self {
        Self {
            triangles: self.triangles - part.triangles,
            parts: self.parts - part.parts,
            deformed_bytes: self.deformed_bytes - part.deformed_bytes,
        }
    }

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
            blueprint: None,
            label,
            name: None,
            model: None,
            shadows: true,
            lod: Lod::NONE,
            cull_distance: None,
            program: None,
            materials: Vec::new(),
            material_sources: Vec::new(),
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

    /// Whether it changes with the scene's time.
    pub fn follows_time(&self) -> bool {
        self.blueprint.as_ref().is_some_and(Blueprint::follows_time)
    }

    /// Adds `copies` of a mesh and their computed `vertices` to the cost. Fails if that exceeds a limit.
    pub fn charge(&mut self, mesh: &Mesh, copies: u64, vertices: u64) -> Result<(), Fault> {
        let each = if mesh.topology == Topology::Triangles { mesh.count } else { 2 * mesh.count };
        let deformed_bytes = vertices.saturating_mul(16 * mesh.layout.stride as u64);
        self.cost =
            self.cost.plus(Cost { triangles: copies.saturating_mul(each as u64), parts: copies, deformed_bytes })?;
        job::charge(copies * (PART_BYTES + each as u64 / 32) + deformed_bytes);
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
