//! A user's pipeline as WebGPU's.

use shader::binding::Compare;
use shader::{Program, Role, Scalar};
use shared_math::render_pass::pipeline::{Attribute, Blend, Pipeline, VertexWord};
use shared_math::render_pass::setup::TriangleRun;
use wgpu::{BlendComponent, BlendFactor, BlendState, CompareFunction, VertexFormat};

use super::Native;
use super::textures::format_of;
use crate::textures::DEPTH_FORMAT;

/// The state that may differ between the draws of one pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Facing(wgpu::FrontFace, Option<wgpu::Face>);

impl Facing {
    pub fn of(run: TriangleRun<f32>) -> Self {
        let front = if run.is_front_clockwise.get() { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw };
        let mut faces = [wgpu::Face::Front, wgpu::Face::Back].into_iter().zip(run.culls);
        Self(front, faces.find(|(_, is_culled)| is_culled.get()).map(|(face, _)| face))
    }
}

/// The attributes of the vertices, and those of the instances.
#[derive(Default)]
pub struct VertexInputs {
    pub sources: [Vec<Attribute>; 2],
    attributes: [Vec<wgpu::VertexAttribute>; 2],
}

impl VertexInputs {
    pub fn of(pipeline: &Pipeline) -> Self {
        let Some(stage) = &pipeline.vertex else { return Self::of_cover() };
        let mut inputs = Self::default();
        let [ports, _] = stage.program.shader.ports(&stage.program.function).unwrap_or_default();
        for port in ports {
            if let (Role::Location(location, _), VertexWord::Attribute(source, _)) =
                (port.role, stage.inputs[port.first])
            {
                inputs.add(source, location, port.scalar);
            }
        }
        inputs
    }

    pub fn of_cover() -> Self {
        let mut inputs = Self::default();
        (0..2).for_each(|row| inputs.add(Attribute::PerVertex(row), row as u32, Scalar::F32));
        inputs
    }

    fn add(&mut self, source: Attribute, shader_location: u32, scalar: Scalar) {
        let buffer = usize::from(matches!(source, Attribute::PerInstance(_)));
        let format = match scalar {
            Scalar::I32 => VertexFormat::Sint32x4,
            Scalar::U32 => VertexFormat::Uint32x4,
            _ => VertexFormat::Float32x4,
        };
        let offset = 16 * self.sources[buffer].len() as u64;
        self.attributes[buffer].push(wgpu::VertexAttribute { format, offset, shader_location });
        self.sources[buffer].push(source);
    }

    pub fn layouts(&self) -> Vec<Option<wgpu::VertexBufferLayout<'_>>> {
        let buffers = self.attributes.iter().zip([wgpu::VertexStepMode::Vertex, wgpu::VertexStepMode::Instance]);
        let used = buffers.filter(|(attributes, _)| !attributes.is_empty());
        used.map(|(attributes, step_mode)| {
            Some(wgpu::VertexBufferLayout { array_stride: 16 * attributes.len() as u64, step_mode, attributes })
        })
        .collect()
    }
}

/// One stage's module, entry point and constants.
struct Stage {
    module: wgpu::ShaderModule,
    entry_point: String,
    constants: Vec<(String, f64)>,
}

impl Native<'_> {
    fn stage(&self, program: &Program) -> Stage {
        let source = wgpu::ShaderSource::Wgsl(program.shader.source().text().into());
        let constants = program.shader.constants().filter_map(|constant| {
            let word = *program.linkage.constants.get(&constant.name)?;
            let value = match constant.scalar {
                Scalar::F32 => f32::from_bits(word.cast_unsigned()).into(),
                Scalar::U32 => word.cast_unsigned().into(),
                Scalar::I32 | Scalar::Bool => word.into(),
            };
            Some((constant.key, value))
        });
        Stage {
            module: self.gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: program.function.name.clone(),
            constants: constants.collect(),
        }
    }

    pub(super) fn pipeline(
        &self,
        pipeline: &Pipeline,
        inputs: &VertexInputs,
        Facing(front_face, cull_mode): Facing,
    ) -> wgpu::RenderPipeline {
        let cover = || Stage { module: self.copies.module.clone(), entry_point: "cover".into(), constants: Vec::new() };
        let vertex = pipeline.vertex.as_ref().map_or_else(cover, |stage| self.stage(&stage.program));
        let fragment = self.stage(&pipeline.fragment.program);
        let constants = [&vertex, &fragment]
            .map(|stage| Vec::from_iter(stage.constants.iter().map(|(key, value)| (key.as_str(), *value))));
        let options = |constants| wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let targets = Vec::from_iter(pipeline.targets.iter().map(|target| {
            Some(wgpu::ColorTargetState { blend: blend_state(pipeline.blend), ..format_of(target).into() })
        }));
        self.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module: &vertex.module,
                entry_point: Some(&vertex.entry_point),
                compilation_options: options(&constants[0]),
                buffers: &inputs.layouts(),
            },
            primitive: wgpu::PrimitiveState { front_face, cull_mode, ..Default::default() },
            depth_stencil: pipeline.depth.map(|test| depth_state(test.compare, test.writes)),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module: &fragment.module,
                entry_point: Some(&fragment.entry_point),
                compilation_options: options(&constants[1]),
                targets: &targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

pub fn depth_state(compare: Compare, writes: bool) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: DEPTH_FORMAT,
        depth_write_enabled: Some(writes),
        depth_compare: Some(compare_function(compare)),
        stencil: Default::default(),
        bias: Default::default(),
    }
}

pub fn compare_function(compare: Compare) -> CompareFunction {
    match compare {
        Compare::Never => CompareFunction::Never,
        Compare::Less => CompareFunction::Less,
        Compare::Equal => CompareFunction::Equal,
        Compare::LessEqual => CompareFunction::LessEqual,
        Compare::Greater => CompareFunction::Greater,
        Compare::NotEqual => CompareFunction::NotEqual,
        Compare::GreaterEqual => CompareFunction::GreaterEqual,
        Compare::Always => CompareFunction::Always,
    }
}

fn blend_state(blend: Blend) -> Option<BlendState> {
    let sum = BlendComponent { dst_factor: BlendFactor::One, ..BlendComponent::REPLACE };
    match blend {
        Blend::Replace => None,
        Blend::Alpha => Some(BlendState::ALPHA_BLENDING),
        Blend::Premultiplied => Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        Blend::Add => Some(BlendState { color: sum, alpha: sum }),
    }
}
