//! Evaluating a material at a point.

pub mod layers;
pub mod program;
pub mod record;

use lanes::number::Memory;
use lanes::prelude::*;

use crate::bsdf::LobeFlags;
use crate::bsdf::metallic_roughness::Reflectance;
use crate::custom::Program;
use crate::geometry::Geometry;
use crate::geometry::bvh::RayHit;
use crate::geometry::hit::{Hit, Located, attribute, blend, footprint, locate, locate_by};
use crate::geometry::sprites::stroke_coverage;
use crate::records::{Draw, DrawFlags, Primitive, Records, View};
use crate::texture::{Footprint, Texture, TextureFeatures, Textures, sample, taps};
use program::programmed_surface;
use record::Material;

/// Lowers the cutoff by less than a level's worth, so that an alpha equal to it passes on both paths.
const CUTOFF_SLACK: f32 = 1.37e-5;

/// What a frame's materials have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MaterialFeatures {
    /// See [`TextureFeatures`].
    pub textures: TextureFeatures,
    /// Whether any is masked.
    pub masked: bool,
    /// Whether any is blended.
    pub blended: bool,
    /// The lobes that any has.
    pub lobes: LobeFlags,
    /// Whether any has a [`LayerMap`](record::LayerMap).
    pub layer_maps: bool,
    /// Whether any has a glossiness map.
    pub glossiness_maps: bool,
    /// A hash of the ids of the frame's programs.
    pub programs: u64,
}

/// A frame's materials, with the meshes and the textures that they are evaluated on.
pub struct Materials<'a, M: Memory> {
    /// They have each [`Material`].
    pub records: Records<'a, M>,
    /// See [`Geometry`].
    pub geometry: Geometry<'a, M>,
    /// See [`Textures`].
    pub textures: Textures<'a, M>,
    /// The users' code that the frame runs.
    pub programs: &'a [std::sync::Arc<Program>],
    /// See [`MaterialFeatures`].
    pub features: MaterialFeatures,
}

/// All that lighting needs to know about a point.
#[derive(Clone, Copy, Value)]
pub struct Surface<F: Real> {
    /// Relative to the camera.
    pub position: Vec3<F>,
    /// The triangle's unit normal, on the side that is seen.
    pub face_normal: Vec3<F>,
    /// The unit normal for shading.
    pub normal: Vec3<F>,
    /// See [`Reflectance`].
    pub reflectance: Reflectance<F>,
    /// Coverage; only blended surfaces use it.
    pub alpha: F,
    /// The share of the surroundings that reaches it.
    pub occlusion: F,
    /// Emitted radiance.
    pub emissive: Vec3<F>,
    /// Whether it shows its base colour whatever the light.
    pub unlit: Mask<F>,
    /// Whether its material has [layers](crate::bsdf).
    pub layered: Mask<F>,
    /// The first texture coordinates.
    pub uv: Vec2<F>,
}

/// The surface of triangle `id` under the subpixel `at`.
#[kernel(named)]
pub fn surface_at<F: Real>(
    materials: &Materials<'_, F::Memory>,
    active: Mask<F>,
    id: Int<F>,
    at: Vec2<F>,
) -> Surface<F> {
    let draw = materials.geometry.draw(id);
    for_each_distinct(active, draw.primitive, Surface::zeroed(), |row, _| {
        let primitive: Primitive<Uniform<F>> = materials.records.get::<F, _>(row);
        let located = locate(&materials.records, materials.records.camera::<F>().projection, primitive, draw, id, at);
        let point = Point {
            materials,
            primitive,
            material: materials.records.get::<F, _>(primitive.material),
            hit: located.hit,
        };
        let surface = point.surface(draw, located);
        if materials.programs.is_empty() { surface } else { programmed_surface(materials, point.material, surface) }
    })
}

/// The surface that a ray of this width meets, whether it is solid there rather than a hole in a masked material,
/// and whether that side of it is drawn.
#[kernel(stage)]
pub fn surface_of<F: Real>(
    materials: &Materials<'_, F::Memory>,
    active: Mask<F>,
    meeting: RayHit<F>,
    direction: Vec3<F>,
    width: F,
) -> (Surface<F>, Mask<F>, Mask<F>) {
    let draw = materials.geometry.draw(meeting.id);
    for_each_distinct(active, draw.primitive, Value::zeroed(), |row, _| {
        let primitive: Primitive<Uniform<F>> = materials.records.get::<F, _>(row);
        let located = locate_by(&materials.records, primitive, draw, meeting.id, |[a, b, c]| {
            let (edges, zero) = ([b - a, c - a], F::from(0.0));
            let [second, third]: [F; 2] = each(|edge| width / edges[edge].dot(edges[edge]).at_least(1e-30).sqrt());
            let weights = Footprint { uv: meeting.weights, per_x: vec2(second, zero), per_y: vec2(zero, third) };
            (weights, edges[0].cross(edges[1]).dot(direction).greater(0.0))
        });
        let point = Point {
            materials,
            primitive,
            material: materials.records.get::<F, _>(primitive.material),
            hit: located.hit,
        };
        let surface = point.surface(draw, located);
        (
            surface,
            !draw.flags.has(DrawFlags::MASKED) | point.is_opaque(surface.alpha),
            surface.face_normal.dot(direction).less(1e-3),
        )
    })
}

