//! `diptych sensitivity`.

use super::Exit;
use super::console::Console;
use super::flags::DeviceFlags;
use crate::report::text::counted;
use crate::suite::{Selection, Sensitivity};
use crate::{Backend, Error, Library};

#[derive(clap::Args)]
pub struct Survey {
    #[command(flatten)]
    selection: Selection,
    /// Also apply each fault to one material at a time
    #[arg(long)]
    each_material: bool,
    #[command(flatten)]
    device: DeviceFlags,
}

pub fn run(command: &Survey, library: &Library, console: &Console) -> Result<Exit, Error> {
    let suite = command.selection.find(library.source())?;
    console.warn_all(&suite.coverage.warnings);
    console.warn_all(&Vec::from_iter(suite.strays.iter().map(|stray| stray.message())));
    let mut sensitivity = Sensitivity::new(library, command.device.renderer(Backend::Cpu)?, command.each_material);
    let mut exit = Exit::Success;
    let mut left_out = Vec::new();
    for case in console.progress("breaking", suite.cases.iter()) {
        let (worse, reason) = match sensitivity.try_case(case) {
            Ok(true) => continue,
            Ok(false) => (Exit::Mismatch, format!("it does not pass as it is; run: {}", case.command("test"))),
            Err(error) => (Exit::BadInput, error.to_string()),
        };
        console.say(format_args!("warning: {} is left out: {reason}", case.name));
        exit = exit.max(worse);
        left_out.push(&case.name);
    }

    let unseen = sensitivity.unseen_materials();
    let mut findings = sensitivity.findings();
    findings.sort_by_key(|finding| (finding.caught_by.is_none(), finding.caught_on_gpu_by.is_none(), finding.applies));
    for finding in findings.iter().filter(|finding| finding.material.is_none() || finding.caught_by.is_none()) {
        let fault = format!(
            "{}{}",
            finding.fault,
            String::from_iter(finding.material.iter().map(|name| format!(", on {name}")))
        );
        console.answer(match (&finding.caught_by, &finding.caught_on_gpu_by) {
            (_, Some(case)) => format!("caught  {fault}: by {case}"),
            (Some(case), None) => format!("caught  {fault}: by {case}, but on the GPU it is within parity"),
            (None, None) if finding.applies => format!("MISSED  {fault}: no pixel changes"),
            (None, None) => format!("MISSED  {fault}: no case has what it breaks"),
        });
    }
    unseen.iter().for_each(|material| console.answer(format_args!("UNSEEN  material {material}: no view shows it")));
    let missed = Vec::from_iter(findings.iter().filter(|finding| finding.caught_by.is_none()));
    console.answer(format_args!("no case would catch {} of {}", missed.len(), counted(findings.len(), "fault")));
    console.result(
        &serde_json::json!({ "missed": missed, "faults": findings, "unseen_materials": unseen, "left_out": left_out }),
    );
    Ok(exit)
}
