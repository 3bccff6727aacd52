//! Culling and binning against brute force, instances, and levels of detail.

use std::cell::RefCell;

use diptych::{Backend, Scene, SimdLevel};
use frame::{Canvas, Frame, Outputs};
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use shared_math::geometry::cull::status;

use crate::project::{Project, Studio, own_suite, word};

crate::tests! {
    Nothing culling_and_binning_change_no_bit,
    Nothing five_hundred_lights_fit_in_one_cluster,
    Nothing the_clusters_reach_the_borders_of_the_image,
    Nothing a_skinned_mesh_and_a_caster_outside_the_view_still_count,
    Nothing bench_counts_each_status,
    Nothing instances_draw_like_objects_and_share_their_mesh,
    Nothing overdraw_counts_the_triangles_over_a_pixel,
    Nothing bad_copies_name_their_key,
}

const ALL: &str = "culling = { occlusion = true, lights = true }\n";
const NONE: &str = "culling = { frustum = false, occlusion = false, lights = false }\n";

fn place(reach: f64) -> impl Strategy<Value = [f64; 3]> {
    [-reach..reach, -reach / 3.0..reach / 3.0, -reach..reach]
}

/// Walls, small things, skinned stalks and lights of every kind, all around a camera of either kind.
pub fn random_scenes() -> impl Strategy<Value = String> {
    const THINGS: [&str; 6] = [
        "shape = 'box'\nscale = [7, 6, 0.1]",
        "shape = 'box'\nscale = [0.02, 2, 0.5]",
        "shape = 'sphere'\nscale = 0.4\nlod.levels = 5",
        "shape = 'plane'\nmaterial = { base_color = [1, 0, 0, 0.5], double_sided = true }",
        "shape = 'box'\nmaterial = { transmission = 1, roughness = 0.1 }",
        "model = 'stalk.gltf'",
    ];
    const KINDS: [&str; 4] =
        ["'point'", "'spot'\nouter_angle = 40", "'spot'\nshadows = true", "'area'\ntwo_sided = true"];
    let thing = (prop::sample::select(&THINGS[..]), place(9.0), place(180.0))
        .prop_map(|(thing, at, turn)| format!("[[object]]\n{thing}\nposition = {at:?}\nrotation = {turn:?}\n"));
    let light = (prop::sample::select(&KINDS[..]), place(9.0), 0.2..6.0).prop_map(|(kind, at, range)| {
        format!("[[light]]\nkind = {kind}\nposition = {at:?}\nrange = {range}\nintensity = 9\n")
    });
    let lens = prop::sample::select(&["fov = 70", "fov = 25\nfar = 12", "height = 6"][..]);
    let view = (place(8.0), lens, 20..90_u32, prop::sample::select(&[1, 4, 16][..]), 0.0..1.5).prop_map(
        |(at, lens, width, samples, time)| {
            format!(
                "image = {{ size = [{width}, 45], samples = {samples}, time = {time} }}\nshadows.map_size = 128\n\
                 [camera]\nposition = {at:?}\n{lens}\n[[light]]\ndirection = [1, -2, 0.5]\n"
            )
        },
    );
    (view, prop::collection::vec(thing, 10..50), prop::collection::vec(light, 0..40))
        .prop_map(|(view, things, lights)| [vec![view], things, lights].concat().concat())
}

pub fn statuses_on_the_cpu(scene: &Scene) -> Vec<i32> {
    let wanted = Outputs { statuses: true, ..Outputs::default() };
    let mut canvas = Canvas::default();
    cpu_path::CpuRenderer::new(SimdLevel::best()).render(
        &Frame::new(scene, Default::default()).unwrap(),
        wanted,
        &mut canvas,
    );
    canvas.statuses
}

pub fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, max_shrink_iters: 50, failure_persistence: None, ..Config::default() })
}

fn culling_and_binning_change_no_bit() {
    let studio = RefCell::new(Studio::new(Backend::Cpu));
    let seen = RefCell::new(Vec::new());
    let outcome = runner(96).run(&random_scenes(), |text| {
        let studio = &mut *studio.borrow_mut();
        let culled = studio.load(&format!("{ALL}{text}"));
        seen.borrow_mut().extend(statuses_on_the_cpu(&culled));
        let whole = studio.light(&format!("{NONE}{text}"));
        prop_assert!(studio.light_of(&culled) == whole);
        Ok(())
    });
    outcome.unwrap();
    for status in [status::VISIBLE, status::OUTSIDE, status::OCCLUDED] {
        assert!(seen.borrow().iter().filter(|&&own| own == status).count() > 30, "few draws had status {status}");
    }
}

fn five_hundred_lights_fit_in_one_cluster() {
    let light = |index: u32| {
        format!("[[light]]\nkind = 'point'\nposition = [{}, 0.1, 0]\nrange = 0.3\n", f64::from(index) * 1e-5)
    };
    let text = format!(
        "camera.position = [0, 4, 3]\n[[object]]\nshape = 'plane'\nscale = 9\n{}",
        String::from_iter((0..500).map(light))
    );
    let mut studio = Studio::new(Backend::Cpu);
    let mut with = |keys: &str| studio.light(&format!("image.size = [96, 54]\n{keys}\n{text}"));
    assert!(with(ALL) == with(NONE));
    let counts = with("image.view = 'clusters'\nimage.samples = 1");
    assert_eq!([counts[27 * 96 + 48][0], counts[45 * 96 + 10][0]], [500.0, 0.0]);
}

