//! The node hierarchy, and the cameras, lights, skins and instances on it.

use std::iter::repeat;

use glam::{DAffine3, DMat4, DVec3};

use super::buffers::Buffers;
use super::{Document, schema};
use crate::error::{Fault, invalid};
use crate::limits;
use crate::model::{FieldOfView, Lens, Light, LightKind, List, MISSING, Model, Node, NodeState, Skin};
use crate::model::{parentless, unit_quaternion};

/// A model without its meshes, materials and animations.
pub fn load(document: &Document, buffers: &Buffers) -> Model {
    let root = document.root;
    let mut instance_count = 0;
    let nodes = root.nodes.map(|_, node| {
        let instances = instances(buffers, &node.extensions.instancing.attributes, &mut instance_count)?;
        Ok(Node { instances, ..convert_node(root, node) })
    });
    let scenes = scenes(document, &nodes);
    let mut default_scene = root.scene;
    if scenes.count() == 1 && default_scene != 0 {
        document.notes.repair("scene", format!("{default_scene} is read as the only scene"));
        default_scene = 0;
    }
    Model {
        nodes,
        scenes,
        default_scene,
        cameras: root.cameras.map(|_, camera| lens(camera)),
        lights: root.lights.map(|_, described| light(described)),
        skins: root.skins.map(|_, described| skin(buffers, described)),
        ..Model::default()
    }
}

/// A file without scenes gets one with every node.
fn scenes(document: &Document, nodes: &List<Node>) -> List<Vec<usize>> {
    let roots = parentless(nodes);
    if document.root.scenes.count() == 0 {
        return List::of("scene", roots);
    }
    document.root.scenes.map(|index, scene| {
        let is_child = |node: &usize| *node < nodes.count() && roots.binary_search(node).is_err();
        for (place, _) in scene.nodes.iter().enumerate().filter(|(_, node)| is_child(node)) {
            let reading = "the root is also a child; it is drawn once, under its parent if that is in the scene";
            document.notes.repair(format!("scenes[{index}].nodes[{place}]"), reading);
        }
        Ok(scene.nodes.clone())
    })
}

fn convert_node(root: &schema::Root, node: &schema::Node) -> Node {
    let mesh = node.mesh.and_then(|mesh| root.meshes.get(mesh).ok());
    let matrix = node.matrix.map(|columns| affine(&or_nan(columns)));
    let rotation = node.rotation.map_or([0.0, 0.0, 0.0, 1.0], or_nan);
    let has_nan_rotation = rotation.iter().any(|number| number.is_nan());
    Node {
        children: node.children.clone(),
        state: NodeState {
            matrix: matrix.filter(|matrix| *matrix != DAffine3::IDENTITY).or(has_nan_rotation.then_some(DAffine3::NAN)),
            translation: node.translation.map_or(DVec3::ZERO, |numbers| or_nan(numbers).into()),
            rotation: unit_quaternion(&rotation),
            scale: node.scale.map_or(DVec3::ONE, |numbers| or_nan(numbers).into()),
            weights: node.weights.as_ref().or(mesh.map(|mesh| &mesh.weights)).cloned().unwrap_or_default(),
            hidden: !node.extensions.visibility.visible,
        },
        mesh: node.mesh,
        skin: node.skin,
        camera: node.camera,
        light: node.extensions.light.light,
        instances: None,
    }
}

fn or_nan<const N: usize>(numbers: schema::Numbers<N>) -> [f64; N] {
    numbers.map(|number| number.unwrap_or(f64::NAN))
}

fn affine(columns: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(columns))
}

fn lens(camera: &schema::Camera) -> Result<Lens, Fault> {
    let lens = match (camera.kind.as_str(), &camera.perspective, &camera.orthographic) {
        ("perspective", Some(own), _) | ("", Some(own), None) => Lens {
            field_of_view: FieldOfView::Angle(own.yfov),
            aspect: own.aspect_ratio,
            near: own.znear,
            far: own.zfar,
        },
        ("orthographic", _, Some(own)) | ("", None, Some(own)) => Lens {
            field_of_view: FieldOfView::Height(2.0 * own.ymag.abs()),
            aspect: Some((own.xmag / own.ymag).abs()),
            near: Some(own.znear),
            far: own.zfar,
        },
        (kind, ..) => return Err(invalid!("its `type` is \"{kind:.40}\", but it has no such properties")),
    };
    lens.checked()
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

/// Its joints are checked when a mesh uses them.
fn skin(buffers: &Buffers, skin: &schema::Skin) -> Result<Skin, Fault> {
    let nodes = skin.joints.iter().map(|joint| joint.as_u64().and_then(|node| node.try_into().ok()).unwrap_or(MISSING));
    let Some(accessor) = skin.inverse_bind_matrices else {
        return Ok(Skin { joints: nodes.zip(repeat(DAffine3::IDENTITY)).collect() });
    };
    let matrices = buffers.accessor::<f32>(accessor, &[16])?;
    let matrices = matrices.numbers.as_chunks().0.iter().map(|columns| affine(&columns.map(f64::from)));
    Ok(Skin { joints: nodes.zip(matrices.chain(repeat(DAffine3::NAN))).collect() })
}

/// `total` counts those of the whole file.
fn instances(
    buffers: &Buffers,
    attributes: &schema::Attributes,
    total: &mut usize,
) -> Result<Option<Vec<DAffine3>>, Fault> {
    let Some(&any) = attributes.values().next() else { return Ok(None) };
    let count = buffers.root.accessors.get(any)?.count;
    limits::check(total.saturating_add(count), limits::DRAWS, "instances")?;
    *total += count;
    crate::job::charge(2 * count * size_of::<DAffine3>());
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
