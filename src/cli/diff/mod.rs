//! `diptych diff`.

mod differ;
mod pairs;

use std::path::PathBuf;

use super::Exit;
use super::console::Console;
use super::flags::SceneFlags;
use crate::bound::{Bound, ChangeBudget};
use crate::git::{Revision, WithRevision};
use crate::paths::{is_among, real, typed};
use crate::report::{Coverage, Output, PAGE, Report};
use crate::shots::ShotPlan;
use crate::suite::{Projects, Versions};
use crate::{Backend, Budget, Error, Library, Renderer, Tolerance};
use differ::Differ;
use pairs::Pairing;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Strictness {
    /// Every channel of every pixel is equal
    Exact,
    /// As near as the GPU path must be to the CPU path
    Parity,
    /// The same, with marched or traced effects
    Marched,
    /// As near as another engine's pictures are from one driver to the next
    Driver,
}

#[derive(clap::Args)]
#[command(override_usage = "diptych diff [OPTIONS] <OLD> <NEW>\n       diptych diff [OPTIONS] --git <REV> [PATH]...")]
pub struct Diff {
    /// The old and the new image, model, scene file or folder; with --git, any files and folders [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare the models and scene files with those of this git revision
    #[arg(long, value_name = "REV")]
    git: Option<String>,
    /// How far apart they may be [default: exact, or for models and scenes what their [compare] says]
    #[arg(long)]
    tolerance: Option<Strictness>,
    /// Allow visible change: draco, meshopt, ktx2, or as in mean=0.02,patch=0.2,outline=0.01
    #[arg(long, conflicts_with = "tolerance")]
    budget: Option<ChangeBudget>,
    /// Print PSNR, SSIM, FLIP and the kind of change, as --json does
    #[arg(long)]
    metrics: bool,
    /// Write a picture of the difference of two files to this .png
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write FLIP's heat map of two files to this .png
    #[arg(long, value_name = "OUT")]
    flip_map: Option<PathBuf>,
    /// Write SSIM's heat map of two files to this .png
    #[arg(long, value_name = "OUT")]
    ssim_map: Option<PathBuf>,
    /// Write the pictures of failures and the reports to this folder, as `test` does
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many views of a model or a scene, from all round
    #[arg(long, value_name = "N", default_value_t = ShotPlan::DEFAULT.views)]
    views: u8,
    /// Whether each material variant is drawn
    #[arg(long, value_name = "BOOL", default_value_t = ShotPlan::DEFAULT.variants, action = clap::ArgAction::Set)]
    variants: bool,
    /// How many moments of each animation
    #[arg(long, value_name = "N", default_value_t = ShotPlan::DEFAULT.animations)]
    animations: u8,
    #[command(flatten)]
    scene: SceneFlags,
}

impl Diff {
    fn bound(&self) -> Option<Bound> {
        let tolerance = self.tolerance.map(|strictness| match strictness {
            Strictness::Exact => Tolerance::Exact,
            Strictness::Parity => Tolerance::Parity,
            Strictness::Marched => Tolerance::Marched,
            Strictness::Driver => Tolerance::Driver,
        });
        tolerance.map(Bound::Tolerance).or(self.budget.map(Bound::Allowance))
    }

    /// Refuses a picture that has no one pair to show, or that would replace a golden or one of the `inputs`.
    fn check_pictures(&self, is_one_pair: bool, inputs: &[PathBuf], projects: &mut Projects) -> Result<(), Error> {
        for path in [&self.output, &self.flip_map, &self.ssim_map].into_iter().flatten() {
            if !is_one_pair {
                return Err(Error::Usage(format!(
                    "{}: one picture needs two files; for more, use --out DIR",
                    path.display()
                )));
            }
            projects.refuse_golden(path)?;
            if is_among(path, inputs) {
                return Err(Error::Usage(format!(
                    "{}: it is being compared, so it is not overwritten",
                    path.display()
                )));
            }
        }
        Ok(())
    }

    fn claim_output(&self, inputs: &[PathBuf], console: &Console) -> Result<Option<Output>, Error> {
        let mut output = self.out.as_deref().map(|folder| console.claim(folder)).transpose()?;
        // An earlier run's pictures may be the very ones that are compared.
        let holds_input = |output: &Output| {
            inputs.iter().any(|path| real(path).is_ok_and(|path| is_among(&output.folder, path.ancestors())))
        };
        output.iter_mut().filter(|output| !holds_input(output)).try_for_each(Output::clear)?;
        Ok(output)
    }
}

pub fn run(command: &Diff, budget: Option<Budget>, library: &Library, console: &Console) -> Result<Exit, Error> {
    let revision = command.git.as_deref().map(|name| Revision::named(name, "--git")).transpose()?;
    let with_revision = revision
        .clone()
        .map(|revision| library.with_source(WithRevision { files: scene::Library::clone(library), revision }));
    let library = with_revision.as_ref().unwrap_or(library);
    let source = library.source();
    let paths = command.paths.iter().map(|path| typed(source, path)).collect::<Result<Vec<_>, _>>()?;
    let pairing = match (&revision, &paths[..]) {
        (Some(revision), _) => Some(Pairing::of_revision(source, revision, &paths)?),
        (None, [a, b]) => (a.is_dir() && b.is_dir()).then(|| Pairing::of_folders(source, [a, b])).transpose()?,
        _ => return Err(Error::Usage("`diff` takes an old and a new path, or --git REV".into())),
    };
    let mut projects = Projects::new(source);
    let is_one_pair = pairing.as_ref().is_none_or(|all| revision.is_some() && all.pairs.len() == 1);
    command.check_pictures(is_one_pair, &paths, &mut projects)?;

    let Diff { views, variants, animations, .. } = *command;
    let versions = Versions {
        library,
        overrides: &command.scene.overrides(),
        plan: ShotPlan { views, variants, animations },
        bound: command.bound(),
        revision: revision.as_ref().map(Revision::folder),
        projects,
        cpu: Renderer::new(&Backend::Cpu.into())?,
    };
    let output = command.claim_output(&paths, console)?;
    let mut differ =
        Differ { command, versions, budget, console, output, cases: Vec::new(), coverage: Coverage::default() };
    let (exit, result) = match &pairing {
        Some(pairing) => differ.many(pairing)?,
        None => differ.files(paths[1].file_name().unwrap_or_default().as_ref(), [&paths[0], &paths[1]])?,
    };
    if let Some(mut output) = differ.output {
        output.publish(&Report { coverage: differ.coverage, ..Report::new(differ.cases) })?;
        console.say(format_args!("see {}", output.folder.join(PAGE).display()));
    }
    console.result(&result);
    Ok(exit)
}
