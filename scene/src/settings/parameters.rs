//! The keys of users' effects and material programs, which are known only once there is a registry.

use std::sync::Arc;

use assets::error::{Fault, invalid};
use lanes::number::{Row, Shape, Word};
use shared_math::custom::{Program, ProgramKind, Registry};

use super::document::{Node, Problem, Value};
use super::reader::{PLACE, Parameters, Read, Table, number};

/// A program, with the record of its parameters.
#[derive(Clone, Debug)]
pub struct ConfiguredProgram {
    pub program: Arc<Program>,
    pub record: Vec<Row>,
}

impl Parameters {
    /// The effects that the `[effect]` table turns on, in the registry's order.
    pub fn effects(&self, registry: &Registry) -> Result<Vec<ConfiguredProgram>, Problem> {
        registry.check().map_err(|refusal| Problem(None, invalid!("{refusal}")))?;
        let tables = match &self.node {
            None => return Ok(Vec::new()),
            Some(Node { value: Value::Table(tables), .. }) => tables,
            Some(node) => {
                return Err(Problem(node.line, invalid!("`effect` must be tables, each headed [effect.NAME]")));
            }
        };
        for (name, node) in tables {
            find(registry, ProgramKind::Effect, name).map_err(|fault| Problem(node.line, fault))?;
        }
        let read = |program: &Arc<Program>| {
            let path = format!("{}.{}", self.path, program.name);
            let effect = Table::read(&path, Some(tables.get(&program.name)?), |table| {
                let is_enabled = table.flag("enabled")?.unwrap_or(true);
                Ok(Some(configure(program, table)?).filter(|_| is_enabled))
            });
            effect.transpose()
        };
        registry.of_kind(ProgramKind::Effect).filter_map(read).collect()
    }

    /// The material program of this name, with these parameters.
    pub fn material(&self, registry: &Registry, name: &str) -> Result<ConfiguredProgram, Problem> {
        let program = find(registry, ProgramKind::Material, name).map_err(|fault| Problem(None, fault))?;
        Table::read(&self.path, self.node.as_ref(), |table| configure(program, table))
    }
}

fn find<'a>(registry: &'a Registry, kind: ProgramKind, name: &str) -> Result<&'a Arc<Program>, Fault> {
    registry.check().map_err(|refusal| invalid!("{refusal}"))?;
    registry.of_kind(kind).find(|program| program.name == name).ok_or_else(|| {
        let what = if kind == ProgramKind::Effect { "effect" } else { "material program" };
        match Vec::from_iter(registry.of_kind(kind).map(|program| program.name.as_str())).join(", ").as_str() {
            "" => invalid!("there is no {what} \"{name}\"; none is registered, so run the binary that has it"),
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
