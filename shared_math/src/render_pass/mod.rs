//! A user's `[[pass]]`: WebGPU's render pipeline around their vertex and fragment shaders.
//!
//! [`vertex`] shades the vertices, [`setup`] makes one record of each triangle, and [`groups`] bounds runs of those. Each
//! pixel then meets its triangles in draw order: [`fragment`] gives the shader its inputs, and [`merge`] tests and blends.
//! All of that is shared code, since hardware blends and rounds in its own way.

pub mod fragment;
pub mod groups;
pub mod merge;
pub mod pipeline;
pub mod setup;
pub mod vertex;

use lanes::prelude::*;

/// What the pixels of one pass read. Its [`Attachment`]s follow it: the colour targets, and then any depth target.
#[derive(Clone, Copy, Value)]
pub struct RenderPass<F: Real> {
    /// The width and height of its targets.
    pub size: [Int<F>; 2],
    /// The shaded vertices. Each has its position, and then a row for each `@location`.
    pub vertices: BufferHandle<F>,
    /// The [triangles](setup::PassTriangle).
    pub triangles: BufferHandle<F>,
    /// How many of those there are.
    pub count: Int<F>,
    /// The bounds of each [group](groups) of triangles, and of each group of those groups.
    pub groups: [BufferHandle<F>; 2],
}

/// What a target holds before its pass draws.
#[derive(Clone, Copy, Value)]
pub struct Attachment<F: Real> {
    /// The bits of the clear value.
    pub clear: [Int<F>; 4],
    /// Whether it starts as a copy of `earlier` instead.
    pub is_loaded: Mask<F>,
    /// A target of the same size.
    pub earlier: BufferHandle<F>,
}
