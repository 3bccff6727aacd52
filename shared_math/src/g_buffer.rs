//! The G-buffer, from which the [effects](crate::effects) work.
//!
//! It has one sample in each pixel, as (depth, normal, normal, roughness). A depth of 0 is the background.

use lanes::prelude::*;

use crate::material::Surface;
use crate::records::Records;
use crate::render_target::{Hdr, RenderTarget};

/// What converts between pixels and view space, and where the G-buffer is.
#[derive(Clone, Copy, Value)]
pub struct Screen<F: Real> {
    /// The camera's unit vectors to the right, downwards and forwards: the axes of view space.
    pub axes: [Vec3<F>; 3],
    /// The height of a pixel, at a depth of 1 in perspective.
    pub pixel: F,
    /// A pixel's width over its height.
    pub pixel_aspect: F,
    /// Where the view axis meets the picture.
    pub principal_point: Vec2<F>,
    /// The middle of the picture.
    pub centre: Vec2<F>,
    /// The G-buffer.
    pub g_buffer: RenderTarget<F>,
}

/// Whose normal and roughness a G-buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Finish {
    /// The base's.
    Base,
    /// The clear coat's. A surface without one is left out.
    Coat,
}

/// One decoded pixel of the G-buffer, in view space.
#[derive(Clone, Copy, Value)]
pub struct GBufferSample<F: Real> {
    /// Its depth is 0 where there is nothing.
    pub position: Vec3<F>,
    /// The unit normal for shading.
    pub normal: Vec3<F>,
    /// Perceptual roughness.
    pub roughness: F,
}

/// The bias added to an encoded normal, since render targets hold no negative values.
const NORMAL_OFFSET: f32 = 8.0;

/// A G-buffer, with the camera that sees it.
pub struct GBuffer<'a, F: Real> {
    /// See [`Screen`].
    pub screen: Screen<Uniform<F>>,
    perspective: Mask<Uniform<F>>,
    geometry: Hdr<'a, F>,
}

impl<'a, F: Real> GBuffer<'a, F> {
    /// Opens the frame's G-buffer.
    #[kernel]
    pub fn new(records: &Records<'a, F::Memory>) -> Self {
        let screen: Screen<Uniform<F>> = records.get::<F, _>(records.header::<F>().screen);
        Self { screen, perspective: records.camera::<F>().perspective, geometry: Hdr::open(records, screen.g_buffer) }
    }

    /// Another G-buffer of the same view.
    #[kernel]
    pub fn other(&self, records: &Records<'a, F::Memory>, handle: BufferHandle<Uniform<F>>) -> Self {
        Self { geometry: self.target(records, handle), ..*self }
    }

