//! The records that describe a frame to its kernels: the header, the camera, views, draws and primitives.
//!
//! Records refer to each other by row. Positions are in world axes but relative to the camera, which keeps their
//! precision where it shows.

use lanes::number::Memory;
use lanes::prelude::*;

/// The row at which a record starts in a frame's record buffer, on the host.
pub type RecordRow = Int<f32>;

/// A frame's records, and the pool that their handles lead to.
pub struct Records<'a, M: Memory> {
    /// The [`Header`], then whatever it refers to.
    pub buffer: M::Buffer<'a>,
    /// Meshes, float images and render targets, read by row.
    pub rows: M::Pool<'a>,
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
    /// The column and row of the probed pixel.
    pub probe: [Int<F>; 2],
    /// The handle of the [DFG table](crate::bsdf::dfg_table), if the frame needs it.
    pub dfg_table: BufferHandle<F>,
    /// The backdrop's [`Texture`](crate::texture::Texture), if there is one.
    pub backdrop: Int<F>,
    /// The picture without glass and blended surfaces, if those are [peeled](crate::shading::blend).
    pub opaque: BufferHandle<F>,
    /// The last peeled picture.
    pub peeled: BufferHandle<F>,
    /// The picture's width and height.
    pub size: [Int<F>; 2],
    /// The row of the draw buffer where the table from triangle ids to draws starts.
    pub id_table: Int<F>,
    /// The [`Clusters`](crate::lights::cluster::Clusters).
    pub clusters: Int<F>,
    /// The handle of the [table](crate::lights::ltc) for area lights.
    pub ltc_table: BufferHandle<F>,
    /// The [`Screen`](crate::g_buffer::Screen).
    pub screen: Int<F>,
    /// The handle of each [effect](crate::effects::ScreenEffect)'s result.
    pub effect_results: Int<F>,
    /// The [`Fog`](crate::fog::Fog).
    pub fog: Int<F>,
    /// The [`Tracing`](crate::path_tracing::Tracing).
    pub tracing: Int<F>,
    /// The [`ShadowRays`](crate::shadowing::ShadowRays).
    pub shadow_rays: Int<F>,
    /// The index of the brightest directional light that casts shadows, or -1.
    pub sun: Int<F>,
    /// The sums of the [floor](crate::floor)'s light.
    pub floor: BufferHandle<F>,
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
    /// Whether it is perspective, not orthographic.
    pub perspective: Mask<F>,
    /// Rows of the matrix from (x, y, 1) in subpixels to the direction of that ray.
    pub rays: [Vec3<F>; 3],
    /// The depth of the farthest geometry, which the depth channel shows as white.
    pub farthest: F,
    /// In the world.
    pub position: Vec3<F>,
}

/// A projection's clip z and w, each as a slope and an offset over the distance along the view axis.
#[derive(Clone, Copy, Value)]
pub struct DepthProjection<F: Real> {
    /// For z.
    pub z: Vec2<F>,
    /// For w.
    pub w: Vec2<F>,
    /// The depth where nothing is.
    pub background: F,
}

impl<U: Real> DepthProjection<U> {
    /// The depth at a distance along the view axis.
    #[kernel]
    pub fn depth_at<F: Real<Uniform = U>>(&self, distance: F) -> F {
        let point = vec2(distance, F::from(1.0));
        Vec2::splat(self.z).dot(point) / Vec2::splat(self.w).dot(point)
    }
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

impl<F: Real> Rect<F> {
    /// One that changes no union.
    #[kernel]
    pub fn empty() -> Self {
        const FAR: i32 = 1 << 30;
        Self { left: FAR.into(), top: FAR.into(), right: (-FAR).into(), bottom: (-FAR).into() }
    }

    /// The bounds of both.
    #[kernel]
    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.at_most(other.left),
            top: self.top.at_most(other.top),
            right: self.right.at_least(other.right),
            bottom: self.bottom.at_least(other.bottom),
        }
    }

    /// Whether they share a pixel.
    #[kernel]
    pub fn overlaps(self, other: Self) -> Mask<F> {
        self.left.less_eq(other.right)
            & other.left.less_eq(self.right)
            & self.top.less_eq(other.bottom)
            & other.top.less_eq(self.bottom)
    }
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
    /// Whether it sees only the triangles that face away.
    pub is_inverted: Mask<F>,
    /// Whether it draws only the draws that `statuses` marks visible.
    pub is_culled: Mask<F>,
    /// Each draw's [status](crate::geometry::cull::status).
    pub statuses: BufferHandle<F>,
}

