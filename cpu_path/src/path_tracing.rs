//! Tracing paths as a wavefront: between steps, a tile's paths are sorted by the triangles that they have hit.
//!
//! So the lanes of a packet mostly have one material, and their next rays start near each other.

use lanes::number::{MAX_LANES, Packet, Row, Task, Word, to_columns};
use lanes::prelude::*;
use rayon::prelude::*;
use shared_math::geometry::bvh::RayHit;
use shared_math::path_tracing::{Path, Tracer};

use crate::Context;

/// A larger tile sorts into more alike packets, but leaves fewer tasks for the threads.
const SIDES: [usize; 3] = [32, 16, 8];
const TILES_PER_THREAD: usize = 8;

/// A path between [`Tracer::extend`] and [`Tracer::shade`].
type Pending<F> = (Path<F>, RayHit<F>);
const ROWS: usize = <Pending<f32> as Value<f32>>::ROWS as usize;

pub fn trace(context: Context, output: &mut [[f32; 4]]) {
    let width = context.frame.size[0] as usize;
    let most_pixels = output.len() / (TILES_PER_THREAD * rayon::current_num_threads());
    let side = SIDES.into_iter().find(|side| side * side <= most_pixels).unwrap_or(MAX_LANES.isqrt());
    output.par_chunks_mut(side * width).enumerate().with_max_len(1).for_each(|(strip, lines)| {
        let tile = |left| context.simd.run(Tile { context, corner: [left, side * strip], side });
        let tiles: Vec<_> = (0..width).into_par_iter().step_by(side).with_max_len(1).map(tile).collect();
        for (y, line) in lines.chunks_mut(width).enumerate() {
            line.iter_mut().enumerate().for_each(|(x, sum)| *sum = tiles[x / side][y * side + x % side]);
        }
    });
}

struct Tile<'a, 'b> {
    context: Context<'a, 'b>,
    corner: [usize; 2],
    side: usize,
}

impl Task for Tile<'_, '_> {
    type Output = Vec<[f32; 4]>;

    #[kernel]
    fn run<F: Packet>(self) -> Self::Output {
        let tracer = Tracer::<F>::new(self.context.bindings);
        let mut wavefront = self.wavefront();
        let mut is_first = true;
        // An endless loop in a user's shader has lost the frame, and would be met at every step.
        while !wavefront.queue.is_empty() && self.context.interpreter.endless_loop().is_none() {
            for packet in std::mem::take(&mut wavefront.queue).chunks(F::LANES) {
                frame::checkpoint();
                let active = F::lane_indices().less(packet.len() as i32);
                let index = F::load_ints(&each::<_, MAX_LANES>(|lane| packet.get(lane).unwrap_or(&packet[0]).pixel()));
                let x = (index & (self.side as i32 - 1)) + self.corner[0] as i32;
                let y = (index >> self.side.ilog2()) + self.corner[1] as i32;
                let path = if is_first {
                    tracer.start([x, y])
                } else {
                    let (path, hit) = read(wavefront.paths.as_flattened().as_flattened(), index * ROWS as i32);
                    tracer.shade(active, [x, y], path, hit)
                };
                let is_busy = active & tracer.is_busy(path);
                wavefront.store(packet, is_busy, tracer.extend(is_busy, [x, y], path));
            }
            wavefront.queue.sort_unstable();
            is_first = false;
        }
        let sum = |rows: &[Row; ROWS]| read::<f32, Path<f32>>(rows.as_flattened(), 0.into()).sum.to_array();
        wavefront.paths.iter().map(sum).collect()
    }
}

impl Tile<'_, '_> {
    fn wavefront(&self) -> Wavefront {
        let [width, height] =
            [0, 1].map(|axis| self.side.min(self.context.frame.size[axis] as usize - self.corner[axis]));
        let pixels = (0..height).flat_map(|y| (0..width).map(move |x| y * self.side + x));
        Wavefront {
            paths: vec![[[0; 4]; ROWS]; self.side * self.side],
            queue: pixels.map(|pixel| Waiting::new(0, pixel as Word)).collect(),
        }
    }
}

struct Wavefront {
    /// Each pixel's [`Pending`].
    paths: Vec<[Row; ROWS]>,
    queue: Vec<Waiting>,
}

impl Wavefront {
    /// Keeps a packet's paths, and queues those that go on.
    #[kernel]
    fn store<F: Packet>(&mut self, packet: &[Waiting], is_busy: Mask<F>, pending: Pending<F>) {
        let columns = to_columns::<F, _, { 4 * ROWS }>(pending);
        let triangles = F::to_array(pending.1.id);
        for (lane, waiting) in packet.iter().take(F::LANES).enumerate() {
            let words = self.paths[waiting.pixel() as usize].as_flattened_mut();
            words.iter_mut().zip(&columns).for_each(|(word, column)| *word = column[lane]);
            if F::lanes_of(is_busy) >> lane & 1 == 1 {
                self.queue.push(Waiting::new(triangles[lane], waiting.pixel()));
            }
        }
    }
}

/// A triangle and a pixel's index in its tile, in one number that sorts quickly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Waiting(i64);

impl Waiting {
    fn new(triangle: Word, pixel: Word) -> Self {
        Self(i64::from(triangle) << 32 | i64::from(pixel))
    }

    fn pixel(self) -> Word {
        self.0 as Word
    }
}