    /// Another render target of the picture's size.
    #[kernel]
    pub fn target(&self, records: &Records<'a, F::Memory>, handle: BufferHandle<Uniform<F>>) -> Hdr<'a, F> {
        Hdr::open(records, RenderTarget { handle, ..self.screen.g_buffer })
    }

    /// Rotates a vector from world axes to view space.
    #[kernel]
    pub fn to_view(&self, vector: Vec3<F>) -> Vec3<F> {
        vector.transformed(each(|axis| Vec3::splat(self.screen.axes[axis])))
    }

    /// Rotates a vector from view space to world axes.
    #[kernel]
    pub fn to_world(&self, vector: Vec3<F>) -> Vec3<F> {
        let [right, down, forward] = each(|axis| Vec3::splat(self.screen.axes[axis]));
        right * vector.x + down * vector.y + forward * vector.z
    }

    /// The height of a pixel at a depth.
    #[kernel]
    pub fn pixel_at(&self, depth: F) -> F {
        when_uniform(self.perspective, F::from(1.0), || depth) * F::splat(self.screen.pixel)
    }

    /// Unprojects a pixel position and a depth to view space.
    #[kernel]
    pub fn unproject(&self, place: Vec2<F>, depth: F) -> Vec3<F> {
        let across = (place - Vec2::splat(self.screen.principal_point)) * self.pixel_at(depth);
        vec3(across.x * F::splat(self.screen.pixel_aspect), across.y, depth)
    }

    /// Projects a view-space point in front of the camera to a pixel position.
    #[kernel]
    pub fn project(&self, point: Vec3<F>) -> Vec2<F> {
        let across = vec2(point.x * F::splat(self.screen.pixel_aspect.inverse()), point.y);
        across * self.pixel_at(point.z).at_least(1e-30).inverse() + Vec2::splat(self.screen.principal_point)
    }

    /// The unit vector from a point to the eye.
    #[kernel]
    pub fn to_eye(&self, point: Vec3<F>) -> Vec3<F> {
        when_uniform(self.perspective, [0.0, 0.0, -1.0].into(), || -point.normalized())
    }

    /// The origin and the unit direction of the ray through a pixel position, in world axes.
    #[kernel]
    pub fn view_ray(&self, place: Vec2<F>) -> [Vec3<F>; 2] {
        let direction = -self.to_eye(self.unproject(place, F::from(1.0)));
        [self.to_world(self.unproject(place, F::from(0.0))), self.to_world(direction)]
    }

    /// The point of a sample's plane at a position within its pixel.
    #[kernel]
    pub fn on_plane(&self, sample: GBufferSample<F>, place: Vec2<F>) -> Vec3<F> {
        let beside = self.unproject(place, sample.position.z);
        let to_eye = self.to_eye(beside);
        beside + to_eye * (sample.normal.dot(sample.position - beside) / sample.normal.dot(to_eye).at_least(0.05))
    }

    /// Decodes one pixel. Coordinates are clamped to the edges.
    #[kernel]
    pub fn at(&self, x: Int<F>, y: Int<F>) -> GBufferSample<F> {
        self.decode(self.geometry.at(x, y), self.geometry.centre_of(x, y))
    }

    /// The same as [`at`](Self::at), and quicker where the lanes are a run of one line.
    #[kernel]
    pub fn in_line(&self, x: Int<F>, y: Int<F>) -> GBufferSample<F> {
        self.decode(self.geometry.in_line(x, y), self.geometry.centre_of(x, y))
    }

    /// The pixel that holds a position, which is clamped to the edges.
    #[kernel]
    pub fn under(&self, place: Vec2<F>) -> GBufferSample<F> {
        let (texel, centre) = self.geometry.under(place);
        self.decode(texel, centre)
    }

    #[kernel]
    fn decode(&self, texel: Vec4<F>, centre: Vec2<F>) -> GBufferSample<F> {
        let flat = vec2(texel.y - NORMAL_OFFSET, texel.z - NORMAL_OFFSET);
        let scale = F::from(2.0) / (flat.dot(flat) + 1.0);
        let normal = vec3(flat.x * scale, flat.y * scale, scale.complement());
        GBufferSample { position: self.unproject(centre, texel.x), normal, roughness: texel.w }
    }

    /// Encodes a surface as a G-buffer pixel. The normal is that of the side that is seen, projected stereographically from
    /// +Z, which faces away from the camera.
    #[kernel]
    pub fn encode(&self, surface: Surface<F>) -> Vec4<F> {
        let is_turned = surface.face_normal.dot(surface.hit.to_eye).less(-1e-3);
        let normal = self.to_view(is_turned.select(-surface.normal, surface.normal));
        let flat = vec2(normal.x, normal.y) * normal.z.complement().at_least(0.05).inverse();
        let depth = self.to_view(surface.position).z.at_least(1e-20);
        vec4(depth, flat.x + NORMAL_OFFSET, flat.y + NORMAL_OFFSET, surface.reflectance.roughness)
    }

    /// The bilateral weight: 1 if two samples lie on one surface, falling to 0 across a depth step or a crease.
    #[kernel]
    pub fn bilateral_weight(&self, own: GBufferSample<F>, other: GBufferSample<F>) -> F {
        let apart = other.position - own.position;
        let allowed = apart.dot(apart).sqrt() * 0.3 + self.pixel_at(own.position.z) * 0.5;
        let flatness = (F::from(2.0) - own.normal.dot(apart).abs() * 2.0 / allowed.at_least(1e-30)).saturate();
        other.position.z.greater(0.0).then_real(flatness * (own.normal.dot(other.normal) * 3.0 - 1.5).saturate())
    }
}

/// Rotates a vector from tangent space, where the normal is +Z, to view space.
#[kernel]
pub fn around<F: Real>(normal: Vec3<F>, local: Vec3<F>) -> Vec3<F> {
    // The shortest rotation from -Z, which is discontinuous only for a normal that faces away from the camera.
    let bend = normal.x / normal.z.complement().at_least(1e-3);
    let tangent = vec3((normal.x * bend).complement(), -normal.y * bend, normal.x);
    tangent * local.x + normal.cross(tangent) * local.y + normal * local.z
}

/// 1 up to three quarters of a limit, falling to 0 at it.
#[kernel]
pub fn fade_out<F: Real>(value: F, limit: F) -> F {
    (F::from(4.0) - value * 4.0 / limit.at_least(1e-9)).saturate()
}
