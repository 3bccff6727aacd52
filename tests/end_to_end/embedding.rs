//! What an application does between frames, against scene files that say the same.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use diptych::glam::{Mat4, Vec3, vec2, vec3, vec4};
use diptych::{AssetId, AssetSource, Backend, Library, Material, Mesh, Override, Pixels, Prefab, Scene, Texture};

use crate::project::{BALL, Studio, own_suite};

crate::tests! {
    Nothing setting_keys_draws_like_loading_with_them,
    Nothing a_refused_key_changes_nothing,
    Nothing assets_come_by_guid_and_are_read_once,
    Nothing a_mesh_built_in_code_draws_like_the_same_shape,
    Nothing bad_meshes_textures_and_buffers_say_what_is_wrong,
}

pub const PLAYGROUND: &str = "image.size = [96, 64]\ncamera.position = [0, 1, 5]\nenvironment.file = 'sky.hdr'\n\
    shadows.map_size = 256\nlight = [{ direction = [1, -2, -1] }, { kind = 'point', position = [1, 1, 1] }]\n\
    line = [{ from = [0, 0, 0], to = [1, 1, 0] }]\ntext = [{ text = 'go' }]\nvolume = [{ vignette.intensity = 0.3 }]\n\
    emitter = [{ position = [-1, 0, 0] }]\nimage.time = 0.1\n\
    [[object]]\nname = 'stalk'\nmodel = 'stalk.gltf'\n[[object]]\nshape = 'plane'\nscale = 6\n";

/// Each gives a new value to something that the [`PLAYGROUND`] has.
pub const CHANGES: [(&str, &str); 10] = [
    ("camera.position", "[2, 2, 4]"),
    ("light.1.color", "[0, 9, 0]"),
    ("line.to", "[-2, 1, 1]"),
    ("text.text", "stop"),
    ("volume.vignette.intensity", "0.9"),
    ("image.time", "0.6"),
    ("environment.rotation", "90"),
    ("image.exposure", "-1"),
    ("light.0.direction", "[-1, -1, 0]"),
    ("image.size", "[64, 96]"),
];

fn setting_keys_draws_like_loading_with_them() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut scene = studio.load(PLAYGROUND);
    let mut so_far = Vec::new();
    let mut last = studio.renderer.render(&scene).unwrap();
    let stalk = scene.find("stalk").unwrap();
    for (key, value) in CHANGES.into_iter().chain([("line", "[]"), ("ssao.radius", "1"), ("light", "[]")]) {
        scene.set(&studio.library, &[Override::new(key, value)]).unwrap();
        so_far.push(Override::new(key, value));
        let loaded = Scene::load(&studio.library, &AssetId::new("scene"), &so_far.clone().into()).unwrap();
        let [changed, loaded] = [&scene, &loaded].map(|scene| studio.renderer.render(scene).unwrap());
        assert!(changed == loaded && changed != last, "{key}");
        last = changed;
    }
    scene.retire(stalk).unwrap();
}

fn a_refused_key_changes_nothing() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut scene = studio.load(PLAYGROUND);
    let before = studio.light_of(&scene);
    for (key, value, cause) in [
        ("camera.postion", "9", "`camera.position`"),
        ("camera.target", "[0, 1, 5]", "is where `camera.position` is"),
        ("text.font", "absent.ttf", "absent.ttf"),
        ("object.0.scale", "2", "use handles"),
        ("light.0.intensity", "NaN", "`light.0.intensity`"),
    ] {
        let changes = [Override::new("image.time", 1), Override::new("line", "[]"), Override::new(key, value)];
        let error = scene.set(&studio.library, &changes).unwrap_err().to_string();
        assert!(error.contains(cause) && studio.light_of(&scene) == before, "{error}");
    }
}

/// Ids that are no paths, and a count of the reads.
struct Database(Arc<AtomicUsize>);

const GUIDS: [&str; 2] = ["6f1c2a90-52d1-4c7e-9a33-0b7d5e1f4c28", "b03e77d4-19aa-4f05-8c61-d2a94e6b7f10"];

impl AssetSource for Database {
    fn read(&self, id: &AssetId) -> std::io::Result<Vec<u8>> {
        self.0.fetch_add(1, Ordering::Relaxed);
        let index = GUIDS.iter().position(|guid| *id == AssetId::new(guid)).ok_or(std::io::ErrorKind::NotFound)?;
        std::fs::read(own_suite().join("assets").join(["stalk.gltf", "sky.hdr"][index]))
    }

