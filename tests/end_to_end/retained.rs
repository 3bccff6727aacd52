//! Spawning, cloning, moving, hiding and retiring objects between frames.

use diptych::glam::{Mat4, vec3};
use diptych::{AssetId, Backend, Fault, Handle, Library, Override, Prefab, Scene};
use frame::Frame;

use crate::project::Studio;

crate::tests! {
    Nothing after_ten_thousand_rounds_the_scene_is_as_if_built_fresh,
    Nothing changes_draw_like_the_scene_file_that_says_the_same,
    Nothing a_retired_handle_is_an_error_and_a_refusal_changes_nothing,
}

pub const STAGE: &str = "image.size = [64, 40]\ncamera.position = [0, 4, 9]\nlight = [{ direction = [1, -2, 0] }]\n\
    shadows.map_size = 256\n[[object]]\nname = 'floor'\nshape = 'plane'\nscale = 20\n";

pub fn at(x: f32, z: f32) -> Mat4 {
    Mat4::from_translation(vec3(x, 0.6, z))
}

/// No two are at one height, since the order of blended faces in one plane goes by their slots.
fn station(place: usize) -> Mat4 {
    Mat4::from_translation(vec3(place as f32 * 1.1 - 6.0, 0.6 + place as f32 / 50.0, place as f32 % 3.0))
}

/// They are made on another thread, as a game would stream them in.
pub fn prefabs(library: &Library) -> [Prefab; 4] {
    let load = || {
        [
            Prefab::shape(library, "box", &[Override::new("material.base_color", "[1, 0, 0, 0.5]")]),
            Prefab::shape(library, "sphere", &[Override::new("lod.levels", 3)]),
            Prefab::model(library, &AssetId::new("stalk.gltf"), &[Override::new("time", 0.5)]),
            Prefab::model(library, &AssetId::new("lamps.gltf"), &[]),
        ]
    };
    std::thread::scope(|scope| scope.spawn(load).join().unwrap()).map(Result::unwrap)
}

/// Replaces one of twelve objects, and returns what it now is and where.
pub fn churn(
    scene: &mut Scene,
    prefabs: &[Prefab; 4],
    handles: &mut [Option<Handle>; 12],
    round: usize,
) -> (usize, usize) {
    let place = round * 7 % 12;
    let kind = round * round / 3 % 3;
    handles[place].take().into_iter().for_each(|handle| scene.retire(handle).unwrap());
    handles[place] = Some(scene.spawn(&prefabs[kind], station(place)).unwrap());
    (place, kind)
}

fn after_ten_thousand_rounds_the_scene_is_as_if_built_fresh() {
    let mut studio = Studio::new(Backend::Cpu);
    let prefabs = prefabs(&studio.library);
    let mut scene = studio.load(STAGE);
    let mut fresh = studio.load(STAGE);
    let mut handles = [None; 12];
    let mut spawned = Vec::new();
    let mut frame = Frame::default();
    let mut sizes = [0; 2];
    for round in 0..10_000 {
        spawned.push(churn(&mut scene, &prefabs, &mut handles, round));
        frame = frame.followed_by(&scene, Default::default()).unwrap();
        let size = &mut sizes[usize::from(round >= 1000)];
        *size = (frame.records.len() + frame.draws.len() + frame.rows.len()).max(*size);
    }
    assert!(sizes[1] <= sizes[0], "{sizes:?}");
    for &(place, kind) in &spawned[10_000 - 12..] {
        fresh.spawn(&prefabs[kind], station(place)).unwrap();
    }
    let [churned, fresh] = [&scene, &fresh].map(|scene| studio.light_of(scene));
    assert_eq!(Vec::from_iter(churned.iter().zip(&fresh).enumerate().filter(|(_, (a, b))| a != b)), []);
}

fn changes_draw_like_the_scene_file_that_says_the_same() {
    let mut studio = Studio::new(Backend::Cpu);
    let [_, ball, _, lamps] = prefabs(&studio.library);
    let mut scene = studio.load(STAGE);
    let object =
        |content: &str, x: f32| format!("[[object]]\n{content}\nposition = [{x}, {}, 0]\n", f64::from(0.6_f32));
    let first = scene.spawn(&ball, at(9.0, 9.0)).unwrap();
    let lamp = scene.spawn(&lamps, at(9.0, 9.0)).unwrap();
    scene.spawn_clone(first, at(2.0, 0.0)).unwrap();
    scene.set_transform(first, at(-2.0, 0.0)).unwrap();
    scene.set_transform(lamp, at(0.0, 0.0)).unwrap();
    let [left, right] = [-2.0, 2.0].map(|x| object("shape = 'sphere'\nlod.levels = 3", x));
    let all = studio.light(&format!("{STAGE}{left}{right}{}", object("model = 'lamps.gltf'", 0.0)));
    assert!(studio.light_of(&scene) == all);
    [first, lamp].into_iter().for_each(|handle| scene.set_hidden(handle, true).unwrap());
    assert!(studio.light_of(&scene) == studio.light(&format!("{STAGE}{right}")));
    [first, lamp].into_iter().for_each(|handle| scene.set_hidden(handle, false).unwrap());
    assert!(studio.light_of(&scene) == all);
}

fn a_retired_handle_is_an_error_and_a_refusal_changes_nothing() {
    let mut studio = Studio::new(Backend::Cpu);
    let [cube, ..] = prefabs(&studio.library);
    let mut scene = studio.load(STAGE);
    let mut other = studio.load(STAGE);
    let old = scene.spawn(&cube, at(0.0, 0.0)).unwrap();
    scene.retire(old).unwrap();
    let new = scene.spawn(&cube, at(1.0, 0.0)).unwrap();
    let before = studio.light_of(&scene);
    let floor = scene.find("floor").unwrap();
    for refused in
        [scene.retire(old), scene.set_hidden(old, true), scene.set_transform(old, at(0.0, 0.0)), other.retire(floor)]
    {
        assert!(matches!(refused, Err(Fault::Retired)));
    }
    assert!(scene.set_transform(new, at(f32::NAN, 0.0)).is_err() && scene.set_transform(new, at(1e20, 0.0)).is_err());
    assert!(scene.set_joints(new, 0, &[Mat4::IDENTITY]).is_err());
    let keys = [Override::new("grid", "{ count = 2050, spacing = 1 }")];
    let too_many = Prefab::model(&studio.library, &AssetId::new("lamps.gltf"), &keys).unwrap();
    assert!(scene.spawn(&too_many, Mat4::IDENTITY).unwrap_err().to_string().contains("limit of 4096"));
    assert!(studio.light_of(&scene) == before);
}
