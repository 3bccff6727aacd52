//! The unit tests of a case's shaders, as part of each path's check.

use renderer::shader_tests::ShaderTest;

use super::Case;
use crate::report::{Check, ShaderTestResult, Status};
use crate::shader_trace::{file_and_line, lines};
use crate::{Error, Renderer, Scene};

/// The lines of a failure's trace that are kept: the last ones.
const MOST_VARIABLES: usize = 64;

/// Runs them on a check's path, unless that is skipped. One that fails makes the check fail.
pub fn add_to(check: &mut Check, renderer: &mut Renderer, scene: &Scene) -> Result<(), Error> {
    if check.status == Status::Skipped {
        let skipped = scene.shader_tests().into_iter().map(|(test, _)| ShaderTestResult {
            name: test.name,
            location: file_and_line(&test.location),
            status: Status::Skipped,
            message: check.message.clone(),
            variables: Vec::new(),
        });
        check.shader_tests = skipped.collect();
        return Ok(());
    }
    check.shader_tests = renderer.run_shader_tests(scene)?.into_iter().map(result).collect();
    let failed = check.shader_tests.iter().filter(|test| test.status == Status::Failed).map(|test| test.name.as_str());
    let failed = Vec::from_iter(failed).join(", ");
    if !failed.is_empty() && check.status == Status::Passed {
        check.status = Status::Failed;
        check.message = Some(format!("{failed} failed"));
    }
    Ok(())
}

fn result(ShaderTest { name, location, failure, trace }: ShaderTest) -> ShaderTestResult {
    let mut variables = if failure.is_some() { lines(&trace) } else { Vec::new() };
    variables.drain(..variables.len().saturating_sub(MOST_VARIABLES));
    let status = if failure.is_some() { Status::Failed } else { Status::Passed };
    ShaderTestResult { name, location: file_and_line(&location), status, message: failure, variables }
}

impl Case {
    /// The error of a shader that has a golden, but now only unit tests.
    pub(super) fn idle_golden(&self) -> Error {
        Error::Usage(format!(
            "{}: it has no `@fragment` entry point to check {} with; delete that if it is no longer wanted",
            self.name,
            self.golden().display()
        ))
    }
}
