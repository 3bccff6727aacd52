//! The names by which scene files choose users' code.

use std::sync::Arc;

use super::{Effect, MaterialProgram, Program, ProgramKind};

/// How many material programs can stand beside the standard one.
pub const MOST_MATERIAL_PROGRAMS: usize = 8;

/// Effects and material programs, by name.
#[derive(Clone, Debug, Default)]
pub struct Registry(Vec<Arc<Program>>);

impl Registry {
    /// One with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an effect, which `[effect.NAME]` turns on. Effects run in the order in which they are added.
    ///
    /// # Panics
    /// If the name is taken, or is not ASCII letters, digits, `_` and `-`; or if a parameter is of a type that a scene
    /// file cannot give.
    #[must_use]
    #[track_caller]
    pub fn effect<E: Effect>(self, name: &str) -> Self {
        self.with(Program::effect::<E>(name))
    }

    /// Adds a material program, which `material.program = "NAME"` chooses.
    ///
    /// # Panics
    /// Like [`Registry::effect`], and at the ninth.
    #[must_use]
    #[track_caller]
    pub fn material<M: MaterialProgram>(self, name: &str) -> Self {
        let has_room = self.of_kind(ProgramKind::Material).count() < MOST_MATERIAL_PROGRAMS;
        assert!(has_room, "\"{name}\" is past the limit of {MOST_MATERIAL_PROGRAMS} material programs");
        assert!(name != "standard", "\"standard\" is the name of the built-in material program");
        self.with(Program::material::<M>(name))
    }

    #[track_caller]
    fn with(mut self, program: Program) -> Self {
        let name = &program.name;
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        assert!(is_plain && !name.is_empty(), "\"{name}\" must be ASCII letters, digits, `_` and `-`");
        assert!(self.of_kind(program.kind).all(|other| other.name != *name), "\"{name}\" is registered twice");
        self.0.push(Arc::new(program));
        self
    }

    #[doc(hidden)]
    pub fn programs(&self) -> &[Arc<Program>] {
        &self.0
    }

    #[doc(hidden)]
    pub fn of_kind(&self, kind: ProgramKind) -> impl Iterator<Item = &Arc<Program>> {
        self.0.iter().filter(move |program| program.kind == kind)
    }
}
