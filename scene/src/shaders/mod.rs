//! Users' shaders, with their bindings resolved and their programs compiled: passes, materials and effects.

mod block;
mod compile_pass;
mod geometry;
mod hooks;
mod link;
mod linked;
mod pass;
mod stages;
mod template;
mod textures;

pub use block::{Block, Drawn, Matrices, Occasion, Pools};
pub use geometry::{Geometry, Listed};
pub use hooks::{Effect, EffectPasses, MaterialProgram};
pub(crate) use link::Linker;
pub use linked::Linked;
pub use pass::{ScenePass, Start};
pub use template::{Description, describe};
