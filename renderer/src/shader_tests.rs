//! Running the unit tests of a scene's shaders.

use frame::{Frame, Outputs};
use scene::settings::in_shader;
use shader::{Location, Trace};

use crate::{Error, Renderer, Scene};

/// What one `fn test_*() -> bool` gave.
#[derive(Clone, Debug)]
pub struct ShaderTest {
    pub name: String,
    pub location: Location,
    /// Why it has not passed.
    pub failure: Option<String>,
    pub trace: Trace,
}

impl Renderer {
    /// Runs them on its own path, in the order of their files.
    #[doc(hidden)]
    pub fn run_shader_tests(&mut self, scene: &Scene) -> Result<Vec<ShaderTest>, Error> {
        let tests = scene.shader_tests();
        if tests.is_empty() {
            return Ok(Vec::new());
        }
        let picture = std::mem::replace(&mut self.frame, Frame::of_tests(scene, &tests).map_err(in_shader)?);
        let canvas = std::mem::take(&mut self.canvas);
        let ran = self.run_frame(Outputs::default());
        let calls = std::mem::replace(&mut self.frame, picture).code.calls;
        let outcomes = std::mem::replace(&mut self.canvas, canvas).findings.outcomes;
        ran?;
        let results = tests.into_iter().zip(calls).zip(outcomes).map(|(((test, _), call), outcome)| {
            let cut_short = outcome.is_cut_short.then(|| "the driver cut a loop short".into());
            let endless = call.endless_loop(outcome.endless_loop).map(|error| error.to_string());
            let failure = cut_short.or(endless).or((outcome.result == 0).then(|| "it returned false".into()));
            ShaderTest {
                name: test.name,
                location: test.location,
                failure,
                trace: call.program.read_trace(&outcome.log),
            }
        });
        Ok(results.collect())
    }
}