fn the_clusters_reach_the_borders_of_the_image() {
    let mut studio = Studio::new(Backend::Cpu);
    for (size, height) in [([8192, 1], 0.001), ([1, 8192], 8.0)] {
        let counts = studio.light(&format!(
            "image = {{ size = {size:?}, samples = 1, view = 'clusters' }}\n\
             camera = {{ position = [0, 0, 4], target = [0, 0, 0], height = {height} }}\n\
             object = [{{ shape = 'plane', scale = 20, rotation = [90, 0, 0] }}]\n\
             light = [{{ kind = 'point', position = [0, 0, 0.1], range = 0.3 }}]"
        ));
        assert_eq!([0, 4096, 8191].map(|pixel| counts[pixel][0]), [0.0, 1.0, 0.0], "at {size:?}");
    }
}

fn a_skinned_mesh_and_a_caster_outside_the_view_still_count() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut scene = studio.load(
        "image.size = [32, 32]\ncamera = { position = [50, 1, 6], target = [50, 1, 0] }\n\
        [[object]]\nname = 'stalk'\nmodel = 'stalk.gltf'",
    );
    let is_blank = |pixels: Vec<[f32; 4]>| pixels.iter().all(|pixel| *pixel == pixels[0]);
    assert!(is_blank(studio.light_of(&scene)));
    let away = diptych::glam::Mat4::from_translation([50.0, 0.0, 0.0].into());
    scene.set_joints(scene.find("stalk").unwrap(), 0, &[away; 2]).unwrap();
    assert!(!is_blank(studio.light_of(&scene)));

    let floor = format!(
        "{ALL}image.size = [32, 32]\ncamera.position = [0, 3, 0]\nlight = [{{ intensity = 1 }}]\n\
        [[object]]\nshape = 'plane'\nscale = 9\n"
    );
    let shadowed = studio.load(&format!("{floor}[[object]]\nshape = 'box'\nposition = [0, 5, 0]"));
    assert_eq!(statuses_on_the_cpu(&shadowed), [status::VISIBLE, status::OUTSIDE]);
    assert!(studio.light_of(&shadowed)[528][0] < studio.light(&floor)[528][0] - 0.2);
}

fn bench_counts_each_status() {
    let crowd = word(&own_suite().join("crowd.scene.toml"));
    let statuses = &Project::new().json(&format!("bench {crowd} --backend cpu --frames 1"))["statuses"];
    let counts = ["visible", "frustum", "distance", "occluded"].map(|name| statuses[name].as_u64().unwrap());
    assert!(counts.iter().all(|&count| count > 0) && counts.iter().sum::<u64>() == 3 + 12 * 16, "{statuses}");
}

fn instances_draw_like_objects_and_share_their_mesh() {
    let mut studio = Studio::new(Backend::Cpu);
    let start = "image.size = [48, 32]\ncamera.position = [1, 3, 5]\nlight = [{ direction = [1, -1, 0] }]\n";
    let one = |keys: &str| format!("[[object]]\nshape = 'box'\nscale = 0.5\n{keys}\n");
    let apart =
        ["-1, 1, -0.5", "1, 1, -0.5", "-1, 1, 0.5", "1, 1, 0.5"].map(|at| one(&format!("position = [{at}]"))).concat();
    let listed = "instances = [{ position = [-1, 1, -0.5] }, { position = [1, 1, -0.5] }, { position = [-1, 1, 0.5] }, \
        { position = [1, 1, 0.5] }]";
    for together in [listed, "position = [0, 1, 0]\ngrid = { count = 4, spacing = [2, 1] }"] {
        assert!(studio.light(&format!("{start}{}", one(together))) == studio.light(&format!("{start}{apart}")));
    }
    let stored = |count: u32| {
        let scene =
            studio.load(&format!("{start}[[object]]\nshape = 'sphere'\ngrid = {{ count = {count}, spacing = 2 }}"));
        let entries = Frame::new(&scene, Default::default()).unwrap().rows.into_iter();
        entries.map(|entry| if let frame::PoolEntry::Stored(blob) = entry { blob.len() } else { 0 }).sum::<usize>()
    };
    assert_eq!(stored(100_000), stored(1));
}

fn overdraw_counts_the_triangles_over_a_pixel() {
    let text = "image = { size = [160, 160], view = 'overdraw' }\ncamera.position = [0, 9, 0]\n\
        [[object]]\nshape = 'plane'\nscale = 4\ngrid = { count = [1, 5, 1], spacing = 0.5 }\n[[object]]\nshape = 'plane'\nposition = [0, -3, 0]\nscale = 0.5";
    let mut studio = Studio::new(Backend::Cpu);
    let [all, culled] = [NONE, ALL].map(|keys| studio.light(&format!("{keys}{text}")));
    assert_eq!([all[80 * 160 + 80][0], all[0][0]], [6.0, 0.0]);
    assert!((1.0..=5.0).contains(&culled[80 * 160 + 80][0]));
}

fn bad_copies_name_their_key() {
    for (keys, cause) in [
        ("grid = { count = [9999, 9999, 9999], spacing = 1 }", "`object.0.grid.count` must be"),
        ("grid.count = 4", "`object.0.grid.spacing` must be given"),
        ("grid = { count = 200000, spacing = 1 }", "triangles is past the limit"),
        ("instances = [{ positon = [0, 0, 0] }]", "`object.0.instances.0.position`"),
        ("lod = { levels = 4, distances = [1, 2] }", "one for each level but the first"),
        ("lod.levels = 9", "from 1 to 8"),
        ("lod = { error = 2, distances = [1] }", "means nothing beside `distances`"),
    ] {
        Project::with_scene(&format!("[[object]]\nshape = 'sphere'\n{keys}"))
            .expect(2, "bless")
            .says(&["a.scene.toml:", cause]);
    }
}
