//! Each object's own pose, against scene files and closed forms.

use diptych::glam::{Mat4, Quat, Vec3, vec3};
use diptych::{AssetId, Backend, Handle, Library, Override, Pose, Prefab, Scene};

use crate::fixture::Gltf;
use crate::project::Studio;

crate::tests! {
    Nothing a_spawned_model_follows_the_time_unless_it_has_its_own,
    Nothing a_clip_draws_like_that_time_of_the_scene_and_loops,
    Nothing a_blend_is_the_weighted_mean_of_the_clips_that_move_each_property,
    Nothing nodes_are_listed_found_and_moved_with_their_skin,
    Nothing a_bad_pose_is_refused_and_changes_nothing,
}

const STAGE: &str = "image.size = [48, 48]\ncamera = { position = [0, 1, 5], target = [0, 1, 0] }\n";

fn stalk_at(studio: &mut Studio, time: f64) -> Vec<[f32; 4]> {
    studio.light(&format!("{STAGE}image.time = {time}\nobject = [{{ model = 'stalk.gltf' }}]"))
}

fn spawn_stalk(studio: &Studio, scene: &mut Scene, keys: &[Override]) -> Handle {
    scene.spawn(&Prefab::model(&studio.library, &AssetId::new("stalk.gltf"), keys).unwrap(), Mat4::IDENTITY).unwrap()
}

fn a_spawned_model_follows_the_time_unless_it_has_its_own() {
    let mut studio = Studio::new(Backend::Cpu);
    let [early, late] = [0.25, 0.75].map(|time| stalk_at(&mut studio, time));
    assert!(early != late);
    for (keys, expected) in [(vec![], &late), (vec![Override::new("time", 0.25)], &early)] {
        let mut scene = studio.load(&format!("{STAGE}image.time = 0.25"));
        spawn_stalk(&studio, &mut scene, &keys);
        assert!(studio.light_of(&scene) == early);
        scene.set(&studio.library, &[Override::new("image.time", 0.75)]).unwrap();
        assert!(studio.light_of(&scene) == *expected);
    }
}

fn a_clip_draws_like_that_time_of_the_scene_and_loops() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut scene = studio.load(STAGE);
    let stalk = spawn_stalk(&studio, &mut scene, &[]);
    let clip = scene.clips(stalk).unwrap().remove(0);
    assert_eq!(clip.name, "bend");
    let identity = scene.identify(1);
    for (pose, time) in [
        (Some(Pose::default().clip("bend", 0.25, 1.0)), 0.25),
        (Some(Pose::default().looped(0, 0.25 - 3.0 * clip.length, 1.0)), 0.25),
        (Some(Pose::default().clip(0, clip.length + 0.25, 1.0)), clip.length),
        (None, 0.5),
    ] {
        scene.set_pose(stalk, pose).unwrap();
        scene.set(&studio.library, &[Override::new("image.time", 0.5)]).unwrap();
        assert!(studio.light_of(&scene) == stalk_at(&mut studio, time) && scene.identify(1) == identity, "{time}");
        scene.set(&studio.library, &[Override::new("image.time", 0.1)]).unwrap();
    }
}

