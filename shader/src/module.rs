//! A WGSL module that naga has parsed and validated.

use std::any::Any;
use std::error::Error;
use std::sync::{Arc, OnceLock, Weak};

use naga::valid::{Capabilities, ModuleInfo, ShaderStages, SubgroupOperationSet, ValidationFlags, Validator};
use naga::{Span, TypeInner};
use parking_lot::Mutex;

use crate::error::ShaderError;
use crate::limits;
use crate::source::{File, Source};
use crate::types::{Type, Unsupported};

/// A valid WGSL module. What Diptych does not support is refused only when a [program](crate::Program) uses it.
#[derive(Debug)]
pub struct Shader {
    pub(crate) source: Source,
    pub(crate) module: naga::Module,
    pub(crate) info: ModuleInfo,
    /// By naga's handle.
    pub(crate) types: Vec<Result<Type, Unsupported>>,
    /// Where each entry point is declared, of which naga keeps no span.
    pub(crate) entry_offsets: Vec<usize>,
    /// Its programs that have been compiled. A thousand objects may share one material.
    pub(crate) programs: Mutex<Vec<Weak<dyn Any + Send + Sync>>>,
    /// Itself with [markers](crate::markers), once a trace has needed that.
    pub(crate) marked: OnceLock<Result<Arc<Self>, ShaderError>>,
}

impl Shader {
    /// Parses and validates a module.
    pub fn new(source: Source) -> Result<Self, ShaderError> {
        source.check(limits::SOURCE_BYTES, &mut 0)?;
        let parsed = Self::parse(&source.text).map_err(|(offset, message)| source.error(offset, message))?;
        Ok(Self::of(source, parsed))
    }

    /// An error is an offset in the text, and a message.
    pub(crate) fn parse(text: &str) -> Result<(naga::Module, ModuleInfo), (usize, String)> {
        let module = naga::front::wgsl::parse_str(text).map_err(|error| {
            let labels = error.labels().map(|(_, label)| label);
            let span = error.labels().next().map_or(Span::UNDEFINED, |(span, _)| span);
            (start(span), sentence([error.message()].into_iter().chain(labels).chain(error.notes())))
        })?;
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        validator.subgroup_stages(ShaderStages::all()).subgroup_operations(SubgroupOperationSet::all());
        let info = validator.validate(&module).map_err(|error| {
            let causes = std::iter::successors(Some(error.as_inner() as &dyn Error), |&cause| cause.source());
            let causes = Vec::from_iter(causes.map(ToString::to_string));
            // The spans lead from the function inwards.
            let span = error.spans().last().map_or(Span::UNDEFINED, |(span, _)| *span);
            (start(span), sentence(causes.iter().map(String::as_str)))
        })?;
        Ok((module, info))
    }

    pub(crate) fn of(source: Source, (module, info): (naga::Module, ModuleInfo)) -> Self {
        let mut types = Vec::new();
        for (_, ty) in module.types.iter() {
            types.push(Type::of(&ty.inner, source.written_name(ty.name.as_deref().unwrap_or_default()), &types));
        }
        let entry_offsets = source.function_offsets(module.entry_points.iter().map(|entry| entry.name.as_str()));
        Self { source, module, info, types, entry_offsets, programs: Mutex::default(), marked: OnceLock::new() }
    }

    /// Like [`new`](Self::new), for a shader that may use a library. Its own names hide the library's.
    pub fn with_library(source: &Source, mut library: File) -> Result<Self, ShaderError> {
        loop {
            let mut whole = source.clone();
            whole.append(library.clone());
            let shader = Self::new(whole);
            let twice = shader.as_ref().err().and_then(|error| error.message.strip_prefix("redefinition of `"));
            match twice.and_then(|rest| library.without_name(rest.split_once('`')?.0)) {
                Some(renamed) => library = renamed,
                None => return shader,
            }
        }
    }

    /// Its text and files.
    pub fn source(&self) -> &Source {
        &self.source
    }

    pub(crate) fn error(&self, span: Span, message: impl Into<String>) -> ShaderError {
        self.source.error(start(span), message)
    }

    pub(crate) fn refusal(&self, span: Span, what: &str) -> ShaderError {
        self.error(span, format!("{what} is not supported"))
    }

    pub(crate) fn type_of(&self, ty: naga::Handle<naga::Type>, span: Span) -> Result<Type, ShaderError> {
        self.types[ty.index()].clone().map_err(|what| self.refusal(span, what))
    }

    /// The type of an expression that is not a pointer, a texture or a sampler.
    pub(crate) fn resolved(&self, resolution: &naga::proc::TypeResolution, span: Span) -> Result<Type, ShaderError> {
        let unnamed = |inner: &TypeInner| Type::of(inner, "", &self.types).map_err(|what| self.refusal(span, what));
        resolution
            .handle()
            .map_or_else(|| unnamed(resolution.inner_with(&self.module.types)), |ty| self.type_of(ty, span))
    }

    pub(crate) fn name<'a>(&'a self, name: &'a Option<String>) -> &'a str {
        self.source.written_name(name.as_deref().unwrap_or_default())
    }
}

pub(crate) fn start(span: Span) -> usize {
    span.to_range().map_or(0, |range| range.start)
}

/// Joins the parts of one of naga's messages, without those that say nothing new.
fn sentence<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    parts.fold(String::new(), |said, part| match () {
        () if said.contains(part) => said,
        () if said.is_empty() => part.into(),
        () => format!("{said}: {part}"),
    })
}
