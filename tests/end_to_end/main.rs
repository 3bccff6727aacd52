//! The real binary, run in throwaway folders.
//!
//! A test that needs a GPU adapter, ray queries, lavapipe, browsers, Xvfb or the corpus is reported as ignored without it. With
//! `DIPTYCH_REQUIRE_GPU` set, a missing adapter is a failure instead. The slowest run only with `DIPTYCH_SLOW` set.
//!
//! A bound of 1e-4 or less allows for the rounding of `f32`. Beside any wider one stands where it comes from, or that it
//! is only a regression guard: a little above what was measured, with no claim that the method must keep it.

mod accounting;
#[cfg(unix)]
mod action;
#[cfg(feature = "gpu")]
mod adapters;
mod aovs;
mod approval;
mod bad_input;
mod blending;
mod budgets;
mod cameras;
mod changed_since;
mod comparing;
mod confinement;
mod conformance;
mod contents;
mod contract;
mod corpus;
mod culling;
mod custom;
mod detail;
mod edits;
mod embedding;
#[cfg(feature = "gpu")]
mod engine;
#[cfg(feature = "gpu")]
mod exact;
mod examples;
mod extensions;
mod fixture;
mod fog;
mod glass;
mod housekeeping;
mod ibl;
mod image_files;
mod images;
mod jobs;
mod lights;
mod manual;
mod materials;
#[cfg(target_os = "linux")]
mod memory;
mod models;
mod overlays;
mod ownership;
mod page;
mod path_tracing;
mod physics;
mod platform;
mod poses;
mod post;
mod probe;
mod project;
mod rays;
mod recall;
mod refusals;
mod repairs;
mod reports;
mod repository;
mod residency;
mod retained;
mod review;
mod rust_tests;
#[cfg(feature = "gpu")]
mod samplers;
mod screen;
mod screenshots;
#[cfg(feature = "gpu")]
mod shaders;
mod shadows;
mod sheets;
mod shoe;
mod showing;
mod texels;
mod unused;
#[cfg(feature = "gpu")]
mod uploads;
mod verdicts;
mod versions;
#[cfg(feature = "viewer")]
mod viewer;
#[cfg(feature = "gpu")]
mod viewports;
mod views;
mod wgsl;
mod workers;
mod workflow;
mod z_fighting;

use libtest_mimic::{Arguments, Trial};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Needs {
    Nothing,
    Gpu,
    /// A software driver takes minutes to compile its shaders.
    GpuAndTime,
    #[cfg(feature = "gpu")]
    Lavapipe,
    #[cfg(feature = "gpu")]
    RayQueries,
    Browser,
    BrowserAndGpu,
    Corpus,
    CorpusAndGpu,
    #[cfg(feature = "viewer")]
    Xvfb,
    #[cfg(all(feature = "viewer", feature = "gpu"))]
    XvfbAndGpu,
}

