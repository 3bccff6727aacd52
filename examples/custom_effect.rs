//! An effect of your own, on both paths: a lens that fringes colours towards the corners.
//!
//! `cargo run --example custom_effect -- test examples/custom_effect`

use diptych::shading::*;

/// The keys of `[effect.fringe]`.
#[derive(Clone, Copy, Value)]
struct Lens<F: Real> {
    /// How much larger the red picture is than the green one.
    strength: F,
    /// The middle of the lens, as a share of the picture's width and height.
    centre: Vec2<F>,
}

struct Fringe;

impl Effect for Fringe {
    type Parameters<F: Real> = Lens<F>;

    fn defaults() -> Lens<f32> {
        Lens { strength: 0.01, centre: vec2(0.5, 0.5) }
    }

    #[kernel]
    fn run<F: Real>(lens: Lens<F>, picture: &Hdr<'_, F>, x: Int<F>, y: Int<F>) -> Vec4<F> {
        let here = pixel_centre(x, y);
        let shift = (here - lens.centre * picture.size()) * lens.strength;
        let red = picture.sample(here - shift).x;
        let blue = picture.sample(here + shift).z;
        Vec4 { x: red, z: blue, ..picture.at(x, y) }
    }
}

fn main() -> std::process::ExitCode {
    diptych::cli(diptych::Registry::new().effect::<Fringe>("fringe"))
}
