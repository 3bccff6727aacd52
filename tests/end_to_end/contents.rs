//! `diff` and `assert_golden` compare all that a file holds, or say what they cannot.

use diptych::{Picture, Pixels, Tolerance, assert_golden};
use exr::image::RipMaps;
use exr::math::{RoundingMode, Vec2};
use exr::meta::attribute::{Chromaticities, IntegerBounds};
use exr::prelude::{Encoding, FlatSamples, Levels};
use image::ImageFormat;
use moxcms::ColorProfile;
use png::BitDepth::{Eight, Sixteen};

use crate::fixture::encode;
use crate::image_files::*;
use crate::project::Project;

crate::tests! {
    Nothing how_a_picture_is_stored_is_no_difference,
    Nothing png_tags_count,
    Nothing jpeg_webp_tga_and_radiance_tags_count,
    Nothing every_frame_counts,
    Nothing every_level_layer_and_face_counts,
    Nothing texture_tags_count,
    Nothing every_exr_part_channel_and_level_counts,
    Nothing exr_windows_and_chromaticities_count,
    Nothing a_file_cannot_claim_endless_planes,
    Nothing the_reports_show_the_plane_that_failed,
    Nothing the_assertion_refuses_a_golden_that_holds_more,
}

/// Named so that any format is read: only TGA goes by its name.
fn pair(a: &[u8], b: &[u8]) -> Project {
    let project = Project::new();
    project.write("a.tga", a);
    project.write("b.tga", b);
    project
}

#[track_caller]
fn assert_identical(a: &[u8], b: &[u8]) {
    pair(a, b).run("diff a.tga b.tga").says(&["are identical"]);
}

/// In either order, though each file matches itself. No tolerance covers anything but pixels.
#[track_caller]
fn assert_differ(a: &[u8], b: &[u8], reason: &str) {
    let project = pair(a, b);
    project.expect(1, "diff a.tga b.tga").says(&[reason]);
    let tolerance = if reason.ends_with("pixels") { "exact" } else { "driver" };
    project.expect(1, &format!("diff b.tga a.tga --tolerance {tolerance}"));
    project.run("diff b.tga b.tga").says(&["are identical"]);
}

