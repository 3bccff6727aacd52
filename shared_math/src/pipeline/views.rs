//! Showing an intermediate value in place of the lit surface.

use super::lighting::{all_lights, terms_at};
use super::surface::{Surface, mip_at};
use crate::color::unpack_bytes;
use crate::prelude::*;
use crate::records::{Bindings, Channel, Primitive, draw_flags};
use crate::shadow::sun_visibility;

/// The value of a channel on `surface`, which is that of triangle `id` under the subpixel `at`.
#[kernel(stage)]
pub fn show_channel<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    channel: &Channel,
    active: Mask<F>,
    id: Int<F>,
    at: Vec2<F>,
    surface: Surface<F>,
) -> Vec3<F> {
    let (fragment, no_lights) = ((id, at), [Int::from(0); 2]);
    match *channel {
        Channel::Depth => Vec3::all(surface.position.dot(Vec3::splat(bindings.camera::<F>().forward))),
        Channel::Normal => surface.normal.map(|axis| axis * 0.5 + 0.5),
        Channel::Uv => vec3(surface.uv.x, surface.uv.y, F::from(0.0)).map(|axis| axis - axis.floor()),
        Channel::BaseColor => surface.reflectance.base_color,
        Channel::Roughness => Vec3::all(surface.reflectance.roughness),
        Channel::Metallic => Vec3::all(surface.reflectance.metallic),
        Channel::Occlusion => Vec3::all(surface.occlusion),
        Channel::Emissive => surface.emissive,
        Channel::Shadow => Vec3::all(sun_share(bindings, surface)),
        Channel::Object => label_color(bindings.draw(id).flags >> draw_flags::OBJECT_SHIFT),
        Channel::Material => {
            label_color(read::<F, Primitive<F>>(bindings.records, bindings.draw(id).primitive).material_index)
        }
        Channel::Triangle => label_color(id),
        Channel::Mip => Vec3::all(mip_at(bindings, active, id, at) + 1.0),
        Channel::Light(index) => {
            terms_at(bindings, active, fragment, surface, [i32::from(index).into(), 1.into()]).direct
        }
        Channel::Direct => terms_at(bindings, active, fragment, surface, all_lights::<F>(bindings)).direct,
        Channel::AmbientDiffuse => terms_at(bindings, active, fragment, surface, no_lights).ambient.diffuse,
        Channel::AmbientSpecular | Channel::Hdr => {
            terms_at(bindings, active, fragment, surface, no_lights).ambient.specular
        }
    }
}

/// The share of the sun that reaches a surface; 1 without shadows.
#[kernel]
pub fn sun_share<F: Real>(bindings: &Bindings<'_, F::Memory>, surface: Surface<F>) -> F {
    match bindings.features.pcf {
        0 => F::from(1.0),
        _ => sun_visibility(bindings, surface.position, surface.face_normal),
    }
}

/// A colour that is never near black, and that differs widely between neighbouring numbers.
#[kernel(named)]
fn label_color<F: Real>(number: Int<F>) -> Vec3<F> {
    let mixed = (number + 1) * 0x2C1B_3C6D;
    unpack_bytes(((mixed ^ (mixed >> 15)) * 0x297A_2D39) >> 8).xyz().map(|byte| (byte * 0.75 + 56.1) * (1.0 / 255.0))
}
