//! The invocations of a user's pipeline that lead to one pixel.

use frame::{PipelinePass, int};
use lanes::prelude::*;
use shader::Call;
use shared_math::records::Rect;
use shared_math::render_pass::RenderPass;
use shared_math::render_pass::fragment::Primitive;
use shared_math::render_pass::merge::{Stored, initial};
use shared_math::render_pass::setup::TriangleRun;
use shared_math::render_pass::vertex::vertex_invocation;

use crate::Context;
use crate::pipeline::triangles_in;

/// The fragments of a pixel that are shown: its last ones.
const MOST_FRAGMENTS: usize = 8;

/// For each fragment that passes the early depth test, the calls for its three vertices and then its own.
pub fn calls_at(context: Context, pass: &PipelinePass, pixel: [u32; 2]) -> Vec<Call> {
    let records = &context.bindings.records;
    let pipeline = &context.frame.code.pipelines[pass.pipeline];
    let record: RenderPass<f32> = records.get::<f32, _>(pass.record);
    let pixel = pixel.map(|at| int(at as usize));
    let [x, y] = pixel;
    let mut stored =
        Vec::from_iter((0..pipeline.attachments()).map(|target| initial(records, pass.record, target, pixel)));
    let mut fragments = Vec::new();
    for row in triangles_in(context, pass, Rect { left: x, top: y, right: x, bottom: y }) {
        let primitive = Primitive::<f32>::new(records, record, row);
        let (is_covered, depth) = primitive.rasterize(pixel);
        let active = is_covered & pipeline.passes_early_test(&Pixel(&mut stored), depth);
        if active.get() {
            let mut invocation = primitive.invocation(&pipeline.fragment, active, pixel);
            context.bindings.materials.driver.call(&pipeline.fragment.program, &mut invocation);
            pipeline.merge(&mut Pixel(&mut stored), active, depth, |output| invocation.output(output));
            fragments
                .push((primitive.triangle.vertices, Call { program: pipeline.fragment.program.clone(), invocation }));
        }
    }
    let shown = fragments.split_off(fragments.len().saturating_sub(MOST_FRAGMENTS)).into_iter();
    shown
        .flat_map(|(rows, own)| rows.into_iter().filter_map(move |row| vertex_call(context, pass, row)).chain([own]))
        .collect()
}

/// The call that has shaded the vertex at a row, if the pipeline has a vertex shader.
fn vertex_call(context: Context, pass: &PipelinePass, row: Int<f32>) -> Option<Call> {
    let records = &context.bindings.records;
    let pipeline = &context.frame.code.pipelines[pass.pipeline];
    let stage = pipeline.vertex.as_ref()?;
    let index = row.get() / pipeline.vertex_rows() as i32;
    let firsts =
        pass.draws.iter().map(|draw| (draw, records.get::<f32, TriangleRun<f32>>(draw.triangles).first_vertex.get()));
    let (draw, first) = firsts.take_while(|&(_, first)| first <= index).last()?;
    let invocation =
        vertex_invocation(records, stage, records.get::<f32, _>(draw.vertices), true.into(), (index - first).into());
    Some(Call { program: stage.program.clone(), invocation })
}

/// The words of each target.
struct Pixel<'a>(&'a mut [[Int<f32>; 4]]);

impl Stored<f32> for Pixel<'_> {
    fn get(&self, attachment: usize) -> [Int<f32>; 4] {
        self.0[attachment]
    }

    fn set(&mut self, attachment: usize, mask: Mask<f32>, words: [Int<f32>; 4]) {
        self.0[attachment] = mask.select(words, self.0[attachment]);
    }
}
