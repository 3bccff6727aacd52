//! Rewriting invalid JSON that has one sensible reading, so that the readers need know only valid glTF.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::materials::SPECULAR_GLOSSINESS;
use super::notes::Notes;
use crate::model::{CORE_FACTORS, LAYER_FACTORS, Material, TextureSlot};

/// Gives what a value is to be read as, if it needs repair. Null stands for no value.
type Rule = fn(&Value) -> Option<Value>;

/// Each rule, and the paths that it applies to. `*` stands for every element or member.
const RULES: [(Rule, &str); 12] = [
    (
        negative_index,
        "scene nodes/*/mesh nodes/*/skin nodes/*/camera nodes/*/extensions/KHR_lights_punctual/light \
        meshes/*/primitives/*/indices meshes/*/primitives/*/material meshes/*/primitives/*/mode \
        meshes/*/primitives/*/attributes/* meshes/*/primitives/*/targets/*/* skins/*/inverseBindMatrices \
        textures/*/sampler textures/*/source textures/*/extensions/*/source \
        images/*/bufferView accessors/*/bufferView bufferViews/*/byteStride \
        animations/*/channels/*/target/node",
    ),
    (
        empty,
        "nodes/*/matrix nodes/*/translation nodes/*/rotation nodes/*/scale images/*/uri buffers/*/uri \
        materials/*/alphaMode materials/*/pbrMetallicRoughness materials/*/extensions \
        animations/*/samplers/*/interpolation",
    ),
    (empty_object, "extensionsUsed extensionsRequired animations cameras images materials samplers skins textures"),
    (upper_case, "materials/*/alphaMode accessors/*/type animations/*/samplers/*/interpolation"),
    (lower_case, "cameras/*/type extensions/KHR_lights_punctual/lights/*/type animations/*/channels/*/target/path"),
    (flag, "materials/*/doubleSided accessors/*/normalized nodes/*/extensions/KHR_node_visibility/visible"),
    (distinct, "scenes/*/nodes nodes/*/children"),
    (without_alpha, "extensions/KHR_lights_punctual/lights/*/color"),
    (not_positive, "samplers/*/magFilter samplers/*/minFilter samplers/*/wrapS samplers/*/wrapT"),
    (magnification, "samplers/*/magFilter"),
    (legacy_clamp, "samplers/*/wrapS samplers/*/wrapT"),
    (
        not_positive,
        "cameras/*/perspective/znear cameras/*/perspective/zfar cameras/*/perspective/aspectRatio \
        cameras/*/orthographic/zfar",
    ),
];

pub fn repair(json: &mut Value, notes: &Notes) {
    let mut apply = |rule: Rule, path: &str| {
        visit(json, &Vec::from_iter(path.split('/')), &mut Vec::new(), rule, notes);
    };
    for (rule, paths) in RULES {
        paths.split_whitespace().for_each(|path| apply(rule, path));
    }
    for (path, width) in factors() {
        let path = format!("materials/*/{path}");
        apply(quoted_number, &format!("{path}/*"));
        match width {
            1 => apply(quoted_number, &path),
            3 => apply(without_alpha, &path),
            _ => apply(with_alpha, &path),
        }
    }
    let diffuse = format!("{SPECULAR_GLOSSINESS}/diffuseTexture");
    for path in TextureSlot::ALL.iter().map(|&(_, _, path)| path).chain([diffuse.as_str()]) {
        apply(no_texture, &format!("materials/*/{path}"));
        apply(negative_index, &format!("materials/*/{path}/texCoord"));
    }
}

/// The path of each factor of a material, and how many numbers it has.
fn factors() -> impl Iterator<Item = (String, usize)> {
    let core = CORE_FACTORS.map(|(path, field)| (path.into(), field(&mut Material::default()).len()));
    let layers = LAYER_FACTORS.iter().map(|factor| (factor.path.into(), factor.width()));
    let legacy = [("diffuseFactor", 4), ("specularFactor", 3), ("glossinessFactor", 1)];
    core.into_iter().chain(layers).chain(legacy.map(|(name, width)| (format!("{SPECULAR_GLOSSINESS}/{name}"), width)))
}

/// One step of a JSON path.
enum Step {
    Member(String),
    Element(usize),
}

