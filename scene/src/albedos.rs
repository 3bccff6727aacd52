//! The [table of albedos](shared_math::bsdf::dfg_table), as an entry of a frame's pool.

use std::sync::{Arc, LazyLock};

use assets::Blob;

/// The table, one row for each entry.
pub fn albedo_table() -> &'static Blob {
    static TABLE: LazyLock<Blob> = LazyLock::new(|| Arc::new(shared_math::bsdf::dfg_table::words()));
    &TABLE
}
