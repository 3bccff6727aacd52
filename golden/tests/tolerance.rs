//! Each bound of the tolerances, from both sides, and the golden format.

use golden::{FileError, Golden, Picture, Pixels, Record, Tolerance, compare};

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

#[test]
fn exact_notices_one_level_of_one_channel() {
    assert!(passes(Tolerance::Exact, 0, |_, _| 0));
    assert!((0..4).all(|channel| !passes(Tolerance::Exact, channel, |x, y| i32::from((x, y) == (399, 399)))));
}

#[test]
fn parity_allows_one_pixel_in_ten_thousand_to_be_far_off() {
    assert!(passes(Tolerance::Parity, 1, |x, y| if y == 0 && x < 16 { 50 } else { 0 }));
    assert!(!passes(Tolerance::Parity, 1, |x, y| if y == 0 && x < 17 { 2 } else { 0 }));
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
    assert!(passes(Tolerance::Driver, 1, |x, y| [60, -60][(x + y) % 2]));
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
    let flat = |value: f32| Picture::new([4, 4], Pixels::Floats(vec![[value, 0.0, 0.0, 1.0]; 16]));
    let passes = |value| compare(&flat(10.0), &flat(value), Tolerance::Parity, &[]).unwrap().pass;
    assert_eq!([10.09, 10.11, f32::NAN, f32::INFINITY].map(passes), [true, false, false, false]);
}

#[test]
fn a_golden_keeps_its_pixels_and_record_and_no_damage_goes_unnoticed() {
    let folder = tempfile::tempdir().unwrap();
    let (path, picture) =
        (folder.path().join("goldens/a.png"), Picture::new([2, 1], Pixels::Bytes(vec![[1, 2, 3, 4], [5, 6, 7, 0]])));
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
