//! Users' shaders, with their bindings resolved and their programs compiled: passes, materials and effects.

mod block;
mod compile_pass;
mod geometry;
mod hooks;
mod link;
mod linked;
mod pass;
mod scene_values;
mod stages;
mod template;
mod textures;

pub use block::{Block, FrameTexture, Pools};
pub use geometry::{Geometry, VertexLists};
pub use hooks::{Effect, EffectPasses, MaterialProgram};
pub(crate) use link::Linker;
pub use linked::Linked;
pub use pass::{ScenePass, Start};
pub use scene_values::{Matrices, SceneValues};
pub use template::{Description, describe};
