//! `diptych render`.

use std::path::PathBuf;

use golden::Format;
use shared_math::tonemap::Display;

use super::Exit;
use super::console::Console;
use super::flags::{RenderFlags, path_name};
use crate::paths::is_among;
use crate::{AssetId, Error, Library, exposure};

#[derive(clap::Args)]
pub struct Render {
    /// The .png, .tga or .exr to write; an .exr holds linear light, before exposure and tone mapping
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    draw: RenderFlags,
}

pub fn run(command: &Render, library: &Library, console: &Console) -> Result<Exit, Error> {
    let format = Format::of(&command.output)?;
    let (scene, mut renderer) = command.draw.prepare(library, console)?;
    console.follow(&mut renderer);
    if is_among(&command.output, scene.inputs.keys().map(AssetId::as_path)) {
        return Err(Error::Usage(format!(
            "{}: the scene reads this file, so it is not overwritten",
            command.output.display()
        )));
    }
    let picture = match (format, scene.settings.image.shown_on()) {
        (Format::Exr, Display::Extended) | (Format::Png, Display::Pq) => renderer.render(&scene)?,
        (Format::Exr, _) => renderer.render_linear(&scene)?,
        (_, Display::Sdr) => renderer.render(&scene)?,
        _ => {
            let needs = "`image.display` needs an .exr for \"extended\", and a .png for \"pq\"";
            return Err(Error::Usage(format!("{}: {needs}", command.output.display())));
        }
    };
    picture.save(&command.output)?;
    let mut advice = renderer.warnings();
    advice.extend(exposure::clipping_advice(&mut renderer, &scene, &picture));
    console.warn_all(&advice);
    console.result(&serde_json::json!({
        "output": command.output.to_string_lossy(),
        "size": picture.size(),
        "backend": path_name(&renderer),
        "device": renderer.device(),
        "warnings": ([&scene.warnings[..], &advice].concat()),
    }));
    Ok(Exit::Success)
}
