//! The fragment stage of a user's pipeline.
//!
//! One thread owns a strip of lines, and meets its triangles in draw order. Packets with any fragment wait in a queue
//! until they fill a batch of the interpreter, so that small triangles fill one as well as large ones do.

use frame::{PipelinePass, int};
use lanes::number::{Packet, Row, Task, Word};
use lanes::prelude::*;
use rayon::prelude::*;
use shader::{BATCH, Lanes, Machine, Width};
use shared_math::records::{RecordRow, Rect};
use shared_math::render_pass::RenderPass;
use shared_math::render_pass::fragment::{Primitive, lanes_of};
use shared_math::render_pass::groups::for_each_triangle;
use shared_math::render_pass::merge::{Stored, initial};
use shared_math::render_pass::pipeline::Pipeline;

use crate::Context;

/// Pixels along the side of a block. A block is one batch, whose lanes run along its lines.
const SIDE: usize = BATCH.isqrt();

/// Each channel of one target in one block.
type Block = [[Word; BATCH]; 4];

pub fn draw(context: Context, pass: &PipelinePass, targets: &mut [Vec<Word>]) {
    let [width, height] = pass.size.map(|side| side as usize);
    let mut strips = Vec::from_iter((0..height.div_ceil(SIDE)).map(|_| Vec::new()));
    for target in &mut targets[..pass.outputs.len()] {
        let lines = bytemuck::cast_slice_mut::<_, Row>(target).chunks_mut(SIDE * width);
        strips.iter_mut().zip(lines).for_each(|(strip, lines)| strip.push(lines));
    }
    strips.into_par_iter().enumerate().with_max_len(1).for_each(|(index, lines)| {
        let top = index * SIDE;
        let bottom = int((top + SIDE).min(height) - 1);
        let pixels = Rect { left: int(0), top: int(top), right: int(width - 1), bottom };
        let triangles = triangles_in(context, pass, pixels);
        context.simd.run(DrawStrip { context, pass, top, triangles, lines });
    });
}

/// The rows of the triangles that may touch some pixels, in draw order.
pub fn triangles_in(context: Context, pass: &PipelinePass, pixels: Rect<f32>) -> Vec<RecordRow> {
    let record: RenderPass<f32> = context.bindings.records.get::<f32, _>(pass.record);
    let mut rows = Vec::new();
    for_each_triangle(&context.bindings.records, record, [int(0), record.top_groups()], pixels, |row| rows.push(row));
    rows
}

struct DrawStrip<'a, 'b, 'c> {
    context: Context<'a, 'b>,
    pass: &'a PipelinePass,
    top: usize,
    triangles: Vec<RecordRow>,
    /// Its lines of each target.
    lines: Vec<&'c mut [Row]>,
}

/// One packet of a strip: the index of its block, and its first lane there.
#[derive(Clone, Copy)]
struct Spot {
    block: usize,
    lane: usize,
}

/// A packet that waits for the shader.
#[derive(Clone, Copy)]
struct Fragments<F: Packet> {
    triangle: RecordRow,
    spot: Spot,
    active: Mask<F>,
    depth: F,
}

struct Strip<'a, 'b, F: Packet> {
    context: Context<'a, 'b>,
    pipeline: &'a Pipeline,
    record: RenderPass<f32>,
    top: usize,
    /// For each block, each target.
    blocks: Vec<Block>,
    queue: Vec<Fragments<F>>,
    /// The row of the bindings of all that is queued.
    bindings: Word,
}

impl Task for DrawStrip<'_, '_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(mut self) {
        let Self { context, pass, top, .. } = self;
        let pipeline = &*context.frame.code.pipelines[pass.pipeline];
        let width = pass.size[0] as usize;
        let mut strip = Strip::<F> {
            context,
            pipeline,
            record: context.bindings.records.get::<f32, _>(pass.record),
            top,
            blocks: vec![[[0; BATCH]; 4]; width.div_ceil(SIDE) * pipeline.attachments()],
            queue: Vec::with_capacity(BATCH),
            bindings: 0,
        };
        strip.clear(pass.record);
        let machine = &mut *context.interpreter.machine(&pipeline.fragment.program, F::level(), Width::Batch);
        for &row in &self.triangles {
            frame::checkpoint();
            strip.rasterize(row, machine);
        }
        strip.shade(machine);
        for (target, lines) in self.lines.iter_mut().enumerate() {
            for (y, line) in lines.chunks_mut(width).enumerate() {
                for (pixels, block) in line.chunks_mut(SIDE).zip(strip.blocks.chunks(pipeline.attachments())) {
                    for (x, pixel) in pixels.iter_mut().enumerate() {
                        *pixel = each(|channel| block[target][channel][y * SIDE + x]);
                    }
                }
            }
        }
    }
}

