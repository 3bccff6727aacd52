//! Depth, normals, ids and picking, against rays that are cast at boxes.

use diptych::glam::{Mat4, Vec3, vec3};
use diptych::{Aovs, Backend, Format, Scene};
use exr::prelude::{FlatSamples, read_first_flat_layer_from_file};

use crate::project::{Project, Studio};

crate::tests! {
    Nothing reused_aovs_keep_nothing_of_the_last_frame,
    Nothing an_orthographic_depth_counts_from_the_eye_even_with_a_near_plane_behind_it,
    Nothing each_pixel_has_the_data_of_the_ray_through_its_centre,
    Nothing data_depend_on_no_setting_of_the_picture_and_leave_that_alone,
    Nothing normals_are_those_of_the_normal_view,
    Nothing holes_have_no_data_and_ids_name_nodes_and_materials,
    Nothing picking_gives_a_pixel_s_data_before_and_after_drawing,
    Gpu the_gpu_gives_the_same_data_and_picks,
    Nothing render_writes_them_beside_the_picture,
}

const SIZE: [u32; 2] = [80, 70];
const CENTRES: [Vec3; 3] = [vec3(-1.013, 0.207, -3.0), vec3(0.811, -0.609, -4.1), vec3(0.903, 0.617, -2.9)];

/// Two copies of one box and a blended box, before a camera at the origin.
fn boxes(keys: &str) -> String {
    let [a, b, c] = CENTRES;
    format!(
        "image.size = {SIZE:?}\ncamera = {{ position = [0, 0, 0], target = [0, 0, -1], intrinsics = [60, 50, 37, 33] }}\n{keys}
        [[object]]\nname = 'pair'\nshape = 'box'\ninstances = [{{ position = {a} }}, {{ position = {b} }}]
        [[object]]\nshape = 'box'\nposition = {c}\nmaterial.base_color = [1, 0, 0, 0.25]"
    )
}

/// The depth, the normal and the index of the nearest box through a place in the picture, by the slab test.
fn cast(x: f32, y: f32) -> Option<(f32, Vec3, usize)> {
    let ray = vec3((x - 37.0) / 60.0, (33.0 - y) / 50.0, -1.0);
    let meet = |(index, centre): (usize, &Vec3)| {
        let [low, high] = [-0.5, 0.5].map(|side| (centre + side) / ray);
        let entries = low.min(high);
        let normal = -Vec3::AXES[entries.max_position()] * ray.signum();
        (entries.max_element() < low.max(high).min_element()).then_some((entries.max_element(), normal, index))
    };
    CENTRES.iter().enumerate().filter_map(meet).min_by(|a, b| a.0.total_cmp(&b.0))
}

fn aovs_of(studio: &mut Studio, scene: &Scene) -> Aovs {
    let mut aovs = Aovs::default();
    studio.renderer.render_aovs(scene, &mut aovs).unwrap();
    aovs
}

fn each_pixel_has_the_data_of_the_ray_through_its_centre() {
    let mut studio = Studio::new(Backend::Cpu);
    let scene = studio.load(&boxes(""));
    let aovs = aovs_of(&mut studio, &scene);
    let (depths, normals, ids) = (aovs.depths(), aovs.normals(), aovs.ids());
    let mut checked = [0; 3];
    for at in 0..depths.len() {
        let [x, y] = [at % 80, at / 80].map(|pixel| pixel as f32 + 0.5);
        // Vertices snap to a sixteenth of a pixel.
        let face = |[dx, dy]: [f32; 2]| cast(x + dx, y + dy).map(|(_, normal, index)| (normal, index));
        if [[-0.05, -0.05], [0.05, -0.05], [-0.05, 0.05], [0.05, 0.05]].map(face) != [face([0.0; 2]); 4] {
            continue;
        }
        let (depth, normal, index) = cast(x, y).unwrap_or((0.0, Vec3::ZERO, usize::MAX));
        assert!(
            (depths[at] - depth).abs() < 5e-3 && normal.abs_diff_eq(normals[at].into(), 1e-5),
            "{x}, {y}: {}",
            depths[at]
        );
        let found = scene.identify(ids[at]).map(|found| (Some(found.handle) == scene.find("pair"), found.copy));
        assert_eq!(found, [(true, 0), (true, 1), (false, 0)].get(index).copied());
        checked.get_mut(index).into_iter().for_each(|count| *count += 1);
    }
    assert!(checked.iter().all(|&count| count > 150), "{checked:?}");
}

