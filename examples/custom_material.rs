//! A material program of your own, on both paths: stripes, lit in two tones like a cartoon.
//!
//! `cargo run --example custom_material -- test examples/custom_material`

use diptych::shading::*;

/// The keys of `material.parameters`.
#[derive(Clone, Copy, Value)]
struct Stripes<F: Real> {
    per_metre: F,
    color: Vec3<F>,
}

struct Toon;

impl MaterialProgram for Toon {
    type Parameters<F: Real> = Stripes<F>;

    fn defaults() -> Stripes<f32> {
        Stripes { per_metre: 4.0, color: vec3(1.0, 1.0, 1.0) }
    }

    #[kernel]
    fn surface<F: Real>(stripes: Stripes<F>, mut point: SurfacePoint<F>) -> SurfacePoint<F> {
        let wave = sine_of_turns(point.position.y * stripes.per_metre);
        point.base_color = point.base_color.mix(stripes.color, smoothstep(wave * 3.0 - 1.0));
        point
    }

    #[kernel]
    fn reflect<F: Real>(_: Stripes<F>, point: SurfacePoint<F>, to_light: Vec3<F>, standard: Vec3<F>) -> Vec3<F> {
        // A steep ramp, not a step: at a step the paths' rounding would decide whole pixels.
        let lit = smoothstep(point.normal.dot(to_light) * 12.0 - 2.0);
        let highlight = smoothstep(luminance(standard) * 10.0 - 5.0);
        point.base_color * (lit * 0.25) + Vec3::all(highlight)
    }
}

fn main() -> std::process::ExitCode {
    diptych::cli(diptych::Registry::new().material::<Toon>("toon"))
}
