//! Animation channels.

use std::collections::HashMap;
use std::sync::Arc;

use super::buffers::Buffers;
use super::pointer::{Target, resolve};
use super::{Document, convert_each, element, schema};
use crate::error::{Fault, invalid};
use crate::model::{Animation, Interpolation, Model, Property, Track, unit_quaternion};

pub fn load(document: &Document, buffers: &Buffers, model: &mut Model) -> Result<Vec<Animation>, Fault> {
    let mut keys = Keys { buffers, read: HashMap::new() };
    convert_each(&document.root.animations, "animation", |animation| {
        let tracks = convert_each(&animation.channels, "channel", |channel| {
            track(document, &mut keys, model, animation, channel)
        })?;
        Ok(Animation { name: animation.name.clone(), tracks: tracks.into_iter().flatten().collect() })
    })
}

/// Reads each accessor once, however many channels share it.
struct Keys<'a> {
    buffers: &'a Buffers<'a>,
    read: HashMap<(usize, usize), Arc<[f32]>>,
}

impl Keys<'_> {
    fn get(&mut self, accessor: usize, width: usize) -> Result<Arc<[f32]>, Fault> {
        if let Some(numbers) = self.read.get(&(accessor, width)) {
            return Ok(numbers.clone());
        }
        let numbers: Arc<[f32]> = self.buffers.finite(accessor, &[width])?.numbers.into();
        self.read.insert((accessor, width), numbers.clone());
        Ok(numbers)
    }
}

/// `None`, with a warning, for a channel that changes nothing that is drawn.
fn track(
    document: &Document,
    keys: &mut Keys,
    model: &mut Model,
    animation: &schema::Animation,
    channel: &schema::Channel,
) -> Result<Option<Track>, Fault> {
    let pointer = match (channel.target.path.as_str(), channel.target.node) {
        ("pointer", _) => channel.target.extensions.pointer.pointer.clone(),
        (path, Some(node)) => format!("/nodes/{node}/{path}"),
        // Some other extension defines its target, and has a warning of its own.
        (_, None) => return Ok(None),
    };
    let Some(Target { index: target, property, width: element_width }) = resolve(model, &pointer)? else {
        document.warn(format!("the animation of \"{pointer:.200}\" is not drawn"));
        return Ok(None);
    };
    let sampler = element(&animation.samplers, channel.sampler, "sampler")?;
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
    if values.len() != width * elements {
        return Err(invalid!("it has {} values for {} times", values.len() / element_width, times.len()));
    }
    // The format forbids animating a node that has a matrix, but exporters do it, and other viewers take it apart.
    if let Property::Translation | Property::Rotation | Property::Scale = property
        && let Some(matrix) = model.nodes[target].matrix.take_if(|matrix| matrix.matrix3.determinant() != 0.0)
    {
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        let state = &mut model.nodes[target].state;
        state.scale = scale;
        state.rotation = unit_quaternion(&rotation.to_array());
        state.translation = translation;
    }
    Ok(Some(Track { target, property, interpolation, times, values, width }))
}
