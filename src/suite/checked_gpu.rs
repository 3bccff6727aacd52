//! Drawing goldens on a GPU, with the CPU as a witness that they are the pictures it would have drawn.

use frame::{Adjustments, Outputs};

use crate::conformance::{Conformance, Effort};
use crate::{Error, Picture, Pixels, Renderer, Scene};

/// A GPU whose arithmetic has passed the conformance test.
pub struct CheckedGpu(Renderer);

impl CheckedGpu {
    pub fn new(gpu: Renderer) -> Result<Self, Error> {
        let conformance = Conformance::of(&gpu, Effort::Quick)?;
        match conformance.failures().next() {
            None => Ok(Self(gpu)),
            Some(failure) => Err(Error::Unavailable(format!(
                "{} fails `diptych info --check`, so it cannot bless: {failure}",
                conformance.adapter
            ))),
        }
    }

    /// Its picture, and why that must not be a golden if the CPU's sample of tiles differs from it. A picture
    /// that is not the `expected` one is checked whole.
    pub fn draw(
        &mut self,
        scene: &Scene,
        cpu: &mut Renderer,
        expected: Option<&Picture>,
    ) -> Result<(Picture, Option<String>), Error> {
        let picture = self.0.render(scene)?;
        let only_some_tiles = expected.is_none_or(|expected| *expected == picture);
        cpu.draw(scene, Outputs { only_some_tiles, ..Outputs::default() }, Adjustments::default())?;
        let sample = cpu.take_picture();
        let width = picture.size()[0] as usize;
        let mut differs = differing(picture.pixels(), sample.pixels());
        for [columns, rows] in &cpu.canvas.skipped {
            rows.clone().for_each(|row| differs[row * width..][columns.clone()].fill(false));
        }
        let objection = differs.iter().position(|&differs| differs).map(|index| {
            format!(
                "pixel {},{} on {} is not the CPU's; bless without `--backend gpu`",
                index % width,
                index / width,
                self.0.device()
            )
        });
        Ok((picture, objection))
    }
}

/// For each pixel, whether it differs.
fn differing(a: &Pixels, b: &Pixels) -> Vec<bool> {
    fn each<T: PartialEq>(a: &[T], b: &[T]) -> Vec<bool> {
        a.iter().zip(b).map(|(a, b)| a != b).collect()
    }
    match (a, b) {
        (Pixels::Bytes(a), Pixels::Bytes(b)) => each(a, b),
        (Pixels::Pq(a), Pixels::Pq(b)) => each(a, b),
        _ => unreachable!("a golden is in bytes or in PQ, on either path"),
    }
}
