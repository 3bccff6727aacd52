//! Andersson et al. 2020, "FLIP: A Difference Evaluator for Alternating Images", and Andersson et al. 2021,
//! "Visualizing Errors in Rendered High Dynamic Range Images".

use std::f64::consts::PI;

use lanes::color::{aces_narkowicz, luminance, srgb_decode};
use lanes::elementary::power;
use lanes::number::Packet;
use lanes::prelude::*;

use super::tiles::{
    self, Filter, Metric, Plane, across, bell, down, fill_across, fill_down, fill_whole, load, whole_sum,
};
use crate::picture::Pair;

/// A monitor 0.7 m and 3840 pixels wide, seen from 0.7 m.
const PIXELS_PER_DEGREE: f64 = 3840.0 * PI / 180.0;
const FEATURE_DEVIATION: f64 = 0.5 * 0.082 * PIXELS_PER_DEGREE;
/// This share of the greatest colour distance is spread over this share of the range of errors.
const KNEE: [f32; 2] = [0.4, 0.95];

/// Between linear sRGB and XYZ, with XYZ divided by the white point.
const TO_XYZ: [[f32; 3]; 3] = [
    [0.433_895_4, 0.376_242_4, 0.189_862_2],
    [0.212_636_8, 0.715_183, 0.072_180_2],
    [0.017_752_4, 0.109_465_6, 0.872_782],
];
const TO_RGB: [[f32; 3]; 3] =
    [[3.080_342, -1.537_399, -0.542_943], [-0.921_178, 1.875_93, 0.045_248], [0.052_881, -0.204_011, 1.151_13]];

/// The exposed value that the tone map takes to 0.85: the root of its quadratic.
const HIGHLIGHT: f64 = 2.118_872_3;

struct Flip {
    /// The eye's sensitivity to contrast in each opponent channel. Blue-yellow is the sum of two Gaussians.
    achromatic: Filter<6>,
    red_green: Filter<6>,
    blue_yellow: [(Filter<11>, f32); 2],
    /// A Gaussian, and its first and second derivatives.
    smooth: Filter<10>,
    edge: Filter<10, true>,
    point: Filter<10>,
    greatest_distance: f32,
    /// For HDR, the factors at which the pictures are tone-mapped and compared.
    exposures: Option<Vec<f32>>,
    bytes: [f32; 256],
}

/// Each pixel's error.
pub fn errors(pair: &Pair, width: usize, is_hdr: bool) -> Vec<f32> {
    let exposures = match pair {
        Pair::Linear([expected, _]) if is_hdr => Some(exposures(expected)),
        _ => None,
    };
    tiles::run(&Flip::new(exposures), pair, width)
}

/// At most a stop apart, from showing the brightest pixel to showing the median.
fn exposures(expected: &[[f32; 4]]) -> Vec<f32> {
    let brightness = |&[red, green, blue, _]: &[f32; 4]| luminance(vec3(red, green, blue)).within(f32::EPSILON, 1e9);
    let mut values: Vec<_> = expected.iter().map(brightness).collect();
    let (_, &mut median, above) = values.select_nth_unstable_by(expected.len() / 2, f32::total_cmp);
    let brightest = f64::from(above.iter().copied().fold(median, f32::max));
    let stops = libm::log2(brightest / f64::from(median));
    let count = (stops.ceil() as u32).max(2);
    (0..count)
        .map(|step| (HIGHLIGHT / brightest * libm::exp2(stops * f64::from(step) / f64::from(count - 1))) as f32)
        .collect()
}

/// Scales the positive taps to sum to 1, and the negative ones to -1.
fn balanced<const TAPS: usize>(half: [f64; TAPS], sum: impl Fn(&[f64]) -> f64) -> [f32; TAPS] {
    let [positive, negative] = [1.0, -1.0].map(|sign| sum(&half.map(|tap| (tap * sign).max(0.0))));
    half.map(|tap| (tap / if tap < 0.0 { negative } else { positive }) as f32)
}

impl Flip {
    fn new(exposures: Option<Vec<f32>>) -> Self {
        let deviation = |spread: f64| (spread / 2.0).sqrt() / PI * PIXELS_PER_DEGREE;
        let blues = [(34.1, 0.04), (13.5, 0.025)].map(|(height, spread): (f64, f64)| {
            let sum = whole_sum(&each::<_, 11>(|tap| bell(tap, deviation(spread))));
            (deviation(spread), height / spread.sqrt() * sum * sum)
        });
        let curvature = |tap: usize| (tap * tap) as f64 / (FEATURE_DEVIATION * FEATURE_DEVIATION) - 1.0;
        Self {
            achromatic: Filter::gaussian(deviation(0.0047)),
            red_green: Filter::gaussian(deviation(0.0053)),
            blue_yellow: blues
                .map(|(deviation, mass)| (Filter::gaussian(deviation), (mass / (blues[0].1 + blues[1].1)) as f32)),
            smooth: Filter::gaussian(FEATURE_DEVIATION),
            edge: Filter(balanced(each(|tap| tap as f64 * bell(tap, FEATURE_DEVIATION)), |half| half.iter().sum())),
            point: Filter(balanced(each(|tap| curvature(tap) * bell(tap, FEATURE_DEVIATION)), whole_sum)),
            greatest_distance: distance(hunt_lab(vec3(0.0, 1.0, 0.0)), hunt_lab(vec3(0.0, 0.0, 1.0))),
            exposures,
            bytes: each(|byte| srgb_decode(byte as f32 / 255.0)),
        }
    }

