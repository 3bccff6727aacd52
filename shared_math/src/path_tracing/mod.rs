//! The path tracer: unidirectional, with one light sample at each vertex and multiple importance sampling.
//!
//! A lane owns a pixel, and traces its samples in order, one [step](Tracer::step) after another. Its random numbers
//! depend on the pixel, the sample and the step alone. So the sum has the same bits however the steps are shared out.

pub mod emitters;
pub mod furnace;
mod interaction;
mod light_choice;
pub mod medium;
mod path;
mod shadow;
pub mod sky;
mod step;
mod surface;

use lanes::prelude::*;

use crate::bindings::Bindings;
use crate::geometry::bvh::{FAR, Tlas};
use crate::render_target::{Hdr, RenderTarget, bounded};
use crate::shading::display::to_hdr_format;

pub use path::Path;

/// The settings of a pass of the path tracer, and where its tables are.
#[derive(Clone, Copy, Value)]
pub struct Tracing<F: Real> {
    /// The first sample that it adds, and the one after its last.
    pub samples: [Int<F>; 2],
    /// How often a path may scatter after the first time.
    pub bounces: Int<F>,
    /// It chooses the random numbers.
    pub seed: Int<F>,
    /// The sums of any samples before the first.
    pub earlier: RenderTarget<F>,
    /// The most radiance that indirect light adds to a sample at once.
    pub clamp: F,
    /// The depths of the near and the far plane.
    pub depths: Vec2<F>,
    /// All that rays can hit.
    pub tlas: Tlas<F>,
    /// See [`MeshLights`](emitters::MeshLights).
    pub mesh_lights: emitters::MeshLights<F>,
    /// See [`Sky`](sky::Sky).
    pub sky: sky::Sky<F>,
    /// Whether a pixel holds the luminance of each [`Term`], in place of colour and alpha.
    pub splits_terms: Mask<F>,
}

/// The ways in which light reaches the camera.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// From a punctual or an area light, scattered once.
    Lights,
    /// From the environment, scattered once; or not scattered at all.
    Environment,
    /// From other surfaces, by a broad lobe.
    Bounce,
    /// From other surfaces, by a microfacet.
    Specular,
}

/// The path tracer of a frame.
pub struct Tracer<'a, 'b, F: Real> {
    bindings: &'a Bindings<'b, F::Memory>,
}

impl<'a, 'b, F: Real> Tracer<'a, 'b, F> {
    /// The header locates its [`Tracing`].
    #[kernel]
    pub fn new(bindings: &'a Bindings<'b, F::Memory>) -> Self {
        Self { bindings }
    }

    #[kernel]
    fn settings(&self) -> Tracing<Uniform<F>> {
        self.bindings.records.get::<F, _>(self.bindings.records.header::<F>().tracing)
    }

    /// A pixel before the pass's first sample.
    #[kernel]
    pub fn start(&self, [x, y]: [Int<F>; 2]) -> Path<F> {
        let Tracing { samples: [first, _], earlier, .. } = self.settings();
        let sum =
            when_uniform(first.greater(0), Vec4::all(0.0), || Hdr::open(&self.bindings.records, earlier).at(x, y));
        Path::before(Int::splat(first), sum)
    }

    /// Whether a pixel has samples left.
    #[kernel]
    pub fn is_busy(&self, path: Path<F>) -> Mask<F> {
        path.sample.less(Int::splat(self.settings().samples[1]))
    }
}

/// A pixel of the lit picture, from the render target of sums at `row`.
#[kernel]
pub fn mean_pixel<F: Real>(bindings: &Bindings<'_, F::Memory>, row: Int<Uniform<F>>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let sums = bindings.records.get::<F, _>(row);
    let settings = Tracer::<F>::new(bindings).settings();
    let count = F::splat(settings.samples[1].to_real());
    let mean = Hdr::<F>::open(&bindings.records, sums).at(x, y).map(|sum| sum / count);
    when_uniform(!settings.splits_terms, mean, || to_hdr_format(bindings, bounded(mean)))
}
