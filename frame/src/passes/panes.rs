//! Bounding how many panes of glass a pixel can have in front of something that the opaque picture lacks.

use std::ops::Range;

use assets::bounds::Bounds;
use assets::model::{AlphaMode, Mesh};
use glam::Vec3;
use scene::world::{Primitive, Vertices};

use crate::plan::Plan;

/// Behind so many panes, one more shows only what is opaque.
const MOST_PEELS: usize = 4;
/// Cells along each side of the picture, in which overlaps are counted.
const CELLS: usize = 32;

/// How many passes of depth peeling the scene's glass needs.
pub fn peels(plan: Plan) -> usize {
    let contents = &plan.scene.contents;
    let mut cells = [[(0, false); CELLS]; CELLS];
    for (_, instance) in contents.instances.iter().filter(|(_, instance)| !instance.hidden) {
        let primitive = &contents.primitives[instance.primitive];
        let material = &contents.materials[primitive.material];
        let panes = if material.refracts() { most_panes(primitive, material.has_two_sides()) } else { 0 };
        if panes > 0 || material.alpha_mode == AlphaMode::Blend {
            let [columns, rows] = if primitive.is_sprites() { EVERY_CELL } else { cells_under(plan, instance.bounds) };
            for (count, has_blended) in cells[rows].iter_mut().flat_map(|row| &mut row[columns.clone()]) {
                *count += panes;
                *has_blended |= panes == 0;
            }
        }
    }
    let needs =
        cells.as_flattened().iter().map(|&(panes, has_blended)| panes.saturating_sub(usize::from(!has_blended)));
    needs.max().unwrap_or(0).min(MOST_PEELS)
}

const EVERY_CELL: [Range<usize>; 2] = [0..CELLS, 0..CELLS];

fn cells_under(plan: Plan, bounds: Bounds) -> [Range<usize>; 2] {
    let camera = &plan.scene.camera;
    match camera.depths(bounds) {
        (_, farthest) if farthest < camera.near => return [0..0, 0..0],
        (nearest, _) if nearest < camera.near => return EVERY_CELL,
        _ => {}
    }
    let in_cells = |corner| ((camera.project(corner, plan.size) + 1.0) * (CELLS as f64 / 2.0)).extend(0.0);
    let on_screen = Bounds::around(bounds.corners().map(in_cells));
    [0, 1].map(|axis| (on_screen.min[axis] as usize).min(CELLS)..(on_screen.max[axis].ceil() as usize).min(CELLS))
}

fn most_panes(primitive: &Primitive, is_double_sided: bool) -> usize {
    let mesh = &primitive.mesh;
    match matches!(primitive.vertices, Vertices::Stored) && *mesh.levels.is_convex.get_or_prepare(|| is_convex(mesh)) {
        true => 1 + usize::from(is_double_sided),
        false => MOST_PEELS + 1,
    }
}

/// Whether no face has any of the mesh's outermost vertices, in 26 directions, in front of it.
fn is_convex(mesh: &Mesh) -> bool {
    let rows: &[[f32; 4]] = bytemuck::cast_slice(&mesh.vertices);
    let positions = rows.iter().step_by(mesh.layout.stride).map(|row| Vec3::from_slice(row));
    let directions = (0..27).map(|index| Vec3::from([1, 3, 9].map(|stride| (index / stride % 3 - 1) as f32)));
    let outermost =
        Vec::from_iter(directions.filter_map(|way| positions.clone().max_by(|a, b| a.dot(way).total_cmp(&b.dot(way)))));
    let slack = 1e-3 * mesh.bounds.radius() as f32;
    mesh.corners.as_chunks().0.iter().all(|&[a, b, c, _]| {
        let [a, b, c] = [a, b, c].map(|row| Vec3::from_slice(&rows[row as usize]));
        let normal = (b - a).cross(c - a).normalize_or_zero();
        outermost.iter().all(|&point| (point - a).dot(normal) <= slack)
    })
}
