//! The BVHs that rays search, against brute force, and the adapter's own ray queries.

use diptych::glam::{DVec3, DVec4};
use diptych::{Backend, SimdLevel};
use frame::{FilterKind, Frame, PassKind, PoolEntry};
use lanes::number::{Host, HostGrid, Word};
use lanes::prelude::*;
use proptest::prelude::*;
use shared_math::bindings::{Bindings, Buffers};
use shared_math::effects::ScreenEffect;
use shared_math::effects::ray_reflections::RayReflections;
use shared_math::geometry::bvh::{Ray, RayFilter, RayFlags, closest_hit};
use shared_math::records::{NO_TRIANGLE, Primitive};

use crate::culling::runner;
use crate::project::{Project, Studio, own_suite, word};

crate::tests! {
    Nothing a_ray_meets_what_brute_force_finds,
    Nothing no_ray_slips_out_of_a_closed_mesh,
    Nothing the_cpu_path_says_that_it_has_no_ray_queries,
    #[cfg(feature = "gpu")]
    RayQueries hardware_rays_match_the_shared_traversal,
}

/// A frame with its camera at the origin and its meshes posed.
struct World {
    frame: Frame,
    rows: Vec<Vec<Word>>,
}

impl World {
    fn new(objects: &str) -> Self {
        let text = format!(
            "image = {{ size = [4, 4], time = 0.7 }}\ncamera = {{ position = [0, 0, 0], target = [0, 0, -1] }}\n[ray_reflections]\n{objects}"
        );
        let frame = Frame::new(&Studio::new(Backend::Cpu).load(&text), Default::default()).unwrap();
        let words = |source: &PoolEntry| match source {
            PoolEntry::Stored(blob) => blob.to_vec(),
            PoolEntry::Computed(rows) => vec![0; 4 * rows],
        };
        let mut world = Self { rows: frame.rows.iter().map(words).collect(), frame };
        for pass in world.frame.passes.clone() {
            for job in if let PassKind::Jobs(jobs) = pass.kind { jobs } else { Vec::new() } {
                let words = world.bound(|bindings| cpu_path::run_job(&job, SimdLevel::best(), bindings));
                world.rows[job.output.index()][4 * job.rows.start..4 * job.rows.end].copy_from_slice(&words);
            }
        }
        world
    }

    fn bound<T>(&self, work: impl FnOnce(&Bindings<Host>) -> T) -> T {
        let buffers = Buffers::<Host> {
            records: self.frame.records.as_flattened(),
            draws: self.frame.draws.as_flattened(),
            rows: &Vec::from_iter(self.rows.iter().map(Vec::as_slice)),
            texels: &[],
            misses: &[],
            shadow_maps: HostGrid { layers: &[], stride: 0 },
            trace: &[],
        };
        let interpreter = &shader::Interpreter::new(buffers.resources());
        work(&Bindings::new(buffers, &self.frame.code, interpreter, self.frame.features))
    }

    fn record<T: lanes::number::Value<f32>>(&self, row: Int<f32>) -> T {
        read::<f32, _>(self.frame.records.as_flattened(), row)
    }

    /// Every triangle, with its id.
    fn triangles(&self) -> Vec<(i32, [DVec3; 3])> {
        let of_draw = |index| {
            let draw = self.frame.draw(index);
            let primitive: Primitive<f32> = self.record(draw.primitive);
            let [corners, vertices] =
                [primitive.triangles, primitive.vertices].map(|handle| &self.rows[handle.index()]);
            let place = move |row: Word| {
                let [x, y, z] =
                    [0, 1, 2].map(|axis| f64::from(f32::from_bits(vertices[4 * row as usize + axis] as u32)));
                draw.transform
                    .map(|row| DVec4::from(row.to_array().map(f64::from)).dot(DVec4::new(x, y, z, 1.0)))
                    .into()
            };
            (draw.first_id.get()..).zip(corners.chunks(4).map(move |rows| [0, 1, 2].map(|corner| place(rows[corner]))))
        };
        (0..self.frame.draw_count).flat_map(of_draw).collect()
    }

    /// The first triangle along a ray, and how far it is.
    fn cast(&self, origin: DVec3, direction: DVec3) -> (i32, f64) {
        let record = self.frame.passes.iter().find_map(|pass| match &pass.kind {
            PassKind::Filter(filter) if filter.kind == FilterKind::Effect(ScreenEffect::RayReflections) => {
                Some(filter.record)
            }
            _ => None,
        });
        let tlas = self.record::<RayReflections<f32>>(record.unwrap()).tlas;
        let [origin, direction] = [origin, direction].map(|vector| vector.as_vec3().to_array().into());
        let ray = Ray::<f32> { origin, direction, span: vec2(0.0, 100.0) };
        let hit = self.bound(|bindings| {
            closest_hit(
                &bindings.geometry,
                tlas,
                true.into(),
                ray,
                RayFilter::new(RayFlags::INDIRECT.into(), true.into()),
            )
        });
        (hit.id.get(), hit.distance.into())
    }
}

