//! Shading a surface, and the background behind all surfaces.

use lanes::prelude::*;

use super::debug_views::show_debug_view;
use crate::bindings::Bindings;
use crate::bsdf::Bsdf;
use crate::bsdf::metallic_roughness::Reflectance;
use crate::debug_view::DebugView;
use crate::effects::gather::indirect_at;
use crate::floor::under_floor;
use crate::fog::{fog_at, fog_before, fogged};
use crate::g_buffer::{Finish, GBuffer};
use crate::geometry::hit::RasterHit;
use crate::geometry::raster::SUBPIXELS;
use crate::ibl::sky_radiance;
use crate::lighting::surface::light_surface;
use crate::material::layers::bsdf_at;
use crate::material::surface::{FAINTEST_ALPHA, coverage_of, material_at};
use crate::material::{Materials, Surface};
use crate::render_target::{BRIGHTEST, bounded, pixel_centre};

/// Shades one fragment. Returns its premultiplied colour, and its coverage if it is blended.
#[kernel(stage)]
pub fn shade<F: Real>(bindings: &Bindings<'_, F::Memory>, active: Mask<F>, hit: RasterHit<F>) -> (Vec4<F>, F) {
    let surface = material_at(&bindings.materials, active, hit);
    match bindings.features.g_buffer {
        Some(Finish::Base) => return (GBuffer::<F>::new(&bindings.records).encode(surface), surface.alpha),
        Some(Finish::Coat) => return (encode_coat(&bindings.materials, active, surface), surface.alpha),
        None => {}
    }
    let color = match bindings.features.view {
        None | Some(DebugView::Hdr) => {
            let Bindings { lighting, materials, .. } = bindings;
            let lights = lighting.lights.all::<F>();
            let lit = light_surface(
                lighting,
                materials,
                active,
                surface,
                lights,
                || indirect_at(&bindings.records, &bindings.features.effects, surface),
                |radiance| radiance.total(),
            );
            match bindings.features.lighting.fog {
                Some(method) => fogged(bounded(lit), fog_at(&bindings.shadowing(), method, surface.position)),
                None => lit,
            }
        }
        Some(channel) => show_debug_view(bindings, &channel, active, surface).extend(1.0),
    };
    (bounded(color), coverage(bindings, surface))
}

#[kernel(stage)]
fn encode_coat<F: Real>(materials: &Materials<'_, F::Memory>, active: Mask<F>, surface: Surface<F>) -> Vec4<F> {
    surface.if_layered(materials, active, Vec4::all(0.0), |row, _| {
        let Bsdf { layers, coat_normal: normal, base, .. } = bsdf_at(materials, row, surface);
        let coat = Surface { normal, reflectance: Reflectance { roughness: layers.coat_roughness, ..base }, ..surface };
        GBuffer::<F>::new(&materials.records).encode(coat) * layers.coat.greater(0.0).then_real(1.0)
    })
}

/// A fragment's blend weight. Depths, normals and ids cannot be blended, so their views show the nearest visible layer.
#[kernel]
fn coverage<F: Real>(bindings: &Bindings<'_, F::Memory>, surface: Surface<F>) -> F {
    let alpha = match bindings.features.peels {
        true => coverage_of(&bindings.materials, surface),
        false => surface.alpha,
    };
    match bindings.features.view {
        Some(channel) if !channel.is_radiance() => alpha.greater(FAINTEST_ALPHA).then_real(1.0),
        _ => alpha,
    }
}

/// The premultiplied colour behind everything, in the pixel (`x`, `y`).
#[kernel(stage)]
pub fn background<F: Real>(bindings: &Bindings<'_, F::Memory>, x: Int<F>, y: Int<F>) -> Vec4<F> {
    if bindings.features.g_buffer.is_some() {
        return Vec4::all(0.0);
    }
    let sky = match bindings.features.skybox {
        true => skybox(bindings, x, y),
        false => Vec4::splat(bindings.records.environment::<F>().background),
    };
    let behind = if bindings.features.floor { under_floor(&bindings.records, sky, [x, y]) } else { sky };
    match bindings.features.lighting.fog {
        Some(method) => {
            fogged(behind, fog_before(&bindings.shadowing(), &method, pixel_centre(x, y), F::from(BRIGHTEST)))
        }
        None => behind,
    }
}

/// The environment, as the pixel (`x`, `y`) sees it.
#[kernel]
pub fn skybox<F: Real>(bindings: &Bindings<'_, F::Memory>, x: Int<F>, y: Int<F>) -> Vec4<F> {
    let rays = bindings.records.camera::<F>().rays;
    let centre = vec2(x.to_real(), y.to_real()).map(|axis| (axis + 0.5) * SUBPIXELS as f32);
    let ray = vec3(centre.x, centre.y, F::from(1.0)).transformed(each(|row| Vec3::splat(rays[row])));
    sky_radiance(&bindings.records, ray).extend(1.0)
}