fn visit(value: &mut Value, pattern: &[&str], path: &mut Vec<Step>, rule: Rule, notes: &Notes) {
    let Some((&next, rest)) = pattern.split_first() else {
        let Some(repaired) = rule(value) else { return };
        let reading = if repaired.is_null() { "absent".into() } else { repaired.to_string() };
        notes.repair(spell(path), format!("{:.80} is read as {reading:.80}", value.to_string()));
        *value = repaired;
        return;
    };
    let mut enter = |step: Step, inner: &mut Value| {
        path.push(step);
        visit(inner, rest, path, rule, notes);
        path.pop();
    };
    match value {
        Value::Array(items) if next == "*" => {
            items.iter_mut().enumerate().for_each(|(index, item)| enter(Step::Element(index), item));
        }
        Value::Object(members) if next == "*" => members.retain(|key, member| {
            enter(Step::Member(key.clone()), member);
            !member.is_null()
        }),
        Value::Object(members) => {
            let Some(member) = members.get_mut(next) else { return };
            enter(Step::Member(next.into()), member);
            if member.is_null() {
                members.remove(next);
            }
        }
        _ => {}
    }
}

fn spell(path: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Member(key) => format!(".{key:.80}"),
        Step::Element(index) => format!("[{index}]"),
    };
    String::from_iter(path.iter().map(step)).trim_start_matches('.').into()
}

/// The path of the first text that has a replacement character.
pub fn mangled_text(json: &Value) -> Option<String> {
    fn steps_back(value: &Value) -> Option<Vec<Step>> {
        let (step, mut steps) = match value {
            Value::String(text) => return text.contains(char::REPLACEMENT_CHARACTER).then(Vec::new),
            Value::Array(items) => {
                items.iter().zip(0..).find_map(|(item, at)| Some((Step::Element(at), steps_back(item)?)))?
            }
            _ => value
                .as_object()?
                .iter()
                .find_map(|(key, inner)| Some((Step::Member(key.clone()), steps_back(inner)?)))?,
        };
        steps.push(step);
        Some(steps)
    }
    steps_back(json).map(|steps| spell(&Vec::from_iter(steps.into_iter().rev())))
}

/// Libraries in C and C++ keep -1 for "none", and some write it out.
fn negative_index(value: &Value) -> Option<Value> {
    (value.as_i64()? == -1).then_some(Value::Null)
}

fn no_texture(info: &Value) -> Option<Value> {
    empty(info).or_else(|| info.as_object()?.get("index").map_or(Some(Value::Null), negative_index))
}

fn not_positive(value: &Value) -> Option<Value> {
    (value.as_f64()? <= 0.0).then_some(Value::Null)
}

fn empty(value: &Value) -> Option<Value> {
    (*value == json!("") || *value == json!([])).then_some(Value::Null)
}

fn empty_object(value: &Value) -> Option<Value> {
    value.as_object()?.is_empty().then_some(Value::Null)
}

fn upper_case(value: &Value) -> Option<Value> {
    Some(value.as_str()?.to_ascii_uppercase().into()).filter(|upper| upper != value)
}

fn lower_case(value: &Value) -> Option<Value> {
    Some(value.as_str()?.to_ascii_lowercase().into()).filter(|lower| lower != value)
}

fn flag(value: &Value) -> Option<Value> {
    match value.to_string().as_str() {
        "0" | "\"false\"" => Some(false.into()),
        "1" | "\"true\"" => Some(true.into()),
        _ => None,
    }
}

fn quoted_number(value: &Value) -> Option<Value> {
    value.as_str()?.parse::<serde_json::Number>().ok().map(Value::Number)
}

fn distinct(value: &Value) -> Option<Value> {
    let items = value.as_array()?;
    let mut seen = HashSet::new();
    let firsts = Vec::from_iter(items.iter().filter(|item| seen.insert(*item)).cloned());
    (firsts.len() < items.len()).then_some(firsts.into())
}

fn with_alpha(color: &Value) -> Option<Value> {
    let [red, green, blue] = color.as_array()?.as_slice() else { return None };
    Some(json!([red, green, blue, 1]))
}

fn without_alpha(color: &Value) -> Option<Value> {
    let [red, green, blue, _] = color.as_array()?.as_slice() else { return None };
    Some(json!([red, green, blue]))
}

/// A magnified texture has no use for mips, so only the filter within a level counts.
fn magnification(filter: &Value) -> Option<Value> {
    match filter.as_u64()? {
        9984 | 9986 => Some(9728.into()),
        9985 | 9987 => Some(9729.into()),
        _ => None,
    }
}

/// OpenGL 1's `GL_CLAMP`, which drivers have long taken for `GL_CLAMP_TO_EDGE`.
fn legacy_clamp(wrap: &Value) -> Option<Value> {
    (*wrap == 10496).then(|| 33071.into())
}
