//! The surface that a material's factors, maps and program give at a hit.

use lanes::prelude::*;

use super::layers::material_of;
use super::point::MaterialPoint;
use super::program::Programmed;
use super::record::Material;
use super::{Materials, Surface};
use crate::bsdf::metallic_roughness::Reflectance;
use crate::geometry::hit::{Hit, Locate, RasterHit, position};
use crate::geometry::project::to_eye;
use crate::records::{DrawFlags, Primitive, View};

/// Below this the alpha byte is 0, and the colour is of no use to anyone.
pub const FAINTEST_ALPHA: f32 = 1e-3;
/// Lowers the cutoff by far less than an 8-bit step, so that an alpha equal to it passes on both paths.
const CUTOFF_SLACK: f32 = 1.37e-5;

/// Evaluates the material at a hit.
#[kernel(named)]
pub fn material_at<F: Real>(materials: &Materials<'_, F::Memory>, active: Mask<F>, hit: impl Locate<F>) -> Surface<F> {
    let draw = materials.geometry.draw(hit.triangle());
    for_each_distinct(active, draw.primitive, Surface::zeroed(), |row, active| {
        let point =
            MaterialPoint::new(materials, row, draw, hit.triangle(), |corners| hit.on(&materials.records, corners));
        let surface = standard_surface(&point);
        if materials.code.is_empty() { surface } else { programmed_surface(materials, row, active, surface) }
    })
}

/// The [`Surface::position`] and [`Surface::normal`] at a hit. Without a program, only the normal map is evaluated.
#[kernel]
pub fn position_and_normal<F: Real>(
    materials: &Materials<'_, F::Memory>,
    active: Mask<F>,
    hit: RasterHit<F>,
) -> [Vec3<F>; 2] {
    let draw = materials.geometry.draw(hit.triangle);
    for_each_distinct(active, draw.primitive, Value::zeroed(), |row, active| {
        let point =
            MaterialPoint::new(materials, row, draw, hit.triangle, |corners| hit.on(&materials.records, corners));
        let normal = either(
            point.has_program(),
            || material_at_hit(materials, active, point.hit).normal,
            || point.base_normals().1,
        );
        [position(point.corners.positions, point.hit.barycentrics.uv), normal]
    })
}

/// Out of line, so that a frame without users' code has none of it in its shading loop.
#[kernel(stage)]
fn programmed_surface<F: Real>(
    materials: &Materials<'_, F::Memory>,
    row: Int<Uniform<F>>,
    active: Mask<F>,
    surface: Surface<F>,
) -> Surface<F> {
    Programmed { materials, material: material_of::<F>(materials, row), active, surface }
        .surface(|axis| standard_surface_at(materials, row, next_hit(materials, row, surface.hit, &axis)))
}

/// The hit under the next pixel along an axis, on the plane of the same triangle of the primitive at `row`.
#[kernel(stage)]
pub fn next_hit<F: Real>(
    materials: &Materials<'_, F::Memory>,
    row: Int<Uniform<F>>,
    hit: Hit<F>,
    axis: &usize,
) -> Hit<F> {
    let point = MaterialPoint::new(materials, row, materials.geometry.draw(hit.triangle), hit.triangle, |_| hit);
    let mut next = hit;
    next.barycentrics.uv = hit.barycentrics.uv + [hit.barycentrics.per_x, hit.barycentrics.per_y][*axis];
    let seen_from = |hit: Hit<F>| to_eye(&materials.records, position(point.corners.positions, hit.barycentrics.uv));
    Hit { to_eye: hit.to_eye + (seen_from(next) - seen_from(hit)), ..next }
}

#[kernel(stage)]
fn standard_surface_at<F: Real>(materials: &Materials<'_, F::Memory>, row: Int<Uniform<F>>, hit: Hit<F>) -> Surface<F> {
    standard_surface(&MaterialPoint::new(materials, row, materials.geometry.draw(hit.triangle), hit.triangle, |_| hit))
}

/// [`material_at`] out of line: one copy for every caller but the main shading pass.
#[kernel(stage)]
pub fn material_at_hit<F: Real>(materials: &Materials<'_, F::Memory>, active: Mask<F>, hit: Hit<F>) -> Surface<F> {
    material_at(materials, active, hit)
}

