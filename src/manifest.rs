//! What a scene's models hold, in words, and how that has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use assets::model::{LAYER_FACTORS, Material, Model, TextureSlot};
use glam::DVec3;
use golden::Manifest;
use scene::camera::Subject;

use crate::Scene;

/// More of a model's materials than this are only counted, so that a golden stays small.
const MOST_MATERIALS: usize = 200;
/// No picture need show that one of these is gone.
const EASILY_LOST: [&str; 3] = ["animation", "variant", "camera"];

type Properties = BTreeMap<String, String>;

/// It is empty for a scene without models.
pub fn of(scene: &Scene) -> Manifest {
    let mut manifest = Manifest::new();
    for (_, path, model) in scene.models() {
        let mut add = |subject: &str, properties| _ = manifest.insert(within(scene, subject, path), properties);
        add("", totals(model));
        let (names, materials): (Vec<_>, Vec<_>) = model.materials.sound().map(|(_, it)| (it.name.clone(), it)).unzip();
        for (subject, material) in subjects("material", &names).iter().zip(materials).take(MOST_MATERIALS) {
            add(subject, unusual(material));
        }
        for (index, subject) in subjects("animation", model.animations.names()).iter().enumerate() {
            let length = model.animations.get(index).and_then(|animation| animation.length());
            add(
                subject,
                [("length".into(), length.map_or("unknown".into(), |seconds| format!("{seconds:.2} s")))].into(),
            );
        }
        for (kind, names) in
            [("variant", &model.variants[..]), ("camera", model.cameras.names()), ("extension", &model.extensions)]
        {
            subjects(kind, names).iter().for_each(|subject| add(subject, Properties::new()));
        }
    }
    if !manifest.is_empty() {
        manifest.entry(String::new()).or_default().insert("bounds".into(), bounds(scene));
    }
    manifest
}

/// Whether the bounds have changed. One that a golden lacks cannot say.
pub fn have_other_bounds(old: &Manifest, new: &Manifest) -> bool {
    let [was, is] = [old, new].map(|manifest| manifest.get("").and_then(|whole| whole.get("bounds")));
    was.is_some() && was != is
}

/// What to call each of a model's items of one kind: "animation `Walk`", or "animation 2" for one without a name.
pub fn subjects(kind: &str, names: &[String]) -> Vec<String> {
    let mut counts = HashMap::<_, usize>::new();
    let subject =
        |(index, name): (usize, _)| match (name, counts.entry(name).and_modify(|count| *count += 1).or_insert(1)) {
            ("", _) => format!("{kind} {index}"),
            (_, 1) => format!("{kind} `{name}`"),
            (_, count) => format!("{kind} `{name}` ({count})"),
        };
    names.iter().map(String::as_str).enumerate().map(subject).collect()
}

/// A subject with its model's path, unless that model is the whole case.
pub fn within(scene: &Scene, subject: &str, model: &str) -> String {
    match subject {
        _ if scene.settings.is_of_model => subject.into(),
        "" => format!("model {model}"),
        _ => format!("{subject} of {model}"),
    }
}

fn totals(model: &Model) -> Properties {
    let summary = model.summary();
    let counts = [
        ("triangles", summary.triangles),
        ("nodes", summary.nodes),
        ("materials", model.materials.count()),
        ("lights", summary.lights),
        ("skins", summary.skins),
        ("bytes", model.stored_bytes),
    ];
    counts.map(|(name, count)| (name.into(), count.to_string())).into()
}

/// To about a hundredth of its size, which compression leaves alone.
fn bounds(scene: &Scene) -> String {
    let [x, y, z] = DVec3::AXES;
    let [left, bottom, back, right, top, front] = scene.contents.support([-x, -y, -z, x, y, z]);
    let size = (left + right).max(bottom + top).max(back + front);
    if size <= 0.0 {
        return "empty".into();
    }
    let scale = libm::exp10(2.0 - libm::floor(libm::log10(size))).max(1.0).round();
    let point = |point: [f64; 3]| numbers(&point.map(|axis| (axis * scale).round() / scale + 0.0));
    format!("{} to {}", point([-left, -bottom, -back]), point([right, top, front]))
}

