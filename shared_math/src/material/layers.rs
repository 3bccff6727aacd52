//! Evaluating a material's extensions at a point.

use lanes::number::Backend;
use lanes::prelude::*;
use strum::EnumCount;

use super::point::MaterialPoint;
use super::record::Material;
use super::{Materials, Surface};
use crate::bsdf::{Bsdf, Layers, LobeFlags, LobeSet};
use crate::records::{Draw, Primitive};

/// The value of each [`LayerMap`]; white where there is none.
type Texels<F> = [Vec4<F>; LayerMap::COUNT];

/// What the material extensions add to a [`Material`].
#[derive(Clone, Copy, Value)]
pub struct LayeredMaterial<F: Real> {
    /// The texture of each [`LayerMap`], encoded like a [`Material`]'s maps. It comes first, so that a loop can index
    /// it.
    pub maps: [Int<F>; LayerMap::COUNT],
    /// See [`LobeFlags`].
    pub lobes: Flags<F, LobeFlags>,
    /// The values where every map is white. Its `f0` may still be above 1.
    pub factors: Layers<F>,
    /// The film's thickness where its map is black.
    pub thinnest_film: F,
    /// The cosine and sine of the anisotropy rotation, from the tangent.
    pub anisotropy_direction: Vec2<F>,
    /// The strength of the coat's normal map.
    pub coat_normal_scale: F,
}

/// An index into [`LayeredMaterial::maps`].
#[derive(Clone, Copy, EnumCount)]
#[allow(missing_docs, reason = "each scales the factor of its name")]
pub enum LayerMap {
    Specular,
    F0,
    Coat,
    CoatRoughness,
    CoatNormal,
    Sheen,
    SheenRoughness,
    Transmission,
    Thickness,
    DiffuseTransmission,
    DiffuseTransmissionColor,
    Film,
    FilmThickness,
    Anisotropy,
}

/// The material of the primitive at `row`.
#[kernel]
pub fn material_of<F: Real>(materials: &Materials<'_, F::Memory>, row: Int<Uniform<F>>) -> Material<Uniform<F>> {
    let primitive: Primitive<Uniform<F>> = materials.records.get::<F, _>(row);
    materials.records.get::<F, _>(primitive.material)
}

/// The lobes of a material that has layers.
#[kernel]
pub fn lobes_of<F: Real>(materials: &Materials<'_, F::Memory>, material: Material<Uniform<F>>) -> LobeSet<F, true> {
    let layered: LayeredMaterial<Uniform<F>> = materials.records.get::<F, _>(material.layered);
    LobeSet { own: layered.lobes, possible: materials.features.lobes }
}

/// The BSDF of a surface with layers, which lies on the primitive at `row`.
#[kernel(stage)]
pub fn bsdf_at<F: Real>(materials: &Materials<'_, F::Memory>, row: Int<Uniform<F>>, surface: Surface<F>) -> Bsdf<F> {
    let own = material_of::<F>(materials, row);
    let material: LayeredMaterial<Uniform<F>> = materials.records.get::<F, _>(own.layered);
    let lobes = lobes_of::<F>(materials, own);
    let draw = materials.geometry.draw(surface.hit.triangle);
    // Reading the triangle's vertices again is most of the cost, and only maps and directions need them.
    let needs_vertices =
        lobes.own.has(LobeFlags::COAT | LobeFlags::ANISOTROPY) | Mask::from(materials.features.layer_maps);
    let bsdf = either(
        needs_vertices,
        || {
            MaterialPoint::new(materials, row, draw, surface.hit.triangle, |_| surface.hit)
                .bsdf(material, lobes, surface)
        },
        || Bsdf {
            layers: Layers { anisotropy: F::from(0.0), ..scaled_factors(material, &[Vec4::all(1.0); LayerMap::COUNT]) },
            coat_normal: surface.normal,
            anisotropy_direction: surface.normal,
            ..surface.plain_bsdf()
        },
    );
    let thickness =
        lobes.with(LobeFlags::VOLUME, F::from(0.0), || bsdf.layers.thickness * stretch(draw, surface.normal));
    Bsdf { layers: Layers { thickness, ..bsdf.layers }, ..bsdf }
}

/// The scale of a draw's transform along a world-space unit vector.
#[kernel]
fn stretch<F: Real>(draw: Draw<F>, direction: Vec3<F>) -> F {
    let rows: [Vec3<F>; 3] = each(|row| draw.transform[row].xyz());
    // Normalize the matrix, so that the determinant of a millimetre-sized model does not underflow.
    let size = (rows[0].dot(rows[0]) + rows[1].dot(rows[1]) + rows[2].dot(rows[2])).at_least(1e-30).sqrt();
    let rows: [Vec3<F>; 3] = each(|row| rows[row] * size.inverse());
    let [x, y, z] = Vec3::cofactors(rows);
    let undone = x * direction.x + y * direction.y + z * direction.z;
    size * rows[0].dot(x).abs() / undone.dot(undone).at_least(1e-30).sqrt()
}

