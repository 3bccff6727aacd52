//! The buffers of a frame while it is being built.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use shared_math::number::{Row, Word, to_rows};
use shared_math::prelude::*;
use shared_math::records::Features;

use super::{Job, Pass, RowSource};
use crate::Blob;

#[derive(Default)]
pub struct Store {
    pub records: Vec<Row>,
    pub rows: Vec<RowSource>,
    pub texels: Vec<Blob>,
    pub poses: Vec<Job>,
    pub ribbons: Vec<Job>,
    pub passes: Vec<Pass>,
    pub features: Features,
    /// Each blob's handle in whichever pool it is in.
    handles: HashMap<*const Vec<Word>, usize>,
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
        let mut rows = Vec::new();
        to_rows(record, &mut rows);
        self.records[row..][..rows.len()].copy_from_slice(&rows);
    }

    pub fn rows_handle(&mut self, blob: &Blob) -> Int<f32> {
        int(*self.handles.entry(Arc::as_ptr(blob)).or_insert_with(|| {
            self.rows.push(RowSource::Stored(blob.clone()));
            self.rows.len() - 1
        }))
    }

    pub fn texels_handle(&mut self, blob: &Blob) -> Int<f32> {
        int(*self.handles.entry(Arc::as_ptr(blob)).or_insert_with(|| {
            self.texels.push(blob.clone());
            self.texels.len() - 1
        }))
    }
}

/// A count or an index, which the limits keep within an `i32`.
pub fn int(value: usize) -> Int<f32> {
    Int::from(value as i32)
}

/// The nearest finite `f32`.
pub fn real(value: f64) -> f32 {
    (value as f32).within(-1e30, 1e30)
}

pub fn vector(value: impl Into<DVec3>) -> Vec3<f32> {
    value.into().to_array().map(real).into()
}

pub fn affine_rows(transform: &DAffine3) -> [Vec4<f32>; 3] {
    [0, 1, 2].map(|row| vector(transform.matrix3.row(row)).extend(real(transform.translation[row])))
}
