//! `diptych furnace`.

use std::path::{Path, PathBuf};

use golden::Format;
use scene::settings::is_shader;

use super::Exit;
use super::console::Console;
use super::flags::{DeviceFlags, OnePath, parse_override};
use crate::furnace::{self, Measured, Reading};
use crate::paths::{is_among, with_slashes};
use crate::report::DEFAULT_FOLDER;
use crate::suite::{Case, Overrides, Projects};
use crate::{AssetId, Backend, Error, Library, Override, Scene};

#[derive(clap::Args)]
pub struct Furnace {
    /// A material's .wgsl, or a scene file or a model, all of whose materials are checked [default: a white material]
    input: Option<PathBuf>,
    /// Override a scene key; `material.metallic=1` is short for that of the first object; repeats
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_override)]
    set: Vec<Override>,
    /// The plot of the material that gives back most [default: diptych-out/furnace.png]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Which path measures
    #[arg(long, default_value = "cpu")]
    backend: OnePath,
    #[command(flatten)]
    device: DeviceFlags,
}

impl Furnace {
    fn load(&self, library: &Library) -> Result<Scene, Error> {
        let spell_out = |change: &Override| match change.key.split('.').next() {
            Some("material") => Override { key: format!("object.0.{}", change.key), ..change.clone() },
            _ => change.clone(),
        };
        let values = Vec::from_iter(self.set.iter().map(spell_out));
        match self.input.as_deref() {
            Some(input) if !is_shader(&AssetId::new(input)) => {
                let case = Case::typed(input, &mut Projects::new(library.source()))?;
                Ok(case.load_as_given(library, None, &Overrides { values, ..Overrides::default() })?.scene)
            }
            shader => {
                let shader = shader.map(|path| Override::text("object.0.material.shader", &with_slashes(path)));
                let keys = [Override::text("object.0.shape", "sphere")].into_iter().chain(shader).chain(values);
                Ok(Scene::new(library, &Vec::from_iter(keys))?)
            }
        }
    }
}

pub fn run(command: &Furnace, library: &Library, console: &Console) -> Result<Exit, Error> {
    let output = command.output.clone().unwrap_or(Path::new(DEFAULT_FOLDER).join("furnace.png"));
    let scene = command.load(library)?;
    if Format::of(&output)? == Format::Exr || is_among(&output, scene.inputs.keys().map(AssetId::as_path)) {
        return Err(Error::Usage(format!(
            "{}: the plot needs a .png or a .tga that the scene does not read",
            output.display()
        )));
    }
    let mut warnings = scene.warnings.clone();
    let mut renderer = command.device.renderer(command.backend.into())?;
    let mut materials = Vec::new();
    for slot in console.progress("measuring", furnace::lit_draws(&scene).into_iter()) {
        materials.push(furnace::measure(&mut renderer, &scene, slot)?);
        // The pixel of a NaN means nothing here.
        warnings.extend(renderer.canvas.findings.nan.iter().map(|nan| format!("{}: a NaN arises here", nan.location)));
    }
    let brightest = |measured: &Measured| measured.most(|reading| reading.albedo).albedo;
    let worst = materials.iter().max_by(|a, b| brightest(a).total_cmp(&brightest(b)));
    let worst = worst.ok_or_else(|| Error::Usage("there is no lit material to check".into()))?;
    furnace::plot(library, &mut command.device.renderer(Backend::Cpu)?, worst)?.save(&output)?;

    materials.iter().flat_map(table).for_each(|line| console.answer(line));
    console.warn_all(&warnings);
    console.say(format_args!("see {}", output.display()));
    let pass = !materials.iter().any(|measured| measured.makes_light || measured.is_all_nan());
    console.result(&serde_json::json!({ "pass": pass, "materials": materials, "plot": with_slashes(&output), "warnings": warnings }));
    Ok(if pass { Exit::Success } else { Exit::Mismatch })
}

type Measure = fn(&Reading) -> f64;

fn table(measured: &Measured) -> Vec<String> {
    let row = |head: String, cell: &dyn Fn(&Reading) -> String, readings: &[Reading]| {
        format!("  {head:>9}{}", String::from_iter(readings.iter().map(|reading| format!(" {:>7}", cell(reading)))))
    };
    let albedo = |reading: &Reading| format!("{}{:.3}", if reading.makes_light() { "!" } else { "" }, reading.albedo);
    let mut lines =
        vec![format!("{}, material {}: albedo by the angle from the normal", measured.object, measured.material)];
    lines.extend(
        measured.by_roughness().take(1).map(|first| row("roughness".into(), &|it| format!("{}°", it.angle), first)),
    );
    lines.extend(
        measured.by_roughness().map(|readings| row(format!("{:.1}", readings[0].roughness), &albedo, readings)),
    );
    let findings: [(&str, Measure); 6] = [
        ("energy gained", |it| it.albedo - 1.0),
        ("energy lost", |it| 1.0 - it.albedo),
        ("energy gained from the environment", |it| it.environment - 1.0),
        ("reciprocity error", |it| it.reciprocity),
        ("negative values", |it| it.negative),
        ("NaN or infinite values", |it| it.nan),
    ];
    lines.extend(findings.map(|(name, value)| match measured.most(value) {
        worst if value(&worst) <= 0.0 => format!("  {name}: none"),
        worst => format!(
            "  {name}: up to {:.2}%, at roughness {:.1} and {}°",
            100.0 * value(&worst),
            worst.roughness,
            worst.angle
        ),
    }));
    lines.push(match (measured.makes_light, measured.is_all_nan()) {
        (true, _) => "  it makes light".into(),
        (_, true) => "  it gives only NaN, so nothing was measured".into(),
        _ => "  it makes no light".into(),
    });
    lines
}
