//! Every SIMD level against the scalar reference, lane by lane and bit by bit, and the shape of recorded WGSL.

use std::sync::atomic::AtomicI32;

use lanes::number::{Bundle, HostGrid, MAX_LANES, Packet, Quad, SimdLevel, Task, Word};
use lanes::prelude::*;
use lanes::wgsl::{self, Sym};
use proptest::prelude::*;

type Lanes = [Word; MAX_LANES];

/// Uses every primitive on inputs that may be anything, NaN and wild indices included.
#[kernel]
fn exercise<F: Packet>(a: Int<F>, b: Int<F>, memory: &[Word]) -> [Int<F>; 12] {
    let x = a.as_real_bits();
    let y = b.as_real_bits();
    let canonical = |value: F| value.at_least(f32::MIN);
    let steps =
        repeat_while((a & 15, Int::from(0)), |(left, _)| left.greater(0), |(left, sum), _| (left - 1, sum * 31 + left))
            .1;
    let distinct = for_each_distinct(a.has(1), b & 3, Int::from(-1), |key, _| Int::splat(key * 10) + a);
    let mut local = Local::<F, 4>::default();
    local.set(a.has(2), a & 3, b);
    let row = F::row(memory, b);
    let too_short = F::row(&memory[..3], a)[0];
    [
        canonical((x * y + x) / y - x.abs().sqrt()).bits(),
        canonical(x.at_most(y)).bits(),
        canonical(x.at_least(y)).bits(),
        canonical((-x).floor()).bits(),
        x.to_int() ^ (a.to_real() * 0.5).to_int(),
        x.less(y).then_int(1) + x.less_eq(y).then_int(2) + a.less(b).then_int(4),
        (a * b - (a >> 3) + (b << 5)).within(-1 << 29, a | b),
        when(a.has(4), b, || a ^ b),
        steps + distinct,
        local.get(b & 3),
        F::word(memory, a) * 5 + too_short,
        row[0] + row[1] * 3 + row[2] * 5 + row[3] * 7,
    ]
}

struct Exercise<'a>(Lanes, Lanes, &'a [Word]);

impl Task for Exercise<'_> {
    type Output = [Lanes; 12];

    #[kernel]
    fn run<F: Packet>(self) -> Self::Output {
        let mut results = [[0; MAX_LANES]; 12];
        for first in (0..MAX_LANES).step_by(F::LANES) {
            let values = exercise::<F>(F::load_ints(&self.0[first..]), F::load_ints(&self.1[first..]), self.2);
            for (result, &value) in results.iter_mut().zip(&values) {
                F::store_ints(value, &mut result[first..]);
            }
        }
        results
    }
}

fn awkward_word() -> impl Strategy<Value = Word> {
    let special = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-42, 3e9, -3e9, 0.5]
        .map(|x: f32| x.to_bits().cast_signed());
    prop_oneof![
        any::<Word>(),
        prop::sample::select(special.to_vec()),
        (-1e3_f32..1e3).prop_map(|x| x.to_bits().cast_signed()),
        0..40
    ]
}

proptest! {
    #[test]
    fn every_level_gives_the_scalar_bits(
        a in prop::array::uniform16(awkward_word()),
        b in prop::array::uniform16(awkward_word()),
        memory in prop::collection::vec(any::<Word>(), 4..64),
    ) {
        let reference = Exercise(a, b, &memory).run::<f32>();
        for level in SimdLevel::available().into_iter().filter(|level| level.to_string() != "checked") {
            prop_assert_eq!(level.run(Exercise(a, b, &memory)), reference, "at {}", level);
        }
    }
}

const SIDE: i32 = 24;

/// Reads an image whose words are their own indices, around each lane's column and line. Returns how many words are wrong.
struct Neighbours {
    places: [Lanes; 2],
    /// From the first column or line to the second.
    steps: [Word; 2],
}

impl Neighbours {
    #[kernel]
    fn count_wrong<F: Real<Uniform = f32, Memory = lanes::number::Host>>(&self, x: Int<F>, y: Int<F>) -> Int<F> {
        let image = &Vec::from_iter(0..4 * SIDE * SIDE)[..];
        let [across, down] = self.steps;
        let at = y * SIDE + x;
        let mut wrong = Int::from(0);
        let mut expect = |found: Int<F>, index: Int<F>| wrong = wrong + (!found.equals(index)).then_int(1);

        let first = (y & down & 2) + 5;
        let quad = Quad { first, width: SIDE.into(), columns: [x, x + across], lines: [y, y + down] };
        for (skipped, words) in [0, 7].into_iter().zip(F::quads::<2>([image, &image[7..]], quad)) {
            for (word, offset) in words.into_iter().zip([0, across, down * SIDE, down * SIDE + across]) {
                expect(word, at + first + skipped + offset);
            }
        }
        let grid = HostGrid { layers: &[&image[..(SIDE * SIDE) as usize]], stride: SIDE };
        for (index, &cell) in (0..).zip(F::spans::<6>(grid, x, y, 0.into()).as_flattened()) {
            expect(cell.bits(), at + index / 4 * SIDE + index % 4);
        }
        for (index, &word) in (0..).zip(F::row_pair(image, at, at + across).as_flattened()) {
            expect(word, (at + index / 4 * across) * 4 + index % 4);
        }
        for (index, &word) in (0..).zip(F::adjacent_rows(image, [at, at + across]).as_flattened()) {
            expect(word, (at + index / 4 * across) * 4 + index % 4);
        }
        // The words' bits are subnormal floats, whose sums are exact.
        for (index, &mixed) in (0..).zip(&F::mixed_rows(image, at, at + across, F::from(0.25))) {
            expect(mixed.bits(), at * 4 + across + index);
        }
        wrong
    }
}

