//! `diptych render`.

use std::path::PathBuf;

use frame::{Adjustments, AovDepth, Outputs};
use golden::{FileError, Format, write_unless_golden};
use rayon::prelude::*;
use shared_math::tonemap::Display;

use super::Exit;
use super::aovs::{Aov, AovFile};
use super::console::Console;
use super::flags::{RenderFlags, path_name};
use crate::paths::is_among;
use crate::{AssetId, Error, Library, exposure};

#[derive(clap::Args)]
pub struct Render {
    /// The .png, .tga or .exr to write; an .exr holds linear light, before exposure and tone mapping
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Also write these data of each pixel's centre, as OUT.depth.exr and so on
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    aov: Vec<Aov>,
    #[command(flatten)]
    pub draw: RenderFlags,
}

pub fn run(command: &Render, library: &Library, console: &Console) -> Result<Exit, Error> {
    let format = Format::of(&command.output)?;
    let (scene, mut renderer) = command.draw.prepare(library, console)?;
    console.follow(&mut renderer);
    let files = AovFile::all(&command.aov);
    let paths = Vec::from_iter(files.iter().map(|file| file.beside(&command.output)));
    let is_input = |path: &&PathBuf| is_among(path, scene.inputs.keys().map(AssetId::as_path));
    if let Some(path) = paths.iter().chain([&command.output]).find(is_input) {
        return Err(Error::Usage(format!("{}: the scene reads this file, so it is not overwritten", path.display())));
    }
    let linear = match (format, scene.settings.image.shown_on()) {
        (Format::Exr, Display::Extended) | (Format::Png, Display::Pq) => false,
        (Format::Exr, _) => true,
        (_, Display::Sdr) => false,
        _ => {
            let needs = "`image.display` needs an .exr for \"extended\", and a .png for \"pq\"";
            return Err(Error::Usage(format!("{}: {needs}", command.output.display())));
        }
    };
    let aovs = (!files.is_empty()).then_some(AovDepth::Metric);
    renderer.draw(&scene, Outputs::default(), Adjustments { linear, aovs, ..Adjustments::default() })?;
    let picture = if linear { renderer.take_linear_picture() } else { renderer.take_picture() };
    picture.save(&command.output)?;
    let aovs = &renderer.canvas.aovs;
    files.par_iter().zip(&paths).try_for_each(|(file, path)| {
        write_unless_golden(path, &file.encode(&scene, aovs).map_err(|error| FileError::Write(path.clone(), error))?)
    })?;
    let mut advice = renderer.warnings();
    advice.extend(exposure::clipping_advice(&mut renderer, &scene, &picture));
    console.warn_all(&advice);
    console.result(&serde_json::json!({
        "output": command.output.to_string_lossy(),
        "aovs": Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())),
        "size": picture.size(),
        "backend": path_name(&renderer),
        "device": renderer.device(),
        "warnings": ([&scene.warnings[..], &advice].concat()),
    }));
    Ok(Exit::Success)
}
