//! The [table](shared_math::area) for area lights, as `shared_math/examples/fit_area_table.rs` wrote it.

use std::sync::{Arc, LazyLock};

use crate::Blob;

pub static AREA_TABLE: LazyLock<Blob> = LazyLock::new(|| {
    Arc::new(include_bytes!("area_table.bin").as_chunks().0.iter().copied().map(i32::from_le_bytes).collect())
});
