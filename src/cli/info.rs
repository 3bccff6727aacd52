//! `diptych info`.

use std::path::{Path, PathBuf};

use assets::image::{Depth, Image};
use renderer::gpu;
use scene::settings::{is_model, is_shader, is_toml};
use serde_json::{Value, json};
use shared_math::custom::{ProgramKind, Registry};

use super::Exit;
use super::console::Console;
use crate::conformance::{Conformance, Effort};
use crate::suite::{Case, Overrides, Projects};
use crate::{AssetId, Backend, Error, Library, Options, Prefab, RENDER_REVISION, Renderer, SimdLevel};

#[derive(clap::Args)]
pub struct Info {
    /// A scene file, a model, a shader, an image or a golden [default: describe this machine]
    input: Option<PathBuf>,
    /// Test that each adapter's exact arithmetic is the CPU's
    #[arg(long, value_name = "EFFORT", num_args = 0..=1, default_missing_value = "quick", conflicts_with = "input")]
    check: Option<Effort>,
    /// Check only the adapter whose name has this in it
    #[arg(long, value_name = "NAME", requires = "check")]
    adapter: Option<String>,
}

pub fn run(command: &Info, library: &Library, console: &Console) -> Result<Exit, Error> {
    if let Some(effort) = command.check {
        return check(command.adapter.clone(), effort, console);
    }
    if let Some(id) = command.input.as_ref().map(AssetId::new).filter(is_shader) {
        return shader(library, &id, console);
    }
    let facts = match &command.input {
        None => machine(library.registry()),
        Some(path) if is_model(&AssetId::new(path)) => model(library, path)?,
        Some(path) if is_toml(&AssetId::new(path)) => scene(library, path)?,
        Some(path) => image(library, path)?,
    };
    print(console, &facts, 0);
    console.result(&facts);
    Ok(Exit::Success)
}

fn check(only: Option<String>, effort: Effort, console: &Console) -> Result<Exit, Error> {
    let mut options = Options::from(Backend::Gpu);
    options.adapter = only;
    let count = gpu::adapters().len();
    // Where there is none, trying to open one gives the reason.
    let is_single = options.adapter.is_some() || count == 0;
    let mut checks = Vec::new();
    for index in 0..if is_single { 1 } else { count } {
        let gpu = if is_single { Renderer::new(&options) } else { Renderer::on_adapter(index) };
        let conformance = Conformance::of(&gpu?, effort)?;
        console.answer(conformance.summary());
        conformance.failures().chain(conformance.flushing()).for_each(|line| console.answer(format_args!("  {line}")));
        checks.push(conformance);
    }
    let pass = checks.iter().all(|check| check.pass);
    console.result(&json!({ "pass": pass, "checks": checks }));
    Ok(if pass { Exit::Success } else { Exit::Mismatch })
}

/// What it prints is a scene file.
fn shader(library: &Library, id: &AssetId, console: &Console) -> Result<Exit, Error> {
    let description = scene::shaders::describe(library, id)?;
    for (label, names) in [("entry points", &description.entry_points), ("tests", &description.tests)] {
        console.answer(format_args!("# {label}: {}", if names.is_empty() { "none".into() } else { names.join(", ") }));
    }
    description.scene.lines().for_each(|line| console.answer(line));
    console.result(&description);
    Ok(Exit::Success)
}

fn machine(registry: &Registry) -> Value {
    let names = |kind| Vec::from_iter(registry.of_kind(kind).map(|program| program.name.clone()));
    json!({
        "effects": names(ProgramKind::Effect),
        "material_programs": names(ProgramKind::Material),
        "version": env!("CARGO_PKG_VERSION"),
        "render_revision": RENDER_REVISION,
        "threads": rayon::current_num_threads(),
        "simd": SimdLevel::available().iter().map(ToString::to_string).collect::<Vec<_>>(),
        "gpu_path": cfg!(feature = "gpu"),
        "adapters": gpu::adapters(),
    })
}

fn model(library: &Library, path: &Path) -> Result<Value, Error> {
    let id = &AssetId::new(path);
    // A fault in what the model shows by default is an error, as it is for every other command.
    Prefab::model(library, id, &[])?;
    let (summary, warnings) = library.summarize(id)?;
    let mut facts = json!(summary);
    facts["not_drawn"] = json!(warnings);
    Ok(facts)
}

fn scene(library: &Library, path: &Path) -> Result<Value, Error> {
    let case = Case::typed(path, &mut Projects::new(library.source()))?;
    let scene = case.load(library, None, &Overrides::default())?.scene;
    let inputs: Vec<_> = scene.inputs.keys().map(ToString::to_string).collect();
    Ok(
        json!({ "settings": scene.settings.given.as_ref(), "inputs": inputs, "triangles": scene.triangle_count(), "not_drawn": scene.warnings }),
    )
}

fn image(library: &Library, path: &Path) -> Result<Value, Error> {
    let image = Image::open(library.source(), &AssetId::new(path))?;
    let depth = match image.depth {
        Depth::Bytes => "8-bit",
        Depth::Shorts => "16-bit",
        Depth::Floats => "float",
    };
    let mut facts = json!({
        "format": image.format, "size": image.size, "depth": depth, "levels": image.levels, "cube": image.cube,
        "not_drawn": ([&image.repairs[..], &image.warnings].concat()),
    });
    if let Some(srgb) = image.tagged_srgb {
        facts["tagged"] = if srgb { "sRGB" } else { "linear" }.into();
    }
    if image.is_pq() {
        facts["tagged"] = "PQ".into();
    }
    if let Some(record) = (image.format == "PNG").then(|| golden::Golden::read(path).ok()??.record).flatten() {
        facts["golden"] = json!(record);
    }
    Ok(facts)
}

/// Prints the same facts as `--json` does, one to a line.
fn print(console: &Console, facts: &Value, depth: usize) {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let line = |text: String| console.answer(format_args!("{:indent$}{text}", "", indent = 2 * depth));
    for (key, value) in facts.as_object().into_iter().flatten() {
        let label = if depth == 0 { key.replace('_', " ") } else { key.clone() };
        match value {
            Value::Array(items) if items.is_empty() => line(format!("{label}: none")),
            Value::Array(items) if items.iter().any(Value::is_object) => items.iter().for_each(|item| {
                line(format!("{label}:"));
                print(console, item, depth + 1);
            }),
            Value::Array(items) if key == "not_drawn" => {
                items.iter().for_each(|item| line(format!("{label}: {}", plain(item))))
            }
            Value::Array(items) => line(format!("{label}: {}", items.iter().map(plain).collect::<Vec<_>>().join(", "))),
            Value::Object(_) => {
                line(format!("{label}:"));
                print(console, value, depth + 1);
            }
            _ => line(format!("{label}: {}", plain(value))),
        }
    }
}
