//! The jobs that compute vertices.

use assets::model::{Mesh, Topology};
use glam::{DAffine3, DVec3};
use lanes::prelude::*;
use scene::narrow::{affine_rows, int, vector};
use scene::world::{Displacement, MeshPose};
use shared_math::geometry::deform::{Deformation, Ribbon};

use crate::JobKind;
use crate::builder::FrameBuilder;
use crate::job::Job;
use crate::plan::Plan;

const LINE_WIDTH: f64 = 1.5;
const POINT_WIDTH: f64 = 3.0;

/// The job that poses a mesh.
pub fn pose(mesh: &Mesh, mesh_pose: &MeshPose, builder: &mut FrameBuilder) -> Job {
    let row = mesh_pose.write_records(mesh, &mut builder.records, |blob| builder.rows.store(blob));
    builder.job(JobKind::Pose, row, mesh.vertex_count, mesh.vertex_count * mesh.layout.stride)
}

/// The job that moves a mesh's vertices, which lie in `source`, by its material's code.
pub fn displace(mesh: &Mesh, source: BufferHandle, displacement: &Displacement, builder: &mut FrameBuilder) -> Job {
    let kind = JobKind::Displace(builder.material_index(&displacement.program.code));
    let row = {
        let (records, mut pools) = builder.records_and_pools();
        displacement.write_records(mesh, source, records, &mut pools)
    };
    builder.job(kind, row, mesh.vertex_count, mesh.vertex_count * mesh.layout.stride)
}

/// The job that widens a mesh's points or lines into quads that face the camera.
/// `transform` leads to the camera-relative world.
pub fn widen(plan: Plan, mesh: &Mesh, source: BufferHandle, transform: &DAffine3, builder: &mut FrameBuilder) -> Job {
    let camera = &plan.scene.camera;
    let points = mesh.topology == Topology::Points;
    let half_size = camera.pixel_size(plan.size) / 2.0 * if points { POINT_WIDTH } else { LINE_WIDTH };
    let into_mesh = |step: DVec3| vector(transform.matrix3.try_inverse().map_or(DVec3::ZERO, |inverse| inverse * step));
    let ribbon = Ribbon {
        transform: affine_rows(transform),
        right: into_mesh(camera.right * half_size.x),
        ends: builder.rows.store(&mesh.corners),
        up: into_mesh(camera.up * half_size.y),
        points: points.into(),
    };
    let job = Deformation { source, stride: int(mesh.layout.stride), count: int(mesh.count) };
    let row = builder.push(job);
    builder.push(ribbon);
    builder.job(JobKind::Widen, row, mesh.count, 4 * mesh.count * mesh.layout.stride)
}
