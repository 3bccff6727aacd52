//! What a program knows about its bindings when it is compiled, and the records that hold the rest.
//!
//! All the bindings of one draw lie in one *block* of records: each buffer's words in WGSL's own layout, and each
//! texture's [`TextureHeader`] followed by its [`TextureLevel`]s.

use lanes::number::Memory;
use lanes::prelude::*;

/// All that a program can read.
pub struct Resources<'a, M: Memory> {
    /// The records that hold its block.
    pub records: M::Buffer<'a>,
    /// The pool of textures whose texels are four words.
    pub rows: M::Pool<'a>,
    /// The pool of textures whose texels are four bytes.
    pub texels: M::Pool<'a>,
}

/// What one of a shader's global variables is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// A uniform or storage buffer.
    Buffer {
        /// Its first row in the block.
        row: u32,
        /// Its size, which decides the length of an array that has none of its own.
        bytes: u32,
    },
    /// A texture.
    Texture(Texture),
    /// A sampler.
    Sampler(Sampler),
}

/// The part of a texture's description that a program is specialised for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    /// The row of its [`TextureHeader`] in the block.
    pub row: u32,
    /// How its texels are stored; `None` if that differs from draw to draw.
    pub texels: Option<Texels>,
    /// Whether it may have more than one level. Sampling one that has not needs no derivatives.
    pub has_mips: bool,
}

/// What a texture's coordinates mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    /// 1D: one row.
    Line,
    /// 2D.
    Flat,
    /// 3D: its layers are slices.
    Volume,
    /// Each six layers are a cube's faces: +X, -X, +Y, -Y, +Z and -Z.
    Cube,
}

/// How texels are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Texels {
    /// Four bytes in a word of the pool of texels.
    Bytes,
    /// The same, with sRGB colours.
    SrgbBytes,
    /// Four floats or integers in a row of the pool of rows.
    Words,
}

/// The first record of a texture.
#[derive(Clone, Copy, Value)]
pub struct TextureHeader<F: Real> {
    /// The handle of its texels in their pool.
    pub texels: BufferHandle<F>,
    /// How many levels it has.
    pub levels: Int<F>,
    /// Its [`Texels`], as a number.
    pub format: Int<F>,
}

/// One mip level. Its layers follow each other.
#[derive(Clone, Copy, Value)]
pub struct TextureLevel<F: Real> {
    /// Its width, its height, and how many layers, faces or slices it has.
    pub size: [Int<F>; 3],
    /// The index of its first texel.
    pub first: Int<F>,
}

/// A sampler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Whether it filters linearly, within and between levels.
    pub is_linear: bool,
    /// What lies past a texture's edges.
    pub wrap: Wrap,
    /// For a comparison sampler.
    pub compare: Option<Compare>,
}

/// WebGPU's address modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they have WebGPU's names")]
pub enum Wrap {
    #[default]
    Clamp,
    Repeat,
    Mirror,
}

/// WebGPU's compare functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they have WebGPU's names")]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

impl Compare {
    /// Whether a new depth passes against a stored one.
    #[kernel]
    pub fn passes<F: Real>(self, new: F, stored: F) -> Mask<F> {
        match self {
            Self::Never => Mask::from(false),
            Self::Less => new.less(stored),
            Self::Equal => new.less_eq(stored) & new.greater_eq(stored),
            Self::LessEqual => new.less_eq(stored),
            Self::Greater => new.greater(stored),
            Self::NotEqual => new.less(stored) | new.greater(stored),
            Self::GreaterEqual => new.greater_eq(stored),
            Self::Always => Mask::from(true),
        }
    }
}
