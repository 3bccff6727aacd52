//! The [table](shared_math::lights::ltc) for area lights, as `shared_math/examples/fit_ltc_table.rs` wrote it.

use std::sync::{Arc, LazyLock};

use assets::Blob;

pub static AREA_TABLE: LazyLock<Blob> = LazyLock::new(|| Arc::new(shared_math::lights::ltc::table_words()));
