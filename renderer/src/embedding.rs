//! Drawing with an application's own wgpu device, into its textures.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use frame::{Adjustments, AovDepth, Outputs};
use gpu_path::{Borrowed, Conventions, Staging, Viewport, holds_linear_light};
use scene::camera::DepthOrder;
use shared_math::tonemap::Display;

use crate::gpu::{Gpu, convert};
use crate::{Error, Options, Renderer, Scene};

/// How far a picture has come when its pass has been recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Submission {
    /// The device may still be drawing it. No buffer of the frame can overflow, so nothing had to be waited for.
    InFlight,
    /// The CPU path drew it, or the GPU path had to wait for it.
    Finished,
}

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
        let [width, height] = scene.size();
        if [target.width(), target.height()] != [width, height] {
            let size = format!("{}x{}", target.width(), target.height());
            return Err(refusal(&format!("is {size}, but `image.size` is {width}x{height}")));
        }
        check_color(target)?;
        require(target.sample_count() == 1, "must have one sample")?;
        let (staging, _) = self.stage(scene, target.format(), None)?;
        self.lent()?.show(&staging, target).map_err(convert)
    }

    /// Records a pass that blends a scene over what a viewport holds. With a depth buffer, it tests and writes the depths
    /// that the [camera](Scene::camera)'s projection gives. Colours are encoded as by
    /// [`render_to_texture`](Self::render_to_texture), and the background hides what is behind it unless it is transparent.
    ///
    /// The picture itself is submitted at once, so any number of them can be recorded before the encoder is.
    pub fn render_over(
        &mut self,
        scene: &Scene,
        viewport: &Viewport,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<Submission, Error> {
        check_viewport(viewport, scene.size(), self.lent()?.device.features())?;
        let (staging, display) =
            self.stage(scene, viewport.color.format(), viewport.depth.map(|_| AovDepth::Projected))?;
        let conventions = Conventions {
            is_premultiplied: display == Display::Extended,
            is_depth_reversed: scene.camera.depth_order == Some(DepthOrder::Reversed),
        };
        self.lent()?.record_over(&staging, viewport, conventions, encoder).map_err(convert)?;
        Ok(if self.canvas.is_in_flight { Submission::InFlight } else { Submission::Finished })
    }

    /// Draws a scene into textures of our own, encoded for a target of this format.
    fn stage(
        &mut self,
        scene: &Scene,
        format: wgpu::TextureFormat,
        aovs: Option<AovDepth>,
    ) -> Result<(Staging, Display), Error> {
        let display = display_for(scene.settings.image.shown_on(), format);
        let staging =
            self.lent()?.staging(scene.size(), format, display != Display::Sdr, aovs.is_some()).map_err(convert)?;
        self.gpu.iter_mut().for_each(|gpu| gpu.0.destination = Some(staging.clone()));
        let drawn = catch_unwind(AssertUnwindSafe(|| {
            self.draw(scene, Outputs::default(), Adjustments { display: Some(display), aovs, ..Adjustments::default() })
        }));
        // Also if a job was stopped, or later pictures would go there.
        self.gpu.iter_mut().for_each(|gpu| gpu.0.destination = None);
        drawn.unwrap_or_else(|stop| resume_unwind(stop))?;
        if let Some(lent) = self.borrowed.as_ref().filter(|_| self.gpu.is_none() || self.canvas.is_native) {
            lent.upload(&self.canvas, &staging).map_err(convert)?;
        }
        Ok((staging, display))
    }

    /// How many pipelines the GPU path has built.
    #[doc(hidden)]
    pub fn pipelines(&self) -> usize {
        self.gpu.as_ref().map_or(0, |gpu| gpu.0.pipelines().len())
    }

    fn lent(&mut self) -> Result<&mut Borrowed, Error> {
        let absent = || Error::Usage("drawing into a texture needs a renderer from `Renderer::with_device`".into());
        self.borrowed.as_mut().ok_or_else(absent)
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

fn refusal(cause: &str) -> Error {
    Error::Usage(format!("the target texture {cause}"))
}

fn require(is_met: bool, cause: &str) -> Result<(), Error> {
    if is_met { Ok(()) } else { Err(refusal(cause)) }
}

fn check_attachment(texture: &wgpu::Texture) -> Result<(), Error> {
    require(texture.usage().contains(wgpu::TextureUsages::RENDER_ATTACHMENT), "lacks the usage RENDER_ATTACHMENT")?;
    require(texture.depth_or_array_layers() == 1, "must have one layer")
}

fn check_color(target: &wgpu::Texture) -> Result<(), Error> {
    check_attachment(target)?;
    let holds_colors = matches!(target.format().sample_type(None, None), Some(wgpu::TextureSampleType::Float { .. }));
    require(holds_colors, "must have a colour format")
}

/// A fault in the application's encoder would show only once that is finished, and take all its other work with it.
fn check_viewport(
    &Viewport { color, depth, origin }: &Viewport,
    size: [u32; 2],
    features: wgpu::Features,
) -> Result<(), Error> {
    check_color(color)?;
    let flags = color.format().guaranteed_format_features(features).flags;
    require(flags.contains(wgpu::TextureFormatFeatureFlags::BLENDABLE), "has a format that cannot be blended")?;
    let [width, height] = [color.width(), color.height()];
    if origin[0].saturating_add(size[0]) > width || origin[1].saturating_add(size[1]) > height {
        return Err(refusal(&format!("is {width}x{height}, too small for an `image.size` of {size:?} at {origin:?}")));
    }
    let Some(depth) = depth else { return Ok(()) };
    check_attachment(depth)?;
    let is_alike = (depth.size(), depth.sample_count()) == (color.size(), color.sample_count());
    require(
        depth.format().has_depth_aspect() && is_alike,
        "needs a depth buffer in a depth format, with its size and samples",
    )
}