#[kernel]
fn standard_surface<F: Real>(point: &MaterialPoint<'_, '_, F>) -> Surface<F> {
    let material = point.material;
    let is_packed_together = material.occlusion_map.equals(material.metallic_roughness_map);
    let none = Int::from(-1);
    let [normal, base_color, metallic_roughness, occlusion, glossiness, emissive] = point.sample_all([
        material.normal_map,
        material.base_color_map,
        material.metallic_roughness_map,
        is_packed_together.select(none, material.occlusion_map),
        if point.materials.features.glossiness_maps { material.glossiness_map } else { none },
        material.emissive_map,
    ]);
    let (face_normal, normal) = point.normals(material.normal_map, material.normal_scale, || normal);
    let base_color = point.base_color(base_color);
    let occlusion = when_uniform(is_packed_together, occlusion.x, || metallic_roughness.x);
    let mut roughness = F::splat(material.roughness) * metallic_roughness.y;
    if point.materials.features.glossiness_maps {
        roughness = when_uniform(material.glossiness_map.greater(-1), roughness, || {
            (roughness.complement() * glossiness.w).complement()
        });
    }
    let mut alpha = base_color.w.saturate();
    if point.materials.features.masked {
        alpha = when(point.draw.flags.has(DrawFlags::MASKED), alpha, || point.unfiltered_alpha().saturate());
    }
    Surface {
        hit: point.hit,
        position: position(point.corners.positions, point.hit.barycentrics.uv),
        face_normal,
        normal,
        reflectance: Reflectance {
            base_color: base_color.xyz(),
            metallic: (F::splat(material.metallic) * metallic_roughness.z).saturate(),
            roughness: roughness.saturate(),
        },
        alpha: point.within_stroke(alpha),
        occlusion: F::from(1.0).mix(occlusion, F::splat(material.occlusion_strength)),
        emissive: Vec3::splat(material.emissive) * emissive.xyz(),
        unlit: Int::<F>::splat(material.unlit.then_int(1)).equals(1),
        layered: Int::<F>::splat(material.layered).greater(0),
        uv: point.uv.uv,
    }
}

/// Alpha-tests a triangle at a subpixel of the [`View`] at `view_row`. A blended one passes wherever it shows at all.
/// Without a program, only the base colour is evaluated.
#[kernel(stage)]
pub fn passes_alpha_test<F: Real>(
    materials: &Materials<'_, F::Memory>,
    view_row: Int<Uniform<F>>,
    triangle: Int<Uniform<F>>,
    subpixel: Vec2<F>,
) -> Mask<F> {
    let view: View<Uniform<F>> = materials.records.get::<F, _>(view_row);
    let row = materials.geometry.draw::<Uniform<F>>(triangle).primitive;
    let hit = RasterHit { triangle: Int::splat(triangle), subpixel };
    let point = MaterialPoint::new(materials, row, materials.geometry.draw(hit.triangle), hit.triangle, |corners| {
        hit.in_view(&materials.records, view.projection, corners)
    });
    let alpha = either(
        point.has_program(),
        || material_at_hit(materials, true.into(), point.hit).alpha,
        || point.within_stroke(point.unfiltered_alpha()),
    );
    let cutoff =
        point.draw.flags.has(DrawFlags::MASKED).select(F::splat(point.material.alpha_cutoff), F::from(FAINTEST_ALPHA));
    reaches_cutoff(alpha, cutoff)
}

/// Whether a surface is a hole in a masked material.
#[kernel]
pub fn is_masked_out<F: Real>(materials: &Materials<'_, F::Memory>, surface: Surface<F>) -> Mask<F> {
    let draw = materials.geometry.draw(surface.hit.triangle);
    let primitive: Primitive<F> = read(materials.records.buffer, draw.primitive);
    let material: Material<F> = read(materials.records.buffer, primitive.material);
    draw.flags.has(DrawFlags::MASKED) & !reaches_cutoff(surface.alpha, material.alpha_cutoff)
}

/// The share of a ray that a surface stops, in any alpha mode.
#[kernel]
pub fn coverage_of<F: Real>(materials: &Materials<'_, F::Memory>, surface: Surface<F>) -> F {
    let is_solid = if materials.features.masked { !is_masked_out(materials, surface) } else { true.into() };
    materials
        .geometry
        .draw(surface.hit.triangle)
        .flags
        .has(DrawFlags::BLENDED)
        .select(surface.alpha, is_solid.then_real(1.0))
}

#[kernel]
fn reaches_cutoff<F: Real>(alpha: F, cutoff: F) -> Mask<F> {
    alpha.greater_eq(cutoff - CUTOFF_SLACK)
}

/// The mip level of the material's first texture at a hit; -1 without a texture.
#[kernel(named)]
pub fn mip_level_at<F: Real>(materials: &Materials<'_, F::Memory>, active: Mask<F>, hit: Hit<F>) -> F {
    let draw = materials.geometry.draw(hit.triangle);
    let none = F::from(-1.0);
    for_each_distinct(active, draw.primitive, none, |row, _| {
        let point = MaterialPoint::new(materials, row, draw, hit.triangle, |_| hit);
        let material = point.material;
        let mut map = material.base_color_map;
        for next in
            [material.metallic_roughness_map, material.normal_map, material.occlusion_map, material.emissive_map]
        {
            map = map.less(0).select(next, map);
        }
        when_uniform(map.greater(-1), none, || point.mip_level(materials.records.get::<F, _>(map)))
    })
}
