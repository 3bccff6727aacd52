//! Passes that run one traced invocation each: unit tests, and what a probe replays.

use lanes::number::Value;
use lanes::prelude::*;
use scene::Scene;
use scene::shaders::Linked;
use shader::{Call, Function, Invocation, Lanes, ShaderError, Subject};
use shared_math::records::Header;

use crate::builder::FrameBuilder;
use crate::pass::{Pass, PassKind};
use crate::plan::{Adjustments, Plan};
use crate::{Frame, user_code};

impl Frame {
    /// One that draws nothing, and runs these unit tests of a scene's shaders in order.
    pub fn of_tests(scene: &Scene, tests: &[(Function, &Linked)]) -> Result<Self, ShaderError> {
        let scene_values = Plan::new(scene, Adjustments::default()).scene_values();
        let mut builder = FrameBuilder::default();
        builder.push(Header::<f32>::zeroed());
        let blocks = Vec::from_iter(
            tests
                .chunk_by(|a, b| std::ptr::eq(a.1, b.1))
                .flat_map(|same| std::iter::repeat_n(builder.block(&same[0].1.block, &scene_values), same.len())),
        );
        let mut frame = Self {
            size: [1; 2],
            is_exact: scene.settings.image.exact_arithmetic,
            records: builder.records,
            rows: builder.rows.entries,
            texels: builder.texels.entries,
            ..Self::default()
        };
        for ((test, linked), block) in tests.iter().zip(blocks) {
            let invocation = Invocation::new(block, Lanes::of(Mask::from(true)), Subject::Nothing, Value::zeroed());
            frame.insert_call(frame.passes.len(), Call { program: linked.compile_test(test)?, invocation });
        }
        Ok(frame)
    }

    /// Runs each traced call again, right after the pass with its index, while all that it read is still there.
    pub fn replay(&mut self, calls: &[(usize, Call)]) {
        calls.iter().rev().for_each(|(pass, call)| self.insert_call(pass + 1, call.clone()));
    }

    fn insert_call(&mut self, place: usize, call: Call) {
        let reads = place.checked_sub(1).map(|before| self.passes[before].reads.clone()).unwrap_or_default();
        let mut features = Default::default();
        let inputs =
            call.invocation.parameters.each_ref().map(|words| Vec::from_iter(words.iter().map(|word| word.get())));
        let is_odd = call.invocation.lanes.is_odd.map(Mask::get);
        user_code::include(&mut features, (&call.program, inputs, is_odd, call.invocation.block.get()), false);
        let kind = PassKind::Call(self.code.calls.len());
        self.code.calls.push(call);
        self.passes.insert(place, Pass { name: "calls", probe_name: None, features, reads, kind });
    }
}
