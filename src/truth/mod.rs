//! Holding the rasterizer's pictures against the path tracer's.

mod blocks;
mod departure;
mod direction;

pub use departure::depart;
pub use direction::judge;

use crate::{Error, Scene};

/// Fails unless the scene's picture is a lit one.
pub fn check_traceable(scene: &Scene) -> Result<(), Error> {
    match (scene.settings.image.view, scene.shows_its_picture()) {
        (Some(_), _) => Err(Error::Usage("a debug view has no path-traced counterpart".into())),
        (_, false) => Err(Error::Usage("its picture is that of its passes, which trace no paths".into())),
        _ => Ok(()),
    }
}

/// The same scene for one integrator.
fn drawn_by(scene: &Scene, is_path_traced: bool) -> Scene {
    let mut scene = scene.clone();
    scene.settings.image.is_path_traced = is_path_traced;
    scene
}