/// Möller and Trumbore's test: the distance, and the least of the corners' weights.
fn meet(origin: DVec3, direction: DVec3, [a, b, c]: [DVec3; 3]) -> (f64, f64) {
    let first = direction.cross(c - a);
    let second = (origin - a).cross(b - a);
    let [u, v, distance] =
        [(origin - a).dot(first), direction.dot(second), (c - a).dot(second)].map(|it| it / (b - a).dot(first));
    (distance, u.min(v).min(1.0 - u - v))
}

fn a_ray_meets_what_brute_force_finds() {
    const THINGS: [&str; 5] = [
        "shape = 'box'\nscale = [1, 0, 2]\ninstances = [{ rotation = [30, 0, 20] }]",
        "shape = 'box'\nscale = [2, -0.3, 1]",
        "shape = 'sphere'\ninstances = [{ scale = 0.5 }, { position = [1, 0, 1], rotation = [0, 40, 9] }]",
        "shape = 'plane'\ngrid = { count = [3, 2], spacing = 1.5 }",
        "model = 'stalk.gltf'",
    ];
    let within = |reach: f64| [-reach..reach, -reach..reach, -reach..reach];
    let thing = (prop::sample::select(&THINGS[..]), within(3.0), within(180.0))
        .prop_map(|(thing, at, turn)| format!("[[object]]\n{thing}\nposition = {at:?}\nrotation = {turn:?}\n"));
    let rays = prop::collection::vec((within(5.0), any::<prop::sample::Index>(), within(0.05)), 60);
    let outcome = runner(32).run(&(prop::collection::vec(thing, 1..12), rays), |(things, rays)| {
        let world = World::new(&things.concat());
        let triangles = world.triangles();
        let mut met = 0;
        for (origin, aim, error) in rays {
            let origin = DVec3::from(origin);
            let target = aim.get(&triangles).1.iter().sum::<DVec3>() / 3.0;
            let direction = (target + DVec3::from(error) - origin).normalize();
            // What passes within rounding of an edge may count or not.
            let [surely, perhaps] = [1e-3, -1e-3].map(|margin| {
                let all = triangles.iter().map(|(_, corners)| meet(origin, direction, *corners));
                all.filter(|&(distance, least)| distance > margin && least > margin)
                    .map(|it| it.0)
                    .fold(100.0, f64::min)
            });
            let (id, distance) = world.cast(origin, direction);
            prop_assert!((perhaps - 1e-3..surely + 1e-3).contains(&distance), "{distance}, not {surely}");
            if let Some((_, corners)) = triangles.iter().find(|(own, _)| *own == id) {
                // A regression guard: at a grazing angle, rounding moves a hit far along the ray.
                prop_assert!((meet(origin, direction, *corners).0 - distance).abs() < 1e-2);
                met += 1;
            }
        }
        prop_assert!(met > 20);
        Ok(())
    });
    outcome.unwrap();
}

fn no_ray_slips_out_of_a_closed_mesh() {
    for shape in ["sphere", "box"] {
        let world = World::new(&format!(
            "[[object]]\nshape = '{shape}'\nposition = [7, 1, -3]\nrotation = [10, 33, 71]\nscale = [3, 1, 2]"
        ));
        for origin in [DVec3::new(7.0, 1.0, -3.0), DVec3::new(7.2, 0.9, -3.1)] {
            for (_, [a, b, c]) in world.triangles() {
                for target in [a, a.midpoint(b), b.lerp(c, 0.3), c.lerp(a, 0.9)] {
                    assert_ne!(world.cast(origin, (target - origin).normalize()).0, NO_TRIANGLE, "towards {target}");
                }
            }
        }
    }
}

/// Draws the room, asking for the adapter's ray queries. Returns the warnings.
fn draw_with_hardware_rays(project: &Project, backend: &str) -> String {
    let room = word(&own_suite().join("room.scene.toml@rays"));
    let line = format!("render {room} --set ray_reflections.hardware=true --backend {backend} -o {backend}.png");
    project.json(&line)["warnings"].to_string()
}

fn the_cpu_path_says_that_it_has_no_ray_queries() {
    assert!(draw_with_hardware_rays(&Project::new(), "cpu").contains("the CPU path has no ray queries"));
}

/// Whether every adapter has ray queries, so that the one which draws has.
#[cfg(feature = "gpu")]
pub fn has_ray_queries() -> bool {
    use diptych::wgpu;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    !adapters.is_empty() && adapters.iter().all(|it| it.features().contains(wgpu::Features::EXPERIMENTAL_RAY_QUERY))
}

#[cfg(feature = "gpu")]
fn hardware_rays_match_the_shared_traversal() {
    let project = Project::new();
    draw_with_hardware_rays(&project, "cpu");
    assert_eq!(draw_with_hardware_rays(&project, "gpu"), "[]");
    project.run("diff cpu.png gpu.png --tolerance marched");
}
