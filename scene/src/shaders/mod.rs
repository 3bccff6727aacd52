//! Users' shaders, with their bindings resolved and their programs compiled: passes, materials and effects.

mod block;
mod geometry;
mod hooks;
mod link;
mod pass;
mod stages;
mod template;
mod textures;

pub use block::{Block, Drawn, Matrices, Occasion, Pools};
pub use geometry::{Geometry, Listed};
pub use hooks::{Effect, EffectPasses, MaterialProgram};
pub use link::Linked;
pub(crate) use link::Linker;
pub use pass::{ScenePass, Start};
pub use template::{Description, describe};
