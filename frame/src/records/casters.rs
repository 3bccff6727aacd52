//! Finding the sun's shadow casters.

use assets::bounds::Bounds;
use glam::DVec3;
use scene::world::Instance;

use crate::plan::Plan;

/// Decides which instances can cast a shadow from the sun.
pub struct Casters {
    bounds: Bounds,
    to_light: DVec3,
}

/// What the sun's cascades must cover.
#[derive(Clone, Copy)]
pub struct SunShadow {
    pub to_light: DVec3,
    /// A box around the casters and everything that they can shadow.
    pub bounds: Bounds,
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

    /// The shadow of casters that lie in a box, unless it can fall on nothing.
    pub fn shadow(&self, casters: Bounds) -> Option<SunShadow> {
        if casters.is_empty() {
            return None;
        }
        let to_ground =
            if self.to_light.y > 0.0 { (casters.max.y - self.bounds.min.y) / self.to_light.y } else { f64::MAX };
        let sweep = -self.to_light * to_ground.min(2.0 * self.bounds.radius());
        let bounds =
            casters.union(Bounds { min: casters.min + sweep, max: casters.max + sweep }).intersection(self.bounds);
        (!bounds.is_empty() && bounds.radius() > 0.0).then_some(SunShadow { to_light: self.to_light, bounds })
    }
}
