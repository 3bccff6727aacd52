//! Building the TLAS that rays search.

use std::sync::Arc;
use std::sync::atomic::AtomicI32;

use assets::Blob;
use assets::bounds::Bounds;
use assets::model::Topology;
use glam::{DAffine3, DVec3};
use lanes::number::{Host, Row, to_rows};
use lanes::prelude::*;
use scene::narrow::{affine_rows, int, real};
use scene::world::{Primitive, Vertices};
use shared_math::geometry::bvh::{BvhInstance, RayFlags, Tlas};
use shared_math::geometry::deform::widen;
use shared_math::geometry::sprites::{emit, stroke};
use shared_math::records::{self, Draw, DrawFlags, Records};

use super::draws::draw_at;
use crate::builder::FrameBuilder;
use crate::bvh::{self, MeshBvh};
use crate::job::JobKind;
use crate::pass::PassKind;
use crate::plan::Plan;
use crate::pool::PoolEntry;

/// The draws that rays can hit, each with its index.
pub type TracedDraws = Vec<(usize, Arc<MeshBvh>)>;

fn traceable(first: &Primitive, drawn: &Primitive) -> Arc<MeshBvh> {
    let mesh_pose = if let Vertices::Posed(mesh_pose) = &first.vertices { Some(mesh_pose) } else { None };
    let known = &mesh_pose.map_or(&first.mesh.levels.bvhs, |mesh_pose| &mesh_pose.bvhs)[drawn.level];
    known.get_or_prepare(|| MeshBvh::new(drawn.corners.clone(), vertices_of(first), DAffine3::IDENTITY))
}

fn vertices_of(primitive: &Primitive) -> Blob {
    posed_vertices(primitive).unwrap_or(primitive.mesh.vertices.clone())
}

/// Whether it is made of quads that each frame turns to the camera: particles, lines or points.
pub fn faces_camera(primitive: &Primitive) -> bool {
    primitive.is_sprites() || primitive.mesh.topology != Topology::Triangles
}

/// Runs the job that will fill the buffer `vertices` here, since a BVH is built before any pass runs.
fn facing_vertices(primitive: &Primitive, vertices: BufferHandle, builder: &FrameBuilder) -> Blob {
    let jobs =
        builder.passes.iter().flat_map(|pass| if let PassKind::Jobs(jobs) = &pass.kind { &jobs[..] } else { &[] });
    let job = jobs.into_iter().find(|job| job.output == vertices).expect("a job computes every such mesh");
    let posed = posed_vertices(primitive).unwrap_or_default();
    // The only computed buffer that such a job reads is its posed mesh.
    let entries = builder.rows.entries.iter();
    let rows =
        Vec::from_iter(entries.map(|entry| if let PoolEntry::Stored(blob) = entry { &blob[..] } else { &posed[..] }));
    let records = &Records::<Host> { buffer: builder.records.as_flattened(), rows: &rows };
    let target = Vec::from_iter(std::iter::repeat_with(AtomicI32::default).take(4 * job.rows.len()));
    let kernel = match job.kind {
        JobKind::Widen => widen::<f32>,
        JobKind::Emit => emit::<f32>,
        _ => stroke::<f32>,
    };
    (0..job.count).for_each(|index| kernel(records, job.record, &target, int(index)));
    Arc::new(target.into_iter().map(AtomicI32::into_inner).collect())
}

fn posed_vertices(primitive: &Primitive) -> Option<Blob> {
    let Vertices::Posed(mesh_pose) = &primitive.vertices else { return None };
    Some(mesh_pose.vertices(&primitive.mesh).expect("its bounds came from them").into())
}

/// The inverse of a transform, unless it flattens a mesh too much for rays to be taken into its space.
fn inverse(transform: DAffine3) -> Option<DAffine3> {
    let lengths = DVec3::from([0, 1, 2].map(|axis| transform.matrix3.col(axis).length()));
    let is_solid = transform.matrix3.determinant().abs() > 1e-3 * lengths.element_product()
        && lengths.min_element() > 1e-9 * lengths.max_element();
    is_solid.then(|| transform.inverse())
}

/// Builds the TLAS over the draws that are within their cull distance, and to which `flags_of` gives any flag. Also returns
/// those draws.
pub fn build(
    plan: Plan,
    draws: &[Row],
    flags_of: impl Fn(&Primitive, DrawFlags) -> RayFlags,
    builder: &mut FrameBuilder,
) -> (Tlas<f32>, TracedDraws) {
    let contents = &plan.scene.contents;
    let eye = plan.scene.camera.position;
    let mut leaves = Vec::new();
    let mut instances = Vec::new();
    let mut traced = TracedDraws::new();
    for (slot, instance) in contents.instances.iter() {
        let first = &contents.primitives[instance.primitive];
        let draw = draw_at(draws, slot);
        let record: records::Primitive<f32> = read::<f32, _>(builder.records.as_flattened(), draw.primitive);
        let is_near = instance.bounds.centre().distance_squared(eye) <= record.farthest_squared.into();
        let flags = flags_of(first, draw.flags.get());
        let to_world = match first.vertices {
            Vertices::Lines(_) => DAffine3::IDENTITY,
            _ => DAffine3::from_translation(-eye) * instance.transform,
        };
        if !is_near || flags.is_empty() {
            continue;
        }
        let level = (record.level.get() as usize).checked_sub(1);
        let drawn = level.map_or(first, |level| &contents.primitives[first.coarser[level]]);
        let (mesh, to_mesh, bounds) = match inverse(to_world).filter(|_| !faces_camera(first)) {
            Some(to_mesh) => {
                let bounds = Bounds { min: instance.bounds.min - eye, max: instance.bounds.max - eye };
                (traceable(first, drawn), to_mesh, bounds)
            }
            None => {
                let facing = faces_camera(first).then(|| facing_vertices(first, record.vertices, builder));
                let mesh = MeshBvh::new(drawn.corners.clone(), facing.unwrap_or_else(|| vertices_of(first)), to_world);
                let bounds = mesh.bounds;
                (Arc::new(mesh), DAffine3::IDENTITY, bounds)
            }
        };
        leaves.push(bounds);
        let record = BvhInstance {
            to_mesh: affine_rows(&to_mesh),
            draw: int(slot) * Draw::<f32>::ROWS,
            bvh: builder.rows.store(&mesh.nodes),
            flags: flags.into(),
            extent: real(bounds.extent()),
        };
        to_rows(record, &mut instances);
        traced.push((slot, mesh));
    }
    // No buffer may be empty.
    instances.push([0; 4]);
    let nodes = builder.rows.store(&bvh::build(leaves));
    (Tlas { nodes, instances: builder.rows.store(&Arc::new(instances.into_flattened())) }, traced)
}
