//! A material's own code that moves a mesh's vertices.
//!
//! As with [poses](super::mesh_pose), the scene runs the same kernel as both paths, to learn the mesh's bounds.

use std::sync::atomic::AtomicI32;

use assets::Blob;
use assets::error::Fault;
use assets::image::decode_whole;
use assets::model::{Material, Mesh};
use lanes::number::{Host, Packet, Row, SimdLevel, Word, to_rows};
use lanes::prelude::*;
use shader::Interpreter;
use shader::binding::{Resources, Texels};
use shared_math::custom::MaterialCode;
use shared_math::geometry::deform::Deformation;
use shared_math::material::displace::displace_vertex;
use shared_math::records::{RecordRow, Records};

use crate::dispatch::ItemKernel;
use crate::narrow::int;
use crate::settings::in_shader;
use crate::shaders::{FrameTexture, MaterialProgram, Pools, SceneValues};

#[derive(Clone, Debug)]
pub struct Displacement {
    pub program: MaterialProgram,
    /// What its bindings take their values from.
    pub time: f64,
    pub material: Material,
}

/// Both pools of a frame that draws nothing.
#[derive(Default)]
struct Blobs(Vec<Blob>);

impl Pools for Blobs {
    fn store(&mut self, words: &Blob, _: Texels) -> BufferHandle {
        self.0.push(words.clone());
        BufferHandle::new(self.0.len() - 1)
    }

    fn drawn(&mut self, _: FrameTexture) -> (BufferHandle, [usize; 3]) {
        unreachable!("a material cannot bind what is drawn")
    }
}

impl Displacement {
    /// Appends the records that [`displace_vertex`] takes, and returns the row of the first.
    pub fn write_records(
        &self,
        mesh: &Mesh,
        source: BufferHandle,
        records: &mut Vec<Row>,
        pools: &mut impl Pools,
    ) -> RecordRow {
        let scene_values = SceneValues { time: self.time, material: Some(&self.material), ..SceneValues::default() };
        let parameters = self.program.block.write(&scene_values, records, pools);
        let row = int(records.len());
        to_rows(Deformation { source, stride: int(mesh.layout.stride), count: int(mesh.vertex_count) }, records);
        to_rows(parameters, records);
        row
    }

    /// Moves a mesh's `vertices`. Fails if a loop never ends, a NaN comes out, or its maps do not fit in memory.
    pub(super) fn apply(&self, mesh: &Mesh, vertices: Blob) -> Result<Vec<Word>, Fault> {
        decode_whole(self.program.block.images_of(&self.material))?;
        let words = vertices.len();
        let mut records = Vec::new();
        let mut blobs = Blobs(vec![vertices]);
        let row = self.write_records(mesh, BufferHandle::new(0), &mut records, &mut blobs);
        let pool = &Vec::from_iter(blobs.0.iter().map(|blob| &blob[..]))[..];
        let interpreter = &Interpreter::new(Resources { records: records.as_flattened(), rows: pool, texels: pool });
        let records = &Records { buffer: records.as_flattened(), rows: pool };
        let kernel = Displace { records, interpreter, code: &self.program.code, row };
        let moved = kernel.dispatch(SimdLevel::best(), mesh.vertex_count, words);
        let nan = || Some(interpreter.first_nan()?.origin_of_nan(&interpreter.resources));
        match interpreter.endless_loop().cloned().or_else(nan) {
            Some(error) => Err(in_shader(error).into()),
            None => Ok(moved),
        }
    }
}

struct Displace<'a, 'b> {
    records: &'a Records<'b, Host>,
    interpreter: &'a Interpreter<'b>,
    code: &'a MaterialCode,
    row: RecordRow,
}

impl ItemKernel for Displace<'_, '_> {
    #[kernel]
    fn run<F: Packet>(&self, target: &[AtomicI32], index: Int<F>) {
        displace_vertex::<F>(self.records, self.interpreter, self.code, self.row, &target, index);
    }
}