    fn resolve(&self, _: &AssetId, reference: &str) -> AssetId {
        AssetId::new(reference)
    }
}

fn assets_come_by_guid_and_are_read_once() {
    let mut studio = Studio::new(Backend::Cpu);
    let reads = Arc::<AtomicUsize>::default();
    let library = Library::new(Database(reads.clone()));
    let keys = [Override::new("image.size", "[48, 48]"), Override::text("environment.file", GUIDS[1])];
    let mut scene = Scene::new(&library, &keys).unwrap();
    scene.spawn(&Prefab::model(&library, &AssetId::new(GUIDS[0]), &[]).unwrap(), Mat4::IDENTITY).unwrap();
    scene.set(&library, &[Override::new("camera.position", vec3(0.5, 1.0, 4.0))]).unwrap();
    let from_files = studio.light(
        "image.size = [48, 48]\nenvironment.file = 'sky.hdr'\ncamera.position = [0.5, 1, 4]\nobject = [{ model = 'stalk.gltf' }]",
    );
    assert!(studio.light_of(&scene) == from_files);
    assert_eq!(reads.load(Ordering::Relaxed), 2);
}

pub fn texture(name: &str) -> Option<Texture> {
    let image = image::open(own_suite().join("assets").join(name)).unwrap().into_rgba8();
    Some(Texture::new(image.dimensions().into(), image.as_chunks().0).unwrap())
}

pub fn square() -> Mesh {
    let uvs = [vec2(0.0, 0.0), vec2(1.0, 0.0), vec2(0.0, 1.0), vec2(1.0, 1.0)];
    let mut mesh = Mesh::new(uvs.map(|uv| vec3(uv.x - 0.5, 0.0, uv.y - 0.5)).into(), vec![[0, 2, 1], [1, 2, 3]]);
    mesh.uvs = uvs.into();
    mesh.normals = vec![Vec3::Y; 4];
    mesh
}

fn a_mesh_built_in_code_draws_like_the_same_shape() {
    let mut material = Material::default();
    material.base_color = vec4(0.5, 1.0, 0.25, 1.0);
    material.roughness = 0.25;
    material.base_color_texture = texture("tiles.png");
    material.normal_texture = texture("tiles_normal.png");
    let mut studio = Studio::new(Backend::Cpu);
    let stage = "image.size = [64, 64]\ncamera.position = [0, 1, 1]\nlight = [{ direction = [1, -1, 1] }]\n";
    let expected = studio.light(&format!(
        "{stage}[[object]]\nshape = 'plane'\nmaterial = {{ base_color = [0.5, 1, 0.25], roughness = 0.25, \
         base_color_texture = 'tiles.png', normal_texture = 'tiles_normal.png' }}"
    ));
    let mut scene = studio.load(stage);
    scene.spawn(&Prefab::mesh(&studio.library, &square(), &material, &[]).unwrap(), Mat4::IDENTITY).unwrap();
    assert!(studio.light_of(&scene) == expected);

    let mut buffer = vec![0; 4 * 64 * 64];
    studio.renderer.render_into(&scene, &mut buffer).unwrap();
    assert!(*studio.renderer.render(&scene).unwrap().pixels() == Pixels::Bytes(buffer.as_chunks().0.into()));
}

fn bad_meshes_textures_and_buffers_say_what_is_wrong() {
    type Damage = fn(&mut Mesh, &mut Material);
    let mut studio = Studio::new(Backend::Cpu);
    let faults: [(Damage, &str); 5] = [
        (|mesh, _| mesh.triangles[1][2] = 4, "index 4 is past its 4 positions"),
        (|mesh, _| mesh.triangles.clear(), "no triangles"),
        (|mesh, _| mesh.uvs.truncate(3), "3 uvs for 4 positions"),
        (|mesh, _| mesh.normals[2].x = f32::NAN, "vertex 2 has a NaN"),
        (|_, material| material.metallic = 2.0, "material.metallic"),
    ];
    for (damage, cause) in faults {
        let mut mesh = square();
        let mut material = Material::default();
        damage(&mut mesh, &mut material);
        let error = Prefab::mesh(&studio.library, &mesh, &material, &[]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(Texture::new([2, 2], &[[0; 4]; 3]).unwrap_err().to_string().contains("2x2 cannot have 3 texels"));
    let error = studio.renderer.render_into(&studio.load(BALL), &mut [0; 16]).unwrap_err();
    assert!(error.to_string().contains("16 bytes does not fit a 32x32 picture"));
}
