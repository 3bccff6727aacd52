//! Running a metric of separable filters over tiles that stay in cache, in SIMD packets.

use lanes::number::{MAX_LANES, Packet, SimdLevel, Task};
use lanes::prelude::*;
use rayon::prelude::*;

use crate::picture::Pair;

pub const WIDTH: usize = 128;
pub const HEIGHT: usize = 96;
/// The widest filter's radius. Past the picture's edge, the nearest pixel repeats.
pub const HALO: usize = 10;
/// From one row of a plane to the next.
pub const STRIDE: usize = (WIDTH + 2 * HALO).next_multiple_of(MAX_LANES);
const ROWS: usize = HEIGHT + 2 * HALO;

/// One number for each pixel of a tile and its halo.
pub type Plane = [f32; STRIDE * ROWS];

/// Gives each pixel an error, which is 0 where the pictures agree as far as [`HALO`].
pub trait Metric: Sync {
    /// How many planes it works in.
    const PLANES: usize;
    /// The number that each byte stands for.
    fn bytes(&self) -> &[f32; 256];
    /// Fills `errors`, which has no halo, from the red, green and blue of both pictures.
    fn run<F: Packet>(&self, pictures: &[[Plane; 3]], planes: &mut [Plane], errors: &mut Plane);
}

/// Each pixel's error.
pub fn run<M: Metric>(metric: &M, pair: &Pair, width: usize) -> Vec<f32> {
    match pair {
        Pair::Bytes(pictures) => run_on(metric, *pictures, width, |byte| metric.bytes()[usize::from(byte)]),
        Pair::Linear([expected, actual]) => run_on(metric, [expected, actual], width, |value| value.within(0.0, 1e9)),
    }
}

fn run_on<M: Metric, T: Copy + PartialEq + Sync>(
    metric: &M,
    pictures: [&[[T; 4]]; 2],
    width: usize,
    decode: impl Fn(T) -> f32 + Sync,
) -> Vec<f32> {
    let mut errors = vec![0.0; pictures[0].len()];
    let height = pictures[0].len() / width;
    let simd = SimdLevel::best();
    let scratch = || vec![0.0; (7 + M::PLANES) * STRIDE * ROWS];
    errors.par_chunks_mut(width * HEIGHT).enumerate().for_each_init(scratch, |scratch, (band, errors)| {
        let (colors, rest) = scratch.as_chunks_mut::<{ STRIDE * ROWS }>().0.split_at_mut(6);
        let (colors, Some((tile, planes))) = (colors.as_chunks_mut().0, rest.split_first_mut()) else { return };
        let starts: [_; ROWS] = each(|row| (band * HEIGHT + row).saturating_sub(HALO).min(height - 1) * width);
        for left in (0..width).step_by(WIDTH) {
            let columns = left.saturating_sub(HALO)..width.min(left + WIDTH + HALO);
            let row = |picture: usize, start: usize| &pictures[picture][start..][columns.clone()];
            if starts.iter().all(|&start| row(0, start) == row(1, start)) {
                continue;
            }
            for (picture, planes) in colors.iter_mut().enumerate() {
                for (y, &start) in starts.iter().enumerate() {
                    load_row(row(picture, start), HALO - (left - columns.start), planes, y, &decode);
                }
            }
            simd.run(Tile { metric, pictures: colors, planes, errors: tile });
            for (to, from) in errors.chunks_mut(width).zip(tile.chunks(STRIDE)) {
                let count = WIDTH.min(width - left);
                to[left..][..count].copy_from_slice(&from[..count]);
            }
        }
    });
    errors
}

/// Puts pixels in row `y` from column `first`, and repeats the outermost ones.
fn load_row<T: Copy>(pixels: &[[T; 4]], first: usize, planes: &mut [Plane; 3], y: usize, decode: impl Fn(T) -> f32) {
    for (channel, plane) in planes.iter_mut().enumerate() {
        let (before, rest) = plane[y * STRIDE..][..STRIDE].split_at_mut(first);
        let (own, after) = rest.split_at_mut(pixels.len());
        own.iter_mut().zip(pixels).for_each(|(to, pixel)| *to = decode(pixel[channel]));
        before.fill(own[0]);
        after.fill(own[own.len() - 1]);
    }
}

