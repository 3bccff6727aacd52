//! Placing an object's meshes, lights and cameras in the world.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::PlacedLight;
use crate::bounds::Bounds;
use crate::camera::ModelCamera;
use crate::error::{Fault, invalid};
use crate::limits;
use crate::model::{Material, Mesh, Model, Part, Pose, Slot, TextureUse, Topology};
use crate::settings::{Configured, Content, EmitterSettings, Line, ObjectSettings, Selector};

/// Squares of distances must fit in an `f32` with room to spare.
const FARTHEST: f64 = 1e12;

/// How a mesh is morphed and skinned.
#[derive(Clone, Debug)]
pub struct Posture {
    pub weights: Vec<f32>,
    /// Empty without a skin.
    pub joints: Arc<[DAffine3]>,
}

/// A mesh with a material and a posture, which instances share.
#[derive(Clone, Debug)]
pub struct PlacedPrimitive {
    pub mesh: Arc<Mesh>,
    pub material: usize,
    pub vertices: Vertices,
    pub bounds: Bounds,
}

impl PlacedPrimitive {
    pub fn is_sprites(&self) -> bool {
        matches!(self.vertices, Vertices::Particles(_) | Vertices::Lines(_))
    }
}

/// Where a primitive's vertices come from.
#[derive(Clone, Debug)]
pub enum Vertices {
    Stored,
    Posed(Posture),
    Particles(Box<EmitterSettings>),
    Lines(Arc<[Line]>),
}

/// What an `[[object]]`, an `[[emitter]]` or all the `[[line]]`s became.
#[derive(Clone, Debug)]
pub struct PlacedObject {
    /// For messages.
    pub label: String,
    pub name: Option<String>,
    /// The path of its model, as the scene spells it.
    pub model: Option<String>,
    pub transform: DAffine3,
    pub shadows: bool,
}

/// What an object's `material` table refers to.
#[derive(Default)]
pub struct Trimmings {
    pub textures: Vec<(Slot, TextureUse)>,
    pub program: Option<Arc<Configured>>,
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub primitive: usize,
    pub transform: DAffine3,
    pub bounds: Bounds,
    /// The index of its `[[object]]`.
    pub object: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub objects: Vec<PlacedObject>,
    pub materials: Vec<Material>,
    pub primitives: Vec<PlacedPrimitive>,
    pub instances: Vec<Instance>,
    pub lights: Vec<PlacedLight>,
    pub cameras: Vec<ModelCamera>,
    pub triangles: u64,
    deformed_bytes: u64,
}

impl Contents {
    pub fn bounds(&self) -> Bounds {
        self.instances.iter().fold(Bounds::EMPTY, |bounds, instance| bounds.union(instance.bounds))
    }

    /// Counts vertices that the frame will compute, which unlike stored ones are not shared between copies.
    pub(super) fn add_deformed(&mut self, mesh: &Mesh, vertices: usize) -> Result<(), Fault> {
        self.deformed_bytes += 16 * vertices as u64 * mesh.layout.stride as u64;
        limits::check(self.deformed_bytes, limits::DEFORMED_BYTES, "bytes of posed or widened vertices")
    }

    pub fn place(
        &mut self,
        object: &ObjectSettings,
        model: &Model,
        trimmings: &Trimmings,
        time: f64,
    ) -> Result<(), Fault> {
        let index = self.objects.len();
        let label = match (&object.name, &object.content) {
            (Some(name), _) | (None, Content::Model(name)) => name.clone(),
            (None, Content::Shape(shape)) => format!("{} {index}", format!("{shape:?}").to_lowercase()),
        };
        self.objects.push(PlacedObject {
            label,
            name: object.name.clone(),
            model: object.content.model().map(Into::into),
            transform: object.transform,
            shadows: object.shadows,
        });
        let find = |selector: &Option<Selector>, what, names: Vec<&str>| {
            selector.as_ref().map(|selector| selector.find(what, names)).transpose()
        };
        let scene = find(&object.scene, "scene", model.scenes.iter().map(|(name, _)| name.as_str()).collect())?;
        let variant = find(&object.variant, "variant", model.variants.iter().map(String::as_str).collect())?;
        let animation = find(
            &object.animation,
            "animation",
            model.animations.iter().map(|animation| animation.name.as_str()).collect(),
        )?;
        // A time is of no use without an animation, so asking for one picks the first.
        let animation = animation.or((time != 0.0 && !model.animations.is_empty()).then_some(0));
        let pose = &model.pose(animation, time);
        let transforms = model.transforms(&pose.nodes);
        let mut placer = Placer {
            contents: self,
            index,
            object,
            model,
            trimmings,
            variant,
            pose,
            transforms,
            shared: HashMap::new(),
            materials: HashMap::new(),
        };

        let roots = &model.scenes[scene.unwrap_or(model.default_scene)].1;
        for node in model.descend(roots, |node| !pose.nodes[node].hidden) {
            placer.place_light(node);
            placer.place_mesh(node).map_err(|fault| fault.within(format!("node {node}")))?;
        }
        // Hiding a node does not hide its camera. Cameras count in the order of the file's list.
        let cameras =
            model.descend(roots, |_| true).into_iter().filter_map(|node| Some((model.nodes[node].camera?, node)));
        for (camera, node) in cameras.collect::<std::collections::BTreeSet<_>>() {
            let ((name, _), transform) = (&model.cameras[camera], object.transform * placer.transforms[node]);
            placer.contents.cameras.push(ModelCamera {
                names: [name.clone(), model.nodes[node].name.clone()],
                transform,
                lens: pose.lenses[camera].checked().map_err(|fault| fault.within(format!("camera {camera}")))?,
            });
        }
        Ok(())
    }
}

