//! Integrating the table of albedos, once, when a scene first needs it.

use std::sync::{Arc, LazyLock};

use shared_math::elementary::divide;
use shared_math::layered::albedo::{TABLE_SIDE, integrate};
use shared_math::number::{Packet, SimdLevel, Task};
use shared_math::prefilter::hammersley;
use shared_math::prelude::*;

use crate::Blob;

const SAMPLES: u32 = 1024;

/// The [table](shared_math::layered::albedo), one row for each entry.
pub fn albedo_table() -> &'static Blob {
    // One thread does it all: under rayon it could steal a job that waits for this very table.
    static TABLE: LazyLock<Blob> =
        LazyLock::new(|| Arc::new(bytemuck::pod_collect_to_vec(&SimdLevel::best().run(Integrate))));
    &TABLE
}

struct Integrate;

impl Task for Integrate {
    type Output = Vec<[f32; 4]>;

    #[kernel]
    fn run<F: Packet>(self) -> Self::Output {
        let points = Vec::from_iter((0..SAMPLES).map(|index| hammersley(index, SAMPLES)));
        let mut table = vec![[0.0; 4]; (TABLE_SIDE * TABLE_SIDE) as usize];
        for (packet, entries) in table.chunks_mut(F::LANES).enumerate() {
            let (row, column) = divide(F::lane_indices() + (packet * F::LANES) as i32, Int::from(TABLE_SIDE));
            F::store_rows(integrate(column, row, &points).extend(0.0), entries);
        }
        table
    }
}
