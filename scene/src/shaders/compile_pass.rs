//! Compiling the `[[pass]]` tables.

use std::sync::Arc;

use assets::error::{Fault, invalid};
use assets::limits;
use shader::binding::Compare;
use shader::{File, Function, Linkage, Neighbours, Port, Program, Scalar, Shader, ShaderError, Source, Stage};
use shared_math::render_pass::pipeline::{Blend, ColorTarget, DepthTest, Format, Pipeline};

use super::block::FrameTexture;
use super::geometry::{Geometry, VertexLists};
use super::link::{Linker, Purpose};
use super::linked::Linked;
use super::pass::{ScenePass, Start, named_pass, scalar_of};
use super::stages::{cover_outputs, entry_point, fragment_stage, located, location, vertex_stage};
use crate::settings::{Entry, PICTURE, PassSettings, Problem, SceneTexture, Target, bits, is_shader};

impl Linker<'_> {
    /// The scene's passes. If it is a bare shader that has only unit tests, that is returned in their place.
    pub fn passes(&self) -> Result<(Vec<ScenePass>, Option<Arc<Linked>>), Problem> {
        let all = &self.settings.passes;
        limits::check(all.len(), limits::PASSES, "passes").map_err(|fault| Problem(None, fault))?;
        if let Some(tests) = self.only_tests()? {
            return Ok((Vec::new(), Some(tests.into())));
        }
        let mut passes = Vec::new();
        for (index, settings) in all.iter().enumerate() {
            let opened = self.open(&settings.shader, false)?;
            let compiler = Compiler { linker: self, settings, index, earlier: &passes };
            let pass = compiler.compile(opened)?;
            if index + 1 == all.len() {
                self.check_last(&pass).map_err(|fault| compiler.problem(fault))?;
            }
            passes.push(pass);
        }
        Ok((passes, None))
    }

    /// A bare shader that draws nothing. It may be a material's or an effect's, and so need the library.
    fn only_tests(&self) -> Result<Option<Linked>, Problem> {
        let ([PassSettings { shader: settings, .. }], true) = (&self.settings.passes[..], is_shader(self.id)) else {
            return Ok(None);
        };
        let plain = self.open(settings, false);
        let needs_library = plain.is_err();
        let opened = plain.or_else(|_| self.open(settings, true))?;
        let tests = Vec::from_iter(opened.shader.tests());
        if opened.shader.functions().any(|function| function.stage == Stage::Fragment) {
            Ok(None)
        } else if !tests.is_empty() {
            self.link(opened, settings, &tests, Purpose::Pass { earlier: &[], draws_objects: false }).map(Some)
        } else if needs_library {
            Err(Problem(
                None,
                invalid!("a material or an effect needs a scene file, which `diptych info` on it prints"),
            ))
        } else {
            Ok(None)
        }
    }

    fn check_last(&self, pass: &ScenePass) -> Result<(), Fault> {
        let needs = match pass.pipeline.targets.first() {
            None => "a fragment shader with a `@location(0)`",
            Some(target) if target.format.is_integer() => "a format that is not of integers",
            Some(_) if pass.size != self.settings.image.size => "the size of `image.size`",
            Some(_) if self.settings.image.display != Default::default() => "an `image.display` of \"sdr\"",
            Some(_) => return Ok(()),
        };
        Err(invalid!("the last pass gives the picture, so it needs {needs}"))
    }
}

struct Compiler<'a, 'b> {
    linker: &'a Linker<'b>,
    settings: &'a PassSettings,
    index: usize,
    earlier: &'a [ScenePass],
}

impl Compiler<'_, '_> {
    fn problem(&self, fault: Fault) -> Problem {
        let fault = if is_shader(self.linker.id) { fault } else { fault.within(format_args!("pass {}", self.index)) };
        Problem(self.settings.shader.line, fault)
    }

