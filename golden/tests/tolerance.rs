//! Each bound of the tolerances, from both sides, and the golden format.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use golden::{FileError, Golden, Incomparable, Picture, Pixels, Record, Tolerance, compare};
use lanes::color::{pq_encode, srgb_encode};
use lanes::prelude::Vec3;

const SIDE: usize = 400;

/// A grey picture, with `change` added to one channel of the pixels that `chosen` picks.
fn grey(channel: usize, change: impl Fn(usize, usize) -> i32) -> Picture {
    let pixel = |index| {
        std::array::from_fn(|at| (100 + if at == channel { change(index % SIDE, index / SIDE) } else { 0 }) as u8)
    };
    Picture::new([SIDE as u32; 2], Pixels::Bytes((0..SIDE * SIDE).map(pixel).collect()))
}

fn passes(tolerance: Tolerance, channel: usize, change: impl Fn(usize, usize) -> i32) -> bool {
    compare(&grey(0, |_, _| 0), &grey(channel, change), tolerance, &[]).unwrap().pass
}

#[derive(Clone, Copy, Debug)]
enum Depth {
    Bytes,
    Shorts,
    Pq,
    Floats,
}

impl Depth {
    const ALL: [Self; 4] = [Self::Bytes, Self::Shorts, Self::Pq, Self::Floats];

    /// An opaque grey picture of this linear light.
    fn draw(self, [width, height]: [usize; 2], light: impl Fn(usize, usize) -> f32) -> Picture {
        let light = (0..width * height).map(|index| light(index % width, index / width));
        let shorts = |encoded: f32| [encoded, encoded, encoded, 1.0].map(|value| (value * 65535.0).round() as u16);
        let bytes = |encoded: f32| [encoded, encoded, encoded, 1.0].map(|value| (value * 255.0).round() as u8);
        let pixels = match self {
            Self::Bytes => Pixels::Bytes(light.map(srgb_encode).map(bytes).collect()),
            Self::Shorts => Pixels::Shorts(light.map(srgb_encode).map(shorts).collect()),
            Self::Pq => Pixels::Pq(light.map(|light| shorts(pq_encode(Vec3::all(light)).y)).collect()),
            Self::Floats => Pixels::Floats(light.map(|light| [light, light, light, 1.0]).collect()),
        };
        Picture::new([width as u32, height as u32], pixels)
    }
}

/// From 0 to 1, and unrelated for each seed.
fn noise(seed: u8, x: usize, y: usize) -> f32 {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, x, y));
    (hash >> 40) as f32 / (1 << 24) as f32
}

#[test]
fn exact_tells_every_16_bit_code_from_the_next() {
    for pixels in [Pixels::Shorts, Pixels::Pq] {
        let ramp =
            |start: u16| Picture::new([65535, 1], pixels((0..65535).map(|code| [code + start, 0, 0, 0]).collect()));
        assert_eq!(compare(&ramp(0), &ramp(1), Tolerance::Exact, &[]).unwrap().differing, 65535);
    }
}

#[test]
fn pq_is_not_compared_with_other_primaries() {
    let [pq, floats] = [Depth::Pq, Depth::Floats].map(|depth| depth.draw([4, 4], |_, _| 0.0));
    assert_eq!(compare(&pq, &floats, Tolerance::Driver, &[]), Err(Incomparable::Primaries));
}

#[test]
fn outliers_may_not_gather_in_a_block_or_a_line() {
    for depth in Depth::ALL {
        // A picture this large may have 92 outliers. The block straddles every grid of windows.
        let with_block = |[across, down]: [usize; 2]| {
            let is_inside = move |x, y| (125..125 + across).contains(&x) && (125..125 + down).contains(&y);
            depth.draw([1280, 720], |x, y| if is_inside(x, y) { 0.9 } else { 0.01 })
        };
        let plain = with_block([0, 0]);
        for (block, parity, marched) in [
            ([4, 2], true, true),
            ([3, 3], false, true),
            ([60, 1], false, true),
            ([5, 10], false, true),
            ([9, 10], false, false),
        ] {
            let actual = with_block(block);
            let passes = |tolerance| compare(&plain, &actual, tolerance, &[]).unwrap().pass;
            assert_eq!([Tolerance::Parity, Tolerance::Marched].map(passes), [parity, marched], "{depth:?} {block:?}");
        }
    }
}