/// Whether triangle `id` of a masked draw is opaque under the subpixel `at` of a view.
#[kernel(stage)]
pub fn passes_alpha_test<F: Real>(
    materials: &Materials<'_, F::Memory>,
    view_row: Int<Uniform<F>>,
    id: Int<Uniform<F>>,
    at: Vec2<F>,
) -> Mask<F> {
    let view: View<Uniform<F>> = materials.records.get::<F, _>(view_row);
    let primitive: Primitive<Uniform<F>> =
        materials.records.get::<F, _>(materials.geometry.draw::<Uniform<F>>(id).primitive);
    let id = Int::splat(id);
    let hit = locate(&materials.records, view.projection, primitive, materials.geometry.draw(id), id, at).hit;
    let point = Point { materials, primitive, material: materials.records.get::<F, _>(primitive.material), hit };
    point.is_opaque(point.base_color().w)
}

#[kernel(stage)]
fn sample_map<F: Real>(
    materials: &Materials<'_, F::Memory>,
    primitive: Primitive<Uniform<F>>,
    map: Int<Uniform<F>>,
    hit: Hit<F>,
) -> Vec4<F> {
    let texture: Texture<Uniform<F>> = materials.records.get::<F, _>(map);
    sample(&materials.textures, texture, coordinates(materials, primitive, texture, hit))
}

#[kernel]
fn coordinates<F: Real>(
    materials: &Materials<'_, F::Memory>,
    primitive: Primitive<Uniform<F>>,
    texture: Texture<Uniform<F>>,
    hit: Hit<F>,
) -> Footprint<F> {
    when_uniform(texture.uv_set.greater(0), hit.uv, || {
        let uvs = attribute(&materials.records, primitive, hit.rows, primitive.more_uvs + texture.uv_set - 1);
        footprint(hit.weights, each(|corner| vec2(uvs[corner].x, uvs[corner].y)))
    })
}

/// The mip level of the first texture of triangle `id` under the subpixel `at`; -1 without a texture.
#[kernel(named)]
pub fn mip_at<F: Real>(materials: &Materials<'_, F::Memory>, active: Mask<F>, id: Int<F>, at: Vec2<F>) -> F {
    let (draw, none) = (materials.geometry.draw(id), F::from(-1.0));
    for_each_distinct(active, draw.primitive, none, |row, _| {
        let primitive: Primitive<Uniform<F>> = materials.records.get::<F, _>(row);
        let material: Material<Uniform<F>> = materials.records.get::<F, _>(primitive.material);
        let mut map = material.base_color_map;
        for next in
            [material.metallic_roughness_map, material.normal_map, material.occlusion_map, material.emissive_map]
        {
            map = map.less(0).select(next, map);
        }
        when_uniform(map.greater(-1), none, || {
            let texture: Texture<Uniform<F>> = materials.records.get::<F, _>(map);
            let hit =
                locate(&materials.records, materials.records.camera::<F>().projection, primitive, draw, id, at).hit;
            taps(texture, coordinates(materials, primitive, texture, hit))
                .detail
                .within(0.0, F::splat(texture.last_level))
        })
    })
}

/// A point on one primitive.
pub(super) struct Point<'a, 'b, F: Real> {
    pub materials: &'a Materials<'b, F::Memory>,
    pub primitive: Primitive<Uniform<F>>,
    pub material: Material<Uniform<F>>,
    pub hit: Hit<F>,
}

