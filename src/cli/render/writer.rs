//! Drawing one input, and writing its files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use frame::{Adjustments, AovDepth, Outputs};
use golden::{AnimatedPng, FileError, Format, write_unless_golden};
use rayon::prelude::*;
use shared_math::tonemap::Display;

use super::aovs::AovFile;
use super::motion::{Motion, MotionFlags};
use super::names::Destination;
use crate::paths::is_among;
use crate::suite::Projects;
use crate::{AssetId, Error, Library, Picture, Renderer, Scene, exposure};

pub struct Writer<'a> {
    pub library: &'a Library,
    pub renderer: &'a mut Renderer,
    pub aovs: &'a [AovFile],
    pub motion: &'a MotionFlags,
    /// The files that any input of the command reads, by their real paths.
    pub spared: &'a HashSet<PathBuf>,
}

/// What was written for one input.
#[derive(Default)]
pub struct Written {
    pub pictures: Vec<PathBuf>,
    pub aovs: Vec<PathBuf>,
    pub frames: u32,
    /// About the first frame.
    pub advice: Vec<String>,
}

impl Writer<'_> {
    pub fn write(&mut self, scene: &mut Scene, destination: &Destination) -> Result<Written, Error> {
        let output = &destination.path();
        let mut written = Written::default();
        let Some(motion) = Motion::of(self.motion, scene, self.library, self.renderer)? else {
            return self.still(scene, output, &mut written).map(|()| written);
        };
        if destination.frame(0).is_none() {
            return self.animated(scene, &motion, output, &mut written).map(|()| written);
        }
        for (frame, path) in (0..motion.frames).filter_map(|frame| Some((frame, destination.frame(frame)?))) {
            motion.show(frame, scene, self.library)?;
            self.still(scene, &path, &mut written)?;
        }
        Ok(written)
    }

    fn still(&mut self, scene: &Scene, output: &Path, written: &mut Written) -> Result<(), Error> {
        let paths = Vec::from_iter(self.aovs.iter().map(|file| file.beside(output)));
        paths.iter().map(AsRef::as_ref).chain([output]).try_for_each(|path| self.check_vacant(scene, path))?;
        self.draw(scene, output, written)?.save(output)?;
        let aovs = &self.renderer.canvas.aovs;
        self.aovs.par_iter().zip(&paths).try_for_each(|(file, path)| {
            write_unless_golden(path, &file.encode(scene, aovs).map_err(|error| FileError::Write(path.clone(), error))?)
        })?;
        written.pictures.push(output.into());
        written.aovs.extend(paths);
        Ok(())
    }

    fn animated(
        &mut self,
        scene: &mut Scene,
        motion: &Motion,
        output: &Path,
        written: &mut Written,
    ) -> Result<(), Error> {
        if Format::of(output)? != Format::Png || !self.aovs.is_empty() {
            let cause = "only a .png without --aov holds several frames; put ### in the name to number them";
            return Err(Error::Usage(format!("{}: {cause}", output.display())));
        }
        self.check_vacant(scene, output)?;
        let failed = |error| FileError::Write(output.into(), error);
        let mut bytes = Vec::new();
        let mut file = AnimatedPng::new(&mut bytes, scene.size(), motion.frames, motion.seconds).map_err(failed)?;
        for frame in 0..motion.frames {
            motion.show(frame, scene, self.library)?;
            file.add(&self.draw(scene, output, written)?).map_err(failed)?;
        }
        file.finish().map_err(failed)?;
        written.pictures.push(output.into());
        Ok(write_unless_golden(output, &bytes)?)
    }

    /// The picture as this file holds it.
    fn draw(&mut self, scene: &Scene, output: &Path, written: &mut Written) -> Result<Picture, Error> {
        let linear = match (Format::of(output)?, scene.settings.image.shown_on()) {
            (Format::Exr, Display::Extended) | (Format::Png, Display::Pq) => false,
            (Format::Exr, _) => true,
            (_, Display::Sdr) => false,
            _ => {
                let needs = "`image.display` needs an .exr for \"extended\", and a .png for \"pq\"";
                return Err(Error::Usage(format!("{}: {needs}", output.display())));
            }
        };
        let renderer = &mut *self.renderer;
        let aovs = (!self.aovs.is_empty()).then_some(AovDepth::Metric);
        renderer.draw(scene, Outputs::default(), Adjustments { linear, aovs, ..Adjustments::default() })?;
        let picture = if linear { renderer.take_linear_picture() } else { renderer.take_picture() };
        if written.frames == 0 {
            written.advice = renderer.warnings();
            // Metering draws again.
            let aovs = std::mem::take(&mut renderer.canvas.aovs);
            written.advice.extend(exposure::clipping_advice(renderer, scene, &picture));
            renderer.canvas.aovs = aovs;
        }
        written.frames += 1;
        Ok(picture)
    }

    /// Fails for a file that must not be overwritten.
    fn check_vacant(&self, scene: &Scene, path: &Path) -> Result<(), Error> {
        let is_of_another = path.canonicalize().is_ok_and(|real| self.spared.contains(&real));
        if is_of_another || is_among(path, scene.inputs.keys().map(AssetId::as_path)) {
            let reader = if is_of_another { "an input" } else { "the scene" };
            return Err(Error::Usage(format!(
                "{}: {reader} reads this file, so it is not overwritten",
                path.display()
            )));
        }
        Projects::new(self.library.source()).refuse_golden(path)
    }
}
