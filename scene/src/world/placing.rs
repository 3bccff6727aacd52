//! Building a [`Body`] from a model: posing it, and placing its meshes, lights and cameras.

use std::collections::HashMap;
use std::sync::Arc;

use assets::error::Fault;
use assets::limits;
use assets::model::{Model, Part, Pose, TextureSlot, TextureUse, Topology};
use glam::{DAffine3, DVec3};

use super::body::{Body, Primitive, Vertices};
use super::pose::MeshPose;
use crate::camera::ModelCamera;
use crate::settings::{ConfiguredProgram, Content, ObjectSettings, Selector};

/// What an object's `material` table refers to.
#[derive(Default)]
pub struct MaterialOverrides {
    pub textures: Vec<(TextureSlot, TextureUse)>,
    pub program: Option<ConfiguredProgram>,
}

impl Body {
    /// `index` is the object's among the scene file's.
    pub fn of(
        index: usize,
        object: &ObjectSettings,
        model: &Model,
        overrides: &MaterialOverrides,
        time: f64,
    ) -> Result<Self, Fault> {
        let label = match (&object.name, &object.content) {
            (Some(name), _) | (None, Content::Model(name)) => name.clone(),
            (None, Content::Shape(shape)) => format!("{} {index}", format!("{shape:?}").to_lowercase()),
        };
        let body = Self {
            name: object.name.clone(),
            model: object.content.model().map(Into::into),
            program: overrides.program.clone(),
            shadows: object.shadows,
            lod: object.lod.clone(),
            cull_distance: object.cull_distance,
            ..Self::empty(label)
        };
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
            body,
            object,
            model,
            overrides,
            variant,
            pose,
            transforms,
            shared: Default::default(),
            materials: Default::default(),
        };

        let roots = &model.scenes[scene.unwrap_or(model.default_scene)].1;
        for node in model.descend(roots, |node| !pose.nodes[node].hidden) {
            let placed = placer.place_light(node).and_then(|()| placer.place_mesh(node));
            placed.map_err(|fault| fault.within(format!("node {node}")))?;
        }
        // Hiding a node does not hide its camera. Cameras count in the order of the file's list.
        let cameras =
            model.descend(roots, |_| true).into_iter().filter_map(|node| Some((model.nodes[node].camera?, node)));
        for (camera, node) in cameras.collect::<std::collections::BTreeSet<_>>() {
            placer.body.cameras.push(ModelCamera {
                names: [model.cameras[camera].0.clone(), model.nodes[node].name.clone()],
                transform: object.camera_mount * placer.transforms[node],
                lens: pose.lenses[camera].checked().map_err(|fault| fault.within(format!("camera {camera}")))?,
            });
        }
        Ok(placer.body)
    }
}

struct Placer<'a> {
    body: Body,
    object: &'a ObjectSettings,
    model: &'a Model,
    overrides: &'a MaterialOverrides,
    variant: Option<usize>,
    pose: &'a Pose<'a>,
    transforms: Vec<DAffine3>,
    /// The primitive of each rigid part.
    shared: HashMap<*const Part, usize>,
    /// The body's copy of each material, by its index in the model and whether it is drawn unlit.
    materials: HashMap<(usize, bool), usize>,
}

/// The transform, in each of an object's copies, of something that is at `transform` in its model.
fn in_each_copy(object: &ObjectSettings, transform: DAffine3) -> impl Iterator<Item = DAffine3> {
    let scaled = object.scale * transform;
    (0..object.copies.count()).map(move |copy| object.copies.get(copy) * scaled)
}

