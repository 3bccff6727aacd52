//! A shader's `bind` and `constants` tables.

use std::collections::BTreeMap;

use assets::error::invalid;
use assets::model::TextureSlot;
use lanes::number::{Row, Word};
use shader::binding::{Sampler, Wrap};
use shader::{Global, GlobalKind, Scalar, Shader, Type};

use super::document::{Node, Problem, SourceLine, Value};
use super::passes::COMPARES;
use super::reader::{Parameters, Table, mismatch, whole};
use super::shaders::{ShaderSettings, listing};
use super::values::{self, BufferContent, SceneValue};

/// What a variable is bound to.
pub enum Binding {
    Buffer(BufferContent),
    Texture(TextureSettings),
    Sampler(Sampler),
}

pub enum TextureSettings {
    /// One file for each layer.
    Files {
        paths: Vec<String>,
        srgb: bool,
        mips: bool,
    },
    /// Layers of lines of texels.
    Texels {
        layers: Vec<Vec<Vec<Row>>>,
        mips: bool,
    },
    /// An earlier pass's colour target with this index, or its depth target.
    Pass {
        name: String,
        target: Option<Target>,
    },
    Scene(SceneTexture),
    Map(TextureSlot),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Color(usize),
    Depth,
}

/// What the frame draws of the scene itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum SceneTexture {
    /// Tone-mapped and encoded.
    Picture,
    /// Its light, before exposure.
    Hdr,
    Depth,
    Normal,
    Environment,
}

/// One entry of `bind`.
pub struct BoundGlobal {
    pub global: Global,
    pub binding: Binding,
    pub key: String,
    pub line: Option<SourceLine>,
}

impl ShaderSettings {
    /// Every binding that is given. `listed` are the variables that a message names.
    pub fn bindings(&self, globals: &[Global], listed: &str) -> Result<Vec<BoundGlobal>, Problem> {
        let read = |(name, node): (&String, &Node)| {
            let key = format!("{}.{name}", self.bind.path);
            let unknown = || Problem(node.line, invalid!("unknown key `{key}`; the shader declares {listed}"));
            let global = globals.iter().find(|global| global.name == *name).ok_or_else(unknown)?;
            BoundGlobal::read(global, key, node)
        };
        self.bind.entries()?.into_iter().flatten().map(read).collect()
    }

    /// The key that would bind a variable.
    pub fn key_of(&self, global: &Global) -> String {
        format!("{}.{}", self.bind.path, global.name)
    }

    /// The bits of each `override` that is given, by its name.
    pub fn constants(&self, shader: &Shader) -> Result<BTreeMap<String, Word>, Problem> {
        let mut words = BTreeMap::new();
        for (name, node) in self.constants.entries()?.into_iter().flatten() {
            let key = format!("{}.{name}", self.constants.path);
            let Some(constant) = shader.constants().find(|constant| [&constant.name, &constant.key].contains(&name))
            else {
                let known = shader.constants().map(|constant| format!("{}: {}", constant.name, constant.scalar));
                let known = listing(known);
                return Err(Problem(node.line, invalid!("unknown key `{key}`; the shader's `override`s are {known}")));
            };
            let word = values::word(&node.value, constant.scalar);
            if words
                .insert(constant.name, word.ok_or_else(|| mismatch(&key, node, values::describe(constant.scalar)))?)
                .is_some()
            {
                return Err(Problem(node.line, invalid!("`{key}` is given by its `@id` too")));
            }
        }
        Ok(words)
    }
}

impl Parameters {
    fn entries(&self) -> Result<Option<&BTreeMap<String, Node>>, Problem> {
        match &self.node {
            None => Ok(None),
            Some(Node { value: Value::Table(entries), .. }) => Ok(Some(entries)),
            Some(node) => Err(mismatch(&self.path, node, "a table")),
        }
    }
}

impl BoundGlobal {
    fn read(global: &Global, key: String, node: &Node) -> Result<Self, Problem> {
        let binding = match global.kind.as_ref().map_err(|refusal| Problem::from(refusal.clone()))? {
            GlobalKind::Uniform(ty) | GlobalKind::Storage(ty) => Binding::Buffer(BufferContent::read(&key, node, ty)?),
            GlobalKind::Texture(ty) => Binding::Texture(texture(&key, node, ty.scalar)?),
            GlobalKind::Sampler { compares } => {
                Binding::Sampler(Table::read(&key, Some(node), |table| sampler(table, *compares))?)
            }
        };
        Ok(Self { global: global.clone(), binding, key, line: node.line })
    }

