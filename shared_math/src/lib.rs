//! Every formula of the renderer, written once and generic over the number type.
//!
//! [`pipeline`] holds the stages that turn
//! [`records`] into pixels; the other modules are the terms that those stages are built from.

pub mod albedo;
pub mod area;
pub mod brdf;
pub mod cascade;
pub mod cluster;
pub mod custom;
pub mod environment;
pub mod fog;
pub mod harmonics;
pub mod layered;
pub mod library;
pub mod light;
pub mod noise;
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
