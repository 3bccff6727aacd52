//! A shader whose variables are bound, from which its programs are compiled.

use std::collections::BTreeMap;
use std::sync::Arc;

use assets::source::Input;
use shader::binding::{Bound, Texels, Texture};
use shader::{Function, Global, Linkage, Neighbours, Program, Shader, ShaderError};

use super::block::{Block, MOST_LEVELS, Stored, TextureSource};
use crate::settings::Owner;

/// A shader with its bindings.
#[derive(Debug)]
pub struct Linked {
    pub shader: Arc<Shader>,
    pub block: Arc<Block>,
    /// The files that it and its textures were read from.
    pub inputs: Vec<Input>,
    pub warnings: Vec<String>,
    pub(super) linkage: Linkage,
    /// By variable, whose values or textures it takes.
    pub(super) owners: BTreeMap<usize, Vec<Owner>>,
    /// The variables that are bound to what the frame draws.
    pub(super) drawn: Vec<usize>,
}

impl Linked {
    pub(super) fn bind_texture(&mut self, global: &Global, source: TextureSource, block: &mut Block) {
        let (texels, levels) = match &source {
            TextureSource::Stored(Stored { texels, levels, .. }) => (Some(*texels), levels.len()),
            TextureSource::Map(_) => (None, MOST_LEVELS),
            TextureSource::Drawn(_) => (Some(Texels::Words), 1),
        };
        let row = block.rows.len();
        self.drawn.extend(matches!(source, TextureSource::Drawn(_)).then_some(global.index));
        self.linkage
            .bound
            .insert(global.index, Bound::Texture(Texture { row: row as u32, texels, has_mips: levels > 1 }));
        block.rows.resize(row + 1 + levels, [0; 4]);
        block.textures.push((row, source));
    }

    pub(super) fn compile(&self, function: &Function, neighbours: Neighbours) -> Result<Arc<Program>, ShaderError> {
        Program::new(&self.shader, function, &Linkage { neighbours, ..self.linkage.clone() })
    }

    /// The first variable that a function uses, and that takes anything from this owner.
    pub(super) fn dependency(&self, function: &Function, owner: Owner) -> Option<Global> {
        let takes = |global: &Global| self.owners.get(&global.index).is_some_and(|owners| owners.contains(&owner));
        self.shader.globals().find(|global| takes(global) && self.shader.uses(function, global))
    }

    /// Compiles a unit test, with its trace. Nothing is drawn for it.
    pub fn compile_test(&self, test: &Function) -> Result<Arc<Program>, ShaderError> {
        let is_drawn = |global: &Global| self.drawn.contains(&global.index) && self.shader.uses(test, global);
        if let Some(global) = self.shader.globals().find(is_drawn) {
            let message = format!("a test cannot read `{}`, which the frame draws", global.name);
            return Err(ShaderError { location: test.location.clone(), message });
        }
        self.compile(test, Neighbours::None)?.traced()
    }
}
