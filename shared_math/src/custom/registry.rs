//! The names by which scene files choose users' code.

use std::sync::Arc;

use super::{Effect, MaterialProgram, Program, ProgramKind};

/// The most material programs that can be registered, besides the standard one.
pub const MOST_MATERIAL_PROGRAMS: usize = 8;

/// Why a [`Registry`] refused an effect or a material program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name:?} cannot be registered: {cause}")]
pub struct RegistryError {
    name: String,
    cause: String,
}

/// Effects and material programs, by name.
///
/// Adding to it never fails, so that calls can be chained. A refused entry is reported as an error when the registry is
/// used or [checked](Self::check).
#[derive(Clone, Debug, Default)]
pub struct Registry {
    programs: Vec<Arc<Program>>,
    /// The error for the first entry that was refused.
    refusal: Option<RegistryError>,
}

impl Registry {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether nothing has been added.
    pub fn is_empty(&self) -> bool {
        self.programs.is_empty()
    }

    /// Adds an effect, which `[effect.NAME]` turns on. Effects run in the order in which they are added.
    ///
    /// It is refused if the name is taken, or is not ASCII letters, digits, `_` and `-`; or if a parameter is of a type
    /// that a scene file cannot give.
    #[must_use]
    pub fn effect<E: Effect>(self, name: &str) -> Self {
        self.with(name, Program::effect::<E>(name))
    }

    /// Adds a material program, which `material.program = "NAME"` chooses.
    ///
    /// It is refused like an [effect](Self::effect), if it is called `standard`, or if it is the ninth.
    #[must_use]
    pub fn material<M: MaterialProgram>(self, name: &str) -> Self {
        self.with(name, Program::material::<M>(name))
    }

    /// Says what was refused, if anything was.
    pub fn check(&self) -> Result<(), RegistryError> {
        self.refusal.clone().map_or(Ok(()), Err)
    }

    fn with(mut self, name: &str, program: Result<Program, String>) -> Self {
        match program.and_then(|program| self.admit(program)) {
            Ok(program) => self.programs.push(Arc::new(program)),
            Err(cause) => _ = self.refusal.get_or_insert(RegistryError { name: name.into(), cause }),
        }
        self
    }

    fn admit(&self, program: Program) -> Result<Program, String> {
        let name = &program.name;
        let is_material = program.kind == ProgramKind::Material;
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
            Err("a name must be ASCII letters, digits, `_` and `-`".into())
        } else if self.of_kind(program.kind).any(|other| other.name == *name) || (is_material && name == "standard") {
            Err("the name is taken".into())
        } else if is_material && self.of_kind(program.kind).count() == MOST_MATERIAL_PROGRAMS {
            Err(format!("it is past the limit of {MOST_MATERIAL_PROGRAMS} material programs"))
        } else {
            Ok(program)
        }
    }

    #[doc(hidden)]
    pub fn programs(&self) -> &[Arc<Program>] {
        &self.programs
    }

    #[doc(hidden)]
    pub fn of_kind(&self, kind: ProgramKind) -> impl Iterator<Item = &Arc<Program>> {
        self.programs.iter().filter(move |program| program.kind == kind)
    }
}
