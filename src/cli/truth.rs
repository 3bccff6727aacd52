//! `diptych truth`.

use std::path::PathBuf;

use super::Exit;
use super::console::Console;
use super::flags::{RenderFlags, path_name};
use crate::paths::{name_of, with_slashes};
use crate::report::{CaseResult, Check, PAGE, Report, Status};
use crate::suite::{Judge, Trial};
use crate::{Error, Library, truth};

/// Unless the scene gives its own number. With fewer, noise is most of the FLIP error.
const SAMPLES: u32 = 256;

#[derive(clap::Args)]
pub struct Truth {
    /// Write the report page, with both pictures, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    draw: RenderFlags,
}

pub fn run(command: &Truth, library: &Library, console: &Console) -> Result<Exit, Error> {
    let (mut scene, mut renderer) = command.draw.traced().prepare(library, console)?;
    let input = &command.draw.scene.input;
    truth::check_traceable(&scene).map_err(|error| Error::Usage(format!("{}: {error}", input.display())))?;
    if !scene.settings.given.contains_key("path.samples") {
        scene.settings.path.samples = SAMPLES;
    }
    let output = command.out.as_deref().map(|folder| console.claim(folder)).transpose()?;
    console.follow(&mut renderer);
    let (departure, [truth, raster]) = truth::depart(&mut renderer, &scene)?;
    departure.lines().iter().for_each(|(label, text)| console.answer(format_args!("{label}: {text}")));
    let mut result = serde_json::json!(departure);
    result["backend"] = path_name(&renderer).into();
    result["device"] = renderer.device().into();
    result["warnings"] = scene.warnings.clone().into();

    if let Some(mut output) = output {
        output.clear()?;
        let name = &name_of(input);
        let judge = Judge::IMAGE;
        let trial = Trial { judge, stem: name, golden: input, expected: Some(&truth), objection: None };
        let mut check = trial.gather(Check::new(judge.path, Status::Passed, None), &raster, None)?;
        output.save_pictures([&mut check])?;
        let case = CaseResult::new(name, &with_slashes(input), "");
        let case = CaseResult { status: Status::Passed, checks: vec![check], departure: Some(departure), ..case };
        output.publish_page(&Report::new(vec![case]))?;
        console.say(format_args!("see {}", output.folder.join(PAGE).display()));
    }
    console.result(&result);
    Ok(Exit::Success)
}