#[test]
fn no_depth_may_be_slightly_dimmer_even_in_a_patch() {
    for depth in Depth::ALL {
        let dimmed = |factor: f32, side: usize| {
            depth.draw([SIDE; 2], |x, y| (0.02 + 0.9 * noise(0, x, y)) * if x.max(y) < side { factor } else { 1.0 })
        };
        for tolerance in [Tolerance::Parity, Tolerance::Marched] {
            let passes = |factor, side| compare(&dimmed(1.0, 0), &dimmed(factor, side), tolerance, &[]).unwrap().pass;
            let verdicts = [passes(0.9999, SIDE), passes(0.99, SIDE), passes(0.997, SIDE), passes(0.995, 32)];
            assert_eq!(verdicts, [true, false, false, false], "{depth:?}");
        }
    }
}

#[test]
fn floats_may_not_be_noisy_all_over() {
    let noisy = |by: f32| Depth::Floats.draw([64, 64], |x, y| 1.0 + [by, -by][(x + y) % 2]);
    let passes = |by| compare(&noisy(0.0), &noisy(by), Tolerance::Parity, &[]).unwrap().pass;
    assert_eq!([0.0005, 0.005].map(passes), [true, false]);
}

#[test]
fn driver_fails_unrelated_inverted_or_missing_detail() {
    type Light = fn(usize, usize) -> f32;
    let pairs: [(&str, Light, Light); 6] = [
        ("noise", |x, y| noise(0, x, y), |x, y| noise(1, x, y)),
        ("faint noise", |x, y| 0.2 + 0.06 * noise(0, x, y), |x, y| 0.2 + 0.06 * noise(1, x, y)),
        ("a patch of noise", |x, y| noise(0, x, y), |x, y| noise(u8::from(x / 30 == 1 && y / 30 == 1), x, y)),
        ("checker", |x, y| ((x + y) % 2) as f32, |x, y| ((x + y + 1) % 2) as f32),
        ("coarser checker", |x, y| ((x / 4 + y / 4) % 2) as f32, |x, y| ((x / 4 + y / 4 + 1) % 2) as f32),
        ("lost checker", |x, y| [0.1, 0.4][(x + y) % 2], |_, _| 0.22),
    ];
    for depth in Depth::ALL {
        for (name, old, new) in pairs {
            let found =
                compare(&depth.draw([99, 77], old), &depth.draw([99, 77], new), Tolerance::Driver, &[]).unwrap();
            assert!(!found.pass && found.structure > Some(1.0), "{name} in {depth:?}: {found:?}");
        }
    }
}

#[test]
fn driver_allows_another_filter_and_lines_that_moved_by_a_pixel() {
    let passes = |old: &Picture, new: &Picture| compare(old, new, Tolerance::Driver, &[]).unwrap().pass;
    for depth in Depth::ALL {
        let filtered =
            |blur: f32| depth.draw([99, 77], |x, y| (1.0 - blur) * noise(0, x, y) + blur * noise(0, x + 1, y));
        assert!(passes(&filtered(0.1), &filtered(0.2)), "{depth:?}");
        let cross = |at: usize| depth.draw([99, 77], |x, y| if x == at || y == at { 1.0 } else { 0.0 });
        assert!((28..32).all(|at| passes(&cross(at), &cross(at + 1))), "{depth:?}");
    }
}

#[test]
fn driver_sees_negative_and_huge_floats_and_accepts_a_nan_on_both_sides() {
    let flat = |value: f32| Depth::Floats.draw([64, 64], |x, _| if x < 40 { f32::NAN } else { value });
    let passes = |(old, new)| compare(&flat(old), &flat(new), Tolerance::Driver, &[]).unwrap().pass;
    assert_eq!([(-0.5, -0.501), (-0.5, -0.6), (1e7, 2e7)].map(passes), [true, false, false]);
}

#[test]
fn exact_notices_one_level_of_one_channel() {
    assert!(passes(Tolerance::Exact, 0, |_, _| 0));
    assert!((0..4).all(|channel| !passes(Tolerance::Exact, channel, |x, y| i32::from((x, y) == (399, 399)))));
}

#[test]
fn parity_allows_one_pixel_in_ten_thousand_to_be_far_off() {
    let scattered = |count, by| move |x, y| if y == 0 && x % 20 == 0 && x / 20 < count { by } else { 0 };
    assert!(passes(Tolerance::Parity, 1, scattered(16, 50)));
    assert!(!passes(Tolerance::Parity, 1, scattered(17, 2)));
}

