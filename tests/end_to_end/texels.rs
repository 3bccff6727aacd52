//! What the stored values of each image format mean, against closed forms.

use assets::image::{Depth, Image, MipChain, Usage};
use exr::prelude::{Compression, FlatSamples, Levels, Vec2, f16};

use crate::image_files::{Texture, exr_part, floats, openexr};
use crate::images::{described_ktx2, ktx2};
use crate::project::Project;

crate::tests! {
    Nothing absent_channels_are_zero,
    Nothing sixteen_bit_formats,
    Nothing etc2_and_every_size_of_astc,
    Nothing what_has_no_decoder_is_refused_by_name,
    Nothing two_channel_normals_in_floats_and_basis,
    Nothing premultiplied_colours_are_made_straight,
    Nothing a_scene_files_linear_texture_is_linear,
    Nothing a_pq_picture_is_an_environment_of_the_same_light,
    Nothing luminance_and_chroma_give_a_colour,
    Nothing dwa_keeps_a_flat_colour,
    Nothing a_tga_has_no_packet_across_rows,
}

/// The first texel as a material's slot has it, with integers as 0..=1.
fn texel(file: &[u8], usage: Usage) -> [f32; 4] {
    let chain = MipChain::new(Image::decode(file).unwrap(), usage);
    if chain.float {
        bytemuck::cast_slice(chain.all_levels())[0]
    } else {
        chain.all_levels()[0].to_le_bytes().map(|byte| f32::from(byte) / 255.0)
    }
}

/// Within an 8-bit step.
#[track_caller]
fn assert_near(found: [f32; 4], expected: [f32; 4]) {
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1.001 / 255.0), "{found:?} is not {expected:?}");
}

/// A linear KTX2 of one texel, or one block, in the format with this number in Vulkan.
fn one<T: bytemuck::Pod>(format: u32, data: &[T]) -> Vec<u8> {
    ktx2([format, 1, 1, 0, 1, 0], false, b"rd", bytemuck::cast_slice(data))
}

fn absent_channels_are_zero() {
    for file in
        [one(9, &[51_u8]), one(70, &[13_107_u16]), one(100, &[0.2_f32]), one(139, &[51_u8, 51, 0, 0, 0, 0, 0, 0])]
    {
        assert_near(texel(&file, Usage::Data), [0.2, 0.0, 0.0, 1.0]);
    }
    assert_near(texel(&one(103, &[0.2_f32, 0.4]), Usage::Data), [0.2, 0.4, 0.0, 1.0]);
    let grey = described_ktx2([9, 1, 1, 0, 1, 0], &[0x1_0101, 0, 0, 0], b"KTXswizzle\0rrr1\0", &[51]);
    assert_near(texel(&grey, Usage::Data), [0.2, 0.2, 0.2, 1.0]);
}

fn sixteen_bit_formats() {
    let halves = [0.2, 0.4, 8.0].map(|value| f16::from_f32(value).to_bits());
    assert_near(texel(&one(90, &halves), Usage::Data), [0.2, 0.4, 8.0, 1.0]);
    assert_near(texel(&one(85, &[-32_767_i16, 0, 32_767]), Usage::Data), [0.0, 0.5, 1.0, 1.0]);
    let image = Image::decode(&one(84, &[1_u16, 13_107, 65_535])).unwrap();
    assert_eq!(image.depth, Depth::Shorts);
    assert_eq!(
        bytemuck::cast_slice::<_, f32>(&image.words).iter().map(|value| (value * 65_535.0).round()).collect::<Vec<_>>(),
        [1.0, 13_107.0, 65_535.0, 65_535.0]
    );
}

fn etc2_and_every_size_of_astc() {
    // Individual mode: each nibble is a half's colour in steps of 17, and index 0 of table 0 adds 2.
    let color = [0x11, 0x55, 0xAA, 0, 0, 0, 0, 0];
    let bytes = |file: &[u8]| texel(file, Usage::Data).map(|value| (value * 255.0).round() as u8);
    assert_eq!(bytes(&one::<u8>(147, &color)), [19, 87, 172, 255]);
    assert_eq!(bytes(&one(151, &[[99, 0, 0, 0, 0, 0, 0, 0], color])), [19, 87, 172, 99]);
    // Without the opaque bit, index 2 is a hole.
    assert_eq!(bytes(&one::<u8>(149, &[0x80, 0x80, 0x80, 0, 0xFF, 0xFF, 0, 0])), [0; 4]);

    let void_extent = |red: u16| [0xFDFC, 0xFFFF, 0xFFFF, 0xFFFF, red, 0x3333, 0x6666, 0xFFFF];
    for (format, width) in (157..).step_by(2).zip([4, 5, 5, 6, 6, 8, 8, 8, 10, 10, 10, 10, 12, 12]) {
        let blocks = [void_extent(0), void_extent(0xFFFF)];
        let image =
            Image::decode(&ktx2([format, width + 1, 1, 0, 1, 0], false, b"rd", bytemuck::cast_slice(&blocks))).unwrap();
        let last_two = [width - 1, width].map(|x| image.words[x as usize].to_le_bytes());
        assert_eq!(last_two, [[0, 0x33, 0x66, 255], [255, 0x33, 0x66, 255]], "format {format}");
    }
}

