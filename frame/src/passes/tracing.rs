//! Building the TLAS for ray-traced reflections.

use std::sync::Arc;

use assets::bounds::Bounds;
use assets::model::Topology;
use glam::{DAffine3, DMat3};
use lanes::number::{Row, Word, to_rows};
use lanes::prelude::*;
use scene::narrow::{affine_rows, int};
use scene::world::{Primitive, Vertices};
use shared_math::geometry::bvh::BvhInstance;
use shared_math::records::{self, Draw, DrawFlags};

use crate::builder::FrameBuilder;
use crate::bvh::{self, MeshBvh};
use crate::plan::Plan;

/// The draws that rays can hit, each with its index.
pub type TracedDraws = Vec<(usize, Arc<MeshBvh>)>;

fn traceable(first: &Primitive, drawn: &Primitive) -> Arc<MeshBvh> {
    let mesh_pose = if let Vertices::Posed(mesh_pose) = &first.vertices { Some(mesh_pose) } else { None };
    let known = &mesh_pose.map_or(&first.mesh.levels.bvhs, |mesh_pose| &mesh_pose.bvhs)[drawn.level];
    known.get_or_prepare(|| {
        let posed =
            mesh_pose.map(|mesh_pose| mesh_pose.vertices(&first.mesh).expect("its bounds came from them").into());
        MeshBvh::new(drawn.corners.clone(), posed.unwrap_or(first.mesh.vertices.clone()))
    })
}

/// Inverts a transform. An axis that is scaled to zero gets an arbitrary tiny scale, since the mesh has no extent along
/// it in the world.
fn inverse(transform: DAffine3) -> Option<DAffine3> {
    let matrix = transform.matrix3;
    let column = |axis: usize| match matrix.col(axis) {
        glam::DVec3::ZERO => matrix.col((axis + 1) % 3).cross(matrix.col((axis + 2) % 3)) * 1e-9,
        column => column,
    };
    let matrix3 = DMat3::from_cols(column(0), column(1), column(2));
    Some(DAffine3 { matrix3, ..transform }.inverse()).filter(DAffine3::is_finite)
}

/// Builds the TLAS over the draws that are opaque, do not refract, and are within their cull distance. Returns its
/// handle and those draws.
pub fn build(plan: Plan, draws: &[Row], builder: &mut FrameBuilder) -> (BufferHandle, TracedDraws) {
    let contents = &plan.scene.contents;
    let eye = plan.scene.camera.position;
    let mut leaves = Vec::new();
    let mut instances = Vec::new();
    let mut traced = TracedDraws::new();
    for (slot, instance) in contents.instances.iter() {
        let first = &contents.primitives[instance.primitive];
        let row = int(slot) * Draw::<f32>::ROWS;
        let draw: Draw<f32> = read::<f32, _>(draws.as_flattened(), row);
        let record: records::Primitive<f32> = read::<f32, _>(builder.records.as_flattened(), draw.primitive);
        let is_near = instance.bounds.centre().distance_squared(eye) <= record.farthest_squared.into();
        let is_solid = draw.flags.has(DrawFlags::BACKDROP).get() && first.mesh.topology == Topology::Triangles;
        let to_mesh = inverse(DAffine3::from_translation(-eye) * instance.transform).filter(|_| is_near && is_solid);
        let Some(to_mesh) = to_mesh else { continue };
        let level = (record.level.get() as usize).checked_sub(1);
        let mesh = traceable(first, level.map_or(first, |level| &contents.primitives[first.coarser[level]]));
        leaves
            .push((Bounds { min: instance.bounds.min - eye, max: instance.bounds.max - eye }, instances.len() as Word));
        to_rows(
            BvhInstance { to_mesh: affine_rows(&to_mesh), draw: row, bvh: builder.rows.store(&mesh.nodes) },
            &mut instances,
        );
        traced.push((slot, mesh));
    }
    let first_placed = bvh::rows_for(leaves.len()) as Word;
    leaves.iter_mut().for_each(|(_, row)| *row += first_placed);
    (builder.rows.store(&Arc::new([bvh::build(leaves), instances].concat().into_flattened())), traced)
}
