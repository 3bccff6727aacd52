//! Each image format, against the same texels in a plain file.

use assets::image::Image;
use image::ImageFormat::{Png, WebP};
use serde_json::json;

use crate::corpus::{entries, shared};
use crate::fixture::{Gltf, assert_twins, encode, swatch};
use crate::project::{Project, word};

crate::tests! {
    Nothing png_palettes_depths_and_gamma,
    Nothing webp_without_a_fallback,
    Nothing dds_rows_blocks_and_mips,
    Nothing ktx2_supercompression_orientation_and_layers,
    Nothing two_channel_normal_maps_get_their_z,
    Nothing cube_maps_light_a_scene,
    Nothing radiance_and_exr_as_tools_write_them,
    Corpus every_corpus_image_matches_its_reference,
}

fn masked(gltf: &mut Gltf) {
    gltf.material()["alphaMode"] = "MASK".into();
}

/// Checks a file in the base colour slot, which an extension or the core format refers to.
#[track_caller]
fn assert_like_the_swatch(extension: Option<&str>, bytes: Vec<u8>, has_alpha: bool) {
    let case = |gltf: &mut Gltf| {
        gltf.image("other", bytes);
        gltf.material()["alphaMode"] = if has_alpha { "MASK" } else { "OPAQUE" }.into();
        if let Some(extension) = extension {
            gltf.json["textures"][0] = json!({ "extensions": { extension: { "source": 0 } } });
            gltf.require(extension);
        }
    };
    assert_twins("", case, if has_alpha { masked } else { |_: &mut Gltf| {} });
}

fn png_palettes_depths_and_gamma() {
    let palette = [[255, 255, 0], [255, 0, 0], [0, 255, 0], [66, 130, 255]];
    let indices: Vec<_> = swatch(12, 8)
        .pixels()
        .map(|pixel| palette.iter().position(|color| pixel.0.starts_with(color)).unwrap() as u8)
        .collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 12, 8);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::Four);
    encoder.set_palette(palette.as_flattened());
    encoder.set_trns(&[0][..]);
    encoder.set_source_gamma(png::ScaledFloat::new(1.0));
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&Vec::from_iter(indices.chunks(2).map(|pair| pair[0] << 4 | pair[1])))
        .unwrap();
    assert_like_the_swatch(None, file, true);

    let mut deep = std::io::Cursor::new(Vec::new());
    image::DynamicImage::from(swatch(12, 8)).into_rgba16().write_to(&mut deep, Png).unwrap();
    assert_like_the_swatch(None, deep.into_inner(), true);
}

fn webp_without_a_fallback() {
    assert_like_the_swatch(Some("EXT_texture_webp"), encode(&swatch(12, 8), WebP), true);
}

/// A legacy header; `format` is its flags, four-character code, bit count and four masks.
fn dds(size: [u32; 2], levels: u32, format: [u32; 7], cube: bool, data: &[u8]) -> Vec<u8> {
    let start = [124, 0x2_1007, size[1], size[0], 0, 0, levels];
    let header = [&start[..], &[0; 11], &[32], &format, &[0x40_1008, if cube { 0xFE00 } else { 0 }, 0, 0, 0]].concat();
    [b"DDS ", bytemuck::cast_slice(&header), data].concat()
}

fn dds_rows_blocks_and_mips() {
    let top: Vec<_> = swatch(12, 8).pixels().flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect();
    let file = dds(
        [12, 8],
        4,
        [0x40, 0, 24, 0xFF_0000, 0xFF00, 0xFF, 0],
        false,
        &[&top[..], &[9; 3 * 24], &[8; 3 * 6], &[7; 3]].concat(),
    );
    assert_eq!(Image::decode(&file).unwrap().words[96 + 24 + 6].to_le_bytes(), [7, 7, 7, 255]);
    assert_like_the_swatch(Some("MSFT_texture_dds"), file, false);

    let block = |[red, green, blue, alpha]: [u8; 4]| {
        let color = (u16::from(red >> 3) << 11 | u16::from(green >> 2) << 5 | u16::from(blue >> 3)).to_le_bytes();
        [alpha, alpha, 0, 0, 0, 0, 0, 0, color[0], color[1], color[0], color[1], 0, 0, 0, 0]
    };
    // Six blocks, then two for 6x4, and one each for 3x2 and 1x1.
    let blocks = (0..6)
        .map(|at| swatch(12, 8).get_pixel(at % 3 * 4, at / 3 * 4).0)
        .chain([[0; 4]; 3])
        .chain([[255; 4]])
        .flat_map(block);
    let file = dds([12, 8], 4, [4, u32::from_le_bytes(*b"DXT5"), 0, 0, 0, 0, 0], false, &Vec::from_iter(blocks));
    assert_eq!(Image::decode(&file).unwrap().words[96 + 24 + 6], -1);
    assert_like_the_swatch(Some("MSFT_texture_dds"), file, true);
}

