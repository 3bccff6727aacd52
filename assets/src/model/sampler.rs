//! How a material reads an image.

use std::sync::Arc;

use crate::image::MipChain;

/// What lies beyond an image's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// Its edge.
    Clamp,
    /// Itself.
    Repeat,
    /// Its mirror image.
    Mirror,
}

/// How a value between two texels, or two mip levels, is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The nearer one is taken.
    Nearest,
    /// They are blended.
    Linear,
}

/// A glTF sampler.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// Along u and along v.
    pub wrap: [Wrap; 2],
    /// Where a texel is larger than a pixel.
    pub magnify: Filter,
    /// Where it is smaller.
    pub minify: Filter,
    /// Between mip levels; `None` reads only the first.
    pub mipmap: Option<Filter>,
}

impl Sampler {
    /// Blends texels and levels.
    pub const fn trilinear(wrap: Wrap) -> Self {
        Self { wrap: [wrap; 2], magnify: Filter::Linear, minify: Filter::Linear, mipmap: Some(Filter::Linear) }
    }
}

/// An image with its sampler, and the coordinates of KHR_texture_transform.
#[derive(Clone, Debug)]
pub struct TextureUse {
    /// Its mip levels.
    pub image: Arc<MipChain>,
    /// See [`Sampler`].
    pub sampler: Sampler,
    /// Which of the mesh's texture coordinates it uses.
    pub uv_set: usize,
    /// Added to the coordinates last.
    pub offset: [f64; 2],
    /// In radians.
    pub rotation: f64,
    /// Multiplies the coordinates first.
    pub scale: [f64; 2],
}

impl TextureUse {
    /// Repeating and trilinear, with the first coordinates scaled.
    pub fn tiled(image: Arc<MipChain>, scale: [f64; 2]) -> Self {
        Self { image, sampler: Sampler::trilinear(Wrap::Repeat), uv_set: 0, offset: [0.0; 2], rotation: 0.0, scale }
    }

    /// Rows of the matrix that scales, turns anticlockwise as the image is seen, and shifts.
    pub fn transform(&self) -> [[f64; 3]; 2] {
        let [[a, b], [c, d]] = uv_axes(self.rotation, self.scale);
        [[a, b, self.offset[0]], [c, d, self.offset[1]]]
    }
}

/// Rows of the linear part of [`TextureUse::transform`].
pub fn uv_axes(rotation: f64, [across, down]: [f64; 2]) -> [[f64; 2]; 2] {
    let (sine, cosine) = libm::sincos(rotation);
    [[cosine * across, sine * down], [-sine * across, cosine * down]]
}
