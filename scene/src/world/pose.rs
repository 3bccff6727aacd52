//! The pose that an application gives one object.

use assets::error::{Fault, invalid};
use assets::model::{self, Model, Playing};
use glam::Mat4;

use crate::narrow::affine;
use crate::settings::Selector;

/// A blend of a model's animation clips, and then any nodes that are moved by hand. The default is its rest pose.
///
/// Each property is the weighted mean of the clips that move it, and its rest value makes up a total weight below 1.
/// So a walk and a run mix, while a wave of the arm leaves the legs alone.
#[derive(Clone, Debug, Default)]
pub struct Pose {
    clips: Vec<ClipMoment>,
    transforms: Vec<(Selector, Mat4)>,
    morphs: Vec<(Selector, Vec<f32>)>,
}

#[derive(Clone, Debug)]
struct ClipMoment {
    clip: Selector,
    seconds: f64,
    weight: f64,
    loops: bool,
}

impl Pose {
    /// Adds a clip at a time. Before its first key and after its last, it holds still.
    #[must_use]
    pub fn clip(mut self, clip: impl Into<Selector>, seconds: f64, weight: f64) -> Self {
        self.clips.push(ClipMoment { clip: clip.into(), seconds, weight, loops: false });
        self
    }

    /// Adds a clip that starts again whenever it ends.
    #[must_use]
    pub fn looped(mut self, clip: impl Into<Selector>, seconds: f64, weight: f64) -> Self {
        self.clips.push(ClipMoment { clip: clip.into(), seconds, weight, loops: true });
        self
    }

    /// Gives a node this transform to its parent's space. Its children, and any skin that it is a joint of, follow.
    #[must_use]
    pub fn node(mut self, node: impl Into<Selector>, transform: Mat4) -> Self {
        self.transforms.push((node.into(), transform));
        self
    }

    /// Gives the mesh of a node a weight for each of its morph targets.
    #[must_use]
    pub fn morph(mut self, node: impl Into<Selector>, weights: &[f32]) -> Self {
        self.morphs.push((node.into(), weights.into()));
        self
    }

    pub(super) fn of<'a>(&self, model: &'a Model) -> Result<model::Pose<'a>, Fault> {
        let mut blend = self.clips.iter().map(|moment| moment.in_model(model)).collect::<Result<Vec<_>, _>>()?;
        blend.retain(|playing| playing.weight > 0.0);
        let mut pose = model.blended_pose(&blend)?;
        for (node, transform) in &self.transforms {
            pose.nodes[node.find_in("node", model.nodes.names())?].matrix = Some(affine(*transform)?);
        }
        for (node, weights) in &self.morphs {
            let node = node.find_in("node", model.nodes.names())?;
            let count = model.morph_target_count(node);
            if weights.len() != count || !weights.iter().all(|weight| weight.is_finite()) {
                return Err(invalid!("node {node} needs {count} finite morph weights, not {weights:?}"));
            }
            pose.nodes[node].weights = weights[..].into();
        }
        Ok(pose)
    }
}

impl ClipMoment {
    fn in_model(&self, model: &Model) -> Result<Playing, Fault> {
        let Self { seconds, weight, .. } = *self;
        if !(seconds.is_finite() && weight.is_finite() && weight >= 0.0) {
            return Err(invalid!("a clip needs a finite time and a weight from 0 up, not {seconds} and {weight}"));
        }
        let animation = self.clip.find_in("animation", model.animations.names())?;
        let length = model.animations.get(animation)?.length()?;
        let time = if self.loops && length > 0.0 { seconds.rem_euclid(length) } else { seconds };
        Ok(Playing { animation, time, weight })
    }
}