#[test]
fn parity_allows_two_percent_to_differ() {
    let noise = |rows: usize| move |x: usize, y: usize| if y < rows { [1, -1][x % 2] } else { 0 };
    assert!(passes(Tolerance::Parity, 2, noise(8)));
    assert!(!passes(Tolerance::Parity, 2, noise(9)));
}

#[test]
fn parity_finds_a_faint_patch_wherever_it_lies_in_alpha_too() {
    let patch = |side: usize| {
        move |x: usize, y: usize| -i32::from((27..27 + side).contains(&x) && (27..27 + side).contains(&y))
    };
    assert!(passes(Tolerance::Parity, 3, patch(10)));
    assert!(!passes(Tolerance::Parity, 3, patch(11)));
}

#[test]
fn driver_allows_noise_and_one_level_but_no_steady_shift_of_two() {
    let spot = |levels| move |x: usize, y: usize| levels * i32::from((83..99).contains(&x) && (83..99).contains(&y));
    assert!(passes(Tolerance::Driver, 1, |x, y| [3, -3][(x + y) % 2]));
    assert!(passes(Tolerance::Driver, 1, |_, _| 1));
    assert!((0..4).all(|channel| !passes(Tolerance::Driver, channel, spot(2))));

    let flat = |level| Picture::new([45, 21], Pixels::Bytes(vec![[level, level, level, 255]; 45 * 21]));
    let passes = |level| compare(&flat(100), &flat(level), Tolerance::Driver, &[]).unwrap().pass;
    assert_eq!([99, 98].map(passes), [true, false]);
}

#[test]
fn driver_judges_floats_by_their_display_levels_and_refuses_a_lone_nan() {
    let lit = |light: f32, first: f32| {
        let pixel = |index| if index == 0 { [first; 4] } else { [light, light, light, 1.0] };
        Picture::new([64, 64], Pixels::Floats((0..64 * 64).map(pixel).collect()))
    };
    let passes = |actual| compare(&lit(0.5, 1.0), &actual, Tolerance::Driver, &[]).unwrap().pass;
    assert_eq!([lit(0.501, 9.0), lit(0.485, 1.0), lit(0.5, f32::NAN)].map(passes), [true, false, false]);
}

#[test]
fn pixels_that_are_left_out_do_not_count() {
    let left_out: Vec<_> = (0..SIDE * SIDE).map(|index| index / SIDE < 50).collect();
    let comparison =
        compare(&grey(0, |_, _| 0), &grey(0, |_, y| if y < 50 { 9 } else { 0 }), Tolerance::Parity, &left_out).unwrap();
    assert_eq!((comparison.pass, comparison.pixels), (true, 350 * 400));
}

#[test]
fn floats_are_held_to_one_percent_and_nan_never_passes() {
    let passes = |side: usize, value| {
        let with_first = |first| Depth::Floats.draw([side; 2], |x, y| if x + y == 0 { first } else { 10.0 });
        compare(&with_first(10.0), &with_first(value), Tolerance::Parity, &[]).unwrap().pass
    };
    assert_eq!([10.09, 10.11].map(|value| passes(32, value)), [true, false]);
    assert_eq!([99.0, f32::NAN, f32::INFINITY].map(|value| passes(SIDE, value)), [true, false, false]);
}

#[test]
fn a_golden_keeps_its_pixels_and_record_and_no_damage_goes_unnoticed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("goldens/a.png");
    let picture = Picture::new([2, 1], Pixels::Bytes(vec![[1, 2, 3, 4], [5, 6, 7, 0]]));
    let mut record = Record::default();
    record.camera = Some([[0.1 + 0.2, 1e-300, 3.0], [0.0; 3]]);
    record.inputs.insert("größe ❤.glb".into(), "0".into());
    assert!(Golden::read(&path).unwrap().is_none());
    Golden::write(&path, &picture, &record).unwrap();
    let golden = Golden::read(&path).unwrap().unwrap();
    assert_eq!((golden.picture, golden.record), (picture, Some(record)));

    let whole = std::fs::read(&path).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 4;
        for damaged in [&flipped[..], &whole[..at]] {
            std::fs::write(&path, damaged).unwrap();
            assert!(matches!(Golden::read(&path), Err(FileError::Corrupt(..))), "at byte {at} of {}", damaged.len());
        }
    }
}
