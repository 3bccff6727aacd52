//! Joining a shader to what its scene binds.

use std::collections::BTreeMap;
use std::sync::Arc;

use assets::error::{Fault, invalid};
use assets::id::AssetId;
use assets::limits;
use shader::binding::Bound;
use shader::{Function, Global, GlobalKind, Linkage, Shader};
use shared_math::custom::EFFECT_TEXTURES;

use super::block::{Block, FrameTexture, TextureSource};
use super::linked::Linked;
use super::pass::ScenePass;
use crate::library::{Content, Library, Request};
use crate::settings::{
    Binding, BoundGlobal, NamedPart, Owner, Problem, SceneTexture, Settings, ShaderSettings, is_shader, listing,
};
use crate::shader_files::ShaderFiles;

/// What a shader is for, which decides what it may bind.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// With the passes before it.
    Pass {
        earlier: &'a [ScenePass],
        draws_objects: bool,
    },
    Material,
    Effect,
}

#[derive(Clone, Copy)]
pub struct Linker<'a> {
    pub library: &'a Library,
    pub id: &'a AssetId,
    pub settings: &'a Settings,
}

impl Linker<'_> {
    /// A shader with nothing bound so far.
    pub(super) fn open(&self, settings: &ShaderSettings, has_library: bool) -> Result<Linked, Problem> {
        let request = Request::Shader(ShaderFiles {
            scene: self.id.clone(),
            paths: settings.files.clone(),
            features: settings.features.clone(),
            packages: settings.packages.clone(),
            has_library,
        });
        let asset = self.library.get(&request).map_err(|error| {
            // An error with a column says where it is without the scene's help.
            Problem(settings.line.filter(|_| error.column.is_none()), error.into())
        })?;
        let Content::Shader(shader) = &asset.content else { unreachable!("a request for a shader gives one") };
        Ok(Linked {
            shader: shader.clone(),
            block: Arc::default(),
            inputs: asset.inputs.clone(),
            warnings: likely_slips(shader, settings),
            linkage: Linkage { constants: settings.constants(shader)?, ..Linkage::default() },
            owners: BTreeMap::new(),
            drawn: Vec::new(),
        })
    }

    /// Binds all that is given. That must include whatever the `functions` use.
    pub(super) fn link(
        &self,
        mut linked: Linked,
        settings: &ShaderSettings,
        functions: &[Function],
        purpose: Purpose,
    ) -> Result<Linked, Problem> {
        let shader = linked.shader.clone();
        let globals = Vec::from_iter(shader.globals());
        let is_used = |global: &Global| functions.iter().any(|function| shader.uses(function, global));
        let listed = declarations(&globals, is_used);
        let mut given = settings.bindings(&globals, &listed)?;
        let mut block = Block::default();
        let unbound =
            Vec::from_iter(globals.iter().filter(|global| given.iter().all(|it| it.global.index != global.index)));
        for global in unbound.into_iter().filter(|global| is_used(global)) {
            global.kind.clone()?;
            let key = settings.key_of(global);
            if let (Purpose::Effect, Some(drawn)) = (purpose, effect_input(global)) {
                linked.bind_texture(global, TextureSource::Drawn(drawn), &mut block);
            } else if let Some(named) = is_shader(self.id).then(|| BoundGlobal::by_name(global, key.clone())).flatten()
            {
                given.push(named);
            } else {
                let advice =
                    if is_shader(self.id) { "; `diptych info` on it prints the scene file that it needs" } else { "" };
                return Err(Problem(
                    settings.line,
                    invalid!("`{key}` must be given; the shader declares {listed}{advice}"),
                ));
            }
        }
        for BoundGlobal { global, binding, key, line } in given {
            self.bind(&mut linked, &global, binding, purpose, &mut block)
                .map_err(|fault| Problem(line.or(settings.line), fault.within(format_args!("`{key}`"))))?;
        }
        Ok(Linked { block: block.into(), ..linked })
    }

    fn bind(
        &self,
        linked: &mut Linked,
        global: &Global,
        binding: Binding,
        purpose: Purpose,
        block: &mut Block,
    ) -> Result<(), Fault> {
        let mut owners = Vec::new();
        match (binding, &global.kind) {
            (Binding::Sampler(sampler), _) => _ = linked.linkage.bound.insert(global.index, Bound::Sampler(sampler)),
            (Binding::Buffer(content), _) => {
                let row = block.rows.len();
                let bytes = size_of_val(&content.words[..]);
                limits::check(block.bytes() + bytes, limits::BINDING_BYTES, "bytes of buffers")?;
                block.rows.resize(row + content.words.len().div_ceil(4), [0; 4]);
                block.rows[row..].as_flattened_mut()[..content.words.len()].copy_from_slice(&content.words);
                owners.extend(content.named.iter().map(|part| part.value.owner()));
                block
                    .named
                    .extend(content.named.into_iter().map(|part| NamedPart { word: part.word + 4 * row, ..part }));
                linked.linkage.bound.insert(global.index, Bound::Buffer { row: row as u32, bytes: bytes as u32 });
            }
            (Binding::Texture(settings), Ok(GlobalKind::Texture(ty))) => {
                let source = self.texture(settings, *ty, purpose, linked)?;
                owners.extend(matches!(source, TextureSource::Map(_)).then_some(Owner::Material));
                linked.bind_texture(global, source, block);
            }
            (Binding::Texture(_), _) => unreachable!("only a texture is read as one"),
        }
        owners.iter().try_for_each(|&owner| purpose.admit(owner))?;
        linked.owners.insert(global.index, owners);
        Ok(())
    }
}