/// The background and the IBL settings.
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
    pub cube: BufferHandle<F>,
    /// The equirectangular map's handle.
    pub map: BufferHandle<F>,
    /// Its width and height.
    pub map_size: [Int<F>; 2],
}

/// A draw's triangle ids start at a multiple of this.
pub const ID_BLOCK: i32 = 256;
/// The id of a sample that no triangle covers.
pub const NO_TRIANGLE: i32 = -1;

/// One instance of a primitive.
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
    /// See [`DrawFlags`].
    pub flags: Flags<F, DrawFlags>,
}

bitflags::bitflags! {
    /// How a draw is rasterized, and which passes take it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct DrawFlags: i32 {
        /// The transform reverses the winding.
        const MIRRORED = 1;
        /// Back faces are drawn too.
        const DOUBLE_SIDED = 1 << 1;
        /// Samples are tested against the alpha cutoff.
        const MASKED = 1 << 2;
        /// It is drawn into the sun's shadow maps.
        const SHADOWS_SUN = 1 << 3;
        /// It is drawn into the spot lights' shadow maps.
        const SHADOWS_SPOTS = 1 << 4;
        /// It is rasterized into the picture.
        const OPAQUE = 1 << 5;
        /// It is composited over the picture.
        const BLENDED = 1 << 6;
        /// It is opaque, and does not refract.
        const BACKDROP = 1 << 7;
        /// It is drawn into the Hi-Z pyramid, for occlusion culling.
        const OCCLUDER = 1 << 8;
        /// It is a surface that shows, so z-fighting with it is worth a warning. Particles and lines are not.
        const MAY_Z_FIGHT = 1 << 9;
        /// It is glass.
        const REFRACTS = 1 << 10;
    }
}

/// A mesh with its material.
///
/// A triangle is one row, with the first row of each of its vertices. A vertex starts with the rows (position, u)
/// and (normal, v); the offsets here locate the rest, with 0 for what is absent.
#[derive(Clone, Copy, Value)]
pub struct Primitive<F: Real> {
    /// The triangles' handle.
    pub triangles: BufferHandle<F>,
    /// The vertices' handle.
    pub vertices: BufferHandle<F>,
    /// The row of its [`Material`](crate::material::record::Material).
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
    /// The centre of its bounding box.
    pub centre: Vec3<F>,
    /// The squared cull distance, measured to that centre.
    pub farthest_squared: F,
    /// That box's half extents; negative if it is always drawn.
    pub half_size: Vec3<F>,
    /// Its level of detail.
    pub level: Int<F>,
}

impl<'a, M: Memory> Records<'a, M> {
    /// The record at a row that all lanes share.
    #[kernel]
    pub fn get<F: Real<Memory = M>, V: Value<Uniform<F>>>(&self, row: Int<Uniform<F>>) -> V {
        read_uniform::<F, V>(self.buffer, row)
    }

    /// The header.
    #[kernel]
    pub fn header<F: Real<Memory = M>>(&self) -> Header<Uniform<F>> {
        self.get::<F, _>(Int::from(0))
    }

    /// The camera.
    #[kernel]
    pub fn camera<F: Real<Memory = M>>(&self) -> Camera<Uniform<F>> {
        self.get::<F, _>(self.header::<F>().camera)
    }

    /// The environment.
    #[kernel]
    pub fn environment<F: Real<Memory = M>>(&self) -> Environment<Uniform<F>> {
        self.get::<F, _>(self.header::<F>().environment)
    }

    /// The [DFG table](crate::bsdf::dfg_table).
    #[kernel]
    pub fn dfg_table<F: Real<Memory = M>>(&self) -> M::Buffer<'a> {
        open::<F>(self.rows, self.header::<F>().dfg_table)
    }
}