    fn compile(&self, opened: Linked) -> Result<ScenePass, Problem> {
        let settings = self.settings;
        let problem = |fault| self.problem(fault);
        if settings.name.as_ref().is_some_and(|name| named_pass(self.earlier, name).is_ok()) {
            return Err(problem(invalid!("an earlier pass has the same `name`")));
        }
        let shader = opened.shader.clone();
        let [vertex, fragment] = self.entry_points(&shader)?;
        let vertex_ports = vertex.as_ref().map_or(Ok([Vec::new(), cover_outputs()]), |entry| shader.ports(entry))?;
        let fragment_ports = fragment.as_ref().map_or(Ok(Default::default()), |entry| shader.ports(entry))?;
        let (geometry, attributes) = match (&vertex, settings.geometry.first_key) {
            (None, Some(key)) => return Err(problem(invalid!("`{key}` needs a `@vertex` entry point"))),
            (None, None) => (Geometry::Listed(VertexLists::cover()), Vec::new()),
            _ => {
                let attributes = settings.geometry.attributes(&located(&vertex_ports[0]));
                let attributes =
                    attributes.map_err(|Problem(line, fault)| Problem(line.or(settings.shader.line), fault))?;
                Geometry::new(&settings.geometry, attributes).map_err(problem)?
            }
        };
        let draws_objects = matches!(geometry, Geometry::Objects);
        let entries = Vec::from_iter(vertex.iter().chain(&fragment).cloned());
        let purpose = Purpose::Pass { earlier: self.earlier, draws_objects };
        let linked = self.linker.link(opened, &settings.shader, &entries, purpose)?;

        let vertex = vertex.map(|entry| linked.compile(&entry, Neighbours::None)).transpose()?;
        let fragment = fragment.map_or_else(depth_only, |entry| linked.compile(&entry, Neighbours::Quad))?;
        let below = self.below().map_err(problem)?;
        let compare = settings.depth.unwrap_or(draws_objects.then_some(Compare::Less));
        if compare.is_none() && (settings.depth_write.is_some() || settings.depth_clear.is_some()) {
            return Err(problem(invalid!("`depth_write` and `depth_clear` need a `depth` test")));
        }
        let pipeline = Pipeline {
            vertex: vertex.map(|program| vertex_stage(program, &vertex_ports, &attributes)),
            fragment: fragment_stage(fragment, &fragment_ports, &vertex_ports[1])?,
            targets: self.targets(&located(&fragment_ports[1]), below).map_err(problem)?,
            blend: settings.blend,
            depth: compare.map(|compare| DepthTest { compare, writes: settings.depth_write.unwrap_or(true) }),
        };
        let size =
            settings.size.or(below.map(|index| self.earlier[index].size)).unwrap_or(self.linker.settings.image.size);
        Ok(ScenePass {
            name: settings.name.clone(),
            linked: linked.into(),
            starts: self.starts(&pipeline, size, below).map_err(problem)?,
            pipeline: pipeline.into(),
            geometry,
            size,
            culls: settings.culls,
            is_front_clockwise: settings.is_front_clockwise,
        })
    }

    fn entry_points(&self, shader: &Shader) -> Result<[Option<Function>; 2], Problem> {
        let settings = self.settings;
        let chosen = |entry, stage| entry_point(shader, entry, stage).map_err(|fault| self.problem(fault));
        let vertex = chosen(&settings.vertex, Stage::Vertex)?;
        let fragment = chosen(&settings.fragment, Stage::Fragment)?;
        if fragment.is_some() || (vertex.is_some() && (settings.fragment == Entry::Off || !is_shader(self.linker.id))) {
            return Ok([vertex, fragment]);
        }
        Err(match shader.functions().find(|function| function.stage == Stage::Compute) {
            Some(Function { location, .. }) => {
                ShaderError { location, message: "a compute shader is not supported".into() }.into()
            }
            None => self.problem(invalid!("the shader has no `@fragment` entry point")),
        })
    }

    /// The index of the pass that it draws over.
    fn below(&self) -> Result<Option<usize>, Fault> {
        let name = self.settings.over.as_deref().filter(|&name| name != PICTURE);
        name.map(|name| named_pass(self.earlier, name)).transpose()
    }

