//! The passes that draw and blur what refracting surfaces show.

use shared_math::layered::lobes;
use shared_math::prelude::*;
use shared_math::records::Features;

use super::store::Store;
use super::{JobKind, Pass, Region, pyramid};

/// Appends the records and passes, and returns the row of the backdrop's texture.
pub(super) fn build(size: [u32; 2], regions: &[Region], store: &mut Store) -> Int<f32> {
    let lobes = store.features.lobes & !(lobes::TRANSMISSION | lobes::DISPERSION);
    let features = Features { lobes, blended: false, probe: false, channel: None, ..store.features };
    store.features.backdrop = true;
    pyramid::build(size, JobKind::Reduce, store, |output| Pass::Backdrop {
        regions: regions.to_vec(),
        features,
        output,
    })
}
