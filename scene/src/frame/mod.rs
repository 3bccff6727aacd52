//! The flat description of one picture that both paths draw: records, pools of shared data, and passes in order.

mod backdrop;
mod canvas;
mod cascades;
mod deformation;
mod draws;
mod filter;
mod job;
mod lighting;
mod materials;
mod post;
mod sprites;
mod store;
mod views;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::sync::Arc;

use shared_math::custom::Program;
use shared_math::layered::lobes;
use shared_math::number::{Row, Value, read};
use shared_math::pipeline::trace::trace_words;
use shared_math::records::{Features, Header};
use shared_math::tonemap::Display;
use shared_math::vector::Vec3;

pub use canvas::{Canvas, Wanted};
pub(crate) use deformation::posed_bounds;
pub use filter::{Filter, FilterKind};
pub use job::{Job, JobKind};
use store::{Store, int};

use crate::Blob;
use crate::world::Scene;

/// One picture, ready to be drawn. The buffers are those of [`shared_math::records::Bindings`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Frame {
    /// Width and height in pixels.
    pub size: [u32; 2],
    /// What the kernels are specialised for.
    pub features: Features,
    /// The header, and all that it leads to.
    pub records: Vec<Row>,
    /// The table from triangle ids to draws, and the draws.
    pub draws: Vec<Row>,
    /// The pool of meshes and float images.
    pub rows: Vec<RowSource>,
    /// The pool of 8-bit images.
    pub texels: Vec<Blob>,
    /// The opaque and masked draws, in order. Those that refract come last.
    pub opaque: Vec<DrawInfo>,
    /// The blended draws, in order. Their ids follow those of the opaque ones.
    pub blended: Vec<DrawInfo>,
    /// Texels along the edge of a shadow map.
    pub shadow_map_size: u32,
    /// The users' code that it runs.
    pub programs: Vec<Arc<Program>>,
    /// What to do, in order.
    pub passes: Vec<Pass>,
    /// The column and row of the pixel that is traced.
    pub probe: Option<[u32; 2]>,
}

/// An entry in the pool of rows.
#[derive(Clone, Debug)]
pub enum RowSource {
    /// Prepared when its asset was loaded.
    Stored(Blob),
    /// This many rows, which passes write.
    Computed(usize),
}

/// What a path needs to know about a draw without reading its record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DrawInfo {
    /// Its triangles' ids.
    pub ids: Range<i32>,
    /// Opposite corners of a camera-relative box around it, if its size does not depend on the view.
    pub bounds: Option<[Vec3<f32>; 2]>,
    /// The index of its `[[object]]`.
    pub object: usize,
    /// The index of its material among the scene's.
    pub material: usize,
}

/// A part of a picture or shadow map that one guard band covers.
#[derive(Clone, Debug)]
pub struct Region {
    /// The row of its [`View`](shared_math::records::View).
    pub view: i32,
    /// Its columns and rows of pixels.
    pub pixels: [Range<u32>; 2],
}

/// One step of drawing a frame.
#[derive(Clone, Debug)]
pub enum Pass {
    /// Computes rows of the pool, by one kernel. No job reads the result of another in the same pass.
    Compute(Vec<Job>),
    /// Draws the depth of the casters.
    ShadowMap {
        /// The cascade.
        layer: usize,
        /// The map's parts.
        regions: Vec<Region>,
    },
    /// Draws linear light as [`Pass::Picture`] does, into the first rows of an entry of the pool.
    Backdrop {
        /// The picture's parts.
        regions: Vec<Region>,
        /// What takes the place of the frame's.
        features: Features,
        /// How many of the opaque draws it has. It has no blended ones.
        draws: usize,
        /// The entry's handle.
        output: usize,
    },
    /// Finds what each sample sees; shades, blends and resolves that into linear light.
    Picture {
        /// The picture's parts.
        regions: Vec<Region>,
        /// The entry of the pool that takes the light. Without one it is tone-mapped into the canvas.
        output: Option<usize>,
    },
    /// See [`Filter`].
    Filter(Filter),
    /// Fills the canvas by [`present`](shared_math::post::present::present).
    Present {
        /// The row of the record that the kernel takes.
        record: i32,
    },
}

impl Pass {
    /// The entry of the pool that it draws a picture into.
    pub fn plane(&self) -> Option<usize> {
        match self {
            Self::Backdrop { output, .. } | Self::Filter(Filter { output, .. }) => Some(*output),
            Self::Picture { output, .. } => *output,
            _ => None,
        }
    }
}

/// What a probe calls the picture before the passes that follow it.
pub const LIT: &str = "lit";

/// What to draw differently from the scene's own settings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Adjustments {
    /// The exposure in stops, which a scene that says `"auto"` needs.
    pub exposure: Option<f64>,
    /// Draws a cheap, small picture with a transparent background, to meter exposure from.
    pub draft: bool,
    /// Leaves out all that comes after the lit picture.
    pub without_post: bool,
    /// Gives scene light, whatever display the scene is for.
    pub linear: bool,
    /// The column and row of a pixel to trace.
    pub probe: Option<[u32; 2]>,
}

