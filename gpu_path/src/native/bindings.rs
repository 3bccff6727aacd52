//! A block of bindings as WebGPU's bind groups.

use std::collections::BTreeMap;

use shader::GlobalKind;
use shader::binding::{Bound, Sampler, Wrap};
use shared_math::records::RecordRow;
use shared_math::render_pass::pipeline::Pipeline;

use super::Native;
use super::pipeline::compare_function;

enum Resource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl Native<'_> {
    /// Each group that the pipeline uses, with its index.
    pub(super) fn bind_groups(
        &mut self,
        pipeline: &Pipeline,
        state: &wgpu::RenderPipeline,
        block: RecordRow,
    ) -> Vec<(u32, wgpu::BindGroup)> {
        let mut groups = BTreeMap::<u32, BTreeMap<u32, Resource>>::new();
        for program in pipeline.vertex.iter().map(|stage| &stage.program).chain([&pipeline.fragment.program]) {
            for global in program.shader.globals().filter(|global| program.shader.uses(&program.function, global)) {
                if let (Some([group, binding]), Ok(kind)) = (global.slot, &global.kind) {
                    let resource = self.resource(kind, program.linkage.bound[&global.index], block);
                    groups.entry(group).or_default().insert(binding, resource);
                }
            }
        }
        let group = |(index, resources): (u32, BTreeMap<u32, Resource>)| {
            let entries = Vec::from_iter(resources.iter().map(|(&binding, resource)| wgpu::BindGroupEntry {
                binding,
                resource: match resource {
                    Resource::Buffer(buffer) => buffer.as_entire_binding(),
                    Resource::Texture(view) => wgpu::BindingResource::TextureView(view),
                    Resource::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
                },
            }));
            let layout = &state.get_bind_group_layout(index);
            (
                index,
                self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout,
                    entries: &entries,
                }),
            )
        };
        groups.into_iter().map(group).collect()
    }

    fn resource(&mut self, kind: &GlobalKind, bound: Bound, block: RecordRow) -> Resource {
        match (bound, kind) {
            (Bound::Buffer { row, bytes }, _) => {
                let words = &self.resources.records[4 * (block.get() as usize + row as usize)..][..bytes as usize / 4];
                Resource::Buffer(self.buffer(words, wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::STORAGE))
            }
            (Bound::Texture(texture), GlobalKind::Texture(ty)) => {
                Resource::Texture(self.view(block + texture.row as i32, *ty))
            }
            (Bound::Sampler(sampler), _) => Resource::Sampler(self.gpu.device.create_sampler(&descriptor(sampler))),
            (Bound::Texture(_), _) => unreachable!("only a texture is bound to one"),
        }
    }
}

fn descriptor(Sampler { is_linear, wrap, compare }: Sampler) -> wgpu::SamplerDescriptor<'static> {
    let address_mode = match wrap {
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
    };
    let filter = if is_linear { wgpu::FilterMode::Linear } else { wgpu::FilterMode::Nearest };
    wgpu::SamplerDescriptor {
        address_mode_u: address_mode,
        address_mode_v: address_mode,
        address_mode_w: address_mode,
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter: if is_linear { wgpu::MipmapFilterMode::Linear } else { wgpu::MipmapFilterMode::Nearest },
        compare: compare.map(compare_function),
        ..Default::default()
    }
}
