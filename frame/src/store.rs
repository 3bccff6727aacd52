//! The buffers of a frame while it is being built.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use assets::Blob;
use lanes::number::{Row, into_rows, to_rows};
use lanes::prelude::*;
use scene::narrow::int;
use scene::settings::Configured;
use shared_math::bindings::Features;
use shared_math::custom::Program;
use shared_math::render_target::RenderTarget;

use crate::pool::Pool;
use crate::{Filter, FilterKind, ImageArray, Job, JobKind, Pass, Samplers};

#[derive(Default)]
pub struct Store {
    pub records: Vec<Row>,
    pub rows: Pool,
    pub texels: Pool,
    pub images: Vec<ImageArray>,
    pub samplers: Option<Samplers>,
    /// Those that are in no pass yet.
    pub jobs: Vec<Job>,
    pub programs: Vec<Arc<Program>>,
    pub passes: Vec<Pass>,
    pub features: Features,
}

impl Store {
    /// The row that the next record will get.
    pub fn next_row(&self) -> Int<f32> {
        int(self.records.len())
    }

    /// Appends a record, and returns its row.
    pub fn push(&mut self, record: impl Value<f32>) -> Int<f32> {
        let row = self.next_row();
        to_rows(record, &mut self.records);
        row
    }

    pub fn replace(&mut self, row: usize, record: impl Value<f32>) {
        into_rows(record, &mut self.records[row..]);
    }

    /// Appends room for so many records of a type, and returns the row of the first. The room grows seldom, so that what
    /// follows it seldom moves.
    pub fn slots<V: Value<f32>>(&mut self, count: usize) -> usize {
        let first = self.records.len();
        self.records.resize(first + count.next_power_of_two().max(8) * V::ROWS as usize, [0; 4]);
        first
    }

    pub fn plane(&mut self, size: [u32; 2]) -> RenderTarget<f32> {
        let size = size.map(|side| side as usize);
        RenderTarget { handle: int(self.rows.reserve(size[0] * size[1])), size: size.map(int) }
    }

    /// Adds a job of `count` items that fills a new entry, and returns that entry's handle.
    pub fn compute(&mut self, kind: JobKind, record: Int<f32>, count: usize, rows: usize) -> Int<f32> {
        let output = self.rows.reserve(rows);
        self.jobs.push(Job { kind, record: record.get(), count, output, rows: 0..rows });
        int(output)
    }

    /// Turns the jobs so far into a pass for each kind.
    pub fn flush_jobs(&mut self) {
        self.jobs.sort_by_key(|job| job.kind);
        self.passes.extend(self.jobs.chunk_by(|a, b| a.kind == b.kind).map(|jobs| Pass::Compute(jobs.to_vec())));
        self.jobs.clear();
    }

    /// Adds a pass that fills a plane, and returns that plane. A probe shows it if it has a `name`.
    pub fn filter(
        &mut self,
        kind: FilterKind,
        record: impl Value<f32>,
        output: RenderTarget<f32>,
        name: &str,
    ) -> RenderTarget<f32> {
        let (record, handle, size) = (self.push(record).get(), output.handle.get() as usize, size_of(output));
        let name = Some(name.to_owned()).filter(|name| !name.is_empty());
        self.passes.push(Pass::Filter(Filter { kind, record, size, output: handle, name }));
        output
    }

    /// Appends a program's parameters. Returns its index among the frame's programs, and their row.
    pub fn program(&mut self, configured: &Configured) -> (usize, Int<f32>) {
        let known = self.programs.iter().position(|program| program.id == configured.program.id);
        let (index, row) = (known.unwrap_or(self.programs.len()), self.next_row());
        self.programs.extend(known.is_none().then(|| configured.program.clone()));
        self.features.materials.programs = BuildHasherDefault::<DefaultHasher>::new()
            .hash_one(Vec::from_iter(self.programs.iter().map(|program| program.id)));
        self.records.extend(&configured.record);
        (index, row)
    }

    pub fn rows_handle(&mut self, blob: &Blob) -> Int<f32> {
        int(self.rows.store(blob))
    }

    pub fn texels_handle(&mut self, blob: &Blob) -> Int<f32> {
        int(self.texels.store(blob))
    }
}

pub fn size_of(plane: RenderTarget<f32>) -> [u32; 2] {
    plane.size.map(|side| side.get() as u32)
}
