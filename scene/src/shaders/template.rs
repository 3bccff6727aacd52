//! What a shader declares, and the tables of a scene file that would run it.

use std::fmt::Write;

use assets::error::SceneError;
use assets::id::AssetId;
use shader::binding::Dimension;
use shader::{Function, GlobalKind, Port, Scalar, Shader, Stage, TextureType, Type};
use shared_math::custom::Hook;
use strum::VariantArray;

use super::hooks::EFFECT_SIGNATURE;
use super::stages::located;
use crate::library::Library;
use crate::settings::{SceneValue, in_shader};
use crate::shader_files::{LIBRARY_FILE, ShaderFiles};

/// What `info` says of a shader.
#[derive(Debug, serde::Serialize)]
pub struct Description {
    pub entry_points: Vec<String>,
    pub tests: Vec<String>,
    /// Tables for a scene file beside the shader, with a placeholder for each value.
    pub scene: String,
}

/// Describes a shader by itself: a pass's, or else a material's or an effect's.
pub fn describe(library: &Library, id: &AssetId) -> Result<Description, SceneError> {
    let name = id.as_path().file_name().unwrap_or_default().to_string_lossy().into_owned();
    let load = |has_library| {
        let (features, packages) = Default::default();
        let files = ShaderFiles { scene: id.clone(), paths: vec![name.clone()], features, packages, has_library };
        files.load(library.source(), library.registry())
    };
    let (shader, _) = load(false).or_else(|_| load(true))?;
    let functions = Vec::from_iter(shader.functions().filter(|function| function.location.file != LIBRARY_FILE));
    let those = |is_wanted: &dyn Fn(&Function) -> bool| Vec::from_iter(functions.iter().filter(|it| is_wanted(it)));
    let mut writer = Writer { shader: &shader, file: toml::Value::from(name.as_str()), text: String::new() };
    let vertices = those(&|function| function.stage == Stage::Vertex);
    for fragment in those(&|function| function.stage == Stage::Fragment) {
        writer.pass(vertices.first().copied(), fragment)?;
    }
    let hooks = those(&|it| {
        Hook::VARIANTS.iter().any(|&hook| it.name == <&str>::from(hook) && shader.signature(it) == hook.signature())
    });
    if !hooks.is_empty() {
        writer.table("[[object]]\nshape = \"sphere\"\n[object.material]", "", &hooks)?;
    }
    let effect = those(&|function| function.name == "effect" && shader.signature(function) == EFFECT_SIGNATURE);
    if !effect.is_empty() {
        writer.table("[effect.own]", "", &effect)?;
    }
    Ok(Description {
        entry_points: those(&|function| function.stage != Stage::Plain).iter().map(|it| it.name.clone()).collect(),
        tests: shader.tests().map(|test| test.name).collect(),
        scene: writer.text,
    })
}

struct Writer<'a> {
    shader: &'a Shader,
    file: toml::Value,
    text: String,
}

impl Writer<'_> {
    fn pass(&mut self, vertex: Option<&Function>, fragment: &Function) -> Result<(), SceneError> {
        let mut keys = String::from_iter(vertex.map(|entry| format!("vertex = \"{}\"\n", entry.name)));
        _ = writeln!(keys, "fragment = \"{}\"", fragment.name);
        if let Some(vertex) = vertex {
            let [inputs, _] = self.shader.ports(vertex).map_err(in_shader)?;
            let list = |port: &Port| {
                let value = placeholder("", &Type::Vector(port.scalar, port.width));
                format!("  [{value}, {value}, {value}], # {port}\n")
            };
            let lists = String::from_iter(located(&inputs).into_iter().map(list));
            keys += &if lists.is_empty() { "vertices = 3\n".into() } else { format!("attributes = [\n{lists}]\n") };
        }
        self.table("[[pass]]", &keys, &Vec::from_iter(vertex.into_iter().chain([fragment])))
    }

    fn table(&mut self, heading: &str, keys: &str, functions: &[&Function]) -> Result<(), SceneError> {
        let Self { shader, file, text } = self;
        _ = write!(text, "{}{heading}\nshader = {file}\n{keys}", if text.is_empty() { "" } else { "\n" });
        for constant in shader.constants() {
            let value = if constant.scalar == Scalar::Bool { "false" } else { "0" };
            let mark = if constant.has_default { "# " } else { "" };
            _ = writeln!(text, "{mark}constants.{} = {value}", key(&constant.name));
        }
        let own = shader.globals().filter(|global| global.location.file != LIBRARY_FILE);
        let tests = Vec::from_iter(shader.tests());
        let is_used =
            |global: &_| functions.iter().copied().chain(&tests).any(|function| shader.uses(function, global));
        for global in own.filter(is_used) {
            let path = format!("bind.{}", key(&global.name));
            let kind = global.kind.map_err(in_shader)?;
            let value = match &kind {
                GlobalKind::Uniform(Type::Struct(inner)) | GlobalKind::Storage(Type::Struct(inner)) => {
                    for member in &inner.members {
                        _ = writeln!(
                            text,
                            "{path}.{} = {} # {}",
                            key(&member.name),
                            placeholder(&member.name, &member.ty),
                            member.ty
                        );
                    }
                    continue;
                }
                GlobalKind::Uniform(ty) | GlobalKind::Storage(ty) => placeholder(&global.name, ty),
                GlobalKind::Texture(ty) => texture(*ty),
                GlobalKind::Sampler { compares: true } => "{ filter = \"linear\", compare = \"less\" }".into(),
                GlobalKind::Sampler { compares: false } => "{ filter = \"linear\", wrap = \"clamp\" }".into(),
            };
            _ = writeln!(text, "{path} = {value} # {kind}");
        }
        Ok(())
    }
}

/// WGSL's names may have letters that TOML must quote.
fn key(name: &str) -> String {
    if name.is_ascii() { name.into() } else { format!("\"{name}\"") }
}

fn placeholder(name: &str, ty: &Type) -> String {
    let list = |items: Vec<String>| format!("[{}]", items.join(", "));
    match ty {
        _ if SceneValue::named(name).is_some_and(|value| value.fits(ty)) => format!("\"{name}\""),
        Type::Vector(_, 1) => "0".into(),
        Type::Vector(_, width) => list(vec!["0".into(); *width]),
        Type::Matrix(columns, rows) => {
            let column = |index| list((0..*rows).map(|row| u8::from(row == index).to_string()).collect());
            list((0..*columns).map(column).collect())
        }
        Type::Array(array) => list(vec![placeholder("", &array.element)]),
        Type::Struct(inner) => {
            let members =
                inner.members.iter().map(|it| format!("{} = {}", key(&it.name), placeholder(&it.name, &it.ty)));
            format!("{{ {} }}", Vec::from_iter(members).join(", "))
        }
    }
}

/// One white texel, so that the table runs as it is printed.
fn texture(ty: TextureType) -> String {
    const LAYER: &str = "[[[1, 1, 1, 1]]]";
    let texels = if ty.dimension == Dimension::Cube { format!("[{}]", [LAYER; 6].join(", ")) } else { LAYER.into() };
    format!("{{ texels = {texels} }}")
}
