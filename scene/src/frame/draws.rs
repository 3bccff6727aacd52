//! Primitive and draw records, and the numbering of triangles.

use glam::DAffine3;
use shared_math::number::{Row, to_rows};
use shared_math::prelude::*;
use shared_math::records::{Draw, ID_BLOCK, Primitive, draw_flags};

use super::store::{Store, affine_rows, int, vector};
use super::{DrawInfo, Plan, deformation, materials, sprites};
use crate::model::{AlphaMode, Material, Topology};
use crate::world::{Instance, PlacedPrimitive, Scene, Vertices};

#[derive(Default)]
pub struct Draws {
    pub rows: Vec<Row>,
    pub opaque: Vec<DrawInfo>,
    pub blended: Vec<DrawInfo>,
    /// How many of the first opaque draws are in the backdrop, if anything refracts.
    pub behind_glass: Option<usize>,
}

impl Scene {
    pub(super) fn parts_of(&self, instance: &Instance) -> (&PlacedPrimitive, &Material) {
        let primitive = &self.contents.primitives[instance.primitive];
        (primitive, &self.contents.materials[primitive.material])
    }
}

pub(super) fn build(plan: Plan, store: &mut Store) -> Draws {
    let (scene, contents) = (plan.scene, &plan.scene.contents);
    let materials = materials::push_all(&contents.materials, &scene.settings, store);
    let primitives: Vec<_> =
        contents.primitives.iter().map(|placed| primitive(plan, placed, materials[placed.material], store)).collect();
    let casters = super::cascades::Casters::new(scene);

    let blocks = |instance: &Instance| scene.parts_of(instance).0.mesh.triangle_count().div_ceil(ID_BLOCK as usize);
    let mut table = Vec::with_capacity(contents.instances.iter().map(blocks).sum());
    let mut draws = Draws { rows: vec![[0; 4]; table.capacity().div_ceil(4)], ..Draws::default() };
    let is_blended = |instance: &&Instance| scene.parts_of(instance).1.alpha_mode == AlphaMode::Blend;
    let refracts = |instance: &&Instance| scene.parts_of(instance).1.refracts();
    let (blended, opaque): (Vec<_>, Vec<_>) = contents.instances.iter().partition(is_blended);
    let (glass, opaque): (Vec<_>, Vec<_>) = opaque.into_iter().partition(refracts);
    draws.behind_glass = glass.iter().chain(&blended).any(refracts).then_some(opaque.len());
    store.features.blended = !blended.is_empty();
    for instance in opaque.into_iter().chain(glass).chain(blended) {
        let (placed, material) = scene.parts_of(instance);
        let transform = match placed.vertices {
            Vertices::Lines(_) => DAffine3::IDENTITY,
            _ => DAffine3::from_translation(-scene.camera.position) * instance.transform,
        };
        let (mut row, record) = primitives[instance.primitive];
        let is_ribbon = placed.mesh.topology != Topology::Triangles;
        if is_ribbon {
            let vertices = deformation::widen(plan, &placed.mesh, record.vertices, &transform, store);
            row = store.push(Primitive { vertices, ..record });
        }
        let flags = [
            (transform.matrix3.determinant() < 0.0, draw_flags::MIRRORED),
            (material.double_sided || is_ribbon, draw_flags::DOUBLE_SIDED),
            (material.alpha_mode == AlphaMode::Mask, draw_flags::MASKED),
            (casters.as_ref().is_some_and(|casters| casters.includes(instance)), draw_flags::CASTS_SHADOW),
        ];
        store.features.masked |= material.alpha_mode == AlphaMode::Mask;
        let (first_id, count) = (table.len() as i32 * ID_BLOCK, placed.mesh.triangle_count());
        table.extend(std::iter::repeat_n(draws.rows.len() as i32, blocks(instance)));
        let flags = Int::from(flags.iter().filter(|(set, _)| *set).map(|(_, bit)| bit).sum::<i32>())
            | int(instance.object) << draw_flags::OBJECT_SHIFT;
        let draw = Draw {
            transform: affine_rows(&transform),
            primitive: row,
            first_id: first_id.into(),
            triangle_count: int(count),
            flags,
        };
        to_rows(draw, &mut draws.rows);
        let bounds = (!is_ribbon && !placed.is_sprites()).then(|| padded_bounds(scene, instance));
        let info = DrawInfo {
            ids: first_id..first_id + count as i32,
            bounds,
            object: instance.object,
            material: placed.material,
        };
        if is_blended(&instance) { &mut draws.blended } else { &mut draws.opaque }.push(info);
    }
    draws.rows.as_flattened_mut()[..table.len()].copy_from_slice(&table);
    draws
}

/// Wider than any rounding of the vertices, so that culling by it never changes a picture.
fn padded_bounds(scene: &Scene, instance: &Instance) -> [Vec3<f32>; 2] {
    let (bounds, origin) = (instance.bounds, scene.camera.position);
    let reach = bounds.centre().distance(origin) + bounds.radius() + instance.transform.translation.distance(origin);
    [vector(bounds.min - origin - 1e-5 * reach), vector(bounds.max - origin + 1e-5 * reach)]
}

fn primitive(
    plan: Plan,
    placed: &PlacedPrimitive,
    material: Int<f32>,
    store: &mut Store,
) -> (Int<f32>, Primitive<f32>) {
    let mesh = &placed.mesh;
    let corners = if mesh.topology == Topology::Triangles { mesh.corners.clone() } else { mesh.ribbon_corners() };
    let record = Primitive {
        triangles: store.rows_handle(&corners),
        vertices: match &placed.vertices {
            Vertices::Stored => store.rows_handle(&mesh.vertices),
            Vertices::Posed(posture) => deformation::pose(mesh, posture, store),
            Vertices::Particles(emitter) => sprites::particles(plan, emitter, store),
            Vertices::Lines(lines) => sprites::strokes(plan, lines, store),
        },
        material,
        material_index: int(placed.material),
        tangent: int(mesh.layout.tangent),
        color: int(mesh.layout.color),
        more_uvs: int(mesh.layout.more_uvs),
    };
    (store.push(record), record)
}