impl Placer<'_> {
    fn place_light(&mut self, node: usize) -> Result<(), Fault> {
        let Some(light) = self.model.nodes[node].light else { return Ok(()) };
        let most = limits::DIRECTIONAL_LIGHTS + limits::LOCAL_LIGHTS;
        limits::check(self.body.lights.len() + self.object.copies.count(), most, "lights")?;
        self.body
            .lights
            .extend(in_each_copy(self.object, self.transforms[node]).map(|at| (self.pose.lights[light], at)));
        Ok(())
    }

    fn place_mesh(&mut self, index: usize) -> Result<(), Fault> {
        let node = &self.model.nodes[index];
        let Some(mesh) = node.mesh else { return Ok(()) };
        let skin = node.skin.map(|skin| self.skinned(skin));
        for part in self.model.meshes[mesh].iter().filter(|part| part.mesh.count > 0) {
            let skin = skin.as_ref().filter(|_| part.mesh.influence_sets > 0);
            // The joints alone place a skinned mesh.
            let transform = skin.map_or(self.transforms[index], |(_, base)| *base);
            let weights: Vec<_> = self.pose.nodes[index].weights.iter().copied().take(part.mesh.target_count).collect();
            let mesh_pose = match skin {
                Some((mesh_pose, _)) => Some(MeshPose { weights, bvhs: Arc::default(), ..mesh_pose.clone() }),
                None => weights.iter().any(|&weight| weight != 0.0).then(|| MeshPose {
                    weights,
                    joints: [].into(),
                    bvhs: Arc::default(),
                    skin: None,
                }),
            };
            let instances = node.instances.as_deref().unwrap_or(&[DAffine3::IDENTITY]);
            let copies = instances.len() as u64 * self.object.copies.count() as u64;
            let widened = if part.mesh.topology == Topology::Triangles { 0 } else { 4 * part.mesh.count as u64 };
            let posed = mesh_pose.as_ref().map_or(0, |_| part.mesh.vertex_count as u64);
            self.body.charge(&part.mesh, copies, copies.saturating_mul(widened).saturating_add(posed))?;
            let primitive = self.primitive(part, mesh_pose)?;
            let placed = instances.iter().flat_map(|instance| in_each_copy(self.object, transform * *instance));
            // Scaling to nothing is how animations hide things.
            self.body.parts.extend(placed.filter(|at| at.matrix3 != glam::DMat3::ZERO).map(|at| (primitive, at)));
        }
        Ok(())
    }

    /// A skin's pose, and a transform that is factored out of all its joint matrices: the first joint's translation and
    /// mirroring. That keeps posed coordinates small, and their winding unchanged.
    fn skinned(&self, skin: usize) -> (MeshPose, DAffine3) {
        let joints =
            self.model.skins[skin].joints.iter().map(|&(node, inverse_bind)| self.transforms[node] * inverse_bind);
        let first = joints.clone().next().unwrap_or_default();
        let mirror = DAffine3::from_scale(DVec3::new(1.0_f64.copysign(first.matrix3.determinant()), 1.0, 1.0));
        let removed = mirror * DAffine3::from_translation(-first.translation);
        let joints = joints.map(|joint| removed * joint).collect();
        (
            MeshPose { weights: Vec::new(), joints, skin: Some((skin, removed)), bvhs: Arc::default() },
            DAffine3::from_translation(first.translation) * mirror,
        )
    }

    fn primitive(&mut self, part: &Part, mesh_pose: Option<MeshPose>) -> Result<usize, Fault> {
        let next = self.body.primitives.len();
        let index = if mesh_pose.is_some() { next } else { *self.shared.entry(part).or_insert(next) };
        if index != next {
            return Ok(index);
        }
        let material = self.material(part);
        let vertices = mesh_pose.map_or(Vertices::Stored, Vertices::Posed);
        self.body.add_levels(Primitive::new(part.mesh.clone(), material, vertices))
    }

    fn material(&mut self, part: &Part) -> usize {
        let chosen = part.variants.iter().find(|(variant, _)| Some(*variant) == self.variant);
        let source = chosen.map_or(part.material, |&(_, material)| material);
        // glTF says not to light points and lines that have no normals.
        let unlit = part.mesh.topology != Topology::Triangles && !part.mesh.has_normals;
        *self.materials.entry((source, unlit)).or_insert_with(|| {
            let mut material = self.pose.materials[source].clone();
            self.object.material.apply(&mut material);
            material.unlit |= unlit;
            self.overrides
                .textures
                .iter()
                .for_each(|(slot, texture)| material.textures[*slot as usize] = Some(texture.clone().into()));
            self.body.materials.push(material);
            self.body.materials.len() - 1
        })
    }
}