    /// Writes what an observer sees of a picture: its colour, and the strength of its edges and of its points.
    #[kernel]
    fn perceive<F: Packet>(&self, picture: &[Plane; 3], exposure: Option<f32>, work: &mut [Plane], seen: &mut [Plane]) {
        let (opponents, rows) = work.split_at_mut(3);
        fill_whole(opponents, |at| {
            let mut color: Vec3<F> = vec3(load(&picture[0], at), load(&picture[1], at), load(&picture[2], at));
            if let Some(exposure) = exposure {
                color = color.map(|channel| aces_narkowicz((channel * (0.6 * exposure)).at_most(1e9)));
            }
            let Vec3 { x, y, z } = color.transformed(each(|row| TO_XYZ[row].into()));
            [y, x - y, y - z]
        });
        let [(wide, wide_share), (narrow, narrow_share)] = &self.blue_yellow;
        fill_across::<F, 7>(rows, |at| {
            let grey = &opponents[0];
            let red = &opponents[1];
            let blue = &opponents[2];
            [
                across(&self.achromatic, grey, at),
                across(&self.red_green, red, at),
                across(wide, blue, at),
                across(narrow, blue, at),
                across(&self.smooth, grey, at),
                across(&self.edge, grey, at),
                across(&self.point, grey, at),
            ]
        });
        fill_down(seen, |at| {
            let y: F = down(&self.achromatic, &rows[0], at);
            let red: F = down(&self.red_green, &rows[1], at);
            let blues: [F; 2] = [down(wide, &rows[2], at), down(narrow, &rows[3], at)];
            let blue = blues[0] * *wide_share + blues[1] * *narrow_share;
            let color = vec3(y + red, y, y - blue).transformed(each(|row| TO_RGB[row].into()));
            let Vec3 { x, y, z } = hunt_lab(color.map(|channel| channel.saturate()));
            let edge: Vec2<F> = vec2(down(&self.smooth, &rows[5], at), down(&self.edge, &rows[4], at));
            let point: Vec2<F> = vec2(down(&self.smooth, &rows[6], at), down(&self.point, &rows[4], at));
            [x, y, z, edge.dot(edge).sqrt(), point.dot(point).sqrt()]
        });
    }

    #[kernel]
    fn error<F: Real>(&self, a: [F; 5], b: [F; 5]) -> F {
        let share = distance(vec3(a[0], a[1], a[2]), vec3(b[0], b[1], b[2])) * (1.0 / self.greatest_distance);
        let color =
            (share * (KNEE[1] / KNEE[0])).at_most((share - KNEE[0]) * ((1.0 - KNEE[1]) / (1.0 - KNEE[0])) + KNEE[1]);
        let feature = ((a[3] - b[3]).abs().at_least((a[4] - b[4]).abs()) * std::f32::consts::FRAC_1_SQRT_2).sqrt();
        power(color, feature.complement())
    }
}

/// CIELAB, with chroma that fades in the dark (the Hunt effect).
#[kernel]
fn hunt_lab<F: Real>(color: Vec3<F>) -> Vec3<F> {
    const TOE: f32 = 6.0 / 29.0;
    let compress = color
        .transformed(each(|row| TO_XYZ[row].into()))
        .map(|t| t.greater(TOE * TOE * TOE).select(power(t, 1.0 / 3.0), t * (1.0 / (3.0 * TOE * TOE)) + 4.0 / 29.0));
    let lightness = compress.y * 116.0 - 16.0;
    vec3(lightness, (compress.x - compress.y) * 5.0 * lightness, (compress.y - compress.z) * 2.0 * lightness)
}

/// Abasi et al. 2020, HyAB, compressed.
#[kernel]
fn distance<F: Real>(a: Vec3<F>, b: Vec3<F>) -> F {
    let Vec3 { x, y, z } = a - b;
    power(x.abs() + (y.squared() + z.squared()).sqrt(), 0.7)
}

impl Metric for Flip {
    const PLANES: usize = 20;

    fn bytes(&self) -> &[f32; 256] {
        &self.bytes
    }

    #[kernel]
    fn run<F: Packet>(&self, pictures: &[[Plane; 3]], planes: &mut [Plane], errors: &mut Plane) {
        let (seen, work) = planes.split_at_mut(10);
        errors.fill(0.0);
        for step in 0..self.exposures.as_ref().map_or(1, Vec::len) {
            for (picture, seen) in pictures.iter().zip(seen.chunks_mut(5)) {
                self.perceive::<F>(picture, self.exposures.as_ref().map(|factors| factors[step]), work, seen);
            }
            fill_down(work, |at| {
                let error =
                    self.error::<F>(each(|index| load(&seen[index], at)), each(|index| load(&seen[5 + index], at)));
                [error.at_least(load::<F>(errors, at))]
            });
            errors.copy_from_slice(&work[0]);
        }
    }
}
