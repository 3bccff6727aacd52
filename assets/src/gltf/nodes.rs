//! The node hierarchy, and the cameras, lights, skins and instances on it.

use glam::{DAffine3, DMat4, DVec3};

use super::buffers::Buffers;
use super::{Document, convert_each, element, schema};
use crate::error::{Fault, invalid};
use crate::limits;
use crate::model::{FieldOfView, Lens, Light, LightKind, Model, Node, NodeState, Skin, unit_quaternion};

/// All that needs no buffer, so that a broken hierarchy is refused before any is read.
pub fn hierarchy(document: &Document) -> Result<Model, Fault> {
    let root = document.root;
    let mut model = Model {
        nodes: convert_each(&root.nodes, "node", |node| convert_node(root, node))?,
        cameras: convert_each(&root.cameras, "camera", |camera| Ok((camera.name.clone(), lens(camera)?)))?,
        lights: convert_each(&root.extensions.lights.lights, "light", light)?,
        variants: root.extensions.variants.variants.iter().map(|variant| variant.name.clone()).collect(),
        default_scene: root.scene,
        ..Model::default()
    };
    let depths = depths(&model)?;
    model.scenes = convert_each(&root.scenes, "scene", |scene| {
        let mut listed = std::collections::HashSet::new();
        for &node in &scene.nodes {
            if *element(&depths, node, "node")? != 0 || !listed.insert(node) {
                return Err(invalid!("node {node} is listed twice, or is both a root of the scene and a child"));
            }
        }
        Ok((scene.name.clone(), scene.nodes.clone()))
    })?;
    if model.scenes.is_empty() {
        model.scenes.push((String::new(), model.roots()));
    }
    element(&model.scenes, root.scene, "scene").map_err(|fault| fault.within("`scene`"))?;
    Ok(model)
}

/// How many ancestors each node has, if the nodes form a forest.
fn depths(model: &Model) -> Result<Vec<u64>, Fault> {
    let mut has_parent = vec![false; model.nodes.len()];
    for &child in model.nodes.iter().flat_map(|node| &node.children) {
        if std::mem::replace(&mut has_parent[child], true) {
            return Err(invalid!("node {child} has more than one parent, or is its own ancestor in a cycle"));
        }
    }
    let mut depths: Vec<_> = has_parent.iter().map(|&has_parent| (!has_parent).then_some(0)).collect();
    for parent in model.descend(&model.roots(), |_| true) {
        let depth = depths[parent].map(|depth| depth + 1);
        model.nodes[parent].children.iter().for_each(|&child| depths[child] = depth);
    }
    let checked = |(node, depth): (usize, Option<u64>)| {
        let depth = depth.ok_or_else(|| invalid!("the ancestors of node {node} form a cycle"))?;
        limits::check(depth, limits::NODE_DEPTH, "ancestors of a node").map(|()| depth)
    };
    depths.into_iter().enumerate().map(checked).collect()
}

fn convert_node(root: &schema::Root, node: &schema::Node) -> Result<Node, Fault> {
    let light = node.extensions.light.light;
    node.children.iter().try_for_each(|&child| element(&root.nodes, child, "node").map(drop))?;
    node.skin.map(|skin| element(&root.skins, skin, "skin")).transpose()?;
    node.camera.map(|camera| element(&root.cameras, camera, "camera")).transpose()?;
    light.map(|light| element(&root.extensions.lights.lights, light, "light")).transpose()?;
    let mesh = node.mesh.map(|mesh| element(&root.meshes, mesh, "mesh")).transpose()?;
    Ok(Node {
        name: node.name.clone(),
        children: node.children.clone(),
        state: NodeState {
            translation: node.translation.into(),
            rotation: unit_quaternion(&node.rotation),
            scale: node.scale.into(),
            weights: node.weights.as_ref().or(mesh.map(|mesh| &mesh.weights)).cloned().unwrap_or_default(),
            hidden: !node.extensions.visibility.visible,
        },
        matrix: node.matrix.as_ref().map(affine).filter(|matrix| *matrix != DAffine3::IDENTITY),
        mesh: node.mesh,
        skin: node.skin,
        camera: node.camera,
        light,
        instances: None,
    })
}

fn affine(columns: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(columns))
}

