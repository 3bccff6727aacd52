//! A `[[pass]]` table, once it is compiled.

use std::sync::Arc;

use assets::error::{Fault, invalid};
use lanes::number::Row;
use shader::Scalar;
use shared_math::render_pass::pipeline::{Format, Pipeline};

use super::block::FrameTexture;
use super::geometry::Geometry;
use super::linked::Linked;
use crate::settings::{Target, listing};

#[derive(Clone, Debug)]
pub struct ScenePass {
    /// What later passes call it.
    pub name: Option<String>,
    pub linked: Arc<Linked>,
    pub pipeline: Arc<Pipeline>,
    pub geometry: Geometry,
    pub size: [u32; 2],
    /// For each colour target, and then for any depth target.
    pub starts: Vec<Start>,
    /// Whether front faces are left out, and whether back faces are. Without it, each material decides.
    pub culls: Option<[bool; 2]>,
    pub is_front_clockwise: bool,
}

/// What a target holds before its pass draws.
#[derive(Clone, Copy, Debug)]
pub enum Start {
    Clear(Row),
    Over(FrameTexture),
}

/// The index of the pass that has this name.
pub(super) fn named_pass(earlier: &[ScenePass], name: &str) -> Result<usize, Fault> {
    earlier.iter().position(|pass| pass.name.as_deref() == Some(name)).ok_or_else(|| {
        let names = listing(earlier.iter().filter_map(|pass| pass.name.clone()));
        invalid!("no earlier pass is named \"{name}\"; the choices are: {names}")
    })
}

pub(super) fn scalar_of(format: Format) -> Scalar {
    match format {
        Format::Rgba32Uint => Scalar::U32,
        Format::Rgba32Sint => Scalar::I32,
        _ => Scalar::F32,
    }
}

impl ScenePass {
    /// The type of the numbers in one of its targets.
    pub(super) fn scalar_of(&self, target: Target) -> Result<Scalar, Fault> {
        let Pipeline { targets, depth, .. } = &*self.pipeline;
        match target {
            Target::Depth => depth.map(|_| Scalar::F32).ok_or_else(|| invalid!("that pass has no `depth`")),
            Target::Color(index) => targets
                .get(index)
                .map(|target| scalar_of(target.format))
                .ok_or_else(|| invalid!("that pass has {} colour targets, counted from 0", targets.len())),
        }
    }

    /// The textures that the frame must draw for it.
    pub fn drawn(&self) -> impl Iterator<Item = FrameTexture> {
        let loaded =
            self.starts.iter().filter_map(|start| if let Start::Over(drawn) = start { Some(*drawn) } else { None });
        self.linked.block.drawn().chain(loaded)
    }
}
