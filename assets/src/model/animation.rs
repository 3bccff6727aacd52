//! Keyframe animation as glTF's Appendix C defines it. Before the first key and after the last, the nearest holds.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use glam::{DQuat, DVec3};

use super::lens::Lens;
use super::{Field, LAYER_FACTORS, Light, List, Material, Model, NodeState, TextureSlot, TextureUse};
use crate::error::Fault;

#[derive(Debug)]
pub struct Animation {
    /// The JSON pointers of what it moves. They are known even if its keys are broken.
    pub targets: BTreeSet<String>,
    pub tracks: Result<Vec<Track>, Fault>,
}

/// A model's state at one moment.
pub struct Pose<'a> {
    pub nodes: Vec<NodeState>,
    pub materials: Cow<'a, List<Material>>,
    pub lights: List<Light>,
    pub lenses: List<Lens>,
}

impl Model {
    /// The animations that play if none is chosen: each that moves nothing that an earlier one of them moves. So the
    /// parts of a machine all run, while a character's clips, which are alternatives, do not mix.
    pub fn default_animations(&self) -> Vec<usize> {
        let mut moved = HashSet::new();
        let mut plays = |&index: &usize| {
            // What a malformed one moves is not known, so it plays, and fails, only as the first.
            let Ok(animation) = self.animations.get(index) else { return index == 0 };
            let is_new = animation.targets.iter().all(|target| !moved.contains(target));
            moved.extend(animation.targets.iter().filter(|_| is_new));
            is_new
        };
        (0..self.animations.count()).filter(&mut plays).collect()
    }

    /// The state at a time in these animations. Where two move the same thing, the later one decides.
    pub fn pose(&self, animations: &[usize], time: f64) -> Result<Pose<'_>, Fault> {
        let state = |index| self.nodes.get(index).map(|node| node.state.clone()).unwrap_or_default();
        let mut pose = Pose {
            nodes: (0..self.nodes.count()).map(state).collect(),
            materials: Cow::Borrowed(&self.materials),
            lights: self.lights.clone(),
            lenses: self.cameras.clone(),
        };
        for &animation in animations {
            let tracks = self.animations.get(animation)?.tracks.as_ref().map_err(Fault::clone)?;
            tracks.iter().for_each(|track| _ = track.apply(time, &mut pose));
        }
        Ok(pose)
    }
}

/// What a track changes: of a node, unless its name says otherwise.
#[derive(Clone, Copy, Debug)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    Weight(usize),
    Visible,
    Material(Field<Material>),
    /// One of a material's [`LAYER_FACTORS`].
    Layer(usize),
    /// Of a material's texture.
    Texture(TextureSlot, Field<TextureUse>),
    Light(Field<Light>),
    Lens(fn(&mut Lens, f64)),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Step,
    Linear,
    Cubic,
}

#[derive(Debug)]
pub struct Track {
    /// The index of its node, material, light or camera.
    pub target: usize,
    pub property: Property,
    pub interpolation: Interpolation,
    /// Not empty, and never falling.
    pub times: std::sync::Arc<[f32]>,
    /// For each key `width` numbers; a cubic key has its incoming tangent before them and its outgoing one after.
    pub values: std::sync::Arc<[f32]>,
    pub width: usize,
}

impl Track {
    /// `None` if its target is broken or absent.
    fn apply(&self, time: f64, pose: &mut Pose) -> Option<()> {
        let value = self.sample(time);
        let at = self.target;
        match self.property {
            Property::Translation => pose.nodes[at].take_matrix_apart().translation = DVec3::from_slice(&value),
            Property::Scale => pose.nodes[at].take_matrix_apart().scale = DVec3::from_slice(&value),
            Property::Rotation => pose.nodes[at].take_matrix_apart().rotation = unit_quaternion(&value),
            Property::Weights => pose.nodes[at].weights = value.iter().map(|&weight| weight as f32).collect(),
            Property::Weight(index) => {
                let mut weights = Vec::from(&pose.nodes[at].weights[..]);
                weights.resize(weights.len().max(index + 1), 0.0);
                weights[index] = value[0] as f32;
                pose.nodes[at].weights = weights.into();
            }
            Property::Visible => pose.nodes[at].hidden = value[0] == 0.0,
            Property::Material(field) => field(pose.materials.to_mut().get_mut(at)?).copy_from_slice(&value),
            Property::Layer(factor) => {
                LAYER_FACTORS[factor].set(&mut pose.materials.to_mut().get_mut(at)?.layers, &value);
            }
            Property::Texture(slot, field) => {
                field(pose.materials.to_mut().get_mut(at)?.textures[slot as usize].as_mut()?).copy_from_slice(&value);
            }
            Property::Light(field) => field(pose.lights.get_mut(at)?).copy_from_slice(&value),
            Property::Lens(set) => set(pose.lenses.get_mut(at)?, value[0]),
        }
        Some(())
    }

    fn sample(&self, time: f64) -> Vec<f64> {
        // Times are stored as f32, so 0.1 typed in a scene must become the same 0.1 to land on its key.
        let after = self.times.partition_point(|&key| key <= time as f32);
        let before = after.saturating_sub(1);
        if after == 0 || after == self.times.len() || self.interpolation == Interpolation::Step {
            return self.combine(&[(1.0, self.value(before))]);
        }
        let span = f64::from(self.times[after]) - f64::from(self.times[before]);
        let t = ((time - f64::from(self.times[before])) / span).clamp(0.0, 1.0);
        let from = self.value(before);
        let to = self.value(after);
        match (self.interpolation, self.property) {
            (Interpolation::Cubic, _) => {
                let arrival = t * t * (3.0 - 2.0 * t);
                let leaving = span * t * (1.0 - t) * (1.0 - t);
                let entering = span * t * t * (t - 1.0);
                self.combine(&[(1.0 - arrival, from), (leaving, from + 1), (entering, to - 1), (arrival, to)])
            }
            (_, Property::Rotation) => {
                let cosine: f64 = (0..4).map(|axis| self.number(from, axis) * self.number(to, axis)).sum();
                let angle = libm::acos(cosine.abs().min(1.0)).max(1e-9);
                self.combine(&[(libm::sin(angle * (1.0 - t)), from), (libm::sin(angle * t).copysign(cosine), to)])
            }
            _ => self.combine(&[(1.0 - t, from), (t, to)]),
        }
    }

    /// The index of a key's value among the values and tangents.
    fn value(&self, key: usize) -> usize {
        if self.interpolation == Interpolation::Cubic { 3 * key + 1 } else { key }
    }

    fn number(&self, element: usize, axis: usize) -> f64 {
        self.values[element * self.width + axis].into()
    }

    fn combine(&self, terms: &[(f64, usize)]) -> Vec<f64> {
        (0..self.width)
            .map(|axis| terms.iter().map(|&(weight, element)| weight * self.number(element, axis)).sum())
            .collect()
    }
}

/// Normalises four numbers; all zeros is no rotation.
pub fn unit_quaternion(xyzw: &[f64]) -> DQuat {
    glam::DVec4::from_slice(xyzw).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}
