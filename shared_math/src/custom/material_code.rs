//! A material's own code, whether that is Rust or WGSL.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use lanes::prelude::*;
use shader::{Driver, Invocation, Lanes, Subject};
use strum::EnumCount;

use super::{Hook, Method, Program};

/// The program of each [`Hook`] that a shader defines.
pub type MaterialShader = [Option<Arc<shader::Program>>; Hook::COUNT];

/// What `material.program` or `material.shader` names.
#[derive(Clone, Debug)]
pub enum MaterialCode {
    /// A [`MaterialProgram`](super::MaterialProgram).
    Rust(Arc<Program>),
    /// A shader.
    Wgsl(MaterialShader),
}

/// All that a call needs besides its arguments.
pub struct Caller<'a, 'b, F: Real> {
    /// The frame's records.
    pub records: Buffer<'a, F>,
    /// What runs WGSL.
    pub driver: &'b dyn Driver,
    /// The row of the parameters, or of the block of bindings.
    pub parameters: Int<Uniform<F>>,
    /// The lanes whose results count.
    pub active: Mask<F>,
}

impl MaterialCode {
    /// The program of a hook, if it is a shader that defines that.
    #[inline(always)]
    pub fn shader(&self, hook: Hook) -> Option<&Arc<shader::Program>> {
        if let Self::Wgsl(programs) = self { programs[hook as usize].as_ref() } else { None }
    }

    /// Whether a call of this hook may change anything.
    #[inline(always)]
    pub fn may_define(&self, hook: Hook) -> bool {
        matches!(self, Self::Rust(_)) || self.shader(hook).is_some()
    }

    /// Whether both are the very same code.
    pub fn is(&self, other: &Self) -> bool {
        let address = |program: &Option<Arc<shader::Program>>| program.as_ref().map(Arc::as_ptr);
        match (self, other) {
            (Self::Rust(own), Self::Rust(other)) => own.id == other.id,
            (Self::Wgsl(own), Self::Wgsl(other)) => own.iter().map(address).eq(other.iter().map(address)),
            _ => false,
        }
    }

    /// Calls a hook. A shader also asks for its `place`, for messages, and if it takes derivatives for the arguments at
    /// the `next` pixel along an axis.
    #[kernel]
    pub fn call<F: Real>(
        &self,
        caller: &Caller<'_, '_, F>,
        method: &mut Method<F>,
        place: impl FnOnce() -> [Int<F>; 2],
        next: impl Fn(usize) -> Method<F>,
    ) {
        if let Self::Rust(program) = self {
            return program.call(caller.records, caller.parameters, method);
        }
        let Some(program) = self.shader(method.hook()) else { return };
        let subject = if method.hook() == Hook::Displace { Subject::Vertex } else { Subject::Pixel };
        let mut invocation = Invocation::new(caller.parameters, Lanes::of(caller.active), subject, place());
        invocation.parameters[0] = method.words();
        for axis in (0..2).filter(|axis| program.reads_neighbour(axis + 1)) {
            invocation.parameters[axis + 1] = next(axis).words();
        }
        caller.driver.call(program, &mut invocation);
        method.take_result(&invocation);
    }
}

impl Hash for MaterialCode {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Rust(program) => program.id.hash(state),
            Self::Wgsl(programs) => programs.hash(state),
        }
    }
}
