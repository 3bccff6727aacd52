//! Animation channels.

use std::collections::HashMap;
use std::sync::Arc;

use super::buffers::Buffers;
use super::{Document, convert_each, element, schema};
use crate::error::{Fault, invalid};
use crate::model::{Animation, Interpolation, Model, Property, Track, unit_quaternion};

pub fn load(document: &Document, buffers: &Buffers, model: &mut Model) -> Result<Vec<Animation>, Fault> {
    let mut keys = Keys { buffers, read: HashMap::new() };
    convert_each(&document.root.animations, "animation", |animation| {
        let tracks =
            convert_each(&animation.channels, "channel", |channel| track(&mut keys, model, animation, channel))?;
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

/// `None` for a channel whose target an extension defines; that extension has its own warning.
fn track(
    keys: &mut Keys,
    model: &mut Model,
    animation: &schema::Animation,
    channel: &schema::Channel,
) -> Result<Option<Track>, Fault> {
    let (property, element_width) = match channel.target.path.as_str() {
        "translation" => (Property::Translation, 3),
        "rotation" => (Property::Rotation, 4),
        "scale" => (Property::Scale, 3),
        "weights" => (Property::Weights, 1),
        _ => return Ok(None),
    };
    let Some(node) = channel.target.node else { return Ok(None) };
    element(&model.nodes, node, "node")?;
    let sampler = element(&animation.samplers, channel.sampler, "sampler")?;
    let (interpolation, per_key) = match sampler.interpolation.as_str() {
        "STEP" => (Interpolation::Step, 1),
        "LINEAR" => (Interpolation::Linear, 1),
        "CUBICSPLINE" => (Interpolation::Cubic, 3),
        other => return Err(invalid!("\"{other:.40}\" is not an interpolation")),
    };
    let (times, values) = (keys.get(sampler.input, 1)?, keys.get(sampler.output, element_width)?);
    if times.is_empty() || !times.is_sorted() {
        return Err(invalid!("its times are missing or do not rise"));
    }
    let elements = times.len() * per_key;
    let width = if property == Property::Weights { values.len() / elements } else { element_width };
    if values.len() != width * elements {
        return Err(invalid!("it has {} values for {} times", values.len() / element_width, times.len()));
    }
    // The format forbids animating a node that has a matrix, but exporters do it, and other viewers take it apart.
    let target = &mut model.nodes[node];
    if let Some(matrix) =
        target.matrix.take_if(|matrix| property != Property::Weights && matrix.matrix3.determinant() != 0.0)
    {
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        (target.state.scale, target.state.translation) = (scale, translation);
        target.state.rotation = unit_quaternion(&rotation.to_array());
    }
    Ok(Some(Track { node, property, interpolation, times, values, width }))
}