/// The longer side of a draft, and the edge of its shadow maps.
const DRAFT_SIZE: u32 = 128;

impl Frame {
    /// Flattens a scene.
    pub fn new(scene: &Scene, adjustments: Adjustments) -> Self {
        let image = &scene.settings.image;
        let mut plan = Plan {
            scene,
            size: image.size,
            samples: image.samples,
            shadow_map_size: scene.settings.shadows.map_size,
            draft: false,
            has_post: image.is_lit() && !adjustments.without_post,
        };
        if adjustments.draft {
            let longer = image.size[0].max(image.size[1]);
            let size = image.size.map(|side| (side * DRAFT_SIZE).div_ceil(longer));
            plan = Plan { scene, size, samples: 1, shadow_map_size: 2 * DRAFT_SIZE, draft: true, has_post: false };
        }
        let own_stops = if let crate::settings::Exposure::Stops(stops) = image.exposure { stops } else { 0.0 };
        let display = if adjustments.linear || image.view.is_some() { Display::Sdr } else { image.display };
        plan.build(libm::exp2(adjustments.exposure.unwrap_or(own_stops)), display, adjustments.probe)
    }

    /// The first of its records.
    pub fn header(&self) -> Header<f32> {
        read::<f32, _>(self.records.as_flattened(), int(0))
    }

    /// The length of the probed pixel's trace; 0 without one.
    pub fn trace_words(&self) -> usize {
        self.probe.map_or(0, |_| trace_words(self.header().light_count).get() as usize)
    }

    /// How many layers the shadow maps have.
    pub fn shadow_layers(&self) -> usize {
        self.passes.iter().filter(|pass| matches!(pass, Pass::ShadowMap { .. })).count()
    }

    /// The column and row that the probed pixel has in a plane of this size.
    pub fn probe_in(&self, size: [u32; 2]) -> Option<[u32; 2]> {
        self.probe.map(|pixel| [0, 1].map(|axis| pixel[axis] * size[axis] / self.size[axis]))
    }

    /// The ids of the opaque and masked triangles, and of the blended ones.
    pub fn id_ranges(&self) -> [Range<i32>; 2] {
        [ids_of(&self.opaque), ids_of(&self.blended)]
    }

    /// The draw that a triangle id belongs to.
    pub fn draw_of(&self, id: i32) -> Option<&DrawInfo> {
        [&self.opaque, &self.blended].into_iter().find_map(|draws| {
            draws.get(draws.partition_point(|draw| draw.ids.end <= id)).filter(|draw| draw.ids.contains(&id))
        })
    }
}

/// The ids of the triangles of some draws that follow each other.
pub fn ids_of(draws: &[DrawInfo]) -> Range<i32> {
    draws.first().zip(draws.last()).map_or(0..0, |(first, last)| first.ids.start..last.ids.end)
}

/// A scene, and the size and quality at which to draw it.
#[derive(Clone, Copy)]
struct Plan<'a> {
    scene: &'a Scene,
    size: [u32; 2],
    samples: usize,
    shadow_map_size: u32,
    draft: bool,
    has_post: bool,
}

impl Plan<'_> {
    fn build(self, exposure: f64, display: Display, probe: Option<[u32; 2]>) -> Frame {
        let (scene, image) = (self.scene, &self.scene.settings.image);
        let mut store = Store::default();
        store.push(Header::<f32>::zeroed());
        store.features = Features {
            samples: self.samples,
            half_float: image.half_float,
            tonemap: image.tonemap,
            display,
            channel: image.view,
            probe: probe.is_some(),
            ..Features::default()
        };
        let draws = draws::build(self, &mut store);
        store.flush_jobs();
        let shadows = cascades::build(self, &mut store);
        let needs_albedos = store.features.lobes & (lobes::SHEEN | lobes::MULTISCATTER) != 0;
        let mut header = Header {
            camera: store.push(views::camera_record(self)),
            environment: lighting::environment(self, &mut store),
            lights: lighting::lights(self, shadows.is_some(), &mut store),
            light_count: int(scene.contents.lights.len()),
            shadows: shadows.unwrap_or(int(0)),
            exposure: exposure as f32,
            probe: probe.unwrap_or_default().map(|at| int(at as usize)),
            albedos: if needs_albedos { store.rows_handle(crate::albedo_table()) } else { int(0) },
            backdrop: int(0),
        };
        let regions = views::picture_regions(self, &mut store);
        if let Some(count) = draws.behind_glass.filter(|_| image.is_lit()) {
            header.backdrop = backdrop::build(self.size, &regions, count, &mut store);
        }
        post::build(self, regions, exposure, &mut store);
        let ids = Vec::from_iter(store.programs.iter().map(|program| program.id));
        store.features.programs = BuildHasherDefault::<DefaultHasher>::new().hash_one(ids);
        store.replace(0, header);
        Frame {
            size: self.size,
            features: store.features,
            records: store.records,
            draws: draws.rows,
            rows: store.rows,
            texels: store.texels,
            opaque: draws.opaque,
            blended: draws.blended,
            shadow_map_size: self.shadow_map_size,
            programs: store.programs,
            passes: store.passes,
            probe,
        }
    }
}