impl<F: Real> Point<'_, '_, F> {
    #[kernel]
    fn surface(&self, draw: Draw<F>, located: Located<F>) -> Surface<F> {
        let (material, weights) = (self.material, self.hit.weights.uv);
        let [a, b, c] = located.corners;
        let (face_normal, normal) =
            self.normals(draw, located, material.normal_map, material.normal_scale, || self.map(material.normal_map));
        let base_color = self.base_color();
        let metallic_roughness = self.map(material.metallic_roughness_map);
        let packed_together = material.occlusion_map.equals(material.metallic_roughness_map);
        let occlusion = when_uniform(!packed_together, metallic_roughness.x, || self.map(material.occlusion_map).x);
        let mut roughness = F::splat(material.roughness) * metallic_roughness.y;
        if self.materials.features.glossiness_maps {
            roughness = when_uniform(material.glossiness_map.greater(-1), roughness, || {
                (roughness.complement() * self.map(material.glossiness_map).w).complement()
            });
        }
        let mut alpha = base_color.w.saturate();
        if self.materials.features.blended {
            alpha =
                when_uniform(material.stroke, alpha, || alpha * stroke_coverage(self.hit.uv.uv, located.mesh_normal));
        }
        Surface {
            position: a + (b - a) * weights.x + (c - a) * weights.y,
            face_normal,
            normal,
            reflectance: Reflectance {
                base_color: base_color.xyz(),
                metallic: (F::splat(material.metallic) * metallic_roughness.z).saturate(),
                roughness: roughness.saturate(),
            },
            alpha,
            occlusion: F::from(1.0).mix(occlusion, F::splat(material.occlusion_strength)),
            emissive: Vec3::splat(material.emissive) * self.map(material.emissive_map).xyz(),
            unlit: Int::<F>::splat(material.unlit.then_int(1)).equals(1),
            layered: Int::<F>::splat(material.layered).greater(0),
            uv: self.hit.uv.uv,
        }
    }

    #[kernel]
    fn is_opaque(&self, alpha: F) -> Mask<F> {
        alpha.greater_eq(F::splat(self.material.alpha_cutoff) - CUTOFF_SLACK)
    }

    /// A map's value, or white if there is none.
    #[kernel]
    pub fn map(&self, map: Int<Uniform<F>>) -> Vec4<F> {
        if !self.materials.features.textures.any {
            return Vec4::all(1.0);
        }
        when_uniform(map.greater(-1), Vec4::all(1.0), || sample_map(self.materials, self.primitive, map, self.hit))
    }

    #[kernel]
    fn interpolated(&self, offset: Int<Uniform<F>>) -> Vec4<F> {
        blend(self.hit.weights.uv, attribute(&self.materials.records, self.primitive, self.hit.rows, offset))
    }

    #[kernel]
    fn base_color(&self) -> Vec4<F> {
        let color = Vec4::splat(self.material.base_color) * self.map(self.material.base_color_map);
        when_uniform(self.primitive.color.greater(0), color, || color * self.interpolated(self.primitive.color))
    }

    /// The face normal and the mesh's normal, on the front side.
    #[kernel]
    pub fn outward_normals(&self, draw: Draw<F>, located: Located<F>) -> (Vec3<F>, Vec3<F>) {
        let ([a, b, c], handedness) = (located.corners, handedness(draw));
        let cofactors = Vec3::cofactors(each(|row| draw.transform[row].xyz()));
        let face_normal = (b - a).cross(c - a).normalized() * handedness;
        (face_normal, (located.mesh_normal.through(cofactors) * handedness).normalized_or(face_normal))
    }

    /// The tangent and the bitangent of a mesh that has them.
    #[kernel]
    pub fn tangents(&self, draw: Draw<F>, normal: Vec3<F>) -> [Vec3<F>; 2] {
        let tangent = self.interpolated(self.primitive.tangent);
        let along = tangent.xyz().through(each(|row| draw.transform[row].xyz())).normalized();
        [along, normal.cross(along) * (sign(tangent.w.greater_eq(0.0)) * handedness(draw))]
    }

    /// The face normal and the shading normal under a normal map, both turned round on a back face.
    #[kernel]
    pub fn normals(
        &self,
        draw: Draw<F>,
        located: Located<F>,
        map: Int<Uniform<F>>,
        scale: Uniform<F>,
        texel: impl FnOnce() -> Vec4<F>,
    ) -> (Vec3<F>, Vec3<F>) {
        let (face_normal, normal) = self.outward_normals(draw, located);
        let normal = when_uniform(map.greater(-1) & self.primitive.tangent.greater(0), normal, || {
            let ([along, across], bump) = (self.tangents(draw, normal), texel().xyz().map(|axis| axis * 2.0 - 1.0));
            ((along * bump.x + across * bump.y) * F::splat(scale) + normal * bump.z).normalized_or(normal)
        });
        let side =
            draw.flags.has(DrawFlags::DOUBLE_SIDED).select(sign(!located.clockwise) * handedness(draw), F::from(1.0));
        (face_normal * side, normal * side)
    }
}

#[kernel]
fn handedness<F: Real>(draw: Draw<F>) -> F {
    sign(!draw.flags.has(DrawFlags::MIRRORED))
}

#[kernel]
fn sign<F: Real>(positive: Mask<F>) -> F {
    positive.select(F::from(1.0), F::from(-1.0))
}
