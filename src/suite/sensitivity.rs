//! Applying small faults to cases, to find those that no case would catch.

use std::collections::{BTreeMap, BTreeSet};

use frame::{Adjustments, Frame};
use serde::Serialize;

use super::{Case, Overrides};
use crate::alteration::Alteration;
use crate::bound::Bound;
use crate::paths::{folder_of, path_from, with_slashes};
use crate::{Error, Library, Picture, Renderer, Scene, compare};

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
    /// Of each material of each model.
    is_seen: BTreeMap<String, bool>,
}

impl<'a> Sensitivity<'a> {
    pub fn new(library: &'a Library, cpu: Renderer, each_material: bool) -> Self {
        let unknown =
            |(index, &(_, fault)): (usize, &(Alteration, _))| ((None, index), Finding { fault, ..Finding::default() });
        let findings = Alteration::FAULTS.iter().enumerate().map(unknown).collect();
        Self { library, cpu, each_material, findings, is_seen: BTreeMap::new() }
    }

    /// Tries the faults that have not been caught yet. A case that does not pass as it is catches none, and gives false.
    pub fn try_case(&mut self, case: &Case) -> Result<bool, Error> {
        if case.is_screenshot() {
            return Ok(true);
        }
        let Some(golden) = case.read_golden(self.library.source())? else {
            let loaded = case.load(self.library, None, &Overrides::default());
            return Ok(loaded.is_ok_and(|loaded| loaded.scene.only_tests.is_some()));
        };
        let loaded = case.load(self.library, golden.record.as_ref(), &Overrides::default())?;
        let source = self.library.source();
        let criterion = case.criterion(source)?;
        let picture = loaded.picture(|scene| self.cpu.render(scene))?;
        let passes =
            loaded.compare(&golden, &picture, &criterion, source, &mut self.cpu)?.is_ok_and(|found| found.pass);
        if !passes || loaded.fitted_anew(golden.record.as_ref()).is_some() {
            return Ok(false);
        }
        let Some(shots) = &loaded.shots else {
            let left_out = criterion.left_out(source, picture.size())?;
            return self.try_scene(case, &loaded.scene, &golden.picture, criterion.bound, &left_out).map(|()| true);
        };
        for (shot, tile) in
            shots.all.iter().filter_map(|shot| Some((shot, loaded.golden_sheet(&golden).tile(&shot.record)?)))
        {
            self.try_scene(case, &shots.scene(shot)?, &tile, criterion.bound, &[])?;
        }
        Ok(true)
    }

    fn try_scene(
        &mut self,
        case: &Case,
        scene: &Scene,
        golden: &Picture,
        bound: Bound,
        left_out: &[bool],
    ) -> Result<(), Error> {
        self.note_materials(case, scene)?;
        Alteration::require_memory(scene)?;
        let materials = if self.each_material { materials(case, scene)? } else { BTreeMap::new() };
        for (material, label) in
            [(None, None)].into_iter().chain(materials.into_iter().map(|(index, label)| (Some(index), Some(label))))
        {
            for (index, (alteration, fault)) in Alteration::FAULTS.into_iter().enumerate() {
                let key = (label.clone(), index);
                let is_open = self.findings.get(&key).is_none_or(|finding| finding.caught_on_gpu_by.is_none());
                let Some(faulty) = is_open.then(|| alteration.applied_to(scene, material)).flatten() else { continue };
                let picture = self.cpu.render(&faulty)?;
                let finding = self.findings.entry(key).or_insert(Finding {
                    fault,
                    material: label.clone(),
                    ..Finding::default()
                });
                finding.applies = true;
                let background = bound.background(&mut self.cpu, scene, [golden, &picture])?;
                let on_cpu = bound.compare([golden, &picture], background.as_ref(), left_out);
                let on_gpu = compare(golden, &picture, self.cpu.tolerance(), &[]);
                let is_caught = !on_cpu.is_ok_and(|found| found.pass);
                if is_caught {
                    finding.caught_by.get_or_insert_with(|| case.name.clone());
                }
                if is_caught && !on_gpu.is_ok_and(|found| found.pass) {
                    finding.caught_on_gpu_by.get_or_insert_with(|| case.name.clone());
                }
            }
        }
        Ok(())
    }

    /// Notes the materials of a scene's models, and which of them its picture shows.
    fn note_materials(&mut self, case: &Case, scene: &Scene) -> Result<(), Error> {
        for (_, path, model) in scene.models() {
            for material in model.used_materials().into_iter().filter_map(|index| model.materials.get(index).ok()) {
                self.is_seen.entry(material_label(case, path, &material.name)).or_default();
            }
        }
        let (frame, ids) = self.cpu.triangles_seen(scene)?;
        let runs = ids.iter().flat_map(|ids| ids.chunk_by(i32::eq));
        let seen =
            BTreeSet::from_iter(runs.filter_map(|run| frame.draw_of(run[0])).map(|draw| (draw.object, draw.material)));
        for (object, material) in seen {
            let label =
                scene.model_of(object).map(|path| material_label(case, path, scene.names_of(object, material).1));
            self.is_seen.extend(label.map(|label| (label, true)));
        }
        Ok(())
    }

    /// The models' materials that no picture of any case shows.
    pub fn unseen_materials(&self) -> Vec<String> {
        self.is_seen.iter().filter(|(_, is_seen)| !**is_seen).map(|(label, _)| label.clone()).collect()
    }

    pub fn findings(self) -> Vec<Finding> {
        self.findings.into_values().collect()
    }
}

fn material_label(case: &Case, model: &str, material: &str) -> String {
    format!("{material} in {}", path_from("here".as_ref(), &folder_of(&case.input).join(model)))
}

/// A name for each material, which is the same in every case that draws its model.
fn materials(case: &Case, scene: &Scene) -> Result<BTreeMap<usize, String>, Error> {
    let frame = Frame::new(scene, Adjustments::partial())?;
    let mut names = BTreeMap::new();
    for draw in &Vec::from_iter(frame.draw_infos()) {
        names.entry(draw.material).or_insert_with(|| {
            match (scene.model_of(draw.object), scene.names_of(draw.object, draw.material)) {
                (Some(model), (_, material)) => material_label(case, model, material),
                (None, (object, _)) => format!("{object} in {}", with_slashes(&case.input)),
            }
        });
    }
    Ok(names)
}
