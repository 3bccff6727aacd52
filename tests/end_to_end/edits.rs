//! Editing lights, materials and meshes in place, against scenes that were built that way.

use diptych::glam::{Mat4, Vec3, vec3, vec4};
use diptych::{AssetId, Backend, Fault, Light, LightKind, Material, Override, Pose, Prefab, Scene, Texture};

use crate::embedding::{square, texture};
use crate::path_tracing::block_error;
use crate::project::Studio;

crate::tests! {
    Nothing lights_by_handle_draw_like_the_tables_that_say_the_same,
    Nothing edits_of_lights_outlast_keys_that_leave_them_alone,
    Nothing a_bad_light_is_refused_and_changes_nothing,
    Nothing an_edited_material_or_mesh_draws_like_a_new_object,
    Gpu the_gpu_follows_edits,
    Nothing a_model_s_material_keeps_the_rest_of_itself_and_outlasts_a_pose,
    Nothing bad_materials_and_meshes_are_refused_and_change_nothing,
}

const STAGE: &str = "image.size = [48, 32]\ncamera.position = [0, 2, 4]\nshadows.map_size = 256
    object = [{ shape = 'plane', scale = 9 }, { shape = 'box', position = [0, 0.5, 0] }]\n";

fn lights_by_handle_draw_like_the_tables_that_say_the_same() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut scene = studio.load(&format!("{STAGE}light = [{{ kind = 'point' }}]"));
    let (first, mut lamp) = scene.lights().next().unwrap();
    lamp.position = vec3(1.0, 2.0, 1.0);
    scene.set_light(first, &lamp).unwrap();
    let handle = scene.add_light(&Light::new(LightKind::Point)).unwrap();
    let half = std::f32::consts::FRAC_PI_4;
    for (kind, keys) in [
        (
            LightKind::Spot { inner_angle: 0.0, outer_angle: half },
            "kind = 'spot', inner_angle = 0, outer_angle = 45, position = [-1, 3, 0]",
        ),
        (
            LightKind::Area { size: [1.0, 0.5], two_sided: false },
            "kind = 'area', size = [1, 0.5], position = [-1, 3, 0]",
        ),
        (LightKind::Directional, "kind = 'directional'"),
    ] {
        let mut light = Light::new(kind);
        light.position = vec3(-1.0, 3.0, 0.0);
        light.direction = vec3(1.0, -2.0, 0.0);
        light.color = vec3(4.0, 2.0, 1.0);
        light.shadows = true;
        scene.set_light(handle, &light).unwrap();
        let tables = format!(
            "{{ kind = 'point', position = [1, 2, 1] }}, {{ {keys}, direction = [1, -2, 0], color = [4, 2, 1], shadows = true }}"
        );
        assert!(
            block_error(&studio.light_of(&scene), &studio.light(&format!("{STAGE}light = [{tables}]")), 48) < 1e-5,
            "{keys}"
        );
    }
    [first, handle].into_iter().for_each(|handle| scene.retire_light(handle).unwrap());
    assert!(studio.light_of(&scene) == studio.light(STAGE));
    assert!(matches!(scene.set_light(handle, &lamp), Err(Fault::Retired)) && scene.retire_light(first).is_err());
}

fn edits_of_lights_outlast_keys_that_leave_them_alone() {
    let studio = Studio::new(Backend::Cpu);
    let mut scene = studio.load("light = [{ intensity = 1 }, { intensity = 2 }, { intensity = 3 }]");
    let lights = Vec::from_iter(scene.lights());
    let mut light = lights[0].1;
    light.intensity = 7.0;
    scene.set_light(lights[0].0, &light).unwrap();
    scene.retire_light(lights[1].0).unwrap();
    let added = scene.add_light(&lights[1].1).unwrap();
    scene.set(&studio.library, &[Override::new("light.2.intensity", 9)]).unwrap();
    let found = Vec::from_iter(scene.lights().map(|(handle, light)| (handle, light.intensity)));
    assert_eq!(found, [(lights[0].0, 7.0), (lights[2].0, 9.0), (added, 2.0)]);
    assert!(scene.set(&studio.library, &[Override::new("light.1.intensity", 4)]).is_err());

    // A key applies on top of an edit, even where it says what the file said.
    let mut spot = Light::new(LightKind::Spot { inner_angle: 0.25, outer_angle: std::f32::consts::FRAC_PI_2 });
    (spot.position, spot.range, spot.intensity) = (Vec3::splat(5.0), Some(20.0), 8.0);
    scene.set_light(lights[2].0, &spot).unwrap();
    scene.set(&studio.library, &[Override::new("light.2.intensity", 9)]).unwrap();
    spot.intensity = 9.0;
    assert_eq!(scene.lights().nth(1), Some((lights[2].0, spot)));
    assert!(studio.load("light = [{}]").retire_light(lights[0].0).is_err());
}

fn a_bad_light_is_refused_and_changes_nothing() {
    type Damage = fn(&mut Light);
    let mut scene = Studio::new(Backend::Cpu).load("");
    let sun = Light::new(LightKind::Directional);
    let handles = [(); 8].map(|()| scene.add_light(&sun).unwrap());
    let before = Vec::from_iter(scene.lights());
    assert!(scene.add_light(&sun).unwrap_err().to_string().contains("limit of 8"));
    let faults: [(Damage, &str); 5] = [
        (|light| light.position.x = f32::NAN, "`position`"),
        (|light| light.direction = Vec3::ZERO, "`direction`"),
        (|light| light.intensity = -1.0, "`intensity`"),
        (|light| light.range = Some(0.0), "`range`"),
        (|light| light.kind = LightKind::Spot { inner_angle: 1.0, outer_angle: 0.5 }, "`inner_angle`"),
    ];
    for (damage, cause) in faults {
        let mut light = sun;
        damage(&mut light);
        assert!(scene.set_light(handles[0], &light).unwrap_err().to_string().contains(cause), "{cause}");
    }
    assert_eq!(Vec::from_iter(scene.lights()), before);
}

