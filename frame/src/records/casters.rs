//! Finding the sun's shadow casters.

use assets::bounds::Bounds;
use glam::DVec3;
use scene::world::Instance;

use crate::plan::Plan;

/// Decides which instances can cast a shadow from the sun.
pub struct Casters {
    bounds: Bounds,
    pub to_light: DVec3,
}

impl Casters {
    pub fn new(Plan { scene, bounds, .. }: Plan) -> Option<Self> {
        let to_light = -scene.lights.all[scene.lights.sun?].direction;
        let primitives = &scene.contents.primitives;
        let bounds = match primitives.iter().any(|(_, primitive)| primitive.is_sprites()) {
            true => scene.contents.bounds_of(|instance| !primitives[instance.primitive].is_sprites()),
            false => bounds,
        };
        Some(Self { to_light, bounds })
    }

    /// Whether an instance is a flat floor under everything. It shadows nothing, and leaving it out keeps a huge one
    /// from wasting the cascades' resolution.
    pub fn is_floor(&self, instance: &Instance) -> bool {
        self.to_light.y > 0.0 && instance.bounds.max.y - self.bounds.min.y <= 1e-7 * instance.bounds.radius()
    }

    /// A box around the casters and everything that they can shadow.
    pub fn with_shadows(&self, casters: Bounds) -> Bounds {
        if casters.is_empty() {
            return casters;
        }
        let to_ground =
            if self.to_light.y > 0.0 { (casters.max.y - self.bounds.min.y) / self.to_light.y } else { f64::MAX };
        let sweep = -self.to_light * to_ground.min(2.0 * self.bounds.radius());
        casters.union(Bounds { min: casters.min + sweep, max: casters.max + sweep }).intersection(self.bounds)
    }
}
