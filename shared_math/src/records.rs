//! What the pipeline's kernels are given: bindings, the switches that specialise them, and the scene's records.
//!
//! Records refer to each other by row. Positions are in world axes but relative to the camera, which keeps their
//! precision where it shows.

use std::sync::Arc;

use lanes::number::{Memory, word_in_rows};
use lanes::prelude::*;

use crate::bsdf::Layers;
use crate::bsdf::albedo::EnvironmentBrdf;
use crate::custom::Program;
use crate::fog::FogMethod;
use crate::tonemap::{Display, Tonemap};

/// Everything that a frame's kernels read.
pub struct Bindings<'a, M: Memory> {
    /// The [`Header`], then whatever it refers to.
    pub records: M::Buffer<'a>,
    /// The [`Draw`]s; then for each [`ID_BLOCK`] triangle ids, one word with the index of theirs.
    pub draws: M::Buffer<'a>,
    /// Meshes and float images, read by row.
    pub rows: M::Pool<'a>,
    /// 8-bit images, one word per texel.
    pub texels: M::Pool<'a>,
    /// One layer for each cascade, and one for all the spots.
    pub shadow_maps: M::Grid<'a>,
    /// Where the probed pixel's [trace](crate::shading::probe) goes.
    pub trace: M::Target<'a>,
    /// The users' code that the frame runs.
    pub programs: &'a [Arc<Program>],
    /// See [`Features`].
    pub features: Features,
}

/// Switches that are constant in a GPU shader, so that what is off is not compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features {
    /// Visibility samples in a pixel: 1, 4 or 16.
    pub samples: usize,
    /// The width of the shadow filter, 3 or 5; 0 without shadows.
    pub pcf: usize,
    /// Whether the sun has shadow maps.
    pub cascades: bool,
    /// Whether any spot has one.
    pub spot_shadows: bool,
    /// Whether lights are binned into [clusters](crate::lights::cluster).
    pub clustered: bool,
    /// Whether there is an area light.
    pub area_lights: bool,
    /// Whether any material has a texture.
    pub textures: bool,
    /// How many arrays of images the adapter's own samplers read.
    pub image_arrays: usize,
    /// Whether any texture is in none of those.
    pub pooled_textures: bool,
    /// Whether any texture holds floats.
    pub float_textures: bool,
    /// Whether any material is masked.
    pub masked: bool,
    /// Whether any material is blended.
    pub blended: bool,
    /// The [lobes](crate::bsdf::lobes) that any material has.
    pub lobes: i32,
    /// Whether any material has a [`LayerMap`].
    pub layer_maps: bool,
    /// Whether any material has a glossiness map.
    pub glossiness_maps: bool,
    /// Whether there is a [backdrop](crate::lighting::backdrop) for refraction to read.
    pub backdrop: bool,
    /// How surfaces reflect the environment and area lights.
    pub environment_brdf: EnvironmentBrdf,
    /// Whether an environment map lights the scene.
    pub environment_map: bool,
    /// Whether that map is also the background.
    pub skybox: bool,
    /// The [effects](crate::g_buffer::effects) that shading gathers.
    pub gathers: i32,
    /// How fog is computed, if there is any.
    pub fog: Option<FogMethod>,
    /// Whether the picture is the [geometry](crate::g_buffer) that those effects read.
    pub geometry_only: bool,
    /// Whether light is rounded to half floats.
    pub half_float: bool,
    /// The tone map.
    pub tonemap: Tonemap,
    /// What the picture is encoded for.
    pub display: Display,
    /// A hash of the ids of the frame's programs.
    pub programs: u64,
    /// What is shown in place of the lit picture.
    pub view: Option<DebugView>,
    /// Whether one pixel is traced.
    pub probe: bool,
}

