//! A game's loop into a byte buffer, with everything built in code. It runs with or without a GPU driver.
//!
//! `cargo run --example game_loop` writes its last frame to `game.png`.

use diptych::glam::{Mat4, vec2, vec3, vec4};
use diptych::{
    Error, FileSystem, Library, Material, Mesh, Options, Override, Picture, Prefab, Renderer, Scene, Texture,
};

const SIZE: [u32; 2] = [320, 180];

fn chequered_floor(library: &Library) -> Result<Prefab, Error> {
    let corners = [vec2(-4.0, -4.0), vec2(-4.0, 4.0), vec2(4.0, 4.0), vec2(4.0, -4.0)];
    let mut mesh = Mesh::new(corners.map(|corner| vec3(corner.x, 0.0, corner.y)).into(), vec![[0, 1, 2], [0, 2, 3]]);
    mesh.uvs = corners.map(|corner| corner / 2.0).into();
    let texel =
        |index: usize| if (index / 32 + index / 2048).is_multiple_of(2) { [200; 4] } else { [70, 80, 100, 255] };
    let mut material = Material::default();
    material.base_color_texture = Some(Texture::new([64, 64], &Vec::from_iter((0..64 * 64).map(texel)))?);
    Ok(Prefab::mesh(library, &mesh, &material, &[])?)
}

fn main() -> Result<(), Error> {
    let library = Library::new(FileSystem::default());
    let keys =
        [Override::new("image.size", format!("{SIZE:?}")), Override::new("light.direction", vec3(1.0, -2.0, -1.0))];
    let mut scene = Scene::new(&library, &keys)?;
    scene.spawn(&chequered_floor(&library)?, Mat4::IDENTITY)?;
    let ball = Prefab::shape(&library, "sphere", &[Override::new("material.base_color", vec4(0.9, 0.2, 0.1, 1.0))])?;
    let ball = scene.spawn(&ball, Mat4::IDENTITY)?;

    let mut renderer = Renderer::new(&Options::default())?;
    let mut screen = vec![0; 4 * (SIZE[0] * SIZE[1]) as usize];
    for frame in 0..60_u8 {
        let time = f32::from(frame) / 60.0;
        let bounce = f32::from(frame % 40) / 40.0;
        scene.set_transform(ball, Mat4::from_translation(vec3(0.0, 0.5 + 3.0 * bounce * (1.0 - bounce), 0.0)))?;
        let eye = Override::new("camera.position", vec3(4.0 * time - 2.0, 2.0, 5.0));
        scene.set(&library, &[eye, Override::text("text.text", &format!("frame {frame}"))])?;
        renderer.render_into(&scene, &mut screen)?;
        renderer.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    }
    println!("60 frames on the {:?} path: {}", renderer.backend(), renderer.device());
    Ok(Picture::from_rgba8(SIZE, &screen).save("game.png".as_ref())?)
}
