//! Applying small faults to cases, to find those that no case would catch.

use std::collections::BTreeMap;

use frame::{Adjustments, Frame};
use serde::Serialize;

use super::{Case, Judge, Overrides};
use crate::alteration::Alteration;
use crate::paths::{folder_of, with_slashes};
use crate::{Error, Library, Renderer, Scene, compare};

/// What is known of one fault.
#[derive(Debug, Default, Serialize)]
pub struct Finding {
    pub fault: &'static str,
    /// The one material that has the fault.
    pub material: Option<String>,
    /// Whether any case has what the fault breaks.
    pub applies: bool,
    /// A case that would fail.
    pub caught_by: Option<String>,
    /// A case that would fail if only the GPU path had the fault.
    pub caught_on_gpu_by: Option<String>,
}

pub struct Sensitivity<'a> {
    library: &'a Library,
    cpu: Renderer,
    each_material: bool,
    findings: BTreeMap<(Option<String>, usize), Finding>,
}

impl<'a> Sensitivity<'a> {
    pub fn new(library: &'a Library, cpu: Renderer, each_material: bool) -> Self {
        let unknown =
            |(index, &(_, fault)): (usize, &(Alteration, _))| ((None, index), Finding { fault, ..Finding::default() });
        Self { library, cpu, each_material, findings: Alteration::FAULTS.iter().enumerate().map(unknown).collect() }
    }

    /// Tries the faults that have not been caught yet. A case that does not pass as it is catches none, and gives false.
    pub fn try_case(&mut self, case: &Case) -> Result<bool, Error> {
        let Some(golden) = case.read_golden(self.library.source())? else {
            let loaded = case.load(self.library, None, &Overrides::default());
            return Ok(loaded.is_ok_and(|loaded| loaded.scene.only_tests.is_some()));
        };
        let loaded = case.load(self.library, golden.record.as_ref(), &Overrides::default())?;
        let is_fitted_anew = loaded.fitted_anew(golden.record.as_ref()).is_some();
        let scene = loaded.scene;
        if is_fitted_anew || self.cpu.render(&scene)? != golden.picture {
            return Ok(false);
        }
        let materials = if self.each_material { materials(case, &scene) } else { BTreeMap::new() };
        for (material, label) in
            [(None, None)].into_iter().chain(materials.into_iter().map(|(index, label)| (Some(index), Some(label))))
        {
            for (index, (alteration, fault)) in Alteration::FAULTS.into_iter().enumerate() {
                let key = (label.clone(), index);
                let is_open = self.findings.get(&key).is_none_or(|finding| finding.caught_on_gpu_by.is_none());
                let Some(faulty) = is_open.then(|| alteration.applied_to(&scene, material)).flatten() else { continue };
                let picture = self.cpu.render(&faulty)?;
                let finding = self.findings.entry(key).or_insert(Finding {
                    fault,
                    material: label.clone(),
                    ..Finding::default()
                });
                finding.applies = true;
                for (judge, catcher) in [
                    (Judge::CPU, &mut finding.caught_by),
                    (Judge { tolerance: self.cpu.tolerance(), ..Judge::GPU }, &mut finding.caught_on_gpu_by),
                ] {
                    if !compare(&golden.picture, &picture, judge.tolerance, &[]).is_ok_and(|comparison| comparison.pass)
                    {
                        catcher.get_or_insert_with(|| case.name.clone());
                    }
                }
            }
        }
        Ok(true)
    }

    pub fn findings(self) -> Vec<Finding> {
        self.findings.into_values().collect()
    }
}

/// A name for each material, which is the same in every case that draws its model.
fn materials(case: &Case, scene: &Scene) -> BTreeMap<usize, String> {
    let frame = Frame::new(scene, Adjustments::default());
    let mut names = BTreeMap::new();
    for draw in &Vec::from_iter(frame.draw_infos()) {
        names.entry(draw.material).or_insert_with(|| {
            match (scene.model_of(draw.object), scene.names_of(draw.object, draw.material)) {
                (Some(model), (_, material)) => {
                    format!(
                        "{material} in {}",
                        crate::paths::path_from("here".as_ref(), &folder_of(&case.input).join(model))
                    )
                }
                (None, (object, _)) => format!("{object} in {}", with_slashes(&case.input)),
            }
        });
    }
    names
}
