//! The dispatches that shade a band's visibility buffer.

use frame::{Canvas, Pass, PassKind, Region, int};
use lanes::prelude::*;
use shared_math::debug_view::DebugView;

use crate::GpuError;
use crate::bins::{BinnedTriangles, Bins};
use crate::capacities::LONGEST_SEARCH;
use crate::commands::Commands;
use crate::deep_bins::DeepBins;
use crate::geometry::RasterTargets;
use crate::kernels::pixels::{LAYERS_AT_A_TIME, PixelPass};
use crate::kernels::{Kernel, StatusWord};
use crate::textures::all_layers;

/// A band that has been rasterized, with its blended triangles binned.
pub struct Shading {
    bins: Bins,
    layers: BinnedTriangles,
    shadow_maps: wgpu::TextureView,
    depths: wgpu::TextureView,
    ids: wgpu::TextureView,
    pixels: u64,
}

impl Shading {
    pub fn new(commands: &mut Commands, region: &Region, targets: &RasterTargets, ids: &wgpu::Texture) -> Self {
        let bins = Bins::over(commands, region, &targets.pixels);
        let layers = match commands.features.materials.blended {
            true => bins.fill(commands, region, commands.features.layers(), StatusWord::BlendedTriangles),
            false => BinnedTriangles::unused(commands),
        };
        let [shadow_maps, depths, ids] = [&commands.shadow_maps, targets.depths, ids].map(all_layers);
        let pixels = (targets.pixels[0].len() * targets.pixels[1].len()) as u64;
        Self { bins, layers, shadow_maps, depths, ids, pixels }
    }

    /// Returns a buffer with any trace, a row that says if a loop was cut short, the band's linear light if that is
    /// wanted, and then its bytes.
    pub fn run(&self, commands: &mut Commands, linear: bool, canvas: &mut Canvas) -> Result<wgpu::Buffer, GpuError> {
        let deep = self.deep_bins(commands, canvas)?;
        let trace_bytes = if commands.features.probe { 4 * commands.frame.trace_words() as u64 } else { 0 };
        let output = commands.buffer("output", trace_bytes + 16 + self.pixels * if linear { 20 } else { 4 });
        commands.encoder.clear_buffer(&output, 0, Some(trace_bytes + 16));
        let panes =
            if let Some(Pass { kind: PassKind::Raster(raster), .. }) = commands.pass { raster.panes } else { 0 };
        let pass = PixelPass {
            band: self.bins.band,
            wants_linear: linear.into(),
            panes: int(panes),
            longest_search: if may_be_deep(commands) { int(LONGEST_SEARCH) } else { i32::MAX.into() },
            ..PixelPass::zeroed()
        };
        self.dispatch(commands, pass, &self.layers, &output, self.bins.grid);
        if let Some(deep) = &deep {
            self.draw_deep(commands, deep, pass, &output);
        }
        commands.encoder.copy_buffer_to_buffer(
            &output,
            trace_bytes,
            &commands.status,
            4 * StatusWord::CutShort as u64,
            4,
        );
        Ok(output)
    }

    fn deep_bins(&self, commands: &mut Commands, canvas: &mut Canvas) -> Result<Option<DeepBins>, GpuError> {
        if !may_be_deep(commands) {
            return Ok(None);
        }
        let start = commands.resumed;
        DeepBins::find(commands, &self.bins, &self.layers)
            .inspect(|_| canvas.record("execute", commands.resumed - start))
    }

    fn draw_deep(&self, commands: &mut Commands, deep: &DeepBins, pass: PixelPass<f32>, output: &wgpu::Buffer) {
        for &batch in &deep.batches {
            deep.build_heaps(commands, batch, &self.bins, &self.layers.list, &self.depths);
            for first_rank in (0..batch.longest).step_by(LAYERS_AT_A_TIME).map(int) {
                let round = PixelPass { is_deep: true.into(), first_bin: int(batch.first_bin), first_rank, ..pass };
                self.dispatch(commands, round, &deep.buffers, output, [batch.bins, 1]);
            }
        }
    }

    fn dispatch(
        &self,
        commands: &mut Commands,
        pass: PixelPass<f32>,
        layers: &BinnedTriangles,
        output: &wgpu::Buffer,
        groups: [usize; 2],
    ) {
        let textures = [&self.shadow_maps, &self.depths, &self.ids].map(wgpu::BindingResource::TextureView);
        let own = Vec::from_iter(textures.into_iter().chain(layers.bindings()).chain([output.as_entire_binding()]));
        let bound = commands.bind(Kernel::Pixels, pass, &own);
        commands.run(&bound, groups);
    }
}

/// Whether the bins are worth reading back. Counting overdraw needs no order.
fn may_be_deep(commands: &Commands) -> bool {
    let features = commands.features;
    features.materials.blended
        && features.view != Some(DebugView::Overdraw)
        && commands.frame.triangles.layered > LONGEST_SEARCH
}
