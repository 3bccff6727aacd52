//! The jobs that compute vertices.

use assets::model::{Mesh, Topology};
use glam::{DAffine3, DVec3};
use lanes::prelude::*;
use scene::narrow::{affine_rows, int, vector};
use scene::world::MeshPose;
use shared_math::geometry::deform::{Deformation, Ribbon};

use crate::JobKind;
use crate::plan::Plan;
use crate::store::Store;

const LINE_WIDTH: f64 = 1.5;
const POINT_WIDTH: f64 = 3.0;

/// Adds a job that poses a mesh, and returns the handle of its vertices.
pub fn pose(mesh: &Mesh, posture: &MeshPose, store: &mut Store) -> Int<f32> {
    let row = posture.write_records(mesh, &mut store.records, |blob| int(store.rows.store(blob)));
    store.compute(JobKind::Pose, row, mesh.vertex_count, mesh.vertex_count * mesh.layout.stride)
}

/// Adds a job that widens a mesh's points or lines for the camera, and returns the handle of the quads' vertices.
/// `transform` leads to the camera-relative world.
pub(super) fn widen(plan: Plan, mesh: &Mesh, source: Int<f32>, transform: &DAffine3, store: &mut Store) -> Int<f32> {
    let (camera, points) = (&plan.scene.camera, mesh.topology == Topology::Points);
    let half_width = camera.half_height(1.0) / f64::from(plan.size[1]) * if points { POINT_WIDTH } else { LINE_WIDTH };
    let into_mesh = |direction: DVec3| {
        vector(transform.matrix3.try_inverse().map_or(DVec3::ZERO, |inverse| inverse * direction * half_width))
    };
    let ribbon = Ribbon {
        transform: affine_rows(transform),
        right: into_mesh(camera.right),
        ends: store.rows_handle(&mesh.corners),
        up: into_mesh(camera.up),
        points: points.into(),
    };
    let job = Deformation { source, stride: int(mesh.layout.stride), count: int(mesh.count) };
    let row = store.push(job);
    store.push(ribbon);
    store.compute(JobKind::Widen, row, mesh.count, 4 * mesh.count * mesh.layout.stride)
}
