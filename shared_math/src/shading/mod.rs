//! Shading the visibility buffer: blending, MSAA resolve and output encoding.

pub mod aov;
pub mod blend;
pub mod debug_views;
pub mod display;
pub mod fragment;
pub mod probe;
pub mod resolve;
pub mod shade;
