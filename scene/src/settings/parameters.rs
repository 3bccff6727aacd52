//! The keys of users' effects and material programs, which are known only once there is a registry.

use std::sync::Arc;

use assets::error::{Fault, invalid};
use assets::limits;
use lanes::number::{Row, Shape, Word};
use shared_math::custom::{Program, ProgramKind, Registry};

use super::document::{Node, Problem, SourceLine, Value};
use super::reader::{PLACE, Parameters, Read, Table, number, one_or_more};
use super::shaders::ShaderSettings;

/// A program, with the record of its parameters.
#[derive(Clone, Debug)]
pub struct ConfiguredProgram {
    pub program: Arc<Program>,
    pub record: Vec<Row>,
}

/// An `[effect.NAME]` table.
pub struct UserEffect {
    pub name: String,
    pub is_after_tonemap: bool,
    pub code: EffectCode,
}

pub enum EffectCode {
    Rust(ConfiguredProgram),
    /// With the function of each pass.
    Wgsl(Box<ShaderSettings>, Vec<String>),
}

/// The effects that have a shader, in the order of the file. A project's come first, and those that overrides add last, by name.
fn with_shaders(effects: Option<&Node>) -> Vec<(&String, &Node)> {
    let Some(Node { value: Value::Table(tables), .. }) = effects else { return Vec::new() };
    let mut found = Vec::from_iter(tables.iter().filter(|(_, table)| table.get("shader").is_some()));
    let rank = |node: &Node| match node.line {
        Some(SourceLine::Project(file, line)) => (0, file, line),
        Some(SourceLine::Own(line)) => (1, 0, line),
        None => (2, 0, 0),
    };
    // Overriding either the table or its shader leaves the other where it was.
    found.sort_by_key(|(_, table)| table.get("shader").into_iter().chain([*table]).map(rank).min());
    found
}

/// Their names, if there are several. A golden records those, since no value shows a change of their order.
pub(super) fn shader_order(root: &Node) -> Option<String> {
    let names = Vec::from_iter(with_shaders(root.get("effect")).into_iter().map(|(name, _)| name.as_str()));
    (names.len() > 1).then(|| names.join(", "))
}

impl Parameters {
    /// The effects that the `[effect]` table turns on: the registry's in its order, and then those with a shader.
    pub fn effects(&self, registry: &Registry) -> Result<Vec<UserEffect>, Problem> {
        registry.check().map_err(|refusal| Problem(None, invalid!("{refusal}")))?;
        let tables = match &self.node {
            None => return Ok(Vec::new()),
            Some(Node { value: Value::Table(tables), .. }) => tables,
            Some(node) => {
                return Err(Problem(node.line, invalid!("`effect` must be tables, each headed [effect.NAME]")));
            }
        };
        let registered = |name: &str| tables.get(name).filter(|table| table.get("shader").is_none());
        for (name, node) in tables.iter().filter(|(name, _)| registered(name).is_some()) {
            find(registry, ProgramKind::Effect, name).map_err(|fault| Problem(node.line, fault))?;
        }
        let programs = registry.of_kind(ProgramKind::Effect).filter_map(|program| {
            let node = registered(&program.name)?;
            Some(self.effect(&program.name, node, |table| configure(program, table).map(EffectCode::Rust)))
        });
        let shaders = with_shaders(self.node.as_ref()).into_iter().map(|(name, node)| self.effect(name, node, wgsl));
        programs.chain(shaders).filter_map(Result::transpose).collect()
    }

    /// The shaders of those of its effects that can be read.
    pub(super) fn shaders(&self) -> impl Iterator<Item = ShaderSettings> {
        with_shaders(self.node.as_ref()).into_iter().filter_map(|(name, node)| {
            let EffectCode::Wgsl(shader, _) = self.effect(name, node, wgsl).ok()??.code else { return None };
            Some(*shader)
        })
    }

    fn effect(
        &self,
        name: &str,
        node: &Node,
        code: impl FnOnce(&mut Table) -> Result<EffectCode, Problem>,
    ) -> Read<UserEffect> {
        Table::read(&format!("{}.{name}", self.path), Some(node), |table| {
            let is_enabled = table.flag("enabled")?.unwrap_or(true);
            let is_after_tonemap = table.flag("after_tonemap")?.unwrap_or(false);
            Ok(Some(UserEffect { name: name.into(), is_after_tonemap, code: code(table)? }).filter(|_| is_enabled))
        })
    }

    /// The material program of this name, with these parameters.
    pub fn material(&self, registry: &Registry, name: &str) -> Result<ConfiguredProgram, Problem> {
        let program = find(registry, ProgramKind::Material, name).map_err(|fault| Problem(None, fault))?;
        Table::read(&self.path, self.node.as_ref(), |table| configure(program, table))
    }
}

fn wgsl(table: &mut Table) -> Result<EffectCode, Problem> {
    let shader = ShaderSettings::read(table)?;
    let expected = format!("the names of 1 to {} functions", limits::PASSES);
    let passes = table.custom("passes", &expected, |value| {
        one_or_more(value, |name| name.text().map(String::from)).filter(|names| names.len() as u64 <= limits::PASSES)
    })?;
    Ok(EffectCode::Wgsl(table.required("shader", shader)?.into(), passes.unwrap_or(vec!["effect".into()])))
}

fn find<'a>(registry: &'a Registry, kind: ProgramKind, name: &str) -> Result<&'a Arc<Program>, Fault> {
    registry.check().map_err(|refusal| invalid!("{refusal}"))?;
    registry.of_kind(kind).find(|program| program.name == name).ok_or_else(|| {
        let what = if kind == ProgramKind::Effect { "effect" } else { "material program" };
        match Vec::from_iter(registry.of_kind(kind).map(|program| program.name.as_str())).join(", ").as_str() {
            "" => invalid!(
                "there is no {what} \"{name}\"; none is registered, so give a `shader`, or run the binary that has it"
            ),
            names => invalid!("there is no {what} \"{name}\"; those registered are: {names}"),
        }
    })
}

fn configure(program: &Arc<Program>, table: &mut Table) -> Result<ConfiguredProgram, Problem> {
    let mut record = program.defaults.clone();
    let mut first = 0;
    for (key, shape) in &program.keys {
        let width = if let Shape::Vector(width) = shape { *width } else { 1 };
        if let Some(words) = words(table, key.trim_start_matches("r#"), shape)? {
            record.as_flattened_mut()[first..first + width].copy_from_slice(&words);
        }
        first += width;
    }
    Ok(ConfiguredProgram { program: program.clone(), record })
}

fn words(table: &mut Table, key: &'static str, shape: &Shape) -> Read<Vec<Word>> {
    let bits = |values: &[f64]| Vec::from_iter(values.iter().map(|&value| (value as f32).to_bits().cast_signed()));
    Ok(match shape {
        Shape::Mask => table.flag(key)?.map(|flag| vec![flag.into()]),
        Shape::Int => table.custom(key, "a whole number from -1e9 to 1e9", |value| {
            number(value, &PLACE).filter(|number| number.fract() == 0.0).map(|number| vec![number as Word])
        })?,
        Shape::Vector(2) => table.numbers::<2>(key, PLACE)?.map(|values| bits(&values)),
        Shape::Vector(3) => table.numbers::<3>(key, PLACE)?.map(|values| bits(&values)),
        Shape::Vector(_) => table.numbers::<4>(key, PLACE)?.map(|values| bits(&values)),
        _ => table.number(key, PLACE)?.map(|value| bits(&[value])),
    })
}
