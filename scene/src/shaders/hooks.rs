//! The code of materials and effects, which runs inside the PBR frame.

use std::sync::Arc;

use assets::error::invalid;
use shader::{Function, Neighbours, ShaderError, Stage};
use shared_math::custom::{Hook, MaterialCode, MaterialShader, Program};
use shared_math::render_pass::pipeline::{Blend, ColorTarget, Format, FragmentStage, FragmentWord, Pipeline};
use strum::VariantArray;

use super::block::{Block, FrameTexture};
use super::link::{Linker, Purpose};
use super::linked::Linked;
use crate::settings::{ConfiguredProgram, EffectCode, Owner, Problem, SceneTexture, ShaderSettings, UserEffect};

/// What each pass of an effect takes and gives.
pub(super) const EFFECT_SIGNATURE: &str = "(vec2<i32>) -> vec4<f32>";

/// A material's own code, with its parameters.
#[derive(Clone, Debug)]
pub struct MaterialProgram {
    pub code: MaterialCode,
    pub block: Arc<Block>,
    /// If the code is WGSL.
    pub linked: Option<Arc<Linked>>,
}

#[derive(Clone, Debug)]
pub struct Effect {
    pub name: String,
    pub is_after_tonemap: bool,
    pub block: Arc<Block>,
    pub passes: EffectPasses,
}

#[derive(Clone, Debug)]
pub enum EffectPasses {
    Rust(Arc<Program>),
    Wgsl(Arc<Linked>, Vec<Arc<Pipeline>>),
}

impl From<ConfiguredProgram> for MaterialProgram {
    fn from(ConfiguredProgram { program, record }: ConfiguredProgram) -> Self {
        Self { code: MaterialCode::Rust(program), block: Block::of_rows(record).into(), linked: None }
    }
}

impl MaterialProgram {
    /// Whether its vertices may move with the time.
    pub fn is_animated(&self) -> bool {
        self.code.shader(Hook::Displace).is_some() && self.block.depends_on(Owner::Clock)
    }
}

impl Effect {
    /// The textures that the frame must draw for it.
    pub fn drawn(&self) -> impl Iterator<Item = FrameTexture> {
        let reads_geometry = matches!(&self.passes, EffectPasses::Rust(program) if program.reads_geometry);
        self.block.drawn().chain(reads_geometry.then_some(FrameTexture::Scene(SceneTexture::Normal)))
    }
}

/// The function of this name, if the shader has one. It must have this signature, whose numbers are so many.
fn hook(linked: &Linked, name: &str, signature: &str, words: [usize; 2]) -> Result<Option<Function>, ShaderError> {
    let shader = &linked.shader;
    let Some(function) = shader.functions().find(|function| function.name == name) else { return Ok(None) };
    let own = shader.signature(&function);
    let message = match () {
        () if function.stage != Stage::Plain => format!("`{name}` must be a plain function, not an entry point"),
        () if own != signature => format!("`{name}` must be `{signature}`, not `{own}`"),
        () if shader.word_counts(&function) != words => {
            format!("`{name}` must take Diptych's structs, not ones of their names")
        }
        () => return Ok(Some(function)),
    };
    Err(ShaderError { location: function.location, message })
}

impl Linker<'_> {
    pub fn material(&self, settings: &ShaderSettings) -> Result<MaterialProgram, Problem> {
        let opened = self.open(settings, true)?;
        let mut defined = Vec::new();
        for &which in Hook::VARIANTS {
            defined.extend(
                hook(&opened, which.into(), which.signature(), which.word_counts())?.map(|found| (which, found)),
            );
        }
        if defined.is_empty() {
            let hooks =
                Vec::from_iter(Hook::VARIANTS.iter().map(|&it| format!("`fn {}{}`", <&str>::from(it), it.signature())));
            return Err(Problem(
                settings.line,
                invalid!("{} defines none of {}", settings.files.join(", "), hooks.join(", ")),
            ));
        }
        let functions = Vec::from_iter(defined.iter().map(|(_, function)| function.clone()));
        let linked = self.link(opened, settings, &functions, Purpose::Material)?;
        let mut programs = MaterialShader::default();
        for (which, function) in defined {
            let is_displacement = which == Hook::Displace;
            let program =
                linked.compile(&function, if is_displacement { Neighbours::None } else { Neighbours::Next })?;
            let refuse = |message| Err(ShaderError { location: function.location.clone(), message }.into());
            if program.may_discard() {
                return refuse("a material cannot `discard`; lower its alpha, with `alpha_mode = \"mask\"`".into());
            }
            if let Some(global) = linked.dependency(&function, Owner::Camera).filter(|_| is_displacement) {
                return refuse(format!(
                    "`displace` cannot read `{}`: the camera is fitted to displaced vertices",
                    global.name
                ));
            }
            programs[which as usize] = Some(program);
        }
        Ok(MaterialProgram {
            code: MaterialCode::Wgsl(programs),
            block: linked.block.clone(),
            linked: Some(linked.into()),
        })
    }

    /// In the order in which they run.
    pub fn effects(&self) -> Result<Vec<Effect>, Problem> {
        let mut effects = self.settings.effects.effects(self.library.registry())?;
        effects.sort_by_key(|effect| effect.is_after_tonemap);
        effects.into_iter().map(|effect| self.effect(effect)).collect()
    }

    fn effect(&self, UserEffect { name, is_after_tonemap, code }: UserEffect) -> Result<Effect, Problem> {
        let image = &self.settings.image;
        if is_after_tonemap && image.display != Default::default() {
            return Err(Problem(None, invalid!("`effect.{name}.after_tonemap` needs an `image.display` of \"sdr\"")));
        }
        let (block, passes) = match code {
            EffectCode::Rust(ConfiguredProgram { program, record }) => {
                (Block::of_rows(record).into(), EffectPasses::Rust(program))
            }
            EffectCode::Wgsl(settings, names) => {
                let format = Format::Light { is_half: image.half_float };
                let (linked, pipelines) = self.effect_pipelines(&settings, &names, format)?;
                (linked.block.clone(), EffectPasses::Wgsl(linked.into(), pipelines))
            }
        };
        Ok(Effect { name, is_after_tonemap, block, passes })
    }

    fn effect_pipelines(
        &self,
        settings: &ShaderSettings,
        names: &[String],
        format: Format,
    ) -> Result<(Linked, Vec<Arc<Pipeline>>), Problem> {
        let opened = self.open(settings, true)?;
        let function = |name: &String| {
            let lacks = || invalid!("{} has no `fn {name}{EFFECT_SIGNATURE}`", settings.files.join(", "));
            hook(&opened, name, EFFECT_SIGNATURE, [2, 4])?.ok_or_else(|| Problem(settings.line, lacks()))
        };
        let functions: Vec<_> = names.iter().map(function).collect::<Result<_, _>>()?;
        let linked = self.link(opened, settings, &functions, Purpose::Effect)?;
        let pipeline = |function| {
            let program = linked.compile(function, Neighbours::Quad)?;
            let inputs = vec![FragmentWord::Pixel(0), FragmentWord::Pixel(1)];
            Ok(Arc::new(Pipeline {
                vertex: None,
                fragment: FragmentStage { program, inputs, depth: None, sample_mask: None },
                targets: vec![ColorTarget { format, words: 0..4 }],
                blend: Blend::Replace,
                depth: None,
            }))
        };
        let pipelines = functions.iter().map(pipeline).collect::<Result<_, ShaderError>>()?;
        Ok((linked, pipelines))
    }
}
