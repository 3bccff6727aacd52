//! How a mesh is morphed and skinned.
//!
//! Cameras and cascades are fitted to the posed vertices, so the scene runs the same kernel as both paths.

use std::sync::Arc;
use std::sync::atomic::AtomicI32;

use assets::Blob;
use assets::bounds::Bounds;
use assets::error::Fault;
use assets::model::{Bvhs, Mesh};
use glam::DAffine3;
use lanes::number::{Host, Packet, Row, SimdLevel, Word, to_rows};
use lanes::prelude::*;
use shared_math::geometry::deform::{Deformation, Morph, Pose, pose_vertex};
use shared_math::records::Records;

use super::displacement::Displacement;
use crate::dispatch::ItemKernel;
use crate::narrow::{affine_rows, int};

/// The weights and joints of one mesh.
#[derive(Clone, Debug, Default)]
pub struct MeshPose {
    pub weights: Vec<f32>,
    /// Empty without a skin.
    pub joints: Arc<[DAffine3]>,
    /// The index of its skin.
    pub skin: Option<usize>,
    /// What moves the vertices last.
    pub displacement: Option<Arc<Displacement>>,
    /// The cached BVHs, which are valid only for these weights and joints.
    pub bvhs: Arc<Bvhs>,
}

impl MeshPose {
    /// Appends the records that [`pose_vertex`] takes, and returns the row of the first. `store` puts words in the pool.
    pub fn write_records(
        &self,
        mesh: &Mesh,
        records: &mut Vec<Row>,
        mut store: impl FnMut(&Blob) -> BufferHandle,
    ) -> Int<f32> {
        let morphs = int(records.len());
        for (target, &weight) in self.weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
            to_rows(Morph { first: int(target * mesh.vertex_count * mesh.layout.stride), weight }, records);
        }
        let joints = int(records.len());
        self.joints.iter().for_each(|joint| to_rows(affine_rows(joint), records));
        let pose = Pose {
            targets: store(&mesh.targets),
            morphs,
            morph_count: joints - morphs,
            tangent: int(mesh.layout.tangent),
            color: int(mesh.layout.color),
            influences: store(&mesh.influences),
            sets: int(if self.joints.is_empty() { 0 } else { mesh.influence_sets }),
            joints,
        };
        let row = int(records.len());
        to_rows(
            Deformation {
                source: store(&mesh.vertices),
                stride: int(mesh.layout.stride),
                count: int(mesh.vertex_count),
            },
            records,
        );
        to_rows(pose, records);
        row
    }

    /// The mesh's vertices in this pose.
    pub fn vertices(&self, mesh: &Mesh) -> Result<Vec<Word>, Fault> {
        let posed = self.morphed_and_skinned(mesh);
        match &self.displacement {
            Some(displacement) => displacement.apply(mesh, posed.into()),
            None => Ok(posed),
        }
    }

    /// Whether it has any weight or joint.
    pub fn is_morphed_or_skinned(&self) -> bool {
        !self.weights.is_empty() || !self.joints.is_empty()
    }

    pub(super) fn morphed_and_skinned(&self, mesh: &Mesh) -> Vec<Word> {
        let mut records = Vec::new();
        let mut pool = Vec::new();
        let row = self.write_records(mesh, &mut records, |blob| {
            pool.push(blob.clone());
            BufferHandle::new(pool.len() - 1)
        });
        let pool = Vec::from_iter(pool.iter().map(|blob| &blob[..]));
        let records = &Records { buffer: records.as_flattened(), rows: &pool[..] };
        PoseVertices { records, row }.dispatch(SimdLevel::best(), mesh.vertex_count, mesh.vertices.len())
    }

    /// The mesh's bounds in this pose.
    pub fn bounds(&self, mesh: &Mesh) -> Result<Bounds, Fault> {
        Ok(mesh.bounds_of(&self.vertices(mesh)?))
    }
}

struct PoseVertices<'a, 'b> {
    records: &'a Records<'b, Host>,
    row: Int<f32>,
}

impl ItemKernel for PoseVertices<'_, '_> {
    #[kernel]
    fn run<F: Packet>(&self, target: &[AtomicI32], index: Int<F>) {
        pose_vertex::<F>(self.records, self.row, target, index);
    }
}
