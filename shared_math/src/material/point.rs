//! Reading a material's maps and a mesh's attributes at one point.

use lanes::prelude::*;

use super::Materials;
use super::record::{MAIN_MAPS, Material};
use crate::geometry::hit::{Corners, Hit, attribute, footprint, interpolate};
use crate::geometry::sprites::stroke_coverage;
use crate::records::{Draw, DrawFlags, Primitive, Records};
use crate::texture::{Footprint, Texture, sample, taps};

/// A [`Hit`] on one primitive, with the records that evaluating its material takes.
pub(super) struct MaterialPoint<'a, 'b, F: Real> {
    pub materials: &'a Materials<'b, F::Memory>,
    pub primitive: Primitive<Uniform<F>>,
    pub material: Material<Uniform<F>>,
    pub draw: Draw<F>,
    pub corners: Corners<F>,
    pub hit: Hit<F>,
    /// The lanes that lie on the primitive.
    active: Mask<F>,
    /// The first set of texture coordinates.
    pub uv: Footprint<F>,
}

/// All that sampling a map needs of a point.
#[derive(Clone, Copy, Value)]
struct MapPoint<F: Real> {
    active: Mask<F>,
    vertex_rows: [Int<F>; 3],
    barycentrics: Footprint<F>,
    uv: Footprint<F>,
}

impl<'a, 'b, F: Real> MaterialPoint<'a, 'b, F> {
    /// The point of a triangle of `draw`, whose primitive is at `row`. `locate` is given the corners' positions.
    #[kernel]
    pub fn new(
        materials: &'a Materials<'b, F::Memory>,
        row: Int<Uniform<F>>,
        draw: Draw<F>,
        triangle: Int<F>,
        locate: impl FnOnce([Vec3<F>; 3]) -> Hit<F>,
    ) -> Self {
        let primitive: Primitive<Uniform<F>> = materials.records.get::<F, _>(row);
        let material = materials.records.get::<F, _>(primitive.material);
        let corners = Corners::read(&materials.records, primitive, draw, triangle);
        let hit = locate(corners.positions);
        let active = draw.primitive.equals(Int::splat(row));
        Self {
            materials,
            primitive,
            material,
            draw,
            corners,
            hit,
            active,
            uv: footprint(hit.barycentrics, corners.uvs),
        }
    }

    /// The value of the texture at the row `map`, or white if there is none.
    #[kernel]
    pub fn sample(&self, map: Int<Uniform<F>>) -> Vec4<F> {
        if !self.materials.features.textures.any {
            return Vec4::all(1.0);
        }
        when_uniform(map.greater(-1), Vec4::all(1.0), || {
            sample_maps(self.materials, self.primitive, [map], self.map_point())[0]
        })
    }

    /// The [`sample`](Self::sample) of each of some maps, of which the first are the [main ones](Material::are_main_maps_alike).
    #[kernel]
    pub fn sample_all<const N: usize>(&self, maps: [Int<Uniform<F>>; N]) -> [Vec4<F>; N] {
        if !self.materials.features.textures.any {
            return [Vec4::all(1.0); N];
        }
        if F::IS_RECORDED {
            return self
                .sample_in_loop(|index| (1..N).fold(maps[0], |map, at| index.equals(at as i32).select(maps[at], map)));
        }
        let main: [Vec4<F>; MAIN_MAPS] = either(
            self.material.are_main_maps_alike,
            || sample_maps(self.materials, self.primitive, each(|index| maps[index]), self.map_point()),
            || each(|index| self.sample(maps[index])),
        );
        each(|index| if index < MAIN_MAPS { main[index] } else { self.sample(maps[index]) })
    }

    /// Likewise, with one call of the sampler. With one for each map, lavapipe and FXC take minutes to compile a shader.
    #[kernel]
    pub fn sample_in_loop<const N: usize>(&self, map_at: impl Fn(Int<Uniform<F>>) -> Int<Uniform<F>>) -> [Vec4<F>; N] {
        repeat(Int::from(N as i32), [Vec4::all(1.0); N], |index, texels| {
            let map = map_at(index);
            when_uniform(map.greater(-1), texels, || {
                let [texel] = sample_maps(self.materials, self.primitive, [map], self.map_point());
                each(|place| Int::<F>::splat(index).equals(place as i32).select(texel, texels[place]))
            })
        })
    }

    /// The mip level at which a texture is read.
    #[kernel]
    pub fn mip_level(&self, texture: Texture<Uniform<F>>) -> F {
        let footprint = coordinates(&self.materials.records, self.primitive, texture, self.map_point());
        taps(texture, footprint).lod.within(0.0, F::splat(texture.last_level))
    }

    #[kernel]
    fn map_point(&self) -> MapPoint<F> {
        MapPoint {
            active: self.active,
            vertex_rows: self.corners.rows,
            barycentrics: self.hit.barycentrics,
            uv: self.uv,
        }
    }

    /// The vertex attribute at this offset.
    #[kernel]
    fn attribute(&self, offset: Int<Uniform<F>>) -> Vec4<F> {
        interpolate(
            self.hit.barycentrics.uv,
            attribute(&self.materials.records, self.primitive, self.corners.rows, offset),
        )
    }

