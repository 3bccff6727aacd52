//! Choosing an instance's level of detail.

use scene::world::Instance;

use crate::plan::Plan;

/// The primitive that is drawn for an instance.
pub fn chosen_level(plan: Plan, instance: &Instance) -> usize {
    let contents = &plan.scene.contents;
    let first = &contents.primitives[instance.primitive];
    if first.coarser.is_empty() || plan.is_path_traced() || plan.adjustments.furnace.is_some() {
        return instance.primitive;
    }
    let lod = &contents.objects[first.object].body.lod;
    let steps = match &lod.distances {
        Some(starts) => {
            let distance = instance.bounds.centre().distance(plan.scene.camera.position);
            starts.partition_point(|&start| start <= distance)
        }
        None => {
            let allowed = lod.error * pixel_in_mesh(plan, instance);
            first.coarser.partition_point(|&level| contents.primitives[level].error <= allowed)
        }
    };
    steps.checked_sub(1).map_or(instance.primitive, |step| first.coarser[step])
}

/// The shortest length in an instance's mesh that can cover a pixel.
fn pixel_in_mesh(plan: Plan, instance: &Instance) -> f64 {
    let camera = &plan.scene.camera;
    let primitive = &plan.scene.contents.primitives[instance.primitive];
    // A skin may scale its mesh too.
    let by_pose = (primitive.bounds.radius() / primitive.mesh.bounds.radius()).max(1.0);
    let stretch = (0..3).map(|axis| instance.transform.matrix3.col(axis).length()).fold(0.0, f64::max) * by_pose;
    let depth = camera.depths(instance.bounds).0.max(camera.near);
    // Perspective stretches what lies in the picture's corners.
    let to_corner = camera.reach(1.0, plan.size) - camera.reach(0.0, plan.size);
    let pixel = camera.pixel_size(plan.size).min_element() * if camera.is_perspective() { depth } else { 1.0 };
    pixel / libm::hypot(to_corner, 1.0) / stretch
}
