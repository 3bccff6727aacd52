//! PSNR and SSIM against their definitions, and FLIP against values from `flip-evaluator` 1.7.

use golden::{Metrics, Picture, Pixels, measure};

/// No multiple of a tile, and more than one each way. `benches/metrics.py` draws the same pattern.
const SIZE: [usize; 2] = [150, 110];

/// Blocks, ramps and noise; with a `change`, other noise, another blue and shifted blocks on the left.
fn pattern(change: usize) -> Vec<[u8; 4]> {
    let pixel = |index: usize| {
        let x = index % SIZE[0];
        let y = index / SIZE[0];
        let change = if x < 100 { change } else { 0 };
        let noise = (x * x * (7 + change) + y * y * 13 + x * y) % 41;
        [((x + change) / 9 + y / 7) % 2 * 180 + noise, x + noise, 2 * y + 10 * change, 255].map(|value| value as u8)
    };
    (0..SIZE[0] * SIZE[1]).map(pixel).collect()
}

fn metrics(pixels: impl Fn(Vec<[u8; 4]>) -> Pixels, change: usize) -> Metrics {
    let [expected, actual] =
        [0, change].map(|change| Picture::new(SIZE.map(|side| side as u32), pixels(pattern(change))));
    measure(&expected, &actual).unwrap().metrics
}

#[test]
fn flip_matches_the_reference_implementation() {
    let radiance = |[red, green, blue, _]: [u8; 4]| {
        let [red, green, blue] = [red, green, blue].map(|byte| libm::exp2f(f32::from(byte) / 24.0 - 6.0));
        [red, green, blue, 1.0]
    };
    let hdr = metrics(|bytes| Pixels::Floats(bytes.into_iter().map(radiance).collect()), 2).flip_mean;
    let ldr = metrics(Pixels::Bytes, 2).flip_mean;
    assert!((ldr - 0.240_433).abs() < 1e-4 && (hdr - 0.323_732).abs() < 1e-4, "{ldr}, {hdr}");
}

#[test]
fn equal_pictures_have_no_error() {
    let found = metrics(Pixels::Bytes, 0);
    assert_eq!((found.psnr, found.ssim, found.flip_max), (None, 1.0, 0.0));
}

#[test]
fn psnr_follows_its_definition() {
    let a = pattern(0);
    let b = pattern(2);
    let gaps = a.as_flattened().iter().zip(b.as_flattened()).map(|(&a, &b)| f64::from(a.abs_diff(b)));
    let mean_square = gaps.map(|gap| gap * gap).sum::<f64>() / (3 * a.len()) as f64;
    assert!((metrics(Pixels::Bytes, 2).psnr.unwrap() - 10.0 * libm::log10(255.0 * 255.0 / mean_square)).abs() < 1e-9);
}

#[test]
fn ssim_follows_its_definition() {
    let luma =
        |pixel: [u8; 4]| 0.2126 * f64::from(pixel[0]) + 0.7152 * f64::from(pixel[1]) + 0.0722 * f64::from(pixel[2]);
    let [a, b] = [0, 2].map(|change| Vec::from_iter(pattern(change).into_iter().map(luma)));
    let bell = |offset: usize| libm::exp(-(offset.abs_diff(5).pow(2) as f64) / 4.5);
    let window = Vec::from_iter((0..121).map(|at| (at / 11 * SIZE[0] + at % 11, bell(at / 11) * bell(at % 11))));
    let total: f64 = window.iter().map(|(_, weight)| weight).sum();
    let at_corner = |corner: usize| {
        let mean = |of: &dyn Fn(f64, f64) -> f64| {
            window.iter().map(|(at, weight)| weight * of(a[corner + at], b[corner + at])).sum::<f64>() / total
        };
        let mean_a = mean(&|a, _| a);
        let mean_b = mean(&|_, b| b);
        let variances = mean(&|a, b| (a - mean_a) * (a - mean_a) + (b - mean_b) * (b - mean_b));
        let covariance = mean(&|a, b| (a - mean_a) * (b - mean_b));
        let c1 = 2.55 * 2.55;
        let c2 = 7.65 * 7.65;
        (2.0 * mean_a * mean_b + c1) / (mean_a * mean_a + mean_b * mean_b + c1) * (2.0 * covariance + c2)
            / (variances + c2)
    };
    let corners = Vec::from_iter((0..SIZE[1] - 10).flat_map(|y| (0..SIZE[0] - 10).map(move |x| y * SIZE[0] + x)));
    let expected = corners.iter().map(|&corner| at_corner(corner)).sum::<f64>() / corners.len() as f64;
    let found = metrics(Pixels::Bytes, 2).ssim;
    assert!((found - expected).abs() < 1e-4 && found < 0.9, "{found}, not {expected}");
}
