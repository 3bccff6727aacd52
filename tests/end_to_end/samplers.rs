//! `image.sampler = "hardware"`, against the shared filter and our own decoders.

use diptych::{AssetId, FileSystem, Library, Scene};
use frame::{Adjustments, Canvas, Frame};

use crate::project::Project;

crate::tests! {
    Gpu the_adapter_s_samplers_pass_the_driver_tolerance,
    Gpu blocks_stay_compressed_and_show_what_is_decoded,
}

fn the_adapter_s_samplers_pass_the_driver_tolerance() {
    let project = Project::still_life();
    project.run("bless --set image.sampler=hardware --size 480x300");
    let report = project.json("test --backend both");
    assert!(report["cases"][0]["checks"][1]["comparison"]["drift"].is_number(), "{report}");
    project.replace("a.scene.toml", "[image]", "[image]\nexposure = 0.3");
    project.expect(1, "test --backend gpu");
}

/// A DDS file of 16x16 texels with all five levels, whose 23 blocks are arbitrary.
fn blocks(dxgi_format: u32, block_bytes: u32) -> Vec<u8> {
    let mut words = [0_u32; 37];
    words[..8].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x2_1007, 16, 16, 0, 0, 5]);
    words[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DX10")]);
    words[27] = 0x40_1008;
    words[32] = dxgi_format;
    words[33] = 3;
    words[35] = 1;
    let arbitrary = (1..=23 * block_bytes).map(|index| ((index * index).wrapping_mul(0x9E37_79B1) >> 24) as u8);
    words.into_iter().flat_map(u32::to_le_bytes).chain(arbitrary).collect()
}

fn blocks_stay_compressed_and_show_what_is_decoded() {
    let mut gpu = gpu_path::GpuRenderer::new(&Default::default()).unwrap();
    for (format, block_bytes, slot, view) in [
        (72, 8, "base_color", "base-color"),
        (75, 16, "base_color", "base-color"),
        (78, 16, "base_color", "base-color"),
        (80, 8, "metallic_roughness", "roughness"),
        (83, 16, "normal", "normal"),
        (99, 16, "base_color", "base-color"),
    ] {
        // With a pixel to a texel, filtering plays no part.
        let project = Project::with_scene(&format!(
            "image = {{ size = [16, 16], sampler = 'hardware', view = '{view}' }}\ncamera = {{ position = [0, 1, 0], height = 1 }}\n\
             environment.brdf = 'karis'\n[[object]]\nshape = 'plane'\nmaterial.{slot}_texture = 'a.dds'"
        ));
        project.write("a.dds", blocks(format, block_bytes));
        let id = AssetId::new(project.path("a.scene.toml"));
        let scene = Scene::load(&Library::new(FileSystem::default()), &id, &Default::default()).unwrap();
        let frame = Frame::new(&scene, Adjustments { samplers: Some(gpu.samplers()), ..Default::default() }).unwrap();
        let mut canvas = Canvas::default();
        gpu.render(&frame, Default::default(), &mut canvas).unwrap();
        // The plane has four vertices of three rows, and two triangles of one.
        let texture = if gpu.samplers().compressed { 23 * block_bytes as usize } else { 4 * 341 };
        assert_eq!(canvas.uploaded.assets, 16 * 14 + texture);
        let found: &[u8] = bytemuck::cast_slice(&canvas.bytes);
        let expected = project.render("a.scene.toml");
        let error = found.iter().zip(expected.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / 1024.0;
        // Direct3D lets a decoder of blocks round its interpolation by a level.
        assert!(error < 1.0, "format {format} is off by {error} levels on average");
    }
}
