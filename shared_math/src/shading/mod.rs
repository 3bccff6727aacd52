//! From what a pixel's MSAA samples see to its stored colour.

pub mod blend;
pub mod debug_views;
pub mod display;
pub mod fragment;
pub mod probe;
pub mod resolve;
pub mod shade;