impl Purpose<'_> {
    fn admit(self, owner: Owner) -> Result<(), Fault> {
        match (self, owner) {
            (Self::Pass { draws_objects: false, .. } | Self::Effect, Owner::Material) => {
                Err(invalid!("only a material, or a pass that draws the scene's objects, has a material's values"))
            }
            (Self::Material | Self::Effect, Owner::Instance) => Err(invalid!("only a pass has a model matrix")),
            _ => Ok(()),
        }
    }
}

/// What is valid, but does nothing.
fn likely_slips(shader: &Shader, settings: &ShaderSettings) -> Vec<String> {
    let flags = settings.features.keys().filter(|flag| !shader.source().mentions(flag));
    let flags = flags.map(|flag| format!("{}: no file of this shader has the feature `{flag}`", settings.files[0]));
    let is_near_miss =
        |signature: String| signature == "()" || (signature.starts_with("() ->") && signature.ends_with("<bool>"));
    let tests = shader
        .functions()
        .filter(|function| function.name.starts_with("test_") && is_near_miss(shader.signature(function)));
    let tests = tests
        .map(|Function { name, location, .. }| format!("{location}: `{name}` is not run: a test returns one `bool`"));
    flags.chain(tests).collect()
}

/// What one of the library's textures holds. An effect may have pasted the library in, or have hidden its names.
fn effect_input(global: &Global) -> Option<FrameTexture> {
    let inputs = [FrameTexture::Previous, FrameTexture::Original, FrameTexture::Scene(SceneTexture::Normal)];
    let index = EFFECT_TEXTURES.iter().position(|&name| name == global.name.trim_start_matches("diptych_"))?;
    global.kind.as_ref().is_ok_and(|kind| kind.to_string() == "texture_2d<f32>").then_some(inputs[index])
}

/// The user's own variables and those that are used, with their types.
fn declarations(globals: &[Global], is_used: impl Fn(&Global) -> bool) -> String {
    let is_own = |global: &Global| global.location.file != crate::shader_files::LIBRARY_FILE;
    let shown = globals.iter().filter(|global| is_own(global) || (is_used(global) && effect_input(global).is_none()));
    let spell =
        |global: &Global| global.kind.as_ref().map_or(global.name.clone(), |kind| format!("{}: {kind}", global.name));
    listing(shown.map(spell))
}
