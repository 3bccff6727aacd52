//! How far a scene's vertices reach in a direction.

use std::collections::HashMap;

use assets::Blob;
use assets::bounds::Bounds;
use glam::{DVec3, Vec4};

use super::{Contents, Instance, Vertices};
use crate::camera::Subject;
use crate::settings::FloorSettings;

/// All that is not hidden.
impl Subject for Contents {
    fn bounds(&self) -> Bounds {
        self.bounds()
    }

    fn support<const N: usize>(&self, directions: [DVec3; N]) -> [f64; N] {
        let shown = || self.instances.iter().map(|(_, instance)| instance).filter(|instance| !instance.hidden);
        let of_box = |instance: &Instance, index: usize| instance.bounds.along(directions[index]).1;
        // After the outermost boxes, most others lie inside what has been found, and their vertices need not be read.
        let outermost = (0..N).filter_map(|index| shown().max_by(|a, b| of_box(a, index).total_cmp(&of_box(b, index))));
        let mut reaches = [f64::NEG_INFINITY; N];
        let mut known = HashMap::new();
        for instance in outermost.chain(shown()) {
            if (0..N).all(|index| of_box(instance, index) <= reaches[index]) {
                continue;
            }
            assets::job::checkpoint();
            let vertices = known.entry(instance.primitive).or_insert_with(|| self.vertices_of(instance));
            let stride = self.primitives[instance.primitive].mesh.layout.stride;
            let own = match vertices {
                Some(vertices) => support_of(vertices, stride, instance, directions),
                None => std::array::from_fn(|index| of_box(instance, index)),
            };
            reaches = std::array::from_fn(|index| reaches[index].max(own[index]));
        }
        reaches
    }
}

impl Contents {
    /// By default a floor lies under the lowest vertex.
    pub(super) fn floor_height(&self, floor: FloorSettings) -> f64 {
        let lowest = || Some(-self.support([DVec3::NEG_Y])[0]).filter(|lowest| lowest.is_finite());
        floor.height.or_else(lowest).unwrap_or(0.0)
    }

    /// `None` for sprites, which only a frame computes.
    fn vertices_of(&self, instance: &Instance) -> Option<Blob> {
        let primitive = &self.primitives[instance.primitive];
        match &primitive.vertices {
            Vertices::Stored => Some(primitive.mesh.vertices.clone()),
            Vertices::Posed(pose) => pose.vertices(&primitive.mesh).ok().map(Into::into),
            _ => None,
        }
    }
}

fn support_of<const N: usize>(vertices: &Blob, stride: usize, instance: &Instance, directions: [DVec3; N]) -> [f64; N] {
    let in_mesh = directions.map(|direction| instance.transform.matrix3.transpose() * direction);
    let rows = bytemuck::cast_slice::<_, [f32; 4]>(vertices).iter().step_by(stride);
    let reaches = rows.fold([f64::NEG_INFINITY; N], |reaches, &row| {
        let position = Vec4::from(row).truncate().as_dvec3();
        std::array::from_fn(|index| reaches[index].max(in_mesh[index].dot(position)))
    });
    std::array::from_fn(|index| reaches[index] + directions[index].dot(instance.transform.translation))
}
