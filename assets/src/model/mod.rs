//! A model as the renderer understands it, whichever file or shape it came from.

mod animation;
mod layers;
mod lens;
mod levels;
mod list;
mod material;
mod mesh;
mod sampler;
mod shapes;
mod tangents;
mod tree;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};
use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use crate::error::Fault;
use crate::id::AssetId;
use crate::source::Input;

pub use animation::{Animation, Interpolation, Playing, Pose, Property, Track, unit_quaternion};
pub use layers::{Field, LAYER_EXTENSIONS, LAYER_FACTORS, LayerFactors, TextureSlot};
pub use lens::{FieldOfView, Lens};
pub use list::{List, MISSING};
pub use material::{AlphaMode, CORE_FACTORS, Material};
pub use mesh::{Bvhs, Geometry, Layout, Level, MOST_LEVELS, Mesh, Topology, VertexComponent};
pub use sampler::{Filter, Sampler, TextureUse, Wrap, uv_axes};
pub use shapes::Shape;
pub use tangents::TangentUvs;
pub use tree::{Tree, parentless};

/// No index in it has been checked: [`List::get`] does that when the item is used.
#[derive(Debug, Default)]
pub struct Model {
    /// `None` for a shape, or a mesh that was built in code.
    pub file: Option<AssetId>,
    pub nodes: List<Node>,
    /// Each scene's root nodes. There is at least one scene.
    pub scenes: List<Vec<usize>>,
    pub default_scene: usize,
    pub meshes: List<Vec<Part>>,
    pub materials: List<Material>,
    pub cameras: List<Lens>,
    pub lights: List<Light>,
    pub skins: List<Skin>,
    pub animations: List<Animation>,
    pub variants: Vec<String>,
    pub extensions: Vec<String>,
    /// Those of all its files, less the white space of a `.gltf`.
    pub stored_bytes: usize,
    pub inputs: Vec<Input>,
    /// What is not drawn.
    pub warnings: Vec<String>,
    /// What is invalid, and how it was read.
    pub repairs: Vec<String>,
}

/// One primitive of a mesh.
#[derive(Clone, Debug)]
pub struct Part {
    pub mesh: Arc<Mesh>,
    /// `None` for the default material.
    pub material: Option<usize>,
    /// What it becomes in some variants. Another material may need other attributes, and so another mesh.
    pub variants: Vec<(Vec<usize>, Result<Part, Fault>)>,
}

impl Part {
    pub fn in_variant(&self, variant: Option<usize>) -> Result<&Self, Fault> {
        let found = variant.and_then(|variant| self.variants.iter().find(|(indices, _)| indices.contains(&variant)));
        found.map_or(Ok(self), |(_, part)| part.as_ref().map_err(Fault::clone))
    }
}

#[derive(Debug, Default)]
pub struct Node {
    pub children: Vec<usize>,
    pub state: NodeState,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub camera: Option<usize>,
    pub light: Option<usize>,
    /// Where its mesh is placed, within the node; `None` for once, at its origin.
    pub instances: Option<Vec<DAffine3>>,
}

/// What an animation can change.
#[derive(Clone, Debug)]
pub struct NodeState {
    /// Takes the place of the translation, rotation and scale.
    pub matrix: Option<DAffine3>,
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
    pub weights: Arc<[f32]>,
    pub hidden: bool,
}

impl Default for NodeState {
    fn default() -> Self {
        Self {
            matrix: None,
            translation: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            scale: DVec3::ONE,
            weights: [].into(),
            hidden: false,
        }
    }
}

