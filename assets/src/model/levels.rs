//! Levels of detail, each with half the triangles of the last if its shape allows, over the same vertices.

use std::collections::{BTreeMap, HashMap};

use meshoptimizer_rs::{Limits, Positions, SimplifyOptions, SimplifySettings, Workspace, simplify};
use rayon::prelude::*;

use super::mesh::{Level, Mesh, corner_rows};
use crate::bounds::Bounds;
use crate::error::{Fault, guarded};

/// No step moves a surface by more than this share of the size of its connected part, so that a level keeps its limbs.
const MOST_ERROR: f32 = 0.02;
/// The simplifier's error is a mean over the faces around a vertex. The worst point is off by up to this many times more.
const WORST_OVER_MEAN: f64 = 2.0;

type Triangle = [u32; 3];

impl Mesh {
    /// Level 0 is the mesh itself.
    pub fn level(&self, level: usize) -> Result<Level, Fault> {
        let Some(finer) = level.checked_sub(1) else { return Ok(Level { corners: self.corners.clone(), error: 0.0 }) };
        if let Some(known) = self.levels.coarser[finer].get() {
            return Ok(known.clone());
        }
        let halved = self.halved(&self.level(finer)?)?;
        Ok(self.levels.coarser[finer].get_or_init(|| halved).clone())
    }

    fn halved(&self, finer: &Level) -> Result<Level, Fault> {
        crate::job::charge(256 * finer.corners.len() / 4);
        let stride = self.layout.stride;
        let rows = bytemuck::cast_slice::<_, [f32; 4]>(&self.vertices).iter().step_by(stride);
        let positions = Vec::from_iter(rows.map(|&[x, y, z, _]| [x, y, z]));
        let corners = finer.corners.as_chunks().0.iter();
        let triangles = Vec::from_iter(corners.map(|&[a, b, c, _]| [a, b, c].map(|row| row as u32 / stride as u32)));
        let parts = connected_parts(&triangles, &positions).into_par_iter().map(|part| halved_part(&part, &positions));
        let (parts, errors): (Vec<_>, Vec<_>) = parts.collect::<Result<_, _>>()?;
        let error = finer.error + WORST_OVER_MEAN * errors.into_iter().fold(0.0, f64::max);
        Ok(Level { corners: corner_rows(parts.concat().into_iter(), stride), error })
    }
}

/// The triangles in groups that share no position, by union-find.
fn connected_parts(triangles: &[Triangle], positions: &[[f32; 3]]) -> Vec<Vec<Triangle>> {
    fn root(parents: &mut [u32], mut vertex: u32) -> u32 {
        while parents[vertex as usize] != vertex {
            parents[vertex as usize] = parents[parents[vertex as usize] as usize];
            vertex = parents[vertex as usize];
        }
        vertex
    }
    let mut first_at = HashMap::new();
    let places = positions.iter().map(|position| position.map(|axis| (axis + 0.0).to_bits()));
    let mut parents = Vec::from_iter(places.zip(0..).map(|(place, vertex)| *first_at.entry(place).or_insert(vertex)));
    for triangle in triangles {
        let [a, b, c] = triangle.map(|vertex| root(&mut parents, vertex));
        parents[b as usize] = a;
        parents[c as usize] = a;
    }
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    triangles.iter().for_each(|&triangle| parts.entry(root(&mut parents, triangle[0])).or_default().push(triangle));
    parts.into_values().collect()
}

/// Also returns the simplifier's error, in the mesh's units.
fn halved_part(part: &[Triangle], positions: &[[f32; 3]]) -> Result<(Vec<Triangle>, f64), Fault> {
    let mut vertices = part.as_flattened().to_vec();
    vertices.sort_unstable();
    vertices.dedup();
    let positions = Vec::from_iter(vertices.iter().map(|&vertex| positions[vertex as usize]));
    let indices =
        Vec::from_iter(part.as_flattened().iter().map(|own| vertices.partition_point(|vertex| vertex < own) as u32));
    let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, ..Limits::default() });
    let target_index_count = (part.len() / 2).max(1) * 3;
    let mut simplified = |options| {
        let settings = SimplifySettings { target_index_count, target_error: MOST_ERROR, options };
        guarded("a mesh to simplify", || {
            simplify(&indices, Positions::from_packed(&positions), settings, workspace)
                .map_err(|error| Fault::damaged("a mesh to simplify", error))
        })
    };
    // Seams are kept unless that costs too much of the shape. In a flat-shaded mesh every edge is one.
    let seamed = simplified(SimplifyOptions::EMPTY)?;
    let free = simplified(SimplifyOptions::PERMISSIVE)?;
    let keeps_seams = 10 * seamed.indices.len() <= 11 * free.indices.len() && seamed.error <= 2.0 * free.error;
    let chosen = if keeps_seams { seamed } else { free };
    if chosen.indices.is_empty() {
        return Ok((part.to_vec(), 0.0));
    }
    let bounds = Bounds::around(positions.iter().map(|position| position.map(f64::from).into()));
    let triangles = chosen.indices.as_chunks().0.iter().map(|triangle| triangle.map(|index| vertices[index as usize]));
    Ok((triangles.collect(), f64::from(chosen.error) * (bounds.max - bounds.min).max_element()))
}
