//! Preparing an environment for IBL, once for both paths: its prefiltered cube and its spherical harmonics.

mod cube;
mod split;

use std::sync::Arc;

use assets::Blob;
use scene::environment::EnvironmentMap;
use shared_math::ibl::harmonics::Harmonics;

/// What IBL reads of an environment.
#[derive(Debug)]
pub struct Prefiltered {
    /// A level for each step of roughness.
    pub cube: Blob,
    /// The map's projection on spherical harmonics.
    pub harmonics: Harmonics<f32>,
}

#[derive(Clone, Copy)]
struct EquirectMap<'a> {
    texels: &'a [[f32; 4]],
    size: [usize; 2],
}

/// Prefilters an environment, unless that has been done. The result stays with the environment.
pub fn prefilter(environment: &EnvironmentMap) -> Arc<Prefiltered> {
    environment.prefiltered.get_or_prepare(|| {
        let map = EquirectMap {
            texels: bytemuck::cast_slice(&environment.map),
            size: environment.size.map(|side| side as usize),
        };
        let split = split::Split::new(map);
        let (cube, harmonics) = rayon::join(|| cube::prefiltered(map, &split), || split.harmonics());
        Prefiltered { cube: Arc::new(cube), harmonics }
    })
}