/// An intermediate value that can be shown as a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DebugView {
    /// Distance along the view axis.
    Depth,
    /// The shading normal in world axes, mapped from -1..1 to 0..1.
    Normal,
    /// The fraction of the first texture coordinates.
    Uv,
    /// The base colour.
    BaseColor,
    /// Perceptual roughness.
    Roughness,
    /// Metalness.
    Metallic,
    /// The occlusion map.
    Occlusion,
    /// Emitted light.
    Emissive,
    /// The share of the sun that arrives.
    Shadow,
    /// A colour for each object.
    Object,
    /// A colour for each material.
    Material,
    /// A colour for each triangle.
    Triangle,
    /// One more than the mip level of the material's first texture; 0 without one.
    Mip,
    /// What one punctual light adds.
    Light(u16),
    /// What all punctual lights add.
    Direct,
    /// What the environment adds by diffuse reflection.
    AmbientDiffuse,
    /// What the environment adds by specular reflection.
    AmbientSpecular,
    /// The lit picture's luminance in false colour, in place of its tone map.
    Hdr,
    /// How many lights its cluster has.
    Clusters,
    /// One more than the index of the cascade that shadows it; 0 beyond them all.
    Cascades,
    /// One more than its level of detail.
    Lod,
    /// How many triangles cover the pixel, once draws have been culled.
    Overdraw,
    /// The share of the surroundings that ambient occlusion leaves.
    Ssao,
    /// The bounce light that arrives.
    Ssgi,
    /// What screen-space reflections find.
    Ssr,
    /// What traced reflections find.
    RayReflections,
    /// The light that fog adds.
    Fog,
}

impl DebugView {
    /// Whether it is the lit picture or a term of it, which blends by alpha. Any other is a value of one surface.
    pub fn is_radiance(self) -> bool {
        matches!(
            self,
            Self::Light(_) | Self::Direct | Self::AmbientDiffuse | Self::AmbientSpecular | Self::Hdr | Self::Fog
        )
    }
}

/// The first record, which locates the others.
#[derive(Clone, Copy, Value)]
pub struct Header<F: Real> {
    /// The [`Camera`].
    pub camera: Int<F>,
    /// The [`Environment`], followed by its harmonics.
    pub environment: Int<F>,
    /// The first [`Light`](crate::lights::punctual::Light).
    pub lights: Int<F>,
    /// How many lights follow each other there.
    pub light_count: Int<F>,
    /// The [`Shadows`](crate::lights::shadow::Shadows).
    pub shadows: Int<F>,
    /// What light is multiplied by before tone mapping.
    pub exposure: F,
    /// The column and row of the pixel that is traced.
    pub probe: [Int<F>; 2],
    /// The handle of the table of [albedos](crate::bsdf::dfg_table), if the frame needs it.
    pub albedos: Int<F>,
    /// The backdrop's [`Texture`](crate::texture::Texture), if there is one.
    pub backdrop: Int<F>,
    /// The row among the draws where the table from triangle ids starts.
    pub id_table: Int<F>,
    /// The [`Clusters`](crate::lights::cluster::Clusters).
    pub clusters: Int<F>,
    /// The handle of the [table](crate::lights::ltc) for area lights.
    pub area_table: Int<F>,
    /// The [`Screen`](crate::g_buffer::Screen).
    pub screen: Int<F>,
    /// The [`Fog`](crate::fog::Fog).
    pub fog: Int<F>,
}

/// Takes positions to homogeneous subpixels `x`, `y` over `w`, and to depth `z` over `w`: 1 at the near plane, and
/// falling towards 0.
#[derive(Clone, Copy, Value)]
#[allow(missing_docs, reason = "each is the row that gives that coordinate")]
pub struct Projection<F: Real> {
    pub x: Vec4<F>,
    pub y: Vec4<F>,
    pub z: Vec4<F>,
    pub w: Vec4<F>,
}

/// The camera, as shading needs it.
#[derive(Clone, Copy, Value)]
pub struct Camera<F: Real> {
    /// See [`Projection`].
    pub projection: Projection<F>,
    /// The view axis.
    pub forward: Vec3<F>,
    /// Whether rays spread from one point.
    pub perspective: Mask<F>,
    /// Rows of the matrix from (x, y, 1) in subpixels to the direction of that ray.
    pub rays: [Vec3<F>; 3],
    /// The depth of the farthest geometry, which the depth channel shows as white.
    pub farthest: F,
    /// In the world.
    pub position: Vec3<F>,
}

/// A rectangle of pixels, both ends included.
#[derive(Clone, Copy, Value)]
#[allow(missing_docs, reason = "the sides explain themselves")]
pub struct Rect<F: Real> {
    pub left: Int<F>,
    pub top: Int<F>,
    pub right: Int<F>,
    pub bottom: Int<F>,
}