impl NodeState {
    /// From the node's space to its parent's.
    pub fn transform(&self) -> DAffine3 {
        self.matrix
            .unwrap_or_else(|| DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation))
    }

    /// The rotation of that transform alone.
    pub fn orientation(&self) -> DQuat {
        self.taken_apart().map_or(self.rotation, |(_, rotation, _)| rotation)
    }

    /// The format forbids animating a node that has a matrix, but exporters do it, and other viewers take it apart.
    fn take_matrix_apart(&mut self) -> &mut Self {
        if let Some(parts) = self.taken_apart() {
            (self.scale, self.rotation, self.translation) = parts;
            self.matrix = None;
        }
        self
    }

    fn taken_apart(&self) -> Option<(DVec3, DQuat, DVec3)> {
        let matrix = self.matrix.filter(|matrix| matrix.matrix3.determinant() != 0.0)?;
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        Some((scale, unit_quaternion(&rotation.to_array()), translation))
    }
}

#[derive(Debug)]
pub struct Skin {
    /// Each joint's node and inverse bind matrix.
    pub joints: Vec<(usize, DAffine3)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum LightKind {
    Directional,
    Point,
    Spot,
    Area,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    pub kind: LightKind,
    pub color: [f64; 3],
    pub intensity: f64,
    /// Not above 0 for no limit.
    pub range: f64,
    /// A spot's inner and outer angle, in radians.
    pub cone: [f64; 2],
    /// An area light's width and height.
    pub size: [f64; 2],
    pub two_sided: bool,
}

impl Light {
    pub const PLAIN: Self = Self {
        kind: LightKind::Point,
        color: [1.0; 3],
        intensity: 1.0,
        range: 0.0,
        cone: [0.0; 2],
        size: [2.0; 2],
        two_sided: false,
    };
}

impl LightKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What a model holds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is a count or a list of names of what it is named for")]
pub struct Summary {
    pub nodes: usize,
    pub meshes: usize,
    pub triangles: usize,
    pub lights: usize,
    pub skins: usize,
    pub materials: Vec<String>,
    pub scenes: Vec<String>,
    pub cameras: Vec<String>,
    pub animations: Vec<String>,
    pub variants: Vec<String>,
}

impl Model {
    /// Says that a fault is in this model's file.
    pub fn blame(&self, fault: Fault) -> Fault {
        match &self.file {
            Some(file) => fault.in_file(file).into(),
            None => fault,
        }
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let meshes = self.parts_in_all_variants().map(|part| (Arc::as_ptr(&part.mesh).addr(), part.mesh.bytes()));
        let images = self.materials.sound().flat_map(|(_, material)| material.textures.iter().flatten());
        let images = images.map(|used| (Arc::as_ptr(&used.image).addr(), used.image.whole_bytes()));
        meshes.chain(images).collect::<HashMap<_, _>>().into_values().sum()
    }

    /// How many morph targets the mesh of a node has.
    pub fn morph_target_count(&self, node: usize) -> usize {
        let parts = self.nodes.get(node).ok().and_then(|node| self.meshes.get(node.mesh?).ok());
        parts.into_iter().flatten().map(|part| part.mesh.target_count).max().unwrap_or(0)
    }

    /// Each material that any primitive has, in any variant.
    pub fn used_materials(&self) -> BTreeSet<usize> {
        self.parts_in_all_variants().filter_map(|part| part.material).collect()
    }

    fn parts_in_all_variants(&self) -> impl Iterator<Item = &Part> {
        self.parts().flat_map(|part| part.variants.iter().flat_map(|(_, other)| other).chain([part]))
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.meshes.sound().flat_map(|(_, parts)| parts)
    }

    pub fn summary(&self) -> Summary {
        let parts = self.parts().filter(|part| part.mesh.topology == Topology::Triangles);
        let materials = self.materials.sound().map(|(_, material)| material.name.clone());
        Summary {
            nodes: self.nodes.count(),
            meshes: self.meshes.count(),
            triangles: parts.map(|part| part.mesh.count).sum(),
            lights: self.lights.count(),
            skins: self.skins.count(),
            materials: materials.chain([Material::default().name]).collect(),
            scenes: self.scenes.names().into(),
            cameras: self.cameras.names().into(),
            animations: self.animations.names().into(),
            variants: self.variants.clone(),
        }
    }
}