struct Placer<'a> {
    contents: &'a mut Contents,
    index: usize,
    object: &'a ObjectSettings,
    model: &'a Model,
    trimmings: &'a Trimmings,
    variant: Option<usize>,
    pose: &'a Pose<'a>,
    transforms: Vec<DAffine3>,
    /// The primitive of each rigid part.
    shared: HashMap<*const Part, usize>,
    /// The scene's copy of each material, by its index in the model and whether it is drawn unlit.
    materials: HashMap<(usize, bool), usize>,
}

impl Placer<'_> {
    fn place_light(&mut self, node: usize) {
        let Some(light) = self.model.nodes[node].light else { return };
        let transform = self.object.transform * self.transforms[node];
        let direction = (-transform.matrix3.z_axis).normalize_or(DVec3::NEG_Z);
        self.contents.lights.push(PlacedLight {
            light: self.pose.lights[light],
            position: transform.translation,
            direction,
            shadows: None,
        });
    }

    fn place_mesh(&mut self, index: usize) -> Result<(), Fault> {
        let node = &self.model.nodes[index];
        let Some(mesh) = node.mesh else { return Ok(()) };
        let skin = node.skin.map(|skin| self.joints(skin));
        for part in self.model.meshes[mesh].iter().filter(|part| part.mesh.count > 0) {
            let skin = skin.as_ref().filter(|_| part.mesh.influence_sets > 0);
            // The joints alone place a skinned mesh.
            let transform = self.object.transform * skin.map_or(self.transforms[index], |(_, base)| *base);
            let weights: Vec<_> = self.pose.nodes[index].weights.iter().copied().take(part.mesh.target_count).collect();
            let posed = skin.is_some() || weights.iter().any(|&weight| weight != 0.0);
            let posture =
                posed.then(|| Posture { weights, joints: skin.map(|(joints, _)| joints.clone()).unwrap_or_default() });
            let instances = node.instances.as_deref().unwrap_or(&[DAffine3::IDENTITY]);
            let widened = if part.mesh.topology == Topology::Triangles { 0 } else { 4 * part.mesh.count };
            let deformed = usize::from(posed) * part.mesh.vertex_count + instances.len() * widened;
            self.contents.add_deformed(&part.mesh, deformed)?;
            let primitive = self.primitive(part, posture);
            for instance in instances {
                self.contents.add_instance(self.index, primitive, transform * *instance)?;
            }
        }
        Ok(())
    }

    /// A skin's matrices, and a transform that is taken out of them all. Taking out the first joint's offset and
    /// mirroring keeps posed vertices small and their winding as it was.
    fn joints(&self, skin: usize) -> (Arc<[DAffine3]>, DAffine3) {
        let joints =
            self.model.skins[skin].joints.iter().map(|&(node, inverse_bind)| self.transforms[node] * inverse_bind);
        let first = joints.clone().next().unwrap_or_default();
        let mirror = DAffine3::from_scale(DVec3::new(1.0_f64.copysign(first.matrix3.determinant()), 1.0, 1.0));
        let removed = mirror * DAffine3::from_translation(-first.translation);
        (joints.map(|joint| removed * joint).collect(), DAffine3::from_translation(first.translation) * mirror)
    }

    fn primitive(&mut self, part: &Part, posture: Option<Posture>) -> usize {
        let next = self.contents.primitives.len();
        let index = if posture.is_some() { next } else { *self.shared.entry(part).or_insert(next) };
        if index == next {
            let material = self.material(part);
            let bounds =
                posture.as_ref().map_or(part.mesh.bounds, |posture| crate::frame::posed_bounds(&part.mesh, posture));
            let vertices = posture.map_or(Vertices::Stored, Vertices::Posed);
            self.contents.primitives.push(PlacedPrimitive { mesh: part.mesh.clone(), material, vertices, bounds });
        }
        index
    }

    fn material(&mut self, part: &Part) -> usize {
        let chosen = part.variants.iter().find(|(variant, _)| Some(*variant) == self.variant);
        let source = chosen.map_or(part.material, |&(_, material)| material);
        // The format says not to light points and lines that have no normals.
        let unlit = part.mesh.topology != Topology::Triangles && !part.mesh.has_normals;
        *self.materials.entry((source, unlit)).or_insert_with(|| {
            let mut material = self.pose.materials[source].clone();
            self.object.material.apply(&mut material);
            material.unlit |= unlit;
            material.program = self.trimmings.program.clone();
            self.trimmings
                .textures
                .iter()
                .for_each(|(slot, texture)| material.textures[*slot as usize] = Some(texture.clone().into()));
            self.contents.materials.push(material);
            self.contents.materials.len() - 1
        })
    }
}

impl Contents {
    pub(super) fn add_instance(&mut self, object: usize, primitive: usize, transform: DAffine3) -> Result<(), Fault> {
        let contents = self;
        // Scaling to nothing is how animations hide things.
        if transform.matrix3 == glam::DMat3::ZERO {
            return Ok(());
        }
        let bounds = contents.primitives[primitive].bounds.transformed(&transform);
        if !(bounds.min.abs().cmple(DVec3::splat(FARTHEST)).all()
            && bounds.max.abs().cmple(DVec3::splat(FARTHEST)).all())
        {
            return Err(invalid!("its mesh reaches more than {FARTHEST:e} m from the origin"));
        }
        contents.triangles += contents.primitives[primitive].mesh.triangle_count() as u64;
        limits::check(contents.triangles, limits::TRIANGLES, "triangles")?;
        limits::check(contents.instances.len() + 1, limits::DRAWS, "placed primitives")?;
        contents.instances.push(Instance { primitive, transform, bounds, object });
        Ok(())
    }
}
