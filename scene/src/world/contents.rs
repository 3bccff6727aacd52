//! Everything that is placed in a scene. Each item keeps its slot and its triangle ids until it is removed, so that
//! adding and removing others changes none of its records.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use assets::bounds::Bounds;
use assets::error::{Fault, invalid};
use assets::limits;
use assets::model::{Material, Topology};
use glam::DAffine3;
use lanes::number::Word;
use rayon::prelude::*;
use shared_math::records::ID_BLOCK;

use super::body::{Body, Cost, Primitive};
use crate::camera::ModelCamera;
use crate::runs::Runs;
use crate::slots::Slots;

/// Squares of distances must fit in an `f32` with room to spare.
const FARTHEST: f64 = 1e12;
/// Fewer instances than this are not worth a thread of their own.
pub const SMALLEST_SHARE: usize = 2048;

#[derive(Clone, Debug)]
pub struct Object {
    pub body: Arc<Body>,
    /// Unique within this process.
    pub serial: u64,
    pub transform: DAffine3,
    /// The prefab's own transform, which is included in `transform`.
    pub offset: DAffine3,
    pub hidden: bool,
    /// The slots of its body's materials, primitives and parts.
    pub materials: Vec<usize>,
    pub primitives: Vec<usize>,
    instances: Vec<usize>,
    /// Its blocks of triangle ids.
    blocks: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub primitive: usize,
    pub first_id: Word,
    pub hidden: bool,
    pub transform: DAffine3,
    pub bounds: Bounds,
}

#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub objects: Slots<Object>,
    pub materials: Slots<Material>,
    pub primitives: Slots<Primitive>,
    pub instances: Slots<Instance>,
    /// For each block of triangle ids, the slot of its instance.
    pub id_table: Vec<Word>,
    blocks: Runs,
    pub cost: Cost,
}

impl Contents {
    /// A box around the shown instances that `includes` accepts.
    pub fn bounds_of(&self, includes: impl Fn(&Instance) -> bool + Sync) -> Bounds {
        let of_share = |share: &[Option<Instance>]| {
            let shown = share.iter().flatten().filter(|instance| !instance.hidden && includes(instance));
            shown.fold(Bounds::EMPTY, |bounds, instance| bounds.union(instance.bounds))
        };
        self.instances.all().par_chunks(SMALLEST_SHARE).map(of_share).reduce(|| Bounds::EMPTY, Bounds::union)
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds_of(|_| true)
    }

    /// Whether a primitive casts a shadow, by a map or by rays.
    pub fn casts_shadow(&self, primitive: &Primitive) -> bool {
        primitive.mesh.topology == Topology::Triangles
            && !primitive.is_sprites()
            && self.objects[primitive.object].body.shadows
    }

    /// Whether it casts one that a shadow map can hold.
    pub fn is_in_shadow_maps(&self, primitive: &Primitive) -> bool {
        self.casts_shadow(primitive) && !self.materials[primitive.material].is_translucent()
    }

    /// Whether it casts one that only rays can find.
    pub fn casts_unmapped_shadow(&self, primitive: &Primitive) -> bool {
        self.casts_shadow(primitive) && self.materials[primitive.material].is_translucent()
    }

    /// The cameras of the objects' models.
    pub fn cameras(&self) -> Vec<ModelCamera> {
        let placed = |object: &Object| {
            let cameras = object.body.cameras.iter();
            Vec::from_iter(
                cameras.map(|own| ModelCamera { transform: object.transform * own.transform, ..own.clone() }),
            )
        };
        self.objects.iter().flat_map(|(_, object)| placed(object)).collect()
    }

    /// Returns the object's slot. A refusal changes nothing.
    pub fn insert(&mut self, body: Arc<Body>, transform: DAffine3) -> Result<usize, Fault> {
        self.insert_into(None, body, transform)
    }

    /// Gives an object another body. A refusal leaves its slot vacant.
    pub fn replace(&mut self, slot: usize, body: Arc<Body>) -> Result<(), Fault> {
        let Object { serial, transform, hidden, .. } = self.objects[slot];
        self.remove(slot);
        self.insert_into(Some(slot), body, transform)?;
        self.objects[slot].serial = serial;
        self.set_hidden(slot, hidden);
        Ok(())
    }

