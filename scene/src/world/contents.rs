//! Everything that is placed in a scene. Each item keeps its slot and its triangle ids until it is removed, so that
//! adding and removing others changes none of its records.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use assets::bounds::Bounds;
use assets::error::{Fault, invalid};
use assets::limits;
use assets::model::{Material, Topology};
use glam::DAffine3;
use lanes::number::Word;
use rayon::prelude::*;
use shared_math::records::ID_BLOCK;

use super::body::{Body, Cost, Part, Primitive};
use crate::camera::ModelCamera;
use crate::runs::Runs;
use crate::serials::serial;
use crate::slots::Slots;

/// Squares of distances must fit in an `f32` with room to spare.
const FARTHEST: f64 = 1e12;
/// Fewer instances than this are not worth a thread of their own.
pub const SMALLEST_SHARE: usize = 2048;

#[derive(Clone, Debug)]
pub struct Object {
    pub body: Arc<Body>,
    /// Its body before any edit.
    pub(super) spawned: Arc<Body>,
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
    /// Its index among its body's parts.
    pub part: u32,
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
    /// By serial, the slots of the objects that have lights or cameras, or follow the time.
    active: BTreeMap<u64, usize>,
    pub cost: Cost,
    /// A new serial after each change of the scene that can show under a pixel.
    pub revision: u64,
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

    /// The objects that have lights or cameras, or follow the time, with their slots. The oldest is first, whichever slots
    /// happened to be free.
    pub(super) fn active(&self) -> impl Iterator<Item = (usize, &Object)> {
        self.active.values().map(|&slot| (slot, &self.objects[slot]))
    }

    /// The cameras in the models of the objects up to this serial.
    pub fn cameras(&self, last: u64) -> Vec<ModelCamera> {
        let placed = |object: &Object| {
            let cameras = object.body.cameras.iter();
            Vec::from_iter(
                cameras.map(|own| ModelCamera { transform: object.transform * own.transform, ..own.clone() }),
            )
        };
        self.active.range(..=last).flat_map(|(_, &slot)| placed(&self.objects[slot])).collect()
    }

    /// Returns the object's slot. A refusal changes nothing.
    pub fn insert(&mut self, body: Arc<Body>, transform: DAffine3) -> Result<usize, Fault> {
        static EMPTY: LazyLock<Arc<Body>> = LazyLock::new(|| Body::empty(String::new()).into());
        let slot = self.objects.insert(Object {
            body: EMPTY.clone(),
            spawned: body.clone(),
            serial: serial(),
            transform,
            offset: DAffine3::IDENTITY,
            hidden: false,
            materials: Vec::new(),
            primitives: Vec::new(),
            instances: Vec::new(),
            blocks: 0..0,
        });
        self.replace(slot, body).inspect_err(|_| self.remove(slot)).map(|_| slot)
    }

    /// Gives an object another body, in the slots that it has, and returns the last one. A refusal changes nothing.
    pub fn replace(&mut self, slot: usize, body: Arc<Body>) -> Result<Arc<Body>, Fault> {
        let object = &mut self.objects[slot];
        let cost = self.cost.minus(object.body.cost).plus(body.cost)?;
        let placed = place(&body, &object.transform)?;
        let blocks_of = |part: &Part| body.primitives[part.primitive].triangle_count().div_ceil(ID_BLOCK as usize);
        let block_count = body.parts.iter().map(blocks_of).sum();
        if block_count != object.blocks.len() {
            let blocks = self.blocks.take(block_count);
            limits::check(blocks.end as u64 * ID_BLOCK as u64, Word::MAX as u64, "triangle ids")
                .inspect_err(|_| self.blocks.give_back(blocks.clone()))?;
            self.blocks.give_back(std::mem::replace(&mut object.blocks, blocks));
            self.id_table.resize(self.blocks.end(), 0);
        }
        self.cost = cost;
        self.revision = serial();

        self.materials.assign(&mut object.materials, body.materials.iter().cloned());
        self.primitives.assign(&mut object.primitives, body.primitives.iter().cloned());
        for &own in &object.primitives {
            let primitive = &mut self.primitives[own];
            primitive.object = slot;
            primitive.material = object.materials[primitive.material];
            primitive.coarser.iter_mut().for_each(|level| *level = object.primitives[*level]);
        }
        let mut next_block = object.blocks.start;
        let instances = body.parts.iter().zip(placed).enumerate().map(|(index, (part, (transform, bounds)))| {
            let first_id = next_block as Word * ID_BLOCK;
            next_block += blocks_of(part);
            let primitive = object.primitives[part.primitive];
            Instance { primitive, part: index as u32, first_id, hidden: object.hidden, transform, bounds }
        });
        self.instances.assign(&mut object.instances, instances);
        for (part, &own) in body.parts.iter().zip(&object.instances) {
            self.id_table[(self.instances[own].first_id / ID_BLOCK) as usize..][..blocks_of(part)].fill(own as Word);
        }

        match !body.lights.is_empty() || !body.cameras.is_empty() || body.follows_time() {
            true => self.active.insert(object.serial, slot),
            false => self.active.remove(&object.serial),
        };
        Ok(std::mem::replace(&mut object.body, body))
    }

    pub fn remove(&mut self, slot: usize) {
        let Object { body, serial: own, mut materials, mut primitives, mut instances, blocks, .. } =
            self.objects.remove(slot);
        self.materials.assign(&mut materials, std::iter::empty());
        self.primitives.assign(&mut primitives, std::iter::empty());
        self.instances.assign(&mut instances, std::iter::empty());
        self.blocks.give_back(blocks);
        self.active.remove(&own);
        self.revision = serial();
        self.cost = self.cost.minus(body.cost);
    }

    /// An error changes nothing.
    pub fn move_to(&mut self, slot: usize, transform: DAffine3) -> Result<(), Fault> {
        let object = &mut self.objects[slot];
        for (&own, (transform, bounds)) in object.instances.iter().zip(place(&object.body, &transform)?) {
            self.instances[own].transform = transform;
            self.instances[own].bounds = bounds;
        }
        object.transform = transform;
        self.revision = serial();
        Ok(())
    }

    /// Replaces the material that has this index in an object's model.
    pub(super) fn set_material(&mut self, slot: usize, index: usize, material: Material) {
        let object = &mut self.objects[slot];
        self.revision = serial();
        let body = Arc::make_mut(&mut object.body);
        for (own, source) in body.material_sources.iter().enumerate().filter(|(_, source)| source.index == index) {
            body.materials[own] = source.fit(material.clone());
            self.materials[object.materials[own]] = body.materials[own].clone();
        }
        body.blueprint.as_mut().and_then(|blueprint| blueprint.materials.insert(index, material));
    }

    pub fn set_hidden(&mut self, slot: usize, hidden: bool) {
        self.revision = serial();
        self.objects[slot].hidden = hidden;
        self.objects[slot].instances.iter().for_each(|&own| self.instances[own].hidden = hidden);
    }
}

/// The transform and the bounds of each part of a body in the world.
fn place(body: &Body, transform: &DAffine3) -> Result<Vec<(DAffine3, Bounds)>, Fault> {
    let part = |part: &Part| {
        let transform = *transform * part.transform;
        let bounds = body.primitives[part.primitive].bounds.transformed(&transform);
        let is_near = [bounds.min, bounds.max].iter().all(|corner| corner.abs().cmple([FARTHEST; 3].into()).all());
        is_near.then_some((transform, bounds))
    };
    let placed: Option<_> = body.parts.iter().map(part).collect();
    placed.ok_or_else(|| invalid!("its mesh reaches more than {FARTHEST:e} m from the origin"))
}
