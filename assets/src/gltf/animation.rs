//! Animation channels.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::buffers::Buffers;
use super::pointer::{Target, resolve};
use super::{Document, schema};
use crate::error::{Fault, invalid};
use crate::limits;
use crate::model::{Animation, Interpolation, List, Model, Property, Track};

pub fn load(document: &Document, buffers: &Buffers, model: &Model) -> List<Animation> {
    let mut keys = Keys { buffers, read: HashMap::new() };
    document.root.animations.map(|index, animation| {
        let mut targets = BTreeSet::new();
        let mut tracks = Vec::new();
        for (place, channel) in animation.channels.iter().enumerate() {
            let Some(pointer) = pointer(channel) else { continue };
            let Some(target) = resolve(model, &pointer) else {
                document.notes.warn(format!("the animation of \"{pointer:.200}\" is not drawn"));
                continue;
            };
            let is_one_weight = matches!(target.property, Property::Weight(_));
            targets.insert(if is_one_weight { format!("/nodes/{}/weights", target.index) } else { pointer.clone() });
            let sampler = animation.samplers.get(channel.sampler).ok_or_else(|| invalid!("its sampler is missing"));
            let track = sampler.and_then(|sampler| track(&mut keys, sampler, pointer, target));
            tracks.push(track.map_err(|fault| fault.within(format!("animation {index}: channel {place}"))));
        }
        Ok(Animation { targets, tracks: tracks.into_iter().collect() })
    })
}

/// `None` if another extension defines the target. That has a warning of its own.
fn pointer(channel: &schema::Channel) -> Option<String> {
    match channel.target.path.as_str() {
        "pointer" => Some(channel.target.extensions.pointer.pointer.clone()),
        path => Some(format!("/nodes/{}/{path}", channel.target.node?)),
    }
}

type Numbers = Result<Arc<[f32]>, Fault>;

/// Reads each accessor once, however many channels share it.
struct Keys<'a> {
    buffers: &'a Buffers<'a>,
    read: HashMap<(usize, usize), Numbers>,
}

impl Keys<'_> {
    fn get(&mut self, accessor: usize, width: usize) -> Numbers {
        let read = || Ok(self.buffers.finite(accessor, &[width])?.numbers.into());
        self.read.entry((accessor, width)).or_insert_with(read).clone()
    }
}

fn track(keys: &mut Keys, sampler: &schema::AnimationSampler, pointer: String, target: Target) -> Result<Track, Fault> {
    let Target { index: target, property, width: element_width } = target;
    let (interpolation, per_key) = match sampler.interpolation.as_str() {
        "STEP" => (Interpolation::Step, 1),
        "LINEAR" => (Interpolation::Linear, 1),
        "CUBICSPLINE" => (Interpolation::Cubic, 3),
        other => return Err(invalid!("\"{other:.40}\" is not an interpolation")),
    };
    let times = keys.get(sampler.input, 1)?;
    let values = keys.get(sampler.output, element_width)?;
    if times.is_empty() || !times.is_sorted() {
        return Err(invalid!("its times are missing or do not rise"));
    }
    let elements = times.len() * per_key;
    let width = if matches!(property, Property::Weights) { values.len() / elements } else { element_width };
    limits::check(width, limits::MORPH_WEIGHTS, "weights")?;
    if values.len() < width * elements {
        return Err(invalid!("it has {} values for {} times", values.len() / element_width, times.len()));
    }
    if values.len() > width * elements {
        keys.buffers
            .notes
            .repair(format!("accessors[{}].count", sampler.output), "values after the last key are ignored");
    }
    Ok(Track { pointer, target, property, interpolation, times, values, width })
}
