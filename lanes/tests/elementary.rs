//! Each polynomial against `libm` in f64, at the error that its documentation states.

use std::f64::consts::TAU;

use lanes::color::{round_to_half, srgb_decode_byte, srgb_encode, to_byte};
use lanes::elementary::*;

fn worst(low: f64, high: f64, error: impl Fn(f32, f64) -> f64) -> f64 {
    const STEPS: u32 = 400_000;
    let at = |step| (low + (high - low) * f64::from(step) / f64::from(STEPS)) as f32;
    (0..=STEPS).map(|step| error(at(step), at(step).into()).abs()).fold(0.0, f64::max)
}

#[track_caller]
fn assert_below(error: f64, bound: f64) {
    assert!(error <= bound, "the worst error is {error:e}, above {bound:e}");
}

#[test]
fn power_of_two_is_accurate_and_exact_at_whole_numbers() {
    assert_below(worst(-20.0, 20.0, |x, exact| f64::from(power_of_two(x)) / libm::exp2(exact) - 1.0), 2e-7);
    assert!((-126..=127).all(|whole| power_of_two(whole as f32) == libm::exp2f(whole as f32)));
}

#[test]
fn binary_log_is_accurate() {
    assert_below(worst(0.5, 2.0, |x, exact| f64::from(binary_log(x)) - libm::log2(exact)), 2e-7);
    assert!((-126..=127).all(|whole| binary_log(libm::exp2f(whole as f32)) == whole as f32));
}

#[test]
fn power_is_accurate() {
    assert_below(
        worst(1e-4, 1.0, |x, exact| f64::from(power(x, 0.4545)) / libm::pow(exact, 0.4545_f32.into()) - 1.0),
        2e-6,
    );
}

#[test]
fn sine_and_cosine_are_accurate() {
    assert_below(worst(-3.0, 3.0, |x, exact| f64::from(sine_of_turns(x)) - libm::sin(exact * TAU)), 3e-7);
    assert_below(worst(-1.0, 1.0, |x, exact| f64::from(cosine_of_turns(x)) - libm::cos(exact * TAU)), 6e-7);
}

#[test]
fn arctangent_is_accurate_all_round() {
    let error = |angle: f32, _| {
        let (y, x) = libm::sincosf(angle);
        f64::from(arctangent(y, x)) - libm::atan2(y.into(), x.into())
    };
    assert_below(worst(-3.1, 3.1, error), 4e-7);
}

#[test]
fn reciprocal_is_accurate() {
    for scale in [1e-20, 1.0, 1e20] {
        assert_below(worst(scale, 4.0 * scale, |x, exact| f64::from(reciprocal(x)) * exact - 1.0), 2e-7);
    }
}

#[test]
fn srgb_follows_the_standard_and_every_byte_survives_the_round_trip() {
    let encode =
        |linear: f64| if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055 };
    assert_below(worst(0.0, 1.0, |x, exact| f64::from(srgb_encode(x)) - encode(exact)), 1e-6);
    for byte in 0..=255 {
        let linear = srgb_decode_byte(byte as f32);
        assert_below((encode(linear.into()) * 255.0 - f64::from(byte)).abs(), 0.014);
        assert_eq!(to_byte(srgb_encode(linear)).get(), byte);
    }
}

#[test]
fn half_rounding_matches_rounding_to_eleven_bits() {
    let exact = |value: f64| {
        let step = libm::exp2(libm::floor(libm::log2(value)).max(-14.0) - 10.0);
        ((value / step).round_ties_even() * step).min(65504.0)
    };
    for (low, high) in [(1e-9, 2e-4), (0.5, 4.0), (2048.0, 2848.0), (6e4, 7e4)] {
        assert_below(worst(low, high, |x, value| f64::from(round_to_half(x)) - exact(value)), 0.0);
    }
}