/// One region of a picture or shadow map, as rasterizing needs it.
#[derive(Clone, Copy, Value)]
pub struct View<F: Real> {
    /// See [`Projection`].
    pub projection: Projection<F>,
    /// The pixels that are drawn.
    pub pixels: Rect<F>,
    /// The middle of the guard band, in subpixels.
    pub centre: Vec2<F>,
    /// The smallest and the greatest offset of a sample within its pixel.
    pub sample_range: [Int<F>; 2],
    /// The depth of the far plane.
    pub far_depth: F,
    /// Whether this is a shadow map, which sees both sides of every caster.
    pub shadow: Mask<F>,
    /// One more than the handle of the draws' [statuses](crate::geometry::cull::status); 0 if it has none.
    pub statuses: Int<F>,
}

/// What surrounds the scene.
#[derive(Clone, Copy, Value)]
pub struct Environment<F: Real> {
    /// The clear colour, premultiplied.
    pub background: Vec4<F>,
    /// The radiance from all sides when there is no map.
    pub ambient: Vec3<F>,
    /// What the map is multiplied by.
    pub intensity: F,
    /// The cosine and sine of the map's rotation about +Y.
    pub rotation: Vec2<F>,
    /// The prefiltered cube's handle.
    pub cube: Int<F>,
    /// The equirectangular map's handle.
    pub map: Int<F>,
    /// Its width and height.
    pub map_size: [Int<F>; 2],
}

/// A draw's triangle ids start at a multiple of this.
pub const ID_BLOCK: i32 = 256;
/// The id of a sample that no triangle covers.
pub const NO_TRIANGLE: i32 = -1;

/// One placed copy of a primitive.
#[derive(Clone, Copy, Value)]
pub struct Draw<F: Real> {
    /// Rows of the affine matrix from the mesh to the camera-relative world.
    pub transform: [Vec4<F>; 3],
    /// The row of its [`Primitive`].
    pub primitive: Int<F>,
    /// The id of its first triangle.
    pub first_id: Int<F>,
    /// How many triangles it has.
    pub triangle_count: Int<F>,
    /// See [`draw_flags`].
    pub flags: Int<F>,
}

/// The bits of [`Draw::flags`].
pub mod draw_flags {
    /// The transform turns the winding round.
    pub const MIRRORED: i32 = 1;
    /// Back faces are drawn too.
    pub const DOUBLE_SIDED: i32 = 1 << 1;
    /// Samples are tested against the alpha cutoff.
    pub const MASKED: i32 = 1 << 2;
    /// It is drawn into the sun's shadow maps.
    pub const SHADOWS_SUN: i32 = 1 << 3;
    /// It is drawn into the spots'.
    pub const SHADOWS_SPOTS: i32 = 1 << 4;
    /// It is rasterized into the picture.
    pub const OPAQUE: i32 = 1 << 5;
    /// It is composited over the picture.
    pub const BLENDED: i32 = 1 << 6;
    /// It is opaque, and does not refract.
    pub const BACKDROP: i32 = 1 << 7;
    /// Its depth is drawn first, to find what it hides.
    pub const OCCLUDER: i32 = 1 << 8;
    /// It is a surface that shows, so z-fighting with it is worth a warning. Particles and lines are not.
    pub const MAY_Z_FIGHT: i32 = 1 << 9;
}

/// A mesh with its material.
///
/// A triangle is one row, with the first row of each of its vertices. A vertex starts with the rows (position, u)
/// and (normal, v); the offsets here locate the rest, with 0 for what is absent.
#[derive(Clone, Copy, Value)]
pub struct Primitive<F: Real> {
    /// The triangles' handle.
    pub triangles: Int<F>,
    /// The vertices' handle.
    pub vertices: Int<F>,
    /// The row of its [`Material`].
    pub material: Int<F>,
    /// That material's index among the scene's.
    pub material_index: Int<F>,
    /// The offset of (tangent, handedness).
    pub tangent: Int<F>,
    /// The offset of the linear colour and alpha.
    pub color: Int<F>,
    /// The offset of the second set of texture coordinates; each further set has the next row.
    pub more_uvs: Int<F>,
    /// The index of its object.
    pub object: Int<F>,
    /// The middle of a box around its vertices.
    pub centre: Vec3<F>,
    /// The square of the distance from which that middle is too far to draw.
    pub farthest_squared: F,
    /// Half that box's sides; negative if it is always drawn.
    pub half_size: Vec3<F>,
    /// Its level of detail.
    pub level: Int<F>,
}

/// Stands for a texture that is white everywhere.
pub const WHITE: i32 = -1;
/// Stands for a normal map that leaves the normal alone.
pub const FLAT_NORMAL: i32 = -2;

