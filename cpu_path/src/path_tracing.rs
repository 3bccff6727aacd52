//! Tracing paths, with one pixel in each lane.

use lanes::number::{MAX_LANES, Packet, Task};
use lanes::prelude::*;
use rayon::prelude::*;
use shared_math::path_tracing::Tracer;

use crate::Context;

/// A square of pixels fills the widest packet, and their rays start out alike.
const SIDE: usize = MAX_LANES.isqrt();

pub fn trace(context: Context, output: &mut [[f32; 4]]) {
    let width = context.frame.size[0] as usize;
    output.par_chunks_mut(SIDE * width).enumerate().with_max_len(1).for_each(|(strip, lines)| {
        let block = |left| context.simd.run(Block { context, corner: [left, SIDE * strip] });
        let blocks: Vec<_> = (0..width).into_par_iter().step_by(SIDE).map(block).collect();
        for (y, line) in lines.chunks_mut(width).enumerate() {
            line.iter_mut().enumerate().for_each(|(x, sum)| *sum = blocks[x / SIDE][y * SIDE + x % SIDE]);
        }
    });
}

struct Block<'a, 'b> {
    context: Context<'a, 'b>,
    corner: [usize; 2],
}

impl Task for Block<'_, '_> {
    type Output = [[f32; 4]; MAX_LANES];

    #[kernel]
    fn run<F: Packet>(self) -> Self::Output {
        let tracer = Tracer::<F>::new(self.context.bindings);
        let [width, height] = self.context.frame.size.map(u32::cast_signed);
        let mut sums = [[0.0; 4]; MAX_LANES];
        for (packet, sums) in sums.chunks_mut(F::LANES).enumerate() {
            let index = F::lane_indices() + (packet * F::LANES) as i32;
            let x = (index & (SIDE as i32 - 1)) + self.corner[0] as i32;
            let y = (index >> SIDE.ilog2()) + self.corner[1] as i32;
            let is_inside = x.less(width) & y.less(height);
            // An endless loop in a user's shader has lost the frame, and would be met at every step.
            let is_going = || Mask::from(self.context.interpreter.endless_loop().is_none());
            let path = repeat_while(
                tracer.start([x, y]),
                |path| is_inside & tracer.is_busy(path) & is_going(),
                |path, active| tracer.step(active, [x, y], path),
            );
            F::store_rows(path.sum.to_array(), sums);
        }
        sums
    }
}