    /// The factor, times its map's texel, times the vertex colour.
    #[kernel]
    pub fn base_color(&self, texel: Vec4<F>) -> Vec4<F> {
        let color = Vec4::splat(self.material.base_color) * texel;
        when_uniform(self.primitive.color.greater(0), color, || color * self.attribute(self.primitive.color))
    }

    /// The alpha for a cutoff. It comes from the first mip level, since in a mean of texels thin strands would vanish.
    #[kernel]
    pub fn unfiltered_alpha(&self) -> F {
        let exact = |footprint: Footprint<F>| Footprint { uv: footprint.uv, ..Footprint::zeroed() };
        let hit = Hit { barycentrics: exact(self.hit.barycentrics), ..self.hit };
        self.base_color(Self { hit, uv: exact(self.uv), ..*self }.sample(self.material.base_color_map)).w
    }

    /// An alpha, times the share of the pixel that is covered if it lies on a line.
    #[kernel]
    pub fn within_stroke(&self, alpha: F) -> F {
        if !self.materials.features.blended {
            return alpha;
        }
        when_uniform(self.material.stroke, alpha, || alpha * stroke_coverage(self.uv.uv, self.mesh_normal()))
    }

    /// Whether its material has a user's code.
    #[kernel]
    pub fn has_program(&self) -> Mask<Uniform<F>> {
        if self.materials.code.is_empty() { Mask::from(false) } else { self.material.program.greater(0) }
    }

    /// The [`normals`](Self::normals) under the material's own normal map.
    #[kernel]
    pub fn base_normals(&self) -> (Vec3<F>, Vec3<F>) {
        self.normals(self.material.normal_map, self.material.normal_scale, || self.sample(self.material.normal_map))
    }

    /// The vertex normal, in the mesh's space and of any length.
    #[kernel]
    fn mesh_normal(&self) -> Vec3<F> {
        interpolate(self.hit.barycentrics.uv, self.corners.normals).xyz()
    }

    /// The face normal and the vertex normal, on the front side.
    #[kernel]
    pub fn outward_normals(&self) -> (Vec3<F>, Vec3<F>) {
        let [a, b, c] = self.corners.positions;
        let handedness = self.handedness();
        let cofactors = Vec3::cofactors(each(|row| self.draw.transform[row].xyz()));
        let face_normal = (b - a).cross(c - a).normalized() * handedness;
        (face_normal, (self.mesh_normal().transformed(cofactors) * handedness).normalized_or(face_normal))
    }

    /// The tangent and the bitangent of a mesh that has them.
    #[kernel]
    pub fn tangents(&self, normal: Vec3<F>) -> [Vec3<F>; 2] {
        let tangent = self.attribute(self.primitive.tangent);
        let along = tangent.xyz().transformed(each(|row| self.draw.transform[row].xyz())).normalized();
        [along, normal.cross(along) * (sign(tangent.w.greater_eq(0.0)) * self.handedness())]
    }

    /// The face normal and the shading normal under a normal map, both turned round on a back face.
    #[kernel]
    pub fn normals(
        &self,
        map: Int<Uniform<F>>,
        scale: Uniform<F>,
        texel: impl FnOnce() -> Vec4<F>,
    ) -> (Vec3<F>, Vec3<F>) {
        let (face_normal, normal) = self.outward_normals();
        let normal = when_uniform(map.greater(-1) & self.primitive.tangent.greater(0), normal, || {
            let [along, across] = self.tangents(normal);
            let bump = texel().xyz().map(|axis| axis * 2.0 - 1.0);
            ((along * bump.x + across * bump.y) * F::splat(scale) + normal * bump.z).normalized_or(normal)
        });
        let seen_side = sign(!self.hit.is_clockwise) * self.handedness();
        let side = self.draw.flags.has(DrawFlags::DOUBLE_SIDED).select(seen_side, F::from(1.0));
        (face_normal * side, normal * side)
    }

    #[kernel]
    fn handedness(&self) -> F {
        sign(!self.draw.flags.has(DrawFlags::MIRRORED))
    }
}

/// Several maps must be alike, as [`sample`] says.
#[kernel(stage)]
fn sample_maps<F: Real, const N: usize>(
    materials: &Materials<'_, F::Memory>,
    primitive: Primitive<Uniform<F>>,
    maps: [Int<Uniform<F>>; N],
    point: MapPoint<F>,
) -> [Vec4<F>; N] {
    let alike: [Texture<Uniform<F>>; N] = each(|index| materials.records.get::<F, _>(maps[index]));
    sample(&materials.textures, alike, point.active, coordinates(&materials.records, primitive, alike[0], point))
}

/// The set of texture coordinates that a texture uses.
#[kernel]
fn coordinates<F: Real>(
    records: &Records<'_, F::Memory>,
    primitive: Primitive<Uniform<F>>,
    texture: Texture<Uniform<F>>,
    point: MapPoint<F>,
) -> Footprint<F> {
    when_uniform(texture.uv_set.greater(0), point.uv, || {
        let uvs = attribute(records, primitive, point.vertex_rows, primitive.more_uvs + texture.uv_set - 1);
        footprint(point.barycentrics, each(|corner| vec2(uvs[corner].x, uvs[corner].y)))
    })
}

#[kernel]
fn sign<F: Real>(positive: Mask<F>) -> F {
    positive.select(F::from(1.0), F::from(-1.0))
}
