//! Hardware acceleration structures, for `ray_reflections.hardware`.

use std::collections::HashMap;
use std::sync::Arc;

use frame::{Frame, MeshBvh, TracedDraws};
use shared_math::records::ID_BLOCK;

use crate::device::Gpu;

const FLAGS: wgpu::AccelerationStructureFlags = wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE;
const UPDATE_MODE: wgpu::AccelerationStructureUpdateMode = wgpu::AccelerationStructureUpdateMode::Build;

/// The BLAS of each of the last frame's meshes, keyed by the address of its [`MeshBvh`].
#[derive(Default)]
pub struct BlasCache(HashMap<usize, (Arc<MeshBvh>, wgpu::Blas)>);

impl BlasCache {
    /// Records the builds of any new BLAS and of the TLAS, and returns the TLAS.
    pub fn build(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
        traced: &TracedDraws,
    ) -> wgpu::Tlas {
        let max_instances = traced.len().max(1) as u32;
        let mut world = gpu.device.create_tlas(&wgpu::CreateTlasDescriptor {
            label: None,
            max_instances,
            flags: FLAGS,
            update_mode: UPDATE_MODE,
        });
        let mut earlier = std::mem::take(&mut self.0);
        for (place, (index, mesh)) in traced.iter().enumerate() {
            let address = Arc::as_ptr(mesh).addr();
            let draw = frame.draw(*index);
            let built = || earlier.remove(&address).unwrap_or_else(|| (mesh.clone(), build_mesh(gpu, encoder, mesh)));
            let (_, structure) = self.0.entry(address).or_insert_with(built);
            let transform = bytemuck::cast(draw.transform.map(|row| row.to_array()));
            let block = draw.first_id.get() / ID_BLOCK;
            let flags = wgpu::AccelerationStructureInstanceFlags::FORCE_OPAQUE;
            world[place] = Some(wgpu::TlasInstance::new(structure, transform, block as u32, 0xFF, 0, flags));
        }
        encoder.build_acceleration_structures([], [&world]);
        world
    }
}

/// Builds a mesh's BLAS. The vertex stride is one row, so that a triangle's row numbers serve as its indices.
fn build_mesh(gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, mesh: &MeshBvh) -> wgpu::Blas {
    let indices = Vec::from_iter(mesh.corners.as_chunks().0.iter().flat_map(|&[a, b, c, _]| [a, b, c]));
    let [vertex_buffer, index_buffer] = &[&mesh.vertices, &indices].map(|words| {
        // `create_buffer_init` would panic on a device that is lost or full.
        let buffer = gpu.buffer(
            None,
            size_of_val(&words[..]) as u64,
            wgpu::BufferUsages::BLAS_INPUT | wgpu::BufferUsages::COPY_DST,
        );
        gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(words));
        buffer
    });
    let size = wgpu::BlasTriangleGeometrySizeDescriptor {
        vertex_format: wgpu::VertexFormat::Float32x3,
        vertex_count: mesh.vertices.len() as u32 / 4,
        index_format: Some(wgpu::IndexFormat::Uint32),
        index_count: Some(indices.len() as u32),
        flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
    };
    let sizes = wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![size.clone()] };
    let blas = gpu
        .device
        .create_blas(&wgpu::CreateBlasDescriptor { label: None, flags: FLAGS, update_mode: UPDATE_MODE }, sizes);
    let geometry = wgpu::BlasGeometries::TriangleGeometries(vec![wgpu::BlasTriangleGeometry {
        size: &size,
        vertex_buffer,
        first_vertex: 0,
        vertex_stride: 16,
        index_buffer: Some(index_buffer),
        first_index: Some(0),
        transform_buffer: None,
        transform_buffer_offset: None,
    }]);
    encoder.build_acceleration_structures([&wgpu::BlasBuildEntry { blas: &blas, geometry }], []);
    blas
}