    /// Binds a buffer that has the name of one of the scene's values, or whose members all have such names.
    pub fn by_name(global: &Global, key: String) -> Option<Self> {
        let named = |name: &str, ty: &Type| {
            SceneValue::named(name)
                .filter(|value| value.fits(ty))
                .map(|_| Node { value: Value::Text(name.into()), line: None })
        };
        let node = match &global.kind {
            Ok(GlobalKind::Uniform(Type::Struct(inner))) => {
                let members = inner.members.iter().map(|it| Some((it.name.clone(), named(&it.name, &it.ty)?)));
                Node { value: Value::Table(members.collect::<Option<_>>()?), line: None }
            }
            Ok(GlobalKind::Uniform(ty)) => named(&global.name, ty)?,
            _ => return None,
        };
        Self::read(global, key, &node).ok()
    }
}

fn sampler(table: &mut Table, compares: bool) -> Result<Sampler, Problem> {
    let wraps = [("clamp", Wrap::Clamp), ("repeat", Wrap::Repeat), ("mirror", Wrap::Mirror)];
    let sampler = Sampler {
        is_linear: table.choice("filter", &[("nearest", false), ("linear", true)])?.unwrap_or(false),
        wrap: table.choice("wrap", &wraps)?.unwrap_or_default(),
        compare: table.choice("compare", &COMPARES)?,
    };
    table.refuse_unknown()?;
    match (compares, sampler.compare) {
        (true, None) => Err(table.problem("compare", "must be given for a `sampler_comparison`")),
        (false, Some(_)) => Err(table.problem("compare", "needs a `sampler_comparison`")),
        _ => Ok(sampler),
    }
}

fn texture(key: &str, node: &Node, scalar: Scalar) -> Result<TextureSettings, Problem> {
    let Some(name) = node.value.text() else {
        return Table::read(key, Some(node), |table| texture_table(table, scalar));
    };
    let own =
        || <SceneTexture as strum::VariantArray>::VARIANTS.iter().map(|&texture| (<&str>::from(texture), texture));
    let map = TextureSlot::ALL.iter().find(|(_, key, _)| *key == name).map(|(slot, ..)| TextureSettings::Map(*slot));
    map.or_else(|| own().find(|(own, _)| *own == name).map(|(_, texture)| TextureSettings::Scene(texture))).ok_or_else(
        || {
            let names = Vec::from_iter(own().map(|(name, _)| name)).join(", ");
            mismatch(
                key,
                node,
                &format!(
                    "a table such as {{ file = \"a.png\" }}, a map such as \"base_color_texture\", or one of {names}"
                ),
            )
        },
    )
}

fn texture_table(table: &mut Table, scalar: Scalar) -> Result<TextureSettings, Problem> {
    let expected = format!("equally long lines of texels, or layers of those; each of up to 4 `{scalar}`");
    let paths = table.paths("file")?;
    let layers = table.custom("texels", &expected, |value| texels(value, scalar))?;
    let pass = table.text("pass")?;
    let srgb = table.flag("srgb")?.unwrap_or(false);
    let mips = table.flag("mips")?.unwrap_or(false);
    let target = table.custom("target", "an index, or \"depth\"", |value| match value.text() {
        Some("depth") => Some(Target::Depth),
        _ => whole(value, &(0.0..=255.0)).map(|index| Target::Color(index as usize)),
    })?;
    table.refuse_unknown()?;
    let (settings, own, foreign): (_, _, &[&str]) = match (paths, layers, pass) {
        (Some(paths), ..) => (TextureSettings::Files { paths, srgb, mips }, "file", &["texels", "pass", "target"]),
        (_, Some(layers), _) => (TextureSettings::Texels { layers, mips }, "texels", &["pass", "target", "srgb"]),
        (_, _, Some(name)) => (TextureSettings::Pass { name, target }, "pass", &["srgb", "mips"]),
        _ => return Err(table.problem("file", "or `texels` or `pass` must be given")),
    };
    match foreign.iter().find(|key| table.has(key)) {
        Some(key) => Err(table.problem(key, &format!("cannot go with `{own}`"))),
        None => Ok(settings),
    }
}

/// Lists four deep are layers. Otherwise they are the lines of one, where a lone number may stand for a texel.
fn texels(value: &Value, scalar: Scalar) -> Option<Vec<Vec<Vec<Row>>>> {
    fn each<T>(value: &Value, convert: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
        value.items().filter(|items| !items.is_empty())?.iter().map(|item| convert(&item.value)).collect()
    }
    let layer = |value: &Value| each(value, |line| each(line, |texel| values::row(texel, scalar, 4)));
    let layers = layer(value).map(|only| vec![only]).or_else(|| each(value, layer))?;
    let (height, width) = (layers[0].len(), layers[0][0].len());
    let is_even = layers.iter().all(|lines| lines.len() == height && lines.iter().all(|line| line.len() == width));
    is_even.then_some(layers)
}