fn numbers(values: &[f64]) -> String {
    let list = Vec::from_iter(values.iter().map(|&value| (value as f32).to_string())).join(", ");
    if values.len() == 1 { list } else { format!("[{list}]") }
}

/// By their keys in a scene file.
fn properties(material: &Material) -> Properties {
    let core: [(_, &[f64]); _] = [
        ("base_color", &material.base_color),
        ("metallic", &[material.metallic]),
        ("roughness", &[material.roughness]),
        ("emissive", &material.emissive.map(|channel| channel * material.emissive_strength)),
        ("normal_scale", &[material.normal_scale]),
        ("occlusion_strength", &[material.occlusion_strength]),
        ("alpha_cutoff", &[material.alpha_cutoff]),
    ];
    let modes = [
        ("alpha_mode", format!("{:?}", material.alpha_mode).to_lowercase()),
        ("double_sided", material.double_sided.to_string()),
        ("unlit", material.unlit.to_string()),
    ];
    let layers = LAYER_FACTORS.iter().map(|factor| (factor.key, numbers(&factor.get(&mut { material.layers }))));
    let textures = TextureSlot::ALL.into_iter().filter_map(|(slot, key, _)| {
        let image = &material.textures[slot as usize].as_ref()?.image;
        let (_, [width, height]) = image.levels[0];
        Some((key, format!("{width}x{height} {}", image.format)))
    });
    let all = core.into_iter().map(|(key, values)| (key, numbers(values))).chain(modes).chain(layers).chain(textures);
    all.map(|(key, value)| (key.into(), value)).collect()
}

/// Those that are not glTF's defaults.
fn unusual(material: &Material) -> Properties {
    let usual = properties(&Material::default());
    properties(material).into_iter().filter(|(key, value)| usual.get(key) != Some(value)).collect()
}

/// Each animation, variant and camera that is gone.
pub fn losses(old: &Manifest, new: &Manifest) -> Vec<String> {
    let gone = old.keys().filter(|subject| is_easily_lost(subject) && !new.contains_key(*subject));
    gone.map(|subject| format!("{subject} is gone")).collect()
}

fn is_easily_lost(subject: &str) -> bool {
    EASILY_LOST.iter().any(|kind| subject.starts_with(kind))
}

/// A line for each thing that has changed: the losses first, and the totals last. A golden that has no manifest gives none.
pub fn changes(old: &Manifest, new: &Manifest) -> Vec<String> {
    if old.is_empty() {
        return Vec::new();
    }
    let mut subjects = Vec::from_iter(BTreeSet::from_iter(old.keys().chain(new.keys())));
    subjects.sort_by_key(|subject| subject.is_empty() || subject.starts_with("model "));
    let others = subjects.into_iter().filter_map(|subject| match (old.get(subject), new.get(subject)) {
        (Some(was), Some(is)) if subject.is_empty() => differences(was, is),
        (Some(was), Some(is)) => differences(was, is).map(|list| format!("{subject}: {list}")),
        (None, _) => Some(format!("{subject} is new")),
        (_, None) => (!is_easily_lost(subject) && !subject.is_empty()).then(|| format!("{subject} is gone")),
    });
    losses(old, new).into_iter().chain(others).collect()
}

fn differences(was: &Properties, is: &Properties) -> Option<String> {
    if was == is {
        return None;
    }
    let usual = properties(&Material::default());
    let value = |own: &Properties, key: &str| own.get(key).or(usual.get(key)).map_or("none".into(), String::clone);
    let keys = BTreeSet::from_iter(was.keys().chain(is.keys()).filter(|&key| was.get(key) != is.get(key)));
    Some(
        Vec::from_iter(keys.into_iter().map(|key| format!("{key} {} → {}", value(was, key), value(is, key))))
            .join(", "),
    )
}
