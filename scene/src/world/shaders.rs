//! A scene's shaders as a whole.

use std::collections::HashSet;
use std::sync::Arc;

use assets::error::{Fault, SceneError, invalid};
use assets::limits;
use assets::model::Topology;
use shader::Function;

use super::Scene;
use super::contents::Instance;
use crate::settings::SceneTexture;
use crate::shaders::{Effect, EffectPasses, FrameTexture, Geometry, Linked, ScenePass};

#[doc(hidden)]
impl Scene {
    /// Each use of a shader: by materials, by effects and by passes.
    pub fn shaders(&self) -> impl Iterator<Item = &Arc<Linked>> {
        let materials =
            self.contents.objects.iter().filter_map(|(_, object)| object.body.program.as_ref()?.linked.as_ref());
        let effects = self.effects.iter().filter_map(|effect| match &effect.passes {
            EffectPasses::Wgsl(linked, _) => Some(linked),
            EffectPasses::Rust(_) => None,
        });
        materials.chain(effects).chain(self.passes.iter().map(|pass| &pass.linked)).chain(&self.only_tests)
    }

    /// Each unit test once, with the first use of its file.
    pub fn shader_tests(&self) -> Vec<(Function, &Linked)> {
        let mut files = HashSet::new();
        let mut seen = HashSet::new();
        let shaders = self.shaders().filter(|linked| files.insert(Arc::as_ptr(&linked.shader)));
        let tests = shaders.flat_map(|linked| linked.shader.tests().map(|test| (test, &**linked)));
        tests.filter(|(test, _)| seen.insert(test.location.clone())).collect()
    }

    /// The textures that the frame must draw for its effects and passes.
    pub fn drawn_textures(&self) -> impl Iterator<Item = FrameTexture> {
        self.effects.iter().flat_map(Effect::drawn).chain(self.passes.iter().flat_map(ScenePass::drawn))
    }

    /// Whether its own lit picture reaches the final one: it has no passes, or those read it.
    pub fn shows_its_picture(&self) -> bool {
        let is_lit = |drawn| matches!(drawn, FrameTexture::Scene(SceneTexture::Picture | SceneTexture::Hdr));
        self.only_tests.is_none() && (self.passes.is_empty() || self.drawn_textures().any(is_lit))
    }

    /// What a pass over the objects draws.
    pub fn pass_instances(&self) -> impl Iterator<Item = (usize, &Instance)> {
        self.contents.instances.iter().filter(|(_, instance)| {
            let primitive = &self.contents.primitives[instance.primitive];
            !instance.hidden && primitive.mesh.topology == Topology::Triangles && !primitive.is_sprites()
        })
    }

    /// Fails if it has no picture, or if its objects are too many for its passes. They may have been spawned since it
    /// was loaded.
    pub fn check_passes(&self) -> Result<(), SceneError> {
        if self.only_tests.is_some() {
            return Err(invalid!("it has only unit tests, which `diptych test` runs").in_file(&self.id));
        }
        let mut over_objects = self.passes.iter().filter(|pass| matches!(pass.geometry, Geometry::Objects));
        over_objects.try_for_each(|pass| self.check_objects(pass)).map_err(|fault| fault.in_file(&self.id))
    }

    fn check_objects(&self, pass: &ScenePass) -> Result<(), Fault> {
        let primitives = || self.pass_instances().map(|(_, instance)| &self.contents.primitives[instance.primitive]);
        let block = &pass.linked.block;
        let blocks = if block.is_per_object() { primitives().count() } else { 1 };
        limits::check(
            primitives().map(|it| it.mesh.vertex_count).sum::<usize>(),
            limits::PASS_VERTICES,
            "vertices in a pass",
        )?;
        limits::check(
            primitives().map(|it| it.triangle_count()).sum::<usize>(),
            limits::PASS_TRIANGLES,
            "triangles in a pass",
        )?;
        limits::check(blocks * block.bytes(), limits::BINDING_BYTES, "bytes of buffers")
    }

    /// Adds its shaders' files to its inputs, and their warnings to its own.
    pub(super) fn note_shaders(&mut self) {
        let shaders = Vec::from_iter(self.shaders().cloned());
        self.inputs.extend(shaders.iter().flat_map(|linked| linked.inputs.iter().cloned()));
        for warning in shaders.iter().flat_map(|linked| linked.warnings.clone()).chain(self.unread_shaders()) {
            self.warnings.extend((!self.warnings.contains(&warning)).then_some(warning));
        }
    }

    /// A warning for what its passes leave out of the picture, and so out of every test.
    fn unread_shaders(&self) -> Vec<String> {
        let is_read =
            |index| self.drawn_textures().any(|drawn| matches!(drawn, FrameTexture::Pass(pass, _) if pass == index));
        let passes = (0..self.passes.len().saturating_sub(1)).filter(|&index| !is_read(index));
        let mut unread = Vec::from_iter(passes.map(|index| format!("no later pass reads pass {index}")));
        let has_programs = self.contents.objects.iter().any(|(_, object)| object.body.program.is_some());
        let draws_objects = self.passes.iter().any(|pass| matches!(pass.geometry, Geometry::Objects));
        if ((has_programs && !draws_objects) || !self.effects.is_empty()) && !self.shows_its_picture() {
            unread.push("no pass reads the \"picture\" that its materials and effects draw".into());
        }
        unread.into_iter().map(|cause| format!("{}: {cause}, so that goes unchecked", self.id)).collect()
    }
}
