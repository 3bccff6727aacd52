//! The commands.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::budget::BudgetFlags;
use super::flags::RenderFlags;
use super::{
    bench, bless, diff, furnace, info, init, probe, prune, render, report, review, sensitivity, test, truth, wgsl,
};
use crate::{Error, FileSystem, Library};

/// Draws glTF on the CPU and on the GPU, and checks the pictures against goldens.
#[derive(Parser)]
#[command(name = "diptych", version, args_override_self = true)]
#[command(
    after_help = "Exit status: 0 all well; 1 a mismatch or a missing golden; 2 bad input or usage; 3 backend not available."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as one JSON document on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Threads for loading and for the CPU path [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Read scenes, assets and goldens only below this folder [default: URIs and links stay in the checkout]
    #[arg(long, global = true, value_name = "DIR")]
    asset_root: Option<PathBuf>,
    /// Refuse invalid models and images that would otherwise be repaired, with a warning
    #[arg(long, global = true)]
    strict: bool,
    #[command(flatten)]
    pub budget: BudgetFlags,
}

impl Arguments {
    pub fn library(&self) -> Result<Library, Error> {
        let files = self.asset_root.as_deref().map(FileSystem::confined_to).transpose()?.unwrap_or_default();
        Ok(Library::new(files).strict(self.strict))
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Draw scene files and models
    Render(render::Render),
    /// Check cases against their goldens
    Test(test::Test),
    /// Write the goldens that are missing or changed
    Bless(bless::Bless),
    /// Remove the goldens that no case owns, and bless nothing
    Prune(prune::Prune),
    /// Compare two images, models, scene files or folders, or a checkout with a git revision
    Diff(diff::Diff),
    /// Time the drawing of a scene
    Bench(bench::Bench),
    /// List adapters and SIMD levels, or say what a file holds
    Info(info::Info),
    /// Set a repository up for golden tests
    Init(init::Init),
    /// Follow one pixel through the pipeline on both paths
    Probe(probe::Probe),
    /// Merge the output of several runs of `test`
    Report(report::Merge),
    /// Accept or reject the failures of a run, in the terminal or in a browser
    Review(review::Review),
    /// List the small faults that no case would catch
    Sensitivity(sensitivity::Survey),
    /// Say where the rasterizer departs from the path tracer
    Truth(truth::Truth),
    /// Check that a material makes no light
    Furnace(furnace::Furnace),
    /// Write the formulas as a WGSL library for another engine
    Wgsl(wgsl::Export),
    /// Look at a scene in a window, on both paths
    View(View),
    /// Print a shell's completions for these commands
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(after_help = format!("Keys: {VIEWER_KEYS}"))]
pub struct View {
    #[command(flatten)]
    pub draw: RenderFlags,
}

pub const VIEWER_KEYS: &str = "drag to orbit, right-drag to pan, scroll to zoom, click to probe; 1 CPU, 2 GPU, 3 both, \
    4 their difference; V and B the next and last view; space plays, arrows step, Home rewinds; R resets the camera, C prints it; \
    S saves a screenshot; Q quits";