    /// `outputs` are the fragment shader's `@location`s.
    fn targets(&self, outputs: &[&Port], below: Option<usize>) -> Result<Vec<ColorTarget>, Fault> {
        let formats = &self.settings.formats;
        limits::check(outputs.len(), limits::PASS_TARGETS, "colour targets")?;
        if formats.len() > 1 && formats.len() != outputs.len() {
            return Err(invalid!(
                "`format` has {} entries, but the shader has {} outputs",
                formats.len(),
                outputs.len()
            ));
        }
        let target = |(index, port): (usize, &&Port)| {
            let inherited = below.and_then(|below| self.earlier[below].pipeline.targets.get(index));
            let own = match port.scalar {
                Scalar::U32 => Format::Rgba32Uint,
                Scalar::I32 => Format::Rgba32Sint,
                _ => Format::Rgba8Unorm,
            };
            let given = formats.get(index).or(formats.first()).copied();
            let format = given.or(inherited.map(|target| target.format)).unwrap_or(own);
            match () {
                () if location(port) != Some(index as u32) => {
                    Err(invalid!("the shader has no output at `@location({index})`"))
                }
                () if scalar_of(format) != port.scalar => Err(invalid!("its `format` cannot hold the output {port}")),
                () if format.is_integer() && self.settings.blend != Blend::Replace => {
                    Err(invalid!("integers cannot be blended"))
                }
                () => Ok(ColorTarget { format, words: port.first..port.first + port.width }),
            }
        };
        outputs.iter().enumerate().map(target).collect()
    }

    fn starts(&self, pipeline: &Pipeline, size: [u32; 2], below: Option<usize>) -> Result<Vec<Start>, Fault> {
        let settings = self.settings;
        // The size and the formats of what it draws over, and whether that has depth.
        let (under_size, under_formats, has_depth) = match below.map(|index| &self.earlier[index]) {
            Some(ScenePass { size, pipeline, .. }) => {
                (*size, Vec::from_iter(pipeline.targets.iter().map(|target| target.format)), pipeline.depth.is_some())
            }
            None if settings.over.is_some() => (self.linker.settings.image.size, vec![Format::Rgba8Unorm], true),
            None => (size, Vec::new(), false),
        };
        if size != under_size || pipeline.targets.iter().zip(&under_formats).any(|(own, under)| own.format != *under) {
            return Err(invalid!("its `size` and `format` must be those of what it draws `over`"));
        }
        let over = |target| {
            let own = if target == Target::Depth { SceneTexture::Depth } else { SceneTexture::Picture };
            Start::Over(below.map_or(FrameTexture::Scene(own), |index| FrameTexture::Pass(index, target)))
        };
        let mut starts = Vec::new();
        for (index, target) in pipeline.targets.iter().enumerate() {
            let is_loaded = index < under_formats.len();
            let clear = || cleared(target.format, settings.clear.unwrap_or([0.0, 0.0, 0.0, 1.0]));
            starts.push(if is_loaded { over(Target::Color(index)) } else { clear()? });
        }
        if let Some(test) = pipeline.depth {
            let farthest = if matches!(test.compare, Compare::Greater | Compare::GreaterEqual) { 0.0 } else { 1.0 };
            starts.push(match settings.depth_clear {
                None if has_depth => over(Target::Depth),
                given => cleared(Format::Rgba32Float, [given.unwrap_or(farthest), 0.0, 0.0, 1.0])?,
            });
        }
        Ok(starts)
    }
}

fn cleared(format: Format, color: [f64; 4]) -> Result<Start, Fault> {
    if !format.is_integer() {
        return Ok(Start::Clear(bytemuck::cast(
            format.rounded::<f32>(color.map(|channel| channel as f32).into()).to_array(),
        )));
    }
    let words: Option<Vec<_>> = color.iter().map(|&channel| bits(channel, scalar_of(format))).collect();
    words
        .and_then(|words| words.try_into().ok())
        .map(Start::Clear)
        .ok_or_else(|| invalid!("its `format` cannot hold `clear`"))
}

/// The fragment shader of a pass that has none.
fn depth_only() -> Result<Arc<Program>, ShaderError> {
    let file = File { name: "depth only".into(), text: "@fragment fn depth_only() {}".into() };
    let shader = Arc::new(Shader::new(Source::joined([file]))?);
    Program::new(&shader, &shader.functions().next().expect("it has one"), &Linkage::default())
}
