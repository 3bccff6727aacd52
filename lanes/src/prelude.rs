//! What a file of kernels needs.

pub use kernel_macros::{Value, kernel};

pub use crate::number::{
    Buffer, BufferHandle, Flags, Int, Local, Mask, Real, Target, Uniform, Value, each, either, for_each_distinct,
    in_any_lane, open, read, read_uniform, repeat, repeat_while, when, when_uniform, write,
};
pub use crate::vector::{Vec2, Vec3, Vec4, vec2, vec3, vec4};