impl<F: Packet> Strip<'_, '_, F> {
    #[kernel]
    fn pixel(&self, Spot { block, lane }: Spot) -> [Int<F>; 2] {
        let lanes = F::lane_indices() + lane as i32;
        [(lanes & (SIDE as i32 - 1)) + (block * SIDE) as i32, (lanes >> SIDE.ilog2()) + self.top as i32]
    }

    #[kernel]
    fn stored(&mut self, Spot { block, lane }: Spot) -> StoredPacket<'_> {
        let count = self.pipeline.attachments();
        StoredPacket { targets: &mut self.blocks[block * count..][..count], lane }
    }

    #[kernel]
    fn clear(&mut self, record: RecordRow) {
        let [width, height] = self.record.size;
        for block in 0..(width.get() as usize).div_ceil(SIDE) {
            for lane in (0..BATCH).step_by(F::LANES) {
                let spot = Spot { block, lane };
                let [x, y] = self.pixel(spot);
                let pixel = [x.at_most(width.get() - 1), y.at_most(height.get() - 1)];
                for target in 0..self.pipeline.attachments() {
                    let words = initial::<F>(&self.context.bindings.records, record, target, pixel);
                    self.stored(spot).set(target, Mask::from(true), words);
                }
            }
        }
    }

    /// Queues the fragments of the triangle at `row`.
    #[kernel]
    fn rasterize(&mut self, row: RecordRow, machine: &mut Machine) {
        let primitive = Primitive::<F>::new(&self.context.bindings.records, self.record, row);
        if primitive.triangle.block.get() != self.bindings {
            out_of_line(|| self.shade(machine));
            self.bindings = primitive.triangle.block.get();
        }
        let Rect { left, top, right, bottom } = primitive.triangle.bounds;
        let first_lane = (top.get() as usize).saturating_sub(self.top) * SIDE / F::LANES * F::LANES;
        let lanes = first_lane..((bottom.get() as usize + 1 - self.top) * SIDE).min(BATCH);
        for block in left.get() as usize / SIDE..=right.get() as usize / SIDE {
            for lane in lanes.clone().step_by(F::LANES) {
                let spot = Spot { block, lane };
                let [x, y] = self.pixel(spot);
                let (is_covered, depth) = primitive.rasterize([x, y]);
                let is_inside = x.less_eq(right.get()) & y.less_eq(bottom.get());
                let active = is_covered & is_inside & self.pipeline.passes_early_test(&self.stored(spot), depth);
                if F::any(active) {
                    self.queue.push(Fragments { triangle: row, spot, active, depth });
                }
                if self.queue.len() == BATCH / F::LANES {
                    out_of_line(|| self.shade(machine));
                }
            }
        }
    }

    /// Empties the queue.
    #[kernel]
    fn shade(&mut self, machine: &mut Machine) {
        let Context { bindings, interpreter, .. } = self.context;
        let stage = &self.pipeline.fragment;
        if self.queue.is_empty() || interpreter.endless_loop().is_some() {
            return self.queue.clear();
        }
        for place in 0..BATCH / F::LANES {
            let Some(&Fragments { triangle, spot, active, .. }) = self.queue.get(place) else {
                machine.feed(place * F::LANES, Lanes::<F>::of(false.into()), |_| (), |(), _| 0.into());
                continue;
            };
            let primitive = Primitive::<F>::new(&bindings.records, self.record, triangle);
            let pixel = self.pixel(spot);
            machine.feed(
                place * F::LANES,
                lanes_of(active, pixel),
                |neighbour| primitive.point(pixel, neighbour),
                |&point, index| primitive.word(point, stage.inputs[index]),
            );
        }
        machine.run(&interpreter.resources, self.bindings);
        for place in 0..self.queue.len() {
            let Fragments { triangle, spot, active, depth } = self.queue[place];
            let first = place * F::LANES;
            let pixel = self.pixel(spot);
            interpreter.inspect(
                &stage.program,
                active,
                |output| machine.output::<F>(first, output),
                || {
                    out_of_line(|| {
                        Primitive::<F>::new(&bindings.records, self.record, triangle).invocation(stage, active, pixel)
                    })
                },
            );
            self.pipeline.merge(&mut self.stored(spot), active, depth, |output| machine.output::<F>(first, output));
        }
        self.queue.clear();
    }
}

struct StoredPacket<'a> {
    targets: &'a mut [Block],
    lane: usize,
}

impl<F: Packet> Stored<F> for StoredPacket<'_> {
    #[kernel]
    fn get(&self, attachment: usize) -> [Int<F>; 4] {
        each(|channel| F::load_ints(&self.targets[attachment][channel][self.lane..]))
    }

    #[kernel]
    fn set(&mut self, attachment: usize, mask: Mask<F>, words: [Int<F>; 4]) {
        for (channel, word) in self.targets[attachment].iter_mut().zip(words) {
            F::store_ints(mask.select(word, F::load_ints(&channel[self.lane..])), &mut channel[self.lane..]);
        }
    }
}
