//! The passes that draw and blur what refracting surfaces show.

use lanes::prelude::*;
use shared_math::bindings::Features;
use shared_math::bsdf::LobeFlags;
use shared_math::material::MaterialFeatures;
use shared_math::records::DrawFlags;

use super::store::Store;
use super::{JobKind, Pass, Region, pyramid};

/// A pass that lights what is opaque and does not refract.
pub(super) fn pass(regions: &[Region], features: Features, output: usize) -> Pass {
    let lobes = features.materials.lobes & !(LobeFlags::TRANSMISSION | LobeFlags::DISPERSION);
    let materials = MaterialFeatures { lobes, blended: false, ..features.materials };
    let features = Features { materials, probe: false, view: None, ..features };
    Pass::Backdrop { regions: regions.to_vec(), features, needs: DrawFlags::BACKDROP, output }
}

/// Appends the records and passes, and returns the row of the backdrop's texture.
pub(super) fn build(size: [u32; 2], regions: &[Region], store: &mut Store) -> Int<f32> {
    let features = store.features;
    store.features.lighting.backdrop = true;
    pyramid::build(size, JobKind::DownsampleColor, store, |output| pass(regions, features, output))
}