fn what_has_no_decoder_is_refused_by_name() {
    let mut subsampled = openexr(vec![exr_part("", "BY RY Y", Levels::Singular(floats(16, 0.5)))], |_| {});
    // In the list of channels, the name is followed by the type, four more bytes, and the sampling along x and y.
    let at = subsampled.windows(3).position(|name| name == b"BY\0").unwrap();
    subsampled[at + 11] = 2;
    for (file, name) in [
        (one(153, &[0_u64]), "EAC_R11_UNORM_BLOCK"),
        (one(1_000_066_004, &[0_u64; 2]), "ASTC_6x6_SFLOAT"),
        (subsampled, "subsampled"),
    ] {
        let refusal = Image::decode(&file).unwrap_err().to_string();
        assert!(refusal.contains(name) && refusal.ends_with("is not supported"), "{refusal}");
    }
}

fn two_channel_normals_in_floats_and_basis() {
    // UASTC's solid block is the mode's five bits and then four bytes.
    let uastc = |channel: u32, texel: [u8; 4], pair: &[u8]| {
        let block = 0x17 | u128::from(u32::from_le_bytes(texel)) << 5;
        let descriptor = [0x1_0100 | 166, 0x303, 16, 0, channel << 24 | 127 << 16, 0, 0, u32::MAX];
        described_ktx2([0, 4, 4, 0, 1, 0], &descriptor, pair, &block.to_le_bytes())
    };
    for file in [
        one(83, &[0.8, 0.6].map(|value| f16::from_f32(value).to_bits())),
        one(103, &[0.8_f32, 0.6]),
        uastc(5, [204, 204, 204, 153], b"a\0b\0"),
        uastc(5, [204, 204, 204, 153], b"KTXswizzle\0ra01\0"),
        uastc(6, [204, 153, 0, 255], b"a\0b\0"),
    ] {
        assert_near(texel(&file, Usage::Normals), [0.8, 0.6, 0.5 + 0.5 * (1.0_f32 - 0.36 - 0.04).sqrt(), 1.0]);
    }
}

fn premultiplied_colours_are_made_straight() {
    let exr = openexr(vec![exr_part("", "A G B R", Levels::Singular(floats(16, 0.1)))], |_| {});
    assert_near(texel(&exr, Usage::Color), [0.2, 1.0, 1.0, 0.5]);
    assert_near(texel(&exr, Usage::Data), [0.1, 0.5, 0.5, 0.5]);
    // A fifth of white is 51 as it is stored, or 124 in sRGB.
    for (srgb, stored) in [(false, 51), (true, 124)] {
        let texture = Texture { srgb, premultiplied: true, ..Texture::PLAIN };
        for mut file in [texture.ktx2(), texture.dds()] {
            let first = file.len() - 64;
            file[first..][..4].copy_from_slice(&[stored, 0, stored, 51]);
            assert_near(texel(&file, Usage::Color), [1.0, 0.0, 1.0, 0.2]);
        }
    }
}

fn a_scene_files_linear_texture_is_linear() {
    let project = Project::with_scene(
        "image.size = [1, 1]\ncamera = { position = [0, 1, 0], height = 0.5 }
        object = [{ shape = 'plane', material = { unlit = true, base_color_texture = 't.ktx2' } }]",
    );
    project.write("t.ktx2", one(37, &[51_u8, 102, 153, 255]));
    assert_near(project.render_linear("a.scene.toml")[0], [0.2, 0.4, 0.6, 1.0]);
}

fn a_pq_picture_is_an_environment_of_the_same_light() {
    let project = Project::with_scene("image.size = [2, 1]\ncamera.position = [0, 0, 1]");
    // ST 2084 gives 0.7518 for 1,000 nits, which is 4.926 times the white of 203. This is that in BT.2020's red and green.
    let yellow = diptych::Pixels::Pq(vec![[49_271, 49_271, 0, 65_535]; 2]);
    diptych::Picture::new([2, 1], yellow).save(&project.path("sky.png")).unwrap();
    let [red, green, blue, _] = project.render_linear("a.scene.toml --env sky.png")[0];
    // BT.2407's matrix has four digits.
    assert!(
        (red / 4.926 - 1.0729).abs() < 1e-3 && (green / 4.926 - 1.0083).abs() < 1e-3 && blue == 0.0,
        "{red} {green} {blue}"
    );
}

fn luminance_and_chroma_give_a_colour() {
    let file = openexr(vec![exr_part("", "RY Y BY", Levels::Singular(floats(16, -0.5)))], |_| {});
    assert_near(texel(&file, Usage::Color), [0.75, (0.5 - 0.2126 * 0.75 - 0.0722 * 0.25) / 0.7152, 0.25, 1.0]);
}

fn dwa_keeps_a_flat_colour() {
    use exr::prelude::{AnyChannel, AnyChannels, Encoding, Layer, LayerAttributes, WritableImage};
    let channel = |(name, value)| AnyChannel::new(name, FlatSamples::F16(vec![f16::from_f32(value); 1024]));
    let channels = AnyChannels::sort([("R", 0.2), ("G", 0.4), ("B", 0.6)].into_iter().map(channel).collect());
    let encoding = Encoding { compression: Compression::DWAA(None), ..Encoding::UNCOMPRESSED };
    let mut file = std::io::Cursor::new(Vec::new());
    let layer = Layer::new(Vec2(32, 32), LayerAttributes::default(), encoding, channels);
    exr::image::Image::from_layer(layer).write().to_buffered(&mut file).unwrap();
    assert!(file.get_ref().len() < 2048);
    assert_near(texel(file.get_ref(), Usage::Color), [0.2, 0.4, 0.6, 1.0]);
}

fn a_tga_has_no_packet_across_rows() {
    const UNCOMPRESSED_COLOR: u8 = 2;
    let project = Project::with_scene("image.size = [3, 2]");
    project.run("render a.scene.toml --backend cpu -o a.tga");
    let file = project.read("a.tga");
    assert_eq!((file[2], file.len()), (UNCOMPRESSED_COLOR, 18 + 3 * 2 * 4));
}
