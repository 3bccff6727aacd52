//! `diptych render`.

mod aovs;
mod choice;
mod motion;
mod names;
mod writer;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use golden::Format;
use scene::settings::is_model;
use serde_json::{Value, json};

use super::Exit;
use super::console::Console;
use super::flags::{RenderFlags, path_name};
use crate::budget::within;
use crate::paths::with_slashes;
use crate::report::text::counted;
use crate::suite::{Case, Overrides, Projects};
use crate::{AssetId, Budget, Error, Library, Scene};
use aovs::{Aov, AovFile};
use choice::Renderers;
use motion::MotionFlags;
use names::{Destination, Task, takes_many, tasks};
use writer::Writer;

#[derive(clap::Args)]
pub struct Render {
    /// The .png, .jpg, .webp, .tga or .exr to write; for several inputs a folder, or a name with {name} in it
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Also write these data of each pixel's centre, as OUT.depth.exr and so on
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    aov: Vec<Aov>,
    #[command(flatten)]
    motion: MotionFlags,
    #[command(flatten)]
    draw: RenderFlags,
    /// More inputs. Any may be a folder of models and scene files
    #[arg(value_name = "MORE", help_heading = None)]
    more: Vec<PathBuf>,
}

pub fn run(command: &Render, budget: Option<Budget>, library: &Library, console: &Console) -> Result<Exit, Error> {
    let first = &command.draw.scene.input;
    if takes_many(&command.output) {
        let inputs = Vec::from_iter([first].into_iter().chain(&command.more));
        return command.render_many(&tasks(library.source(), &inputs, &command.output)?, budget, library, console);
    }
    if first.is_dir() || !command.more.is_empty() {
        let advice = "for several inputs, end it with / or put {name} in it";
        return Err(Error::Usage(format!("{}: it is one file; {advice}", command.output.display())));
    }
    Format::of(&command.output)?;
    let result = within(budget, first.display(), || {
        let (mut scene, asked) = match command.draw.leaves_the_choice() {
            true => (command.draw.scene.load(library, console)?, None),
            false => command.draw.prepare(library, console).map(|(scene, renderer)| (scene, Some(renderer)))?,
        };
        command.write(
            &mut scene,
            &Destination { pattern: command.output.clone(), name: None },
            &HashSet::new(),
            library,
            &mut Renderers::new(&command.draw, asked, console),
            console,
        )
    })?;
    console.result(&result);
    Ok(Exit::Success)
}

impl Render {
    fn write(
        &self,
        scene: &mut Scene,
        output: &Destination,
        spared: &HashSet<PathBuf>,
        library: &Library,
        renderers: &mut Renderers,
        console: &Console,
    ) -> Result<Value, Error> {
        let renderer = renderers.choose(scene, self.motion.length(scene)?.map_or(1, |(frames, _)| frames))?;
        let written = Writer { library, renderer, aovs: &AovFile::all(&self.aov), motion: &self.motion, spared }
            .write(scene, output)?;
        console.warn_all(&written.advice);
        let spelt = |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(|path| path.to_string_lossy().into_owned()));
        Ok(json!({
            "output": output.path().to_string_lossy(),
            "pictures": spelt(&written.pictures),
            "aovs": spelt(&written.aovs),
            "frames": written.frames,
            "size": scene.size(),
            "backend": path_name(renderer),
            "device": renderer.device(),
            "warnings": ([&scene.warnings[..], &written.advice].concat()),
        }))
    }

    /// An input that fails does not stop the others.
    fn render_many(
        &self,
        tasks: &[Task],
        budget: Option<Budget>,
        library: &Library,
        console: &Console,
    ) -> Result<Exit, Error> {
        Format::of(&tasks[0].output.pattern)?;
        let asked = (!self.draw.leaves_the_choice()).then(|| self.draw.renderer(console)).transpose()?;
        let renderers = &mut Renderers::new(&self.draw, asked, console);
        let projects = &mut Projects::new(library.source());
        let spared = &files_read(tasks, projects, library, budget);
        let mut owners = HashMap::new();
        let mut files = Vec::new();
        for Task { input, output: destination } in console.progress("rendering", tasks.iter()) {
            let output = &destination.path();
            // Names that differ only by letter case are one file on Windows and macOS.
            let owner = *owners.entry(with_slashes(output).to_lowercase()).or_insert(input);
            let result = within(budget, input.display(), || {
                if owner != input {
                    let [input, output, owner] = [input, output, owner].map(|path| path.display());
                    return Err(Error::Usage(format!("{input}: it is not drawn, since {output} is that of {owner}")));
                }
                self.write(
                    &mut self.draw.scene.load_other(input, projects, library, console)?,
                    destination,
                    spared,
                    library,
                    renderers,
                    console,
                )
            });
            library.forget(&AssetId::new(input));
            let mut result = result.inspect(|_| console.say(format_args!("wrote {}", output.display()))).or_else(
                |error| match error {
                    Error::Unavailable(_) | Error::DeviceLost(_) => Err(error),
                    _ => {
                        console.say(format_args!("error: {error}"));
                        Ok(json!({ "error": error.to_string() }))
                    }
                },
            )?;
            result["input"] = with_slashes(input).into();
            files.push(result);
        }
        let errors = files.iter().filter(|file| file.get("error").is_some()).count();
        console.say(format_args!("{} drawn, {}", counted(files.len() - errors, "input"), counted(errors, "error")));
        console.result(&json!({ "pass": errors == 0, "errors": errors, "files": files }));
        Ok(if errors == 0 { Exit::Success } else { Exit::BadInput })
    }
}

/// What the tasks' inputs refer to. An input that cannot be read says so when its turn comes.
fn files_read(tasks: &[Task], projects: &mut Projects, library: &Library, budget: Option<Budget>) -> HashSet<PathBuf> {
    let of_task = |Task { input, .. }: &Task| {
        let id = AssetId::new(input);
        if is_model(&id) {
            return Ok(assets::gltf::outline(library.source(), &id)?.1);
        }
        within(budget, input.display(), || {
            let loaded = Case::typed(input, projects)?.load_as_given(library, None, &Overrides::default())?;
            Ok(loaded.scene.inputs.keys().cloned().collect())
        })
    };
    let files = tasks.iter().flat_map(of_task).flatten();
    files.filter_map(|file: AssetId| file.as_path().canonicalize().ok()).collect()
}
