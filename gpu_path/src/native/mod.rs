//! Handing users' passes to the driver as they are, with its own rasterizer, arithmetic and samplers.
//!
//! The CPU path has drawn the frame first. That supplies the meshes and the scene's textures, and shows that every loop
//! ends, since nothing here could stop one.

mod bindings;
mod copies;
mod pipeline;
mod textures;

use std::collections::HashMap;

use frame::{DrawCall, Frame, PassKind, PipelinePass};
use lanes::number::{BufferHandle, Host, Row, Value, Word, read};
use lanes::prelude::*;
use shader::binding::Resources;
use shared_math::records::{RecordRow, Records};
use shared_math::render_pass::pipeline::{Format, Pipeline};
use shared_math::render_pass::setup::TriangleRun;
use shared_math::render_pass::vertex::{VertexRun, attribute};
use shared_math::render_pass::{Attachment, RenderPass};
use wgpu::util::DeviceExt;

use crate::GpuError;
use crate::device::Gpu;
use copies::Copies;
use pipeline::{Facing, VertexInputs};
use textures::{TextureKey, format_of};

struct Native<'a> {
    gpu: &'a Gpu,
    resources: Resources<'a, Host>,
    encoder: wgpu::CommandEncoder,
    copies: Copies,
    /// What the passes so far have drawn, by handle.
    targets: HashMap<usize, wgpu::Texture>,
    uploads: HashMap<TextureKey, wgpu::Texture>,
}

/// Returns the last pass's first target with its pixels as floats, unless the frame has no such pass.
pub fn draw(
    gpu: &Gpu,
    frame: &Frame,
    [rows, texels]: &[Vec<&[Word]>; 2],
) -> Result<Option<(BufferHandle, Vec<Word>)>, GpuError> {
    let mut native = Native {
        gpu,
        resources: Resources { records: frame.records.as_flattened(), rows, texels },
        encoder: gpu.device.create_command_encoder(&Default::default()),
        copies: Copies::new(gpu),
        targets: HashMap::new(),
        uploads: HashMap::new(),
    };
    let mut last = None;
    for pass in &frame.passes {
        let PassKind::Pipeline(pass) = &pass.kind else { continue };
        let pipeline = &frame.code.pipelines[pass.pipeline];
        if !pipeline.targets.iter().any(|target| matches!(target.format, Format::Light { .. })) {
            native.pass(pass, pipeline);
            last = pass.outputs.first().copied();
        }
    }
    last.map(|handle| Ok((handle, native.read_back(handle)?))).transpose()
}

impl Native<'_> {
    fn record<V: Value<f32>>(&self, row: RecordRow) -> V {
        read::<f32, V>(self.resources.records, row)
    }

    fn buffer(&self, words: &[Word], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(words);
        self.gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    fn pass(&mut self, pass: &PipelinePass, pipeline: &Pipeline) {
        let formats = pipeline.targets.iter().map(format_of);
        let mut attachments = Vec::new();
        for ((index, format), handle) in (0..).zip(formats.chain([crate::textures::DEPTH_FORMAT])).zip(&pass.outputs) {
            let start: Attachment<f32> =
                self.record(pass.record + RenderPass::<f32>::ROWS + index * Attachment::<f32>::ROWS);
            let texture = self.target(pass.size, format, start);
            attachments.push((texture.create_view(&Default::default()), start, format));
            self.targets.insert(handle.index(), texture);
        }
        let inputs = VertexInputs::of(pipeline);
        let mut pipelines = HashMap::new();
        let draws = Vec::from_iter(pass.draws.iter().map(|&DrawCall { vertices, triangles }| {
            let (vertices, triangles): (VertexRun<f32>, TriangleRun<f32>) =
                (self.record(vertices), self.record(triangles));
            let facing = Facing::of(triangles);
            let state = pipelines.entry(facing).or_insert_with(|| self.pipeline(pipeline, &inputs, facing)).clone();
            let groups = self.bind_groups(pipeline, &state, vertices.block);
            let instances = (vertices.count.get() / vertices.per_instance.get()) as u32;
            (state, groups, self.vertex_buffers(&inputs, vertices), self.index_buffer(triangles), instances)
        }));

        let (colors, depth) = attachments.split_at(pipeline.targets.len());
        let colors =
            Vec::from_iter(colors.iter().map(|(view, start, format)| Some(color_attachment(view, *start, *format))));
        let mut commands = self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &colors,
            depth_stencil_attachment: depth.first().map(|(view, start, _)| depth_attachment(view, *start)),
            ..Default::default()
        });
        for (state, groups, buffers, indices, instances) in &draws {
            commands.set_pipeline(state);
            groups.iter().for_each(|(index, group)| commands.set_bind_group(*index, group, &[]));
            (0..).zip(buffers).for_each(|(slot, buffer)| commands.set_vertex_buffer(slot, buffer.slice(..)));
            commands.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            commands.draw_indexed(0..(indices.size() / 4) as u32, 0, 0..*instances);
        }
    }

    /// That of the vertices and that of the instances, if there are such attributes. Each attribute takes a row.
    fn vertex_buffers(&self, inputs: &VertexInputs, run: VertexRun<f32>) -> Vec<wgpu::Buffer> {
        let records = &Records { buffer: self.resources.records, rows: self.resources.rows };
        let counts = [run.per_instance.get(), run.count.get() / run.per_instance.get()];
        let buffer = |(sources, count): (&Vec<_>, i32)| {
            let row = |index: i32, &which| attribute::<f32>(records, run, which, [index.into(); 2]).map(Int::get);
            let rows =
                Vec::<Row>::from_iter((0..count).flat_map(|index| sources.iter().map(move |which| row(index, which))));
            self.buffer(rows.as_flattened(), wgpu::BufferUsages::VERTEX)
        };
        inputs.sources.iter().zip(counts).filter(|(sources, _)| !sources.is_empty()).map(buffer).collect()
    }

    fn index_buffer(&self, run: TriangleRun<f32>) -> wgpu::Buffer {
        let triangles = self.resources.rows[run.indices.index()].chunks(4).take(run.per_instance[0].get() as usize);
        let indices = triangles.flat_map(|row| &row[..3]).map(|index| index / run.index_scale.get());
        self.buffer(&Vec::from_iter(indices), wgpu::BufferUsages::INDEX)
    }
}

fn operations<V>(start: Attachment<f32>, clear: V) -> wgpu::Operations<V> {
    let load = if start.is_loaded.get() { wgpu::LoadOp::Load } else { wgpu::LoadOp::Clear(clear) };
    wgpu::Operations { load, store: wgpu::StoreOp::Store }
}

fn color_attachment(
    view: &wgpu::TextureView,
    start: Attachment<f32>,
    format: wgpu::TextureFormat,
) -> wgpu::RenderPassColorAttachment<'_> {
    let [r, g, b, a] = start.clear.map(|word| match format.sample_type(None, None) {
        Some(wgpu::TextureSampleType::Uint) => word.get().cast_unsigned().into(),
        Some(wgpu::TextureSampleType::Sint) => word.get().into(),
        _ => word.as_real_bits().into(),
    });
    let ops = operations(start, wgpu::Color { r, g, b, a });
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }
}

fn depth_attachment(view: &wgpu::TextureView, start: Attachment<f32>) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let depth_ops = Some(operations(start, start.clear[0].as_real_bits()));
    wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }
}
