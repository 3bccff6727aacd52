//! Drawing with an application's own wgpu device, into its textures.

use frame::{Adjustments, Outputs};
use gpu_path::{Borrowed, holds_linear_light};
use shared_math::tonemap::Display;

use crate::gpu::{Gpu, convert};
use crate::{Error, Options, Renderer, Scene};

impl Renderer {
    /// Like [`Renderer::new`], with this device as the only one to choose from. It needs WebGPU's default limits, and
    /// its error handlers are left alone.
    pub fn with_device(options: &Options, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self, Error> {
        let lent = Borrowed::new(device, queue);
        let mut renderer = Self::opening(options, |hardware_only, name| Gpu::borrow(hardware_only, name, &lent))?;
        renderer.borrowed = Some(lent);
        Ok(renderer)
    }

    /// Draws a scene into a texture of the [borrowed](Self::with_device) device, such as a viewport or a surface's frame.
    /// It must be a render attachment of the picture's size, in any colour format. The GPU path reads back no pixel,
    /// and the CPU path uploads its own.
    ///
    /// A float or sRGB format is given linear light, as wgpu expects. Any other is given encoded values: ST 2084 if
    /// `image.display` is `"pq"`, and else sRGB.
    pub fn render_to_texture(&mut self, scene: &Scene, target: &wgpu::Texture) -> Result<(), Error> {
        check(scene, target)?;
        let display = display_for(scene.settings.image.shown_on(), target.format());
        let staging = self.lent()?.staging(target, display != Display::Sdr).map_err(convert)?;
        self.aim_at(Some(&staging));
        let drawn =
            self.draw(scene, Outputs::default(), Adjustments { display: Some(display), ..Adjustments::default() });
        self.aim_at(None);
        drawn?;
        let canvas = std::mem::take(&mut self.canvas);
        let is_from_cpu = self.gpu.is_none();
        let shown = self.lent()?.show(&staging, is_from_cpu.then_some(&canvas), target);
        self.canvas = canvas;
        shown.map_err(convert)
    }

    fn lent(&mut self) -> Result<&mut Borrowed, Error> {
        let absent = || Error::Usage("drawing into a texture needs a renderer from `Renderer::with_device`".into());
        self.borrowed.as_mut().ok_or_else(absent)
    }

    fn aim_at(&mut self, destination: Option<&wgpu::Texture>) {
        self.gpu.iter_mut().for_each(|gpu| gpu.0.destination = destination.cloned());
    }
}

/// What to encode for, so that a texture of this format shows what the scene's own display would.
fn display_for(own: Display, format: wgpu::TextureFormat) -> Display {
    match own {
        Display::Pq if holds_linear_light(format) => Display::Extended,
        Display::Extended if !holds_linear_light(format) => Display::ExtendedSrgb,
        _ => own,
    }
}

fn check(scene: &Scene, target: &wgpu::Texture) -> Result<(), Error> {
    let [width, height] = scene.size();
    let size = target.size();
    let holds_colors = matches!(target.format().sample_type(None, None), Some(wgpu::TextureSampleType::Float { .. }));
    let cause = if [size.width, size.height] != [width, height] {
        format!("is {}x{}, but `image.size` is {width}x{height}", size.width, size.height)
    } else if !target.usage().contains(wgpu::TextureUsages::RENDER_ATTACHMENT) {
        "lacks the usage RENDER_ATTACHMENT".into()
    } else if !holds_colors || target.sample_count() != 1 || size.depth_or_array_layers != 1 {
        "must have a colour format, one sample and one layer".into()
    } else {
        return Ok(());
    };
    Err(Error::Usage(format!("the target texture {cause}")))
}
