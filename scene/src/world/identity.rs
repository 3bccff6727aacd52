//! What an id among a frame's AOVs stands for.

use super::{Handle, Scene};

/// One placed mesh with one material.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity {
    /// Its object.
    pub handle: Handle,
    /// That object's `name`, or else what messages call it.
    pub object_name: String,
    /// Which of the object's `instances` or `grid` it is, from 0. A node's own instances each have a run of these.
    pub copy: usize,
    /// Its index among the object's [nodes](Scene::nodes).
    pub node: usize,
    /// Empty if that node has none.
    pub node_name: String,
    /// Its index among the object's [materials](Scene::materials).
    pub material: usize,
    /// That material's name.
    pub material_name: String,
}

impl Scene {
    /// What an id stands for; `None` for 0, which is the background. An id holds until its object is retired, or a pose
    /// shows or hides one of its nodes.
    pub fn identify(&self, id: u32) -> Option<Identity> {
        let instance = self.contents.instances.all().get(id.checked_sub(1)? as usize)?.as_ref()?;
        let slot = self.contents.primitives[instance.primitive].object;
        let body = &self.contents.objects[slot].body;
        let part = body.parts[instance.part as usize];
        let material = body.primitives[part.primitive].material;
        let node = part.node as usize;
        Some(Identity {
            handle: self.contents.handle(slot),
            object_name: body.label.clone(),
            copy: part.copy as usize,
            node,
            node_name: body.blueprint.as_ref().map(|own| own.model.nodes.names()[node].clone()).unwrap_or_default(),
            material: body.material_sources.get(material).map_or(0, |source| source.index),
            material_name: body.materials[material].name.clone(),
        })
    }
}