/// One level. `header` is the format, width, height, layers, faces and supercompression.
pub fn ktx2(header: [u32; 6], srgb: bool, orientation: &[u8; 2], level: &[u8]) -> Vec<u8> {
    let pair = [b"KTXorientation\0", &orientation[..], b"\0"].concat();
    described_ktx2(header, &[if srgb { 0x2_0101 } else { 0x1_0101 }, 0, 0, 0], &pair, level)
}

/// `descriptor` is the words of the basic descriptor block from its colour model on, and `pair` a key and its value.
pub fn described_ktx2(header: [u32; 6], descriptor: &[u32], pair: &[u8], level: &[u8]) -> Vec<u8> {
    let [format, width, height, layers, faces, scheme] = header;
    let block_bytes = 8 + size_of_val(descriptor) as u32;
    let descriptor = [&[block_bytes + 4, 0, block_bytes << 16 | 2], descriptor].concat();
    let mut pairs = [&(pair.len() as u32).to_le_bytes(), pair].concat();
    pairs.resize(pairs.len().next_multiple_of(4), 0);
    let pairs_at = 108 + block_bytes;
    let length = level.len() as u32;
    // A count of 0 asks for mips to be made, which Basis does not allow.
    let levels = u32::from(format == 0);
    let words = [
        &[format, 1, width, height, 0, layers, faces, levels, scheme][..],
        &[104, block_bytes + 4, pairs_at, pairs.len() as u32, 0, 0, 0, 0],
        &[pairs_at + pairs.len() as u32, 0, length, 0, length, 0],
        &descriptor,
    ];
    [b"\xABKTX 20\xBB\r\n\x1A\n", bytemuck::cast_slice(&words.concat()), &pairs, level].concat()
}

fn ktx2_supercompression_orientation_and_layers() {
    use image::imageops::{flip_horizontal, flip_vertical, rotate180};
    const RGBA_SRGB: u32 = 43;
    let plain = swatch(12, 8);
    for (orientation, stored) in [
        (b"rd", plain.clone()),
        (b"ru", flip_vertical(&plain)),
        (b"ld", flip_horizontal(&plain)),
        (b"lu", rotate180(&plain)),
    ] {
        assert_like_the_swatch(None, ktx2([RGBA_SRGB, 12, 8, 0, 1, 0], true, orientation, &stored), true);
    }
    // One stored block each: a zstd frame, and a zlib stream whose checksum is never reached.
    let zstd = [&[0x28, 0xB5, 0x2F, 0xFD, 0, 0][..], &(384_u32 << 3 | 1).to_le_bytes()[..3], &plain].concat();
    let zlib = [&[0x78, 0x01, 0, 128, 1, 127, 254][..], &plain].concat();
    for (scheme, level) in [(2, zstd), (3, zlib)] {
        assert_like_the_swatch(
            Some("KHR_texture_basisu"),
            ktx2([RGBA_SRGB, 12, 8, 0, 1, scheme], true, b"rd", &level),
            true,
        );
    }

    let project = Project::new();
    let mut gltf = Gltf::quad();
    gltf.image("t.ktx2", ktx2([37, 12, 8, 2, 1, 0], false, b"rd", &[&plain.as_raw()[..], &[0; 384]].concat()));
    gltf.write(&project);
    project.run("render m.gltf --size 8x8 --backend cpu -o a.png").says(&["only layer 0", "tagged as linear"]);
    project.write("t.ktx2", ktx2([RGBA_SRGB, 12, 8, 0, 1, 0], true, b"ru", &flip_vertical(&plain)));
    project.run("diff t.ktx2 t.png");
}

