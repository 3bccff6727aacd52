//! Every formula of the renderer, written once and generic over the number type.
//!
//! [`number`] is the interface, and [`wgsl`] records kernels for the GPU. [`pipeline`] holds the stages that turn
//! [`records`] into pixels; the other modules are the terms that those stages are built from.

// Lets the macros name this crate the way that users' code does.
extern crate self as shared_math;

pub mod albedo;
pub mod area;
pub mod brdf;
pub mod cascade;
pub mod cluster;
pub mod color;
pub mod custom;
pub mod elementary;
pub mod environment;
pub mod fog;
pub mod harmonics;
pub mod layered;
pub mod light;
pub mod noise;
pub mod number;
pub mod pipeline;
pub mod plane;
pub mod post;
pub mod prefilter;
pub mod rays;
pub mod records;
pub mod screen;
pub mod shadow;
pub mod texture;
pub mod tonemap;
pub mod vector;
pub mod wgsl;

pub use kernel_macros::kernel;

/// What a kernel file needs.
pub mod prelude {
    pub use kernel_macros::{Value, kernel};

    pub use crate::number::{
        Buffer, Int, Local, Mask, Real, Target, Uniform, Value, each, either, for_each_distinct, read, repeat,
        repeat_while, when, when_uniform, write,
    };
    pub use crate::vector::{Vec2, Vec3, Vec4, vec2, vec3, vec4};
}
