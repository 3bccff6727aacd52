//! What an animation channel changes, from its JSON pointer (KHR_animation_pointer).

use std::slice::from_mut;

use crate::model::{
    CORE_FACTORS, Field, FieldOfView, LAYER_FACTORS, Lens, Light, Material, Model, Property, TextureSlot, TextureUse,
};

/// What a channel changes.
pub struct Target {
    pub index: usize,
    pub property: Property,
    /// The numbers in each element of its accessor.
    pub width: usize,
}

/// `None` for anything that is not drawn, is broken, or is not there.
pub fn resolve(model: &Model, pointer: &str) -> Option<Target> {
    let within = |list: &str| {
        let (index, path) = pointer.strip_prefix(list)?.split_once('/')?;
        Some((index.parse::<usize>().ok()?, path))
    };
    let (index, (property, width)) = if let Some((index, path)) = within("/nodes/") {
        let parts = model.nodes.get(index).ok()?.mesh.and_then(|mesh| model.meshes.get(mesh).ok());
        (index, of_node(path, parts.into_iter().flatten().map(|part| part.mesh.target_count).max().unwrap_or(0))?)
    } else if let Some((index, path)) = within("/materials/") {
        (index, of_material(model.materials.get(index).ok()?, path)?)
    } else if let Some((index, path)) = within("/extensions/KHR_lights_punctual/lights/") {
        (index, model.lights.get(index).ok().and(of_light(path))?)
    } else {
        let (index, path) = within("/cameras/")?;
        (index, of_lens(model.cameras.get(index).ok()?.field_of_view, path)?)
    };
    Some(Target { index, property, width })
}

fn of_node(path: &str, morph_targets: usize) -> Option<(Property, usize)> {
    Some(match path {
        "translation" => (Property::Translation, 3),
        "rotation" => (Property::Rotation, 4),
        "scale" => (Property::Scale, 3),
        "weights" => (Property::Weights, 1),
        "extensions/KHR_node_visibility/visible" => (Property::Visible, 1),
        _ => (Property::Weight(path.strip_prefix("weights/")?.parse().ok().filter(|&index| index < morph_targets)?), 1),
    })
}

fn of_material(material: &Material, path: &str) -> Option<(Property, usize)> {
    // An IOR of 0 chooses the specular-glossiness mode, which KHR_materials_ior makes permanent.
    if material.layers.ior == 0.0 && path == "extensions/KHR_materials_ior/ior" {
        return None;
    }
    if let Some((_, field)) = CORE_FACTORS.into_iter().find(|(known, _)| *known == path) {
        return Some((Property::Material(field), field(&mut Material::default()).len()));
    }
    if let Some(index) = LAYER_FACTORS.iter().position(|factor| factor.path == path) {
        return Some((Property::Layer(index), LAYER_FACTORS[index].width()));
    }
    let (texture, name) = path.split_once("/extensions/KHR_texture_transform/")?;
    let (field, width): (Field<TextureUse>, _) = match name {
        "offset" => (|used| &mut used.offset, 2),
        "rotation" => (|used| from_mut(&mut used.rotation), 1),
        "scale" => (|used| &mut used.scale, 2),
        _ => return None,
    };
    // This slot's texture is also the specular colour's, and moving only one would tear them apart.
    let (slot, ..) =
        TextureSlot::ALL.into_iter().find(|&(slot, _, known)| known == texture && slot != TextureSlot::Glossiness)?;
    Some((Property::Texture(slot, field), width))
}

fn of_light(path: &str) -> Option<(Property, usize)> {
    let (field, width): (Field<Light>, _) = match path {
        "color" => (|light| &mut light.color, 3),
        "intensity" => (|light| from_mut(&mut light.intensity), 1),
        "range" => (|light| from_mut(&mut light.range), 1),
        "spot/innerConeAngle" => (|light| &mut light.cone[..1], 1),
        "spot/outerConeAngle" => (|light| &mut light.cone[1..], 1),
        _ => return None,
    };
    Some((Property::Light(field), width))
}

fn of_lens(field_of_view: FieldOfView, path: &str) -> Option<(Property, usize)> {
    let kind = if matches!(field_of_view, FieldOfView::Angle(_)) { "perspective/" } else { "orthographic/" };
    let set: fn(&mut Lens, f64) = match (field_of_view, path.strip_prefix(kind)?) {
        (FieldOfView::Angle(_), "yfov") => |lens, angle| lens.field_of_view = FieldOfView::Angle(angle),
        (FieldOfView::Height(_), "ymag") => |lens, half| set_extents(lens, extents(lens)[0], 2.0 * half.abs()),
        (FieldOfView::Height(_), "xmag") => |lens, half| set_extents(lens, 2.0 * half.abs(), extents(lens)[1]),
        (FieldOfView::Angle(_), "aspectRatio") => |lens, aspect| lens.aspect = Some(aspect),
        (_, "znear") => |lens, near| lens.near = Some(near),
        (_, "zfar") => |lens, far| lens.far = Some(far),
        _ => return None,
    };
    Some((Property::Lens(set), 1))
}

/// An orthographic camera's width and height.
fn extents(lens: &Lens) -> [f64; 2] {
    let (FieldOfView::Height(height) | FieldOfView::Angle(height)) = lens.field_of_view;
    [height * lens.aspect.unwrap_or(0.0), height]
}

fn set_extents(lens: &mut Lens, width: f64, height: f64) {
    lens.field_of_view = FieldOfView::Height(height);
    lens.aspect = Some(width / height);
}
