//! Keyframe animation as glTF's Appendix C defines it. Before the first key and after the last, the nearest holds.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use glam::DQuat;

use super::lens::Lens;
use super::{Field, LAYER_FACTORS, Light, List, Material, Model, NodeState, TextureSlot, TextureUse};
use crate::error::Fault;

#[derive(Debug)]
pub struct Animation {
    /// The JSON pointers of what it moves. They are known even if its keys are broken.
    pub targets: BTreeSet<String>,
    pub tracks: Result<Vec<Track>, Fault>,
}

impl Animation {
    /// The time of its last key, in seconds.
    pub fn length(&self) -> Result<f64, Fault> {
        let tracks = self.tracks.as_ref().map_err(Fault::clone)?;
        Ok(tracks.iter().filter_map(|track| track.times.last()).fold(0.0, |length, &last| length.max(last.into())))
    }
}

/// An animation at one moment, as a part of a blend.
#[derive(Clone, Copy, Debug)]
pub struct Playing {
    pub animation: usize,
    pub time: f64,
    /// Above 0.
    pub weight: f64,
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
        let mut pose = self.rest_pose();
        for &animation in animations {
            self.tracks(animation)?.iter().for_each(|track| _ = track.apply(time, 1.0, &mut pose));
        }
        Ok(pose)
    }

    /// Each property is the weighted mean of the animations that move it. Its rest value makes up a total weight below 1.
    pub fn blended_pose(&self, blend: &[Playing]) -> Result<Pose<'_>, Fault> {
        let mut tracks = Vec::new();
        for playing in blend {
            tracks.extend(self.tracks(playing.animation)?.iter().map(|track| (track, playing)));
        }
        // By property, the weight of what has been mixed so far.
        let mut mixed = HashMap::new();
        for (track, playing) in &tracks {
            let rest = mixed.entry(&track.pointer).or_insert(1.0_f64);
            *rest = (*rest - playing.weight).max(0.0);
        }
        let mut pose = self.rest_pose();
        for (track, playing) in tracks {
            let total = mixed.entry(&track.pointer).or_default();
            *total += playing.weight;
            track.apply(playing.time, playing.weight / *total, &mut pose);
        }
        Ok(pose)
    }

    fn rest_pose(&self) -> Pose<'_> {
        let state = |index| self.nodes.get(index).map(|node| node.state.clone()).unwrap_or_default();
        Pose {
            nodes: (0..self.nodes.count()).map(state).collect(),
            materials: Cow::Borrowed(&self.materials),
            lights: self.lights.clone(),
            lenses: self.cameras.clone(),
        }
    }

    fn tracks(&self, animation: usize) -> Result<&[Track], Fault> {
        self.animations.get(animation)?.tracks.as_deref().map_err(Fault::clone)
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
    /// The JSON pointer of what it moves.
    pub pointer: String,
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
    /// Moves its property this share of the way to its value at a time. What has no values between switches halfway.
    /// `None` if its target is broken or absent.
    fn apply(&self, time: f64, share: f64, pose: &mut Pose) -> Option<()> {
        let value = self.sample(time);
        let at = self.target;
        let mixed = |old: f64, new: f64| if share < 1.0 { old + (new - old) * share } else { new };
        let mix = |field: &mut [f64]| field.iter_mut().zip(&value).for_each(|(old, &new)| *old = mixed(*old, new));
        match self.property {
            Property::Translation => mix(pose.nodes[at].take_matrix_apart().translation.as_mut()),
            Property::Scale => mix(pose.nodes[at].take_matrix_apart().scale.as_mut()),
            Property::Rotation => {
                let rotation = &mut pose.nodes[at].take_matrix_apart().rotation;
                let new = unit_quaternion(&value);
                let [of_old, of_new] = slerp_weights(rotation.dot(new), share);
                *rotation =
                    if share < 1.0 { unit_quaternion(&(*rotation * of_old + new * of_new).to_array()) } else { new };
            }
            Property::Weights | Property::Weight(_) => {
                let first = if let Property::Weight(index) = self.property { index } else { 0 };
                let mut weights = Vec::from_iter(pose.nodes[at].weights.iter().map(|&weight| f64::from(weight)));
                let is_whole = matches!(self.property, Property::Weights);
                weights.resize(if is_whole { value.len() } else { weights.len().max(first + 1) }, 0.0);
                crate::job::charge(size_of::<f32>() * weights.len());
                mix(&mut weights[first..]);
                pose.nodes[at].weights = weights.iter().map(|&weight| weight as f32).collect();
            }
            Property::Material(field) => mix(field(pose.materials.to_mut().get_mut(at)?)),
            Property::Layer(factor) => {
                let layers = &mut pose.materials.to_mut().get_mut(at)?.layers;
                let mut values = LAYER_FACTORS[factor].get(layers);
                mix(&mut values);
                LAYER_FACTORS[factor].set(layers, &values);
            }
            Property::Texture(slot, field) => {
                mix(field(pose.materials.to_mut().get_mut(at)?.textures[slot as usize].as_mut()?));
            }
            Property::Light(field) => mix(field(pose.lights.get_mut(at)?)),
            Property::Visible | Property::Lens(_) if share < 0.5 => {}
            Property::Visible => pose.nodes[at].hidden = value[0] == 0.0,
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
                let [of_from, of_to] = slerp_weights(cosine, t);
                self.combine(&[(of_from, from), (of_to, to)])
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

/// Shoemake 1985: the weights of two quaternions with this dot product, the short way round. The sum must be normalised.
fn slerp_weights(cosine: f64, t: f64) -> [f64; 2] {
    let angle = libm::acos(cosine.abs().min(1.0)).max(1e-9);
    [libm::sin(angle * (1.0 - t)), libm::sin(angle * t).copysign(cosine)]
}

/// Normalises four numbers; all zeros is no rotation.
pub fn unit_quaternion(xyzw: &[f64]) -> DQuat {
    glam::DVec4::from_slice(xyzw).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}