fn lens(camera: &schema::Camera) -> Result<Lens, Fault> {
    let perspective = &camera.perspective;
    let orthographic = &camera.orthographic;
    let (field_of_view, near, far) = match camera.kind.as_str() {
        "perspective" => (FieldOfView::Angle(perspective.yfov), perspective.znear, perspective.zfar),
        "orthographic" => {
            (FieldOfView::Height(2.0 * orthographic.ymag.abs()), orthographic.znear, Some(orthographic.zfar))
        }
        other => return Err(invalid!("\"{other:.40}\" is not a `type` of camera")),
    };
    Lens { field_of_view, near: Some(near), far }.checked()
}

fn light(light: &schema::Light) -> Result<Light, Fault> {
    let kind = match light.kind.as_str() {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => LightKind::Spot,
        other => return Err(invalid!("\"{other:.40}\" is not a type of light")),
    };
    Ok(Light {
        kind,
        color: light.color,
        intensity: light.intensity,
        range: light.range,
        cone: [light.spot.inner_cone_angle, light.spot.outer_cone_angle],
        ..Light::PLAIN
    })
}

/// Adds the skins and instances, once the meshes are in the model.
pub fn attach_data(buffers: &Buffers, model: &mut Model) -> Result<(), Fault> {
    let root = buffers.root;
    model.skins = convert_each(&root.skins, "skin", |described| skin(buffers, described))?;
    let mut total = 0;
    for (index, (node, described)) in model.nodes.iter_mut().zip(&root.nodes).enumerate() {
        let in_node = |fault: Fault| fault.within(format!("node {index}"));
        node.instances = instances(buffers, &described.extensions.instancing.attributes).map_err(in_node)?;
        total += node.instances.as_ref().map_or(0, Vec::len);
        limits::check(total, limits::DRAWS, "instances")?;
        if let Some((mesh, skin)) = node.mesh.zip(node.skin) {
            let needed = model.meshes[mesh].iter().map(|part| part.mesh.joints_needed).max().unwrap_or(0);
            let joints = model.skins[skin].joints.len();
            if needed > joints {
                return Err(in_node(invalid!("its mesh uses joint {}, but its skin has {joints}", needed - 1)));
            }
        }
    }
    Ok(())
}

fn skin(buffers: &Buffers, skin: &schema::Skin) -> Result<Skin, Fault> {
    skin.joints.iter().try_for_each(|&joint| element(&buffers.root.nodes, joint, "node").map(drop))?;
    let Some(accessor) = skin.inverse_bind_matrices else {
        return Ok(Skin { joints: skin.joints.iter().map(|&joint| (joint, DAffine3::IDENTITY)).collect() });
    };
    let matrices = buffers.finite(accessor, &[16])?;
    if matrices.count() < skin.joints.len() {
        return Err(invalid!("it has {} inverse bind matrices for {} joints", matrices.count(), skin.joints.len()));
    }
    let matrices = matrices.numbers.as_chunks().0.iter().map(|columns| affine(&columns.map(f64::from)));
    Ok(Skin { joints: skin.joints.iter().copied().zip(matrices).collect() })
}

fn instances(buffers: &Buffers, attributes: &schema::Attributes) -> Result<Option<Vec<DAffine3>>, Fault> {
    let Some(&any) = attributes.values().next() else { return Ok(None) };
    let count = element(&buffers.root.accessors, any, "accessor")?.count;
    limits::check(count, limits::DRAWS, "instances")?;
    let read = |name: &str, default: &[f64]| match attributes.get(name) {
        None => Ok(default.repeat(count)),
        Some(&accessor) => match buffers.finite(accessor, &[default.len()])? {
            values if values.count() == count => Ok(values.numbers.into_iter().map(f64::from).collect()),
            values => Err(invalid!("{name} has {} elements for {count} instances", values.count())),
        },
    };
    let translations = read("TRANSLATION", &[0.0; 3])?;
    let rotations = read("ROTATION", &[0.0, 0.0, 0.0, 1.0])?;
    let scales = read("SCALE", &[1.0; 3])?;
    let instance = |index: usize| {
        let [scale, translation] = [&scales, &translations].map(|numbers| DVec3::from_slice(&numbers[3 * index..]));
        DAffine3::from_scale_rotation_translation(scale, unit_quaternion(&rotations[4 * index..]), translation)
    };
    Ok(Some((0..count).map(instance).collect()))
}
