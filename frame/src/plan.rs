//! What a frame draws, and at what size and quality.

use assets::bounds::Bounds;
use scene::settings::Exposure;
use scene::shaders::{Matrices, SceneValues};
use scene::world::Scene;
use shared_math::bindings::{Features, OutputFeatures};
use shared_math::ibl::IblFeatures;
use shared_math::lighting::LightingFeatures;
use shared_math::tonemap::Display;

use crate::images::Samplers;

/// What to draw differently from the scene's own settings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Adjustments {
    /// The exposure in stops, which a scene that says `"auto"` needs.
    pub exposure: Option<f64>,
    /// Draws a cheap, small picture with a transparent background, to meter exposure from.
    pub draft: bool,
    /// Skips screen-space and traced effects, fog, post-processing and users' passes.
    pub without_post: bool,
    /// Outputs linear scene light, whatever display the scene is for.
    pub linear: bool,
    /// What to encode the picture for, in place of the scene's own display.
    pub display: Option<Display>,
    /// The column and row of a pixel to probe.
    pub probe: Option<[u32; 2]>,
    /// What the adapter's hardware samplers support, for a scene that asks for them.
    pub samplers: Option<Samplers>,
    /// Skips post-processing and users' passes alone. The path tracer then outputs the luminance of each
    /// [term](shared_math::path_tracing::Term).
    pub lighting_only: bool,
    /// Outputs the [furnace test](shared_math::path_tracing::furnace) of the draw with this index, in place of a picture.
    pub furnace: Option<usize>,
    /// Adds the [AOVs](shared_math::shading::aov), with this kind of depth.
    pub aovs: Option<AovDepth>,
    /// Lets textures lack the levels that are not at hand. Only the CPU path can draw such a frame, and its picture counts only
    /// if there are no [misses](crate::Frame::decode_missed).
    pub partial_textures: bool,
}

impl Adjustments {
    /// None but [`partial_textures`](Self::partial_textures).
    pub fn partial() -> Self {
        Self { partial_textures: true, ..Self::default() }
    }
}

/// What the depth among the AOVs is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AovDepth {
    /// The distance along the view axis; 0 where nothing is.
    Metric,
    /// What the camera's projection matrix makes of that; -1 where nothing is.
    Projected,
}

/// The longer side of a draft, in pixels. Its shadow maps are twice that.
const DRAFT_SIZE: u32 = 128;

/// A scene, and the size and quality at which to draw it.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub scene: &'a Scene,
    /// The bounds of everything that is not hidden.
    pub bounds: Bounds,
    /// The depth of the camera's far plane, if it has one.
    pub far: Option<f64>,
    pub size: [u32; 2],
    pub samples: usize,
    pub shadow_map_size: u32,
    /// A linear factor, not stops.
    pub exposure: f64,
    pub adjustments: Adjustments,
}

impl<'a> Plan<'a> {
    pub fn new(scene: &'a Scene, adjustments: Adjustments) -> Self {
        let image = &scene.settings.image;
        let own_stops = if let Exposure::Stops(stops) = image.exposure { stops } else { 0.0 };
        let bounds = scene.contents.bounds();
        let plan = Self {
            scene,
            bounds,
            far: scene.camera.far_plane(|| bounds),
            size: image.size,
            samples: image.samples,
            shadow_map_size: scene.settings.shadows.map_size,
            exposure: libm::exp2(adjustments.exposure.unwrap_or(own_stops)),
            adjustments,
        };
        let size = image.size.map(|side| (side * DRAFT_SIZE).div_ceil(image.size[0].max(image.size[1])));
        if adjustments.draft { Self { size, samples: 1, shadow_map_size: 2 * DRAFT_SIZE, ..plan } } else { plan }
    }

    /// The features that the settings alone decide.
    pub fn features(self) -> Features {
        let image = &self.scene.settings.image;
        Features {
            samples: self.samples,
            lighting: LightingFeatures {
                ibl: IblFeatures { brdf: self.scene.settings.environment.brdf, map: false },
                ..Default::default()
            },
            output: OutputFeatures {
                half_float: image.half_float,
                tonemap: image.tonemap,
                display: if self.adjustments.linear {
                    Display::Sdr
                } else {
                    self.adjustments.display.unwrap_or(image.shown_on())
                },
            },
            view: image.view,
            probe: self.adjustments.probe.is_some(),
            ..Features::default()
        }
    }

    /// What shaders' named values are taken from.
    pub fn scene_values(self) -> SceneValues<'a> {
        let camera = Matrices::of(&self.scene.camera, self.size, self.far);
        SceneValues { time: self.scene.settings.image.time, size: self.size, camera, ..SceneValues::default() }
    }

    /// Debug views, drafts and the like show what the rasterizer does.
    pub fn is_path_traced(self) -> bool {
        self.scene.settings.image.is_path_traced && self.is_fully_lit()
    }

    fn is_fully_lit(self) -> bool {
        self.scene.settings.image.is_lit() && !self.adjustments.without_post && !self.adjustments.draft
    }

    pub fn has_post(self) -> bool {
        self.is_fully_lit() && !self.adjustments.lighting_only
    }
}
