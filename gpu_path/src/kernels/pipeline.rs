//! One pixel of a user's pipeline. It meets its triangles in draw order, so blending needs no atomics.

use lanes::number::Backend;
use lanes::prelude::*;
use lanes::wgsl::Binding;
use lanes::wgsl::statements::Variable;
use shared_math::records::Rect;
use shared_math::render_pass::RenderPass;
use shared_math::render_pass::fragment::Primitive;
use shared_math::render_pass::groups::for_each_triangle;
use shared_math::render_pass::merge::{Stored, initial};
use shared_math::render_pass::pipeline::Pipeline;

use super::{Bindings, F, only_if, params, store};

/// Some whole lines of the targets, and some of the triangles. The output has those lines of each target in turn.
#[derive(Clone, Copy, Value)]
pub struct PipelineChunk<F: Real> {
    pub record: Int<F>,
    pub top: Int<F>,
    pub lines: Int<F>,
    /// The first group of the top level, and how many. The output holds what earlier groups have drawn.
    pub groups: [Int<F>; 2],
}

/// Each channel of each target.
struct Targets(Vec<[Variable; 4]>);

impl Stored<F> for Targets {
    fn get(&self, attachment: usize) -> [Int<F>; 4] {
        self.0[attachment].map(|channel| channel.get(0.into()))
    }

    fn set(&mut self, attachment: usize, mask: Mask<F>, words: [Int<F>; 4]) {
        only_if(mask, || self.0[attachment].iter().zip(words).for_each(|(channel, word)| channel.set(0.into(), word)));
    }
}

#[kernel(named)]
pub fn run_pixel(bindings: &Bindings, pipeline: &Pipeline, column: Int<F>, line: Int<F>) {
    let chunk: PipelineChunk<F> = params();
    let records = &bindings.records;
    let pass: RenderPass<F> = records.get::<F, _>(chunk.record);
    let pixel = [column, chunk.top + line];
    let first_word = |target: usize| ((chunk.lines * target as i32 + line) * pass.size[0] + column) * 4;
    only_if(column.less(pass.size[0]) & line.less(chunk.lines), || {
        let mut targets = Targets(Vec::from_iter((0..pipeline.attachments()).map(|_| [1; 4].map(Variable::new))));
        for target in 0..pipeline.attachments() {
            let so_far = || each(|channel| F::load(Binding::named("output"), first_word(target) + channel as i32));
            let words = either(chunk.groups[0].equals(0), || initial(records, chunk.record, target, pixel), so_far);
            targets.set(target, true.into(), words);
        }
        let own = Rect { left: column, top: pixel[1], right: column, bottom: pixel[1] };
        for_each_triangle(records, pass, chunk.groups, own, |row| {
            draw_fragment(bindings, pipeline, &Primitive::new(records, pass, row), pixel, &mut targets);
        });
        (0..pipeline.attachments()).for_each(|target| store("output", first_word(target), targets.get(target)));
    });
}

fn draw_fragment(
    bindings: &Bindings,
    pipeline: &Pipeline,
    primitive: &Primitive<F>,
    pixel: [Int<F>; 2],
    targets: &mut Targets,
) {
    let (is_covered, depth) = primitive.rasterize(pixel);
    only_if(is_covered & pipeline.passes_early_test(targets, depth), || {
        let mut invocation = primitive.invocation(&pipeline.fragment, true.into(), pixel);
        bindings.materials.driver.call(&pipeline.fragment.program, &mut invocation);
        pipeline.merge(targets, true.into(), depth, |output| invocation.output(output));
    });
}
