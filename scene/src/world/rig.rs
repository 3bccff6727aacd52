//! An object's clips, nodes and skeletons.

use assets::error::Fault;
use glam::{DAffine3, DMat4, Mat4};

use super::{Handle, Pose, Scene};
use crate::settings::Selector;

/// One of a model's animations.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clip {
    /// Empty if it has none.
    pub name: String,
    /// The time of its last key, in seconds.
    pub length: f64,
}

/// A node of an object's model, as it is posed now.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// Empty if it has none.
    pub name: String,
    /// The index of its parent.
    pub parent: Option<usize>,
    /// From its own space to its parent's.
    pub local: Mat4,
    /// From its own space to the world, leaving aside the object's `instances` or `grid`.
    pub world: Mat4,
    /// One for each morph target of its mesh.
    pub morph_weights: Vec<f32>,
}

impl Scene {
    /// Poses an object, which from then on ignores `image.time`. With `None`, it is as if it had never been posed.
    pub fn set_pose(&mut self, handle: Handle, pose: Option<Pose>) -> Result<(), Fault> {
        let mut blueprint = self.blueprint(handle)?.clone();
        if !blueprint.has_own_time {
            blueprint.time = self.settings.image.time;
        }
        blueprint.joints.clear();
        blueprint.own_pose = pose.map(Into::into);
        self.rebuild(handle, blueprint)
    }

    /// The animations of an object's model, in the file's order.
    pub fn clips(&self, handle: Handle) -> Result<Vec<Clip>, Fault> {
        let model = &self.blueprint(handle)?.model;
        let clip = |(index, name): (usize, &String)| {
            Ok(Clip { name: name.clone(), length: model.animations.get(index)?.length()? })
        };
        model
            .animations
            .names()
            .iter()
            .enumerate()
            .map(clip)
            .collect::<Result<_, _>>()
            .map_err(|fault| model.blame(fault))
    }

    /// The length of the longest animation that `image.time` plays; 0 if there is none.
    #[doc(hidden)]
    pub fn animation_length(&self) -> Result<f64, Fault> {
        let mut longest: f64 = 0.0;
        for blueprint in self.contents.objects.iter().filter_map(|(_, object)| object.body.blueprint.as_ref()) {
            for index in blueprint.animations()? {
                longest = longest.max(blueprint.model.animations.get(index)?.length()?);
            }
        }
        Ok(longest)
    }

    /// The nodes of an object's model, in the file's order.
    pub fn nodes(&self, handle: Handle) -> Result<Vec<Node>, Fault> {
        let blueprint = self.blueprint(handle)?;
        let model = &blueprint.model;
        let tree = blueprint.tree()?;
        let pose = blueprint.pose()?;
        let to_world = self.contents.objects[self.contents.slot(handle)?].transform * blueprint.object().scale;
        let narrow = |transform: DAffine3| DMat4::from(transform).as_mat4();
        let node = |(index, in_model): (usize, DAffine3)| {
            let state = &pose.nodes[index];
            let weights = state.weights.iter().copied().chain(std::iter::repeat(0.0));
            Node {
                name: model.nodes.names()[index].clone(),
                parent: tree.parent(index),
                local: narrow(state.transform()),
                world: narrow(to_world * in_model),
                morph_weights: weights.take(model.morph_target_count(index)).collect(),
            }
        };
        Ok(tree.transforms(&pose).into_iter().enumerate().map(node).collect())
    }

    /// The index of an object's first node with this name.
    pub fn find_node(&self, handle: Handle, name: &str) -> Result<usize, Fault> {
        Selector::from(name).find_in("node", self.blueprint(handle)?.model.nodes.names())
    }

    /// For each skin of an object's model, the indices of the nodes that are its joints.
    pub fn skins(&self, handle: Handle) -> Result<Vec<Vec<usize>>, Fault> {
        let model = &self.blueprint(handle)?.model;
        let joints = |skin| Ok(model.skins.get(skin)?.joints.iter().map(|&(node, _)| node).collect());
        (0..model.skins.count()).map(joints).collect::<Result<_, _>>().map_err(|fault| model.blame(fault))
    }
}