fn data_depend_on_no_setting_of_the_picture_and_leave_that_alone() {
    let mut studio = Studio::new(Backend::Cpu);
    let plain = studio.load(&boxes(""));
    let expected = aovs_of(&mut studio, &plain);
    let mut aovs = Aovs::default();
    for keys in [
        "image.samples = 1",
        "image.samples = 16",
        "culling.occlusion = true",
        "image.integrator = 'path'\npath.samples = 1",
        "ssao = {}\nfog = {}\nlight = [{}]\nvolume = [{ bloom.intensity = 1 }]",
    ] {
        let scene = studio.load(&boxes(keys));
        let picture = studio.renderer.render_aovs(&scene, &mut aovs).unwrap();
        assert!(aovs == expected && picture == studio.renderer.render(&scene).unwrap(), "{keys}");
    }
}

const STILL_LIFE: &str =
    "image.size = [96, 64]\nimage.samples = 1\ncamera.position = [0, 3, 5]\nobject = [{ model = 'still_life.gltf' }]\n";

fn normals_are_those_of_the_normal_view() {
    let mut studio = Studio::new(Backend::Cpu);
    let scene = studio.load(&format!("{STILL_LIFE}image.view = 'normal'"));
    let aovs = aovs_of(&mut studio, &scene);
    let (normals, ids) = (aovs.normals(), aovs.ids());
    for ((shown, normal), _) in studio.light_of(&scene).iter().zip(normals).zip(ids).filter(|(_, id)| **id != 0) {
        assert!((Vec3::from_slice(shown) * 2.0 - 1.0).abs_diff_eq((*normal).into(), 1e-5), "{shown:?} {normal:?}");
    }
}

fn holes_have_no_data_and_ids_name_nodes_and_materials() {
    let mut studio = Studio::new(Backend::Cpu);
    let scene = studio.load(STILL_LIFE);
    let mut ids = aovs_of(&mut studio, &scene).ids().to_vec();
    ids.sort_unstable();
    ids.dedup();
    let found = Vec::from_iter(ids.into_iter().filter_map(|id| scene.identify(id)));
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| (it.node, it.material))),
        Vec::from_iter((0..6).map(|index| (index, index)))
    );
    assert_eq!([&found[2].node_name, &found[2].material_name], ["steel"; 2]);

    let [masked, blended, opaque] = ["mask", "blend", "opaque"].map(|mode| {
        let scene = studio.load(&format!(
            "image.size = [64, 64]\ncamera = {{ position = [0, 1, 0], height = 1 }}
            object = [{{ shape = 'plane', material = {{ base_color_texture = 'lattice.png', alpha_mode = '{mode}' }} }}]"
        ));
        aovs_of(&mut studio, &scene).ids().iter().filter(|&&id| id != 0).count()
    });
    assert!(0 < masked && masked <= blended && blended < opaque && opaque == 64 * 64, "{masked} {blended} {opaque}");
}

/// Picks some pixels of a scene that is posed and then moved, and returns its data.
fn check_picks(backend: Backend) -> Aovs {
    let mut studio = Studio::new(backend);
    let stalk = "\n[[object]]\nname = 'stalk'\nmodel = 'stalk.gltf'\nposition = [0, -1.5, -2]";
    let mut scene = studio.load(&(boxes("image.time = 0.5") + stalk));
    let mut aovs = Aovs::default();
    for round in 0..3 {
        match round {
            0 => {}
            1 => drop(studio.renderer.render(&scene).unwrap()),
            _ => scene
                .set_transform(scene.find("stalk").unwrap(), Mat4::from_translation(vec3(0.4, -1.0, -2.0)))
                .unwrap(),
        }
        let pixels = Vec::from_iter((0..SIZE[0] * SIZE[1]).step_by(61).map(|at| [at % SIZE[0], at / SIZE[0]]));
        let picks = Vec::from_iter(pixels.iter().map(|&pixel| studio.renderer.pick(&scene, pixel).unwrap()));
        aovs = aovs_of(&mut studio, &scene);
        assert!(picks.iter().flatten().any(|pick| pick.identity.object_name == "stalk"));
        for ([x, y], pick) in pixels.into_iter().zip(picks) {
            let at = (y * SIZE[0] + x) as usize;
            assert_eq!(pick.clone().map(|pick| pick.identity), scene.identify(aovs.ids()[at]));
            let ray = vec3((x as f32 + 0.5 - 37.0) / 60.0, (33.0 - y as f32 - 0.5) / 50.0, -1.0);
            assert!(pick.is_none_or(|pick| pick.normal == aovs.normals()[at].into()
                && pick.position.abs_diff_eq(ray * aovs.depths()[at], 1e-5)));
        }
    }
    assert!(studio.renderer.pick(&scene, SIZE).unwrap_err().to_string().contains("outside the 80x70 picture"));
    aovs
}

