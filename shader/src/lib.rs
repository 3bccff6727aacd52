//! Users' WGSL: reading it, running it on packets, and writing it out again.
//!
//! naga parses and validates a [`Shader`]. One of its functions is then lowered to a [`Program`] of scalar operations,
//! each of which is a kernel. The CPU path runs that program on an [`Interpreter`], and the GPU path
//! [records](Program::record) it as WGSL. This crate knows nothing of scenes.

pub mod binding;
mod call;
mod driver;
mod error;
mod host;
mod imports;
mod interface;
mod interpreter;
mod invocation;
mod ir;
mod kernels;
pub mod limits;
mod lower;
mod markers;
mod module;
mod program;
mod replicate;
mod scan;
mod source;
mod stack;
mod trace;
mod types;
mod walk;
mod writer;

pub use call::{Call, Outcome};
pub use driver::Driver;
pub use error::{Location, ShaderError};
pub use host::Interpreter;
pub use imports::Modules;
pub use interface::{Constant, Function, Global, GlobalKind, Interpolation, Port, Role, Stage, TextureType};
pub use interpreter::{BATCH, Machine, Width};
pub use invocation::{Invocation, Lanes, Output, Subject};
pub use ir::{Input, Slot};
pub use kernels::elementary::{from_half, from_unorm8, is_nan, to_half};
pub use lower::{Linkage, Neighbours};
pub use module::Shader;
pub use program::Program;
pub use source::{File, Source};
pub use stack::{StackError, on_large_stack};
pub use trace::{Step, Trace};
pub use types::{Array, Member, Part, Scalar, Struct, Type};