fn big_endian(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

fn how_a_picture_is_stored_is_no_difference() {
    let srgb = ColorProfile::new_srgb().encode().unwrap();
    let bt709 = big_endian(&[31269, 32899, 63999, 33001, 30000, 60000, 15000, 5999]);
    for same in [
        png(10, &[(b"iTXt", b"diptych\0\0\0\0\0{}"), (b"pHYs", &[0, 0, 9, 9, 0, 0, 9, 9, 1])]),
        png(10, &[(b"sRGB", &[0])]),
        png(10, &[(b"cICP", &[1, 13, 0, 1])]),
        png(10, &[(b"iCCP", &icc_chunk(&srgb))]),
        png(10, &[(b"gAMA", &big_endian(&[45455])), (b"cHRM", &bt709)]),
        png(10, &[(b"eXIf", &exif(1))]),
        encode(&grey(10), ImageFormat::Tga),
        tga(10, 2, b"an author"),
        webp(10, (b"ICCP", &srgb)),
        Texture::PLAIN.ktx2(),
        Texture::PLAIN.dds(),
    ] {
        assert_identical(&png(10, &[]), &same);
    }
    let full = Texture { levels: 3, layers: 2, faces: 6, marked: Some([1, 4, 1]), ..Texture::PLAIN };
    assert_identical(&full.ktx2(), &full.dds());
    assert_identical(&apng(&[10, 20], 40, Eight), &animated_webp(&[10, 20], 40));
    assert_identical(&jpeg(0xFE, b"one comment"), &jpeg(0xFE, b"another"));
    let uncompressed = ExrPart { encoding: Encoding::UNCOMPRESSED, ..flat_part("other", "Y", 0.5) };
    assert_identical(&one_part("R G B", 0.5), &openexr(vec![uncompressed], |_| {}));
    assert_identical(&one_part("R G B", 0.5), &radiance("SOFTWARE=any\nPRIMARIES=0 0 0 0 0 0 0 0"));
}

fn png_tags_count() {
    let wide = big_endian(&[31270, 32900, 70800, 29200, 17000, 79700, 13100, 4600]);
    let chunks: [(Chunk, &str); 9] = [
        ((b"cICP", &[1, 16, 0, 1]), "transfer function: the default against PQ"),
        ((b"cICP", &[12, 13, 0, 1]), "primaries: the default against Display P3"),
        ((b"cICP", &[1, 13, 0, 0]), "range"),
        ((b"gAMA", &big_endian(&[100_000])), "against linear"),
        ((b"cHRM", &wide), "0.7080"),
        ((b"iCCP", &icc_chunk(&ColorProfile::new_display_p3().encode().unwrap())), "ICC profile"),
        ((b"eXIf", &exif(6)), "orientation"),
        ((b"pHYs", &[0, 0, 0, 1, 0, 0, 0, 2, 0]), "pixel aspect ratio"),
        ((b"cLLI", &big_endian(&[1000, 400])), "content light level"),
    ];
    for (chunk, reason) in chunks {
        assert_differ(&png(10, &[]), &png(10, &[chunk]), reason);
    }
}

fn jpeg_webp_tga_and_radiance_tags_count() {
    let wide = ColorProfile::new_display_p3().encode().unwrap();
    let plain = jpeg(0xFE, b"a comment");
    assert_differ(&plain, &jpeg(0xE1, &[&b"Exif\0\0"[..], &exif(3)].concat()), "orientation");
    assert_differ(&plain, &jpeg(0xE2, &[&b"ICC_PROFILE\0\x01\x01"[..], &wide].concat()), "ICC profile");
    let with_second = |picture: &[u8]| [&jpeg(0xE2, b"MPF\0MM\0\x2A\0\0\0\x08")[..], picture].concat();
    assert_differ(
        &with_second(&plain),
        &with_second(&jpeg(0xFE, b"more")),
        "after the first in a.tga cannot be compared",
    );

    let plain = png(10, &[]);
    assert_differ(&plain, &webp(10, (b"ICCP", &wide)), "ICC profile");
    assert_differ(&plain, &webp(10, (b"EXIF", &exif(8))), "orientation");
    assert_differ(&plain, &tga(10, 494, &[4]), "premultiplied");
    assert_differ(&plain, &tga(10, 478, &[18, 0, 10, 0]), "gamma 1.80");
    for (line, reason) in
        [("PIXASPECT=2", "aspect"), ("COLORCORR=1 2 1", "correction"), ("PRIMARIES=1 0 0 1 0 0 .3 .3", "primaries")]
    {
        assert_differ(&radiance("# plain"), &radiance(line), reason);
    }
}

fn every_frame_counts() {
    for animation in [|levels: &[u8], delay: u8| apng(levels, delay.into(), Eight), animated_webp] {
        let first = animation(&[10, 20, 30], 40);
        assert_differ(&first, &animation(&[10, 20, 90], 40), "frame 2: 16 pixels");
        assert_differ(&first, &animation(&[10, 20], 40), "only a.tga has frame 2");
        assert_differ(&first, &animation(&[10, 20, 30], 50), "frame 1, duration: 40ms against 50ms");
        assert_differ(&png(10, &[]), &first, "only b.tga has frame 1");
    }
    assert_differ(&apng(&[10, 20], 40, Sixteen), &apng(&[10, 90], 40, Sixteen), "16-bit animation");
}

const CONTAINERS: [fn(Texture) -> Vec<u8>; 2] = [Texture::ktx2, Texture::dds];

fn every_level_layer_and_face_counts() {
    for file in CONTAINERS {
        let array = Texture { levels: 3, layers: 2, ..Texture::PLAIN };
        let cubes = Texture { faces: 6, ..array };
        for (texture, marked, reason) in [
            (array, [0, 0, 1], "differ: level 1: 4 pixels"),
            (array, [1, 0, 0], "differ: layer 1: 16 pixels"),
            (cubes, [0, 5, 0], "differ: 16 pixels"),
            (cubes, [1, 3, 1], "differ: layer 1, level 1: 4 pixels"),
        ] {
            assert_differ(&file(texture), &file(Texture { marked: Some(marked), ..texture }), reason);
        }
        assert_differ(&file(array), &file(Texture { levels: 2, ..array }), "only a.tga has level 2");
        assert_differ(&file(array), &file(Texture { layers: 3, ..array }), "only b.tga has layer 2");
    }
}

fn texture_tags_count() {
    let plain = Texture::PLAIN;
    for file in CONTAINERS {
        assert_differ(&file(plain), &file(Texture { srgb: false, ..plain }), "transfer function");
        assert_differ(&file(plain), &file(Texture { premultiplied: true, ..plain }), "premultiplied");
    }
    assert_differ(&plain.ktx2(), &Texture { primaries: 4, ..plain }.ktx2(), "BT2020");
    assert_differ(&plain.ktx2(), &with_word(plain.ktx2(), 12, 37), "R8G8B8A8_UNORM");

    let volume = with_word(plain.ktx2(), 28, 2);
    assert_identical(&volume, &volume);
    pair(&volume, &with_word(volume.clone(), 28, 3)).expect(2, "diff a.tga b.tga").says(&["a volume texture"]);
}

fn with_word(mut file: Vec<u8>, offset: usize, word: u32) -> Vec<u8> {
    file[offset..][..4].copy_from_slice(&word.to_le_bytes());
    file
}

fn flat_part(name: &str, channels: &str, last: f32) -> ExrPart {
    exr_part(name, channels, Levels::Singular(floats(16, last)))
}

fn one_part(channels: &str, last: f32) -> Vec<u8> {
    openexr(vec![flat_part("main", channels, last)], |_| {})
}

fn every_exr_part_channel_and_level_counts() {
    for (channels, last) in [("Y RY BY", "BY"), ("R G B Z", "Z"), ("R G B sun.R sun.G sun.B", "sun.B"), ("U V", "V")] {
        assert_differ(&one_part(channels, 0.5), &one_part(channels, 0.7), &format!("channel {last}: 16 pixels"));
    }
    assert_differ(&one_part("R G B", 0.5), &one_part("R G B Z", 0.5), "only b.tga has channel Z");
    assert_differ(&one_part("R", 0.5), &one_part("G", 0.5), "colour channel: R against G");

    let two_parts = |name, last| openexr(vec![flat_part("main", "R G B", 0.5), flat_part(name, "R G B", last)], |_| {});
    assert_differ(&two_parts("sun", 0.5), &two_parts("sun", 0.7), "part 1: 16 pixels");
    assert_differ(&two_parts("sun", 0.5), &two_parts("sky", 0.5), "part 1, part name: sun against sky");

    let with_last = |channels, last| openexr(vec![exr_part("main", channels, last)], |_| {});
    // As floats, these two are equal.
    let [one, other] = [1 << 30, (1 << 30) + 1].map(|id| Levels::Singular(FlatSamples::U32(vec![id; 16])));
    assert_differ(&with_last("R G B id", one), &with_last("R G B id", other), "channel id");
    let mips = |second| {
        let level_data = vec![floats(16, 0.5), floats(4, second), floats(1, 0.5)];
        with_last("Y", Levels::Mip { rounding_mode: RoundingMode::Down, level_data })
    };
    assert_differ(&mips(0.5), &mips(0.7), "level 1: 4 pixels");
    let rips = |marked| {
        let level = |index: usize| floats(16 >> (index % 3 + index / 3), if index == 1 { marked } else { 0.5 });
        let level_data = RipMaps { map_data: (0..9).map(level).collect(), level_count: Vec2(3, 3) };
        with_last("Y", Levels::Rip { rounding_mode: RoundingMode::Down, level_data })
    };
    assert_differ(&rips(0.5), &rips(0.7), "x level 1: 8 pixels");
}

fn exr_windows_and_chromaticities_count() {
    let plain = one_part("R G B", 0.5);
    let part = || vec![flat_part("main", "R G B", 0.5)];
    let mut moved = part();
    moved[0].attributes.layer_position = Vec2(-3, 20);
    assert_differ(&plain, &openexr(moved, |_| {}), "data window: the default against 4x4 at -3,20");
    let wider = IntegerBounds::from_dimensions((8, 4));
    assert_differ(&plain, &openexr(part(), |file| file.display_window = wider), "display window");
    assert_differ(&plain, &openexr(part(), |file| file.pixel_aspect = 2.0), "pixel aspect ratio");
    let with_red = |red| {
        let points = Chromaticities { red, green: Vec2(0.3, 0.6), blue: Vec2(0.15, 0.06), white: Vec2(0.3127, 0.329) };
        openexr(part(), |file| file.chromaticities = Some(points))
    };
    assert_identical(&plain, &with_red(Vec2(0.64, 0.33)));
    assert_differ(&plain, &with_red(Vec2(0.68, 0.32)), "primaries");
}

fn a_file_cannot_claim_endless_planes() {
    let with_layers = |layers| with_word(Texture::PLAIN.ktx2(), 32, layers);
    let huge = with_word(with_word(with_layers(3), 20, 8192), 24, 8192);
    for (file, cause) in [
        (with_layers(u32::MAX), "layers, channels or frames is past the limit"),
        (huge, "from a file this small is past the limit"),
        (with_layers(2), "cut short"),
    ] {
        pair(&file, &file).expect(2, "diff a.tga b.tga").says(&["a.tga", cause]);
    }
}

fn the_reports_show_the_plane_that_failed() {
    let project = pair(&apng(&[10, 20, 30], 40, Eight), &apng(&[10, 90, 30], 40, Eight));
    let case =
        || serde_json::from_slice::<serde_json::Value>(&project.read("out/report.json")).unwrap()["cases"][0].take();
    let result = project.expect(1, "diff a.tga b.tga --out out --json").json();
    assert!(result["plane"] == "frame 1" && result["planes"] == 3 && result["max"] == 70.0, "{result}");
    let shown = project.path("out").join(case()["checks"][0]["actual"].as_str().unwrap());
    assert!(image::open(shown).unwrap().into_rgba8() == grey(90));

    project.write("b.tga", apng(&[10, 20, 30], 50, Eight));
    assert_eq!(project.expect(1, "diff a.tga b.tga --out out --json").json()["pass"], false);
    assert_eq!(case()["status"], "failed");
    assert!(project.text("out/junit.xml").contains("40ms against 50ms"));
}

fn the_assertion_refuses_a_golden_that_holds_more() {
    let project = Project::new();
    let golden = project.path("golden.png");
    let picture = Picture::from_rgba8([4, 4], &grey(10));
    for (file, cause) in [(apng(&[10, 20], 40, Eight), "frame 1"), (png(10, &[(b"cICP", &[9, 16, 0, 1])]), "PQ")] {
        project.write("golden.png", file);
        let panic = std::panic::catch_unwind(|| assert_golden(&picture, &golden, Tolerance::Exact)).unwrap_err();
        let message = panic.downcast::<String>().unwrap();
        assert!(message.contains("golden.png") && message.contains(cause), "{message}");
    }
    let hdr = Picture::new([4, 4], Pixels::Pq(vec![[1000; 4]; 16]));
    hdr.save(&golden).unwrap();
    assert_golden(&hdr, &golden, Tolerance::Exact);
}
