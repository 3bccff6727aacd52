//! Listing the users' code that a frame runs. Kernels refer to it by index, and are specialised for its hash.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use shared_math::bindings::Features;
use shared_math::custom::{MaterialCode, Program};
use shared_math::render_pass::pipeline::Pipeline;

use crate::builder::FrameBuilder;

/// Makes features stand for one more piece of code.
pub fn include(features: &mut Features, code: impl Hash, is_wgsl: bool) {
    let known = &mut features.user_code;
    known.hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((known.hash, code));
    known.has_wgsl |= is_wgsl;
}

impl FrameBuilder {
    pub fn material_index(&mut self, code: &MaterialCode) -> usize {
        self.code.materials.iter().position(|known| known.is(code)).unwrap_or_else(|| {
            include(&mut self.features, code, matches!(code, MaterialCode::Wgsl(_)));
            self.code.materials.push(code.clone());
            self.code.materials.len() - 1
        })
    }

    pub fn effect_index(&mut self, program: &Arc<Program>) -> usize {
        include(&mut self.features, program.id, false);
        self.code.effects.push(program.clone());
        self.code.effects.len() - 1
    }

    pub fn pipeline_index(&mut self, pipeline: &Arc<Pipeline>) -> usize {
        include(&mut self.features, pipeline, true);
        self.code.pipelines.push(pipeline.clone());
        self.code.pipelines.len() - 1
    }
}
