//! All about a pass that its kernels are specialised for.

use std::sync::Arc;

use shader::binding::Compare;
use shader::{Interpolation, Program};

/// A pass's shaders, how they are connected, and its fixed state.
#[derive(Clone, Debug, Hash)]
pub struct Pipeline {
    /// `None` if one triangle covers the target.
    pub vertex: Option<VertexStage>,
    /// See [`FragmentStage`].
    pub fragment: FragmentStage,
    /// The colour targets.
    pub targets: Vec<ColorTarget>,
    /// How fragments are combined with what all float targets hold.
    pub blend: Blend,
    /// `None` without a depth target.
    pub depth: Option<DepthTest>,
}

/// A vertex shader.
#[derive(Clone, Debug, Hash)]
pub struct VertexStage {
    /// Its program.
    pub program: Arc<Program>,
    /// The source of each word of its parameters.
    pub inputs: Vec<VertexWord>,
    /// For each word of its result, the word of a shaded vertex that keeps it.
    pub outputs: Vec<usize>,
}

/// Where a word of a vertex shader's parameters comes from.
#[derive(Clone, Copy, Debug, Hash)]
pub enum VertexWord {
    /// `@builtin(vertex_index)`.
    VertexIndex,
    /// `@builtin(instance_index)`.
    InstanceIndex,
    /// A component of an attribute.
    Attribute(Attribute, usize),
}

/// A vertex attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// This row of the vertex.
    PerVertex(usize),
    /// This row of the instance.
    PerInstance(usize),
    /// One of a scene's mesh.
    Mesh(MeshAttribute),
}

/// An attribute of a scene's mesh, in the mesh's space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum MeshAttribute {
    /// With a w of 1.
    Position,
    /// With a w of 0.
    Normal,
    /// The first texture coordinates.
    Uv,
    /// With its handedness in w; +X if the mesh has none.
    Tangent,
    /// Linear; white if the mesh has none.
    Color,
}

/// A fragment shader.
#[derive(Clone, Debug, Hash)]
pub struct FragmentStage {
    /// Its program.
    pub program: Arc<Program>,
    /// The source of each word of its parameters.
    pub inputs: Vec<FragmentWord>,
    /// The word of its result that is `@builtin(frag_depth)`.
    pub depth: Option<usize>,
    /// The word of its result that is `@builtin(sample_mask)`.
    pub sample_mask: Option<usize>,
}

/// Where a word of a fragment shader's parameters comes from.
#[derive(Clone, Copy, Debug, Hash)]
pub enum FragmentWord {
    /// A component of `@builtin(position)`.
    Position(usize),
    /// The pixel's column or row, as an integer.
    Pixel(usize),
    /// `@builtin(front_facing)`.
    FrontFacing,
    /// `@builtin(primitive_index)`.
    PrimitiveIndex,
    /// The same for every fragment, as there is one sample.
    Constant(i32),
    /// This word of the shaded vertices.
    Varying(usize, Interpolation),
}

/// A colour target, and the output that goes to it.
#[derive(Clone, Debug, Hash)]
pub struct ColorTarget {
    /// See [`Format`].
    pub format: Format,
    /// Which words of the fragment shader's result those are. Channels that it lacks are 0, and alpha is 1.
    pub words: std::ops::Range<usize>,
}

/// What a target can hold. Every target is kept as four words for each pixel, rounded to its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they have WebGPU's names")]
pub enum Format {
    Rgba8Unorm,
    Rgba8UnormSrgb,
    Rgba16Float,
    Rgba32Float,
    Rgba32Uint,
    Rgba32Sint,
    /// That of the frame's own HDR buffer, for effects: finite, and not negative.
    Light {
        is_half: bool,
    },
}

impl Format {
    /// Those that a scene file can name.
    pub const NAMED: [(&str, Self); 6] = [
        ("rgba8unorm", Self::Rgba8Unorm),
        ("rgba8unorm-srgb", Self::Rgba8UnormSrgb),
        ("rgba16float", Self::Rgba16Float),
        ("rgba32float", Self::Rgba32Float),
        ("rgba32uint", Self::Rgba32Uint),
        ("rgba32sint", Self::Rgba32Sint),
    ];

    /// Whether it holds integers, which cannot be blended or filtered.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Rgba32Uint | Self::Rgba32Sint)
    }
}

/// How a fragment is combined with its target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Blend {
    /// It takes the target's place.
    #[default]
    Replace,
    /// It lies over the target, with straight alpha.
    Alpha,
    /// It lies over the target, with premultiplied alpha.
    Premultiplied,
    /// They are added.
    Add,
}

/// A depth test.
#[derive(Clone, Copy, Debug, Hash)]
pub struct DepthTest {
    /// What a fragment's depth must be to the stored one.
    pub compare: Compare,
    /// Whether a fragment that passes stores its depth.
    pub writes: bool,
}

impl Pipeline {
    /// Rows in a shaded vertex.
    pub fn vertex_rows(&self) -> usize {
        self.vertex.as_ref().map_or(2, |stage| stage.outputs.iter().max().map_or(1, |last| last / 4 + 1))
    }

    /// How many targets it has, with that for depth.
    pub fn attachments(&self) -> usize {
        self.targets.len() + usize::from(self.depth.is_some())
    }
}