#[kernel]
fn scaled_factors<F: Real>(material: LayeredMaterial<Uniform<F>>, texels: &Texels<F>) -> Layers<F> {
    let factors = material.factors;
    let film_thickness = F::splat(material.thinnest_film)
        .mix(F::splat(factors.film_thickness), texels[LayerMap::FilmThickness as usize].y.saturate());
    Layers {
        f0: tint(factors.f0, texels[LayerMap::F0 as usize]),
        specular: share(factors.specular, texels[LayerMap::Specular as usize].w),
        coat: share(factors.coat, texels[LayerMap::Coat as usize].x),
        coat_roughness: share(factors.coat_roughness, texels[LayerMap::CoatRoughness as usize].y),
        sheen: tint(factors.sheen, texels[LayerMap::Sheen as usize]),
        sheen_roughness: share(factors.sheen_roughness, texels[LayerMap::SheenRoughness as usize].w),
        transmission: share(factors.transmission, texels[LayerMap::Transmission as usize].x),
        ior: F::splat(factors.ior),
        dispersion: F::splat(factors.dispersion),
        thickness: F::splat(factors.thickness) * texels[LayerMap::Thickness as usize].y.saturate(),
        absorption: Vec3::splat(factors.absorption),
        diffuse_transmission: share(factors.diffuse_transmission, texels[LayerMap::DiffuseTransmission as usize].w),
        diffuse_transmission_color: tint(
            factors.diffuse_transmission_color,
            texels[LayerMap::DiffuseTransmissionColor as usize],
        ),
        // A film of no thickness is no film, though the formula would still see its two faces.
        film: film_thickness.greater(0.0).select(share(factors.film, texels[LayerMap::Film as usize].x), F::from(0.0)),
        film_ior: F::splat(factors.film_ior),
        film_thickness,
        anisotropy: F::splat(factors.anisotropy),
    }
}

#[kernel]
fn share<F: Real>(factor: Uniform<F>, channel: F) -> F {
    (F::splat(factor) * channel).saturate()
}

#[kernel]
fn tint<F: Real>(factor: Vec3<Uniform<F>>, texel: Vec4<F>) -> Vec3<F> {
    (Vec3::splat(factor) * texel.xyz()).map(|channel| channel.saturate())
}

impl<F: Real> MaterialPoint<'_, '_, F> {
    /// The BSDF under the material's maps, with its thickness still in the mesh's units.
    #[kernel]
    fn bsdf(&self, material: LayeredMaterial<Uniform<F>>, lobes: LobeSet<F, true>, surface: Surface<F>) -> Bsdf<F> {
        let texels = self.texels();
        let coat_normal = lobes.with(LobeFlags::COAT, surface.normal, || {
            let map = LayerMap::CoatNormal as usize;
            self.normals(material.maps[map], material.coat_normal_scale, || texels[map]).1
        });
        let (anisotropy_direction, anisotropy) =
            lobes.with(LobeFlags::ANISOTROPY, (surface.normal, F::from(0.0)), || {
                self.anisotropy_direction(material, &texels, surface.normal)
            });
        let layers = Layers { anisotropy, ..scaled_factors(material, &texels) };
        Bsdf { layers, coat_normal, anisotropy_direction, ..surface.plain_bsdf() }
    }

    /// The value of each layer map.
    #[kernel]
    fn texels(&self) -> Texels<F> {
        if !self.materials.features.layer_maps {
            return [Vec4::all(1.0); LayerMap::COUNT];
        }
        self.sample_in_loop(|index| {
            <Uniform<F>>::word(self.materials.records.buffer, self.material.layered * 4 + index)
        })
    }

    /// The anisotropy direction, as a unit tangent, and its strength.
    #[kernel]
    fn anisotropy_direction(
        &self,
        material: LayeredMaterial<Uniform<F>>,
        texels: &Texels<F>,
        normal: Vec3<F>,
    ) -> (Vec3<F>, F) {
        let map = material.maps[LayerMap::Anisotropy as usize];
        let texel = texels[LayerMap::Anisotropy as usize];
        let mapped = when_uniform(map.greater(-1), Vec3::from([1.0, 0.0, 1.0]), || {
            vec3(texel.x * 2.0 - 1.0, texel.y * 2.0 - 1.0, texel.z)
        });
        let Vec2 { x: cosine, y: sine } = Vec2::<F>::splat(material.anisotropy_direction);
        // Without tangents, the direction runs around the vertical axis.
        let east = normal.any_tangent();
        let [along, across] = when_uniform(self.primitive.tangent.greater(0), [east, normal.cross(east)], || {
            self.tangents(self.outward_normals().1)
        });
        let anisotropy_direction =
            along * (mapped.x * cosine - mapped.y * sine) + across * (mapped.x * sine + mapped.y * cosine);
        let anisotropy_direction =
            (anisotropy_direction - normal * normal.dot(anisotropy_direction)).normalized_or(east);
        (anisotropy_direction, (F::splat(material.factors.anisotropy) * mapped.z).saturate())
    }
}