    fn insert_into(&mut self, hole: Option<usize>, body: Arc<Body>, transform: DAffine3) -> Result<usize, Fault> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let cost = self.cost.plus(body.cost)?;
        let placed = place(&body, |primitive| body.primitives[primitive].bounds, &transform)?;
        let blocks_of = |primitive: usize| body.primitives[primitive].triangle_count().div_ceil(ID_BLOCK as usize);
        let blocks = self.blocks.take(body.parts.iter().map(|&(primitive, _)| blocks_of(primitive)).sum());
        let ids = blocks.end as u64 * ID_BLOCK as u64;
        limits::check(ids, Word::MAX as u64, "triangle ids").inspect_err(|_| self.blocks.give_back(blocks.clone()))?;
        self.cost = cost;
        self.id_table.resize(self.blocks.end(), 0);

        let object = Object {
            body: body.clone(),
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            transform,
            offset: DAffine3::IDENTITY,
            hidden: false,
            materials: body.materials.iter().map(|material| self.materials.insert(material.clone())).collect(),
            primitives: body.primitives.iter().map(|primitive| self.primitives.insert(primitive.clone())).collect(),
            instances: Vec::with_capacity(body.parts.len()),
            blocks: blocks.clone(),
        };
        let slot = match hole {
            Some(hole) => self.objects.refill(hole, object),
            None => self.objects.insert(object),
        };
        let object = &mut self.objects[slot];
        let mut next_block = blocks.start;
        for &own in &object.primitives {
            let primitive = &mut self.primitives[own];
            primitive.object = slot;
            primitive.material = object.materials[primitive.material];
            primitive.coarser.iter_mut().for_each(|level| *level = object.primitives[*level]);
        }
        for (&(primitive, _), (transform, bounds)) in body.parts.iter().zip(placed) {
            let first_id = next_block as Word * ID_BLOCK;
            let own = object.primitives[primitive];
            let instance =
                self.instances.insert(Instance { primitive: own, first_id, hidden: false, transform, bounds });
            self.id_table[next_block..][..blocks_of(primitive)].fill(instance as Word);
            next_block += blocks_of(primitive);
            object.instances.push(instance);
        }
        Ok(slot)
    }

    pub fn remove(&mut self, slot: usize) {
        let Object { body, materials, primitives, instances, blocks, .. } = self.objects.remove(slot);
        materials.into_iter().for_each(|own| drop(self.materials.remove(own)));
        primitives.into_iter().for_each(|own| drop(self.primitives.remove(own)));
        instances.into_iter().for_each(|own| _ = self.instances.remove(own));
        self.blocks.give_back(blocks);
        self.cost.triangles -= body.cost.triangles;
        self.cost.parts -= body.cost.parts;
        self.cost.deformed_bytes -= body.cost.deformed_bytes;
    }

    /// Moves an object, or updates its bounds after its primitives' have changed. An error changes nothing.
    pub fn move_to(&mut self, slot: usize, transform: DAffine3) -> Result<(), Fault> {
        let object = &mut self.objects[slot];
        let placed = place(&object.body, |primitive| self.primitives[object.primitives[primitive]].bounds, &transform)?;
        for (&own, (transform, bounds)) in object.instances.iter().zip(placed) {
            self.instances[own].transform = transform;
            self.instances[own].bounds = bounds;
        }
        object.transform = transform;
        Ok(())
    }

    pub fn set_hidden(&mut self, slot: usize, hidden: bool) {
        self.objects[slot].hidden = hidden;
        self.objects[slot].instances.iter().for_each(|&own| self.instances[own].hidden = hidden);
    }
}

/// The transform and the bounds of each part of a body in the world.
fn place(
    body: &Body,
    bounds_of: impl Fn(usize) -> Bounds,
    transform: &DAffine3,
) -> Result<Vec<(DAffine3, Bounds)>, Fault> {
    let part = |&(primitive, local): &(usize, DAffine3)| {
        let transform = *transform * local;
        let bounds = bounds_of(primitive).transformed(&transform);
        let is_near = [bounds.min, bounds.max].iter().all(|corner| corner.abs().cmple([FARTHEST; 3].into()).all());
        is_near.then_some((transform, bounds))
    };
    let placed: Option<_> = body.parts.iter().map(part).collect();
    placed.ok_or_else(|| invalid!("its mesh reaches more than {FARTHEST:e} m from the origin"))
}
