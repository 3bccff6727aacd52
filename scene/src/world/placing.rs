//! Building a [`Body`] from a model: posing it, and placing its meshes, lights and cameras.

use std::collections::{BTreeSet, HashMap};
use std::ops::{BitOr, Mul};
use std::sync::Arc;

use assets::error::{Fault, invalid};
use assets::limits;
use assets::model::{Material, Mesh, Model, Node, NodeState, Part, Pose, Topology, Tree};
use glam::{DAffine3, DMat3, DQuat};
use shared_math::custom::Hook;

use super::blueprint::Blueprint;
use super::body::{self, Body, MaterialSource, Primitive, Vertices};
use super::displacement::Displacement;
use super::mesh_pose::MeshPose;
use super::skinning::{common_transform, joint_matrices};
use crate::camera::ModelCamera;
use crate::settings::{ObjectSettings, Problem};

impl Body {
    pub(super) fn of(label: String, blueprint: Blueprint) -> Result<Self, Fault> {
        let object = blueprint.object();
        let model = &*blueprint.model;
        let body = Self {
            name: object.name.clone(),
            model: object.content.model().map(Into::into),
            program: blueprint.overrides.program.clone(),
            shadows: object.shadows,
            lod: object.lod.clone(),
            cull_distance: object.cull_distance,
            ..Self::empty(label)
        };
        let variant = object.variant.as_ref().map(|variant| variant.find_in("variant", &model.variants)).transpose()?;
        let tree = &blueprint.tree()?;
        let pose = &blueprint.pose()?;
        let placer = Placer {
            body,
            blueprint: &blueprint,
            object,
            model,
            variant,
            tree,
            pose,
            transforms: &tree.transforms(pose),
            shared: HashMap::new(),
            materials: HashMap::new(),
        };
        let body = placer.place().map_err(|fault| model.blame(fault))?;
        Ok(Self { blueprint: Some(blueprint), ..body })
    }

    /// A body as it is at the scene's time.
    pub(super) fn at(body: &Arc<Self>, time: f64) -> Result<Arc<Self>, Problem> {
        let blueprint = body.blueprint.as_ref().filter(|blueprint| blueprint.follows_time() && blueprint.time != time);
        let Some(mut blueprint) = blueprint.cloned() else { return Ok(body.clone()) };
        blueprint.time = time;
        blueprint.joints.clear();
        let line = blueprint.object().line;
        Self::of(body.label.clone(), blueprint).map(Arc::new).map_err(|fault| Problem(line, fault))
    }
}

struct Placer<'a> {
    body: Body,
    blueprint: &'a Blueprint,
    object: &'a ObjectSettings,
    model: &'a Model,
    variant: Option<usize>,
    tree: &'a Tree,
    pose: &'a Pose<'a>,
    /// From each node's space to the model's.
    transforms: &'a [DAffine3],
    /// The primitive of each rigid part.
    shared: HashMap<*const Part, usize>,
    /// The body's copy of each material.
    materials: HashMap<MaterialSource, usize>,
}

/// The transform, in each of an object's copies, of something that is at `transform` in its model.
fn in_each_copy(object: &ObjectSettings, transform: DAffine3) -> impl Iterator<Item = DAffine3> {
    let scaled = object.scale * transform;
    (0..object.copies.count()).map(move |copy| object.copies.get(copy) * scaled)
}

/// A camera's transform. If unit axes do not leave a rotation, since it is mirrored, sheared or flat, `orientation` is
/// taken instead: the product of the nodes' own rotations.
fn without_scale(transform: DAffine3, orientation: DQuat) -> DAffine3 {
    let [x, y, z] = [0, 1, 2].map(|axis| transform.matrix3.col(axis).normalize_or_zero());
    let axes = DMat3::from_cols(x, y, z);
    let rotation = if axes.determinant() > 0.9999 { axes } else { DMat3::from_quat(orientation) };
    DAffine3::from_mat3_translation(rotation, transform.translation)
}

