//! `diptych bless`.

use std::path::PathBuf;

use super::Exit;
use super::arguments::{DeviceFlags, SceneFlags};
use super::console::{Console, counted};
use crate::suite::{Blessed, Blessing, find_cases};
use crate::{Backend, Error, Library};

#[derive(clap::Args)]
pub struct Bless {
    /// Scene files, models, or folders to search for *.scene.toml [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fit the camera to the scene again, in place of the stored one
    #[arg(long)]
    reframe: bool,
    /// Forget the overrides that the goldens store
    #[arg(long)]
    reset: bool,
    /// Rewrite only the goldens of an older render revision whose inputs are unchanged
    #[arg(long, conflicts_with_all = ["reframe", "reset"])]
    upgrade: bool,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    scene: SceneFlags,
}

pub fn run(command: &Bless, library: &Library, console: &Console) -> Result<Exit, Error> {
    let (cases, cpu) = (find_cases(&command.paths)?, command.device.renderer(Backend::Cpu)?);
    let Bless { reframe, reset, upgrade, .. } = *command;
    let mut blessing = Blessing { library, overrides: &command.scene.overrides(), cpu, reframe, reset, upgrade };
    let (mut listed, mut outcomes) = (Vec::new(), Vec::new());
    for case in console.progress("blessing", cases.iter()) {
        let mut warnings = Vec::new();
        let outcome = blessing.bless(case, &mut warnings).map_err(|error| error.to_string());
        console.warn_all(&warnings);
        let golden = case.golden.to_string_lossy();
        console.say(match &outcome {
            Ok(Blessed::Created) => format!("created   {golden}"),
            Ok(Blessed::Updated) => format!("updated   {golden}"),
            Ok(Blessed::Unchanged) => format!("unchanged {golden}"),
            Ok(Blessed::Skipped) => format!("skipped   {golden}: more than the render revision has changed"),
            Err(error) => format!("ERROR     {error}"),
        });
        let status = outcome.as_ref().map_or("error".into(), |blessed| serde_json::json!(blessed));
        listed.push(serde_json::json!({ "name": case.name, "golden": golden, "status": status, "error": outcome.as_ref().err(), "warnings": warnings }));
        outcomes.push(outcome.ok());
    }
    let count = |wanted: Option<Blessed>| outcomes.iter().filter(|&&outcome| outcome == wanted).count();
    let (written, errors) = (count(Some(Blessed::Created)) + count(Some(Blessed::Updated)), count(None));
    console.say(format_args!(
        "{} written, {} left alone, {}",
        counted(written, "golden"),
        cases.len() - written - errors,
        counted(errors, "error")
    ));
    console.result(&serde_json::json!({ "written": written, "errors": errors, "cases": listed }));
    Ok(if errors > 0 { Exit::BadInput } else { Exit::Success })
}
