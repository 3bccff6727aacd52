//! All that a file with an [`Effect`] or a [`MaterialProgram`] needs. Import the whole of it.
//!
//! A kernel is an ordinary function that is generic over [`Real`], and marked `#[kernel]`. It runs on SIMD packets
//! of pixels for the CPU path, and records itself as WGSL for the GPU path.
//!
//! ```
//! use diptych_renderer::shading::*;
//!
//! struct Mirror;
//!
//! impl Effect for Mirror {
//!     type Parameters<F: Real> = ();
//!
//!     fn defaults() {}
//!
//!     #[kernel]
//!     fn run<F: Real>((): (), picture: &Hdr<'_, F>, x: Int<F>, y: Int<F>) -> Vec4<F> {
//!         picture.at(picture.size().x.to_int() - x - 1, y)
//!     }
//! }
//!
//! let registry = diptych_renderer::Registry::new().effect::<Mirror>("mirror");
//! ```

// The macros expand to paths that start with `lanes`.
#[doc(hidden)]
pub use ::lanes;
pub use ::lanes::color::luminance;
pub use ::lanes::elementary::{
    arctangent, binary_log, cosine_of_turns, power, power_of_two, sine_of_turns, smoothstep,
};
pub use ::lanes::prelude::{
    Int, Mask, Real, Value, Vec2, Vec3, Vec4, each, kernel, repeat, repeat_while, vec2, vec3, vec4, when,
};
pub use ::shared_math::bsdf::metallic_roughness::{Lobes, distribution_ggx, fresnel_schlick, visibility_smith};
pub use ::shared_math::custom::{Effect, EffectInputs, MaterialProgram, MeshVertex, SurfacePoint};
pub use ::shared_math::noise::random;
pub use ::shared_math::render_target::{Hdr, pixel_centre};