struct Tile<'a, M> {
    metric: &'a M,
    pictures: &'a [[Plane; 3]],
    planes: &'a mut [Plane],
    errors: &'a mut Plane,
}

impl<M: Metric> Task for Tile<'_, M> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(self) {
        self.metric.run::<F>(self.pictures, self.planes, self.errors);
    }
}

/// Calls `visit` with the index of each packet in a plane's first columns and rows.
#[kernel]
fn for_packets<F: Packet>([columns, rows]: [usize; 2], mut visit: impl FnMut(usize)) {
    for row in 0..rows {
        for packet in 0..columns / F::LANES {
            visit(row * STRIDE + packet * F::LANES);
        }
    }
}

/// Stores `N` numbers for each packet of the whole of some planes.
#[kernel]
pub fn fill_whole<F: Packet, const N: usize>(planes: &mut [Plane], values: impl Fn(usize) -> [F; N]) {
    fill(planes, [STRIDE, ROWS], values);
}

/// The same, for the results of filtering [`across`].
#[kernel]
pub fn fill_across<F: Packet, const N: usize>(planes: &mut [Plane], values: impl Fn(usize) -> [F; N]) {
    fill(planes, [WIDTH, ROWS], values);
}

/// The same, for the results of filtering those [`down`].
#[kernel]
pub fn fill_down<F: Packet, const N: usize>(planes: &mut [Plane], values: impl Fn(usize) -> [F; N]) {
    fill(planes, [WIDTH, HEIGHT], values);
}

#[kernel]
fn fill<F: Packet, const N: usize>(planes: &mut [Plane], extent: [usize; 2], values: impl Fn(usize) -> [F; N]) {
    out_of_line(|| {
        for_packets::<F>(extent, |at| {
            for (plane, value) in planes[..N].iter_mut().zip(&values(at)) {
                value.store_reals(&mut plane[at..]);
            }
        });
    });
}

#[kernel]
pub fn load<F: Packet>(plane: &Plane, at: usize) -> F {
    F::load_reals(&plane[at..])
}

/// Half of a symmetric filter, from its middle outwards. An odd filter's other half is negative.
pub struct Filter<const TAPS: usize, const ODD: bool = false>(pub [f32; TAPS]);

impl<const TAPS: usize> Filter<TAPS> {
    /// A Gaussian whose taps sum to 1.
    pub fn gaussian(deviation: f64) -> Self {
        let bell: [f64; TAPS] = each(|tap| bell(tap, deviation));
        Self(bell.map(|weight| (weight / whole_sum(&bell)) as f32))
    }
}

pub fn bell(tap: usize, deviation: f64) -> f64 {
    libm::exp(-0.5 * (tap * tap) as f64 / (deviation * deviation))
}

/// The sum over both halves of an even filter.
pub fn whole_sum(half: &[f64]) -> f64 {
    2.0 * half.iter().sum::<f64>() - half[0]
}

/// Filters a row. The result is shifted left by the halo.
#[kernel]
pub fn across<F: Packet, const TAPS: usize, const ODD: bool>(
    filter: &Filter<TAPS, ODD>,
    plane: &Plane,
    at: usize,
) -> F {
    convolve(filter, &plane[at..], 1)
}

/// Filters a column. The result is shifted up by the halo.
#[kernel]
pub fn down<F: Packet, const TAPS: usize, const ODD: bool>(filter: &Filter<TAPS, ODD>, plane: &Plane, at: usize) -> F {
    convolve(filter, &plane[at..], STRIDE)
}

#[kernel]
fn convolve<F: Packet, const TAPS: usize, const ODD: bool>(
    filter: &Filter<TAPS, ODD>,
    values: &[f32],
    step: usize,
) -> F {
    // One check of the length spares one for each tap.
    let values = &values[..2 * HALO * step + F::LANES];
    let mut sum = F::load_reals(&values[HALO * step..]) * filter.0[0];
    for tap in 1..TAPS {
        let before = F::load_reals(&values[(HALO - tap) * step..]);
        let after = F::load_reals(&values[(HALO + tap) * step..]);
        sum = sum + if ODD { after - before } else { after + before } * filter.0[tap];
    }
    sum
}