impl Task for &Neighbours {
    type Output = Word;

    #[kernel]
    fn run<F: Packet>(self) -> Word {
        let mut wrong = 0;
        for first in (0..MAX_LANES).step_by(F::LANES) {
            let [x, y]: [Int<F>; 2] = each(|axis| F::load_ints(&self.places[axis][first..]));
            let [own, swapped] =
                Bundle::split(self.count_wrong::<Bundle<F, 2>>(Bundle::join([x, y]), Bundle::join([y, x])));
            wrong += F::to_array(self.count_wrong::<F>(x, y) + own + swapped).iter().sum::<Word>();
        }
        wrong
    }
}

proptest! {
    #[test]
    fn neighbours_are_read_right_however_near_the_lanes_lie(
        corner in prop::array::uniform2(0..=SIDE - 6),
        spread in prop::array::uniform2(1..10),
        offsets in prop::array::uniform2(prop::array::uniform16(0..100)),
        steps in prop::array::uniform2(prop::sample::select(vec![1, 1, 1, 0, 2])),
    ) {
        let place = |axis: usize, offset: i32| i32::min(corner[axis] + offset % spread[axis], SIDE - 6);
        let places = [0_usize, 1].map(|axis| offsets[axis].map(|offset| place(axis, offset)));
        for level in SimdLevel::available() {
            prop_assert_eq!(level.run(&Neighbours { places, steps }), 0, "at {}", level);
        }
    }
}

struct Histogram<'a>(&'a [AtomicI32]);

impl Task for Histogram<'_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(self) {
        for first in (0..32).step_by(F::LANES) {
            let index = F::lane_indices() + first;
            F::fetch_add(self.0, index.less(30), index & 3, index);
            write(self.0, index.equals(7), Int::from(4), (index, F::load(self.0, Int::from(99))));
        }
    }
}

#[test]
fn stores_and_atomics_obey_their_masks() {
    for level in SimdLevel::available() {
        let target = [0, 0, 0, 0, -1, -1, -1].map(AtomicI32::new);
        level.run(Histogram(&target));
        assert_eq!(target.map(AtomicI32::into_inner), [112, 120, 98, 105, 7, 0, -1], "at {level}");
    }
}

#[kernel(named)]
fn halve<F: Real>(x: F) -> F {
    let _unused = x.sqrt();
    x * 0.5
}

#[kernel(named)]
fn settle<F: Real>(start: Vec2<F>) -> F {
    halve(repeat_while(start.x, |x| x.greater(start.y), |x, _| halve(x)))
}

#[test]
fn recording_gives_each_function_once_with_real_loops_and_no_dead_code() {
    let text = wgsl::record(wgsl::Arithmetic::Fast, || _ = settle(Vec2::<Sym>::all(0.0)));
    assert_eq!(text.matches("fn halve(x: f32) -> f32").count(), 1, "{text}");
    assert!(text.contains("fn settle(start: vec2f) -> f32") && text.contains("loop {"), "{text}");
    assert!(!text.contains("sqrt"), "{text}");
}

#[test]
#[should_panic(expected = "exact kernels cannot use it")]
fn an_exact_kernel_may_not_divide() {
    #[kernel(named, exact)]
    fn divide<F: Real>(x: F) -> F {
        x.inverse()
    }
    wgsl::record(wgsl::Arithmetic::Fast, || _ = divide(Sym::from(2.0)));
}

#[cfg(feature = "all-levels")]
#[test]
#[should_panic = "from word 8 of a buffer that has 8"]
fn the_checked_level_reports_a_read_out_of_range() {
    SimdLevel::named("checked").unwrap().run(Exercise([0; MAX_LANES], [2; MAX_LANES], &[0; 8]));
}

#[cfg(feature = "all-levels")]
#[test]
#[should_panic = "took 2147483600 for an integer"]
fn the_checked_level_reports_a_conversion_out_of_range() {
    struct Convert;
    impl Task for Convert {
        type Output = ();
        fn run<F: Packet>(self) {
            F::from(-(i32::MIN as f32)).to_int_unclamped();
        }
    }
    SimdLevel::named("checked").unwrap().run(Convert);
}

#[test]
fn other_generic_or_reference_arguments_give_another_function() {
    #[kernel(named)]
    fn times<F: Real, const N: usize>(x: F) -> F {
        x * N as f32
    }
    #[kernel(named)]
    fn plus<F: Real>(amount: &f32, x: F) -> F {
        x + *amount
    }
    let x = Sym::from(0.0);
    let text = wgsl::record(wgsl::Arithmetic::Fast, || {
        _ = [times::<_, 2>(x), times::<_, 3>(x), times::<_, 2>(x)];
        _ = [5.0, 7.0, 5.0].map(|amount| plus(&amount, x));
    });
    let bodies = Vec::from_iter(text.lines().filter_map(|line| line.trim().strip_prefix("let t1 = ")));
    assert_eq!(bodies, ["x * 2.0f;", "x * 3.0f;", "x + 5.0f;", "x + 7.0f;"], "{text}");
    assert!(text.contains("fn times_2(") && text.contains("fn plus_2("), "{text}");
}
