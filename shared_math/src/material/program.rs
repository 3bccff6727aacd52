//! Handing a surface to its material's own code.

use lanes::prelude::*;

use super::record::Material;
use super::{Materials, Surface};
use crate::bsdf::metallic_roughness::{Lobes, Reflectance};
use crate::custom::{Caller, Hook, MaterialCode, Method, SurfacePoint};
use crate::geometry::project::project;
use crate::geometry::raster::SUBPIXELS;
use crate::records::Records;

/// A surface whose material may have code of its own.
pub struct Programmed<'a, 'b, F: Real> {
    /// The frame's materials.
    pub materials: &'a Materials<'b, F::Memory>,
    /// Its own.
    pub material: Material<Uniform<F>>,
    /// The lanes whose results count.
    pub active: Mask<F>,
    /// The surface.
    pub surface: Surface<F>,
}

impl<F: Real> Programmed<'_, '_, F> {
    /// The surface that the code makes of it, clamped to valid ranges. `next` gives the standard surface at the next
    /// pixel along an axis.
    #[kernel]
    pub fn surface(&self, next: impl Fn(usize) -> Surface<F> + Copy) -> Surface<F> {
        let surface = self.surface;
        self.with_code(Hook::Surface, surface, |code| {
            let arguments = |surface| Method::Surface(point_of(&self.materials.records, surface));
            let Method::Surface(point) = self.call(code, arguments, next) else { return surface };
            Surface {
                normal: point.normal.normalized_or(surface.normal),
                reflectance: Reflectance {
                    base_color: not_negative(point.base_color),
                    metallic: point.metallic.saturate(),
                    roughness: point.roughness.saturate(),
                },
                alpha: point.alpha.saturate(),
                occlusion: point.occlusion.saturate(),
                emissive: not_negative(point.emissive),
                ..surface
            }
        })
    }

    /// Passes `standard`, the BRDF times the cosine, through the code. `next` gives the whole surface at the next pixel.
    #[kernel]
    pub fn light(&self, to_light: Vec3<F>, standard: Vec3<F>, next: impl Fn(usize) -> Surface<F> + Copy) -> Vec3<F> {
        self.with_code(Hook::Light, standard, |code| not_negative(self.light_by(code, to_light, standard, next)))
    }

    /// Like [`light`](Self::light), with any negative value or NaN left in.
    #[kernel]
    pub fn unclamped_light(&self, to_light: Vec3<F>, standard: Vec3<F>) -> Vec3<F> {
        self.with_code(Hook::Light, standard, |code| self.light_by(code, to_light, standard, |_| self.surface))
    }

    #[kernel]
    fn light_by(
        &self,
        code: &MaterialCode,
        to_light: Vec3<F>,
        standard: Vec3<F>,
        next: impl Fn(usize) -> Surface<F>,
    ) -> Vec3<F> {
        let arguments = |surface| Method::Light(point_of(&self.materials.records, surface), to_light, standard);
        let Method::Light(.., reflected) = self.call(code, arguments, next) else { return standard };
        reflected
    }

    /// Likewise `standard`, what it reflects of the light that is `arriving` from the environment.
    #[kernel]
    pub fn environment(
        &self,
        arriving: Lobes<F>,
        standard: Lobes<F>,
        next: impl Fn(usize) -> Surface<F> + Copy,
    ) -> Lobes<F> {
        self.with_code(Hook::Environment, standard, |code| {
            let arguments =
                |surface| Method::Environment(point_of(&self.materials.records, surface), arriving, standard);
            let Method::Environment(.., reflected) = self.call(code, arguments, next) else { return standard };
            Lobes { diffuse: not_negative(reflected.diffuse), specular: not_negative(reflected.specular) }
        })
    }

    /// Returns `call(code)` if the material has code for a hook, and `standard` otherwise.
    #[kernel]
    fn with_code<V: Value<F>>(&self, hook: Hook, standard: V, call: impl Fn(&MaterialCode) -> V) -> V {
        let mut result = standard;
        for (index, code) in self.materials.code.iter().enumerate().filter(|(_, code)| code.may_define(hook)) {
            result = when_uniform(self.material.program.equals(index as i32 + 1), result, || call(code));
        }
        result
    }

    #[kernel]
    fn call(
        &self,
        code: &MaterialCode,
        arguments: impl Fn(Surface<F>) -> Method<F>,
        next: impl Fn(usize) -> Surface<F>,
    ) -> Method<F> {
        let Materials { records, driver, .. } = self.materials;
        let parameters = self.material.parameters;
        let caller = Caller { records: records.buffer, driver: *driver, parameters, active: self.active };
        let mut method = arguments(self.surface);
        code.call(&caller, &mut method, || pixel_of(records, self.surface.position), |axis| arguments(next(axis)));
        method
    }
}

#[kernel]
fn point_of<F: Real>(records: &Records<'_, F::Memory>, surface: Surface<F>) -> SurfacePoint<F> {
    let Surface { position, uv, normal, alpha, occlusion, emissive, .. } = surface;
    let Reflectance { base_color, metallic, roughness } = surface.reflectance;
    let position = position + Vec3::splat(records.camera::<F>().position);
    let to_eye = surface.hit.to_eye;
    SurfacePoint { position, to_eye, uv, normal, base_color, alpha, metallic, roughness, occlusion, emissive }
}

/// The pixel in which the camera has a point, which may lie outside the picture.
#[kernel]
fn pixel_of<F: Real>(records: &Records<'_, F::Memory>, position: Vec3<F>) -> [Int<F>; 2] {
    let Vec4 { x, y, w, .. } = project(records.camera::<F>().projection, position);
    each(|axis| ([x, y][axis] / (w * SUBPIXELS as f32)).floor().to_int_within(-1e6, 1e6))
}

#[kernel]
fn not_negative<F: Real>(color: Vec3<F>) -> Vec3<F> {
    color.map(|channel| channel.at_least(0.0))
}