fn two_channel_normal_maps_get_their_z() {
    let mapped = |bytes: Vec<u8>| {
        move |gltf: &mut Gltf| {
            gltf.image("n", bytes);
            *gltf.material() =
                json!({ "normalTexture": { "index": 0 }, "pbrMetallicRoughness": { "metallicFactor": 0 } });
        }
    };
    let three = encode(&image::RgbaImage::from_pixel(1, 1, [204, 128, 229, 255].into()), Png);
    assert_twins("", mapped(ktx2([16, 1, 1, 0, 1, 0], false, b"rd", &[204, 128])), mapped(three));
}

fn cube_maps_light_a_scene() {
    // Each texel holds its own direction, by the table in the Vulkan specification, plus one.
    let direction = |face: usize, s: f32, t: f32| {
        [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][face]
    };
    let texel = |at: usize| {
        let [s, t] = [at % 16, at / 16 % 16].map(|step| (step as f32 + 0.5) / 8.0 - 1.0);
        let [x, y, z] = direction(at / 256, s, t);
        [x + 1.0, y + 1.0, z + 1.0, 1.0]
    };
    let texels: Vec<[f32; 4]> = (0..6 * 256).map(texel).collect();
    let project = Project::with_scene("image.size = [1, 1]\ncamera.position = [0, 0, 0]");
    project.write("cube.ktx2", ktx2([109, 16, 16, 0, 6, 0], false, b"rd", bytemuck::cast_slice(&texels)));
    project.write("cube.dds", dds([16, 16], 1, [4, 116, 0, 0, 0, 0, 0], true, bytemuck::cast_slice(&texels)));
    for (face, file) in (0..6).zip(["cube.ktx2", "cube.dds"].into_iter().cycle()) {
        let target = direction(face, 0.5, -0.3);
        // The cube's axes are left-handed, and the scene's are not.
        let seen = [target[0], target[1], -target[2]];
        let pixel = project.render_linear(&format!("a.scene.toml --env {file} --set 'camera.target={seen:?}'"))[0];
        // A sixth of a texel of the cube, which is resampled twice.
        assert!((0..3).all(|axis| (pixel[axis] - 1.0 - target[axis]).abs() < 0.02), "{pixel:?} towards {target:?}");
    }
    // Text on a face reads forwards: what is further right on the face is further right in the picture.
    let row = project.render_linear("a.scene.toml --env cube.ktx2 --size 2x1 --set camera.target=[0,0,-1]");
    assert!(row[0][0] < 1.0 && row[1][0] > 1.0, "{row:?}");
}

fn radiance_and_exr_as_tools_write_them() {
    use exr::prelude::*;
    let project = Project::new();
    let value = |at: usize| (128 + at) as f32 / 64.0;
    diptych::Picture::new(
        [8, 4],
        diptych::Pixels::Floats((0..32).map(|at| [value(at), value(at), value(at), 1.0]).collect()),
    )
    .save(&project.path("plain.exr"))
    .unwrap();

    let texels = |exponent: u8| (0..32).flat_map(move |at| [128 + at, 128 + at, 128 + at, exponent]);
    let headers = [
        ("#?RGBE\nFORMAT=32-bit_rle_rgbe\n", 130),
        ("#?RADIANCE\n# made up\nGAMMA=1\nEXPOSURE=2\nFORMAT=32-bit_rle_rgbe\nEXPOSURE= 2.0\n", 132),
    ];
    for (header, exponent) in headers {
        project.write("a.hdr", Vec::from_iter(format!("{header}\n-Y 4 +X 8\n").bytes().chain(texels(exponent))));
        project.run("diff plain.exr a.hdr");
    }

    let halves = FlatSamples::F16((0..32).map(|at| f16::from_f32(value(at))).collect());
    for (names, encoding) in [
        (&["Y"][..], Encoding::UNCOMPRESSED),
        (&["Z"], Encoding::SMALL_FAST_LOSSLESS),
        (&["pass.R", "pass.G", "pass.B"], Encoding::FAST_LOSSLESS),
    ] {
        let channels = AnyChannels::sort(names.iter().map(|&name| AnyChannel::new(name, halves.clone())).collect());
        let layer = Layer::new((8, 4), LayerAttributes::default().with_position(Vec2(-3, 20)), encoding, channels);
        exr::image::Image::from_layer(layer).write().to_file(project.path("a.exr")).unwrap();
        let [plain, other] =
            ["plain.exr", "a.exr"].map(|name| assets::image::Image::decode(&project.read(name)).unwrap().words);
        assert_eq!(plain, other, "{names:?}");
    }
}