/// A glTF material. Each map is the row of a [`Texture`](crate::texture::Texture), [`WHITE`] or [`FLAT_NORMAL`].
#[derive(Clone, Copy, Value)]
#[allow(missing_docs, reason = "these are glTF's properties, by glTF's names")]
pub struct Material<F: Real> {
    pub base_color: Vec4<F>,
    pub emissive: Vec3<F>,
    pub alpha_cutoff: F,
    pub metallic: F,
    pub roughness: F,
    pub normal_scale: F,
    pub occlusion_strength: F,
    pub base_color_map: Int<F>,
    pub metallic_roughness_map: Int<F>,
    pub normal_map: Int<F>,
    pub occlusion_map: Int<F>,
    pub emissive_map: Int<F>,
    pub unlit: Mask<F>,
    /// Its alpha scales one minus the roughness.
    pub glossiness_map: Int<F>,
    /// The row of its [`LayeredMaterial`]; 0 if it is plain.
    pub layered: Int<F>,
    /// One more than the index of its [`Program`] among the frame's; 0 for the standard one.
    pub program: Int<F>,
    /// The row of that program's parameters.
    pub parameters: Int<F>,
    /// Whether it is a line's, whose edges [fade](crate::geometry::sprites::stroke_coverage).
    pub stroke: Mask<F>,
}

/// What the material extensions add to a [`Material`].
#[derive(Clone, Copy, Value)]
pub struct LayeredMaterial<F: Real> {
    /// A [`Material`]'s kind of map for each [`LayerMap`]. It comes first, so that a loop can index it.
    pub maps: [Int<F>; LayerMap::COUNT],
    /// See [`lobes`](crate::bsdf::lobes).
    pub lobes: Int<F>,
    /// The values where every map is white. Its `f0` may still be above 1.
    pub factors: Layers<F>,
    /// The film's thickness where its map is black.
    pub thinnest_film: F,
    /// The cosine and sine of the angle from the tangent to the grain.
    pub grain: Vec2<F>,
    /// The strength of the coat's normal map.
    pub coat_normal_scale: F,
}

/// A place in [`LayeredMaterial::maps`].
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "each scales the factor of its name")]
pub enum LayerMap {
    Specular,
    F0,
    Coat,
    CoatRoughness,
    CoatNormal,
    Sheen,
    SheenRoughness,
    Transmission,
    Thickness,
    DiffuseTransmission,
    DiffuseTransmissionColor,
    Film,
    FilmThickness,
    Anisotropy,
}

impl LayerMap {
    /// How many there are.
    pub const COUNT: usize = Self::Anisotropy as usize + 1;
}

impl<'a, M: Memory> Bindings<'a, M> {
    /// The record at a row that all lanes share.
    #[kernel]
    pub fn record<F: Real<Memory = M>, V: Value<Uniform<F>>>(&self, row: Int<Uniform<F>>) -> V {
        read_uniform::<F, V>(self.records, row)
    }

    /// The header.
    #[kernel]
    pub fn header<F: Real<Memory = M>>(&self) -> Header<Uniform<F>> {
        self.record::<F, _>(Int::from(0))
    }

    /// The camera.
    #[kernel]
    pub fn camera<F: Real<Memory = M>>(&self) -> Camera<Uniform<F>> {
        self.record::<F, _>(self.header::<F>().camera)
    }

    /// The environment.
    #[kernel]
    pub fn environment<F: Real<Memory = M>>(&self) -> Environment<Uniform<F>> {
        self.record::<F, _>(self.header::<F>().environment)
    }

    /// The table of [albedos](crate::bsdf::dfg_table).
    #[kernel]
    pub fn albedo_table<F: Real<Memory = M>>(&self) -> M::Buffer<'a> {
        F::entry(self.rows, self.header::<F>().albedos)
    }

    /// The row of the draw that a triangle id belongs to.
    #[kernel]
    pub fn draw_row<F: Real<Memory = M>>(&self, id: Int<F>) -> Int<F> {
        word_in_rows(self.draws, (id >> ID_BLOCK.ilog2()) + Int::splat(self.header::<F>().id_table * 4))
            * Draw::<F>::ROWS
    }

    /// The draw that a triangle id belongs to.
    #[kernel]
    pub fn draw<F: Real<Memory = M>>(&self, id: Int<F>) -> Draw<F> {
        read(self.draws, self.draw_row(id))
    }
}
