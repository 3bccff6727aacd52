//! Choosing a pass's entry points, and connecting their inputs and outputs.

use std::sync::Arc;

use assets::error::{Fault, invalid};
use shader::{Function, Interpolation, Port, Program, Role, Scalar, Shader, ShaderError, Stage};
use shared_math::render_pass::pipeline::{Attribute, FragmentStage, FragmentWord, VertexStage, VertexWord};

use crate::settings::{Entry, listing};

/// The entry point that a pass's `vertex` or `fragment` key chooses.
pub fn entry_point(shader: &Shader, entry: &Entry, stage: Stage) -> Result<Option<Function>, Fault> {
    let key = if stage == Stage::Vertex { "vertex" } else { "fragment" };
    let mut all = Vec::from_iter(shader.functions().filter(|function| function.stage == stage));
    let names = listing(all.iter().map(|function| function.name.clone()));
    match entry {
        Entry::Off => Ok(None),
        Entry::Only if all.len() > 1 => Err(invalid!("`{key}` must name one of the shader's entry points: {names}")),
        Entry::Only => Ok(all.pop()),
        Entry::Named(name) => all
            .into_iter()
            .find(|function| function.name == *name)
            .map(Some)
            .ok_or_else(|| invalid!("there is no `@{key}` entry point \"{name}\"; the choices are: {names}")),
    }
}

/// The ports that have a `@location`, in rising order.
pub fn located(ports: &[Port]) -> Vec<&Port> {
    let mut located = Vec::from_iter(ports.iter().filter(|port| location(port).is_some()));
    located.sort_by_key(|port| location(port));
    located
}

pub fn location(port: &Port) -> Option<u32> {
    if let Role::Location(location, _) = port.role { Some(location) } else { None }
}

/// What the triangle that covers a target gives its fragments.
pub fn cover_outputs() -> Vec<Port> {
    let role = Role::Location(0, Interpolation::Perspective);
    vec![Port { name: "uv".into(), role, scalar: Scalar::F32, width: 2, first: 0 }]
}

/// The first word of a shaded vertex that keeps an output. The position comes first, and each location takes a row.
fn first_word(outputs: &[Port], port: &Port) -> usize {
    located(outputs).iter().position(|other| location(other) == location(port)).map_or(0, |index| 4 + 4 * index)
}

/// `attributes` has the source of each `@location`, in rising order.
pub fn vertex_stage(
    program: Arc<Program>,
    [inputs, outputs]: &[Vec<Port>; 2],
    attributes: &[Attribute],
) -> VertexStage {
    let order = located(inputs);
    let source = |port: &Port, component| match order.iter().position(|&other| other == port) {
        Some(index) => VertexWord::Attribute(attributes[index], component),
        None if port.role == Role::VertexIndex => VertexWord::VertexIndex,
        None => VertexWord::InstanceIndex,
    };
    VertexStage {
        program,
        inputs: inputs.iter().flat_map(|port| (0..port.width).map(move |component| source(port, component))).collect(),
        outputs: outputs.iter().flat_map(|port| (first_word(outputs, port)..).take(port.width)).collect(),
    }
}

/// `varyings` are the vertex stage's outputs.
pub fn fragment_stage(
    program: Arc<Program>,
    [inputs, outputs]: &[Vec<Port>; 2],
    varyings: &[Port],
) -> Result<FragmentStage, ShaderError> {
    let is_given = |port: &&Port| {
        varyings
            .iter()
            .any(|given| (location(given), given.scalar, given.width) == (location(port), port.scalar, port.width))
    };
    if let Some(port) = located(inputs).into_iter().find(|port| !is_given(port)) {
        let given = listing(located(varyings).into_iter().map(Port::to_string));
        let message = format!("it takes {port}, but the vertex stage gives {given}");
        return Err(ShaderError { location: program.function.location.clone(), message });
    }
    let source = |port: &Port, component| match port.role {
        Role::Location(_, interpolation) => {
            FragmentWord::Varying(first_word(varyings, port) + component, interpolation)
        }
        Role::Position => FragmentWord::Position(component),
        Role::FrontFacing => FragmentWord::FrontFacing,
        Role::PrimitiveIndex => FragmentWord::PrimitiveIndex,
        // The only sample has the index 0.
        role => FragmentWord::Constant((role == Role::SampleMask).into()),
    };
    let word_of = |role| outputs.iter().find(|port| port.role == role).map(|port| port.first);
    Ok(FragmentStage {
        program,
        inputs: inputs.iter().flat_map(|port| (0..port.width).map(move |component| source(port, component))).collect(),
        depth: word_of(Role::FragDepth),
        sample_mask: word_of(Role::SampleMask),
    })
}
