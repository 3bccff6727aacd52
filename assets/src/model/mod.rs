//! A model as the renderer understands it, whichever file or shape it came from.

mod animation;
mod layers;
mod lens;
mod levels;
mod material;
mod mesh;
mod sampler;
mod shapes;
mod tangents;

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};
use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use crate::source::Input;

pub use animation::{Animation, Interpolation, Pose, Property, Track, unit_quaternion};
pub use layers::{Field, LAYER_EXTENSIONS, LAYER_FACTORS, LayerFactors, TextureSlot};
pub use lens::{FieldOfView, Lens};
pub use material::{AlphaMode, CORE_FACTORS, Material};
pub use mesh::{Bvhs, Geometry, Layout, MOST_LEVELS, Mesh, Topology, VertexComponent};
pub use sampler::{Filter, Sampler, TextureUse, Wrap};
pub use shapes::Shape;

#[derive(Debug, Default)]
pub struct Model {
    /// A forest: no node has two parents or is its own ancestor.
    pub nodes: Vec<Node>,
    /// Each scene's name and root nodes. There is at least one.
    pub scenes: Vec<(String, Vec<usize>)>,
    pub default_scene: usize,
    pub meshes: Vec<Vec<Part>>,
    pub materials: Vec<Material>,
    pub cameras: Vec<(String, Lens)>,
    pub lights: Vec<Light>,
    pub skins: Vec<Skin>,
    pub animations: Vec<Animation>,
    pub variants: Vec<String>,
    pub inputs: Vec<Input>,
    pub warnings: Vec<String>,
}

/// One primitive of a mesh.
#[derive(Debug)]
pub struct Part {
    pub mesh: Arc<Mesh>,
    pub material: usize,
    /// Pairs of a variant and the material that it uses instead.
    pub variants: Vec<(usize, usize)>,
}

#[derive(Debug, Default)]
pub struct Node {
    pub name: String,
    pub children: Vec<usize>,
    pub state: NodeState,
    /// Takes the place of the state's translation, rotation and scale.
    pub matrix: Option<DAffine3>,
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
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
    pub weights: Vec<f32>,
    pub hidden: bool,
}

impl Default for NodeState {
    fn default() -> Self {
        Self {
            translation: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            scale: DVec3::ONE,
            weights: Vec::new(),
            hidden: false,
        }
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

#[derive(Clone, Copy, Debug)]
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
    /// All that an animation can change, at a time in one or at rest.
    pub fn pose(&self, animation: Option<usize>, time: f64) -> Pose<'_> {
        let mut pose = Pose {
            nodes: self.nodes.iter().map(|node| node.state.clone()).collect(),
            materials: self.materials.as_slice().into(),
            lights: self.lights.clone(),
            lenses: self.cameras.iter().map(|(_, lens)| *lens).collect(),
        };
        animation
            .iter()
            .flat_map(|&animation| &self.animations[animation].tracks)
            .for_each(|track| track.apply(time, &mut pose));
        pose
    }

    /// Every node's matrix to the model's space. A skin's joints may lie outside the scene that is drawn.
    pub fn transforms(&self, states: &[NodeState]) -> Vec<DAffine3> {
        let local = |(node, state): (&Node, &NodeState)| {
            node.matrix.unwrap_or_else(|| {
                DAffine3::from_scale_rotation_translation(state.scale, state.rotation, state.translation)
            })
        };
        let mut transforms: Vec<_> = self.nodes.iter().zip(states).map(local).collect();
        for parent in self.descend(&self.roots(), |_| true) {
            for &child in &self.nodes[parent].children {
                transforms[child] = transforms[parent] * transforms[child];
            }
        }
        transforms
    }

    pub fn roots(&self) -> Vec<usize> {
        let mut is_root = vec![true; self.nodes.len()];
        self.nodes.iter().flat_map(|node| &node.children).for_each(|&child| is_root[child] = false);
        (0..self.nodes.len()).filter(|&node| is_root[node]).collect()
    }

    /// The nodes below `roots`, depth first, without the branches that `enter` refuses.
    pub fn descend(&self, roots: &[usize], enter: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut order = Vec::new();
        let mut pending = roots.iter().rev().copied().collect::<Vec<_>>();
        while let Some(node) = pending.pop() {
            if enter(node) {
                order.push(node);
                pending.extend(self.nodes[node].children.iter().rev());
            }
        }
        order
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let meshes = self.meshes.iter().flatten().map(|part| part.mesh.bytes());
        let images = self.materials.iter().flat_map(|material| material.textures.iter().flatten());
        let images: std::collections::HashMap<_, _> =
            images.map(|used| (Arc::as_ptr(&used.image), used.image.words.len() * 4)).collect();
        meshes.chain(images.into_values()).sum()
    }

    pub fn summary(&self) -> Summary {
        let parts = self.meshes.iter().flatten().filter(|part| part.mesh.topology == Topology::Triangles);
        Summary {
            nodes: self.nodes.len(),
            meshes: self.meshes.len(),
            triangles: parts.map(|part| part.mesh.count).sum(),
            lights: self.lights.len(),
            skins: self.skins.len(),
            materials: self.materials.iter().map(|material| material.name.clone()).collect(),
            scenes: self.scenes.iter().map(|(name, _)| name.clone()).collect(),
            cameras: self.cameras.iter().map(|(name, _)| name.clone()).collect(),
            animations: self.animations.iter().map(|animation| animation.name.clone()).collect(),
            variants: self.variants.clone(),
        }
    }
}