fn picking_gives_a_pixel_s_data_before_and_after_drawing() {
    check_picks(Backend::Cpu);
}

fn the_gpu_gives_the_same_data_and_picks() {
    assert!(check_picks(Backend::Gpu) == check_picks(Backend::Cpu));
    let [on_gpu, on_cpu] = [Backend::Gpu, Backend::Cpu].map(|backend| {
        let mut studio = Studio::new(backend);
        let scene =
            studio.load(&format!("{STILL_LIFE}image.view = 'depth'\nline = [{{ from = [0, 1, 2], to = [2, 2, 0] }}]"));
        aovs_of(&mut studio, &scene)
    });
    assert!(on_gpu == on_cpu);
}

fn render_writes_them_beside_the_picture() {
    let project = Project::with_scene(&boxes(""));
    let written = project.json("render a.scene.toml --backend cpu -o a.png --aov depth,normal,id");
    assert_eq!(written["aovs"], serde_json::json!(["a.depth.exr", "a.normal.exr", "a.id.exr", "a.id.json"]));
    let mut studio = Studio::new(Backend::Cpu);
    let scene = studio.load(&boxes(""));
    let mut aovs = Aovs::default();
    let picture = studio.renderer.render_aovs(&scene, &mut aovs).unwrap();
    assert_eq!(picture.encode(Format::Png).unwrap(), project.read("a.png"));
    assert_eq!(picture.rgba8().unwrap().as_flattened(), project.render("a.scene.toml").as_raw());

    let channel = |file: &str, name: &str| {
        let channels = read_first_flat_layer_from_file(project.path(file)).unwrap().layer_data.channel_data.list;
        channels.into_iter().find(|channel| channel.name.eq(name)).unwrap().sample_data
    };
    assert!(channel("a.depth.exr", "Z") == FlatSamples::F32(aovs.depths().to_vec()));
    assert!(channel("a.normal.exr", "G") == FlatSamples::F32(aovs.normals().iter().map(|normal| normal[1]).collect()));
    assert!(channel("a.id.exr", "id") == FlatSamples::U32(aovs.ids().to_vec()));
    let table: Vec<serde_json::Value> = serde_json::from_slice(&project.read("a.id.json")).unwrap();
    let rows = Vec::from_iter(table.iter().map(|row| ["id", "object", "copy"].map(|key| row[key].as_u64().unwrap())));
    assert_eq!((rows, &table[1]["object_name"]), (vec![[1, 0, 0], [2, 0, 1], [3, 1, 0]], &"pair".into()));

    project.expect(2, "render a.scene.toml -o a.png --aov colour").says(&["depth, normal, id"]);
    project
        .expect(2, "render a.scene.toml -o a.png --aov normal --env a.normal.exr")
        .says(&["the scene reads this file"]);
}

fn reused_aovs_keep_nothing_of_the_last_frame() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut reused = Aovs::default();
    for x in [-2, 2, 0] {
        let ball = format!("object = [{{ shape = 'sphere', position = [{x}, 0, 0] }}]");
        let scene = studio.load(&format!("image.size = [256, 70]\ncamera.position = [0, 0, 3]\n{ball}"));
        studio.renderer.render_aovs(&scene, &mut reused).unwrap();
        assert!(reused == aovs_of(&mut studio, &scene) && reused.ids().contains(&1));
    }
}

fn an_orthographic_depth_counts_from_the_eye_even_with_a_near_plane_behind_it() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut scene = studio.load("image.size = [8, 8]\nobject = [{ shape = 'box' }]");
    let projection = Mat4::from_translation(Vec3::Z / 2.0) * Mat4::from_scale(vec3(1.0, 1.0, -0.005));
    scene.set_camera(diptych::CameraMatrices { view: Mat4::from_translation(Vec3::Z * -3.0), projection }).unwrap();
    assert!((aovs_of(&mut studio, &scene).depths()[36] - 2.5).abs() < 1e-4);
    assert!((studio.renderer.pick(&scene, [4, 4]).unwrap().unwrap().position.z - 0.5).abs() < 1e-4);
}