/// The first level's channels, from 0 to 255, and floats unclamped on that scale.
fn channels(path: &str) -> Vec<f64> {
    let image = Image::decode(&std::fs::read(shared(&format!("corpus/{path}"))).unwrap()).unwrap();
    match image.depth {
        assets::image::Depth::Bytes => {
            bytemuck::cast_slice::<_, u8>(image.first_level()).iter().map(|&byte| byte.into()).collect()
        }
        _ => {
            bytemuck::cast_slice::<_, f32>(image.first_level()).iter().map(|&value| f64::from(value) * 255.0).collect()
        }
    }
}

fn every_corpus_image_matches_its_reference() {
    let project = Project::new();
    for (_, path) in
        ["ktx2", "dds", "exr", "env"].into_iter().flat_map(|folder| entries(&shared(&format!("corpus/{folder}"))))
    {
        project.run(&format!("diff {0} {0}", word(&path)));
    }
    let decoded = entries(&shared("corpus/dds"))
        .into_iter()
        .filter_map(|(name, _)| Some(name.strip_suffix(".png").filter(|stem| *stem != "base")?.to_owned()));
    let others = [
        ("ktx2/R8G8B8A8_SRGB_2D.ktx2", "ktx2/R8G8B8A8_SRGB_2D.png"),
        ("ktx2/SRGB_UASTC.ktx2", "ktx2/SRGB_UASTC_to_rgba8.ktx2"),
        ("ktx2/SRGB_BLZE.ktx2", "ktx2/SRGB_BLZE_to_rgba8.ktx2"),
        ("ktx2/R8G8B8A8_UNORM_2D_ZSTD_9.ktx2", "ktx2/R8G8B8A8_UNORM_2D_ZLIB_9.ktx2"),
        ("exr/f16_piz.exr", "exr/f16_uncompressed.exr"),
        ("exr/f16_zip.exr", "exr/f16_uncompressed.exr"),
        ("exr/f32_piz.exr", "exr/f32_zip.exr"),
        ("exr/t07.exr", "exr/t01.exr"),
        ("exr/t08.exr", "exr/t01.exr"),
    ];
    for (file, reference) in decoded
        .map(|stem| (format!("dds/{stem}.dds"), format!("dds/{stem}.png")))
        .chain(others.map(|(a, b)| (a.into(), b.into())))
    {
        let worst = channels(&file)
            .iter()
            .zip(channels(&reference))
            .map(|(a, b)| (a.clamp(0.0, 255.0) - b.clamp(0.0, 255.0)).abs())
            .fold(0.0, f64::max);
        assert!(worst <= 1.0, "{file} is {worst} levels from {reference}");
    }

    let lossy = [
        ("color_grid_basis.ktx2", "color_grid.png"),
        ("color_grid_uastc_zstd.ktx2", "color_grid.png"),
        ("alpha_simple_basis.ktx2", "alpha_simple.png"),
        ("SRGB_UASTC_to_bc1.ktx2", "SRGB_UASTC_to_rgba8.ktx2"),
        ("SRGB_UASTC_to_bc3.ktx2", "SRGB_UASTC_to_rgba8.ktx2"),
        ("SRGB_UASTC_to_bc7.ktx2", "SRGB_UASTC_to_rgba8.ktx2"),
        ("HDR_to_bc6hu.ktx2", "HDR_to_rgba16f.ktx2"),
        ("orient-up-metadata-u.ktx2", "orient-down-metadata-u.ktx2"),
    ];
    for (file, source) in lossy {
        let [found, wanted] = [file, source].map(|name| channels(&format!("ktx2/{name}")));
        let errors = found
            .iter()
            .zip(&wanted)
            .enumerate()
            .filter(|(at, _)| !file.contains("bc1") || at % 4 != 3)
            .map(|(_, (a, b))| (a - b) * (a - b));
        let psnr = 10.0 * libm::log10(255.0 * 255.0 * errors.clone().count() as f64 / errors.sum::<f64>());
        println!("{file} against {source}: {psnr:.1} dB");
        // It tells a lossy copy from a wrong decoding, which scores about 10 dB. It does not judge the codec.
        assert!(psnr > 20.0 && found.len() == wanted.len(), "{file}: {psnr} dB");
    }
}