type Test = (&'static str, Needs, fn());

/// Lists a module's tests, each after what it needs.
#[macro_export]
macro_rules! tests {
    ($($(#[$only:meta])? $needs:ident $name:ident,)*) => {
        pub(crate) const TESTS: &[$crate::Test] = &[$($(#[$only])? (concat!(module_path!(), "::", stringify!($name)), $crate::Needs::$needs, $name)),*];
    };
}

fn main() -> std::process::ExitCode {
    if let Some(exit) = rust_tests::play_role() {
        return exit;
    }
    let has_browser = page::has_tools();
    let has_adapter =
        || project::Project::new().json("info")["adapters"].as_array().is_some_and(|adapters| !adapters.is_empty());
    let has_gpu = std::env::var_os("DIPTYCH_REQUIRE_GPU").is_some() || has_adapter();
    let has_corpus = std::env::var_os("DIPTYCH_SHARED").is_some();
    let trial = |&(name, needs, run): &Test| {
        let is_met = match needs {
            Needs::Nothing => true,
            Needs::Gpu => has_gpu,
            Needs::GpuAndTime => has_gpu && std::env::var_os("DIPTYCH_SLOW").is_some(),
            #[cfg(feature = "gpu")]
            Needs::Lavapipe => has_gpu && adapters::has_tools(),
            #[cfg(feature = "gpu")]
            Needs::RayQueries => rays::has_ray_queries(),
            Needs::Browser => has_browser,
            Needs::BrowserAndGpu => has_browser && has_gpu,
            Needs::Corpus => has_corpus,
            Needs::CorpusAndGpu => has_corpus && has_gpu,
            #[cfg(feature = "viewer")]
            Needs::Xvfb => viewer::has_tools(),
            #[cfg(all(feature = "viewer", feature = "gpu"))]
            Needs::XvfbAndGpu => viewer::has_tools() && has_gpu,
        };
        let body = move || {
            run();
            Ok(())
        };
        Trial::test(name.trim_start_matches("end_to_end::"), body).with_ignored_flag(!is_met)
    };
    let tests = [
        #[cfg(unix)]
        action::TESTS,
        #[cfg(feature = "gpu")]
        adapters::TESTS,
        aovs::TESTS,
        approval::TESTS,
        page::TESTS,
        review::TESTS,
        cameras::TESTS,
        versions::TESTS,
        showing::TESTS,
        sheets::TESTS,
        screenshots::TESTS,
        housekeeping::TESTS,
        budgets::TESTS,
        edits::TESTS,
        jobs::TESTS,
        poses::TESTS,
        bad_input::TESTS,
        blending::TESTS,
        probe::TESTS,
        reports::TESTS,
        confinement::TESTS,
        ownership::TESTS,
        recall::TESTS,
        accounting::TESTS,
        repository::TESTS,
        residency::TESTS,
        changed_since::TESTS,
        rust_tests::TESTS,
        verdicts::TESTS,
        #[cfg(feature = "gpu")]
        viewports::TESTS,
        views::TESTS,
        comparing::TESTS,
        contents::TESTS,
        contract::TESTS,
        corpus::TESTS,
        extensions::TESTS,
        ibl::TESTS,
        images::TESTS,
        manual::TESTS,
        materials::TESTS,
        #[cfg(target_os = "linux")]
        memory::TESTS,
        models::TESTS,
        refusals::TESTS,
        unused::TESTS,
        repairs::TESTS,
        conformance::TESTS,
        texels::TESTS,
        path_tracing::bits::TESTS,
        path_tracing::closed_forms::TESTS,
        path_tracing::furnace::TESTS,
        path_tracing::truth::TESTS,
        physics::TESTS,
        platform::TESTS,
        post::TESTS,
        overlays::TESTS,
        custom::TESTS,
        culling::TESTS,
        lights::TESTS,
        shadows::TESTS,
        glass::TESTS,
        detail::TESTS,
        retained::TESTS,
        screen::TESTS,
        fog::TESTS,
        rays::TESTS,
        #[cfg(feature = "gpu")]
        uploads::TESTS,
        #[cfg(feature = "gpu")]
        engine::TESTS,
        #[cfg(feature = "gpu")]
        samplers::TESTS,
        #[cfg(feature = "gpu")]
        shaders::TESTS,
        #[cfg(feature = "viewer")]
        viewer::TESTS,
        embedding::TESTS,
        #[cfg(feature = "gpu")]
        exact::TESTS,
        examples::TESTS,
        wgsl::bad_input::TESTS,
        wgsl::cases::TESTS,
        wgsl::debugger::TESTS,
        wgsl::hooks::TESTS,
        wgsl::language::TESTS,
        wgsl::passes::TESTS,
        wgsl::random::TESTS,
        workers::TESTS,
        workflow::TESTS,
        z_fighting::TESTS,
    ]
    .concat();
    libtest_mimic::run(&Arguments::from_args(), tests.iter().map(trial).collect()).exit_code()
}
