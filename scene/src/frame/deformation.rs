//! The jobs that compute vertices.

use glam::{DAffine3, DVec3};
use lanes::number::{HostGrid, SimdLevel, Word};
use lanes::prelude::*;
use shared_math::bindings::{Bindings, Buffers};
use shared_math::geometry::deform::{Deformation, Morph, Pose, Ribbon};

use super::plan::Plan;
use super::store::{Store, affine_rows, int, vector};
use super::{JobKind, PoolEntry};
use crate::world::MeshPose;
use assets::bounds::Bounds;
use assets::model::{Mesh, Topology};

const LINE_WIDTH: f64 = 1.5;
const POINT_WIDTH: f64 = 3.0;

/// Adds a job that poses a mesh, and returns the handle of its vertices.
pub fn pose(mesh: &Mesh, posture: &MeshPose, store: &mut Store) -> Int<f32> {
    let rows = mesh.vertex_count * mesh.layout.stride;
    let morphs = store.next_row();
    for (target, &weight) in posture.weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
        store.push(Morph { first: int(target * rows), weight });
    }
    let joints = store.next_row();
    posture.joints.iter().for_each(|joint| _ = store.push(affine_rows(joint)));
    let pose = Pose {
        targets: store.rows_handle(&mesh.targets),
        morphs,
        morph_count: joints - morphs,
        tangent: int(mesh.layout.tangent),
        influences: store.rows_handle(&mesh.influences),
        sets: int(if posture.joints.is_empty() { 0 } else { mesh.influence_sets }),
        joints,
    };
    let source = store.rows_handle(&mesh.vertices);
    let job =
        Deformation { source, stride: int(mesh.layout.stride), count: int(mesh.vertex_count), widens: false.into() };
    add_job(store, job, pose, rows)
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
    let job = Deformation { source, stride: int(mesh.layout.stride), count: int(mesh.count), widens: true.into() };
    add_job(store, job, ribbon, 4 * mesh.count * mesh.layout.stride)
}

fn add_job(store: &mut Store, job: Deformation<f32>, details: impl Value<f32>, rows: usize) -> Int<f32> {
    let row = store.push(job);
    store.push(details);
    store.compute(if job.widens.get() { JobKind::Widen } else { JobKind::Pose }, row, job.count.get() as usize, rows)
}

/// The bounds of a mesh in a posture, which the camera and the cascades are fitted to.
pub(crate) fn posed_bounds(mesh: &Mesh, posture: &MeshPose) -> Bounds {
    mesh.bounds_of(&posed_vertices(mesh, posture))
}

/// The very vertices that either path computes.
pub(super) fn posed_vertices(mesh: &Mesh, posture: &MeshPose) -> Vec<Word> {
    let mut store = Store::default();
    pose(mesh, posture, &mut store);
    let rows: Vec<&[Word]> = store
        .rows
        .entries
        .iter()
        .map(|source| if let PoolEntry::Stored(blob) = source { &blob[..] } else { &[] })
        .collect();
    let records = store.records.as_flattened();
    let bindings = Bindings::new(
        Buffers {
            trace: &[][..],
            records,
            draws: &[][..],
            rows: &rows[..],
            texels: &[][..],
            shadow_maps: HostGrid::default(),
        },
        &[],
        store.features,
    );
    store.jobs[0].run(SimdLevel::best(), &bindings)
}