impl Placer<'_> {
    fn place(mut self) -> Result<Body, Fault> {
        let hidden = self.tree.inherit(self.pose.nodes.iter().map(|node| node.hidden).collect(), BitOr::bitor);
        for &index in self.tree.nodes().iter().filter(|&&index| !hidden[index]) {
            let node = self.model.nodes.get(index)?;
            let placed = self.place_light(index, node).and_then(|()| self.place_mesh(index, node));
            placed.map_err(|fault| fault.within(format!("node {index}")))?;
        }
        self.place_cameras();
        Ok(self.body)
    }

    /// Hiding a node does not hide its camera. Cameras count in the order of the file's list.
    fn place_cameras(&mut self) {
        let model = self.model;
        let mounted = self.tree.nodes().iter().filter_map(|&node| Some((model.nodes.get(node).ok()?.camera?, node)));
        let mounted = BTreeSet::from_iter(mounted);
        if mounted.is_empty() {
            return;
        }
        let orientations = self.tree.inherit(self.pose.nodes.iter().map(NodeState::orientation).collect(), Mul::mul);
        for (camera, node) in mounted {
            let unscaled = without_scale(self.transforms[node], orientations[node]);
            let within = |fault: Fault| fault.within(format!("camera {camera}"));
            let lens =
                self.pose.lenses.get(camera).and_then(|lens| self.transform(node).and(lens.checked()).map_err(within));
            self.body.cameras.push(ModelCamera {
                names: [
                    model.cameras.names().get(camera).cloned().unwrap_or_default(),
                    model.nodes.names()[node].clone(),
                ],
                transform: self.object.camera_mount * unscaled,
                lens: lens.map_err(|fault| model.blame(fault)),
            });
        }
    }

    fn transform(&self, node: usize) -> Result<DAffine3, Fault> {
        let transform = Some(self.transforms[node]).filter(DAffine3::is_finite);
        transform.ok_or_else(|| invalid!("its transform, or an ancestor's, is NaN or infinite"))
    }

    fn place_light(&mut self, index: usize, node: &Node) -> Result<(), Fault> {
        let Some(light) = node.light else { return Ok(()) };
        let light = *self.pose.lights.get(light)?;
        let most = limits::DIRECTIONAL_LIGHTS + limits::LOCAL_LIGHTS;
        limits::check(self.body.lights.len() + self.object.copies.count(), most, "lights of all kinds")?;
        self.body.lights.extend(in_each_copy(self.object, self.transform(index)?).map(|at| (light, at)));
        Ok(())
    }

    fn place_mesh(&mut self, index: usize, node: &Node) -> Result<(), Fault> {
        let Some(mesh) = node.mesh else { return Ok(()) };
        for part in self.model.meshes.get(mesh)?.iter().filter(|part| part.mesh.count > 0) {
            let part = part.in_variant(self.variant)?;
            let material = self.material(part)?;
            let (mesh_pose, transform) = self.mesh_pose(index, node, &part.mesh, &self.body.materials[material])?;
            let instances = node.instances.as_deref().unwrap_or(&[DAffine3::IDENTITY]);
            let copies = instances.len() as u64 * self.object.copies.count() as u64;
            let widened = if part.mesh.topology == Topology::Triangles { 0 } else { 4 * part.mesh.count as u64 };
            let rows = |pose: &MeshPose| part.mesh.vertex_count + 3 * pose.joints.len() + pose.weights.len();
            let posed = mesh_pose.as_ref().map_or(0, rows) as u64;
            self.body.charge(&part.mesh, copies, copies.saturating_mul(widened).saturating_add(posed))?;
            let primitive = self.primitive(part, material, mesh_pose)?;
            let placed = instances.iter().flat_map(|instance| in_each_copy(self.object, transform * *instance));
            let parts =
                placed.zip(0..).map(|(transform, copy)| body::Part { primitive, transform, node: index as u32, copy });
            // Scaling to nothing is how animations hide things.
            self.body.parts.extend(parts.filter(|part| part.transform.matrix3 != DMat3::ZERO));
        }
        Ok(())
    }

    /// How a node's mesh is deformed, if at all, and the transform from the result to the model's space.
    fn mesh_pose(
        &self,
        index: usize,
        node: &Node,
        mesh: &Mesh,
        material: &Material,
    ) -> Result<(Option<MeshPose>, DAffine3), Fault> {
        let weights = Vec::from_iter(self.pose.nodes[index].weights.iter().copied().take(mesh.target_count));
        let is_weighted = |target: usize| weights.get(target).is_some_and(|&weight| weight != 0.0);
        let morph_fault = mesh.morph_faults.iter().find(|(target, _)| is_weighted(*target)).map(|(_, fault)| fault);
        if let Some(fault) = morph_fault.or(node.skin.and(mesh.skin_fault.as_ref())) {
            return Err(fault.clone());
        }
        let is_morphed = (0..weights.len()).any(is_weighted);
        let morphed = MeshPose { weights, ..MeshPose::default() };
        let Some(skin) = node.skin.filter(|_| mesh.influence_sets > 0) else {
            return Ok((is_morphed.then_some(morphed), self.transform(index)?));
        };
        // The joints alone place a skinned mesh.
        let joints = match self.blueprint.joints.get(&skin) {
            Some(given) => given.to_vec(),
            None => joint_matrices(self.model, skin, mesh, self.tree, self.transforms)?,
        };
        let base = common_transform(&joints, mesh, material);
        let removed = base.inverse();
        let joints = joints.iter().map(|&joint| removed * joint).collect();
        Ok((Some(MeshPose { joints, skin: Some(skin), ..morphed }), base))
    }

    fn primitive(&mut self, part: &Part, material: usize, mesh_pose: Option<MeshPose>) -> Result<usize, Fault> {
        let next = self.body.primitives.len();
        let index = if mesh_pose.is_some() { next } else { *self.shared.entry(part).or_insert(next) };
        if index != next {
            return Ok(index);
        }
        let mesh =
            if self.body.materials[material].needs_tangents() { part.mesh.with_tangents()? } else { part.mesh.clone() };
        let mesh_pose = self.displaced(&mesh, material, mesh_pose.clone().unwrap_or_default())?.or(mesh_pose);
        let vertices = mesh_pose.map_or(Vertices::Stored, Vertices::Posed);
        self.body.add_levels(Primitive::new(mesh, material, vertices)?)
    }

    /// The pose with the displacement of the material's code, if that moves any vertex.
    fn displaced(&mut self, mesh: &Mesh, material: usize, plain: MeshPose) -> Result<Option<MeshPose>, Fault> {
        let Some(program) = self.body.program.clone().filter(|program| program.code.may_define(Hook::Displace)) else {
            return Ok(None);
        };
        let displacement =
            Displacement { program, time: self.blueprint.time, material: self.body.materials[material].clone() };
        let before = Arc::new(plain.morphed_and_skinned(mesh));
        if displacement.apply(mesh, before.clone())? == *before {
            return Ok(None);
        }
        self.body.charge(mesh, 0, mesh.vertex_count as u64)?;
        Ok(Some(MeshPose { displacement: Some(displacement.into()), ..plain }))
    }

    fn material(&mut self, part: &Part) -> Result<usize, Fault> {
        let lacks_normals = part.mesh.topology != Topology::Triangles && !part.mesh.has_normals;
        let material = || self.blueprint.material(part.material, &self.pose.materials);
        let index = part.material.unwrap_or(self.model.materials.count());
        let source = MaterialSource { index, lacks_normals };
        // An index just past the model's materials is a fault, and not the default material.
        part.material.map(|index| self.pose.materials.get(index)).transpose()?;
        if let Some(&known) = self.materials.get(&source) {
            return Ok(known);
        }
        self.body.materials.push(source.fit(material()?));
        self.materials.insert(source, self.body.material_sources.len());
        self.body.material_sources.push(source);
        Ok(self.body.materials.len() - 1)
    }
}
