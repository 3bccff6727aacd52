//! Naming what lies under a picture's pixels.

use std::collections::HashMap;

use golden::BACKGROUND;

use crate::report::Owner;
use crate::{Error, Renderer, Scene};

const OWNERS_NAMED: usize = 8;

/// Which pair of an object and a material each pixel shows.
pub struct Surfaces {
    names: Vec<(String, String)>,
    /// Whether each refracts.
    pub refracts: Vec<bool>,
    opaque: Vec<u32>,
    /// A blended surface, if one lies in front of the opaque one.
    pub nearest: Vec<u32>,
    width: usize,
}

impl Surfaces {
    pub fn seen(cpu: &mut Renderer, scene: &Scene) -> Result<Self, Error> {
        let (frame, ids) = cpu.triangles_seen(scene)?;
        let mut names = Vec::new();
        let mut refracts = Vec::new();
        let mut numbers = HashMap::new();
        let mut by_name = HashMap::new();
        let mut number = |id: i32| {
            let Some(draw) = frame.draw_of(id) else { return BACKGROUND };
            *numbers.entry(draw.material).or_insert_with(|| {
                // Surfaces that a reader could not tell apart by name count as one.
                let (object, material) = scene.names_of(draw.object, draw.material);
                *by_name.entry((object, material.to_owned())).or_insert_with_key(|name| {
                    names.push(name.clone());
                    refracts.push(scene.contents.materials[draw.material].refracts());
                    names.len() as u32 - 1
                })
            })
        };
        let [opaque, nearest] = ids
            .map(|ids| ids.chunk_by(i32::eq).flat_map(|run| std::iter::repeat_n(number(run[0]), run.len())).collect());
        Ok(Self { names, refracts, opaque, nearest, width: scene.settings.image.size[0] as usize })
    }

    /// Its object and its material.
    pub fn name(&self, surface: u32) -> (String, Option<String>) {
        let (object, material) = self.names.get(surface as usize).cloned().unzip();
        (object.unwrap_or("background".into()), material)
    }

    /// A pixel shows its nearest surface, and through a blended one the opaque surface too.
    fn under(&self, index: usize) -> impl Iterator<Item = u32> {
        let nearest = self.nearest[index];
        let opaque = self.opaque[index];
        [nearest].into_iter().chain((opaque != nearest && opaque != BACKGROUND).then_some(opaque))
    }

    /// A pixel on an outline is the object's, even if the sample that was asked sees past it.
    pub fn blamed(&self, index: usize) -> impl Iterator<Item = u32> {
        let around = [index, index + 1, index + self.width, index.wrapping_sub(1), index.wrapping_sub(self.width)];
        let covered = around.into_iter().find(|&at| self.nearest.get(at).is_some_and(|&surface| surface != BACKGROUND));
        self.under(covered.unwrap_or(index))
    }

    /// The surfaces under some pixels, the likeliest cause first. Each pixel counts for one of them.
    pub fn owners(&self, changed: &[usize]) -> Vec<(u32, Owner)> {
        let slot = |surface: u32| (surface as usize).min(self.names.len());
        let count = |surfaces: &mut dyn Iterator<Item = u32>| {
            let mut counts = vec![0.0; self.names.len() + 1];
            surfaces.for_each(|surface| counts[slot(surface)] += 1.0);
            move |surface: u32| counts[slot(surface)]
        };
        let seen = count(&mut (0..self.nearest.len()).flat_map(|index| self.under(index)));
        let suspected = count(&mut changed.iter().flat_map(|&index| self.blamed(index)));
        let total = changed.len() as f64;
        let share_of_own = |surface| f64::min(suspected(surface) / seen(surface), 1.0);
        // Of a pane and what lies behind it, the one that changed all over is the likelier cause.
        let rank = |surface: u32| (20.0 * suspected(surface) / total).round() + share_of_own(surface);
        let likelier = |a: &u32, b: &u32| rank(*b).total_cmp(&rank(*a)).then(a.cmp(b));
        let owned = count(&mut changed.iter().filter_map(|&index| self.blamed(index).min_by(likelier)));

        let surfaces = (0..self.names.len() as u32).chain([BACKGROUND]);
        let mut surfaces = Vec::from_iter(surfaces.filter(|&surface| owned(surface) > 0.0));
        surfaces.sort_by(likelier);
        surfaces[1..].sort_by(|&a, &b| owned(b).total_cmp(&owned(a)));
        let owner = |surface: u32| {
            let (object, material) = self.name(surface);
            (surface, Owner { object, material, share: owned(surface) / total, share_of_own: share_of_own(surface) })
        };
        surfaces.into_iter().take(OWNERS_NAMED).map(owner).collect()
    }
}
