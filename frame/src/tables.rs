//! The stored lookup tables, as entries of a frame's pool.

use std::sync::{Arc, LazyLock};

use assets::Blob;

/// See [`shared_math::bsdf::dfg_table`].
pub static DFG_TABLE: LazyLock<Blob> = LazyLock::new(|| Arc::new(shared_math::bsdf::dfg_table::words()));
/// See [`shared_math::lights::ltc`].
pub static LTC_TABLE: LazyLock<Blob> = LazyLock::new(|| Arc::new(shared_math::lights::ltc::table_words()));
