//! The vertex and fragment stages. The viewport is the guard band, so the driver never clips.

use lanes::prelude::*;
use lanes::wgsl::Binding;
use shared_math::geometry::raster::{SUBPIXELS, Triangle, VIEWPORT, depth_at};
use shared_math::material::surface::passes_alpha_test;

use super::{Bindings, F, params};

/// The parameters of a raster pass, which draws one MSAA sample of every pixel.
#[derive(Clone, Copy, Value)]
pub struct SamplePass<F: Real> {
    pub view: Int<F>,
    /// The subpixel that the middle of the viewport shows, once the sample has been moved to its pixel's centre.
    pub centre: [Int<F>; 2],
    /// The subpixel of the sample in the target's first pixel.
    pub first_sample: [Int<F>; 2],
}

#[derive(Clone, Copy, Value)]
pub struct CoveredSample<F: Real> {
    depth: F,
    id: Int<F>,
    opaque: Mask<F>,
}

const _: () = assert!(Triangle::<F>::ROWS == 3, "the vertex entry point carries three rows");

fn carried() -> Triangle<F> {
    read::<F, _>(Binding::named("carried"), Int::from(0))
}

/// A corner's clip position. The scale is a power of two, so the driver snaps it back to the same subpixel.
#[kernel(named)]
pub fn corner_position(corner: Int<F>) -> Vec4<F> {
    const SCALE: f32 = 2.0 / (VIEWPORT * SUBPIXELS) as f32;
    let [a, b, c] = carried().corners();
    let pass: SamplePass<F> = params();
    let [x, y] = corner.equals(0).select(a, corner.equals(1).select(b, c));
    vec4((x - pass.centre[0]).to_real() * SCALE, (pass.centre[1] - y).to_real() * SCALE, F::from(0.5), F::from(1.0))
}

#[kernel(named)]
pub fn cover_sample(bindings: &Bindings, column: Int<F>, row: Int<F>) -> CoveredSample<F> {
    let triangle = carried();
    let pass: SamplePass<F> = params();
    let x = column * SUBPIXELS + pass.first_sample[0];
    let y = row * SUBPIXELS + pass.first_sample[1];
    let masked = if bindings.features.materials.masked { triangle.masked } else { Mask::from(false) };
    let opaque = when(masked, Mask::from(true), || {
        passes_alpha_test(&bindings.materials, pass.view, triangle.id, vec2(x.to_real(), y.to_real()))
    });
    // The hardware would clamp a depth beyond the far plane to 0, where it would pass the test.
    let depth = depth_at(triangle.plane, x, y);
    CoveredSample { depth, id: triangle.id + 1, opaque: opaque & depth.greater_eq(0.0) }
}
