//! Each step of a frame. [`list`](crate::list) calls them in order.

pub mod aovs;
pub mod backdrop;
pub mod cascades;
pub mod clusters;
pub mod culling;
pub mod effects;
pub mod floor;
pub mod fog;
pub mod g_buffer;
mod panes;
pub mod path_tracing;
pub mod pipeline;
pub mod post;
pub mod pyramid;
pub mod scene_textures;
pub mod spots;
pub mod user_effects;
pub mod user_passes;
