//! The material where a ray has met a surface.

use lanes::prelude::*;

use super::layers::{bsdf_at, lobes_of, material_of};
use super::surface::{coverage_of, material_at_hit};
use super::{Materials, Surface};
use crate::bsdf::{Bsdf, LobeSet};
use crate::geometry::bvh::RayHit;
use crate::geometry::hit::hit_of_ray;
use crate::records::DrawFlags;

/// A surface that a ray has met.
#[derive(Clone, Copy, Value)]
pub struct SurfaceHit<F: Real> {
    /// Its normals are those of the side that is seen, and its alpha is its coverage in every alpha mode.
    pub surface: Surface<F>,
    /// Whether that side is the back.
    pub is_behind: Mask<F>,
    /// Whether the material has no such side.
    pub is_turned: Mask<F>,
    /// See [`clearance`](crate::geometry::hit::clearance).
    pub clearance: F,
}

/// The surface at the hit of a ray that is `width` wide there.
#[kernel(stage)]
pub fn surface_at<F: Real>(
    materials: &Materials<'_, F::Memory>,
    active: Mask<F>,
    found: RayHit<F>,
    direction: Vec3<F>,
    width: F,
) -> SurfaceHit<F> {
    let (hit, clearance) = hit_of_ray(&materials.geometry, active, found, direction, width);
    let surface = material_at_hit(materials, active, hit);
    let flags = materials.geometry.draw(found.id).flags;
    let is_behind = flags.has(DrawFlags::MIRRORED).select(!hit.is_clockwise, hit.is_clockwise);
    let is_turned = is_behind & !flags.has(DrawFlags::DOUBLE_SIDED);
    let surface = Surface {
        face_normal: is_turned.select(-surface.face_normal, surface.face_normal),
        normal: is_turned.select(-surface.normal, surface.normal),
        alpha: coverage_of(materials, surface),
        ..surface
    };
    SurfaceHit { surface, is_behind, is_turned, clearance }
}

impl<F: Real> SurfaceHit<F> {
    /// The triangle's normal on its front.
    #[kernel]
    pub fn front_normal(self) -> Vec3<F> {
        self.is_behind.select(-self.surface.face_normal, self.surface.face_normal)
    }

    /// Its BSDF, if it lies on the layered primitive at `row`.
    #[kernel]
    pub fn layers(self, materials: &Materials<'_, F::Memory>, row: Int<Uniform<F>>) -> (Bsdf<F>, LobeSet<F, true>) {
        let bsdf = bsdf_at(materials, row, self.surface);
        let coat_normal = self.is_turned.select(-bsdf.coat_normal, bsdf.coat_normal);
        (Bsdf { coat_normal, ..bsdf }, lobes_of(materials, material_of::<F>(materials, row)))
    }
}
