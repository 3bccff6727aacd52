//! An image's compressed blocks, which a GPU can sample as they are.

use crate::Blob;

/// A block format that GPUs sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the formats' own names")]
pub enum Compression {
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6h,
    Bc7,
}

/// An image's levels as its file stores them.
#[derive(Clone, Debug)]
pub struct Blocks {
    pub compression: Compression,
    pub words: Blob,
    pub levels: usize,
    /// Whether its red stands for all three colours.
    pub is_grey: bool,
    /// Whether it has only the x and y of a normal.
    pub lacks_normal_z: bool,
    /// Whether its alpha means nothing.
    pub is_opaque: bool,
}
