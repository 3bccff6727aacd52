//! Showing an intermediate value in place of the lit surface.

use lanes::color::{luminance, unpack_bytes};
use lanes::prelude::*;

use crate::bindings::Bindings;
use crate::debug_view::DebugView;
use crate::effects::gather::{gather, indirect_at, shown};
use crate::fog::fog_at;
use crate::geometry::Geometry;
use crate::lighting::Radiance;
use crate::lighting::surface::radiance_of;
use crate::lights::LightRange;
use crate::lights::cluster::for_each_light;
use crate::lights::shadow::cascade_number;
use crate::material::Surface;
use crate::material::surface::mip_level_at;
use crate::records::Primitive;
use crate::shadowing::ShadowPoint;

/// What a debug view shows of a surface.
#[kernel(stage)]
pub fn show_debug_view<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    view: &DebugView,
    active: Mask<F>,
    surface: Surface<F>,
) -> Vec3<F> {
    let id = surface.hit.triangle;
    let no_lights = LightRange::zeroed();
    let depth = surface.position.dot(Vec3::splat(bindings.records.camera::<F>().forward));
    match *view {
        DebugView::Depth => Vec3::all(depth),
        DebugView::Cascades if bindings.features.lighting.lights.cascades => {
            Vec3::all(cascade_number(&bindings.records, depth))
        }
        DebugView::Cascades | DebugView::Overdraw => Vec3::all(0.0),
        DebugView::Clusters => {
            let lights = bindings.lighting.lights.all::<F>();
            Vec3::all(for_each_light(
                &bindings.lighting.lights,
                active,
                surface.position,
                lights,
                F::from(0.0),
                |_, _, count| count + 1.0,
            ))
        }
        DebugView::Effect(effect) => {
            shown(effect, gather(&bindings.records, &bindings.features.effects, surface)).xyz()
        }
        DebugView::Fog => fog_over(bindings, surface).xyz(),
        DebugView::Lod => Vec3::all((primitive_of(&bindings.geometry, id).level + 1).to_real()),
        DebugView::Normal => surface.normal.map(|axis| axis * 0.5 + 0.5),
        DebugView::Uv => vec3(surface.uv.x, surface.uv.y, F::from(0.0)).map(|axis| axis - axis.floor()),
        DebugView::BaseColor => surface.reflectance.base_color,
        DebugView::Roughness => Vec3::all(surface.reflectance.roughness),
        DebugView::Metallic => Vec3::all(surface.reflectance.metallic),
        DebugView::Occlusion => Vec3::all(surface.occlusion),
        DebugView::Emissive => surface.emissive,
        DebugView::Shadow => Vec3::all(sun_share(bindings, active, surface)),
        DebugView::Object => label_color(primitive_of(&bindings.geometry, id).object),
        DebugView::Material => label_color(primitive_of(&bindings.geometry, id).material_index),
        DebugView::Triangle => label_color(id),
        DebugView::Mip => Vec3::all(mip_level_at(&bindings.materials, active, surface.hit) + 1.0),
        DebugView::Light(index) => {
            terms_at(bindings, active, surface, LightRange { first: i32::from(index).into(), count: 1.into() }).direct
        }
        DebugView::Direct => terms_at(bindings, active, surface, bindings.lighting.lights.all::<F>()).direct,
        DebugView::AmbientDiffuse => terms_at(bindings, active, surface, no_lights).ambient.diffuse,
        DebugView::AmbientSpecular | DebugView::Hdr => terms_at(bindings, active, surface, no_lights).ambient.specular,
    }
}

/// The terms of a surface's radiance under some of the lights.
#[kernel]
pub fn terms_at<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    active: Mask<F>,
    surface: Surface<F>,
    lights: LightRange<Uniform<F>>,
) -> Radiance<F> {
    let indirect = indirect_at(&bindings.records, &bindings.features.effects, surface);
    radiance_of(&bindings.lighting, &bindings.materials, active, surface, lights, indirect)
}

/// The share of the sun's luminance that reaches a surface; 1 without shadows.
#[kernel(stage)]
pub fn sun_share<F: Real>(bindings: &Bindings<'_, F::Memory>, active: Mask<F>, surface: Surface<F>) -> F {
    let shadowing = bindings.shadowing();
    let index = bindings.records.header::<F>().sun;
    when_uniform(index.greater(-1), F::from(1.0), || {
        let light = shadowing.lights.get::<F>(index);
        let Surface { hit, position, face_normal: side, .. } = surface;
        let point = ShadowPoint { hit, position, side, depth: F::from(0.0) };
        let to_light = Vec3::splat(light.backward);
        let share =
            shadowing.by_rays(active, light, point, to_light) * shadowing.by_map(active, light, || point, to_light);
        // Grey stays exact.
        share.y + luminance(share - Vec3::all(share.y))
    })
}

/// The fog in front of a surface; nothing without any.
#[kernel]
pub fn fog_over<F: Real>(bindings: &Bindings<'_, F::Memory>, surface: Surface<F>) -> Vec4<F> {
    match bindings.features.lighting.fog {
        Some(method) => fog_at(&bindings.shadowing(), method, surface.position),
        None => Vec4::all(0.0),
    }
}

#[kernel]
fn primitive_of<F: Real>(geometry: &Geometry<'_, F::Memory>, id: Int<F>) -> Primitive<F> {
    read(geometry.records.buffer, geometry.draw(id).primitive)
}

/// A colour that is never near black, and that differs widely between neighbouring numbers.
#[kernel(named)]
fn label_color<F: Real>(number: Int<F>) -> Vec3<F> {
    let mixed = (number + 1) * 0x2C1B_3C6D;
    unpack_bytes(((mixed ^ (mixed >> 15)) * 0x297A_2D39) >> 8).xyz().map(|byte| (byte * 0.75 + 56.1) * (1.0 / 255.0))
}
