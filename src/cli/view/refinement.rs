//! A path-traced picture that clears while the viewer rests.

use frame::{Adjustments, Sums};

use crate::{Error, Picture, Renderer, Scene};

/// A batch of samples takes about this many seconds, so that the window still answers.
const BATCH_SECONDS: f64 = 0.15;

#[derive(Default)]
pub struct Refinement {
    /// On the CPU and on the GPU.
    sums: [Sums; 2],
    /// How many samples the pictures have, or are about to.
    pub samples: u32,
    batch: u32,
}

impl Refinement {
    /// Plans the next batch.
    pub fn advance(&mut self, scene: &Scene) {
        self.samples = scene.settings.path.samples.min(self.samples + self.batch.max(1));
    }

    /// Draws it on one path. A picture that is not traced is simply drawn.
    pub fn draw(&mut self, renderer: &mut Renderer, scene: &Scene, is_gpu: bool) -> Result<Picture, Error> {
        renderer.refine(scene, Adjustments::default(), &mut self.sums[usize::from(is_gpu)], self.samples)?;
        Ok(renderer.take_picture())
    }

    pub fn took(&mut self, seconds: f64) {
        self.batch = (f64::from(self.batch.max(1)) * (BATCH_SECONDS / seconds).min(2.0)) as u32;
    }

    /// Whether the last picture was traced.
    pub fn is_traced(&self) -> bool {
        self.sums.iter().any(|sums| !sums.pixels.is_empty())
    }
}
