//! Putting a frame together, pass by pass.

use assets::bounds::Bounds;
use lanes::number::Value;
use scene::narrow::int;
use scene::settings::Exposure;
use scene::world::Scene;
use shared_math::bindings::{Features, OutputFeatures};
use shared_math::bsdf::LobeFlags;
use shared_math::bsdf::albedo::EnvironmentBrdf;
use shared_math::ibl::IblFeatures;
use shared_math::lighting::LightingFeatures;
use shared_math::records::Header;
use shared_math::tonemap::Display;

use crate::cascades::{self, Casters};
use crate::pool::Pool;
use crate::store::Store;
use crate::tables::{DFG_TABLE, LTC_TABLE};
use crate::{Frame, backdrop, clusters, culling, draws, lighting, post, screen, spots, views};

/// What to draw differently from the scene's own settings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Adjustments {
    /// The exposure in stops, which a scene that says `"auto"` needs.
    pub exposure: Option<f64>,
    /// Draws a cheap, small picture with a transparent background, to meter exposure from.
    pub draft: bool,
    /// Leaves out the screen's effects, fog, and all that comes after the lit picture.
    pub without_post: bool,
    /// Gives scene light, whatever display the scene is for.
    pub linear: bool,
    /// What to encode the picture for, in place of the scene's own display.
    pub display: Option<Display>,
    /// The column and row of a pixel to trace.
    pub probe: Option<[u32; 2]>,
    /// Those of the adapter that will draw, for a scene that asks for them.
    pub samplers: Option<crate::Samplers>,
}

/// The longer side of a draft, and the edge of its shadow maps.
const DRAFT_SIZE: u32 = 128;

/// A scene, and the size and quality at which to draw it.
#[derive(Clone, Copy)]
pub(super) struct Plan<'a> {
    pub scene: &'a Scene,
    /// Around all that is shown.
    pub bounds: Bounds,
    pub size: [u32; 2],
    pub samples: usize,
    pub shadow_map_size: u32,
    /// A factor.
    pub exposure: f64,
    pub adjustments: Adjustments,
}

impl<'a> Plan<'a> {
    pub fn new(scene: &'a Scene, adjustments: Adjustments) -> Self {
        let image = &scene.settings.image;
        let own_stops = if let Exposure::Stops(stops) = image.exposure { stops } else { 0.0 };
        let plan = Self {
            scene,
            bounds: scene.contents.bounds(),
            size: image.size,
            samples: image.samples,
            shadow_map_size: scene.settings.shadows.map_size,
            exposure: libm::exp2(adjustments.exposure.unwrap_or(own_stops)),
            adjustments,
        };
        let size = image.size.map(|side| (side * DRAFT_SIZE).div_ceil(image.size[0].max(image.size[1])));
        if adjustments.draft { Self { size, samples: 1, shadow_map_size: 2 * DRAFT_SIZE, ..plan } } else { plan }
    }

    fn features(self) -> Features {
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

    pub fn has_post(self) -> bool {
        self.scene.settings.image.is_lit() && !self.adjustments.without_post && !self.adjustments.draft
    }

    pub fn build(self, previous: Frame) -> Frame {
        let (scene, Frame { mut records, draws: mut draw_rows, rows, texels, .. }) = (self.scene, previous);
        records.clear();
        let (rows, texels) = (Pool::after(rows), Pool::after(texels));
        let samplers = self.adjustments.samplers.filter(|_| scene.settings.image.hardware_sampler);
        let store = &mut Store { records, rows, texels, samplers, features: self.features(), ..Store::default() };
        store.push(Header::<f32>::zeroed());

        let casters = Casters::new(scene);
        let (triangles, id_table) = draws::build(self, casters.as_ref(), &mut draw_rows, store);
        store.flush_jobs();
        let statuses = culling::build(self, triangles, store);
        let mut header = Header { id_table: int(id_table), ..self.lighting(casters.as_ref(), store) };
        let regions = views::picture_regions(self, statuses, store);
        let traced = screen::build(self, (&regions, &draw_rows), &mut header, store);
        if store.features.materials.lobes.contains(LobeFlags::TRANSMISSION) && scene.settings.image.is_lit() {
            header.backdrop = backdrop::build(self.size, &regions, store);
        }
        post::build(self, regions, store);
        store.replace(0, header);

        let Store { records, rows, texels, images, programs, passes, features, .. } = std::mem::take(store);
        Frame {
            size: self.size,
            features,
            traced,
            records,
            draws: draw_rows,
            draw_count: scene.contents.instances.all().len(),
            triangles,
            statuses: statuses.map(|handle| handle.get() as usize),
            rows: rows.entries,
            texels: texels.entries,
            images,
            shadow_map_size: self.shadow_map_size.max(spots::layer_side(self)),
            programs,
            passes,
            probe: self.adjustments.probe,
        }
    }

    /// Appends all that shading reads, and returns a header that locates it.
    fn lighting(self, casters: Option<&Casters>, store: &mut Store) -> Header<f32> {
        let shadows = casters.and_then(|casters| cascades::build(self, casters, store));
        let lights = lighting::lights(self, &spots::build(self, store), store);
        let needs_albedos = store.features.lighting.ibl.brdf == EnvironmentBrdf::Multiscatter
            || store.features.materials.lobes.contains(LobeFlags::SHEEN);
        Header {
            camera: store.push(views::camera_record(self)),
            environment: lighting::environment(self, store),
            lights,
            light_count: int(self.scene.lights.all.len()),
            shadows: shadows.unwrap_or(int(0)),
            exposure: self.exposure as f32,
            probe: self.adjustments.probe.unwrap_or_default().map(|at| int(at as usize)),
            dfg_table: if needs_albedos { store.rows_handle(&DFG_TABLE) } else { int(0) },
            clusters: clusters::build(self, store).unwrap_or(int(0)),
            ltc_table: if store.features.lighting.lights.area_lights { store.rows_handle(&LTC_TABLE) } else { int(0) },
            ..Header::zeroed()
        }
    }
}