const ABOVE: &str =
    "image.size = [48, 48]\ncamera.position = [0, 1, 1]\nlight = [{ direction = [1, -1, 1], shadows = false }]";

fn follow_edits(backend: Backend) {
    type Edit = fn(&mut diptych::Mesh, &mut Material);
    let mut studio = Studio::new(Backend::Cpu);
    let mut renderer = Studio::new(backend).renderer;
    let mut mesh = square();
    let mut material = Material::default();
    material.base_color_texture = texture("lattice.png");
    let mut scene = studio.load(ABOVE);
    let handle = scene.spawn(&Prefab::mesh(&studio.library, &mesh, &material, &[]).unwrap(), Mat4::IDENTITY).unwrap();
    let mut last = renderer.render(&scene).unwrap();
    let edits: [Edit; 6] = [
        |_, material| material.base_color = vec4(0.5, 1.0, 0.25, 1.0),
        |_, material| material.base_color_texture = texture("tiles.png"),
        |mesh, _| mesh.positions[0].y = 0.25,
        |_, material| material.normal_texture = texture("tiles_normal.png"),
        |mesh, _| mesh.triangles.truncate(1),
        |_, material| material.base_color.w = 0.5,
    ];
    for (index, edit) in edits.into_iter().enumerate().take(if backend == Backend::Gpu { 5 } else { 6 }) {
        edit(&mut mesh, &mut material);
        match index {
            2 | 4 => scene.set_mesh(handle, &mesh).unwrap(),
            _ => scene.set_material(handle, 0, &material).unwrap(),
        }
        let mut fresh = studio.load(ABOVE);
        fresh.spawn(&Prefab::mesh(&studio.library, &mesh, &material, &[]).unwrap(), Mat4::IDENTITY).unwrap();
        let picture = renderer.render(&scene).unwrap();
        assert!(picture == studio.renderer.render(&fresh).unwrap() && picture != last, "edit {index}");
        last = picture;
    }
}

fn an_edited_material_or_mesh_draws_like_a_new_object() {
    follow_edits(Backend::Cpu);
}

fn the_gpu_follows_edits() {
    follow_edits(Backend::Gpu);
}

fn a_model_s_material_keeps_the_rest_of_itself_and_outlasts_a_pose() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut scene =
        studio.load("image.size = [64, 48]\nobject = [{ name = 'a', model = 'still_life.gltf' }]\nlight = [{}]");
    let handle = scene.find("a").unwrap();
    let before = studio.light_of(&scene);
    for material in scene.materials(handle).unwrap() {
        scene.set_material(handle, &*material.name, &material).unwrap();
    }
    assert!(studio.light_of(&scene) == before);

    let stalks = |keys: &str| {
        format!("image.size = [64, 48]\nimage.time = 0.5\nobject = [{{ name = 'a', model = 'stalk.gltf' {keys} }}]")
    };
    let [mut scene, mut expected] =
        ["", ", material = { base_color = [1, 0, 0], roughness = 0.25 }"].map(|keys| studio.load(&stalks(keys)));
    let handle = scene.find("a").unwrap();
    let mut material = scene.materials(handle).unwrap().remove(0);
    material.base_color = vec4(1.0, 0.0, 0.0, 1.0);
    material.roughness = 0.25;
    scene.set_material(handle, "stalk", &material).unwrap();
    let unedited = Prefab::model(&studio.library, &AssetId::new("stalk.gltf"), &[]).unwrap();
    let beside = Mat4::from_translation(Vec3::X);
    scene.spawn_clone(handle, beside).unwrap();
    expected.spawn(&unedited, beside).unwrap();
    let bend =
        |scene: &mut Scene| scene.set_pose(scene.find("a").unwrap(), Some(Pose::default().clip(0, 0.9, 1.0))).unwrap();
    [&mut scene, &mut expected].into_iter().for_each(bend);
    assert!(studio.light_of(&scene) == studio.light_of(&expected));
}

fn bad_materials_and_meshes_are_refused_and_change_nothing() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut scene = studio.load(
        "image.size = [32, 32]\nobject = [{ name = 'a', model = 'still_life.gltf' }, { name = 'b', shape = 'box' }]",
    );
    let [model, shape] = ["a", "b"].map(|name| scene.find(name).unwrap());
    let before = studio.light_of(&scene);
    let tiles = scene.materials(model).unwrap().remove(0);
    let [mut rough, mut swapped] = [tiles.clone(), tiles.clone()];
    rough.roughness = f32::NAN;
    rough.base_color_texture = Some(Texture::new([1, 1], &[[0; 4]]).unwrap());
    swapped.normal_texture = tiles.base_color_texture.clone();
    let [mut far, mut torn] = [square(), square()];
    far.positions[0].x = 1e20;
    torn.triangles[0][0] = 9;
    for (refused, cause) in [
        (scene.set_material(model, "stel", &tiles), "2 \"steel\""),
        (scene.set_material(model, 0, &rough), "`roughness` must be from 0 to 1"),
        (scene.set_material(model, 0, &swapped), "cannot move between"),
        (scene.set_mesh(model, &square()), "still_life.gltf is a model"),
        (scene.set_mesh(shape, &far), "from the origin"),
        (scene.set_mesh(shape, &torn), "index 9"),
    ] {
        assert!(refused.as_ref().unwrap_err().to_string().contains(cause), "{refused:?}");
    }
    assert!(studio.light_of(&scene) == before);
}
