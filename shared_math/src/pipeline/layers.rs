//! Evaluating a material's extensions at a point.

use super::interpolate::{Located, locate};
use super::surface::{Point, Surface};
use crate::layered::{Layered, Layers, LobeSet, lobes};
use crate::prelude::*;
use crate::records::{Bindings, Draw, LayeredMaterial, Material, Primitive};

/// The record of the extensions of the primitive at `row`, whose material is not plain.
#[kernel]
pub fn layered_material<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    row: Int<Uniform<F>>,
) -> LayeredMaterial<Uniform<F>> {
    let primitive: Primitive<Uniform<F>> = bindings.record::<F, _>(row);
    let material: Material<Uniform<F>> = bindings.record::<F, _>(primitive.material);
    bindings.record::<F, _>(material.layered)
}

/// Adds its layers to `surface`, which is that of triangle `id` of the primitive at `row`, under the subpixel `at`.
#[kernel(stage)]
pub fn layers_at<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    row: Int<Uniform<F>>,
    id: Int<F>,
    at: Vec2<F>,
    surface: Surface<F>,
) -> Layered<F> {
    let (primitive, draw): (Primitive<Uniform<F>>, _) = (bindings.record::<F, _>(row), bindings.draw(id));
    let located = locate(bindings, bindings.camera::<F>().projection, primitive, draw, id, at);
    let point = Point { bindings, primitive, material: bindings.record::<F, _>(primitive.material), hit: located.hit };
    let material = layered_material::<F>(bindings, row);
    let has = LobeSet::<F> { own: material.lobes, possible: bindings.features.lobes };
    let layers = point.layers(material);
    let coat_normal = has.with(lobes::COAT, surface.normal, || {
        point.normals(draw, located, material.coat_normal_map, material.coat_normal_scale).1
    });
    let (grain, anisotropy) = has.with(lobes::ANISOTROPY, (surface.normal, F::from(0.0)), || {
        point.grain(material, draw, located, surface.normal)
    });
    let thickness = has.with(lobes::VOLUME, F::from(0.0), || layers.thickness * stretch(draw, surface.normal));
    let layers = Layers { anisotropy, thickness, ..layers };
    Layered { base: surface.reflectance, normal: surface.normal, layers, coat_normal, grain }
}

/// How much a draw's transform lengthens a line that ends up along a unit vector.
#[kernel]
fn stretch<F: Real>(draw: Draw<F>, direction: Vec3<F>) -> F {
    let rows: [Vec3<F>; 3] = each(|row| draw.transform[row].xyz());
    // At this size the determinant of a millimetre model is still far from underflow.
    let size = (rows[0].dot(rows[0]) + rows[1].dot(rows[1]) + rows[2].dot(rows[2])).at_least(1e-30).sqrt();
    let rows: [Vec3<F>; 3] = each(|row| rows[row] * size.inverse());
    let [x, y, z] = Vec3::cofactors(rows);
    let undone = x * direction.x + y * direction.y + z * direction.z;
    size * rows[0].dot(x).abs() / undone.dot(undone).at_least(1e-30).sqrt()
}

impl<F: Real> Point<'_, '_, F> {
    #[kernel]
    fn layers(&self, material: LayeredMaterial<Uniform<F>>) -> Layers<F> {
        let factors = material.factors;
        let (thinnest, thickest) = (F::splat(material.thinnest_film), F::splat(factors.film_thickness));
        Layers {
            f0: (Vec3::splat(factors.f0) * self.map(material.f0_map).xyz()).map(|channel| channel.saturate()),
            specular: self.share(factors.specular, material.specular_map, 3),
            coat: self.share(factors.coat, material.coat_map, 0),
            coat_roughness: self.share(factors.coat_roughness, material.coat_roughness_map, 1),
            sheen: self.tint(factors.sheen, material.sheen_map),
            sheen_roughness: self.share(factors.sheen_roughness, material.sheen_roughness_map, 3),
            transmission: self.share(factors.transmission, material.transmission_map, 0),
            ior: F::splat(factors.ior),
            dispersion: F::splat(factors.dispersion),
            thickness: F::splat(factors.thickness) * self.map(material.thickness_map).y.saturate(),
            absorption: Vec3::splat(factors.absorption),
            diffuse_transmission: self.share(factors.diffuse_transmission, material.diffuse_transmission_map, 3),
            diffuse_transmission_color: self
                .tint(factors.diffuse_transmission_color, material.diffuse_transmission_color_map),
            film: self.share(factors.film, material.film_map, 0),
            film_ior: F::splat(factors.film_ior),
            film_thickness: thinnest.mix(thickest, self.map(material.film_thickness_map).y.saturate()),
            anisotropy: F::splat(factors.anisotropy),
        }
    }

    #[kernel]
    fn share(&self, factor: Uniform<F>, map: Int<Uniform<F>>, channel: usize) -> F {
        (F::splat(factor) * self.map(map).to_array()[channel]).saturate()
    }

    #[kernel]
    fn tint(&self, factor: Vec3<Uniform<F>>, map: Int<Uniform<F>>) -> Vec3<F> {
        (Vec3::splat(factor) * self.map(map).xyz()).map(|channel| channel.saturate())
    }

    /// The unit vector across `normal` along which highlights stretch, and how strongly they do.
    #[kernel]
    fn grain(
        &self,
        material: LayeredMaterial<Uniform<F>>,
        draw: Draw<F>,
        located: Located<F>,
        normal: Vec3<F>,
    ) -> (Vec3<F>, F) {
        let mapped = when_uniform(material.anisotropy_map.greater(-1), Vec3::from([1.0, 0.0, 1.0]), || {
            let texel = self.map(material.anisotropy_map);
            vec3(texel.x * 2.0 - 1.0, texel.y * 2.0 - 1.0, texel.z)
        });
        let Vec2 { x: cosine, y: sine } = Vec2::<F>::splat(material.grain);
        // A mesh without tangents is brushed around the vertical.
        let east = vec3(normal.z, F::from(0.0), -normal.x).normalized_or([1.0, 0.0, 0.0].into());
        let [along, across] = when_uniform(self.primitive.tangent.greater(0), [east, normal.cross(east)], || {
            self.tangents(draw, self.outward_normals(draw, located).1)
        });
        let grain = along * (mapped.x * cosine - mapped.y * sine) + across * (mapped.x * sine + mapped.y * cosine);
        let grain = (grain - normal * normal.dot(grain)).normalized_or(east);
        (grain, (F::splat(material.factors.anisotropy) * mapped.z).saturate())
    }
}
