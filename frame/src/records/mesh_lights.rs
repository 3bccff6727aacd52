//! The emissive meshes that the path tracer samples as lights.

use std::sync::Arc;

use assets::bounds::Bounds;
use assets::image::MipChain;
use assets::model::{Material, TextureSlot};
use glam::DVec3;
use lanes::color::{luminance, srgb_decode, unpack_bytes};
use lanes::number::{Row, into_rows, to_rows};
use lanes::prelude::*;
use scene::narrow::{int, real, vector};
use shared_math::geometry::project::transform_point;
use shared_math::path_tracing::emitters::{DrawEmission, EmissiveTriangle, MeshGroup, MeshLights};
use shared_math::records::Draw;

use super::cdf::push_cdf;
use super::draws::draw_at;
use super::tlas::{TracedDraws, faces_camera};
use crate::builder::FrameBuilder;
use crate::bvh::MeshBvh;
use crate::plan::Plan;

/// Every vertex of a path weighs each group.
const MOST_GROUPS: usize = 64;
/// Meshes past so many triangles still shine, but only where a ray happens to hit them.
const MOST_TRIANGLES: usize = 1 << 20;

/// An emissive draw.
struct Emitter {
    slot: usize,
    luminance: f64,
    first_id: Int<f32>,
    triangles: Vec<[Vec3<f32>; 3]>,
}

pub fn write(plan: Plan, draws: &[Row], traced: &TracedDraws, builder: &mut FrameBuilder) -> MeshLights<f32> {
    let contents = &plan.scene.contents;
    let mut room = MOST_TRIANGLES;
    let emitters = Vec::from_iter(traced.iter().filter_map(|(slot, mesh)| {
        let primitive = &contents.primitives[contents.instances[*slot].primitive];
        let luminance = mean_emission(&contents.materials[primitive.material]);
        room = room.checked_sub(primitive.triangle_count()).filter(|_| luminance > 0.0 && !faces_camera(primitive))?;
        let draw = draw_at(draws, *slot);
        Some(Emitter { slot: *slot, luminance, first_id: draw.first_id, triangles: triangles_of(mesh, draw) })
    }));
    if emitters.is_empty() {
        return MeshLights::zeroed();
    }
    builder.features.lighting.lights.mesh_lights = true;
    let mut table = vec![[0; 4]; contents.instances.all().len()];
    let first = builder.next_row();
    let groups = emitters.chunks(emitters.len().div_ceil(MOST_GROUPS));
    let count = int(groups.len());
    for members in groups {
        let group = write_group(members, builder.next_row(), &mut table);
        builder.push(group);
    }
    MeshLights { table: builder.rows.store(&Arc::new(table.into_flattened())), groups: first, count }
}

/// `row` is where the group's record will be.
fn write_group(members: &[Emitter], row: Int<f32>, table: &mut Vec<Row>) -> MeshGroup<f32> {
    let widened = |corner: &Vec3<f32>| DVec3::from(corner.to_array().map(f64::from));
    let powers = Vec::from_iter(members.iter().flat_map(|member| {
        let corners = member.triangles.iter().map(|corners| corners.each_ref().map(widened));
        corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0 * member.luminance)
    }));
    let power: f64 = powers.iter().sum();
    let cdf = int(table.len());
    let mut words = Vec::new();
    push_cdf(&powers, &mut words);
    words.resize(words.len().next_multiple_of(4), 0);
    table.extend(words.as_chunks().0);
    let triangles = int(table.len());
    for member in members {
        let density = if power > 0.0 { real(member.luminance / power) } else { 0.0 };
        into_rows(DrawEmission { group: row, density }, &mut table[member.slot..]);
        for (index, &corners) in member.triangles.iter().enumerate() {
            to_rows(EmissiveTriangle { corners, id: member.first_id + int(index), density }, table);
        }
    }
    let bounds = Bounds::around(members.iter().flat_map(|member| member.triangles.as_flattened()).map(widened));
    let radius_squared = real(bounds.radius() * bounds.radius());
    MeshGroup {
        centre: vector(bounds.centre()),
        radius_squared,
        power: real(power),
        cdf,
        triangles,
        count: int(powers.len()),
    }
}

fn triangles_of(mesh: &MeshBvh, draw: Draw<f32>) -> Vec<[Vec3<f32>; 3]> {
    let corner = |row| transform_point(draw.transform, read::<f32, _>(&mesh.vertices, Int::from(row)));
    mesh.corners.as_chunks().0.iter().map(|&[a, b, c, _]| [a, b, c].map(corner)).collect()
}

/// It need only be roughly right, and above 0 wherever the material may emit.
fn mean_emission(material: &Material) -> f64 {
    let map = material.textures[TextureSlot::Emissive as usize].as_ref();
    let factor = f64::from(luminance(vector(material.emissive))) * material.emissive_strength;
    if material.unlit { 0.0 } else { factor * map.map_or(1.0, |used| mean_luminance(&used.image).max(1e-3).into()) }
}

/// That of the first texel of the smallest mip.
fn mean_luminance(image: &MipChain) -> f32 {
    let (finest, words) = image.at_hand();
    let texel = image.levels[image.levels.len() - 1].0 - image.levels[finest].0;
    luminance(match image.float {
        true => read::<f32, _>(words, int(texel)),
        false => unpack_bytes::<f32>(words[texel].into()).xyz().map(|byte| srgb_decode(byte / 255.0)),
    })
}