fn a_blend_is_the_weighted_mean_of_the_clips_that_move_each_property() {
    let mut gltf = Gltf::quad();
    gltf.json["nodes"][0]["translation"] = serde_json::json!([0, 0, 8]);
    gltf.animate("right", "/nodes/0/translation", [[0.0; 3], [4.0, 0.0, 0.0]]);
    gltf.animate("up", "/nodes/0/translation", [[0.0; 3], [0.0, 4.0, 0.0]]);
    gltf.animate("turn", "/nodes/0/rotation", [Quat::IDENTITY.into(), Quat::from_rotation_z(2.0).into()]);
    gltf.animate("dull", "/materials/0/pbrMetallicRoughness/roughnessFactor", [[0.0], [1.0]]);
    let library = Library::new(diptych::FileSystem::default())
        .with_files([("m".into(), gltf.glb())].into_iter().chain(gltf.files));
    let mut scene = Scene::new(&library, &[]).unwrap();
    let quad = scene.spawn(&Prefab::model(&library, &AssetId::new("m"), &[]).unwrap(), Mat4::IDENTITY).unwrap();
    for (weights, position, angle, roughness) in [
        ([0.0, 0.0, 0.0, 0.0], vec3(0.0, 0.0, 8.0), 0.0, 0.4),
        ([0.25, 0.75, 1.0, 1.0], vec3(1.0, 3.0, 0.0), 2.0, 1.0),
        ([2.0, 6.0, 0.0, 0.0], vec3(1.0, 3.0, 0.0), 0.0, 0.4),
        ([0.25, 0.25, 0.25, 0.5], vec3(1.0, 1.0, 4.0), 0.5, 0.7),
    ] {
        let pose =
            weights.iter().enumerate().fold(Pose::default(), |pose, (clip, &weight)| pose.clip(clip, 1.0, weight));
        scene.set_pose(quad, Some(pose)).unwrap();
        let expected = Mat4::from_rotation_translation(Quat::from_rotation_z(angle), position);
        assert!(scene.nodes(quad).unwrap()[0].local.abs_diff_eq(expected, 1e-5), "{weights:?}");
        assert!((scene.materials(quad).unwrap()[0].roughness - roughness).abs() < 1e-6);
    }
}

fn nodes_are_listed_found_and_moved_with_their_skin() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut scene = studio.load(&format!("{STAGE}image.time = 0.75"));
    let stalk = spawn_stalk(&studio, &mut scene, &[]);
    let nodes = scene.nodes(stalk).unwrap();
    assert_eq!(scene.skins(stalk).unwrap(), [[1, 2]]);
    assert_eq!((nodes[2].parent, nodes[0].morph_weights.len()), (Some(1), 1));
    let animated = studio.light_of(&scene);
    scene.set_pose(stalk, Some(Pose::default().node(2, nodes[2].local).morph(0, &nodes[0].morph_weights))).unwrap();
    assert!(crate::path_tracing::block_error(&studio.light_of(&scene), &animated, 48) < 1e-4);

    scene.set_transform(stalk, Mat4::from_translation(Vec3::Z)).unwrap();
    let [low, high] = scene.set_pose(stalk, Some(Pose::default())).map(|()| scene.bounds().unwrap()).unwrap();
    scene.set_pose(stalk, Some(Pose::default().node(1, Mat4::from_translation(Vec3::X)))).unwrap();
    assert_eq!(scene.nodes(stalk).unwrap()[2].world, Mat4::from_translation(Vec3::ONE));
    assert_eq!(scene.bounds(), Some([low + Vec3::X, high + Vec3::X]));

    let scene = studio.load("object = [{ name = 'a', model = 'still_life.gltf' }]");
    assert_eq!(scene.find_node(scene.find("a").unwrap(), "steel").unwrap(), 2);
}

fn a_bad_pose_is_refused_and_changes_nothing() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut scene = studio.load(&format!("{STAGE}image.time = 0.5"));
    let stalk = spawn_stalk(&studio, &mut scene, &[]);
    let before = studio.light_of(&scene);
    let rest = Pose::default;
    for (pose, cause) in [
        (rest().clip("walk", 0.0, 1.0), "the choices are: 0 \"bend\""),
        (rest().looped(0, f64::INFINITY, 1.0), "a finite time"),
        (rest().clip(0, 0.0, -1.0), "a weight from 0 up"),
        (rest().node(9, Mat4::IDENTITY), "no node 9"),
        (rest().node(1, Mat4::NAN), "finite and affine"),
        (rest().node(1, Mat4::from_translation(Vec3::splat(1e20))), "from the origin"),
        (rest().morph(0, &[0.5, 0.5]), "needs 1 finite morph weights"),
    ] {
        let error = scene.set_pose(stalk, Some(pose)).unwrap_err().to_string();
        assert!(error.contains(cause) && studio.light_of(&scene) == before, "{error}");
    }
}
