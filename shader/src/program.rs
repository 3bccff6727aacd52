//! One function of a shader, ready for either path.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock, Weak};

use lanes::number::{SimdLevel, Word};
use lanes::prelude::*;
use lanes::wgsl::{Binding, Device, Sym};

use crate::binding::Resources;
use crate::error::{Location, ShaderError};
use crate::interface::Function;
use crate::interpreter::{self, Bytecode, Machine, Width};
use crate::invocation::{Invocation, Output};
use crate::ir::{Code, Statement, Value};
use crate::kernels::elementary::is_nan;
use crate::limits;
use crate::lower::{Linkage, lower};
use crate::module::Shader;
use crate::replicate::replicate;
use crate::trace::{Site, Trace};
use crate::types::Scalar;
use crate::writer;

/// A function with all that it calls, compiled for the shapes of its bindings.
#[derive(Debug)]
pub struct Program {
    /// The shader that it comes from.
    pub shader: Arc<Shader>,
    /// Its function there.
    pub function: Function,
    /// A hash of what it computes.
    pub id: u64,
    /// What it is specialised for.
    pub linkage: Linkage,
    /// Which words of its result are floats.
    floats: Vec<usize>,
    traced: OnceLock<Result<Arc<Self>, ShaderError>>,
    code: Code,
    bytecode: Arc<Bytecode>,
    neighbours: [bool; 4],
    sites: Vec<Site>,
}

impl Program {
    /// Compiles a function, unless the same program is still in use.
    pub fn new(shader: &Arc<Shader>, function: &Function, linkage: &Linkage) -> Result<Arc<Self>, ShaderError> {
        let programs = || shader.programs.lock();
        programs().retain(|known| known.strong_count() > 0);
        let is_same = |known: &Arc<Self>| known.function == *function && known.linkage == *linkage;
        if let Some(known) = programs().iter().filter_map(|known| known.upgrade()?.downcast().ok()).find(is_same) {
            return Ok(known);
        }
        let program = Arc::new(Self::compile(shader, function, linkage, false)?);
        programs().push(Arc::downgrade(&program) as Weak<_>);
        Ok(program)
    }

    /// The same program, but one that also logs its variables. It must be run in one lane at a time.
    pub fn traced(&self) -> Result<Arc<Self>, ShaderError> {
        let compile = || {
            let marked = self.shader.marked.get_or_init(|| self.shader.with_markers().map(Arc::new)).clone()?;
            Self::compile(&marked, &self.function, &self.linkage, true).map(Arc::new)
        };
        self.traced.get_or_init(compile).clone()
    }

    fn compile(
        shader: &Arc<Shader>,
        function: &Function,
        linkage: &Linkage,
        is_traced: bool,
    ) -> Result<Self, ShaderError> {
        let (code, sites) = lower(shader, function, linkage, is_traced)?;
        let code = replicate(&code);
        let bytecode = interpreter::compile(&code);
        let words = bytecode.register_count;
        let limit = limits::MEMORY_WORDS * if is_traced { 8 } else { 1 };
        if words > limit {
            let message = format!("{words} numbers in variables at once is past the limit of {limit}");
            return Err(ShaderError { location: function.location.clone(), message });
        }
        let scalars = shader.result_scalars(function);
        Ok(Self {
            shader: shader.clone(),
            function: function.clone(),
            id: BuildHasherDefault::<DefaultHasher>::new().hash_one(&code),
            linkage: linkage.clone(),
            floats: (0..scalars.len()).filter(|&word| scalars[word] == Scalar::F32).collect(),
            traced: OnceLock::new(),
            neighbours: std::array::from_fn(|pixel| bytecode.inputs.iter().any(|(input, _)| input.neighbour == pixel)),
            bytecode: bytecode.into(),
            code,
            sites,
        })
    }

    /// Whether it has a loop that was not unrolled, and so may use its budget up.
    pub fn has_loops(&self) -> bool {
        fn any_in(statements: &[Statement]) -> bool {
            statements.iter().any(|statement| match statement {
                Statement::When { body, .. } => any_in(body),
                other => matches!(other, Statement::Loop(_)),
            })
        }
        any_in(&self.code.body)
    }

    /// Whether it can reach a `discard`.
    pub fn may_discard(&self) -> bool {
        self.code.outputs[Output::IsDiscarded.index(self.code.outputs.len())] != Value::FALSE
    }

    /// Whether a result that is not discarded has a NaN.
    #[kernel]
    pub fn gives_nan<F: Real>(&self, output: impl Fn(Output) -> Int<F>) -> Mask<F> {
        let mut has_nan = Mask::from(false);
        for &word in &self.floats {
            has_nan = has_nan | is_nan(output(Output::Word(word)).as_real_bits());
        }
        has_nan & output(Output::IsDiscarded).equals(0)
    }

    /// Where the loop is that an [`Output::EndlessLoop`] names.
    pub(crate) fn locate(&self, site: Word) -> Location {
        let site = usize::try_from(site - 1).ok().and_then(|index| self.sites.get(index));
        site.map_or_else(|| self.function.location.clone(), |site| self.shader.source.locate(site.offset))
    }

    pub(crate) fn machine(&self, level: SimdLevel, width: Width) -> Machine {
        Machine::new(self.bytecode.clone(), level, width)
    }

    /// Whether it reads any parameter of a [neighbour](crate::Input::neighbour).
    #[inline(always)]
    pub fn reads_neighbour(&self, neighbour: usize) -> bool {
        self.neighbours[neighbour]
    }

    /// Records it as WGSL, and gives the invocation its outputs. Only a traced program writes to `log`.
    pub fn record(&self, resources: &Resources<'_, Device>, log: Binding, invocation: &mut Invocation<Sym>) {
        invocation.outputs = writer::write(&self.code, resources, log, invocation);
    }

    /// Reads what it logged, if it is traced.
    pub fn read_trace(&self, log: &[Word]) -> Trace {
        Trace::read(log, &self.sites, &self.shader.source)
    }
}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}
